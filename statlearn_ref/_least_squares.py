"""Weighted least squares by blocked Householder QR, with a truncated SVD for rank-deficient designs.

The numerical rank is invariant to the scale of each column and, with an intercept, to its offset.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from statlearn_ref._utils.scaling import normalize_weights
from statlearn_ref._utils.types import Floats

EPS = float(np.finfo(float).eps)
BLOCK_ROWS = 2048
MAX_WEIGHT_RATIO = 1e20


class LeastSquaresSolution:
    """The β that minimises Σ wᵢ(yᵢ − β₀ − xᵢᵀβ)², and a square root of its covariance matrix.

    Attributes:
        slopes: β̂, without the intercept.
        intercept: β̂₀, or 0 unless `fit_intercept`.
        rank: The number of independent columns, including the intercept's.
        has_constant: Whether the design's column space contains a column of ones.
        explained_norm: The square root of the explained sum of squares, centred if `has_constant`.
        residual_norm: The square root of the residual sum of squares.
    """

    def __init__(self, X: Floats, y: Floats, weights: Floats, fit_intercept: bool) -> None:
        n, p = X.shape
        ratios, max_weight = normalize_weights(weights)
        ones_norm = np.sqrt(ratios.sum()) * np.sqrt(max_weight)
        self._x_mean, self._y_mean = np.zeros(p), 0.0
        if fit_intercept:
            fractions = ratios / ratios.sum()
            self._x_mean, self._y_mean = fractions @ X, y[0] + fractions @ (y - y[0])
        factor = _compute_r_factor(X, self._x_mean, y - self._y_mean, weights, fit_intercept)
        first = int(fit_intercept)
        R, rotated_y = factor[first:, first : first + p], factor[first:, -1]

        # The means have rounding errors, which the row of the column of ones measures.
        mean_errors = factor[0, 1:] / factor[0, 0] if fit_intercept else np.zeros(p + 1)
        self._x_mean_error, self._mean_loading = mean_errors[:p], fit_intercept / ones_norm

        # Each column's absolute error: from the factorisation, and from storing non-integers at an offset.
        rtol = 8 * (np.sqrt(n) + np.sqrt(p)) * EPS
        self._atol = rtol * _compute_norms(factor[:, first : first + p])
        storage_errors = EPS * np.abs(self._x_mean) * ones_norm
        for j in np.flatnonzero(storage_errors > self._atol):
            if abs(self._x_mean[j]) > 2**53 or (X[:, j] % 1).any():
                self._atol[j] += storage_errors[j]

        self._row_space: Floats | None = None
        basis = self._solve_full_rank(R, rotated_y)
        if basis is None:
            basis = self._solve_rank_deficient(R, rotated_y)
        self._reduction = R, rotated_y, basis
        fitted = rotated_y @ basis
        self.rank, self.has_constant = first + len(fitted), fit_intercept
        self.residual_norm = float(_compute_norms(rotated_y - basis @ fitted))
        if not fit_intercept:  # Regress the column of ones on X: a zero residual is an implicit intercept.
            ones = factor[:, p] / ones_norm
            fitted_ones = ones @ basis
            tolerance = rtol + self._atol @ np.abs(self._root @ fitted_ones)
            self.has_constant = bool(_compute_norms(ones - basis @ fitted_ones) <= min(tolerance, 1e-6))
            if self.has_constant:
                is_constant = y.min() == y.max()
                fitted = 0 * fitted if is_constant else fitted - fitted_ones * (fitted_ones @ fitted)
                self.residual_norm *= not is_constant
        self.explained_norm = float(_compute_norms(fitted))
        self._offset = mean_errors[p] - self._x_mean_error @ self.slopes
        self.intercept = float(self._y_mean - self._x_mean @ self.slopes + self._offset)
        y_scale = abs(self._y_mean) + self.explained_norm / ones_norm
        self._intercept_cancels = np.abs(self._x_mean) @ np.abs(self.slopes) / 16 > y_scale

    def predict(self, X: Floats) -> Floats:
        """Return β̂₀ + Xβ̂, evaluated on centred `X` if that sum would suffer cancellation."""
        if self._intercept_cancels:
            return np.asarray((X - self._x_mean) @ self.slopes + self._offset + self._y_mean)
        return np.asarray(X @ self.slopes + self.intercept)

    def compute_loadings(self, c: Floats, X: Floats) -> Floats:
        """Return L such that cβ̂₀ + Xβ̂ has covariance σ²LLᵀ. The row of a non-estimable contrast is NaN."""
        centered = X - c[:, None] * self._x_mean - c[:, None] * self._x_mean_error
        loadings = np.column_stack([c * self._mean_loading, centered @ self._root])
        if self._row_space is not None:
            loadings[~self._is_estimable(c, centered, loadings, self._row_space)] = np.nan
        return loadings

    def center(self, X: Floats) -> Floats:
        """Return `X` minus the weighted training means, which are 0 without an intercept."""
        centered = X - self._x_mean
        centered -= self._x_mean_error
        return centered

    @property
    def whitening(self) -> Floats:
        """The matrix T, with one column per independent predictor, that makes √w center(X) T orthonormal."""
        return np.asarray(self._root)

    @property
    def column_errors(self) -> Floats:
        """A bound on the norm of the rounding error in each column of √w center(X)."""
        return np.asarray(self._atol)

    def compress(self) -> tuple[Floats, Floats]:
        """Return M of full row rank and c, such that the RSS of slopes b is ‖c − Mb‖² plus a constant."""
        R, rotated_y, basis = self._reduction
        return (basis.T @ R) * self._root.any(axis=1), rotated_y @ basis

    def _solve_full_rank(self, R: Floats, rotated_y: Floats) -> Floats | None:
        """Solve Rβ = Qᵀy and return a basis of R's range, or None if R is singular within `_atol`."""
        p = R.shape[1]
        if not 0 < p <= len(R):
            return None
        root, is_singular = lapack.dtrtri(R[:p])
        with np.errstate(all="ignore"):
            if is_singular or not np.linalg.norm(self._atol[:, None] * root) < 1:
                return None
        self._root, self.slopes = root, lapack.dtrtrs(R[:p], rotated_y[:p])[0]
        return np.eye(len(R), p)

    def _solve_rank_deficient(self, R: Floats, rotated_y: Floats) -> Floats:
        """Solve Rβ = Qᵀy by the truncated SVD of R with unit columns, and return a basis of R's range."""
        norms = _compute_norms(R)
        self._is_constant = norms <= self._atol
        self._scale = np.divide(1, norms, out=np.zeros_like(norms), where=~self._is_constant)
        U, singular_values, Vt = np.linalg.svd(R * self._scale, full_matrices=False)
        svd_error = 8 * EPS * singular_values.max(initial=1)
        is_kept = singular_values > svd_error + np.linalg.norm(Vt * self._atol * self._scale, axis=1)
        self._row_space = Vt[is_kept].T
        self._root = self._scale[:, None] * self._row_space / singular_values[is_kept]
        self.slopes = self._root @ (rotated_y @ U[:, is_kept])
        return np.asarray(U[:, is_kept])

    def _is_estimable(self, c: Floats, centered: Floats, loadings: Floats, V: Floats) -> NDArray[np.bool_]:
        """Return whether each contrast lies in the row space `V` of the design, within rounding error."""
        scaled = centered * self._scale
        distances = np.linalg.norm(scaled - scaled @ V @ V.T, axis=1)
        null_fractions = np.abs(1 - (V**2).sum(axis=1))
        rtol = np.sqrt(null_fractions @ (self._atol * self._scale) ** 2) + 8 * EPS
        atol = 16 * EPS * np.abs(c[:, None] * self._x_mean[self._is_constant])
        matches_constants = (np.abs(centered[:, self._is_constant]) <= atol).all(axis=1)
        return np.asarray(matches_constants & (distances <= 10 * rtol * _compute_norms(loadings.T)))


