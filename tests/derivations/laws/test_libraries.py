"""The recorded audit of scikit-learn and SciPy is what a run shows today."""

import json
from importlib.metadata import version
from pathlib import Path

import pytest
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor

from derivations.laws.api import check, load
from derivations.laws.catalogue import get_kind_laws
from derivations.laws.outcomes import LawSettings

DOCS = Path(__file__).parents[3] / "docs"
RECORD = json.loads((DOCS / "examples" / "library_audit.json").read_text(encoding="utf-8"))
FINDINGS = [(audit, law) for audit in RECORD["audits"] for law in audit["findings"]]


@pytest.mark.parametrize(("audit", "law"), FINDINGS, ids=lambda each: each.get("id") or each["estimator"])
def test_recorded_finding_reproduces(audit, law, monkeypatch):
    for library in ("scikit-learn", "scipy"):
        if version(library) != RECORD["versions"][library]:
            pytest.skip(f"the record is of {library} {RECORD['versions'][library]}")
    monkeypatch.chdir(DOCS / "examples")
    monkeypatch.syspath_prepend(DOCS / "examples")
    verdict = check(law["id"], load(audit["estimator"]), audit["kind"], LawSettings(shrink_seconds=0))
    assert verdict.status == law["status"]


def test_forest_law_notes_use_of_all_columns():
    verdict = check("forest-some-columns", RandomForestRegressor, "forest")
    assert verdict.status == "held"
    assert "every column" in verdict.notes[0]


def test_boosting_law_notes_histogram_limits():
    def build_estimator(n_estimators, **keywords):
        return HistGradientBoostingRegressor(max_iter=n_estimators, **keywords)

    verdict = check("boosting-rounds", build_estimator, "gradient-boosting", LawSettings(examples=8))
    assert verdict.status == "held"
    assert "20 times" in verdict.notes[0]


def test_record_covers_all_laws():
    for audit in RECORD["audits"]:
        assert sum(audit["counts"].values()) == len(get_kind_laws(audit["kind"]))


def test_record_contains_documented_findings():
    broken = {
        (audit["estimator"].partition(":")[2], law["id"])
        for audit, law in FINDINGS
        if law["status"] == "broken"
    }
    assert broken >= {
        ("LinearRegression", "column-units"),
        ("DecisionTreeRegressor", "x-origin"),
        ("DecisionTreeRegressor", "column-units"),
        ("KNeighborsRegressor", "x-origin"),
        ("ScipySpline", "spline-limit-m2"),
        ("ScipySpline", "spline-beyond-knots"),
    }
