"""Side conditions of terms: where a term is defined, and which moments and integrals must be finite."""

from collections.abc import Callable, Iterator
from functools import cache

import derivations.logic.terms.core as t
from derivations.logic.terms.calculus import Continuous, Derivative, Integral, Limit, Tends
from derivations.logic.terms.functions import Abs, Indicator, Log, Sqrt, Summation
from derivations.logic.terms.matrices import Inverse, Norm
from derivations.logic.terms.probability import Covariance, Expectation, MomentOperator, Probability, Variance
from derivations.logic.terms.statements import Exists, ForAll, Implies, Invertible
from derivations.logic.terms.substitution import make_fresh_symbol, substitute

type LimitHandler = Callable[[Limit | Tends, t.Statement], t.Statement]

INFINITY = t.Symbol(r"\infty")
"""The right side of a finiteness condition. It is only printed: no rule reads it as a number."""


def is_natural(term: t.Term) -> bool:
    """Return whether `term` is syntactically a natural number, and so an exponent valid for any base."""
    try:
        t.get_min_size(term)
    except t.IllFormedError:
        return False
    return True


@cache
def conditions(node: t.Node, limit_handler: LimitHandler | None = None) -> tuple[t.Statement, ...]:
    """Return the domain conditions of `node`, innermost first and quantified over its binders.

    A condition on the variable of a limit need only hold near the limit point. `limit_handler` converts it
    to a statement without that variable. With None it is omitted, which is enough for the normal form, where
    a limit is an atom. `kernel.analysis.get_limit_conditions` returns the omitted ones.
    """
    result: list[t.Statement] = []
    for name, value in zip(node.__match_args__, node.fields, strict=True):
        inner = [
            condition for child in t.get_field_nodes(value) for condition in conditions(child, limit_handler)
        ]
        if isinstance(node, Implies) and name == "conclusion":
            inner = [Implies(node.premise, condition) for condition in inner]
        elif name in node.scoped_fields:
            if isinstance(node, Limit | Tends):
                local = [limit_handler(node, c) for c in inner if node.var in c.free] if limit_handler else []
                inner = [condition for condition in inner if node.var not in condition.free] + local
            elif isinstance(node, Derivative):
                functions = iter_chain_rule_functions(node.body, node.var)
                inner += [_state_differentiability(part, node.var, over) for part, over in functions]
            inner = [_quantify_over_binder(node, condition) for condition in inner]
        result += inner
    return tuple(dict.fromkeys([*result, *_get_operator_conditions(node)]))


def _quantify_over_binder(binder: t.Node, condition: t.Statement) -> t.Statement:
    if isinstance(binder, Derivative) and binder.var in condition.free:
        return substitute(strict(condition), {binder.var: binder.at})
    for var in binder.bound:
        if var in condition.free:
            if isinstance(binder, Integral | Continuous):
                width = binder.lower - binder.upper
                # With a random bound, "almost surely between the bounds" would omit values that do occur.
                if var not in width.free and not width.is_random:
                    condition = Implies((var - binder.lower) * (binder.upper - var) >= 0, condition)
            condition = ForAll(var, condition)
    return condition


def iter_chain_rule_functions(
    node: t.Node, var: t.Symbol, over: tuple[t.Symbol, ...] = (), *, is_linear: bool = True
) -> Iterator[tuple[t.Apply | Derivative, tuple[t.Symbol, ...]]]:
    """Yield each unknown function of `var` that needs the product or chain rule, and its enclosing binders.

    Those rules fail for a discontinuous function, whereas linearity holds for any.
    """
    if var not in node.free:
        return
    varying = [
        (name, child)
        for name, value in zip(node.__match_args__, node.fields, strict=True)
        for child in t.get_field_nodes(value)
        if var in child.free and not (var in node.bound and name in node.scoped_fields)
    ]
    # Evaluating x f(s) at s = x is a product of two functions of x, although neither field contains one.
    is_product = isinstance(node, Derivative) and {"body", "at"} <= dict(varying).keys()
    is_candidate = (is_product or not is_linear) and any(isinstance(part, t.Apply) for part in node.walk())
    if is_candidate and isinstance(node, t.Apply | Derivative) and node.is_scalar:
        yield node, over
    for name, child in varying:
        is_scaling = isinstance(node, t.Mul | t.Div | Summation) and len(varying) == 1
        is_additive = isinstance(node, t.Add | t.Neg) or (is_scaling and name not in ("denominator", "where"))
        scope = over + node.bound * (name in node.scoped_fields)
        yield from iter_chain_rule_functions(child, var, scope, is_linear=is_linear and is_additive)


