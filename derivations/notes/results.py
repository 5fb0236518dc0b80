"""What a check finds, as the plain data that every report is made from."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from derivations.logic.printing import format_latex, format_unicode
from derivations.logic.terms import Node
from derivations.notes.source import Location
from derivations.notes.symbols import prepare_for_display

type Verdict = Literal["proved", "given", "conditional", "tested", "unread", "needs", "refuted"]
type GoalStatus = Literal["reached", "unconfirmed", "not reached"]
VERDICTS: tuple[Verdict, ...] = ("proved", "given", "conditional", "tested", "unread", "needs", "refuted")
ACCUSING = ("refuted", "needs")
UNSETTLED = ("conditional", "tested", "unread", "unconfirmed")


class FormulaText(NamedTuple):
    latex: str
    text: str

    @classmethod
    def from_node(cls, node: Node) -> FormulaText:
        shown = prepare_for_display(node)
        return cls(format_latex(shown), format_unicode(shown))


class MissingAssumption(NamedTuple):
    """An assumption in words and, if it can be one, as a line of an `assume` comment."""

    words: str
    line: str


class Citation(NamedTuple):
    """A hypothesis or definition, and the sentence or comment line that states it, if there is one."""

    formula: FormulaText
    sentence: str
    location: Location | None


@dataclass
class StepResult:
    """The verdict on one step.

    Attributes:
        location: That of its relation sign.
        source: That line, as written.
        code: The identifier of the diagnostic that gives `message`.
        read_as: How it was understood, if it was.
        conditions: What was taken to hold for it to make sense, such as a denominator that is not zero.
        hypotheses: The hypotheses and definitions that its proof uses.
        fixed: The undeclared names that were taken as fixed. Likewise `scalars`, in a step with matrices.
        counterexample: The values, the joint distribution of what is random, and both sides' values there.
        model_count: In how many exact models a tested step held.
    """

    verdict: Verdict
    location: Location
    source: str
    message: str = ""
    code: str = ""
    read_as: FormulaText | None = None
    conditions: list[FormulaText] = field(default_factory=list)
    hypotheses: list[Citation] = field(default_factory=list)
    fixed: list[str] = field(default_factory=list)
    scalars: list[str] = field(default_factory=list)
    counterexample: dict[str, Any] | None = None
    hint: str = ""
    needs: list[MissingAssumption] = field(default_factory=list)
    model_count: int = 0

    @property
    def line(self) -> int:
        return self.location.line

    @property
    def cell(self) -> int | None:
        return self.location.cell


class GoalResult(NamedTuple):
    claim: FormulaText
    status: GoalStatus
    message: str


class SkippedInput(NamedTuple):
    """A file or a part of one that was not checked. With `may_hold_maths`, the result is not settled."""

    path: str
    line: int | None
    reason: str
    may_hold_maths: bool = True


@dataclass
class FileResult:
    """One document. With an `error`, it could not be checked, or not all of it.

    Attributes:
        assumptions: The hypotheses that its comments, its prose or an exercise put in force.
        draft: An `assume` comment that states what its conditional steps assume.
    """

    path: str
    steps: list[StepResult] = field(default_factory=list)
    goals: list[GoalResult] = field(default_factory=list)
    assumptions: list[Citation] = field(default_factory=list)
    skipped: list[SkippedInput] = field(default_factory=list)
    draft: str = ""
    error: str = ""

    @property
    def status(self) -> int:
        """The exit status that this document calls for."""
        outcomes = {*(step.verdict for step in self.steps), *(goal.status for goal in self.goals)}
        if self.error:
            return 2
        if outcomes & {*ACCUSING, "not reached"}:
            return 1
        return 3 if not outcomes.isdisjoint(UNSETTLED) or self.skipped or not self.steps else 0


@dataclass
class RunResult:
    """The documents of one run, and the files in its directories that are not notes."""

    files: list[FileResult]
    skipped: list[SkippedInput] = field(default_factory=list)

    @property
    def steps(self) -> list[StepResult]:
        return [step for file in self.files for step in file.steps]

    @property
    def status(self) -> int:
        """0 if all is proved or given, 1 if a step is wrong, 2 if a file is unusable, and otherwise 3."""
        statuses = [
            *(file.status for file in self.files),
            *(3 for item in self.skipped if item.may_hold_maths),
        ]
        return min(statuses, key=(2, 1, 3, 0).index, default=3)


def count_verdicts(steps: list[StepResult]) -> dict[Verdict, int]:
    counts = Counter(step.verdict for step in steps)
    return {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]}
