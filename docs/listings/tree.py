import numpy as np


class Tree:
    """A regression tree. A node is a leaf's value, or (feature, threshold, left, right)."""

    def __init__(self, max_depth=np.inf):
        self.max_depth = max_depth

    def fit(self, X, y):
        self.root = self.grow_node(np.asarray(X, float), np.asarray(y, float), 0)
        return self

    def predict(self, X):
        return np.array([self.predict_row(self.root, x) for x in X])

    def grow_node(self, X, y, depth):
        features = [] if self.is_leaf(y, depth) else self.select_features(X)
        splits = [self.find_split(X[:, j], y, j) for j in features]
        loss, j, threshold = min(splits, default=(np.inf, 0, 0))
        if loss == np.inf:
            return self.compute_leaf_value(y)
        left = X[:, j] <= threshold
        children = [self.grow_node(X[side], y[side], depth + 1) for side in (left, ~left)]
        return j, threshold, *children

    def find_split(self, x, y, j):
        values = np.unique(x)
        if len(values) < 2:
            return np.inf, j, 0
        left = x <= values[:-1, None]  # One mask for each candidate threshold.
        losses = self.compute_losses(left, y) + self.compute_losses(~left, y)
        best = losses.argmin()
        return losses[best], j, self.compute_threshold(values[best], values[best + 1])

    def predict_row(self, node, x):
        while isinstance(node, tuple):
            j, threshold, left, right = node
            node = left if x[j] <= threshold else right
        return node

    def is_leaf(self, y, depth):
        return depth >= self.max_depth or (y == y[0]).all()

    def select_features(self, X):
        return range(X.shape[1])

    def compute_losses(self, masks, y):
        means = masks @ y / masks.sum(axis=1)
        return (masks * (y - means[:, None]) ** 2).sum(axis=1)

    def compute_threshold(self, below, above):
        return (below + above) / 2

    def compute_leaf_value(self, y):
        return y.mean()
