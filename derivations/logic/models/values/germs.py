"""Germs of univariate functions, at the right of a point or at infinity.

The germ of a rational function has a definite sign, so a term with comparisons can be evaluated with a
symbolic variable. This gives derivatives and limits and, interval by interval, integrals and the truth of
"for all t". `exp` and `log` convert a rational germ to a truncated series.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

from derivations.logic.models.values import scalars, univariate
from derivations.logic.models.values.errors import UndecidableError, UndefinedError, budget
from derivations.logic.models.values.polynomials import LEVELS
from derivations.logic.models.values.reals import exp, log
from derivations.logic.models.values.scalars import (
    ONE,
    ZERO,
    Extension,
    Scalar,
    divide_rationals,
    is_rational,
    reciprocal,
    sign,
)
from derivations.logic.models.values.univariate import Coefficients, add, multiply


class ExpansionPoint:
    """The right-hand limit at `point`, or infinity with the sign `side` if `point` is None.

    `precision` is the number of series terms. If it is 0, results hold on an interval, and series raise.
    """

    def __init__(self, point: Scalar | None, side: int = 1, precision: int = 0) -> None:
        self.point, self.side, self.precision = point, side, precision
        self.level = next(LEVELS)
        self.sign_queries: list[Coefficients] = []
        self.variable = Germ(self, [ZERO, ONE], [ONE])

    def expand_polynomial(self, polynomial: Coefficients) -> tuple[int, list[Scalar]]:
        """Return the lowest exponent and the coefficients of `polynomial` in a local variable h → 0⁺."""
        if self.point is not None:
            return 0, univariate.shift_origin(polynomial, self.point)
        return 1 - len(polynomial), [c * self.side**k for k, c in enumerate(polynomial)][::-1]

    def sign(self, polynomial: Coefficients) -> int:
        if len(polynomial) == 1:
            return sign(polynomial[0])
        self.sign_queries.append(polynomial)
        return next(filter(None, map(sign, self.expand_polynomial(polynomial)[1])), 0)

    def build_quotient(self, numer: Coefficients, denom: Coefficients) -> Scalar:
        if not numer:
            return ZERO
        if len(numer) > 1 < len(denom) and all(map(is_rational, [*numer, *denom])):
            common = univariate.gcd(numer, denom)
            numer, denom = univariate.divide(numer, common)[0], univariate.divide(denom, common)[0]
        if len(denom) == 1 and denom[0] != 1:
            numer, denom = multiply(numer, [reciprocal(denom[0])]), [ONE]
        return numer[0] if len(numer) == len(denom) == 1 else Germ(self, numer, denom)

    def split_fraction(self, value: Scalar) -> tuple[Coefficients, Coefficients]:
        return (value.numer, value.denom) if scalars.get_level(value) == self.level else ([value], [ONE])

    def to_polynomial(self, value: Scalar) -> Coefficients:
        numer, denom = self.split_fraction(value)
        if len(denom) > 1:
            raise UndecidableError("only piecewise polynomials are integrated")
        return numer

    def to_series(self, value: Scalar) -> Series:
        if not self.precision:
            raise UndecidableError("the term is not a piecewise rational function of its variable")
        if isinstance(value, Series) and value.origin is self:
            return value
        numer, denom = map(self._expand_series, self.split_fraction(value))
        return numer.multiply(denom.reciprocal()) if scalars.get_level(value) == self.level else numer

    def _expand_series(self, polynomial: Coefficients) -> Series:
        start, coefficients = self.expand_polynomial(polynomial)
        padded = Series(self, start, coefficients + [ZERO] * self.precision)
        return Series(self, padded.start, padded.coefficients[: self.precision])

    @property
    def is_breakpoint(self) -> bool:
        """Whether any polynomial in `sign_queries` is zero at `point`."""
        return not all(sign(univariate.evaluate_at(query, self.point)) for query in self.sign_queries)

    def find_next_breakpoint(self, end: Scalar | None) -> Scalar | None:
        """Return the first root of `sign_queries` between `point` and `end`, or `end` if there is none."""
        inexact = []
        for polynomial in dict.fromkeys(map(tuple, self.sign_queries)):
            for low, high in univariate.find_real_roots(polynomial):
                if self.point is not None and sign(high - self.point) <= 0:
                    continue
                if low is not high:
                    inexact.append(low)
                elif end is None or sign(end - low) > 0:
                    end = low
        if any(end is None or sign(end - low) > 0 for low in inexact):
            raise UndecidableError("a function has a breakpoint at an irrational number")
        return end


class OpenInterval[T](NamedTuple):
    """An open interval on which `result` is valid. A `start` or `end` of None is infinite."""

    start: Scalar | None
    end: Scalar | None
    origin: ExpansionPoint
    result: T

    @property
    def interior_point(self) -> Scalar:
        if self.start is None:
            return ZERO if self.end is None else self.end - ONE
        return self.start + ONE if self.end is None else (self.start + self.end) * Fraction(1, 2)


def iter_intervals[T](
    function: Callable[[Scalar], T], start: Scalar | None = None, stop: Scalar | None = None
) -> Iterator[OpenInterval[T]]:
    """Partition the interval from `start` to `stop` at the breakpoints of `function`."""
    while True:
        budget.spend(20)
        origin = ExpansionPoint(start, -1)
        result = function(origin.variable)
        end = origin.find_next_breakpoint(stop)
        yield OpenInterval(start, end, origin, result)
        if end is stop:
            return
        start = end


class Germ(Extension):
    """The rational function `numer / denom` near `origin`."""

    __slots__ = ("denom", "level", "numer", "origin")

    def __init__(self, origin: ExpansionPoint, numer: Coefficients, denom: Coefficients) -> None:
        self.origin, self.numer, self.denom, self.level = origin, numer, denom, origin.level

    def get_coefficients(self) -> Coefficients:
        return [*self.numer, *self.denom]

    def add(self, other: Scalar) -> Scalar:
        if isinstance(other, Series) and other.origin is self.origin:
            return other.add(self)
        numer, denom = self.origin.split_fraction(other)
        if denom == self.denom:
            return self.origin.build_quotient(add(self.numer, numer), denom)
        cross_sum = add(multiply(self.numer, denom), multiply(numer, self.denom))
        return self.origin.build_quotient(cross_sum, multiply(self.denom, denom))

    def multiply(self, other: Scalar) -> Scalar:
        if isinstance(other, Series) and other.origin is self.origin:
            return other.multiply(self)
        numer, denom = self.origin.split_fraction(other)
        return self.origin.build_quotient(multiply(self.numer, numer), multiply(self.denom, denom))

    def reciprocal(self) -> Scalar:
        if not self.origin.sign(self.numer):
            raise UndefinedError("a denominator is zero")
        return self.origin.build_quotient(self.denom, self.numer)

    def sign(self) -> int:
        return self.origin.sign(self.numer) * self.origin.sign(self.denom)

    def exp(self) -> Scalar:
        return self.origin.to_series(self).exp()

    def log(self) -> Scalar:
        return self.origin.to_series(self).log()


class Series(Extension):
    """The truncated series Σ cₖ h^(start + k) as h → 0⁺, with error O(h^end)."""

    __slots__ = ("coefficients", "level", "origin", "start")

    def __init__(self, origin: ExpansionPoint, start: int, coefficients: list[Scalar]) -> None:
        zero_count = next((k for k, c in enumerate(coefficients) if c), len(coefficients))
        self.origin, self.level = origin, origin.level
        self.start, self.coefficients = start + zero_count, coefficients[zero_count:]

    @property
    def end(self) -> int:
        return self.start + len(self.coefficients)

    def get_coefficient(self, power: int) -> Scalar:
        if power >= self.end:
            raise UndecidableError("too many terms of a series cancel")
        return self.coefficients[power - self.start] if power >= self.start else ZERO

    @property
    def is_unbounded(self) -> bool:
        return any(sign(self.get_coefficient(power)) for power in range(self.start, 0))

    def get_coefficients(self) -> Coefficients:
        return self.coefficients

    def add(self, other: Scalar) -> Series:
        other = self.origin.to_series(other)
        powers = range(min(self.start, other.start), min(self.end, other.end))
        coefficients = [self.get_coefficient(k) + other.get_coefficient(k) for k in powers]
        return Series(self.origin, powers.start, coefficients)

    def multiply(self, other: Scalar) -> Series:
        other = self.origin.to_series(other)
        a, b = self.coefficients, other.coefficients
        budget.spend(len(a) * len(b))
        product = [sum(a[j] * b[k - j] for j in range(k + 1)) for k in range(min(len(a), len(b)))]
        return Series(self.origin, self.start + other.start, product)

    def reciprocal(self) -> Series:
        self.sign()
        a, b = self.coefficients, [reciprocal(self.coefficients[0])]
        for k in range(1, len(a)):
            b.append(-b[0] * sum(a[j] * b[k - j] for j in range(1, k + 1)))
        return Series(self.origin, -self.start, b)

    def sign(self) -> int:
        if not (leading := sign(self.get_coefficient(self.start))):
            raise UndecidableError("too many terms of a series cancel")
        return leading

    def exp(self) -> Series:
        if self.start < 0:
            if self.sign() > 0:
                raise UndecidableError("an exponential grows without bound")
            return Series(self.origin, self.origin.precision, [])
        a, b = self.get_coefficient, [exp(self.get_coefficient(0))]
        for k in range(1, self.end):
            b.append(sum(a(j) * b[k - j] * divide_rationals(j, k) for j in range(1, k + 1)))
        return Series(self.origin, 0, b)

    def log(self) -> Series:
        if self.sign() < 0:
            raise UndefinedError("a logarithm is taken of a number that is not positive")
        if self.start:
            raise UndecidableError("a logarithm grows without bound")
        a, b = self.coefficients, [log(self.coefficients[0])]
        for k in range(1, len(a)):
            b.append(
                (a[k] - sum(b[j] * a[k - j] * divide_rationals(j, k) for j in range(1, k))) * reciprocal(a[0])
            )
        return Series(self.origin, 0, b)
