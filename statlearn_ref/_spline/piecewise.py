"""Piecewise polynomials in the local power basis, evaluated by Horner's rule."""

from dataclasses import dataclass
from math import perm

import numpy as np

from statlearn_ref._utils.types import Floats


@dataclass
class PiecewisePolynomial:
    """Piece i is Σₖ coefficients[k, i] · ((x − a) / unit)ᵏ, for a = knots[0], knots[0], knots[1], …"""

    knots: Floats
    unit: float
    coefficients: Floats

    def __post_init__(self) -> None:
        self._origins = np.concatenate([self.knots[:1], self.knots])

    def __call__(self, x: Floats, derivative: int = 0) -> Floats:
        piece = self.knots.searchsorted(x, "right")
        t, terms = (x - self._origins[piece]) / self.unit, self.coefficients.take(piece, 1)
        if derivative >= len(terms):
            return np.zeros(len(x))
        for _ in range(derivative):
            terms = terms[1:] * np.arange(1, len(terms))[:, None] / self.unit
        values: Floats = terms[-1]
        for degree in range(len(terms) - 2, -1, -1):
            values = values * t + terms[degree]
        return values

    def compute_roughness(self, m: int) -> float:
        """Return the integral of the squared `m`-th derivative between the end knots, with x in `unit`s."""
        h = np.diff(self.knots) / self.unit
        terms = [perm(k + m, m) * row[1:-1] * h**k for k, row in enumerate(self.coefficients[m:])]
        return float(sum(p * q @ h / (a + b + 1) for a, p in enumerate(terms) for b, q in enumerate(terms)))


def multiply_by_power(value: float, base: float, exponent: int) -> float:
    """Return `value * base**exponent`, one factor at a time, since the power alone may overflow."""
    for _ in range(abs(exponent)):
        value = value * base if exponent > 0 else value / base
    return value
