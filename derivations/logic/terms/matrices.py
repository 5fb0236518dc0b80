"""Matrix constructors and matrix functions."""

from functools import cached_property
from typing import ClassVar

from derivations.logic.terms.core import (
    ONE,
    SCALAR,
    IllFormedError,
    Shape,
    Symbol,
    Term,
    get_square_shape,
    require_index,
)


class Table(Term):
    """The matrix whose entries are `body`. `over` is a row index and, except for a vector, a column index.

    Write `Table(body, over)`. `over` is a tuple.
    """

    body: Term
    over: tuple[Symbol, ...]
    scoped_fields: ClassVar[tuple[str, ...]] = ("body",)

    @cached_property
    def shape(self) -> Shape:
        require_index(*self.over)
        sizes = [var.values.last for var in self.over if var.values and var.values.first == 1]
        if not self.body.is_scalar or len(sizes) != len(self.over) or len(sizes) not in (1, 2):
            raise IllFormedError(
                f"expected a scalar over 1 or 2 indices from 1, got {self.body!r} over {self.over}"
            )
        rows, columns, *_ = [*sizes, ONE]
        assert rows is not None and columns is not None
        return rows, columns


class Identity(Term):
    """The `size` × `size` identity matrix.

    Write `Identity(size)`.
    """

    size: Term

    @cached_property
    def shape(self) -> Shape:
        return Symbol("I", rows=self.size, columns=self.size).shape


class Ones(Term):
    """A column of ones.

    Write `Ones(size)`.
    """

    size: Term

    @cached_property
    def shape(self) -> Shape:
        return Symbol("1", rows=self.size).shape


class Inverse(Term):
    """The inverse of a square matrix. If `body` is singular, its value is the zero matrix.

    Write `Inverse(body)`.
    """

    body: Term

    @cached_property
    def shape(self) -> Shape:
        return get_square_shape(self.body)


class Trace(Term):
    """The trace of the square matrix `body`.

    Write `Trace(body)`.
    """

    body: Term

    @cached_property
    def shape(self) -> Shape:
        get_square_shape(self.body)
        return SCALAR


class Norm(Term):
    """The Frobenius norm, which for a vector is the Euclidean norm.

    Write `Norm(body)`.
    """

    body: Term

    @property
    def shape(self) -> Shape:
        return SCALAR
