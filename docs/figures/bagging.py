import numpy as np

from derivations.publish import figures
from derivations.publish.figures import BLUE, ORANGE, LegendEntry, SliderFigure
from statlearn_ref import BaggingRegressor, TreeRegressor, mse

from . import simulation
from .simulation import DATA_ENTRY, GRID, TRUTH_ENTRY, f
from .theory import evaluate_theorem


def plot_trees():
    x = simulation.sample_inputs(50)
    y = simulation.sample_responses(x, seed=12)
    counts = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64]
    ensemble = BaggingRegressor(TreeRegressor(max_depth=4), max(counts), random_state=0).fit(x[:, None], y)
    members = np.array([tree.predict(GRID[:, None]) for tree in ensemble.estimators_])
    ensemble_errors = [mse(f(GRID), members[:B].mean(axis=0)) for B in counts]
    tree_errors = [np.mean([mse(f(GRID), member) for member in members[:B]]) for B in counts]

    left = simulation.create_curve_panel("The mean of B trees", x, y)
    right = figures.create_panel(
        "Distance from the true f", "trees, B", "mean squared distance", ylim=(0, 1.2 * max(tree_errors))
    )
    right.plot(counts, tree_errors, color=ORANGE)
    right.plot(counts, ensemble_errors, color=BLUE)
    simulation.set_log_axis(right, [1, 4, 16, 64])
    for B in figures.iter_frames([left, right], counts):
        left.plot(GRID, members[:B].mean(axis=0), color=BLUE, drawstyle="steps-mid", linewidth=1.5)
        simulation.draw_cursor(right, B)
    return SliderFigure(
        [left, right],
        [
            DATA_ENTRY,
            TRUTH_ENTRY,
            LegendEntry("the mean of the trees", BLUE),
            LegendEntry("a tree alone, on average", ORANGE),
        ],
        slider="Trees, $B$",
        readouts=[
            f"B = {B}: squared distance {mean:.3f} for the mean, {tree_error:.3f} for a tree on average"
            for B, mean, tree_error in zip(counts, ensemble_errors, tree_errors, strict=True)
        ],
        start=counts.index(8),
        caption="Each tree, of depth 4, jumps in different places, so their mean moves in smaller steps. "
        "In the second panel, the gap between the curves is the spread of the trees about their mean.",
        alt="One tree is a coarse staircase and the mean of many is a fine one. The mean's error falls below "
        "the average error of its trees, then levels off.",
    )


def plot_variance():
    n, max_trees = 40, 24
    x = simulation.sample_inputs(n)
    sizes = [2, 4, 8, 14, 20, 30, 40, 60, 100]
    counts, x_values = np.array([1, 2, 3, 4, 6, 8, 12, 16, 20, 24]), np.linspace(1, max_trees, 93)

    axes = figures.create_panel(
        "Variance of the mean of B trees", "trees, B", "share of one tree’s variance", width=5, ylim=(0, 1.05)
    )
    readouts = []
    for size in figures.iter_frames([axes], sizes):
        # A full tree copies one response at each point. Trained on the row numbers, it says which.
        ensemble = BaggingRegressor(n_estimators=max_trees, max_samples=size, random_state=0).fit(
            x[:, None], np.arange(n)
        )
        copied = np.array([tree.predict(GRID[:, None]) for tree in ensemble.estimators_])
        covariance = (copied[:, None] == copied).mean(axis=2)
        rho = covariance[~np.eye(max_trees, dtype=bool)].mean()
        axes.axhline(rho, color=ORANGE, linestyle="--", linewidth=1.2)
        axes.plot(
            x_values, evaluate_theorem("bagging-variance", rho=rho, v=1, B=x_values), color=BLUE, linewidth=1
        )
        axes.plot(counts, [covariance[:B, :B].mean() for B in counts], "o", color=BLUE, markersize=5)
        readouts.append(f"{size} rows: the correlation is ρ = {rho:.2f}")
    return SliderFigure(
        [axes],
        [
            LegendEntry("bagged trees", BLUE, "dot"),
            LegendEntry("the theorem", BLUE),
            LegendEntry(r"the floor $\rho$", ORANGE, "dashed"),
        ],
        slider="Rows in a resample",
        readouts=readouts,
        start=sizes.index(n),
        caption="Fully grown trees on forty rows of pure noise, with the variance averaged over the inputs. "
        "The larger the resamples, the more rows two trees share, and the more they are correlated. More "
        "trees bring the variance down towards the floor and no further.",
        alt="The variance of the mean of B trees falls quickly, then flattens at a floor equal to the "
        "correlation between two trees.",
    )
