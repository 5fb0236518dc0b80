"""Seeding and parallel execution through joblib, on any of its backends."""

import itertools
import numbers
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import numpy as np
from joblib import effective_n_jobs, wrap_non_picklable_objects
from sklearn.utils.parallel import Parallel, delayed

from statlearn_ref._utils.types import Seed

# More batches balance the load better; fewer serialize the data less often.
BATCHES_PER_WORKER = 8


def spawn_seeds(random_state: Seed, count: int) -> list[int]:
    """Return `count` integer seeds drawn from `random_state`. A larger `count` extends the same sequence."""
    try:
        generator = np.random.default_rng(random_state)
    except TypeError, ValueError:
        raise ValueError(
            "random_state must be None, a non-negative integer or a NumPy generator, "
            f"got random_state={random_state!r}."
        ) from None
    seeds: list[int] = generator.integers(2**32, size=count).tolist()
    return seeds


def map_tasks[Task, Result](
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    *,
    n_jobs: int | None = None,
    progress: bool = False,
    description: str = "Working",
) -> list[Result]:
    """Return `[function(task) for task in tasks]`, computed on `n_jobs` joblib workers.

    Bind large data to `function`, which is serialized once per batch of tasks. With `progress`, draw a
    progress bar labelled `description` on standard error.
    """
    if n_jobs is not None and (not isinstance(n_jobs, numbers.Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a non-zero integer, got n_jobs={n_jobs!r}.")
    is_serial = effective_n_jobs(n_jobs) == 1
    results = map(function, tasks) if is_serial else _iter_results(function, tasks, n_jobs, progress)
    if not progress:
        return list(results)
    from rich.console import Console
    from rich.progress import track

    return list(track(results, description, total=len(tasks), console=Console(stderr=True)))


@contextmanager
def track_steps(description: str, progress: bool) -> Iterator[Callable[[], None]]:
    """Yield a function to call at each of an unknown number of steps. With `progress`, show their count."""
    if not progress:
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), "{task.description}: step {task.completed:.0f}", TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True)) as display:
        task = display.add_task(description, total=None)
        yield lambda: display.advance(task)


def _iter_results(function: Any, tasks: Sequence[Any], n_jobs: int | None, progress: bool) -> Iterator[Any]:
    """Yield `function(task)` in order. With `progress`, yield after each round of one batch per worker."""
    worker_count = effective_n_jobs(n_jobs)
    batch_count = worker_count * BATCHES_PER_WORKER
    batches = itertools.batched(tasks, max(1, -(-len(tasks) // batch_count)), strict=False)
    # The multiprocessing backend cannot stream results, and pickles lambdas only inside this wrapper.
    function = wrap_non_picklable_objects(function, keep_wrapper=False)
    with Parallel(n_jobs=n_jobs) as parallel:
        for group in itertools.batched(batches, worker_count if progress else batch_count, strict=False):
            for output in parallel(delayed(_run_batch)(function, batch) for batch in group):
                yield from output.results


def _run_batch(function: Callable[[Any], Any], tasks: Sequence[Any]) -> Any:
    output = SimpleNamespace(results=[function(task) for task in tasks])
    return wrap_non_picklable_objects(output, keep_wrapper=False)
