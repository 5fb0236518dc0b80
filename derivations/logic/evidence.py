"""Model checking of a proved theorem, recomputed in each run.

Checks that the hypotheses are satisfiable, that each assumption is necessary, and that each step is true.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, islice

from derivations.logic.kernel.logic import FALSE
from derivations.logic.models.counterexample import Counterexample
from derivations.logic.models.description import ModelDescription, describe_model
from derivations.logic.models.finder.builder import CandidateModel
from derivations.logic.models.finder.schedule import STAGES
from derivations.logic.models.finder.search import Hypotheses, ModelSearch, get_search
from derivations.logic.models.refutation import is_refuted_in, minimize_counterexample, quantify_free_indices
from derivations.logic.models.semantics.example import ExampleError
from derivations.logic.models.semantics.interpretation import Truth
from derivations.logic.models.semantics.model import Model
from derivations.logic.models.semantics.truth import decide_statement
from derivations.logic.proofs.derivation import Derivation
from derivations.logic.proofs.records import Hypothesis, Step
from derivations.logic.terms import Continuous, Implies, Statement, conditions

PRIMARY = (3, 10, 14, 21)
"""Schedule positions: one small model, then skewed and dependent models of sizes 2, 3 and 4."""
FALLBACK = (13, 7, 4, 8, 2, 12, 11, 6, 5, 15, 9, 16, 1, 0)
SMALL_STAGES = [index for index, stage in enumerate(STAGES) if stage.size <= 2 and not stage.is_skewed]
SMALL_POSITIONS = SMALL_STAGES + [len(STAGES) + index for index in SMALL_STAGES[2:]]
WITNESS_POSITIONS = list(dict.fromkeys([*SMALL_POSITIONS, *range(len(STAGES))]))
"""A witness search tries the smallest stages twice before any larger stage."""


class SoundnessError(AssertionError):
    """A model refutes a statement that the kernel proved, so the kernel or the evaluator has a bug."""


@dataclass(frozen=True)
class ModelCheckResult:
    """The number of models in which a claim was evaluated and held, and the `reason` if that is 0."""

    model_count: int
    reason: str = ""


@dataclass(frozen=True)
class Evidence:
    """The results of model checking for one theorem.

    Attributes:
        example: A model of all the hypotheses, if one was found.
        statement: The theorem's statement.
        witnesses: For each assumption, a model of the other hypotheses in which a conclusion is false.
        steps: The result for each proof step.
        conclusions: The result for each conclusion, by name.
    """

    example: CandidateModel | None
    statement: Statement
    witnesses: dict[str, Counterexample | None]
    steps: tuple[ModelCheckResult, ...]
    conclusions: dict[str, ModelCheckResult]

    @cached_property
    def model(self) -> ModelDescription | None:
        """The description of `example`."""
        if self.example is None:
            return None
        return describe_model(self.example, [self.statement, *self.example.problem.clauses])


@cache
def evidence(derivation: Derivation) -> Evidence:
    """Check `derivation` in finite models.

    Raises `SoundnessError` if a model refutes a proved claim, and `ExampleError` if an example is invalid.
    """
    checker = _ModelChecker(derivation)
    assumptions = [hypothesis for hypothesis in derivation.hypotheses if hypothesis.kind == "assumption"]
    witnesses = {hypothesis.name: checker.find_witness(hypothesis) for hypothesis in assumptions}
    conclusions = {name: checker.check_conclusion(name) for name in derivation.conclusions}
    contradictory = [step.context for step in derivation.steps if step.claim is FALSE]
    for context in sorted(dict.fromkeys(step.context for step in derivation.steps), key=len, reverse=True):
        if not any(context[: len(block)] == block for block in contradictory):
            checker.ensure_models(context)
    for step in derivation.steps:
        checker.check_citations(step, [witness.model for witness in witnesses.values() if witness])
    steps = tuple(map(checker.check_step, derivation.steps))
    return Evidence(checker.select_example(), derivation.statement, witnesses, steps, conclusions)


def _format_location(step: Step) -> str:
    return f"{step.file}:{step.line}"


class _ModelChecker:
    def __init__(self, derivation: Derivation) -> None:
        self.derivation = derivation
        self.hypotheses = tuple(hypothesis.claim for hypothesis in derivation.hypotheses)
        self.targets = [*derivation.conclusions.values(), *(step.claim for step in derivation.steps)]
        self.models = self._find_models(self.hypotheses, len(PRIMARY))
        if derivation.example and not any(map(self._is_supplied, self.models)):
            failure = get_search(self.hypotheses, derivation.example, self.targets).failure
            raise ExampleError(f"{derivation.id}: the example is not a model of the hypotheses: {failure}")
        self.ensure_models(tuple(c for claim in derivation.conclusions.values() for c in conditions(claim)))

    def _find_models(self, statements: Sequence[Statement], count: int) -> list[CandidateModel]:
        """Return up to `count` models of `statements` that extend the example, and `count` that do not."""
        examples = dict.fromkeys([self.derivation.example, None])
        searches = [get_search(statements, example, self.targets) for example in examples]
        distinct: dict[object, CandidateModel] = {}
        for model in chain(*[islice(search.iter_models(PRIMARY + FALLBACK), count) for search in searches]):
            # Evaluating the statement draws its cells, so that models which differ only there stay distinct.
            model.get_truth(self.derivation.statement)
            weights = [tuple(source.probabilities) for source in model.sample_space.sources.values()]
            distinct.setdefault((frozenset(model.cells.items()), *weights), model)
        return list(distinct.values())

    def _is_supplied(self, model: CandidateModel) -> bool:
        return model.problem.example is self.derivation.example

    def select_example(self) -> CandidateModel | None:
        """Return the model to display, preferring exact, then author-supplied, then satisfying premises."""
        premises = [c.premise for c in self.derivation.conclusions.values() if isinstance(c, Implies)]
        # Ignore premises on vectors or functions: models solved for them have long descriptions.
        premises = [p for p in premises if all(s.is_scalar and not (s.arity or s.random) for s in p.free)]

        def rank_model(model: CandidateModel) -> tuple[bool, bool, int]:
            unsatisfied_count = sum(model.get_truth(premise) < Truth.LIKELY for premise in premises)
            return bool(model.sampled_clauses), not self._is_supplied(model), unsatisfied_count

        return min(self.models, key=rank_model, default=None)

    def ensure_models(self, context: tuple[Statement, ...]) -> None:
        """Add models that satisfy the suppositions `context`, if fewer than two of `models` do."""
        if self.models and len(self._filter_models(context)) < min(2, len(self.models)):
            self.models += self._find_models([*self.hypotheses, *context], 2)

    def _filter_models(self, context: Iterable[Statement]) -> list[CandidateModel]:
        return [model for model in self.models if all(model.get_truth(c) >= Truth.LIKELY for c in context)]

    def check_conclusion(self, name: str) -> ModelCheckResult:
        return self._check_claim(self.derivation.conclusions[name], self.hypotheses, self.models, name)

    def check_step(self, step: Step) -> ModelCheckResult:
        if step.claim is FALSE:
            return ModelCheckResult(0, "the step is a contradiction, which has no model")
        location = _format_location(step)
        if (models := self._filter_models(step.context)) or not self.models:
            return self._check_claim(step.claim, (*self.hypotheses, *step.context), models, location)
        # The hypotheses contradict `step.context`, but the step's own premises may be satisfiable.
        search = get_search(step.premises, None, self.targets)
        return self._check_claim(
            step.claim, step.premises, islice(search.iter_models(PRIMARY[:3]), 2), location
        )

    def _check_claim(
        self, claim: Statement, given: Sequence[Statement], models: Iterable[Model], location: str
    ) -> ModelCheckResult:
        pass_count, reason = 0, "no model was found"
        closed_claim = quantify_free_indices(claim, given)
        for model in models:
            truth, failure = decide_statement(closed_claim, model)
            pass_count += truth >= Truth.LIKELY
            if truth < Truth.LIKELY:
                self._raise_if_refuted(closed_claim, given, model, location)
                reason = str(failure or "its conditions could not be satisfied exactly")
        return ModelCheckResult(pass_count, "" if pass_count else reason)

    def check_citations(self, step: Step, models: list[Model]) -> None:
        """Check that `step` follows from its cited premises in `models`, which each violate an assumption."""
        for model in models if step.role in ("link", "claim") else ():
            if model.get_truth(step.claim) is Truth.FALSE:
                given = [*step.premises, *step.context]
                self._raise_if_refuted(step.claim, given, model, _format_location(step))

    def _raise_if_refuted(self, claim: Statement, given: Hypotheses, model: Model, location: str) -> None:
        required = chain(given, (condition for statement in given for condition in conditions(statement)))
        if all(model.get_truth(s) is Truth.TRUE for s in required) and is_refuted_in(claim, model):
            message = f"the kernel proved {claim!r}, but {Counterexample(claim, model)}"
            raise SoundnessError(f"{self.derivation.id}, {location}: {message}")

    def find_witness(self, dropped: Hypothesis) -> Counterexample | None:
        derivation, supplied = self.derivation, self.derivation.without.get(dropped)
        others = [hypothesis.claim for hypothesis in derivation.hypotheses if hypothesis is not dropped]
        claims = {name: quantify_free_indices(c, others) for name, c in derivation.conclusions.items()}

        def search_with(*extra: Statement) -> ModelSearch:
            rough = dropped.claim.contains(Continuous)
            return get_search([*others, *extra], supplied, self.targets, allow_jumps=rough)

        # A conclusion "if p, then q" can be false only in a model of p.
        premises = [claim.premise for claim in derivation.conclusions.values() if isinstance(claim, Implies)]
        rounds = [
            (search_with(), WITNESS_POSITIONS),
            *[(search_with(premise), WITNESS_POSITIONS) for premise in premises],
            (search_with(), list(range(len(STAGES), 2 * len(STAGES)))),
        ]
        fallback = None
        for search, positions in rounds:
            for model in search.iter_models(positions):
                for name in (name for name, claim in claims.items() if is_refuted_in(claim, model)):
                    self._raise_if_refuted(derivation.conclusions[name], self.hypotheses, model, name)
                    label = name if len(claims) > 1 else ""
                    if not model.sampled_clauses:
                        return minimize_counterexample(claims[name], model, search, label)
                    fallback = fallback or Counterexample(claims[name], model, label)
                if fallback and model.plan.size > 2:
                    return fallback
        if supplied and not fallback:
            search = search_with()
            reason = "every conclusion holds in it" if any(search.results.values()) else search.failure
            raise ExampleError(
                f"{derivation.id}: the model without {dropped.name} is not a witness: {reason}"
            )
        return fallback
