"""Error metrics for regression and classification."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from statlearn_ref._utils.scaling import normalize_weights
from statlearn_ref._utils.types import Floats
from statlearn_ref._utils.validation import check_labels, check_vector, check_weights


def rss(y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
    r"""Return the residual sum of squares, $\mathrm{RSS} = \sum_i w_i (y_i - \hat y_i)^2$.

    Obeys `mean-minimises-rss`.

    Args:
        y_true: The responses, flat or one column.
        y_pred: The predictions, flat or one column.
        sample_weight: The weights $w_i \ge 0$; 1 by default.
    """
    y, predicted, weights = _select_weighted_rows(y_true, y_pred, sample_weight)
    return float(weights @ (y - predicted) ** 2)


def mse(y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
    r"""Return the mean squared error, $\mathrm{MSE} = \sum_i w_i (y_i - \hat y_i)^2 / \sum_i w_i$.

    Obeys `mse-split` and `mse-floor`.

    Args:
        y_true: The responses, flat or one column.
        y_pred: The predictions, flat or one column.
        sample_weight: The weights $w_i \ge 0$; 1 by default.
    """
    y, predicted, weights = _select_weighted_rows(y_true, y_pred, sample_weight)
    weights, _ = normalize_weights(weights)
    return float(weights @ (y - predicted) ** 2 / weights.sum())


def r_squared(y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
    r"""Return the fraction of variance explained, $R^2 = 1 - \mathrm{RSS} / \sum_i w_i (y_i - \bar y)^2$.

    Obeys `r-squared`.

    Args:
        y_true: The responses, flat or one column.
        y_pred: The predictions, flat or one column.
        sample_weight: The weights $w_i \ge 0$; 1 by default.

    Returns:
        $R^2$, or NaN if the response is constant: there is then no variance to explain.
    """
    y, predicted, weights = _select_weighted_rows(y_true, y_pred, sample_weight)
    weights, _ = normalize_weights(weights)
    # The mean of (0.1, 0.1, 0.1) is not 0.1 in floating point, but the mean of (0, 0, 0) is 0.
    deviations = y - y[weights.argmax()]
    scale = np.abs(deviations).max()  # At this scale no square overflows or underflows.
    if scale == 0:
        return math.nan
    deviations /= scale
    deviations -= weights @ deviations / weights.sum()
    return float(1 - weights @ ((y - predicted) / scale) ** 2 / (weights @ deviations**2))


def misclassification_rate(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None = None
) -> float:
    r"""Return the error rate, $\sum_i w_i \, \mathbb{I}(y_i \ne \hat y_i) / \sum_i w_i$.

    Obeys `misclassification-rate`.

    Args:
        y_true: The classes, as integers or text, flat or one column.
        y_pred: The predicted classes, of the same type.
        sample_weight: The weights $w_i \ge 0$; 1 by default.
    """
    y = check_labels(y_true, "y_true")
    predicted = check_labels(y_pred, "y_pred", len(y))
    if isinstance(y[0], str) != isinstance(predicted[0], str):
        raise ValueError(
            "y_true and y_pred must both be text or both be numbers, "
            f"but y_true[0] is {y.item(0)!r} and y_pred[0] is {predicted.item(0)!r}."
        )
    weights, _ = normalize_weights(check_weights(sample_weight, len(y)))
    return float(weights[y != predicted].sum() / weights.sum())


def _select_weighted_rows(y_true: Any, y_pred: Any, sample_weight: Any) -> tuple[Floats, Floats, Floats]:
    """Return the validated responses, predictions and weights of the rows with positive weight."""
    y = check_vector(y_true, "y_true")
    predicted = check_vector(y_pred, "y_pred", len(y))
    weights = check_weights(sample_weight, len(y))
    if sample_weight is None:
        return y, predicted, weights
    is_positive = weights > 0
    return y[is_positive], predicted[is_positive], weights[is_positive]
