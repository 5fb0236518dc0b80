import numpy as np
from scipy.special import expit


class LogisticRegression:
    def fit(self, X, y):
        self.classes_, y = np.unique(y, return_inverse=True)
        A = self.build_design(X)
        self.beta = np.zeros(A.shape[1])
        for _ in range(25):
            self.beta += self.compute_newton_step(A, y, expit(A @ self.beta))
        return self

    def predict_proba(self, X):
        p = expit(self.build_design(X) @ self.beta)
        return np.column_stack([1 - p, p])

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def build_design(self, X):
        return np.column_stack([np.ones(len(X)), X])

    def compute_newton_step(self, A, y, p):
        gradient, hessian = A.T @ (y - p), -(A.T * p * (1 - p)) @ A
        return np.linalg.solve(-hessian, gradient)
