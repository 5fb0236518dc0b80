"""Exact expectations over a finite noise distribution, and Chernoff bounds for sample means."""

import math
from typing import Any

import numpy as np

from derivations.laws.problems import Array

FALSE_ALARM_RATE = 1e-13  # Per comparison. A law makes fewer than 10,000, so its own rate is below 1e-9.


class FiniteNoise:
    """Errors on n rows: one row, drawn uniformly, is off by 4 with probability 1/3 and by −2 otherwise.

    They are skewed and uncorrelated, with mean 0 and equal variance, as the theorems require. There are
    2n outcomes, where independent errors would need 2ⁿ.
    """

    def __init__(self, n: int) -> None:
        self.errors = np.hstack([4 * np.eye(n), -2 * np.eye(n)])
        self.probabilities = np.repeat([1 / (3 * n), 2 / (3 * n)], n)
        self.sigma = math.sqrt(self.mean(self.errors[0] ** 2))

    def mean(self, values: Array) -> Any:
        return values @ self.probabilities

    def variance(self, values: Array) -> Any:
        return self.mean((values - self.mean(values)[..., None]) ** 2)

    def compute_test_mse(self, truth: Array, predictions: Array) -> Any:
        """Return the MSE of `predictions` at each point against `truth` plus an independent error."""
        fresh = truth[:, None, None] + self.errors[0]
        return self.mean(self.mean((fresh - predictions[:, :, None]) ** 2))


def compute_binomial_pmf(count: int, p: float) -> Array:
    """Return the probabilities of 0 to `count` successes, each of probability `p`."""
    return np.array([math.comb(count, k) * p**k * (1 - p) ** (count - k) for k in range(count + 1)])


def compute_chernoff_bounds(values: Any, probabilities: Any, draws: int) -> tuple[float, float]:
    """Return how far a mean of `draws` samples of `values` may fall below and above its expectation."""
    values, probabilities = np.asarray(values, dtype=float), np.asarray(probabilities)
    centred = values - values @ probabilities
    tilts = np.geomspace(1e-3, 500, 120) / max(np.abs(centred).max(), 1e-12)
    log_odds = math.log(2 / FALSE_ALARM_RATE) / draws

    def compute_bound(deviations: Array) -> float:
        return float(min((np.log(np.exp(np.outer(tilts, deviations)) @ probabilities) + log_odds) / tilts))

    return compute_bound(-centred), compute_bound(centred)
