"""The posterior covariance of the terms, when each penalty is read as a normal prior and λ as known.

Variances are in units of the noise variance at weight 1. A term is centred under the weights `w` of the rows,
which for the classifier differ from the working weights of `system`.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from statlearn_ref._additive.backfitting import AdditiveFit
from statlearn_ref._additive.basis import TermBasis
from statlearn_ref._additive.knot_selection import space_knots
from statlearn_ref._additive.reduced_rank import ReducedRankEquations, compute_pseudo_inverse
from statlearn_ref._additive.terms import AdditiveTerms
from statlearn_ref._spline.problem import SplineProblem
from statlearn_ref._utils.types import Floats

RANK_RTOL = 1e-13
ESTIMABLE_RTOL = 1e-6
APPROXIMATION_KNOT_COUNT = 100


class ReducedRankPosterior:
    """θ has covariance (G + P)⁻¹, and is independent of the weighted mean of the response."""

    def __init__(self, system: ReducedRankEquations, lam: Floats, w: Floats) -> None:
        self.bases: list[TermBasis] = system.design.bases
        self.blocks, self.G, self.b = system.blocks, system.G, system.b
        self.penalty, self.mean_variance = system.compute_penalty(lam), 1 / float(system.w.sum())
        self.working_means, self.means = system.means, w / w.sum() @ system.design.matrix @ system.transform

    @cached_property
    def _factors(self) -> tuple[Floats, Floats, Floats]:
        """The scale that gives G + P a unit diagonal, a root of its inverse, and its scaled null space."""
        matrix = self.G + np.diag(self.penalty)
        scale = np.where(matrix.diagonal() > 0, matrix.diagonal(), 1) ** -0.5
        values, vectors = eigh(matrix * scale * scale[:, None])
        is_kept = values > RANK_RTOL * values[-1]
        return scale, scale[:, None] * vectors[:, is_kept] / np.sqrt(values[is_kept]), vectors[:, ~is_kept]

    @cached_property
    def df(self) -> float:
        """The trace of the whole model's smoother, with the intercept."""
        root = self._factors[1]
        return 1 + float(np.vdot(root, self.G @ root))

    def compute_link_variance(self, X: Floats, is_unseen: NDArray[np.bool_]) -> Floats:
        """Return the variance of the sum of all terms and the intercept. An `is_unseen` term counts as 0."""
        rows = [
            np.where(is_unseen[:, [j]], self.means[block], self.bases[j].evaluate_basis(X[:, j]))
            for j, block in enumerate(self.blocks)
        ]
        return self.mean_variance + self._compute_variance(np.hstack(rows) - self.working_means, slice(None))

    def compute_term_variance(self, j: int, x: Floats) -> Floats:
        block = self.blocks[j]
        return self._compute_variance(self.bases[j].evaluate_basis(x) - self.means[block], block)

    def compute_wald_statistic(self, j: int) -> tuple[float, int]:
        """Return χ² times the noise variance for the hypothesis that term `j` is 0, and its df.

        The test uses the leading eigenvectors of the covariance of the term's fitted values. Their number is
        the term's part of tr(2F − F²), rounded up, for F = (G + P)⁻¹G. It is exact for an unpenalised term.
        """
        root, block = self._factors[1], self.blocks[j]
        if np.isnan(self._compute_variance(np.eye(block.stop - block.start), block)).any():
            return np.nan, 1
        rotated_G, size = root.T @ self.G, block.stop - block.start
        F_rows, F_columns = root[block] @ rotated_G, root @ rotated_G[:, block]
        df = 2 * F_columns[block].trace() - np.vdot(F_rows, F_columns.T)
        rank = int(np.clip(np.ceil(df - 0.05), 1, size))
        values, vectors = eigh(self.G[block, block])
        loadings = (vectors * np.sqrt(values.clip(0))).T @ root[block]
        directions = np.linalg.svd(loadings, full_matrices=False)[2][:rank]
        return float(((directions @ (self.b @ root)) ** 2).sum()), rank

    def _compute_variance(self, contrasts: Floats, block: slice) -> Floats:
        """Return the variance of each of `contrasts` of θ[`block`], or NaN if it is not estimable."""
        scale, root, null_space = self._factors
        scaled = contrasts * scale[block]
        tolerance = ESTIMABLE_RTOL * (np.linalg.norm(scaled, axis=1) + np.sqrt(self.mean_variance))
        is_estimable = np.linalg.norm(scaled @ null_space[block], axis=1) <= tolerance
        return np.asarray(np.where(is_estimable, ((contrasts @ root[block]) ** 2).sum(axis=1), np.nan))


