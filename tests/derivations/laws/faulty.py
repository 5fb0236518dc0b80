"""Estimators with one realistic fault each, and the law that should catch it."""

import numpy as np

from docs.listings.adaboost import AdaBoost
from docs.listings.additive import Additive
from docs.listings.bagging import Bagging
from docs.listings.discriminant import LDA, QDA
from docs.listings.forest import RandomTree
from docs.listings.gradient_boosting import Boosting
from docs.listings.knn import KNN, KNNVote
from docs.listings.lasso import Lasso
from docs.listings.least_squares import LeastSquares
from docs.listings.logistic import LogisticRegression
from docs.listings.ridge import Ridge
from docs.listings.smoothing_spline import Spline
from docs.listings.tree import Tree
from tests.derivations.laws import plain

FAULTY = []


def register_fault(kind, law):
    def register_estimator(estimator):
        FAULTY.append((kind, law, estimator))
        return estimator

    return register_estimator


# Least squares


@register_fault("least-squares", "normal-equations")
class NoIntercept(LeastSquares):
    def build_design(self, X):
        return X


@register_fault("least-squares", "normal-equations")
class SmallRidge(LeastSquares):
    def solve_coefficients(self, A, y):
        return np.linalg.solve(A.T @ A + 1e-2 * np.eye(A.shape[1]), A.T @ y)


@register_fault("least-squares", "column-units")
class Jitter(LeastSquares):
    def solve_coefficients(self, A, y):
        return np.linalg.solve(A.T @ A + 1e-8 * np.eye(A.shape[1]), A.T @ y)


@register_fault("least-squares", "column-units")
class TruncatedSVD(LeastSquares):
    def solve_coefficients(self, A, y):
        return np.linalg.lstsq(A, y, rcond=1e-7)[0]


@register_fault("least-squares", "normal-equations")
class OneColumnAtATime(LeastSquares):
    def solve_coefficients(self, A, y):
        X = A[:, 1:] - A[:, 1:].mean(axis=0)
        slopes = X.T @ y / (X**2).sum(axis=0)
        return np.r_[y.mean() - A[:, 1:].mean(axis=0) @ slopes, slopes]


@register_fault("least-squares", "normal-equations")
class MixedDenominators(LeastSquares):
    def solve_coefficients(self, A, y):
        X = A[:, 1:]
        slopes = np.linalg.solve(np.atleast_2d(np.cov(X.T, bias=True)), np.cov(X.T, y)[-1, :-1])
        return np.r_[y.mean() - X.mean(axis=0) @ slopes, slopes]


@register_fault("least-squares", "normal-equations")
class FirstThousandRows(LeastSquares):
    def solve_coefficients(self, A, y):
        return super().solve_coefficients(A[:1000], y[:1000])


@register_fault("least-squares", "normal-equations")
class ClippedToRange(LeastSquares):
    def fit(self, X, y):
        self.range = y.min(), y.max()
        return super().fit(X, y)

    def predict(self, X):
        return super().predict(X).clip(*self.range)


@register_fault("least-squares", "protocol")
class CentresInPlace(LeastSquares):
    def fit(self, X, y):
        self.centre = X.mean(axis=0)
        X -= self.centre
        return super().fit(X, y)

    def predict(self, X):
        return super().predict(X - self.centre)


@register_fault("least-squares", "r-squared")
class UncentredScore(LeastSquares):
    def score(self, X, y):
        return 1 - np.sum((y - self.predict(X)) ** 2) / np.sum(y**2)


# Nearest neighbours


@register_fault("knn-regressor", "knn-variance")
class OneTooMany(KNN):
    def find_nearest(self, distances):
        return np.argsort(distances)[: self.k + 1]


@register_fault("knn-regressor", "knn-test-mse")
class OneTooFew(KNN):
    def find_nearest(self, distances):
        return np.argsort(distances)[: max(1, self.k - 1)]


@register_fault("knn-regressor", "knn-one-neighbour")
class SkipsItself(KNN):
    def compute_distances(self, x):
        return np.where(super().compute_distances(x) == 0, 1e300, super().compute_distances(x))


@register_fault("knn-regressor", "knn-bias")
class Manhattan(KNN):
    def compute_distances(self, x):
        return np.abs(self.X - x).sum(axis=1)


@register_fault("knn-regressor", "knn-bias")
class Standardised(KNN):
    def compute_distances(self, x):
        return (((self.X - x) / (self.X.std(axis=0) + 1e-12)) ** 2).sum(axis=1)


@register_fault("knn-regressor", "knn-all-neighbours")
class MedianOfNeighbours(KNN):
    def combine_responses(self, y):
        return np.median(y)


