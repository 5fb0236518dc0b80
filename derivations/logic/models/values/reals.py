"""Exact irrational numbers built from exp, log and roots.

A number is a quotient of two rational combinations of monomials in atoms such as √2, e and log 3. It is zero
if it cancels symbolically. Its sign is that of an enclosing interval, and is undecidable if the interval
contains 0. No result therefore assumes that the atoms are algebraically independent.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from functools import cached_property, lru_cache
from math import isqrt
from typing import Literal

from derivations.logic.models.values import scalars
from derivations.logic.models.values.errors import SignUndecidable, UndecidableError, UndefinedError, budget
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

DOWN, UP = (Context(78, rounding, -(10**8), 10**8, traps=[]) for rounding in (ROUND_FLOOR, ROUND_CEILING))
type Interval = tuple[Decimal, Decimal]
type Monomial = frozenset[tuple[RealAtom, Scalar]]
type MonomialSum = dict[Monomial, Scalar]
UNIT_MONOMIAL: Monomial = frozenset()
UNIT_SUM: MonomialSum = {UNIT_MONOMIAL: ONE}
SMALL_PRIMES = [p for p in range(2, 300) if all(p % divisor for divisor in range(2, isqrt(p) + 1))]


@dataclass(frozen=True)
class RealAtom:
    """A factor exp(x), log(x) or x > 0. Its power is any rational, an integer or in (0, 1), respectively."""

    kind: Literal["exp", "log", "root"]
    argument: Scalar

    def enclose_power(self, power: Scalar) -> Interval:
        inner = get_enclosure(self.argument)
        if self.kind != "exp":
            if inner[0] <= 0:
                raise UndecidableError("the argument of a logarithm cannot be separated from zero")
            inner = _widen_interval(DOWN.ln(inner[0]), UP.ln(inner[1]))
        if self.kind == "log":
            budget.spend(int(power))
            return _multiply_intervals([inner] * int(power))
        low, high = _multiply_intervals([inner, get_enclosure(power)])
        return _widen_interval(DOWN.exp(low), UP.exp(high))


def _widen_interval(low: Decimal, high: Decimal) -> Interval:
    """Move both bounds outwards by one unit: `exp` and `ln` round to nearest in every `Context`."""
    return DOWN.next_minus(low), UP.next_plus(high)


def get_enclosure(value: Scalar) -> Interval:
    if isinstance(value, ExactReal):
        return value.bounds
    return DOWN.divide(value.numerator, value.denominator), UP.divide(value.numerator, value.denominator)


def _multiply_intervals(factors: Iterable[Interval]) -> Interval:
    result = get_enclosure(ONE)
    for factor in factors:
        pairs = [(a, b) for a in result for b in factor]
        if not all(map(Decimal.is_finite, (*result, *factor))):
            raise UndecidableError("a number is too large to evaluate")
        result = min(DOWN.multiply(a, b) for a, b in pairs), max(UP.multiply(a, b) for a, b in pairs)
    return result


@lru_cache(maxsize=4096)
def _enclose_monomial(monomial: Monomial) -> Interval:
    return _multiply_intervals([atom.enclose_power(power) for atom, power in monomial])


def _enclose_sum(combination: MonomialSum) -> Interval:
    budget.spend(10 * len(combination))
    low = high = Decimal(0)
    for monomial, coefficient in combination.items():
        term = _multiply_intervals([get_enclosure(coefficient), _enclose_monomial(monomial)])
        low, high = DOWN.add(low, term[0]), UP.add(high, term[1])
    return low, high


class ExactReal(Extension):
    level = 0

    def __init__(self, numer: MonomialSum, denom: MonomialSum = UNIT_SUM) -> None:
        self.numer, self.denom = numer, denom

    @cached_property
    def form(self) -> object:
        return frozenset(self.numer.items()), frozenset(self.denom.items())

    def __hash__(self) -> int:
        return hash(self.form)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ExactReal) and self.form == other.form

    def __float__(self) -> float:
        return float(self.bounds[0])

    @cached_property
    def bounds(self) -> Interval:
        if self.denom == UNIT_SUM:
            return _enclose_sum(self.numer)
        low, high = _enclose_sum(self.denom)
        if low <= 0 <= high:
            raise UndecidableError("a denominator cannot be separated from zero")
        return _multiply_intervals([_enclose_sum(self.numer), (DOWN.divide(1, high), UP.divide(1, low))])

    def get_coefficients(self) -> Iterable[Scalar]:
        return [*self.numer.values(), *self.denom.values()]

    def sign(self) -> int:
        low, high = self.bounds
        if low > 0 or high < 0:
            return 1 if low > 0 else -1
        if UP.subtract(high, low) < 1e-60:
            raise SignUndecidable("two irrational numbers differ by less than 1e-60, and may be equal")
        raise UndecidableError("a number is too large to evaluate")

    def add(self, other: Scalar) -> Scalar:
        numer, denom = _split_fraction(other)
        if denom == self.denom:
            return _build_quotient(_add_sums(self.numer, numer), denom)
        cross_sum = _add_sums(_multiply_sums(self.numer, denom), _multiply_sums(numer, self.denom))
        return _build_quotient(cross_sum, _multiply_sums(self.denom, denom))

    def multiply(self, other: Scalar) -> Scalar:
        numer, denom = _split_fraction(other)
        if numer == self.denom:
            return _build_quotient(self.numer, denom)
        if denom == self.numer:
            return _build_quotient(numer, self.denom)
        return _build_quotient(_multiply_sums(self.numer, numer), _multiply_sums(self.denom, denom))

    def reciprocal(self) -> Scalar:
        self.sign()
        (monomial, coefficient), *others = self.numer.items()
        if others or any(atom.kind == "log" for atom, _ in monomial):
            return _build_quotient(self.denom, self.numer)
        result = _build_quotient(self.denom, UNIT_SUM) * reciprocal(coefficient)
        for atom, power in monomial:
            result = result * _raise_atom(atom, -power)
        return result

    def exp(self) -> Scalar:
        if self.denom != UNIT_SUM:
            return _raise_atom(RealAtom("exp", self), ONE)
        result = ONE
        for monomial, coefficient in self.numer.items():
            match list(monomial):
                case [(RealAtom("log", argument), power)] if power == 1:
                    atom = RealAtom("root", argument)
                case _:
                    atom = RealAtom("exp", _build_quotient({monomial: ONE}, UNIT_SUM))
            result = result * _raise_atom(atom, coefficient)
        return result

    def log(self) -> Scalar:
        if self.sign() < 0:
            raise UndefinedError("a logarithm is taken of a number that is not positive")
        return _compute_log_abs(self.numer) - _compute_log_abs(self.denom)


def _split_fraction(value: Scalar) -> tuple[MonomialSum, MonomialSum]:
    if isinstance(value, ExactReal):
        return value.numer, value.denom
    return {UNIT_MONOMIAL: value}, UNIT_SUM


def _build_quotient(numer: MonomialSum, denom: MonomialSum) -> Scalar:
    if not numer:
        return ZERO
    if numer.keys() == denom.keys():
        ratios = {divide_rationals(numer[monomial], denom[monomial]) for monomial in numer}
        if len(ratios) == 1:
            return ratios.pop()
    return ExactReal(numer, denom)


def _add_sums(left: MonomialSum, right: MonomialSum) -> MonomialSum:
    budget.spend(5 + len(left) + len(right))
    total = dict(left)
    for monomial, coefficient in right.items():
        total[monomial] = total.get(monomial, ZERO) + coefficient
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def _multiply_sums(left: MonomialSum, right: MonomialSum) -> MonomialSum:
    if left == UNIT_SUM or right == UNIT_SUM:
        return right if left == UNIT_SUM else left
    budget.spend(5 * len(left) * len(right))
    total: MonomialSum = {}
    for first, a in left.items():
        for second, b in right.items():
            for monomial, c in _multiply_monomials(first, second).items():
                total[monomial] = total.get(monomial, ZERO) + a * b * c
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


@lru_cache(maxsize=4096)
def _multiply_monomials(left: Monomial, right: Monomial) -> MonomialSum:
    powers, carry = dict(left), UNIT_SUM
    for atom, power in right:
        powers[atom] = powers.get(atom, ZERO) + power
        if atom.kind == "root" and powers[atom] >= 1:
            powers[atom] -= 1
            carry = _multiply_sums(carry, _split_fraction(atom.argument)[0])
    return _multiply_sums(carry, {frozenset(pair for pair in powers.items() if pair[1]): ONE})


def _raise_atom(atom: RealAtom, power: Scalar) -> Scalar:
    floor = int(power.numerator // power.denominator) if atom.kind == "root" else 0
    fractional_power = ExactReal({frozenset([(atom, power - floor)]): ONE}) if power != floor else ONE
    return fractional_power * scalars.integer_power(atom.argument, floor)


def _compute_log_abs(combination: MonomialSum) -> Scalar:
    """Return log |`combination`|, factoring out the largest term so that 1 + eᵗ and 1 + e⁻ᵗ share an atom."""
    if combination == UNIT_SUM:
        return ZERO
    monomial, coefficient = max(
        combination.items(), key=lambda term: _enclose_sum(dict([term]))[0].copy_abs()
    )
    outside = frozenset(pair for pair in monomial if pair[0].kind == "exp")
    divisor = frozenset((atom, -power) for atom, power in outside)
    inside = _multiply_sums(combination, {divisor: reciprocal(coefficient)})
    total = log(abs(coefficient)) + sum(atom.argument * power for atom, power in outside)
    if len(inside) > 1:
        return total + _build_log(ExactReal(inside) * ExactReal(inside).sign())
    for atom, power in monomial - outside:
        base = atom.argument if atom.kind == "root" else _raise_atom(atom, ONE)
        total = total + _build_log(base * sign(base)) * power
    return total


def _build_log(argument: Scalar) -> Scalar:
    return _raise_atom(RealAtom("log", argument), ONE)


def _compute_integer_log(number: int) -> Scalar:
    total = ZERO
    for prime in SMALL_PRIMES:
        if number == 1:
            return total
        multiplicity = 0
        while number % prime == 0:
            number, multiplicity = number // prime, multiplicity + 1
        if multiplicity:
            total = total + _build_log(prime) * multiplicity
    if _is_square(number):
        return total + _compute_integer_log(isqrt(number)) * 2
    return total + _build_log(number)


def _is_square(number: int) -> bool:
    return number >= 0 and isqrt(number) ** 2 == number


def exp(value: Scalar) -> Scalar:
    return value.exp() if isinstance(value, Extension) else _raise_atom(RealAtom("exp", ONE), value)


def log(value: Scalar) -> Scalar:
    if isinstance(value, Extension):
        return value.log()
    if value <= 0:
        raise UndefinedError("a logarithm is taken of a number that is not positive")
    return _compute_integer_log(value.numerator) - _compute_integer_log(value.denominator)


def power(base: Scalar, exponent: Scalar) -> Scalar:
    exponent = scalars.concretize(exponent)
    if scalars.is_integer(exponent):
        return scalars.integer_power(base, int(exponent))
    if sign(base := scalars.concretize(base)) < 0:
        raise UndefinedError("a root is taken of a negative number")
    if sign(base) == 0:
        return ZERO if sign(exponent) > 0 else reciprocal(ZERO)
    return exp(log(base) * exponent)


def sqrt(value: Scalar) -> Scalar:
    if is_rational(value) and _is_square(value.numerator * value.denominator):
        return divide_rationals(isqrt(value.numerator), isqrt(value.denominator))
    return power(value, Fraction(1, 2))
