"""REML, GCV and leave-one-out scores: exact, or approximated on bins (large λ) or on windows (small λ).

REML is in the form of generalised maximum likelihood, (RSS + penalty) / det₊(I − S)^(1 / (n − m)).
`compute_scores(lam)` returns the rows (score, numerator, denominator). The last two never decrease with λ,
and their ratio is at most the score, which bounds the score on an interval of λ.
"""

from functools import cached_property

import numpy as np

from statlearn_ref._spline import kalman
from statlearn_ref._spline.problem import SplineProblem
from statlearn_ref._utils.types import Floats, Indices

WINDOW_SIZE, BURN_IN_SIZE = 64, 16  # In knots.


class ExactCriterion:
    """The criterion `name` on all knots of `problem`."""

    def __init__(self, problem: SplineProblem, name: str) -> None:
        self.problem, self.name, self.w, self.row_count = problem, name, problem.w, len(problem.index)
        self.pure_error = float(problem.deviations**2 @ problem.row_w)
        # If all ties are exact copies, the likelihood is unbounded at λ = 0. So copies count as one row.
        self.reml_df = (self.row_count if self.pure_error else len(self.w)) - problem.m
        self.x = (problem.knots - problem.knots[0]) / problem.x_unit

    def compute_scores(self, lam: Floats) -> Floats:
        problem, n = self.problem, self.row_count
        residuals, log_det = problem.compute_residuals(lam)
        rss = residuals**2 @ self.w + self.pure_error
        if self.name == "reml":
            return self.score_reml(rss, _compute_penalty(residuals, self._detrended_y, self.w), log_det)
        q = problem.compute_leave_one_out_precision(lam)
        if self.name == "gcv":
            return self.score_gcv(rss, n - len(self.w) + (q / (q + self.w)).sum(axis=1))
        q, w = q[:, problem.index], self.w[problem.index]
        complement = (q + (w - problem.row_w)) / (q + w)  # One minus the leverage.
        errors = (problem.deviations - residuals[:, problem.index]) / complement
        return np.array([errors**2 @ problem.row_w / n, rss, n * complement.max(axis=1) ** 2])

    def score_gcv(self, rss: Floats, residual_df: Floats) -> Floats:
        denominator = residual_df**2 / self.row_count
        return np.array([rss / denominator, rss, denominator])

    def score_reml(self, rss: Floats, penalty: Floats, log_det: Floats) -> Floats:
        denominator = self.reml_df * np.exp(-log_det / self.reml_df)
        return np.array([(rss + penalty) / denominator, rss + penalty, denominator])

    @cached_property
    def _detrended_y(self) -> Floats:
        return _remove_polynomial(self.x, self.problem.y, self.w, self.problem.m)


class BinnedCriterion:
    """The criterion with the knots from each of `starts` to the next pooled, and the fit linear in a bin."""

    def __init__(self, exact: ExactCriterion, starts: Indices) -> None:
        def sum_bins(values: Floats | float) -> Floats:
            return np.add.reduceat(exact.w * values, starts)

        self.exact, self.w, counts = exact, sum_bins(1), np.diff(starts, append=len(exact.w))
        self.x, self.y = sum_bins(exact.x) / self.w, sum_bins(exact.problem.y) / self.w
        dx, dy = exact.x - self.x.repeat(counts), exact.problem.y - self.y.repeat(counts)
        self.sxx, self.sxy, self.syy = sum_bins(dx * dx), sum_bins(dx * dy), exact.w @ dy**2

    def compute_scores(self, lam: Floats) -> Floats:
        exact, h, m = self.exact, np.diff(self.x), self.exact.problem.m
        states, _, log_det = kalman.smooth_states(h, self.w, self.y, lam, m)
        slopes = states[1] if m > 1 else np.gradient(states[0] + self.y, self.x, axis=1)
        within = abs(self.syy - 2 * slopes @ self.sxy + slopes**2 @ self.sxx)
        rss = states[0] ** 2 @ self.w + within + exact.pure_error
        if exact.name == "reml":
            detrended_y = _remove_polynomial(self.x, self.y, self.w, m)
            return exact.score_reml(rss, _compute_penalty(states[0], detrended_y, self.w), log_det)
        q = kalman.compute_leave_one_out_precision(h, self.w, lam, m)
        return exact.score_gcv(rss, exact.row_count - (self.w / (self.w + q)).sum(axis=1))


