"""Equality rules: conversion by the normal form, and substitution of equal terms."""

from collections.abc import Callable, Sequence

from derivations.logic import terms as t
from derivations.logic.kernel.errors import RuleApplicationError, require
from derivations.logic.kernel.logic import has_assumption_on
from derivations.logic.kernel.normal import normalize
from derivations.logic.kernel.normal.dependence import has_same_constructor
from derivations.logic.kernel.normal.matrices import make_indices
from derivations.logic.kernel.normal.polynomials import is_zero_poly, subtract_polys, sum_polys
from derivations.logic.kernel.normal.sums import make_unused
from derivations.logic.kernel.theorem import Theorem, _derive

type ReplacementTest = Callable[[t.Node, t.Node, Sequence[t.Node]], bool]

DIFFERENCE_SIGNS = {"=": {0}, "!=": {-1, 1}, "<=": {0, 1}, ">=": {0, 1}, "<": {1}, ">": {1}}
"""The possible signs of `Relation.difference` for each operator."""


def derive_reflexivity(term: t.Term) -> Theorem:
    """Derive `term` = `term`."""
    return _derive(t.Eq(term, term))


def restate(theorem: Theorem, claim: t.Statement) -> Theorem:
    """Derive a `claim` with the normal form of `theorem`, or weaken < to ≤. Assume their conditions."""
    known = theorem.claim
    if isinstance(known, t.Relation) and isinstance(claim, t.Relation) and known.is_scalar & claim.is_scalar:
        is_implied = DIFFERENCE_SIGNS[known.op] <= DIFFERENCE_SIGNS[claim.op] and _has_same_difference(
            known, claim
        )
    else:
        is_implied = _has_same_normal_form(known, claim)
    require(is_implied, "theorem.claim and claim have different normal forms")
    return _derive(claim, theorem, assumptions=t.conditions(known) + t.conditions(claim))


def expand_entrywise(relation: t.Relation) -> t.Statement:
    """Return a matrix equation as one scalar equation for each entry, and a scalar `relation` unchanged."""
    if relation.is_scalar:
        return relation
    difference = t.Add((relation.left, -relation.right))
    (row, column), indices = make_indices(difference.shape, relation)
    return t.for_all(indices, t.Eq(t.Entry(difference, row, column), 0))


def _has_same_difference(known: t.Relation, claim: t.Relation) -> bool:
    left, right = normalize(known.difference), normalize(claim.difference)
    is_symmetric = "=" in (known.op, claim.op) or claim.op == "!="
    return is_zero_poly(subtract_polys(left, right)) or (
        is_symmetric and is_zero_poly(sum_polys([left, right]))
    )


def _has_same_normal_form(left: t.Node, right: t.Node) -> bool:
    left, right = (expand_entrywise(s) if isinstance(s, t.Relation) else s for s in (left, right))
    match left, right:
        case _ if left is right:
            return True
        case t.Relation(), t.Relation():
            return DIFFERENCE_SIGNS[left.op] == DIFFERENCE_SIGNS[right.op] and _has_same_difference(
                left, right
            )
        case t.Invertible(a), t.Invertible(b):
            return _has_same_normal_form(a, b) or _has_same_normal_form(a, b.T)
        case t.Term(), t.Term():
            is_compatible = left.shape == right.shape or right is t.ZERO
            return is_compatible and _has_same_normal_form(t.Eq(left, right), t.Eq(0 * left, 0))
    left_types, right_types = ([t.rename_symbol(var, "") for var in node.bound] for node in (left, right))
    if not has_same_constructor(left, right) or left_types != right_types:
        return False
    names = make_unused(left.bound, left.free | right.free)
    for name, a, b in zip(left.__match_args__, left.fields, right.fields, strict=True):
        if name in ("var", "over") or not isinstance(a, t.Node | tuple):
            continue
        for x, y in zip(a, b, strict=True) if isinstance(a, tuple) else [(a, b)]:
            if name in left.scoped_fields:
                x = t.substitute(x, dict(zip(left.bound, names, strict=True)))
                y = t.substitute(y, dict(zip(right.bound, names, strict=True)))
            is_rigid = name == "body" and not _can_normalize_body(left, right)
            if x is not y and (is_rigid or not _has_same_normal_form(x, y)):
                return False
    return True


def _can_normalize_body(left: t.Node, right: t.Node) -> bool:
    """Return False for a limit, whose conditions are omitted, and a path with random conditions."""
    if isinstance(left, t.Continuous):
        return not any(condition.is_random for condition in t.conditions(left) + t.conditions(right))
    return not isinstance(left, t.Tends)


def _is_equal_up_to(left: t.Node, right: t.Node, is_replacement: ReplacementTest) -> bool:
    """Return whether `left` and `right` are equal except at subterm pairs that `is_replacement` accepts."""

    def is_match(a: t.Node, b: t.Node, ancestors: tuple[t.Node, ...]) -> bool:
        # The number 0 may stand for a matrix only as one whole side of a relation.
        is_side = bool(ancestors) and isinstance(ancestors[-1], t.Relation)
        is_compatible = isinstance(a, t.Term) and isinstance(b, t.Term) and (a.shape == b.shape or is_side)
        if a is b or (is_compatible and is_replacement(a, b, ancestors)):
            return True
        return (
            not isinstance(a, t.Symbol | t.Range)
            and has_same_constructor(a, b)
            and a.bound == b.bound
            and all(is_match(x, y, (*ancestors, a)) for x, y in zip(a.children, b.children, strict=True))
        )

    return is_match(left, right, ())


def rewrite(theorem: Theorem, claim: t.Statement, *equations: Theorem) -> Theorem:
    """Replace terms in `theorem` by `equations`. Under a binder, an equation must hold for all its values."""
    pairs: dict[tuple[t.Node, t.Node], Theorem] = {
        (c.left, c.right): e for e in equations if isinstance(c := e.claim, t.Relation) and c.op == "="
    }

    def is_replacement(a: t.Node, b: t.Node, ancestors: Sequence[t.Node]) -> bool:
        equation = pairs.get((a, b)) or pairs.get((b, a))
        return equation is not None and not any(
            has_assumption_on(equation, *node.bound)
            or (equation.claim.is_random and isinstance(node, t.CalculusOperator | t.Continuous | t.Tends))
            for node in ancestors
        )

    require(_is_equal_up_to(theorem.claim, claim, is_replacement), "claim is not a rewrite by the equations")
    return _derive(claim, theorem, *equations)


def rewrite_under_indicator(event: t.Relation, left: t.Term, right: t.Term) -> Theorem:
    """Replace a by b in a term multiplied by I(a = b); under an expectation, only if both are non-random."""
    if event.op != "=":
        raise RuleApplicationError(f"event must be an equation, got op={event.op!r}")

    def is_replacement(a: t.Node, b: t.Node, ancestors: Sequence[t.Node]) -> bool:
        return (a, b) == (event.left, event.right) and not any(
            not event.free.isdisjoint(node.bound) or (event.is_random and isinstance(node, t.MomentOperator))
            for node in ancestors
        )

    require(_is_equal_up_to(left, right, is_replacement), "left and right differ by more than the event")
    return _derive(t.Eq(t.Indicator(event) * left, t.Indicator(event) * right))
