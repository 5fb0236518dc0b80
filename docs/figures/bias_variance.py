import numpy as np

from derivations.publish import figures
from derivations.publish.figures import BLUE, GREEN, GREY, ORANGE, LegendEntry, SliderFigure
from statlearn_ref import SmoothingSpline, bias_variance

from . import simulation
from .simulation import GRID, SIGMA, TRUTH_ENTRY, f


def plot_many_fits():
    x, grid = simulation.sample_inputs(25), GRID[::2]
    samples = [simulation.sample_responses(x, seed) for seed in range(8)]
    degrees = [2, 2.5, 3, 4, 5, 6, 8, 11, 15, 20]
    # The degrees of freedom depend on the design alone, so one search serves every sample.
    splines = [SmoothingSpline(lam=SmoothingSpline(df=df).fit(x, f(x)).lam_) for df in degrees]
    parts = [bias_variance(spline, x, f, SIGMA, grid) for spline in splines]
    bias, variance, total = (
        np.array([getattr(part, name).mean() for part in parts])
        for name in ("squared_bias", "variance", "mse")
    )

    left = simulation.create_curve_panel("Fits to eight training sets")
    right = figures.create_panel(
        "Averaged over x", "flexibility (degrees of freedom)", "squared error", ylim=(0, 0.5)
    )
    right.axhline(SIGMA**2, color=GREY, linewidth=1, linestyle=":")
    right.text(20, SIGMA**2 + 0.01, "σ²", ha="right")
    for values, colour in ((bias, GREEN), (variance, BLUE), (total, ORANGE)):
        right.plot(degrees, values, color=colour)
    simulation.set_log_axis(right, [2, 5, 10, 20])
    for df, spline, part in figures.iter_frames(
        [left, right], list(zip(degrees, splines, parts, strict=True))
    ):
        for y in samples:
            left.plot(grid, spline.fit(x, y).predict(grid), color=BLUE, linewidth=0.8, alpha=0.55)
        left.plot(grid, f(grid) + part.bias, color=GREEN, linewidth=2.2)
        simulation.draw_cursor(right, df)
    return SliderFigure(
        [left, right],
        [
            TRUTH_ENTRY,
            LegendEntry("the fits, and their variance", BLUE),
            LegendEntry("the mean fit, and its squared bias", GREEN),
            LegendEntry("test MSE", ORANGE),
        ],
        slider="Flexibility",
        readouts=[
            f"{df:g} degrees of freedom: bias² {b:.3f}, variance {v:.3f} and noise {SIGMA**2:.3f} "
            f"make a test MSE of {t:.3f}"
            for df, b, v, t in zip(degrees, bias, variance, total, strict=True)
        ],
        start=degrees.index(3),
        caption="The mean fit is the average over all possible training sets, of which eight are shown. Bias "
        "is its gap from the truth, and variance is the spread of the fits about it. Stiff fits agree with "
        "one another and are all wrong in the same way; flexible fits are nearly right on average, but "
        "disagree.",
        alt="Eight fitted curves bunch together away from the truth when stiff, and scatter around it when "
        "flexible. Squared bias falls and variance rises, so their sum with the noise is U-shaped.",
    )
