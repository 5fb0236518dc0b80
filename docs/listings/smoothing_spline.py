"""The cubic smoothing spline by Reinsch's algorithm."""

import numpy as np


class Spline:
    """Solves for the values `g` and second derivatives `gamma` at the knots."""

    def __init__(self, lam):
        self.lam = lam

    def fit(self, X, y):
        x, y = np.asarray(X, float)[:, 0], np.asarray(y, float)
        self.knots, counts, means = self.pool_ties(x, y)
        h = self.compute_gaps()
        # The roughness is gamma @ R @ gamma, where R @ gamma = Q.T @ g.
        slopes = np.diff(np.eye(len(self.knots)), axis=0) / h[:, None]
        Q = np.diff(slopes, axis=0).T
        R = np.diag(h[:-1] + h[1:]) / 3
        R += (np.diag(h[1:-1], 1) + np.diag(h[1:-1], -1)) / 6
        lam = self.get_penalty(len(y))
        self.g, gamma = self.solve_system(Q, R, counts, means, lam)
        self.gamma = np.r_[0, gamma, 0]
        return self

    def predict(self, X):
        x, t = np.asarray(X, float)[:, 0], self.knots
        clipped = self.clip_to_knots(x)
        k = np.searchsorted(t, clipped).clip(1, len(t) - 1)
        a, b, h = clipped - t[k - 1], t[k] - clipped, t[k] - t[k - 1]
        (g0, g1), (c0, c1) = self.g[[k - 1, k]], self.gamma[[k - 1, k]]
        cubic = a * b / 6 * ((1 + a / h) * c1 + (1 + b / h) * c0)
        # Beyond the knots the spline is linear.
        slope = (g1 - g0) / h + np.where(x < clipped, -c1, c0) * h / 6
        return (a * g1 + b * g0) / h - cubic + slope * (x - clipped)

    def pool_ties(self, x, y):
        knots, index, counts = np.unique(x, return_inverse=True, return_counts=True)
        return knots, counts, np.bincount(index, y) / counts

    def compute_gaps(self):
        return np.diff(self.knots)

    def get_penalty(self, row_count):
        return self.lam

    def solve_system(self, Q, R, w, y, lam):
        gamma = np.linalg.solve(R + lam * Q.T @ (Q / w[:, None]), Q.T @ y)
        return y - lam * Q @ gamma / w, gamma

    def clip_to_knots(self, x):
        return x.clip(self.knots[0], self.knots[-1])
