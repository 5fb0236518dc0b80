"""Means and standard deviations that are rescaled to avoid overflow and underflow."""

import numpy as np

from statlearn_ref._utils.types import Floats


def normalize_weights(weights: Floats) -> tuple[Floats, float]:
    """Return `weights` divided by their maximum, and that maximum."""
    maximum = float(weights.max())
    return (weights if maximum == 1 else weights / maximum), maximum


def compute_mean_weight(weights: Floats) -> float:
    """Return the mean of `weights`, or their maximum if the mean underflows to 0."""
    ratios, maximum = normalize_weights(weights)
    return float(ratios.mean()) * maximum or maximum


def compute_standard_deviation(values: Floats) -> Floats:
    """Return the sample standard deviation along the first axis. It is exactly 0 for equal `values`."""
    deviations = values - values[0]
    scale = np.abs(deviations).max(axis=0)
    return np.asarray((deviations / np.where(scale > 0, scale, 1)).std(axis=0, ddof=1) * scale)