def _state_differentiability(function: t.Term, var: t.Symbol, over: tuple[t.Symbol, ...]) -> t.Statement:
    step = make_fresh_symbol(t.Symbol("h"), function.free)
    increment = substitute(function, {var: var + step}) - function
    condition: t.Statement = Tends(increment / step, step, "zero", Derivative(function, var, var))
    for outer in reversed(over):
        condition = ForAll(outer, condition) if outer in condition.free else condition
    return condition


def strict(condition: t.Statement) -> t.Statement:
    """Return `condition` with > for ≥, so that it extends from a point to a neighbourhood of the point."""
    match condition:
        case ForAll(var, body):
            return ForAll(var, strict(body))
        case Implies(premise, conclusion):
            return Implies(premise, strict(conclusion))
        case t.Relation(left, ">=", right):
            return left > right
    return condition


def _get_operator_conditions(node: t.Node) -> list[t.Statement]:
    match node:
        case t.Div(_, t.Number(value)) if value != 0:
            return []
        case t.Div(_, body) | Inverse(body):
            return [t.Relation(body, "!=", t.ZERO) if body.is_scalar else Invertible(body)]
        case Log(body):
            return [body > 0]
        case Sqrt(body):
            return [body >= 0]
        case t.Pow(base, t.Number(value)) if value < 0 and value.denominator == 1:
            return [t.Relation(base, "!=", t.ZERO)]
        case t.Pow(base, t.Number(value)) if value > 0 and value.denominator > 1:
            return [base >= 0]
        case t.Pow(base, exponent) if not is_natural(exponent):
            return [base > 0]
        case MomentOperator() if events := tuple(g for g in node.given if isinstance(g, t.Statement)):
            sources = tuple(g for g in node.given if not isinstance(g, t.Statement))
            return [Probability(events[0] if len(events) == 1 else t.And(events), sources) > 0]
    return []


@cache
def collect_finiteness(node: t.Node) -> frozenset[t.Statement]:
    """Return E[|X|] < ∞ or ∫|f| < ∞ for each moment and integral in `node`, quantified over its binders."""
    result = set(_iter_operator_finiteness(node) if isinstance(node, MomentOperator | Integral) else ())
    if not any(map(collect_finiteness, node.children)):
        return frozenset(result)
    for name, value in zip(node.__match_args__, node.fields, strict=True):
        guard = getattr(node, {"conclusion": "premise", "body": "where"}.get(name, ""), None)
        guard = node.body if isinstance(node, Exists) else guard
        for condition in (c for child in t.get_field_nodes(value) for c in collect_finiteness(child)):
            if guard is not None and not guard.free.isdisjoint(condition.free):
                condition = Implies(guard, condition)
            result.add(_quantify_over_binder(node, condition) if name in node.scoped_fields else condition)
    return frozenset(result)


def _iter_operator_finiteness(node: t.Node) -> Iterator[t.Statement]:
    integrands: list[t.Term] = []
    match node:
        case Integral(body, var, lower, upper) if var in body.free:
            yield Integral(_take_magnitude(body), var, lower, upper) < INFINITY
        case Expectation(t.Pow(Norm(body), t.TWO)) | Variance(body):
            integrands = [take_entry(body) ** 2]
        case Expectation(body):
            integrands = [take_entry(body)]
        case Covariance(left, right):
            product = t.Mul((left, right if right.is_scalar else right.T))
            integrands = list(map(take_entry, (left, right, product)))
    for body in integrands:
        assert isinstance(node, MomentOperator)
        events = [Indicator(g) for g in node.given if isinstance(g, t.Statement)]
        # A conditional expectation is integrable if its own integrand is.
        if body.is_random and not (isinstance(body, Expectation) and not conditions(body)):
            moment = Expectation(_take_magnitude(t.Mul((*events, body)) if events else body))
            yield quantify_entries(moment < INFINITY, node)


def _take_magnitude(term: t.Term) -> t.Term:
    is_even_power = isinstance(term, t.Pow) and term.exponent is t.TWO
    return term if is_even_power or isinstance(term, Abs | Norm) else Abs(term)


def take_entry(term: t.Term) -> t.Term:
    """Return `term` if it is a scalar, and otherwise its entry at fresh indices."""
    if term.is_scalar:
        return term
    indices = (
        make_fresh_symbol(t.Symbol(f"%{k}", False, t.Range(1, term.shape[k])), term.free) for k in (0, 1)
    )
    return t.Entry(term, *[n if n is t.ONE else i for i, n in zip(indices, term.shape, strict=True)])


def quantify_entries(claim: t.Statement, source: t.Node) -> t.Statement:
    """Return `claim` for all values of the indices that `take_entry` added to `source`."""
    for index in sorted(claim.free - source.free - {INFINITY}, key=lambda symbol: symbol.key):
        claim = ForAll(index, claim)
    return claim
