"""Discriminant analysis: the Bayes classifier of normal classes, with estimated parameters."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from statlearn_ref._least_squares import EPS, LeastSquaresSolution
from statlearn_ref._linear.base import SoftmaxClassifier, compute_gram_factor
from statlearn_ref._utils.categorical import encode_X
from statlearn_ref._utils.types import Floats
from statlearn_ref._utils.validation import check_classes, check_vector


class NormalDiscriminant(SoftmaxClassifier):
    """Estimates the priors and the class means, in coordinates where the total covariance is spherical."""

    priors_: Floats
    means_: Floats
    covariance_: Floats

    def __init__(self, priors: ArrayLike | None = None) -> None:
        self.priors = priors

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to X, of shape (n, p), and the labels y. Raise ValueError if a covariance is singular."""
        X = encode_X(self, X, reset=True)
        self.classes_, codes = check_classes(y, len(X))
        counts, ones = np.bincount(codes), np.ones(len(X))
        if len(counts) < 2:
            raise ValueError("y must have at least two classes, but has only one class.")
        self.priors_ = counts / len(X) if self.priors is None else _check_priors(self.priors, len(counts))
        with np.errstate(divide="ignore"):
            self._log_priors = np.log(self.priors_)
        X = self._fit_design(X, ones, True)
        self._basis = LeastSquaresSolution(X, ones, ones, True)
        groups = [self._basis.center(X.compress(codes == k, axis=0)) for k in range(len(counts))]
        means = np.array([ones[: len(group)] @ group / len(group) for group in groups])
        self.means_ = means - self._basis.center(np.zeros(X.shape[1]))
        for group, mean in zip(groups, means, strict=True):
            group -= mean
        self._fit_covariance(means, groups)
        return self

    def _fit_covariance(self, means: Floats, residuals: list[Floats]) -> None:
        """Estimate the covariance from the centred class `means` and each class's `residuals`."""
        raise NotImplementedError

    def _invert_covariance(self, residuals: Floats, df: int, scope: str) -> tuple[Floats, float]:
        """Return A with AAᵀ = Σ⁻¹ for Σ = `residuals`ᵀ`residuals` / `df`, and ½ log det Σ plus a constant.

        Σ is restricted to the span of the centred training rows. `scope` names its rows in an error.
        """
        whitening = self._basis.whitening
        rank = whitening.shape[1]
        if df < max(rank, 1):
            raise ValueError(
                f"The covariance within {scope} is singular: X has {rank} independent columns, but "
                f"{len(residuals)} sample rows leave {df} degrees of freedom. Use fewer columns, such as "
                "the first principal components."
            )
        _, spreads, Vt = np.linalg.svd(compute_gram_factor(residuals @ whitening))
        directions = whitening @ Vt.T
        errors = np.abs(directions) * self._basis.column_errors[:, None]
        if (is_singular := spreads <= errors.sum(axis=0) + 16 * EPS).any():
            shares = errors[:, is_singular].max(axis=1)
            names = [str(self.coef_names_[j]) for j in np.flatnonzero(shares > 1e-6 * shares.max())]
            raise ValueError(
                f"The covariance within {scope} is singular: a combination of the columns {names} is "
                "constant there but varies in X, so there is no normal density. Drop one of these columns."
            )
        deviations = spreads / math.sqrt(df)
        return directions / deviations, float(np.log(deviations).sum())


