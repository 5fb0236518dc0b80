"""Polynomials with rational coefficients over atoms, the terms that arithmetic cannot decompose.

An atom has a negative exponent only if a denominator of the original term vanishes with it. A polynomial in a
denominator is also an atom. Only exponentials and absolute values have fractional exponents.
"""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import cache
from math import prod

from derivations.logic import terms as t
from derivations.logic.kernel.errors import RuleApplicationError

type Rational = int | Fraction
type Monomial = tuple[tuple[t.Term, Rational], ...]
type Poly = Mapping[Monomial, Rational]
type Predicate = Callable[[t.Term], bool]
type Normalizer = Callable[[t.Term], Poly]

MAX_PRODUCT_COUNT = 20_000
MAX_BITS = 100_000
MAX_DEGREE = 60


def simplify_rational(value: Rational) -> Rational:
    return int(value) if value.denominator == 1 else value


def make_constant(value: Rational) -> Poly:
    return {(): simplify_rational(value)} if value else {}


def make_atom(term: t.Term) -> Poly:
    return {((term, 1),): 1}


def sum_polys(polys: Iterable[Poly]) -> Poly:
    result: dict[Monomial, Rational] = {}
    for poly in polys:
        for monomial, coefficient in poly.items():
            result[monomial] = result.get(monomial, 0) + coefficient
    return {monomial: coefficient for monomial, coefficient in result.items() if coefficient}


def scale_poly(poly: Poly, factor: Rational) -> Poly:
    if factor == 1:
        return poly
    return {monomial: simplify_rational(value * factor) for monomial, value in poly.items()} if factor else {}


def subtract_polys(left: Poly, right: Poly) -> Poly:
    return sum_polys([left, scale_poly(right, -1)])


def multiply_polys(*polys: Poly) -> Poly:
    result = polys[0] if polys else make_constant(1)
    for poly in polys[1:]:
        if (count := len(result) * len(poly)) > MAX_PRODUCT_COUNT:
            raise RuleApplicationError(f"the product is too large: {count} terms, above {MAX_PRODUCT_COUNT=}")
        result = sum_polys(
            [scale_poly(_multiply_monomials(a, b), x * y) for a, x in result.items() for b, y in poly.items()]
        )
    return result


@cache
def _multiply_monomials(left: Monomial, right: Monomial) -> Poly:
    return multiply_powers(left + right) if left and right else {left + right: 1}


