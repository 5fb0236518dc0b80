"""The smoothing spline: penalised least squares in one variable, solved in O(n) by a Kalman smoother."""

import math
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from statlearn_ref._spline.criteria import ExactCriterion
from statlearn_ref._spline.piecewise import multiply_by_power
from statlearn_ref._spline.problem import SplineProblem, TieGroups
from statlearn_ref._spline.search import minimize_criterion, solve_lam_for_df
from statlearn_ref._utils.base import Regressor
from statlearn_ref._utils.intervals import MIN_RESIDUAL_DF, compute_interval_errors, compute_t_interval
from statlearn_ref._utils.parameters import check_choice, check_integer, check_number
from statlearn_ref._utils.reporting import Summary, format_number
from statlearn_ref._utils.types import Floats, IntervalKind
from statlearn_ref._utils.validation import (
    check_finite_coefficients,
    check_fitted,
    check_weights,
    check_X,
    check_y,
)


class SmoothingSpline(Regressor):
    r"""The function of one variable that minimises a penalised sum of squares.

    $$\sum_i w_i \bigl(y_i - f(x_i)\bigr)^2 + \lambda \int \bigl(f^{(m)}(t)\bigr)^2 \, dt$$

    Here $x$ is in its own units and the weights are not normalised. For $m \ge 1$ the minimiser is a natural
    spline of degree $2m - 1$ with a knot at each distinct $x_i$, and beyond the data it is a polynomial of
    degree $m - 1$. For $m = 0$ no continuous minimiser exists, so the fit is the best piecewise-linear
    function with those knots, over the range of the data, and 0 outside it. Rows may come in any order and
    share an $x$. A row of weight 0 is ignored. Time and memory grow linearly with the rows.

    Obeys `spline-solution`, `zero-penalty`, `spline-limit`, `spline-limit-m0`, `spline-limit-m1`,
    `spline-limit-m2`, `spline-interpolates`, `spline-degrees-of-freedom`, `loocv-shortcut`,
    `linear-smoother-risk` and `optimism`.

    Args:
        m: The derivative that is penalised, from 0 to 3. The default gives the cubic spline.
        lam: $\lambda$. At 0 the fit interpolates the weighted mean at each $x$. At `inf` it is 0, the mean,
            the least-squares line or the least-squares parabola, for $m = 0, 1, 2, 3$.
        df: If `lam` is None, choose $\lambda$ to give the smoother matrix $S$ this trace, from $m$ to the
            number of distinct $x$. A line has 2.
        criterion: If `df` is None too, choose $\lambda$ at the global minimum of this score, where $n$ counts
            the rows of positive weight. "reml", restricted maximum likelihood, is the penalised RSS
            over $\det_+(I - S)^{1/(n - m)}$; if all ties are exact copies, its $n$ counts distinct $x$. "gcv"
            is $(\mathrm{RSS}/n) / (1 - \operatorname{tr} S/n)^2$ and "loocv" is
            $\frac1n \sum_i w_i \bigl((y_i - f(x_i)) / (1 - S_{ii})\bigr)^2$; on small samples both can
            interpolate. With 6,000 or more distinct $x$, approximations from bins and sampled windows guide
            the search for "reml" and "gcv", so of two minima within about 1% it may take either.

    Attributes:
        lam_: The $\lambda$ used.
        knots_: The distinct $x$ of positive weight, in order.

    Examples:
        >>> x, y = [0, 1, 2, 3, 4, 5], [0, 1, 0, 2, 1, 3]
        >>> SmoothingSpline(lam=1).fit(x, y).predict([2, 15]).round(3)
        array([ 0.761, 11.391])
    """

    lam_: float
    knots_: Floats

    def __init__(
        self,
        m: int = 2,
        lam: float | None = None,
        df: float | None = None,
        criterion: Literal["reml", "gcv", "loocv"] = "reml",
    ) -> None:
        self.m = m
        self.lam = lam
        self.df = df
        self.criterion = criterion

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the curve.

        Args:
            X: The $x_i$, flat or as one column.
            y: The responses, shape (n,).
            sample_weight: The $w_i$, shape (n,). By default 1.
        """
        m = check_integer(self.m, "m", 0, 3)
        check_choice(self.criterion, "criterion", ("reml", "gcv", "loocv"))
        X = check_X(self, X, reset=True, flat_ok=True)
        y, w = check_y(y, len(X)), check_weights(sample_weight, len(X))
        if X.shape[1] != 1:
            raise ValueError(f"X must be flat or one column, but has shape {X.shape}. Try AdditiveRegressor.")
        is_used = w > 0
        problem = SplineProblem(TieGroups(X[is_used, 0]), y[is_used], w[is_used], m)
        if (knot_count := len(problem.knots)) < m:
            raise ValueError(
                f"m={m} needs at least {m} distinct x of positive weight, but X has {knot_count} "
                f"(n_samples={len(X)})."
            )
        if self.lam is not None:
            lam = problem.scale_lam(check_number(self.lam, "lam", ends="[]"))
        elif self.df is not None:
            lam = solve_lam_for_df(problem, check_number(self.df, "df", m, knot_count, ends="[]"))
        else:
            lam = minimize_criterion(problem, self.criterion)
        self._curve = problem.fit_curve(lam)
        check_finite_coefficients(self._curve.coefficients, y)
        self.lam_ = problem.unscale_lam(lam) if self.lam is None else float(self.lam)
        self.knots_, self._problem, self._lam, self._is_used = (
            problem.knots,
            problem,
            np.array([lam]),
            is_used,
        )
        self._leverage: Floats | None = None  # It costs more than the fit, so it is computed on first access.
        return self

    def predict(self, X: ArrayLike, derivative: int = 0) -> Floats:
        """Return the fitted curve, or one of its derivatives, at each x.

        Args:
            X: The evaluation points, flat or as one column.
            derivative: The order of the derivative. At a discontinuity it is the limit from the right.
        """
        x = check_X(self, X, reset=False, flat_ok=True).ravel()
        return self._curve(x, check_integer(derivative, "derivative", 0))

    def predict_interval(
        self, X: ArrayLike, level: float = 0.95, kind: IntervalKind = "prediction"
    ) -> Floats:
        r"""Return lower and upper limits at each x, as two columns.

        The intervals are Bayesian: the penalty is read as a normal prior, and $\lambda$ as known. So they
        allow for the smoothing bias, and cover at `level` on average over $x$: less often at a sharp peak,
        and more often where the curve is flat. The errors are taken as independent and normal, with variance
        $\sigma^2 / w_i$. At `lam=inf` the intervals are those of `LinearRegression` on the polynomial.

        Args:
            X: The new points, flat or as one column.
            level: The coverage probability.
            kind: "prediction" covers a new response of weight 1, and "confidence" the mean response.
        """
        return self._compute_interval(check_X(self, X, reset=False, flat_ok=True).ravel(), level, kind)

    def summary(self) -> Summary:
        """Return the smoothing parameter, the degrees of freedom and the measures of fit, as text."""
        check_fitted(self)
        lines = [
            f"Smoothing spline, m = {self._problem.m}: {len(self._problem.index)} rows, "
            f"{len(self.knots_)} knots",
            f"lambda {format_number(self.lam_)}, {format_number(self.df_)} degrees of freedom",
            f"Residual standard error {format_number(self.residual_standard_error_)} "
            f"on {format_number(self.df_residual_)} degrees of freedom",
            f"GCV {format_number(self.gcv_)}, leave-one-out MSE {format_number(self.loocv_)}",
        ]
        return Summary("\n".join(lines))

    @property
    def df_residual_(self) -> float:
        """The number of rows of positive weight, less `df_`."""
        return max(-self.df_ + len(self._problem.index), 0.0)

    @property
    def residual_standard_error_(self) -> float:
        r"""$\hat\sigma = \sqrt{\mathrm{RSS} / \mathrm{df}}$ for `df_residual_`; NaN if that is 0."""
        if (df := self.df_residual_) < MIN_RESIDUAL_DF:
            return math.nan
        problem = self._problem
        residuals = problem.deviations - problem.compute_residuals(self._lam)[0][0, problem.index]
        return float(np.hypot.reduce(residuals * np.sqrt(problem.row_w))) * math.sqrt(problem.w_unit / df)

    @property
    def leverage_(self) -> Floats:
        r"""The diagonal of $S$: $\partial f(x_i) / \partial y_i$ for each training row."""
        check_fitted(self)
        if self._leverage is None:
            problem, leverage = self._problem, np.zeros(len(self._is_used))
            if problem.m > 0 or self._lam[0] < np.inf:
                precision = problem.w + problem.compute_leave_one_out_precision(self._lam)[0]
                leverage[self._is_used] = problem.row_w / precision[problem.index]
            self._leverage = leverage
        return self._leverage

    @property
    def df_(self) -> float:
        r"""The effective degrees of freedom, $\operatorname{tr} S$."""
        return float(self.leverage_.sum())

    @property
    def gcv_(self) -> float:
        """The generalised cross-validation score at `lam_`."""
        return self._compute_score("gcv")

    @property
    def loocv_(self) -> float:
        """The leave-one-out mean squared error at `lam_`."""
        return self._compute_score("loocv")

    @property
    def roughness_(self) -> float:
        r"""The fitted curve's $\int (f^{(m)})^2$."""
        check_fitted(self)
        m = self._problem.m
        return multiply_by_power(self._curve.compute_roughness(m), self._curve.unit, 1 - 2 * m)

    def _compute_interval(self, x: Floats, level: float, kind: IntervalKind) -> Floats:
        factor = self._problem.compute_posterior_variance(x, self._lam[0]) / self._problem.w_unit
        errors = compute_interval_errors(factor, self.residual_standard_error_, kind)
        return compute_t_interval(self._curve(x), errors, self.df_residual_, level)

    def _compute_score(self, criterion: str) -> float:
        check_fitted(self)
        with np.errstate(divide="ignore", invalid="ignore"):
            score = ExactCriterion(self._problem, criterion).compute_scores(self._lam)[0, 0]
        return float(score * self._problem.w_unit)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, False  # As for isotonic regression.
        return tags
