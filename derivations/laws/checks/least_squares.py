"""Laws of least squares. The theorems' X is the problem's, after a column of ones."""

from typing import Any

import numpy as np

from derivations.laws.context import LawContext, register_law
from derivations.laws.estimator_adapter import call_guarded, validate_array
from derivations.laws.oracles.noise import FiniteNoise
from derivations.laws.problems import Array, Problem, add_intercept, format_value


def _build_unit_points(problem: Problem) -> Array:
    """Return the origin and the unit points, whose predictions determine the coefficients."""
    return np.eye(problem.p + 1)[:, 1:]


def _extract_coefficients(predictions: Array) -> Array:
    return np.concatenate([predictions[:1], predictions[1:] - predictions[0]])


def _bind_design(problem: Problem) -> dict[str, Any]:
    return {"X": problem.design, "n": problem.n, "p": problem.p + 1}


def _compute_rss(problem: Problem, fit: Array) -> float:
    return float(np.sum((problem.y - fit) ** 2))


@register_law("normal-equations", 2)
def check_normal_equations(context: LawContext, problem: Problem) -> None:
    fitted = context.fit(problem)
    beta = _extract_coefficients(fitted.predict(_build_unit_points(problem)))
    points = np.vstack([problem.points, 8 * problem.X_new])
    size = problem.scale * max(1, np.abs(points).max() / 8)
    quantity = "for a linear function with the coefficients seen at 0 and the unit points, the prediction"
    context.assert_equal(quantity, fitted.predict(points), add_intercept(points) @ beta, size, at=points)
    # The identity holds for a step along each coefficient only if the residuals are orthogonal to its column.
    step_sizes = problem.scale * np.sqrt(problem.n) / np.linalg.norm(problem.design, axis=0)
    for step in np.diag(2 ** np.round(np.log2(step_sizes))):
        expected = context.evaluate(y=problem.y, beta_hat=beta, b=beta + step, **_bind_design(problem))
        quantity = f"if {format_value(beta)} minimises the RSS, the RSS at {format_value(beta + step)}"
        context.assert_equal(quantity, _compute_rss(problem, problem.design @ (beta + step)), expected)


@register_law("hat-matrix", 0.3, large_rows=40)
def check_hat_matrix(context: LawContext, problem: Problem) -> None:
    hat = context.compute_weights(problem, problem.X)
    values = _bind_design(problem)
    context.assert_equal("the transposed hat matrix", hat.T, context.evaluate("symmetric", **values))
    context.assert_equal("the squared hat matrix", hat @ hat, context.evaluate("idempotent", **values))
    context.assert_equal("the trace of the hat matrix", np.trace(hat), context.evaluate("trace", **values))


def _fit_under_noise(context: LawContext, problem: Problem) -> tuple[Array, FiniteNoise, Array, Array]:
    """Return true coefficients, the noise, and the responses and fitted coefficients of each outcome."""
    beta, noise = np.resize(problem.y, problem.p + 1), FiniteNoise(problem.n)
    responses = (problem.design @ beta)[:, None] + noise.errors
    predictions = context.predict_each(problem, responses, _build_unit_points(problem))
    return beta, noise, responses, _extract_coefficients(predictions)


@register_law("ols-moments", 0.3, large_rows=30)
def check_ols_moments(context: LawContext, problem: Problem) -> None:
    beta, noise, responses, estimates = _fit_under_noise(context, problem)
    values, size = {"beta": beta, "sigma": noise.sigma, **_bind_design(problem)}, np.abs(responses).max()
    quantity = f"for y = X{format_value(beta)} plus noise of variance {format_value(noise.sigma**2)}"
    expected = context.evaluate("mean", **values)
    context.assert_equal(f"{quantity}, the mean coefficient", noise.mean(estimates), expected, size)
    centred = estimates - noise.mean(estimates)[:, None]
    covariance = noise.mean(centred[:, None] * centred)
    expected = context.evaluate("covariance", **values)
    context.assert_equal(f"{quantity}, the covariance", covariance, expected, size)
    rss = noise.mean(((responses - problem.design @ estimates) ** 2).sum(axis=0))
    context.assert_equal(f"{quantity}, the mean RSS", rss, context.evaluate("RSS", **values), size)


@register_law("gauss-markov", 0.2, large_rows=0)
def check_gauss_markov(context: LawContext, problem: Problem) -> None:
    _, noise, responses, estimates = _fit_under_noise(context, problem)
    # Any weights c are unbiased for aᵀβ, with a = Xᵀc.
    c, size = problem.y / problem.scale, np.abs(responses).max()
    a = problem.design.T @ c
    minimum = context.evaluate("variance", a=a, sigma=noise.sigma, **_bind_design(problem))
    quantity = f"for a = {format_value(a)}, the variance of aᵀβ̂"
    context.assert_equal(quantity, noise.variance(a @ estimates), minimum, size)
    context.assert_between(quantity, noise.variance(a @ estimates), 0, noise.variance(c @ responses), size)


@register_law("r-squared", 0.5, require=lambda problem: np.ptp(problem.y) > 0)
def check_r_squared(context: LawContext, problem: Problem) -> None:
    fitted, total = context.fit(problem), problem.n * problem.y.var()
    beta = _extract_coefficients(fitted.predict(_build_unit_points(problem)))
    values = {"y": problem.y, "beta_hat": beta, **_bind_design(problem)}
    size = problem.n * problem.scale**2
    context.assert_equal("TSS, which should be ESS + RSS,", total, context.evaluate("split", **values), size)
    if fitted.has_attribute("score"):
        score = call_guarded("score", fitted.model.score, problem.X.copy(), problem.y.copy())
        share = context.evaluate("share", **values)
        context.assert_equal("score", validate_array("score", score, ()), share, size / total)


@register_law("rss-nested", 0.5, columns=(2, 4))
def check_rss_nested(context: LawContext, problem: Problem) -> None:
    fewer = problem.select_columns(slice(-1))
    beta = _extract_coefficients(context.predict(fewer, _build_unit_points(fewer)))
    bound = context.evaluate("RSS", y=problem.y, beta_hat=beta, **_bind_design(fewer))
    rss = _compute_rss(problem, context.predict(problem, problem.X))
    context.assert_between("with the last column, the RSS", rss, -np.inf, bound, problem.n * problem.scale**2)
