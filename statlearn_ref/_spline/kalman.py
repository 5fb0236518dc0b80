"""A Kalman smoother by cyclic reduction, vectorised over knots and over values of λ.

An up-sweep merges segments in pairs for a few rounds, the short chain that remains is solved directly, and a
down-sweep recovers the eliminated knots from a tape of the merges. Both work on blocks that fit the cache.
Arguments: `h` holds the gaps between knots, `w` and `y` the weights and responses, and `m` the penalty order.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dgbtrf, dgbtrs

from statlearn_ref._spline.segments import (
    Segments,
    add_observation,
    apply_matrix,
    build_segments,
    merge_segments,
    propagate_information,
)
from statlearn_ref._utils.types import Floats, Indices

MIN_CHAIN_LENGTH = 400  # With fewer segments, the call overhead of a round exceeds its saving.
MAX_ROUND_COUNT = 6
BLOCK_SIZE = 2**15  # Knots times values of λ.


class SmoothedStates(NamedTuple):
    """`states` at each knot and `costates` at each knot but the first have shape (m, λ count, knot count).

    `log_det` is log det(W + λK) − (knot count − m) log λ plus a constant, for the penalty matrix K.
    """

    states: Floats
    costates: Floats
    log_det: Floats


def smooth_states(h: Floats, w: Floats, y: Floats, lam: Floats, m: int) -> SmoothedStates:
    """Return the minimiser's state at each knot, for each value in `lam`."""
    # For m = 3 and gaps of very different sizes, pivoted LU is more accurate than merging.
    round_count = 0 if m == 3 and len(w) * len(lam) <= BLOCK_SIZE else _count_rounds(len(w), len(lam))
    blocks = list(_iter_blocks(h, w, np.diff(y), round_count, len(lam)))
    tapes = np.empty((len(blocks), 4 * m + 2, m, len(lam), len(blocks[0][0])))
    chain, log_det = [], np.zeros(len(lam))
    for (_, (gaps, w_left, w_right, dy)), tape in zip(blocks, tapes, strict=True):
        segments = build_segments(gaps, w_left, w_right, lam, m)
        b, eta = segments.A[:, 0] * -dy, segments.J[:, 0] * dy
        log_det -= np.log(segments.A[0, 0]).sum(axis=-1)
        for _ in range(round_count):
            first, second = _split_halves(b.shape[-1])
            A2, b1, eta2 = segments.A[..., second], b[..., first], eta[..., second]
            segments, (M, MA1, MC1, J2, determinant) = merge_segments(
                segments.get_slice(first), segments.get_slice(second)
            )
            offset = apply_matrix(M, b1) + apply_matrix(MC1, eta2)
            b = apply_matrix(A2, offset) + b[..., second]
            eta = apply_matrix(MA1.swapaxes(0, 1), eta2 - apply_matrix(J2, b1)) + eta[..., first]
            np.concatenate([MA1, MC1, A2.swapaxes(0, 1), J2, eta2[None], offset[None]], out=tape[..., second])
            log_det += np.log(determinant).sum(axis=-1)
        chain.append((*segments, b, eta))
    top = _solve_chain(*(np.concatenate(field, -1) for field in zip(*chain, strict=True)))
    states, costates, start = [], [], 0
    for (order, _), tape in zip(blocks, tapes, strict=True):
        block = slice(start, start := start + (len(order) >> round_count))
        s_left, u_right = top.states[..., block], top.costates[..., block]
        while (count := s_left.shape[-1]) < len(order):
            record = tape[..., count : 2 * count]
            (MA1, MC1, A2T, J2), (eta2, offset) = record[:-2].reshape(4, m, m, -1, count), record[-2:]
            adjoint = apply_matrix(A2T, u_right)
            s_middle = apply_matrix(MA1, s_left) + apply_matrix(MC1, adjoint) + offset
            u_middle = eta2 - apply_matrix(J2, s_middle) + adjoint
            s_left, u_right = np.concatenate([s_left, s_middle], -1), np.concatenate([u_middle, u_right], -1)
        states.append(s_left.take(order, -1))
        costates.append(u_right.take(order, -1))
    s, u = np.concatenate(states, -1), np.concatenate(costates, -1)
    return SmoothedStates(s[..., : len(w)], u[..., : len(h)], log_det + top.log_det)


