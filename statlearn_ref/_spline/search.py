"""Selection of λ: by root finding for a given df, or by branch and bound for a criterion's global minimum.

All searches run over t = log λ. An eigenvalue 1 / (1 + λdₖ) of the smoother takes about two decades to fall
from 1 to 0, so a grid of half decades resolves every local minimum. For REML and GCV on many knots, so does
a grid of decades. Chebyshev interpolation then refines the best grid points.
"""

from copy import copy
from functools import cached_property
from math import log

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray
from scipy.optimize import brentq

from statlearn_ref._spline.criteria import BinnedCriterion, ExactCriterion, SampledCriterion
from statlearn_ref._spline.problem import SplineProblem
from statlearn_ref._spline.square_root import is_ill_conditioned
from statlearn_ref._utils.types import Floats

GRID_STEP = log(10) / 2
BATCH_SIZE = 2**16  # Knots times values of λ.
MIN_KNOTS_TO_APPROXIMATE = 6000
BINS_PER_DF = 2
ZERO_SCORE = 100 * np.finfo(float).eps ** 2  # For y of size 1, a lower score is rounding error.


def solve_lam_for_df(problem: SplineProblem, df: float) -> float:
    """Return the λ at which the smoother's trace is `df`, which lies between m and the number of knots."""
    max_df, margin = len(problem.w), 1e-10
    if not problem.m + margin < df < max_df - margin:
        return np.inf if df <= problem.m + margin else 0.0

    def compute_logit(trace: float) -> float:  # Nearly linear in log λ, so the root takes few steps.
        return log(max(trace - problem.m, margin / 10) / max(max_df - trace, margin / 10))

    def compute_error(t: float) -> float:
        return compute_logit(problem.compute_df(np.exp(t))) - compute_logit(df)

    low, high = np.log(problem.lam_range)
    return float(np.exp(brentq(compute_error, low - 35, high + 35, xtol=1e-11)))


def minimize_criterion(problem: SplineProblem, criterion: str) -> float:
    """Return the λ with the least score under `criterion`. Among ties, return the largest."""
    if len(problem.w) <= max(problem.m, 1):
        return np.inf if problem.m else 0.0
    search = _LamSearch(problem, criterion)
    # Outside the grid the score is nearly linear: in λ below it, and in 1/λ above it.
    low, high = np.log(problem.lam_range)
    grid = np.arange(high + 10 * GRID_STEP, low - 7 * GRID_STEP, -GRID_STEP)[::-1]
    t, scores, is_sampled = search.scan_grid(np.append(grid, np.inf))
    if scores.min() < 1e-15 and search.evaluate_scores(t[-1:])[1, 0] <= ZERO_SCORE * len(problem.index):
        return np.inf
    # A parabola through three grid points undershoots the middle one by at most 1/8 of their rise. Allow 1/3.
    padded = np.pad(scores, 1, mode="edge")
    lower, higher = np.minimum(padded[:-2], padded[2:]), np.maximum(padded[:-2], padded[2:])
    is_candidate = (scores <= lower) & (scores - (higher - scores) / 3 < scores.min() * (1 - 1e-9))
    candidates = np.flatnonzero((is_candidate & ~is_sampled | (scores == scores.min())) & (t < np.inf))
    starts = t[candidates[scores[candidates].argsort()[:4]]]
    minima = np.array([search.refine_minimum(start, (low - 12 * GRID_STEP, grid[-1])) for start in starts])
    if scores[-1] <= scores.min() * (1 + 1e-9):
        minima = np.append(minima, np.inf)
    if len(minima) > 1:
        exact_scores = search.evaluate_scores(minima)[0]
        minima = minima[exact_scores <= exact_scores.min() * (1 + 1e-9)]
    return float(np.exp(minima.max()))


