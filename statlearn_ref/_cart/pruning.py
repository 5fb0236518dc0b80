"""Subtrees of a grown tree: weakest-link (cost-complexity) pruning, and the best-first subtree."""

import heapq
from typing import NamedTuple

import numpy as np

from statlearn_ref._cart.level import Mask
from statlearn_ref._cart.nodes import TreeArrays, compute_split_gains
from statlearn_ref._utils.types import Floats


class PruningStep(NamedTuple):
    """The removal of `split_count` splits of total `gain`, from `node` down. `alpha` is their mean gain."""

    alpha: float
    node: int
    gain: float
    split_count: int


def compute_pruning_steps(tree: TreeArrays) -> list[PruningStep]:
    """Return the steps of weakest-link pruning, from the full `tree` to its root, by increasing alpha.

    A node's step absorbs each step below it whose alpha is not smaller, since the node is pruned first.
    """
    gains, exponent = _compute_node_gains(tree)
    with np.errstate(over="ignore"):
        gains = np.ldexp(gains, exponent)
    heaps: dict[int, list[PruningStep]] = {}  # The steps within each subtree, as a max-heap.
    for node in reversed(np.flatnonzero(tree.is_split).tolist()):
        left, gain, split_count = int(tree.left[node]), float(gains[node]), 1
        smaller, heap = sorted((heaps.pop(left, []), heaps.pop(left + 1, [])), key=len)
        for step in smaller:
            heapq.heappush_max(heap, step)
        while heap and heap[0].alpha >= gain / split_count:
            step = heapq.heappop_max(heap)
            gain, split_count = gain + step.gain, split_count + step.split_count
        heapq.heappush_max(heap, PruningStep(gain / split_count, node, gain, split_count))
        heaps[node] = heap
    return sorted(heaps.get(0, []))


def prune_weakest_links(tree: TreeArrays, ccp_alpha: float) -> TreeArrays:
    """Return the smallest subtree of `tree` that minimises impurity + `ccp_alpha` · leaves."""
    is_split = tree.is_split
    is_split[[step.node for step in compute_pruning_steps(tree) if step.alpha <= ccp_alpha]] = False
    return _extract_subtree(tree, is_split)


def select_best_first(tree: TreeArrays, max_leaf_count: int) -> TreeArrays:
    """Return the subtree of `tree` that splits the leaf of largest gain until it has `max_leaf_count`."""
    gains, can_split = _compute_node_gains(tree)[0], tree.is_split
    is_split = np.zeros_like(can_split)
    heap = [(-gains[0], 0)] if can_split[0] else []
    for _ in range(min(max_leaf_count - 1, int(can_split.sum()))):
        _, node = heapq.heappop(heap)
        is_split[node] = True
        for child in (int(tree.left[node]), int(tree.left[node]) + 1):
            if can_split[child]:
                heapq.heappush(heap, (-gains[child], child))
    return _extract_subtree(tree, is_split)


def _compute_node_gains(tree: TreeArrays) -> tuple[Floats, int]:
    """Return `compute_split_gains` for `tree` with one entry per node, which is 0 at a leaf."""
    gains = np.zeros(len(tree.left))
    gains[tree.is_split], exponent = compute_split_gains([tree])
    return gains, exponent


def _extract_subtree(tree: TreeArrays, is_split: Mask) -> TreeArrays:
    """Return the nodes of `tree` that are reachable from the root through nodes for which `is_split`."""
    levels = [np.zeros(1, dtype=np.intp)]
    while len(parents := levels[-1][is_split[levels[-1]]]):
        levels.append((tree.left[parents, None] + np.arange(2)).ravel())
    nodes = np.concatenate(levels)
    feature, threshold = np.where(is_split, tree.feature, 0), np.where(is_split, tree.threshold, np.inf)
    arrays = feature[nodes], threshold[nodes], tree.value[nodes], tree.n_rows[nodes], tree.weight[nodes]
    return TreeArrays(*arrays, len(levels) - 1, tree.uses_entropy)
