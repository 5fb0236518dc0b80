import subprocess
import sys
from pathlib import Path

from tests.benchmarks.report import PYGAM_INSTALL_COMMAND, BenchmarkReport

ROOT = Path(__file__).parents[2]


def test_report_gives_install_command_when_pygam_is_missing():
    script = "import runpy, sys; sys.modules['pygam'] = None; runpy.run_module('tests.benchmarks')"
    command = [sys.executable, "-c", script, "additive-predict-100", "--repeats", "1"]
    process = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", check=True)
    assert "| pyGAM | not installed |" in process.stdout
    assert PYGAM_INSTALL_COMMAND in process.stdout
    assert PYGAM_INSTALL_COMMAND in (ROOT / "docs" / "speed.md").read_text("utf-8")


def test_report_marks_losses_in_dataset_table():
    report = BenchmarkReport(repeats=1, environment={})
    report.dataset_ratios = {("Wage", "Tree"): 0.5, ("OJ", "KNN"): 8}
    markdown = report.format_markdown("command")
    assert "| Wage | **0.50** |  |\n| OJ |  | 8.00 |\n\nThe geometric mean is 2.00." in markdown
