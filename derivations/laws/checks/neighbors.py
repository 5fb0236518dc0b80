"""Laws of K nearest neighbours. The theorems assume no tie across the K-th distance; see knn-ties."""

from itertools import product
from typing import Any

import numpy as np
from hypothesis import strategies as st

from derivations.laws.checks.bayes import bind_class_symbols
from derivations.laws.context import LawContext, register_law
from derivations.laws.oracles.noise import FiniteNoise
from derivations.laws.outcomes import UndecidedProblem
from derivations.laws.problems import Array, Problem, build_problem, format_value, is_distinct

TRUE_VALUE = 1


class NeighborTable:
    """The query `points` with no tie at the K-th distance, and their nearest `rows` (K × points)."""

    def __init__(self, problem: Problem, points: Array) -> None:
        self.K = problem.keywords["n_neighbors"]
        self.distances = ((points[:, None] - problem.X) ** 2).sum(axis=2)
        self.radius = np.sort(self.distances, axis=1)[:, [self.K - 1]]
        self.is_untied = (self.distances <= self.radius).sum(axis=1) == self.K
        self.points = points[self.is_untied]
        self.rows = np.argsort(self.distances[self.is_untied], axis=1)[:, : self.K].T

    @classmethod
    def from_problem(cls, problem: Problem) -> NeighborTable:
        """Return the neighbourhoods of `problem.X_new` and of the first 20 training rows."""
        nearest = cls(problem, np.vstack([problem.X_new, problem.X[:20]]))
        if not nearest.is_untied.any():
            raise UndecidedProblem
        return nearest

    def compute_shares(self, labels: Array) -> Array:
        """Return each class's share of the neighbours' `labels` (classes × points)."""
        return np.asarray((labels[self.rows] == np.unique(labels)[:, None, None]).mean(axis=1))

    def bind_signal(self, y: Array) -> dict[str, Any]:
        """Return the theorems' symbols, where f is `y` at the rows and `TRUE_VALUE` at the points."""
        return {"K": self.K, "x": y[self.rows], "x_0": TRUE_VALUE, "f": lambda value: value}


def find_untied(problem: Problem, *, votes: bool) -> Array:
    nearest = NeighborTable(problem, problem.points)
    mask = nearest.is_untied.copy()
    if votes:
        shares = nearest.compute_shares(problem.y)
        mask[nearest.is_untied] = (shares == shares.max(axis=0)).sum(axis=0) == 1
    return np.asarray(mask)


@register_law("knn-many-columns", 0.2, columns=(12, 40), large_rows=0)
@register_law("knn-bias", 1.6, large_rows=1100)
def check_knn_bias(context: LawContext, problem: Problem) -> None:
    nearest = NeighborTable.from_problem(problem)
    # The bias needs only that the errors have mean 0, so two outcomes serve for any n.
    errors, probabilities = np.outer(np.arange(problem.n) % 3, [2, -1]), np.array([1 / 3, 2 / 3])
    mean = context.predict_each(problem, problem.y[:, None] + errors, nearest.points) @ probabilities
    expected = TRUE_VALUE + context.evaluate(**nearest.bind_signal(problem.y))
    quantity = "for y plus noise of mean 0, the mean prediction"
    context.assert_equal(quantity, mean, expected, problem.scale, at=nearest.points)


@register_law("knn-variance", 0.4, rows=(1, 12), large_rows=30)
def check_knn_variance(context: LawContext, problem: Problem) -> None:
    nearest, noise = NeighborTable.from_problem(problem), FiniteNoise(problem.n)
    predictions = context.predict_each(problem, problem.y[:, None] + noise.errors, nearest.points)
    expected = context.evaluate(K=nearest.K, sigma=noise.sigma)
    quantity = f"for noise of variance {format_value(noise.sigma**2)}, the variance of the prediction"
    context.assert_equal(quantity, noise.variance(predictions), expected, noise.sigma**2, at=nearest.points)


@register_law("knn-test-mse", 0.4, rows=(1, 10), large_rows=0)
def check_knn_test_mse(context: LawContext, problem: Problem) -> None:
    nearest, noise = NeighborTable.from_problem(problem), FiniteNoise(problem.n)
    predictions = context.predict_each(problem, problem.y[:, None] + noise.errors, nearest.points)
    actual = noise.compute_test_mse(np.full(len(nearest.points), TRUE_VALUE), predictions)
    expected = context.evaluate(sigma=noise.sigma, **nearest.bind_signal(problem.y))
    quantity = f"for f(x₀) = {TRUE_VALUE} and noise of variance {format_value(noise.sigma**2)}, the test MSE"
    context.assert_equal(quantity, actual, expected, problem.scale**2, at=nearest.points)


