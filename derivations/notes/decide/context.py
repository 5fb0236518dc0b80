"""What is known at one point of a section, and the outcome of judging one step there."""

from dataclasses import dataclass, field, replace

from derivations.logic.decision.assumptions import Assumption
from derivations.logic.decision.claims import GoalProof, Statements
from derivations.logic.decision.repairs import Repair
from derivations.logic.models import Counterexample
from derivations.logic.terms import Statement
from derivations.notes.diagnostics import Diagnostic
from derivations.notes.elaborate.definitions import Definition, Definitions
from derivations.notes.elaborate.readings import Reading
from derivations.notes.infer.problems import Fact, Problem
from derivations.notes.results import Verdict
from derivations.notes.symbols import Key


@dataclass(frozen=True)
class Context:
    """Attributes:
    facts: What the notes assume, and their lemmas: what they state without its being proved.
    stated_values: The lemmas that give a name a value. They take the place of its definition.
    unread: The names whose definition could not be read.
    ambiguous: Those of them whose definition has several readings.
    doubts: Why no step here may be called wrong, such as an assumption that was not read.
    problems: The problems built in this context so far. A modified copy starts without any.
    """

    definitions: Definitions = field(default_factory=Definitions)
    facts: tuple[Fact, ...] = ()
    stated_values: tuple[Definition, ...] = ()
    unread: frozenset[Key] = frozenset()
    ambiguous: frozenset[Key] = frozenset()
    doubts: tuple[Diagnostic, ...] = ()
    problems: dict[object, Problem] = field(default_factory=dict, init=False, compare=False, repr=False)

    def add_fact(self, fact: Fact, reading: Reading | None = None) -> Context:
        definitions = self.definitions.add_standard(reading.standard) if reading else self.definitions
        others = [
            old
            for old in self.facts
            if old.statement is not fact.statement or (fact.is_lemma and not old.is_lemma)
        ]
        return replace(self, definitions=definitions, facts=(*others, fact))


@dataclass(frozen=True)
class Step:
    """One relation, with each of its readings.

    Attributes:
        is_first: Whether it opens its chain.
        is_approximate: Whether its sign is ≈.
        may_lack_assumption: Whether an assumption that it lacks counts against it in an open context.
        conditions: The side conditions of the links before it, which must hold together with its own.
    """

    readings: tuple[Reading, ...]
    offset: int
    is_first: bool = True
    is_approximate: bool = False
    may_lack_assumption: bool = False
    conditions: Statements = ()


@dataclass(frozen=True)
class Outcome:
    """`facts` and `definitions` are those that the `proof` uses."""

    verdict: Verdict
    diagnostic: Diagnostic | None = None
    proof: GoalProof | None = None
    facts: tuple[Fact, ...] = ()
    definitions: tuple[Definition, ...] = ()
    conditions: Statements = ()
    assumptions: tuple[Assumption, ...] = ()
    counterexample: Counterexample | None = None
    repair: Repair | None = None
    model_count: int = 0
    typed_claim: Statement | None = None

    @property
    def is_proof(self) -> bool:
        return self.verdict in ("proved", "conditional")
