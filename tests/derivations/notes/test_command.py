"""`statlearn check` and its four reports."""

import csv
import io
import json
import re
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from derivations.cli.main import app
from derivations.notes import check

TRUE, WRONG, UNREAD = "$$ a + a = 2a $$", "$$ (a + b)^2\n= a^2 + b^2 $$", r"$$ 2a = \oops $$"
HOSTILE = "$$ 2a\n=SUM(A1) \\text{<script>alert(1)</script> [bold] \x1b[31m \u202e} + $$"


@pytest.fixture
def run_check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke_command(*arguments, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.md").write_text(text, encoding="utf-8")
        return CliRunner().invoke(app, ["check", *(f"{name}.md" for name in files), *arguments])

    return invoke_command


@pytest.mark.parametrize(
    ("texts", "status"),
    [([TRUE], 0), ([TRUE, WRONG], 1), ([UNREAD, WRONG], 1), ([TRUE, UNREAD], 3), (["Only prose."], 3)],
)
def test_exit_status_is_most_severe(run_check, texts, status):
    assert run_check(**dict(zip("ab", texts, strict=False))).exit_code == status


def test_missing_file_does_not_stop_other_files(run_check):
    result = run_check("missing.md", a=WRONG)
    assert result.exit_code == 2
    assert (
        "a.md:2  refuted" in result.stdout and "missing.md: error: the file cannot be read" in result.stdout
    )


def test_text_report_has_location_reading_and_values(run_check):
    lines = run_check(a=WRONG).stdout.splitlines()
    assert lines[0] == "a.md:2  refuted  (a + b)² = a² + b²"
    assert lines[1].split(None, 1) == ["written", "= a^2 + b^2 $$"]
    assert re.search(r"a = .*: \(a \+ b\)² is \S+, not \S+$", lines[2])
    assert "proved " not in run_check("--brief", a=TRUE + WRONG).stdout


def test_json_report_has_counterexample(run_check):
    [file] = json.loads(run_check("--format", "json", a=WRONG).stdout)["files"]
    [step] = file["steps"]
    assert (file["path"], step["line"], step["verdict"], step["needs"]) == ("a.md", 2, "refuted", [])
    assert step["read_as"] == "(a + b)^{2} = a^{2} + b^{2}"
    a, b = (int(step["counterexample"]["values"][name].replace("−", "-")) for name in "ab")
    assert (step["counterexample"]["left"], step["counterexample"]["right"]) == (
        str((a + b) ** 2),
        str(a * a + b * b),
    )


def test_reports_escape_user_text(run_check):
    assert not re.search("[\x1b\u202e]", terminal := run_check(a=HOSTILE).stdout) and "[bold]" in terminal
    page = run_check("--format", "html", a=HOSTILE).stdout
    assert "<script" not in page and "&lt;script&gt;" in page
    table = run_check("--format", "csv", **{"=b": HOSTILE}).stdout.removeprefix("\ufeff")
    [row] = csv.DictReader(io.StringIO(table))
    assert row["file"] == "'=b.md" and row["written"].startswith("'=SUM")


def test_html_report_is_self_contained(run_check):
    page = run_check("--format", "html", a=WRONG, b=TRUE).stdout
    assert page.count('class="katex"') > 2 and not re.search(r'url\((?!data:)|src=|href="[^#]', page)


def test_report_displays_in_notebook():
    report = check("(a + b)^2 = a^2 + b^2")
    assert 'class="katex"' in report._repr_html_() and "refuted" in repr(report)


def test_directory_is_marked_against_exercise(run_check, tmp_path):
    (tmp_path / "class" / ".ipynb_checkpoints").mkdir(parents=True)
    (tmp_path / "class" / ".ipynb_checkpoints" / "old.md").write_text(WRONG)
    (tmp_path / "class" / "sheet.md").write_text("random: X\ngoal: Var(2X) = 4 Var(X)")
    for name, factor in [("ann", 4), ("bo", 2)]:
        answer = f"$$ Var(2X) = E[4X^2] - (E[2X])^2 = {factor} Var(X) $$"
        (tmp_path / "class" / f"{name}.md").write_text(answer)
    result = run_check("class", "--assume", "class/sheet.md", "--format", "csv", "--jobs", "2")
    rows = csv.DictReader(io.StringIO(result.stdout.removeprefix("\ufeff")))
    assert [(row["file"][6:], row["verdict"]) for row in rows] == [
        ("ann.md", "proved"),
        ("ann.md", "proved"),
        ("ann.md", "goal reached"),
        ("bo.md", "proved"),
        ("bo.md", "refuted"),
        ("bo.md", "goal not reached"),
    ]


def test_exercise_error_is_reported_once(run_check, tmp_path):
    (tmp_path / "sheet.txt").write_text("random: X\nE[X = 0")
    result = run_check("--assume", "sheet.txt", a=TRUE, b=TRUE)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith("error: sheet.txt:2: unbalanced bracket")


def test_check_imports_no_numerical_library():
    script = (
        "import sys, derivations.notes as n; n.check('1 = 2'); print({'sympy', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_macros_option_applies_to_every_file(run_check, tmp_path):
    (tmp_path / "macros.tex").write_text(r"\newcommand{\sq}[1]{(#1)^2}")
    files = {"a": r"$$ \sq{a + 1} = a^2 + 2a + 1 $$", "b": r"$$ \sq{2b} = 4b^2 $$"}
    assert (run_check(**files).exit_code, run_check("--macros", "macros.tex", **files).exit_code) == (3, 0)


def test_missing_macros_file_is_usage_error(run_check):
    result = run_check("--macros", "missing.tex", a=TRUE)
    assert (result.exit_code, result.stdout) == (2, "") and result.stderr.startswith("error: missing.tex")


def test_every_report_quotes_hypothesis(run_check):
    sentence = "Assume that $E[U] = 0$."
    text = f"{sentence} Hence\n$$ Var(U) = E[U^2] $$"
    for name in ("text", "html", "csv", "json"):
        assert sentence in run_check("--format", name, a=text).stdout
    assert "Assumptions in force" in run_check("--format", "html", a=text).stdout


@pytest.mark.parametrize(
    ("side", "expected"),
    [
        (r"p(x \mid y)", "p(x|y)"),
        (r"\int_0^\infty f(x) dx", "∫₀^∞ f(x) dx"),
        (r"\sum_{x \in S} x p(x)", "Σ_(x∈S) x p(x)"),
        (r"\binom{n}{k}", "C(n, k)"),
        (r"\left. \frac{d}{ds} (s + a) \right|_{s = 0}", "[d/ds(s+a)]ₛ₌₀"),
        (r"\frac{d^m}{dx^m} x", "dᵐ/dxᵐ x"),
    ],
)
def test_reading_shows_no_latex_command(side, expected):
    assert check(f"$$ 0 + {side} = {side} $$").steps[0].read_as.text.endswith(f"= {expected}")


def test_html_overview_has_row_for_each_submission(run_check, tmp_path):
    (tmp_path / "sheet.txt").write_text("random: X\ngoal: Var(2X) = 4 Var(X)")
    (tmp_path / "c.pdf").write_text("")
    page = run_check(".", "--assume", "sheet.txt", "--format", "html", a=TRUE, b=WRONG).stdout
    overview = page.partition('<div class="overview">')[2].partition("<h2")[0]
    rows = re.findall(r'>(\w\.\w+)</\w+><div><span class="verdict \w+">([\w ]+)', overview)
    assert rows == [("a.md", "incomplete"), ("b.md", "wrong"), ("c.pdf", "not checked")]
