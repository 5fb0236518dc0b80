"""Normal forms of sums and products over a symbolic range.

A sum is an atom once its factors are connected by its indices, its Kronecker deltas are eliminated, and its
indices have canonical names. The names encode the binder depth of the body, which prevents capture.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import count, permutations

import derivations.logic.kernel.normal.polynomials as p
from derivations.logic import terms as t
from derivations.logic.kernel.errors import RuleApplicationError
from derivations.logic.kernel.normal.functions import raise_to_natural

type Symbols = tuple[t.Symbol, ...]
type Template = tuple[t.Term, p.Rational, Symbols, list[Symbols]]

MAX_UNROLL_COUNT = 8
MAX_PERMUTED_INDICES = 4
MAX_INDEX_COUNT = 24
MAX_LABELLING_COUNT = 200


@cache
def get_binder_depth(node: t.Node) -> int:
    return max(map(get_binder_depth, node.children), default=0) + bool(node.bound)


def make_canonical_symbols(variables: Sequence[t.Symbol], body: t.Node) -> Symbols:
    """Return `variables` with the canonical names that they have when bound, in order, around `body`."""
    taken = {symbol.name for symbol in body.free.difference(variables)}
    levels = ([f"#{level}.{k}" for k in range(len(variables))] for level in count(get_binder_depth(body)))
    return tuple(map(t.rename_symbol, variables, next(filter(taken.isdisjoint, levels)), strict=True))


def make_unused(variables: Sequence[t.Symbol], taken: Collection[t.Symbol]) -> Symbols:
    names = {symbol.name for symbol in taken}
    candidates = (name for k in count() if (name := f"%{k}") not in names)
    return tuple(map(t.rename_symbol, variables, candidates, strict=False))


def normalize_binder(normalize: p.Normalizer, body: t.Term, *variables: t.Symbol) -> tuple[t.Term, Symbols]:
    """Return the normal form of `body` with `variables` renamed canonically, and the renamed variables."""
    body = p.simplify_term(normalize, body)
    names = make_canonical_symbols(variables, body)
    return p.poly_to_term(normalize(t.substitute(body, dict(zip(variables, names, strict=True))))), names


def split_range(var: t.Symbol) -> tuple[t.Symbol | None, list[t.Term]]:
    """Return an index over the main range of `var`, such as 1..n, or None, and the remaining values."""
    assert var.values is not None and var.values.last is not None
    first, last = var.values.first, var.values.last
    if isinstance(last, t.Number) and last.value - first < MAX_UNROLL_COUNT:
        return None, [t.Number(value) for value in range(first, int(last.value) + 1)]
    extra_values: list[t.Term] = []
    if first == 0 and t.get_min_size(last) >= 1:
        first, extra_values = 1, [t.ZERO]
    while isinstance(last, t.Add) and isinstance(extra := last.terms[-1], t.Number) and len(last.terms) > 1:
        rest = last.terms[0] if len(last.terms) == 2 else t.Add(last.terms[:-1])
        if t.get_min_size(rest) < first or extra.value > MAX_UNROLL_COUNT:
            break
        last, extra_values = rest, [*extra_values, *[rest + step for step in range(1, int(extra.value) + 1)]]
    return t.Symbol(var.name, False, t.Range(first, last)), extra_values


def get_range_length(var: t.Symbol) -> p.Poly:
    assert var.values is not None and var.values.last is not None
    return p.subtract_polys(p.term_to_poly(var.values.last), p.make_constant(var.values.first - 1))


def normalize_sum(normalize: p.Normalizer, body: t.Term, variables: Sequence[t.Symbol]) -> p.Poly:
    """Return the normal form of the sum of `body` over the distinct `variables`."""
    for k, var in enumerate(variables):
        main, extra_values = split_range(var)
        if main is not var:
            others = [*variables[:k], *variables[k + 1 :]]
            parts = [normalize_sum(normalize, t.substitute(body, {var: v}), others) for v in extra_values]
            if main is not None:
                (main,) = make_unused([main], body.free.union(variables))
                parts.append(normalize_sum(normalize, t.substitute(body, {var: main}), [*others, main]))
            return p.sum_polys(parts)
    return sum_over(normalize, normalize(body), tuple(variables))


def sum_over(normalize: p.Normalizer, poly: p.Poly, variables: Symbols) -> p.Poly:
    parts = (p.scale_poly(_sum_monomial(normalize, m, variables), c) for m, c in poly.items())
    return p.sum_polys(parts) if variables else poly


def open_sums(
    normalize: p.Normalizer, monomial: p.Monomial, should_open: p.Predicate, taken: Collection[t.Symbol] = ()
) -> tuple[p.Poly, Symbols]:
    """Return the summand and indices of one sum equal to `monomial`, merging the sums that `should_open`."""
    kept, bodies = [], []
    indices: list[t.Symbol] = []
    for base, exponent in monomial:
        if not (isinstance(base, t.Summation) and exponent > 0 and should_open(base)):
            kept.append((base, exponent))
            continue
        body: t.Term = base
        binders = []
        while isinstance(body, t.Summation):
            binders.append(body.var)
            body = body.body
        if (index_count := len(indices) + len(binders) * exponent) > MAX_INDEX_COUNT:
            raise RuleApplicationError(f"too many nested sums: {index_count=}, above {MAX_INDEX_COUNT=}")
        for _ in range(int(exponent)):
            names = make_unused(binders, [*taken, *p.monomial_to_term(monomial).free, *indices])
            bodies.append(normalize(t.substitute(body, dict(zip(binders, names, strict=True)))))
            indices += names
    return p.multiply_polys({tuple(kept): 1}, *bodies), tuple(indices)


@cache
def _sum_monomial(normalize: p.Normalizer, monomial: p.Monomial, variables: Symbols) -> p.Poly:
    body, inner_indices = open_sums(
        normalize, monomial, lambda s: not s.free.isdisjoint(variables), variables
    )
    if inner_indices:
        return sum_over(normalize, body, variables + inner_indices)
    for var, value in _iter_deltas(monomial, variables):
        with suppress(t.IllFormedError):  # A random value cannot be substituted under an expectation.
            substituted = normalize(t.substitute(p.monomial_to_term(monomial), {var: value}))
            return sum_over(normalize, substituted, tuple(other for other in variables if other is not var))

    groups: list[tuple[set[t.Symbol], p.Monomial]] = [({var}, ()) for var in variables]
    outside = []
    for power in monomial:
        if joined := [group for group in groups if not power[0].free.isdisjoint(group[0])]:
            groups = [group for group in groups if group not in joined]
            groups.append((set().union(*[g[0] for g in joined]), (*[f for g in joined for f in g[1]], power)))
        else:
            outside.append(power)
    sums = [_label_sum(normalize, f, indices) if f else get_range_length(*indices) for indices, f in groups]
    return p.multiply_polys({tuple(outside): 1}, *sums)


def _iter_deltas(monomial: p.Monomial, variables: Symbols) -> Iterator[tuple[t.Symbol, t.Term]]:
    """Yield each of `variables` that a factor I(index = value) fixes within its range, with that value."""
    for base, exponent in monomial:
        if exponent == 1 and isinstance(base, t.Indicator) and isinstance(event := base.event, t.Relation):
            for var in variables if event.op == "=" else ():
                poly = p.term_to_poly(event.difference)
                if (slope := poly.get(((var, 1),))) in (1, -1):
                    assert slope is not None and var.values is not None
                    value = p.poly_to_term(p.subtract_polys(p.make_atom(var), p.scale_poly(poly, slope)))
                    if var not in value.free and p.is_in_range(value, var.values):
                        yield var, value


@cache
def _make_template(normalize: p.Normalizer, factor: t.Term, indices: Symbols) -> Template:
    """Return `factor` as a body, a coefficient, slots, and the orderings of `indices` that fill the slots."""
    variants = []
    for ordering in permutations(indices) if len(indices) <= MAX_PERMUTED_INDICES else [indices]:
        slots = make_canonical_symbols(ordering, factor)
        poly = normalize(t.substitute(factor, dict(zip(ordering, slots, strict=True))))
        number: p.Rational = 1
        if len(poly) == 1:
            ((monomial, number),) = poly.items()
            poly = {monomial: 1}
        variants.append((p.poly_to_term(poly), number, slots, ordering))
    body, number, slots, _ = min(variants, key=lambda variant: (variant[0].key, -variant[1]))
    return body, number, slots, [s[3] for s in variants if s[:3] == (body, number, slots)]


def _label_sum(normalize: p.Normalizer, powers: p.Monomial, indices: set[t.Symbol]) -> p.Poly:
    """Return the atom for a connected sum: `powers` in least order, `indices` named by first occurrence."""
    factors = [p.monomial_to_term((power,)) for power in powers]
    ordered = sorted(indices, key=lambda var: var.key)
    templates = [_make_template(normalize, f, tuple(v for v in ordered if v in f.free)) for f in factors]
    # Each state: the indices named so far, and the ordering assigned to each factor so far.
    states: list[tuple[Symbols, dict[int, Symbols]]] = [((), {})]
    for _ in templates:
        options = []
        for named, assigned in states:
            for k, (body, _, _, orderings) in enumerate(templates):
                for ordering in orderings if k not in assigned else ():
                    extended = named + tuple([var for var in ordering if var not in named])
                    labels = [extended.index(var) for var in ordering]
                    options.append(((min(labels), body.key, labels), extended, {**assigned, k: ordering}))
        best = min(option[0] for option in options)
        states = [option[1:] for option in options if option[0] == best][:MAX_LABELLING_COUNT]
    named, assigned = states[0]
    names = dict(zip(named, make_canonical_symbols(named, p.monomial_to_term(powers)), strict=True))
    number: p.Rational = 1
    instances = []
    for k, ordering in assigned.items():
        body, coefficient, slots, _ = templates[k]
        instances.append((t.substitute(body, dict(zip(slots, [names[v] for v in ordering], strict=True))), 1))
        number *= coefficient
    return p.scale_poly(p.make_atom(t.Sum(p.monomial_to_term(tuple(instances)), *names.values())), number)


def normalize_product(normalize: p.Normalizer, body: t.Term, var: t.Symbol) -> p.Poly:
    """Return the normal form of the product of `body` over `var`, distributed over the factors of `body`."""
    main, extra_values = split_range(var)
    parts = [normalize(t.substitute(body, {var: value})) for value in extra_values]
    if main is None:
        return p.multiply_polys(*parts)
    (main,) = make_unused([main], body.free)
    poly = normalize(t.substitute(body, {var: main}))
    factors = [p.poly_to_term(poly)]
    if len(poly) == 1:
        ((monomial, number),) = poly.items()
        factors = [
            p.poly_to_term(p.make_constant(number)),
            *[p.monomial_to_term((power,)) for power in monomial],
        ]
    for factor in factors:
        if isinstance(factor, t.Exp):
            parts.append(normalize(t.Exp(t.Summation(factor.body, main))))
        elif main not in factor.free and main.values is not None and main.values.first <= 1:
            parts.append(raise_to_natural(normalize(factor), get_range_length(main)))
        else:
            factor, (name,) = normalize_binder(normalize, factor, main)
            parts.append(p.make_atom(t.Product(factor, name)))
    return p.multiply_polys(*parts)
