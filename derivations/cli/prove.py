"""The options and exit status of `statlearn prove`."""

import json
from enum import StrEnum
from typing import Annotated

import typer


class ProveFormat(StrEnum):
    text = "text"
    json = "json"


def prove(
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID | FILE.py]...",
            help="Theorems or slips to show in full, or Python files to run and whose theorems to prove.",
        ),
    ] = None,
    format: Annotated[ProveFormat, typer.Option(help="How to report.")] = ProveFormat.text,
) -> None:
    """Prove every theorem and refute every slip; or those given, with their steps. Exits 1 if any fails."""
    from derivations.cli import prove_records, prove_terminal
    from derivations.cli.theorem_file import TheoremFileError

    targets = list(dict.fromkeys(targets or ()))
    try:
        report = prove_records.build_report(targets) if targets else prove_records.build_full_report()
    except (prove_records.UnknownIdError, TheoremFileError) as error:
        typer.echo(f"error: {error}", err=True)
        raise typer.Exit(2) from None
    if format is ProveFormat.json:
        typer.echo(json.dumps(report, indent=2))
    else:
        prove_terminal.print_report(report, detailed=bool(targets))
    raise typer.Exit(0 if prove_records.is_successful(report) else 1)
