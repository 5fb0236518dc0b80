import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from statlearn_ref import KNNClassifier, LinearRegression

X, y = [[0, 1], [1, 3], [2, 2]], [0, 1, 1]


@pytest.mark.parametrize("estimator", [LinearRegression(), KNNClassifier(1)])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [[0, 1], [1, np.nan], [2, 2]]}, r"X\[1, 1\] is NaN"),
        ({"X": [[0, 1], [1, 3], [-np.inf, 2]]}, r"X\[2, 0\] is -inf"),
        ({"X": [[0, 1], [1, None], [2, 2]]}, r"X\[1, 1\] is NaN"),
        ({"X": pd.DataFrame({"a": [0, 1, 2], "b": pd.array([1, None, 2])})}, r"X\[1, 1\] is (<NA>|NaN)"),
        ({"X": np.ma.masked_equal(X, 3)}, "X must have no missing values"),
        ({"X": [[0, 1], [1, "1,5"], [2, 2]]}, "X must hold numbers.*'1,5'"),
        ({"X": [[0, 1], [1], [2, 2]]}, "X must have rows of equal length"),
        ({"X": np.array(X, "datetime64[s]")}, r"X has dtype datetime64\[s\]"),
        ({"X": sparse.csr_array(X)}, "X is a sparse"),
        ({"X": [0, 1, 2]}, r"X must have two dimensions.*\(3,\)"),
        ({"X": []}, r"X is empty"),
        ({"y": [0, 1]}, "y has 2 entries, but there are 3 rows"),
        ({"y": [0, 1, np.nan]}, r"y\[2\] is NaN"),
        ({"y": X}, r"y must be flat or one column, but has shape \(3, 2\)"),
        ({"sample_weight": [1, -2, 1]}, r"sample_weight\[1\] is -2"),
        ({"sample_weight": [0, 0, 0]}, "sample_weight is zero"),
        ({"sample_weight": [1, 1]}, "sample_weight has 2 entries"),
    ],
)
def test_errors_name_the_argument_and_its_value(estimator, change, message):
    with pytest.raises((TypeError, ValueError), match=message):
        estimator.fit(**{"X": X, "y": y} | change)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a", None, "b"], r"y\[1\] is None"),
        (["a", np.nan, "b"], r"y\[1\] is nan"),
        (pd.Series(["a", None, "b"]), r"y\[1\] is (nan|None)"),
        (pd.Series(["a", 1, "b"]), "mixes int and str"),
        ([0, 0.5, 1], r"y\[1\] is 0.5"),
    ],
)
def test_classifier_rejects_missing_mixed_or_continuous_labels(labels, message):
    with pytest.raises(ValueError, match=message):
        KNNClassifier(1).fit(X, labels)


@pytest.mark.parametrize(
    "labels", [["None", "nan", "b"], [True, False, True], pd.Categorical(["b", "a", "b"])]
)
def test_classifier_preserves_label_values(labels):
    assert KNNClassifier(1).fit(X, labels).predict(X).tolist() == list(labels)
