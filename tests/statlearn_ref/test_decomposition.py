import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import KNeighborsRegressor

from statlearn_ref import AdaBoostClassifier, KNNClassifier, KNNRegressor, LinearRegression, bias_variance

X, X_NEW = np.array([[0.0], [1], [1], [3]]), np.array([[0.5], [2.5]])
VALUES, PROBABILITIES = np.array([-0.5, 2]), np.array([0.8, 0.2])  # Skewed noise of mean 0 and variance 1.


class ConstantPredictor:
    """A plain class, not a scikit-learn estimator, that predicts `statistic(y)` everywhere."""

    def __init__(self, statistic):
        self.statistic = statistic

    def fit(self, X, y):
        self.value = self.statistic(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.value)


class DoubledKNN(KNNRegressor):
    def predict(self, X):
        return 2 * super().predict(X)


def enumerate_moments(estimator, sigma):
    """Return the squared bias and variance for f(x) = x², over all 16 patterns of noise."""
    patterns = np.array(list(itertools.product([0, 1], repeat=len(X))))
    fits = np.array([estimator.fit(X, X[:, 0] ** 2 + sigma * VALUES[i]).predict(X_NEW) for i in patterns])
    probabilities = PROBABILITIES[patterns].prod(axis=1)
    return (probabilities @ fits - X_NEW[:, 0] ** 2) ** 2, probabilities @ (fits - probabilities @ fits) ** 2


@pytest.mark.parametrize(
    "estimator",
    [
        LinearRegression(),
        KNNRegressor(2),
        DoubledKNN(2),
        KNeighborsRegressor(3),
        ConstantPredictor(lambda y: 7 + y[1] / 2),
    ],
)
def test_linear_smoother_is_decomposed_exactly(estimator):
    parts = bias_variance(estimator, X, np.square, 3, X_NEW)
    squared_bias, variance = enumerate_moments(estimator, 3)
    assert parts.exact
    assert_allclose([parts.squared_bias, parts.variance], [squared_bias, variance], atol=1e-12)
    assert_allclose([parts.noise, parts.mse, parts.mse_se], [[9, 9], squared_bias + variance + 9, [0, 0]])


@pytest.mark.parametrize(
    "statistic", [np.median, np.max, lambda y: min(y.mean(), 40), lambda y: max(y.mean(), -9)]
)
def test_simulation_is_within_its_standard_errors(statistic):
    def draw_noise(rng, n):
        return VALUES[(rng.random(n) < PROBABILITIES[1]).astype(int)]

    parts = bias_variance(
        ConstantPredictor(statistic),
        X,
        np.square,
        3,
        X_NEW,
        noise=draw_noise,
        n_simulations=800,
        random_state=0,
    )
    squared_bias, variance = enumerate_moments(ConstantPredictor(statistic), 3)
    assert not parts.exact
    assert (abs(parts.squared_bias - squared_bias) < 4 * parts.squared_bias_se).all()
    assert (abs(parts.variance - variance) < 4 * parts.variance_se).all()
    assert (abs(parts.mse - squared_bias - variance - 9) < 4 * parts.mse_se).all()


def test_standard_errors_match_the_spread_between_runs():
    runs = [
        bias_variance(
            ConstantPredictor(np.mean),
            X,
            np.square,
            2,
            [3],
            method="simulate",
            n_simulations=25,
            random_state=seed,
        )
        for seed in range(100)
    ]
    for name in "squared_bias", "variance", "mse":
        values, errors = np.array([[getattr(run, name), getattr(run, name + "_se")] for run in runs])[
            ..., 0
        ].T
        assert values.std() == pytest.approx(errors.mean(), rel=0.25)


@pytest.mark.parametrize("f", [lambda X: 2 * X[:, 0] + 1, lambda X: 2 * X + 1], ids=["flat", "column"])
def test_unbiased_fit_has_zero_squared_bias(f):
    assert bias_variance(LinearRegression(), X, f, 3, X_NEW).squared_bias.max() < 1e-28
    simulated = bias_variance(LinearRegression(), X, f, 3, X_NEW, method="simulate", random_state=0)
    assert (simulated.squared_bias >= 0).all()
    assert (simulated.squared_bias < 3 * simulated.squared_bias_se).all()


def test_random_design_adds_variance():
    # K = n predicts the mean of 4 responses, each of variance Var X + σ² = 10.
    parts = bias_variance(
        KNNRegressor(4), lambda rng: rng.normal(0, 3, 4), lambda X: X, 1, [0], random_state=0
    )
    assert abs(parts.variance - 10 / 4) < 4 * parts.variance_se < 1.5


