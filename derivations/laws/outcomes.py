"""The settings of a law's run, the exceptions that end one attempt, and the verdict of the run."""

import math
from dataclasses import dataclass
from typing import Literal

from derivations.laws.catalogue import LawEntry
from derivations.laws.problems import Problem

Status = Literal["held", "broken", "refused", "skipped"]


class PropertyViolation(Exception):
    """The estimator returned a wrong value of `quantity`. `magnitude` gives the smallest failing scale."""

    status: Status = "broken"

    def __init__(self, quantity: str, expected: str, actual: str) -> None:
        self.quantity, self.expected, self.actual, self.magnitude = quantity, expected, actual, ""

    def __str__(self) -> str:
        return f"{self.quantity}: expected {self.expected}, got {self.actual}"


class MalformedOutput(PropertyViolation):
    """The output has the wrong shape or type, or is not finite."""


class EstimatorRaised(Exception):
    """The estimator raised an exception, exited or timed out on a valid input."""

    status: Status = "refused"


class LawSkipped(Exception):
    """The law does not apply, for example because the estimator lacks an optional method."""

    status: Status = "skipped"


class UndecidedProblem(Exception):
    """Ties or limits leave the problem without a unique expected value, so it is discarded."""


class DeadlineExceeded(Exception):
    """The law's time budget ran out during an attempt."""


@dataclass(frozen=True)
class LawSettings:
    """The input count of a typical law, its `seed` (None: random), and time budgets to search and shrink."""

    examples: int = 25
    seed: int | None = 0
    seconds: float = math.inf
    shrink_seconds: float = 1.0


@dataclass(frozen=True)
class LawVerdict:
    """The result of running `law`, which held on `tried` inputs.

    `cause` is the failure or the reason for skipping, and `problem` the smallest failing input found.
    `notes` describe conventions and behaviour at extreme magnitudes, which are not faults.
    """

    law: LawEntry
    tried: int = 0
    cause: PropertyViolation | EstimatorRaised | LawSkipped | None = None
    problem: Problem | None = None
    notes: tuple[str, ...] = ()

    @property
    def status(self) -> Status:
        return self.cause.status if self.cause else "held"
