"""Validation of array arguments.

Each error names the argument and its value; some also contain a phrase that scikit-learn's
`check_estimator` expects. A result may be the caller's own array: copy it before modifying or storing it.
"""

import numbers
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.utils.validation import validate_data

from statlearn_ref._utils.frames import find_categorical_columns, wrap_frame
from statlearn_ref._utils.types import Floats, Indices, Labels


def check_floats(values: Any, name: str) -> Floats:
    """Return `values` as a finite float64 array of any shape. A categorical column raises ValueError."""
    if type(values) is not np.ndarray and (columns := find_categorical_columns(values)):
        raise ValueError(
            f"{name} must hold numbers, but has the categorical or text columns {list(columns.values())}. "
            "Cast them to a numeric dtype, or encode them as dummy variables."
        )
    array = _convert_to_array(values, name)
    if array.dtype != np.float64:
        if array.dtype.kind == "c":
            raise ValueError(f"Complex data not supported: {name} has dtype {array.dtype}.")
        if array.dtype.kind in "mM":  # A cast would choose a time unit silently, and turn NaT into a number.
            raise ValueError(f"{name} has dtype {array.dtype}: convert it to numbers, such as seconds.")
        try:
            array = array.astype(np.float64)
        except (TypeError, ValueError, OverflowError) as error:
            check_no_missing(array, name)
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"{name} must hold numbers: {error}") from None
    if not np.isfinite(array).all():
        index = np.argwhere(~np.isfinite(array))[0]
        value = array[tuple(index)]
        entry = f"{name}{index.tolist()}" if array.ndim else name
        raise ValueError(f"{name} must be finite, but {entry} is {'NaN' if np.isnan(value) else value}.")
    return array


def check_matrix(values: Any, name: str = "X", *, flat_ok: bool = False) -> Floats:
    """Return `values` as a finite matrix. A series is one column, and so is a 1-D array if `flat_ok`."""
    matrix = check_floats(values, name)
    if matrix.ndim == 1 and (flat_ok or wrap_frame(values) is not None):
        matrix = matrix[:, None]
    if matrix.ndim == 2 and matrix.size:
        return matrix
    if matrix.shape[:1] == (0,):
        raise ValueError(f"{name} is empty: it has shape {matrix.shape}.")
    if matrix.ndim != 2:
        raise ValueError(
            f"{name} must have two dimensions (rows, columns), but has shape {matrix.shape}. Reshape your "
            f"data: {name}.reshape(-1, 1) makes one column and {name}.reshape(1, -1) one row."
        )
    raise ValueError(f"{name} has 0 feature(s) (shape={matrix.shape}) while a minimum of 1 is required.")


def check_vector(values: Any, name: str, n_rows: int | None = None) -> Floats:
    """Return `values`, 1-D or one column, as a finite 1-D array of length `n_rows`."""
    return _flatten_column(check_floats(values, name), name, n_rows)


def check_labels(values: Any, name: str, n_rows: int | None = None) -> Labels:
    """Return `values`, 1-D or one column, as a 1-D array of `n_rows` non-missing class labels."""
    labels = _flatten_column(_convert_to_array(values, name), name, n_rows)
    if labels.dtype.kind in "fc":
        if (fractional := np.flatnonzero(check_floats(labels, name) % 1)).size:
            i = fractional[0]
            raise ValueError(f"{name} must hold class labels, but is continuous: {name}[{i}] is {labels[i]}.")
    elif labels.dtype.kind == "O":
        check_no_missing(labels, name)
    elif labels.dtype.kind == "U" and isinstance(values, list | tuple):
        check_no_missing(np.array(values, dtype=object), name)  # NumPy converted any NaN to "nan".
    return labels


def check_table(values: Any, name: str, *, missing_ok: bool = False) -> Any:
    """Return `values` as an array of any dtype, or unchanged if a frame, pandas series or categorical."""
    array = _convert_to_array(values, name)
    if array.ndim == 0 or len(array) == 0:
        raise ValueError(f"{name} must have at least one row, but has shape {array.shape}.")
    if array.dtype.kind == "f" and not missing_ok:
        check_floats(array, name)
    elif array.dtype.kind in "OmM" and not missing_ok:
        check_no_missing(array, name)
    keep_type = hasattr(values, "columns") or hasattr(values, "iloc") or find_categorical_columns(values)
    return values if keep_type else array


def check_X(estimator: Any, X: Any, *, reset: bool, flat_ok: bool = False) -> Floats:
    """Return `X` as a numeric matrix, for `fit` (`reset=True`) or for a method of the fitted `estimator`."""
    if not reset:
        check_fitted(estimator)
    if hasattr(X, "columns"):  # A wrong column name is reported before the values in that column.
        check_X_columns(estimator, X, len(X.columns), reset=reset)
        return check_matrix(X)
    matrix = check_matrix(X, flat_ok=flat_ok)
    check_X_columns(estimator, X, matrix.shape[1], reset=reset)
    return matrix


