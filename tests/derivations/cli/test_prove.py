"""Tests of `statlearn prove` and of the theorem library that it reports on."""

import json
import subprocess
import sys

import pytest
import sympy
from typer.testing import CliRunner

from derivations import knn, library
from derivations.cli.main import app
from derivations.language import Eq, Var, theorem
from derivations.logic.kernel.cited import CITED

PUBLIC_IDS = """
    mse-split mse-floor regression-function bias-variance cross-term test-mse-estimate linear-smoother-risk
    knn-variance knn-bias knn-test-mse knn-all-neighbours knn-one-neighbour knn-random-design
    knn-degrees-of-freedom knn-class-probability mean-minimises-rss normal-equations hat-matrix ols-moments
    gauss-markov r-squared rss-nested optimism train-below-test loocv-shortcut bootstrap-inclusion
    misclassification-rate bayes-optimal bayes-two-class bayes-error-rate one-neighbour-bound spline-solution
    zero-penalty spline-limit spline-limit-m0 spline-limit-m1 spline-limit-m2 spline-interpolates
    spline-degrees-of-freedom additive-linear logit-inverse backfitting-descent local-scoring bagging-variance
    bagging-bias average-beats-members majority-vote adaboost-weight adaboost-reweighting adaboost-bound
    exponential-loss-minimiser boosting-residuals natural-spline-optimal spline-limit-all-functions
    knn-bias-bound zero-one-decomposition majority-vote-bound ridge-solution ridge-moments
    ridge-variance-reduction ridge-beats-least-squares ridge-limit penalty-monotone soft-threshold
    lasso-optimality lasso-zero logistic-gradient logistic-calibration log-loss-proper bayes-posterior
    lda-linear qda-quadratic split-gain gini-variance
"""


def run_prove(*arguments):
    return CliRunner().invoke(app, ["prove", *arguments])


