"""The error that a kernel rule raises."""


class RuleApplicationError(Exception):
    """A precondition of a rule failed. This does not imply that the statement is false."""


def require(condition: object, message: str) -> None:
    """Raise `RuleApplicationError` with `message` unless `condition` is true."""
    if not condition:
        raise RuleApplicationError(message)
