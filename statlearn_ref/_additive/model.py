"""The base class of the additive regressor and classifier: input validation and the fitted terms."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.exceptions import ConvergenceWarning

from statlearn_ref._additive.backfitting import AdditiveFit
from statlearn_ref._additive.knot_selection import FitFunction, MaxKnots, fit_with_knot_selection
from statlearn_ref._additive.parameters import check_per_column, find_column_index, find_column_indices
from statlearn_ref._additive.posterior import Posterior, build_posterior
from statlearn_ref._additive.terms import AdditiveTerms
from statlearn_ref._spline.piecewise import PiecewisePolynomial, multiply_by_power
from statlearn_ref._spline.problem import TieGroups
from statlearn_ref._utils.categorical import UNSEEN_LEVEL, Categories, encode_levels, encode_X
from statlearn_ref._utils.intervals import compute_t_interval
from statlearn_ref._utils.parallel import track_steps
from statlearn_ref._utils.parameters import check_integer, check_number
from statlearn_ref._utils.reporting import Summary, format_table
from statlearn_ref._utils.types import Floats
from statlearn_ref._utils.validation import check_fitted, check_vector, get_column_names

PerColumn = float | Sequence[float | None] | Floats | None
Columns = int | str | Sequence[int | str] | None

CHUNK_SIZE = 4096  # Rows of a dense design that are held at once.


class AdditiveModel:
    intercept_: float
    lam_: Floats
    df_: Floats
    roughness_: Floats
    ranges_: Floats
    criterion_path_: Floats
    categories_: Categories
    n_iter_: int
    converged_: bool

    def __init__(
        self,
        lam: PerColumn = None,
        df: PerColumn = None,
        max_knots: MaxKnots = "auto",
        linear: Columns = None,
        categorical: Columns = None,
        max_iter: int = 200,
        tol: float = 1e-10,
        progress: bool = False,
    ) -> None:
        self.lam = lam
        self.df = df
        self.max_knots = max_knots
        self.linear = linear
        self.categorical = categorical
        self.max_iter = max_iter
        self.tol = tol
        self.progress = progress

    def predict_terms(self, X: ArrayLike) -> Floats:
        r"""Return each term at each row of `X`, shape (n, p). With `intercept_` they sum to $\eta$."""
        X = encode_X(self, X, reset=False)
        terms = np.zeros(X.shape)
        for j in self._curves:
            terms[:, j] = self._evaluate_term(j, X[:, j])
        return terms

    def term_curve(self, column: int | str, x: ArrayLike) -> Floats:
        """Return one term, $f_j$, at the values `x`.

        Args:
            column: The term's column: its index, or its name in the data frame.
            x: The values, flat. For a categorical term, levels.
        """
        j, x = self._encode_term_values(column, x)
        return self._evaluate_term(j, x) if j in self._curves else np.zeros(len(x))

    def term_interval(self, column: int | str, x: ArrayLike, level: float = 0.95) -> Floats:
        """Return lower and upper confidence limits of `term_curve(column, x)`, as two columns.

        They are Bayesian, as for `predict_interval`, and leave out the uncertainty of the intercept. So the
        band of a line has width 0 at the column's mean. A term that other terms can reproduce gets NaN.

        Args:
            column: The term's column: its index, or its name in the data frame.
            x: The values, flat. For a categorical term, levels.
            level: The coverage probability.
        """
        estimates, (j, codes) = self.term_curve(column, x), self._encode_term_values(column, x)
        variance = np.zeros(len(codes))
        if self._posterior and j in self._curves:
            variance = self._posterior.compute_term_variance(self._varying.index(j), codes)
        sigma, df = self._estimate_noise()
        return compute_t_interval(estimates, np.sqrt(variance / self._w_unit) * sigma, df, level)

    def summary(self) -> Summary:
        r"""Return a table of the terms, each with a Wald test that it is 0, and the measures of fit.

        The statistic is $F$ for the regressor and $\chi^2$ for the classifier. For a spline the p-value is
        approximate, since it takes $\lambda$ as known. It is undefined for a term that other terms can
        reproduce, and for one with a knot at every value whose curve 100 knots cannot represent.
        """
        check_fitted(self)
        (sigma, df), count = self._estimate_noise(), len(self.lam_)
        statistics, ranks = np.full(count, np.nan), np.ones(count)
        for k, j in enumerate(self._varying):
            assert self._posterior is not None
            statistics[j], ranks[j] = self._posterior.compute_wald_statistic(k)
        with np.errstate(divide="ignore", invalid="ignore"):
            statistics *= np.divide(self._y_unit * math.sqrt(self._w_unit), sigma) ** 2
        if df == np.inf:
            heading, p_values = "chi-squared", special.chdtrc(ranks, statistics)
        else:
            heading, statistics = "F", statistics / ranks
            p_values = special.fdtrc(ranks, df, statistics)
        kinds = [self._get_term_kind(j) for j in range(count)]
        lams = [lam if kind == "spline" else "" for lam, kind in zip(self.lam_, kinds, strict=True)]
        table = format_table(
            get_column_names(self),
            ["term", "df", "lambda", heading, "p"],
            [kinds, self.df_, lams, statistics, p_values],
        )
        warning = [] if self.converged_ else ["The fit did not converge, so the tests are not valid."]
        return Summary("\n".join([*table, "", *self._describe_fit(), *warning]))

    @property
    def df_residual_(self) -> float:
        """The number of rows of positive weight, less the trace of the whole model's smoother."""
        check_fitted(self)
        return max(self._row_count - (self._posterior.df if self._posterior else 1), 0.0)

    def _estimate_noise(self) -> tuple[float, float]:
        """Return σ̂ and its degrees of freedom, which are infinite if σ is known."""
        raise NotImplementedError

    def _describe_fit(self) -> list[str]:
        """Return the lines of `summary` that follow the table."""
        raise NotImplementedError

    def _get_term_kind(self, j: int) -> str:
        if j not in self._curves:
            return "constant"
        return "categorical" if j in self.categories_ else "line" if self.lam_[j] == np.inf else "spline"

    def _compute_link_variance(self, X: ArrayLike) -> Floats:
        """Return the posterior variance of η at each row of `X`, over σ²."""
        codes = encode_X(self, X, reset=False)[:, self._varying]
        if self._posterior is None:
            return np.full(len(codes), self._constant_variance)
        is_unseen = (codes == UNSEEN_LEVEL) & np.isin(self._varying, list(self.categories_))
        chunks = (slice(start, start + CHUNK_SIZE) for start in range(0, len(codes), CHUNK_SIZE))
        variances = [self._posterior.compute_link_variance(codes[rows], is_unseen[rows]) for rows in chunks]
        return np.concatenate(variances) / self._w_unit

    def _encode_term_values(self, column: int | str, x: ArrayLike) -> tuple[int, Floats]:
        """Return the index of `column`, and `x` as numbers or as codes of its levels."""
        check_fitted(self)
        j = find_column_index(column, "column", list(getattr(self, "feature_names_in_", [])), len(self.lam_))
        if j in self.categories_:
            return j, encode_levels(np.atleast_1d(np.asarray(x, object)), self.categories_[j], column)
        return j, check_vector(x, "x")

    def _evaluate_term(self, j: int, x: Floats) -> Floats:
        values = self._curves[j](x)
        return np.where(x == UNSEEN_LEVEL, 0, values) if j in self.categories_ else values

    def _encode_training_X(self, X: ArrayLike) -> Floats:
        indices: set[int] = set()
        if self.categorical is not None and len(shape := np.shape(X)) == 2:
            indices = find_column_indices(
                self.categorical, "categorical", list(getattr(X, "columns", [])), shape[1]
            )
        return encode_X(self, X, reset=True, categorical=indices)

    def _build_terms(self, X: Floats, w_unit: float = 1) -> AdditiveTerms | None:
        """Check the parameters and return the terms, with λ over `w_unit`, or None if `X` is constant."""
        check_integer(self.max_iter, "max_iter")
        check_number(self.tol, "tol", ends="()")
        is_unlimited = self.max_knots is None or str(self.max_knots) == "auto"
        max_df = np.inf if is_unlimited else check_integer(self.max_knots, "max_knots", 2) - 1
        p, columns = X.shape[1], [TieGroups(x) for x in X.T]
        self.lam_, df = (
            check_per_column(self.lam, "lam", p, 0, "[]"),
            check_per_column(self.df, "df", p, 1, "[)"),
        )
        linear = find_column_indices(self.linear, "linear", list(getattr(self, "feature_names_in_", [])), p)
        if overlap := linear & self.categories_.keys():
            raise ValueError(f"Column {min(overlap)} cannot be both linear and categorical.")
        for j, column in enumerate(columns):
            if j in self.categories_:  # Drop the levels that only rows of weight 0 have.
                self.categories_[j] = [self.categories_[j][int(code)] for code in column.values]
                self.lam_[j], columns[j] = 0, TieGroups(column.index.astype(np.float64))
            elif j in linear or (len(column.values) < 3 and np.isnan(self.lam_[j])):
                self.lam_[j] = np.inf
            elif np.isnan(self.lam_[j]) and min(df[j], len(column.values) - 1) > max_df:
                raise ValueError(f"df={df[j]:g} needs more knots than max_knots={self.max_knots}.")
        self._varying = varying = [j for j in range(p) if columns[j].range > 0]
        self._curves: dict[int, PiecewisePolynomial] = {}
        self._posterior: Posterior | None = None
        self._row_count, self._w_unit, self._y_unit = len(X), w_unit, 1.0
        self.df_, self.roughness_ = np.zeros(p), np.zeros(p)
        self.ranges_ = np.array([column.values[[0, -1]] for column in columns])
        lam = np.array(
            [multiply_by_power(float(self.lam_[j]) / w_unit, columns[j].range, -3) for j in varying]
        )
        is_categorical = np.isin(varying, list(self.categories_))
        return (
            AdditiveTerms([columns[j] for j in varying], is_categorical, lam, df[varying])
            if varying
            else None
        )

    def _fit_terms(self, terms: AdditiveTerms, fit_terms: FitFunction) -> AdditiveFit:
        with track_steps("Fitting", self.progress) as on_step:
            return fit_with_knot_selection(replace(terms, on_step=on_step), self.max_knots, fit_terms)

    def _store_fit(
        self, fit: AdditiveFit, terms: AdditiveTerms, w: Floats, w_unit: float = 1, y_unit: float = 1
    ) -> None:
        """Set the fitted attributes from `fit`, in the data's units, with each term centred under `w`."""
        self.intercept_, roughness = float(fit.intercept) * y_unit, fit.roughness.tolist()
        for k, (j, curve, column) in enumerate(zip(self._varying, fit.curves, terms.columns, strict=True)):
            mean = float(column.sum_rows(w / w.sum()) @ curve(column.values))
            self.intercept_ += mean * y_unit
            curve.coefficients[0] -= mean
            curve.coefficients[:] *= y_unit
            self._curves[j], self.df_[j] = curve, fit.system.compute_df(k, fit.lam[k])
            if np.isnan(self.lam_[j]):
                self.lam_[j] = multiply_by_power(float(fit.lam[k]) * w_unit, curve.unit, 3)
            if j not in self.categories_:
                self.roughness_[j] = multiply_by_power(roughness[k] * y_unit * y_unit, curve.unit, -3)
        self._posterior, self._y_unit = build_posterior(fit, terms, w), y_unit
        self.criterion_path_ = np.array([float(v) * w_unit * y_unit * y_unit for v in fit.criterion_path])
        self.n_iter_, self.converged_ = len(fit.criterion_path), bool(fit.is_converged)

    def _store_constant(self, intercept: float, criterion: float, variance: float) -> None:
        self._constant_variance = variance
        self.intercept_, self.criterion_path_ = float(intercept), np.array([criterion])
        self.n_iter_, self.converged_ = 1, True

    def _warn_if_unconverged(self, fit: AdditiveFit, algorithm: str) -> None:
        if fit.is_separated:
            message = (
                "The classes separate, in all or part of X, so the log odds there have no finite estimate. "
                "The predicted classes are valid, but the magnitudes of the terms are not."
            )
        else:
            message = (
                f"{algorithm} did not converge in max_iter={self.max_iter} steps. Raise max_iter, "
                "smooth more, or drop a column that is nearly a function of the others."
            )
        if not fit.is_converged:
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
