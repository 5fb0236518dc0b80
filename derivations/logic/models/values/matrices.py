"""Matrices of exact values. A 1 × 1 matrix is always represented by its scalar entry."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from derivations.logic.models.values.errors import UndefinedError, budget
from derivations.logic.models.values.scalars import ONE, ZERO, Scalar, reciprocal, sign

type Value = Any
"""A scalar or a `Matrix`."""
type Rows = tuple[tuple[Scalar, ...], ...]


class Matrix(NamedTuple):
    rows: Rows


def build_matrix(rows: Iterable[Iterable[Scalar]]) -> Value:
    table = tuple(map(tuple, rows))
    return table[0][0] if len(table) == len(table[0]) == 1 else Matrix(table)


def tabulate(height: int, width: int, get_entry: Callable[[int, int], Scalar]) -> Value:
    """Return the `height` × `width` matrix of `get_entry(row, column)`, with 1-based indices."""
    budget.spend(height * width)
    return build_matrix([get_entry(r, c) for c in range(1, width + 1)] for r in range(1, height + 1))


def get_rows(value: Value) -> Rows:
    return value.rows if type(value) is Matrix else ((value,),)


def get_entries(value: Value) -> list[Scalar]:
    return [entry for row in value.rows for entry in row] if type(value) is Matrix else [value]


def replace_entries(template: Value, values: Iterable[Scalar]) -> Value:
    """Return a matrix with the shape of `template` and the entries `values`, in row-major order."""
    iterator = iter(values)
    return build_matrix([next(iterator) for _ in row] for row in get_rows(template))


def map_entries(function: Callable[[Scalar], Scalar], value: Value) -> Value:
    if type(value) is not Matrix:
        return function(value)
    budget.spend(len(value.rows) * len(value.rows[0]))
    return Matrix(tuple([tuple(map(function, row)) for row in value.rows]))


def add(left: Value, right: Value) -> Value:
    """Return `left + right`. A scalar added to a matrix must be 0, which has every shape."""
    if type(left) is not Matrix:
        return right if type(right) is Matrix else left + right
    if type(right) is not Matrix:
        return left
    budget.spend(len(left.rows) * len(left.rows[0]))
    pairs = zip(left.rows, right.rows, strict=True)
    return Matrix(tuple([tuple([a + b for a, b in zip(*pair, strict=True)]) for pair in pairs]))


def negate(value: Value) -> Value:
    return map_entries(lambda entry: -entry, value)


def subtract(left: Value, right: Value) -> Value:
    return add(left, negate(right))


def multiply(left: Value, right: Value) -> Value:
    if type(left) is not Matrix:
        return map_entries(lambda entry: left * entry, right) if type(right) is Matrix else left * right
    if type(right) is not Matrix:
        return multiply(right, left)
    columns = list(zip(*right.rows, strict=True))
    budget.spend(len(left.rows) * len(columns) * len(right.rows))
    return build_matrix([dot(row, column) for column in columns] for row in left.rows)


def dot(left: Iterable[Scalar], right: Iterable[Scalar]) -> Scalar:
    return sum([a * b for a, b in zip(left, right, strict=True)], ZERO)


def transpose(value: Value) -> Value:
    return build_matrix(zip(*get_rows(value), strict=True))


def inverse(value: Value) -> Value:
    size = len(get_rows(value))
    try:
        return solve(value, tabulate(size, size, lambda r, c: ONE if r == c else ZERO))
    except UndefinedError:
        raise UndefinedError("a matrix has no inverse") from None


def solve(matrix: Value, target: Value) -> Value:
    """Return an X with `matrix` · X = `target`, by Gauss-Jordan elimination. Free variables are set to 0."""
    rows = [[*a, *b] for a, b in zip(get_rows(matrix), get_rows(target), strict=True)]
    width = len(get_rows(matrix)[0])
    budget.spend(len(rows) * len(rows[0]) * width)
    pivots: list[int] = []
    for column in range(width):
        k = len(pivots)
        pivot = next((r for r in range(k, len(rows)) if sign(rows[r][column])), None)
        if pivot is not None:
            rows[k], rows[pivot] = rows[pivot], rows[k]
            scale = reciprocal(rows[k][column])
            rows[k] = [entry * scale for entry in rows[k]]
            for r, row in enumerate(rows):
                if r != k and row[column]:
                    rows[r] = [a - row[column] * b for a, b in zip(row, rows[k], strict=True)]
            pivots.append(column)
    if any(sign(entry) for row in rows[len(pivots) :] for entry in row[width:]):
        raise UndefinedError("a system of equations has no solution")
    zeros = [ZERO] * (len(rows[0]) - width)
    return build_matrix(rows[pivots.index(c)][width:] if c in pivots else zeros for c in range(width))