class FullRankPosterior:
    """A reduced-rank posterior, plus each term's finer variation, taken as independent of the other terms."""

    def __init__(self, fit: AdditiveFit, terms: AdditiveTerms, w: Floats) -> None:
        self.columns, self.is_categorical, self.lam = terms.columns, terms.is_categorical, fit.lam
        self.w, self.working_w, self.z = w, fit.system.w, fit.system.z
        self.spline_indices = np.flatnonzero(~self.is_categorical & (self.lam < np.inf)).tolist()

    @cached_property
    def _reduced(self) -> ReducedRankPosterior:
        counts = np.where(
            self.is_categorical, np.inf, np.where(self.lam < np.inf, APPROXIMATION_KNOT_COUNT, 2)
        )
        knots = [space_knots(column, count) for column, count in zip(self.columns, counts, strict=True)]
        terms = AdditiveTerms(self.columns, self.is_categorical, self.lam, self.lam * np.nan, knots)
        system = terms.build_equations(self.working_w, self.z)
        assert isinstance(system, ReducedRankEquations)
        return ReducedRankPosterior(system, self.lam, self.w)

    @cached_property
    def df(self) -> float:
        return self._reduced.df + sum(map(self._compute_extra_df, self.spline_indices))

    def compute_link_variance(self, X: Floats, is_unseen: NDArray[np.bool_]) -> Floats:
        extras = (self._compute_extra_variance(j, X[:, j]) for j in self.spline_indices)
        return sum(extras, self._reduced.compute_link_variance(X, is_unseen))

    def compute_term_variance(self, j: int, x: Floats) -> Floats:
        extra = self._compute_extra_variance(j, x) if j in self.spline_indices else 0
        return self._reduced.compute_term_variance(j, x) + extra

    def compute_wald_statistic(self, j: int) -> tuple[float, int]:
        """As for the reduced rank, but NaN if that basis lacks a whole degree of freedom of term `j`."""
        if j in self.spline_indices and self._compute_extra_df(j) > 1:
            return np.nan, 1
        return self._reduced.compute_wald_statistic(j)

    def _build_smoothers(self, j: int) -> tuple[SplineProblem, Floats]:
        """Return term `j` alone: its smoothing spline problem, and its reduced-rank covariance matrix."""
        reduced, block = self._reduced, self._reduced.blocks[j]
        covariance = compute_pseudo_inverse(reduced.G[block, block] + np.diag(reduced.penalty[block]))
        return SplineProblem(self.columns[j], self.z, self.working_w, 2), covariance

    def _compute_extra_df(self, j: int) -> float:
        (problem, covariance), block = self._build_smoothers(j), self._reduced.blocks[j]
        reduced_df = 1 + float(np.vdot(covariance, self._reduced.G[block, block]))
        return max(problem.compute_df(self.lam[j] / problem.w_unit) - reduced_df, 0)

    def _compute_extra_variance(self, j: int, x: Floats) -> Floats:
        (problem, covariance), reduced = self._build_smoothers(j), self._reduced
        rows = reduced.bases[j].evaluate_basis(x) - reduced.working_means[reduced.blocks[j]]
        reduced_variance = reduced.mean_variance + (rows @ covariance * rows).sum(axis=1)
        variance = problem.compute_posterior_variance(x, self.lam[j] / problem.w_unit) / problem.w_unit
        return np.asarray(variance - reduced_variance).clip(0)


type Posterior = ReducedRankPosterior | FullRankPosterior


def build_posterior(fit: AdditiveFit, terms: AdditiveTerms, w: Floats) -> Posterior:
    """Return the posterior of `fit`. Its factorisation is deferred until a variance is needed."""
    if isinstance(fit.system, ReducedRankEquations):
        return ReducedRankPosterior(fit.system, fit.lam, w)
    return FullRankPosterior(fit, terms, w)
