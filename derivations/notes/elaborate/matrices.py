"""Arithmetic on written-out matrices of numbers, and the rules of determinants."""

import re
from collections.abc import Callable, Collection, Sequence
from itertools import batched

from derivations.logic import terms as t
from derivations.logic.printing.latex_printer import INDEX_PLACEHOLDER
from derivations.logic.terms import Node, Statement, Symbol, Term
from derivations.notes.elaborate.expressions import multiply_terms
from derivations.notes.symbols import DETERMINANT, UNKNOWN_MARKER, build_uninterpreted

type Rows = Sequence[Sequence[Term]]
MAX_ORDER, MAX_POWER = 4, 4
GRID = re.compile(re.escape(UNKNOWN_MARKER) + r"\\left\[\\begin\{smallmatrix\}.*")


def build_grid(rows: Rows) -> Term:
    if len(rows) == len(rows[0]) == 1:
        return rows[0][0]
    template = r" \\ ".join(" & ".join([INDEX_PLACEHOLDER] * len(row)) for row in rows)
    return build_uninterpreted(
        rf"\left[\begin{{smallmatrix}}{template}\end{{smallmatrix}}\right]",
        [cell for row in rows for cell in row],
        is_scalar=False,
    )


def _add_terms(terms: Sequence[Term]) -> Term:
    return t.Add(tuple(terms)) if terms[1:] else terms[0]


def _get_size(rows: Rows) -> tuple[int, int]:
    return len(rows), len(rows[0])


def _transpose_rows(rows: Rows) -> Rows:
    return list(zip(*rows, strict=True))


def _multiply_rows(left: Rows, right: Rows) -> Rows:
    columns = _transpose_rows(right)
    return [[_add_terms([a * b for a, b in zip(row, c, strict=True)]) for c in columns] for row in left]


def _compute_cofactor(rows: Rows, row: int, column: int) -> Term:
    minor = [[*cells[:column], *cells[column + 1 :]] for k, cells in enumerate(rows) if k != row]
    return -_compute_determinant(minor) if (row + column) % 2 else _compute_determinant(minor)


def _compute_determinant(rows: Rows) -> Term:
    if len(rows) == 1:
        return rows[0][0]
    return _add_terms([cell * _compute_cofactor(rows, 0, k) for k, cell in enumerate(rows[0])])


