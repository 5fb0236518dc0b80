"""Linear regression by least squares, with the classical inference."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from statlearn_ref._least_squares import LeastSquaresSolution, check_weight_ratio
from statlearn_ref._utils.base import Regressor
from statlearn_ref._utils.categorical import Categories, TreatmentCoding, encode_X
from statlearn_ref._utils.intervals import compute_interval_errors, compute_t_interval
from statlearn_ref._utils.parameters import check_choice
from statlearn_ref._utils.reporting import Summary, format_aliased, format_coefficients, format_number
from statlearn_ref._utils.types import Floats, IntervalKind
from statlearn_ref._utils.validation import check_fitted, check_weights, check_y, get_column_names


class LinearRegression(Regressor):
    r"""Least squares, with standard errors, tests and intervals.

    $$\hat\beta = \operatorname*{arg\,min}_\beta \sum_i w_i \bigl(y_i - x_i^\top \beta\bigr)^2$$

    $$\operatorname{Var}(\hat\beta) = \sigma^2 (X^\top W X)^{-1}$$

    Here $X$, with rows $x_i$, is the predictors after a column of ones, which `fit` adds for the intercept
    $\beta_0$. $W$ is the diagonal matrix of the weights $w_i$.

    The fit does not depend on a column's unit, nor, with an intercept, on its origin. If columns are
    collinear, the fitted values are still unique, and `coef_` is the solution that is shortest once the
    columns are standardised. A quantity that the data cannot determine then has NaN for its standard error,
    test and interval.

    A text, category or enum column of a data frame becomes one dummy variable for each level but the first.
    Without an intercept or a constant column, the first such column keeps all its levels.

    Inference takes the errors as independent and normal, with variance $\sigma^2 / w_i$. Its arrays follow
    `params_`, so they begin with the intercept if there is one.

    Obeys `normal-equations`, `hat-matrix`, `ols-moments`, `gauss-markov`, `r-squared`, `rss-nested`,
    `optimism` and `loocv-shortcut`.

    Args:
        fit_intercept: Whether the model has $\beta_0$. Without it, $R^2$ and $F$ compare with the model 0,
            unless the columns of X span a constant.

    Attributes:
        coef_: The slopes, one per numeric column or dummy variable.
        intercept_: $\hat\beta_0$, or 0.
        params_: The intercept, if fitted, and then the slopes.
        param_names_: The name of each of `params_`, such as "Price" or "ShelveLoc[Good]".
        categories_: The levels of each categorical column, keyed by column index.
        rank_: The number of linearly independent columns, counting the intercept's.
        df_residual_: The number of rows of positive weight, less `rank_`.

    Examples:
        >>> model = LinearRegression().fit([[0], [1], [2], [3]], [1, 3, 4, 8])
        >>> model.params_.round(2), model.standard_errors_.round(2)
        (array([0.7, 2.2]), array([0.79, 0.42]))
    """

    coef_: Floats
    intercept_: float
    params_: Floats
    param_names_: list[str]
    categories_: Categories
    rank_: int
    df_residual_: int

    def __init__(self, fit_intercept: bool = True) -> None:
        self.fit_intercept = fit_intercept

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to X, of shape (n, p), and y, of shape (n,). Rows of weight 0 are dropped.

        Raises ValueError if the fit depends on rows that others outweigh by a factor above $10^{20}$.
        """
        check_choice(self.fit_intercept, "fit_intercept", (True, False))
        X, fit_intercept = encode_X(self, X, reset=True), bool(self.fit_intercept)
        y, weights = check_y(y, len(X)), check_weights(sample_weight, len(X))
        if not weights.all():
            X, y, weights = (array[weights > 0] for array in (X, y, weights))
        self._coding = TreatmentCoding(X, weights, self.categories_, get_column_names(self), fit_intercept)
        X = self._coding.transform(X)
        if sample_weight is not None:
            check_weight_ratio(X, y, weights, fit_intercept)
        self._solution = LeastSquaresSolution(X, y, weights, fit_intercept)
        self.coef_, self.intercept_ = self._solution.slopes, self._solution.intercept
        self.params_ = np.append([self.intercept_] * fit_intercept, self.coef_)
        self.param_names_ = ["intercept"] * fit_intercept + self._coding.names
        self.rank_ = self._solution.rank
        self.df_residual_, self._df_model = len(X) - self.rank_, self.rank_ - self._solution.has_constant
        return self

    def predict(self, X: ArrayLike) -> Floats:
        r"""Return $x^\top \hat\beta$ at each row of X."""
        X = self._build_design(X)
        return self._solution.predict(X)

    def variance_factor(self, X: ArrayLike) -> Floats:
        r"""Return $\operatorname{Var}(\hat f(x)) / \sigma^2 = x^\top (X^\top W X)^{-1} x$ at each row of X.

        At a training row, this times the row's weight is its leverage.
        """
        X = self._build_design(X)
        return np.asarray((self._solution.compute_loadings(np.ones(len(X)), X) ** 2).sum(axis=1))

    def predict_interval(
        self, X: ArrayLike, level: float = 0.95, kind: IntervalKind = "prediction"
    ) -> Floats:
        """Return lower and upper limits at each row of X, of shape (m, 2).

        Args:
            X: The new points.
            level: The coverage probability.
            kind: "prediction" covers a new response of weight 1, and "confidence" the mean response.
        """
        errors = compute_interval_errors(self.variance_factor(X), self.residual_standard_error_, kind)
        return compute_t_interval(self.predict(X), errors, self.df_residual_, level)

    def confidence_intervals(self, level: float = 0.95) -> Floats:
        """Return lower and upper limits at `level`, one row for each of `params_`."""
        errors = self.standard_errors_
        return compute_t_interval(self.params_, errors, self.df_residual_, level)

    @property
    def rss_(self) -> float:
        """The weighted residual sum of squares."""
        check_fitted(self)
        return self._solution.residual_norm * self._solution.residual_norm

    @property
    def residual_standard_error_(self) -> float:
        r"""$\hat\sigma = \sqrt{\mathrm{RSS} / \mathrm{df}}$; NaN if no degree of freedom is left."""
        check_fitted(self)
        return _divide_safely(self._solution.residual_norm, math.sqrt(self.df_residual_))

    @property
    def covariance_(self) -> Floats:
        """The estimated covariance matrix of `params_`."""
        root = self._compute_parameter_loadings() * self.residual_standard_error_
        return np.asarray(root @ root.T)

    @property
    def standard_errors_(self) -> Floats:
        """The standard error of each of `params_`."""
        norms = np.hypot.reduce(self._compute_parameter_loadings(), axis=1)
        return np.asarray(norms * self.residual_standard_error_)

    @property
    def t_values_(self) -> Floats:
        """Each of `params_` over its standard error."""
        errors = self.standard_errors_
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(self.params_ / errors)

    @property
    def p_values_(self) -> Floats:
        """The two-sided p-value of the hypothesis that each of `params_` is 0."""
        t = np.abs(self.t_values_)
        return np.asarray(2 * special.stdtr(self.df_residual_, -t))

    @property
    def r_squared_(self) -> float:
        r"""$R^2 = \mathrm{ESS} / \mathrm{TSS}$ on the training rows; NaN if TSS is 0."""
        check_fitted(self)
        explained = self._solution.explained_norm
        return _divide_safely(explained, math.hypot(explained, self._solution.residual_norm)) ** 2

    @property
    def adjusted_r_squared_(self) -> float:
        """$R^2$ with each sum of squares divided by its degrees of freedom."""
        return 1 - (1 - self.r_squared_) * (1 + _divide_safely(self._df_model, self.df_residual_))

    @property
    def f_statistic_(self) -> float:
        """The F statistic of the hypothesis that every slope is 0."""
        sigma, explained = self.residual_standard_error_, self._solution.explained_norm
        ratio = _divide_safely(explained, sigma, default=math.inf if explained else math.nan)
        return _divide_safely(ratio * ratio, self._df_model)

    @property
    def f_p_value_(self) -> float:
        """The p-value of `f_statistic_`."""
        statistic = self.f_statistic_
        return float(special.fdtrc(self._df_model, self.df_residual_, statistic))

    def summary(self, level: float = 0.95) -> Summary:
        """Return the table of coefficients, with confidence intervals at `level`, and the measures of fit."""
        columns = [self.standard_errors_, self.t_values_, self.p_values_, *self.confidence_intervals(level).T]
        lines = format_coefficients(self.param_names_, [self.params_, *columns], "t", level)
        lines += [
            "",
            f"Residual standard error {format_number(self.residual_standard_error_)} "
            f"on {self.df_residual_} degrees of freedom",
            f"R-squared {format_number(self.r_squared_)}, adjusted {format_number(self.adjusted_r_squared_)}",
            f"F {format_number(self.f_statistic_)} on {self._df_model} and {self.df_residual_} "
            f"degrees of freedom, p {format_number(self.f_p_value_)}",
        ]
        is_aliased = np.isnan(self._compute_parameter_loadings()[:, 0])
        return Summary("\n".join(lines + format_aliased(self.param_names_, is_aliased)))

    def _build_design(self, X: ArrayLike) -> Floats:
        codes = encode_X(self, X, reset=False)
        return self._coding.transform(codes)

    def _compute_parameter_loadings(self) -> Floats:
        check_fitted(self)
        contrasts = np.eye(len(self.coef_) + 1)[-len(self.params_) :]
        return self._solution.compute_loadings(contrasts[:, 0], contrasts[:, 1:])


def _divide_safely(a: float, b: float, *, default: float = math.nan) -> float:
    return a / b if b else default
