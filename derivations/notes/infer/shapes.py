"""Shape inference by unification of sizes."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from itertools import count
from typing import Any

from derivations.logic import terms as t
from derivations.logic.printing.latex_printer import INDEX_PLACEHOLDER
from derivations.logic.terms import ONE, Node, Statement, Symbol, Term, get_head_symbol, is_index
from derivations.notes import conventions
from derivations.notes.conventions import is_capital, is_spelled, remove_bold
from derivations.notes.symbols import (
    DETERMINANT,
    IDENTITY,
    ONES,
    SCALAR_MARKER,
    UNKNOWN_MARKER,
    Key,
    get_key,
    is_derivative,
    is_variable,
    transform_tree,
)

type Size = Term | int
"""A size, or the number of one that is not yet known."""
type Shape = tuple[Size, Size]
type Inferred = tuple[Shape | None, Callable[[], Any]]
"""The shape of a node, or None for a number, and how to build it once all sizes are known."""
SIZE_NAMES = "npqrmkl"


def find_matrix_names(
    claims: Sequence[Node], written: Collection[Key], declared: Mapping[Key, Shape], *, is_liberal: bool
) -> set[Key]:
    """Return the undeclared names in `claims` that may be matrices.

    Args:
        written: The names that are in bold or transposed somewhere in the section.
        is_liberal: Whether a lower-case name that ends a product is a vector too.
    """
    nodes = [*dict.fromkeys(node for claim in claims for node in claim.walk())]
    symbols = {
        s for claim in claims for s in claim.free if is_variable(s) and not s.name.startswith(SCALAR_MARKER)
    }
    keys = set(map(get_key, symbols)) - set(declared)
    operands = [node.body for node in nodes if isinstance(node, t.Transpose | t.Trace | t.Norm)]
    operands += [node.inputs[0] for node in nodes if isinstance(node, t.Apply) and node.head is DETERMINANT]
    names = {node.name for node in nodes if isinstance(node, Symbol)}
    has_declared = any(declared.get(get_key(symbol), (ONE, ONE)) != (ONE, ONE) for symbol in symbols)
    capitals = {
        key for key in keys if is_capital(key[0]) and not is_spelled(conventions.USUALLY_SCALAR, key[0])
    }
    marked = keys & set(written)
    if not (
        marked or operands or has_declared or (IDENTITY.name in names and capitals) or ONES.name in names
    ):
        return set()
    is_bold_style = any(remove_bold(key[0]) != key[0] for key in keys | set(declared))
    marked |= {key for key in keys if key[0].startswith(UNKNOWN_MARKER)}
    marked |= {
        key for key in capitals if not is_bold_style and (key[0], 0) not in {*marked, *declared} - {key}
    }
    others = {
        key
        for key in keys
        if not is_spelled(conventions.USUALLY_SCALAR, key[0])
        and not (key[1] and (key[0], 0) in {*written, *declared})
    }
    for operand in operands:
        inside = set(map(get_key, operand.free))
        marked |= inside & others if inside.isdisjoint({*marked, *declared}) else set()
    if is_liberal and not is_bold_style:
        leading = set()
        for product in (node for node in nodes if isinstance(node, t.Mul)):
            last = max(
                (
                    k
                    for k, f in enumerate(product.factors)
                    if not {*marked, *declared, *others}.isdisjoint(map(get_key, f.free))
                ),
                default=0,
            )
            leading |= {
                get_key(factor) for factor in product.factors[:last] if isinstance(factor, Symbol | t.Apply)
            }
        marked |= others - leading
    return marked


def link_entries[N: Node](node: N, bases: Mapping[Key, Symbol]) -> N:
    """Return `node` with each member xᵢ of a family in `bases` as an entry of its vector or matrix."""

    def link_member(part: Node) -> Node:
        if isinstance(part, t.Apply) and not part.head.arguments and get_key(part) in bases:
            row, column, *_ = *part.inputs, ONE
            return t.Entry(bases[get_key(part)], row, column)
        return part

    return transform_tree(node, link_member) if bases else node


class ShapeInference:
    """Gives `statements` the most general shapes that fit, or raises `IllFormed`.

    Args:
        declared: Shapes in which a negative integer stands for an unknown size.
        matrices: The other names that may be matrices.
        columns: Those of them that are column vectors.
    """

    def __init__(
        self,
        statements: Sequence[Statement],
        declared: Mapping[Key, Shape],
        matrices: Collection[Key],
        columns: Collection[Key],
    ) -> None:
        self.counter = count()
        self.parents: dict[Size, Size] = {}
        self.taken = {symbol.name for statement in statements for symbol in statement.free}
        self.shapes: dict[Key, Shape] = {
            key: (next(self.counter), ONE if key in columns else next(self.counter))
            for key in sorted(matrices)
        }
        self.shapes |= {key: shape for key, shape in declared.items() if shape != (ONE, ONE)}
        self.matrix_keys = {*self.shapes, *((one.name, k) for one in (IDENTITY, ONES) for k in (0, 1))}
        self.inferred: dict[Node, Inferred] = {}
        self.hints: list[tuple[Size, Size]] = []
        builders = [self.infer_node(statement)[1] for statement in statements]
        for size, hint in self.hints:
            if isinstance(self.find_root(size), int):
                self.unify_sizes(size, hint)
        self.statements: list[Statement] = [build() for build in builders]

    def find_root(self, size: Size) -> Size:
        while size in self.parents:
            size = self.parents[size]
        return size

    def unify_sizes(self, *sizes: Size) -> None:
        first, *others = sorted(
            dict.fromkeys(map(self.find_root, sizes)), key=lambda size: isinstance(size, int)
        )
        if not all(isinstance(other, int) for other in others):
            raise t.IllFormedError("the shapes do not fit")
        self.parents |= dict.fromkeys(others, first)

    def build_size(self, size: Size) -> Term:
        size = self.find_root(size)
        if isinstance(size, int):
            name = next((name for name in SIZE_NAMES if name not in self.taken), f"n_{{{abs(size)}}}")
            self.taken.add(name)
            self.parents[size] = size = t.size(name)
        return size

    def get_shape(self, key: Key) -> tuple[Term, Term]:
        rows, columns = self.shapes.get(key, (ONE, ONE))
        return self.build_size(rows), self.build_size(columns)

    def build_symbol(self, symbol: Symbol, shape: Shape) -> Symbol:
        rows, columns = map(self.build_size, shape)
        return Symbol(symbol.name, symbol.random, None, rows, columns, symbol.indices, symbol.arguments)

    def is_number(self, shape: Shape | None) -> bool:
        return shape is None or all(self.find_root(size) is ONE for size in shape)

    def infer_node(self, node: Node) -> Inferred:
        # Each I has a size of its own, so a node that holds one is inferred afresh.
        if node not in self.inferred or IDENTITY in node.free or ONES in node.free:
            self.inferred[node] = self._infer_new_node(node)
        return self.inferred[node]

    def _infer_new_node(self, node: Node) -> Inferred:
        if isinstance(node, Symbol | t.Apply) and (name := get_head_symbol(node).name) in (
            IDENTITY.name,
            ONES.name,
        ):
            size: Size = node.inputs[0] if isinstance(node, t.Apply) else next(self.counter)
            self.hints += [(size, t.size("n"))] * ("n" in self.taken and name == ONES.name)
            if name == ONES.name:
                return (size, ONE), lambda: t.Ones(self.build_size(size))
            return (size, size), lambda: t.Identity(self.build_size(size))
        if isinstance(node, Symbol):
            own = None if node.values else self.shapes.get(get_key(node))
            return own, lambda: self.build_symbol(node, own) if own else node
        if _collect_keys(node).isdisjoint(self.matrix_keys) and not node.contains(t.Entry):
            return None, lambda: node
        parts = [self.infer_node(child) for child in node.children]
        shapes = [shape for shape, _ in parts]
        shape = self._infer_shape(node, shapes)

        built: list[Node] = []

        def build_once() -> Node:
            if not built:
                built.append(build_node())
            return built[0]

        def build_node() -> Node:
            children = [build() for _, build in parts]
            if is_derivative(node):
                return t.Apply(self.build_symbol(children[0], shape or (ONE, ONE)), tuple(children[1:]))
            if isinstance(node, t.Abs | t.Pow) and not children[0].is_scalar:
                return _apply_to_matrix(*children)
            if isinstance(node, t.Entry) and children[0].shape[0] is ONE and children[2] is ONE:
                return t.Entry(children[0], ONE, children[1])
            remaining = iter(children)
            return node.map(lambda _: next(remaining))

        return shape, build_once

    def _infer_shape(self, node: Node, shapes: list[Shape | None]) -> Shape | None:
        first = shapes[0]
        match node:
            case t.Add() | t.Relation(op="="):
                full = [
                    shape or (ONE, ONE)
                    for shape, part in zip(shapes, node.children, strict=True)
                    if part is not t.ZERO
                ]
                for sizes in zip(*full, strict=True):
                    self.unify_sizes(*sizes)
                return full[0] if any(shapes) else None
            case t.Mul():
                return self._infer_product([shape for shape in shapes if shape])
            case t.Transpose():
                return first and (first[1], first[0])
            case t.Apply(head) if head is DETERMINANT:
                self.unify_sizes(*shapes[1] or (ONE, ONE))
            case t.Apply() if is_derivative(node):
                self._require_numbers(shapes[1:2])
                return shapes[2]
            case t.Neg() | t.Apply() | t.Expectation() | t.Summation() | t.Div():
                self._require_numbers(shapes[1:] if isinstance(node, t.Div) else [])
                return first
            case t.Trace() | t.Abs() | t.Pow() if first:
                self.unify_sizes(*first)
                self._require_numbers(shapes[1:])
                return first if isinstance(node, t.Pow) else None
            case t.Variance() | t.Covariance() if any(shapes[: 1 + isinstance(node, t.Covariance)]):
                left, right = (
                    shape or (ONE, ONE) for shape in (first, shapes[isinstance(node, t.Covariance)])
                )
                self.unify_sizes(left[1], right[1], ONE)
                return left[0], right[0]
            case t.Entry(_, row, column):
                if first is None:
                    raise t.IllFormedError("a number has no entries")
                for size, index in zip(first, (row, column), strict=True):
                    if isinstance(index, Symbol) and is_index(index) and index.values and index.values.last:
                        self.hints.append((size, index.values.last))
                return None
            case (
                t.Relation()
                | t.Exp()
                | t.Log()
                | t.Sqrt()
                | t.Pow()
                | t.Greater()
                | t.Lesser()
                | t.Product()
                | t.CalculusOperator()
            ):
                self._require_numbers(shapes)
        return None

    def _require_numbers(self, shapes: Sequence[Shape | None]) -> None:
        self.unify_sizes(ONE, *(size for shape in shapes for size in shape or ()))

    def _infer_product(self, shapes: list[Shape]) -> Shape | None:
        total = None
        for shape in shapes:
            if total is None or self.is_number(total):
                total = shape
            elif not self.is_number(shape):
                self.unify_sizes(total[1], shape[0])
                total = total[0], shape[1]
        return total


@cache
def _collect_keys(node: Node) -> frozenset[Key]:
    """Return the keys of the free and the bound symbols in `node`."""
    if isinstance(node, Symbol):
        return frozenset([get_key(node)])
    return frozenset[Key]().union(*map(_collect_keys, node.children))


def _apply_to_matrix(matrix: Term, exponent: Term | None = None) -> Term:
    """Return |A| or a power of the square `matrix` A. Only whole powers have a meaning here."""
    if exponent is None:
        return DETERMINANT(matrix)
    if isinstance(exponent, t.Number) and isinstance(exponent.value, int) and exponent.value:
        power = matrix if exponent.value > 0 else t.Inverse(matrix)
        return power if abs(exponent.value) == 1 else power ** abs(exponent.value)
    return Symbol(
        f"{UNKNOWN_MARKER}{INDEX_PLACEHOLDER}^{INDEX_PLACEHOLDER}", False, None, *matrix.shape, 0, 2
    )(matrix, exponent)
