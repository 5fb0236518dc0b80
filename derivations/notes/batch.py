"""Checking many files, on all cores."""

import gc
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir
from pathlib import Path

from derivations.notes.diagnostics import Code, DocumentError
from derivations.notes.extract.documents import LATEX_SUFFIXES, SUFFIXES, InputText
from derivations.notes.pipeline import check_document
from derivations.notes.results import FileResult, RunResult, SkippedInput
from derivations.notes.source import BINARY_FORMATS, read_text

MIN_PARALLEL_FILE_COUNT = 8
"""Below this many files, starting workers costs more than it saves."""


def read_input(path: Path | None) -> InputText | None:
    """Return the file given to an option, or raise `DocumentError` with its name."""
    try:
        return None if path is None else InputText(str(path), read_text(path))
    except DocumentError as error:
        raise DocumentError(Code.BAD_INPUT_LINE(location=path, reason=error.diagnostic)) from None


def validate_options(assume: Path | None, macros: Path | None) -> str:
    """Return what is wrong with the files of `--assume` and `--macros`, or ""."""
    try:
        return check_document(InputText("", ""), read_input(assume), read_input(macros)).error
    except DocumentError as error:
        return str(error)


def check_file(path: Path, assume: Path | None, macros: Path | None) -> FileResult:
    try:
        if path.is_dir():
            raise DocumentError(Code.EMPTY_DIRECTORY(suffixes=", ".join(SUFFIXES)))
        notes = InputText(str(path), read_text(path))
        return check_document(
            notes, read_input(assume), read_input(macros), is_latex=path.suffix.lower() in LATEX_SUFFIXES
        )
    except DocumentError as error:
        return FileResult(str(path), error=str(error))


def check_paths(
    paths: Iterable[Path],
    assume: Path | None,
    macros: Path | None,
    job_count: int | None,
    report_progress: Callable[[int, int], object] | None,
) -> RunResult:
    options = {path.resolve() for path in (assume, macros) if path}
    files: list[Path] = []
    run = RunResult([])
    for path in paths:
        inside = (
            [file for file in _list_files(path) if file.resolve() not in options] if path.is_dir() else []
        )
        notes = [file for file in inside if file.suffix.lower() in SUFFIXES]
        files += notes or [path]
        sources = {file.with_suffix("") for file in notes}
        run.skipped += [
            _describe_skipped(file, file.with_suffix("") in sources)
            for file in inside
            if file.suffix.lower() not in SUFFIXES
        ]
    files = list(dict.fromkeys(files))
    # The longest files go first, so that no worker is left with one at the end.
    queue = sorted(files, key=lambda file: -file.stat().st_size if file.is_file() else 0)
    results = {}
    for file, result in zip(queue, _iter_results(queue, assume, macros, job_count), strict=True):
        results[file] = result
        if report_progress:
            report_progress(len(results), len(files))
    run.files += [results[file] for file in files]
    return run


def _list_files(directory: Path) -> list[Path]:
    """Return the files in `directory` and below it, but not in hidden ones such as .ipynb_checkpoints."""
    files = (path for path in directory.rglob("*") if path.is_file())
    return sorted(
        path for path in files if not any(part.startswith(".") for part in path.relative_to(directory).parts)
    )


def _describe_skipped(path: Path, has_source: bool) -> SkippedInput:
    kind = BINARY_FORMATS.get(path.suffix.lower())
    reason = Code.NOT_TEXT(kind=kind) if kind else Code.NOT_NOTES(suffixes=", ".join(SUFFIXES))
    return SkippedInput(str(path), None, str(reason), may_hold_maths=bool(kind) and not has_source)


def _iter_results(
    files: list[Path], assume: Path | None, macros: Path | None, job_count: int | None
) -> Iterator[FileResult]:
    if job_count == 1 or (job_count is None and len(files) < MIN_PARALLEL_FILE_COUNT):
        return (check_file(file, assume, macros) for file in files)
    from joblib import Parallel, delayed

    # Interned terms accumulate, and joblib replaces a worker that has grown large. That is intended.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    workers = Parallel(job_count or -1, return_as="generator", batch_size=1)
    results: Iterator[FileResult] = workers(
        delayed(_check_in_directory)(Path.cwd(), file, assume, macros) for file in files
    )
    return results


def _check_in_directory(directory: Path, file: Path, assume: Path | None, macros: Path | None) -> FileResult:
    """A worker outlives a run, so its working directory may be an earlier one's."""
    gc.set_threshold(200_000, 100)  # Interned terms are never freed.
    with chdir(directory):
        return check_file(file, assume, macros)
