"""The search schedule: small models that are easy to verify first, then larger and less symmetric ones."""

from collections.abc import Sequence
from hashlib import blake2s
from typing import Literal, NamedTuple

from derivations.logic.models.values.scalars import Scalar, parse_rationals

Coupling = Literal["joint", "identical", "iid", "exchangeable"]
"""The dependence between variables that need equal moments or distributions, but not independence.

`joint`: separate tables on one source. `identical`: one variable. `iid`: one table on separate sources.
`exchangeable`: one table on a shared source and a separate source per variable.
"""


BINARY = parse_rationals("0 1")
TINY = parse_rationals("1 1 1 -1 -1 0 2")
DISTINCT = parse_rationals("1 2 3 -1")
SMALL = parse_rationals("1 1 2 2 3 -1 -2 0")
WIDE = parse_rationals("1 2 3 4 5 7 -1 -2 -3 -4 0")
FRACTIONS = parse_rationals("1/2 1/3 2/3 1/4 3/4 1/10 3/2 -1/2 -1/3 1 2")
EXTREMES = parse_rationals("10 -10 20 1/10 -1/10 1/20 1 0 -1 5")


class ScheduleStage(NamedTuple):
    size: int
    """The maximum value of a size symbol."""
    outcome_count: int
    """The number of outcomes of a source of randomness."""
    is_skewed: bool
    numbers: tuple[Scalar, ...]
    coupling: Coupling
    size_order: Literal["equal", "descending", "ascending"]
    """Whether n = p, n > p or n < p."""


STAGES = [
    ScheduleStage(1, 2, False, TINY, "identical", "equal"),
    ScheduleStage(1, 2, False, TINY, "iid", "equal"),
    ScheduleStage(2, 2, False, TINY, "identical", "equal"),
    ScheduleStage(2, 2, False, DISTINCT, "iid", "descending"),
    ScheduleStage(2, 2, False, TINY, "joint", "equal"),
    ScheduleStage(2, 2, False, BINARY, "joint", "descending"),
    ScheduleStage(2, 2, False, TINY, "exchangeable", "ascending"),
    ScheduleStage(2, 3, False, SMALL, "joint", "descending"),
    ScheduleStage(2, 3, False, TINY, "iid", "equal"),
    ScheduleStage(2, 3, True, SMALL, "exchangeable", "ascending"),
    ScheduleStage(2, 3, True, SMALL, "joint", "equal"),
    ScheduleStage(3, 2, False, SMALL, "identical", "descending"),
    ScheduleStage(3, 4, False, SMALL, "joint", "equal"),
    ScheduleStage(3, 3, False, SMALL, "iid", "ascending"),
    ScheduleStage(3, 3, True, FRACTIONS, "exchangeable", "descending"),
    ScheduleStage(3, 3, True, FRACTIONS, "joint", "ascending"),
    ScheduleStage(3, 4, True, BINARY, "iid", "descending"),
    ScheduleStage(2, 5, True, EXTREMES, "joint", "descending"),
    ScheduleStage(2, 4, True, EXTREMES, "exchangeable", "equal"),
    ScheduleStage(3, 6, True, WIDE, "joint", "descending"),
    ScheduleStage(3, 4, True, WIDE, "exchangeable", "equal"),
    ScheduleStage(4, 3, True, WIDE, "iid", "descending"),
    ScheduleStage(4, 3, True, WIDE, "exchangeable", "ascending"),
    ScheduleStage(5, 4, True, SMALL, "iid", "descending"),
]
SMALL_STAGE_COUNT, INTEGER_STAGE_COUNT = 9, 14
"""The number of leading stages with very small models, and the number with integer values only."""
SIMPLE_STAGES = (0, 2, 3)
"""The stages in which a random variable is ±1 if possible, and a function has one piece."""
RETRY_SETTINGS = [("iid", "descending"), ("joint", "ascending"), ("exchangeable", "equal")]
"""The coupling and the size order of each retry of a stage."""


class AttemptPlan:
    """The parameters of attempt number `attempt` at index `position` of the schedule."""

    def __init__(self, position: int, attempt: int) -> None:
        self.stage, self.seed = position % len(STAGES), 100 * position + attempt
        stage = STAGES[self.stage]
        self.size, self.outcome_count, self.is_skewed, self.numbers = stage[:4]
        self.coupling, self.size_order = RETRY_SETTINGS[attempt - 1] if attempt else stage[4:]
        self.uses_fair_signs = position in SIMPLE_STAGES and not attempt
        self.inverts_functions = attempt == 2
        self.seeks_zeros = self.stage % 6 == 1 and not attempt
        self.attempt = attempt
        self.allows_irrationals = attempt == len(RETRY_SETTINGS)

    def choose_option[T](self, options: Sequence[T], *labels: object) -> T:
        """Return one of `options`, chosen by a hash of `seed` and `labels`, so call order has no effect."""
        digest = blake2s(f"{self.seed} {labels}".encode(), digest_size=4).digest()
        return options[int.from_bytes(digest) % len(options)]

    def choose_bool(self, *labels: object) -> bool:
        return self.choose_option((False, True), *labels)
