"""Exhaustive split search for all nodes of a level, by a segmented sort and a prefix sum.

Sort a node's samples by a feature and split after some sample. If S is the sum of the weighted residuals on
the left, the sum on the right is -S, and the split lowers the weighted sum of squares by a constant times

    gain = S² / (W_left · W_right),

where the W are the two sides' fractions of the weight. One prefix sum therefore rates every split. The Gini
index is the same sum of squares, summed over the class indicators.

The prefix sums use 64-bit fixed point. Integer addition is exact, so one sum serves all nodes: it returns to
0 at the end of each.

A split's *score* is 1 + gain, or 0 if the split is not allowed. So a split of zero gain, as in XOR, is still
made, and one relative tolerance detects ties among large and small gains alike.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr

from statlearn_ref._cart.columns import SortedColumns
from statlearn_ref._cart.level import TINY, NodeStatistics, TreeLevel
from statlearn_ref._utils.types import Floats, Indices

FixedPoint = NDArray[np.int64]
Hashes = NDArray[np.uint64]

FIXED_POINT_ONE = 2**61
TIE_RTOL = 1e-13  # Scores within this relative distance differ only by rounding.
# Responses and weights are scaled to just below 2**990, where sums neither overflow nor underflow.
MAX_EXPONENT = 990
HASH_SEED = np.random.SeedSequence(0)
BLOCK_SIZE = 2**16  # Splits scored at a time, so that the temporaries fit in the CPU cache.
# Fixed point keeps too few digits of a weight fraction below the first bound. That matters only if the
# sample's normalised residual is above the second.
MIN_WEIGHT_FRACTION, MAX_RESIDUAL = 2.0**-18, 2.0**8


class BestSplits(NamedTuple):
    """Each node's feature, its samples sorted by that feature, and its left size (0: no split)."""

    features: Indices
    samples: Indices
    left_sizes: Indices


class IllConditionedNode(NamedTuple):
    """A node with a large residual of very small weight, which is scored in floating point."""

    samples: Indices
    terms: Floats  # The weight fractions in row 0, then the weighted residuals.

    def compute_gains(self, sorted_samples: Indices) -> Floats:
        """Return the gain of each split of each row of `sorted_samples`, taking S from the lighter side."""
        order = self.samples.argsort()
        terms = self.terms.take(order[self.samples.searchsorted(sorted_samples, sorter=order)], 1)
        left, right = terms[..., :-1].cumsum(axis=2), terms[..., :0:-1].cumsum(axis=2)[..., ::-1]
        sums = np.where(left[0] < right[0], left[1:], right[1:])
        return np.asarray(np.square(sums).sum(axis=0) / (left[0] * right[0]))


class FeatureSelector:
    """Selects the feature of maximum score in each node, and breaks ties without favouring a column."""

    def __init__(self, feature_count: int) -> None:
        self.hash_multipliers = HASH_SEED.generate_state(feature_count, np.uint64)[:, None] | 1

    def select_features(
        self, maxima: Floats, hashes: Hashes, candidates: Indices | None, first_valid: bool
    ) -> tuple[Indices, Indices, Floats]:
        """Return each node's winning row of `maxima`, its feature, and the lowest score tied with it.

        `maxima` has each candidate's best score in each node. The rest is as in `find_best_splits`.
        """
        nodes = np.arange(maxima.shape[1])
        best = maxima[(maxima > 0).argmax(0), nodes] if first_valid else np.maximum.reduce(maxima)
        cutoffs = best * (1 - TIE_RTOL)
        if candidates is None:
            hashes += (best.view(np.uint64) + 2**31) >> 32  # Discards the bits with rounding error.
            winners = ((maxima >= cutoffs) * (self.hash_multipliers * hashes)).argmax(0)
            return winners, winners, cutoffs
        winners = (maxima >= cutoffs).argmax(0)
        return winners, candidates[winners, nodes], cutoffs


