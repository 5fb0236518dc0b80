"""Adaptive knot refinement: fit, find the terms that their basis limits, add knots, and fit again.

A term with a given λ or df is limited where a knot interval spans too many df of the smoothing spline at that
λ. That test ignores y, so the fit stays a linear smoother. A small basis can hide a signal from REML
altogether, so a REML term is screened for autocorrelated residuals, and then tested at the λ of a smoothing
spline on its partial residual. That λ is a global optimum, so it also restarts Newton's method.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np

from statlearn_ref._additive.backfitting import AdditiveFit
from statlearn_ref._additive.full_rank import build_term_problem
from statlearn_ref._additive.terms import AdditiveTerms
from statlearn_ref._spline.problem import TieGroups
from statlearn_ref._spline.search import minimize_criterion, solve_lam_for_df
from statlearn_ref._utils.types import Floats, Indices

type MaxKnots = int | Literal["auto"] | None
type FitFunction = Callable[[AdditiveTerms], AdditiveFit]

INITIAL_KNOT_COUNT = 20
MAX_DENSE_KNOTS = 600  # In all terms, beyond `INITIAL_KNOT_COUNT` each. More need `FullRankEquations`.
MAX_INTERVAL_DF = 0.75
MAX_EXCESS_DF = 3  # Over all intervals of a term with a given λ or df. A smaller excess is not worth a refit.
MAX_ROUND_COUNT = 10
MIN_Z_SCORE = 2.5  # A false positive of the screen costs only one smoothing spline.
MIN_RELATIVE_RSS = 1e-9  # Ends the refinement on noise-free data.


def fit_with_knot_selection(terms: AdditiveTerms, max_knots: MaxKnots, fit_terms: FitFunction) -> AdditiveFit:
    """Return `fit_terms` of `terms` with the knots that `max_knots` specifies."""
    sizes = np.array([len(column.values) for column in terms.columns])
    counts: Floats | int = (
        np.fmax(2 * terms.df + 2, INITIAL_KNOT_COUNT) if max_knots in ("auto", None) else max_knots
    )
    needs_full_rank = max_knots is None and sizes[terms.lam != np.inf].sum() > MAX_DENSE_KNOTS
    if needs_full_rank and not terms.is_reml.any():
        return fit_terms(terms)
    if max_knots is None and not needs_full_rank:
        counts = sizes.astype(np.float64)
    knot_counts = np.where(
        terms.is_categorical, sizes, np.where(terms.lam == np.inf, 2, np.minimum(counts, sizes))
    )
    knots = [space_knots(column, count) for column, count in zip(terms.columns, knot_counts, strict=True)]
    terms = replace(terms, lam=np.where(terms.is_reml & [len(k) < 3 for k in knots], np.inf, terms.lam))
    is_spline = ~terms.is_categorical & (terms.lam != np.inf)
    can_grow = max_knots == "auto" or needs_full_rank
    # At λ = 0 only the basis smooths, so "auto" leaves that term a regression spline.
    can_switch = needs_full_rank or (can_grow and not (terms.lam[is_spline] == 0).any())
    lam = np.full(len(knots), np.inf)
    for round_index in range(MAX_ROUND_COUNT):
        if (
            can_switch
            and (np.array([*map(len, knots)]) - INITIAL_KNOT_COUNT)[is_spline].clip(0).sum() > MAX_DENSE_KNOTS
        ):
            return _fit_full_rank(terms, lam, fit_terms)
        fit = fit_terms(replace(terms, knots=knots, start_lam=lam if round_index else None))
        lam, previous_knots = fit.lam.copy(), knots.copy()
        for j in np.flatnonzero(is_spline & (terms.lam != 0)).tolist():
            if terms.is_reml[j]:
                if not _has_lack_of_fit(fit, j, terms.columns[j]):
                    continue
                lam[j] = _select_term_lam(fit, j, terms.columns[j])
            if can_grow:
                max_excess = 0 if terms.is_reml[j] else MAX_EXCESS_DF
                knots[j] = _refine_knots(knots[j], terms.columns[j], fit.system.w, lam[j], max_excess)
        needs_restart = round_index == 0 and (lam < fit.lam / 100).any()
        if not needs_restart and all(map(np.array_equal, knots, previous_knots, strict=True)):
            break
    return (
        fit_terms(replace(terms, lam=np.where(terms.is_reml, fit.lam, terms.lam))) if needs_full_rank else fit
    )


def space_knots(column: TieGroups, count: float) -> Floats:
    """Return at most `count` values of `column`, at evenly spaced ranks."""
    size = len(column.values)
    return _take_knots(column, np.linspace(0, size - 1, int(min(count, size))).round().astype(np.intp))


def _fit_full_rank(terms: AdditiveTerms, lam: Floats, fit_terms: FitFunction) -> AdditiveFit:
    """Fit with all knots from `lam`, alternating with univariate REML until no term's df moves by 5%."""
    for _ in range(MAX_ROUND_COUNT):
        fit = fit_terms(replace(terms, lam=np.where(terms.is_reml, lam, terms.lam)))
        lam, indices = fit.lam.copy(), np.flatnonzero(terms.is_reml).tolist()
        lam[indices] = [_select_term_lam(fit, j, terms.columns[j]) for j in indices]
        old_df, new_df = ([fit.system.compute_df(j, values[j]) for j in indices] for values in (fit.lam, lam))
        if fit.is_separated or np.allclose(new_df, old_df, rtol=0.05, atol=0.5):
            break
    return fit


