"""Backfitting: block Gauss–Seidel iteration on the penalised normal equations, one block per term."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from statlearn_ref._spline.piecewise import PiecewisePolynomial
from statlearn_ref._utils.types import Floats

SWEEP_COUNT = 10


@dataclass
class AdditiveFit:
    """`curves` are uncentred. `link` is `intercept` plus their sum at the training rows."""

    system: NormalEquations
    lam: Floats
    intercept: float
    curves: list[PiecewisePolynomial]
    link: Floats
    theta: Floats
    criterion_path: list[float]
    is_converged: bool
    is_separated: bool = False

    @property
    def roughness(self) -> Floats:
        return self.system.compute_roughness(self.theta, self.curves)


class NormalEquations(ABC):
    """The system (G + P)θ = b of a fit to the centred response `z` with weights `w`.

    Term j's *partial residual* is bⱼ − Σₖ≠ⱼ Gⱼₖθₖ, and smoothing it solves (Gⱼⱼ + Pⱼ)θⱼ = partial residual.
    `partials` holds the residuals that gave θ, so that the ill-conditioned P is never applied.
    """

    b: Floats

    def __init__(self, sizes: list[int], w: Floats, z: Floats) -> None:
        self.blocks = [slice(*ends) for ends in pairwise(np.cumsum([0, *sizes]))]
        self.w, self.z, self.mean = w, z, float(w @ z / w.sum())
        self.weighted_z = w * (z - self.mean)
        self.total_squares = float(self.weighted_z @ (z - self.mean))

    @abstractmethod
    def smooth_term(self, j: int, partial: Floats) -> Floats:
        """Return θⱼ for the partial residual `partial`."""

    @abstractmethod
    def sum_other_terms(self, j: int, theta: Floats) -> Floats:
        """Return Σₖ≠ⱼ Gⱼₖθₖ."""

    @abstractmethod
    def iter_joint_steps(self, theta: Floats, partials: Floats, tolerance: float) -> Iterator[bool]:
        """Update all of `theta` and `partials` in place, and yield after each step whether it converged."""

    @abstractmethod
    def build_curves(
        self, theta: Floats, partials: Floats
    ) -> tuple[float, list[PiecewisePolynomial], Floats]:
        """Return the `intercept`, `curves` and `link` of an `AdditiveFit`."""

    @abstractmethod
    def compute_roughness(self, theta: Floats, curves: list[PiecewisePolynomial]) -> Floats:
        """Return each term's ∫ (f″)²."""

    @abstractmethod
    def compute_df(self, j: int, lam: float) -> float:
        """Return the trace of term `j`'s smoother at `lam`, minus 1."""

    @abstractmethod
    def solve_lam_for_df(self, j: int, df: float) -> float:
        """Return the λ at which `compute_df` of term `j` is `df`."""

    def set_lam(self, lam: Floats) -> None:
        self.lam = lam

    def apply_off_diagonal(self, theta: Floats) -> Floats:
        return np.concatenate([self.sum_other_terms(j, theta) for j in range(len(self.blocks))])

    def backfit_terms(
        self, lam: Floats, max_iter: int, tol: float, sweep_count: int = SWEEP_COUNT
    ) -> AdditiveFit:
        """Minimise the penalised sum of squares from θ = 0, by `sweep_count` sweeps and then joint steps."""
        self.set_lam(lam)
        theta, partials, path = np.zeros(len(self.b)), np.zeros(len(self.b)), []
        steps = self._iter_steps(theta, partials, tol**2 * self.total_squares, sweep_count)
        for is_converged in islice(steps, max_iter):
            path.append(self.total_squares + theta @ (partials + self.apply_off_diagonal(theta) - 2 * self.b))
            if is_converged:
                break
        return AdditiveFit(self, lam, *self.build_curves(theta, partials), theta, path, is_converged)

    def _iter_steps(
        self, theta: Floats, partials: Floats, tolerance: float, sweep_count: int
    ) -> Iterator[bool]:
        for _ in range(sweep_count):
            decrease = 0.0
            for j, block in enumerate(self.blocks):
                partial = self.b[block] - self.sum_other_terms(j, theta)
                term = self.smooth_term(j, partial)
                decrease += abs(float((term - theta[block]) @ (partial - partials[block])))
                theta[block], partials[block] = term, partial
            yield decrease <= tolerance or len(self.blocks) == 1
        yield from self.iter_joint_steps(theta, partials, tolerance)  # Sweeps are slow under concurvity.
