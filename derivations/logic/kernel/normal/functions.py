"""Reciprocals, roots, exponentials, logarithms and indicators of polynomials."""

from fractions import Fraction
from functools import cache, reduce
from math import lcm

import derivations.logic.kernel.normal.polynomials as p
from derivations.logic import terms as t
from derivations.logic.kernel.errors import RuleApplicationError

MAX_FACTOR_SIZE = 60
MAX_ROOT_DEGREE = 4
MAX_CASE_COUNT = 4
"""An integer comparison within this distance of a range's bound is expanded into one indicator per value."""


def get_leading_coefficient(poly: p.Poly) -> p.Rational:
    return poly[min(poly, key=p.get_sort_key)]


def make_monic_term(poly: p.Poly) -> t.Term:
    return p.poly_to_term(p.scale_poly(poly, Fraction(1) / get_leading_coefficient(poly)))


def factor_poly(poly: p.Poly) -> tuple[p.Rational, p.Monomial]:
    """Return a coefficient and powers of atoms and monic polynomials whose product is `poly`."""
    return _factor_term(p.poly_to_term(poly))


@cache
def _factor_term(term: t.Term) -> tuple[p.Rational, p.Monomial]:
    poly, denominators = p.clear_denominators(p.term_to_poly(term))
    if not poly:
        return 0, ()
    least = [(base, min(dict(monomial).get(base, 0) for monomial in poly)) for base, _ in next(iter(poly))]
    common = tuple(power for power in least if power[1] > 0)
    number: p.Rational = 1
    powers = [*denominators, *common]
    for factor, exponent in _factor_irreducible(poly := p.divide_poly(poly, common)):
        if len(factor) > 1:
            powers.append((make_monic_term(factor), exponent))
        else:
            powers += [(base, power * exponent) for base, power in next(iter(factor))]
        number *= get_leading_coefficient(factor) ** exponent
    return number, tuple(powers)


def _factor_irreducible(poly: p.Poly) -> list[tuple[p.Poly, int]]:
    exponents = [exponent for monomial in poly for _, exponent in monomial]
    is_linear = all(sum(exponent for _, exponent in monomial) <= 1 for monomial in poly)
    if is_linear or len(poly) > MAX_FACTOR_SIZE or not all(0 < e <= MAX_FACTOR_SIZE for e in exponents):
        return [(poly, 1)]
    bases = sorted({base for monomial in poly for base, _ in monomial}, key=lambda base: base.key)
    unit = lcm(*[exponent.denominator for exponent in exponents])
    if unit > MAX_ROOT_DEGREE or (unit == 1 and any(_is_irreducible_in(base, poly) for base in bases)):
        return [(poly, 1)]
    from sympy import QQ, ring

    terms = {tuple(int(dict(m).get(b, 0) * unit) for b in bases): c for m, c in poly.items()}
    make_poly = ring([f"x{k}" for k in range(len(bases))], QQ)[0]
    number, pairs = make_poly({d: QQ(c.numerator, c.denominator) for d, c in terms.items()}).factor_list()

    def from_sympy(degrees: tuple[int, ...], value: p.Rational) -> p.Poly:
        powers = [(base, Fraction(degree, unit)) for base, degree in zip(bases, degrees, strict=True)]
        return p.scale_poly(p.multiply_powers(powers), Fraction(int(value.numerator), int(value.denominator)))

    # Only exponentials and absolute values may have fractional exponents.
    rootless = [k for k, base in enumerate(bases) if not isinstance(base, t.Exp | t.Abs)]
    if any(degrees[k] % unit for factor, _ in pairs for degrees in factor for k in rootless):
        return [(poly, 1)]
    result = [(p.sum_polys(from_sympy(*item) for item in factor.items()), power) for factor, power in pairs]
    return [(from_sympy((0,) * len(bases), number), 1), *result]


def _is_irreducible_in(base: t.Term, poly: p.Poly) -> bool:
    """Return whether `poly`, which has no common atom, is a·base + b with a or b a monomial."""
    degrees = [dict(monomial).get(base, 0) for monomial in poly]
    return max(degrees) == 1 and 1 in (degrees.count(0), degrees.count(1))


def _factor_nonzero(poly: p.Poly) -> tuple[p.Rational, p.Monomial]:
    number, powers = factor_poly(poly)
    if not number:
        raise RuleApplicationError("a denominator, or the argument of a logarithm, is zero")
    return number, powers


def invert_poly(poly: p.Poly) -> p.Poly:
    number, powers = _factor_nonzero(poly)
    return p.scale_poly(
        p.multiply_powers((base, -exponent) for base, exponent in powers), Fraction(1) / number
    )


