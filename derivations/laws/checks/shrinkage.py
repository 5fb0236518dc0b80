"""Laws of ridge and the lasso. The theorems' X is the problem's, centred, which removes the intercept."""

from typing import Any

import numpy as np

from derivations.laws.context import LawContext, register_law
from derivations.laws.oracles.noise import FiniteNoise
from derivations.laws.problems import Array, Problem, format_value
from derivations.laws.strategies import is_well_conditioned


def _center(X: Array) -> Array:
    return np.asarray(X - X.mean(axis=0))


def _bind_design(problem: Problem) -> dict[str, Any]:
    """Return the theorems' symbols for ridge, whose λ is `alpha`."""
    return {"X": _center(problem.X), "n": problem.n, "p": problem.p, "lam": problem.keywords["alpha"]}


def _fit_slopes(context: LawContext, problem: Problem, responses: Array) -> Array:
    """Return the slopes (rows) for each column of `responses`, from predictions around the mean of X."""
    points = problem.X.mean(axis=0) + np.eye(problem.p + 1)[:, 1:]
    predictions = context.predict_each(problem, responses.reshape(problem.n, -1), points)
    return np.asarray(predictions[1:] - predictions[0])


def _fit_under_noise(context: LawContext, problem: Problem, beta: Array) -> tuple[FiniteNoise, Array]:
    """Return the noise, and the fitted slopes for each of its outcomes when the true slopes are `beta`."""
    noise = FiniteNoise(problem.n)
    return noise, _fit_slopes(context, problem, (problem.X @ beta)[:, None] + noise.errors)


def _orthonormalize(problem: Problem) -> Problem:
    """Return `problem` with centred orthonormal columns."""
    return problem.replace(X=np.linalg.qr(problem.design)[0][:, 1:])


@register_law("ridge-solution", 2)
def check_ridge_solution(context: LawContext, problem: Problem) -> None:
    beta = context.evaluate("solution", y=_center(problem.y), **_bind_design(problem)).ravel()
    expected = problem.y.mean() + (problem.points - problem.X.mean(axis=0)) @ beta
    context.assert_predictions(problem, problem.points, expected, "the prediction")


@register_law("ridge-moments", 0.3, large_rows=30)
def check_ridge_moments(context: LawContext, problem: Problem) -> None:
    beta = np.resize(problem.y, problem.p)
    noise, slopes = _fit_under_noise(context, problem, beta)
    values = {"beta": beta, "sigma": noise.sigma, **_bind_design(problem)}
    size = max(4, np.abs(problem.X @ beta).max())
    quantity = f"for y = X{format_value(beta)} plus noise of variance {format_value(noise.sigma**2)}"
    bias = noise.mean(slopes) - beta
    context.assert_equal(
        f"{quantity}, the bias of the slopes", bias, context.evaluate("bias", **values), size
    )
    centered = slopes - noise.mean(slopes)[:, None]
    covariance, expected = noise.mean(centered[:, None] * centered), context.evaluate("covariance", **values)
    context.assert_equal(f"{quantity}, their covariance", covariance, expected, size)


@register_law("ridge-variance-reduction", 0.2, large_rows=0, require=is_well_conditioned)
def check_ridge_variance_reduction(context: LawContext, problem: Problem) -> None:
    noise, slopes = _fit_under_noise(context, problem, np.zeros(problem.p))
    for a in (*np.eye(problem.p), problem.X_new[0]):
        bound = context.evaluate(a=a, sigma=noise.sigma, **_bind_design(problem))
        quantity = f"for a = {format_value(a)}, the variance of aᵀβ̂"
        context.assert_between(quantity, noise.variance(a @ slopes), 0, bound, max(1, bound))


