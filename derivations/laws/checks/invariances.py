"""The estimator protocol, and transformations of a problem that must not change its predictions.

Shifts and scales are powers of two, so the transformed problem is exactly equivalent.
"""

from functools import cached_property, partial
from typing import Any

import numpy as np

from derivations.laws.catalogue import (
    ADABOOST,
    BAGGED,
    DISCRIMINANT,
    GRADIENT,
    KNN,
    KNN_VOTE,
    LOGIT,
    OF_TREES,
)
from derivations.laws.checks import bagging, boosting, linear_classifiers, neighbors, trees
from derivations.laws.context import LOOSE_RTOL, LawContext, register_law
from derivations.laws.estimator_adapter import call_guarded
from derivations.laws.oracles import greedy
from derivations.laws.outcomes import LawSkipped, PropertyViolation
from derivations.laws.problems import Array, Problem, format_value
from derivations.laws.strategies import STRATEGIES, ProblemStrategy

# The keyword of each kind's penalty, and its degree in the units of x and of y.
PENALTY_UNITS = {
    "smoothing-spline": ("lam", 3, 0),
    "additive": ("lam", 3, 0),
    "ridge": ("alpha", 2, 0),
    "lasso": ("alpha", 1, 1),
}


class Baseline:
    """The predictions on a problem, to compare with those on a changed one."""

    def __init__(self, context: LawContext, problem: Problem) -> None:
        self.context, self.problem, self.fitted = context, problem, context.fit(problem)
        self.predictions = self.fitted.predict(problem.points)

    def assert_matches(self, condition: str, actual: Array) -> None:
        """Assert that the predictions `actual`, made under `condition`, equal the baseline except at ties."""
        context, points, quantity = self.context, self.problem.points, f"{condition}, the prediction"
        scale = 0.01 if context.is_classifier else self.problem.scale
        rtol = LOOSE_RTOL * (2 if "additive" in context.kind else 1)
        try:
            context.assert_equal(quantity, actual, self.predictions, scale, points, rtol)
        except PropertyViolation:
            kept = self.untied_mask
            context.assert_equal(quantity, actual[kept], self.predictions[kept], scale, points[kept], rtol)

    def assert_invariant(self, condition: str, changed: Problem, undo: Any = np.asarray) -> None:
        """Assert that the predictions on the problem `changed`, mapped by `undo`, match the baseline."""
        self.assert_matches(condition, undo(self.context.predict(changed, changed.points)))

    @cached_property
    def untied_mask(self) -> Array:
        """The points whose prediction is the same under every tie-breaking rule."""
        context, kind, problem, shape = self.context, self.context.kind, self.problem, self.predictions.shape
        if kind in KNN + KNN_VOTE:
            return neighbors.find_untied(problem, votes=context.is_classifier)
        if kind.startswith("tree"):
            return trees.find_untied(problem, votes=context.is_classifier)
        if kind in GRADIENT + ADABOOST:
            return greedy.find_agreement(boosting.enumerate_fits(context, problem))
        if kind in BAGGED and context.law.id != "one-at-a-time":
            # On one column, a full tree or a single candidate split is the same in any order of splitting.
            return np.full(shape, len(set(problem.X[:, 0])) <= 2 or context.has_full_trees)
        if kind == "logistic-additive":
            return np.abs(self.fitted.call_method("decision_function", problem.points, shape)) > 0.05
        if kind in LOGIT + DISCRIMINANT:
            table = np.sort(linear_classifiers.predict_probabilities(self.fitted, problem.points))
            return np.asarray(table[:, -1] - table[:, -2] > 0.02)
        return np.full(shape, True)


def _cap_rows(kind: str) -> ProblemStrategy:
    strategy = STRATEGIES[kind]
    return strategy.replace(large_rows=min(strategy.large_rows, 60))


def _avoid_ties(kind: str) -> ProblemStrategy:
    """Return the strategy of `kind`. An ensemble gets one member and one column, where ties do not matter."""
    strategy = _cap_rows(kind)
    if kind not in BAGGED:
        return strategy
    return strategy.replace(columns=(1, 1), transform=lambda problem: problem.replace(n_estimators=1))


register_invariance = partial(register_law, weight=0.3, base=_avoid_ties)


