"""The wording that the reports share."""

import re
from collections.abc import Iterator

from derivations.notes.results import Citation, FileResult, SkippedInput, StepResult, count_verdicts
from derivations.notes.source import Location

CONTROL_CODES = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
DRAFT_INTRODUCTION = "This comment would state what the conditional steps assume:"


def escape_controls(text: str) -> str:
    """Return `text` on one line, with control codes made visible."""
    return CONTROL_CODES.sub(lambda code: ascii(code[0])[1:-1], re.sub("[\t\n]", " ", text))


def format_counts(steps: list[StepResult]) -> str:
    counts = count_verdicts(steps)
    listed = ", ".join(
        f"{count} {'short of an assumption' if verdict == 'needs' else verdict}"
        for verdict, count in counts.items()
    )
    return f"{len(steps)} step{'s' * (len(steps) != 1)}: {listed}" if steps else "no steps were found"


def format_summary(file: FileResult) -> str:
    return file.error if file.error and not file.steps else format_counts(file.steps)


def format_location(location: Location, file: FileResult) -> str:
    """Return where `location` is in words. It names a file only if that is not the document itself."""
    cell = "" if location.cell is None else f"cell {location.cell}, "
    return f"{location.path}, " * (location.path != file.path) + f"{cell}line {location.line}"


def format_source(citation: Citation, file: FileResult) -> str:
    return (
        f"{format_location(citation.location, file)}: “{citation.sentence}”"
        if citation.location
        else "by convention"
    )


def format_skipped(item: SkippedInput) -> str:
    return f"{item.path}{f':{item.line}' if item.line else ''}: skipped: {item.reason}"


def iter_details(step: StepResult) -> Iterator[tuple[str, str]]:
    """Yield a label and a text for each detail in the report of `step`."""
    if step.fixed:
        yield "fixed", ", ".join(step.fixed)
    if step.scalars:
        yield "scalar", ", ".join(step.scalars)
    if step.message and step.verdict != "given":
        yield "why" if step.verdict == "unread" else "note", step.message
    if step.hint:
        yield "hint", step.hint
    yield from (("assume", need.line) for need in step.needs if need.line)