def _fix_k(k: Any) -> Any:
    return lambda n: {"n_neighbors": st.just(k(n))}


@register_law(
    "knn-all-neighbours",
    0.5,
    keywords=_fix_k(lambda n: n),
    require=lambda problem: problem.keywords["n_neighbors"] == problem.n,
)
def check_knn_all_neighbours(context: LawContext, problem: Problem) -> None:
    predictions, data = context.predict(problem, problem.points), {"n": problem.n, "y": problem.y}
    expected = context.evaluate("fit", **data)
    context.assert_equal("the prediction", predictions, expected, problem.scale, at=problem.points)
    training = np.mean((problem.y - predictions[: problem.n]) ** 2)
    expected = context.evaluate("training error", **data)
    context.assert_equal("the training MSE", training, expected, problem.scale**2)


@register_law(
    "knn-one-neighbour", 0.5, keywords=_fix_k(lambda n: 1), require=lambda problem: is_distinct(problem.X)
)
def check_knn_one_neighbour(context: LawContext, problem: Problem) -> None:
    fit = context.predict(problem, problem.X)
    expected = context.evaluate("fit", y=problem.y, i=np.arange(1, problem.n + 1))
    context.assert_equal("the fit", fit, expected, problem.scale, at=problem.X)
    mse = np.mean((problem.y - fit) ** 2)
    context.assert_equal("the training MSE", mse, context.evaluate("training error"))


@register_law("knn-random-design", 0.2, rows=(2, 6), large_rows=0)
def check_knn_random_design(context: LawContext, problem: Problem) -> None:
    # Three designs: the original rows, the rows reversed, and an affine image.
    designs, weights = [problem.X, problem.X[::-1], 3 - 2 * problem.X], np.array([1 / 2, 1 / 3, 1 / 6])
    point, noise = problem.X_new[:1], FiniteNoise(problem.n)
    chosen, signals, predictions = [], [], []
    for X in designs:
        nearest, signal = NeighborTable(problem.replace(X=X), point), X.sum(axis=1) ** 2 % 7
        if not nearest.is_untied.all():
            raise UndecidedProblem
        chosen.append(np.isin(np.arange(problem.n), nearest.rows))
        signals.append(signal)
        responses = signal[:, None] + noise.errors
        predictions.append(context.predict_each(problem.replace(X=X), responses, point)[0])
    probabilities, values = np.outer(weights, noise.probabilities).ravel(), np.concatenate(predictions)
    # X holds row numbers, and f and w give each row's signal and membership in each design.
    signal_table, membership = np.transpose(signals), np.transpose(chosen)
    design = {"X": np.arange(problem.n), "f": signal_table.__getitem__, "w": lambda i, X: membership[i - 1]}
    expected = context.evaluate(n=problem.n, K=nearest.K, sigma=noise.sigma, probabilities=weights, **design)
    variance = (values - values @ probabilities) ** 2 @ probabilities
    context.assert_equal("over three designs and the noise, the variance", variance, expected, at=point)


def _has_no_ties(problem: Problem) -> bool:
    return is_distinct(problem.X) and bool(NeighborTable(problem, problem.X).is_untied.all())


@register_law("knn-own-neighbour", 0.25, rows=(1, 9), large_rows=0, require=_has_no_ties)
def check_knn_own_neighbour(context: LawContext, problem: Problem) -> None:
    own = problem.keywords["n_neighbors"] * context.compute_weights(problem, problem.X).diagonal()
    context.assert_equal("K times the weight of the row's own y", own, context.evaluate(), at=problem.X)


@register_law("knn-degrees-of-freedom", 0.25, rows=(1, 9), large_rows=0, require=_has_no_ties)
def check_knn_degrees_of_freedom(context: LawContext, problem: Problem) -> None:
    noise = FiniteNoise(problem.n)
    fits = context.predict_each(problem, problem.y[:, None] + noise.errors, problem.X)
    df = noise.mean(fits * noise.errors).sum() / noise.sigma**2
    expected = context.evaluate(n=problem.n, K=problem.keywords["n_neighbors"], sigma=noise.sigma)
    context.assert_equal("Σ Cov(ŷᵢ, yᵢ)/σ²", df, expected, problem.scale)


