"""Search for a counterexample to a claim, and minimization of its description."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

from derivations.logic import terms as t
from derivations.logic.models.counterexample import Counterexample
from derivations.logic.models.description import trace_reads
from derivations.logic.models.finder.builder import CandidateModel
from derivations.logic.models.finder.schedule import INTEGER_STAGE_COUNT, SMALL_STAGE_COUNT, STAGES
from derivations.logic.models.finder.search import MAX_INITIAL_STEPS, Hypotheses, ModelSearch, get_search
from derivations.logic.models.semantics.example import Example
from derivations.logic.models.semantics.interpretation import Truth
from derivations.logic.models.semantics.model import Model
from derivations.logic.models.semantics.truth import decide_statement
from derivations.logic.models.values.errors import EvaluationError, UndefinedError, WorkLimitError
from derivations.logic.terms import is_index

type Candidates = Iterator[tuple[ModelSearch, CandidateModel]]
MIN_PASS_COUNT = 6
TARGET_TEXT_LENGTH = 140
MAX_ALTERNATIVES = 4
MAX_MINIMIZE_STEPS = 25_000
MAX_SIMPLIFIED = 10
SIMPLE_VALUES = (0, 1, Fraction(1, 2))
MAX_WORK_LIMIT_ERRORS = 2


@dataclass(frozen=True)
class Refutation:
    """The result of `refute`.

    Attributes:
        counterexample: A model of the hypotheses and of the claim's conditions in which the claim is false.
        pass_count: The number of models in which the claim held.
        reason: Why the claim was evaluated in no model, if so.
    """

    counterexample: Counterexample | None
    pass_count: int
    reason: str = ""


def refute(claim: t.Statement, hypotheses: Hypotheses = (), example: Example | None = None) -> Refutation:
    """Search for a model of `hypotheses` in which `claim` is false. The search is bounded and seeded."""
    try:
        return _Refuter(claim, hypotheses, example).find_counterexample()
    except RecursionError:
        return Refutation(None, 0, "the statement is nested too deeply to evaluate")


def is_refuted_in(claim: t.Statement, model: Model) -> bool:
    """Whether `claim` is false in `model` while its well-definedness conditions hold."""
    if model.get_truth(claim) is not Truth.FALSE:
        return False
    return all(model.get_truth(condition) >= Truth.LIKELY for condition in t.conditions(claim))


def minimize_counterexample(
    claim: t.Statement, model: CandidateModel, search: ModelSearch, label: str = ""
) -> Counterexample:
    """Return the counterexample in `model` or, if its text is long, a shorter one from an early stage."""
    best = Counterexample(claim, _simplify_model(claim, model), label)
    stages = range(min(max(model.plan.stage, SMALL_STAGE_COUNT), INTEGER_STAGE_COUNT))
    positions = [cycle * len(STAGES) + stage for stage in stages for cycle in (0, 1)]
    if len(best.text) > TARGET_TEXT_LENGTH and not search.problem.example.formulas:
        others = search.iter_models(positions, MAX_MINIMIZE_STEPS)
        failing = (m for m in others if m is not model and is_refuted_in(claim, m) and not m.sampled_clauses)
        for other in islice(failing, MAX_ALTERNATIVES):
            candidate = Counterexample(claim, _simplify_model(claim, other), label)
            best = min(best, candidate, key=lambda counterexample: len(counterexample.text))
            if len(best.text) <= TARGET_TEXT_LENGTH:
                break
    return best


def _simplify_model(claim: t.Statement, model: CandidateModel) -> CandidateModel:
    """Return `model` with non-random real symbols set to `SIMPLE_VALUES` wherever `claim` stays false."""
    reads = trace_reads(model, lambda: model.get_truth(claim))
    symbols = dict.fromkeys(symbol for symbol, _ in reads if not (symbol.random or symbol.values))
    for symbol in [symbol for symbol in symbols if symbol not in model.problem.formulas][:MAX_SIMPLIFIED]:
        is_number = symbol.is_scalar and not symbol.arity
        for value in SIMPLE_VALUES if is_number else SIMPLE_VALUES[:1]:
            other = model.copy_with_constant(symbol, value)
            truths = map(other.get_truth, model.problem.clauses)
            if is_refuted_in(claim, other) and all(truth is Truth.TRUE for truth in truths):
                model = other
                break
    return model


def quantify_free_indices(claim: t.Statement, hypotheses: Hypotheses) -> t.Statement:
    """Return `claim` universally quantified over its free indices that do not occur in `hypotheses`."""
    constrained = {symbol for hypothesis in hypotheses for symbol in hypothesis.free}
    for var in sorted(claim.free - constrained, key=lambda symbol: symbol.key, reverse=True):
        if is_index(var):
            claim = t.ForAll(var, claim)
    return claim


class _Refuter:
    def __init__(self, claim: t.Statement, hypotheses: Hypotheses, example: Example | None) -> None:
        self.original_claim, self.hypotheses, self.example = claim, hypotheses, example
        self.claim = quantify_free_indices(claim, hypotheses)
        self.pass_count = 0
        self.reasons: list[EvaluationError] = []

    def find_counterexample(self) -> Refutation:
        for search, model in self._iter_candidates():
            if is_refuted_in(self.claim, model):
                if not model.sampled_clauses:
                    return Refutation(minimize_counterexample(self.claim, model, search), self.pass_count)
                return Refutation(
                    None, 0, f"the hypothesis {model.sampled_clauses[0]!r} could only be sampled"
                )
            truth, reason = decide_statement(self.claim, model)
            self.pass_count += truth >= Truth.LIKELY
            if reason or truth is Truth.FALSE:
                self.reasons.append(reason or UndefinedError("one of its conditions fails"))
            if sum(isinstance(reason, WorkLimitError) for reason in self.reasons) >= MAX_WORK_LIMIT_ERRORS:
                break
        if self.pass_count:
            return Refutation(None, self.pass_count)
        if self.reasons:
            return Refutation(None, 0, Counter(map(str, self.reasons)).most_common(1)[0][0])
        failure = get_search(self.hypotheses, self.example, [self.claim]).failure
        detail = f": {failure}" if failure else ""
        return Refutation(None, 0, f"no model of the hypotheses was found{detail}")

    def _iter_candidates(self) -> Candidates:
        def search_with(*extra: t.Statement, positions: range = range(len(STAGES))) -> Candidates:
            search = get_search([*self.hypotheses, *extra], self.example, [self.claim])
            return (
                (search, model)
                for model in search.iter_models(positions, max_initial_steps=MAX_INITIAL_STEPS)
            )

        yield from search_with()
        if not self.pass_count and not self.reasons:
            return
        claim, conditions = self.original_claim, t.conditions(self.original_claim)
        if self.pass_count < MIN_PASS_COUNT and any(isinstance(e, UndefinedError) for e in self.reasons):
            yield from search_with(*conditions)
        # Counterexamples may be rare, so also constrain the premise to hold or the inequality to fail.
        if isinstance(claim, t.Implies):
            yield from search_with(claim.premise)
        elif isinstance(claim, t.Relation) and claim.op != "=" and self.pass_count:
            if not claim.is_random:
                yield from search_with(*conditions, claim.negation, positions=range(1, len(STAGES) // 2, 4))
            yield from search_with(positions=range(len(STAGES), 2 * len(STAGES) - 3))
        elif claim.contains(t.Indicator, t.Probability, t.Abs, t.Greater, t.Lesser, t.Maximum):
            yield from search_with(positions=range(len(STAGES), 2 * len(STAGES) - 3))