def _has_lack_of_fit(fit: AdditiveFit, j: int, column: TieGroups) -> bool:
    """Return whether the residuals, pooled in bins of 1, 2, 4, … values of `column`, are autocorrelated.

    The statistic is self-normalised, so it allows for unequal variances and for duplicate rows.
    """
    residuals, w = fit.system.z - fit.link, fit.system.w
    if w @ residuals**2 <= MIN_RELATIVE_RSS * fit.system.total_squares or (
        fit.is_separated and (residuals * fit.link > 0).all()
    ):
        return False
    sums, weights, df = (
        column.sum_rows(w * residuals),
        column.sum_rows(w),
        fit.system.compute_df(j, fit.lam[j]),
    )
    while (bin_count := len(sums)) > max(1.5 * df, 8):
        scores = sums / np.sqrt(weights) * fit.system.total_squares**-0.5
        products = scores[1:] * scores[:-1]
        expected_z = -np.sqrt(bin_count) * np.sin(np.pi * df / bin_count) / np.pi  # The fit removed df modes.
        min_z = max(MIN_Z_SCORE, np.log2(bin_count) / 3)  # At finer scales, REML needs a stronger signal too.
        if products.sum() > (min_z + expected_z) * np.linalg.norm(products):
            return True
        sums, weights = sums[:-1:2] + sums[1::2], weights[:-1:2] + weights[1::2]
    return False


def _select_term_lam(fit: AdditiveFit, j: int, column: TieGroups) -> float:
    """Return the REML choice of λ for a smoothing spline of term `j`'s partial residual on `column`."""
    partial = fit.system.z - fit.link + fit.curves[j](column.values)[column.index]
    problem = build_term_problem(column, partial, fit.system.w)
    if len(column.values) > INITIAL_KNOT_COUNT:  # A resample's duplicate rows would understate the noise.
        problem.deviations[:] = 0
    lam = minimize_criterion(problem, "reml")
    # Terms that together interpolate are not identifiable, and backfitting stalls.
    if len(fit.curves) > 1 and problem.compute_df(lam) > (max_df := max(0.4 * len(partial), 2)):
        lam = solve_lam_for_df(problem, max_df)
    return lam * problem.w_unit


def _refine_knots(knots: Floats, column: TieGroups, w: Floats, lam: float, max_excess: float) -> Floats:
    """Split into up to 4 parts of equal df each interval of `knots` with over `MAX_INTERVAL_DF` at `lam`."""
    problem = build_term_problem(column, np.zeros(len(w)), w)
    gap_df = problem.estimate_gap_df() * max(lam / problem.w_unit, 1e-300) ** -0.25
    cumulative_df, indices = np.append(0, gap_df.clip(max=1).cumsum()), column.values.searchsorted(knots)
    starts, spans = cumulative_df[indices[:-1]], np.diff(cumulative_df[indices])
    if (spans - MAX_INTERVAL_DF).clip(0).sum() <= max_excess:
        return knots
    part_counts = np.where(spans > MAX_INTERVAL_DF, np.ceil(2 * spans).clip(max=4), 1)[:, None]
    fractions = np.arange(1, 4) / part_counts
    targets = (starts[:, None] + spans[:, None] * fractions)[fractions < 1]
    return _take_knots(column, np.union1d(indices, cumulative_df.searchsorted(targets)))


def _take_knots(column: TieGroups, indices: Indices) -> Floats:
    """Return the values of `column` at `indices`, without inner ones within rounding of a neighbour."""
    knots, min_gap = column.values[indices], 1e-12 * column.range
    is_distinct = (np.diff(knots)[:-1] > min_gap) & (knots[-1] - knots[1:-1] > min_gap)
    return np.concatenate([knots[:1], knots[1:-1][is_distinct], knots[-1:]])
