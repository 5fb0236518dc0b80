"""Additive models: one spline per column, fitted by backfitting, or by local scoring for the logit link."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit
from sklearn.utils import Tags

from statlearn_ref._additive.backfitting import AdditiveFit
from statlearn_ref._additive.local_scoring import fit_logit
from statlearn_ref._additive.model import AdditiveModel
from statlearn_ref._additive.terms import AdditiveTerms
from statlearn_ref._utils.base import Classifier, Regressor
from statlearn_ref._utils.intervals import MIN_RESIDUAL_DF, compute_interval_errors, compute_t_interval
from statlearn_ref._utils.reporting import format_number
from statlearn_ref._utils.scaling import compute_mean_weight
from statlearn_ref._utils.types import Floats, IntervalKind, Labels
from statlearn_ref._utils.validation import check_classes, check_finite_coefficients, check_weights, check_y

MAX_WEIGHT_RATIO = 1e10
MIN_ROWS_PER_TERM = 20  # More heavy rows than this determine a term without the light ones.


class AdditiveRegressor(AdditiveModel, Regressor):
    r"""The model $y = \beta_0 + \sum_j f_j(x_j) + \varepsilon$, fitted by backfitting.

    It minimises

    $$\sum_i w_i \Bigl(y_i - \beta_0 - \sum_j f_j(x_{ij})\Bigr)^2 + \sum_j \lambda_j \int f_j''(t)^2 \, dt,$$

    with each $x_j$ in its own units and the weights not normalised. Each $f_j$ is a natural cubic spline,
    straight beyond the data, with weighted mean 0 over the training rows.

    The terms start at 0. A sweep replaces each in turn, from the first column to the last, by the smooth of
    its partial residual. Correlated columns make that slow, so after ten sweeps each further step moves all
    the terms at once. To watch the sweeps, fit with `max_iter=1, 2, ...` and call `term_curve`.

    Obeys `additive-linear` and `backfitting-descent`. With one column and `max_knots=None` it is
    `SmoothingSpline`.

    Args:
        lam: The $\lambda_j$, from 0 to `inf` (a line): one number, or one per column.
        df: Where `lam` is None, the degrees of freedom: the trace of the term's own smoother less 1, so that
            a line has 1. One number, or one per column. A column with $k$ distinct values gets $k - 1$ at
            most. Where this is None too, $\lambda_j$ is chosen by restricted maximum likelihood (REML).
        max_knots: "auto" starts each term with 20 knots, and adds knots until the basis no longer limits the
            fit (except at $\lambda_j = 0$, where only the basis smooths). An integer gives at most that many,
            at evenly spaced ranks of the distinct values. None puts a knot at every distinct value.
        linear: Columns whose term is a line, by index or name.
        categorical: Columns that get a free effect for each level, by index or name. They may hold text.
            A data frame's text and category columns are always among them.
        max_iter: The maximum number of sweeps. Stopping there gives a `ConvergenceWarning`.
        tol: Stop when a sweep moves the terms by less than this, relative to the spread of $y$.
        progress: Whether to show the count of weighted fits and the elapsed time.

    Attributes:
        intercept_: $\beta_0$, the weighted mean of $y$.
        lam_: Each column's $\lambda_j$. It is `inf` for a line and 0 for a categorical term.
        df_: Each term's degrees of freedom, as `df` counts them.
        roughness_: Each term's $\int f_j''^2$.
        ranges_: Each column's minimum and maximum, shape (p, 2). For a categorical column, of its codes.
        criterion_path_: The penalised sum of squares after each sweep.
        categories_: The levels of each categorical column, by column index.
        n_iter_: The number of sweeps made.
        converged_: Whether `tol` was met.

    Examples:
        >>> X = [[0, "a"], [1, "b"], [2, "a"], [3, "b"], [4, "a"]]
        >>> model = AdditiveRegressor(categorical=[1]).fit(X, [0, 11, 2, 13, 4])
        >>> model.predict([[5, "b"]]).round(6)
        array([15.])
    """

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the terms.

        Args:
            X: Shape (n, p).
            y: Shape (n,).
            sample_weight: The $w_i$, shape (n,). A row of weight 0 is ignored. A few rows
                that outweigh all others by a factor above $10^{10}$ are refused.
        """
        X = self._encode_training_X(X)
        X, y, w = _drop_zero_weights(X, check_y(y, len(X)), check_weights(sample_weight, len(X)))
        w_unit = compute_mean_weight(w)
        terms, w = self._build_terms(X, w_unit), w / w_unit
        mean = y[0] + w / len(w) @ (y - y[0])
        y_unit = float(abs(y - mean).max()) or 1.0
        norm_unit = y_unit * math.sqrt(w_unit)
        self._total_norm = self._residual_norm = math.sqrt(w @ ((y - mean) / y_unit) ** 2) * norm_unit
        if terms is None:
            self._store_constant(mean, self._total_norm * self._total_norm, 1 / len(w) / w_unit)
            return self

        def fit_terms(terms: AdditiveTerms) -> AdditiveFit:
            system = terms.build_equations(w, (y - mean) / y_unit)
            lam = terms.select_lam(system, has_unit_variance=False)
            return system.backfit_terms(lam, self.max_iter, self.tol)

        fit = self._fit_terms(terms, fit_terms)
        self._residual_norm = math.sqrt(w @ (fit.system.z - fit.link) ** 2) * norm_unit
        self._store_fit(fit, terms, w, w_unit, y_unit)
        self.intercept_ += float(mean)
        for curve in fit.curves:
            check_finite_coefficients(curve.coefficients, y)
        self._warn_if_unconverged(fit, "Backfitting")
        return self

    def predict(self, X: ArrayLike) -> Floats:
        r"""Return $\beta_0 + \sum_j f_j(x_j)$ at each row of `X`."""
        return np.asarray(self.predict_terms(X).sum(axis=1) + self.intercept_)

    def predict_interval(
        self, X: ArrayLike, level: float = 0.95, kind: IntervalKind = "prediction"
    ) -> Floats:
        """Return lower and upper limits at each row of `X`, as two columns.

        They are Bayesian, with the assumptions and the average coverage of `SmoothingSpline`'s. If every term
        is linear or categorical they are those of `LinearRegression`. Beyond the data they assume that each
        term is straight, unless it has a knot at every value.

        Args:
            X: The new points.
            level: The coverage probability.
            kind: "prediction" covers a new response of weight 1, and "confidence" the mean response.
        """
        errors = compute_interval_errors(self._compute_link_variance(X), self.residual_standard_error_, kind)
        return compute_t_interval(self.predict(X), errors, self.df_residual_, level)

    @property
    def residual_standard_error_(self) -> float:
        r"""$\hat\sigma = \sqrt{\mathrm{RSS} / \mathrm{df}}$ for `df_residual_`; NaN if that is 0."""
        df = self.df_residual_
        return self._residual_norm / math.sqrt(df) if df >= MIN_RESIDUAL_DF else math.nan

    def _estimate_noise(self) -> tuple[float, float]:
        return self.residual_standard_error_, self.df_residual_

    def _describe_fit(self) -> list[str]:
        r_squared = 1 - (self._residual_norm / self._total_norm) ** 2 if self._total_norm else math.nan
        return [
            f"Intercept {format_number(self.intercept_)}, R-squared {format_number(r_squared)}",
            f"Residual standard error {format_number(self.residual_standard_error_)} "
            f"on {format_number(self.df_residual_)} degrees of freedom",
        ]