class GridEvaluator:
    """Computes with the written-out matrices whose cells all satisfy `is_number`."""

    def __init__(self, is_number: Callable[[Term], bool]) -> None:
        self.is_number = is_number

    def read_rows(self, node: Node) -> Rows | None:
        if (
            isinstance(node, t.Apply)
            and GRID.fullmatch(node.head.name)
            and all(map(self.is_number, node.inputs))
        ):
            column_count = node.head.name.partition(r" \\ ")[0].count(INDEX_PLACEHOLDER)
            return list(batched(node.inputs, column_count, strict=True))
        return None

    def evaluate_node(self, node: Node) -> Node:
        """Return the value of the operation `node` if its operands are written out, and otherwise `node`."""
        operands = node.inputs if isinstance(node, t.Apply) else node.children
        grids = [self.read_rows(operand) for operand in operands]
        if isinstance(node, t.Mul) and any(grids):
            return self._evaluate_product(node)
        if not grids or not (rows := grids[0]):
            return node
        order = len(rows) if len(rows) == len(rows[0]) <= MAX_ORDER else 0
        match node:
            case t.Add() if all(grid and _get_size(grid) == _get_size(rows) for grid in grids):
                stacked = zip(*filter(None, grids), strict=True)
                return build_grid([list(map(_add_terms, zip(*row, strict=True))) for row in stacked])
            case t.Neg():
                return build_grid([[-cell for cell in row] for row in rows])
            case t.Div(_, divisor) if self.is_number(divisor):
                return build_grid([[cell / divisor for cell in row] for row in rows])
            case t.Transpose():
                return build_grid(_transpose_rows(rows))
            case t.Trace() if order:
                return _add_terms([rows[k][k] for k in range(order)])
            case t.Abs() | t.Apply(Symbol(DETERMINANT.name)) if order:
                return _compute_determinant(rows)
            case t.Norm() if 1 in _get_size(rows):
                return t.Sqrt(_add_terms([cell**2 for row in rows for cell in row]))
            case t.Pow(_, t.Number(-1)) if order:
                determinant, span = _compute_determinant(rows), range(order)
                return build_grid([[_compute_cofactor(rows, j, i) / determinant for j in span] for i in span])
            case t.Pow(base, t.Number(int(power))) if order and 1 < power <= MAX_POWER:
                return self._evaluate_product(t.Mul((base,) * power))
        return node

    def _evaluate_product(self, product: t.Mul) -> Term:
        numbers: list[Term] = []
        total: Rows | None = None
        for factor in product.factors:
            if (rows := self.read_rows(factor)) is None:
                if not self.is_number(factor):
                    return product
                numbers.append(factor)
            elif total is None:
                total = rows
            elif _get_size(total) == (1, 1):
                numbers.append(total[0][0])
                total = rows
            elif len(total[0]) == len(rows):
                total = _multiply_rows(total, rows)
            else:
                return product
        assert total is not None
        return build_grid([[multiply_terms([*numbers, cell]) for cell in row] for row in total])

    def compare_entries(self, statement: Statement, *, is_claim: bool) -> Statement:
        """Return an equation of two written-out matrices as one between their entries.

        A claim must stay a relation, so it equates the entries at a free row and a free column.
        """
        if not (isinstance(statement, t.Relation) and statement.op == "="):
            return statement
        left, right = self.read_rows(statement.left), self.read_rows(statement.right)
        left, right = (
            [[t.ZERO] * len(other[0])] * len(other) if side is t.ZERO and other else own
            for side, own, other in ((statement.left, left, right), (statement.right, right, left))
        )
        if not left or not right or _get_size(left) != _get_size(right):
            return statement
        cells = [(i, j) for i in range(len(left)) for j in range(len(left[0]))]
        if not is_claim:
            return t.And(tuple(t.Eq(left[i][j], right[i][j]) for i, j in cells))
        indices = [
            t.index(rf"\text{{{name}}}", t.Number(size))
            for name, size in zip(("row", "column"), _get_size(left), strict=True)
        ]

        def select_entry(rows: Rows) -> Term:
            row, column = indices
            return _add_terms(
                [
                    t.Indicator(t.Eq(row, i + 1)) * t.Indicator(t.Eq(column, j + 1)) * rows[i][j]
                    for i, j in cells
                ]
            )

        return t.Eq(select_entry(left), select_entry(right))


def expand_determinant(node: Node, sizes: Collection[Symbol]) -> Term | None:
    """Return the typed `node` with det taken into its operand, if it is the determinant of a square matrix.

    A scalar factor is taken out only if the order is in terms of `sizes`, and so was not made up.
    """
    if not (isinstance(node, t.Apply) and node.head.name == DETERMINANT.name) or node.inputs[0].is_scalar:
        return None
    order, columns = node.inputs[0].shape
    has_order = all(symbol in sizes for symbol in order.free)

    def expand_matrix(matrix: Term) -> Term:
        match matrix:
            case t.Identity():
                return t.ONE
            case t.Transpose(body):
                return expand_matrix(body)
            case t.Inverse(body):
                return 1 / expand_matrix(body)
            case t.Pow(body, t.Number(int(power))) if power > 0:
                return expand_matrix(body) ** power
            case t.Neg(body) if has_order:
                return t.Number(-1) ** order * expand_matrix(body)
            case t.Div(body, divisor) if has_order:
                return expand_matrix(body) / divisor**order
            case t.Mul(factors) if all(
                has_order if f.is_scalar else f.shape == matrix.shape for f in factors
            ):
                return multiply_terms([f**order if f.is_scalar else expand_matrix(f) for f in factors])
        return node.head(matrix)

    value = expand_matrix(node.inputs[0]) if order is columns else node
    return None if value is node else value