def compute_leave_one_out_precision(h: Floats, w: Floats, lam: Floats, m: int) -> Floats:
    """Return the precision q of f at each knot given all other knots. The leverage is w / (w + q)."""
    J, mirrored = filter_information(h, w, lam, m), filter_information(h[::-1], w[::-1], lam, m)
    for a, b in np.ndindex(m, m):
        J[a, b] += (-1) ** (a + b) * mirrored[a, b, :, ::-1]  # Reflection negates the odd derivatives.
    return marginalize_derivatives(J)


def marginalize_derivatives(J: Floats) -> Floats:
    """Return the precision of f alone: the Schur complement of the derivatives in the information `J`."""
    for k in range(len(J) - 1, 0, -1):
        J = J[:k, :k] - J[:k, k, None] * (J[k, :k] / np.where(J[k, k] > 0, J[k, k], np.inf))
    return np.asarray(np.maximum(J[0, 0], 0))


def filter_information(h: Floats, w: Floats, lam: Floats, m: int) -> Floats:
    """Return the information matrix of each knot's state given the knots strictly to its right."""
    round_count = _count_rounds(len(w), 4 * len(lam))
    blocks = list(_iter_blocks(h, w, h[:0], round_count, len(lam)))
    tapes = np.empty((len(blocks), 3 * m + 1, m, len(lam), len(blocks[0][0])))
    tops = []
    for (_, (gaps, w_left, w_right, _)), tape in zip(blocks, tapes, strict=True):
        segments = build_segments(gaps, w_left, w_right, lam, m)
        for _ in range(round_count):
            first, second = _split_halves(segments.w.shape[-1])
            np.concatenate(segments.get_slice(second)[:3], out=tape[:-1, ..., second])
            tape[-1, 0, :, second] = segments.w[:, second]
            segments, _ = merge_segments(segments.get_slice(first), segments.get_slice(second))
        tops.append(segments)
    chain, stride = Segments(*(np.concatenate(field, -1) for field in zip(*tops, strict=True))), 1
    while stride < chain.w.shape[-1]:  # A suffix scan by recursive doubling.
        merged, _ = merge_segments(chain.get_slice(slice(-stride)), chain.get_slice(slice(stride, None)))
        chain.A[..., :-stride], chain.C[..., :-stride], chain.J[..., :-stride], _ = merged
        stride *= 2
    J_next = np.zeros_like(chain.J)
    J_next[..., :-1] = add_observation(chain.J[..., 1:], chain.w[..., 1:])
    results, start = [], 0
    for (order, _), tape in zip(blocks, tapes, strict=True):
        block = slice(start, start := start + (len(order) >> round_count))
        levels, J_right = [chain.J[..., block]], J_next[..., block]
        while (count := J_right.shape[-1]) < len(order):
            record = tape[..., count : 2 * count]
            levels.append(propagate_information(record[:m], record[m : 2 * m], record[2 * m : -1], J_right))
            J_right = np.concatenate([add_observation(levels[-1], record[-1, 0]), J_right], -1)
        results.append(np.concatenate(levels, -1).take(order, -1))
    return np.concatenate(results, -1)[..., : len(w)]


