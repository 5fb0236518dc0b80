"""The laws detect faulty estimators, pass correct ones, and depend on their theorems."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import sympy

import statlearn_ref
from derivations.laws.api import audit, check, get_profile_settings
from derivations.laws.catalogue import ENTRIES, KINDS, get_theorem_laws
from derivations.laws.outcomes import LawSettings
from derivations.laws.report import format_failure
from derivations.library import find_theorem
from tests.derivations.laws.faulty import FAULTY
from tests.derivations.laws.plain import CORRECT
from tests.derivations.laws.reference import REFERENCE

UNSHRUNK = LawSettings(shrink_seconds=0)


@pytest.mark.parametrize(("kind", "law", "estimator"), FAULTY, ids=[each.__name__ for *_, each in FAULTY])
def test_law_detects_fault(kind, law, estimator):
    assert check(law, estimator, kind, UNSHRUNK).status == "broken"


@pytest.mark.parametrize(("kind", "estimator"), [(kind, each) for kind in CORRECT for each in CORRECT[kind]])
def test_audit_passes_correct_estimator(kind, estimator):
    settings = get_profile_settings()
    verdicts = list(audit(estimator, kind, replace(settings, examples=settings.examples // 2)))
    assert not [format_failure(verdict, kind, None) for verdict in verdicts if verdict.problem]
    assert sum(verdict.status == "held" for verdict in verdicts) > len(verdicts) / 2


def test_fixtures_cover_every_kind():
    assert set(CORRECT) == {kind for kind, *_ in FAULTY} == set(KINDS)


def alter_theorem(theorem, change):
    """Return a stub of `theorem` with `change` applied to each result."""
    results = {name: change(result) for name, result in theorem.results.items()}
    return SimpleNamespace(
        headline=theorem.headline,
        hypotheses=theorem.hypotheses,
        results=results,
        result=change(theorem.result),
    )


def run_with_theorem(theorem, law, monkeypatch):
    """Return the status of `law` on the reference estimator, with its theorem replaced by `theorem`."""
    kind, factory = next(subject for subject in REFERENCE if subject[0] in law.kinds)
    monkeypatch.setattr(
        "derivations.laws.context.find_theorem", lambda id: theorem if id == law.theorem else find_theorem(id)
    )
    return check(law.id, factory, kind, UNSHRUNK).status


def corrupt_result(result):
    return result / 2 if result.is_Matrix else result - 10


@pytest.mark.parametrize("law", [entry for entry in ENTRIES if entry.theorem], ids=lambda law: law.id)
def test_law_breaks_on_corrupted_result(law, monkeypatch):
    assert (
        run_with_theorem(alter_theorem(find_theorem(law.theorem), corrupt_result), law, monkeypatch)
        == "broken"
    )


@pytest.mark.parametrize(
    "id",
    [
        *("mse-split", "bias-variance", "knn-variance", "knn-bias", "knn-test-mse"),
        *("zero-penalty", "spline-limit-m0", "spline-limit-m1"),
    ],
)
def test_law_breaks_on_perturbed_result(id, monkeypatch):
    def perturb_result(result):
        return result + sympy.Rational(1, 20) * (sympy.OneMatrix(*result.shape) if result.is_Matrix else 1)

    assert (
        run_with_theorem(
            alter_theorem(find_theorem(id), perturb_result), get_theorem_laws(id)[0], monkeypatch
        )
        == "broken"
    )


def test_knn_variance_law_rejects_k_squared(monkeypatch):
    wrong = alter_theorem(find_theorem("knn-variance"), lambda result: result / sympy.Symbol("K"))
    assert run_with_theorem(wrong, get_theorem_laws("knn-variance")[0], monkeypatch) == "broken"


@pytest.mark.parametrize("law", ["knn-variance", "knn-bias", "knn-test-mse"])
@pytest.mark.parametrize("error", [-1, 1])
def test_knn_laws_detect_off_by_one_in_reference(law, error):
    class OffByOne(statlearn_ref.KNNRegressor):
        def fit(self, X, y):
            self.n_neighbors = int(np.clip(self.n_neighbors + error, 1, len(y)))
            return super().fit(X, y)

    assert check(law, OffByOne, "knn-regressor", UNSHRUNK).status == "broken"
