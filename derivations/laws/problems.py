"""The inputs of the laws. All data are small integers, so distances, ties and shifts are exact."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Problem:
    """Training data `X` and `y`, query points `X_new`, and the estimator's `keywords`."""

    X: Array
    y: Array
    X_new: Array
    keywords: Mapping[str, Any] = field(default_factory=dict)

    @property
    def n(self) -> int:
        return len(self.X)

    @property
    def p(self) -> int:
        return int(self.X.shape[1])

    @property
    def points(self) -> Array:
        """The training rows, then the new points."""
        return np.vstack([self.X, self.X_new])

    @property
    def design(self) -> Array:
        return add_intercept(self.X)

    @property
    def scale(self) -> float:
        """The magnitude of `y`, at least 1. Tolerances are relative to it."""
        return max(1.0, float(np.abs(self.y).max()))

    def replace(self, **changes: Any) -> Problem:
        """Return a copy with `changes` applied. A name other than `X`, `y` and `X_new` is a keyword."""
        data = {name: changes.pop(name) for name in ("X", "y", "X_new") if name in changes}
        return replace(self, **data, keywords={**self.keywords, **changes})

    def select_rows(self, indices: Any) -> Problem:
        return self.replace(X=self.X[indices], y=self.y[indices])

    def select_columns(self, indices: Any) -> Problem:
        return self.replace(X=self.X[:, indices], X_new=self.X_new[:, indices])


def format_value(value: Any) -> str:
    """Format a number, a label or an array of them, with at most 7 significant digits for a non-integer."""
    value = np.squeeze(value)
    if value.ndim:
        return f"({', '.join(map(format_value, value))})"
    item = value.item()
    if not isinstance(item, float):
        return repr(item)
    return f"{item + 0:.0f}" if item.is_integer() and abs(item) < 1e15 else f"{item:.7g}"


def add_intercept(X: Array) -> Array:
    return np.column_stack([np.ones(len(X)), X])


def is_distinct(X: Array) -> bool:
    return len(np.unique(X, axis=0)) == len(X)


def build_problem(X: Any, y: Any, X_new: Any, **keywords: Any) -> Problem:
    """Return a problem of float arrays. If `y` is already an array, it keeps its dtype."""
    responses = y if isinstance(y, np.ndarray) else np.array(y, dtype=float)
    return Problem(np.array(X, dtype=float), responses, np.array(X_new, dtype=float), keywords)
