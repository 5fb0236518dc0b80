"""`statlearn audit`: its options, output and exit statuses."""

import json
import re
from enum import StrEnum
from typing import Annotated, Literal

import typer
lazy from rich.console import Console
lazy from rich.padding import Padding
lazy from rich.progress import track
lazy from rich.table import Column, Table
lazy from rich.text import Text

from derivations.laws.catalogue import KINDS, get_kind_laws
lazy from derivations.laws import isolation, loading, outcomes, report

KindOption = StrEnum("KindOption", {name: name for name in KINDS})  # type: ignore[misc]
STYLES = {"held": "green", "broken": "bold red", "refused": "yellow", "skipped": "dim"}


def audit(
    target: Annotated[str, typer.Argument(metavar="MODULE_OR_FILE:NAME", help="Such as knn.py:MyKNN.")],
    kind: Annotated[KindOption, typer.Option("--as", metavar="KIND", help=f"One of {', '.join(KINDS)}.")],
    format: Annotated[Literal["text", "json"], typer.Option(help="The format of the report.")] = "text",
    examples: Annotated[int, typer.Option(min=1, help="The number of inputs for a typical law.")] = 25,
    seed: Annotated[int, typer.Option(help="The seed of the inputs.")] = 0,
    seconds: Annotated[float, typer.Option(min=0, help="The time budget, and the timeout of a call.")] = 12,
) -> None:
    """Run the laws on an estimator. Exits 1 if a law is broken, and otherwise 3 if one is refused."""
    settings, stderr = outcomes.LawSettings(examples, seed, shrink_seconds=seconds / 10), Console(stderr=True)
    try:
        results = isolation.audit_in_subprocess(target, kind.value, settings, seconds)
        total, quiet = len(get_kind_laws(kind)), not stderr.is_terminal
        verdicts = list(track(results, "Auditing", total, console=stderr, transient=True, disable=quiet))
    except loading.EstimatorLoadError as error:
        typer.echo(report.escape_text(str(error)), err=True)
        raise typer.Exit(2) from None
    if format == "json":
        entries = [report.serialize_verdict(verdict, kind.value, target) for verdict in verdicts]
        typer.echo(json.dumps({"estimator": target, "kind": kind, "laws": entries}, indent=2))
    else:
        _print_report(verdicts, kind.value, target)
    statuses = {verdict.status for verdict in verdicts}
    raise typer.Exit(1 if "broken" in statuses else 3 if "refused" in statuses else 0)


def _print_report(verdicts: list[outcomes.LawVerdict], kind: str, target: str) -> None:
    """Print a row per verdict, then each distinct failure once with its snippet, then the totals."""
    console, table = Console(markup=False, highlight=False, emoji=False), Table.grid(padding=(0, 2))
    common_notes = [note for note in verdicts[0].notes if sum(note in each.notes for each in verdicts) > 3]
    failures: dict[str, list[outcomes.LawVerdict]] = {}
    for verdict in verdicts:
        lines = [str(verdict.cause) if verdict.status == "skipped" else verdict.law.description]
        lines += [f"Note: {note}" for note in verdict.notes if note not in common_notes]
        status = Text(verdict.status, STYLES[verdict.status])
        table.add_row(status, verdict.law.id, report.escape_text("\n".join(lines)))
        if verdict.problem:
            is_shared = isinstance(verdict.cause, outcomes.MalformedOutput | outcomes.EstimatorRaised)
            key = re.sub(r"\d+", "", str(verdict.cause)) if is_shared else verdict.law.id
            failures.setdefault(key, []).append(verdict)
    console.print(table, *(report.escape_text(f"Note: {note}") for note in common_notes), sep="\n")
    for first, *others in failures.values():
        console.print(Text(f"\n{first.law.id} was {first.status}", STYLES[first.status]))
        *rows, (_, snippet) = report.list_details(first, kind, target)
        table = Table.grid(Column(style="dim"), Column(overflow="fold"), padding=(0, 2))
        for row in rows + [("likewise", ", ".join(other.law.id for other in others))] * bool(others):
            table.add_row(*row)
        console.print(Padding(table, (0, 0, 0, 2), expand=False))
        console.print(f"\n{snippet}", style="cyan", soft_wrap=True)  # Unwrapped, so that it can be pasted.
    console.print(f"\n{report.format_summary(verdicts)}")