@pytest.mark.parametrize("method", ["exact", "simulate"])
def test_staged_result_matches_separate_runs(method):
    problem = {"X": X, "f": np.square, "sigma": 1, "X_new": X_NEW, "n_simulations": 10, "random_state": 0}
    staged = bias_variance(KNNRegressor(4), **problem, method=method, staged=True)
    assert_allclose(
        staged.mse, [bias_variance(KNNRegressor(k), **problem, method=method).mse for k in (1, 2, 3, 4)]
    )


def test_random_state_seeds_the_estimator():
    class NoisyRegression(LinearRegression):
        def __init__(self, random_state=None):
            super().__init__()
            self.random_state = random_state

        def predict(self, X):
            return super().predict(X) + np.random.default_rng(self.random_state).normal()

    first, again = (
        bias_variance(NoisyRegression(), X, np.square, 0, X_NEW, n_simulations=50, random_state=1)
        for _ in "12"
    )
    assert_array_equal(first.variance, again.variance)
    assert (abs(first.variance - 1) < 4 * first.variance_se).all()


def test_true_function_receives_frames():
    frames = [pd.DataFrame(rows, columns=["dose"]) for rows in (X, X_NEW)]
    parts = bias_variance(KNNRegressor(1), frames[0], lambda rows: rows["dose"], 1, frames[1])
    assert_allclose([parts.bias, parts.variance], [[1 / 6, 1 / 2], [1 / 3, 1]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sigma": -1}, "sigma=-1"),
        ({"f": [1, 2]}, r"f=\[1, 2\]"),
        ({"f": lambda X: [1, 2]}, r"f\(X\) has 2 entries"),
        ({"X_new": [[1, 2]], "f": lambda X: 0}, "X_new has 2"),
        ({"X_new": [np.inf]}, r"X_new\[0\] is inf"),
        ({"estimator": KNNRegressor}, "estimator=<class"),
        ({"estimator": KNNClassifier()}, "sigma must be None for the classifier"),
        ({"estimator": ConstantPredictor(np.median), "method": "exact"}, "not linear"),
        ({"staged": True}, "staged_predict"),
    ],
)
def test_invalid_input_is_named(change, message):
    with pytest.raises((TypeError, ValueError), match=message):
        bias_variance(
            **{"estimator": LinearRegression(), "X": X, "f": np.square, "sigma": 1, "X_new": X_NEW} | change
        )


def test_classifier_decomposition_matches_nearest_neighbor_formula():
    """1-NN predicts class k with the probability of k at the nearest training point."""
    table = np.array([[0.1, 0.2, 0.7], [0.6, 0.3, 0.1], [0.2, 0.8, 0.0]])
    result = bias_variance(
        KNNClassifier(1),
        [0, 10],
        lambda X: table[[{0: 0, 1: 1, 10: 2}[x] for x in X[:, 0]]],
        X_new=[0, 1],
        n_simulations=1500,
        random_state=0,
    )
    assert (abs(result.error - (1 - table[:2] @ table[0])) < 4 * result.error_se).all()
    assert_array_equal(result.main_prediction, [2, 2])
    assert_array_equal(result.bias, [0, 1])
    assert_allclose([result.noise, result.bias_effect], [[0.3, 0.4], [0, 0.5]])
    assert_allclose([result.variance, result.variance_effect], [[0.3, 0.3], [0.16, -0.09]], atol=0.04)
    assert_allclose(result.error, result.noise + result.bias_effect + result.variance_effect)


def test_classifier_decomposition_allows_one_class_and_early_stopping():
    options = {"X_new": [0, 1, 2], "n_simulations": 40, "random_state": 0}
    arguments = AdaBoostClassifier(n_estimators=5), np.arange(5), lambda X: 0.3
    staged, final = bias_variance(*arguments, staged=True, **options), bias_variance(*arguments, **options)
    assert staged.error.shape == (5, 3)
    assert_allclose(staged.error[-1], final.error)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"estimator": KNNRegressor(1)}, "sigma is required"),
        ({"estimator": ConstantPredictor(np.mean)}, "must predict classes from 0 to 1"),
        ({"f": lambda X: X + 1}, "between 0 and 1"),
        ({"f": lambda X: [0.5] * 3}, "has 3 rows"),
        ({"method": "exact"}, "method='exact'"),
        ({"X_new": None}, "X_new=None"),
    ],
)
def test_classifier_decomposition_rejects_invalid_argument(change, message):
    with pytest.raises((TypeError, ValueError), match=message):
        bias_variance(**{"estimator": KNNClassifier(1), "X": X, "f": lambda X: 0.5, "X_new": X_NEW} | change)
