"""The reports for programs and for spreadsheets."""

import csv
import io
import json
from collections.abc import Iterator
from typing import Any

from derivations.notes.report.wording import escape_controls, format_source
from derivations.notes.results import Citation, FileResult, RunResult, SkippedInput, StepResult

COLUMNS = (
    "file",
    "cell",
    "line",
    "verdict",
    "written",
    "read_as",
    "conditions",
    "counterexample",
    "needs",
    "message",
    "hypotheses",
)


def format_json(run: RunResult) -> str:
    files = [
        {
            "path": file.path,
            "status": file.status,
            "error": file.error or None,
            "steps": list(map(_convert_step, file.steps)),
            "goals": [
                {
                    "goal": g.claim.latex,
                    "reached": g.status == "reached",
                    "status": g.status,
                    "message": g.message,
                }
                for g in file.goals
            ],
            "assumptions": list(map(_convert_citation, file.assumptions)),
            "skipped": list(map(_convert_skipped, file.skipped)),
            "draft": file.draft or None,
        }
        for file in run.files
    ]
    return (
        json.dumps(
            {"status": run.status, "files": files, "skipped": list(map(_convert_skipped, run.skipped))},
            indent=1,
        )
        + "\n"
    )


def _convert_skipped(item: SkippedInput) -> dict[str, Any]:
    return {"path": item.path, "line": item.line, "reason": item.reason}


def _convert_citation(citation: Citation) -> dict[str, Any]:
    path, line, _, cell = citation.location or (None,) * 4
    return {
        "statement": citation.formula.latex,
        "sentence": citation.sentence or None,
        "path": path,
        "line": line,
        "cell": cell,
    }


def _convert_step(step: StepResult) -> dict[str, Any]:
    return {
        **step.location._asdict(),
        "verdict": step.verdict,
        "written": step.source,
        "read_as": step.read_as.latex if step.read_as else None,
        "conditions": [condition.latex for condition in step.conditions],
        "hypotheses": list(map(_convert_citation, step.hypotheses)),
        "fixed": step.fixed,
        "scalars": step.scalars,
        "counterexample": step.counterexample,
        "needs": [need.words for need in step.needs],
        "assume": [need.line for need in step.needs if need.line],
        "hint": step.hint or None,
        "models": step.model_count or None,
        "code": step.code or None,
        "message": _join_message(step),
    }


def _join_message(step: StepResult) -> str:
    return "; ".join(filter(None, [step.message, step.hint]))


def format_csv(run: RunResult) -> str:
    """Return one row a step. The byte-order mark is how a spreadsheet knows that Greek letters are UTF-8."""
    rows = [*(row for file in run.files for row in _iter_rows(file)), *map(_build_skipped_row, run.skipped)]
    writer = csv.DictWriter(text := io.StringIO(), COLUMNS)
    writer.writeheader()
    writer.writerows({column: _escape_cell(value) for column, value in row.items()} for row in rows)
    return "\ufeff" + text.getvalue()


def _build_skipped_row(item: SkippedInput) -> dict[str, str]:
    return {"file": item.path, "line": str(item.line or ""), "verdict": "skipped", "message": item.reason}


def _iter_rows(file: FileResult) -> Iterator[dict[str, str]]:
    for step in file.steps:
        yield {
            "file": step.location.path,
            "cell": str(step.cell or ""),
            "line": str(step.line),
            "verdict": step.verdict,
            "written": step.source,
            "read_as": step.read_as.text if step.read_as else "",
            "conditions": "; ".join(condition.text for condition in step.conditions),
            "counterexample": step.counterexample["text"] if step.counterexample else "",
            "needs": "; ".join(need.words for need in step.needs),
            "message": _join_message(step),
            "hypotheses": "; ".join(
                f"{item.formula.text} ({format_source(item, file)})" for item in step.hypotheses
            ),
        }
    yield from (
        {"file": file.path, "verdict": f"goal {g.status}", "read_as": g.claim.text, "message": g.message}
        for g in file.goals
    )
    yield from map(_build_skipped_row, file.skipped)
    if file.error or not file.steps:
        yield {"file": file.path, "verdict": "error" if file.error else "no steps", "message": file.error}


def _escape_cell(value: str) -> str:
    """Return `value` so that a spreadsheet will not take it for a formula."""
    value = escape_controls(value)
    return "'" + value if value.lstrip().startswith(("=", "+", "-", "@")) else value
