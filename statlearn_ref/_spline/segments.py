"""The elements of a parallel Kalman smoother, and the associative operation that merges two of them.

The textbook banded system divides by the gaps between knots, and loses all accuracy when λ is large or two
knots are close. This form never divides by a gap. The *state* at a knot is s = (f − y, f′, …, f⁽ᵐ⁻¹⁾), and
the *costate* u is minus half the gradient in s of the cost to the knot's right. A *segment* is a run of gaps.
At the optimum its ends satisfy

    s_right = A s_left + b + C u_right          u_left = η − (J + w e₁e₁ᵀ) s_left + Aᵀ u_right,

where C is a covariance and J an information matrix. Each knot's weight is split between the segments on its
two sides, which keeps C and J well conditioned as λ tends to 0.

Matrices are stacked with shape (m, m, number of λ, number of segments), and vectors likewise.
"""

from math import factorial
from typing import NamedTuple

import numpy as np

from statlearn_ref._utils.types import Floats


class Segments(NamedTuple):
    """The coefficients that do not depend on y. `w` is the weight at the left end."""

    A: Floats
    C: Floats
    J: Floats
    w: Floats

    def get_slice(self, index: slice) -> Segments:
        return Segments(self.A[..., index], self.C[..., index], self.J[..., index], self.w[..., index])


class Junction(NamedTuple):
    """Intermediate results of merging segment 1 with segment 2, where M = (I + C₁J₂)⁻¹."""

    M: Floats
    MA1: Floats
    MC1: Floats
    J2: Floats
    determinant: Floats  # Of I + C₁J₂.


def multiply_matrices(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ij...,jk...->ik...", left, right))


def apply_matrix(matrix: Floats, vector: Floats) -> Floats:
    return np.asarray(np.einsum("ij...,j...->i...", matrix, vector))


def _invert_coupling(C: Floats, J: Floats) -> tuple[Floats, Floats]:
    """Return the inverse and determinant of I + CJ, of size at most 3. Cofactors are scale-invariant."""
    matrix = multiply_matrices(C, J)
    for i in range(len(matrix)):
        matrix[i, i] += 1
    if len(matrix) == 1:
        return 1 / matrix, matrix[0, 0]
    adjugate = np.empty_like(matrix)
    if len(matrix) == 2:
        adjugate[0, 0], adjugate[0, 1] = matrix[1, 1], -matrix[0, 1]
        adjugate[1, 0], adjugate[1, 1] = -matrix[1, 0], matrix[0, 0]
    else:
        for i, j in np.ndindex(3, 3):
            np.multiply(matrix[i - 2, j - 2], matrix[i - 1, j - 1], out=adjugate[j, i])
            adjugate[j, i] -= matrix[i - 2, j - 1] * matrix[i - 1, j - 2]
    determinant = np.einsum("j...,j...->...", matrix[0], adjugate[:, 0])
    adjugate *= 1 / determinant
    return adjugate, determinant


def add_observation(J: Floats, w: Floats) -> Floats:
    """Return J + w e₁e₁ᵀ: the information after observing f with weight `w`."""
    J = J.copy()
    J[0, 0] += w
    return J


def compute_process_covariance(m: int) -> Floats:
    """Return C for a gap of 1, λ = 1 and no data. A gap h multiplies entry (a, b) by h^(2m−1−a−b)."""
    orders = range(m - 1, -1, -1)
    return np.array([[1 / ((a + b + 1) * factorial(a) * factorial(b)) for b in orders] for a in orders])


def build_segments(h: Floats, w_left: Floats, w_right: Floats, lam: Floats, m: int) -> Segments:
    """Return one segment per gap in `h`: a Kalman prediction across it, then an update with `w_right`."""
    powers = [np.ones_like(h), h]
    while len(powers) < 2 * m:
        powers.append(powers[-1] * h)
    shape, covariance = (m, m, len(lam), len(h)), compute_process_covariance(m)[..., None] / lam
    A, C = np.zeros(shape), np.empty(shape)
    for a, b in np.ndindex(m, m):
        np.multiply(powers[2 * m - 1 - a - b], covariance[a, b, :, None], out=C[a, b])
        if b >= a:
            np.multiply(powers[b - a], 1 / factorial(b - a), out=A[a, b])
    shrinkage = 1 / (1 + w_right * C[0, 0])
    precision = w_right * shrinkage
    J, gain = A[:1] * (precision * A[0, :, None]), precision * C[1:, :1]
    # The first row is scaled, since at small λ the subtraction would cancel nearly all of it.
    A[1:] -= gain * A[:1]
    A[0] *= shrinkage
    C[1:, 1:] -= gain * C[:1, 1:]
    C[0] *= shrinkage
    C[1:, 0] = C[0, 1:]
    return Segments(A, C, J, np.broadcast_to(w_left, shape[2:]))


def merge_segments(first: Segments, second: Segments) -> tuple[Segments, Junction]:
    """Eliminate the knot between each segment of `first` and its right neighbour in `second`."""
    J2 = add_observation(second.J, second.w)
    M, determinant = _invert_coupling(first.C, J2)
    MA1, MC1 = multiply_matrices(M, first.A), multiply_matrices(M, first.C)
    A = multiply_matrices(second.A, MA1)
    C = multiply_matrices(multiply_matrices(second.A, MC1), second.A.swapaxes(0, 1)) + second.C
    J = multiply_matrices(MA1.swapaxes(0, 1), multiply_matrices(J2, first.A)) + first.J
    return Segments(A, C, J, first.w), Junction(M, MA1, MC1, J2, determinant)


def propagate_information(A: Floats, C: Floats, J: Floats, J_right: Floats) -> Floats:
    """Return the information on a segment's left state, excluding `w`, given `J_right` on its right state."""
    MA = multiply_matrices(_invert_coupling(C, J_right)[0], A)
    return multiply_matrices(MA.swapaxes(0, 1), multiply_matrices(J_right, A)) + J
