import numpy as np

from docs.listings.ridge import Ridge


class Lasso(Ridge):
    def solve_coefficients(self, X, y):
        """Minimise ||y - X beta||^2 / 2n + alpha ||beta||_1 by coordinate descent."""
        beta, residual = np.zeros(X.shape[1]), y.copy()
        squares = (X**2).sum(axis=0)
        for _ in range(10_000):
            previous = residual.copy()
            for j in np.flatnonzero(squares):
                residual += X[:, j] * beta[j]
                z = X[:, j] @ residual
                beta[j] = self.apply_threshold(z, len(y) * self.alpha) / squares[j]
                residual -= X[:, j] * beta[j]
            if abs(residual - previous).max() <= 1e-13 * abs(y).max():
                break
        return beta

    def apply_threshold(self, z, lam):
        return np.sign(z) * max(abs(z) - lam, 0)
