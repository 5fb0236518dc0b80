"""Laws of bagging and forests.

Most use a constant X. No tree can split it, so each member predicts the mean of its resample.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from derivations.laws.context import LawContext, register_law
from derivations.laws.estimator_adapter import EstimatorAdapter, validate_array
from derivations.laws.oracles import greedy
from derivations.laws.oracles.noise import FALSE_ALARM_RATE, compute_binomial_pmf, compute_chernoff_bounds
from derivations.laws.outcomes import LawSkipped, PropertyViolation, UndecidedProblem
from derivations.laws.problems import Array, Problem, build_problem, format_value, is_distinct
from derivations.laws.strategies import has_distinct_columns, rank_columns


def _build_constant_x(y: Any, members: int) -> Problem:
    return build_problem(np.zeros((len(y), 3)), y, np.zeros((1, 3)), n_estimators=members, random_state=0)


def _fit_seeds(context: LawContext, problem: Problem, seeds: int) -> Iterator[EstimatorAdapter]:
    # Far apart, since an ensemble may seed its b-th member with random_state + b.
    first = problem.keywords["random_state"]
    return (context.fit(problem.replace(random_state=first + 1009 * index)) for index in range(seeds))


def _predict_seeds(context: LawContext, problem: Problem, seeds: int) -> Array:
    return np.array([fitted.predict(problem.X_new)[0] for fitted in _fit_seeds(context, problem, seeds)])


def assert_sample_mean(
    context: LawContext, quantity: str, draws: Array, expected: Any, distribution: Any
) -> None:
    """Assert that the mean of `draws` from `distribution` (values, probabilities) is near `expected`."""
    (values, probabilities), mean = distribution, draws.mean(axis=0)
    below, above = compute_chernoff_bounds(values, probabilities, len(draws))
    try:
        context.assert_between(quantity, mean, expected - below, expected + above)
    except PropertyViolation as violation:
        expected_text = f"{format_value(expected)} (chance allows {violation.expected})"
        raise PropertyViolation(violation.quantity, expected_text, violation.actual) from None


def build_bernoulli(probability: float) -> tuple[Any, Any]:
    return [0, 1], compute_binomial_pmf(1, float(np.clip(probability, 0, 1)))


def _build_indicator(n: int, count: int) -> list[int]:
    return [1] * count + [0] * (n - count)


_MEAN_CASES = [
    (_build_indicator(11, 4), 7),
    (_build_indicator(11, 4)[::-1], 2),
    (_build_indicator(523, 200), 3),
]


@register_law("bagging-mean", fixed=[_build_constant_x(y, members) for y, members in _MEAN_CASES])
def check_bagging_mean(context: LawContext, problem: Problem) -> None:
    members, seeds = problem.keywords["n_estimators"], 18 if problem.keywords["n_estimators"] == 7 else 4
    ones = _predict_seeds(context, problem, seeds) * problem.n * members
    quantity = (
        f"n × n_estimators × the prediction, the count of 1s in {members} resamples of {problem.n} rows"
    )
    for count in ones[np.abs(ones - ones.round()) > 0.01]:
        raise PropertyViolation(quantity, "a whole number", format_value(count))
    # A median, or one member taken alone, is always the mean of a single resample.
    if members**-seeds < FALSE_ALARM_RATE and not (ones.round() % members).any():
        actual = f"a multiple of {members} for each of {seeds} seeds, as from one member"
        raise PropertyViolation(quantity, "any whole numbers", actual)


@register_law("bootstrap-inclusion", fixed=(_build_constant_x([1, 4, 16], 1),))
def check_bootstrap_inclusion(context: LawContext, problem: Problem) -> None:
    # With y = 1, 4, 16 the digits of a resample's sum in base 4 count its rows.
    n, seeds = problem.n, 160
    sums = np.round(_predict_seeds(context, problem, seeds) * n)
    drawn = sums[:, None] // problem.y % (n + 1) > 0
    probability = context.evaluate("chance", n=n, n_prime=n)
    quantity = f"over {seeds} seeds, the share of resamples that hold a given row"
    assert_sample_mean(context, quantity, drawn, probability, build_bernoulli(probability))


@register_law("bagging-variance", fixed=(_build_constant_x(_build_indicator(8, 4), 10),))
def check_bagging_variance(context: LawContext, problem: Problem) -> None:
    n, members, seeds = problem.n, problem.keywords["n_estimators"], 60
    squares = (_predict_seeds(context, problem, seeds) - problem.y.mean()) ** 2
    expected = context.evaluate(B=members, rho=0, v=problem.y.var() / n)
    values = (np.linspace(0, 1, n * members + 1) - problem.y.mean()) ** 2
    pmf = compute_binomial_pmf(n * members, problem.y.mean())
    quantity = f"over {seeds} seeds, the variance of the prediction"
    assert_sample_mean(context, quantity, squares, expected, (values, pmf))


@register_law(
    "bagging-bias",
    fixed=(_build_constant_x(_build_indicator(5, 1), 500), _build_constant_x(_build_indicator(523, 200), 20)),
)
def check_bagging_bias(context: LawContext, problem: Problem) -> None:
    n, members = problem.n, problem.keywords["n_estimators"]
    values, probabilities = np.linspace(0, 1, n + 1), compute_binomial_pmf(n, problem.y.mean())
    expected = context.evaluate(f=0, f_hat=lambda member: values, probabilities=probabilities)
    prediction = np.full(members, context.predict(problem, problem.X_new)[0])
    assert_sample_mean(context, "the prediction", prediction, expected, (values, probabilities))


def _get_resamples(fitted: EstimatorAdapter, problem: Problem) -> Array:
    shape = (problem.keywords["n_estimators"], problem.n)
    name = "estimators_samples_"
    rows = validate_array(name, fitted.get_attribute(name), shape, labels=True)
    if rows.dtype.kind not in "iu":
        raise LawSkipped("needs estimators_samples_ to list row numbers")
    if rows.min() < 0 or rows.max() >= problem.n:
        raise PropertyViolation(
            name, f"row numbers from 0 to {problem.n - 1}", f"{rows.min()} to {rows.max()}"
        )
    return rows


@register_law(
    "average-beats-members",
    0.4,
    transform=lambda problem: problem.replace(X=0 * problem.X),
    require=lambda problem: not problem.X.any(),
)
def check_average_beats_members(context: LawContext, problem: Problem) -> None:
    fitted = context.fit(problem)
    members = problem.y[_get_resamples(fitted, problem)].mean(axis=1)
    target = 2 * problem.scale
    expected = context.evaluate(B=len(members), y=target, f_hat=members)
    quantity = f"with members {format_value(members)}, the squared error for y = {format_value(target)}"
    context.assert_equal(quantity, (target - fitted.predict(problem.X[:1])) ** 2, expected)


@register_law(
    "bagging-whole-rows",
    fixed=(build_problem([[0], [1]] * 40, [2, 5] * 40, [[0], [1]], n_estimators=3, random_state=0),),
)
def check_bagging_whole_rows(context: LawContext, problem: Problem) -> None:
    context.assert_equal("the prediction", context.predict(problem, problem.X_new), [2, 5], at=problem.X_new)


def require_full_trees(context: LawContext) -> None:
    if not context.has_full_trees:
        raise LawSkipped("needs members that are fully grown trees")


def _identify_rows(problem: Problem) -> Problem:
    """Return `problem` with one member, and with distinct values in `y` and in each column."""
    y = np.arange(problem.n) + problem.n * (problem.y % 2)
    return rank_columns(problem).replace(y=y, n_estimators=1)


def _has_unique_rows(problem: Problem) -> bool:
    return all(map(is_distinct, (problem.y, *problem.X.T)))


def _fit_one_member(context: LawContext, problem: Problem) -> tuple[Array, Array]:
    """Return the fitted values, and the drawn rows from `estimators_samples_` or else from the fit."""
    require_full_trees(context)
    fitted = context.fit(problem)
    fit = fitted.predict(problem.X)
    if fitted.has_attribute("estimators_samples_"):
        return fit, np.unique(_get_resamples(fitted, problem))
    return fit, np.unique(np.abs(fit[:, None] - problem.y).argmin(axis=1))


@register_law("bagging-members", 0.4, transform=_identify_rows, require=_has_unique_rows)
def check_bagging_members(context: LawContext, problem: Problem) -> None:
    fit, drawn = _fit_one_member(context, problem)
    context.assert_equal("a drawn row's prediction", fit[drawn], problem.y[drawn], at=problem.X[drawn])


@register_law("bagging-left-out", 0.2, columns=(1, 1), transform=_identify_rows, require=_has_unique_rows)
def check_bagging_left_out(context: LawContext, problem: Problem) -> None:
    (fit, drawn), x = _fit_one_member(context, problem), problem.X[:, 0]
    drawn = drawn[x[drawn].argsort()]
    left = problem.y[drawn[(x[drawn].searchsorted(x, "right") - 1).clip(0)]]
    right = problem.y[drawn[x[drawn].searchsorted(x).clip(0, len(drawn) - 1)]]
    expected = np.where(np.abs(fit - left) < np.abs(fit - right), left, right)
    quantity = f"having drawn x = {format_value(x[drawn])}, the prediction"
    context.assert_equal(quantity, fit, expected, at=problem.X)


@register_law(
    "bagging-best-splits",
    0.6,
    rows=(4, 11),
    large_rows=0,
    columns=(2, 2),
    transform=lambda problem: rank_columns(problem).replace(y=problem.y - problem.y.min(), n_estimators=1),
    require=has_distinct_columns,
)
def check_bagging_best_splits(context: LawContext, problem: Problem) -> None:
    # Any criterion reproduces the drawn rows. The splits show on the grid of all pairs of column values.
    problem, is_full = problem.replace(X_new=np.array(list(product(*problem.X.T)))), context.has_full_trees
    rows = np.arange(problem.n).repeat(1 if is_full else 64)  # Enough copies for a minimum leaf size.
    fitted = context.fit(repeated := problem.select_rows(rows))
    actual = fitted.predict(problem.points)
    if fitted.has_attribute("estimators_samples_"):
        counts = np.bincount(rows[_get_resamples(fitted, repeated)[0]], minlength=problem.n)
    else:  # With the same seed and a constant X, the prediction is the mean of y over the same resample.
        constant = repeated.replace(X=0 * repeated.X)
        shares = context.predict_each(constant, np.eye(problem.n)[rows], constant.X[:1])
        counts = np.round(len(rows) * shares[0])
    if counts.sum() != len(rows) or (is_full and np.abs(actual[: problem.n] - problem.y) @ counts > 0.01):
        raise UndecidedProblem  # The resample is unknown, which other laws report.
    expected = greedy.find_closest_tree(problem, counts, actual, per_column=context.kind == "forest")
    quantity = f"with the rows drawn {format_value(counts)} times, the prediction"
    context.assert_equal(quantity, actual, expected, problem.scale, at=problem.points)


def build_one_best_column(best: int, members: int) -> Problem:
    """Return a problem whose prediction is the share of the `members` whose root splits on column `best`.

    y equals that column. The others are 0 in only half the rows where y is, so their splits are worse.
    """
    is_best = np.arange(4) == best
    X = np.repeat([np.ones(4), ~is_best, np.zeros(4)], 40, axis=0)
    return build_problem(X, X[:, best], [is_best], n_estimators=members, random_state=0)


@register_law("bagging-all-columns", fixed=tuple(build_one_best_column(best, 8) for best in range(4)))
def check_bagging_all_columns(context: LawContext, problem: Problem) -> None:
    quantity = "the share of members whose first split is on the one column that is y"
    context.assert_equal(quantity, context.predict(problem, problem.X_new), 1)


@register_law("forest-some-columns", fixed=(build_one_best_column(0, 110),))
def check_forest_some_columns(context: LawContext, problem: Problem) -> None:
    # A split that sees 1 to 3 of the 4 columns gives all 110 members the same root with probability < 1e-13.
    rotations = (problem.select_columns(np.roll(range(problem.p), shift)) for shift in range(problem.p))
    shares = np.array([context.predict(rotated, rotated.X_new)[0] for rotated in rotations])
    if shares.min() > 1 - 1e-3:
        context.notes["columns"] = "Every split sees every column, so the forest is plain bagging."
    elif not 1e-3 < shares.min() <= shares.max() < 1 - 1e-3:
        quantity = "with the column that is y at each index, the share of members whose first split is on it"
        raise PropertyViolation(quantity, "all 1, or all strictly between 0 and 1", format_value(shares))


def _build_all_columns_problem() -> Problem:
    X = np.random.default_rng(0).permuted(np.tile(np.arange(60.0), (4, 1)), axis=1).T
    return build_problem(X, X.sum(axis=1), X[:1], n_estimators=1, random_state=0)


@register_law("forest-fresh-columns", fixed=(_build_all_columns_problem(),))
def check_forest_fresh_columns(context: LawContext, problem: Problem) -> None:
    require_full_trees(context)
    # A full tree makes about 35 splits here, so it omits one of the 4 columns with probability < 0.001.
    seeds, used = 12, 0
    for fitted in _fit_seeds(context, problem, seeds):
        fit = fitted.predict(problem.X)
        mirrored = (np.where(column, 59 - problem.X, problem.X) for column in np.eye(problem.p, dtype=bool))
        used = max(used, sum(not np.array_equal(fitted.predict(X), fit) for X in mirrored))
        if used == problem.p:
            return
    raise PropertyViolation(f"over {seeds} seeds, the most columns in one tree", str(problem.p), str(used))


@register_law("majority-vote", fixed=(_build_constant_x(np.array([1, 1, 0]), 3),))
def check_majority_vote(context: LawContext, problem: Problem) -> None:
    seeds, member_accuracy = 900, compute_binomial_pmf(problem.n, problem.y.mean())[2:].sum()
    probability = context.evaluate("chance", p=member_accuracy)
    quantity = f"over {seeds} seeds, the share of votes won by the commoner class"
    votes = _predict_seeds(context, problem, seeds)
    assert_sample_mean(context, quantity, votes, probability, build_bernoulli(probability))


@register_law("majority-vote-bound", fixed=(_build_constant_x(np.array([1, 1, 0]), 41),))
def check_majority_vote_bound(context: LawContext, problem: Problem) -> None:
    seeds, member_accuracy = 150, compute_binomial_pmf(problem.n, problem.y.mean())[2:].sum()
    bound = context.evaluate("bound", p=member_accuracy, B=problem.keywords["n_estimators"])
    margin = compute_chernoff_bounds(*build_bernoulli(np.clip(bound, 0.01, 0.99)), seeds)[1]
    quantity = f"over {seeds} seeds, the share of votes lost by the commoner class"
    context.assert_between(quantity, 1 - np.mean(_predict_seeds(context, problem, seeds)), 0, bound + margin)
