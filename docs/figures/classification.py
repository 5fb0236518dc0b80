from derivations.publish import figures
from derivations.publish.figures import BLUE, GREEN, GREY, INK, ORANGE, LegendEntry, SliderFigure
from statlearn_ref import BayesClassifier, KNNClassifier, bayes_error_rate, misclassification_rate

from . import simulation
from .simulation import SQUARE_GRID, compute_class_probability


def plot_boundaries():
    X, y = simulation.sample_classes(200, seed=1)
    sizes = [1, 3, 5, 7, 11, 15, 21, 31, 45, 65, 91, 131]
    models = [KNNClassifier(K).fit(X, y) for K in sizes]
    votes = [model.predict_proba(SQUARE_GRID)[:, 1] for model in models]
    p = compute_class_probability(SQUARE_GRID)
    test = [(p * (vote < 0.5) + (1 - p) * (vote > 0.5)).mean() for vote in votes]
    training = [misclassification_rate(y, model.predict(X)) for model in models]
    bayes_rate = bayes_error_rate(compute_class_probability, SQUARE_GRID)
    # The caption depends on the following.
    assert bayes_rate < min(test) < bayes_rate + 0.02
    assert training[0] == 0 and any(
        train_error > test_error for train_error, test_error in zip(training, test, strict=True)
    )

    left = figures.create_panel("Two boundaries", "x₁", "x₂", xlim=(0, 1), ylim=(0, 1))
    left.plot(*X[y == 0].T, "o", color=GREY)
    left.plot(*X[y == 1].T, "^", color=GREEN, markersize=4.4)
    bayes = BayesClassifier(compute_class_probability).predict_proba(SQUARE_GRID)[:, 1]
    simulation.draw_boundary(left, bayes - 0.5, colors=INK, linestyles="--", linewidths=1)
    right = figures.create_panel("Error rates", "K", "share misclassified", ylim=(0, 0.3))
    right.axhline(bayes_rate, color=INK, linewidth=1, linestyle="--")
    right.plot(sizes, training, color=BLUE)
    right.plot(sizes, test, color=ORANGE)
    simulation.set_log_axis(right, [1, 3, 10, 30, 100])
    for K, vote in figures.iter_frames([left, right], list(zip(sizes, votes, strict=True))):
        simulation.draw_boundary(left, vote - 0.5, colors=BLUE, linewidths=1.6)
        simulation.draw_cursor(right, K)
    return SliderFigure(
        [left, right],
        [
            LegendEntry("class 1", GREY, "dot"),
            LegendEntry("class 2", GREEN, "triangle"),
            LegendEntry("Bayes classifier", INK, "dashed"),
            LegendEntry("KNN, and its training error", BLUE),
            LegendEntry("its test error", ORANGE),
        ],
        slider="Neighbours, $K$",
        readouts=[
            f"K = {K}: training error {train_error:.1%}, test error {test_error:.1%}, "
            f"Bayes error {bayes_rate:.1%}"
            for K, train_error, test_error in zip(sizes, training, test, strict=True)
        ],
        start=sizes.index(15),
        caption="One neighbour draws islands round stray points. Very many flatten the boundary. In "
        "between, KNN comes close to the Bayes boundary, which it has never seen, and its test error comes "
        f"close to the Bayes error without crossing it. The training error, counted on just {len(y)} points, "
        "is a poor guide: it may lie below the Bayes error, or above the test error.",
        alt="Two overlapping classes in a square, with the wavy Bayes boundary. The KNN boundary is ragged "
        "for small K and nearly straight for large K; its test error stays above the Bayes error.",
    )
