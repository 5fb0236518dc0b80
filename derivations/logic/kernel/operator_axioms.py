"""The defining axioms of the operators that the normal form treats as atoms."""

from derivations.logic import terms as t
from derivations.logic.kernel.normal.polynomials import get_range
from derivations.logic.kernel.normal.sums import MAX_UNROLL_COUNT
from derivations.logic.kernel.theorem import Theorem, _derive


def get_operator_axioms(term: t.Term) -> list[Theorem]:
    """Derive the axioms of an indicator, absolute value, maximum, inverse, product, power or integer."""
    return [_derive(claim) for claim in _state_axioms(term)]


def _state_axioms(term: t.Term) -> list[t.Statement]:
    match term:
        case t.Indicator(t.Relation(op=op, difference=gap) as event):
            weighted = [] if op == "!=" else [t.Eq(term * gap, 0) if op == "=" else term * gap >= 0]
            trichotomy = t.Indicator(gap < 0) + t.Indicator(t.Eq(gap, 0)) + t.Indicator(gap > 0)
            certain = t.Eq(term, 1)
            return [t.Implies(event, certain), t.Implies(certain, event), t.Eq(trichotomy, 1), *weighted]
        case t.Abs(body):
            cases = [t.Implies(body >= 0, t.Eq(term, body)), t.Implies(body <= 0, t.Eq(term, -body))]
            return [*cases, term >= body, term >= -body]
        case t.Maximum(body, var):
            bound = t.make_fresh_symbol(t.real("c", random=True), body.free | {var})
            least = t.ForAll(bound, t.Implies(t.ForAll(var, body <= bound), term <= bound))
            return [t.ForAll(var, body <= term), least]
        case t.Inverse(body) if not body.is_scalar:
            identity = t.Identity(body.shape[0])
            other = t.make_fresh_symbol(t.matrix("B", *body.shape, random=True), body.free)
            return [
                t.Implies(t.Invertible(body), t.Eq(t.Mul((body, term)), identity)),
                t.Implies(t.Invertible(body), t.Eq(term * body, identity)),
                t.ForAll(other, t.Implies(t.Eq(t.Mul((body, other)), identity), t.Invertible(body))),
            ]
        case t.Product(body, var, where):
            log_sum = t.Summation(t.Log(body), var, where)
            return [t.Implies(t.ForAll(var, body > 0), t.Eq(term, t.Exp(log_sum)))]
        case t.Pow(base, exponent) if term.is_scalar:
            return [t.Implies(base > 0, t.Eq(term, t.Exp(exponent * t.Log(base))))]
        case t.Symbol() | t.Apply() if values := get_range(term):
            claims: list[t.Statement] = [term >= values.first]
            claims += [] if values.last is None else [term <= values.last]
            if isinstance(values.last, t.Number) and values.last.value - values.first < MAX_UNROLL_COUNT:
                value_range = range(values.first, int(values.last.value) + 1)
                claims.append(t.Eq(t.add(*[t.Indicator(t.Eq(term, value)) for value in value_range]), 1))
            return claims
    return []
