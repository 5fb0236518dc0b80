"""`Slip`: a false statement that is common in course notes, with an exact counterexample."""

from dataclasses import dataclass, replace
from functools import cached_property

from derivations.logic.models import Counterexample, Example, refute, split_clauses
from derivations.logic.proofs.derivation import Derivation
from derivations.logic.proofs.records import Hypothesis
from derivations.logic.terms import And, Relation, Statement, Symbol, Term, exists


class NotRefutedError(Exception):
    """The `example` of a slip is not a counterexample to its `claim`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Slip:
    """A `claim` that does not follow from `hypotheses`, and the data that refutes it.

    Attributes:
        example: The data of the counterexample, from which both sides of `claim` are computed.
        remarks: Further terms to evaluate, and statements to verify, in the counterexample.
        proof: If no single model can refute `claim`, a proof of a consequence that one can refute.
            It may assume `hypotheses` and `claim`, and define new symbols.
        truth: The id of the theorem that states the correct result.
        explanation: The error in prose, with inline mathematics between dollar signs.
    """

    id: str
    title: str
    hypotheses: tuple[Hypothesis, ...]
    claim: Statement
    example: Example
    remarks: tuple[Term | Statement, ...] = ()
    proof: Derivation | None = None
    truth: str
    explanation: str

    @cached_property
    def witness(self) -> Counterexample:
        """The counterexample. Raises `NotRefutedError` unless `example` refutes `claim`."""
        given = [hypothesis.claim for hypothesis in self.hypotheses]
        result = refute(self._get_consequence(given), given, self.example)
        if result.counterexample is None:
            raise NotRefutedError(f"{self.id}: {result.reason or 'the claim holds in the example'}")
        witness = replace(result.counterexample, remarks=self.remarks)
        _ = witness.text  # Formatting the text evaluates and verifies the remarks.
        return witness

    def _get_consequence(self, given: list[Statement]) -> Statement:
        if self.proof is None:
            return self.claim
        theorem, stated = self.proof.theorem, And((*given, self.claim))
        consequence, taken = theorem.claim, set(stated.free)
        for hypothesis in self.proof.hypotheses:
            match hypothesis.claim:
                case claim if set(split_clauses(claim)) <= set(split_clauses(stated)):
                    pass
                case Relation(Symbol(random=False, values=None) as name, "=", value) if (
                    name not in taken | value.free and not value.is_random
                ):
                    taken |= {name, *value.free}
                case _:
                    raise NotRefutedError(f"{self.id}: its proof also assumes {hypothesis.name}")
        # The consequence must fail for all values of the symbols that the hypotheses do not mention.
        unknown = consequence.free - And(tuple(given)).free
        return exists(sorted(unknown, key=lambda symbol: symbol.key), consequence)
