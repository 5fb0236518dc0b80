"""Laws of the functions that assess an estimator: bias-variance, cross-validation and the bootstrap."""

from typing import Any, Self

import numpy as np

from derivations.laws.checks.bagging import assert_sample_mean, build_bernoulli
from derivations.laws.checks.smoothers import compute_loo_residuals
from derivations.laws.context import LawContext, register_law
from derivations.laws.estimator_adapter import call_guarded
from derivations.laws.oracles.noise import FiniteNoise
from derivations.laws.problems import Array, Problem, build_problem
from derivations.laws.strategies import is_well_conditioned


def _evaluate_signal(X: Array) -> Array:
    return np.asarray(X.sum(axis=1) ** 2 % 5)


class _KernelSmoother:
    """Predicts `prior(X)` plus `gain` times a kernel smoother of the data."""

    def __init__(self, prior: Any, gain: float) -> None:
        self.prior, self.gain = prior, gain

    def fit(self, X: Array, y: Array) -> Self:
        self.X, self.y = X, y
        return self

    def predict(self, X: Array) -> Array:
        weights = 1 / (1 + np.abs(X[:, None] - self.X).sum(axis=2))
        return np.asarray(self.prior(X) + self.gain * (weights @ self.y) / weights.sum(axis=1))


class _MaxRegressor:
    """Predicts the largest response, which is not linear, and so must be simulated."""

    def fit(self, X: Array, y: Array) -> Self:
        self.largest = y.max()
        return self

    def predict(self, X: Array) -> Array:
        return np.full(len(X), self.largest)


def _decompose(context: LawContext, problem: Problem, estimator: Any, /, **options: Any) -> Any:
    arguments = estimator, problem.X, _evaluate_signal, FiniteNoise(problem.n).sigma, problem.X_new
    return call_guarded("the function", context.factory, *arguments, **options)


def _predict_outcomes(problem: Problem, estimator: Any, noise: FiniteNoise) -> Array:
    responses = _evaluate_signal(problem.X) + noise.errors.T
    return np.transpose([estimator.fit(problem.X, y).predict(problem.X_new) for y in responses])


def _bind_symbols(problem: Problem, predictions: Array, noise: FiniteNoise) -> dict[str, Any]:
    """Return the theorems' symbols over all pairs of a training noise outcome and a test noise outcome."""
    count, truth = len(noise.probabilities), _evaluate_signal(problem.X_new)[:, None]
    fit, error = np.repeat(predictions, count, axis=1), np.tile(noise.errors[0], count)
    symbols = {"x": problem.X_new, "x_0": problem.X_new, "f": lambda x: truth, "f_hat": lambda x: fit}
    symbols |= {"y_0": truth + error, "epsilon": error, "epsilon_0": error}
    return symbols | {"probabilities": np.outer(noise.probabilities, noise.probabilities).ravel()}


@register_law("mse-split", 0.4, large_rows=12)
def check_mse_split(context: LawContext, problem: Problem) -> None:
    noise, estimator = FiniteNoise(problem.n), _KernelSmoother(lambda X: X[:, 0] / 2 + problem.y[0], gain=0)
    parts = _decompose(context, problem, estimator)
    symbols = _bind_symbols(problem, _predict_outcomes(problem, estimator, noise), noise)
    fixed = estimator.predict(problem.X_new)[:, None]
    expected = context.evaluate(**symbols | {"f_hat": lambda _: fixed})
    context.assert_equal("mse", parts.mse, expected, at=problem.X_new)
    context.assert_equal("squared_bias + noise", parts.squared_bias + parts.noise, expected, at=problem.X_new)


@register_law("mse-floor", 0.3, large_rows=12)
def check_mse_floor(context: LawContext, problem: Problem) -> None:
    noise, perfect = FiniteNoise(problem.n), _KernelSmoother(_evaluate_signal, gain=0)
    symbols = _bind_symbols(problem, _predict_outcomes(problem, perfect, noise), noise)
    floor, mse = context.evaluate("floor", **symbols), _decompose(context, problem, perfect).mse
    context.assert_equal("for the true function, mse", mse, floor, at=problem.X_new)
    other = _decompose(context, problem, _KernelSmoother(lambda X: X[:, 0], gain=0))
    context.assert_between("mse", other.mse, floor, np.inf, at=problem.X_new)


