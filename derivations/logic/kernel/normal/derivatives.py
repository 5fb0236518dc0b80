"""Right derivatives: linearity for any function, and the product and chain rules for smooth ones."""

import derivations.logic.kernel.normal.polynomials as p
from derivations.logic import terms as t
from derivations.logic.kernel.errors import require
from derivations.logic.kernel.normal.operators import Operator, apply_linearly, open_binder
from derivations.logic.kernel.normal.sums import MAX_UNROLL_COUNT, normalize_binder
from derivations.logic.terms.conditions import iter_chain_rule_functions

ARITHMETIC = (t.Add, t.Neg, t.Mul, t.Div, t.Pow, t.Exp, t.Log, t.Abs, t.IndexedOperator)
MATRICES = (t.Table, t.Transpose, t.Inverse, t.Trace)


def normalize_derivative(normalize: p.Normalizer, term: t.Derivative) -> p.Poly:
    body, var = open_binder(term)
    order = p.simplify_term(normalize, term.order)
    require(not _has_corner(body, var), "a norm has no derivative at 0")
    for function, _ in iter_chain_rule_functions(body, var):
        require(order is t.ONE and isinstance(function, t.Apply), "order must be 1 for an unknown function")
    is_open = all(_is_open_condition(normalize, c, var) for c in t.conditions(body))
    # Each outcome has its own interval of validity, but an expectation needs one interval for all outcomes.
    moment_conditions = [
        c for part in body.walk() if isinstance(part, t.MomentOperator) for c in t.conditions(part)
    ]
    is_uniform = not any(c.is_random and var in c.free for c in moment_conditions)
    require(is_open and is_uniform, f"the function may be undefined in a neighbourhood of {term.var.name}")

    def make_derivative_atom(inside: p.Monomial, order: t.Term) -> p.Poly:
        function, (name,) = normalize_binder(normalize, p.monomial_to_term(inside), var)
        return p.make_atom(t.Derivative(function, name, var, order))

    def differentiate_monomial(inside: p.Monomial) -> p.Poly:
        match inside:
            case ((t.Derivative(function, name, at, k), 1),) if at is var and var not in function.free:
                return p.make_atom(t.Derivative(function, name, var, p.simplify_term(normalize, k + 1)))
        if not all(_is_smooth(base, var) for base, _ in inside):
            return make_derivative_atom(inside, t.ONE)
        summands = []
        for index, (base, exponent) in enumerate(inside):
            others: p.Poly = {inside[:index] + inside[index + 1 :]: 1}
            if isinstance(base, t.Exp) or (isinstance(base, t.Abs) and exponent != 1):
                rate = differentiate_poly(normalize(t.Log(base)))
                summands.append(p.scale_poly(p.multiply_polys({inside: 1}, rate), exponent))
            else:
                lower = normalize(t.Pow(base, t.Number(exponent - 1)))
                summands.append(
                    p.scale_poly(p.multiply_polys(others, lower, differentiate_atom(base)), exponent)
                )
        return p.sum_polys(summands)

    def differentiate_atom(base: t.Term) -> p.Poly:
        match base:
            case t.Symbol():
                return p.make_constant(1)
            case t.Add() | t.Summation():
                return differentiate_poly(normalize(base))
            case t.Log(t.Abs(inner)):
                return p.multiply_polys(differentiate_poly(normalize(inner)), normalize(1 / inner))
        return make_derivative_atom(((base, 1),), t.ONE)

    def differentiate_poly(poly: p.Poly, callback: Operator = differentiate_monomial) -> p.Poly:
        return apply_linearly(normalize, poly, lambda base: var in base.free, callback, term.free | {var})

    poly = normalize(body)
    if isinstance(order, t.Number) and order.value <= MAX_UNROLL_COUNT:
        for _ in range(int(order.value)):
            poly = differentiate_poly(poly)
    else:
        poly = differentiate_poly(poly, lambda inside: make_derivative_atom(inside, order))
    return _evaluate_at(normalize, poly, var, p.simplify_term(normalize, term.at))


def _evaluate_at(normalize: p.Normalizer, poly: p.Poly, var: t.Symbol, at: t.Term) -> p.Poly:
    match list(poly.items()):
        case [(((t.Derivative(body, name, point, order), 1),), 1)] if point is var and var not in body.free:
            # This is already an atom, and normalizing it again would recurse forever.
            return p.make_atom(t.Derivative(body, name, at, order))
    return normalize(t.substitute(p.poly_to_term(poly), {var: at}))


def _is_smooth(node: t.Node, var: t.Symbol) -> bool:
    """Return whether `node` has a right derivative in `var`. For an `Apply`, that is a condition."""
    match node:
        case _ if node is var or var not in node.free:
            return True
        case t.Apply():
            return node.is_scalar
        case t.Entry(matrix, row, column):
            return var not in row.free | column.free and _is_smooth(matrix, var)
    return isinstance(node, ARITHMETIC + MATRICES) and all(_is_smooth(c, var) for c in node.children)


def _is_open_condition(normalize: p.Normalizer, condition: t.Statement, var: t.Symbol) -> bool:
    """Return whether `condition`, if strict at a point, also holds on an interval to the right of it."""
    match condition:
        case _ if var not in condition.free:
            return True
        case t.ForAll(t.Symbol(values=t.Range(_, t.Term())), body):
            return _is_open_condition(normalize, body, var)
        case t.Relation(difference=gap):
            return _is_smooth(p.simplify_term(normalize, gap), var)
    return isinstance(condition, t.Invertible) and _is_smooth(condition.matrix, var)


def _has_corner(node: t.Node, var: t.Symbol) -> bool:
    if isinstance(node, t.Pow) and isinstance(node.base, t.Norm) and node.exponent is t.TWO:
        return _has_corner(node.base.body, var)
    return var in node.free and (isinstance(node, t.Norm) or any(_has_corner(c, var) for c in node.children))