@register_invariance("protocol", base=_cap_rows)
def check_protocol(context: LawContext, problem: Problem) -> None:
    fitted, points = context.fit(problem), problem.points
    if fitted.fit_result is not fitted.model:
        raise PropertyViolation("what fit returns", "the estimator itself", f"{fitted.fit_result!r:.80}")
    fitted.predict(points)
    call_guarded("predict", fitted.model.predict, points)
    for name, actual, expected in zip("Xy", fitted.fit_arguments, (problem.X, problem.y), strict=True):
        context.assert_equal(
            f"the caller's {name} after fit", actual, expected.repeat(fitted.repeat_count, 0)
        )
    context.assert_equal("the caller's X after predict", points, problem.points)


@register_invariance("row-order")
def check_row_order(context: LawContext, problem: Problem) -> None:
    baseline, rows = Baseline(context, problem), np.arange(problem.n)
    for name, order in (("reversed", rows[::-1]), ("ordered odd, then even", [*rows[1::2], *rows[::2]])):
        actual = context.predict(problem.select_rows(order), problem.points)
        baseline.assert_matches(f"with the rows {name}", actual)


@register_invariance("column-order", require=lambda problem: problem.p > 1)
def check_column_order(context: LawContext, problem: Problem) -> None:
    changed = problem.select_columns(slice(None, None, -1))
    Baseline(context, problem).assert_invariant("with the columns reversed", changed)


def _replace_points(problem: Problem, points: Array, **keywords: Any) -> Problem:
    return problem.replace(X=points[: problem.n], X_new=points[problem.n :], **keywords)


@register_invariance("x-origin", weight=0.16)
def check_x_origin(context: LawContext, problem: Problem) -> None:
    # Comparisons and differences are exact at any origin, so they must handle timestamps. A linear system
    # in 1 and x has a condition number near the shift squared: past 2^16, rounding alone may cause a failure.
    powers = (3, 31, 40) if context.kind in OF_TREES + KNN + KNN_VOTE else (3, 16, 31)
    baseline = Baseline(context, problem)
    for column, unit in enumerate(np.eye(problem.p), start=1):

        def check(power: int, column: int = column, unit: Array = unit) -> None:
            moved = _replace_points(problem, problem.points + 2.0**power * unit)
            baseline.assert_invariant(f"with {2**power} added to column {column}", moved)

        context.check_magnitudes(check, "{} added to x", powers)


def _check_both_directions(context: LawContext, check: Any, name: str, required: int, extreme: int) -> None:
    for sign in (1, -1):
        powers = (2 * sign, required * sign, extreme * sign)
        context.check_magnitudes(check, f"{name} times {{}}", powers)


@register_invariance("column-units", weight=0.12)
def check_column_units(context: LawContext, problem: Problem) -> None:
    baseline = Baseline(context, problem)
    for column in sorted({0, problem.p - 1}):

        def check(power: int, column: int = column) -> None:
            scaled = _replace_points(problem, problem.points * 2.0 ** (power * np.eye(problem.p)[column]))
            baseline.assert_invariant(f"with column {column + 1} times 2^{power}", scaled)

        _check_both_directions(context, check, "one column", 30, 60)


def _rescale_penalty(
    context: LawContext, problem: Problem, x_power: int, y_power: int
) -> tuple[dict[str, float], str]:
    """Return the keywords that keep the fit when x and y are scaled by powers of 2, and a clause on them."""
    name, x_degree, y_degree = PENALTY_UNITS.get(context.kind, ("", 0, 0))
    if not (power := x_degree * x_power + y_degree * y_power):
        return {}, ""
    return {name: problem.keywords[name] * 2.0**power}, f" and {name} times 2^{power}"


@register_invariance("x-units", weight=0.2)
def check_x_units(context: LawContext, problem: Problem) -> None:
    baseline = Baseline(context, problem)

    def check(power: int) -> None:
        penalty, clause = _rescale_penalty(context, problem, power, 0)
        scaled = _replace_points(problem, problem.points * 2.0**power, **penalty)
        baseline.assert_invariant(f"with x times 2^{power}{clause}", scaled)

    _check_both_directions(context, check, "x", 8 if "lam" in problem.keywords else 16, 30)


def _fit_y_baseline(context: LawContext, problem: Problem) -> Baseline:
    if context.kind in BAGGED:
        bagging.require_full_trees(context)
    return Baseline(context, problem)


