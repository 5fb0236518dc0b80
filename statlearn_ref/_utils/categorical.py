"""Encoding of categorical columns: as integer codes, and from those as dummy variables."""

import contextvars
import itertools
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from statlearn_ref._utils.frames import find_categorical_columns, wrap_frame
from statlearn_ref._utils.scaling import normalize_weights
from statlearn_ref._utils.types import Floats, Indices
from statlearn_ref._utils.validation import (
    check_floats,
    check_matrix,
    check_no_missing,
    check_X,
    check_X_columns,
)

Categories = dict[int, list[Any]]  # The levels of each categorical column, keyed by column index.

UNSEEN_LEVEL = -1
# A fold or resample can lack a level. Predict from its fit inside `with ALLOW_UNSEEN_LEVELS.set(True):`.
ALLOW_UNSEEN_LEVELS = contextvars.ContextVar("ALLOW_UNSEEN_LEVELS", default=False)


def encode_X(estimator: Any, X: Any, *, reset: bool, categorical: Collection[int] = ()) -> Floats:
    """Like `check_X`, but replace each value of a categorical column by the index of its level.

    With `reset`, record in `estimator.categories_` the levels that occur in the text, category and enum
    columns, and in the columns whose indices are in `categorical`. Levels are in their dtype's sort order.
    """
    typed_columns = find_categorical_columns(X)
    if reset:
        estimator.categories_ = {j: [] for j in sorted({*typed_columns, *categorical})}
    categories: Categories = getattr(estimator, "categories_", {})
    if not categories:
        return check_X(estimator, X, reset=reset)
    frame = wrap_frame(X)
    table = np.array(X, dtype=object) if frame is None else frame
    if len(table.shape) != 2:
        raise ValueError(f"X must have two dimensions (rows, columns), but has shape {table.shape}.")
    check_X_columns(estimator, X, table.shape[1], reset=reset)
    columns = []
    for j, column in enumerate(np.transpose(table) if frame is None else frame.iter_columns()):
        name = j if frame is None else frame.columns[j]
        if j not in categories:
            if j in typed_columns:
                raise ValueError(f"Column {name!r} of X is categorical, but was numeric in fit.")
            columns.append(check_floats(np.asarray(column), f"X[{name!r}]"))
            continue
        values = column.tolist() if isinstance(column, np.ndarray) else column.to_list()
        if reset:
            check_no_missing(np.fromiter(values, object), f"X[{name!r}]")
            categories[j] = column.unique().sort().to_list() if frame else sorted(set(values), key=repr)
        columns.append(encode_levels(values, categories[j], name))
    return check_matrix(np.column_stack(columns))


def encode_levels(values: Collection[Any], levels: list[Any], column_name: Any) -> Floats:
    """Return the index in `levels` of each of `values`.

    Any other value raises ValueError, or has the code `UNSEEN_LEVEL` while `ALLOW_UNSEEN_LEVELS` is set.
    """
    code_of = {level: code for code, level in enumerate(levels)}
    codes = np.fromiter(map(code_of.get, values, itertools.repeat(UNSEEN_LEVEL)), np.float64, len(values))
    if (is_unseen := codes == UNSEEN_LEVEL).any():
        objects = np.fromiter(values, object)
        check_no_missing(objects, f"X[{column_name!r}]")
        if not ALLOW_UNSEEN_LEVELS.get():
            level = objects[is_unseen.argmax()]
            raise ValueError(f"Column {column_name!r} of X has the level {level!r}, which fit did not see.")
    return codes


def expand_dummies(X: Floats, categories: Categories) -> tuple[Floats, Indices]:
    """Replace each column of codes in `X` by one 0/1 column per level. `UNSEEN_LEVEL` is 0 in all of them.

    Returns:
        The expanded matrix, and for each of its columns the index of the source column in `X`.
    """
    widths = [len(categories[j]) if j in categories else 1 for j in range(X.shape[1])]
    sources = np.repeat(np.arange(X.shape[1]), widths)
    expanded = X[:, sources] if categories else X
    for j, levels in categories.items():
        expanded[:, sources == j] = X[:, [j]] == np.arange(len(levels))
    return expanded, sources


class TreatmentCoding:
    """Builds a linear model's design from the codes `X`: dummy variables without each baseline level."""

    def __init__(
        self, X: Floats, weights: Floats, categories: Categories, names: Sequence[str], has_intercept: bool
    ) -> None:
        self.names, self._categories = list(names), categories
        if not categories:
            return
        dummies, self._sources = expand_dummies(X, categories)
        self._means = np.average(dummies, axis=0, weights=normalize_weights(weights)[0])
        self._is_kept = np.ones(len(self._sources), bool)
        numeric = np.delete(X, list(categories), axis=1)
        has_constant = has_intercept or ((numeric == numeric[0]) & (numeric != 0)).all(axis=0).any()
        for j in list(categories)[0 if has_constant else 1 :]:
            self._is_kept[((self._sources == j) & (self._means > 0)).argmax()] = False
        suffixes = {j: [f"[{level}]" for level in levels] for j, levels in categories.items()}
        all_names = (name + suffix for j, name in enumerate(names) for suffix in suffixes.get(j, [""]))
        self.names = list(itertools.compress(all_names, self._is_kept))

    def transform(self, X: Floats) -> Floats:
        """Return the design for the codes `X`. `UNSEEN_LEVEL` gets each dummy's training mean."""
        if not self._categories:
            return X
        is_unseen = (X[:, self._sources] == UNSEEN_LEVEL) & np.isin(self._sources, list(self._categories))
        return np.where(is_unseen, self._means, expand_dummies(X, self._categories)[0])[:, self._is_kept]