@register_fault("knn-regressor", "x-origin")
class ExpandedSquare(KNN):
    def compute_distances(self, x):
        return (self.X**2).sum(axis=1) - 2 * self.X @ x + x @ x


@register_fault("knn-regressor", "knn-ties")
class DropsRepeatedRows(KNN):
    def fit(self, X, y):
        rows = np.unique(X, axis=0, return_index=True)[1]
        return super().fit(X[rows], y[rows])


@register_fault("knn-regressor", "knn-ties")
class TiesSummedOverK(plain.KNNKeepingTies):
    def combine_responses(self, y):
        return y.sum() / self.k


@register_fault("knn-regressor", "integer-input")
class OutputLikeY(KNN):
    def predict(self, X):
        return super().predict(X).astype(self.y.dtype)


@register_fault("knn-regressor", "one-at-a-time")
class LosesLastBatch(KNN):
    def predict(self, X):
        done = len(X) // 256 * 256 or len(X)
        return np.r_[super().predict(X[:done]), np.zeros(len(X) - done)]


@register_fault("knn-regressor", "no-memory")
class AppendsOnRefit(KNN):
    def fit(self, X, y):
        if hasattr(self, "X"):
            X, y = np.vstack([self.X, X]), np.r_[self.y, y]
        return super().fit(X, y)


@register_fault("knn-classifier", "knn-vote")
class VotesOneTooMany(OneTooMany, KNNVote):
    pass


@register_fault("knn-classifier", "knn-vote")
class Chebyshev(plain.KNNVoteLowestLabel):
    def compute_distances(self, x):
        return np.abs(self.X - x).max(axis=1)


