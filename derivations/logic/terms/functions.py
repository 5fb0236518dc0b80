"""Scalar functions, reductions over an index, and anonymous functions."""

from functools import cached_property
from typing import ClassVar

from derivations.logic.terms.core import IllFormedError, Node, Shape, Statement, Symbol, Term, require_index


class Exp(Term):
    body: Term


class Log(Term):
    """The natural logarithm. Where its side condition fails, its value is log |body|."""

    body: Term


class Sqrt(Term):
    """The square root. Where its side condition fails, its value is √|body|."""

    body: Term


class Abs(Term):
    """The absolute value of the scalar `body`.

    Write `Abs(body)`.
    """

    body: Term


class Greater(Term):
    """The maximum of two scalars.

    Write `Greater(left, right)`.
    """

    left: Term
    right: Term


class Lesser(Term):
    """The minimum of two scalars.

    Write `Lesser(left, right)`.
    """

    left: Term
    right: Term


class Indicator(Term):
    """1 at the outcomes where a relation, or a conjunction of relations, holds, and 0 elsewhere.

    Write `Indicator(event)`.
    """

    event: Statement

    def validate(self) -> None:
        self.event.require_event()


class IndexedOperator(Term):
    """A reduction of `body` over the values of the index `var` that satisfy `where`."""

    body: Term
    var: Symbol
    where: Statement | None = None
    scoped_fields: ClassVar[tuple[str, ...]] = ("body", "where")

    def validate(self) -> None:
        require_index(self.var)
        if self.where is not None:
            self.where.require_event()
        super().validate()


class Summation(IndexedOperator):
    @cached_property
    def shape(self) -> Shape:
        return self.body.shape


class Product(IndexedOperator):
    pass


class Maximum(IndexedOperator):
    """The largest value of `body` over the range of the index `var`.

    Write `Maximum(body, var)`.
    """

    def validate(self) -> None:
        if self.where is not None:
            raise IllFormedError(f"Maximum does not support a filter, got where={self.where!r}")
        super().validate()


class Lambda(Node):
    """An anonymous function: the value of a family or function symbol in a substitution or a model.

    Write `Lambda(over, body)`. `over` is a tuple of symbols.
    """

    over: tuple[Symbol, ...]
    body: Term
    scoped_fields: ClassVar[tuple[str, ...]] = ("body",)
