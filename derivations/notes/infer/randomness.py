"""Which names are random, under the general and under the customary typing."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, cast

from derivations.logic import terms as t
from derivations.logic.terms import Node, Statement, Symbol, Term
from derivations.notes import conventions
from derivations.notes.conventions import get_base_letter, is_capital, is_spelled, remove_accent
from derivations.notes.declare.declarations import Property
from derivations.notes.resolve.table import SymbolTable
from derivations.notes.symbols import (
    SCALAR_MARKER,
    UNKNOWN_MARKER,
    Key,
    get_key,
    get_variables,
    is_derivative,
)


class RandomNames(NamedTuple):
    general: frozenset[Key]
    customary: frozenset[Key]


def make_random[N: Node](node: N, keys: Collection[Key]) -> N:
    return cast(N, _retype_symbols(node, frozenset(keys))) if keys else node


@lru_cache(maxsize=65536)
def _retype_symbols(node: Node, keys: frozenset[Key]) -> Node:
    if isinstance(node, Symbol):
        is_chosen = get_key(node) in keys and (node.values is None or node.arity)
        return Symbol(node.name, True, *node.fields[2:]) if is_chosen else node
    if isinstance(node, t.Integral) and get_key(node.var) in keys:
        # In E[x] = ∫ x p(x) dx, the variable of integration is not the random x.
        body, lower, upper = (
            make_random(node.body, keys - {get_key(node.var)}),
            *(make_random(end, keys) for end in (node.lower, node.upper)),
        )
        return t.Integral(body, node.var, lower, upper)
    return node.map(lambda child: _retype_symbols(child, keys))


def has_moments(node: Node) -> bool:
    return node.contains(t.MomentOperator, t.Independent, t.SameLaw)


def _iter_averaged(node: Node) -> Iterator[tuple[Node, Node]]:
    """Yield each operator of probability in `node` with each of its operands."""
    for part in node.walk():
        if isinstance(part, t.MomentOperator | t.Independent | t.SameLaw):
            for operand in part.children:
                yield from (
                    (part, item) for item in (operand.parts if isinstance(operand, t.And) else (operand,))
                )


def find_random_names(
    claim: Statement,
    hypotheses: Sequence[Statement],
    meanings: Sequence[tuple[Key, Term]],
    table: SymbolTable,
    offset: int,
    unread: Collection[Key],
) -> RandomNames:
    """Return the random names of a step at `offset`, whose definitions are unfolded.

    Args:
        meanings: The defined names that it uses, each with what it stands for.
        unread: The names whose definition could not be read.
    """
    statements = [claim, *hypotheses]
    if not (table.has_comment or any(map(has_moments, statements))):
        # What holds of numbers holds of each outcome, and models of numbers are much faster to find.
        return RandomNames(frozenset(), frozenset())
    nodes = [node for statement in statements for node in statement.walk()]
    keys = {
        get_key(symbol)
        for statement in statements
        for symbol in statement.free
        if symbol.values is None or symbol.arity
    }

    def get_declared(key: Key) -> Property | None:
        own = table.find_declaration(key, offset, Property.RANDOM, Property.FIXED)
        entry = (
            table.find_declaration((key[0], 0), offset, Property.RANDOM, Property.FIXED)
            if not table.has_comment
            else None
        )
        return own.property if own else entry.property if entry else None

    random = {key for key in keys if get_declared(key) is Property.RANDOM}
    fixed = {
        key
        for key in keys
        if get_declared(key) is Property.FIXED or key[0].startswith(SCALAR_MARKER) or key[0] == r"\pi"
    }
    fixed |= {get_key(node.var) for node in nodes if isinstance(node, t.CalculusOperator)}
    fixed |= {
        key
        for node in nodes
        if isinstance(node, t.Apply) and is_derivative(node)
        for key in get_variables(node.inputs[1])
    } - random
    equations = [
        node
        for hypothesis in hypotheses
        for node in hypothesis.walk()
        if isinstance(node, t.Relation) and node.op == "="
    ]
    for left, right in ((e.left, e.right)[::direction] for e in equations for direction in (1, -1)):
        if isinstance(left, t.MomentOperator) and not left.given and not any(_iter_averaged(right)):
            fixed |= get_variables(right) - get_variables(left) - random

    def find_likely(names: set[Key]) -> set[Key]:
        """Return those of `names` that are random if any is."""
        names -= fixed
        return {key for key in names if not is_spelled(conventions.USUALLY_FIXED, key[0])} or names

    # A hypothesis must not force something random to be a constant, nor speak of the moments of constants.
    for key, meaning in meanings:
        if (
            get_declared(key) is Property.RANDOM
            and random.isdisjoint(get_variables(meaning))
            and len(get_variables(meaning)) > 1
        ):
            random |= find_likely(get_variables(meaning))
    for equation in equations:
        if not any(_iter_averaged(equation)) and not random.isdisjoint(get_variables(equation)):
            random |= {
                key
                for key in get_variables(equation) - fixed
                if not is_spelled(conventions.USUALLY_FIXED, key[0]) and get_base_letter(key[0]) != "x"
            }
    is_closed = Property.CLOSED in table.options
    customary = set(random)
    operands = [(statement is claim, *pair) for statement in statements for pair in _iter_averaged(statement)]
    averaged = {key for _, _, operand in operands for key in get_variables(operand)} - fixed
    unknown = {key for key in averaged if key in unread or key[0].startswith(UNKNOWN_MARKER)}
    customary |= unknown
    if not is_closed:
        customary |= {
            key for key in averaged if _is_usually_random(key, table) or get_base_letter(key[0]) == "y"
        }
    suspects = set[Key]()
    for is_claim, operator, operand in sorted(operands, key=lambda item: len(item[2].free)):
        names = get_variables(operand) - fixed
        if customary.isdisjoint(get_variables(operand)):
            if not (is_closed and is_claim):
                customary |= find_likely(names)
            elif isinstance(operator, t.Expectation):
                suspects |= {
                    key
                    for key in names - table.commented
                    if not is_spelled(conventions.USUALLY_FIXED, key[0])
                }
            else:
                suspects |= names - table.commented
    if not is_closed:
        return RandomNames(frozenset(customary | averaged), frozenset(customary))
    sources = {key for key in table.declarations if get_declared(key) is Property.RANDOM}
    letters = {get_base_letter(stem) for stem, _ in sources if not stem.endswith("_{0}")}
    for key in averaged - table.commented:
        is_namesake = get_base_letter(remove_accent(key[0], "bar")) in letters and not key[0].endswith("_{0}")
        is_labelled = any(
            f"{{{stem}}}" in key[0][1:] or f"({stem})" in key[0] for stem, _ in sources
        ) and not is_spelled(conventions.USUALLY_FIXED, key[0].replace("g", "G"))
        if (
            is_namesake
            or is_labelled
            or (_is_usually_random(key, table) and (key[0].startswith(r"\hat") or not table.is_declared(key)))
        ):
            suspects.add(key)
    return RandomNames(frozenset(customary | suspects), frozenset(customary))


def _is_usually_random(key: Key, table: SymbolTable) -> bool:
    is_matrix = is_capital(key[0]) and (
        key in table.matrices
        or any(
            item.property is Property.SHAPE and str(item.details[1]) != "1"
            for item in table.declarations.get(key, ())
        )
    )
    return (
        is_spelled(conventions.USUALLY_RANDOM, key[0]) or get_base_letter(key[0]) == "X"
    ) and not is_matrix
