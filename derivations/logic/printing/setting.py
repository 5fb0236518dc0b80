"""What a formula does not show about its symbols: which are random, their shapes and their ranges."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from derivations.logic.printing.latex_printer import format_latex
from derivations.logic.terms import ONE, Apply, Node, Symbol

type Formatter = Callable[[Node], str]
type Predicate = tuple[str, str]
"""A phrase about a symbol, in the singular and in the plural."""


def format_inline_latex(node: Node) -> str:
    return f"${format_latex(node)}$"


def describe_setting(statements: Sequence[Node], format_node: Formatter) -> str:
    """Return a sentence about the symbols of `statements`, or "" if all are fixed real scalars."""
    nodes = [node for statement in statements for node in statement.walk()]
    symbols = dict.fromkeys(node for node in nodes if isinstance(node, Symbol))
    groups: dict[Predicate, dict[str, None]] = defaultdict(dict)
    for describe in (_describe_randomness, _describe_shape, _describe_range):
        for symbol in symbols:
            if predicate := describe(symbol, format_node):
                groups[predicate] |= dict.fromkeys(map(format_node, _list_display_terms(symbol, nodes)))
    predicates: dict[str, list[str]] = defaultdict(list)
    for predicate, names in groups.items():
        predicates[join_phrases(list(names))].append(predicate[len(names) > 1])
    clauses = [f"{names} {' and '.join(phrases)}" for names, phrases in predicates.items()]
    return f"Here {'; '.join(clauses)}." if clauses else ""


def join_phrases(phrases: Sequence[str]) -> str:
    *others, last = phrases
    return f"{', '.join(others)} and {last}" if others else last


def _list_display_terms(symbol: Symbol, nodes: Sequence[Node]) -> Sequence[Node]:
    """Return the shortest general member of `symbol` in `nodes` (x_i), or else all members (x_1, x_2)."""
    members = [node for node in nodes if isinstance(node, Apply) and node.head is symbol and symbol.indices]
    members.sort(key=format_latex)
    general = [node for node in members if any(index.free for index in node.inputs[: symbol.indices])]
    if general:
        return [min(general, key=lambda node: len(format_latex(node)))]
    return members or [symbol]


def _describe_randomness(symbol: Symbol, _: Formatter) -> Predicate | None:
    suffix = ", with any distribution" if symbol.distribution else ""
    return (f"is random{suffix}", f"are random{suffix}") if symbol.random else None


def _describe_shape(symbol: Symbol, format_node: Formatter) -> Predicate | None:
    rows, columns = map(format_node, symbol.shape)
    if symbol.columns is ONE:
        return None if symbol.is_scalar else (f"has {rows} entries", f"have {rows} entries")
    return f"is {rows} × {columns}", f"are {rows} × {columns}"


def _describe_range(symbol: Symbol, format_node: Formatter) -> Predicate | None:
    if symbol.values is None:
        return None
    first = symbol.values.first
    if symbol.values.last is None:
        return f"is an integer of at least {first}", f"are integers of at least {first}"
    last = format_node(symbol.values.last) if symbol.values.last.free else format_latex(symbol.values.last)
    span = f"from {first} to {last}"
    if symbol.random or symbol.arity:
        if last == str(first + 1):
            return f"takes the values {first} and {last}", f"take the values {first} and {last}"
        return f"takes whole values {span}", f"take whole values {span}"
    return f"runs {span}", f"run {span}"
