import numpy as np


class Ridge:
    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def fit(self, X, y):
        # Centring leaves the intercept out of the penalty.
        self.x_mean, self.y_mean = self.compute_means(X, y)
        self.beta = self.solve_coefficients(X - self.x_mean, y - self.y_mean)
        return self

    def predict(self, X):
        return self.y_mean + (X - self.x_mean) @ self.beta

    def compute_means(self, X, y):
        return X.mean(axis=0), y.mean()

    def solve_coefficients(self, X, y):
        """Return the beta that minimises ||y - X beta||^2 + alpha ||beta||^2."""
        return np.linalg.solve(X.T @ X + self.alpha * np.eye(X.shape[1]), X.T @ y)
