"""Design and penalty matrices of natural splines, as the theorems define them."""

import math

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.linalg import block_diag

from derivations.laws.problems import Array


class NaturalBasis:
    """The natural splines of order m with a knot at each distinct x. A coefficient is the value at a knot."""

    def __init__(self, x: Array, m: int = 2) -> None:
        self.knots, self.m = np.unique(x), m
        zero_derivatives = [(order, np.zeros(len(self.knots))) for order in range(m, 2 * m - 1)]
        boundary = (zero_derivatives, zero_derivatives) if zero_derivatives else None
        self._splines = make_interp_spline(self.knots, np.eye(len(self.knots)), 2 * m - 1, bc_type=boundary)

    def __call__(self, x: Array) -> Array:
        """Return the design matrix at `x`. Beyond the knots each function is a polynomial of degree m − 1."""
        clipped = x.clip(self.knots[0], self.knots[-1])
        overhang = (x - clipped)[:, None]
        taylor = [self._splines(clipped, k) * overhang**k / math.factorial(k) for k in range(self.m)]
        return np.asarray(sum(taylor))

    @property
    def penalty(self) -> Array:
        """The integrals of the products of m-th derivatives, which Gauss's rule gives exactly."""
        nodes, weights = np.polynomial.legendre.leggauss(self.m)
        half_gaps = np.diff(self.knots)[:, None] / 2
        derivatives = self._splines((self.knots[:-1, None] + half_gaps * (nodes + 1)).ravel(), self.m)
        return np.asarray(derivatives.T * (half_gaps * weights).ravel() @ derivatives)


class AdditiveBasis:
    """A constant, then for each column the natural cubic splines that have mean 0 over the data."""

    def __init__(self, X: Array) -> None:
        self.X, self.terms = X, [NaturalBasis(column) for column in X.T]
        self._means = [term(column).mean(axis=0) for term, column in zip(self.terms, X.T, strict=True)]

    def __call__(self, X: Array) -> Array:
        # A column's functions sum to 1, so after centring one of them is redundant.
        parts = zip(self.terms, self._means, X.T, strict=True)
        return np.column_stack([np.ones(len(X)), *((term(x) - means)[:, 1:] for term, means, x in parts)])

    @property
    def penalty(self) -> Array:
        return np.asarray(block_diag(0, *[term.penalty[1:, 1:] for term in self.terms]))

    def compute_contraction(self, lam: float) -> float:
        """Return the spectral radius of one backfitting sweep (block Gauss-Seidel) with penalty `lam`."""
        design = self(self.X)
        gram = design.T @ design + lam * self.penalty
        sizes = [1, *(len(term.knots) - 1 for term in self.terms)]
        block_index = np.repeat(range(len(sizes)), sizes)
        is_lower = block_index[:, None] >= block_index
        return float(np.abs(np.linalg.eigvals(np.linalg.solve(gram * is_lower, gram * ~is_lower))).max())
