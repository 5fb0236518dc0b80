"""Check anyone's notes: find the steps of a document, and prove or refute each.

`check` takes a string and displays in a notebook. `check_files` is what `statlearn check` runs.
`pipeline` lists the stages.
"""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path

from derivations.notes.batch import check_paths
from derivations.notes.extract.documents import InputText
from derivations.notes.pipeline import check_document
from derivations.notes.report.display import Report

__all__ = ["check", "check_files"]


def check(text: str, assume: str | None = None, *, tex: bool = False, macros: str | None = None) -> Report:
    """Check notes given as a string.

    Args:
        text: Markdown with maths in it. Text without any mark of maths is taken as one displayed formula.
        assume: The lines of an `assume` comment, in place of the comments in `text`.
        tex: Whether `text` is LaTeX and not Markdown.
        macros: LaTeX macro definitions that `text` uses.

    Returns:
        A report with `steps`, each with its `verdict`, and the exit `status` that the command would give.
    """

    def wrap_text(name: str, content: str) -> InputText:
        return InputText(name, content.replace("\r\n", "\n"), is_file=False)

    exercise = None if assume is None else wrap_text("assume", assume)
    definitions = None if macros is None else wrap_text("macros", macros)
    return Report([check_document(wrap_text("notes", text), exercise, definitions, is_latex=tex)])


def check_files(
    paths: Iterable[str | PathLike[str]],
    assume: str | PathLike[str] | None = None,
    *,
    macros: str | PathLike[str] | None = None,
    jobs: int | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Report:
    """Check files, and the notes in directories.

    Args:
        paths: Files and directories.
        assume: A file of assumptions and goals, in place of the comments in the documents.
        macros: A file of LaTeX macro definitions that the documents use.
        jobs: How many processes to use. By default, all cores when there are many files.
        progress: Called after each file with the number done and the number in all.
    """
    options = [None if path is None else Path(path) for path in (assume, macros)]
    run = check_paths(map(Path, paths), options[0], options[1], jobs, progress)
    return Report(run.files, run.skipped)
