"""A square-root information smoother by Givens rotations, for ill-conditioned data.

`kalman` adds information matrices, which squares the condition number as the normal equations do. That loses
accuracy when a few weights dominate, or when x forms two tight clusters. Here, at ten times the cost, the sum
of squares stays in triangular form, as in least squares by QR.

The state at a knot is s = (f − y, f′, …, f⁽ᵐ⁻¹⁾). Arrays end with the axes (λ, knot or segment).
"""

from math import factorial
from typing import NamedTuple

import numpy as np

from statlearn_ref._spline.kalman import SmoothedStates
from statlearn_ref._spline.segments import apply_matrix, compute_process_covariance, multiply_matrices
from statlearn_ref._utils.types import Floats

CONSTRAINT_WEIGHT = 1e250  # The weight of a row that must hold exactly.


class TriangularForm(NamedTuple):
    """Σₖ weights[k] · (rows[k] · (unknowns, 1))², where row k starts with a 1 at the k-th unknown.

    For a segment the unknowns are its right state, and then its left state reversed, with f last. The right
    state can always satisfy the first m rows, so the last m are the information on the left state.
    """

    rows: Floats
    weights: Floats

    def get_slice(self, index: slice) -> TriangularForm:
        return TriangularForm(self.rows[..., index], self.weights[..., index])

    def add_row(self, row: Floats, weight: Floats) -> None:
        """Add `weight * (row · (unknowns, 1))²` in place, by Gentleman's square-root-free rotations."""
        row = row.copy()
        for k in range(len(self.weights)):
            if not row[k].any():
                continue
            total = self.weights[k] + weight * row[k] * row[k]
            is_zero = total == 0
            cosine = (self.weights[k] + is_zero) / (total + is_zero)
            sine, pivot, tail = weight * row[k] / (total + is_zero), self.rows[k, k + 1 :], row[k + 1 :]
            pivot[:], tail[:] = cosine * pivot + sine * tail, tail - row[k] * pivot
            self.weights[k], weight = total, weight * cosine


def is_ill_conditioned(h: Floats, w: Floats, m: int, max_amplification: float = 1e5) -> bool:
    """Return whether `kalman` may amplify rounding beyond `max_amplification`. The gaps `h` sum to 1."""
    if m < 2 or len(w) < m:
        return False
    # The widest gap separates two clusters, and only the spread within them determines the highest power.
    ratios = [(1 - h.max()) ** (2 * m - 2), w.min() / w.max()]
    if m == 3:  # Many tight clusters lose accuracy too, though less.
        ratios.append(10 * np.median(h) / h.max())
    return bool(min(ratios) * max_amplification < 1)


def smooth_by_rotations(
    h: Floats, w: Floats, y: Floats, lam: Floats, m: int
) -> tuple[SmoothedStates, Floats]:
    """Return the results of `smooth_states` and `compute_leave_one_out_precision`, by two filters."""
    right = _filter_backward(h, w, y, lam, m)
    others = _filter_backward(h[::-1], w[::-1], y[::-1], lam, m).get_slice(slice(None, None, -1))
    signs = np.append((-1.0) ** np.arange(m)[::-1], 1)  # Reflection negates the odd derivatives.
    others.rows[:] *= np.outer(signs[:m], signs)[..., None, None]
    for row, weight in zip(*right, strict=True):
        others.add_row(row, weight)
    q = others.weights[-1]  # f is the last unknown, so the last row is its marginal distribution.
    unknowns = np.ones(others.rows.shape[1:])
    unknowns[m - 1] = -others.rows[-1, -1] * (q / (q + w))
    for k in range(m - 2, -1, -1):
        unknowns[k] = -(others.rows[k, k + 1 :] * unknowns[k + 1 :]).sum(axis=0)
    states, residuals = unknowns[m - 1 :: -1], right.weights * apply_matrix(right.rows, unknowns)
    costates = -apply_matrix(right.rows.swapaxes(0, 1), residuals)[m - 1 :: -1]
    costates[0] -= w / 2 * states[0]
    with np.errstate(divide="ignore", over="ignore"):  # The prediction error decomposition.
        log_det = np.log1p(w[:-m] / right.weights[-1, :, :-m]).sum(axis=1)
    return SmoothedStates(states, costates[..., 1:], log_det), q


