"""The hypotheses and steps of a checked derivation, as plain data for reports, laws and pages."""

from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from derivations.logic.printing import format_unicode_name
from derivations.logic.terms import IllFormedError, Statement, Symbol, convert_if_sympy

HypothesisKind = Literal["assumption", "definition", "regularity"]
Role = Literal["link", "claim", "suppose", "choose"]


@dataclass(frozen=True)
class Hypothesis:
    """A `claim` that a theorem assumes, with a descriptive `name` such as "uncorrelated noise".

    `declared_kind` is what the author wrote, and decides how the proof search uses the claim. `kind` is what
    reports show: `theorem` changes it to "assumption" if the claim lacks the form of its declared kind.
    """

    name: str
    claim: Statement
    declared_kind: HypothesisKind = "assumption"
    is_reclassified: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "claim", convert_if_sympy(self.claim))

    @property
    def kind(self) -> HypothesisKind:
        return "assumption" if self.is_reclassified else self.declared_kind


def assumption(name: str, claim: Statement) -> Hypothesis:
    """Return a hypothesis without which the theorem fails in some finite model."""
    return Hypothesis(name, claim, "assumption")


def definition(name: str, claim: Statement) -> Hypothesis:
    """Return a hypothesis whose `claim` defines a new name: `Eq(name, body)`, possibly under `for_all`.

    A claim of any other form is reported as an assumption.
    """
    return Hypothesis(name, claim, "definition")


def regularity(name: str, claim: Statement) -> Hypothesis:
    """Return a hypothesis that only keeps terms defined, and that every step may use without citing it.

    `claim` is `Invertible`, `Continuous`, a strict inequality or `Ne` between symbols and numbers, or a
    domain condition of the theorem's statement. A claim of any other form is reported as an assumption.
    """
    return Hypothesis(name, claim, "regularity")


@dataclass(frozen=True)
class Step:
    """One step of a proof.

    Attributes:
        claim: The statement proved. For a link, the relation between the previous term and the new one.
        role: `link` continues the chain of the previous step; `claim` stands alone or starts a chain;
            `suppose` opens a block that assumes its claim; `choose` names existential witnesses.
        reason: The justification in prose, with inline mathematics between dollar signs.
        by: The names of the cited hypotheses, theorems and facts, and the numbers of the cited steps.
        premises: The statements from which `claim` was derived. They imply it where its conditions hold.
        context: The suppositions of the enclosing blocks, and the properties of the witnesses so far.
        depth: The number of enclosing blocks.
    """

    claim: Statement
    role: Role
    reason: str
    by: tuple[str | int, ...]
    premises: tuple[Statement, ...]
    context: tuple[Statement, ...]
    depth: int
    file: str
    line: int


@cache
def _get_printed_label(symbol: Symbol) -> tuple[str, int, int]:
    return format_unicode_name(symbol.name), symbol.indices, symbol.arguments


def check_distinct_names(claim: Statement) -> None:
    """Raise `IllFormedError` if two different symbols in one scope of `claim` would print identically."""
    for node in (node for node in claim.walk() if node is claim or node.bound):
        labels = list(map(_get_printed_label, node.free.union(node.bound)))
        if duplicates := sorted({label[0] for label in labels if labels.count(label) > 1}):
            raise IllFormedError(f"two different symbols are both called {duplicates[0]}")