@register_law("ridge-beats-least-squares", 0.2, large_rows=0, require=is_well_conditioned)
def check_ridge_beats_least_squares(context: LawContext, problem: Problem) -> None:
    problem, beta = _orthonormalize(problem), np.abs(np.resize(problem.y, problem.p)) % 3 + 1
    best_alpha = problem.p * FiniteNoise(problem.n).sigma ** 2 / (beta @ beta)
    for conclusion, alpha in (("risk", problem.keywords["alpha"]), ("attained", best_alpha)):
        changed = problem.replace(alpha=alpha)
        noise, slopes = _fit_under_noise(context, changed, beta)
        expected = context.evaluate(conclusion, beta=beta, sigma=noise.sigma, **_bind_design(changed))
        quantity = f"on orthonormalised X, with β = {format_value(beta)} and alpha = {alpha:g}, E‖β̂ − β‖²"
        context.assert_equal(
            quantity, noise.mean(((slopes.T - beta) ** 2).sum(axis=1)), expected, beta @ beta
        )


@register_law("ridge-limit", 0.5)
def check_ridge_limit(context: LawContext, problem: Problem) -> None:
    expected = context.evaluate(y=problem.y, n=problem.n)
    context.assert_predictions(
        problem.replace(alpha=2.0**50), problem.X, expected, "at alpha = 2^50, the fit"
    )


@register_law("penalty-monotone", 0.3)
def check_penalty_monotone(context: LawContext, problem: Problem) -> None:
    def measure_fit(alpha: float) -> tuple[float, float]:
        changed = problem.replace(alpha=alpha)
        slopes = _fit_slopes(context, changed, problem.y)
        penalty = np.sum(np.abs(slopes) ** (2 if context.kind == "ridge" else 1))
        return float(np.sum((problem.y - context.predict(changed, problem.X)) ** 2)), float(penalty)

    (loss, penalty), (next_loss, next_penalty) = (measure_fit(k * problem.keywords["alpha"]) for k in (1, 4))
    high, low = context.evaluate("penalty", P_1=penalty), context.evaluate("loss", L_1=loss)
    context.assert_between("at 4 times alpha, the penalty", next_penalty, 0, high, problem.scale + penalty)
    context.assert_between("at 4 times alpha, the RSS", next_loss, low, np.inf, problem.n * problem.scale**2)


@register_law("soft-threshold")
def check_soft_threshold(context: LawContext, problem: Problem) -> None:
    problem, lam = _orthonormalize(problem), problem.keywords["alpha"]
    expected = [context.evaluate("solution", z=z, lam=lam) for z in problem.y @ problem.X]
    slopes = _fit_slopes(context, problem.replace(alpha=lam / problem.n), problem.y)
    context.assert_equal("on orthonormalised X, at alpha / n, the slopes", slopes, expected, problem.scale)


@register_law("lasso-optimality", 2)
def check_lasso_optimality(context: LawContext, problem: Problem) -> None:
    # Choose a solution and a subgradient s, and build the y for which they meet the optimality conditions.
    X, lam, codes = _center(problem.X), problem.n * problem.keywords["alpha"], np.resize(problem.y, problem.p)
    beta = (codes % 3 - 1) * 4 / X.std(axis=0)
    s = np.where(beta == 0, 0.9 * np.cos(codes), np.sign(beta))
    orthogonal = problem.y - X @ np.linalg.lstsq(X, problem.y)[0]
    y = X @ (beta + np.linalg.solve(X.T @ X, lam * s)) + orthogonal
    changed, size = problem.replace(y=y), max(1, np.abs(y).max())
    fit, slopes = context.predict(changed, problem.X), _fit_slopes(context, changed, y)
    minimum = context.evaluate(X=X, y=_center(y), beta_hat=beta, lam=lam, n=problem.n, p=problem.p)
    quantity = f"for y changed so that the slopes {format_value(beta)} are optimal, RSS/2 + n·alpha·‖β‖₁"
    criterion = np.sum((y - fit) ** 2) / 2 + lam * np.abs(slopes).sum()
    context.assert_equal(quantity, criterion, minimum, size**2)


@register_law("lasso-zero", 0.5, require=lambda problem: _center(problem.y).any())
def check_lasso_zero(context: LawContext, problem: Problem) -> None:
    y = _center(problem.y)
    alpha = max(np.abs(y @ problem.X).max() / problem.n, 0.01)
    residuals = problem.y - context.predict(problem.replace(alpha=alpha), problem.X)
    quantity = f"at alpha = {format_value(alpha)}, half the RSS"
    context.assert_equal(quantity, residuals @ residuals / 2, context.evaluate(y=y, n=problem.n))
