"""The smoothing spline by the textbook banded (Reinsch) system, in 150-digit decimal arithmetic.

It shares no method with the code under test. With D the m-th divided differences (times m!) and R the Gram
matrix of the B-splines of order m that integrate to 1, the penalty is fᵀDᵀR⁻¹Df.
"""

from decimal import Decimal, localcontext
from math import factorial, prod

import numpy as np

DIGITS = 150


class ExactSpline:
    """The spline on sorted distinct x and m = 1, 2 or 3."""

    def __init__(self, x, y, w, m):
        self.m, self.size = m, len(x) - m
        self.x, self.y, self.w = ([Decimal(float(v)) for v in values] for values in (x, y, w))
        x, span = self.x, range(m + 1)
        with localcontext(prec=DIGITS):
            self.D = [
                [factorial(m) / prod(x[i + a] - x[i + b] for b in span if b != a) for a in span]
                for i in range(self.size)
            ]
            self.R, self.DWD = {}, {}
            for i in range(self.size):
                for j in range(i, min(i + m + 1, self.size)):
                    pairs = [(self.D[i][a] * self.D[j][b], i + a, j + b) for a in span for b in span]
                    self.R[i, j] = sum(d * self._evaluate_kernel(x[k] - x[l]) for d, k, l in pairs)
                    self.DWD[i, j] = sum(d / self.w[k] for d, k, l in pairs if k == l)

    def _evaluate_kernel(self, distance):
        return (-1) ** self.m * abs(distance) ** (2 * self.m - 1) / (2 * factorial(2 * self.m - 1))

    def solve_system(self, lam):
        """Return the fitted values and one minus the leverages, for a finite `lam`."""
        m, size, D = self.m, self.size, self.D
        with localcontext(prec=DIGITS):
            lam = Decimal(float(lam))
            U = {key: self.R[key] + lam * self.DWD[key] for key in self.R}
            gamma = [sum(d * self.y[i + a] for a, d in enumerate(D[i])) for i in range(size)]
            band = [range(i + 1, min(i + m + 1, size)) for i in range(size)]
            for i in range(size):
                for j in band[i]:
                    factor = U[i, j] / U[i, i]
                    gamma[j] -= factor * gamma[i]
                    for k in range(j, band[i].stop):
                        U[j, k] -= factor * U[i, k]
            S = {}  # The band of the inverse, by Takahashi's recurrence.
            for i in reversed(range(size)):
                gamma[i] = (gamma[i] - sum(U[i, j] * gamma[j] for j in band[i])) / U[i, i]
                for j in band[i]:
                    S[i, j] = S[j, i] = -sum(U[i, k] * S[k, j] for k in band[i]) / U[i, i]
                S[i, i] = (1 - sum(U[i, k] * S[k, i] for k in band[i])) / U[i, i]
            self.jumps, self.fitted, complement = [], [], []
            for k, w in enumerate(self.w):
                column = [(i, D[i][k - i]) for i in range(max(k - m, 0), min(k + 1, size))]
                self.jumps.append(sum(d * gamma[i] for i, d in column))
                self.fitted.append(self.y[k] - lam * self.jumps[k] / w)
                complement.append(lam / w * sum(d * e * S[i, j] for i, d in column for j, e in column))
        return np.array(self.fitted, dtype=float), np.array(complement, dtype=float)

    def evaluate_curve(self, points, derivative=0):
        """Return the last solution at `points`: kernels on the knots plus a polynomial of degree m − 1."""
        with localcontext(prec=DIGITS):

            def sum_kernels(t):
                return sum(c * self._evaluate_kernel(t - x) for c, x in zip(self.jumps, self.x, strict=True))

            anchors = [(x, f - sum_kernels(x)) for x, f in zip(self.x[: self.m], self.fitted, strict=False)]

            def differentiate(t, order):
                if order:
                    step = Decimal("1e-18")
                    return (differentiate(t + step, order - 1) - differentiate(t - step, order - 1)) / (
                        2 * step
                    )
                lagrange = (v * prod((t - z) / (x - z) for z, _ in anchors if z != x) for x, v in anchors)
                return sum_kernels(t) + sum(lagrange)

            return np.array([differentiate(Decimal(float(t)), derivative) for t in points], dtype=float)
