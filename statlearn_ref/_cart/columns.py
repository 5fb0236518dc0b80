"""Presorted features. The split search uses ranks only, so it is invariant to the scale and offset of X."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from statlearn_ref._cart.level import TreeLevel
from statlearn_ref._utils.types import Floats, Indices


class SortedColumns:
    """The sort order of each column of `X`, computed once and shared by all trees of an ensemble.

    Attributes:
        X: The data, in column-major order.
        order: `order[j, r]` is the row with the r-th smallest value of feature j.
        inverse_order: `inverse_order[j, i]` is the index of row i for feature j in the flattened `order`.
        dense_ranks: `dense_ranks[j, r]` counts the distinct values of feature j below its r-th smallest.
            None if no feature has a repeated value.
        value_counts: The number of distinct values of each feature.
    """

    def __init__(self, X: Floats) -> None:
        self.X = np.asfortranarray(X)
        self.row_count, self.feature_count = X.shape
        self.order = self.X.T.argsort(axis=1)
        flat_order = self.order + np.arange(0, X.size, self.row_count)[:, None]
        self.inverse_order = np.empty(self.order.shape, dtype=np.uint32 if X.size < 2**32 else np.uint64)
        self.inverse_order.ravel()[flat_order.ravel()] = np.arange(X.size, dtype=self.inverse_order.dtype)

        sorted_values = self.X.T.take(flat_order)
        increases = sorted_values[:, 1:] > sorted_values[:, :-1]
        self.value_counts: Indices = np.count_nonzero(increases, axis=1) + 1
        self.dense_ranks = None
        if not increases.all():
            self.dense_ranks = np.zeros(self.order.shape, dtype=np.min_scalar_type(self.row_count))
            increases.cumsum(axis=1, dtype=self.dense_ranks.dtype, out=self.dense_ranks[:, 1:])

    def sort_samples(self, level: TreeLevel, features: Indices | slice, out: Indices) -> Indices | None:
        """Write each node's samples, sorted by each of `features`, to `out`. Return their dense ranks."""
        row_count, sizes = self.row_count, level.sizes
        rows, tree_offsets = level.samples, None
        if rows[-1] >= row_count:
            tree_offsets = (rows[level.starts] // row_count * row_count).repeat(sizes)
            rows = rows - tree_offsets
        if len(sizes) == 1 and len(rows) == row_count:  # A root with all rows is presorted.
            selection = features if isinstance(features, slice) else features[:, 0]
            out[...] = self.order[selection]
            ranks = None if self.dense_ranks is None else self.dense_ranks[selection]
        else:
            indices = self._sort_segments(rows, sizes, features)
            self.order.take(indices, None, out, "wrap")  # The default mode would buffer `out`.
            ranks = None if self.dense_ranks is None else self.dense_ranks.take(indices)
        if tree_offsets is not None:
            out += tree_offsets
        return ranks

    def _sort_segments(self, rows: Indices, sizes: Indices, features: Indices | slice) -> Indices:
        """Return the indices of `rows` in `order`, sorted in one call by the key (node, rank)."""
        row_count, inverse_order = self.row_count, self.inverse_order
        node_keys = np.arange(0, len(sizes) * row_count, row_count)
        if isinstance(features, slice):
            keys = inverse_order[features].take(rows, 1)
        else:
            keys = inverse_order.take((features * row_count).repeat(sizes, 1) + rows)
            node_keys = node_keys - features * row_count
        dtype = np.uint32 if len(sizes) * row_count + inverse_order.size < 2**32 else np.int64
        keys, offsets = keys.astype(dtype, copy=False), node_keys.astype(dtype).repeat(sizes, -1)
        keys += offsets
        keys.sort()
        keys -= offsets
        return np.asarray(keys, dtype=np.intp)

    @cached_property
    def bins(self) -> ValueBins:
        """The distinct values of the features. It requires `dense_ranks`."""
        assert self.dense_ranks is not None
        return ValueBins(self.order, self.dense_ranks)


class ValueBins:
    """A bin for each distinct value of each feature, in order, except for the feature's mode.

    Attributes:
        features: The feature of each bin.
        is_above_mode: Whether each bin's value exceeds its feature's mode.
        cut_ranks: The largest dense rank to the left of each bin's split, which separates it from the mode.
        indicators: A sparse matrix of shape (rows, bins), which is 1 where a row has a bin's value.
    """

    def __init__(self, order: Indices, dense_ranks: NDArray[np.unsignedinteger]) -> None:
        row_count, is_first = order.shape[1], np.ones(order.shape, dtype=bool)
        is_first[:, 1:] = dense_ranks[:, 1:] != dense_ranks[:, :-1]
        starts = np.flatnonzero(is_first)
        features, sizes = starts // row_count, np.diff(starts, append=order.size)
        ranks = dense_ranks.take(starts).astype(np.intp)
        values = TreeLevel(starts, np.bincount(features))  # A segment of distinct values for each feature.
        mode_ranks = ranks[values.find_first(sizes == np.maximum.reduceat(sizes, values.starts)[features])]
        is_bin = ranks != mode_ranks[features]
        self.features = features[is_bin]
        self.is_above_mode = ranks[is_bin] > mode_ranks[self.features]
        self.cut_ranks = ranks[is_bin] - self.is_above_mode

        dtype = np.int32 if order.size < 2**31 else np.int64
        rows = order.ravel()[is_bin.repeat(sizes)].astype(dtype)
        pointers = np.cumulative_sum(sizes[is_bin], dtype=dtype, include_initial=True)
        matrix = csc_array((np.ones(len(rows), dtype=bool), rows, pointers), (row_count, len(self.features)))
        self.indicators = matrix.tocsr()
        self.indicators.data = np.ones(len(rows), dtype=np.complex128)
