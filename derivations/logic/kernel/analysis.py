"""Rules for limits and continuity."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from derivations.logic import terms as t
from derivations.logic.kernel.errors import RuleApplicationError, require
from derivations.logic.kernel.logic import assume, has_assumption_on
from derivations.logic.kernel.normal import normalize
from derivations.logic.kernel.normal.polynomials import Monomial, Rational, poly_to_term
from derivations.logic.kernel.signs import RELATIONS, infer_signs
from derivations.logic.kernel.theorem import Theorem, _derive


def state_error_bound(limit: t.Tends, constant: t.Term, start: t.Term = t.ZERO) -> t.Statement:
    """State that the squared error is at most constant/var above `start`; at zero, constant·var."""
    error = t.Add((limit.body, -limit.value))
    squared = (error if error.is_scalar else t.Norm(error)) ** 2
    if limit.towards == "zero":
        return t.for_all(limit.var, squared <= constant * limit.var, where=limit.var > 0)
    return t.for_all(limit.var, squared <= constant / limit.var, where=limit.var > start)


def apply_squeeze_theorem(
    bound: Theorem, limit: t.Tends, constant: t.Term, start: t.Term = t.ZERO
) -> Theorem:
    """Derive `limit` from a `bound` of C/λ, or of Cλ at zero, on its squared error."""
    require(bound.claim is state_error_bound(limit, constant, start), "bound is not the error bound")
    require(limit.var not in limit.value.free | constant.free | start.free, "a constant uses limit.var")
    require(not bound.claim.is_random, "bound must be non-random")
    return _derive(limit, bound, assumptions=get_limit_conditions(limit, start))


def evaluate_limit(limit: t.Limit) -> Theorem:
    """Evaluate the limit of an elementary expression from the leading term of each subexpression."""
    value = _evaluate_limit(limit.body, limit)
    claim = t.Tends(limit.body, limit.var, limit.towards, value)
    return _derive(claim, assumptions=[*t.conditions(value), *get_limit_conditions(limit)])


def _evaluate_limit(term: t.Term, limit: t.Limit | t.Tends) -> t.Term:
    degree, coefficient = _get_leading_term(term, limit)
    require(degree <= 0, f"the expression may be unbounded: its leading term has degree {degree} > 0")
    # The product with 0 keeps the conditions under which the degree is correct.
    return coefficient if degree == 0 else 0 * coefficient


def _get_leading_term(term: t.Term, limit: t.Limit | t.Tends) -> tuple[int, t.Term]:
    """Return (d, c) such that `term` is c·xᵈ + o(xᵈ), where x is `limit.var`, or its reciprocal at zero."""
    match term:
        case _ if limit.var not in term.free and term.is_scalar:
            return 0, term
        case _ if term is limit.var:
            return (-1 if limit.towards == "zero" else 1), t.ONE
        case t.Add(terms):
            parts = [_get_leading_term(part, limit) for part in terms]
            max_degree = max(degree for degree, _ in parts)
            return max_degree, t.Add(tuple(c if degree == max_degree else 0 * c for degree, c in parts))
        case t.Neg(body):
            degree, c = _get_leading_term(body, limit)
            return degree, -c
        case t.Summation(body, index, None) if limit.var not in index.free:
            degree, c = _get_leading_term(body, limit)
            return degree, t.Summation(c, index)
        case t.Mul(factors):
            parts = [_get_leading_term(part, limit) for part in factors]
            return sum(degree for degree, _ in parts), t.Mul(tuple(c for _, c in parts))
        case t.Div(numerator, denominator):
            (p, a), (q, b) = _get_leading_term(numerator, limit), _get_leading_term(denominator, limit)
            return p - q, a / b
        case t.Pow(base, t.Number(int(exponent))):
            degree, c = _get_leading_term(base, limit)
            return degree * exponent, c**exponent
        case t.Exp(body) | t.Log(body) | t.Sqrt(body) | t.Abs(body):
            return 0, type(term)(_evaluate_limit(body, limit))
    raise RuleApplicationError(f"no leading term is defined for a {type(term).__name__}")


def get_limit_conditions(node: t.Node, start: t.Term = t.ZERO) -> list[t.Statement]:
    """Return statements which imply that the body of each limit in `node` is defined near its limit point.

    They are sufficient but not always necessary, so they are to be proved and never assumed. A condition that
    is not elementary must hold at every value of the variable above `start`.
    """
    if not any(isinstance(part, t.Limit | t.Tends) for part in node.walk()):
        return []
    conditions = t.conditions(node, partial(_eliminate_limit_variable, start))
    return [condition for condition in conditions if condition not in t.conditions(node)]


def _eliminate_limit_variable(start: t.Term, limit: t.Limit | t.Tends, condition: t.Statement) -> t.Statement:
    """Return a statement without `limit.var` which implies that `condition` holds near the limit point."""
    var, is_at_zero = limit.var, limit.towards == "zero"
    match condition:
        case t.ForAll(t.Symbol(values=t.Range(_, t.Term())) as index, body) if var not in index.free:
            return t.ForAll(index, _eliminate_limit_variable(start, limit, body))
        case t.Relation(gap, ">" | ">=" | "!=" as op, t.ZERO):
            with suppress(RuleApplicationError):
                if coefficients := _get_laurent_coefficients(gap, var):
                    # Near the limit point, `gap` has the sign of its dominant non-zero coefficient.
                    lowest, *higher = [coefficients[d] for d in sorted(coefficients, reverse=is_at_zero)]
                    truth: t.Term = t.Indicator(t.Relation(lowest, op, t.ZERO))
                    for c in higher:
                        is_decisive = t.Indicator(t.Ne(c, 0) if op == "!=" else c > 0)
                        truth = is_decisive + t.Indicator(t.Eq(c, 0)) * truth
                    return t.Eq(truth, 1) if higher else t.Relation(lowest, op, t.ZERO)
                if not infer_signs(gap, [assume(var > 0)]) <= RELATIONS[op]:
                    _, c = _get_leading_term(gap, limit)
                    return t.And((t.Ne(c, 0) if op == "!=" else c > 0, *t.conditions(c)))
    return t.for_all(var, condition, where=var > (t.ZERO if is_at_zero or var in start.free else start))


def _get_laurent_coefficients(term: t.Term, var: t.Symbol) -> dict[Rational, t.Term]:
    """Return the coefficient of each power of `var` in `term`, or {} unless it is a sum of such powers."""
    groups: dict[Rational, dict[Monomial, Rational]] = {}
    for monomial, coefficient in normalize(term).items():
        rest = tuple(factor for factor in monomial if factor[0] is not var)
        groups.setdefault(dict(monomial).get(var, 0), {})[rest] = coefficient
    coefficients = {degree: poly_to_term(poly) for degree, poly in groups.items()}
    return {} if any(var in c.free for c in coefficients.values()) else coefficients


def derive_limit_value(tends: Theorem) -> Theorem:
    """Derive that the limit equals the value in the convergence statement `tends`."""
    if not isinstance(claim := tends.claim, t.Tends):
        raise RuleApplicationError(f"expected a Tends, got {type(claim).__name__}")
    return _derive(t.Eq(t.Limit(claim.body, claim.var, claim.towards), claim.value), tends)


def derive_continuity(claim: t.Continuous, *facts: Theorem) -> Theorem:
    """Derive `claim` from `facts`, since sums and products preserve continuity and piecewise continuity."""
    piecewise_flags = [False, True] if claim.piecewise else [False]

    def is_continuous(term: t.Term, known: Sequence[Theorem]) -> bool:
        expected = [t.Continuous(term, claim.var, claim.lower, claim.upper, flag) for flag in piecewise_flags]
        if claim.var not in term.free or term is claim.var or any(fact.claim in expected for fact in known):
            return True
        match term:
            case t.Add(parts) | t.Mul(parts):
                return all(part.is_scalar and is_continuous(part, known) for part in parts)
            case t.Pow(body, exponent) if t.is_natural(exponent):
                return is_continuous(body, known)
            case t.Neg(body) | t.Exp(body):
                return is_continuous(body, known)
            case t.Summation(body, var, None) if var not in claim.lower.free | claim.upper.free:
                return is_continuous(body, [fact for fact in known if not has_assumption_on(fact, var)])
        return False

    require(is_continuous(claim.body, facts), "claim.body has a part that facts do not show continuous")
    return _derive(claim, *facts)
