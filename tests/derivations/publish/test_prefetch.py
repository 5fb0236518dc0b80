"""Tests of the option `parallel`. It changes process-wide settings, so each build is a subprocess."""

import re
import subprocess
import sys

import pytest

CONFIGURATION = """
site_name: Test
plugins: []
markdown_extensions: [pymdownx.snippets, {derivations.publish: {parallel: true}}]
"""
# The stub saves checking every proof, which these pages do not need.
BUILD_SCRIPT = """
import os
from mkdocs.commands.build import build
from mkdocs.config import load_config

configuration = load_config("mkdocs.yml")
from derivations.publish import prefetch
prefetch.load_theorems = dict
print(os.getpid())
build(configuration)
"""
PID_BLOCK = "```python\nimport os\nprint(os.getpid())\n```\n"


@pytest.fixture
def build_site(tmp_path):
    def build_site(pages):
        (tmp_path / "docs").mkdir()
        (tmp_path / "mkdocs.yml").write_text(CONFIGURATION)
        (tmp_path / "snippet.txt").write_text(PID_BLOCK)
        for name, text in pages.items():
            (tmp_path / "docs" / f"{name}.md").write_text(text)
        command = [sys.executable, "-c", BUILD_SCRIPT]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return build_site


def test_parallel_build_runs_each_page_in_worker(build_site, tmp_path):
    pages = {
        "plain": PID_BLOCK,
        "metadata": f"---\ntitle: Title\n---\n\nA\ttab.\n\n{PID_BLOCK}",
        "snippet": 'Text.\n\n--8<-- "snippet.txt"\n',
    }
    process = build_site(pages)
    assert process.returncode == 0, process.stderr
    for name in pages:
        html = (tmp_path / "site" / name / "index.html").read_text("utf-8")
        (process_id,) = re.findall(r"<samp>(\d+)</samp>", html)
        assert process_id != process.stdout.strip(), name


def test_parallel_build_raises_exception_of_page(build_site):
    process = build_site({"index": "Text.", "wrong": "@theorem mse-splat"})
    assert process.returncode == 1
    assert "PageError: there is no theorem 'mse-splat'" in process.stderr
    assert "at the page's line: @theorem mse-splat" in process.stderr
