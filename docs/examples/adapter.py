"""SciPy's smoothing spline, in the form that `statlearn audit` calls."""

import numpy as np
from scipy.interpolate import make_smoothing_spline


class ScipySpline:
    def __init__(self, lam):
        self.lam = lam

    def fit(self, X, y):
        order = np.argsort(X[:, 0])  # SciPy requires a sorted 1-D x.
        self.spline = make_smoothing_spline(X[order, 0], y[order], lam=self.lam)
        return self

    def predict(self, X):
        return self.spline(X[:, 0])
