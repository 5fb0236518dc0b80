"""Breadth-first tree growth: split every node of a level, then continue with the children."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from statlearn_ref._cart.columns import SortedColumns
from statlearn_ref._cart.histogram import MIN_SPLIT_COUNT, HistogramSplitFinder, is_histogram_suitable
from statlearn_ref._cart.level import TINY, Mask, NodeStatistics, TreeLevel, normalize_exponent
from statlearn_ref._cart.nodes import TreeArrays
from statlearn_ref._cart.search import MAX_EXPONENT, BestSplits, Hashes, SplitFinder
from statlearn_ref._utils.types import Floats, Indices

Generators = Sequence[np.random.Generator]


class GrowthParameters(NamedTuple):
    """A tree's validated parameters. `max_features` is None if no features are drawn."""

    max_depth: float
    min_samples_leaf: int
    max_features: int | None
    uses_entropy: bool


class TreeGrower:
    """Grows trees on `columns` in batches of `tree_count`, which amortises the cost of each NumPy call."""

    def __init__(
        self, columns: SortedColumns, parameters: GrowthParameters, response_count: int, tree_count: int = 1
    ) -> None:
        self.columns, self.parameters = columns, parameters
        self.candidate_count = parameters.max_features or columns.feature_count
        self.sorting_finder = SplitFinder(
            columns, response_count, parameters.min_samples_leaf, tree_count, parameters.uses_entropy
        )

    def grow_trees(self, responses: Floats, weights: Floats, generators: Generators) -> list[TreeArrays]:
        """Return one tree for each row of `weights`. Samples of weight 0 are excluded.

        Args:
            responses: Of shape (responses, rows).
            weights: Of shape (trees, rows).
            generators: One per tree. Unused if `max_features` is None.
        """
        is_included = weights > 0
        level = TreeLevel(is_included.ravel().nonzero()[0], is_included.sum(axis=1))
        scaled_weights = None
        if weights.take(level.samples).min() < weights.max():
            scaled_weights = np.maximum(normalize_exponent(weights, MAX_EXPONENT)[0], TINY)
        responses, exponent = normalize_exponent(responses, MAX_EXPONENT)
        responses = np.concatenate([responses] * len(weights), axis=1)

        histogram_finder = self._create_histogram_finder(len(responses), weights)
        builder, hashes = _TreeBuilder(), np.zeros(len(weights), dtype=np.uint64)
        while True:
            statistics = NodeStatistics(level, responses, scaled_weights)
            builder.add_nodes(level, statistics)
            is_split = statistics.is_impure & (level.sizes >= 2 * self.parameters.min_samples_leaf)
            if len(builder.splits) >= self.parameters.max_depth or not np.count_nonzero(is_split):
                break
            parents, hashes = level.select_nodes(is_split), hashes[is_split]
            finder: SplitFinder | HistogramSplitFinder = self.sorting_finder
            if histogram_finder and len(parents.samples) * self.candidate_count >= MIN_SPLIT_COUNT:
                finder = histogram_finder
            finder.load_level(level, statistics)
            features, parents.samples, left_sizes = self._split_nodes(finder, parents, hashes, generators)
            if np.count_nonzero(left_sizes) < len(left_sizes):  # An impure node may have no allowed split.
                is_split[is_split] = has_split = left_sizes > 0
                if not has_split.any():
                    break
                parents = parents.select_nodes(has_split)
                features, left_sizes, hashes = features[has_split], left_sizes[has_split], hashes[has_split]
            sizes, hashes = left_sizes.repeat(2), hashes.repeat(2)
            sizes[1::2] = parents.sizes - left_sizes
            level = TreeLevel(parents.samples, sizes)
            builder.add_splits(is_split, features, level)
        return builder.build_trees(self.columns.X, exponent, self.parameters.uses_entropy)

    def _create_histogram_finder(self, response_count: int, weights: Floats) -> HistogramSplitFinder | None:
        """Return a finder for the large levels of trees with `weights`, or None if sorting suits them."""
        leaf_size = self.parameters.min_samples_leaf
        sum_count = response_count + (leaf_size > 1)
        is_suitable = is_histogram_suitable(self.columns, weights, self.candidate_count, sum_count)
        if self.parameters.uses_entropy or not is_suitable:
            return None
        return HistogramSplitFinder(self.columns, response_count, leaf_size, weights)

    def _split_nodes(
        self,
        finder: SplitFinder | HistogramSplitFinder,
        level: TreeLevel,
        hashes: Hashes,
        generators: Generators,
    ) -> BestSplits:
        """Return each node's best split among `max_features` random features, or else among all."""
        if (count := self.parameters.max_features) is None:
            return finder.find_best_splits(level, hashes, None)
        features = self._permute_features(level, generators)
        splits = finder.find_best_splits(level, hashes, features[:count].copy())
        failed = splits.left_sizes == 0
        if count < len(features) and failed.any():  # Such a node takes the next feature that can split it.
            retried = finder.find_best_splits(
                level.select_nodes(failed), hashes[failed], features[count:, failed], first_valid=True
            )
            splits.features[failed], splits.left_sizes[failed] = retried.features, retried.left_sizes
            splits.samples[failed.repeat(level.sizes)] = retried.samples
        return splits

    def _permute_features(self, level: TreeLevel, generators: Generators) -> Indices:
        """Return a permutation of the features for each node, as a column, from its own tree's generator."""
        features = np.arange(self.columns.feature_count)[None].repeat(len(level.sizes), axis=0)
        tree_indices = level.samples[level.starts] // self.columns.row_count
        bounds = tree_indices.searchsorted(np.arange(len(generators) + 1)).tolist()
        for generator, (start, end) in zip(generators, pairwise(bounds), strict=True):
            if start < end:
                generator.permuted(features[start:end], axis=1, out=features[start:end])
        return features.T


