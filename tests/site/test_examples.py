"""The examples that building the site does not run: the README's, and those in the API's docstrings."""

import doctest
import re
import shlex
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import statlearn_ref
from derivations.cli.main import app

REPOSITORY_ROOT = Path(__file__).parents[2]


def extract_readme_blocks(language):
    text = (REPOSITORY_ROOT / "README.md").read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.M | re.S)


def test_readme_python_runs(monkeypatch):
    monkeypatch.chdir(REPOSITORY_ROOT)
    blocks, namespace = extract_readme_blocks("python"), {"__name__": "readme"}
    assert blocks
    for block in blocks:
        exec(compile(block, "README.md", "exec"), namespace)


def test_readme_commands_print_documented_output(monkeypatch):
    monkeypatch.chdir(REPOSITORY_ROOT)
    sessions = [
        run for block in extract_readme_blocks("console") for run in re.split(r"^\$ ", block, flags=re.M)[1:]
    ]
    assert sessions
    for session in sessions:
        command, *expected_lines = session.splitlines()
        program, *arguments = shlex.split(command, comments=True)
        assert program == "statlearn"
        output = " ".join(CliRunner().invoke(app, arguments, catch_exceptions=False).output.split())
        for line in expected_lines:
            for part in line.split("…"):
                assert " ".join(part.split()) in output, command


@pytest.mark.parametrize(
    "module", sorted({getattr(statlearn_ref, name).__module__ for name in statlearn_ref.__all__})
)
def test_docstring_examples_print_documented_output(module):
    assert doctest.testmod(sys.modules[module]).failed == 0
