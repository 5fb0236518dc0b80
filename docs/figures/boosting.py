import numpy as np

from derivations.publish import figures
from derivations.publish.figures import BLUE, GREEN, GREY, INK, ORANGE, LegendEntry, SliderFigure
from statlearn_ref import AdaBoostClassifier, GradientBoostingRegressor, mse

from . import simulation
from .simulation import DATA_ENTRY, GRID, SIGMA, SQUARE_GRID, TRUTH_ENTRY, f
from .theory import evaluate_theorem


def plot_adaboost():
    X = np.random.default_rng(3).random((100, 2))
    y = np.where(np.hypot(*(X - 0.5).T) < 0.37, 1, -1)
    rounds = [1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 60, 80, 100, 150]
    model = AdaBoostClassifier(n_estimators=max(rounds)).fit(X, y)
    margins = y * np.array(list(model.staged_decision_function(X)))
    scores = list(model.staged_decision_function(SQUARE_GRID))
    errors, x_values = (margins <= 0).mean(axis=1), np.arange(1, max(rounds) + 1)
    product, exponential = (
        [evaluate_theorem("adaboost-bound", part, e=model.estimator_errors_, B=B) for B in x_values]
        for part in ("product", "exponential")
    )

    assert errors[-1] == 0 and (np.diff(errors) > 0).any(), "the captions say that it wavers and reaches 0"
    assert np.allclose(product, exponential, atol=0.03), "the caption says that the bounds almost coincide"

    left = figures.create_panel("The vote, and the next weights", "x₁", "x₂", xlim=(0, 1), ylim=(0, 1))
    right = figures.create_panel(
        "Training error and its bounds", "rounds, B", "share misclassified", ylim=(0, 1)
    )
    right.plot(x_values, product, color=ORANGE)
    right.plot(x_values, exponential, "--", color=INK, linewidth=1)
    right.plot(x_values, errors, color=BLUE)
    for B in figures.iter_frames([left, right], rounds):
        weights = np.exp(-margins[B - 1])
        # A few sizes of mark, so that the points of one size are one shape in the picture.
        sizes = np.clip(2 * np.round(2 * np.sqrt(weights / weights.mean())), 2.4, 12)
        for label, mark, colour in ((-1, "o", GREY), (1, "^", GREEN)):
            for size in np.unique(sizes[y == label]):
                left.plot(*X[(y == label) & (sizes == size)].T, mark, color=colour, markersize=size)
        simulation.draw_boundary(left, np.sign(scores[B - 1]), colors=BLUE, linewidths=1.6)
        simulation.draw_cursor(right, B)
    return SliderFigure(
        [left, right],
        [
            LegendEntry("one class", GREY, "dot"),
            LegendEntry("the other", GREEN, "triangle"),
            LegendEntry("boundary and training error", BLUE),
            LegendEntry("the product bound", ORANGE),
            LegendEntry("the exponential bound", INK, "dashed"),
        ],
        slider="Rounds, $B$",
        readouts=[
            f"B = {B}: training error {errors[B - 1]:.2f}, "
            f"bounds {product[B - 1]:.3f} and {exponential[B - 1]:.3f}"
            for B in rounds
        ],
        start=rounds.index(32),
        caption="Each stump is one horizontal or vertical cut, yet their vote fences in a class. A larger "
        "mark is a larger weight: the weight gathers along the boundary, where the hard points are. The "
        "error may rise from one round to the next, but its two bounds, which almost coincide, only fall.",
        alt="A boundary made of straight cuts closes round a disc of points. The training error falls to "
        "zero, always beneath two falling bounds.",
    )


def plot_residuals():
    x = simulation.sample_inputs(50)
    y = simulation.sample_responses(x, seed=12)
    rounds = [1, 2, 3, 5, 8, 12, 20, 30, 50, 80, 120, 200, 300]
    model = GradientBoostingRegressor(max(rounds), learning_rate=0.3, max_depth=1).fit(x[:, None], y)
    fits = list(model.staged_predict(GRID[:, None]))
    training = [model.train_score_[B - 1] for B in rounds]
    test = [SIGMA**2 + mse(f(GRID), fits[B - 1]) for B in rounds]
    assert (np.diff(model.train_score_) < 0).all(), "the caption says that it falls in every round"
    assert min(test) < test[-1] < test[0], "the caption says that it creeps back up"

    left = simulation.create_curve_panel("The sum of B small steps", x, y)
    right = figures.create_panel("Its errors", "rounds, B", "mean squared error", ylim=(0, 0.5))
    right.plot(rounds, training, color=BLUE)
    right.plot(rounds, test, color=ORANGE)
    simulation.set_log_axis(right, [1, 3, 10, 30, 100, 300])
    for B in figures.iter_frames([left, right], rounds):
        left.plot(GRID, fits[B - 1], color=BLUE, drawstyle="steps-mid", linewidth=1.5)
        simulation.draw_cursor(right, B)
    return SliderFigure(
        [left, right],
        [
            DATA_ENTRY,
            TRUTH_ENTRY,
            LegendEntry("the fit and its training MSE", BLUE),
            LegendEntry("test MSE", ORANGE),
        ],
        slider="Rounds, $B$",
        readouts=[
            f"B = {B}: training MSE {train_mse:.3f}, test MSE {test_mse:.3f}"
            for B, train_mse, test_mse in zip(rounds, training, test, strict=True)
        ],
        start=rounds.index(12),
        caption="Stumps fitted to residuals, with $\\nu = 0.3$. The training error falls in every round, as "
        "the theorem promises. Nothing is promised about the test error, which in the end creeps back up.",
        alt="A staircase grows from a flat line towards the data. Training error keeps falling, while test "
        "error falls and then slowly rises.",
    )
