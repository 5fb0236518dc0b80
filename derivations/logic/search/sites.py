"""Match sites (positions in a monomial where a multiple of a fact can be inserted) and rule matching."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice, product
from typing import Any

from derivations.logic import terms as t
from derivations.logic.kernel import RuleApplicationError
from derivations.logic.kernel.normal import normalize
from derivations.logic.kernel.normal.dependence import is_function_of, unify
from derivations.logic.kernel.normal.polynomials import Monomial, Rational, monomial_to_term
from derivations.logic.kernel.normal.sums import make_unused, open_sums
from derivations.logic.search.linear import add_multiple
from derivations.logic.search.rules import MAX_ASSIGNMENTS, Assignment, find_candidates

Powers = Mapping[t.Term, Rational]


def make_product(powers: Powers, *extra: t.Term) -> t.Term:
    return t.Mul((monomial_to_term(tuple(powers.items())), *extra)) if powers else t.Mul(extra or (t.ONE,))


def remove_factor(powers: Powers, base: t.Term, exponent: Rational = 1) -> dict[t.Term, Rational]:
    rest = dict(powers)
    add_multiple(rest, {base: exponent}, -1)
    return rest


@dataclass(frozen=True, eq=False)
class MatchSite:
    """A monomial decomposed as Σ context(product of `powers`), with its sums moved outermost.

    Attributes:
        powers: The factors that are available at this position.
        own: The bases that occur at this position; the others can be moved in from the context.
        indices: The summation indices.
        outside: The free symbols of the context.
    """

    powers: Powers
    own: frozenset[t.Term]
    indices: tuple[t.Symbol, ...]
    outside: frozenset[t.Symbol] = frozenset()
    context: Callable[[t.Term], t.Term] | None = None

    @cached_property
    def names(self) -> frozenset[t.Symbol]:
        return make_product(self.powers).free

    def build_term(self, body: t.Term, summed: tuple[t.Term, ...] = ()) -> t.Term:
        """Return the monomial with `body` in place of `powers`. `body` itself sums the indices `summed`."""
        result = body if self.context is None else self.context(body)
        indices = [var for var in self.indices if var not in summed]
        return t.Sum(result, *indices) if indices else result


def flatten_sums(monomial: Monomial, used: frozenset[t.Symbol]) -> tuple[Powers, tuple[t.Symbol, ...]]:
    body, indices = open_sums(normalize, monomial, lambda _: True, used)
    return (dict(next(iter(body))), indices) if len(body) == 1 else (dict(monomial), ())


@cache
def find_sites(monomial: Monomial, used: frozenset[t.Symbol]) -> list[MatchSite]:
    powers, indices = flatten_sums(monomial, used)
    used = used.union(indices, monomial_to_term(monomial).free)
    return list(_iter_sites(MatchSite(powers, frozenset(powers), indices), used))


def _iter_sites(site: MatchSite, used: frozenset[t.Symbol]) -> Iterator[MatchSite]:
    yield site
    for base, exponent in site.powers.items():
        if exponent > 0 and base in site.own and isinstance(base, t.Expectation | t.Integral | t.Derivative):
            yield from _iter_inner_sites(site, base, used)


def _iter_inner_sites(
    site: MatchSite, base: t.Expectation | t.Integral | t.Derivative, used: frozenset[t.Symbol]
) -> Iterator[MatchSite]:
    names = make_unused(base.bound, used)
    inner = normalize(t.substitute(base.body, dict(zip(base.bound, names, strict=True))))
    if len(inner) != 1:
        return
    own = dict(next(iter(inner)))
    outer_powers, inner_powers = {}, dict(own)
    for other, exponent in remove_factor(site.powers, base).items():
        if not isinstance(base, t.Expectation) or is_function_of(other, base.given):  # type: ignore[arg-type]
            add_multiple(inner_powers, {other: exponent}, 1)
        else:
            outer_powers[other] = exponent

    def apply_operator(body: t.Term) -> t.Term:
        fields: list[Any] = [body, *names, *base.fields[1 + len(names) :]]
        return type(base)(*fields)

    def apply_context(body: t.Term) -> t.Term:
        result = make_product(outer_powers, apply_operator(body))
        return result if site.context is None else site.context(result)

    outside = site.outside | make_product(outer_powers, apply_operator(t.ONE)).free
    inner_site = MatchSite(inner_powers, frozenset(own), site.indices, outside, apply_context)
    yield from _iter_sites(inner_site, used.union(names))


@dataclass(frozen=True, eq=False)
class Trigger:
    """One monomial of a rule. `required` must match at a site; `units` are invertible and need not."""

    required: Monomial
    units: Monomial
    indices: tuple[t.Symbol, ...]
    variables: frozenset[t.Symbol]
    names: frozenset[t.Symbol]


def is_unit(base: t.Term, exponent: Rational) -> bool:
    is_size = isinstance(base, t.Symbol) and base.values is not None and base.values.last is None
    return exponent < 0 or isinstance(base, t.Exp) or (is_size and t.get_min_size(base) > 0)


@cache
def make_trigger(monomial: Monomial, variables: tuple[t.Symbol, ...]) -> Trigger:
    powers, indices = flatten_sums(monomial, frozenset())
    names = tuple(t.rename_symbol(var, f"?{var.name}") for var in indices)
    if indices:
        (renamed,) = normalize(t.substitute(make_product(powers), dict(zip(indices, names, strict=True))))
        powers = dict(renamed)
    unknown = frozenset((*variables, *names))
    units = tuple(power for power in powers.items() if power[0].free.isdisjoint(unknown) and is_unit(*power))
    required = tuple(power for power in powers.items() if power not in units)
    symbols = frozenset(symbol for symbol in monomial_to_term(required).free - unknown if not symbol.values)
    return Trigger(required, units, names, unknown, symbols)


SiteMatch = tuple[Assignment, Powers, tuple[t.Term, ...]]
"""The values of the variables, the unmatched factors, and the indices that the rule itself sums."""


@cache
def match_trigger(pattern: Trigger, site: MatchSite) -> list[SiteMatch]:
    if not pattern.required and not any(
        base in site.own and (isinstance(base, t.Exp) or site.powers.get(base, 0) * exponent > 0)
        for base, exponent in pattern.units
    ):
        return []
    results = []
    matches = _match_factors(pattern.required, pattern.variables, {}, site.powers)
    for values, rest in islice(matches, MAX_ASSIGNMENTS):
        if pattern.required and all(rest.get(base) == site.powers.get(base) for base in site.own):
            continue
        for base, exponent in pattern.units:
            rest = remove_factor(rest, base, exponent)
        summed = tuple(values.get(var, t.ZERO) for var in pattern.indices)
        others = [*rest, *[value for var, value in values.items() if var not in pattern.indices]]
        elsewhere = site.outside.union(*[term.free for term in others])
        if len(set(summed)) == len(summed) and all(
            index in site.indices
            and index not in elsewhere
            and isinstance(index, t.Symbol)
            and index.values is var.values
            for var, index in zip(pattern.indices, summed, strict=True)
        ):
            results.append((values, rest, summed))
    return results


def _match_factors(
    required: Monomial, variables: frozenset[t.Symbol], values: Assignment, powers: Powers
) -> Iterator[tuple[Assignment, Powers]]:
    if not required:
        yield values, powers
        return
    (base, exponent), remaining = required[0], required[1:]
    for target, available in powers.items():
        if type(target) is type(base) and (available / exponent >= 1 or isinstance(base, t.Exp)):
            for extra in _match_atom(base, target, variables):
                if all(values.get(var, value) is value for var, value in extra.items()):
                    rest = remove_factor(powers, target, exponent)
                    yield from _match_factors(remaining, variables, {**values, **extra}, rest)
        elif isinstance(base, t.Symbol) and values.get(base) is target and available / exponent >= 1:
            yield from _match_factors(remaining, variables, values, remove_factor(powers, target, exponent))


@cache
def _match_atom(pattern: t.Term, target: t.Term, variables: frozenset[t.Symbol]) -> list[Assignment]:
    """Return the assignments to `variables` under which `pattern` has the normal form of `target`."""
    unknown = sorted(pattern.free & variables, key=lambda var: var.name)
    if not unknown:
        return [{}] if pattern is target else []
    if not all(symbol in target.free or symbol.values for symbol in pattern.free - variables):
        return []
    if isinstance(pattern, t.Apply | t.Symbol | t.Entry):
        values: dict[t.Symbol, t.Term] = {}
        if not (isinstance(pattern, t.Entry) and isinstance(pattern.matrix, t.Inverse)):
            return [values] if unify(pattern, target, variables, values) else []
    results: list[Assignment] = []
    for choice in islice(product(*[find_candidates(var, target) for var in unknown]), MAX_ASSIGNMENTS):
        values = dict(zip(unknown, choice, strict=True))
        with suppress(t.IllFormedError, RuleApplicationError):
            if _is_same_atom(t.substitute(pattern, values), target):
                results.append(values)
    return results


def _is_same_atom(term: t.Term, target: t.Term) -> bool:
    if isinstance(target, t.Add):
        return normalize(term).keys() == normalize(target).keys()
    return list(normalize(term)) == [((target, 1),)]
