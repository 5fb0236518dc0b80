"""The ridge and lasso solutions at every penalty, from the compressed least-squares problem ‖c − Mb‖²."""

import math

import numpy as np
from scipy.linalg import lapack, qr_delete

from statlearn_ref._least_squares import EPS, LeastSquaresSolution
from statlearn_ref._utils.scaling import normalize_weights
from statlearn_ref._utils.types import Floats

MIN_GRID_SIZE = 100
MIN_ALPHAS_PER_DECADE = 8
MAX_KNOTS_PER_COLUMN = 100


class PenalizedPath:
    """A penalised least-squares problem whose intercept is unpenalised."""

    def __init__(self, X: Floats, y: Floats, weights: Floats, fit_intercept: bool, standardize: bool) -> None:
        self.weights, self._max_weight = normalize_weights(weights)
        self._total_weight, self._fit_intercept = float(self.weights.sum()), fit_intercept
        self.least_squares = LeastSquaresSolution(X, y, self.weights, fit_intercept)
        self.y_mean = float(y[0] + self.weights @ (y - y[0]) / self._total_weight) if fit_intercept else 0.0
        M, self._c = self.least_squares.compress()
        maxima = np.abs(M).max(axis=0, initial=np.finfo(float).tiny)
        norms = np.linalg.norm(M / maxima, axis=0) * maxima
        self._scale = np.where(standardize & (norms > 0), norms / math.sqrt(self._total_weight), 1)
        self._M, self._norms = M / self._scale, norms / self._scale

    def solve(self, alphas: Floats) -> Floats:
        """Return the slopes in the units of X, one row for each of `alphas`."""
        raise NotImplementedError

    def build_grid(self) -> Floats:
        """Return decreasing penalties that span the fits from the mean to least squares."""
        raise NotImplementedError

    def predict(self, X: Floats, slopes: Floats) -> Floats:
        """Return the predictions at `X`, with one column per row of `slopes` if that is a matrix."""
        return np.asarray(self.least_squares.center(X) @ slopes.T + self.y_mean)


class RidgePath(PenalizedPath):
    """Ridge regression by the singular value decomposition M = U diag(d) Vᵀ."""

    def __init__(self, X: Floats, y: Floats, weights: Floats, fit_intercept: bool, standardize: bool) -> None:
        super().__init__(X, y, weights, fit_intercept, standardize)
        V, d, Ut = np.linalg.svd(self._M.T, full_matrices=False)
        if (
            len(d) and d[-1] < 1e-4 * d[0]
        ):  # Jacobi's SVD keeps small singular values accurate in mixed units.
            d, V, U, scaling, _, status = lapack.dgejsv(self._M.T, joba=2, jobr=0, jobp=0)
            if status:
                raise np.linalg.LinAlgError(f"The SVD of X did not converge: dgejsv returned info={status}.")
            d, Ut = d * (scaling[0] / scaling[1]), U.T
            # V is accurate only in norm: remove from each column its error along those of larger d.
            V = V - V / d @ np.triu(Ut @ self._M @ V, 1)
        self._V, self._d, self._rotated_y = V / self._scale[:, None], d, Ut @ self._c

    def solve(self, alphas: Floats) -> Floats:
        with np.errstate(over="ignore"):
            denominators = self._d + alphas[:, None] / self._max_weight / self._d
        return np.asarray((self._rotated_y / denominators) @ self._V.T)

    def build_grid(self) -> Floats:
        largest, smallest = (float(self._d[0]), float(self._d[-1])) if len(self._d) else (1.0, 1.0)
        unit = self._max_weight
        return _build_log_grid(1e3 * largest * largest * unit, 1e-3 * smallest * smallest * unit)

    def compute_leave_one_out_errors(self, X: Floats, y: Floats, alphas: Floats) -> Floats:
        """Return the weighted mean of (eᵢ / (1 − Sᵢᵢ))² over the training rows, for each of `alphas`."""
        root_weights = np.sqrt(self.weights)
        U = self.least_squares.center(X) @ (self._V / self._d) * root_weights[:, None]
        shrinkage = 1 / (1 + self._d[:, None] * (self._d[:, None] * self._max_weight / alphas))
        # Both eᵢ and 1 − Sᵢᵢ are the least-squares value plus a term in `shrinkage`, so neither cancels.
        residuals = root_weights * (y - self.y_mean) - U @ self._rotated_y
        squares = U * U
        complements = 1 - self._fit_intercept * self.weights / self._total_weight - squares.sum(axis=1)
        is_interpolated = complements < 1e-10
        residuals[is_interpolated] = complements[is_interpolated] = 0
        shrunk_y, totals = shrinkage * self._rotated_y[:, None], np.zeros(len(alphas))
        for start in range(0, len(y), 512):
            rows = slice(start, start + 512)
            errors = U[rows] @ shrunk_y + residuals[rows, None]
            errors /= np.maximum(squares[rows] @ shrinkage + complements[rows, None], np.finfo(float).tiny)
            totals += np.einsum("ij,ij->j", errors, errors)
        return totals / self._total_weight


