import numpy as np

from derivations.publish import figures
from derivations.publish.figures import BLUE, GREY, ORANGE, LegendEntry, SliderFigure
from statlearn_ref import SmoothingSpline

from . import simulation
from .simulation import DATA_ENTRY

LIMITS = {0: "m = 0: towards 0", 1: "m = 1: towards the mean", 2: "m = 2: towards the line"}


def plot_limits():
    unit = simulation.sample_inputs(16, seed=2)
    x, y = 10 * unit, simulation.sample_responses(unit, seed=12)
    grid = np.union1d(x, np.linspace(x[0], x[-1], 150))
    lams = [0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, np.inf]
    names = [f"{lam:g}".replace("inf", "∞") for lam in lams]
    models = [[SmoothingSpline(m=m, lam=lam).fit(x, y) for m in LIMITS] for lam in lams]

    panels = [figures.create_panel(title, "x", "y", width=2.7, ylim=(-0.2, 3.8)) for title in LIMITS.values()]
    for axes, limit in zip(panels, models[-1], strict=True):
        axes.plot(x, y, "o", color=GREY, markersize=4.5)
        axes.plot(grid, limit.predict(grid), "--", color=ORANGE, linewidth=1.4, zorder=3)
    for fits in figures.iter_frames(panels, models):
        for axes, fit in zip(panels, fits, strict=True):
            axes.plot(grid, fit.predict(grid), color=BLUE)
    return SliderFigure(
        panels,
        [
            DATA_ENTRY,
            LegendEntry("the fit", BLUE),
            LegendEntry(r"its limit as $\lambda \to \infty$", ORANGE, "dashed"),
        ],
        slider=r"Penalty, $\lambda$",
        readouts=[
            "λ = {}: {:.1f}, {:.1f} and {:.1f} degrees of freedom".format(
                name, *[abs(fit.df_) for fit in fits]
            )
            for name, fits in zip(names, models, strict=True)
        ],
        start=names.index("1"),
        caption="The same sixteen points under three penalties: on the size of the function, on its slope, "
        "and on its curvature. All three pass through the points at $\\lambda = 0$. As $\\lambda$ grows, "
        "each settles on the best function that its penalty does not charge for.",
        alt="Three fits to the same data. As lambda grows, the first sinks to zero, the second flattens to "
        "the mean, and the third straightens to the least-squares line.",
    )
