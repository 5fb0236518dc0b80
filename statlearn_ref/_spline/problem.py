"""The penalised least-squares problem, with tied rows pooled and x's range and the mean weight scaled to 1.

For m ≥ 1 a Kalman smoother solves it. For m = 0 it is tridiagonal, in the basis of linear B-splines.
"""

from functools import cached_property
from math import factorial, perm

import numpy as np
from scipy.linalg.lapack import dpttrf, dpttrs

from statlearn_ref._spline import kalman
from statlearn_ref._spline.piecewise import PiecewisePolynomial, multiply_by_power
from statlearn_ref._spline.square_root import is_ill_conditioned, smooth_by_rotations
from statlearn_ref._utils.scaling import compute_mean_weight
from statlearn_ref._utils.types import Floats

MIN_LAM = 1e-200  # Products with its reciprocal do not overflow.
NEGLIGIBLE_WEIGHT = 1e-60


class TieGroups:
    """The sorted distinct `values` of x, their `range`, and each row's `index` among them."""

    def __init__(self, x: Floats) -> None:
        self.values, self.index = np.unique(x, return_inverse=True)
        self.range = float(self.values[-1]) - float(self.values[0])
        if self.range == np.inf:
            raise ValueError(f"X runs from {x.min():g} to {x.max():g}, a range too wide for floating point.")

    def sum_rows(self, row_values: Floats) -> Floats:
        return np.bincount(self.index, row_values, len(self.values)).astype(np.float64, copy=False)