def raise_to_power(poly: Poly, exponent: int) -> Poly:
    bits = max((c.numerator.bit_length() + c.denominator.bit_length() for c in poly.values()), default=0)
    if exponent * bits > MAX_BITS or (len(poly) > 1 and exponent > MAX_DEGREE):
        raise RuleApplicationError(f"{exponent=} is too large for {MAX_DEGREE=} or {MAX_BITS=}")
    if exponent < 2:
        return poly if exponent else make_constant(1)
    half = raise_to_power(poly, exponent // 2)
    return multiply_polys(half, half, poly) if exponent % 2 else multiply_polys(half, half)


def multiply_powers(powers: Iterable[tuple[t.Term, Rational]]) -> Poly:
    """Return the product of `powers` of atoms, applying I² = I and |x|² = x² and expanding polynomials."""
    exponents: dict[t.Term, Rational] = {}
    for base, exponent in powers:
        exponents[base] = exponents.get(base, 0) + exponent
    kept, expanded = [], []
    for base, exponent in exponents.items():
        if isinstance(base, t.Abs):
            period = 1 if isinstance(base.body, t.Indicator) or is_at_least(term_to_poly(base.body), 0) else 2
            if integer_part := exponent // period * period:
                expanded.append(term_to_poly(t.Pow(base.body, t.as_term(integer_part))))
                exponent -= integer_part
        elif isinstance(base, t.Add) and exponent > 0:
            expanded.append(raise_to_power(term_to_poly(base), int(exponent)))
            continue
        elif isinstance(base, t.Indicator):
            exponent = min(exponent, 1)
        if exponent:
            kept.append((base, simplify_rational(exponent)))
    return multiply_polys({tuple(sorted(kept, key=lambda power: power[0].key)): 1}, *expanded)


def clear_denominators(poly: Poly) -> tuple[Poly, Monomial]:
    """Return `poly` without denominators, and the non-zero monomial that converts that back to `poly`."""
    bases = dict.fromkeys(b for monomial in poly for b, e in monomial if e < 0 or isinstance(b, t.Exp))
    least = [(base, min(dict(monomial).get(base, 0) for monomial in poly)) for base in bases]
    factor = tuple((base, exponent) for base, exponent in least if exponent)
    return divide_poly(poly, factor), factor


def divide_poly(poly: Poly, factor: Monomial) -> Poly:
    inverse = tuple((base, -exponent) for base, exponent in factor)
    return sum_polys(scale_poly(multiply_powers(m + inverse), c) for m, c in poly.items()) if factor else poly


def is_zero_poly(poly: Poly) -> bool:
    return not clear_denominators(poly)[0]


@cache
def monomial_to_term(monomial: Monomial) -> t.Term:
    factors = tuple(_power_to_term(base, exponent) for base, exponent in monomial)
    return t.Mul(factors) if len(factors) > 1 else factors[0] if factors else t.ONE


def _power_to_term(base: t.Term, exponent: Rational) -> t.Term:
    if isinstance(base, t.Exp) and exponent != 1:
        return t.Exp(poly_to_term(scale_poly(term_to_poly(base.body), exponent)))
    return base if exponent == 1 else t.Pow(base, t.as_term(exponent))


@cache
def get_sort_key(monomial: Monomial) -> tuple[bool, str]:
    return not monomial, monomial_to_term(monomial).key


def poly_to_term(poly: Poly) -> t.Term:
    terms = []
    for monomial in sorted(poly, key=get_sort_key):
        size, term = t.as_term(max(poly[monomial], -poly[monomial])), monomial_to_term(monomial)
        if size is not t.ONE:
            term = t.Mul((size, *[_power_to_term(*factor) for factor in monomial])) if monomial else size
        terms.append(term if poly[monomial] > 0 else t.Neg(term))
    return t.Add(tuple(terms)) if len(terms) > 1 else terms[0] if terms else t.ZERO


@cache
def term_to_poly(term: t.Term) -> Poly:
    """Expand the arithmetic of the scalar `term`, leaving its atoms unchanged. Inverts `poly_to_term`."""
    match term:
        case t.Number(value):
            return make_constant(value)
        case t.Add(terms):
            return sum_polys(map(term_to_poly, terms))
        case t.Neg(body):
            return scale_poly(term_to_poly(body), -1)
        case t.Mul(factors) if all(factor.is_scalar for factor in factors):
            return multiply_polys(*map(term_to_poly, factors))
        case t.Div(numerator, t.Number(value)) if value:
            return scale_poly(term_to_poly(numerator), Fraction(1) / value)
        case t.Pow(base, t.Number(int(exponent))) if exponent >= 0:
            return raise_to_power(term_to_poly(base), exponent)
        case t.Pow(t.Number(value), t.Number(int(exponent))) if value:
            return make_constant(Fraction(value) ** exponent)
        case t.Pow(base, t.Number(exponent)) if exponent.denominator == 1 or isinstance(base, t.Abs):
            return multiply_powers([(base, exponent)])
        case t.Exp(body):
            return multiply_powers((t.Exp(monomial_to_term(m)), c) for m, c in term_to_poly(body).items())
    return make_atom(term)


@cache
def simplify_term(normalize: Normalizer, term: t.Term) -> t.Term:
    """Return `normalize(term)` as a term. A symbol or a matrix is returned unchanged."""
    return poly_to_term(normalize(term)) if term.is_scalar and not isinstance(term, t.Symbol) else term


def get_range(term: t.Term) -> t.Range | None:
    symbol = term.head if isinstance(term, t.Apply) else term
    return symbol.values if isinstance(symbol, t.Symbol) else None


def is_integer(poly: Poly) -> bool:
    return all(
        coefficient.denominator == 1 and all(get_range(base) and power > 0 for base, power in monomial)
        for monomial, coefficient in poly.items()
    )


def get_lower_bound(poly: Poly) -> Rational | None:
    """Return a lower bound of `poly` that follows from the ranges of its integer atoms, or None."""
    extremes: list[Poly] = []
    for monomial, coefficient in poly.items():
        values = get_range(monomial[0][0]) if len(monomial) == 1 and monomial[0][1] == 1 else None
        if values is None or values.last is None:
            extremes.append({monomial: coefficient})
        else:
            extreme = make_constant(values.first) if coefficient > 0 else term_to_poly(values.last)
            extremes.append(scale_poly(extreme, coefficient))
    bound: Rational = 0
    for monomial, coefficient in sum_polys(extremes).items():
        minima = [(values.first, e) for base, e in monomial if (values := get_range(base)) and e > 0]
        if len(minima) < len(monomial) or any(first < 0 or coefficient < 0 for first, _ in minima):
            return None
        bound += coefficient * prod(first ** int(exponent) for first, exponent in minima)
    return bound


def is_at_least(poly: Poly, bound: int) -> bool:
    return (least := get_lower_bound(poly)) is not None and least >= bound


@cache
def is_in_range(term: t.Term, values: t.Range) -> bool:
    """Return whether the ranges of its symbols imply that `term` is an integer in `values`."""
    if not term.is_scalar or t.conditions(term):
        return False
    poly = term_to_poly(term)
    below_last = values.last is None or is_at_least(subtract_polys(term_to_poly(values.last), poly), 0)
    return is_integer(poly) and is_at_least(poly, values.first) and below_last
