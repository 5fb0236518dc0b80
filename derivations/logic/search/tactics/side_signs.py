"""Short subsearches for the signs of multipliers and denominators."""

from collections.abc import Sequence
from contextlib import suppress

from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.kernel import Theorem
from derivations.logic.kernel.normal import normalize
from derivations.logic.kernel.signs import ANY, infer_signs
from derivations.logic.search.errors import RECOVERABLE_ERRORS
from derivations.logic.search.protocol import MatchMode, ProverProtocol
from derivations.logic.search.rules import get_relation
from derivations.logic.search.tactics.inequalities import prove_comparison, prove_nonzero

SIGN_ROW_BUDGET = 80


def prove_sign(prover: ProverProtocol, term: t.Term) -> Theorem | None:
    """Return the strongest sign fact about `term` that a short subsearch proves, or None."""

    def run_subsearch() -> Theorem:
        facts = []
        with (
            suppress(*RECOVERABLE_ERRORS),
            prover.budget.limit_rows(SIGN_ROW_BUDGET // prover.budget.depth**2),
        ):
            facts.append(prove_comparison(prover, term, [">", "<", ">=", "<="], MatchMode.EXACT))
        if len(infer_signs(term, facts)) > 1 and (nonzero := prove_nonzero(prover, term)):
            facts.append(nonzero)
        return kernel.derive_sign(term, *facts)

    is_constrained = prover.bounded_symbols & term.free or all(symbol.values for symbol in term.free)
    if not is_constrained and isinstance(term, t.Symbol | t.Apply | t.Entry):
        return None
    return prover.run_nested(("sign", term), run_subsearch)


def find_signs(
    prover: ProverProtocol, term: t.Term, known: Sequence[Theorem], *, strict: bool
) -> list[Theorem]:
    """Return sign facts about subterms that determine the sign of `term`; if `strict`, also `term` ≠ 0."""
    facts: list[Theorem] = []

    def is_undetermined() -> bool:
        sign_set = infer_signs(term, [*known, *facts])
        return len(sign_set) > 1 if strict else sign_set >= {-1, 1}

    if not (term.is_scalar and is_undetermined()) or any(get_relation(f).difference is term for f in known):
        return []
    parts = _get_sign_operands(term)
    search_directly = not parts
    if isinstance(term, t.Summation | t.Expectation):
        # Search for the sign of the entire sum only if it is a monomial of some fact.
        search_directly = not normalize(term).keys().isdisjoint(prover.monomials)
    if search_directly and (fact := prove_sign(prover, term)):
        facts.append(fact)
    for part, is_divisor in parts if is_undetermined() else ():
        facts += find_signs(prover, part, known, strict=strict or is_divisor)
        if isinstance(term, t.Mul) and infer_signs(part, [*known, *facts]) == ANY:
            break
    return facts


def _get_sign_operands(term: t.Term) -> list[tuple[t.Term, bool]]:
    """Return the operands that determine the sign of `term`, each with whether it must be non-zero."""
    match term:
        case t.Mul(factors) if all(factor.is_scalar for factor in factors):
            return [(factor, False) for factor in factors]
        case t.Div(numerator, denominator):
            return [(numerator, False), (denominator, True)]
        case t.Pow(base, exponent):
            return [(base, not t.is_natural(exponent))]
        case t.Neg(body) | t.Abs(body) | t.Sqrt(body) | t.IndexedOperator(body) | t.Expectation(body):
            return [(body, False)]
        case t.Integral(body, _, lower, upper):
            return [(body, False), ((upper >= lower).difference, False)]
    return []
