"""Tests of the playground's grading and of its build, without a browser."""

import logging
from types import SimpleNamespace

import pytest

from derivations.publish import hooks
from derivations.publish.markup import PageError
from derivations.publish.playground import runtime
from derivations.publish.playground.documents import build_exercise
from derivations.publish.playground.session import grade_answer

MEAN_OF_TWO = r"""random: U, V
Var(U) = \sigma^2
Var(V) = \sigma^2
Cov(U, V) = 0
goal: Var((U + V) / 2) = \sigma^2 / 2
"""


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (r"\frac{\sigma^2}{2}", "correct"),
        ("σ²/2", "correct"),
        (r"\sigma^2", "wrong"),
        (r"Var(U) / 2", "unfinished"),
        (r"0 $$ $$ 1", "unread"),
        (r"\sigma^2 / 2 = 0", "unread"),
        (r"\frac{", "unread"),
        ("", "unread"),
    ],
)
def test_grade_answer_compares_by_proof(answer, expected):
    assert grade_answer(build_exercise(MEAN_OF_TWO), answer)[0] == expected


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("random: U", "must end with"),
        ("random: U\ngoal: Var(2 U) = 2 Var(U)", "graded wrong, expected correct"),
        ("random: U\ngoal: Var(2 U) = 4 Var(U)", "graded correct, expected unfinished"),
    ],
)
def test_build_exercise_rejects_invalid_goal(source, message):
    with pytest.raises(PageError, match=message):
        build_exercise(source)


def test_build_hook_reports_missing_npm_without_warning(monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(runtime, "CACHE_DIRECTORY", tmp_path / "cache")
    with caplog.at_level(logging.INFO, "mkdocs.hooks"):
        hooks.on_post_build(SimpleNamespace(site_dir=tmp_path / "site", plugins={}))
    assert [(record.levelname, "npm is not" in record.message) for record in caplog.records] == [
        ("INFO", True)
    ]
