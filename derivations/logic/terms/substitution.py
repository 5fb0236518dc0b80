"""Capture-avoiding substitution. It never moves a random term under a moment operator."""

from collections.abc import Collection, Mapping
from functools import cache
from itertools import count
from typing import Any, cast

from derivations.logic.terms.core import (
    BINDING_FIELDS,
    Apply,
    IllFormedError,
    Node,
    Symbol,
    Term,
    map_field_nodes,
)
from derivations.logic.terms.functions import Lambda
from derivations.logic.terms.probability import MomentOperator

Bindings = tuple[tuple[Symbol, Any], ...]


def substitute[N: Node](node: N, images: Mapping[Symbol, Term | Lambda]) -> N:
    """Replace each free symbol of `node` by its value in `images`, simultaneously, including in shapes."""
    bindings = dict(images)
    if any(symbol.values is not None and symbol.values.last is None for symbol in images):
        for symbol in node.free.difference(images):
            bindings[symbol] = _resize_symbol(symbol, tuple(images.items()))
    # Keep an identity binding if the size of its symbol changes; otherwise the symbol would be resized.
    changed = {old for old, new in bindings.items() if old is not new}
    relevant = tuple(pair for pair in bindings.items() if not changed.isdisjoint(pair[0].free))
    return cast(N, _apply_bindings(node, relevant))


def rename_symbol(symbol: Symbol, name: str) -> Symbol:
    return Symbol(name, *symbol.fields[1:])


def make_fresh_symbol(symbol: Symbol, used: Collection[Symbol]) -> Symbol:
    """Return `symbol` with primes appended until no symbol in `used` has its name."""
    names = {other.name for other in used}
    candidates = (symbol.name + "'" * primes for primes in count())
    return rename_symbol(symbol, next(name for name in candidates if name not in names))


def _resize_symbol(symbol: Symbol, bindings: Bindings) -> Symbol:
    return symbol.map(lambda child: _apply_bindings(child, bindings))


def _apply_bindings(node: Node, bindings: Bindings) -> Node:
    free = node.free
    relevant = tuple([pair for pair in bindings if pair[0] in free])
    return _rebuild_node(node, relevant) if relevant else node


@cache
def _rebuild_node(node: Node, bindings: Bindings) -> Node:
    images = dict(bindings)
    if isinstance(node, Symbol):
        image: Node = images[node] if node in images else _resize_symbol(node, bindings)
        return image
    if isinstance(node, Apply) and isinstance(function := images.get(node.head), Lambda):
        inputs = [cast(Term, _apply_bindings(value, bindings)) for value in node.inputs]
        if [value.shape for value in inputs] != [var.shape for var in function.over]:
            raise IllFormedError(
                f"inputs={inputs} of {node.head.name} do not match the shapes of {function.over}"
            )
        return substitute(function.body, dict(zip(function.over, inputs, strict=True)))
    if isinstance(node, MomentOperator) and any(new.is_random and not old.random for old, new in bindings):
        raise IllFormedError(f"a random term cannot replace a non-random symbol in {node!r}")
    if not node.bound:
        return node.map(lambda child: _apply_bindings(child, bindings))

    inner = {old: new for old, new in bindings if old not in node.bound}
    image_symbols = frozenset[Symbol]().union(*[new.free for new in inner.values()])
    used = set(image_symbols | node.free | set(node.bound))
    for var in node.bound:
        new_var = _resize_symbol(var, bindings)
        # A different symbol of the same name is not captured, but would be printed as if it were.
        has_name_clash = any(new.name == var.name and new.arity == var.arity for new in image_symbols)
        if has_name_clash or (new_var is not var and new_var in used):
            new_var = make_fresh_symbol(new_var, used)
        used.add(new_var)
        if new_var is not var:
            inner[var] = new_var
    inner_bindings = tuple(inner.items())

    def rebuild_field(name: str, value: object) -> object:
        scope = inner_bindings if name in node.scoped_fields or name in BINDING_FIELDS else bindings
        return map_field_nodes(lambda child: _apply_bindings(child, scope), value)

    return type(node)(*map(rebuild_field, node.__match_args__, node.fields, strict=True))
