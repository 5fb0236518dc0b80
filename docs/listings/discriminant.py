import numpy as np
from scipy.special import softmax


class QDA:
    def __init__(self, priors=None):
        self.priors = priors

    def fit(self, X, y):
        self.classes_, counts = np.unique(y, return_counts=True)
        self.pi = counts / len(y) if self.priors is None else self.priors
        groups = [X[y == label] for label in self.classes_]
        self.mu = [rows.mean(axis=0) for rows in groups]
        residuals = [rows - rows.mean(axis=0) for rows in groups]
        self.sigma = self.estimate_covariances(residuals)
        return self

    def predict_proba(self, X):
        scores = [self.compute_discriminant(X, k) for k in range(len(self.pi))]
        return softmax(scores, axis=0).T

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def compute_discriminant(self, X, k):
        D, sigma = X - self.mu[k], self.sigma[k]
        distances = (D @ np.linalg.inv(sigma) * D).sum(axis=1)
        return np.log(self.pi[k]) - (distances + np.linalg.slogdet(sigma)[1]) / 2

    def estimate_covariances(self, residuals):
        return [R.T @ R / (len(R) - 1) for R in residuals]


class LDA(QDA):
    def estimate_covariances(self, residuals):
        R, K = np.vstack(residuals), len(residuals)
        return [R.T @ R / (len(R) - K)] * K
