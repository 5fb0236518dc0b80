import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from derivations.publish import figures
from derivations.publish.figures import BLUE, GREY, INK, ORANGE, LegendEntry, SliderFigure
from statlearn_ref import AdditiveRegressor, rss

from . import simulation


def plot_backfitting():
    rng = np.random.default_rng(2)
    n, lam, sweeps = 60, 0.002, 10
    first = rng.random(n)
    columns = [first, 0.65 * first + 0.35 * rng.random(n)]
    truths = [lambda x: np.sin(6 * x), lambda x: 3 * x]
    y = sum(truth(x) for truth, x in zip(truths, columns, strict=True)) + 0.15 * rng.standard_normal(n)

    X = np.column_stack(columns)
    states, scores = [np.zeros((2, n))], [rss(y, np.full(n, y.mean()))]
    for sweep in range(1, sweeps + 1):
        with warnings.catch_warnings(
            action="ignore", category=ConvergenceWarning
        ):  # Stopped early on purpose.
            model = AdditiveRegressor(lam=lam, max_iter=sweep).fit(X, y)
        states.append([model.term_curve(j, x) for j, x in enumerate(columns)])
        scores.append(model.criterion_path_[-1])
    assert (np.diff(scores) < 0).all(), "the caption says that the criterion falls every time"

    panels = [
        figures.create_panel(
            f"The {name} term", f"x{j}", f"f{j}", width=2.7, ylim=(-2, 2), xlim=(0, 1), xticks=[0, 0.5, 1]
        )
        for name, j in (("first", "₁"), ("second", "₂"))
    ]
    for axes, x, truth in zip(panels, columns, truths, strict=True):
        axes.plot(np.sort(x), truth(np.sort(x)) - truth(x).mean(), "--", color=INK, linewidth=1)
    descent = figures.create_panel(
        "The criterion", "sweep", "penalised RSS", width=2.7, xticks=range(0, sweeps + 1, 5)
    )
    descent.plot(scores, "-o", color=ORANGE)
    descent.set(ylim=(0, None))
    for sweep in figures.iter_frames([*panels, descent], range(sweeps + 1)):
        values = states[sweep]
        for j, (axes, x) in enumerate(zip(panels, columns, strict=True)):
            axes.plot(x, y - y.mean() - values[1 - j], "o", color=GREY, markersize=3)
            axes.plot(np.sort(x), values[j][np.argsort(x)], color=BLUE)
        simulation.draw_cursor(descent, sweep)
    return SliderFigure(
        [*panels, descent],
        [
            LegendEntry("partial residuals", GREY, "dot"),
            LegendEntry("the true term", INK, "dashed"),
            LegendEntry("its estimate", BLUE),
            LegendEntry("the criterion", ORANGE),
        ],
        slider="Sweep",
        readouts=[f"Sweep {sweep}: the criterion is {score:.2f}" for sweep, score in enumerate(scores)],
        start=1,
        caption="The two predictors are strongly correlated, so the first term begins by taking credit for "
        "the second's trend. Each sweep hands some of it back, and the criterion falls every time.",
        alt="Two fitted terms move towards the true wave and the true line, sweep by sweep, while the "
        "penalised sum of squares falls and levels off.",
    )
