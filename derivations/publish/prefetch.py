"""Expands the pages of a site on all cores, ahead of the builder, which converts one page at a time."""

import gc
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from derivations.cli.workers import can_fork, create_process_pool, raise_gc_threshold
from derivations.library import load_theorems
from derivations.publish.expansion import ExpandedPage, expand_page

FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)

type PendingPages = dict[str, Future[ExpandedPage | None]]

_PENDING_PAGES: dict[Path, PendingPages] = {}
_SUBMIT_LOCK = threading.Lock()


def fetch_page(
    source: str, docs_directory: Path, api_package: Path, preprocess: Callable[[str], str]
) -> ExpandedPage:
    """Return `expand_page(source, …)`. The first call submits every page of `docs_directory` to a pool.

    `preprocess` turns the Markdown of a file into its `source`. A `source` that is no file's, such as a
    docstring, is expanded in this process. So is one that failed in a worker, to raise its exception here.
    """
    with _SUBMIT_LOCK:
        if docs_directory not in _PENDING_PAGES:
            _PENDING_PAGES[docs_directory] = _submit_pages(docs_directory, api_package, preprocess)
    pending = _PENDING_PAGES[docs_directory]
    future = pending.pop(source, None)
    try:
        return (future and future.result()) or expand_page(source, docs_directory, api_package)
    except BaseException:
        for future in list(pending.values()):
            future.cancel()
        pending.clear()
        raise


def _submit_pages(docs_directory: Path, api_package: Path, preprocess: Callable[[str], str]) -> PendingPages:
    raise_gc_threshold()
    # In the order in which MkDocs converts them.
    paths = sorted(docs_directory.rglob("*.md"), key=lambda p: (p.parent, p.name != "index.md", p.name))
    sources = [preprocess(FRONT_MATTER.sub("", path.read_text(encoding="utf-8-sig"))) for path in paths]
    if can_fork():
        _preload_shared_state(api_package)
    pool = create_process_pool()
    pending = {
        source: pool.submit(_try_expand_page, source, docs_directory, api_package) for source in sources
    }
    pool.shutdown(wait=False)
    return pending


def _preload_shared_state(api_package: Path) -> None:
    """Do once what each worker would repeat. A card lists a theorem's dependents, so it needs every proof."""
    import_module(api_package.name)
    for derivation in load_theorems().values():
        derivation.check()
    gc.freeze()


def _try_expand_page(source: str, docs_directory: Path, api_package: Path) -> ExpandedPage | None:
    """Return None on an exception, since one that holds terms cannot be pickled."""
    with suppress(Exception):
        return expand_page(source, docs_directory, api_package)
    return None