class _LamSearch:
    """Evaluates a criterion as a function of log λ, with the cheapest approximation that is valid there."""

    def __init__(self, problem: SplineProblem, criterion: str) -> None:
        self.problem = problem = copy(problem)
        # Scale y by a power of 2 so that its squares neither overflow nor underflow.
        unit = 2.0 ** np.floor(np.log2(max(abs(problem.y).max(), abs(problem.deviations).max()) or 1.0))
        problem.y, problem.deviations = problem.y / unit, problem.deviations / unit
        self.is_large = len(problem.w) >= MIN_KNOTS_TO_APPROXIMATE and problem.m > 0 and criterion != "loocv"
        # Comparing scores needs less accuracy than the fit does.
        problem.use_rotations &= not self.is_large and is_ill_conditioned(
            problem.h, problem.w, problem.m, 1e8
        )
        self.exact = ExactCriterion(problem, criterion)
        self.by_bin_size: dict[float, ExactCriterion | BinnedCriterion] = {1: self.exact}

    @cached_property
    def cumulative_df(self) -> Floats:
        return np.append(0, self.problem.estimate_gap_df().cumsum())

    @cached_property
    def sampled(self) -> SampledCriterion:
        return SampledCriterion(self.exact)

    def evaluate_scores(self, t: Floats, bin_size: float = 1, *, use_sample: bool = False) -> Floats:
        """Return `compute_scores` at λ = exp(`t`), with `bin_size` knots per bin on average. 1 is exact."""
        if bin_size not in self.by_bin_size:
            edges = np.linspace(
                0, self.cumulative_df[-1], int(len(self.problem.w) / bin_size), endpoint=False
            )
            if len(starts := np.unique(self.cumulative_df.searchsorted(edges))) < 32:
                return self.evaluate_scores(t, bin_size / 4)  # A few outlying knots have nearly all the df.
            self.by_bin_size[bin_size] = BinnedCriterion(self.exact, starts)
        criterion = self.sampled if use_sample else self.by_bin_size[bin_size]
        step = max(BATCH_SIZE // len(criterion.w), 1)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            table = np.hstack(
                [criterion.compute_scores(np.exp(t[i : i + step])) for i in range(0, len(t), step)]
            )
        table[0, np.isnan(table[0])] = np.inf
        return table

    def choose_bin_sizes(self, t: Floats) -> Floats:
        """Return for each `t` the largest bin size, of 1, 4, 16 or 64, that leaves `BINS_PER_DF`."""
        if not self.is_large:
            return np.ones(len(t))
        df = self.cumulative_df[-1] * np.exp(-t / (2 * self.problem.m))
        max_size = len(self.problem.w) / np.maximum(BINS_PER_DF * df, 256)
        return np.asarray(4 ** np.clip(np.floor(np.log2(max_size) / 2), 0, 3))

    def scan_grid(self, grid: Floats) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """Bisect `grid`, skipping the intervals whose lower bound exceeds the best score so far.

        Returns the points evaluated, their scores, and whether each score comes from sampled windows.
        """
        knot_count, bin_sizes = len(self.problem.w), self.choose_bin_sizes(grid)
        min_stride = 2 if self.exact.name != "loocv" and knot_count > 500 else 1
        strides = np.where(bin_sizes > 1, min_stride, 1 if knot_count * len(grid) < BATCH_SIZE // 8 else 8)
        is_sampled, is_known = (bin_sizes == 1) & self.is_large, np.zeros(len(grid), dtype=bool)
        table = np.full((3, len(grid)), np.inf)
        pending = np.union1d([0], np.flatnonzero(np.arange(len(grid))[::-1] % strides == 0))
        while pending.size:
            for size in np.unique(bin_sizes[pending]):
                batch = pending[bin_sizes[pending] == size]
                table[:, batch] = self.evaluate_scores(grid[batch], size, use_sample=is_sampled[batch[0]])
            is_known[pending] = True
            known, best = np.flatnonzero(is_known), table[0, ~is_sampled].min()
            scores, numerators, denominators = table[:, known]
            is_open = (numerators[:-1] < best * denominators[1:]) | (
                np.minimum(scores[:-1], scores[1:]) <= best
            )
            pending = (known[:-1] + known[1:])[is_open & (np.diff(known) > min_stride)] // 2
        for i in np.argsort(table[0]):  # A sampled score can exclude a λ, but a winner needs an exact one.
            if is_sampled[i] and table[0, i] < best * self.sampled.margin:
                table[:, [i]], is_sampled[i] = self.evaluate_scores(grid[[i]]), False
                best = min(best, table[0, i])
        return grid[is_known], np.clip(table[0, is_known], ZERO_SCORE, 1e200), is_sampled[is_known]

    def refine_minimum(self, t: float, bounds: tuple[float, float]) -> float:
        """Return the local minimum near `t`, shrinking the bins until that moves it by less than 0.02."""
        size, previous = self.choose_bin_sizes(np.array([t - 2 * GRID_STEP]))[0], np.inf
        t = self._descend_locally(t, bounds, size, GRID_STEP, 16 if len(self.problem.w) < 300 else 7)
        while size > 1 and abs(t - previous) >= 0.02:
            size, previous = size / 4, t
            t = self._descend_locally(t, bounds, size, radius=0.05, node_count=3)
        return t

    def _descend_locally(
        self, t: float, bounds: tuple[float, float], bin_size: float, radius: float, node_count: int
    ) -> float:
        """Minimise the Chebyshev interpolant on `t` ± `radius`, and repeat while its minimum is at an end."""
        previous_direction = 0.0
        while True:
            nodes = chebyshev.chebpts2(node_count)
            scores = self.evaluate_scores(t + radius * nodes, bin_size)[0]
            if not np.isfinite(scores).all():
                return float(t + radius * nodes[scores.argmin()])
            polynomial = np.linalg.solve(chebyshev.chebvander(nodes, node_count - 1), scores - scores.min())
            roots = chebyshev.chebroots(chebyshev.chebder(polynomial)).real
            offsets = np.append(roots[abs(roots) < 1], [-1, 1])
            offset = float(offsets[chebyshev.chebval(offsets, polynomial).argmin()])
            t += radius * offset
            if abs(offset) < 1 or offset == -previous_direction or not bounds[0] < t < bounds[1]:
                return t
            previous_direction, radius, node_count = offset if radius == GRID_STEP else 0.0, GRID_STEP, 8
