"""Exact nearest-point search: a k-d tree at low intrinsic dimension, and otherwise filter and refine.

The filter selects groups of consecutive points by lower bounds on their distances. The refinement computes
exact distances, ‖a − b‖, to the points of the selected groups.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from statlearn_ref._neighbors.distance_bounds import DistanceBounds
from statlearn_ref._utils.types import Floats, Indices

MAX_ARRAY_SIZE = 1 << 19  # The size limit of temporary arrays, for any number of queries.

# Distances in increasing order, their points' indices, and a lower bound on the distance to any other point.
SearchResult = tuple[Floats, Indices, Floats]


class NearestPointSearch:
    """Finds the nearest of `points`, which it rescales in place. Distances are multiplied by `scale`."""

    def __init__(self, points: Floats) -> None:
        # A power of 2 is exact, and this one keeps squared distances from overflow and underflow.
        self.scale = 2.0 ** min(400 - math.frexp(max(points.max(), -points.min()))[1], 1000)
        self.points = np.multiply(points, self.scale, out=points)
        n, p = points.shape
        self._use_tree = p <= 6 or n * p <= 1500
        if not self._use_tree and p <= 64:  # A tree's cost doubles with each intrinsic dimension.
            self._use_tree = self._estimate_dimension() < max(math.log2(n) - 8, 7)
        _ = self._tree if self._use_tree else self._bounds  # Build the index at fit time.

    def get_batch_size(self, count: int) -> int:
        """Return the number of queries for which `find_nearest` stays within `MAX_ARRAY_SIZE`."""
        n, p = self.points.shape
        width = 16 * count if self._use_tree else max(n // self._get_group_size(count), p, 16 * count)
        return max(1, MAX_ARRAY_SIZE // width)

    def find_nearest(self, queries: Floats, count: int) -> SearchResult:
        """Return `count` points for each query. Those nearer than the returned bound are the nearest."""
        with np.errstate(over="ignore"):
            queries = (queries * self.scale).clip(-(2.0**500), 2.0**500)
        if self._use_tree or count == len(self.points):
            return self._query_tree(queries, count)
        distances, indices, bound = self._filter_and_refine(queries, count)
        if (loose := bound < 0.99 * distances[:, -1]).any():  # Fall back to the tree where bounds are loose.
            distances[loose], indices[loose], bound[loose] = self._query_tree(queries[loose], count)
        return distances, indices, bound

    @cached_property
    def _tree(self) -> Any:
        return cKDTree(self.points, leafsize=20, balanced_tree=False, compact_nodes=False)

    @cached_property
    def _bounds(self) -> DistanceBounds:
        return DistanceBounds(self.points)

    def _get_group_size(self, count: int) -> int:
        """Return a size that trades selecting among n / size groups for refining `count` * size points."""
        return max(1, math.isqrt(2 * len(self.points) // (count * self.points.shape[1])))

    def _query_tree(self, queries: Floats, count: int) -> SearchResult:
        distances, indices = (array.reshape(-1, count) for array in self._tree.query(queries, count))
        return distances, indices, np.where(count < len(self.points), distances[:, -1], np.inf)

    def _filter_and_refine(self, queries: Floats, count: int) -> SearchResult:
        (n, p), size = self.points.shape, self._get_group_size(count)
        bounds = self._bounds.compute_group_bounds(queries, size)
        groups, excluded = _select_smallest(bounds, count)
        rows, bound = np.arange(len(queries)), self._bounds.unit * np.sqrt(2 * excluded, dtype=float)
        indices = (groups[:, :, None] * size + np.arange(size)).reshape(len(queries), -1)
        squares, step = np.empty(indices.shape), max(1, MAX_ARRAY_SIZE // (16 * count * size * p))
        for start in range(0, len(queries), step):
            differences = self.points.take(indices[start : start + step], axis=0, mode="clip")
            differences -= queries[start : start + step, None]
            squares[start : start + step] = np.einsum("ijk,ijk->ij", differences, differences)
        squares[indices >= n] = np.inf  # The last group can be short.
        nearest = rows[:, None], squares.argsort(axis=1)[:, :count]
        distances = np.sqrt(squares[nearest])
        return distances, indices[nearest], np.minimum(distances[:, -1], bound)

    def _estimate_dimension(self) -> float:
        """Return the maximum-likelihood estimate of the intrinsic dimension (Levina and Bickel, 2004)."""
        distances = self._filter_and_refine(self.points[:: len(self.points) // 16], 12)[0][:, 1:]
        logs = np.log(np.maximum(distances, np.finfo(float).tiny))
        return 1 / max(float(np.mean(logs[:, -1:] - logs[:, :-1])), 1e-3)


def _select_smallest(bounds: NDArray[np.float32], count: int) -> tuple[Indices, NDArray[np.float32]]:
    """Return the columns of about the `count` smallest `bounds` of each row, and a lower bound on the rest.

    Non-negative floats have the order of their bit patterns. Overwriting the lowest bits of `bounds` with the
    column index allows `partition`, which is several times faster than `argpartition`.
    """
    keys, index_mask = bounds.view(np.int32), (1 << bounds.shape[1].bit_length()) - 1
    keys &= 0x7FFFFFFF ^ index_mask
    keys |= np.arange(bounds.shape[1], dtype=np.int32)
    keys.partition(count, axis=1)
    return (keys[:, :count] & index_mask).astype(np.intp), (keys[:, count] & ~index_mask).view(np.float32)
