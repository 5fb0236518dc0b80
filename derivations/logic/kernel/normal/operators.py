"""Normal forms of the linear operators: expectations and integrals."""

from collections.abc import Callable, Set
from fractions import Fraction

import derivations.logic.kernel.normal.polynomials as p
from derivations.logic import terms as t
from derivations.logic.kernel.normal.dependence import is_function_of
from derivations.logic.kernel.normal.sums import make_unused, normalize_binder, open_sums, sum_over

type Operator = Callable[[p.Monomial], p.Poly]


def apply_linearly(
    normalize: p.Normalizer, poly: p.Poly, is_varying: p.Predicate, operator: Operator, taken: Set[t.Symbol]
) -> p.Poly:
    """Apply the linear `operator` to the factors of `poly` that `is_varying` accepts, inside any sums."""
    parts = []
    for monomial, coefficient in poly.items():
        body, indices = open_sums(normalize, monomial, is_varying, taken)
        if indices:
            summand = apply_linearly(normalize, body, is_varying, operator, taken | set(indices))
            result = sum_over(normalize, summand, indices)
        else:
            inside = tuple([power for power in monomial if is_varying(power[0])])
            outside = tuple([power for power in monomial if power not in inside])
            result = p.multiply_polys({outside: 1}, operator(inside))
        parts.append(p.scale_poly(result, coefficient))
    return p.sum_polys(parts)


def normalize_expectation(normalize: p.Normalizer, body: t.Term, given: t.Conditioning) -> p.Poly:
    rest = tuple(item for item in given if not isinstance(item, t.Statement))
    if events := tuple(item for item in given if isinstance(item, t.Statement)):
        indicator = t.Indicator(t.And(events))
        return normalize(t.Expectation(body * indicator, rest) / t.Expectation(indicator, rest))
    simplified = {p.simplify_term(normalize, g) if isinstance(g, t.Term) else g for g in rest if g.is_random}
    sources = tuple(sorted(simplified, key=lambda item: item.key))

    def take_mean(inside: p.Monomial) -> p.Poly:
        return (
            p.make_atom(t.Expectation(p.monomial_to_term(inside), sources)) if inside else p.make_constant(1)
        )

    poly, taken = normalize(body), t.Expectation(body, given).free
    return apply_linearly(normalize, poly, lambda base: not is_function_of(base, sources), take_mean, taken)


def open_binder(term: t.CalculusOperator) -> tuple[t.Term, t.Symbol]:
    (var,) = make_unused([term.var], term.free)
    return t.substitute(term.body, {term.var: var}), var


def normalize_integral(normalize: p.Normalizer, term: t.Integral) -> p.Poly:
    body, var = open_binder(term)

    def integrate(inside: p.Monomial) -> p.Poly:
        degree = dict(inside).get(var, 0)
        if len(inside) == (degree > 0):
            increment = term.upper ** (degree + 1) - term.lower ** (degree + 1)
            return p.scale_poly(normalize(increment), Fraction(1) / (degree + 1))
        integrand, (name,) = normalize_binder(normalize, p.monomial_to_term(inside), var)
        lower, upper = p.simplify_term(normalize, term.lower), p.simplify_term(normalize, term.upper)
        return p.make_atom(t.Integral(integrand, name, lower, upper))

    return apply_linearly(normalize, normalize(body), lambda f: var in f.free, integrate, term.free | {var})
