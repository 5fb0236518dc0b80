"""Prepares the interpreter whose memory the worker restores. Runs under Pyodide, during the site build."""

import gc
import sys
from importlib import import_module
from pathlib import Path

from derivations.library import load_theorems
from derivations.notes import check

STDLIB_PATH = f"/lib/python{sys.version_info.major}{sys.version_info.minor}.zip"
SYMPY_PATH = "/sympy.zip"
WARM_UP_NOTES = "Let $X$ be a random variable and $a$ a constant. $$ Var(aX) = a Var(X) = a E[X^2] $$"


class ArchiveFinder:
    """Downloads the archive of a module that the snapshot lacks, for the next finder to import from."""

    def __init__(self) -> None:
        self.archives = dict.fromkeys(sys.stdlib_module_names, ("python_stdlib.zip", STDLIB_PATH))
        self.archives |= dict.fromkeys(("sympy", "mpmath"), ("sympy.zip", SYMPY_PATH))
        self.archives |= dict.fromkeys(
            ("derivations", "markdown_it", "mdit_py_plugins", "mdurl"), ("checker.zip", "/checker.zip")
        )

    def find_spec(self, name: str, *_: object) -> None:
        file_name, path = self.archives.get(name.partition(".")[0], ("", ""))
        if file_name and not (Path(path).exists() and Path(path).stat().st_size):
            import_module("worker").downloadArchive(file_name, path)
            if path not in sys.path:
                sys.path.append(path)


def prepare_snapshot() -> None:
    """Import what a check can need, other than SymPy, and defer every later import to `ArchiveFinder`."""
    load_theorems()
    check(WARM_UP_NOTES)
    # The built-in and frozen importers come first, and need no archive.
    sys.meta_path.insert(2, ArchiveFinder())
    gc.collect()
    gc.freeze()