def _solve_chain(A: Floats, C: Floats, J: Floats, w: Floats, b: Floats, eta: Floats) -> SmoothedStates:
    """Return each segment's left state and right costate by banded LU, with zero costates at both ends."""
    m, lam_count, length = b.shape
    J = add_observation(J, w)
    # Pivoting needs comparable units, so each state is scaled by its standard deviation.
    right = np.sqrt(np.einsum("aa...->a...", C) + 1 / J[0, 0].sum(axis=-1, keepdims=True))
    left = np.concatenate([right[..., :1], right[..., :-1]], -1)
    A, C, J = A * left / right[:, None], C / right / right[:, None], J * left * left[:, None]
    b, eta = b / right, eta * left
    # No state follows the last segment, so its last m equations become u_right = 0.
    A[..., -1], b[..., -1], C[..., -1] = 0, 0, np.eye(m)[..., None]

    width = 2 * m - 1
    band = np.zeros((lam_count, length, 2 * m, 3 * width + 1))  # LAPACK's band storage.
    for i, j in np.ndindex(m, m):
        diagonal = 2 * width + i - j
        band[..., j, diagonal], band[..., m + j, diagonal - m] = -J[i, j], A[j, i]
        band[..., j, diagonal + m], band[..., m + j, diagonal] = A[i, j], C[i, j]
    band[:, 1:, :m, 2 * width - m] = band[:, :-1, m:, 2 * width + m] = -1
    factors, pivots, _ = dgbtrf(band.reshape(-1, 3 * width + 1).T, width, width, overwrite_ab=True)
    log_det = np.log(abs(factors[2 * width])).reshape(lam_count, -1).sum(axis=1)

    def solve_band(eta: Floats, b: Floats) -> Floats:
        right_hand_side = -np.concatenate([eta, b]).transpose(1, 2, 0).ravel()
        solution, _ = dgbtrs(factors, width, width, right_hand_side, pivots)
        return np.ascontiguousarray(solution.reshape(lam_count, length, 2 * m).transpose(2, 0, 1))

    unknowns = solve_band(eta, b)
    s, u = unknowns[:m], unknowns[m:]
    if m == 3:  # The entries span five powers of the gap, so one step of iterative refinement is needed.
        eta = eta - apply_matrix(J, s) + apply_matrix(A.swapaxes(0, 1), u)
        b = b + apply_matrix(A, s) + apply_matrix(C, u)
        eta[..., 1:] -= u[..., :-1]
        b[..., :-1] -= s[..., 1:]
        unknowns += solve_band(eta, b)
    u[..., -1] = 0
    return SmoothedStates(s * left, u / right, log_det - 2 * np.log(left[..., 0]).sum(axis=0))


def _count_rounds(knot_count: int, lam_count: int) -> int:
    round_count = ((knot_count * lam_count - 1) // MIN_CHAIN_LENGTH).bit_length()
    return min(round_count, (knot_count - 1).bit_length(), MAX_ROUND_COUNT)


def _split_halves(length: int) -> tuple[slice, slice]:
    return slice(length // 2), slice(length // 2, length)


def _iter_blocks(
    h: Floats, w: Floats, dy: Floats, round_count: int, lam_count: int
) -> Iterator[tuple[Indices, Floats]]:
    """Yield, for each block, the permutation that restores knot order and rows (h, w_left, w_right, dy).

    Segments are zero-padded and in bit-reversed order, so each round merges the first half with the second.
    """
    group_size = 2**round_count
    group_count = -(-len(w) // group_size)
    table = np.zeros((4, group_count * group_size))
    for row, values in zip(table, [h, np.append(w[0], w[1:] / 2), w[1:] / 2, dy], strict=True):
        row[: len(values)] = values
    step = -(-group_count // -(-table.shape[1] * lam_count // BLOCK_SIZE))
    bit_reversal = np.arange(group_size).reshape((2,) * round_count).T.ravel()
    for start in range(0, group_count, step):
        block = table.reshape(4, group_count, group_size)[:, start : start + step]
        order = np.arange(block.shape[1])[:, None] + bit_reversal * block.shape[1]
        yield order.ravel(), block.swapaxes(1, 2).take(bit_reversal, 1).reshape(4, -1)
