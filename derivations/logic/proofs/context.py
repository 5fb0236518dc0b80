"""The state of a proof: its hypotheses, open suppositions, existential witnesses and proved steps."""

from collections.abc import Sequence
from contextlib import suppress
from functools import reduce

from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.kernel import Theorem
from derivations.logic.kernel.analysis import get_limit_conditions
from derivations.logic.kernel.cited import CitedFact
from derivations.logic.proofs import citations
from derivations.logic.proofs.citations import Citable, CitableTheorem, Citation, Fact, as_citation
from derivations.logic.proofs.records import Hypothesis
from derivations.logic.search import DEFAULT_ROW_BUDGET, NotProvedError
from derivations.logic.search.budget import SearchBudget
from derivations.logic.search.errors import RECOVERABLE_ERRORS, BudgetExhaustedError
from derivations.logic.search.prover import Prover, apply_cut
from derivations.logic.search.rules import extract_rules


def _can_imply_condition(claim: t.Statement) -> bool:
    if isinstance(claim, t.Relation):
        is_symbol_bound = claim.op != "=" and isinstance(claim.left, t.Symbol | t.Apply)
        return is_symbol_bound or claim.op in ("<", ">", "!=")
    return isinstance(claim, t.Invertible)


class ProofContext:
    def __init__(self, hypotheses: Sequence[Hypothesis]) -> None:
        self.hypotheses = tuple(hypotheses)
        self.supposed: tuple[t.Statement, ...] = ()
        self.chosen: tuple[t.Statement, ...] = ()
        self.uses: dict[str, None] = {}
        self.facts: list[Fact] = []
        self.lemmas: list[Theorem] = []  # The proofs of the statement's domain conditions.
        self.limit_starts: list[t.Term] = [t.ZERO]
        self._choices: list[tuple[Theorem, t.Symbol]] = []
        self._budget = SearchBudget(DEFAULT_ROW_BUDGET)
        facts = self._assume_hypotheses("assumption") + self._assume_hypotheses("regularity")
        self._backgrounds = [Prover(facts, self._assume_hypotheses("definition"), budget=self._budget)]

    def _assume_hypotheses(self, kind: str) -> list[Theorem]:
        return [kernel.assume(item.claim) for item in self.hypotheses if item.declared_kind == kind]

    @property
    def assumptions(self) -> tuple[t.Statement, ...]:
        return (*[hypothesis.claim for hypothesis in self.hypotheses], *self.chosen, *self.supposed)

    @property
    def background(self) -> Prover:
        """A prover with all known facts and a reset budget, for proving domain conditions."""
        self._budget.remaining_rows = DEFAULT_ROW_BUDGET
        return self._backgrounds[-1]

    def open_block(self, claim: t.Statement) -> None:
        self.supposed += (claim,)
        self._backgrounds.append(self.background.with_extra_facts(kernel.assume(claim)))

    def close_block(self) -> None:
        self.supposed = self.supposed[:-1]
        self._backgrounds.pop()

    def add_fact(self, fact: Fact) -> Fact:
        if extra := sorted(fact.theorem.assumptions.difference(self.assumptions), key=lambda c: c.key):
            raise NotProvedError(
                "the row depends on a statement that is not assumed here", condition=extra[0]
            )
        self.facts.append(fact)
        if any(_can_imply_condition(rule.pattern) for rule in extract_rules(fact.theorem)):
            self._backgrounds[-1] = self.background.with_extra_facts(
                citations.generalise_indices(fact.theorem)
            )
        return fact

    def make_prover(self, by: Sequence[Citable], hints: Sequence[t.Term] = ()) -> Prover:
        """Return a prover with only the citations `by`, the regularity hypotheses and the suppositions."""
        background = self.background
        facts = [*self._assume_hypotheses("regularity"), *map(kernel.assume, self.supposed)]
        definitions: list[Theorem] = []
        external: list[Theorem] = []
        if not isinstance(by, Sequence) or isinstance(by, str):
            raise t.IllFormedError(f"by must be a list of citations, got {type(by).__name__}")
        for cited in map(as_citation, by):
            if isinstance(source := cited.source, Hypothesis | Fact):
                is_definition = isinstance(source, Hypothesis) and source.declared_kind == "definition"
                (definitions if is_definition else facts).append(self._resolve_local(cited))
            else:
                external += self._resolve_external(cited)
        if external:
            local = Prover(facts, definitions, budget=self._budget, background=background)
            facts += [citations.generalise_indices(self._discharge_hypotheses(th, local)) for th in external]
        return Prover(facts, definitions, budget=self._budget, background=background, hints=hints)

    def _resolve_local(self, cited: Citation) -> Theorem:
        if isinstance(source := cited.source, Hypothesis):
            if source not in self.hypotheses:
                raise NotProvedError(f"'{source.name}' is not a hypothesis of this theorem")
            theorem = kernel.assume(source.claim)
        else:
            assert isinstance(source, Fact)
            theorem = self._discharge_closed_blocks(source)
            if not theorem.assumptions.issubset(self.assumptions):
                raise NotProvedError("a row of another proof is cited")
            theorem = reduce(kernel.generalise, reversed(cited.generalised), theorem)
        return citations.generalise_indices(citations.specialise_theorem(theorem, cited.values))

    def _discharge_closed_blocks(self, fact: Fact) -> Theorem:
        """Return the theorem of `fact`, with the suppositions of closed blocks as premises."""
        theorem = fact.theorem
        for claim in reversed(fact.supposed):
            theorem = theorem if claim in self.supposed else kernel.discharge(claim, theorem)
        return theorem

    def _resolve_external(self, cited: Citation) -> list[Theorem]:
        source = cited.source
        assert not isinstance(source, Hypothesis | Fact)
        if isinstance(source, CitedFact):
            return [citations.instantiate_theorem(kernel.cite(source.name), cited.values)]
        self.uses[source.id] = None
        parts = source.theorems if cited.part is None else {cited.part: source.theorems[cited.part]}
        return [citations.instantiate_theorem(theorem, cited.values) for theorem in parts.values()]

    def _discharge_hypotheses(self, theorem: Theorem, prover: Prover) -> Theorem:
        for claim in sorted(theorem.assumptions.difference(self.assumptions), key=lambda claim: claim.key):
            try:
                theorem = apply_cut(theorem, prover.prove(claim))
            except RECOVERABLE_ERRORS:
                raise NotProvedError(
                    "a hypothesis of the cited theorem is not met", condition=claim
                ) from None
        return theorem

    def get_citation_names(self, by: Sequence[Citable]) -> tuple[str | int, ...]:
        def get_name(source: Hypothesis | Fact | CitedFact | CitableTheorem) -> str | int:
            if isinstance(source, Fact):
                return source.rows[-1]
            return source.name if isinstance(source, Hypothesis | CitedFact) else source.id

        return tuple(dict.fromkeys(get_name(as_citation(cited).source) for cited in by))

    def get_premises(self, by: Sequence[Citable]) -> tuple[t.Statement, ...]:
        """Return the assumptions available to a step that cites `by`, which a counterexample must satisfy."""
        with suppress(*RECOVERABLE_ERRORS, BudgetExhaustedError):
            used = {
                claim for fact in self.make_prover(by).facts_by_claim.values() for claim in fact.assumptions
            }
            return tuple(claim for claim in self.assumptions if claim in used)
        return self.assumptions

    def choose_witnesses(self, names: Sequence[t.Symbol], prover: Prover) -> Theorem:
        rules = prover.get_rules(t.Exists)
        if self.supposed or len(rules) != 1:
            raise NotProvedError(f"choose needs no open block and exactly one cited Exists, got {len(rules)}")
        theorem = rules[0].instantiate({}, prover)
        for name in names:
            if not isinstance(claim := theorem.claim, t.Exists):
                raise NotProvedError(f"no existential variable remains for {name!r}")
            self._choices.append((theorem, name))
            theorem = kernel.assume(t.substitute(claim.body, {claim.var: name}))
        self.chosen += (theorem.claim,)
        return theorem

    def prove_conclusion(self, claim: t.Statement) -> Theorem:
        """Return the theorem that states `claim`. It and its conditions may assume only the hypotheses."""
        theorem = self._eliminate_witnesses(self._find_theorem(claim), claim)
        self.prove_conditions(claim)
        return theorem

    def prove_conditions(self, claim: t.Statement) -> None:
        """Prove the domain conditions of `claim`, a hypothesis or conclusion, from the hypotheses alone."""
        for index, start in reversed(list(enumerate(self.limit_starts))):
            with suppress(
                *RECOVERABLE_ERRORS if index else ()
            ):  # Only the last alternative reports its failure.
                needed = (*t.conditions(claim), *get_limit_conditions(claim, start))
                self.lemmas += [
                    self._eliminate_witnesses(self.background.prove_condition(c), c) for c in needed
                ]
                return

    def _eliminate_witnesses(self, theorem: Theorem, claim: t.Statement) -> Theorem:
        for existence, name in reversed(self._choices):
            if any(name in assumption.free for assumption in theorem.assumptions):
                theorem = kernel.eliminate_exists(existence, name, theorem)
        hypotheses = {hypothesis.claim for hypothesis in self.hypotheses}
        if extra := sorted(theorem.assumptions - hypotheses, key=lambda assumption: assumption.key):
            raise NotProvedError("the conclusion depends on a non-hypothesis", condition=extra[0])
        if theorem.claim is not claim:
            raise NotProvedError("the theorem does not state the conclusion")
        return theorem

    def _find_theorem(self, claim: t.Statement) -> Theorem:
        proved = [self._discharge_closed_blocks(fact) for fact in reversed(self.facts)]
        if exact := [theorem for theorem in proved if theorem.claim is claim]:
            return exact[0]
        with suppress(*RECOVERABLE_ERRORS):
            if isinstance(claim, t.ForAll):
                return kernel.generalise(self._find_theorem(claim.body), claim.var)
            if isinstance(claim, t.And):
                return kernel.conjoin(*map(self._find_theorem, claim.parts))
        for theorem in proved:
            with suppress(*RECOVERABLE_ERRORS):
                return self.background.restate(theorem, claim)
        raise NotProvedError("no row of the proof states this conclusion")