@pytest.fixture(scope="module")
def report():
    command = [sys.executable, "-m", "derivations", "prove", "--format", "json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


full_report_group = pytest.mark.xdist_group("prove")


@full_report_group
def test_report_proves_every_theorem_and_refutes_every_slip(report):
    assert {record["id"] for record in report["theorems"]} >= set(PUBLIC_IDS.split())
    assert {record["status"] for record in report["theorems"]} == {"proved"}
    assert [record["status"] for record in report["slips"]] == ["refuted"] * 17
    assert all(record["witness"]["text"] for record in report["slips"])


@full_report_group
def test_report_has_model_and_witness_for_each_assumption(report):
    for record in report["theorems"]:
        assert record["model"], record["id"]
        for hypothesis in record["hypotheses"]:
            assert (hypothesis["kind"] == "assumption") == bool(hypothesis["witness"]), record["id"]


@full_report_group
def test_report_evaluates_every_step_except_contradictions(report):
    steps = [step for record in report["theorems"] for step in record["steps"]]
    assert {step["text"] for step in steps if not step["models"]} == {"0 > 0"}


@full_report_group
def test_report_lists_dependencies(report):
    by_id = {record["id"]: record for record in report["theorems"]}
    assert by_id["knn-test-mse"]["uses"] == ["bias-variance", "knn-bias", "knn-variance"]
    assert by_id["knn-variance"]["cites"] == []
    assert "range-and-null-space" in by_id["spline-limit-m1"]["cites"]
    assert by_id["knn-variance"]["laws"]
    assert len(CITED) <= 15


@full_report_group
def test_print_report_prints_one_line_per_theorem(report):
    from derivations.cli import prove_terminal as terminal

    with CliRunner().isolation() as streams:
        terminal.print_report(report, detailed=False)
        lines = streams[0].getvalue().decode().splitlines()
    assert [line.split()[:2] for line in lines[: len(report["theorems"])]] == [
        ["proved", record["id"]] for record in report["theorems"]
    ]


def test_library_uses_every_hypothesis_and_exports_every_id():
    for id, derivation in library.load_theorems().items():
        assert [h.name for h in derivation.hypotheses if h.is_reclassified] == [], id
        unused = [h for h in derivation.hypotheses if h.claim not in derivation.theorem.assumptions]
        # The sums of squares split about any constant, but R² is about the mean.
        assert [h.name for h in unused] in ([], ["the mean response"] * (id == "r-squared")), id
        topic = ".".join(derivation.proof_function.__module__.split(".")[:2])
        assert getattr(sys.modules[topic], id.replace("-", "_")) is derivation


def test_theorem_result_is_sympy_expression():
    result = knn.knn_variance.result
    assert sympy.lambdify(sorted(result.free_symbols, key=str), result)(4, 3) == 9 / 4


def test_prove_prints_steps_reasons_and_witnesses():
    result = run_prove("knn-variance", "noise-term-squared")
    assert result.exit_code == 0
    for expected in (
        "Only the diagonal remains. [uncorrelated noise]",
        "= σ²/K",
        "without it: K = 2",
        "refuted",
    ):
        assert expected in result.output


def test_prove_suggests_nearest_for_unknown_id():
    result = run_prove("knn-varaince")
    assert result.exit_code == 2
    assert "Nearest: knn-variance" in result.output


@theorem("too-small", given=knn.knn_variance.hypotheses, shows=Eq(Var(knn.fit), knn.sigma**2 / knn.K**2))
def too_small(proof):
    proof.have(Eq(Var(knn.fit), knn.sigma**2 / knn.K**2), "A slip.", by=knn.knn_variance.hypotheses)


def test_prove_locates_and_refutes_failing_step(monkeypatch):
    monkeypatch.setattr(library, "find_theorem", lambda id: too_small)
    text, data = run_prove("too-small"), run_prove("too-small", "--format", "json")
    assert (text.exit_code, data.exit_code) == (1, 1)
    (record,) = json.loads(data.output)["theorems"]
    assert record["status"] == "failed"
    assert record["error"]["counterexample"]["values"]["K"] == "2"
    assert f"{__file__}:{too_small.line + 2}: not proved" in text.output
    assert "what remains of left minus right" in text.output


USER_FILE = """
from derivations.language import *
from derivations.mse import mse_split
print("loading")
X = real("X", random=True)

@theorem("shift", shows=Eq(Var(X + 1), {right}))
def shift(proof):
    proof.have(Eq(Var(X + 1), {right}), "A constant does not vary.", by={by})
"""


def run_prove_file(directory, source, *arguments):
    (path := directory / "my_theorems.py").write_text(source, encoding="utf-8")
    return run_prove(str(path), *arguments)


def test_prove_file_reports_only_its_own_theorems(tmp_path):
    result = run_prove_file(tmp_path, USER_FILE.format(right="Var(X)", by="[]"), "--format", "json")
    (record,) = json.loads(result.stdout)["theorems"]
    assert (result.exit_code, record["id"], record["status"]) == (0, "shift", "proved")
    assert record["setting"] == "Here X is random."


@pytest.mark.parametrize(
    ("source", "exit_code", "expected"),
    [
        (USER_FILE.format(right="Var(X) + 1", by="[]"), 1, "my_theorems.py:9: not proved"),
        (USER_FILE.format(right="Var(X) + 1", by="[]") + "shift.check()", 1, "counterexample"),
        (USER_FILE.format(right="0", by="[]") + USER_FILE.format(right="Var(X)", by="[]"), 1, "(failed)"),
        (USER_FILE.format(right="Var(X)", by="['cauchy-schwarz']"), 1, "`cited.cauchy_schwarz`"),
        (USER_FILE.format(right="Var(X)", by="mse_split"), 1, "by must be a list"),
        (USER_FILE.format(right="Var(X)", by="[typo]"), 1, "my_theorems.py:9: NameError"),
        (USER_FILE.format(right="0.5", by="[]"), 2, "my_theorems.py:7: IllFormedError"),
        ("def broken(:", 2, "SyntaxError"),
        ("raise SystemExit(0)", 2, "SystemExit"),
        ("from derivations.mse import mse_split", 2, "defines no theorem"),
    ],
)
def test_prove_file_reports_failure(tmp_path, source, exit_code, expected):
    result = run_prove_file(tmp_path, source)
    assert result.exit_code == exit_code
    assert expected in result.output


def test_prove_file_rejects_missing_file(tmp_path):
    result = run_prove(str(tmp_path / "absent.py"))
    assert result.exit_code == 2
    assert "there is no file" in result.output


def test_every_rendering_states_randomness_and_ranges():
    expected = "k and l run from 1 to K"
    assert expected in " ".join(run_prove("knn-variance").output.split())
    (record,) = json.loads(run_prove("knn-variance", "--format", "json").output)["theorems"]
    assert expected in record["setting"] and "are random" in record["setting"]
    symbols = {symbol["name"]: symbol for symbol in record["symbols"]}
    assert symbols["k"]["range"] == {"first": 1, "last": "K"} and symbols["y"]["random"]
    assert "$k$ and $l$ run from 1 to $K$" in knn.knn_variance._repr_markdown_()