class SampledCriterion:
    """A Horvitz–Thompson estimate of the criterion from a systematic sample of windows of knots.

    A window's probability rises with its squared differences of y and with its reciprocal gaps, to include
    bursts, outliers and near ties. `margin` covers four standard errors and the df of the windows' free ends.
    """

    def __init__(self, exact: ExactCriterion) -> None:
        problem, knot_count, size = exact.problem, len(exact.w), WINDOW_SIZE
        starts, sample_size = np.arange(0, knot_count - 1, size), np.clip(knot_count // 16 // size, 32, 128)
        jumps = np.diff(problem.y) ** 2 * np.minimum(problem.w[1:], problem.w[:-1]) + np.finfo(float).tiny
        mixture = [(np.ones(knot_count - 1), 0.2), (jumps, 0.6), (problem.h.min() / problem.h, 0.2)]
        probabilities = sample_size * np.sum(
            [np.add.reduceat(v, starts) * p / v.sum() for v, p in mixture], 0
        )
        sampled = np.unique(probabilities.cumsum().searchsorted(np.arange(sample_size) + 0.5))
        knots = (np.minimum(starts[sampled], knot_count - size)[:, None] + np.arange(size)).ravel()
        self.exact, self.w, self.y, self.h = exact, problem.w[knots], problem.y[knots], problem.h[knots[:-1]]
        self.h[size - 1 :: size] = 1  # So wide a gap decouples the windows.
        # Calibration to the known totals of knots and jumps removes most of the sampling error.
        weights = 1 / np.minimum(probabilities[sampled], 1).repeat(size)
        self.count_weights = weights * knot_count / weights.sum()
        self.rss_weights = self.w * weights * (jumps.sum() / (jumps.take(knots, mode="clip") @ weights))
        self.margin = 1 + 4 / np.sqrt(len(knots)) + problem.m / size

    def compute_scores(self, lam: Floats) -> Floats:
        exact, m = self.exact, self.exact.problem.m
        residuals = kalman.smooth_states(self.h, self.w, self.y, lam, m).states[0]
        rss = residuals**2 @ self.rss_weights + exact.pure_error
        if exact.name == "gcv":
            q = kalman.compute_leave_one_out_precision(self.h, self.w, lam, m)
            return exact.score_gcv(
                rss, exact.row_count - len(exact.w) + q / (q + self.w) @ self.count_weights
            )
        centred_y = self.y - self.y.reshape(-1, WINDOW_SIZE).mean(axis=1).repeat(WINDOW_SIZE)
        # The prediction error decomposition, without the knots where the filter enters a window.
        q = kalman.marginalize_derivatives(kalman.filter_information(self.h, self.w, lam, m))
        keep = np.arange(len(self.w)) % WINDOW_SIZE < WINDOW_SIZE - BURN_IN_SIZE
        log_det = len(exact.w) * np.average(np.log1p(self.w[keep] / q[:, keep]), 1, self.count_weights[keep])
        return exact.score_reml(rss, _compute_penalty(residuals, centred_y, self.rss_weights), log_det)


def _compute_penalty(residuals: Floats, y: Floats, w: Floats) -> Floats:
    """Return λ ∫ (f⁽ᵐ⁾)², which at the minimiser f = y + `residuals` equals Σ w f (y − f)."""
    return np.asarray(-(residuals * (y + residuals)) @ w).clip(0)


def _remove_polynomial(x: Floats, y: Floats, w: Floats, m: int) -> Floats:
    """Subtract from `y` its fit of degree below `m`, which has no penalty and would only add rounding."""
    basis = x ** np.arange(m)[:, None]
    return np.asarray(y - np.linalg.lstsq(basis * w @ basis.T, basis @ (w * y))[0] @ basis)
