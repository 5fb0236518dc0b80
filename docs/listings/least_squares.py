import numpy as np


class LeastSquares:
    def fit(self, X, y):
        self.beta = self.solve_coefficients(self.build_design(X), np.asarray(y, float))
        return self

    def predict(self, X):
        return self.build_design(X) @ self.beta

    def build_design(self, X):
        return np.column_stack([np.ones(len(X)), X])

    def solve_coefficients(self, A, y):
        """Return the beta that minimises ||y - A beta||."""
        return np.linalg.lstsq(A, y)[0]
