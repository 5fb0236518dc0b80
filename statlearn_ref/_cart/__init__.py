"""Exact CART, grown breadth-first with segmented array operations.

The rows of all nodes at one depth are concatenated into one array, a segment per node, so each step of the
textbook algorithm is one NumPy call per depth instead of one per node. In reading order:

- `columns`: presorts each feature.
- `level`: the nodes at one depth, their means and their residuals.
- `search`: the best split of each node, from prefix sums of the residuals.
- `histogram`: the same splits without a sort, which is faster if the features have few distinct values.
- `grow`: the loop over depths. `TreeGrower.grow_trees` is the entry point for fitting.
- `nodes`: the array representation of fitted trees, their traversal and their feature importances.
- `pruning`: subtrees of a fitted tree, by cost-complexity or by number of leaves.
"""
