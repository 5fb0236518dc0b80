"""Whole files, as people save them. In documents/, `%% verdict` marks each line whose step is not proved.

The marks are model-labelled.
"""

import json
import re
from pathlib import Path

import pytest

from derivations.notes import check, check_files

DOCUMENTS = Path(__file__).parent / "documents"
MARK = re.compile(r" *%% (\w+)$", re.MULTILINE)
STEP_LINES = {
    "portfolio.tex": [21, 25, 31, 39, 41],
    "homework.Rmd": [20, 21, 24, 24, 25, 25, 26, 31, 35, 38],
    "lecture.qmd": [10, 16, 21, 22, 28, 30, 38],
    "no-assumptions.md": [5, 10],
}
NOTES = (
    "<!-- assume\nrandom: \\epsilon\n-->\n$$\nVar(-\\epsilon) = Var(\\epsilon)\n\\le (E[\\epsilon])^2\n$$\n"
)


def list_verdicts(path):
    return [(step.line, step.verdict) for step in check_files([path]).steps]


def read_unmarked(name):
    return MARK.sub("", (DOCUMENTS / name).read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", STEP_LINES)
def test_check_files_reports_each_step_on_its_line(name, tmp_path):
    text = (DOCUMENTS / name).read_text(encoding="utf-8")
    marks = {text.count("\n", 0, mark.start()) + 1: mark[1] for mark in MARK.finditer(text)}
    (tmp_path / name).write_text(read_unmarked(name), encoding="utf-8")
    assert list_verdicts(tmp_path / name) == [(line, marks.get(line, "proved")) for line in STEP_LINES[name]]


@pytest.mark.parametrize(
    "saved",
    [
        NOTES.replace("\n", "\r\n").encode(),
        NOTES.replace("\n", "\r").encode(),
        NOTES.encode("utf-8-sig"),
        NOTES.replace("\\epsilon", "𝜀").replace("(-", "(−").replace("\\le", "≤").replace("^2", "²").encode(),
        NOTES.replace(" ", "\u00a0").replace("E[", "𝔼[").encode(),
        NOTES.replace("\n", "  \n").rstrip().encode(),
    ],
)
def test_verdicts_ignore_line_ends_and_unicode_spellings(saved, tmp_path):
    (tmp_path / "a.md").write_bytes(saved)
    assert list_verdicts(tmp_path / "a.md") == [(5, "proved"), (6, "refuted")]


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le"])
def test_check_files_rejects_other_encodings(encoding, tmp_path):
    (tmp_path / "a.md").write_text("é " + NOTES, encoding=encoding)
    report = check_files([tmp_path / "a.md"])
    assert report.status == 2 and "not UTF-8" in report.files[0].error


def test_notebook_step_has_cell_and_line(tmp_path):
    comment, display = NOTES.split("-->\n")
    cells = [
        {"cell_type": "markdown", "source": (comment + "-->").splitlines(keepends=True)},
        {"cell_type": "code", "source": ["'$$ 1 = 2 $$'"]},
        {"cell_type": "markdown", "source": display},
    ]
    (tmp_path / "a.ipynb").write_text(json.dumps({"cells": cells}))
    steps = check_files([tmp_path / "a.ipynb"]).steps
    assert [(step.cell, step.line, step.verdict) for step in steps] == [(3, 2, "proved"), (3, 3, "refuted")]


@pytest.mark.parametrize("text", ["{", "[]", '{"cells": [{"cell_type": "markdown", "source": 3}]}'])
def test_check_files_rejects_malformed_notebook(text, tmp_path):
    (tmp_path / "a.ipynb").write_text(text)
    assert "not a Jupyter notebook" in check_files([tmp_path / "a.ipynb"]).files[0].error


@pytest.mark.parametrize(
    "text",
    [
        read_unmarked("no-assumptions.md"),
        "$$ Var(aX + bY) = a^2 Var(X) + b^2 Var(Y) + 2ab Cov(X, Y) = a^2 Var(X) + b^2 Var(Y) $$",
        "$$ E[X^2 Y^2] = E[X^2] E[Y^2] \\\\ E[cX] = c E[X] $$",
        "$$ x^T A y = y^T A^T x $$",
        "$$ E_X[X + c] = E_X[X] + c $$",
    ],
)
def test_draft_comment_makes_every_step_proved(text):
    report = check(text)
    assert report.status != 0
    assert check(f"{report.files[0].draft}\n{text}").status == 0


def test_draft_is_empty_for_refuted_step():
    assert check("$$ (a + b)^2 = a^2 + b^2 $$").files[0].draft == ""


EXERCISE = "iid: X_i\nindex: i = 1..n\nVar(X_i) = \\sigma^2\ngoal: Var(\\bar X) = \\frac{\\sigma^2}{n}"


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (r"Var(\bar X) = \frac{1}{n^2} \sum_j Var(X_j) = \frac1n \sigma^2", "reached"),
        (r"v = Var(\bar X) \\ \frac{n \sigma^2}{n^2} = v", "not reached"),
        (r"v = Var(\bar X) \\ v = \frac{1}{n^2} \sum_i Var(X_i) \\ \frac{n \sigma^2}{n^2} = v", "reached"),
        (r"Var(\bar X) = \frac1n \sum_i Var(X_i) = \frac{\sigma^2}{n}", "not reached"),
        (r"Var(\bar X) = \frac{1}{n^2} \sum_i Var(X_i)", "not reached"),
        (r"\frac{\sigma^2}{n} = \frac{\sigma^2}{n}", "not reached"),
        (r"v := Var(\bar X) \\ v := \frac{\sigma^2}{n}", "not reached"),
        (r"Var(\bar X) = \frac{\sigma^2}{n} \Rightarrow n Var(\bar X) = \sigma^2", "not reached"),
    ],
)
def test_goal_is_reached_only_through_proved_links(answer, status):
    assert [goal.status for goal in check(answer, EXERCISE).files[0].goals] == [status]


@pytest.mark.parametrize(
    "answer", [r"\sigma^2 := 0", r"\bar X := 0", r"X_i := 1", "n := 1", r"Var(X_i) := 7"]
)
def test_answer_cannot_define_exercise_name(answer):
    assert [step.verdict for step in check(answer, EXERCISE).steps] in (["refuted"], ["needs"])


def test_exercise_overrides_comments():
    text = "<!-- assume\nfixed: X_i\n-->\n$$ E[X_i] = X_i $$"
    assert (check(text).status, check(text, EXERCISE).steps[0].verdict) == (0, "refuted")


def test_definition_under_iffalse_is_ignored():
    steps = check("\\iffalse \\[ a = 0 \\] \\fi \\[ a + 1 = 1 \\]", tex=True).steps
    assert len(steps) == 1 and steps[0].verdict != "proved"
