import numpy as np

from derivations.publish import figures
from derivations.publish.figures import BLUE, GREEN, GREY, ORANGE, LegendEntry, SliderFigure
from statlearn_ref import KNNRegressor, bias_variance

from . import simulation
from .simulation import DATA_ENTRY, SIGMA, TRUTH_ENTRY, f
from .theory import evaluate_theorem


def plot_tradeoff():
    n = 50
    x, grid = simulation.sample_inputs(n), np.linspace(0, 1, 301)
    y = simulation.sample_responses(x, seed=12)
    sizes = np.array([1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50])
    fits = list(KNNRegressor(n).fit(x[:, None], y).staged_predict(grid[:, None]))
    parts = bias_variance(
        KNNRegressor(n),
        x,
        f,
        SIGMA,
        grid[::5],
        method="simulate",
        staged=True,
        n_simulations=100,
        random_state=0,
    )
    bias, variance, total = (
        part.mean(axis=1)[sizes - 1] for part in (parts.squared_bias, parts.variance, parts.mse)
    )
    x_values = np.geomspace(1, n, 40)
    # The caption depends on the following.
    assert np.allclose(variance, evaluate_theorem("knn-variance", sigma=SIGMA, K=sizes), atol=0.005)

    left = simulation.create_curve_panel("The fit to one training set", x, y)
    right = figures.create_panel("Over 100 training sets", "K", "squared error", ylim=(0, 0.6))
    right.axhline(SIGMA**2, color=GREY, linewidth=1, linestyle=":")
    right.text(n, SIGMA**2 + 0.01, f"σ² = {SIGMA**2:.2f}", ha="right")
    right.plot(sizes, bias, color=GREEN)
    right.plot(sizes, total, color=ORANGE)
    right.plot(x_values, evaluate_theorem("knn-variance", sigma=SIGMA, K=x_values), "--", color=BLUE, lw=1)
    right.plot(sizes, variance, "o", color=BLUE, markersize=4.5)
    simulation.set_log_axis(right, [1, 2, 5, 10, 20, 50])
    for K in figures.iter_frames([left, right], sizes):
        left.plot(grid, fits[K - 1], color=BLUE, drawstyle="steps-mid", linewidth=1.5)
        simulation.draw_cursor(right, K)
    return SliderFigure(
        [left, right],
        [
            DATA_ENTRY,
            TRUTH_ENTRY,
            LegendEntry("the fit", BLUE),
            LegendEntry("variance", BLUE, "dot"),
            LegendEntry(r"$\sigma^2 / K$", BLUE, "dashed"),
            LegendEntry("squared bias", GREEN),
            LegendEntry("test MSE", ORANGE),
        ],
        slider="Neighbours, $K$",
        readouts=[
            f"K = {K}: bias² {b:.3f}, variance {v:.3f}, test MSE {t:.3f}"
            for K, b, v, t in zip(sizes, bias, variance, total, strict=True)
        ],
        start=2,
        caption=rf"The noise has variance $\sigma^2 = {SIGMA**2:.2f}$. "
        "With one neighbour the fit visits every point; with all fifty it is flat. In the second "
        "panel, the errors are averaged over $x$. The dots are the simulated variance, and the dashed curve "
        "through them is not fitted: it is the formula of the first theorem below.",
        alt="The KNN fit is a staircase that flattens as K grows. Simulated variance follows sigma squared "
        "over K, squared bias rises, and test error is least at a moderate K.",
    )
