"""Runs a law: Hypothesis draws problems until one breaks it, and that problem is shrunk."""

import math
import os
import pkgutil
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import import_module

import hypothesis
from hypothesis.configuration import set_hypothesis_home_dir, storage_directory

from derivations.laws import checks, outcomes
from derivations.laws.catalogue import LawEntry
from derivations.laws.context import LAWS, LawContext
from derivations.laws.estimator_adapter import Factory, observer
from derivations.laws.outcomes import EstimatorRaised, LawSettings, LawSkipped, LawVerdict, PropertyViolation
from derivations.laws.problems import Problem
from derivations.laws.shrink import shrink_problem

for module in pkgutil.iter_modules(checks.__path__, f"{checks.__name__}."):
    import_module(module.name)  # Registers the module's checks in `LAWS`.


def run_check(context: LawContext, problem: Problem) -> LawVerdict:
    """Return the verdict of the law on `problem` alone. `tried` is 0 unless it holds."""
    with warnings.catch_warnings(action="ignore"):
        try:
            LAWS[context.law.id].check(context, problem)
        except (PropertyViolation, EstimatorRaised, LawSkipped) as cause:
            return LawVerdict(context.law, 0, cause, None if isinstance(cause, LawSkipped) else problem)
        except outcomes.UndecidedProblem:
            return LawVerdict(context.law, 0)
    return LawVerdict(context.law, 1)


def run_laws(
    laws: Sequence[LawEntry], factory: Factory, kind: str, settings: LawSettings, seconds: float
) -> Iterator[LawVerdict]:
    """Yield the verdict of each of `laws`, dividing `seconds` among them."""
    deadline, weights = time.monotonic() + seconds, [LAWS[law.id].weight for law in laws]
    for index, law in enumerate(laws):
        # Most laws need far less than their share of the remaining time, so each may take three times it.
        share = max(0, deadline - time.monotonic()) * min(0.5, 3 * weights[index] / sum(weights[index:]))
        budget = replace(settings, shrink_seconds=min(settings.shrink_seconds, 0.3 * share))
        yield run_law(LawContext(law, kind, factory), replace(budget, seconds=0.7 * share))


def run_law(context: LawContext, settings: LawSettings) -> LawVerdict:
    """Return the verdict of `context.law`, with its failing problem shrunk."""
    strategy = LAWS[context.law.id].get_strategy(context.kind)
    verdict, tiers = LawVerdict(context.law), strategy.build_tiers()
    # Fixed problems are few, and each detects different faults, so they have no time limit.
    seconds = math.inf if strategy.fixed else settings.seconds / len(tiers)

    def try_problem(problem: Problem) -> None:
        nonlocal verdict
        if verdict.tried or verdict.cause:
            context.deadline = min(context.deadline, time.monotonic() + seconds)
        observer.get()(replace(verdict, cause=None, problem=problem))
        try:
            result = run_check(context, problem)
        except outcomes.DeadlineExceeded:
            context.notes["time"] = "The estimator is slow, so fewer inputs were tried."
            raise _StopSearch from None
        # An exception does not end the search, since it must not hide a wrong answer on another input.
        supersedes = result.status == "broken" or verdict.status == "held"
        verdict = replace(result if supersedes else verdict, tried=verdict.tried + result.tried)
        if verdict.status in ("broken", "skipped"):
            raise _StopSearch

    for problems, share in tiers:
        if verdict.status in ("held", "refused"):
            context.deadline, count = math.inf, settings.examples * LAWS[context.law.id].weight * share
            seed = None if settings.seed is None else f"{settings.seed} {context.law.id}"
            _run_hypothesis(hypothesis.given(problems)(try_problem), math.ceil(count), seed)
    if not verdict.tried and not verdict.cause:
        return LawVerdict(context.law, 0, LawSkipped("ties or limits left every input undecided"))
    verdict = replace(verdict, notes=tuple(context.notes.values()))

    def is_failing(candidate: Problem) -> bool:
        nonlocal verdict
        if time.monotonic() >= context.deadline:
            raise outcomes.DeadlineExceeded
        observer.get()(verdict)
        cause = run_check(context, candidate).cause if strategy.accepts(candidate) else None
        if type(cause) is type(verdict.cause):
            verdict = replace(verdict, cause=cause, problem=candidate)
        return verdict.problem is candidate

    if verdict.problem and not strategy.fixed:
        context.deadline = time.monotonic() + settings.shrink_seconds
        with suppress(outcomes.DeadlineExceeded):
            shrink_problem(verdict.problem, is_failing)
    return verdict


def _run_hypothesis(test: Callable[[], None], example_count: int, seed: str | None) -> None:
    """Run the Hypothesis `test` on `example_count` examples, with no shrinking and no files written."""
    configure = hypothesis.settings(
        max_examples=example_count,
        phases=[hypothesis.Phase.generate],
        deadline=None,
        database=None,
        derandomize=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    # Hypothesis caches constants in ./.hypothesis, and skips the cache if that directory is unwritable.
    home_directory = storage_directory(intent_to_write=False).home_directory
    set_hypothesis_home_dir(os.devnull)
    try:
        with suppress(_StopSearch, hypothesis.errors.Unsatisfiable):
            configure(test if seed is None else hypothesis.seed(seed)(test))()
    finally:
        set_hypothesis_home_dir(home_directory)


class _StopSearch(BaseException):
    """Ends a Hypothesis run. Hypothesis would treat an `Exception` as a failure and replay it."""
