"""The terms that the elaborator builds before shapes and randomness are known, and helpers on them.

Every symbol is then a fixed number. Notation without a known meaning is an uninterpreted function, whose name
is a marker and a template with a placeholder for each argument that it shows.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, cast

from derivations.logic import terms as t
from derivations.logic.printing import format_latex
from derivations.logic.printing.latex_printer import INDEX_PLACEHOLDER
from derivations.logic.terms import Node, Statement, Symbol, Term, get_head_symbol, is_index

type Key = tuple[str, int]
"""A name with its labels, and the number of its indices."""

SCALAR_MARKER, UNKNOWN_MARKER = r"\mathord{}", r"\mathop{}"
"""Start the name of an uninterpreted function whose value is a fixed number, or may be anything."""
DERIVATIVE = Symbol(r"\partial", arguments=3)
"""Applied to a body, the variable and the order. The variable may be a vector, a member or a square."""
DETERMINANT = Symbol(rf"{SCALAR_MARKER}\operatorname{{det}}({INDEX_PLACEHOLDER})", arguments=1)
IDENTITY, ONES = Symbol(r"\mathrm{I}"), Symbol(r"\mathbf{1}")
"""With an index, that is the size."""
GROUP_BOUND = rf"{SCALAR_MARKER}n_{{\mathrm{{max}}}}"
"""The name of the size that is at least as large as each group size nᵢ."""
_INVISIBLE = Symbol("{}")


@cache
def get_key(name: Node) -> Key:
    return get_head_symbol(name).name, get_head_symbol(name).indices


def is_opaque(symbol: Symbol) -> bool:
    return symbol.name.startswith((SCALAR_MARKER, UNKNOWN_MARKER))


@cache
def is_variable(symbol: Symbol) -> bool:
    """Return whether `symbol` is a name of the notes for something other than an integer or a constant."""
    return (
        symbol.values is None
        and symbol.name not in (DERIVATIVE.name, IDENTITY.name, ONES.name)
        and not symbol.name[0].isdigit()
        and symbol.name[0] != "."
    )


def get_variables(*nodes: Node) -> set[Key]:
    return {get_key(symbol) for node in nodes for symbol in node.free if is_variable(symbol)}


def is_derivative(node: Node) -> bool:
    return isinstance(node, t.Apply) and node.head.name == DERIVATIVE.name


def build_uninterpreted(template: str, arguments: Sequence[Term], *, is_scalar: bool = True) -> Term:
    head = Symbol((SCALAR_MARKER if is_scalar else UNKNOWN_MARKER) + template, arguments=len(arguments))
    return head(*arguments) if arguments else head


def get_free_indices(node: Node) -> list[Symbol]:
    return sorted(filter(is_index, node.free), key=lambda symbol: symbol.name)


def join_statements(parts: Sequence[Statement]) -> Statement:
    return parts[0] if len(parts) == 1 else t.And(tuple(parts))


@cache
def has_opaque(node: Node) -> bool:
    return is_opaque(node) if isinstance(node, Symbol) else any(map(has_opaque, node.children))


def find_only_use(node: Node, symbol: Symbol) -> Term | None:
    """Return `symbol` with its inputs, if it occurs exactly once in `node`, outside moments and integrals."""
    while len(holders := [child for child in node.children if symbol in child.free]) == 1:
        if isinstance(node, t.MomentOperator | t.Integral):
            break
        if holders[0] is symbol:
            return node if isinstance(node, t.Apply) and node.head is symbol else symbol
        node = holders[0]
    return None


def transform_tree[N: Node](
    node: N, rewrite: Callable[[Node], Node], is_relevant: Callable[[Node], bool] | None = None
) -> N:
    """Return `node` with `rewrite` applied to every part, children first. Irrelevant subtrees are skipped."""
    results: dict[Node, Node] = {}

    def visit_node(part: Node) -> Node:
        if is_relevant and not is_relevant(part):
            return part
        if (result := results.get(part)) is None:
            result = results[part] = rewrite(part.map(visit_node) if part.children else part)
        return result

    return cast(N, visit_node(node))


def replace_nodes[N: Node](node: N, replacements: Mapping[Any, Node]) -> N:
    return transform_tree(node, lambda part: replacements.get(part, part))


def prepare_for_display[N: Node](node: N) -> N:
    """Return `node` with uninterpreted functions and derivatives spelled as they were written."""

    def respell_node(part: Node) -> Node:
        if isinstance(part, t.Derivative) and part.order is t.ZERO:
            point = format_latex(t.Eq(part.var, part.at))
            return Symbol(f"[{format_latex(part.body)}]_{{{point}}}")
        if isinstance(part, t.Apply) and is_derivative(part):
            body, variable, order = part.inputs
            if not isinstance(variable, Symbol) or variable.values:
                variable = t.real(format_latex(variable))
            return t.diff(
                body, variable, order if isinstance(order, t.Number) else t.size(format_latex(order))
            )
        if isinstance(part, t.Mul) and _INVISIBLE in part.factors:
            factors = tuple(factor for factor in part.factors if factor is not _INVISIBLE)
            return t.Mul(factors) if len(factors) > 1 else (*factors, t.ONE)[0]
        if (
            isinstance(part, t.Apply | Symbol)
            and is_opaque(head := get_head_symbol(part))
            and (part is not head or not head.arity)
        ):
            # A trailing \vphantom only makes the names of different functions differ.
            template = head.name.removeprefix(SCALAR_MARKER).removeprefix(UNKNOWN_MARKER)
            first, *pieces = template.partition(r"\vphantom")[0].split(INDEX_PLACEHOLDER)
            inputs = part.inputs if isinstance(part, t.Apply) else ()
            name = first + "".join(
                f"{{{format_latex(value)}}}{piece}" for value, piece in zip(inputs, pieces, strict=False)
            )
            return Symbol(name, head.random, head.values, head.rows, head.columns) if name else _INVISIBLE
        return part

    return transform_tree(node, respell_node)


@lru_cache(maxsize=16384)
def compute_outline(node: Node, bound: tuple[Symbol, ...] = ()) -> Hashable:
    """Return a key that ignores the order of terms and factors, zeros and ones, and index names."""
    if isinstance(node, Symbol):
        return bound.index(node) if node in bound else (node.name, node.arity)
    if isinstance(node, t.Add):
        terms = sorted((compute_outline(term, bound) for term in node.terms if term is not t.ZERO), key=repr)
        return terms[0] if len(terms) == 1 else ("+", *terms)
    if isinstance(node, t.Mul | t.Div):
        factors = sorted(((compute_outline(f, bound), power) for f, power in iter_factors(node, 1)), key=repr)
        return factors[0][0] if len(factors) == 1 and factors[0][1] == 1 else ("*", *factors)
    if isinstance(node, t.Relation):
        sides = [compute_outline(side, bound) for side in (node.left, node.right)]
        sides = sorted(sides, key=repr) if node.op in ("=", "!=") else sides[:: -1 if ">" in node.op else 1]
        return node.op.replace(">", "<"), *sides
    labels = [field for field in node.fields if not isinstance(field, Node | tuple)]
    return (
        type(node).__name__,
        *labels,
        *(compute_outline(child, (*bound, *node.bound)) for child in node.children),
    )


def iter_factors(term: Term, power: int) -> Iterator[tuple[Term, int]]:
    match term:
        case t.Mul(factors):
            yield from (part for factor in factors for part in iter_factors(factor, power))
        case t.Div(numerator, denominator):
            yield from (*iter_factors(numerator, power), *iter_factors(denominator, -power))
        case _ if term is not t.ONE:
            yield term, power
