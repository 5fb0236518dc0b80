"""Time every feature beside its peers (the `bench` extra, and R), and print the figures as Markdown."""

import argparse
import fnmatch
import importlib
import os
import shlex
import sys
import time
import warnings
from pathlib import Path


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument(
        "names", nargs="*", help="rows to run: a name, its first words, or a pattern such as '*-100'"
    )
    parser.add_argument("--list", action="store_true", help="list the rows and run nothing")
    parser.add_argument(
        "--scale", action="store_true", help="run our side alone, at each size and ten times it"
    )
    parser.add_argument("--repeats", type=int, default=5, help="samples of each side (default: 5)")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error(f"--repeats must be at least 1, got {options.repeats}")

    # Thread counts are read when NumPy loads. Commands get the environment as the user had it.
    environment = dict(os.environ)
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    from tests.benchmarks.report import BenchmarkReport
    from tests.benchmarks.rows import BENCHMARKS

    for path in sorted(Path(__file__).parent.glob("rows_*.py")):
        importlib.import_module(f"tests.benchmarks.{path.stem}")
    selected = set() if options.names else set(BENCHMARKS)
    for name in options.names:
        matches = fnmatch.filter(BENCHMARKS, name) or fnmatch.filter(BENCHMARKS, f"{name}-*")
        if not matches:
            parser.error(f"no row matches {name!r}; --list shows them")
        selected.update(matches)
    rows = [row for row in BENCHMARKS.values() if row.name in selected and (row.scales or not options.scale)]
    rows.sort(key=lambda row: row.location)
    if options.list:
        print("\n".join(f"{row.name:32} {row.title}" for row in rows))
        return 0

    warnings.simplefilter("ignore")  # The peers' warnings would bury the figures; the answers are checked.
    report = BenchmarkReport(options.repeats, environment)
    for number, row in enumerate(rows, 1):
        start = time.perf_counter()
        lines = report.run_scaling(row) if options.scale else report.run(row)
        elapsed = time.perf_counter() - start
        print(f"[{number}/{len(rows)}] {row.name}, {elapsed:.0f} s", *lines, sep="\n", file=sys.stderr)
    print(report.format_markdown(f"{parser.prog} {shlex.join(sys.argv[1:])}".strip()), end="")
    for error in report.errors:
        print(error, file=sys.stderr)
    return 1 if report.errors else 0


sys.exit(main())
