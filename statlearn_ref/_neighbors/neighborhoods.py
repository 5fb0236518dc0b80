"""K-nearest neighbourhoods of rows that may be duplicated, weighted or equidistant.

Equal rows are merged into one point, whose count is their total weight. Points are dense-ranked by their
distance from a query. A neighbourhood is every rank until the counts reach K, the last of them in part.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from statlearn_ref._neighbors.search import NearestPointSearch
from statlearn_ref._utils.types import Floats, Indices


class Neighborhoods(NamedTuple):
    """The nearest points of a batch of queries: one row per query, in order of distance."""

    queries: Indices
    indices: Indices
    distances: Floats
    counts: Floats
    ranks: Indices
    last_rank: Indices
    weights: Floats  # Proportional to each point's contribution to K, and integers for integer counts.

    def compute_running_means(self, counts: Floats, sums: Floats, k: int) -> Floats:
        """Return the mean response of 1, 2, ..., `k` neighbours, from each point's count and response sum."""
        m, width = counts.shape
        bins = (self.ranks + width * np.arange(m)[:, None]).ravel()
        by_rank = np.array([np.bincount(bins, values.ravel(), m * width) for values in (counts, sums)])
        count_before, sum_before = nearer = np.zeros((2, m, width))
        np.cumsum(by_rank.reshape(2, m, width)[..., :-1], axis=2, out=nearer[..., 1:])
        # Rank r is the last one for each K with count_before[r] < K <= count_before[r + 1].
        first_k = np.where(self.last_rank >= np.arange(width), count_before.clip(max=k), k).astype(np.intp)
        last = np.repeat(np.arange(m * width), np.diff(first_k, append=k).ravel()).reshape(m, k)
        ks = np.arange(1, k + 1)
        fraction = (ks - count_before.take(last)) / by_rank[0].take(last)
        return np.asarray((sum_before.take(last) + fraction * by_rank[1].take(last)) / ks)


class NeighborIndex:
    """A search index of the distinct rows of `X`, with each row's point and each point's total weight."""

    def __init__(self, X: Floats, weights: Floats) -> None:
        row_of_point, self.point_of_row = _find_distinct_rows(X)
        self.counts = np.bincount(self.point_of_row, weights).astype(np.float64)
        self._search = NearestPointSearch(X.take(row_of_point, axis=0))

    def iter_neighborhoods(self, X: Floats, k: int, counts: Any = None) -> Iterator[Neighborhoods]:
        """Yield the neighbourhoods of size `k` of the rows of `X`, in bounded batches and in any order."""
        counts = self.counts if counts is None else counts
        rtol = (X.shape[1] / 2 + 2) * np.finfo(float).eps  # The rounding error of a distance.
        pending, width = np.arange(len(X)), k + 1
        while pending.size:  # Repeat with a larger width the queries whose last rank may be incomplete.
            width = min(width, len(counts))
            batch_size, incomplete = self._search.get_batch_size(width), []
            for queries in np.split(pending, range(batch_size, len(pending), batch_size)):
                distances, indices, excluded_bound = self._search.find_nearest(X[queries], width)
                ranks, point_counts = np.zeros_like(indices), counts[indices]
                np.cumsum(distances[:, 1:] > distances[:, :-1] * (1 + rtol), axis=1, out=ranks[:, 1:])
                kth = (point_counts[:, :-1].cumsum(axis=1) < k).sum(axis=1, keepdims=True)
                last_rank = np.take_along_axis(ranks, kth, axis=1)
                inner, boundary = point_counts * (ranks < last_rank), point_counts * (ranks == last_rank)
                remainder = k - inner.sum(axis=1, keepdims=True)
                weights = inner * boundary.sum(axis=1, keepdims=True) + boundary * remainder
                is_complete = (distances * (ranks == last_rank)).max(axis=1) * (1 + rtol) < excluded_bound
                distances /= self._search.scale
                arrays = queries, indices, distances, point_counts, ranks, last_rank, weights
                if is_complete.any():
                    yield Neighborhoods._make(array.compress(is_complete, axis=0) for array in arrays)
                incomplete.append(queries[~is_complete])
            pending, width = np.concatenate(incomplete), 3 * width

    def find_nearest_rows(self, X: Floats, k: int) -> tuple[Floats, Indices]:
        """Return the distances and indices of the `k` nearest rows to each row of `X`, ignoring weights."""
        copies = np.bincount(self.point_of_row)
        rows_by_point, starts = np.argsort(self.point_of_row, kind="stable"), copies.cumsum() - copies
        distances, rows = np.empty((len(X), k)), np.empty((len(X), k), np.intp)
        for batch in self.iter_neighborhoods(X, k, copies):
            repeats = np.diff(np.minimum(copies[batch.indices].cumsum(axis=1), k), prepend=0).ravel()
            entries = np.repeat(np.arange(repeats.size), repeats)
            offsets = np.arange(entries.size) - (repeats.cumsum() - repeats)[entries]
            distances[batch.queries] = batch.distances.take(entries).reshape(-1, k)
            rows[batch.queries] = rows_by_point[starts[batch.indices.take(entries)] + offsets].reshape(-1, k)
        return distances, rows


def _find_distinct_rows(X: Floats) -> tuple[Indices, Indices]:
    """Return one index for each distinct row of `X`, and each row's position among those."""
    rows = np.arange(len(X))
    if np.diff(np.sort(X[:, 0])).all():
        return rows, rows
    # Sorting by a hash makes equal rows adjacent. A collision can only leave some of them unmerged, as a tie.
    words = np.add(X, 0.0, order="C").view(np.uint32)  # Adding 0 turns −0 into 0.
    multipliers = np.random.default_rng(0).integers(2**64, size=words.shape[1], dtype=np.uint64)
    hashes = np.einsum("ij,j->i", words, multipliers)
    order = hashes.argsort()
    is_first = np.ones(len(X), dtype=bool)
    repeats = np.flatnonzero(np.diff(hashes[order]) == 0)
    is_first[repeats + 1] = (X[order[repeats]] != X[order[repeats + 1]]).any(axis=1)
    rows[order] = is_first.cumsum() - 1
    return order[is_first], rows
