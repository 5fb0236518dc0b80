"""Evaluation errors, and the step budget that bounds every evaluation."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf


class EvaluationError(Exception):
    """A term or a statement cannot be evaluated exactly."""


class UndefinedError(EvaluationError):
    """A value is undefined: a zero denominator, a singular inverse, the logarithm of a negative number."""


class UndecidableError(EvaluationError):
    """A value may exist, but the evaluator cannot compute it."""


class SignUndecidable(UndecidableError):
    """A number's enclosure contains 0 and is narrower than 1e-60, but it does not cancel symbolically."""


class WorkLimitError(EvaluationError):
    """The step budget is exhausted."""


class StepBudget:
    """A limit on evaluation steps. Unlike a timeout, it gives the same result on every machine."""

    remaining: float = inf

    def spend(self, steps: int) -> None:
        self.remaining -= steps
        if self.remaining < 0:
            raise WorkLimitError("the term takes too much work to evaluate: the step budget is exhausted")

    @contextmanager
    def limit_steps(self, max_steps: float) -> Iterator[None]:
        reserved = max(self.remaining - max_steps, 0)
        self.remaining = min(self.remaining, max_steps)
        try:
            yield
        finally:
            self.remaining = inf if reserved == inf else self.remaining + reserved

    @contextmanager
    def replace_limit(self, max_steps: float) -> Iterator[None]:
        """Give the block `max_steps` of its own, which the enclosing limit is not charged for."""
        previous, self.remaining = self.remaining, max_steps
        try:
            yield
        finally:
            self.remaining = previous


budget = StepBudget()
