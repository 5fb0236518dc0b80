"""Validation of the parameters that refer to columns of X."""

import numbers
from typing import Any

import numpy as np

from statlearn_ref._utils.parameters import check_number
from statlearn_ref._utils.types import Floats


def find_column_index(column: Any, name: str, column_names: list[Any], column_count: int) -> int:
    """Return the index of `column`, an index or a name, which was passed as the parameter `name`."""
    if isinstance(column, str) and column in column_names:
        return column_names.index(column)
    if (
        isinstance(column, numbers.Integral)
        and not isinstance(column, bool)
        and column in range(column_count)
    ):
        return int(column)
    raise ValueError(
        f"{name} must name columns of X or count them from 0 to {column_count - 1}, got {column!r}."
    )


def find_column_indices(columns: Any, name: str, column_names: list[Any], column_count: int) -> set[int]:
    entries: Any = [] if columns is None else np.atleast_1d(np.asarray(columns, dtype=object))
    return {find_column_index(column, name, column_names, column_count) for column in entries}


def check_per_column(value: Any, name: str, column_count: int, minimum: float, ends: str) -> Floats:
    """Return `value`, one number or one per column, as `column_count` floats with NaN for None."""
    if (entries := np.asarray(value, dtype=object)).shape not in ((), (column_count,)):
        raise ValueError(
            f"{name} must be one number or one for each of {column_count} columns, got {value!r}."
        )
    entries = np.broadcast_to(entries, column_count)
    return np.array([np.nan if v is None else check_number(v, name, minimum, ends=ends) for v in entries])
