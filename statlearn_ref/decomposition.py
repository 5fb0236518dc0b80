"""The bias-variance decomposition of an estimator's test error, when the truth is known."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier, is_regressor

from statlearn_ref._utils.categorical import ALLOW_UNSEEN_LEVELS
from statlearn_ref._utils.cloning import EstimatorFactory
from statlearn_ref._utils.parallel import map_tasks, spawn_seeds
from statlearn_ref._utils.parameters import check_choice, check_integer, check_number
from statlearn_ref._utils.reporting import format_repr
from statlearn_ref._utils.scaling import compute_standard_deviation
from statlearn_ref._utils.types import Estimator, Floats, Indices, Labels, Seed
from statlearn_ref._utils.validation import check_floats, check_matrix, check_table, check_vector
from statlearn_ref.bayes import check_probabilities

MAX_UNIT_FITS = 5000
LINEARITY_RTOL = 1e-7
Noise = Callable[[np.random.Generator, int], ArrayLike]
Design = ArrayLike | Callable[[np.random.Generator], ArrayLike]
TrueFunction = Callable[..., ArrayLike]


@dataclass(frozen=True, eq=False)
class BiasVariance:
    r"""The parts of the expected test error, each an array with an entry for each new point.

    Attributes:
        bias: $\mathbb{E}[\hat f(x_0)] - f(x_0)$.
        squared_bias: Its square. A simulation subtracts its sampling variance, and clips at 0.
        variance: $\operatorname{Var}(\hat f(x_0))$.
        noise: $\sigma^2$, the irreducible error.
        mse: `squared_bias + variance + noise`.
        squared_bias_se: The simulation's standard error for `squared_bias`; 0 if exact.
        variance_se: The same for `variance`.
        mse_se: The same for `mse`.
        exact: Whether the values were computed rather than simulated.
    """

    bias: Floats
    squared_bias: Floats
    variance: Floats
    noise: Floats
    mse: Floats
    squared_bias_se: Floats
    variance_se: Floats
    mse_se: Floats
    exact: bool

    def __repr__(self) -> str:
        return format_repr(
            self,
            **{name: getattr(self, name) for name in ("mse", "squared_bias", "variance", "noise", "exact")},
        )


@dataclass(frozen=True, eq=False)
class ZeroOneBiasVariance:
    r"""The parts of a classifier's expected error rate, each an array with an entry for each new point.

    The *main prediction* $m$ is the class that most training sets predict, the first one if several tie. With
    $p_j$ the true probability of class $j$, $b$ the Bayes class and $\hat y$ the prediction,

    $$1 - \mathbb{E}[p_{\hat y}] = (1 - p_b) + (p_b - p_m) + \bigl(p_m - \mathbb{E}[p_{\hat y}]\bigr).$$

    Attributes:
        error: The expected 0-1 loss, on the left: `noise + bias_effect + variance_effect`.
        noise: $1 - p_b$, the Bayes error rate.
        bias_effect: $p_b - p_m$, the cost of the main prediction.
        variance_effect: The cost of departures from the main prediction. It can be negative where that
            prediction is wrong.
        main_prediction: $m$.
        bias: 1 where $p_m < p_b$, and otherwise 0.
        variance: $\Pr(\hat y \ne m)$.
        error_se: The simulation's standard error for `error`.
    """

    error: Floats
    noise: Floats
    bias_effect: Floats
    variance_effect: Floats
    main_prediction: Indices
    bias: Floats
    variance: Floats
    error_se: Floats

    def __repr__(self) -> str:
        return format_repr(
            self,
            **{name: getattr(self, name) for name in ("error", "bias_effect", "variance_effect", "noise")},
        )


@overload
def bias_variance(
    estimator: Estimator,
    X: Design,
    f: TrueFunction,
    sigma: float,
    X_new: ArrayLike,
    *,
    method: Literal["auto", "exact", "simulate"] = ...,
    n_simulations: int = ...,
    noise: Noise | None = ...,
    staged: bool = ...,
    random_state: Seed = ...,
    n_jobs: int | None = ...,
    progress: bool = ...,
) -> BiasVariance: ...
@overload
def bias_variance(
    estimator: Estimator,
    X: Design,
    f: TrueFunction,
    *,
    method: Literal["auto", "exact", "simulate"] = ...,
    n_simulations: int = ...,
    X_new: ArrayLike,
    staged: bool = ...,
    random_state: Seed = ...,
    n_jobs: int | None = ...,
    progress: bool = ...,
) -> ZeroOneBiasVariance: ...
def bias_variance(
    estimator: Estimator,
    X: Design,
    f: TrueFunction,
    sigma: float | None = None,
    X_new: ArrayLike | None = None,
    *,
    method: Literal["auto", "exact", "simulate"] = "auto",
    n_simulations: int = 200,
    noise: Noise | None = None,
    staged: bool = False,
    random_state: Seed = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> BiasVariance | ZeroOneBiasVariance:
    r"""Split the expected test MSE at each new point, for data drawn from $y = f(x) + \varepsilon$.

    $$\mathbb{E}\bigl[\bigl(y_0 - \hat f(x_0)\bigr)^2\bigr]
      = \mathrm{Bias}^2 + \operatorname{Var}\bigl(\hat f(x_0)\bigr) + \sigma^2$$

    A linear smoother, $\hat f(x_0) = \sum_i w_i y_i$, on a fixed design has bias
    $\sum_i w_i f(x_i) - f(x_0)$ and variance $\sigma^2 \sum_i w_i^2$, and gets these exact values. Least
    squares and KNN compute $\sum_i w_i^2$ directly. Any other estimator is tested on random responses, and
    if it is linear, its weights come from n fits to unit vectors. Everything else is simulated.

    For a classifier, leave out `sigma`, and let `f` return the class probabilities. Labels 0, 1, 2, ... are
    then drawn from them, and the result is a `ZeroOneBiasVariance`, always simulated. A training set that has
    only one class predicts that class.

    Obeys `bias-variance`, `mse-split`, `linear-smoother-risk` and `test-mse-estimate`.

    Args:
        estimator: Anything with `fit` and `predict`. Only copies of it are fitted.
        X: The design, of shape (n, p) or flat; or, for a random design, a function that takes a NumPy
            `Generator` and draws one.
        f: The true function. It takes rows, of shape (n, p), and returns n values, flat or as a column.
            For a classifier it returns a column per class, or the probability of class 1 of two.
        sigma: The standard deviation of the noise. None for a classifier.
        X_new: The new points, of shape (m, p) or flat. Required.
        method: "auto" is exact where it can be with at most 5,000 fits. "exact" has no such limit, and
            raises an error if the design is random or the estimator is not linear. "simulate" always
            simulates.
        n_simulations: The number of training sets in a simulation.
        noise: `noise(generator, n)` draws n errors of mean 0 and variance 1, which are then multiplied by
            `sigma`. The default is normal.
        staged: Whether to decompose each stage of `staged_predict` (each K of KNN, each round of boosting).
            The results then have shape (stages, m).
        random_state: Seeds the simulation, and any `random_state` of the estimator that is None.
        n_jobs: The number of joblib workers. It does not change the result.
        progress: Whether to show a progress bar.

    Examples:
        >>> from statlearn_ref import KNNRegressor
        >>> parts = bias_variance(KNNRegressor(2), [0, 1, 3], lambda x: x, sigma=2, X_new=[0])
        >>> parts.squared_bias, parts.variance, parts.mse
        (array([0.25]), array([2.]), array([6.25]))
    """
    check_choice(method, "method", ("auto", "exact", "simulate"))
    seeds = spawn_seeds(random_state, check_integer(n_simulations, "n_simulations", minimum=2))
    if not callable(f):
        raise TypeError(f"f must be a function of the rows of X, got f={f!r:.60}.")
    factory, has_tags = EstimatorFactory(estimator), hasattr(estimator, "__sklearn_tags__")
    if has_tags and sigma is None and is_regressor(estimator):
        raise TypeError(f"sigma is required for the regressor estimator={estimator!r}.")
    if has_tags and sigma is not None and is_classifier(estimator):
        raise TypeError(
            f"sigma must be None for the classifier estimator={estimator!r}, got sigma={sigma!r:.60}. "
            "Pass X_new by keyword."
        )
    if staged and not hasattr(estimator, "staged_predict"):
        raise TypeError(f"staged=True needs staged_predict, which estimator={estimator!r} lacks.")
    X_new = _check_design(X_new, "X_new")
    experiment = _FitExperiment(factory, X if callable(X) else _check_design(X, "X"), f, X_new, staged)
    run = partial(map_tasks, n_jobs=n_jobs, progress=progress, description="Fitting")
    if sigma is None:
        if method == "exact" or noise is not None:
            raise ValueError(f"A classifier takes neither method='exact' nor noise, got {method=}, {noise=}.")
        probabilities = _evaluate_probabilities(f, X_new, "f(X_new)")
        predictions = run(partial(experiment.simulate_classifier, probabilities.shape[1]), seeds)
        return _summarize_predictions(_stack_predictions(predictions), probabilities)
    sigma, truth = check_number(sigma, "sigma"), _evaluate_truth(f, X_new, "f(X_new)")

    if method != "simulate" and not callable(X):
        moments = _compute_linear_moments(
            experiment, sigma, np.inf if method == "exact" else MAX_UNIT_FITS, run
        )
        if moments is not None:
            bias, variance = moments[0] - truth, sigma**2 * moments[1]
            return _build_result(bias, bias**2, variance, sigma, np.zeros((3, *bias.shape)), exact=True)
    if method == "exact":
        reason = "X is a sampler" if callable(X) else f"estimator={estimator!r} is not linear in y"
        raise ValueError(f"method='exact' needs a linear smoother on a fixed design, but {reason}.")
    return _summarize_errors(
        np.array(run(partial(experiment.simulate_fit, sigma, noise), seeds)) - truth, sigma
    )


@dataclass(frozen=True)
class _FitExperiment:
    factory: EstimatorFactory
    X: Any
    f: TrueFunction
    X_new: Any
    staged: bool

    def fit_predict(self, X: Any, y: Labels, seed: int) -> Floats:
        """Fit a copy of the estimator to `X` and `y`, and return its predictions at `X_new`."""
        if X.shape[1] != self.X_new.shape[1]:
            raise ValueError(f"X has {X.shape[1]} columns, but X_new has {self.X_new.shape[1]}.")
        model = self.factory.create_estimator(seed)
        model.fit(X, y.copy())
        with ALLOW_UNSEEN_LEVELS.set(callable(self.X)):  # A random design can lack a level.
            if self.staged:
                return check_floats(list(map(np.array, model.staged_predict(self.X_new))), "staged_predict")
            return check_vector(model.predict(self.X_new), "predict(X_new)", len(self.X_new))

    def draw_design(self, generator: np.random.Generator) -> Any:
        return _check_design(self.X(generator), "X(generator)") if callable(self.X) else self.X

    def simulate_classifier(self, class_count: int, seed: int) -> Indices:
        """Return the predicted classes at `X_new` from one training set drawn with `seed`."""
        generator = np.random.default_rng(seed)
        probabilities = _evaluate_probabilities(self.f, X := self.draw_design(generator), "f(X)")
        if probabilities.shape[1] != class_count:
            raise ValueError(f"f(X) has {probabilities.shape[1]} classes, but f(X_new) has {class_count}.")
        y = (generator.random((len(X), 1)) >= probabilities.cumsum(axis=1)[:, :-1]).sum(axis=1)
        if np.ptp(y) == 0:
            return np.full((1,) * self.staged + (len(self.X_new),), y[0])
        predicted = self.fit_predict(X, y, int(generator.integers(2**32)))
        if not np.isin(predicted, np.arange(class_count)).all():
            raise ValueError(f"With sigma=None, estimator must predict classes from 0 to {class_count - 1}.")
        return predicted.astype(np.intp)

    def simulate_fit(self, sigma: float, noise: Noise | None, seed: int) -> Floats:
        """Return the predictions at `X_new` from one training set drawn with `seed`."""
        generator = np.random.default_rng(seed)
        X = self.draw_design(generator)
        n = len(X)
        errors = (
            generator.standard_normal(n) if noise is None else check_vector(noise(generator, n), "noise", n)
        )
        y = _evaluate_truth(self.f, X, "f(X)") + sigma * errors
        return self.fit_predict(X, y, int(generator.integers(2**32)))

    def sum_unit_weights(self, probes: Floats, offset: Floats, rows: range) -> Floats:
        """Return Σ wᵢ², then Σ wᵢyᵢ for each y in `probes`, over `rows`. wᵢ is the fit to unit vector i."""
        sums = np.zeros((1 + len(probes), *offset.shape))
        for i in rows:
            weights = self.fit_predict(self.X, np.eye(1, len(self.X), i)[0], i) - offset
            sums[0] += weights**2
            sums[1:] += np.multiply.outer(probes[:, i], weights)
        return sums


def _compute_linear_moments(
    experiment: _FitExperiment, sigma: float, max_fits: float, run: Callable[..., list[Floats]]
) -> tuple[Floats, Floats] | None:
    """Return E f̂ and Σ wᵢ² at `X_new`, or None unless the estimator is a constant plus Σ wᵢyᵢ."""
    X, n = experiment.X, len(experiment.X)
    signal = _evaluate_truth(experiment.f, X, "f(X)")
    mean = experiment.fit_predict(X, signal, 0)
    # A subclass can override `predict`, so an inherited `variance_factor` is not used.
    if "variance_factor" in vars(type(experiment.factory.template)) and not experiment.staged:
        factor = experiment.factory.create_estimator(0).fit(X, signal).variance_factor(experiment.X_new)
        if factor is not None and np.isfinite(factor).all():
            return mean, factor
    if n > max_fits:
        return None

    # Test linearity on realistic responses, and on much larger ones of both signs, which expose clipping.
    draws = np.random.default_rng(0).standard_normal((4, n))
    size = np.abs(signal).max() + sigma + 1
    large = 1000 * size * np.array([3 + draws[2], draws[3]])
    probes = np.vstack([signal + sigma * draws[:2], large, -large.sum(axis=0)])
    try:
        offset = experiment.fit_predict(X, np.zeros(n), 1)
        responses = np.array([experiment.fit_predict(X, y, 2 + j) - offset for j, y in enumerate(probes)])
        if not _is_close(responses[2] + responses[3], -responses[4]):
            return None
        blocks = [range(i, min(i + 16, n)) for i in range(0, n, 16)]
        sums = np.sum(run(partial(experiment.sum_unit_weights, probes, offset), blocks), axis=0)
    except ValueError:  # A linear smoother accepts every response, including negative ones.
        return None
    atol = 1e-12 * size
    is_linear = all(_is_close(*pair, atol) for pair in zip(sums[1:], responses, strict=True))
    return (mean, sums[0]) if is_linear else None


def _is_close(a: Floats, b: Floats, atol: float = 0) -> bool:
    return bool(np.abs(a - b).max() <= LINEARITY_RTOL * np.abs(b).max() + atol)


def _summarize_errors(errors: Floats, sigma: float) -> BiasVariance:
    """Return estimates and standard errors from `errors`, which is f̂(x₀) − f(x₀) in each simulation."""
    count = len(errors)
    bias = errors.mean(axis=0)
    squares = (errors - bias) ** 2
    variance_of_bias = squares.mean(axis=0) / (count - 1)
    # E bias² exceeds the true square by Var(bias). That excess is moved to the variance.
    excess = np.minimum(variance_of_bias, bias**2)
    standard_errors = [
        np.sqrt(variance_of_bias) * np.sqrt(4 * bias**2 + 2 * variance_of_bias),
        compute_standard_deviation(squares) * np.sqrt(count) / (count - 1),
        compute_standard_deviation(errors**2) / np.sqrt(count),
    ]
    variance = squares.mean(axis=0) + excess
    return _build_result(bias, bias**2 - excess, variance, sigma, np.array(standard_errors), exact=False)


def _stack_predictions(predictions: list[Indices]) -> Indices:
    """Stack `predictions`. A staged fit that stopped early, as AdaBoost can, repeats its last stage."""
    stages = np.arange(max(map(len, predictions)))
    return np.array([prediction.take(stages, axis=0, mode="clip") for prediction in predictions])


def _summarize_predictions(predictions: Indices, probabilities: Floats) -> ZeroOneBiasVariance:
    """Return the decomposition from each simulation's `predictions` and the classes' true `probabilities`."""
    point_count, class_count = probabilities.shape
    frequencies = np.stack([(predictions == k).mean(axis=0) for k in range(class_count)], axis=-1)
    main, points = frequencies.argmax(axis=-1), np.arange(point_count)
    losses, main_loss = 1 - probabilities[points, predictions], 1 - probabilities[points, main]
    noise = np.zeros(main.shape) + (1 - probabilities.max(axis=1))
    return ZeroOneBiasVariance(
        error=losses.mean(axis=0),
        noise=noise,
        bias_effect=main_loss - noise,
        variance_effect=(losses - main_loss).mean(axis=0),
        main_prediction=main,
        bias=(main_loss > noise).astype(np.float64),
        variance=1 - frequencies.max(axis=-1),
        error_se=compute_standard_deviation(losses) / np.sqrt(len(losses)),
    )


def _build_result(
    bias: Floats, squared_bias: Floats, variance: Floats, sigma: float, se: Floats, *, exact: bool
) -> BiasVariance:
    noise = np.full(bias.shape, sigma**2)
    mse = squared_bias + variance + noise
    return BiasVariance(bias, squared_bias, variance, noise, mse, se[0], se[1], se[2], exact)


def _check_design(X: Any, name: str) -> Any:
    """Return `X` unchanged if it is a data frame, and otherwise as a matrix."""
    return check_table(X, name) if hasattr(X, "columns") else check_matrix(X, name, flat_ok=True)


def _evaluate_probabilities(f: TrueFunction, X: Any, name: str) -> Floats:
    table = check_probabilities(values := f(X), name)
    if len(table) != len(X) and np.ndim(values):
        raise ValueError(f"{name} has {len(table)} rows, but there are {len(X)} points.")
    return np.broadcast_to(table, (len(X), table.shape[1]))


def _evaluate_truth(f: TrueFunction, X: Any, name: str) -> Floats:
    values = check_floats(f(X), name)
    return np.full(len(X), values) if values.ndim == 0 else check_vector(values, name, len(X))
