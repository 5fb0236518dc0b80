"""Finiteness conditions: their propagation through rules, and which of them a statement already implies.

A condition is E[|X|] < ∞ or ∫|f| < ∞, possibly under quantifiers and guards. The rules record one for each
moment and integral that a derivation writes. The atoms inside the normal form need none: expectation extends
to a linear functional on all random variables, and the normal form is valid for any such extension.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from math import ceil, inf

import derivations.logic.kernel.normal.polynomials as p
from derivations.logic import terms as t
from derivations.logic.kernel.errors import RuleApplicationError
from derivations.logic.kernel.normal import normalize, normalize_term
from derivations.logic.kernel.normal.sums import make_unused
from derivations.logic.terms.conditions import INFINITY, collect_finiteness, quantify_entries, take_entry

type Conditions = frozenset[t.Statement]
type Measure = tuple[t.Term, t.Term] | None
"""The bounds of an integral, or None for the probability measure."""
type Bound = tuple[Measure, p.Poly, float]
"""A function in Lᵖ, with its weight: INTEGRABLE / p rounded up to an integer, so 0 if it is bounded."""

INTEGRABLE = 5040
INTERNAL_PREFIXES = "%#"


@cache
def collect_conditions(claim: t.Statement) -> Conditions:
    """Return the conditions written in `claim`. A guard restricts only the values of a bound variable."""
    return frozenset(map(_remove_guards, collect_finiteness(claim)))


def _remove_guards(condition: t.Statement) -> t.Statement:
    return _remove_guards(condition.conclusion) if isinstance(condition, t.Implies) else condition


@cache
def _get_bound_variables(node: t.Node) -> frozenset[t.Symbol]:
    return frozenset(node.bound).union(*map(_get_bound_variables, node.children))


def close_conditions(conditions: Conditions, claim: t.Statement, assumptions: Conditions) -> Conditions:
    """Quantify `conditions` over the variables that `claim` binds and `assumptions` do not constrain."""
    variables = _get_bound_variables(claim).difference(*[assumption.free for assumption in assumptions])
    return frozenset(_quantify_over(c, variables & c.free) for c in conditions) if variables else conditions


@cache
def _quantify_over(condition: t.Statement, variables: frozenset[t.Symbol]) -> t.Statement:
    """Return `condition` for all values of `variables`, and of the symbols whose sizes depend on them."""
    dependent = [symbol for symbol in condition.free if not symbol.free.isdisjoint(variables)]
    return t.for_all(sorted(dependent, key=lambda symbol: (len(symbol.free), symbol.key)), condition)


@cache
def find_extra_conditions(used: Conditions, claim: t.Statement, given: Conditions) -> tuple[t.Statement, ...]:
    """Return a subset of `used` that implies the rest under `given` and the written conditions."""
    statement = t.And((claim, *given))
    written = frozenset[t.Statement]().union(*map(collect_conditions, statement.parts))
    if not (pending := sorted(used - written, key=_get_size_key)):
        return ()
    taken = statement.free.union(*[condition.free for condition in pending])
    (variable,) = make_unused([t.real("t")], taken)
    opened = {condition: _open_quantifiers(condition, taken | {variable}) for condition in pending}
    required = {condition: next(_iter_bounds(opened[condition], (), variable), None) for condition in pending}
    nodes = t.Joint(tuple(p.poly_to_term(bound[1]) for bound in required.values() if bound)).walk()
    values = {value for n in nodes if isinstance(n, t.Apply | t.Entry) for value in n.children[1:]}
    values |= {s for claim in opened.values() for s in claim.free - taken}
    fixed = [v for v in sorted(values, key=_get_size_key) if not v.is_random and variable not in v.free]
    candidates = [v for v in fixed if isinstance(v, t.Term) and not getattr(v, "arity", 0)]
    stated = _HolderSolver(variable, taken, [], {})
    useful = {h for h in given if h.is_random or any(isinstance(n, t.Continuous) for n in h.walk())}
    claims = sorted(written | useful, key=_get_size_key)
    stated.add_bounds([bound for claim in claims for bound in _iter_bounds(claim, candidates, variable)])
    # Pass 1 drops each condition that shorter ones imply, and pass 2 each that longer ones imply.
    for _ in range(2):
        solver, kept = replace(stated, bounds=[*stated.bounds], weights={**stated.weights}), []
        for condition in pending:
            if (bound := required[condition]) is None or not solver.is_integrable(*bound[:2]):
                solver.add_bounds(list(_iter_bounds(condition, candidates, variable)))
                kept.append(condition)
        pending = kept[::-1]
    internal = frozenset(symbol for symbol in taken - statement.free if symbol.name[0] in INTERNAL_PREFIXES)
    return tuple(dict.fromkeys(_make_printable(_quantify_over(c, internal), taken) for c in pending))


def _get_size_key(node: t.Node) -> tuple[int, str]:
    return len(node.key), node.key


def _open_quantifiers(condition: t.Statement, taken: frozenset[t.Symbol]) -> t.Statement:
    """Return `condition` without guards, and with symbols not in `taken` for its quantified variables."""
    while isinstance(condition := _remove_guards(condition), t.ForAll):
        (name,) = make_unused([condition.var], taken)
        condition, taken = t.substitute(condition.body, {condition.var: name}), taken | {name}
    return condition


def _make_printable(condition: t.Statement, taken: frozenset[t.Symbol]) -> t.Statement:
    """Return `condition` with flat products, and with letters for the generated names of bound variables."""
    bound = _get_bound_variables(condition)
    names: dict[t.Node, t.Symbol] = {}
    for var in sorted((var for var in bound if var.name[0] in INTERNAL_PREFIXES), key=_get_size_key):
        names[var] = t.make_fresh_symbol(
            t.rename_symbol(var, "l" if var.values else "s"), {*taken, *bound, *names.values()}
        )

    def rebuild(node: t.Node) -> t.Node:
        node = names.get(node) or node.map(rebuild)
        match node:
            case t.Mul((t.Mul(left), t.Mul(right))) if all(factor.is_scalar for factor in left + right):
                return t.Mul(left + right)
        return node.factors[0] if isinstance(node, t.Mul) and len(node.factors) == 1 else node

    return condition.map(rebuild)


def _iter_bounds(claim: t.Statement, values: Collection[t.Term], variable: t.Symbol) -> Iterator[Bound]:
    """Yield the Lᵖ bounds that `claim` states, with `values` for its quantified variables.

    `variable` replaces the variable of integration. A condition yields its whole integrand first.
    """
    with suppress(RuleApplicationError, t.IllFormedError):
        match claim:
            case t.And(parts):
                yield from (bound for part in parts for bound in _iter_bounds(part, values, variable))
            case t.ForAll(var, body) if not (var.random or var.arity):
                for value in values:
                    if p.is_in_range(value, var.values) if var.values else value.shape == var.shape:
                        yield from _iter_bounds(t.substitute(body, {var: value}), values, variable)
            case t.Relation(t.Expectation(body, ()), "<", right) if right is INFINITY:
                yield from _iter_integrand_bounds(None, body)
            case t.Relation(t.Integral(body, var, lower, upper), "<", right) if right is INFINITY:
                measure = normalize_term(lower), normalize_term(upper)
                yield from _iter_integrand_bounds(measure, t.substitute(body, {var: variable}))
            case t.Relation(op="=", is_scalar=True, is_random=True):
                yield None, normalize(claim.difference), 0
            case t.Relation(op="=", is_random=True):
                entrywise = quantify_entries(t.Eq(take_entry(claim.difference), 0), claim)
                yield from _iter_bounds(entrywise, values, variable)
            case t.Continuous(body, var, lower, upper):
                yield (
                    (normalize_term(lower), normalize_term(upper)),
                    normalize(t.substitute(body, {var: variable})),
                    0,
                )


def _iter_integrand_bounds(measure: Measure, body: t.Term, weight: float = INTEGRABLE) -> Iterator[Bound]:
    body = body.body if isinstance(body, t.Abs) else body
    yield measure, normalize(body), weight
    match body:
        case t.Pow(base, t.Number(int(power))) if power > 0:
            yield from _iter_integrand_bounds(measure, base, -(-weight // power))


@dataclass(frozen=True)
class _HolderSolver:
    """Derives integrability from known `bounds` by the inequalities of Hölder, Minkowski and Jensen."""

    variable: t.Symbol
    free_symbols: frozenset[t.Symbol]
    bounds: list[Bound]
    weights: dict[tuple[Measure, p.Monomial], float]

    def add_bounds(self, bounds: list[Bound]) -> None:
        """Record `bounds`, then bound each monomial by its polynomial and the other monomials of that."""
        self.bounds.extend(bounds)
        for measure, poly, weight in [*bounds, *self.bounds, *self.bounds[::-1]]:
            weights = sorted([(self.get_weight(measure, m), p.get_sort_key(m), m) for m in poly])
            if weights and (derived := max([weight, *[w[0] for w in weights[-2:-1]]])) < weights[-1][0]:
                # A positive size can be divided out. Any other constant factor may be 0.
                key = tuple(
                    f for f in weights[-1][2] if not (t.is_natural(f[0]) and t.get_min_size(f[0]) > 0)
                )
                self.weights[measure, key] = derived
                if len(key) == 1 and key[0][1] > 1:
                    root = ((key[0][0], 1),)
                    root_weight = -(-derived // key[0][1])
                    self.weights[measure, root] = min(root_weight, self.get_weight(measure, root))

    def is_integrable(self, measure: Measure, poly: p.Poly) -> bool:
        """Return whether `poly` is, up to integrable monomials, a multiple of a known integrable function."""

        def get_remainder(poly: p.Poly) -> p.Poly:
            rest = {m: c for m, c in poly.items() if self.get_weight(measure, m) > INTEGRABLE}
            return {m: Fraction(c) / rest[min(rest, key=p.get_sort_key)] for m, c in rest.items()}

        remainder = get_remainder(poly)
        known = (q for m, q, weight in self.bounds if m == measure and weight <= INTEGRABLE)
        return not remainder or remainder in (get_remainder(q) for q in known if remainder.keys() <= q.keys())

    def get_weight(self, measure: Measure, monomial: p.Monomial) -> float:
        """Return the least weight of `monomial` that is known, or `inf`."""
        factors = {factor: self._get_factor_weight(measure, *factor) for factor in monomial}
        unbounded = tuple(factor for factor in monomial if factors[factor])
        known = [self.weights.get((measure, key), inf) for key in (monomial, unbounded)]
        return min(sum(factors.values()), *known)

    def _get_factor_weight(self, measure: Measure, base: t.Term, power: p.Rational) -> float:
        if self.variable not in base.free if measure else _has_finite_range(base):
            return 0
        weight = self.weights.get((measure, ((base, 1),)), inf)
        is_mean = isinstance(base, t.Expectation) and not measure
        if isinstance(base, t.Indicator) or base is self.variable:
            weight = 0
        elif (is_mean or isinstance(base, t.Abs | t.Summation)) and self.free_symbols.isdisjoint(base.bound):
            parts = [self.get_weight(measure, monomial) for monomial in normalize(base.fields[0])]
            weight = min(weight, max(parts, default=0))
        return ceil(weight * power) if power > 0 and weight < inf else inf


@cache
def _has_finite_range(node: t.Node) -> bool:
    """Return whether `node` takes finitely many values over all outcomes."""
    if not node.is_random or isinstance(node, t.Indicator):
        return True
    if isinstance(node, t.Symbol | t.Apply) and (values := p.get_range(node)) and values.last is not None:
        return True
    return not isinstance(node, t.Symbol | t.CalculusOperator) and all(map(_has_finite_range, node.children))