class AdditiveClassifier(AdditiveModel, Classifier):
    r"""Two classes with log odds $\eta = \beta_0 + \sum_j f_j(x_j)$, fitted by local scoring.

    With $p = 1 / (1 + \exp(-\eta))$ the probability of `classes_[1]`, it minimises the penalised deviance

    $$-2 \sum_i w_i \bigl(y_i \log p_i + (1 - y_i) \log(1 - p_i)\bigr)
    + \sum_j \lambda_j \int f_j''(t)^2 \, dt.$$

    It starts from the best constant. Each step is Newton's: `AdditiveRegressor`'s fit to the working
    response $z = \eta + (y - p) / (p(1 - p))$, with weights $w \, p(1 - p)$. A step that would raise the
    criterion is shortened. If the classes separate there is no minimum: it warns, and stops at probabilities
    that are 0 and 1 to about `tol`. For more classes, wrap it in scikit-learn's `OneVsRestClassifier`.

    Obeys `logit-inverse` and `local-scoring`.

    Args:
        lam: As for `AdditiveRegressor`.
        df: As for `AdditiveRegressor`, with the smoother at the final working weights. Where both are None,
            $\lambda_j$ is chosen by REML on the working response, until it converges or no row is
            misclassified.
        max_knots: As for `AdditiveRegressor`.
        linear: Columns whose term is a line, by index or name.
        categorical: Columns that get a free effect for each level, by index or name.
        max_iter: The maximum number of steps. Stopping there gives a `ConvergenceWarning`.
        tol: Stop when a step lowers the criterion by less than this fraction of it.
        progress: Whether to show the count of steps and the elapsed time.

    Attributes:
        classes_: The two labels, in order.
        intercept_: $\beta_0$. Each term has weighted mean 0 over the training rows.
        lam_: Each column's $\lambda_j$.
        df_: Each term's degrees of freedom.
        roughness_: Each term's $\int f_j''^2$.
        ranges_: Each column's minimum and maximum, shape (p, 2). For a categorical column, of its codes.
        criterion_path_: The penalised deviance after each step, at that step's $\lambda$.
        n_iter_: The number of steps made.
        converged_: Whether a minimum was reached.
        deviance_: The criterion without its penalty.
    """

    classes_: Labels
    deviance_: float

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the terms.

        Args:
            X: Shape (n, p).
            y: Labels of two classes, shape (n,).
            sample_weight: The $w_i$, shape (n,): how many times each row counts.
        """
        X = self._encode_training_X(X)
        self.classes_, codes = check_classes(y, len(X))
        if len(self.classes_) > 2:
            raise ValueError(
                f"Only binary classification is supported, but y has {len(self.classes_)} classes. "
                "Wrap AdditiveClassifier in sklearn.multiclass.OneVsRestClassifier."
            )
        X, sign, w = _drop_zero_weights(X, 2.0 * codes - 1, check_weights(sample_weight, len(X)))
        if np.ptp(sign) == 0:
            label = self.classes_.tolist()[int(sign[0] > 0)]
            raise ValueError(f"y must have two classes of positive weight, but has one class: {label!r}.")
        if not 1e-200 <= w.max() <= 1e200:
            raise ValueError(
                f"sample_weight counts rows, so its largest must be from 1e-200 to 1e200, but is {w.max():g}."
            )
        totals = np.array([w[sign < 0].sum(), w[sign > 0].sum()])
        log_odds = np.log(totals[1] / totals[0])
        self.deviance_ = self._null_deviance = float(-2 * totals @ log_expit([-log_odds, log_odds]))
        if (terms := self._build_terms(X)) is None:
            self._store_constant(log_odds, self.deviance_, (1 / totals).sum())
            return self
        fit = self._fit_terms(terms, lambda t: fit_logit(t, sign, w, self.max_iter, self.tol))
        self.deviance_ = float(-2 * w @ log_expit(sign * fit.link))
        self._store_fit(fit, terms, w)
        self._warn_if_unconverged(fit, "Local scoring")
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        r"""Return the log odds $\eta$ of `classes_[1]` at each row of `X`."""
        return np.asarray(self.predict_terms(X).sum(axis=1) + self.intercept_)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return each class's probability at each row of `X`, shape (n, 2)."""
        return np.asarray(expit(self.decision_function(X)[:, None] * [-1, 1]))

    def predict(self, X: ArrayLike) -> Labels:
        """Return the more probable class at each row of `X`. A tie goes to `classes_[0]`."""
        class_index = (self.decision_function(X) > 0).astype(np.intp)
        return self.classes_[class_index]

    def predict_interval(self, X: ArrayLike, level: float = 0.95) -> Floats:
        """Return lower and upper confidence limits of the probability of `classes_[1]`, as two columns.

        They are Bayesian limits of the log odds, as for `AdditiveRegressor` at the final working weights,
        mapped to probabilities. The normal approximation fails where the classes separate.

        Args:
            X: The new points.
            level: The coverage probability.
        """
        errors = np.sqrt(self._compute_link_variance(X))
        return np.asarray(expit(compute_t_interval(self.decision_function(X), errors, np.inf, level)))

    def _estimate_noise(self) -> tuple[float, float]:
        return 1.0, np.inf

    def _describe_fit(self) -> list[str]:
        return [
            f"Log odds of {self.classes_.tolist()[1]!r}, intercept {format_number(self.intercept_)}",
            f"Deviance {format_number(self.deviance_)}, against {format_number(self._null_deviance)} "
            "for a constant",
        ]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _drop_zero_weights(X: Floats, y: Floats, w: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the rows with positive `w`. Raise ValueError if a few outweigh all others beyond rounding."""
    is_used = w > 0
    if w.min() < w.max() / MAX_WEIGHT_RATIO:
        largest = np.sort(w[is_used])[::-1][: min(is_used.sum() // 2, MIN_ROWS_PER_TERM * X.shape[1]) + 1]
        for i in np.flatnonzero(largest[1:] < largest[:-1] / MAX_WEIGHT_RATIO):
            raise ValueError(
                f"sample_weight is at least {largest[i]:g} in {i + 1} row(s) and at most "
                f"{largest[i + 1]:g} in the rest, which would be lost to rounding. Keep that ratio within "
                f"{MAX_WEIGHT_RATIO:g}, or set the rest to 0."
            )
    return (X, y, w) if is_used.all() else (X[is_used], y[is_used], w[is_used])
