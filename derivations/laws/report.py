"""Formats verdicts as text and as JSON."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, get_args

from derivations.laws.outcomes import LawVerdict, PropertyViolation, Status
from derivations.laws.problems import Problem

MAX_SNIPPET_VALUES = 700  # The snippet of a larger input repeats the search instead of listing the values.


def escape_text(text: str) -> str:
    """Escape the control characters in `text`, except newlines, so that it cannot control the terminal."""
    return "".join(each if each.isprintable() or each == "\n" else repr(each)[1:-1] for each in text)


def _serialize_problem(problem: Problem, infinity: str) -> dict[str, Any]:
    arrays = {"X": problem.X, "y": problem.y, "X_new": problem.X_new}
    data = {name: (a.astype(int) if (a == a.round()).all() else a).tolist() for name, a in arrays.items()}
    return data | {
        name: infinity if value == float("inf") else value for name, value in problem.keywords.items()
    }


def _format_arguments(problem: Problem, max_rows: float = 30) -> str:
    """Format `problem` as keyword arguments. Above `max_rows`, its shape replaces its arrays."""
    arguments = [f"{name}={value}" for name, value in _serialize_problem(problem, "1e999").items()]
    shape = f"{problem.n} rows of {problem.p} column{'s' * (problem.p > 1)}"
    return ", ".join(arguments if problem.n <= max_rows else [shape, *arguments[3:]])


def format_snippet(law: str, problem: Problem, kind: str, target: str | None) -> str:
    """Return code that reproduces the failure of `law`. If `target` is None, it uses the name `factory`."""
    subject = f"{law!r}, {f'load({target!r})' if target else 'factory'}, {kind!r}"
    if problem.points.size + problem.n > MAX_SNIPPET_VALUES:
        call = f"verdict = check({subject})\nassert verdict.status == 'held', verdict.cause"
        return f"from derivations.laws.api import check, load\n{call}"
    arguments = _format_arguments(problem, problem.n)
    return f"from derivations.laws.api import load, replay\nreplay({subject},\n       {arguments})"


def list_details(verdict: LawVerdict, kind: str, target: str | None) -> list[tuple[str, str]]:
    """Return the (label, text) pairs that describe a broken or refused `verdict`. The last is the snippet."""
    from derivations.library import find_theorem

    assert verdict.problem is not None
    id = verdict.law.theorem
    lines = (
        [("theorem", f"{id}: {'; '.join(map(repr, find_theorem(id).conclusions.values()))}")] if id else []
    )
    lines.append(("input", _format_arguments(verdict.problem)))
    if isinstance(cause := verdict.cause, PropertyViolation):
        lines += [("checked", cause.quantity.rstrip(",")), ("expected", cause.expected)]
        lines += [("actual", cause.actual), ("magnitude", cause.magnitude)]
    else:
        lines.append(("error", str(cause)))
    lines.append(("reproduce", format_snippet(verdict.law.id, verdict.problem, kind, target)))
    return [(label, escape_text(text)) for label, text in lines if text]


def format_failure(verdict: LawVerdict, kind: str, target: str | None) -> str:
    """Format a broken or refused `verdict` as plain text."""
    details = list_details(verdict, kind, target)
    lines = [f"{label:<10}{text}".replace("\n", "\n" + " " * 10) for label, text in details]
    return "\n".join([f"{verdict.law.id} was {verdict.status}: {verdict.law.description}", *lines])


def format_summary(verdicts: Sequence[LawVerdict]) -> str:
    counts = Counter(verdict.status for verdict in verdicts)
    tally = ", ".join(f"{counts[status]} {status}" for status in get_args(Status) if counts[status])
    is_untested = not counts["broken"] and not any(verdict.tried for verdict in verdicts)
    return f"{len(verdicts)} laws: {tally}." + " No input was accepted, so nothing was tested." * is_untested


def serialize_verdict(verdict: LawVerdict, kind: str, target: str) -> dict[str, Any]:
    problem, cause = verdict.problem, verdict.cause
    return {
        "id": verdict.law.id,
        "theorem": verdict.law.theorem,
        "status": verdict.status,
        "example": problem and f"{_format_arguments(problem)}: {cause}",
        "description": verdict.law.description,
        "tried": verdict.tried,
        "reason": cause and str(cause),
        **{key: getattr(cause, key, None) or None for key in ("expected", "actual", "magnitude")},
        "input": problem and _serialize_problem(problem, "inf"),
        "snippet": problem and format_snippet(verdict.law.id, problem, kind, target),
        "notes": list(verdict.notes),
    }
