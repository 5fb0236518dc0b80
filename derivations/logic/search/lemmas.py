"""Instances of kernel rules relevant to an atom, supplied to the search as additional facts."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.kernel import Theorem
from derivations.logic.kernel.cited import compound_interest
from derivations.logic.kernel.normal import normalize, normalize_term
from derivations.logic.kernel.normal.dependence import find_blocks, is_function_of
from derivations.logic.kernel.normal.polynomials import (
    get_range,
    make_atom,
    monomial_to_term,
    poly_to_term,
    scale_poly,
    subtract_polys,
)
from derivations.logic.search.errors import RECOVERABLE_ERRORS
from derivations.logic.search.linear import divide_exact
from derivations.logic.search.protocol import ProverProtocol
from derivations.logic.search.rules import Rule
from derivations.logic.search.sites import MatchSite, Powers, make_product, remove_factor

LemmaThunk = Callable[[], Theorem | list[Theorem]]
SiteLemma = tuple[Theorem, Powers, tuple[t.Term, ...]]


def collect_lemmas(attempts: Iterable[LemmaThunk]) -> list[Theorem]:
    theorems: list[Theorem] = []
    for attempt in attempts:
        with suppress(*RECOVERABLE_ERRORS):
            result = attempt()
            theorems += result if isinstance(result, list) else [result]
    return theorems


def replace_subterms(node: Any, changes: dict[Any, Any], *, in_moments: bool = True) -> Any:
    if node in changes:
        return changes[node]
    if isinstance(node, t.Symbol) or (isinstance(node, t.MomentOperator) and not in_moments):
        return node
    return node.map(lambda child: replace_subterms(child, changes, in_moments=in_moments))


def prove_congruence(left: t.Term, right: t.Term, *equations: Theorem) -> Theorem:
    return kernel.rewrite(kernel.derive_reflexivity(left), t.Eq(left, right), *equations)


def iter_atom_lemmas(base: t.Term, prover: ProverProtocol) -> Iterator[LemmaThunk]:
    """Yield thunks for the facts about the atom `base`."""
    match base:
        case t.Entry(t.Inverse() as inverse):
            yield lambda: kernel.get_operator_axioms(inverse)[:2]
            yield lambda: _transpose_inverse(inverse, base, prover)
        case t.Add():
            yield lambda: prover.restate(kernel.derive_reflexivity(t.ZERO), t.Eq(base / base, 1))
        case t.Indicator(t.Relation(gap, op)):
            if op == ">" or not all(symbol.values for symbol in gap.free):
                yield lambda: kernel.get_operator_axioms(base)[2:]
            yield lambda: _decide_indicator(gap, prover)
        case t.Maximum():
            yield lambda: kernel.get_operator_axioms(base)[0]
        case t.Abs() | t.Product() | t.Pow():
            yield lambda: kernel.get_operator_axioms(base)
        case t.Expectation():
            yield from _iter_mean_lemmas(base, prover)
        case t.Limit():
            yield lambda: kernel.derive_limit_value(prove_limit(base, prover))
        case _ if get_range(base):
            yield lambda: kernel.get_operator_axioms(base)
    yield from _simplify_arguments(base, prover)


def _decide_indicator(difference: t.Term, prover: ProverProtocol) -> list[Theorem]:
    """Prove that the indicator of the known sign of `difference` is 1. Return [] if the sign is unknown."""
    known = prover.prove_sign(difference)
    if known is None or not isinstance(known.claim, t.Relation):
        return []
    facts = [known, *([prover.restate(known, t.Ne(difference, 0))] if known.claim.op in ("<", ">") else [])]
    return [
        kernel.modus_ponens(kernel.get_operator_axioms(t.Indicator(fact.claim))[0], fact) for fact in facts
    ]


def _transpose_inverse(inverse: t.Inverse, entry: t.Entry, prover: ProverProtocol) -> Theorem:
    table = inverse.body
    assert isinstance(table, t.Table)
    row, column = table.over
    transposed = t.substitute(table.body, {row: column, column: row})
    if normalize(transposed) == normalize(table.body):
        raise kernel.RuleApplicationError("the table is already symmetric in normal form")
    other = t.Entry(t.Inverse(t.Table(transposed, table.over)), entry.row, entry.column)
    return prove_congruence(entry, other, prover.prove_premise(t.Eq(table.body, transposed)))


def _get_arguments(base: t.Term) -> tuple[t.Term, ...]:
    match base:
        case t.Log(t.Abs(body)) | t.Exp(body) | t.Abs(body) | t.Product(body) | t.Maximum(body) | t.Pow(body):
            return (body,)
        case t.Entry(t.Inverse(t.Table(body))) | t.Indicator(t.Relation(body)) | t.Limit(body):
            return (body,)
        case t.Apply(_, inputs):
            return inputs
        case t.Entry(_, row, column):
            return row, column
        case t.Derivative():
            return (base.at,)
    return ()


def _simplify_arguments(base: t.Term, prover: ProverProtocol) -> Iterator[LemmaThunk]:
    """Yield thunks that rewrite the arguments of the atom `base` by the known equations."""

    def simplify_argument(argument: t.Term) -> Theorem:
        equation = prover.simplify_term(argument)
        assert isinstance(equation.claim, t.Relation)
        return prove_congruence(base, replace_subterms(base, {argument: equation.claim.right}), equation)

    for argument in _get_arguments(base):
        if argument.is_scalar and not isinstance(argument, t.Number) and prover.has_equations_about(argument):
            yield partial(simplify_argument, argument)


def prove_limit(term: t.Limit, prover: ProverProtocol) -> Theorem:
    """Prove a `Tends` statement for the body of the limit `term`."""
    var = term.var
    if isinstance(body := term.body, t.Pow) and var in body.exponent.free and term.towards == "infinity":
        rate = normalize_term(var * (body.base - 1))
        cited = compound_interest.claim
        assert isinstance(cited, t.Tends) and isinstance(cited.value, t.Exp)
        known = kernel.instantiate(kernel.cite(compound_interest.name), {cited.value.body: rate})  # type: ignore[dict-item]
        standard = t.Tends((1 + rate / var) ** var, var, "infinity", t.exp(rate))
        same_base = prover.prove_premise(t.Eq(1 + rate / var, body.base))
        goal = t.Tends(body, var, "infinity", standard.value)
        return kernel.rewrite(prover.restate(known, standard), goal, same_base)
    return prover.discharge_conditions(kernel.evaluate_limit(term))


def _iter_mean_lemmas(mean: t.Expectation, prover: ProverProtocol) -> Iterator[LemmaThunk]:
    inner = normalize(mean.body)
    powers: Powers = dict(next(iter(inner))) if len(inner) == 1 else {}
    given: Any = mean.given
    for rule in prover.get_rules(t.Independent):
        for values in rule.iter_assignments(mean):
            yield partial(_factorise_mean, rule, values, powers, given, prover)
    for rule in prover.get_rules(t.SameLaw) if not given else ():
        assert isinstance(rule.pattern, t.SameLaw)
        for side in (rule.pattern.left, rule.pattern.right):
            chosen = tuple(var for var in rule.variables if var in t.Joint(side).free)
            for values in rule.iter_assignments(mean, chosen):
                yield partial(_transfer_mean, rule, values, mean.body, prover)
    for base in powers:
        if isinstance(base, t.Expectation):
            body = make_product(remove_factor(powers, base), base.body)
            yield partial(kernel.apply_tower_rule, body, base.given, given)  # type: ignore[arg-type]
    for conditioning in prover.conditionings:
        if conditioning != given and not is_function_of(mean.body, conditioning):
            yield partial(kernel.apply_tower_rule, mean.body, conditioning, given)


def _factorise_mean(rule: Rule, values: Any, powers: Powers, given: Any, prover: ProverProtocol) -> Theorem:
    independence = rule.instantiate(values, prover)
    assert isinstance(independence.claim, t.Independent)
    if len(powers) == 1 and not given:
        ((only, exponent),) = powers.items()
        if isinstance(only, t.Product) and exponent == 1:
            return kernel.factorise_product(independence, only)
    sources = {base: find_blocks(base, independence.claim.parts) or () for base in powers}

    def has_overlap(a: t.Term, b: t.Term) -> bool:
        return any(
            p == q and (i is j or i is None or j is None) for p, i in sources[a] for q, j in sources[b]
        )

    for start in powers:
        group = [start]
        for member in group:
            group += [other for other in powers if other not in group and has_overlap(member, other)]
        left = {base: exponent for base, exponent in powers.items() if base in group}
        right = {base: exponent for base, exponent in powers.items() if base not in group}
        if right or given:
            with suppress(kernel.RuleApplicationError):
                return kernel.factorise_mean(independence, make_product(left), make_product(right), given)
    raise kernel.RuleApplicationError(f"{len(powers)} factors do not split into two independent groups")


def _transfer_mean(rule: Rule, values: Any, body: t.Term, prover: ProverProtocol) -> Theorem:
    same_law = rule.instantiate(values, prover)
    claim = same_law.claim
    assert isinstance(claim, t.SameLaw)
    if not is_function_of(body, claim.left):
        body = replace_subterms(body, dict(zip(claim.right, claim.left, strict=True)))
    return kernel.transfer_mean(same_law, body)


def iter_site_lemmas(site: MatchSite) -> Iterator[Callable[[], SiteLemma]]:
    """Yield thunks for equations over several factors of `site`, with unused factors and summed indices."""
    for base, exponent in site.powers.items():
        if base not in site.own or exponent < 0:
            continue
        rest = remove_factor(site.powers, base)
        match base:
            case t.Indicator(t.Relation(gap, "=")):
                others = make_product(rest)
                for monomial, slope in (poly := normalize(gap)).items():
                    name = monomial_to_term(monomial)
                    if len(monomial) != 1:
                        continue
                    value = poly_to_term(
                        subtract_polys(make_atom(name), scale_poly(poly, divide_exact(1, slope)))
                    )
                    if name not in value.walk() and name in others.walk():
                        changed = replace_subterms(others, {name: value}, in_moments=not gap.is_random)
                        yield partial(_rewrite_under_indicator, t.Eq(name, value), others, changed)
            case t.Expectation(body):
                for var in site.indices:
                    if var not in site.outside and any(
                        isinstance(node, t.Indicator) and node.is_random and var in node.free
                        for node in body.walk()
                    ):
                        yield partial(_move_sum_inside, base, var, rest)


def _rewrite_under_indicator(event: t.Relation, left: t.Term, right: t.Term) -> SiteLemma:
    return kernel.rewrite_under_indicator(event, left, right), {}, ()


def _move_sum_inside(mean: t.Expectation, var: t.Symbol, rest: Powers) -> SiteLemma:
    inner = {base: exponent for base, exponent in rest.items() if var in base.free}
    outer = {base: exponent for base, exponent in rest.items() if var not in base.free}
    return kernel.interchange_sum(make_product(inner, mean.body), var, mean.given), outer, (var,)  # type: ignore[arg-type]
