"""Logistic regression by maximum likelihood, with Wald inference."""

import math
import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, special
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags

from statlearn_ref._least_squares import LeastSquaresSolution
from statlearn_ref._linear.base import SoftmaxClassifier
from statlearn_ref._linear.newton import maximize_likelihood
from statlearn_ref._utils.categorical import encode_X
from statlearn_ref._utils.parameters import check_choice, check_number
from statlearn_ref._utils.reporting import Summary, format_aliased, format_coefficients
from statlearn_ref._utils.scaling import normalize_weights
from statlearn_ref._utils.types import Floats
from statlearn_ref._utils.validation import check_classes, check_fitted, check_weights

SEPARATION_MESSAGE = (
    "The classes separate: a hyperplane has no row on its wrong side, so the likelihood has no maximum. "
    "The size of the coefficients is arbitrary, and their standard errors are undefined."
)


class LogisticRegression(SoftmaxClassifier):
    r"""Unpenalised logistic regression for two classes, with standard errors, tests and intervals.

    $$\log \frac{p_i}{1 - p_i} = x_i^\top \beta, \qquad \hat\beta = \operatorname*{arg\,max}_\beta
      \sum_i w_i \bigl(y_i \log p_i + (1 - y_i) \log (1 - p_i)\bigr)$$

    $$\operatorname{Var}(\hat\beta) \approx (X^\top W X)^{-1}, \qquad W_{ii} = w_i \, p_i (1 - p_i)$$

    $y_i$ is 1 for the second of `classes_`, and a weight counts rows. This is scikit-learn's model at
    `alpha=0`, and R's `glm(family = binomial)`. Units, origins, collinear columns and categorical columns
    are treated as in `LinearRegression`.

    If a hyperplane separates the classes, even with some rows on it, there is no maximum. That is usual
    when $p \ge n$. `fit` then gives a `ConvergenceWarning` and sets `is_separated_`. The separated rows get
    probabilities near 0 or 1, and every standard error is NaN.

    Obeys `logistic-gradient`, `logistic-calibration` and `log-loss-proper`.

    Args:
        fit_intercept: Whether the model has $\beta_0$.

    Attributes:
        classes_: The two labels, sorted.
        coef_: The slopes, of shape (1, p) as in scikit-learn.
        intercept_: $\hat\beta_0$, or 0, of shape (1,).
        params_: The intercept, if fitted, and then the slopes. The inference arrays follow this order.
        param_names_: The name of each of `params_`.
        rank_: The number of linearly independent columns, counting the intercept's.
        deviance_: Minus twice the log-likelihood.
        null_deviance_: The deviance of the model with no slopes.
        aic_: `deviance_` plus twice `rank_`.
        is_separated_: Whether the classes separate.
        n_iter_: The number of Newton steps.

    Examples:
        >>> model = LogisticRegression().fit([[0], [0], [0], [1], [1], [1]], [0, 0, 1, 0, 1, 1])
        >>> model.params_.round(2), model.standard_errors_.round(2)
        (array([-0.69,  1.39]), array([1.22, 1.73]))
    """

    coef_: Floats
    intercept_: Floats
    params_: Floats
    param_names_: list[str]
    rank_: int
    deviance_: float
    null_deviance_: float
    aic_: float
    is_separated_: bool
    n_iter_: int

    def __init__(self, fit_intercept: bool = True) -> None:
        self.fit_intercept = fit_intercept

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to X, of shape (n, p), and the labels y, of shape (n,). Rows of weight 0 are dropped."""
        check_choice(self.fit_intercept, "fit_intercept", (True, False))
        X, first = encode_X(self, X, reset=True), int(self.fit_intercept)
        self.classes_, codes = check_classes(y, len(X))
        weights, max_weight = normalize_weights(check_weights(sample_weight, len(X)))
        totals = np.bincount(codes, weights)
        if len(totals) > 2:
            raise ValueError(f"Only binary classification is supported, but y has {len(totals)} classes.")
        if np.count_nonzero(totals) < 2:
            raise ValueError("y must have two classes of positive weight, but has only one class.")
        if not weights.all():
            X, codes, weights = X[weights > 0], codes[weights > 0], weights[weights > 0]
        X, signs = self._fit_design(X, weights, bool(first)), 2.0 * codes - 1

        # Newton's method runs on orthonormal columns, which removes units, origins and collinearity.
        self._basis = basis = LeastSquaresSolution(X, signs, weights, bool(first))
        mean_loading, start = 1 / math.sqrt(totals.sum()), np.zeros(basis.rank)
        Z = np.full((basis.rank, len(X)), mean_loading)
        np.matmul(basis.whitening.T, basis.center(X).T, out=Z[first:])
        Z *= signs
        null_probabilities = totals / totals.sum() if first else np.full(2, 0.5)
        start[:first] = math.log(totals[1] / totals[0]) / mean_loading
        self._solution = solution = maximize_likelihood(Z.T, weights, start)

        slopes = basis.whitening @ solution.coefficients[first:]
        self._mean_log_odds, self._max_weight = mean_loading * solution.coefficients[:first].sum(), max_weight
        self.coef_ = slopes[None]
        self.intercept_ = self._compute_scores(np.zeros_like(self.coef_))[1]
        self.params_ = np.append(self.intercept_[:first], slopes)
        self.param_names_ = ["intercept"] * first + self.coef_names_
        self.deviance_ = 2 * solution.loss * max_weight
        self.null_deviance_ = float(-2 * totals @ np.log(null_probabilities)) * max_weight
        self.rank_, self.aic_ = basis.rank, self.deviance_ + 2 * basis.rank
        self.is_separated_, self.n_iter_ = solution.is_separated, solution.step_count
        if not solution.is_converged:
            warnings.warn(self._describe_failure(), ConvergenceWarning, stacklevel=3)
        return self

    @property
    def covariance_(self) -> Floats:
        """The estimated covariance matrix of `params_`: the inverse of the Fisher information."""
        root = self._compute_covariance_root()
        return np.asarray(root @ root.T)

    @property
    def standard_errors_(self) -> Floats:
        """The standard error of each of `params_`; NaN where the data do not determine it."""
        return np.asarray(np.hypot.reduce(self._compute_covariance_root(), axis=1))

    @property
    def z_values_(self) -> Floats:
        """Each of `params_` over its standard error."""
        errors = self.standard_errors_
        return np.asarray(self.params_ / errors)

    @property
    def p_values_(self) -> Floats:
        """The two-sided p-value of the Wald test that each of `params_` is 0."""
        return np.asarray(2 * special.ndtr(-np.abs(self.z_values_)))

    def confidence_intervals(self, level: float = 0.95) -> Floats:
        """Return the lower and upper Wald limits at `level`, one row for each of `params_`."""
        quantile = special.ndtri((1 - check_number(level, "level", 0, 1, ends="()")) / 2)
        return np.asarray(np.outer(self.standard_errors_, [quantile, -quantile]) + self.params_[:, None])

    def summary(self, level: float = 0.95) -> Summary:
        """Return the table of coefficients, with confidence intervals at `level`, and the deviances."""
        columns = [self.standard_errors_, self.z_values_, self.p_values_, *self.confidence_intervals(level).T]
        lines = format_coefficients(self.param_names_, [self.params_, *columns], "z", level)
        lines += [
            "",
            f"Log odds of {self.classes_[1]} against {self.classes_[0]}",
            f"Deviance {self.deviance_:.5g}, null deviance {self.null_deviance_:.5g}, AIC {self.aic_:.5g}",
        ]
        if not self._solution.is_converged:
            return Summary("\n".join([*lines, self._describe_failure()]))
        return Summary("\n".join(lines + format_aliased(self.param_names_, np.isnan(columns[0]))))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _compute_scores(self, design: Floats) -> Floats:
        log_odds = self._basis.center(design) @ self.coef_[0] + self._mean_log_odds
        return np.stack([np.zeros(len(design)), log_odds])

    def _compute_covariance_root(self) -> Floats:
        check_fitted(self)
        if not (self._solution.is_converged and self.rank_):
            return np.full((len(self.params_), 1), np.nan)
        contrasts = np.eye(self.coef_.size + 1)[-len(self.params_) :]
        loadings = self._basis.compute_loadings(contrasts[:, 0], contrasts[:, 1:])[:, -self.rank_ :]
        root = linalg.solve_triangular(self._solution.information_root, loadings.T, "T", check_finite=False)
        return np.asarray(root.T / math.sqrt(self._max_weight))

    def _describe_failure(self) -> str:
        if self.is_separated_:
            return SEPARATION_MESSAGE
        return f"Newton's method did not converge in {self.n_iter_} steps: the classes may separate."
