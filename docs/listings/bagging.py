import numpy as np

from docs.listings.tree import Tree


class Bagging:
    """The mean of trees that are each fitted to a bootstrap resample."""

    def __init__(self, n_estimators, random_state):
        self.n_estimators, self.random_state = n_estimators, random_state

    def fit(self, X, y):
        self.rng = self.create_generator()
        self.resamples = [self.draw_resample(len(y)) for _ in range(self.n_estimators)]
        self.members = [self.fit_member(X, y, rows) for rows in self.resamples]
        return self

    def predict(self, X):
        return self.aggregate_predictions(np.array([m.predict(X) for m in self.members]))

    def create_generator(self):
        return np.random.default_rng(self.random_state)

    def draw_resample(self, n):
        return self.rng.integers(n, size=n)

    def fit_member(self, X, y, rows):
        return self.create_member().fit(X[rows], y[rows])

    def create_member(self):
        return Tree()

    def aggregate_predictions(self, predictions):
        return predictions.mean(axis=0)