class _TreeBuilder:
    """Collects the nodes and splits of a batch level by level, then separates them by tree."""

    def __init__(self) -> None:
        self.nodes: list[tuple[Indices, Indices, Floats, Floats | Indices]] = []
        self.splits: list[tuple[Mask, Indices, Indices, Indices]] = []

    def add_nodes(self, level: TreeLevel, statistics: NodeStatistics) -> None:
        self.nodes.append((level.samples[level.starts], level.sizes, statistics.mean, statistics.weight))

    def add_splits(self, is_split: Mask, features: Indices, children: TreeLevel) -> None:
        starts = children.starts[1::2]  # The threshold lies between the samples on either side of these.
        self.splits.append((is_split, features, children.samples[starts - 1], children.samples[starts]))

    def build_trees(self, X: Floats, exponent: int, uses_entropy: bool) -> list[TreeArrays]:
        """Return the trees, with thresholds read from `X` and node means multiplied by 2**`exponent`."""
        samples, sizes, mean, weight = (np.concatenate(part, -1) for part in zip(*self.nodes, strict=True))
        tree_indices = samples // len(X)
        feature, threshold = np.zeros(len(samples), dtype=np.intp), np.full(len(samples), np.inf)
        if self.splits:
            is_split, features, below, above = map(np.concatenate, zip(*self.splits, strict=True))
            parents = is_split.nonzero()[0]
            feature[parents] = features
            threshold[parents] = _compute_midpoints(X[below % len(X), features], X[above % len(X), features])
        value = np.ldexp(mean.T, exponent)
        weight = np.maximum(weight / weight[tree_indices], TINY)  # Node t is the root of tree t.
        depths = np.arange(len(self.nodes)).repeat([len(level[0]) for level in self.nodes])
        order, ends = tree_indices.argsort(kind="stable"), np.bincount(tree_indices).cumsum().tolist()
        groups = ((order[start:end], int(depths[order[end - 1]])) for start, end in pairwise([0, *ends]))
        return [
            TreeArrays(feature[i], threshold[i], value[i], sizes[i], weight[i], d, uses_entropy)
            for i, d in groups
        ]


def _compute_midpoints(below: Floats, above: Floats) -> Floats:
    """Return the midpoints without overflow, or `below` where `below` and `above` are adjacent floats."""
    midpoints = below / 2 + above / 2
    return np.where((below <= midpoints) & (midpoints < above), midpoints, below)
