import numpy as np


class KNN:
    def __init__(self, n_neighbors):
        self.k = n_neighbors

    def fit(self, X, y):
        self.X, self.y = np.array(X, float), np.array(y)
        return self

    def predict(self, X):
        return np.array([self.combine_responses(y) for y in self.get_responses(X)])

    def get_responses(self, X):
        """Return the neighbours' y for each row of X, nearest first."""
        return [self.y[self.find_nearest(self.compute_distances(x))] for x in X]

    def compute_distances(self, x):
        return np.sqrt(((self.X - x) ** 2).sum(axis=1))

    def find_nearest(self, distances):
        return np.argsort(distances, kind="stable")[: self.k]

    def combine_responses(self, y):
        return y.mean()


class KNNVote(KNN):
    def predict_proba(self, X):
        votes = np.array(self.get_responses(X))
        return (votes[:, :, None] == np.unique(self.y)).mean(axis=1)

    def combine_responses(self, y):
        """Return the most common label in y. A tie goes to the nearer neighbour."""
        return max(y, key=list(y).count)