class SplitFinder:
    """Finds the best splits for a batch of `tree_count` trees, reusing its buffers across levels."""

    def __init__(
        self,
        columns: SortedColumns,
        response_count: int,
        min_leaf_size: int,
        tree_count: int,
        uses_entropy: bool,
    ):
        self.uses_entropy = uses_entropy
        self.columns, self.selector = columns, FeatureSelector(columns.feature_count)
        sample_count = tree_count * columns.row_count
        self.residuals = [np.empty(sample_count, dtype=np.int64) for _ in range(response_count)]
        self.weights = np.empty(sample_count, dtype=np.int64)
        self.is_weighted = False
        self.ill_conditioned_nodes: dict[int, IllConditionedNode] = {}  # Keyed by the node's first sample.
        self.indices = np.arange(sample_count + 1)
        self.scores, self.sorted_samples = np.empty(0), np.empty(0, dtype=np.intp)
        # 1 / (size · FIXED_POINT_ONE) for each size of a child, or 0 if the size is below `min_leaf_size`.
        sizes = np.arange(columns.row_count + 1.0)
        self.reciprocals = (sizes >= min_leaf_size) / FIXED_POINT_ONE / np.maximum(sizes, 1)

    def load_level(self, level: TreeLevel, statistics: NodeStatistics) -> None:
        """Store the residuals and weights of `level` in fixed point, indexed by sample."""
        residuals, fractions = statistics.weighted_residuals, statistics.weight_fractions
        for k, table in enumerate(self.residuals):
            table[level.samples] = _to_fixed_point(residuals[k], level, statistics.pivots, 0)
        if self.uses_entropy:  # The indicators were scaled from 1 to 2**(MAX_EXPONENT - 1).
            values = np.ldexp(np.vstack([statistics.norms, statistics.mean]), 1 - MAX_EXPONENT)
            self.node_values = np.empty((len(values), len(self.weights)))
            self.node_values[:, level.samples] = values.repeat(level.sizes, 1)
        self.is_weighted, self.ill_conditioned_nodes = fractions is not None, {}
        if fractions is None:
            return
        padded = fractions + 2 / FIXED_POINT_ONE  # No weight may round to 0.
        self.weights[level.samples] = _to_fixed_point(padded, level, statistics.pivots, FIXED_POINT_ONE)
        if fractions.min() < MIN_WEIGHT_FRACTION:
            is_large = np.abs(residuals).max(axis=0) > MAX_RESIDUAL * fractions
            is_inexact = is_large & (fractions < MIN_WEIGHT_FRACTION)
            for node in np.logical_or.reduceat(is_inexact, level.starts).nonzero()[0]:
                span = slice(level.starts[node], level.starts[node] + level.sizes[node])
                samples, terms = level.samples[span], np.vstack([fractions[span], residuals[:, span]])
                self.ill_conditioned_nodes[samples[0]] = IllConditionedNode(samples, terms)

    def find_best_splits(
        self, level: TreeLevel, hashes: Hashes, candidates: Indices | None, *, first_valid: bool = False
    ) -> BestSplits:
        """Return the split of maximum score in each node. Within a feature, the lowest threshold wins a tie.

        Args:
            level: A subset of the nodes of the loaded level.
            hashes: Each node's checksum of its ancestors' scores, to which its own is added in place. A
                multiplicative hash of it ranks tied features, independently of their order.
            candidates: The features to try, in random order, a column per node; the first wins a tie. None
                tries all features.
            first_valid: Whether to consider only the first candidate that has an allowed split.
        """
        sample_count, sizes = len(level.samples), level.sizes
        left_sizes = self.indices[1 : sample_count + 1] - level.starts.repeat(sizes)
        scores, sorted_samples = self._score_splits(level, candidates, left_sizes)
        # Non-negative floats have the order of their bit patterns, and integers compare faster.
        maxima = np.maximum.reduceat(scores.view(np.int64), level.starts, 1).view(np.float64)
        winners, features, cutoffs = self.selector.select_features(maxima, hashes, candidates, first_valid)

        entries = (winners * sample_count).repeat(sizes) + self.indices[:sample_count]
        left_sizes = left_sizes[level.find_first(scores.take(entries) >= cutoffs.repeat(sizes))]
        left_sizes[cutoffs == 0] = 0
        return BestSplits(features, sorted_samples.take(entries), left_sizes)

    def _score_splits(
        self, level: TreeLevel, candidates: Indices | None, left_sizes: Indices
    ) -> tuple[Floats, Indices]:
        """Return the score of the split after each sample, and the sorted samples, a row per candidate."""
        shape = self.columns.feature_count if candidates is None else len(candidates), len(left_sizes)
        if (size := shape[0] * shape[1]) > len(self.scores):
            self.scores, self.sorted_samples = np.empty(size), np.empty(size, dtype=np.intp)
        all_scores, all_samples = self.scores[:size].reshape(shape), self.sorted_samples[:size].reshape(shape)

        node_sizes = level.sizes.repeat(level.sizes)
        factors = self.reciprocals[left_sizes] * self.reciprocals[node_sizes - left_sizes]
        is_allowed = np.sign(factors)
        # With equal weights, 1 / (W_left · W_right) depends on the sizes alone.
        factors = is_allowed if self.is_weighted else factors * np.square(node_sizes)
        step = max(1, BLOCK_SIZE // shape[1])
        for start in range(0, shape[0], step):
            block = slice(start, start + step)
            scores, samples = all_scores[block], all_samples[block]
            ranks = self.columns.sort_samples(
                level, block if candidates is None else candidates[block], out=samples
            )
            if self.uses_entropy:
                gains = self._compute_information_gains(level, samples, left_sizes / node_sizes)
                np.multiply(gains, is_allowed, out=scores)
            else:
                scores[...] = _compute_prefix_sums(self.residuals[0], samples)
                scores *= scores
                for residuals in self.residuals[1:]:
                    scores += np.square(_compute_prefix_sums(residuals, samples), dtype=np.float64)
                if self.is_weighted:
                    self._divide_by_weights(level, samples, scores)
                scores *= factors
            scores += is_allowed
            if ranks is not None:  # No threshold separates equal values.
                scores.ravel()[:-1] *= ranks.ravel()[1:] != ranks.ravel()[:-1]
        return all_scores, all_samples

    def _compute_information_gains(self, level: TreeLevel, samples: Indices, left: Floats) -> Floats:
        """Return the decrease in entropy for each split. `left` is its fraction of the node's samples."""
        if self.is_weighted:
            left = (_compute_prefix_sums(self.weights, samples) & FIXED_POINT_ONE - 1) / FIXED_POINT_ONE
        norms, *proportions = self.node_values[:, level.samples]
        sums = [_compute_prefix_sums(table, samples) * (norms / FIXED_POINT_ONE) for table in self.residuals]
        if len(sums) == 1:  # With two classes, only the second has an indicator.
            proportions, sums = [proportions[0], 1 - proportions[0]], [sums[0], -sums[0]]
        gains = np.zeros(samples.shape)
        for proportion, excess in zip(proportions, sums, strict=True):
            # A class's weight in a child is its weight under independence, plus or minus S.
            for expected, difference in ((left * proportion, excess), ((1 - left) * proportion, -excess)):
                gains += rel_entr(np.maximum(expected + difference, 0), np.maximum(expected, TINY))
        return np.asarray(np.maximum(gains, 0) / np.maximum(norms, TINY))

    def _divide_by_weights(self, level: TreeLevel, samples: Indices, scores: Floats) -> None:
        """Turn S² in `scores` into the gain, in place, for the splits of the sorted `samples`."""
        # Each earlier node adds exactly FIXED_POINT_ONE. Starting at -1 keeps both factors positive.
        left = _compute_prefix_sums(self.weights, samples, initial=-1)
        left &= FIXED_POINT_ONE - 1
        products = left.astype(np.float64)
        products *= np.subtract(FIXED_POINT_ONE, left, out=left)
        scores /= products
        if self.ill_conditioned_nodes:
            for start, size in zip(level.starts.tolist(), level.sizes.tolist(), strict=True):
                if node := self.ill_conditioned_nodes.get(level.samples[start]):
                    scores[:, start : start + size - 1] = node.compute_gains(samples[:, start : start + size])


def _to_fixed_point(values: Floats, level: TreeLevel, pivots: Indices, total: int) -> FixedPoint:
    """Return `values` in fixed point, corrected at `pivots` so that each node sums to exactly `total`."""
    result: FixedPoint = (values * float(FIXED_POINT_ONE)).astype(np.int64)
    result[pivots] -= np.add.reduceat(result, level.starts) - total
    return result


def _compute_prefix_sums(table: FixedPoint, samples: Indices, initial: int = 0) -> FixedPoint:
    """Return `initial` plus the prefix sums of `table[samples]`, continued across nodes and features."""
    sums = table.take(samples)
    flat = sums.ravel()
    flat[0] += initial
    np.add.accumulate(flat, out=flat)
    return sums
