import numpy as np

from derivations.publish import figures
from derivations.publish.figures import BLUE, GREEN, GREY, INK, ORANGE, LegendEntry, SliderFigure
from statlearn_ref import Lasso, Ridge

from . import simulation
from .theory import evaluate_theorem


def sample_design(row_count, column_count, correlation, rng):
    """Return standardised columns, each pair drawn with `correlation`."""
    shared, own = rng.normal(size=(row_count, 1)), rng.normal(size=(row_count, column_count))
    X = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own
    return (X - X.mean(axis=0)) / X.std(axis=0)


def plot_paths():
    rng, beta = np.random.default_rng(0), np.array([3, 2, -1.5, 0, 0, 0, 0, 0])
    X = sample_design(40, len(beta), 0.4, rng)
    y = X @ beta + 2 * rng.normal(size=len(X))
    grid, lams = (
        np.geomspace(0.3, 1000, 120),
        np.array([0.3, 1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 300, 1000]),
    )
    ridge, lasso = Ridge(1).fit(X, y), Lasso(1).fit(X, y)
    paths = [ridge.compute_path(grid), lasso.compute_path(grid / len(y))]
    fits = np.stack([ridge.compute_path(lams), lasso.compute_path(lams / len(y))], axis=1)
    # The caption depends on the following.
    assert fits[:, 0].all() and not fits[-1, 1].any()
    start = next(k for k, (_, slopes) in enumerate(fits) if np.array_equal(slopes != 0, beta != 0))

    colours = [BLUE if coefficient else GREY for coefficient in beta]
    panels = [figures.create_panel(title, "λ", "coefficient", ylim=(-2.5, 4)) for title in ("Ridge", "Lasso")]
    for axes, path in zip(panels, paths, strict=True):
        for column, colour in zip(path.T, colours, strict=True):
            axes.plot(grid, column, color=colour, linewidth=1.4)
        simulation.set_log_axis(axes, [1, 10, 100, 1000])
    for lam, pair in figures.iter_frames(panels, list(zip(lams, fits, strict=True))):
        for axes, slopes in zip(panels, pair, strict=True):
            simulation.draw_cursor(axes, lam)
            axes.plot(
                np.full(np.count_nonzero(slopes), lam), slopes[slopes != 0], "o", color=ORANGE, markersize=5
            )
    return SliderFigure(
        panels,
        [
            LegendEntry("a predictor that matters", BLUE),
            LegendEntry("one that does not", GREY),
            LegendEntry("a non-zero coefficient", ORANGE, "dot"),
        ],
        slider=r"Penalty, $\lambda$",
        readouts=[
            "λ = {:g}: ridge keeps {} predictors, and the lasso {}".format(
                lam, *np.count_nonzero(pair, axis=1)
            )
            for lam, pair in zip(lams, fits, strict=True)
        ],
        start=start,
        caption=f"Coefficient paths for {len(y)} rows and eight correlated predictors. Three of them matter. "
        "Both methods start near least squares. Ridge regression shrinks the coefficients "
        "without removing any. The lasso removes them one by one, and for some penalties keeps just the "
        "right three, which is not guaranteed.",
        alt="Eight coefficients against lambda. The ridge paths approach zero smoothly. The lasso paths "
        "reach zero one after another, and stay there.",
    )


def plot_tradeoff():
    rng, beta, sigma = np.random.default_rng(1), np.array([2.0, 1.0]), 2
    X = sample_design(20, 2, 0.9, rng)
    lams = [0.03, 0.1, 0.3, 0.5, 1, 2, 3, 5, 10, 20, 30, 100]
    settings = [{"X": X, "beta": beta, "sigma": sigma, "lam": lam, "n": len(X), "p": 2} for lam in lams]
    bias = np.array([np.sum(evaluate_theorem("ridge-moments", "bias", **s) ** 2) for s in settings])
    variance = np.array([np.trace(evaluate_theorem("ridge-moments", "covariance", **s)) for s in settings])
    total = bias + variance
    responses = X @ beta + sigma * rng.normal(size=(60, len(X)))
    estimates = np.stack([Ridge(1).fit(X, y).compute_path(lams) for y in responses], axis=1)
    # The caption depends on the following.
    assert (np.diff(variance) < 0).all() and (np.diff(bias) > 0).all() and total.min() < total[0] / 2

    left = figures.create_panel(
        f"{len(responses)} training sets",
        "first coefficient",
        "second coefficient",
        xlim=(-2, 6),
        ylim=(-3.5, 4.5),
    )
    left.plot(*beta, "^", color=INK, markersize=8, zorder=3)
    right = figures.create_panel(
        "Error of the coefficients", "λ", "squared error", ylim=(0, 1.08 * total.max())
    )
    for curve, colour in ((bias, GREEN), (variance, BLUE), (total, ORANGE)):
        right.plot(lams, curve, color=colour)
    simulation.set_log_axis(right, [0.1, 1, 10, 100])
    for lam, points in figures.iter_frames([left, right], list(zip(lams, estimates, strict=True))):
        left.plot(*points.T, "o", color=GREY)
        simulation.draw_cursor(right, lam)
    return SliderFigure(
        [left, right],
        [
            LegendEntry("an estimate", GREY, "dot"),
            LegendEntry(r"the true $\beta$", INK, "triangle"),
            LegendEntry("squared bias", GREEN),
            LegendEntry("variance", BLUE),
            LegendEntry("their sum", ORANGE),
        ],
        slider=r"Penalty, $\lambda$",
        readouts=[
            "λ = {:g}: squared bias {:.2f} + variance {:.2f} = {:.2f}".format(*values)
            for values in zip(lams, bias, variance, total, strict=True)
        ],
        start=lams.index(1),
        caption="With two strongly correlated predictors, the data fix the sum of the coefficients well and "
        "their difference badly, so the estimates spread along a line. The penalty draws them together, and "
        "away from the truth. The curves are the theorem's own formulas: the best penalty more than halves "
        "the error.",
        alt="A long cloud of estimates contracts and moves towards the origin as lambda grows. Variance "
        "falls, squared bias rises, and their sum is U-shaped.",
    )
