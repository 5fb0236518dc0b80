"""Fitted trees as arrays, their vectorised traversal, and their mean decrease in impurity."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr

from statlearn_ref._cart.level import TINY, Mask, normalize_exponent
from statlearn_ref._utils.types import Floats, Indices

BATCH_SIZE = 2**15  # Pairs of a tree and a row traversed at a time, which bounds the memory.
COMPACTION_INTERVAL = 5  # Steps of a traversal between removals of the rows that have reached a leaf.


class TreeArrays:
    """A binary tree with one array entry per node, numbered breadth-first from the root, 0.

    Attributes:
        feature: The column that each node tests.
        threshold: A row goes left if its value is at most this. It is infinite at a leaf.
        left: The left child; the right child is the next node. A leaf is its own left child.
        value: Each node's mean response or class proportions, of shape (nodes, 1 or classes).
        n_rows: The number of training rows in each node.
        weight: Their fraction of the training weight.
        depth: The number of splits on the longest path.
        uses_entropy: Whether the impurity is entropy, in bits, and not variance or the Gini index.
    """

    def __init__(
        self,
        feature: Indices,
        threshold: Floats,
        value: Floats,
        n_rows: Indices,
        weight: Floats,
        depth: int,
        uses_entropy: bool,
    ) -> None:
        self.feature, self.threshold, self.value = feature, threshold, value
        self.n_rows, self.weight, self.depth, self.uses_entropy = n_rows, weight, depth, uses_entropy
        self.left = np.arange(len(feature))
        self.left[self.is_split] = np.arange(1, len(feature), 2)

    @property
    def is_split(self) -> Mask:
        """Whether each node has children."""
        return self.threshold < np.inf

    def find_leaves(self, X: Floats) -> Indices:
        """Return the index of the leaf that contains each row of `X`."""
        return _find_leaves(self, np.zeros(1, dtype=np.intp), X).ravel()


class PackedTrees:
    """The concatenated arrays of `trees`, for traversal in batches. `to_output` maps the node values."""

    def __init__(self, trees: Sequence[TreeArrays], to_output: Callable[[Floats], NDArray[Any]]) -> None:
        sizes = np.array([len(tree.left) for tree in trees])
        self.roots = sizes.cumsum() - sizes
        self.outputs = to_output(np.concatenate([tree.value for tree in trees]))
        self.depth = max(tree.depth for tree in trees)
        self.feature = np.concatenate([tree.feature for tree in trees])
        self.threshold = np.concatenate([tree.threshold for tree in trees])
        self.left = np.concatenate([tree.left for tree in trees]) + self.roots.repeat(sizes)

    def iter_outputs(self, X: Floats) -> Iterator[NDArray[Any]]:
        """Yield the leaf outputs for `X` in batches of trees, each of shape (trees, rows, ...)."""
        X = np.asarray(X, order="F" if _is_branchless_faster(self, X) else "C")
        step = max(1, BATCH_SIZE // len(X))
        for start in range(0, len(self.roots), step):
            yield self.outputs.take(_find_leaves(self, self.roots[start : start + step], X), axis=0)


def _find_leaves(trees: TreeArrays | PackedTrees, roots: Indices, X: Floats) -> Indices:
    """Return the leaf that each row of `X` reaches from each of `roots`, of shape (roots, rows)."""
    if not _is_branchless_faster(trees, X):
        return _traverse_trees(trees, roots, X)
    offsets = np.empty((len(roots), len(X)), dtype=np.intp)
    for index, root in enumerate(roots.tolist()):
        offsets[index] = _evaluate_branchless(trees, root, root, X)
    return offsets + roots[:, None]


def _is_branchless_faster(trees: TreeArrays | PackedTrees, X: Floats) -> bool:
    """Return whether `trees` are shallow enough that testing every split on all of `X` beats a traversal."""
    return trees.depth <= 5 and len(X) >= 256 << trees.depth


def _evaluate_branchless(
    trees: TreeArrays | PackedTrees, root: int, node: int, X: Floats
) -> NDArray[np.int8] | int:
    """Return the leaf that each row of `X` reaches from `node`, as a one-byte offset from `root`."""
    child = int(trees.left[node])
    if child == node:
        return node - root
    left, right = _evaluate_branchless(trees, root, child, X), _evaluate_branchless(trees, root, child + 1, X)
    goes_right: NDArray[np.int8] = (X[:, trees.feature[node]] > trees.threshold[node]).view(np.int8)
    return left + goes_right * (right - left)


def _traverse_trees(trees: TreeArrays | PackedTrees, roots: Indices, X: Floats) -> Indices:
    """Return the leaves of `_find_leaves` by moving all rows down one level at a time."""
    values, nodes = X.ravel(), roots.repeat(len(X))
    row_offsets = np.arange(0, X.size, X.shape[1])[None].repeat(len(roots), axis=0).ravel()
    leaves, active, thresholds = np.empty_like(nodes), np.arange(len(nodes)), trees.threshold.take(nodes)
    while len(nodes):
        for _ in range(min(trees.depth, COMPACTION_INTERVAL)):
            entries = trees.feature.take(nodes)
            entries += row_offsets
            nodes = trees.left.take(nodes)
            nodes += values.take(entries) > thresholds
            thresholds = trees.threshold.take(nodes)
        leaves[active] = nodes
        internal = (thresholds < np.inf).nonzero()[0]
        nodes, thresholds = nodes.take(internal), thresholds.take(internal)
        row_offsets, active = row_offsets.take(internal), active.take(internal)
    return leaves.reshape(len(roots), len(X))


def compute_split_gains(trees: Sequence[TreeArrays]) -> tuple[Floats, int]:
    """Return (gains, e), where gains · 2**e is the decrease in mean impurity from each split of `trees`."""
    # After the root, a tree's nodes are pairs of siblings, one pair per split.
    weight = np.concatenate([tree.weight[1:] for tree in trees])[:, None]
    value = np.concatenate([tree.value[1:] for tree in trees])
    if not len(value):
        return np.zeros(0), 0
    left, right = weight[::2], weight[1::2]
    if trees[0].uses_entropy:  # A split gains each child's weight times its divergence from the parent.
        parent = np.maximum((left * value[::2] + right * value[1::2]) / (left + right), TINY)
        gains = left * rel_entr(value[::2], parent) + right * rel_entr(value[1::2], parent)
        return np.maximum(gains.sum(axis=1), 0) / np.log(2), 0
    # A split gains W_left · W_right / W times the squared distance between its two means.
    value, exponent = normalize_exponent(value)
    return (left / (left + right) * right * np.square(value[::2] - value[1::2])).sum(axis=1), 2 * exponent


def compute_importances(trees: Sequence[TreeArrays], feature_count: int) -> Floats:
    """Return each feature's fraction of the decrease in impurity, over all splits of `trees`."""
    features = np.concatenate([tree.feature[tree.is_split] for tree in trees])
    gains, _ = compute_split_gains(trees)
    return np.asarray(np.bincount(features, gains / (gains.sum() or 1), feature_count), dtype=np.float64)
