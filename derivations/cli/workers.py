"""Process pools for work on the theorem library."""

import gc
import os
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context, set_start_method

MAX_WORKER_COUNT = 8


def raise_gc_threshold() -> None:
    """Collect garbage rarely: terms are interned for the whole run, so a collection frees little."""
    gc.set_threshold(2_000_000)


def can_fork() -> bool:
    """Return whether forking is safe, which needs Linux and a single thread."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    return sys.platform == "linux" and is_main_thread and threading.active_count() == 1


def _initialize_worker() -> None:
    raise_gc_threshold()
    # A worker inherits the pool's start method, but may have threads by the time that it starts a process.
    set_start_method(None, force=True)


def create_process_pool() -> ProcessPoolExecutor:
    """Return a pool with one worker a core. If `can_fork()`, they inherit imports and checked proofs."""
    context = get_context("fork" if can_fork() else "spawn")
    return ProcessPoolExecutor(
        min(os.process_cpu_count() or 1, MAX_WORKER_COUNT), context, _initialize_worker
    )
