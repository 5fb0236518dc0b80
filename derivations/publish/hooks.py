"""MkDocs hooks, for the output that a Markdown extension cannot write."""

import logging
import subprocess
import sys
from pathlib import Path
from typing import Any

from mkdocs.plugins import CombinedEvent, event_priority

from derivations.publish import playground
from derivations.publish.playground.runtime import RuntimeUnavailableError, install_runtime
from derivations.publish.search_index import mask_formulas, trim_search_index, unmask_formulas

_runtime_processes: list[subprocess.Popen[bytes]] = []


def on_files(files: Any, config: Any) -> None:
    """Start building the playground's runtime, in a process: a thread would rule out forked workers."""
    command = [sys.executable, "-m", playground.__name__, config.site_dir]
    _runtime_processes.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))


@event_priority(50)  # Before the search plugin.
def _mask_page_formulas(context: Any, /, page: Any, **_: Any) -> None:
    page.content = mask_formulas(page.content)


@event_priority(-50)
def _unmask_page_formulas(context: Any, /, page: Any, **_: Any) -> None:
    page.content = unmask_formulas(page.content)


on_page_context = CombinedEvent(_mask_page_formulas, _unmask_page_formulas)


def on_post_build(config: Any) -> None:
    if any(name.endswith("search") for name in config.plugins):
        trim_search_index(Path(config.site_dir))
    if _runtime_processes and _runtime_processes.pop().wait() == 0:
        return
    try:
        install_runtime(Path(config.site_dir))  # Repeats a failed build, for its exception.
    except RuntimeUnavailableError as error:
        # A warning would fail a strict build.
        logging.getLogger("mkdocs.hooks").info("The playground's runtime was not built: %s", error)


def on_build_error(error: Exception) -> None:
    while _runtime_processes:
        process = _runtime_processes.pop()
        process.terminate()
        process.wait()
