"""Sign rules: abstract interpretation of a term over the signs −1, 0 and 1."""

from collections.abc import Sequence
from functools import cache, lru_cache, reduce
from itertools import product

from derivations.logic import terms as t
from derivations.logic.kernel.equality import DIFFERENCE_SIGNS
from derivations.logic.kernel.errors import RuleApplicationError
from derivations.logic.kernel.logic import has_assumption_on
from derivations.logic.kernel.normal import normalize
from derivations.logic.kernel.normal.functions import factor_poly
from derivations.logic.kernel.normal.polynomials import get_range
from derivations.logic.kernel.theorem import Theorem, _derive

Signs = frozenset[int]
type SignFacts = dict[t.Term, list[tuple[Theorem, set[int]]]]
ANY, NONNEGATIVE, POSITIVE, ZERO_SIGN = (
    frozenset({-1, 0, 1}),
    frozenset({0, 1}),
    frozenset({1}),
    frozenset({0}),
)
RELATIONS: dict[t.RelationOp, set[int]] = {
    "=": {0},
    ">": {1},
    "<": {-1},
    ">=": {0, 1},
    "<=": {-1, 0},
    "!=": {-1, 1},
}


def derive_sign(term: t.Term, *facts: Theorem) -> Theorem:
    """Compare `term` with 0, propagating the signs in `facts` through sums, products, powers and moments."""
    result = infer_signs(term, facts)
    for op, allowed in RELATIONS.items():
        if result <= allowed:
            return _derive(t.Relation(term, op, t.ZERO), *facts)
    raise RuleApplicationError("the sign of term does not follow from its structure and facts")


def derive_nonzero_factors(theorem: Theorem) -> list[Theorem]:
    """Derive that each factor is non-zero, where `theorem` states that their product is."""
    claim = theorem.claim
    if not isinstance(claim, t.Relation) or 0 in DIFFERENCE_SIGNS[claim.op]:
        raise RuleApplicationError("theorem must be a relation with op <, > or !=")
    _, powers = factor_poly(normalize(claim.difference))
    return [_derive(t.Ne(base, 0), theorem, assumptions=t.conditions(claim)) for base, _ in powers]


def multiply_by_indicator(theorem: Theorem) -> Theorem:
    """Multiply the conclusion of the implication `theorem` by the indicator of its non-random premise."""
    match theorem.claim:
        case t.Implies(event, t.Relation(op=op, is_scalar=True) as r) if not event.is_random and op != "!=":
            weighted = t.Indicator(event) * r.difference
            return _derive(t.Eq(weighted, 0) if op == "=" else weighted >= 0, theorem)
    raise RuleApplicationError("theorem must be an equation or inequality under a non-random premise")


def infer_signs(term: t.Term, facts: Sequence[Theorem]) -> Signs:
    return _infer_cached(term, tuple(facts))


@lru_cache(maxsize=1 << 16)
def _infer_cached(term: t.Term, facts: tuple[Theorem, ...]) -> Signs:
    known: SignFacts = {}
    for fact in facts:
        if isinstance(claim := fact.claim, t.Relation) and claim.is_scalar:
            known.setdefault(claim.difference, []).append((fact, DIFFERENCE_SIGNS[claim.op]))
            if claim.right is t.ZERO:
                known.setdefault(claim.left, []).append((fact, RELATIONS[claim.op]))
    return _infer_signs(term, known, ())


@cache
def _get_relevant_terms(node: t.Node) -> frozenset[t.Node]:
    """Return the terms whose signs can affect the sign of `node`."""
    width = [(node.upper >= node.lower).difference] if isinstance(node, t.Integral) else []
    return frozenset([node]).union(*map(_get_relevant_terms, [*node.children, *width]))


@cache
def _add_signs(left: Signs, right: Signs) -> Signs:
    return frozenset().union(*[ANY if a * b < 0 else {a or b} for a, b in product(left, right)])


@cache
def _multiply_signs(left: Signs, right: Signs) -> Signs:
    return frozenset(a * b for a, b in product(left, right))


def _infer_signs(term: t.Term, known: SignFacts, bound: tuple[t.Symbol, ...]) -> Signs:
    def infer(part: t.Term, *variables: t.Symbol) -> Signs:
        has_facts = part.is_scalar and not _get_relevant_terms(part).isdisjoint(known)
        return _infer_signs(part, known, bound + variables) if has_facts else _infer_cached(part, ())

    result = ANY
    for fact, allowed in known.get(term, ()):
        result &= ANY if has_assumption_on(fact, *bound) else allowed
    if len(result) <= 1 or not term.is_scalar:
        return result
    match term:
        case t.Number(value):
            return frozenset({(value > 0) - (value < 0)})
        case t.Symbol() | t.Apply() if (values := get_range(term)) and values.first >= 0:
            return result & (POSITIVE if values.first else NONNEGATIVE)
        case t.Add(terms):
            return result & reduce(_add_signs, map(infer, terms), ZERO_SIGN)
        case t.Neg(body):
            return result & _multiply_signs(frozenset({-1}), infer(body))
        case t.Mul(parts):
            return result & reduce(_multiply_signs, map(infer, parts), POSITIVE)
        case t.Div(numerator, denominator):
            divisor = infer(denominator)
            return result & _multiply_signs(infer(numerator), ANY if 0 in divisor else divisor)
        case t.Pow(base, exponent):
            return result & _get_power_signs(infer(base), exponent)
        case t.Exp():
            return result & POSITIVE
        case t.Sqrt(body) | t.Abs(body):
            return result & frozenset(map(abs, infer(body)))
        case t.Norm() | t.Indicator() | t.Probability() | t.Variance():
            return result & NONNEGATIVE
        case t.Summation(body, var, where):
            body_signs = infer(body, var) if where is None else infer(body, var) | ZERO_SIGN
            return result & _add_signs(body_signs, body_signs)
        case t.Product(body, var, _):
            return result & _multiply_signs(body_signs := infer(body, var) | POSITIVE, body_signs)
        case t.Maximum(body, var):
            return result & infer(body, var)
        case t.Expectation(body, given):
            body_signs = infer(body).union(*[ZERO_SIGN for event in given if isinstance(event, t.Statement)])
            return result & _add_signs(body_signs, body_signs)
        case t.Integral(body, var, lower, upper):
            body_signs, width_signs = infer(body, var) | ZERO_SIGN, infer((upper >= lower).difference)
            return result & _multiply_signs(_add_signs(body_signs, body_signs), width_signs)
    return result


@cache
def _get_power_signs(base: Signs, exponent: t.Term) -> Signs:
    if base == POSITIVE:
        return base
    if isinstance(exponent, t.Number) and (exponent.value > 0 or (exponent.value < 0 and 0 not in base)):
        if exponent.value.denominator == 1:
            return base if exponent.value % 2 else frozenset(map(abs, base))
        return base if -1 not in base else ANY
    return _multiply_signs(base | POSITIVE, base | POSITIVE) if t.is_natural(exponent) else ANY
