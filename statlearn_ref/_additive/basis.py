"""B-spline bases, reparametrised so that the roughness penalty is diagonal, and their design matrix."""

from math import factorial

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg.blas import dsyrk
from scipy.sparse import csr_array

from statlearn_ref._spline.piecewise import PiecewisePolynomial
from statlearn_ref._spline.problem import TieGroups
from statlearn_ref._utils.types import Floats, Indices

DESIGN_CHUNK_SIZE, GRAM_CHUNK_SIZE = 4096, 512  # Rows that fit the cache.


class TermBasis:
    """Natural cubic splines on `knots`, or linear splines, which represent a line or a categorical term.

    The columns of `transform` are the basis functions' B-spline coefficients, and exclude the constant.
    The function with coordinates θ has ∫ (f″)² = Σ eigenvalues · θ².
    """

    def __init__(self, knots: Floats, *, is_cubic: bool) -> None:
        self.knots, self.unit = knots, float(knots[-1] - knots[0])
        self.degree, self.t = 3 if is_cubic and len(knots) > 2 else 1, (knots - knots[0]) / self.unit
        # With distinct outer knots, the slope at either end is not a difference over a tiny gap.
        outer = 1e-5 * np.arange(1, self.degree + 1)
        self.padded = np.concatenate([-outer[::-1], self.t, 1 + outer])
        if self.degree == 1:
            self.transform, self.eigenvalues = np.eye(len(knots))[:, 1:], np.zeros(len(knots) - 1)
        else:
            self.transform, self.eigenvalues = self._diagonalize_penalty()

    def _diagonalize_penalty(self) -> tuple[Floats, Floats]:
        """Integrate orthonormal second derivatives twice, since differencing would divide by the gaps."""
        h, padded = np.diff(self.t), self.padded
        gram = np.diag(h[1:] + h[:-1]) / 3 + np.diag(h[1:-1], -1) / 6  # Of the linear B-splines that span f″.
        curvatures = np.linalg.inv(np.linalg.cholesky(gram).T)
        line = (padded[1:-3] + padded[2:-2] + padded[3:-1]) / 3
        slopes = np.cumsum(curvatures * (h[1:] + h[:-1])[:, None] / 2, axis=0)
        values = np.zeros((len(line), len(h) - 1))
        values[3:] = np.cumsum(np.vstack([slopes, slopes[-1]]) * np.diff(line)[2:, None], axis=0)
        complement = np.linalg.qr(np.vander(line, 2), mode="complete")[0][:, 2:]
        vectors, singular_values, _ = np.linalg.svd(complement.T @ values, full_matrices=False)
        eigenvalues = np.maximum(singular_values, singular_values[0] * 1e-17) ** -2
        return np.column_stack([line, complement @ vectors]), np.append(0, eigenvalues)

    def evaluate_b_splines(self, x: Floats, interval: Indices) -> list[Floats]:
        """Return the `degree` + 1 nonzero B-splines at `x`, in knot `interval`, by de Boor's recurrence."""
        t, values = (x - self.knots[0]) / self.unit, [np.ones(len(x))]
        lefts = [t - self.padded[self.degree - k :].take(interval) for k in range(self.degree)]
        rights = [self.padded[self.degree + k + 1 :].take(interval) - t for k in range(self.degree)]
        for degree in range(self.degree):
            lower, values = values, [np.zeros(len(x))]
            for value, left, right in zip(lower, lefts[degree::-1], rights, strict=False):
                ratio = value / (left + right)
                values[-1] += right * ratio
                values.append(left * ratio)
        return values

    def evaluate_basis(self, x: Floats) -> Floats:
        """Return one column per basis function at `x`. Beyond the knots each is linear."""
        spline = BSpline.construct_fast(self.padded, self.transform, self.degree)
        t = (x - self.knots[0]) / self.unit
        inside = t.clip(0, 1)
        return np.asarray(spline(inside) + (t - inside)[:, None] * spline(inside, 1))

    def build_curve(self, theta: Floats) -> PiecewisePolynomial:
        spline = BSpline.construct_fast(self.padded, self.transform @ theta, self.degree)
        taylor = np.array([spline(np.append(0, self.t), k) / factorial(k) for k in range(self.degree + 1)])
        taylor[2:, [0, -1]] = 0
        return PiecewisePolynomial(self.knots, self.unit, taylor)


class SplineDesign:
    """The sparse matrix B of all terms' B-splines at the training rows. Term j starts at `offsets[j]`."""

    def __init__(self, bases: list[TermBasis], columns: list[TieGroups]) -> None:
        self.bases, self.offsets = bases, np.cumsum([0, *(len(basis.transform) for basis in bases)])
        row_count, width = len(columns[0].index), sum(basis.degree + 1 for basis in bases)
        index_type = np.int32 if row_count * width < 2**31 else np.int64
        self.values, self.indices = np.empty((row_count, width)), np.empty((row_count, width), index_type)
        intervals = [
            b.knots[1:-1].searchsorted(c.values, "right") for b, c in zip(bases, columns, strict=True)
        ]
        for start in range(0, row_count, DESIGN_CHUNK_SIZE):
            rows, values, indices = slice(start, start + DESIGN_CHUNK_SIZE), [], []
            for j, (basis, column) in enumerate(zip(bases, columns, strict=True)):
                interval = intervals[j].take(column.index[rows])
                values += basis.evaluate_b_splines(column.values.take(column.index[rows]), interval)
                indices += [interval + (self.offsets[j] + k) for k in range(basis.degree + 1)]
            self.values[rows], self.indices[rows] = np.transpose(values), np.transpose(indices)
        row_starts, shape = np.arange(row_count + 1, dtype=index_type) * width, (row_count, self.offsets[-1])
        self.matrix = csr_array((self.values.ravel(), self.indices.ravel(), row_starts), shape)

    def compute_gram(self, w: Floats) -> Floats:
        """Return BᵀWB for the weights `w`. Dense chunks are several times faster than a sparse product."""
        size, root_w = self.offsets[-1], np.sqrt(w)[:, None]
        upper, row_starts = np.zeros((size, size), order="F"), np.arange(GRAM_CHUNK_SIZE)[:, None] * size
        for start in range(0, len(w), GRAM_CHUNK_SIZE):
            rows = slice(start, start + GRAM_CHUNK_SIZE)
            chunk = np.zeros((len(w[rows]), size))
            chunk.ravel()[self.indices[rows] + row_starts[: len(chunk)]] = self.values[rows] * root_w[rows]
            upper = dsyrk(1.0, chunk.T, 1.0, upper, overwrite_c=True)
        return np.asarray(upper + np.triu(upper, 1).T)
