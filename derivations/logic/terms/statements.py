"""Implication, quantifiers and invertibility."""

from typing import ClassVar

from derivations.logic.terms.core import Statement, Symbol, Term, get_square_shape


class Implies(Statement):
    """If `premise` holds, then `conclusion` holds.

    Write `Implies(premise, conclusion)`.
    """

    premise: Statement
    conclusion: Statement


class Quantified(Statement):
    """`var` ranges over `var.values` or else all values of its shape, which are random if `var` is."""

    var: Symbol
    body: Statement
    scoped_fields: ClassVar[tuple[str, ...]] = ("body",)


class ForAll(Quantified):
    pass


class Exists(Quantified):
    pass


class Invertible(Statement):
    """The square `matrix` has an inverse. `Inverse(matrix)` needs this as a hypothesis or a step.

    Write `Invertible(matrix)`.
    """

    matrix: Term

    def validate(self) -> None:
        get_square_shape(self.matrix)