class SplineProblem:
    """Minimise Σ wᵢ(yᵢ − f(xᵢ))² + λ ∫ (f⁽ᵐ⁾)², for positive w.

    Methods take λ in the scaled units. Given an array of λ, they return one row per λ.
    """

    def __init__(self, groups: TieGroups, y: Floats, w: Floats, m: int) -> None:
        self.m, self.knots, self.index = m, groups.values, groups.index
        self.x_unit, self.w_unit = groups.range or 1.0, compute_mean_weight(w)
        self.h, self.row_w = np.diff(self.knots) / self.x_unit, w / self.w_unit
        self.w, self.y = groups.sum_rows(self.row_w), np.empty(len(self.knots))
        # Averaging deviations from one member is exact when a group's responses are all equal.
        self.y[self.index] = y
        self.y += groups.sum_rows(self.row_w * (y - self.y[self.index])) / self.w
        self.deviations = y - self.y[self.index]
        self.use_rotations = is_ill_conditioned(self.h, self.w, m)

    def scale_lam(self, lam: float) -> float:
        """Convert `lam` from the units of the data to the scaled units."""
        return multiply_by_power(lam / self.w_unit, self.x_unit, 1 - 2 * self.m)

    def unscale_lam(self, lam: float) -> float:
        return multiply_by_power(lam * self.w_unit, self.x_unit, 2 * self.m - 1)

    @cached_property
    def lam_range(self) -> tuple[float, float]:
        """The λ below which the fit approaches interpolation, and above which it approaches its limit."""
        if len(self.h) == 0:
            return 1.0, 1.0
        if self.m == 0:
            return self.w.min() / self.h.max(), min(6 * self.w.max() / self.h.min(), 1 / MIN_LAM)
        eigenvalue = (4, 50, 1000)[self.m - 1]  # About the penalty matrix's largest, for unit gaps.
        low = self.w.min() * self.h.min() ** (2 * self.m - 1) / eigenvalue
        return max(low, MIN_LAM), self.w.sum() / eigenvalue

    def _clip_lam(self, lam: Floats) -> Floats:
        """Replace 0 in `lam`, and ∞ if m = 0, by a value that changes the fit by less than rounding."""
        return lam.clip(self.lam_range[0] * 1e-18, np.inf if self.m else self.lam_range[1] * 1e18)

    def compute_residuals(self, lam: Floats) -> tuple[Floats, Floats]:
        """Return f − y at each knot, and `SmoothedStates.log_det`."""
        lam = self._clip_lam(lam)
        if self.m > 0:
            states, _, log_det = self._smooth_states(lam, self.use_rotations)
            return states[0], log_det
        diagonal, upper = self._build_linear_penalty(lam)
        gradient = diagonal * self.y + upper * np.roll(self.y, -1) + np.roll(upper * self.y, 1, axis=1)
        pivots, multipliers = _factor_tridiagonal(diagonal + self.w, upper)
        residuals = dpttrs(pivots, multipliers, -gradient.ravel())[0].reshape(len(lam), -1)
        return residuals, np.log(pivots.reshape(len(lam), -1) / lam[:, None]).sum(axis=1)

    def compute_leave_one_out_precision(self, lam: Floats) -> Floats:
        """Return the precision q of f at each knot given all other knots. The leverage is w / (w + q)."""
        lam = self._clip_lam(lam)
        if len(self.w) == self.m:
            return np.zeros((len(lam), self.m))
        if self.m > 0:
            return self._filter_precision(self.h, self.w, lam)
        q, upper = self._build_linear_penalty(lam)
        _, forward = _factor_tridiagonal(q + self.w, upper)
        _, backward = _factor_tridiagonal(np.flip(q + self.w), np.flip(np.roll(upper, 1, axis=1)))
        q.ravel()[1:] -= (forward * upper.ravel()[: len(forward)])[: q.size - 1]
        q.ravel()[:-1] -= (backward[::-1] * upper.ravel()[: len(backward)])[: q.size - 1]
        return q

    def compute_posterior_variance(self, x: Floats, lam: float) -> Floats:
        """Return Var(f(x) | y) over the noise variance at weight 1, with the penalty as a normal prior.

        For m ≥ 1, each `x` becomes a knot of negligible weight. At `lam=0` it is finite only at knots.
        """
        lams = self._clip_lam(np.array([lam]))
        if self.m == 0:
            return self._compute_linear_variance(x, lams) if lam < np.inf else np.zeros(len(x))
        knots = np.union1d(self.knots, x)
        w = np.full(len(knots), NEGLIGIBLE_WEIGHT * self.w.min())
        w[knots.searchsorted(self.knots)] = self.w
        q = self._filter_precision(np.diff(knots) / self.x_unit, w, lams)[0] if len(w) > self.m else 0
        variance = 1 / (w + q)[knots.searchsorted(x)]
        return variance if lam > 0 else np.where(np.isin(x, self.knots), variance, np.inf)

    def compute_df(self, lam: float) -> float:
        """Return the trace of the smoother matrix at `lam`."""
        return float((self.w / (self.w + self.compute_leave_one_out_precision(np.array([lam])))).sum())

    def estimate_gap_df(self) -> Floats:
        """Return each gap's df at λ = 1, by the dense-knot asymptotic formula. It scales as λ^(−1/2m)."""
        power, density = 1 / (2 * self.m), (self.w[1:] + self.w[:-1]) / 2 / self.h
        return np.asarray(self.h * density**power * (power / np.sin(np.pi * power)))

    def fit_curve(self, lam: float) -> PiecewisePolynomial:
        """Return the minimiser at `lam`, defined on the whole real line."""
        m, lams = self.m, self._clip_lam(np.array([lam]))
        if m == 0:  # The last piece ends just after the last knot, and the curve is 0 outside.
            diagonal, upper = self._build_linear_penalty(lams)
            values, _ = dpttrs(*_factor_tridiagonal(diagonal + self.w, upper), self.w * self.y)
            taylor = np.zeros((2, len(values) + 2))
            if lam < np.inf:
                taylor[0, 1:-1], taylor[1, 1:-2] = values, np.diff(values) / self.h
            knots = np.append(self.knots, np.nextafter(self.knots[-1], np.inf))
            return PiecewisePolynomial(knots, self.x_unit, taylor)
        # Where a quintic bends within tiny gaps, the slopes from `kalman` lose accuracy.
        solution = self._smooth_states(lams, self.use_rotations or (m == 3 and lams[0] < 1e-20))
        states, costates = solution.states[:, 0], solution.costates[:, 0]
        taylor = np.zeros((2 * m, len(self.w) + 1))
        low, high = taylor[:m, 1:], taylor[m:, 1:-1]
        low[:] = states
        low[0] += self.y
        # Just right of a knot, the costate is λ times the derivatives of order m to 2m − 1, up to sign.
        high[:, 1:] = costates[::-1, :-1]
        high[-1] += (self.w * states[0])[:-1] / 2
        high[-1, :1] *= 2
        for k in range(1, 2 * m):
            taylor[k] /= factorial(k) * (1 if k < m else (-1) ** (k - m) * lams[0])
        taylor[:m, 0] = low[:, 0]
        # Dividing by λ amplifies rounding across a gap wider than the bandwidth: use Hermite interpolation.
        if (wide := np.flatnonzero(self.h > (lams[0] / self.w.max()) ** (1 / (2 * m - 1)))).size:
            powers = self.h[wide] ** np.arange(2 * m)[:, None]
            ends = np.concatenate([low[:, wide] * powers[:m], low[:, wide + 1] * powers[:m]])
            ends[m], ends[0] = np.diff(self.y)[wide] + np.diff(states[0])[wide], 0
            shift = np.array([[perm(k, a) / factorial(a) for k in range(2 * m)] for a in range(m)])
            hermite = np.rint(np.linalg.solve(shift[:, m:], np.hstack([-shift[:, :m], np.eye(m)])))
            high[:, wide] = hermite @ ends / powers[m:]
        return PiecewisePolynomial(self.knots, self.x_unit, taylor)

    def _filter_precision(self, h: Floats, w: Floats, lam: Floats) -> Floats:
        if self.use_rotations:
            return smooth_by_rotations(h, w, np.zeros(len(w)), lam, self.m)[1]
        return kalman.compute_leave_one_out_precision(h, w, lam, self.m)

    def _compute_linear_variance(self, x: Floats, lam: Floats) -> Floats:
        """Return the posterior variance for m = 0, from the three central bands of the covariance matrix."""
        variance = np.append(1 / (self.w + self.compute_leave_one_out_precision(lam)[0]), 0)
        diagonal, upper = self._build_linear_penalty(lam)
        multipliers = np.append(_factor_tridiagonal(diagonal + self.w, upper)[1], 0)
        position = np.interp(x, self.knots, np.arange(len(self.knots)))
        i, t = position.astype(np.intp), position % 1
        inside = (1 - t) ** 2 * variance[i] + t * (t - 2 * (1 - t) * multipliers[i]) * variance[i + 1]
        return np.asarray(inside * ((x >= self.knots[0]) & (x <= self.knots[-1])))

    def _smooth_states(self, lam: Floats, use_rotations: bool) -> kalman.SmoothedStates:
        arguments = (self.h, self.w, self.y, lam, self.m)
        return smooth_by_rotations(*arguments)[0] if use_rotations else kalman.smooth_states(*arguments)

    def _build_linear_penalty(self, lam: Floats) -> tuple[Floats, Floats]:
        """Return the diagonal and superdiagonal of `lam` times the Gram matrix of the linear B-splines."""
        upper = lam[:, None] * np.append(self.h, 0) / 6
        return 2 * (upper + np.roll(upper, 1, axis=1)), upper


def _factor_tridiagonal(diagonal: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """Return LDLᵀ of one tridiagonal matrix per row. SciPy needs an off-diagonal entry even for size 1."""
    pivots, multipliers, _ = dpttrf(diagonal.ravel(), upper.ravel()[: max(upper.size - 1, 1)])
    return pivots, multipliers
