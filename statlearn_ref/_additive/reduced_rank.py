"""Penalised regression spline terms: one pass over the rows forms a dense G, and the rest works on G."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import block_diag, pinvh
from scipy.linalg.lapack import dpotrf, dpotri
from scipy.optimize import brentq

from statlearn_ref._additive.backfitting import NormalEquations
from statlearn_ref._additive.basis import SplineDesign
from statlearn_ref._spline.piecewise import PiecewisePolynomial
from statlearn_ref._utils.types import Floats

MAX_LAM = 1e200  # Replaces ∞, whose product with an eigenvalue of 0 is NaN.


def compute_pseudo_inverse(matrix: Floats) -> Floats:
    """Return a generalised inverse of the positive semi-definite `matrix`, by Cholesky if that is stable."""
    scale = np.where(matrix.diagonal() > 0, matrix.diagonal(), np.inf) ** -0.5
    scaled = matrix * scale * scale[:, None]
    factor, error_code = dpotrf(scaled)
    if not error_code and (upper := dpotri(factor)[0]).trace() < 1e11:
        return np.asarray((upper + np.triu(upper, 1).T) * scale * scale[:, None])
    return np.asarray(pinvh(scaled, rtol=1e-13) * scale * scale[:, None])


class ReducedRankEquations(NormalEquations):
    """θⱼ is term j's coordinates in its `TermBasis`. Centring G eliminates the intercept."""

    def __init__(self, design: SplineDesign, w: Floats, z: Floats) -> None:
        sizes = [len(basis.eigenvalues) for basis in design.bases]
        super().__init__(sizes, w, z)
        self.design, self.transform = design, block_diag(*(basis.transform for basis in design.bases))
        self.eigenvalues = np.concatenate([basis.eigenvalues for basis in design.bases])
        self.term_index, gram = np.repeat(np.arange(len(sizes)), sizes), design.compute_gram(w)
        column_sums = gram[:, : design.offsets[1]].sum(axis=1)  # One term's B-splines sum to 1.
        self.means = column_sums @ self.transform / w.sum()
        centred = self.transform - self.means / len(sizes)
        self.G, self.b = centred.T @ gram @ centred, (self.weighted_z @ design.matrix) @ self.transform
        self.off_diagonal = np.where(self.term_index == self.term_index[:, None], 0, self.G)

    def compute_penalty(self, lam: Floats) -> Floats:
        """Return the diagonal of P, given each term's `lam`."""
        return np.asarray(np.minimum(lam, MAX_LAM)[self.term_index] * self.eigenvalues)

    def set_lam(self, lam: Floats) -> None:
        self.matrix = self.G + np.diag(self.compute_penalty(lam))
        self.smoothers: dict[int, Floats] = {}

    def smooth_term(self, j: int, partial: Floats) -> Floats:
        if j not in self.smoothers:
            self.smoothers[j] = compute_pseudo_inverse(self.matrix[self.blocks[j], self.blocks[j]])
        return np.asarray(self.smoothers[j] @ partial)

    def sum_other_terms(self, j: int, theta: Floats) -> Floats:
        return np.asarray(self.off_diagonal[self.blocks[j]] @ theta)

    def iter_joint_steps(self, theta: Floats, partials: Floats, tolerance: float) -> Iterator[bool]:
        """Solve the system directly, with one step of iterative refinement."""
        inverse = compute_pseudo_inverse(self.matrix)
        theta[:] = inverse @ self.b
        theta += inverse @ (self.b - self.matrix @ theta)
        partials[:] = (self.matrix - self.off_diagonal) @ theta
        yield True

    def build_curves(
        self, theta: Floats, partials: Floats
    ) -> tuple[float, list[PiecewisePolynomial], Floats]:
        curves = [basis.build_curve(theta[self.blocks[j]]) for j, basis in enumerate(self.design.bases)]
        intercept = self.mean - float(self.means @ theta)
        return intercept, curves, intercept + self.design.matrix @ (self.transform @ theta)

    def compute_roughness(self, theta: Floats, curves: list[PiecewisePolynomial]) -> Floats:
        return np.bincount(self.term_index, self.eigenvalues * theta**2).astype(np.float64)

    def compute_df(self, j: int, lam: float) -> float:
        G, penalty = (
            self.G[self.blocks[j], self.blocks[j]],
            min(lam, MAX_LAM) * self.eigenvalues[self.blocks[j]],
        )
        return float(len(G) if lam == 0 else np.vdot(compute_pseudo_inverse(G + np.diag(penalty)), G))

    def solve_lam_for_df(self, j: int, df: float) -> float:
        def compute_error(t: float) -> float:
            return self.compute_df(j, np.exp(t)) - df

        eigenvalues = self.eigenvalues[self.blocks[j]]
        if df <= 1 or len(eigenvalues) == 1:
            return np.inf
        low, high = np.log(self.w.sum() / eigenvalues[[-1, 1]]) + np.array([-30, 30])
        if df >= len(eigenvalues) or compute_error(low) <= 0:
            return 0.0
        return (
            np.inf
            if compute_error(high) >= 0
            else float(np.exp(brentq(compute_error, low, high, xtol=1e-11)))
        )
