"""`statlearn audit` and the Python API, end to end."""

import json
import multiprocessing
import os
import subprocess
import sys
import textwrap
from multiprocessing import forkserver
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from derivations.cli.audit import audit as command
from derivations.laws.api import audit, check, law_tests
from derivations.laws.catalogue import get_kind_laws
from derivations.laws.outcomes import LawSettings
from tests.derivations.laws import faulty, plain

pytestmark = pytest.mark.xdist_group("audit")

app = typer.Typer()
app.command()(command)

KNN = """
import numpy as np
print("importing")

class KNN:
    def __init__(self, n_neighbors):
        self.k = n_neighbors

    def fit(self, X, y):
        print("fitting")
        self.X, self.y = X, y
        return self

    def predict(self, X):
        rows = ((X[:, None] - self.X) ** 2).sum(axis=2).argsort(axis=1)
        return {}

fitted = KNN(1)
"""
MEAN = "self.y[rows[:, : self.k]].mean(axis=1)"


@pytest.fixture(scope="module")
def preloaded_forkserver():
    if multiprocessing.get_start_method() == "forkserver":
        multiprocessing.set_forkserver_preload(["tests.derivations.laws.forkserver_preload"])
        forkserver.ensure_running()


@pytest.fixture
def run_audit(preloaded_forkserver, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def run_audit(prediction=MEAN, *options, target="my knn.py:KNN", kind="knn-regressor"):
        (tmp_path / "my knn.py").write_text(KNN.format(prediction))
        return CliRunner().invoke(
            app, [target, "--as", kind, "--examples", "4", *options], catch_exceptions=False
        )

    return run_audit


def parse_laws(result):
    return {law["id"]: law for law in json.loads(result.stdout)["laws"]}


def test_command_passes_correct_estimator_and_redirects_prints(run_audit, tmp_path):
    result = run_audit(MEAN, "--format", "json")
    assert result.exit_code == 0
    assert [(law["id"], law["theorem"], law["status"]) for law in parse_laws(result).values()] == [
        (law.id, law.theorem, "held") for law in get_kind_laws("knn-regressor")
    ]
    assert {path.name for path in tmp_path.iterdir()} <= {"my knn.py", "__pycache__"}


def test_command_reports_shrunk_input_and_snippet(run_audit):
    result = run_audit("self.y[rows[:, : self.k + 1]].mean(axis=1)", "--seconds", "600", "--format", "json")
    law = parse_laws(result)["knn-variance"]
    assert (result.exit_code, law["status"], len(law["input"]["X"])) == (1, "broken", 2)
    assert (law["expected"], law["actual"]) == ("4", "2")
    with pytest.raises(AssertionError, match="expected 4, got 2"):
        exec(law["snippet"], {})
    run_audit(MEAN, kind="least-squares")
    exec(law["snippet"], {})


@pytest.mark.parametrize(
    ("prediction", "code", "line"),
    [
        ("np.full(len(X), np.nan)", 1, "nan"),
        ("np.zeros((len(X), 1))", 1, "an array of shape"),
        ("None", 1, "None"),
        ("['a'] * len(X)", 1, "of numbers"),
        ("1 / 0", 3, "ZeroDivisionError: division by zero (my knn.py, line 16)"),
        ("__import__('os')._exit(0)", 3, "process exited with status 0"),
        ("__import__('os').kill(__import__('os').getpid(), 9)", 3, "process exited with status"),
        ("sum(range(10**15))", 3, "process timed out after 5 s"),
        ("exit(0)", 3, "nothing was tested"),
        ("int('\\x1b[2J[bold]')", 3, "[bold]"),
        ("getattr(self, '\\x1b[2J')", 3, "\\x1b[2J"),
    ],
)
def test_command_reports_estimator_failure_once(run_audit, prediction, code, line):
    result = run_audit(prediction, "--seconds", "0")
    assert result.exit_code == code
    assert line in " ".join(result.stdout.split())
    assert result.stdout.count("replay(") + result.stdout.count("check(") == 1
    assert "\x1b" not in result.stdout


@pytest.mark.parametrize(
    ("options", "line"),
    [
        ({"target": "KNN"}, "MODULE:NAME or FILE.py:NAME"),
        ({"target": "missing.py:KNN"}, "There is no file 'missing.py'"),
        ({"target": "no_such_module:KNN"}, "No module named 'no_such_module'"),
        ({"target": "my knn.py:KNNs"}, "Did you mean KNN?"),
        ({"target": "my knn.py:fitted"}, "Name its class"),
        ({"prediction": "(("}, "SyntaxError"),
        ({"prediction": "0\n__import__('os')._exit(0)"}, "exited with status 0"),
        ({"kind": "smoothing-spline"}, "KNN(lam=…)"),
        ({"kind": "bias-variance"}, "least-squares"),
    ],
)
def test_command_exits_2_on_invalid_target(run_audit, options, line):
    result = run_audit(**options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert line in result.stderr


def test_command_imports_from_working_directory(run_audit, tmp_path):
    (tmp_path / "students_knn.py").write_text(KNN.format(MEAN))
    assert run_audit(MEAN, "--seconds", "0", target="students_knn:KNN").exit_code == 0


def run_python(directory, code):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])}
    command = [sys.executable, "-P", "-c", code]
    return subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)


