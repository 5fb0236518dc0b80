import numpy as np

from docs.listings.tree import Tree


class Boosting:
    """Gradient boosting for squared error: each tree is fitted to the residuals."""

    def __init__(self, n_estimators, learning_rate, max_depth):
        self.n_estimators, self.learning_rate = n_estimators, learning_rate
        self.max_depth = max_depth

    def fit(self, X, y):
        self.intercept, self.trees = self.compute_intercept(y), []
        fitted = np.full(len(y), self.intercept, dtype=float)
        for _ in range(self.n_estimators):
            tree = self.create_tree().fit(X, self.compute_residuals(y, fitted))
            self.trees.append(tree)
            fitted += self.get_step_size() * tree.predict(X)
        return self

    def staged_predict(self, X):
        steps = [self.learning_rate * tree.predict(X) for tree in self.trees]
        return self.intercept + np.cumsum(steps, axis=0)

    def predict(self, X):
        return self.intercept + self.learning_rate * sum(t.predict(X) for t in self.trees)

    def compute_intercept(self, y):
        return y.mean()

    def create_tree(self):
        return Tree(self.max_depth)

    def compute_residuals(self, y, fitted):
        return y - fitted

    def get_step_size(self):
        return self.learning_rate
