"""The exceptions of the proof search."""

from collections.abc import Callable

from derivations.logic.kernel import RuleApplicationError, Theorem
from derivations.logic.terms import IllFormedError, Statement, Term


class NotProvedError(Exception):
    """No proof was found. The goal may still be true.

    Attributes:
        remainder: Left minus right after reduction by the known facts, if the search reached that stage.
        condition: The side condition or premise that could not be proved, if that is the cause.
    """

    def __init__(
        self,
        message: str = "no proof was found",
        remainder: Term | None = None,
        condition: Statement | None = None,
    ):
        super().__init__(message)
        self.remainder = remainder
        self.condition = condition


class BudgetExhaustedError(Exception):
    """The row budget is exhausted. Unlike `RECOVERABLE_ERRORS`, this aborts all remaining attempts."""


RECOVERABLE_ERRORS = (NotProvedError, RuleApplicationError, IllFormedError)


def try_in_order(*attempts: Callable[[], Theorem]) -> Theorem:
    """Return the result of the first of `attempts` that succeeds. If all fail, raise the first error."""
    errors = []
    for attempt in attempts:
        try:
            return attempt()
        except RECOVERABLE_ERRORS as error:
            errors.append(error)
    raise errors[0] if errors else NotProvedError()
