"""The error raised for a proof step that fails."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from derivations.logic.models import Counterexample, refute
from derivations.logic.search import NotProvedError
from derivations.logic.search.remainder_format import simplify_for_display
from derivations.logic.terms import Statement, Term


@dataclass(eq=False)
class ProofError(Exception):
    """The step at `file` and `line` did not derive `claim` from `premises`, for the reason in `cause`."""

    file: str
    line: int
    claim: Statement | None
    cause: NotProvedError
    premises: Sequence[Statement] = ()

    @property
    def remainder(self) -> Term | None:
        """The part of left minus right that the search could not cancel, or None."""
        return None if self.cause.remainder is None else simplify_for_display(self.cause.remainder)

    @cached_property
    def counterexample(self) -> Counterexample | None:
        """A model in which `premises` hold and the step fails, or None if none was found."""
        claim = self.claim if self.cause.condition is None else self.cause.condition
        return None if claim is None else refute(claim, self.premises).counterexample

    def __str__(self) -> str:
        lines = [f"{self.file}:{self.line}: not proved" + ("" if self.claim is None else f": {self.claim!r}")]
        if self.cause.condition is not None:
            lines.append(f"{self.cause}: {simplify_for_display(self.cause.condition)!r}")
        elif self.remainder is not None:
            lines.append(f"what remains of left minus right: {self.remainder!r}")
        else:
            lines.append(str(self.cause))
        if self.counterexample is not None:
            lines.append(f"counterexample, meeting all that the step cites: {self.counterexample.text}")
        elif self.claim is not None:
            lines.append("no counterexample was found: try a smaller step, or cite more")
        return "\n  ".join(lines)