@register_fault("knn-classifier", "knn-vote")
class MedianLabel(KNN):
    def combine_responses(self, y):
        return np.sort(y)[len(y) // 2]


@register_fault("knn-classifier", "knn-vote")
class VotesByDistance(KNN):
    def predict(self, X):
        def select_label(distances):
            rows = self.find_nearest(distances)
            return max(set(self.y[rows]), key=lambda c: (self.y[rows] == c) @ (1 / (distances[rows] + 1e-9)))

        return np.array([select_label(self.compute_distances(x)) for x in X])


@register_fault("knn-classifier", "label-numbers")
class ReturnsClassIndex(KNNVote):
    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


@register_fault("knn-classifier", "knn-class-probability")
class SmoothedShares(KNNVote):
    def predict_proba(self, X):
        counts = super().predict_proba(X) * self.k + 1
        return counts / counts.sum(axis=1, keepdims=True)


# Splines and additive models


@register_fault("smoothing-spline", "spline-solution")
class PenaltyTimesN(Spline):
    def get_penalty(self, n):
        return self.lam * n


@register_fault("smoothing-spline", "spline-degrees-of-freedom")
class HalfPenalty(Spline):
    def get_penalty(self, n):
        return self.lam / 2


@register_fault("smoothing-spline", "x-units")
class UnitInterval(Spline):
    def get_penalty(self, n):
        return self.lam * np.ptp(self.knots) ** 3


@register_fault("smoothing-spline", "spline-solution")
class EvenGaps(Spline):
    def compute_gaps(self):
        return np.full(len(self.knots) - 1, np.diff(self.knots).mean())


@register_fault("smoothing-spline", "spline-beyond-knots")
class CubicTails(Spline):
    def clip_to_knots(self, x):
        return x


@register_fault("smoothing-spline", "spline-beyond-knots")
class FlatTails(Spline):
    def predict(self, X):
        return super().predict(self.clip_to_knots(X))


@register_fault("smoothing-spline", "spline-between-knots")
class LinearInterpolation(Spline):
    def predict(self, X):
        x = X[:, 0]
        return np.where(x == self.clip_to_knots(x), np.interp(x, self.knots, self.g), super().predict(X))


@register_fault("smoothing-spline", "spline-tied-x")
class ForgetsCounts(Spline):
    def pool_ties(self, x, y):
        knots, counts, means = super().pool_ties(x, y)
        return knots, np.ones_like(counts), means


@register_fault("smoothing-spline", "row-order")
class SortsOnlyX(Spline):
    def pool_ties(self, x, y):
        return super().pool_ties(np.sort(x), y)


@register_fault("smoothing-spline", "spline-limit-m2")
class PenalisedLine(Spline):
    def solve_system(self, Q, R, w, y, lam):
        g = np.linalg.solve(np.diag(w + lam * 1e-12) + lam * Q @ np.linalg.solve(R, Q.T), w * y)
        return g, np.linalg.solve(R, Q.T @ g)


@register_fault("smoothing-spline", "spline-interpolates")
class LeastPenalty(Spline):
    def get_penalty(self, n):
        return max(self.lam, 0.01)


@register_fault("additive", "backfitting-descent")
class OneSweep(Additive):
    max_sweeps = 1


@register_fault("additive", "additive-solution")
class ThreeSweeps(Additive):
    max_sweeps = 3


@register_fault("additive", "additive-linear")
class MarginalFits(Additive):
    def compute_partial_residual(self, y, parts, j):
        return y


@register_fault("additive", "additive-solution")
class TermsTimesN(Additive):
    smoother = PenaltyTimesN


@register_fault("additive", "additive-solution")
class TermsForgetCounts(Additive):
    smoother, max_sweeps = ForgetsCounts, 20


@register_fault("additive", "additive-solution")
class TermsWithFlatTails(Additive):
    smoother = FlatTails


@register_fault("additive", "additive-linear")
class LosesIntercept(Additive):
    def predict(self, X):
        return super().predict(X) - self.intercept


# Trees


@register_fault("tree-regressor", "tree-leaf-means")
class MedianLeaves(Tree):
    def compute_leaf_value(self, y):
        return np.median(y)


@register_fault("tree-regressor", "tree-best-splits")
class OneLevelTooDeep(Tree):
    def is_leaf(self, y, depth):
        return super().is_leaf(y, depth - 1)


@register_fault("tree-regressor", "tree-best-splits")
class UnweightedVariances(Tree):
    def compute_losses(self, sides, y):
        return super().compute_losses(sides, y) / sides.sum(axis=1)


@register_fault("tree-regressor", "tree-best-splits")
class AbsoluteLoss(Tree):
    def compute_losses(self, sides, y):
        return (sides * np.abs(y - (sides @ y / sides.sum(axis=1))[:, None])).sum(axis=1)


@register_fault("tree-regressor", "tree-best-splits")
class MissesLastColumn(Tree):
    def select_features(self, X):
        return range(max(1, X.shape[1] - 1))


@register_fault("tree-regressor", "tree-full-depth")
class KeepsPairs(Tree):
    def is_leaf(self, y, depth):
        return len(y) <= 2 or super().is_leaf(y, depth)


@register_fault("tree-regressor", "tree-best-splits")
class Binned(plain.TreeCuttingAtData):
    def find_split(self, x, y, j):
        edges = np.unique(np.quantile(x, np.linspace(0, 1, 33), method="lower"))
        return super().find_split(edges[edges.searchsorted(x)], y, j)


@register_fault("tree-regressor", "x-origin")
class SinglePrecision(Tree):
    def fit(self, X, y):
        return super().fit(X.astype(np.float32), y)


@register_fault("tree-regressor", "y-units")
class AbsolutePurity(Tree):
    def is_leaf(self, y, depth):
        return np.var(y) < 1e-7 or super().is_leaf(y, depth)


# Bagging and forests


@register_fault("bagging", "bootstrap-inclusion")
class WithoutReplacement(Bagging):
    def draw_resample(self, n):
        return self.rng.permutation(n)


@register_fault("bagging", "bootstrap-inclusion")
class NeverTheLastRow(Bagging):
    def draw_resample(self, n):
        return self.rng.integers(max(1, n - 1), size=n)


@register_fault("bagging", "bagging-mean")
class SmallerResamples(Bagging):
    def draw_resample(self, n):
        return self.rng.integers(n, size=max(1, int(0.8 * n)))


@register_fault("bagging", "bagging-mean")
class DropsRepeats(Bagging):
    def draw_resample(self, n):
        return np.unique(super().draw_resample(n))


@register_fault("bagging", "bagging-variance")
class ReseededEachTime(Bagging):
    def draw_resample(self, n):
        return self.create_generator().integers(n, size=n)


@register_fault("bagging", "bagging-mean")
class MedianOfMembers(Bagging):
    def aggregate_predictions(self, predictions):
        return np.median(predictions, axis=0)


@register_fault("bagging", "bagging-bias")
class SumsWithoutDividing(Bagging):
    def aggregate_predictions(self, predictions):
        return predictions.sum(axis=0)


@register_fault("bagging", "average-beats-members")
class ReportsOtherSamples(Bagging):
    @property
    def estimators_samples_(self):
        return [self.draw_resample(len(rows)) for rows in self.resamples]


@register_fault("bagging", "bagging-whole-rows")
class ResamplesOnlyX(Bagging):
    def fit_member(self, X, y, rows):
        return self.create_member().fit(X[rows], y[self.draw_resample(len(y))])


@register_fault("bagging", "no-memory")
class IgnoresSeed(Bagging):
    shared = np.random.default_rng(0)

    def create_generator(self):
        return self.shared


@register_fault("bagging", "bagging-all-columns")
class BaggingWithColumnDraws(plain.OpenForest):
    pass


@register_fault("forest", "bagging-best-splits")
class ForestByUnweightedVariances(plain.OpenForest):
    criterion = UnweightedVariances

    def create_member(self):
        tree = super().create_member()
        tree.compute_losses = self.criterion().compute_losses
        return tree


@register_fault("forest", "bagging-best-splits")
class ForestByAbsoluteLoss(ForestByUnweightedVariances):
    criterion = AbsoluteLoss


@register_fault("bagging", "bagging-best-splits")
class BaggingByAbsoluteLoss(Bagging):
    def create_member(self):
        return AbsoluteLoss(max_depth=3)


@register_fault("forest", "no-memory")
class UnseededColumns(plain.OpenForest):
    def fit_member(self, X, y, rows):
        return RandomTree(IgnoresSeed.shared).fit(X[rows], y[rows])


@register_fault("forest", "forest-some-columns")
class AlwaysTheFirstColumns(plain.OpenForest):
    def create_member(self):
        tree = super().create_member()
        tree.select_features = lambda X: range(max(1, X.shape[1] // 2))
        return tree


@register_fault("forest", "forest-fresh-columns")
class ColumnsOncePerTree(plain.OpenForest):
    def fit_member(self, X, y, rows):
        tree = self.create_member()
        drawn = tree.select_features(X)
        tree.select_features = lambda X: drawn
        return tree.fit(X[rows], y[rows])


@register_fault("forest", "bagging-variance")
class NoResampling(plain.OpenForest):
    def draw_resample(self, n):
        return np.arange(n)


@register_fault("forest", "bagging-members")
class PredictsFromOtherColumns(plain.OpenForest):
    def predict(self, X):
        return super().predict(X[:, ::-1])


@register_fault("forest", "bagging-left-out")
class IgnoresResample(plain.OpenForest):
    def fit_member(self, X, y, rows):
        return self.create_member().fit(X, y)


# Boosting


@register_fault("adaboost", "adaboost-rounds")
class AlphaWithoutLog(AdaBoost):
    def compute_alpha(self, error):
        return min((1 - error) / error / 2, 50)


@register_fault("adaboost", "adaboost-rounds")
class AlphaWithoutHalf(AdaBoost):
    compute_alpha = plain.AdaBoostM1.compute_alpha


@register_fault("adaboost", "adaboost-rounds")
class HalfTheReweighting(AdaBoost):
    update_weights = plain.AdaBoostM1.update_weights


@register_fault("adaboost", "adaboost-rounds")
class Unnormalised(AdaBoost):
    def update_weights(self, w, alpha, margins):
        return w * np.exp(-alpha * margins)


@register_fault("adaboost", "adaboost-rounds")
class ReweightsBackwards(AdaBoost):
    def update_weights(self, w, alpha, margins):
        return super().update_weights(w, -alpha, margins)


@register_fault("adaboost", "adaboost-weight")
class UnweightedError(AdaBoost):
    def compute_error(self, wrong, w):
        return wrong.mean()


@register_fault("adaboost", "adaboost-rounds")
class EqualVotes(AdaBoost):
    def predict(self, X):
        return self.classes[(sum(self.predict_stump(stump, X) for _, stump in self.stumps) > 0) * 1]


@register_fault("adaboost", "adaboost-rounds")
class OneRoundTooMany(AdaBoost):
    def __init__(self, n_estimators):
        super().__init__(n_estimators + 1)


@register_fault("adaboost", "adaboost-rounds")
class ForgetsEarlierWeights(AdaBoost):
    def update_weights(self, w, alpha, margins):
        return super().update_weights(np.ones_like(w), alpha, margins)


@register_fault("adaboost", "exponential-loss-minimiser")
class ScoreIsASign(AdaBoost):
    def decision_function(self, X):
        return np.sign(super().decision_function(X))


@register_fault("adaboost", "label-numbers")
class AssumesSigns(AdaBoost):
    def encode_labels(self, y):
        return np.array([-1, 1]), y


@register_fault("gradient-boosting", "boosting-residuals")
class FitsYAgain(Boosting):
    def compute_residuals(self, y, fit):
        return y - self.intercept


@register_fault("gradient-boosting", "boosting-rounds")
class ShrinksOnlyInPredict(Boosting):
    def get_step_size(self):
        return 1


@register_fault("gradient-boosting", "boosting-residuals")
class DoubledGradient(Boosting):
    def compute_residuals(self, y, fit):
        return 2 * (y - fit)


@register_fault("gradient-boosting", "boosting-rounds")
class StartsAtMedian(Boosting):
    def compute_intercept(self, y):
        return np.median(y)


@register_fault("gradient-boosting", "boosting-rounds")
class AlwaysStumps(Boosting):
    def create_tree(self):
        return Tree(1)


@register_fault("gradient-boosting", "boosting-rounds")
class OmitsIntercept(Boosting):
    def predict(self, X):
        return super().predict(X) - self.intercept


@register_fault("gradient-boosting", "boosting-rounds")
class HistogramBoostingTooDeep(Boosting):
    def create_tree(self):
        return plain.HistogramTree(self.max_depth + 1)


@register_fault("gradient-boosting", "stages")
class StagesWithoutStart(Boosting):
    def staged_predict(self, X):
        return super().staged_predict(X) - self.intercept


# Shrinkage


@register_fault("ridge", "ridge-limit")
class RidgePenalizingIntercept(Ridge):
    def fit(self, X, y):
        self.beta = self.solve_coefficients(np.column_stack([np.ones(len(X)), X]), y)
        self.x_mean, self.y_mean, self.beta = 0, self.beta[0], self.beta[1:]
        return self


@register_fault("ridge", "ridge-solution")
class RidgeWithUncenteredColumns(Ridge):
    def compute_means(self, X, y):
        return 0, y.mean()


@register_fault("ridge", "ridge-moments")
class RidgeWithMeanLoss(Ridge):
    def solve_coefficients(self, X, y):
        return super().solve_coefficients(X / len(y) ** 0.5, y / len(y) ** 0.5)


@register_fault("ridge", "ridge-variance-reduction")
class RidgeSubtractingPenalty(Ridge):
    def __init__(self, alpha):
        self.alpha = -alpha


@register_fault("lasso", "soft-threshold")
class LassoWithHardThreshold(Lasso):
    def apply_threshold(self, z, lam):
        return z * (abs(z) > lam)


@register_fault("lasso", "lasso-zero")
class LassoWithHalfPenalty(Lasso):
    def apply_threshold(self, z, lam):
        return super().apply_threshold(z, lam / 2)


@register_fault("lasso", "lasso-optimality")
class LassoIgnoringCorrelation(Lasso):
    def solve_coefficients(self, X, y):
        return np.array([self.apply_threshold(x @ y, len(y) * self.alpha) / (x @ x) for x in X.T])


# Logistic regression and discriminant analysis


@register_fault("logistic", "logistic-gradient")
class LogisticWithPenalty(LogisticRegression):
    def compute_newton_step(self, A, y, p):
        penalty = np.diag([0.0] + [1.0] * (A.shape[1] - 1))
        return np.linalg.solve((A.T * p * (1 - p)) @ A + penalty, A.T @ (y - p) - penalty @ self.beta)


@register_fault("logistic", "logistic-calibration")
class LogisticWithoutIntercept(LogisticRegression):
    def build_design(self, X):
        return X


@register_fault("logistic", "logistic-link")
class LinearProbabilityModel(LogisticRegression):
    def fit(self, X, y):
        self.classes_, self.model = np.unique(y), LeastSquares().fit(X, y)
        return self

    def predict_proba(self, X):
        p = self.model.predict(X).clip(0, 1)
        return np.column_stack([1 - p, p])


@register_fault("logistic", "most-probable-class")
class LogisticWithWrongThreshold(LogisticRegression):
    def predict(self, X):
        return self.classes_[1 * (self.build_design(X) @ self.beta > 0.5)]


@register_fault("lda", "lda-linear")
class LDAWithTotalCovariance(LDA):
    def fit(self, X, y):
        self.sigma = [np.atleast_2d(np.cov(X.T))] * len(super().fit(X, y).mu)
        return self


@register_fault("lda", "lda-linear")
class LDAWithUnweightedPooling(QDA):
    def estimate_covariances(self, residuals):
        return [np.mean(super().estimate_covariances(residuals), axis=0)] * len(residuals)


@register_fault("lda", "bayes-posterior")
class LDAIgnoringPriors(LDA):
    def __init__(self, priors):
        self.priors = None


@register_fault("qda", "qda-quadratic")
class QDAWithDiagonalCovariances(QDA):
    def estimate_covariances(self, residuals):
        return [np.diag(R.var(axis=0, ddof=1)) for R in residuals]


@register_fault("qda", "qda-quadratic")
class QDAWithoutDeterminant(QDA):
    def fit(self, X, y):
        self.pi = super().fit(X, y).pi * np.sqrt(np.linalg.det(self.sigma))
        return self