def check_X_columns(estimator: Any, X: Any, column_count: int, *, reset: bool) -> None:
    """Record `n_features_in_` and `feature_names_in_` on `estimator` if `reset`, else compare with them."""
    if hasattr(X, "columns") or hasattr(estimator, "feature_names_in_"):
        validate_data(estimator, X, reset=reset, skip_check_array=True, ensure_2d=False)
    if reset:
        estimator.n_features_in_ = column_count
    elif column_count != estimator.n_features_in_:
        raise ValueError(
            f"X has {column_count} features, but {type(estimator).__name__} is expecting "
            f"{estimator.n_features_in_} features as input."
        )


def get_column_names(estimator: Any) -> list[str]:
    """Return the names of the columns that `estimator` was fitted to, or x0, x1, ... if they had none."""
    return list(getattr(estimator, "feature_names_in_", [f"x{j}" for j in range(estimator.n_features_in_)]))


def check_y(y: Any, n_rows: int) -> Floats:
    """Return a regressor's response `y` as a finite 1-D array of length `n_rows`."""
    _check_target(y)
    return check_vector(y, "y", n_rows)


def check_classes(y: Any, n_rows: int) -> tuple[Labels, Indices]:
    """Return the sorted distinct labels of `y`, and the index of each row's label among them."""
    array = _check_target(y)
    labels = check_labels(y if isinstance(y, list | tuple) else array, "y", n_rows)
    try:
        classes, codes = np.unique(labels, return_inverse=True)
    except TypeError:
        kinds = sorted({type(label).__name__ for label in labels})
        raise ValueError(f"y must hold labels of one type, but mixes {' and '.join(kinds)}.") from None
    if classes.dtype.kind == "O" and isinstance(classes[0], numbers.Real):
        classes = check_labels(classes.tolist(), "y")
    return classes, codes


def check_weights(sample_weight: Any, n_rows: int) -> Floats:
    """Return `n_rows` non-negative weights, not all zero. None gives ones, and a scalar is broadcast."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = check_floats(sample_weight, "sample_weight")
    weights = _flatten_column(weights if weights.ndim else np.full(n_rows, weights), "sample_weight", n_rows)
    if weights.min() < 0:
        i = weights.argmin()
        raise ValueError(f"sample_weight must not be negative, but sample_weight[{i}] is {weights[i]}.")
    if not weights.any():
        raise ValueError("sample_weight is zero in every row: at least one weight must be positive.")
    return weights


def check_finite_coefficients(coefficients: Floats, y: Floats) -> None:
    """Raise ValueError if the `coefficients` of a curve fitted to `y` overflowed."""
    if not np.isfinite(coefficients).all():
        raise ValueError(
            f"The curve is too steep for floating point: y runs from {y.min():g} to {y.max():g}. "
            "Rescale y, or smooth more."
        )


def check_fitted(estimator: Any) -> None:
    """Raise `NotFittedError` unless `fit` has been called."""
    if not hasattr(estimator, "n_features_in_"):
        raise NotFittedError(f"This {type(estimator).__name__} is not fitted yet: call fit first.")


def _convert_to_array(values: Any, name: str) -> NDArray[Any]:
    if type(values) is np.ndarray:
        return values
    if values is None:
        raise ValueError(f"{name} must be an array, got {name}=None.")
    if issparse(values):
        raise TypeError(f"{name} is a sparse {type(values).__name__}: pass {name}.toarray().")
    if np.ma.isMaskedArray(values) and np.ma.is_masked(values):
        raise ValueError(f"{name} must have no missing values, but {values.mask.sum()} are masked.")
    try:
        return np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must have rows of equal length: {error}") from None


def _check_target(y: Any) -> NDArray[Any]:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    array = _convert_to_array(y, "y")
    if array.shape[1:] == (1,):
        message = "A column-vector y was passed when a 1d array was expected. It is read as y.ravel()."
        warnings.warn(message, DataConversionWarning, stacklevel=5)
    return array


def _flatten_column(array: NDArray[Any], name: str, n_rows: int | None) -> NDArray[Any]:
    if array.shape[1:] == (1,):
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} must be flat or one column, but has shape {array.shape}.")
    if n_rows is not None and len(array) != n_rows:
        raise ValueError(f"{name} has {len(array)} entries, but there are {n_rows} rows.")
    if len(array) == 0:
        raise ValueError(f"{name} is empty: it has shape {array.shape}.")
    return array


def check_no_missing(array: NDArray[Any], name: str) -> None:
    """Raise ValueError if an object `array` contains None, NaN, or pandas' NA or NaT."""
    for position, value in enumerate(array.flat):
        if type(value) is not str and str(value) in ("None", "nan", "<NA>", "NaT"):
            index = [int(i) for i in np.unravel_index(position, array.shape)]
            raise ValueError(f"{name} must have no missing value (NaN), but {name}{index} is {value}.")
