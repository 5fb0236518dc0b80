import numpy as np

from derivations.publish import figures
from derivations.publish.figures import BLUE, ORANGE, LegendEntry, SliderFigure
from statlearn_ref import TreeRegressor, mse

from . import simulation
from .simulation import DATA_ENTRY, SIGMA, TRUTH_ENTRY


def plot_pruning():
    x = simulation.sample_inputs(60, seed=1)
    X, y = x[:, None], simulation.sample_responses(x, seed=3)
    grid = np.linspace(0, 1, 801)
    alphas = [0, 0.0003, 0.001, 0.002, 0.004, 0.008, 0.015, 0.03, 0.1, 1]
    trees = [TreeRegressor(ccp_alpha=alpha).fit(X, y) for alpha in alphas]
    leaf_counts = [tree.get_n_leaves() for tree in trees]
    curves = [tree.predict(grid[:, None]) for tree in trees]
    training = [mse(y, tree.predict(X)) for tree in trees]
    test = [mse(simulation.f(grid), curve) + SIGMA**2 for curve in curves]
    best = int(np.argmin(test))
    # The caption depends on the following.
    assert leaf_counts[0] == len(y) and leaf_counts[-1] == 1 and 1 < leaf_counts[best] < 15

    left = simulation.create_curve_panel("The pruned tree", x, y)
    right = figures.create_panel("Errors", "leaves", "MSE", ylim=(0, 1.08 * max(*test, *training)))
    right.plot(leaf_counts, training, color=BLUE)
    right.plot(leaf_counts, test, color=ORANGE)
    simulation.set_log_axis(right, [1, 3, 10, 30, 60])
    for leaf_count, curve in figures.iter_frames([left, right], list(zip(leaf_counts, curves, strict=True))):
        left.plot(grid, curve, color=BLUE, linewidth=1.5)
        simulation.draw_cursor(right, leaf_count)
    return SliderFigure(
        [left, right],
        [
            DATA_ENTRY,
            TRUTH_ENTRY,
            LegendEntry("the tree, and its training error", BLUE),
            LegendEntry("its test error", ORANGE),
        ],
        slider=r"Cost of a leaf, $\alpha$",
        readouts=[
            "α = {:g}: leaf count {}, training MSE {:.2f}, test MSE {:.2f}".format(*values)
            for values in zip(alphas, leaf_counts, training, test, strict=True)
        ],
        start=best,
        caption="The full tree has a leaf for each point, and no training error. Pruning first removes the "
        "splits that fitted noise, and the test error falls. Then it removes those that fitted the curve, "
        "until only the mean is left.",
        alt="A step function through noisy points loses steps as alpha grows. Training error falls with "
        "the number of leaves, and test error is least at a few leaves.",
    )