@register_law("knn-ties", 0.6, large_rows=60, levels=4)
def check_knn_ties(context: LawContext, problem: Problem) -> None:
    nearest, y = NeighborTable(problem, problem.points), problem.y
    # An estimator may select any of the tied rows, share the weight among them, or keep them all.
    bounds = []
    for distances, radius in zip(nearest.distances, nearest.radius, strict=True):
        inside, tied = y[distances < radius], np.sort(y[distances == radius])
        remaining = nearest.K - len(inside)
        means = [np.r_[inside, taken].mean() for taken in (tied[:remaining], tied[-remaining:], tied)]
        bounds.append((min(means), max(means)))
    low, high = np.transpose(bounds)
    actual = context.predict(problem, problem.points)
    context.assert_between("the prediction", actual, low, high, problem.scale, at=problem.points)


@register_law("knn-vote", 2, large_rows=1100)
def check_knn_vote(context: LawContext, problem: Problem) -> None:
    nearest = NeighborTable.from_problem(problem)
    shares, predicted = nearest.compute_shares(problem.y), context.predict(problem, nearest.points)
    errors = (problem.y[nearest.rows] != predicted).mean(axis=0)
    expected = context.evaluate("attained", **bind_class_symbols(shares))
    quantity = "the share of the neighbours who differ from the prediction"
    context.assert_equal(quantity, errors, expected, at=nearest.points)


@register_law("knn-class-probability")
def check_knn_class_probability(context: LawContext, problem: Problem) -> None:
    nearest, classes = NeighborTable.from_problem(problem), np.unique(problem.y)
    # With probability 1/3 every label is rotated to the next class. Two outcomes determine the mean.
    outcomes = {2 / 3: problem.y, 1 / 3: np.roll(classes, -1)[classes.searchsorted(problem.y)]}
    probabilities = np.sum([weight * (y[:, None] == classes) for weight, y in outcomes.items()], axis=0)
    mean = np.zeros((len(nearest.points), len(classes)))
    for probability, labels in outcomes.items():
        fitted = context.fit(problem.replace(y=labels))
        table = fitted.call_method("predict_proba", nearest.points, (len(nearest.points), len(classes)))
        context.assert_between("predict_proba", table, 0, np.inf, at=nearest.points)
        total = context.evaluate("total")
        context.assert_equal("the sum of predict_proba", table.sum(axis=1), total, at=nearest.points)
        order = np.argsort(fitted.model.classes_) if fitted.has_attribute("classes_") else slice(None)
        mean += probability * table[:, order]
    for j, label in enumerate(classes):
        symbols = {"K": nearest.K, "c": j + 1, "x": nearest.rows, "p": lambda j, i: probabilities[i, j - 1]}
        expected = context.evaluate("mean", **symbols)
        context.assert_equal(f"class {label}'s mean probability", mean[:, j], expected, at=nearest.points)


@register_law(
    "one-neighbour-bound", fixed=(build_problem([[0], [5], [9]], np.array([0, 0, 1]), [[1]], n_neighbors=1),)
)
def check_one_neighbour_bound(context: LawContext, problem: Problem) -> None:
    for p in (0.25, 0.6):
        error = 0.0
        for (label, probability), (fresh, fresh_probability) in product([(0, 1 - p), (1, p)], repeat=2):
            predicted = context.predict(problem.replace(y=np.r_[label, problem.y[1:]]), problem.X_new)[0]
            error += probability * fresh_probability * (predicted != fresh)
        quantity = f"when the nearest label and a fresh one are each 1 with probability {p}, the error rate"
        context.assert_equal(quantity, error, context.evaluate("chance", p=p), at=problem.X_new)


@register_law("knn-bias-bound", 0.16, large_rows=0)
def check_knn_bias_bound(context: LawContext, problem: Problem) -> None:
    if not find_untied(problem, votes=False)[problem.n]:
        raise UndecidedProblem
    # The distance from the query point is 1-Lipschitz, and attains the bound when K = 1.
    point, noise, count = problem.X_new[:1], FiniteNoise(problem.n), problem.keywords["n_neighbors"]
    distances = np.linalg.norm(problem.X - point, axis=1)
    predictions = context.predict_each(problem, distances[:, None] + noise.errors, point)
    bound = context.evaluate(L=1, r=np.sort(distances)[count - 1], sigma=noise.sigma, K=count)
    quantity = "with f the distance from x, the expected test MSE"
    context.assert_between(quantity, noise.compute_test_mse(np.zeros(1), predictions), 0, bound, bound, point)
