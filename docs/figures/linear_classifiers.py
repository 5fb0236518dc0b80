import numpy as np
from scipy.stats import multivariate_normal

from derivations.publish import figures
from derivations.publish.figures import BLUE, GREEN, GREY, INK, ORANGE, LegendEntry, SliderFigure
from statlearn_ref import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

from . import simulation
from .simulation import SQUARE_GRID

CLASSES = [
    multivariate_normal([0.42, 0.42], [[0.016, 0.007], [0.007, 0.016]]),
    multivariate_normal([0.6, 0.6], [[0.012, -0.006], [-0.006, 0.012]]),
]
REPEAT_COUNT = 40


def fit_classifiers(class_size, rng):
    """Return a sample with `class_size` rows of each class, and LDA's and QDA's log odds on the grid."""
    X = np.vstack([density.rvs(class_size, random_state=rng) for density in CLASSES])
    y = np.repeat([0, 1], class_size)
    models = LinearDiscriminantAnalysis(), QuadraticDiscriminantAnalysis()
    return X, np.array([model.fit(X, y).decision_function(SQUARE_GRID) for model in models])


def plot_boundaries():
    rng, sizes = np.random.default_rng(0), [4, 6, 10, 15, 25, 40, 70, 120]
    joint = np.array([density.pdf(SQUARE_GRID) for density in CLASSES])
    joint /= joint.sum()
    runs = [[fit_classifiers(size, rng) for _ in range(REPEAT_COUNT)] for size in sizes]
    scores = np.array([[score for _, score in repeats] for repeats in runs])
    errors = np.where(scores > 0, *joint).sum(axis=-1).mean(axis=1)
    bayes_rate = joint.min(axis=0).sum()
    # The caption depends on the following.
    assert errors[0, 0] < errors[0, 1] and bayes_rate < errors[-1, 1] < errors[-1, 0]

    left = figures.create_panel("One training set", "x₁", "x₂", xlim=(0, 1), ylim=(0, 1))
    simulation.draw_boundary(left, np.log(joint[1] / joint[0]), colors=INK, linestyles="--", linewidths=1)
    right = figures.create_panel(f"Mean of {REPEAT_COUNT} training sets", "rows per class", "test error")
    right.axhline(bayes_rate, color=INK, linewidth=1, linestyle="--")
    for curve, colour in zip(errors.T, (BLUE, ORANGE), strict=True):
        right.plot(sizes, curve, color=colour)
    simulation.set_log_axis(right, [5, 10, 30, 100])
    for X, pair in figures.iter_frames([left, right], [repeats[0] for repeats in runs]):
        first, second = np.split(X, 2)
        left.plot(*first.T, "o", color=GREY)
        left.plot(*second.T, "^", color=GREEN, markersize=4.4)
        for score, colour in zip(pair, (BLUE, ORANGE), strict=True):
            simulation.draw_boundary(left, score, colors=colour, linewidths=1.6)
        simulation.draw_cursor(right, len(first))
    return SliderFigure(
        [left, right],
        [
            LegendEntry("class 1", GREY, "dot"),
            LegendEntry("class 2", GREEN, "triangle"),
            LegendEntry("Bayes classifier", INK, "dashed"),
            LegendEntry("LDA", BLUE),
            LegendEntry("QDA", ORANGE),
        ],
        slider="Rows per class",
        readouts=[
            f"{size} rows per class: LDA errs {linear:.1%}, QDA {quadratic:.1%}, Bayes {bayes_rate:.1%}"
            for size, (linear, quadratic) in zip(sizes, errors, strict=True)
        ],
        start=sizes.index(40),
        caption="Two normal classes with different covariances, so the Bayes boundary is curved and QDA is "
        "the right model. With a handful of rows LDA still errs less, because it has less to estimate. "
        "With many, QDA approaches the Bayes boundary, while LDA stays straight.",
        alt="Two overlapping classes with a curved Bayes boundary, a straight LDA boundary and a curved QDA "
        "boundary. LDA has the lower test error for small samples, and QDA for large ones.",
    )
