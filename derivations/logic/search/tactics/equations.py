"""Tactics for equations between scalars."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import partial

from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.kernel import Theorem
from derivations.logic.kernel.normal import normalize
from derivations.logic.kernel.normal.polynomials import (
    clear_denominators,
    is_zero_poly,
    monomial_to_term,
    poly_to_term,
    scale_poly,
)
from derivations.logic.kernel.signs import infer_signs
from derivations.logic.search.certificates import CertificateSearch, check_certificate
from derivations.logic.search.errors import RECOVERABLE_ERRORS, NotProvedError, try_in_order
from derivations.logic.search.lemmas import collect_lemmas, prove_congruence
from derivations.logic.search.protocol import MatchMode, ProverProtocol
from derivations.logic.search.rules import factor_if_small, get_relation


def prove_equation(prover: ProverProtocol, goal: t.Relation, mode: MatchMode) -> Theorem:
    """Prove the equation `goal`, trying the tactics in order of increasing cost."""
    attempts = [partial(_prove_by_certificate, prover, goal, min(mode, MatchMode.EXACT))]
    if mode is MatchMode.ANY:
        attempts += [partial(_prove_from_derived, prover, goal, _cancel_factors)]
        attempts += [partial(_prove_by_certificate, prover, goal, mode)]
        attempts += [partial(_prove_from_bounds, prover, goal)]
        if goal.contains(t.Log):
            attempts += [partial(_prove_from_derived, prover, goal, _take_logarithms)]
    return try_in_order(*attempts)


def _prove_by_certificate(prover: ProverProtocol, goal: t.Relation, mode: MatchMode) -> Theorem:
    poly = normalize(goal.difference)
    if is_zero_poly(poly):
        return prover.restate(kernel.derive_reflexivity(t.ZERO), goal)
    search = CertificateSearch(prover, goal.difference, ordered=False)
    rest, certificate = search.compute_remainder(poly, mode)
    if rest:
        raise NotProvedError(remainder=poly_to_term(rest))
    return prover.restate(check_certificate(certificate), goal)


def _split_binomial(equation: t.Relation) -> tuple[t.Term, t.Term]:
    """Return `equation` as a pair of equal monomials. Raise `NotProvedError` unless it has exactly two."""
    items = list(clear_denominators(normalize(equation.difference))[0].items())
    if len(items) != 2:
        raise NotProvedError
    items.sort(key=lambda item: -item[1])
    return poly_to_term(dict(items[:1])), poly_to_term(scale_poly(dict(items[1:]), -1))


def _take_logarithms(prover: ProverProtocol, fact: Theorem) -> Theorem:
    """Take logarithms of both sides of `fact`, an equation between two products."""
    claim = get_relation(fact)
    has_two_sides = t.ZERO not in (claim.left, claim.right)
    left, right = (claim.left, claim.right) if has_two_sides else _split_binomial(claim)
    for side in (left, right):
        prover.prove_condition(t.Abs(side) > 0)
    equation = _prove_by_certificate(prover, t.Eq(left, right), MatchMode.EXACT)
    return prove_congruence(t.Log(t.Abs(left)), t.Log(t.Abs(right)), equation)


def _cancel_factors(prover: ProverProtocol, fact: Theorem) -> Theorem:
    """Cancel the non-zero factors of the equation `fact`."""
    claim = get_relation(fact)
    number, powers = factor_if_small(normalize(claim.difference))
    maybe_zero = [
        (base, e) for base, e in powers if e > 0 and 0 in infer_signs(base, prover.find_signs(base))
    ]
    if len(maybe_zero) != 1 or (len(powers) == 1 and maybe_zero[0][1] == 1):
        raise NotProvedError
    nonzero = t.Mul((t.as_term(number), monomial_to_term(tuple(p for p in powers if p not in maybe_zero))))
    zero = kernel.derive_sign(t.Div(claim.difference, nonzero), fact)
    base, exponent = maybe_zero[0]
    if exponent == 1:
        return prover.restate(zero, t.Eq(base, 0))
    return _prove_base_zero(prover, base, exponent, zero)


def _prove_base_zero(
    prover: ProverProtocol, base: t.Term, exponent: int | Fraction, fact: Theorem
) -> Theorem:
    """Prove that the non-random `base` is zero, given the `fact` that `base ** exponent` is."""
    case = t.Eq(base, 0)
    power = base**exponent
    zero = kernel.derive_sign(power**2, prover.restate(fact, t.Eq(power, 0)))
    positive = kernel.derive_sign(power**2, kernel.assume(case.negation))
    contradiction = kernel.rewrite(positive, t.ZERO > 0, zero)
    return kernel.merge_cases(case, kernel.assume(case), kernel.eliminate_false(contradiction, case))


def _prove_from_derived(
    prover: ProverProtocol, goal: t.Relation, derive: Callable[[ProverProtocol, Theorem], Theorem]
) -> Theorem:
    equations = [rule for rule in prover.relations if rule.relation.op == "="]
    facts = [prover.get_instance(rule, v) for rule in equations for v in rule.iter_assignments(goal)]
    if not (derived := collect_lemmas(partial(derive, prover, fact) for fact in facts if fact)):
        raise NotProvedError
    return _prove_by_certificate(prover.with_extra_facts(*derived), goal, MatchMode.ANY)


def _prove_from_bounds(prover: ProverProtocol, goal: t.Relation) -> Theorem:
    """Prove left = right by antisymmetry, or from (left − right)² ≤ 0."""
    ops = {rule.relation.op for rule in prover.relations}
    # Strict bounds alone give an equation only by selecting a branch of a piecewise function.
    is_piecewise = goal.contains(t.Abs, t.Sqrt, t.Greater, t.Lesser, t.Indicator)
    has_bounds = bool(ops & {"<=", ">="}) or (is_piecewise and bool(ops - {"="}))
    if not (has_bounds or prover.hints or goal.contains(t.Maximum)):
        raise NotProvedError
    gap = goal.difference
    with suppress(*RECOVERABLE_ERRORS):
        bounds = [prover.prove(gap >= 0, MatchMode.EXACT), prover.prove(gap <= 0, MatchMode.EXACT)]
        return prover.restate(kernel.derive_sign(gap, *bounds), goal)
    square_is_zero = kernel.derive_sign(gap**2, prover.prove(gap**2 <= 0, MatchMode.EXACT))
    return prover.restate(_prove_base_zero(prover, gap, 2, square_is_zero), goal)