def check_weight_ratio(X: Floats, y: Floats, weights: Floats, fit_intercept: bool) -> None:
    """Raise ValueError if the rank of `X` depends on rows outweighed by more than `MAX_WEIGHT_RATIO`."""
    reference = np.sort(weights)[-min(1 + fit_intercept, len(weights))]  # Centring removes the heaviest row.
    is_heavy = weights >= reference / MAX_WEIGHT_RATIO
    if is_heavy.all():
        return
    heavy_rank, full_rank = (
        LeastSquaresSolution(X[r], y[r], np.ones(len(y[r])), fit_intercept).rank for r in (is_heavy, ...)
    )
    if heavy_rank < full_rank:
        raise ValueError(
            f"sample_weight reaches {reference:g}, but the fit depends on rows of weight "
            f"{weights[~is_heavy].max():g} or less, which are lost to rounding. Keep that ratio within "
            f"{MAX_WEIGHT_RATIO:g}, or set those weights to 0."
        )


def _compute_r_factor(X: Floats, mean: Floats, y: Floats, weights: Floats, ones_first: bool) -> Floats:
    """Return the R factor of √w [1, X − mean, y] if `ones_first`, else of √w [X − mean, 1, y]."""
    p, first = X.shape[1], int(ones_first)
    is_weighted = (weights != 1).any()

    def build_block(rows: slice) -> Floats:
        columns = np.empty((p + 2, len(y[rows])))
        columns[0 if ones_first else p], columns[-1] = 1, y[rows]
        np.subtract(X[rows].T, mean[:, None], out=columns[first : first + p])
        if is_weighted:
            columns *= np.sqrt(weights[rows])
        return columns.T

    if len(X) < p + 2:
        return np.asarray(np.linalg.qr(build_block(slice(None)), mode="r"))
    factor = np.zeros((p + 2, p + 2), order="F")
    panel_width = min(p + 2, 4 if p < 62 else 16)
    for start in range(0, len(X), BLOCK_ROWS):
        block = build_block(slice(start, start + BLOCK_ROWS))
        factor = lapack.dtpqrt(0, panel_width, factor, block, overwrite_a=True, overwrite_b=True)[0]
    return factor


def _compute_norms(columns: Floats) -> Floats:
    """Return the Euclidean norm of each column, without overflow or underflow."""
    return np.asarray(np.hypot.reduce(columns, axis=0, initial=0))
