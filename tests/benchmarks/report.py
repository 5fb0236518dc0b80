"""Runs benchmarks and formats their measurements as Markdown."""

import math
import os
import platform
import re
import shutil
import statistics
import subprocess
from importlib import metadata
from pathlib import Path

from tests.benchmarks.measure import NOT_INSTALLED, TIME_BUDGET_SECONDS, measure_command, measure_sides
from tests.benchmarks.rows import Command

OURS = "statlearn_ref"
PACKAGES = "statlearn-ref numpy scipy sympy scikit-learn statsmodels mlxtend csaps pygam lightgbm".split()  # noqa: SIM905
PYGAM_INSTALL_COMMAND = "pip install --ignore-requires-python --no-deps pygam progressbar2 python-utils"
ISLP_INSTALL_COMMAND = "pip install --no-deps ISLP"
HEADERS = {
    "Beside the peers": "Work | Ours | Peer | Peer's time | Ratio | Target | Memory, ours / peer's | Answers",
    "At ten times the size": "Work | Time | Time at 10 n | Growth | Memory | Memory at 10 n",
    "Commands, from a cold start": "Command | Time | Target | Memory",
}
COMPARISON_TABLE, SCALING_TABLE, COMMAND_TABLE = HEADERS


class BenchmarkReport:
    def __init__(self, repeats, environment):
        self.repeats, self.environment = repeats, environment
        self.tables = {title: [] for title in HEADERS}
        self.dataset_ratios = {}
        self.notes = {}
        self.errors = []

    def run(self, row):
        """Measure the benchmark `row` and return the table lines that it added."""
        try:
            workload = row.build(row.n)
        except metadata.PackageNotFoundError:
            self.errors.append(f"{row.name}: the data sets are missing. Run `{ISLP_INSTALL_COMMAND}`.")
            return []
        if isinstance(workload, Command):
            return self._add_rows(COMMAND_TABLE, [self._run_command(row, workload)])
        results = measure_sides({OURS: workload.ours, **workload.peers}, self.repeats)
        ours = results.pop(OURS)
        self._record_error_unless(not ours.failure, row, ours.failure)
        self.notes[workload.note] = None
        lines = [
            self._format_peer_cells(row, workload, ours, name, theirs) for name, theirs in results.items()
        ] or [[""] * 6]
        first = [row.title, _format_time(ours)]
        return self._add_rows(
            COMPARISON_TABLE, [(["", ""] if i else first) + line for i, line in enumerate(lines)]
        )

    def run_scaling(self, row):
        small, large = (
            measure_sides({OURS: row.build(n).ours}, self.repeats)[OURS] for n in (row.n, 10 * row.n)
        )
        self._record_error_unless(not (small.failure or large.failure), row, small.failure or large.failure)
        growth = _format_ratio(large.seconds / small.seconds)
        return self._add_rows(
            SCALING_TABLE,
            [
                [
                    row.title,
                    _format_time(small),
                    _format_time(large),
                    growth,
                    _format_memory(small),
                    _format_memory(large),
                ]
            ],
        )

    def format_markdown(self, command):
        parts = [
            f"Measured by `{command}` on {_describe_hardware()}, with {_describe_versions()}.",
            f"Each time is the median of {self.repeats} samples, or of the number in brackets where a side "
            f"had used {TIME_BUDGET_SECONDS} s before that. Methods are timed by CPU time on one thread, and "
            "commands by the wall clock on all cores. A ratio is the peer's time over ours, so above 1 we "
            "are faster. Memory is the peak that a call adds to the process (for R, to R's own heap), or a "
            "command's largest process.",
        ]
        if self.dataset_ratios:
            parts += ["### On real data", *self._format_dataset_table()]
        for title, lines in self.tables.items():
            if lines:
                rule = " | ".join("---" for _ in HEADERS[title].split("|"))
                parts += [f"### {title}", "\n".join([f"| {HEADERS[title]} |", f"| {rule} |", *lines])]
                if title == COMPARISON_TABLE and any(self.notes):
                    parts.append("\n".join(f"- {note}" for note in self.notes if note))
        return "\n\n".join(parts).replace(f" ({self.repeats}) |", " |") + "\n"

    def _format_dataset_table(self):
        """Return the table of ratios by data set and method, with losses in bold, and its geometric mean."""
        datasets, methods = (list(dict.fromkeys(names)) for names in zip(*self.dataset_ratios, strict=True))
        cells = {
            key: f"**{ratio:.2f}**" if round(ratio, 2) < 1 else f"{ratio:.2f}"
            for key, ratio in self.dataset_ratios.items()
        }
        rows = [["Data", *methods], ["---"] * (len(methods) + 1)]
        rows += [[dataset, *(cells.get((dataset, method), "") for method in methods)] for dataset in datasets]
        mean = statistics.geometric_mean(self.dataset_ratios.values())
        return "\n".join(f"| {' | '.join(row)} |" for row in rows), f"The geometric mean is {mean:.2f}."

    def _format_peer_cells(self, row, workload, ours, name, theirs):
        if theirs.failure == NOT_INSTALLED and name == "pyGAM":
            self.notes[f"pyGAM is not installed. Install it with `{PYGAM_INSTALL_COMMAND}`."] = None
        if ours.failure or theirs.failure:
            return [name, _format_time(theirs), "", "", "", ""]
        check = workload.check[name] if isinstance(workload.check, dict) else workload.check
        agree, description = check(ours.answer, theirs.answer)
        self._record_error_unless(agree, row, f"the answer differs from that of {name}: {description}")
        ratio = theirs.seconds / ours.seconds
        if workload.cell:
            self.dataset_ratios[workload.cell] = ratio
        target = row.target.get(name) if isinstance(row.target, dict) else row.target
        verdict = "" if target is None else _format_verdict(f"{target:g}×", ratio >= target)
        memory = f"{_format_memory(ours)} / {_format_memory(theirs)}"
        return [
            name,
            _format_time(theirs),
            _format_ratio(ratio),
            verdict,
            memory,
            description if agree else f"**differ**: {description}",
        ]

    def _run_command(self, row, command):
        result = measure_command(command, self.repeats, self.environment)
        self._record_error_unless(result.failure in ("", NOT_INSTALLED), row, result.failure)
        verdict = (
            "" if row.target is None else _format_verdict(f"{row.target:g} s", result.seconds <= row.target)
        )
        return [row.title, _format_time(result), verdict, _format_memory(result)]

    def _add_rows(self, table, rows):
        lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |" for cells in rows]
        self.tables[table] += lines
        return lines

    def _record_error_unless(self, condition, row, error):
        if not condition:
            self.errors.append(f"{row.name}: {error}")