def test_command_redirects_file_descriptor_1_to_stderr(tmp_path):
    # The file's name also must not shadow the standard library in the child process.
    (tmp_path / "random.py").write_text(KNN.format(f"__import__('os').write(1, b'raw') and {MEAN}"))
    arguments = ["audit", "random.py:KNN", "--as", "knn-regressor", "--examples", "1", "--format", "json"]
    result = run_python(tmp_path, f"from derivations.cli.main import app; app({arguments})")
    assert (result.returncode, len(parse_laws(result))) == (0, len(get_kind_laws("knn-regressor")))
    assert "raw" in result.stderr


def test_command_runs_remaining_laws_after_a_crash(run_audit):
    prediction = f"__import__('os')._exit(0) if X.shape[1] > 11 else {MEAN}"
    result = run_audit(prediction, "--seconds", "600", "--format", "json")
    failed = {id: law["status"] for id, law in parse_laws(result).items() if law["status"] != "held"}
    assert (result.exit_code, failed) == (3, {"knn-many-columns": "refused"})
    assert len(parse_laws(result)["knn-many-columns"]["input"]["X"][0]) > 11


def test_audit_leaves_no_files_in_working_directory(tmp_path):
    imports = "from derivations.laws.api import audit; from tests.derivations.laws.plain import KNN"
    result = run_python(tmp_path, f"{imports}; print(next(audit(KNN, 'knn-regressor')).status)")
    assert (result.stdout, list(tmp_path.iterdir())) == ("held\n", [])


def test_law_tests_accepts_leave_out_of_any_kind_and_rejects_unknown_ids():
    test = law_tests(plain.KNN, "knn-regressor", leave_out=["label-names"])
    assert test.pytestmark[0].args[1] == list(get_kind_laws("knn-regressor"))
    with pytest.raises(ValueError, match="label-nmaes"):
        law_tests(plain.KNN, "knn-regressor", leave_out=["label-nmaes"])


def test_check_prefers_broken_to_refused():
    class RejectsLarge(plain.KNN):
        def fit(self, X, y):
            if len(y) > 6:
                raise ValueError("too many rows")
            return super().fit(X, y)

    class RejectsLargeAndWrong(RejectsLarge, faulty.OneTooMany):
        pass

    refused = check("knn-bias", RejectsLarge, "knn-regressor", LawSettings(shrink_seconds=60))
    assert (refused.status, refused.problem.n) == ("refused", 7)
    assert check("knn-bias", RejectsLargeAndWrong, "knn-regressor").status == "broken"


def test_check_bisects_failing_magnitude():
    verdict = check("x-origin", faulty.SinglePrecision, "tree-regressor", LawSettings(shrink_seconds=60))
    assert verdict.problem.n == 2
    assert "fails with 2^24" in verdict.cause.magnitude


def test_check_notes_conventions_and_extreme_magnitudes():
    for law, estimator, kind, note in [
        ("boosting-rounds", plain.BoostingFromZero, "gradient-boosting", "starts from 0"),
        ("x-origin", plain.LeastSquares, "least-squares", "Past what the law demands"),
    ]:
        verdict = check(law, estimator, kind)
        assert verdict.status == "held"
        assert note in verdict.notes[0]


def test_check_skips_law_without_keyword_or_method():
    verdicts = audit(plain.KNNVoteLowestLabel, "knn-classifier", LawSettings(examples=2))
    assert [str(each.cause) for each in verdicts if each.status == "skipped"] == ["needs predict_proba"]
    assert str(check("spline-limit-m1", plain.Spline, "smoothing-spline").cause) == "needs the keyword m"


def test_check_tries_one_input_with_no_time_budget():
    verdict = check("knn-bias", plain.KNN, "knn-regressor", LawSettings(seconds=-1))
    assert (verdict.status, verdict.tried) == ("held", 1)
    assert "fewer inputs" in verdict.notes[0]


def test_law_tests_passes_fails_and_skips():
    test = law_tests(faulty.MedianLabel, "knn-classifier", leave_out=["label-names"])
    cases = {law.id: law for law in test.pytestmark[0].args[1]}
    assert len(cases) == len(get_kind_laws("knn-classifier")) - 1
    test(cases["protocol"])
    with pytest.raises(pytest.skip.Exception, match="predict_proba"):
        test(cases["knn-class-probability"])
    with pytest.raises(pytest.fail.Exception, match="reproduce") as failure:
        test(cases["knn-vote"])
    with pytest.raises(AssertionError, match="share of the neighbours"):
        exec(textwrap.dedent(" " * 9 + str(failure.value).partition("reproduce")[2]), {})


test_law_tests_is_collected = law_tests(plain.KNNVote, "knn-classifier")


def test_command_leaves_environment_unchanged(run_audit):
    before = dict(os.environ)
    assert run_audit().exit_code == 0
    assert dict(os.environ) == before
