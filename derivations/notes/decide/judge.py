"""The verdict on one step in a context."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress

from derivations.logic import terms as t
from derivations.logic.decision.assumptions import Assumption, find_assumptions
from derivations.logic.decision.claims import (
    FIRST_BUDGET,
    Goal,
    GoalProof,
    decide_claim,
    decide_quickly,
    find_side_conditions,
    find_unsatisfiable,
    is_satisfiable,
    prove_first,
    try_prove,
)
from derivations.logic.decision.repairs import Repair, Strength, find_moved_term, find_repair
from derivations.logic.models import Counterexample
from derivations.logic.printing import format_unicode
from derivations.logic.terms import Relation, Term
from derivations.notes.decide.context import Context, Outcome, Step
from derivations.notes.decide.doubts import iter_doubts
from derivations.notes.diagnostics import Code, FormulaError
from derivations.notes.elaborate.densities import has_compound_density
from derivations.notes.elaborate.readings import Reading
from derivations.notes.infer.problems import Fact, Problem, ProblemBuilder
from derivations.notes.limits import StepTimeout
from derivations.notes.resolve.table import SymbolTable
from derivations.notes.results import ACCUSING
from derivations.notes.symbols import (
    compute_outline,
    find_only_use,
    get_key,
    get_variables,
    is_opaque,
    prepare_for_display,
)

MAX_NEEDED, MAX_CONDITIONAL = 2, 4
"""How many assumptions a step may lack and be `needs`, or `conditional`."""
EXCUSING_CODES = (
    Code.ARBITRARY_CONSTANT,
    Code.UPDATE_RULE,
    Code.GUESSED_DEFINITION,
    Code.CHANGE_OF_VARIABLE,
    Code.ASSUMPTION_NOT_READ,
    Code.UNUSABLE_HYPOTHESIS,
)
"""The doubts under which even a proved repair is no evidence of an error."""


@dataclass(frozen=True)
class Judge:
    """Judges the steps of one section. Only with `has_prose` can the text state a fact that was not read."""

    table: SymbolTable
    has_prose: bool

    def build_problem(
        self, step: Step, reading: Reading, context: Context, premises: Sequence[Fact]
    ) -> Problem:
        key = step.offset, reading, *premises
        if key not in context.problems:
            context.problems[key] = self._build_new_problem(step, reading, context, premises)
        return context.problems[key]

    def _build_new_problem(
        self, step: Step, reading: Reading, context: Context, premises: Sequence[Fact]
    ) -> Problem:
        builder = ProblemBuilder(
            self.table, step.offset, context.definitions.add_standard(reading.standard), context.unread
        )
        guards = [Fact(guard, None) for guard in reading.guards]
        try:
            problem = builder.build_problem(
                reading.claim, [fact for fact in context.facts if not fact.is_lemma], [*guards, *premises]
            )
        except t.IllFormedError as error:
            raise FormulaError(Code.ILL_FORMED(reason=error)) from None
        required = [*guards, *(premise for premise in premises if not premise.is_lemma)]
        return problem if self.table.has_comment else _drop_unsatisfiable_facts(problem, required)

    def prove_step(self, step: Step, context: Context, premises: Sequence[Fact] = ()) -> Outcome | None:
        """Return the outcome if a short search proves every default reading."""
        outcomes = []
        for reading in (reading for reading in step.readings if reading.is_default):
            problem = self.build_problem(step, reading, context, premises)
            goals = [variant.goal for variant in problem.variants]
            if _find_unmatched_notation(goals[-1]):
                proof = _prove_by_cancellation(goals)
            else:
                proof = decide_quickly(goals, is_refutable=problem.is_refutable).proof
            if proof is None or not (outcome := self._accept_proof(step, problem, proof)).is_proof:
                return None
            outcomes.append(outcome)
        return max(outcomes, key=lambda outcome: outcome.verdict == "conditional")

    def judge_step(
        self, step: Step, context: Context, premises: Sequence[Fact] = (), *, needs_evidence: bool = False
    ) -> Outcome:
        """Return the verdict over all readings. With `needs_evidence`, only a repair accuses."""
        outcomes: list[Outcome] = []
        for reading in step.readings:
            if not reading.is_default and outcomes[0].verdict not in ACCUSING:
                break
            try:
                problem = self.build_problem(step, reading, context, premises)
            except FormulaError:
                if reading.is_default:
                    raise
                continue
            # A repair under the first reading confirms that reading, so the others need only be false.
            is_confirmed = bool(outcomes) and outcomes[0].verdict in ACCUSING
            outcomes.append(
                self._judge_problem(
                    step, problem, context, premises, needs_evidence=needs_evidence, is_confirmed=is_confirmed
                )
            )
            if outcomes[-1].is_proof != outcomes[0].is_proof or (outcomes[-1].verdict in ACCUSING) != (
                outcomes[0].verdict in ACCUSING
            ):
                return Outcome("unread", Code.TRUE_UNDER_ONE_READING(reason=reading.ambiguities[0]))
        return max(outcomes, key=lambda outcome: outcome.verdict == "conditional")

    def _judge_problem(
        self,
        step: Step,
        problem: Problem,
        context: Context,
        premises: Sequence[Fact],
        *,
        needs_evidence: bool,
        is_confirmed: bool,
    ) -> Outcome:
        goal = problem.variants[-1].goal
        goals = [variant.goal for variant in problem.variants]
        if (unmatched := _find_unmatched_notation(goal)) and not _prove_by_cancellation(goals):
            return Outcome(
                "unread", Code.UNKNOWN_NOTATION(text=format_unicode(prepare_for_display(unmatched)))
            )
        decision, conditions = decide_quickly(goals), find_side_conditions(goal)
        if not (decision.proof or decision.counterexample):
            # The long searches are slowest where the conditions have no model, and could show nothing.
            if unsatisfiable := find_unsatisfiable(conditions, goal.hypotheses):
                return _report_unsatisfiable(unsatisfiable)
            decision = decide_claim(goal, goals)
        if decision.proof:
            return self._accept_proof(step, problem, decision.proof)
        if decision.counterexample and problem.is_refutable:
            refuted = Outcome("refuted", conditions=conditions, counterexample=decision.counterexample)
            if is_confirmed:
                return refuted
            outcome = self._weigh_evidence(step, problem, context, refuted, needs_evidence, bool(premises))
            with suppress(StepTimeout):
                if outcome.verdict in ACCUSING and (smallest := decide_claim(goal).counterexample):
                    return replace(outcome, counterexample=smallest)
            return outcome
        if decision.model_count:
            return Outcome(
                "tested",
                Code.HELD_IN_MODELS(count=decision.model_count),
                conditions=conditions,
                model_count=decision.model_count,
            )
        return Outcome(
            "unread", Code.NOT_EVALUATED(reason=decision.reason or "it is too large"), conditions=conditions
        )

    def _accept_proof(self, step: Step, problem: Problem, proof: GoalProof) -> Outcome:
        """Return the outcome of `proof`, unless its conditions cannot hold."""
        variant = next(variant for variant in problem.variants if variant.goal == proof.goal)
        conditions = find_side_conditions(proof.goal)
        complete = problem.variants[-1].goal
        used = tuple(complete.hypotheses[k] for k in proof.used)
        # The conditions must hold of what the defined names stand for, and beside the hypotheses not used.
        hypotheses = (
            complete.hypotheses
            if (conditions and is_satisfiable(complete.hypotheses)) or self.table.has_comment
            else used
        )
        unsatisfiable = find_unsatisfiable(
            tuple(dict.fromkeys([*find_side_conditions(complete), *step.conditions])), hypotheses
        )
        if unsatisfiable:
            return _report_unsatisfiable(unsatisfiable)
        facts = tuple(problem.facts[k] for k in proof.used)
        outcome = Outcome(
            "proved", None, proof, facts, variant.definitions, conditions, typed_claim=complete.claim
        )
        return add_assumptions(outcome, variant.assumptions)

    def _weigh_evidence(
        self,
        step: Step,
        problem: Problem,
        context: Context,
        refuted: Outcome,
        needs_evidence: bool,
        has_premises: bool,
    ) -> Outcome:
        """Return what a counterexample to the customary goal shows."""
        variant, counterexample = problem.variants[-1], refuted.counterexample
        claim = variant.goal.claim
        assert isinstance(claim, Relation) and isinstance(counterexample, Counterexample)
        doubts = list(iter_doubts(step, problem, context, self.table))
        is_closed = self.table.has_comment and not (doubts or needs_evidence or claim.op == "!=")
        is_symbolic = any(symbol.name[0] not in "0123456789." for symbol in step.readings[0].claim.free)

        is_compound = has_compound_density(step.readings[0].claim)

        def search_repair(*strengths: Strength) -> Repair | None:
            is_acceptable = _make_repair_filter(
                claim, is_first=step.is_first and not (is_closed or has_premises or is_compound)
            )
            return find_repair(
                variant.goal,
                strengths,
                is_acceptable,
                lambda term: not (isinstance(term, t.Apply) and is_opaque(term.head)),
                needs_proof=bool(doubts),
            )

        def search_assumptions(max_count: int) -> list[Assumption]:
            return find_assumptions(variant.goal, counterexample.model, problem.fixable, max_count)

        if is_closed or not (is_symbolic or doubts):
            # The verdict stands even if there is no time left to explain it.
            with suppress(StepTimeout):
                if assumptions := search_assumptions(MAX_NEEDED):
                    return replace(
                        refuted,
                        verdict="needs",
                        diagnostic=Code.FALSE_BUT_PROVED_IF(assumptions=join_words(assumptions)),
                        assumptions=tuple(assumptions),
                    )
                return replace(refuted, repair=search_repair(*Strength))
            return refuted
        if proportion := next((doubt for doubt in doubts if doubt.code is Code.PROPORTION_VARIABLE), None):
            return Outcome("unread", Code.FALSE_BUT_UNCERTAIN(reason=proportion))
        is_excused = any(doubt.code in EXCUSING_CODES for doubt in doubts)
        # A chain that opens with "… = 0" may be setting it to zero.
        written = step.readings[0].relation
        is_root = step.is_first and t.ZERO in written.children and self.has_prose
        is_root &= not has_premises or claim.contains(t.Derivative)
        repair = None if is_excused or is_root else search_repair(Strength.STRONG)
        if has_premises and not (repair or doubts or is_root):
            repair = find_moved_term(variant.goal)
        if repair:
            return replace(refuted, repair=repair)
        if claim.op != "!=" and (assumptions := search_assumptions(MAX_CONDITIONAL)):
            if (
                step.may_lack_assumption
                and not doubts
                and not variant.assumptions
                and len(assumptions) <= MAX_NEEDED
            ):
                return replace(
                    refuted,
                    verdict="needs",
                    diagnostic=Code.FALSE_BUT_PROVED_IF(assumptions=join_words(assumptions)),
                    assumptions=tuple(assumptions),
                )
            return add_assumptions(
                Outcome("proved", conditions=refuted.conditions, typed_claim=claim),
                (*variant.assumptions, *assumptions),
            )
        is_trusted = all(
            doubt.code is Code.UNKNOWN_NOTATION and dict(doubt.parameters)["text"] == "π" for doubt in doubts
        )
        if is_trusted and not is_root and claim.op != "!=" and (repair := search_repair(Strength.WEAK)):
            return replace(refuted, repair=repair)
        if (
            not (doubts or self.has_prose or needs_evidence)
            and claim.op != "!="
            and (has_premises or _looks_like_identity(claim))
        ):
            return refuted
        return Outcome("unread", Code.FALSE_BUT_UNCERTAIN(reason=(*doubts, Code.NO_EVIDENCE_OF_ERROR())[0]))


def _drop_unsatisfiable_facts(problem: Problem, required: Sequence[Fact]) -> Problem:
    """Return `problem` without the facts that have no model, other than the `required` ones.

    No proof could use such a fact, which was probably misread. A doubt replaces it, and bars an accusation.
    """
    hypotheses = problem.variants[-1].goal.hypotheses
    is_kept = [
        fact in required or is_satisfiable((hypothesis,))
        for fact, hypothesis in zip(problem.facts, hypotheses, strict=True)
    ]
    if all(is_kept):
        return problem
    variants = tuple(
        variant._replace(goal=Goal(variant.goal.claim, tuple(compress(variant.goal.hypotheses, is_kept))))
        for variant in problem.variants
    )
    doubt = Code.UNUSABLE_HYPOTHESIS(
        text=format_unicode(prepare_for_display(hypotheses[is_kept.index(False)]))
    )
    return replace(
        problem,
        variants=variants,
        facts=tuple(compress(problem.facts, is_kept)),
        doubts=(*problem.doubts, doubt),
    )


def _find_unmatched_notation(goal: Goal) -> Term | None:
    """Return an uninterpreted term whose head occurs once in the claim of `goal`, and in no hypothesis.

    An equation then holds only if that term is multiplied by zero, so a long search is wasted.
    """
    claim, hypotheses = goal
    if not isinstance(claim, Relation) or claim.op != "=":
        return None
    lone = set(filter(is_opaque, claim.free)).difference(*(hypothesis.free for hypothesis in hypotheses))
    return next(filter(None, (find_only_use(claim, symbol) for symbol in sorted(lone, key=get_key))), None)


def _prove_by_cancellation(goals: Sequence[Goal]) -> GoalProof | None:
    """Prove one of `goals` if the last holds without its hypotheses."""
    return prove_first(goals, 0, FIRST_BUDGET) if try_prove(goals[-1].claim, (), FIRST_BUDGET) else None


def add_assumptions(outcome: Outcome, assumptions: Sequence[Assumption]) -> Outcome:
    """Return a proved `outcome` as conditional on `assumptions`, if there are any."""
    merged = tuple(dict.fromkeys((*outcome.assumptions, *assumptions)))
    return (
        replace(
            outcome,
            verdict="conditional",
            diagnostic=Code.PROVED_IF(assumptions=join_words(merged)),
            assumptions=merged,
        )
        if merged
        else outcome
    )


def join_words(assumptions: Sequence[Assumption]) -> str:
    *others, last = (assumption.words for assumption in assumptions)
    return f"{', '.join(others)}{',' * (len(others) > 1 or ' and ' in last)} and {last}" if others else last


def _report_unsatisfiable(statements: Sequence[t.Statement]) -> Outcome:
    return Outcome(
        "unread",
        Code.UNSATISFIABLE(
            conditions=" and ".join(format_unicode(prepare_for_display(part)) for part in statements)
        ),
    )


def _make_repair_filter(claim: Relation, *, is_first: bool) -> Callable[[Relation], bool]:
    """An equation such as 3x + 1 = x + 1 is one change away from x + 1 = x + 1, which shows nothing."""

    def is_acceptable(repaired: Relation) -> bool:
        if not is_first or claim.op == "!=":
            return True
        if claim.op != "=":
            return get_variables(claim.left) == get_variables(claim.right)
        return not _is_equation_like(claim) or (
            compute_outline(repaired.left) != compute_outline(repaired.right) and not _is_linear(claim)
        )

    return is_acceptable


def _is_equation_like(claim: Relation) -> bool:
    """Return whether `claim` has only arithmetic, with no operator that an identity could be about."""
    return not claim.contains(
        t.IndexedOperator, t.CalculusOperator, t.Transpose, t.Inverse, t.Trace, t.Norm
    ) and not any(
        (
            isinstance(node, t.Pow | t.Log | t.Exp | t.Sqrt | t.Apply | t.MomentOperator)
            and any(
                isinstance(child, t.Add | t.Mul | t.Div)
                and len(get_variables(child)) > isinstance(node, t.Exp)
                for child in node.children
            )
        )
        or (isinstance(node, t.Mul) and not node.is_scalar)
        for node in claim.walk()
    )


def _is_linear(claim: Relation) -> bool:
    """Return whether both sides are already multiplied out, so that no step leads from one to the other."""

    def is_expanded(term: Term) -> bool:
        return all(
            not isinstance(child, t.Add) and is_expanded(child)
            for child in term.children
            if isinstance(child, Term)
        )

    return (
        is_expanded(claim.left)
        and is_expanded(claim.right)
        and len(get_variables(claim)) <= 1
        and not claim.contains(t.MomentOperator)
    )


def _looks_like_identity(claim: Relation) -> bool:
    """Return whether both sides have the same names, and are more than an equation in one unknown."""
    left, right = get_variables(claim.left), get_variables(claim.right)
    is_operated = (
        claim.contains(t.IndexedOperator, t.CalculusOperator, t.MomentOperator, t.Sqrt, t.Abs)
        or not claim.left.is_scalar
    )
    return not (left or right) or (left == right and (len(left) > 1 or is_operated))
