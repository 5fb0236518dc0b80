"""Joint selection of the terms' λ by restricted maximum likelihood (REML), with Newton's method on log λ.

The penalties are normal priors, and all coefficients are integrated out. With D the least penalised sum of
squares, −2 log likelihood is φ(D) + log det(G + P) − log det₊ P up to a constant. Here φ(D) = D if the noise
variance is 1, and (n − k) log D if it is unknown and k coefficients are unpenalised.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dpotrf, dpotri

from statlearn_ref._additive.reduced_rank import ReducedRankEquations, compute_pseudo_inverse
from statlearn_ref._utils.types import Floats

MAX_STEP = 4  # In log λ.
MIN_NONLINEAR_DF = 1e-3  # A term with fewer df beyond its line is made linear.


class RestrictedLikelihood:
    """The criterion as a function of the λ where `is_free` is true. The others are fixed at `lam`."""

    def __init__(
        self, system: ReducedRankEquations, lam: Floats, is_free: NDArray[np.bool_], has_unit_variance: bool
    ) -> None:
        # Eliminate the coefficients whose penalty is fixed, by a Schur complement.
        free = is_free[system.term_index] & (system.eigenvalues > 0)
        penalty = system.compute_penalty(np.where(is_free, 0, lam))[~free]
        fixed_block = system.G[np.ix_(~free, ~free)] + np.diag(penalty)
        inverse, cross_block = compute_pseudo_inverse(fixed_block), system.G[np.ix_(free, ~free)]
        self.G = system.G[np.ix_(free, free)] - cross_block @ inverse @ cross_block.T
        self.b = system.b[free] - cross_block @ inverse @ system.b[~free]
        self.squares = system.total_squares - system.b[~free] @ inverse @ system.b[~free]
        self.min_squares = 1e-14 * system.total_squares
        self.n = len(system.w) - 1 - (np.vdot(inverse, fixed_block) - np.count_nonzero(penalty))
        self.has_unit_variance, self.eigenvalues = has_unit_variance, system.eigenvalues[free]
        self.membership = (system.term_index[free, None] == np.flatnonzero(is_free)).astype(float)
        # The log λ that shrinks each coefficient by about half. Each term's eigenvalues are increasing.
        scales = [np.log(system.w.sum() / k.sum() / self.eigenvalues[k > 0]) for k in self.membership.T]
        self.bounds = np.array([(scale[-1] - 20, scale[0] + 20) for scale in scales]).T
        self.default_start = np.array([scale[len(scale) // 4] for scale in scales])

    def minimize_from(self, start: Floats) -> tuple[float, Floats]:
        """Return a local minimum's value and free λ. A non-finite entry of `start` takes a default."""
        if not self.has_unit_variance and (self.n < 0.5 or self.squares <= 10 * self.min_squares):
            return 0, np.full(len(start), np.inf)  # The fixed coefficients leave no residual.
        low, high = self.bounds
        t = np.where(np.isfinite(start), np.log(start.clip(1e-300)), self.default_start).clip(low, high)
        value, gradient, hessian, nonlinear_df = self._evaluate_derivatives(t)
        for _ in range(100):
            is_active = np.where(gradient > 0, t > low, (t < high) & (nonlinear_df > MIN_NONLINEAR_DF))
            curvatures, axes = np.linalg.eigh(hessian[np.ix_(is_active, is_active)])
            step = np.zeros(len(t))
            step[is_active] = -axes @ (gradient[is_active] @ axes / np.maximum(abs(curvatures), 1e-8))
            if -gradient @ step < 1e-7:
                break
            step *= min(1, MAX_STEP / abs(step).max())
            step[(step > 0.7) & (nonlinear_df < 0.2)] = MAX_STEP  # Near λ = ∞ Newton's step is only 1.
            for _ in range(10):
                trial = np.clip(t + step, low, high)
                if (result := self._evaluate_derivatives(trial))[0] < value:
                    break
                step /= 3
            else:
                break
            t, (value, gradient, hessian, nonlinear_df) = trial, result
        return value, np.where((nonlinear_df <= MIN_NONLINEAR_DF) & (gradient <= 0), np.inf, np.exp(t))

    def _evaluate_derivatives(self, t: Floats) -> tuple[float, Floats, Floats, Floats]:
        """Return the value, gradient and Hessian at log λ = `t`, and each term's df beyond its line."""
        scale, membership = (self.membership @ np.exp(t) * self.eigenvalues) ** -0.5, self.membership
        matrix = self.G * scale * scale[:, None]  # In these units P is the identity.
        matrix.flat[:: len(matrix) + 1] += 1
        factor, error_code = dpotrf(matrix.T, overwrite_a=True)
        if error_code:
            return np.inf, np.zeros_like(t), np.eye(len(t)), np.ones_like(t)
        log_det = 2 * np.log(factor.diagonal()).sum()
        upper, _ = dpotri(factor, overwrite_c=True)
        V = upper + upper.T
        V.flat[:: len(V) + 1] /= 2
        theta = V @ (self.b * scale)
        D, by_term = self.squares - theta @ (self.b * scale), membership * theta[:, None]
        D1, traces = theta @ by_term, V.diagonal() @ membership
        D2 = np.diag(D1) - 2 * by_term.T @ V @ by_term
        if not self.has_unit_variance:
            D = max(D, 0) + self.min_squares
            D, D1, D2 = self.n * np.log(D), self.n * D1 / D, self.n * (D2 - np.outer(D1, D1) / D) / D
        df = membership.sum(axis=0) - traces
        return D + log_det, D1 - df, D2 + np.diag(traces) - membership.T @ V**2 @ membership, df
