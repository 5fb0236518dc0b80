"""Dependence analysis: the random terms that a term is a function of."""

from collections.abc import Collection
from functools import cache

from derivations.logic.kernel.normal.polynomials import is_in_range
from derivations.logic.terms import Each, Joint, MomentOperator, Node, Statement, Symbol, Term

Part = Term | Joint | Each
Block = tuple[int, Term | None]
"""The position of a part and, for an `Each`, the index of one member, or None for the whole part."""


def unify(pattern: Node, target: Node, variables: Collection[Symbol], bindings: dict[Symbol, Term]) -> bool:
    """Extend `bindings` to map `pattern` syntactically to `target`, and return whether that is possible."""
    if pattern.free.isdisjoint(variables):
        return pattern is target
    if isinstance(pattern, Symbol):
        is_variable = pattern in variables
        return is_variable and isinstance(target, Term) and bindings.setdefault(pattern, target) is target
    if pattern.bound or not has_same_constructor(pattern, target):
        return False
    pairs = zip(pattern.children, target.children, strict=True)
    return all(unify(a, b, variables, bindings) for a, b in pairs)


def has_same_constructor(left: Node, right: Node) -> bool:
    """Return whether `left` and `right` differ at most in their children."""
    return type(left) is type(right) and _get_signature(left) == _get_signature(right)


def _get_signature(node: Node) -> list[object]:
    return [Node if isinstance(v, Node) else len(v) if isinstance(v, tuple) else (v,) for v in node.fields]


@cache
def find_blocks(
    node: Node, parts: tuple[Part, ...], hidden: frozenset[Symbol] = frozenset()
) -> tuple[Block, ...] | None:
    """Return the blocks of `parts` that determine `node` under the bound variables `hidden`, or None."""
    if not node.is_random:
        return ()
    for position, part in enumerate(parts):
        if part.free.isdisjoint(hidden) and (bindings := _match_member(part, node)) is not None:
            index = bindings.get(part.var) if isinstance(part, Each) else None
            return ((position, index if index is not None and index.free.isdisjoint(hidden) else None),)
    if isinstance(node, Symbol):
        return None
    children = node.children
    if isinstance(node, MomentOperator):
        children = tuple(item for item in node.given if not isinstance(item, Statement))
    inner = [find_blocks(child, parts, hidden.union(node.bound)) for child in children]
    return None if None in inner else tuple(dict.fromkeys(block for group in inner for block in group or ()))


def _match_member(part: Part, node: Node, variables: tuple[Symbol, ...] = ()) -> dict[Symbol, Term] | None:
    if isinstance(part, Each):
        return _match_member(part.member, node, part.bound)
    members, over = (part.members, part.over) if isinstance(part, Joint) else ((part,), ())
    for member in members if set(variables).isdisjoint(over) else ():
        bindings: dict[Symbol, Term] = {}
        matches = unify(member, node, (*variables, *over), bindings)
        if matches and all(
            s.values and not v.is_random and is_in_range(v, s.values) for s, v in bindings.items()
        ):
            return bindings
    return None


def is_function_of(node: Node, parts: tuple[Part, ...]) -> bool:
    return find_blocks(node, parts) is not None
