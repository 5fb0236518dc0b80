"""Tactics that prove the sign of a term."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.kernel import Theorem
from derivations.logic.kernel.equality import DIFFERENCE_SIGNS
from derivations.logic.kernel.logic import FALSE
from derivations.logic.kernel.normal import normalize
from derivations.logic.kernel.normal.functions import factor_poly
from derivations.logic.kernel.normal.polynomials import (
    Poly,
    clear_denominators,
    monomial_to_term,
    poly_to_term,
    scale_poly,
)
from derivations.logic.kernel.signs import infer_signs
from derivations.logic.search.certificates import CertificateSearch, ScaleFactor
from derivations.logic.search.errors import RECOVERABLE_ERRORS, NotProvedError
from derivations.logic.search.lemmas import collect_lemmas
from derivations.logic.search.protocol import MatchMode, ProverProtocol
from derivations.logic.search.rules import extract_rules, factor_if_small, get_relation
from derivations.logic.search.tactics import bounds

FLIPPED: dict[t.RelationOp, t.RelationOp] = {"<": ">", "<=": ">="}


def prove_inequality(prover: ProverProtocol, goal: t.Relation, mode: MatchMode) -> Theorem:
    term = goal.difference
    theorem = prove_nonzero(prover, term) if goal.op == "!=" else None
    theorem = theorem or prove_comparison(prover, term, [FLIPPED.get(goal.op, goal.op)], mode, use_hints=True)
    return prover.restate(theorem, goal)


def prove_comparison(
    prover: ProverProtocol,
    term: t.Term,
    ops: Sequence[t.RelationOp],
    mode: MatchMode,
    *,
    use_hints: bool = False,
) -> Theorem:
    """Prove `term op 0` for the first of `ops` that the search can justify."""
    search = CertificateSearch(prover, term, ordered=True, strict=ops[0] in ("<", ">", "!="))
    search.scale = scale = _find_common_denominator(prover, normalize(term))
    poly = scale.divide(normalize(term))
    search.add_row(t.ONE)
    search.add_direct_facts()
    for stage, _ in enumerate(search.iter_stages(poly, mode)):
        for full in (poly, search.span.reduce(poly)[0]) if stage > 1 else ():
            _add_factorised(search, full)
        for op in ops:
            for sign, allowed in _get_sign_targets(op):
                if solution := search.find_certificate(scale_poly(poly, sign), frozenset(allowed)):
                    witness = t.Mul((t.Number(sign), scale.term, solution[0]))
                    facts = [*solution[1], *scale.facts]
                    return _apply_certificate(prover, witness, facts, t.Relation(term, op, t.ZERO))
        if stage == 0:
            counts = Counter(_iter_summands(term))
            for summand in [*(prover.hints if use_hints else ()), *[p for p in counts if counts[p] == 1]]:
                search.add_scaled(_regroup_factors(summand))
        if use_hints and stage == 2:
            known = collect_lemmas(bounds.suggest_bounds(term, search.span.reduce(poly)[0] or poly, prover))
            search.rules += (rules := [rule for fact in known for rule in extract_rules(fact)])
            search.add_unmultiplied([rule for rule in rules if not rule.variables], term)
        if use_hints and stage == 1:
            _add_cancelled(search, term)
    raise NotProvedError(remainder=t.Mul((scale.term, poly_to_term(search.span.reduce(poly)[0]))))


def _get_sign_targets(op: t.RelationOp) -> list[tuple[int, set[int]]]:
    if op == "!=":
        return [(1, {-1, 1}), (1, {1}), (-1, {1})]
    return [(-1 if op in ("<", "<=") else 1, DIFFERENCE_SIGNS[op])]


def _apply_certificate(
    prover: ProverProtocol, term: t.Term, facts: list[Theorem], goal: t.Relation
) -> Theorem:
    if infer_signs(term, facts):
        return prover.restate(kernel.derive_sign(term, *facts), goal)
    # The facts are contradictory: the sign sets of `term` and `term + 1` are both empty.
    one = t.Add((t.ZERO, t.ONE))
    shifted = kernel.derive_sign(t.Add((term, t.ONE)), *facts)
    one_is_zero = kernel.rewrite(shifted, t.Eq(one, 0), kernel.derive_sign(term, *facts))
    return kernel.eliminate_false(kernel.rewrite(kernel.derive_sign(one), FALSE, one_is_zero), goal)


def _add_cancelled(search: CertificateSearch, scope: t.Term) -> None:
    """Add the known inequalities to `search`, each divided by its factors of known sign."""
    prover = search.prover
    for rule in prover.relations:
        for values in rule.iter_assignments(scope) if rule.relation.op != "=" else ():
            with suppress(*RECOVERABLE_ERRORS):
                fact = rule.instantiate(values, prover)
                gap = get_relation(fact).difference
                number, powers = factor_if_small(normalize(gap))
                known = {base: prover.find_signs(base) for base, _ in powers if len(powers) > 1}
                signed = tuple(
                    p for p in powers if p[0] in known and len(infer_signs(p[0], known[p[0]])) == 1
                )
                facts = [fact, *[sign_fact for base, _ in signed for sign_fact in known[base]]]
                if signed:
                    rest = tuple(power for power in powers if power not in signed)
                    quotient = normalize(t.Mul((t.as_term(number), monomial_to_term(rest))))
                    search.add_row(t.Div(gap, monomial_to_term(signed)), facts, quotient)


def _find_common_denominator(prover: ProverProtocol, poly: Poly) -> ScaleFactor:
    """Return a positive factor such that `poly` divided by it has no denominators."""
    powers, facts, sign = [], [], 1
    for base, exponent in clear_denominators(poly)[1]:
        known = prover.find_signs(base)
        sign_set = infer_signs(base, known)
        if len(sign_set) > 1 or sign_set == {0}:
            with suppress(*RECOVERABLE_ERRORS):
                facts.append(prover.prove_condition(t.Ne(base, 0)))
                powers.append((base, exponent - exponent % 2))
            continue
        sign *= -1 if sign_set == {-1} and exponent % 2 else 1
        powers.append((base, exponent))
        facts += known
    return ScaleFactor(tuple(powers), sign, tuple(facts))


def _regroup_factors(term: t.Term) -> t.Term:
    """Return `term` with scalar factors separated from matrix factors, so that each group has a sign."""
    if isinstance(term, t.Mul) and term.is_scalar:
        chain = tuple(factor for factor in term.factors if not factor.is_scalar)
        numbers = [_regroup_factors(factor) for factor in term.factors if factor.is_scalar]
        return t.Mul((*numbers, t.Mul(chain))) if chain and numbers else term
    if isinstance(term, t.Summation | t.Div | t.Expectation) and term.is_scalar:
        return type(term)(_regroup_factors(term.fields[0]), *term.fields[1:])
    return term


def _iter_summands(term: t.Term) -> Iterator[t.Term]:
    """Yield the compound scalar summands of `term`, without normalizing it."""
    if isinstance(term, t.Add | t.Neg):
        for part in term.children:
            yield from _iter_summands(part)  # type: ignore[arg-type]
    elif not isinstance(term, t.Symbol | t.Apply | t.Number | t.Entry) and term.is_scalar:
        yield term


def _add_factorised(search: CertificateSearch, poly: Poly) -> None:
    with suppress(*RECOVERABLE_ERRORS):
        number, powers = factor_if_small(poly)
        if len(poly) > 1 and [exponent for _, exponent in powers] != [1]:
            search.add_row(t.Mul((t.as_term(number), monomial_to_term(powers))), poly=poly)


def prove_nonzero(prover: ProverProtocol, base: t.Term) -> Theorem | None:
    """Prove `base` ≠ 0 if it divides a term that is known to be non-zero; else return None."""
    target = [power[0] for power in factor_poly(normalize(base))[1]]
    for rule in prover.relations if len(target) == 1 else ():
        pattern = rule.relation
        if 0 in DIFFERENCE_SIGNS[pattern.op] or not base.free & pattern.free:
            continue
        for values in rule.iter_assignments(base):
            with suppress(*RECOVERABLE_ERRORS):
                known = dict(factor_poly(normalize(t.substitute(pattern.difference, values)))[1])
                if target[0] in known or t.Abs(target[0]) in known:
                    fact = _extract_nonzero_factor(rule.instantiate(values, prover), target[0], prover)
                    number, powers = factor_poly(normalize(base))
                    full = t.Mul((t.as_term(number), monomial_to_term(powers)))
                    return prover.restate(kernel.derive_sign(full, fact), t.Ne(base, 0))
    return None


def _extract_nonzero_factor(nonzero: Theorem, target: t.Term, prover: ProverProtocol) -> Theorem:
    for fact in kernel.derive_nonzero_factors(nonzero):
        if get_relation(fact).left is target:
            return prover.discharge_conditions(fact, nonzero)
        if get_relation(fact).left is t.Abs(target):
            square = kernel.derive_sign(t.Abs(target) ** 2, prover.discharge_conditions(fact, nonzero))
            return _extract_nonzero_factor(square, target, prover)
    raise NotProvedError
