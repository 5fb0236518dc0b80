"""The exit status of each command is independent of the output's encoding and of its reader."""

import os
import subprocess
import sys

import pytest

COMMANDS = {
    "help": (["--help"], 0),
    "prove": (["prove", "knn-variance"], 0),
    "prove-json": (["prove", "knn-variance", "--format", "json"], 0),
    "prove-unknown": (["prove", "σ"], 2),
    "check-proved": (["check", "true.md"], 0),
    "check-refuted": (["check", "false.md"], 1),
    "check-csv": (["check", "true.md", "--format", "csv"], 0),
    "audit": (["audit", "statlearn_ref:KNNRegressor", "--as", "knn-regressor", "--examples", "1"], 0),
}


@pytest.fixture
def run_command(tmp_path):
    (tmp_path / "true.md").write_text(r"$$ (\sigma + 1)^2 = \sigma^2 + 2\sigma + 1 $$")
    (tmp_path / "false.md").write_text(r"$$ (\sigma + 1)^2 = \sigma^2 + 1 $$")

    def run_command(arguments, output_encoding="utf-8", **options):
        environment = os.environ | {"PYTHONIOENCODING": output_encoding}
        command = [sys.executable, "-m", "derivations", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, **options)

    return run_command


@pytest.mark.parametrize(("arguments", "expected_status"), COMMANDS.values(), ids=COMMANDS)
def test_main_keeps_exit_status_with_cp1252_output(run_command, arguments, expected_status):
    process = run_command(arguments, "cp1252", capture_output=True)
    assert b"Traceback" not in process.stderr
    assert process.returncode == expected_status
    assert process.stdout or process.stderr


@pytest.mark.parametrize(("encoding", "expected"), [("cp1252", r"= \u03c3²/K"), ("utf-8", "= σ²/K")])
def test_main_escapes_only_unencodable_characters(run_command, encoding, expected):
    process = run_command(["prove", "knn-variance"], encoding, capture_output=True)
    assert expected in process.stdout.decode(encoding)


@pytest.mark.parametrize(("arguments", "expected_status"), COMMANDS.values(), ids=COMMANDS)
def test_main_keeps_exit_status_with_closed_pipe(run_command, arguments, expected_status):
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "wb") as pipe:
        assert run_command(arguments, stdout=pipe, stderr=pipe).returncode == expected_status
