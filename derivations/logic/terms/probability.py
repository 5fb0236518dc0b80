"""Moments, probabilities, and statements about distributions."""

from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from derivations.logic.terms.core import (
    ONE,
    SCALAR,
    IllFormedError,
    Node,
    Shape,
    Statement,
    Symbol,
    Term,
    require_applied,
    require_index,
)

type Conditioning = tuple[Term | Joint | Statement, ...]
"""The conditioning set of a moment: terms whose values are observed, and events that hold."""


class Joint(Node):
    """The random vector of `members` at all values of the indices `over`.

    Write `Joint(members, over=())`. Both are tuples.
    """

    members: tuple[Term, ...]
    over: tuple[Symbol, ...] = ()
    scoped_fields: ClassVar[tuple[str, ...]] = ("members",)

    def validate(self) -> None:
        require_index(*self.over)
        require_applied(*self.members)
        super().validate()


class MomentOperator(Term):
    """The base of E, Var, Cov and Pr. All moments are assumed finite."""

    if TYPE_CHECKING:
        given: ClassVar[Conditioning]

    @cached_property
    def is_random(self) -> bool:
        return any(isinstance(condition, Term | Joint) and condition.is_random for condition in self.given)

    def validate(self) -> None:
        for condition in self.given:
            if not isinstance(condition, Term | Joint):
                condition.require_event()
        super().validate()


class Expectation(MomentOperator):
    body: Term
    given: Conditioning = ()  # type: ignore[misc]

    @cached_property
    def shape(self) -> Shape:
        return self.body.shape


class Covariance(MomentOperator):
    """E[(left − E left)(right − E right)ᵀ], for scalars or column vectors."""

    left: Term
    right: Term
    given: Conditioning = ()  # type: ignore[misc]

    @cached_property
    def shape(self) -> Shape:
        if self.left.shape[1] is not ONE or self.right.shape[1] is not ONE:
            raise IllFormedError(
                f"Var and Cov take scalars or column vectors, got {self.left!r}, {self.right!r}"
            )
        return self.left.shape[0], self.right.shape[0]


class Variance(MomentOperator):
    body: Term
    given: Conditioning = ()  # type: ignore[misc]

    @cached_property
    def shape(self) -> Shape:
        return Covariance(self.body, self.body).shape


class Probability(MomentOperator):
    event: Statement
    given: Conditioning = ()  # type: ignore[misc]

    @cached_property
    def shape(self) -> Shape:
        self.event.require_event()
        return SCALAR


class Each(Node):
    """One part of an `Independent` statement for each value of the index `var`.

    Write `Each(member, var)`.
    """

    member: Term | Joint
    var: Symbol
    scoped_fields: ClassVar[tuple[str, ...]] = ("member",)

    def validate(self) -> None:
        require_index(self.var)
        require_applied(self.member)
        super().validate()


class Independent(Statement):
    """The parts are mutually independent."""

    parts: tuple[Term | Joint | Each, ...]

    def validate(self) -> None:
        require_applied(*self.parts)


class SameLaw(Statement):
    """`left` and `right` have the same joint distribution.

    Write `SameLaw(left, right)`. Both are tuples of terms.
    """

    left: tuple[Term, ...]
    right: tuple[Term, ...]

    def validate(self) -> None:
        require_applied(*self.children)
        if [term.shape for term in self.left] != [term.shape for term in self.right]:
            raise IllFormedError(
                f"left={self.left!r} and right={self.right!r} must match in length and shapes"
            )