class LassoPath(PenalizedPath):
    """The lasso by homotopy: the minimiser of ½‖c − Mb‖² + λ‖b‖₁ is piecewise linear in λ = α Σw."""

    def solve(self, alphas: Floats) -> Floats:
        knots, solutions = self._trace_knots(float(alphas.min()) * self._total_weight)
        knots = knots / self._total_weight
        alphas = alphas.clip(knots[-1], knots[0])
        lower = np.searchsorted(-knots, -alphas)  # The first knot that is at most alpha.
        upper = np.maximum(lower - 1, 0)
        widths = knots[upper] - knots[lower]
        fractions = ((alphas - knots[lower]) / np.where(widths > 0, widths, 1))[:, None]
        return np.asarray(((1 - fractions) * solutions[lower] + fractions * solutions[upper]) / self._scale)

    def build_grid(self) -> Floats:
        correlations, is_used = np.abs(self._c @ self._M) / self._total_weight, self._norms > 0
        if not correlations.any():
            return _build_log_grid(1, 1e-3)
        # The column with the smallest unit enters last, so it sets the lower end.
        smallest = (correlations[is_used] / self._norms[is_used]).max() * self._norms[is_used].min()
        return _build_log_grid(correlations.max(), 1e-3 * smallest)

    def _trace_knots(self, min_penalty: float) -> tuple[Floats, Floats]:
        """Return the non-increasing λ at which the active set changes, down to `min_penalty`, and b at each.

        With active columns QT and signs s, the optimality conditions give b(λ) = T⁻¹(Qᵀc − λT⁻ᵀs). Each
        segment is solved from that formula, so rounding errors do not accumulate along the path.
        """
        M, c = self._M, self._c
        rank, p = M.shape
        Qt, T, signs = np.zeros((rank, rank)), np.zeros((rank, rank), order="F"), np.zeros(rank)
        active, count = np.zeros(rank, np.intp), 0
        column_errors = self.least_squares.column_errors / self._scale
        noise = 16 * EPS * self._norms * np.hypot.reduce(c, initial=0)
        is_candidate, penalty = np.ones(p, bool), math.inf
        knots: list[float] = []
        solutions: list[Floats] = []
        coordinates, vectors = np.zeros((2, rank)), np.zeros((2, rank))
        for _ in range(MAX_KNOTS_PER_COLUMN * (p + 1)):
            basis, columns, factor = Qt[:count], active[:count], np.asfortranarray(T[:count, :count])
            coordinates[0, :count] = basis @ c
            coordinates[1, :count] = _solve_triangular(factor, signs[:count], 1)
            np.matmul(coordinates[:, :count], basis, out=vectors)
            np.subtract(c, vectors[0], out=vectors[0])
            # The correlations with the residual are offset + λ·rate, and b is end − λ·slope.
            offset, rate = vectors @ M
            end, slope = (_solve_triangular(factor, row[:count]) for row in coordinates)
            size, events = np.abs(offset), np.zeros(p)
            gap = np.maximum(1 - np.sign(offset) * rate, size / penalty)
            np.divide(size, gap, out=events, where=is_candidate & (size > noise) & (count < rank))
            if (is_leaving := signs[:count] * end < 0).any():
                ends, slopes = np.abs(end[is_leaving]), -(signs[:count] * slope)[is_leaving]
                events[columns[is_leaving]] = ends / np.maximum(slopes, ends / penalty)
            # Among tied events the least index goes first, which prevents cycling.
            largest = float(events.max(initial=0))
            j = int((events >= largest * (1 - 16 * EPS)).argmax()) if p else 0
            penalty = max(min(largest, penalty), min_penalty)
            solution, values = np.zeros(p), end - penalty * slope
            solution[columns] = np.where(values * signs[:count] > 0, values, 0)
            knots.append(penalty)
            solutions.append(solution)
            if penalty <= min_penalty:
                return np.array(knots), np.array(solutions)
            if is_candidate[j]:
                is_candidate[j] = False
                projection = basis @ M[:, j]
                remainder = M[:, j] - projection @ basis
                remainder -= (correction := basis @ remainder) @ basis
                norm = math.sqrt(remainder @ remainder)
                combination = np.abs(_solve_triangular(factor, projection))
                if norm > column_errors[j] + column_errors[columns] @ combination:  # Else it is collinear.
                    Qt[count], T[:count, count], T[count, count] = (
                        remainder / norm,
                        projection + correction,
                        norm,
                    )
                    active[count], signs[count] = j, math.copysign(1, offset[j])
                    count += 1
            else:
                solution[j], index = 0, int((columns == j).argmax())
                Q, factor = qr_delete(basis.T, factor, index, which="col", check_finite=False)
                count -= 1
                active[index:count], signs[index:count] = columns[index + 1 :], signs[index + 1 : count + 1]
                Qt[:count], T[:count, :count] = Q.T[:count], factor[:count]
                is_candidate[:] = True
                is_candidate[active[:count]] = False
        raise np.linalg.LinAlgError(
            f"The lasso path did not end within {len(knots)} knots, at λ={penalty:g}."
        )


def _solve_triangular(T: Floats, vector: Floats, transpose: int = 0) -> Floats:
    solution: Floats = lapack.dtrtrs(T, vector, trans=transpose)[0] if len(T) else vector
    return solution


def _build_log_grid(largest: float, smallest: float) -> Floats:
    """Return log-spaced values from `largest` down to `smallest`."""
    if not 0 < smallest <= largest < math.inf:
        raise ValueError(
            f"alpha would range from {smallest:g} to {largest:g}, outside floating point. "
            "Rescale X, y or sample_weight."
        )
    decade_count = math.log10(largest) - math.log10(smallest)
    return np.geomspace(largest, smallest, max(MIN_GRID_SIZE, round(MIN_ALPHAS_PER_DECADE * decade_count)))
