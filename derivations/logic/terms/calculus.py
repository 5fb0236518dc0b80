"""Derivatives, integrals and limits. Functions are assumed piecewise smooth, and integrals finite."""

from typing import ClassVar, Literal

from derivations.logic.terms.core import (
    ONE,
    IllFormedError,
    Statement,
    Symbol,
    Term,
    get_common_shape,
    get_min_size,
    require_applied,
    require_scalars,
)

type LimitTarget = Literal["infinity", "zero"]
"""The point at which a limit is taken. Zero is approached from above."""


class CalculusOperator(Term):
    body: Term
    var: Symbol
    scoped_fields: ClassVar[tuple[str, ...]] = ("body",)

    def validate(self) -> None:
        require_variable(self.var, real=not isinstance(self, Limit))
        super().validate()


class Derivative(CalculusOperator):
    """The `order`-th derivative of `body` in `var`, from the right, evaluated at `var` = `at`."""

    at: Term
    order: Term = ONE

    def validate(self) -> None:
        get_min_size(self.order)
        super().validate()


class Integral(CalculusOperator):
    lower: Term
    upper: Term


class Limit(CalculusOperator):
    """The limit of `body`, if it exists. `Tends` states that it exists.

    Write `Limit(body, var, towards="infinity")`.
    """

    towards: LimitTarget = "infinity"

    def validate(self) -> None:
        require_limit_variable(self.var, self.towards)
        super().validate()


class Continuous(Statement):
    """`body` is continuous for `var` in [lower, upper].

    If `piecewise`, it may have finitely many jumps, and is right-continuous at each.

    Write `Continuous(body, var, lower, upper, piecewise=False)`.
    """

    body: Term
    var: Symbol
    lower: Term
    upper: Term
    piecewise: bool = False
    scoped_fields: ClassVar[tuple[str, ...]] = ("body",)

    def validate(self) -> None:
        require_variable(self.var)
        require_applied(*self.children)
        require_scalars("Continuous", *self.children)
        super().validate()


class Tends(Statement):
    """`body` converges to `value` as `var` tends to infinity, or to zero from above.

    Write `Tends(body, var, towards, value)`. `towards` is "infinity" or "zero".
    """

    body: Term
    var: Symbol
    towards: LimitTarget
    value: Term
    scoped_fields: ClassVar[tuple[str, ...]] = ("body",)

    def validate(self) -> None:
        require_limit_variable(self.var, self.towards)
        require_applied(*self.children)
        get_common_shape(self.body, self.value)
        super().validate()


def require_variable(symbol: Symbol, *, real: bool = True) -> None:
    if symbol.random or symbol.arity or not symbol.is_scalar or (real and symbol.values is not None):
        raise IllFormedError(f"{symbol.name} is not a non-random real scalar variable")


def require_limit_variable(var: Symbol, towards: LimitTarget) -> None:
    require_variable(var, real=False)
    if towards not in ("infinity", "zero"):
        raise IllFormedError(f"towards must be 'infinity' or 'zero', got {towards!r}")
    if var.values is not None and (var.values.last is not None or towards != "infinity"):
        raise IllFormedError(f"the integer {var.name} cannot tend to {towards}")
