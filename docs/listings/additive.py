"""An additive model of cubic smoothing splines, fitted by backfitting."""

import numpy as np

from docs.listings.smoothing_spline import Spline


class Additive:
    smoother, max_sweeps, tol = Spline, 100, 1e-4

    def __init__(self, lam):
        self.lam = lam

    def fit(self, X, y):
        self.intercept, self.terms = y.mean(), [None] * X.shape[1]
        fitted = np.zeros(X.shape)  # Column j is term j at the training rows.
        for _ in range(self.max_sweeps):
            previous = fitted.copy()
            for j in range(X.shape[1]):
                residual = self.compute_partial_residual(y - self.intercept, fitted, j)
                self.terms[j] = self.smoother(self.lam).fit(X[:, [j]], residual)
                fitted[:, j] = self.terms[j].predict(X[:, [j]])
            if abs(fitted - previous).max() <= self.tol * abs(fitted).max():
                break
        return self

    def predict(self, X):
        values = [term.predict(X[:, [j]]) for j, term in enumerate(self.terms)]
        return self.intercept + sum(values)

    def compute_partial_residual(self, y, fitted, j):
        return y - fitted.sum(axis=1) + fitted[:, j]