@register_law("bias-variance", 0.6)
def check_bias_variance(context: LawContext, problem: Problem) -> None:
    noise, estimator = FiniteNoise(problem.n), _KernelSmoother(lambda X: problem.y[0], gain=0.75)
    parts, predictions = _decompose(context, problem, estimator), _predict_outcomes(problem, estimator, noise)
    truth, points = _evaluate_signal(problem.X_new), problem.X_new
    expected = context.evaluate(**_bind_symbols(problem, predictions, noise))
    context.assert_equal("mse", parts.mse, expected, at=points)
    context.assert_equal("mse", parts.mse, noise.compute_test_mse(truth, predictions), at=points)
    bias = noise.mean(predictions) - truth
    context.assert_equal("squared_bias", parts.squared_bias, bias**2, at=points)
    context.assert_equal("variance", parts.variance, noise.variance(predictions), at=points)
    context.assert_equal("noise", parts.noise, noise.variance(noise.errors[0]), at=points)


@register_law("test-mse-estimate", fixed=(build_problem([[0], [1], [2]], [0, 0, 0], [[3]], random_state=0),))
def check_test_mse_estimate(context: LawContext, problem: Problem) -> None:
    noise, count = FiniteNoise(problem.n), 3000

    def draw_noise(rng: np.random.Generator, n: int) -> Array:
        return np.asarray(rng.choice(noise.errors.T, p=noise.probabilities) / noise.sigma)

    options = {"noise": draw_noise, "n_simulations": count, **problem.keywords}
    parts = _decompose(context, problem, _MaxRegressor(), **options)
    # The function adds σ² in place of drawing a test response, so this is one training set's loss.
    predictions = _predict_outcomes(problem, _MaxRegressor(), noise)
    losses = (predictions[0] - _evaluate_signal(problem.X_new)) ** 2 + noise.sigma**2
    symbols = _bind_symbols(problem, predictions, noise) | {"R": count}
    mean = context.evaluate("mean", **symbols)
    variance = context.evaluate("variance", **symbols | {"y_0": _evaluate_signal(problem.X_new)})
    assert_sample_mean(context, "mse", np.full(count, parts.mse[0]), mean, (losses, noise.probabilities))
    spreads = (losses - noise.mean(losses)) ** 2 / count
    draws = np.full(count, parts.mse_se[0] ** 2)
    assert_sample_mean(context, "mse_se²", draws, variance, (spreads, noise.probabilities))


def _is_loo_well_conditioned(problem: Problem) -> bool:
    return all(is_well_conditioned(problem.select_rows(kept)) for kept in np.eye(problem.n) == 0)


@register_law("leave-one-out", 0.4, require=_is_loo_well_conditioned)
def check_leave_one_out(context: LawContext, problem: Problem) -> None:
    held_out = call_guarded("the function", context.factory, problem.X, problem.y, cv="loo")
    smoother = problem.design @ np.linalg.pinv(problem.design)
    expected = compute_loo_residuals(context, problem, smoother @ problem.y, smoother)
    residuals = problem.y - held_out.predictions
    context.assert_equal("the held-out residual", residuals, expected, problem.scale, at=problem.X)
    context.assert_equal("error", held_out.error, np.mean(expected**2), problem.scale)


@register_law(
    "bootstrap-resamples",
    fixed=tuple(build_problem(np.zeros((n, 1)), range(n), [[0]], random_state=0) for n in (2, 3, 5, 60)),
)
def check_bootstrap_resamples(context: LawContext, problem: Problem) -> None:
    n, options = problem.n, {"n_resamples": 3000, **problem.keywords}
    rows = np.arange(n)
    result = call_guarded("the function", context.factory, lambda y: np.isin(rows, y), problem.y, **options)
    probability = context.evaluate("chance", n=n, n_prime=n)
    quantity = "the share of resamples that hold a given row"
    assert_sample_mean(context, quantity, result.replicates, probability, build_bernoulli(probability))
