"""Correct estimators of each kind: the listings, and variants of them with other valid conventions."""

import numpy as np

from docs.listings.adaboost import AdaBoost
from docs.listings.additive import Additive
from docs.listings.bagging import Bagging
from docs.listings.discriminant import LDA, QDA
from docs.listings.forest import Forest
from docs.listings.gradient_boosting import Boosting
from docs.listings.knn import KNN, KNNVote
from docs.listings.lasso import Lasso
from docs.listings.least_squares import LeastSquares
from docs.listings.logistic import LogisticRegression
from docs.listings.ridge import Ridge
from docs.listings.smoothing_spline import Spline
from docs.listings.tree import Tree


class NormalEquations(LeastSquares):
    def solve_coefficients(self, A, y):
        return np.linalg.solve(A.T @ A, A.T @ y)

    def score(self, X, y):
        return 1 - np.mean((y - self.predict(X)) ** 2) / np.var(y)


class KNNKeepingTies(KNN):
    def find_nearest(self, distances):
        return np.flatnonzero(distances <= np.sort(distances)[self.k - 1] + 1e-12)


class KNNRandomTies(KNN):
    tie_rng = np.random.default_rng(0)

    def find_nearest(self, distances):
        return np.lexsort([self.tie_rng.random(len(distances)), distances])[: self.k]


class KNNVoteLowestLabel(KNN):
    """Breaks a tied vote by the lowest label, and has no `predict_proba`."""

    def combine_responses(self, y):
        labels, counts = np.unique(y, return_counts=True)
        return labels[counts.argmax()]


class TruncatedPowerSpline:
    """The textbook's basis for natural cubic splines, and its ill-conditioned normal equations."""

    def __init__(self, lam):
        self.lam = lam

    def fit(self, X, y):
        self.knots = np.unique(X).astype(float)
        h = np.diff(self.knots)[:, None]
        left, right = self.compute_powers(self.knots[:-1], 1), self.compute_powers(self.knots[1:], 1)
        N, penalty = self.build_basis(X[:, 0]), np.zeros((len(self.knots), len(self.knots)))
        penalty[2:, 2:] = 6 * ((h * left).T @ (2 * left + right) + (h * right).T @ (left + 2 * right))
        self.theta = np.linalg.solve(N.T @ N + self.lam * penalty, N.T @ y)
        return self

    def predict(self, X):
        return self.build_basis(X[:, 0]) @ self.theta

    def build_basis(self, x):
        return np.column_stack([np.ones(len(x)), x, self.compute_powers(x, 3)])

    def compute_powers(self, x, power):
        ramps = (x[:, None] - self.knots).clip(0) ** power
        d = (ramps[:, :-1] - ramps[:, -1:]) / (self.knots[-1] - self.knots[:-1])
        return d[:, :-1] - d[:, -1:]


class TreeCuttingAtData(Tree):
    """Thresholds at the data, ties to the last column, and sums of squares in one pass."""

    def compute_threshold(self, below, above):
        return below

    def find_split(self, x, y, j):
        loss, j, threshold = super().find_split(x, y, j)
        return loss - 1e-13 * j * np.var(y), j, threshold

    def compute_losses(self, sides, y):
        return sides @ y**2 - (sides @ y) ** 2 / sides.sum(axis=1)


class RandomTieTree(Tree):
    """Breaks ties between splits with a generator that no seed controls."""

    tie_rng = np.random.default_rng(0)

    def compute_losses(self, sides, y):
        return super().compute_losses(sides, y) + 1e-9 * np.var(y) * self.tie_rng.random(len(sides))


class MinLeafTree(Tree):
    def compute_losses(self, sides, y):
        return np.where(sides.sum(axis=1) < 5, np.inf, super().compute_losses(sides, y))


class HistogramTree(MinLeafTree):
    """Maps each column to 32 quantile bins before growing."""

    def fit(self, X, y):
        edges = np.quantile(X, np.linspace(0, 1, 33), axis=0, method="lower").T
        return super().fit(np.transpose([e[e.searchsorted(x)] for e, x in zip(edges, X.T, strict=True)]), y)

    def compute_threshold(self, below, above):
        return below


class OpenBagging(Bagging):
    @property
    def estimators_samples_(self):
        return self.resamples


class ShallowBagging(OpenBagging):
    """Trees of limited depth, with a seed for each."""

    def create_generator(self):
        self.seeds = iter(range(self.random_state, self.random_state + self.n_estimators))

    def draw_resample(self, n):
        return np.random.RandomState(next(self.seeds)).choice(n, n)

    def create_member(self):
        return Tree(max_depth=3)


class RandomTieBagging(Bagging):
    def create_member(self):
        return RandomTieTree()


class MinLeafBagging(Bagging):
    def create_member(self):
        return MinLeafTree()


class OpenForest(OpenBagging, Forest):
    pass


class AdaBoostM1(AdaBoost):
    """Stumps by the Gini index, α without its half, and only the wrong rows reweighted."""

    def select_split(self, left, y, w):
        sums = [(side @ (w * y), side @ w + 1e-300) for side in (left, ~left)]
        cut = sum(signed**2 / total for signed, total in sums).argmax()
        return cut, *(1 if signed[cut] > 0 else -1 for signed, _ in sums)

    def compute_alpha(self, error):
        return np.log((1 - error) / error)

    def update_weights(self, w, alpha, margins):
        w = w * np.exp(alpha * (margins < 0))
        return w / w.sum()


class BoostingFromZero(Boosting):
    def compute_intercept(self, y):
        return 0


class HistogramBoosting(Boosting):
    def create_tree(self):
        return HistogramTree(self.max_depth)


class RandomTieBoosting(Boosting):
    def create_tree(self):
        return RandomTieTree(self.max_depth)


CORRECT = {
    "least-squares": [LeastSquares, NormalEquations],
    "ridge": [Ridge],
    "lasso": [Lasso],
    "logistic": [LogisticRegression],
    "lda": [LDA],
    "qda": [QDA],
    "knn-regressor": [KNN, KNNKeepingTies, KNNRandomTies],
    "knn-classifier": [KNNVote, KNNVoteLowestLabel],
    "smoothing-spline": [Spline, TruncatedPowerSpline],
    "additive": [Additive],
    "tree-regressor": [Tree, TreeCuttingAtData, RandomTieTree, MinLeafTree],
    "bagging": [Bagging, ShallowBagging, RandomTieBagging, MinLeafBagging],
    "forest": [Forest, OpenForest, RandomTieBagging],
    "adaboost": [AdaBoost, AdaBoostM1],
    "gradient-boosting": [Boosting, BoostingFromZero, HistogramBoosting, RandomTieBoosting],
}
