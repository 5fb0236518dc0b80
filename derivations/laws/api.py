"""Run the laws in this process: all those of a kind, each as a pytest case, or one on a given input."""

import math
from collections.abc import Callable, Collection, Iterator
from typing import Any

import hypothesis
import numpy as np

from derivations.laws.catalogue import ENTRIES, LawEntry, get_kind_laws
from derivations.laws.context import LawContext
from derivations.laws.estimator_adapter import Factory
from derivations.laws.loading import load as load
from derivations.laws.loading import validate_keywords
from derivations.laws.outcomes import LawSettings, LawVerdict
from derivations.laws.problems import build_problem
from derivations.laws.report import format_failure
from derivations.laws.runner import run_check, run_law, run_laws


def get_profile_settings() -> LawSettings:
    """Return the example count and the seed that the active Hypothesis profile specifies."""
    profile = hypothesis.settings()
    return LawSettings(profile.max_examples, 0 if profile.derandomize else None)


def check(law: str, factory: Factory, kind: str, settings: LawSettings | None = None) -> LawVerdict:
    """Return the verdict of the law with the id `law` on the estimators that `factory` returns."""
    return run_law(_create_context(law, factory, kind), settings or LawSettings())


def audit(
    factory: Factory, kind: str, settings: LawSettings | None = None, *, seconds: float = math.inf
) -> Iterator[LawVerdict]:
    """Yield the verdict of each law of `kind` on `factory`. Past `seconds`, the laws try fewer inputs."""
    validate_keywords(factory, kind)
    return run_laws(get_kind_laws(kind), factory, kind, settings or LawSettings(), seconds)


def replay(law: str, factory: Factory, kind: str, X: Any, y: Any, X_new: Any, **keywords: Any) -> None:
    """Run `law` on `X`, `y` and `X_new`, and raise `AssertionError` if it is broken or refused."""
    context = _create_context(law, factory, kind)
    problem = build_problem(X, np.array(y, dtype=int if context.is_classifier else float), X_new, **keywords)
    if (verdict := run_check(context, problem)).problem:
        raise AssertionError(str(verdict.cause))


def law_tests(factory: Factory, kind: str, *, leave_out: Collection[str] = ()) -> Callable[[LawEntry], None]:
    """Return a pytest function with a case for each law of `kind` whose id is not in `leave_out`.

    Assign it to a name that starts with `test_`. A broken or refused law fails. The Hypothesis profile sets
    the number of inputs and whether they vary.
    """
    import pytest

    if unknown := set(leave_out) - {law.id for law in ENTRIES}:
        raise ValueError(f"leave_out must contain law ids, got {sorted(unknown)}.")
    validate_keywords(factory, kind)
    laws = [law for law in get_kind_laws(kind) if law.id not in leave_out]
    name = getattr(factory, "__qualname__", "<")
    target = None if "<" in name else f"{factory.__module__}:{name}"

    @pytest.mark.parametrize("law", laws, ids=lambda law: law.id)
    def test_law(law: LawEntry) -> None:
        verdict = check(law.id, factory, kind, get_profile_settings())
        if verdict.status == "skipped":
            pytest.skip(str(verdict.cause))
        if verdict.status != "held":
            pytest.fail(format_failure(verdict, kind, target), pytrace=False)

    return test_law


def _create_context(law: str, factory: Factory, kind: str) -> LawContext:
    entries = {entry.id: entry for entry in get_kind_laws(kind)}
    if law not in entries:
        raise ValueError(f"law must be one of {', '.join(entries)} for kind={kind!r}; got law={law!r}.")
    return LawContext(entries[law], kind, factory)