@register_invariance("y-origin", weight=0.2)
def check_y_origin(context: LawContext, problem: Problem) -> None:
    if context.kind in GRADIENT and boosting.is_zero_initialized(context):
        raise LawSkipped("boosting starts from 0, a convention under which the origin of y matters")
    baseline = _fit_y_baseline(context, problem)

    def check(power: int) -> None:
        description = f"with {2**power} added to y and then taken off"
        baseline.assert_invariant(
            description, problem.replace(y=problem.y + 2**power), lambda y: y - 2**power
        )

    # A tree may sum the squares of y, and backfitting may stop at a tolerance relative to the shifted y.
    powers = (3, 16 if context.kind in OF_TREES else 6 if context.kind == "additive" else 26, 31)
    context.check_magnitudes(check, "{} added to y", powers)


@register_invariance("y-units", weight=0.2)
def check_y_units(context: LawContext, problem: Problem) -> None:
    baseline = _fit_y_baseline(context, problem)
    baseline.assert_invariant(
        "with y negated, and the result too", problem.replace(y=-problem.y), np.negative
    )

    def check(power: int) -> None:
        penalty, clause = _rescale_penalty(context, problem, 0, power)
        description = f"with y times 2^{power}{clause} and the result divided by it"
        baseline.assert_invariant(
            description, problem.replace(y=problem.y * 2**power, **penalty), lambda y: y / 2**power
        )

    _check_both_directions(context, check, "y", 4 if context.kind == "additive" else 16, 40)


def _check_relabeling(context: LawContext, problem: Problem, *alphabets: tuple[Any, ...]) -> None:
    baseline, (classes, codes) = Baseline(context, problem), np.unique(problem.y, return_inverse=True)
    for alphabet in alphabets:
        names = np.array(alphabet[: len(classes)])
        after = context.predict(problem.replace(y=names[codes]), problem.points)
        expected = names[classes.searchsorted(baseline.predictions)]
        quantity = f"with the labels {format_value(classes)} renamed {format_value(names)}, the prediction"
        kept = baseline.untied_mask if after.tolist() != expected.tolist() else slice(None)
        context.assert_equal(quantity, after[kept], expected[kept], at=problem.points[kept])


@register_invariance("label-numbers")
def check_label_numbers(context: LawContext, problem: Problem) -> None:
    _check_relabeling(context, problem, (1, 0, 2), (7, 3, 12))


@register_invariance("label-names")
def check_label_names(context: LawContext, problem: Problem) -> None:
    _check_relabeling(context, problem, ("no", "maybe", "yes"))


@register_invariance("integer-input", weight=0.2)
def check_integer_input(context: LawContext, problem: Problem) -> None:
    integers = problem.replace(**{name: getattr(problem, name).astype(int) for name in ("X", "y", "X_new")})
    Baseline(context, problem).assert_invariant("with arrays of integers", integers)


@register_invariance("one-at-a-time", weight=0.16, base=_cap_rows)
def check_one_at_a_time(context: LawContext, problem: Problem) -> None:
    baseline, points = Baseline(context, problem), problem.points
    alone = baseline.predictions.copy()
    for row in (0, *range(problem.n, len(points))):
        alone[row] = baseline.fitted.predict(points[[row]])[0]
    baseline.assert_matches("asked for alone", alone)
    baseline.assert_matches("asked in reverse order", baseline.fitted.predict(points[::-1])[::-1])
    if problem.n <= 8:
        copies = 1100 // len(points) + 1
        batch = baseline.fitted.predict(np.tile(points, (copies, 1))).reshape(copies, -1)
        for answers in np.unique(batch, axis=0):
            baseline.assert_matches(f"asked among {batch.size} rows", answers)


@register_invariance("no-memory", weight=0.2)
def check_no_memory(context: LawContext, problem: Problem) -> None:
    baseline = Baseline(context, problem)
    other = context.fit(problem.replace(X=2 * problem.X + 1, y=problem.y[::-1]))
    baseline.assert_matches("once another estimator is fitted", baseline.fitted.predict(problem.points))
    baseline.assert_invariant("from a second estimator with the same keywords and data", problem)
    if context.kind in BAGGED:  # The seed must also fix the draws of columns, which this problem shows.
        probe = bagging.build_one_best_column(0, 8).replace(random_state=problem.keywords["random_state"])
        quantity = "in a second fit with the same seed, the share of members whose first split is the best"
        context.assert_predictions(probe, probe.X_new, context.predict(probe, probe.X_new), quantity)
    # A seeded estimator may keep its generator between fits, so only unseeded kinds are refitted.
    if "random_state" not in problem.keywords:
        other.fit(problem)
        baseline.assert_matches("after an earlier fit to other data", other.predict(problem.points))
