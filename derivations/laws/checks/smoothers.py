"""Laws of any method whose predictions are weighted sums of the responses, with fixed weights."""

import numpy as np

from derivations.laws.catalogue import KNN, SPLINE
from derivations.laws.checks.neighbors import find_untied
from derivations.laws.context import LawContext, register_law
from derivations.laws.oracles.noise import FiniteNoise
from derivations.laws.outcomes import UndecidedProblem
from derivations.laws.problems import Array, Problem
from derivations.laws.strategies import STRATEGIES, ProblemStrategy, is_well_conditioned


def _limit_rows(kind: str) -> ProblemStrategy:
    """Return the strategy of `kind` with few rows, since these laws refit for each row."""
    strategy = STRATEGIES[kind]
    min_rows, max_rows = strategy.rows
    large_rows = 0 if kind == "additive" else 24
    return strategy.replace(rows=(min_rows, min(max_rows, min_rows + 6)), large_rows=large_rows)


def _find_fixed_weights(context: LawContext, problem: Problem) -> Array:
    """Return the mask of the points whose weights no tie-breaking rule can change."""
    kept = find_untied(problem, votes=False) if context.kind in KNN else np.full(len(problem.points), True)
    if not kept.any():
        raise UndecidedProblem
    return kept


@register_law("linear-smoother-risk", 0.16, base=_limit_rows)
def check_linear_smoother_risk(context: LawContext, problem: Problem) -> None:
    points, noise = problem.points[_find_fixed_weights(context, problem)], FiniteNoise(problem.n)
    predictions = context.predict_each(problem, problem.y[:, None] + noise.errors, points)
    weights, truth = context.compute_weights(problem, points).T, points.sum(axis=1)
    values = {"n": problem.n, "w": weights, "sigma": noise.sigma, "x": problem.y, "x_0": truth}
    bias = context.evaluate("bias", f=lambda value: value, **values)
    size = problem.scale * max(1, np.abs(weights).sum(axis=0).max())
    context.assert_equal("the mean prediction", noise.mean(predictions), bias + truth, size, at=points)
    variance = context.evaluate("variance", **values)
    context.assert_equal("the prediction's variance", noise.variance(predictions), variance, size, at=points)


@register_law("optimism", 0.16, base=lambda kind: _limit_rows(kind).replace(large_rows=0))
def check_optimism(context: LawContext, problem: Problem) -> None:
    if not _find_fixed_weights(context, problem)[: problem.n].all():
        raise UndecidedProblem
    noise = FiniteNoise(problem.n)
    responses = problem.y[:, None] + noise.errors
    fits = context.predict_each(problem, responses, problem.X)
    excess = np.mean(noise.compute_test_mse(problem.y, fits) - noise.mean((responses - fits) ** 2))
    smoother = context.compute_weights(problem, problem.X)
    expected = context.evaluate("linear smoother", n=problem.n, sigma=noise.sigma, S=smoother)
    context.assert_equal("the expected test MSE less the training MSE", excess, expected, problem.scale)


def _add_spare_row(kind: str) -> ProblemStrategy:
    strategy = _limit_rows(kind)
    return strategy.replace(rows=(strategy.rows[0] + 1, strategy.rows[1] + 1))


def compute_loo_residuals(context: LawContext, problem: Problem, fit: Array, smoother: Array) -> Array:
    """Return the leave-one-out residuals that `loocv-shortcut` derives from `fit` and `smoother`."""
    data = {"y": problem.y, "theta_hat": fit}
    rows = enumerate(zip(np.eye(problem.n), smoother.diagonal(), strict=True), start=1)
    return np.array([context.evaluate(i=i, r=unit, S_ii=leverage, **data) for i, (unit, leverage) in rows])


@register_law("loocv-shortcut", 0.2, base=_add_spare_row)
def check_loocv_shortcut(context: LawContext, problem: Problem) -> None:
    smoother = context.compute_weights(problem, problem.X)
    expected = compute_loo_residuals(context, problem, context.predict(problem, problem.X), smoother)
    # Without an end row a spline must extrapolate, which has a law of its own.
    for row in range(1, problem.n - 1) if context.kind in SPLINE else range(problem.n):
        rest = problem.select_rows(np.arange(problem.n) != row)
        if smoother[row, row] < 0.95 and (context.kind in SPLINE or is_well_conditioned(rest)):
            residual = problem.y[row] - context.predict(rest, problem.X[[row]])
            size = problem.scale / (1 - smoother[row, row])
            context.assert_equal(f"with row {row + 1} left out, its residual", residual, expected[row], size)
