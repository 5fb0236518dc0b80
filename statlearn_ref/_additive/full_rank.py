"""Smoothing spline terms: a knot at every distinct x, each term smoothed in O(n) by a Kalman smoother."""

from collections.abc import Iterator

import numpy as np

from statlearn_ref._additive.backfitting import NormalEquations
from statlearn_ref._spline.piecewise import PiecewisePolynomial
from statlearn_ref._spline.problem import SplineProblem, TieGroups
from statlearn_ref._spline.search import solve_lam_for_df
from statlearn_ref._utils.types import Floats


def build_term_problem(column: TieGroups, z: Floats, w: Floats) -> SplineProblem:
    """Return the cubic spline problem of one term, without rotations, which are too slow to repeat."""
    problem = SplineProblem(column, z, w, 2)
    problem.use_rotations = False
    return problem


class FullRankEquations(NormalEquations):
    """θⱼ is term j's value at each of its knots. A linear term has λ = ∞, and a categorical term λ = 0."""

    def __init__(self, columns: list[TieGroups], w: Floats, z: Floats) -> None:
        super().__init__([len(column.values) for column in columns], w, z)
        self.columns, self.problems = columns, [build_term_problem(column, z, w) for column in columns]
        self.b = np.concatenate([column.sum_rows(self.weighted_z) for column in columns])

    def _set_response(self, j: int, partial: Floats) -> tuple[SplineProblem, float]:
        """Return term `j`'s problem with `partial` as its weighted response, and its scaled λ."""
        problem = self.problems[j]
        problem.y = partial / (problem.w * problem.w_unit)
        return problem, self.lam[j] / problem.w_unit

    def _sum_terms(self, theta: Floats, excluded: int = -1) -> Floats:
        terms = (theta[b].take(self.columns[j].index) for j, b in enumerate(self.blocks) if j != excluded)
        return sum(terms, np.zeros(len(self.w)))

    def smooth_term(self, j: int, partial: Floats) -> Floats:
        problem, lam = self._set_response(j, partial)
        values: Floats = problem.y + (problem.compute_residuals(np.array([lam]))[0][0] if lam > 0 else 0)
        return values - float(values @ problem.w / problem.w.sum())

    def sum_other_terms(self, j: int, theta: Floats) -> Floats:
        return self.columns[j].sum_rows(self.w * self._sum_terms(theta, excluded=j))

    def iter_joint_steps(self, theta: Floats, partials: Floats, tolerance: float) -> Iterator[bool]:
        """Run conjugate gradients, preconditioned by the terms' smoothers."""
        residual = self.b - partials - self.apply_off_diagonal(theta)
        direction, direction_partials, previous_norm = np.zeros_like(theta), np.zeros_like(theta), np.inf
        while True:
            smoothed = np.concatenate([self.smooth_term(j, residual[b]) for j, b in enumerate(self.blocks)])
            if (norm := float(smoothed @ residual)) <= tolerance:
                break
            direction = smoothed + norm / previous_norm * direction
            direction_partials = residual + norm / previous_norm * direction_partials
            product = direction_partials + self.apply_off_diagonal(direction)
            step, previous_norm = norm / (direction @ product), norm
            theta += step * direction
            partials += step * direction_partials
            residual -= step * product
            yield False
        yield True

    def build_curves(
        self, theta: Floats, partials: Floats
    ) -> tuple[float, list[PiecewisePolynomial], Floats]:
        problems = (self._set_response(j, partials[block]) for j, block in enumerate(self.blocks))
        return self.mean, [p.fit_curve(lam) for p, lam in problems], self.mean + self._sum_terms(theta)

    def compute_roughness(self, theta: Floats, curves: list[PiecewisePolynomial]) -> Floats:
        return np.array([curve.compute_roughness(2) for curve in curves])

    def compute_df(self, j: int, lam: float) -> float:
        return self.problems[j].compute_df(lam / self.problems[j].w_unit) - 1

    def solve_lam_for_df(self, j: int, df: float) -> float:
        return solve_lam_for_df(self.problems[j], df + 1) * self.problems[j].w_unit
