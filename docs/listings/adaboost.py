import numpy as np


class AdaBoost:
    """Two-class AdaBoost. A stump is (feature, threshold, left vote, right vote)."""

    def __init__(self, n_estimators):
        self.n_estimators = n_estimators

    def fit(self, X, y):
        self.classes, signs = self.encode_labels(y)
        w, self.stumps = np.full(len(y), 1 / len(y)), []
        for _ in range(self.n_estimators):
            stump = self.fit_stump(X, signs, w)
            votes = self.predict_stump(stump, X)
            error = np.clip(self.compute_error(votes != signs, w), 1e-12, 1 - 1e-12)
            alpha = self.compute_alpha(error)
            self.stumps.append((alpha, stump))
            w = self.update_weights(w, alpha, votes * signs)
        return self

    def decision_function(self, X):
        return sum(alpha * self.predict_stump(stump, X) for alpha, stump in self.stumps)

    def predict(self, X):
        return self.classes[(self.decision_function(X) > 0).astype(int)]

    def encode_labels(self, y):
        classes = np.unique(y)
        return classes, np.where(y == classes[1], 1, -1)

    def fit_stump(self, X, y, w):
        splits = [(j, value) for j in range(X.shape[1]) for value in np.unique(X[:, j])]
        left = np.array([X[:, j] <= threshold for j, threshold in splits])
        best, left_vote, right_vote = self.select_split(left, y, w)
        return *splits[best], left_vote, right_vote

    def select_split(self, left, y, w):
        edges = np.where(left, -1, 1) @ (w * y)  # 1 − 2 × the weighted error.
        best = np.abs(edges).argmax()
        return (best, -1, 1) if edges[best] >= 0 else (best, 1, -1)

    def predict_stump(self, stump, X):
        j, threshold, left_vote, right_vote = stump
        return np.where(X[:, j] <= threshold, left_vote, right_vote)

    def compute_error(self, misclassified, w):
        return w[misclassified].sum()

    def compute_alpha(self, error):
        return np.log((1 - error) / error) / 2

    def update_weights(self, w, alpha, margins):
        w = w * np.exp(-alpha * margins)
        return w / w.sum()
