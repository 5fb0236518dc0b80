"""What is known while the links of a chain are decided."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from derivations.logic import terms as t
from derivations.logic.decision.claims import Statements
from derivations.logic.terms import Statement
from derivations.notes.decide.context import Context, Outcome
from derivations.notes.decide.judge import Judge
from derivations.notes.decide.statements import Position
from derivations.notes.diagnostics import Code, FormulaError
from derivations.notes.elaborate.operators import Elaborator
from derivations.notes.elaborate.readings import Reading, elaborate_readings
from derivations.notes.infer.problems import Fact
from derivations.notes.limits import MAX_SECONDS, StepTimeout, limit_time
from derivations.notes.segment.chains import Chain
from derivations.notes.segment.roles import Role
from derivations.notes.symbols import (
    Key,
)


def guard_outcome(decide: Callable[[], Outcome]) -> Outcome:
    """Return the outcome of `decide`. An error or a timeout makes only this step `unread`."""
    try:
        with limit_time():
            return decide()
    except FormulaError as error:
        return Outcome("unread", error.diagnostic)
    except t.IllFormedError as error:
        return Outcome("unread", Code.ILL_FORMED(reason=error))
    except RecursionError:
        return Outcome("unread", Code.SIZE_LIMIT(limit=100, unit="levels of nesting"))
    except StepTimeout:
        return Outcome("unread", Code.SIZE_LIMIT(limit=MAX_SECONDS, unit="seconds of work"))
    except Exception as error:
        return Outcome("unread", Code.INTERNAL_ERROR(error=f"{type(error).__name__}: {error}"))


@dataclass(eq=False)
class DecidedLink:
    """One relation sign and its outcome. `previous` is the row of the same solution that it follows from."""

    offset: int
    outcome: Outcome
    reading: Reading | None = None
    is_approximate: bool = False
    previous: DecidedLink | None = None
    meaning: Statement | None = None


class Row(NamedTuple):
    """What the last chain states, for the next to follow from.

    Attributes:
        is_grounded: Whether it is, or was derived from, an equation that a solution starts from.
        may_start: Whether it may be such an equation, if the next row follows from it.
    """

    facts: tuple[Fact, ...]
    link: DecidedLink
    formula_offset: int
    is_grounded: bool
    may_start: bool


@dataclass
class SectionState:
    """Attributes:
    owned: The names that the comment speaks of.
    outside_names: The names that the section writes outside every arg max and arg min.
    equations: The rows of the solutions so far in this part.
    claims: The outlines of the statements that await their proof.
    last_side: The right side of the last chain, which "set it to zero" refers to.
    """

    judge: Judge
    context: Context
    owned: frozenset[Key]
    locate_line: Callable[[int], int]
    outside_names: frozenset[str]
    row: Row | None = None
    equations: list[Fact] = field(default_factory=list)
    claims: set[object] = field(default_factory=set)
    last_side: t.Term | None = None


@dataclass
class ChainState:
    """One `chain` while its links are decided.

    Attributes:
        is_continued: Whether an arrow leads from it to a further relation.
        is_system: Whether its sentence speaks of several equations.
        is_silent_on: Tells whether the prose introduces some names and says nothing of their distribution.
    """

    state: SectionState
    chain: Chain
    role: Role
    position: Position
    formula_offset: int
    is_continued: bool = False
    is_system: bool = False
    is_silent_on: Callable[[set[Key]], bool] = lambda _: False
    links: list[DecidedLink] = field(default_factory=list)
    conditions: Statements = ()
    open_facts: list[Fact] = field(default_factory=list)
    premises: tuple[Fact, ...] = ()
    is_grounded: bool = False

    def read_link(self, index: int, left_index: int | None = None) -> list[Reading]:
        chain = self.chain
        left, sign, right = (
            chain.sides[index if left_index is None else left_index],
            chain.signs[index].text,
            chain.sides[index + 1],
        )

        def build_claim(elaborator: Elaborator) -> Statement:
            if sign != r"\to":
                return elaborator.elaborate_link(left, "=" if sign == r"\approx" else sign, right)
            body, value = elaborator.elaborate_term(left), elaborator.elaborate_term(right)
            if t.size("n") not in body.free or t.size("n") in value.free:
                raise FormulaError(Code.UNSUPPORTED_RELATION(text="→"))
            elaborator.add_doubt(Code.GUESSED_RANGE(name="the limit"))
            return t.Eq(t.Limit(body, t.size("n")), value)

        return elaborate_readings(self.position.table, chain.sides, chain.guards, build_claim)

    def _get_row(self) -> Row | None:
        """Return the row that this chain may follow from."""
        row = self.state.row
        if row is None or self.chain.is_resumed or self.chain.is_aside or self.role is Role.CLAIM:
            return None
        return row if self.chain.arrow or row.facts else None
