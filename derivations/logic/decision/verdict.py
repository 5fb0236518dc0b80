"""`check_claim`: the verdict on one claim, with no proof script."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from derivations.logic import terms as t
from derivations.logic.decision.claims import Goal, decide_claim, find_side_conditions, find_unsatisfiable
from derivations.logic.models import Counterexample
from derivations.logic.printing import format_unicode
from derivations.logic.printing.setting import describe_setting, format_inline_latex
from derivations.logic.proofs.records import Hypothesis, check_distinct_names


@dataclass(frozen=True, repr=False)
class ClaimResult:
    """The result of `check_claim`. It prints as text, and displays as mathematics in a notebook.

    Attributes:
        verdict: "proved"; "refuted"; "tested" if it held in every model tried; "unread" if it is undecided.
        claim: The claim.
        given: The hypotheses, including the signs that SymPy symbols declare.
        conditions: What is assumed so that the claim is defined and, for a proof, its moments are finite.
        counterexample: If refuted, an exact model of `given` and `conditions` in which the claim is false.
        reason: Why the claim is neither proved nor refuted.
    """

    verdict: Literal["proved", "refuted", "tested", "unread"]
    claim: t.Statement
    given: tuple[t.Statement, ...]
    conditions: tuple[t.Statement, ...]
    counterexample: Counterexample | None = None
    reason: str = ""

    def _format_lines(self, format_node: Callable[[t.Node], str], witness: str | None) -> list[str]:
        def format_clause(word: str, claims: Sequence[t.Statement]) -> str:
            return f"{word} {'; '.join(map(format_node, claims))}" if claims else ""

        lines = [
            f"{self.verdict}: {format_node(self.claim)}",
            format_clause("given", self.given),
            format_clause("provided", self.conditions),
            describe_setting([*self.given, self.claim], format_node),
            f"Counterexample: {witness}" if witness else self.reason,
        ]
        return list(filter(None, lines))

    def __repr__(self) -> str:
        return "\n  ".join(
            self._format_lines(format_unicode, self.counterexample.text if self.counterexample else None)
        )

    def _repr_markdown_(self) -> str:
        witness = self.counterexample.markdown if self.counterexample else None
        return "\n\n".join(self._format_lines(format_inline_latex, witness))

    def __bool__(self) -> bool:
        """Return whether the claim is proved, so that `assert check_claim(...)` can fail."""
        return self.verdict == "proved"


def check_claim(claim: t.Statement, given: Iterable[t.Statement | Hypothesis] = ()) -> ClaimResult:
    """Prove or refute `claim` from `given` and nothing else, as `statlearn check` decides a step.

    Args:
        claim: A statement or a SymPy relation.
        given: Statements, SymPy relations or hypotheses. Use `for_all` for one that holds at every index.
    """
    if not isinstance(given, Iterable) or isinstance(given, str):
        raise t.IllFormedError(f"given must be a list of statements, got {type(given).__name__}")
    claim = t.as_statement(claim)
    stated = [t.as_statement(item.claim if isinstance(item, Hypothesis) else item) for item in given]
    everything = t.And((*stated, claim))
    check_distinct_names(everything)
    hypotheses = tuple(dict.fromkeys([*stated, *t.state_declared_signs(everything.parts)]))
    goal = Goal(claim, hypotheses)
    decision, conditions = decide_claim(goal), find_side_conditions(goal)
    build_result = partial(ClaimResult, claim=claim, given=hypotheses, conditions=conditions)

    if decision.counterexample:
        if names := sorted(symbol.name for symbol in everything.free if symbol.distribution):
            reason = (
                f"It fails for some distribution of {', '.join(names)}, and the declared one is not used."
            )
            return build_result("unread", reason=f"{reason} State its moments in `given`.")
        return build_result("refuted", counterexample=decision.counterexample)
    if unsatisfiable := find_unsatisfiable(conditions, hypotheses):
        return build_result("unread", reason=f"No model was found of {t.And(unsatisfiable)!r}.")
    if decision.proof:
        finiteness = decision.proof.theorem.get_finiteness_conditions(hypotheses)
        return replace(build_result("proved"), conditions=(*conditions, *finiteness))
    if decision.model_count:
        return build_result("tested", reason=f"It held in {decision.model_count} exact models.")
    return build_result(
        "unread", reason=f"It could not be evaluated: {decision.reason or 'it is too large'}."
    )
