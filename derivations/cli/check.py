"""`statlearn check`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    text = "text"
    json = "json"
    csv = "csv"
    html = "html"


def check(
    files: Annotated[
        list[Path],
        typer.Argument(help="Markdown, R Markdown, Quarto, Jupyter or LaTeX files, or directories of them."),
    ],
    assume: Annotated[
        Path | None,
        typer.Option(
            help="A file of assumptions and goals, which overrules the documents' own.", metavar="FILE"
        ),
    ] = None,
    macros: Annotated[
        Path | None,
        typer.Option(help="A file of LaTeX macro definitions, for every document.", metavar="FILE"),
    ] = None,
    format: Annotated[Format, typer.Option(help="The kind of report.")] = Format.text,
    brief: Annotated[
        bool, typer.Option("--brief", help="Leave proved steps out of the text report.")
    ] = False,
    jobs: Annotated[int | None, typer.Option(min=1, help="Processes to use. By default, all cores.")] = None,
) -> None:
    """Check each step of some notes, and name the wrong ones with a counterexample.

    Exits 0 if every step is proved or given, 1 if one is wrong, 2 if a file cannot be used, and 3 if nothing is wrong but something is unsettled.
    """  # noqa: E501
    from derivations.notes import batch, check_files
    from derivations.notes.report import terminal
    from derivations.notes.report.wording import escape_controls

    if error := batch.validate_options(assume, macros):
        typer.echo(f"error: {escape_controls(error)}", err=True)
        raise typer.Exit(2)
    with _show_progress() as progress:
        report = check_files(files, assume, macros=macros, jobs=jobs, progress=progress)
    if format is Format.text:
        terminal.print_report(report, is_brief=brief)
    else:
        from derivations.notes.report import page, tables

        formatters = {
            Format.json: tables.format_json,
            Format.csv: tables.format_csv,
            Format.html: page.format_page,
        }
        # Bytes, so that a redirected report is UTF-8 whatever the system's own encoding.
        typer.echo(formatters[format](report).encode("utf-8", "replace"), nl=False)
        for file in report.files:
            if file.error:
                typer.echo(escape_controls(f"error: {file.path}: {file.error}"), err=True)
    raise typer.Exit(report.status)


@contextmanager
def _show_progress() -> Iterator[Callable[[int, int], object] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(
        *Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task("Checking", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
