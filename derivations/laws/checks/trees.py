"""Laws of single trees."""

from itertools import product

import numpy as np
from hypothesis import strategies as st

from derivations.laws.checks.bayes import bind_class_symbols
from derivations.laws.context import LawContext, register_law
from derivations.laws.oracles import greedy
from derivations.laws.outcomes import UndecidedProblem
from derivations.laws.problems import Array, Problem, build_problem, format_value
from derivations.laws.strategies import choose_keywords


def _enumerate_fits(problem: Problem, *, votes: bool) -> list[Array]:
    responses = (problem.y == np.unique(problem.y)[:, None]) * 1.0 if votes else problem.y[None]
    return greedy.enumerate_trees(problem, responses, problem.keywords["max_depth"])


def find_untied(problem: Problem, *, votes: bool) -> Array:
    fits = _enumerate_fits(problem, votes=votes)
    one_winner = (fits[0] > fits[0].max(axis=0) - 1e-9).sum(axis=0) == 1
    return np.asarray(greedy.find_agreement(fits).all(axis=0) & one_winner)


@register_law("tree-best-splits", 2.4)
def check_tree_best_splits(context: LawContext, problem: Problem) -> None:
    fitted, points = context.fit(problem), problem.points
    if context.is_classifier:
        actual = fitted.call_method("predict_proba", points, (len(points), len(set(problem.y)))).T
    else:
        actual = fitted.predict(points)[None]
    expected = greedy.find_closest_fit(_enumerate_fits(problem, votes=context.is_classifier), actual)
    context.assert_equal("the prediction", actual.T, expected.T, problem.scale, at=points)
    if not context.is_classifier:
        # Wherever a threshold lies in its gap, a new point must still fall in some leaf.
        leaves = actual[0, : problem.n]
        closest = leaves[np.abs(actual.T - leaves).argmin(axis=1)]
        context.assert_equal("as a leaf's value, the prediction", actual, closest, problem.scale, at=points)


@register_law("tree-leaf-means", 0.6)
def check_tree_leaf_means(context: LawContext, problem: Problem) -> None:
    fit = context.predict(problem, problem.X)
    for value in np.unique(fit):
        y, b = problem.y[fit == value], value + problem.scale
        expected = context.evaluate(n=len(y), y=y, y_bar=value, b=b)
        quantity = f"if {format_value(value)} is the mean of its leaf, the leaf's RSS about {format_value(b)}"
        context.assert_equal(quantity, np.sum((y - b) ** 2), expected)


@register_law(
    "tree-full-depth",
    0.4,
    large_rows=100,
    columns=(1, 1),
    keywords=lambda n: {"max_depth": st.just(n)},
    require=lambda problem: problem.keywords["max_depth"] >= problem.n,
)
def check_tree_full_depth(context: LawContext, problem: Problem) -> None:
    fit, x = context.predict(problem, problem.X), problem.X[:, 0]
    population = {"X": x, "Y": problem.y, "probabilities": np.full(problem.n, 1 / problem.n)}
    # With g the regression function itself, the theorem's second term is 0.
    means = np.array([problem.y[x == value].mean() for value in x])
    minimum = context.evaluate(g=lambda _: means, **population)
    context.assert_equal("the training MSE", np.mean((problem.y - fit) ** 2), minimum, problem.scale)


@register_law("train-below-test", fixed=(build_problem([[0], [1], [2]], [0, 3, 1], [[0]], max_depth=1),))
def check_train_below_test(context: LawContext, problem: Problem) -> None:
    # The problem's rows are the population. A stump minimises the training error over all stumps.
    weights, samples = np.array([1 / 2, 1 / 3, 1 / 6]), np.array(list(product(range(problem.n), repeat=3)))
    fits = np.array([context.predict(problem.select_rows(rows), problem.X) for rows in samples])
    probabilities = weights[samples].prod(axis=1)
    training = np.take_along_axis((problem.y - fits) ** 2, samples, axis=1).mean(axis=1) @ probabilities
    # An outcome is a sample, whose fit is ĉ, and then a fresh row.
    sample, row = np.indices(fits.shape).reshape(2, -1)
    fresh = {"x_0": row, "y_0": problem.y[row], "probabilities": probabilities[sample] * weights[row]}
    test = context.evaluate(g=lambda c, x: fits[c, x], c_hat=sample, **fresh)
    context.assert_between("over all samples of three rows, the mean training MSE", training, -np.inf, test)


@register_law("tree-leaf-votes", 0.6)
def check_tree_leaf_votes(context: LawContext, problem: Problem) -> None:
    fitted, classes = context.fit(problem), np.unique(problem.y)
    table = fitted.call_method("predict_proba", problem.X, (problem.n, len(classes)))
    is_wrong = fitted.predict(problem.X) != problem.y
    for leaf in np.unique(table, axis=0):
        rows = (table == leaf).all(axis=1)
        shares = (problem.y[rows] == classes[:, None]).mean(axis=1)
        expected = context.evaluate("attained", **bind_class_symbols(shares[:, None]))
        context.assert_equal("the error rate in a leaf", is_wrong[rows].mean(), expected)


@register_law("split-gain", 0.5, keywords=choose_keywords(max_depth=[1]))
def check_split_gain(context: LawContext, problem: Problem) -> None:
    fit, y = context.predict(problem, problem.X), problem.y
    if (is_left := fit == fit[0]).all():
        raise UndecidedProblem
    expected = context.evaluate(u=y[is_left], v=y[~is_left], n_L=is_left.sum(), n_R=(~is_left).sum())
    gain = problem.n * y.var() - np.sum((y - fit) ** 2)
    context.assert_equal("the fall in the RSS", gain, expected, problem.n * problem.scale**2)


@register_law("gini-variance", 0.5, keywords=choose_keywords(max_depth=[1]))
def check_gini_variance(context: LawContext, problem: Problem) -> None:
    indicators = problem.y[:, None] == np.unique(problem.y)
    table = context.fit(problem).call_method("predict_proba", problem.X, indicators.shape)
    if (is_left := (table == table[0]).all(axis=1)).all():
        raise UndecidedProblem
    left, right = indicators[is_left].mean(axis=0), indicators[~is_left].mean(axis=0)
    expected = context.evaluate("gain", w=is_left.mean(), l=left, r=right, J=len(left))
    gain = (indicators.var(axis=0) - (table * (1 - table)).mean(axis=0)).sum()
    context.assert_equal("the fall in the Gini index", gain, expected)
