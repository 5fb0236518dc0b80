"""Access to pandas and polars data frames and series, through narwhals."""

from typing import Any

import narwhals as nw
import numpy as np
from sklearn.utils import _safe_indexing

from statlearn_ref._utils.types import Indices


def wrap_frame(values: Any) -> nw.DataFrame[Any] | None:
    """Return a data frame or series as a narwhals frame, and None for any other `values`."""
    if isinstance(values, np.ndarray | list):
        return None
    if hasattr(values, "categories") and (pandas := nw.dependencies.get_pandas()):
        values = pandas.Series(values)  # pandas.Categorical is an array type that narwhals does not wrap.
    wrapped = nw.from_native(values, allow_series=True, pass_through=True)
    if isinstance(wrapped, nw.Series):
        return wrapped.to_frame()
    return wrapped if isinstance(wrapped, nw.DataFrame) else None


def find_categorical_columns(values: Any) -> dict[int, Any]:
    """Return the index and name of each column of `values` that has a text, category or enum dtype."""
    frame = wrap_frame(values)
    columns = enumerate(() if frame is None else frame.schema.items())
    return {
        j: name for j, (name, dtype) in columns if isinstance(dtype, nw.String | nw.Categorical | nw.Enum)
    }


def convert_to_column(values: Any) -> Any:
    """Return 1-D `values` as one column: a data frame if they are categorical, and otherwise an array."""
    frame = wrap_frame(values)
    return frame.to_native() if frame and find_categorical_columns(values) else np.asarray(values)[:, None]


def take_rows(table: Any, rows: Indices) -> Any:
    """Return the rows of an array, series or data frame at the positions `rows`, with the same dtypes."""
    is_numpy_or_pandas = isinstance(table, np.ndarray) or hasattr(table, "iloc")
    return table.take(rows, axis=0) if is_numpy_or_pandas else _safe_indexing(table, rows)