def _filter_backward(h: Floats, w: Floats, y: Floats, lam: Floats, m: int) -> TriangularForm:
    """Return the information on each knot's state from the knots strictly to its right.

    Propagated across a wide gap, the rows of a tight cluster differ only in their last digits. So the cluster
    is reduced first, and its level, slope and curvature cross the widest gap as separate rows.
    """
    widest, shape, reversal = int(h.argmax()), (len(lam), 1), [*range(m - 1, -1, -1), m]
    segments = _build_gap_forms(h, np.where(np.arange(len(h)) == widest, 0, w[1:]), y, lam, m)
    far = _scan_suffixes(segments.get_slice(slice(widest + 1, None)), _create_zero_form(m, shape))
    cluster = _create_zero_form(m, shape)  # Its unknowns are in state order, with f first.
    cluster.weights[0] = w[widest + 1]
    for row, weight in zip(*far.get_slice(slice(1)), strict=True):
        cluster.add_row(row[reversal], weight)
    cluster = TriangularForm(cluster.rows[:, reversal], cluster.weights)
    across = _merge_forms(segments.get_slice(slice(widest, widest + 1)), cluster)
    return _concatenate_forms(_scan_suffixes(segments.get_slice(slice(widest)), across), far)


def _build_gap_forms(h: Floats, w_right: Floats, y: Floats, lam: Floats, m: int) -> TriangularForm:
    """Return each gap's penalty, a quadratic form in s_right − T s_left, plus the datum at its right end."""
    root, shape = np.linalg.cholesky(np.linalg.inv(compute_process_covariance(m))).T, (len(lam), len(h))
    whitening, transition = np.zeros((m, m, *shape)), np.zeros((m, m + 1, *shape))
    forms = _create_zero_form(2 * m, shape)
    for a in range(m):
        with np.errstate(over="ignore", divide="ignore"):
            weight = root[a, a] ** 2 * lam[:, None] / h ** (2 * (m - a) - 1)
        forms.weights[a] = np.minimum(weight, CONSTRAINT_WEIGHT)
        for b in range(a, m):
            whitening[a, b] = h ** (b - a) * (root[a, b] / root[a, a])
            transition[a, m - 1 - b] = h ** (b - a) / factorial(b - a)
    transition[0, m] = -np.diff(y)
    forms.rows[:m, :m], forms.rows[:m, m:] = whitening, -multiply_matrices(whitening, transition)
    residual = np.zeros((2 * m + 1, *shape))
    residual[0] = 1
    forms.add_row(residual, w_right)
    return forms


def _scan_suffixes(segments: TriangularForm, last: TriangularForm) -> TriangularForm:
    """Return the information at each knot of `segments`, given `last` at the last, by cyclic reduction."""
    m, lam_count, count = len(last.weights), *segments.weights.shape[1:]
    if count == 0:
        return last
    if count % 2:
        previous = _merge_forms(segments.get_slice(slice(-1, None)), last)
        return _concatenate_forms(_scan_suffixes(segments.get_slice(slice(-1)), previous), last)
    first, second = segments.get_slice(slice(0, None, 2)), segments.get_slice(slice(1, None, 2))
    even = _scan_suffixes(_merge_forms(first, second), last)
    odd = _merge_forms(second, even.get_slice(slice(1, None)))
    result = _create_zero_form(m, (lam_count, count + 1))
    for field, even_values, odd_values in zip(result, even, odd, strict=True):
        field[..., ::2], field[..., 1::2] = even_values, odd_values
    return result


def _merge_forms(segment: TriangularForm, successor: TriangularForm) -> TriangularForm:
    """Minimise over the state that `segment` shares with `successor`, a segment or a knot's information."""
    m = len(segment.weights) // 2
    far = len(successor.weights) - m  # The unknowns are the shared state, the far one if any, and the left.
    merged = _create_zero_form(2 * m + far, segment.weights.shape[1:])
    indices = np.r_[:m, m + far : 2 * m + far + 1]
    merged.rows[np.ix_(indices[:-1], indices)], merged.weights[indices[:-1]] = segment
    row = np.zeros(merged.rows.shape[1:])
    # In this order each heavy row ends at a pivot of weight 0, so its rounding error reaches no other row.
    for source, weight in zip(successor.rows[::-1], successor.weights[::-1], strict=True):
        row[:m], row[m : m + far], row[-1] = source[far:-1][::-1], source[:far], source[-1]
        merged.add_row(row, weight)
    return TriangularForm(merged.rows[m:, m:], merged.weights[m:])


def _create_zero_form(unknown_count: int, shape: tuple[int, ...]) -> TriangularForm:
    rows = np.zeros((unknown_count, unknown_count + 1, *shape))
    rows[range(unknown_count), range(unknown_count)] = 1
    return TriangularForm(rows, np.zeros((unknown_count, *shape)))


def _concatenate_forms(first: TriangularForm, second: TriangularForm) -> TriangularForm:
    return TriangularForm(*(np.concatenate(pair, -1) for pair in zip(first, second, strict=True)))
