"""Laws of the Bayes classifier. A row of the problem's X gives the odds of the classes at one point."""

from typing import Any

import numpy as np

from derivations.laws.context import LawContext, register_law
from derivations.laws.estimator_adapter import call_guarded
from derivations.laws.problems import Array, Problem


def _normalize_odds(X: Array) -> Array:
    odds = np.abs(X) + (X == 0).all(axis=1, keepdims=True)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def bind_class_symbols(table: Array) -> dict[str, Any]:
    """Return the theorems' symbols for the probabilities in `table` (classes × points)."""
    return {"J": len(table), "X": np.arange(table.shape[1]), "p": lambda j, points: table[j - 1, points]}


def _classify_points(context: LawContext, problem: Problem) -> tuple[Array, Array, Array]:
    """Return the probabilities (classes × points), the predicted classes and their error rates."""
    chosen = np.asarray(call_guarded("predict", lambda: context.factory(_normalize_odds).predict(problem.X)))
    table = _normalize_odds(problem.X).T
    return table, chosen, (table * (np.arange(problem.p)[:, None] != chosen)).sum(axis=0)


@register_law("misclassification-rate", 0.5)
def check_misclassification_rate(context: LawContext, problem: Problem) -> None:
    table, chosen, errors = _classify_points(context, problem)
    expected = context.evaluate(g=lambda points: chosen[points] + 1, **bind_class_symbols(table))
    context.assert_equal("the error rate", errors, expected, at=problem.X)


@register_law("bayes-optimal")
def check_bayes_optimal(context: LawContext, problem: Problem) -> None:
    table, _, errors = _classify_points(context, problem)
    expected = context.evaluate("attained", **bind_class_symbols(table))
    context.assert_equal("the error rate", errors, expected, at=problem.X)


@register_law("bayes-two-class", columns=(2, 2))
def check_bayes_two_class(context: LawContext, problem: Problem) -> None:
    table, chosen, errors = _classify_points(context, problem)
    expected = [context.evaluate(f"class {j + 1}", p=p) for j, p in zip(chosen, table[0], strict=True)]
    context.assert_equal("the error rate", errors, expected, at=problem.X)


@register_law("bayes-error-rate")
def check_bayes_error_rate(context: LawContext, problem: Problem) -> None:
    table, weights = _normalize_odds(problem.X), np.abs(problem.y) + 1
    actual = call_guarded("the function", context.factory, table, sample_weight=weights)
    expected = context.evaluate(probabilities=weights / weights.sum(), **bind_class_symbols(table.T))
    context.assert_equal("the Bayes error rate", actual, expected)


@register_law("zero-one-decomposition", 0.5, columns=(2, 2))
def check_zero_one_decomposition(context: LawContext, problem: Problem) -> None:
    # Each row is an equally likely estimate of the probabilities at one point, where the truth is p.
    chosen, p = _classify_points(context, problem)[1], _normalize_odds(problem.X_new)[0, 0]
    expected = context.evaluate(p=p, y_hat=chosen + 1, probabilities=np.full(problem.n, 1 / problem.n))
    context.assert_equal("the error rate", np.where(chosen == 0, 1 - p, p).mean(), expected)
