"""CART by brute force, in exact arithmetic: every split of every feature, and each side's sum of squares."""

from fractions import Fraction
from itertools import pairwise

import numpy as np


class ExactCart:
    """Split costs in rational arithmetic. `responses` has a column for y, or one per class."""

    def __init__(self, X, responses, weights, min_samples_leaf=1):
        self.X = np.asarray(X, dtype=float)
        self.responses = [[Fraction(value) for value in row] for row in np.asarray(responses, dtype=float)]
        self.weights = [Fraction(weight) for weight in np.asarray(weights, dtype=float)]
        self.min_samples_leaf = min_samples_leaf
        self.root = np.flatnonzero(weights)

    def compute_mean(self, rows):
        total = sum(self.weights[i] for i in rows)
        return [
            sum(self.weights[i] * self.responses[i][k] for i in rows) / total
            for k in range(len(self.responses[0]))
        ]

    def compute_impurity(self, rows):
        mean = self.compute_mean(rows)
        return sum(
            self.weights[i] * (y - m) ** 2 for i in rows for y, m in zip(self.responses[i], mean, strict=True)
        )

    def split_rows(self, rows, feature, threshold):
        left = self.X[rows, feature] <= threshold
        return rows[left], rows[~left]

    def compute_costs(self, rows):
        """Return the children's total impurity for each allowed (feature, threshold) of `rows`."""
        costs = {}
        for feature, column in enumerate(self.X[rows].T):
            for below, above in pairwise(np.unique(column)):
                threshold = float((Fraction(below) + Fraction(above)) / 2)
                sides = self.split_rows(rows, feature, threshold)
                if min(map(len, sides)) >= self.min_samples_leaf:
                    costs[feature, threshold] = sum(map(self.compute_impurity, sides))
        return costs


def assert_is_cart(model, exact, *, exact_ties=True):
    """Assert that each node of `model` has the exact mean, and an optimal split if any split is allowed."""
    tree, pending = model.tree_, [(0, exact.root, 0)]
    while pending:
        node, rows, depth = pending.pop()
        largest = float(max(abs(y) for i in rows for y in exact.responses[i]))
        mean = [float(m) for m in exact.compute_mean(rows)]
        np.testing.assert_allclose(tree.value[node], mean, rtol=0, atol=2e-13 * largest)
        impurity = exact.compute_impurity(rows)
        costs = exact.compute_costs(rows) if impurity and depth != model.max_depth else {}
        assert (tree.left[node] != node) == bool(costs)
        if costs:
            split = tree.feature[node], tree.threshold[node]
            if exact_ties:
                optimal = [key for key, cost in costs.items() if cost == min(costs.values())]
                assert split == min((key for key in optimal if key[0] == split[0]), default=None)
            assert costs[split] - min(costs.values()) <= impurity / 10**12
            for child, side in enumerate(exact.split_rows(rows, *split), start=tree.left[node]):
                pending.append((child, side, depth + 1))
