"""The report for a terminal."""

import sys
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from derivations.notes.report import wording
from derivations.notes.report.wording import escape_controls
from derivations.notes.results import UNSETTLED, FileResult, RunResult, StepResult

STYLES = {
    **dict.fromkeys(["proved", "reached"], "green"),
    **dict.fromkeys(UNSETTLED, "yellow"),
    **dict.fromkeys(["needs", "refuted", "not reached", "error"], "bold red"),
    "given": "cyan",
}


def print_report(run: RunResult, *, is_brief: bool = False) -> None:
    """Print `run`. With `is_brief`, leave out the proved steps."""
    Console(highlight=False, soft_wrap=not sys.stdout.isatty()).print(
        Text("\n").join(_iter_lines(run, is_brief))
    )


def format_text(run: RunResult) -> str:
    return "\n".join(line.plain for line in _iter_lines(run, is_brief=False))


def _iter_lines(run: RunResult, is_brief: bool) -> Iterator[Text]:
    for index, file in enumerate(run.files):
        yield from [Text()] * bool(index)
        yield from _iter_file_lines(file, is_brief)
    yield from [Text()] * bool(run.skipped)
    yield from (Text(escape_controls(wording.format_skipped(item))) for item in run.skipped)
    if len(run.files) > 1:
        pass_count = sum(not file.status for file in run.files)
        yield from (
            Text(),
            Text(
                f"{pass_count} of {len(run.files)} files go through; {wording.format_counts(run.steps)}",
                "bold",
            ),
        )


def _iter_file_lines(file: FileResult, is_brief: bool) -> Iterator[Text]:
    path = escape_controls(file.path)
    labels = [
        f"{escape_controls(s.location.path)}:{'' if s.cell is None else f'cell {s.cell}:'}{s.line}"
        for s in file.steps
    ]
    widths = max(map(len, labels), default=0), max([7, *(len(step.verdict) for step in file.steps)])
    for label, step in zip(labels, file.steps, strict=True):
        if not (is_brief and step.verdict == "proved"):
            shown = escape_controls(step.read_as.text if step.read_as else step.source)
            yield Text.assemble(
                f"{label:<{widths[0]}}  ", (f"{step.verdict:<{widths[1]}}", STYLES[step.verdict]), "  ", shown
            )
            yield from (
                Text.assemble((f"    {name:<10}", "dim"), escape_controls(words))
                for name, words in _iter_details(step, file)
            )
    yield from (Text(escape_controls(wording.format_skipped(item)), "yellow") for item in file.skipped)
    if file.error:
        yield Text.assemble(f"{path}: ", ("error", STYLES["error"]), f": {escape_controls(file.error)}")
    for goal in file.goals:
        yield Text.assemble(
            f"{path}: goal ",
            (goal.status, STYLES[goal.status]),
            escape_controls(f": {goal.claim.text} ({goal.message})"),
        )
    if file.steps or not file.error:
        yield Text(f"{path}: {wording.format_summary(file)}", "bold")
    if file.draft:
        yield from (Text(), Text(wording.DRAFT_INTRODUCTION))
        yield from (Text(escape_controls(line)) for line in file.draft.split("\n"))


def _iter_details(step: StepResult, file: FileResult) -> Iterator[tuple[str, str]]:
    if step.read_as and step.verdict not in ("proved", "given"):
        yield "written", step.source
    if step.conditions:
        yield "provided", ", ".join(condition.text for condition in step.conditions)
    yield from (
        ("uses", f"{item.formula.text}  ({wording.format_source(item, file)})") for item in step.hypotheses
    )
    if step.counterexample:
        yield "example", step.counterexample["text"]
    yield from wording.iter_details(step)
