"""Loading of the theorems that a user's Python file defines."""

import runpy
import sys
from contextlib import redirect_stdout
from pathlib import Path
from traceback import walk_tb

from derivations.logic.proofs.derivation import Derivation, collect_theorems
from derivations.logic.proofs.errors import ProofError


class TheoremFileError(Exception):
    """The file is missing, raised an exception, or defines no theorem."""


def load_file_theorems(path: Path) -> list[Derivation]:
    """Run the Python file `path` and return the theorems that it defines, excluding imported ones.

    As with `python FILE`, the modules beside it can be imported. Its output goes to standard error.
    """
    if not path.is_file():
        raise TheoremFileError(f"there is no file {path}")
    sys.path.insert(0, str(path.resolve().parent))
    with collect_theorems() as theorems, redirect_stdout(sys.stderr):
        try:
            runpy.run_path(str(path), run_name="__theorems__")
        except ProofError as error:
            # The file checked a proof itself. The report shows the failure, if the theorem is one of its own.
            if not any(theorem.file == error.file == str(path) for theorem in theorems):
                raise TheoremFileError(str(error)) from None
        except (Exception, SystemExit) as error:
            raise TheoremFileError(describe_exception(error, str(path))) from None
    if not (own := [theorem for theorem in theorems if theorem.file == str(path)]):
        raise TheoremFileError(f"{path} defines no theorem: decorate a proof function with @theorem(...)")
    return own


def describe_exception(error: BaseException, file: str) -> str:
    """Return `error` with its type and the innermost line of `file` in its traceback."""
    lines = [f":{line}" for frame, line in walk_tb(error.__traceback__) if frame.f_code.co_filename == file]
    return f"{file}{''.join(lines[-1:])}: {type(error).__name__}: {error}"
