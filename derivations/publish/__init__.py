"""The Markdown extension that puts theorems, figures and running code on a page.

It is the site's only generator, so MkDocs and Zensical build the same pages. Any exception, including a
failed proof, fails the build.
"""

import os
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any

_PACKAGES = ("derivations", "statlearn_ref", "book_figures")
_THREAD_COUNT_VARIABLES = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS")
_IMPORT_TIME = time.time()


def makeExtension(**options: str | bool) -> Any:
    """Return the extension configured with `options`. Python-Markdown calls this by name."""
    if "serve" in sys.argv:
        _unload_modified_modules()
    if options.get("parallel"):
        # The pages' matrices are small, and idle BLAS threads spin on the cores that the workers need.
        for name in _THREAD_COUNT_VARIABLES:
            os.environ.setdefault(name, "1")
    return import_module("derivations.publish.extension").PublishExtension(**options)


def _unload_modified_modules() -> None:
    """Unload `_PACKAGES` if any of their files changed: `mkdocs serve` rebuilds in one process."""
    modules = {name: module for name, module in sys.modules.items() if name.split(".")[0] in _PACKAGES}
    files = [Path(module.__file__) for module in modules.values() if module.__file__]
    if any(not file.exists() or file.stat().st_mtime > _IMPORT_TIME for file in files):
        for name in modules:
            del sys.modules[name]