def _format_time(measurement):
    if measurement.failure:
        return (
            measurement.failure if measurement.failure == NOT_INSTALLED else f"fails: `{measurement.failure}`"
        )
    seconds = measurement.seconds
    text = f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"
    return f"{text} ({len(measurement.samples)})"


def _format_ratio(ratio):
    return f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.2f}×"


def _format_verdict(target, met):
    return f"{target}, met" if met else f"{target}, **missed**"


def _format_memory(measurement):
    megabytes = measurement.megabytes
    return "?" if math.isnan(megabytes) else "< 1 MB" if megabytes < 1 else f"{megabytes:,.0f} MB"


def _describe_hardware():
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    processor = model[1] if model else platform.processor()
    return f"{processor} ({platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GB), {platform.system()}"


def _describe_versions():
    versions = [f"Python {platform.python_version()}"]
    for name in PACKAGES:
        versions += [f"{name} {distribution.version}" for distribution in metadata.distributions(name=name)][
            :1
        ]
    if shutil.which("Rscript"):
        program = """
            cat("R ", format(getRversion()), "\n", sep = "")
            for (p in intersect(c("mgcv", "FNN", "randomForest"), .packages(TRUE)))
                cat(p, " ", format(packageVersion(p)), "\n", sep = "")
        """
        versions += subprocess.run(
            ["Rscript", "-"], input=program, capture_output=True, text=True
        ).stdout.splitlines()
    return ", ".join(versions)
