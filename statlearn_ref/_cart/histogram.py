"""Exhaustive split search for features with few distinct values, by one sparse matrix product per level.

The product (nodes × rows) @ (rows × bins) sums each node's residuals and weights by feature value. Only the
values that occur in a node are then scored. A feature's most frequent value has no bin, so a dummy variable
costs time only in the rows where it is rare: each split is rated from its side that lacks the mode.

The scores and their ties are those of `search`, so both searches grow the same tree.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from statlearn_ref._cart.columns import SortedColumns
from statlearn_ref._cart.level import NodeStatistics, TreeLevel
from statlearn_ref._cart.search import FIXED_POINT_ONE, BestSplits, FeatureSelector, Hashes
from statlearn_ref._utils.types import Floats, Indices

MAX_WEIGHT = 2**8  # Up to this, no node is ill-conditioned enough to need the fallback of `search`.
# The limits within which a histogram was measured to be faster than a sort.
MAX_VALUE_COUNT, MIN_DISCRETE_FRACTION = 16, 0.7  # This fraction of the features has at most so many values.
# The cost of sorting and of summing one candidate, in entries of a product. A product reads all the non-modal
# entries of a row, candidates or not.
SORT_COST, SUM_COST = 2.5, 0.5
MIN_SPLIT_COUNT = 20_000  # Samples times candidates in a level, to offset the fixed cost of the product.


def is_histogram_suitable(
    columns: SortedColumns, weights: Floats, candidate_count: int, sum_count: int
) -> bool:
    """Return whether `weights` are small integers, and a histogram of `columns` is faster than a sort.

    `sum_count` is the number of products in a level: one per response, and one if leaf sizes are limited.
    """
    sort_cost = (SORT_COST + SUM_COST * sum_count) * candidate_count * columns.row_count
    return bool(
        columns.dense_ranks is not None
        and weights.size * candidate_count >= MIN_SPLIT_COUNT
        and np.mean(columns.value_counts <= MAX_VALUE_COUNT) >= MIN_DISCRETE_FRACTION
        and weights.max() <= MAX_WEIGHT
        and (weights == np.rint(weights)).all()
        and weights.size * (2 * int(columns.value_counts.sum())) ** 2 < 2**63  # The sort key fits.
        and 0 < columns.bins.indicators.nnz * sum_count <= sort_cost
    )


class HistogramSplitFinder:
    """Finds the least-squares splits of a batch of trees for which `is_histogram_suitable` is true."""

    def __init__(self, columns: SortedColumns, response_count: int, min_leaf_size: int, weights: Floats):
        self.columns, self.bins, self.min_leaf_size = columns, columns.bins, min_leaf_size
        self.selector, self.weights = FeatureSelector(columns.feature_count), weights.ravel()
        # Each sample's residuals, then 1 if leaf sizes are limited. The imaginary part is its weight: one
        # product gives two sums, and none is 0, so that all the products have the same sparsity pattern.
        self.terms = np.tile(1 + 1j * self.weights, (response_count + (min_leaf_size > 1), 1))
        self.response_count = response_count

    def load_level(self, level: TreeLevel, statistics: NodeStatistics) -> None:
        """Store the residuals of `level`, indexed by sample."""
        for k, residuals in enumerate(statistics.weighted_residuals):
            self.terms[k].real[level.samples] = residuals

    def find_best_splits(
        self, level: TreeLevel, hashes: Hashes, candidates: Indices | None, *, first_valid: bool = False
    ) -> BestSplits:
        """Return the split of maximum score in each node, as `SplitFinder.find_best_splits` does."""
        node_count = len(level.sizes)
        nodes, bins, sums, node_weights = self._compute_histograms(level, candidates)
        features = self.bins.features.take(bins)
        is_first = np.ones(len(bins) + 1, dtype=bool)  # A segment holds the bins of one node and feature.
        is_first[1:-1] = (nodes[1:] != nodes[:-1]) | (features[1:] != features[:-1])
        bounds = is_first.nonzero()[0]
        scores = self._score_splits(level, nodes, bins, sums, node_weights, bounds)

        maxima = np.zeros((self.columns.feature_count, node_count))
        np.maximum.at(maxima.ravel(), features * node_count + nodes, scores)
        if candidates is not None:
            maxima = maxima.take(candidates * node_count + np.arange(node_count))
        _, best_features, cutoffs = self.selector.select_features(maxima, hashes, candidates, first_valid)
        best = (features == best_features.take(nodes)).nonzero()[0]
        best = best[(scores[best] >= cutoffs[nodes[best]]) & (scores[best] > 0)]
        cut_ranks = np.full(node_count, self.columns.row_count)
        np.minimum.at(cut_ranks, nodes[best], self.bins.cut_ranks[bins[best]])

        samples = np.empty((1, len(level.samples)), dtype=np.intp)
        ranks = self.columns.sort_samples(level, best_features[None], out=samples)
        assert ranks is not None
        left_sizes = np.add.reduceat(ranks[0] <= cut_ranks.repeat(level.sizes), level.starts, dtype=np.intp)
        left_sizes[cutoffs == 0] = 0
        return BestSplits(best_features, samples[0], left_sizes)

    def _compute_histograms(
        self, level: TreeLevel, candidates: Indices | None
    ) -> tuple[Indices, Indices, list[NDArray[np.complex128]], Floats]:
        """Return the sorted (node, bin) pairs of `candidates`, their sums of `terms`, and node weights."""
        indicators, node_count = self.bins.indicators, len(level.sizes)
        row_count, bin_count = indicators.shape
        rows = level.samples.astype(indicators.indices.dtype)
        rows -= rows // row_count * row_count
        terms, pointers = (
            self.terms.take(level.samples, 1),
            np.append(level.starts, len(rows)).astype(rows.dtype),
        )
        products = [csr_array((data, rows, pointers), (node_count, row_count)) @ indicators for data in terms]

        pointers = products[0].indptr
        nodes, bins = np.arange(node_count).repeat(pointers[1:] - pointers[:-1]), products[0].indices
        if candidates is None:
            entries = np.arange(len(bins))
        else:
            is_candidate = np.zeros((self.columns.feature_count, node_count), dtype=bool)
            is_candidate[candidates, np.arange(node_count)] = True
            entries = is_candidate.take((self.bins.features * node_count).take(bins) + nodes).nonzero()[0]
            nodes = nodes.take(entries)
        # The product's bins are unordered. Sorting the key (node, bin, offset in the node) beats an argsort.
        shift, offsets = bin_count.bit_length(), pointers.astype(np.intp).take(nodes)
        keys = (nodes << shift | bins.take(entries)) << shift | entries - offsets
        keys.sort()
        entries = (keys & (1 << shift) - 1) + offsets
        sums = [product.data.take(entries) for product in products]
        return nodes, keys >> shift & (1 << shift) - 1, sums, np.add.reduceat(terms[0].imag, level.starts)

    def _score_splits(
        self,
        level: TreeLevel,
        nodes: Indices,
        bins: Indices,
        sums: list[NDArray[np.complex128]],
        node_weights: Floats,
        bounds: Indices,
    ) -> Floats:
        """Return the score of each bin's split. `bounds` delimit the bins of each node and feature."""
        # The side without the mode runs from the segment's start through the bin, or from the bin to its end.
        lengths, indices = bounds[1:] - bounds[:-1], np.arange(len(bins))
        is_above = self.bins.is_above_mode.take(bins)
        starts = np.maximum(bounds[:-1].repeat(lengths), indices * is_above)
        ends = np.maximum(bounds[1:].repeat(lengths) * is_above, indices + 1)
        prefix_sums = np.zeros(len(bins) + 1, dtype=np.int64)

        def sum_sides(values: Floats) -> Floats:
            prefix_sums[1:] = values
            np.add.accumulate(prefix_sums, out=prefix_sums)  # An overflow cancels in the difference.
            return np.asarray(prefix_sums.take(ends) - prefix_sums.take(starts), dtype=np.float64)

        weights, totals = sum_sides(sums[0].imag), node_weights.take(nodes)
        is_allowed = weights < totals
        if self.min_leaf_size > 1:
            sizes = sum_sides(sums[-1].real)
            is_allowed = np.minimum(sizes, level.sizes.take(nodes) - sizes) >= self.min_leaf_size
        squares = sum(sum_sides(s.real * FIXED_POINT_ONE) ** 2 for s in sums[: self.response_count])
        gains = squares * np.square(totals / FIXED_POINT_ONE) / np.maximum(weights * (totals - weights), 1)
        return np.asarray((gains + 1) * is_allowed)
