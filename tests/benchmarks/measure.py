"""Timing and memory: of Python functions, of R expressions and of whole commands."""

import ctypes
import gc
import math
import re
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tests.benchmarks.rows import Implementation, RPeer

ROOT = Path(__file__).parents[2]
SAMPLE_SECONDS = 0.03  # A quicker call is looped until a sample lasts this long.
TIME_BUDGET_SECONDS = 4  # A side is not repeated once it has taken this long in all.
NOT_INSTALLED = "not installed"


@dataclass
class Measurement:
    samples: list[float] = field(default_factory=list)
    megabytes: float = math.nan
    answer: object = None
    failure: str = ""

    @property
    def seconds(self):
        return statistics.median(self.samples) if self.samples else math.nan

    def needs_samples(self, repeats):
        return not self.failure and len(self.samples) < repeats and sum(self.samples) < TIME_BUDGET_SECONDS


def measure_sides(sides, repeats):
    """Return a `Measurement` for each of `sides`. Python sides are interleaved, to share any load spikes."""
    results, loops = {}, {}
    sides = {name: Implementation(side) if callable(side) else side for name, side in sides.items()}
    for name, side in sides.items():
        if isinstance(side, RPeer):
            results[name] = _measure_r(side, repeats)
        else:
            results[name], loops[name] = _run_warmup(side)
    for _ in range(repeats):
        for name, count in loops.items():
            if results[name].needs_samples(repeats):
                start = time.process_time()
                for _ in range(count):
                    sides[name].run()
                results[name].samples.append((time.process_time() - start) / count)
    return results


def _run_warmup(side):
    """Run `side` once; return its `Measurement` and its loop count. A run over 1 s counts as a sample."""
    try:
        before = _reset_peak_memory()
        start = time.process_time()
        result = side.run()
        seconds = time.process_time() - start
        megabytes = _read_peak_memory() - before
        measurement = Measurement([seconds] if seconds > 1 else [], megabytes, side.answer(result))
    except ModuleNotFoundError:
        return Measurement(failure=NOT_INSTALLED), 0
    except Exception as error:  # A peer's exception is reported in its row.
        return Measurement(failure=f"{type(error).__name__}: {str(error).partition(chr(10))[0][:70]}"), 0
    return measurement, math.ceil(SAMPLE_SECONDS / max(seconds, 1e-5))


def _reset_peak_memory():
    """Reset and return the peak resident memory in MB. Return NaN except on Linux with glibc."""
    gc.collect()
    try:
        ctypes.CDLL("libc.so.6").malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        return math.nan
    return _read_peak_memory()


def _read_peak_memory():
    status = Path("/proc/self/status")
    return int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) / 1024 if status.exists() else math.nan


R_PROGRAM = """
{setup}
.run <- function() {{ {run} }}
.cpu <- function() sum(proc.time()[1:2])
.time <- function(loops) {{
    start <- .cpu()
    for (i in seq_len(loops)) result <<- .run()
    (.cpu() - start) / loops
}}
.before <- sum(gc(reset = TRUE)[, 2])
.first <- .time(1)
.memory <- gc()
.samples <- if (.first > 1) .first else c()
.loops <- ceiling(0.1 / max(.first, 0.001))  # R's clock ticks in milliseconds.
while (length(.samples) < {repeats} && sum(.samples) < {time_budget}) .samples <- c(.samples, .time(.loops))
writeBin(c(sum(.memory[, ncol(.memory)]) - .before, .samples), "measured")
.answer <- {{ {answer} }}
writeBin(as.double(if (is.matrix(.answer)) t(.answer) else .answer), "answer")
"""


def _measure_r(peer, repeats):
    if not shutil.which("Rscript"):
        return Measurement(failure=NOT_INSTALLED)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        lines = [f"if (!require({peer.library}, quietly = TRUE)) quit(status = 3)"] if peer.library else []
        for variable, values in peer.data.items():
            values = np.asarray(values, float)
            values.tofile(directory / f"{variable}.bin")
            read = f'readBin("{variable}.bin", "double", {values.size})'
            shaped = f"matrix({read}, {len(values)}, byrow = TRUE)" if values.ndim == 2 else read
            lines.append(f"{variable} <- {shaped}")
        lines.append(R_PROGRAM.format(**vars(peer), repeats=repeats, time_budget=TIME_BUDGET_SECONDS))
        (directory / "peer.R").write_text("\n".join(lines))
        process = subprocess.run(
            ["Rscript", "--vanilla", "peer.R"], cwd=directory, capture_output=True, text=True
        )
        if process.returncode:
            return Measurement(
                failure=NOT_INSTALLED if process.returncode == 3 else _truncate_output(process.stderr)
            )
        megabytes, *samples = np.fromfile(directory / "measured")
        return Measurement(samples, megabytes, np.fromfile(directory / "answer"))


def measure_command(command, repeats, environment):
    """Return the wall-clock `Measurement` of `command`, each run in a new process and directory."""
    measurement = Measurement()
    program = shutil.which(command.arguments[0], path=sysconfig.get_path("scripts"))
    if program is None:
        return Measurement(failure=NOT_INSTALLED)
    while measurement.needs_samples(repeats):
        with tempfile.TemporaryDirectory() as directory, tempfile.TemporaryFile("w+") as output:
            for name, text in command.files.items():
                Path(directory, name).write_text(text, encoding="utf-8")
            arguments = [argument.format(directory=directory) for argument in command.arguments[1:]]
            timer = [sys.executable, "-S", "-c", COMMAND_TIMER, program, *arguments]
            process = subprocess.run(timer, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=output)
            output.seek(0)
            if process.returncode:
                return Measurement(failure=f"exit {process.returncode}: {_truncate_output(output.read())}")
            seconds, peak = map(float, process.stdout.split())
            measurement.samples.append(seconds)
            measurement.megabytes = peak / (1024**2 if sys.platform == "darwin" else 1024)
    return measurement


# A child's peak memory starts from its parent's, so the command is started from a small process.
COMMAND_TIMER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""


def _truncate_output(output):
    return " ".join(output.split())[-120:]
