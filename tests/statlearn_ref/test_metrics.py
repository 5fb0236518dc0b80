import math

import numpy as np
import pandas as pd
import pytest

from statlearn_ref import misclassification_rate, mse, r_squared, rss


@pytest.mark.parametrize("shape", [(3,), (3, 1)])
def test_metrics_match_known_values_for_flat_and_column_input(shape):
    y, predicted = np.reshape([1, 2, 6], shape), [1, 3, 4]
    assert (rss(y, predicted), mse(y, predicted)) == (5, 5 / 3)
    assert r_squared(y, predicted) == pytest.approx(1 - 5 / 14)
    assert misclassification_rate(y, predicted) == 2 / 3


@pytest.mark.parametrize("metric", [rss, mse, r_squared, misclassification_rate])
def test_sample_weight_equals_repeating_rows(metric):
    assert metric([1, 2, 6, 1e300], [1, 3, 4, 0], [2, 1, 1, 0]) == pytest.approx(
        metric([1, 1, 2, 6], [1, 1, 3, 4])
    )


def test_r_squared_is_nan_for_a_constant_response():
    assert math.isnan(r_squared([0.1] * 3, [0.2] * 3))
    assert math.isnan(r_squared([0.1] * 3, [0.1] * 3))
    assert math.isnan(r_squared([5, 0.1, 0.1, 0.1], [0, 0, 0, 0], [0, 1, 1, 1]))


@pytest.mark.parametrize(("shift", "scale"), [(2.0**52, 1), (0, 1e-200), (0, 1e200)])
def test_r_squared_is_invariant_to_scale_and_offset(shift, scale):
    y, predicted = shift + scale * np.array([[1, 2, 7], [1, 3, 4]])
    assert r_squared(y, predicted) == pytest.approx(1 - 30 / 62, rel=1e-14)


def test_mse_does_not_overflow_small_integer_types():
    assert mse(np.uint8([0]), np.uint8([200])) == 40_000


def test_misclassification_rate_rejects_mismatched_label_types():
    assert misclassification_rate(pd.Series(["a", "b"], dtype="category"), ["a", "a"]) == 0.5
    with pytest.raises(ValueError, match=r"y_true\[0\] is '1' and y_pred\[0\] is 1"):
        misclassification_rate(["1", "0"], [1, 0])
    with pytest.raises(ValueError, match=r"y_pred\[1\] is 0.3"):
        misclassification_rate([1, 0], [1, 0.3])


@pytest.mark.parametrize("metric", [rss, mse, r_squared, misclassification_rate])
def test_invalid_input_is_named(metric):
    for y, predicted, message in [
        ([1, 2], [1], "y_pred has 1"),
        ([], [], "y_true is empty"),
        ([1], [np.nan], "NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            metric(y, predicted)