def _factor_rational(number: p.Rational) -> list[tuple[t.Term, int]]:
    result: list[tuple[t.Term, int]] = []
    for remaining, sign in ((abs(number.numerator), 1), (number.denominator, -1)):
        for prime in range(2, min(remaining, 1000) + 1):
            while remaining % prime == 0:
                result.append((t.Number(prime), sign))
                remaining //= prime
        result += [(t.Number(remaining), sign)] if remaining > 1 else []
    return result


def raise_absolute(poly: p.Poly, exponent: p.Rational) -> p.Poly:
    """Return |poly| raised to `exponent`."""
    number, powers = factor_poly(poly) if exponent > 0 else _factor_nonzero(poly)
    powers = (*_factor_rational(number), *powers)
    absolute = [(b if isinstance(b, t.Exp | t.Abs) else t.Abs(b), power * exponent) for b, power in powers]
    return p.multiply_powers(absolute) if number else {}


def raise_to_natural(base: p.Poly, exponent: p.Poly) -> p.Poly:
    """Return `base` raised to `exponent`, which is a sum of products of sizes."""
    if base == p.make_constant(1):
        return base
    parts = []
    for monomial, coefficient in exponent.items():
        # The exponent n·n is a size, whereas n² would be real and require a positive base.
        sizes = [symbol for symbol, power in monomial for _ in range(int(power))]
        power_atom = (
            p.make_atom(t.Pow(p.poly_to_term(base), reduce(lambda *ab: t.Mul(ab), sizes))) if sizes else base
        )
        parts.append(p.raise_to_power(power_atom, int(coefficient)))
    return p.multiply_polys(*parts)


def exponentiate_poly(poly: p.Poly) -> p.Poly:
    def exponentiate(monomial: p.Monomial) -> t.Term:
        term = p.monomial_to_term(monomial)
        return term.body if isinstance(term, t.Log) and isinstance(term.body, t.Abs) else t.Exp(term)

    return p.multiply_powers((exponentiate(monomial), coefficient) for monomial, coefficient in poly.items())


def take_logarithm(normalize: p.Normalizer, poly: p.Poly) -> p.Poly:
    """Return log |poly|. The absolute value lets it distribute over any non-zero product."""
    number, powers = _factor_nonzero(poly)
    powers = (*_factor_rational(number), *powers)
    return p.sum_polys(
        p.scale_poly(_take_log_of_factor(normalize, base), exponent) for base, exponent in powers
    )


def _take_log_of_factor(normalize: p.Normalizer, base: t.Term) -> p.Poly:
    match base:
        case t.Exp(body):
            return normalize(body)
        case t.Abs(body):
            return normalize(t.Log(body))
        case t.Pow(body, exponent) if (p.get_lower_bound(p.term_to_poly(exponent)) or 0) >= 1:
            return normalize(exponent * t.Log(body))
        case t.Product(body, var, None):
            return normalize(t.Summation(t.Log(body), var))
    return p.make_atom(t.Log(t.Abs(base)))


def indicate_zero(poly: p.Poly) -> p.Poly:
    """Return the normal form of I(poly = 0)."""
    if not poly or (p.get_lower_bound(poly) or 0) > 0 or (p.get_lower_bound(p.scale_poly(poly, -1)) or 0) > 0:
        return p.make_constant(int(not poly))
    return p.make_atom(t.Indicator(t.Eq(make_monic_term(poly), 0)))


def indicate_positive(poly: p.Poly) -> p.Poly:
    """Return the normal form of I(poly > 0)."""
    least, least_negated = p.get_lower_bound(poly), p.get_lower_bound(p.scale_poly(poly, -1))
    if least is not None and least > 0:
        return p.make_constant(1)
    if least_negated is not None and least_negated >= 0:
        return {}
    if p.is_integer(poly):
        offset = poly.get((), 0)

        def indicate_range(first: p.Rational, last: p.Rational) -> p.Poly:
            values = range(int(first), int(last) + 1)
            return p.sum_polys(
                indicate_zero(p.subtract_polys(poly, p.make_constant(value))) for value in values
            )

        if least is not None and least > -MAX_CASE_COUNT:
            return p.subtract_polys(p.make_constant(1), indicate_range(least, 0))
        if least_negated is not None and least_negated > -MAX_CASE_COUNT:
            return indicate_range(1, -least_negated)
        if offset and -MAX_CASE_COUNT <= offset <= MAX_CASE_COUNT:
            between = (
                indicate_range(1, offset) if offset > 0 else p.scale_poly(indicate_range(offset + 1, 0), -1)
            )
            return p.sum_polys([indicate_positive(p.subtract_polys(poly, p.make_constant(offset))), between])
    scale = 1 / abs(Fraction(get_leading_coefficient(poly)))
    return p.make_atom(t.Indicator(p.poly_to_term(p.scale_poly(poly, scale)) > 0))
