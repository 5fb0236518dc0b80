"""Exact scalars: the rationals, and the base class of the rings that extend them."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import repeat
from math import prod
from typing import Any

from derivations.logic.models.values.errors import UndecidableError, UndefinedError

type Scalar = Any
"""An `int`, a `Fraction` or an `Extension`. `/` could give a float: use `divide_rationals`."""

ZERO: Scalar = 0
ONE: Scalar = 1
MAX_BIT_LENGTH = 50_000


class Extension:
    """An element of a ring that extends the rationals.

    The rings form a tower: each treats a value of a lower `level` as a constant. A constant result is
    returned as an element of the lower ring, so zero is always the rational 0.
    """

    __slots__ = ()
    level: float

    def get_coefficients(self) -> Iterable[Scalar]:
        """Return the coefficients of this element, which belong to lower rings."""
        raise NotImplementedError

    def add(self, other: Scalar) -> Scalar:
        raise NotImplementedError

    def multiply(self, other: Scalar) -> Scalar:
        raise NotImplementedError

    def reciprocal(self) -> Scalar:
        raise NotImplementedError

    def sign(self) -> int:
        raise NotImplementedError

    def exp(self) -> Scalar:
        raise NotImplementedError

    def log(self) -> Scalar:
        raise NotImplementedError

    def concretize(self) -> Scalar:
        """Return this element with a value assigned to each solver unknown that it contains."""
        return self

    def __add__(self, other: Scalar) -> Scalar:
        if isinstance(other, Extension):
            return other.add(self) if other.level > self.level else self.add(other)
        return self.add(other) if other else self

    def __mul__(self, other: Scalar) -> Scalar:
        if isinstance(other, Extension):
            return other.multiply(self) if other.level > self.level else self.multiply(other)
        return self if other == 1 else self.multiply(other) if other else ZERO

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Scalar:
        return self.multiply(-ONE)

    def __sub__(self, other: Scalar) -> Scalar:
        return self + -other

    def __rsub__(self, other: Scalar) -> Scalar:
        return -self + other


def is_rational(value: Scalar) -> bool:
    return type(value) is int or type(value) is Fraction


def divide_rationals(numerator: Scalar, denominator: Scalar) -> Scalar:
    """Return the exact quotient, as an `int` if it is integral: `Fraction` arithmetic is far slower."""
    quotient = Fraction(numerator, denominator)
    return quotient.numerator if quotient.denominator == 1 else quotient


def parse_rationals(text: str) -> tuple[Scalar, ...]:
    return tuple(divide_rationals(Fraction(word), 1) for word in text.split())


def get_level(value: Scalar) -> float:
    return value.level if isinstance(value, Extension) else -1


def concretize(value: Scalar) -> Scalar:
    return value.concretize() if isinstance(value, Extension) else value


def sign(value: Scalar) -> int:
    return value.sign() if isinstance(value, Extension) else 1 if value > 0 else -1 if value else 0


def reciprocal(value: Scalar) -> Scalar:
    if isinstance(value, Extension):
        return value.reciprocal()
    if not value:
        raise UndefinedError("a denominator is zero")
    return divide_rationals(1, value)


def is_integer(value: Scalar) -> bool:
    return not isinstance(value, Extension) and value.denominator == 1


def count_bits(value: Scalar) -> int:
    if isinstance(value, Extension):
        return max(map(count_bits, value.get_coefficients()), default=0)
    return int(max(value.numerator.bit_length(), value.denominator.bit_length()))


def check_magnitude(value: Scalar, exponent: int = 1) -> Scalar:
    """Return `value`. Raise `UndecidableError` if `value ** exponent` may exceed `MAX_BIT_LENGTH` bits."""
    if count_bits(value) * exponent > MAX_BIT_LENGTH:
        raise UndecidableError(f"a number is too large to evaluate (limit: {MAX_BIT_LENGTH} bits)")
    return value


def integer_power(base: Scalar, exponent: int) -> Scalar:
    if exponent < 0:
        base, exponent = reciprocal(base), -exponent
    if base in (-1, 0, 1):
        return base ** (exponent and 2 - exponent % 2)
    if exponent > 1:
        check_magnitude(base, exponent)
    return prod(repeat(base, exponent), start=ONE) if isinstance(base, Extension) else base**exponent
