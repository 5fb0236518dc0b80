"""`Proof`, the object that a theorem's function receives and adds steps to."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.kernel import Theorem
from derivations.logic.kernel.analysis import state_error_bound
from derivations.logic.proofs.citations import Citable, Fact
from derivations.logic.proofs.context import ProofContext
from derivations.logic.proofs.errors import ProofError
from derivations.logic.proofs.records import Role, Step, check_distinct_names
from derivations.logic.search import NotProvedError, run_search
from derivations.logic.search.prover import Prover

type By = Sequence[Citable]
type Hints = Sequence[t.Term]
type Cases = Sequence[t.Relation]
type Tactic = Callable[[Prover, t.Statement], Theorem]


class Proof:
    """Builds a proof one step at a time, and checks each step when it is added.

    A step takes a `reason` in prose and `by`, the hypotheses, earlier steps and theorems that it may use in
    addition to the regularity hypotheses and open suppositions. `since` lists non-negative terms, such as
    squares, that sum to the gap of an inequality. `cases` lists non-random relations for case analysis.
    """

    def __init__(self, context: ProofContext) -> None:
        self.context = context
        self.steps: list[Step] = []
        self._last: t.Term | None = None
        self._chain: Fact | None = None

    def start(self, term: t.TermLike) -> None:
        """Start a chain of equations and inequalities at `term`."""
        self._last, self._chain = t.as_term(term), None

    def equals(
        self, term: t.TermLike, reason: str, by: By = (), since: Hints = (), cases: Cases = ()
    ) -> Fact:
        """Extend the chain with "= term", and return the relation between the ends of the chain."""
        return self._extend_chain("=", term, reason, by, since, cases)

    def at_most(
        self, term: t.TermLike, reason: str, by: By = (), since: Hints = (), cases: Cases = ()
    ) -> Fact:
        """Extend the chain with "≤ term", and return the relation between the ends of the chain."""
        return self._extend_chain("<=", term, reason, by, since, cases)

    def at_least(
        self, term: t.TermLike, reason: str, by: By = (), since: Hints = (), cases: Cases = ()
    ) -> Fact:
        """Extend the chain with "≥ term", and return the relation between the ends of the chain."""
        return self._extend_chain(">=", term, reason, by, since, cases)

    def have(
        self, claim: t.Statement, reason: str, by: By = (), since: Hints = (), cases: Cases = ()
    ) -> Fact:
        """Prove `claim` in one step."""
        claim, cases = t.as_statement(claim), _as_cases(cases)
        return self._prove_step(
            "claim", claim, reason, by, lambda p, goal: p.prove_by_cases(goal, cases), since
        )

    @contextmanager
    def suppose(self, claim: t.Statement, reason: str = "") -> Iterator[Fact]:
        """Open a block that assumes `claim`."""
        claim = t.as_statement(claim)
        fact = self._record_step("suppose", kernel.assume(claim), reason, ())
        self.context.open_block(claim)
        try:
            yield Fact(fact.theorem, fact.rows, self.context.supposed)
        finally:
            self.context.close_block()

    def choose(self, names: Sequence[t.Symbol], reason: str, by: By) -> Fact:
        """Introduce `names` as witnesses of the existential statement in `by`. Return their properties."""
        names = list(map(t.as_symbol, names))
        with self._locate_errors(None, by):
            theorem = run_search(lambda: self.context.choose_witnesses(names, self.context.make_prover(by)))
        return self._record_step("choose", theorem, reason, by)

    def by_induction(self, claim: t.Statement, on: t.Symbol, reason: str, by: By) -> Fact:
        """Prove `claim` for each value of `on` and one past the last, citing the base and step in `by`."""
        claim, on = t.as_statement(claim), t.as_symbol(on)
        if on.values is None:
            raise t.IllFormedError(f"{on.name} is not an integer")
        first = t.substitute(claim, {on: t.Number(on.values.first)})
        step = t.ForAll(on, t.Implies(claim, t.substitute(claim, {on: on + 1})))
        combined = kernel.induct(kernel.assume(first), kernel.assume(step)).claim

        def apply_induction(prover: Prover, goal: t.Statement) -> Theorem:
            return prover.restate(kernel.induct(prover.prove(first), prover.prove(step)), goal)

        return self._prove_step("claim", combined, reason, by, apply_induction)

    def tends(self, limit: t.Tends, constant: t.TermLike, reason: str, by: By, start: t.TermLike = 0) -> Fact:
        """Prove `limit` from a squared error of at most constant/λ for λ > start; at zero, constant·λ."""
        terms = t.as_term(constant), t.as_term(start)

        def apply_squeeze(prover: Prover, goal: t.Statement) -> Theorem:
            if not isinstance(goal, t.Tends):
                raise NotProvedError(f"limit must be a Tends, got {type(goal).__name__}")
            bound = prover.prove(state_error_bound(goal, *terms))
            self.context.limit_starts.append(terms[1])
            return prover.discharge_conditions(kernel.apply_squeeze_theorem(bound, goal, *terms), bound)

        return self._prove_step("claim", limit, reason, by, apply_squeeze)

    def _extend_chain(
        self, op: t.RelationOp, term: t.TermLike, reason: str, by: By, since: Hints, cases: Cases
    ) -> Fact:
        if self._last is None:
            raise ProofError(*_locate_caller(), None, NotProvedError("a chain begins with proof.start(...)"))
        previous, claim = self._chain, t.Relation(self._last, op, t.as_term(term))
        cases = _as_cases(cases)
        role: Role = "link" if previous is not None and previous.rows[-1] == len(self.steps) else "claim"
        fact = self._prove_step(role, claim, reason, by, lambda p, goal: p.prove_by_cases(goal, cases), since)
        if previous is not None:
            with self._locate_errors(claim, by):
                combined = run_search(lambda: self._join_relations(previous.theorem, fact.theorem))
                fact = self.context.add_fact(Fact(combined, previous.rows + fact.rows, self.context.supposed))
        self._last, self._chain = claim.right, fact
        return fact

    def _join_relations(self, first: Theorem, second: Theorem) -> Theorem:
        a, b = first.claim, second.claim
        assert isinstance(a, t.Relation) and isinstance(b, t.Relation)
        if b.op == "=":
            return kernel.rewrite(first, t.Relation(a.left, a.op, b.right), second)
        if a.op == "=":
            return kernel.rewrite(second, t.Relation(a.left, b.op, b.right), first)
        if a.op != b.op:
            raise NotProvedError("a chain cannot run both up and down")
        gap = kernel.derive_sign(t.Add((a.difference, b.difference)), first, second)
        return self.context.make_prover(()).restate(gap, t.Relation(a.left, a.op, b.right))

    def _prove_step(
        self, role: Role, claim: t.Statement, reason: str, by: By, tactic: Tactic, since: Hints = ()
    ) -> Fact:
        hints = list(map(t.as_term, since))
        check_distinct_names(t.And((claim, *[hypothesis.claim for hypothesis in self.context.hypotheses])))
        with self._locate_errors(claim, by):
            theorem = run_search(lambda: tactic(self.context.make_prover(by, hints), claim))
        return self._record_step(role, theorem, reason, by)

    @contextmanager
    def _locate_errors(self, claim: t.Statement | None, by: By) -> Iterator[None]:
        try:
            yield
        except NotProvedError as cause:
            premises = self.context.get_premises(by) if cause.condition is None else self.context.assumptions
            raise ProofError(*_locate_caller(), claim, cause, premises) from None

    def _record_step(self, role: Role, theorem: Theorem, reason: str, by: By) -> Fact:
        context = self.context
        check_distinct_names(theorem.claim)
        premises = tuple(claim for claim in context.assumptions if claim in theorem.assumptions)
        local = (*context.chosen, *context.supposed)
        if role == "suppose":
            premises, local = (theorem.claim,), (*local, theorem.claim)
        names, depth = context.get_citation_names(by), len(context.supposed)
        self.steps.append(Step(theorem.claim, role, reason, names, premises, local, depth, *_locate_caller()))
        fact = Fact(theorem, (len(self.steps),), context.supposed)
        with self._locate_errors(theorem.claim, by):
            return fact if role == "suppose" else context.add_fact(fact)


def _as_cases(cases: Cases) -> Cases:
    return list(map(t.convert_if_sympy, cases))


def _locate_caller() -> tuple[str, int]:
    """Return the file and line of the step that is being added."""
    frame = sys._getframe(1)
    while frame.f_back is not None and frame.f_globals["__name__"] in (__name__, "contextlib"):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno
