"""Search for models of hypotheses. Every candidate is verified against all hypotheses before it is used."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from math import inf
from typing import Any

from derivations.logic import terms as t
from derivations.logic.models.finder.builder import CandidateModel, UnsatisfiedClause, build_model
from derivations.logic.models.finder.schedule import RETRY_SETTINGS, STAGES, AttemptPlan
from derivations.logic.models.finder.solver import Conflict
from derivations.logic.models.semantics.example import Example
from derivations.logic.models.semantics.interpretation import Truth
from derivations.logic.models.semantics.problem import ModelProblem, classify_functions, rank_sizes
from derivations.logic.models.semantics.truth import decide_statement, run_with_budget
from derivations.logic.models.values.errors import EvaluationError, budget

type Hypotheses = Sequence[t.Statement]
# One budget step takes about two microseconds.
MAX_SEARCH_STEPS = 250_000
MAX_POSITION_STEPS = 160_000
MAX_BUILD_STEPS = 60_000
MAX_STEPS_BEFORE_RETRY = 20_000
MAX_EXCESS_STEPS = 5_000
"""By how much the last position of a short search may exceed its limit."""
MAX_INITIAL_STEPS = 40_000
"""Hypotheses that have a small model nearly always yield one within this many steps."""


def iter_models(hypotheses: Hypotheses, example: Example | None = None) -> Iterator[CandidateModel]:
    """Yield models of `hypotheses` that extend `example`, smallest first."""
    return get_search(hypotheses, example).iter_models()


def find_model(hypotheses: Hypotheses, example: Example | None = None) -> CandidateModel | None:
    """Return a small model of `hypotheses`, or None if the search finds none, although one may exist."""
    fallback = None
    for model in iter_models(hypotheses, example):
        if not model.sampled_clauses:
            return model
        fallback = fallback or model
    return fallback


def get_search(
    hypotheses: Hypotheses,
    example: Example | None,
    targets: Sequence[t.Node] = (),
    *,
    allow_jumps: bool = False,
) -> ModelSearch:
    """Return the cached search for models of `hypotheses` in which `targets` can be evaluated."""
    allow_jumps = allow_jumps or any(hypothesis.contains(t.Continuous) for hypothesis in hypotheses)
    nodes = [*hypotheses, *targets]
    return _create_search(
        tuple(hypotheses), example, *classify_functions(nodes, allow_jumps), rank_sizes(nodes)
    )


@lru_cache(maxsize=64)
def _create_search(*problem: Any) -> ModelSearch:
    return ModelSearch(ModelProblem(*problem))


class ModelSearch:
    """The models of `problem`, built lazily and cached by their position in the schedule."""

    def __init__(self, problem: ModelProblem) -> None:
        self.problem = problem
        self.results: dict[int, CandidateModel | None] = {}
        self.step_counts: dict[int, float] = {}
        self.failure: Exception | None = None
        """The error of the most recent failed attempt."""

    def iter_models(
        self,
        positions: Sequence[int] = range(len(STAGES)),
        max_steps: int = MAX_SEARCH_STEPS,
        max_initial_steps: int = MAX_SEARCH_STEPS,
    ) -> Iterator[CandidateModel]:
        """Yield the models at `positions`, until their total construction cost exceeds `max_steps`.

        Until the first model is found, the limit is also `max_initial_steps`.
        """
        spent, limit = 0.0, min(max_steps, max_initial_steps)
        for position in positions:
            allowance = limit - spent + MAX_EXCESS_STEPS if limit < MAX_SEARCH_STEPS else inf
            if not self._try_position(position, allowance):
                return
            if model := self.results[position]:
                limit = max_steps
                yield model
            spent += self.step_counts[position]
            if spent > limit:
                return

    def _try_position(self, position: int, allowance: float) -> bool:
        """Search at `position`, and return whether that takes at most `allowance` steps, cached or not."""
        if position not in self.results and self.step_counts.get(position, 0) <= allowance:
            with budget.limit_steps(min(allowance, MAX_POSITION_STEPS)):
                start, model = budget.remaining, self._find_at(position)
                self.step_counts[position] = start - budget.remaining
            if self.step_counts[position] <= allowance or allowance >= MAX_POSITION_STEPS:
                self.results[position] = model
        return position in self.results and self.step_counts[position] <= allowance

    def _find_at(self, position: int) -> CandidateModel | None:
        start = budget.remaining
        for attempt in range(1 + len(RETRY_SETTINGS)):
            try:
                build = partial(build_model, self.problem, AttemptPlan(position, attempt))
                return self._verify_model(run_with_budget(build, MAX_BUILD_STEPS))
            except (Conflict, EvaluationError) as failure:
                if failure.args or isinstance(failure, UnsatisfiedClause):
                    self.failure = failure.with_traceback(None)
            if budget.remaining < 0 or start - budget.remaining > MAX_STEPS_BEFORE_RETRY:
                break
        return None

    def _verify_model(self, model: CandidateModel) -> CandidateModel:
        for clause in self.problem.clauses:
            truth, reason = decide_statement(clause, model)
            if truth < Truth.LIKELY:
                raise UnsatisfiedClause(clause, reason)
            if truth is Truth.LIKELY:
                model.sampled_clauses += (clause,)
        return model
