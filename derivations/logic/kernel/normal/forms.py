"""The entry point of the normal form, which dispatches on the type of a term."""

from fractions import Fraction
from functools import cache
from types import MappingProxyType

import derivations.logic.kernel.normal.derivatives as derivatives
import derivations.logic.kernel.normal.functions as functions
import derivations.logic.kernel.normal.matrices as matrices
import derivations.logic.kernel.normal.operators as operators
import derivations.logic.kernel.normal.polynomials as p
import derivations.logic.kernel.normal.sums as sums
from derivations.logic import terms as t
from derivations.logic.kernel.errors import RuleApplicationError


def normalize_term(term: t.Term) -> t.Term:
    """Return the normal form of `term` as a term. A matrix is returned unchanged."""
    return p.simplify_term(normalize, term)


@cache
def normalize(term: t.Term) -> p.Poly:
    if not term.is_scalar:
        raise RuleApplicationError(f"term must be a scalar to have a normal form, got shape {term.shape}")
    # The cached result is shared with the untrusted search, so it must be read-only.
    return MappingProxyType(dict(_compute_normal_form(term).items()))


def _compute_normal_form(term: t.Term) -> p.Poly:
    match term:
        case t.Symbol():
            return p.make_atom(term)
        case t.Apply():
            return p.make_atom(term.map(normalize_term))
        case t.Number(value):
            return p.make_constant(value)
        case t.Add(terms):
            return p.sum_polys(map(normalize, terms))
        case t.Neg(body):
            return p.scale_poly(normalize(body), -1)
        case t.Mul(factors) if all(factor.is_scalar for factor in factors):
            return p.multiply_polys(*map(normalize, factors))
        case t.Mul(factors):
            return normalize(matrices.get_product_entry(factors, t.ONE, t.ONE))
        case t.Div(numerator, denominator):
            return p.multiply_polys(normalize(numerator), functions.invert_poly(normalize(denominator)))
        case t.Pow(base, exponent):
            return _normalize_power(base, exponent)
        case t.Exp(body):
            return functions.exponentiate_poly(normalize(body))
        case t.Log(body):
            return functions.take_logarithm(normalize, normalize(body))
        case t.Sqrt(body):
            return functions.raise_absolute(normalize(body), Fraction(1, 2))
        case t.Abs(body):
            return functions.raise_absolute(normalize(body), 1)
        case t.Indicator(event):
            return _normalize_indicator(event)
        case t.Summation():
            return _normalize_nested_sums(term)
        case t.Product(body, var, where):
            factor = body if where is None else 1 + t.Indicator(where) * (body - 1)
            return sums.normalize_product(normalize, factor, var)
        case t.Maximum(body, var):
            body, (var,) = sums.normalize_binder(normalize, body, var)
            return p.make_atom(t.Maximum(body, var)) if var in body.free else normalize(body)
        case t.Entry():
            return matrices.normalize_entry(normalize, term)
        case t.Expectation(body, given):
            return operators.normalize_expectation(normalize, body, given)
        case t.Derivative():
            return derivatives.normalize_derivative(normalize, term)
        case t.Integral():
            return operators.normalize_integral(normalize, term)
        case t.Limit(body, var, towards):
            (name,) = sums.make_canonical_symbols([var], body)
            return p.make_atom(t.Limit(t.substitute(body, {var: name}), name, towards))
    return normalize(_expand_abbreviation(term))


def _expand_abbreviation(term: t.Term) -> t.Term:
    """Return the definition of `term` in more basic operators, such as Cov by E."""
    match term:
        case t.Greater(a, b):
            return (a + b + t.Abs(a - b)) / 2
        case t.Lesser(a, b):
            return (a + b - t.Abs(a - b)) / 2
        case t.Variance(body, given):
            return t.Covariance(body, body, given)
        case t.Covariance(a, b, given):
            return t.E(a * b, given) - t.E(a, given) * t.E(b, given)
        case t.Probability(event, given):
            return t.E(t.Indicator(event), given)
        case t.Trace(body):
            (position,), indices = matrices.make_indices(body.shape[:1], body)
            return matrices.sum_over_indices(matrices.get_entry(body, position, position), indices)
        case t.Norm():
            return t.Sqrt(t.Pow(term, t.TWO))
        case t.Transpose(body) | t.Inverse(body):
            return 1 / body if isinstance(term, t.Inverse) else body
        case t.Identity() | t.Ones():
            return t.ONE
        case t.Table(body, over):
            return t.substitute(body, dict.fromkeys(over, t.ONE))
    raise RuleApplicationError(f"a {type(term).__name__} has no normal form")


def _normalize_power(base: t.Term, exponent: t.Term) -> p.Poly:
    match base, exponent:
        case t.Norm(body), t.Number(2):
            (row, column), indices = matrices.make_indices(body.shape, body)
            return normalize(matrices.sum_over_indices(matrices.get_entry(body, row, column) ** 2, indices))
        case _, t.Number(int(integer)):
            poly = normalize(base) if integer >= 0 else functions.invert_poly(normalize(base))
            return p.raise_to_power(poly, abs(integer))
        case _, t.Number(fraction):
            return functions.raise_absolute(normalize(base), fraction)
    if t.is_natural(exponent):
        return functions.raise_to_natural(normalize(base), normalize(exponent))
    return normalize(t.Exp(exponent * t.Log(base)))


def _normalize_nested_sums(term: t.Term) -> p.Poly:
    variables: list[t.Symbol] = []
    guards: list[t.Term] = []
    while isinstance(term, t.Summation) and term.var not in variables:
        if any(term.var in guard.free for guard in guards):
            break
        variables.append(term.var)
        guards += [] if term.where is None else [t.Indicator(term.where)]
        term = term.body
    return sums.normalize_sum(normalize, t.Mul((*guards, term)) if guards else term, variables)


def _normalize_indicator(event: t.Statement) -> p.Poly:
    if isinstance(event, t.And):
        return p.multiply_polys(*map(_normalize_indicator, event.parts))
    assert isinstance(event, t.Relation)
    poly = normalize(event.difference)
    if event.op == "!=":
        return p.subtract_polys(p.make_constant(1), functions.indicate_zero(poly))
    zero = functions.indicate_zero(poly) if event.op in ("=", "<=", ">=") else {}
    return zero if event.op == "=" else p.sum_polys([zero, functions.indicate_positive(poly)])