class LinearDiscriminantAnalysis(NormalDiscriminant):
    r"""Linear discriminant analysis: normal classes with a common covariance.

    $$\delta_k(x) = x^\top \hat\Sigma^{-1} \hat\mu_k - \tfrac12 \hat\mu_k^\top \hat\Sigma^{-1} \hat\mu_k
      + \log \pi_k, \qquad
      \hat\Sigma = \frac{1}{n - K} \sum_k \sum_{i: y_i = k} (x_i - \hat\mu_k)(x_i - \hat\mu_k)^\top$$

    The class probabilities are the softmax of the $\delta_k$. They do not depend on a column's unit or
    origin, nor on collinear or constant columns. Categorical columns are dummy-coded as in
    `LinearRegression`. If a combination of columns differs between the classes but is constant within them,
    as when $p > n - K$, there is no normal density, and `fit` raises ValueError with the cause.

    The divisor $n - K$ makes $\hat\Sigma$ unbiased, as in R's `MASS::lda`. scikit-learn divides by $n$.

    Obeys `bayes-posterior` and `lda-linear`.

    Args:
        priors: The $\pi_k$, in the order of `classes_`. The default is the class proportions. They do not
            change $\hat\Sigma$.

    Attributes:
        classes_: The labels, sorted.
        priors_: The $\pi_k$.
        means_: The $\hat\mu_k$, of shape (K, p).
        covariance_: $\hat\Sigma$.
        coef_: The slopes of `decision_function`: one row for two classes, and otherwise one per class.
        intercept_: Its intercepts.
        coef_names_: The name of each numeric column or dummy variable.

    Examples:
        >>> model = LinearDiscriminantAnalysis().fit([[0], [2], [4], [6]], ["a", "a", "b", "b"])
        >>> model.coef_.round(2), model.intercept_.round(2)
        (array([[2.]]), array([-6.]))
    """

    coef_: Floats
    intercept_: Floats

    def _fit_covariance(self, means: Floats, residuals: list[Floats]) -> None:
        pooled = np.concatenate(residuals)
        df = len(pooled) - len(means)
        root, _ = self._invert_covariance(pooled, df, "the classes")
        self.covariance_, sphered_means = pooled.T @ pooled / df, means @ root
        self._slopes = sphered_means @ root.T
        self._offsets = self._log_priors - (sphered_means**2).sum(axis=1) / 2
        self.coef_, self.intercept_ = self._slopes, self._compute_scores(np.zeros((1, len(root))))[:, 0]
        if len(means) == 2:
            self.coef_, self.intercept_ = np.diff(self.coef_, axis=0), np.diff(self.intercept_)

    def _compute_scores(self, design: Floats) -> Floats:
        return np.asarray(self._slopes @ self._basis.center(design).T + self._offsets[:, None])


class QuadraticDiscriminantAnalysis(NormalDiscriminant):
    r"""Quadratic discriminant analysis: normal classes, each with its own covariance.

    $$\delta_k(x) = -\tfrac12 (x - \hat\mu_k)^\top \hat\Sigma_k^{-1} (x - \hat\mu_k)
      - \tfrac12 \log \det \hat\Sigma_k + \log \pi_k, \qquad
      \hat\Sigma_k = \frac{1}{n_k - 1} \sum_{i: y_i = k} (x_i - \hat\mu_k)(x_i - \hat\mu_k)^\top$$

    The class probabilities are the softmax of the $\delta_k$. Units, origins, collinear columns and
    categorical columns are treated as in `LinearDiscriminantAnalysis`. If a combination of columns is
    constant within one class only, as when $p \ge n_k$, `fit` raises ValueError and names the class.

    The divisor $n_k - 1$ is that of R's `MASS::qda`. scikit-learn divides by $n_k$.

    Obeys `bayes-posterior` and `qda-quadratic`.

    Args:
        priors: The $\pi_k$, in the order of `classes_`. The default is the class proportions.

    Attributes:
        classes_: The labels, sorted.
        priors_: The $\pi_k$.
        means_: The $\hat\mu_k$, of shape (K, p).
        covariance_: The $\hat\Sigma_k$, of shape (K, p, p).
        coef_names_: The name of each numeric column or dummy variable.

    Examples:
        >>> model = QuadraticDiscriminantAnalysis().fit([[-1], [1], [-5], [5]], [0, 0, 1, 1])
        >>> model.predict([[-4], [0], [4]])
        array([1, 0, 1])
    """

    def _fit_covariance(self, means: Floats, residuals: list[Floats]) -> None:
        inverses = [
            self._invert_covariance(rows, len(rows) - 1, f"class {label!r}")
            for rows, label in zip(residuals, self.classes_.tolist(), strict=True)
        ]
        self._centered_means, self._roots = means, [root for root, _ in inverses]
        self._offsets = self._log_priors - [half_log_determinant for _, half_log_determinant in inverses]
        self.covariance_ = np.array([rows.T @ rows / (len(rows) - 1) for rows in residuals])

    def _compute_scores(self, design: Floats) -> Floats:
        centered = self._basis.center(design)
        sphered = (
            (centered - mean) @ root for mean, root in zip(self._centered_means, self._roots, strict=True)
        )
        return np.asarray(
            self._offsets[:, None] - np.array([np.einsum("ij,ij->i", z, z) for z in sphered]) / 2
        )


def _check_priors(priors: ArrayLike, class_count: int) -> Floats:
    values = check_vector(priors, "priors")
    if len(values) != class_count or values.min() < 0 or abs(values.sum() - 1) > 1e-6:
        raise ValueError(
            f"priors must be {class_count} non-negative numbers that sum to 1, got priors={values.tolist()}."
        )
    return np.asarray(values / values.sum())
