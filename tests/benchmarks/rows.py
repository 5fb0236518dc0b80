"""The benchmark registry. Each `rows_*.py` in this directory registers its benchmarks:

@register_benchmark("mean-1e5", "The mean, n = {n:,}", n=100_000, target=2, scales=True)
def mean(n):
    x = np.random.default_rng(0).normal(size=n)  # Nothing here is timed.
    peers = {"NumPy": lambda: np.mean(x), "R": RPeer("mean(x)", x=x)}
    return Comparison(lambda: our_mean(x), peers, make_value_check(1e-12))
"""

import importlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

BENCHMARKS = {}


@dataclass(frozen=True)
class Benchmark:
    name: str
    title: str
    build: Callable
    n: int
    target: float | dict[str, float] | None
    scales: bool
    location: tuple[str, int]


def register_benchmark(name, title, /, *, n, target=None, scales=False, **options):
    """Register `build(n, **options)`, which returns a `Comparison` or a `Command`. Decorators stack.

    `title` is formatted with `n` and the options. `target` is the least ratio to every peer, or a dict of
    them by peer; for a command, the most seconds. With `scales`, `--scale` also runs our side at 10 n.
    """

    caller = inspect.currentframe().f_back
    location = caller.f_code.co_filename, caller.f_lineno  # Stacked decorators apply from the bottom up.

    def register(build):
        if name in BENCHMARKS:
            raise ValueError(f"A benchmark with name={name!r} is already registered.")
        BENCHMARKS[name] = Benchmark(
            name, title.format(n=n, **options), partial(build, **options), n, target, scales, location
        )
        return build

    return register


@dataclass(frozen=True)
class Implementation:
    """`run()` is timed. `answer(result)` is not, and returns the value to compare, such as predictions."""

    run: Callable
    answer: Callable = lambda result: result


class RPeer:
    """A peer in R. The keywords become R vectors or matrices, and `setup` runs once.

    The expression `run` is timed and its value is called `result`. The expression `answer` is not timed, and
    gives the numbers that are compared.
    """

    def __init__(self, run, *, answer="result", setup="", library=None, **data):
        self.run, self.answer, self.setup, self.library, self.data = run, answer, setup, library, data


@dataclass(frozen=True)
class Comparison:
    """Our side against the peers, each a nullary function, an `Implementation` or an `RPeer`.

    `check(ours, theirs)` returns whether two answers agree and a short description. It may be a dict by
    peer. `note` is printed under the table. `cell` is its (data set, method) in the table of real data.
    """

    ours: Callable | Implementation
    peers: dict
    check: Callable | dict
    note: str = ""
    cell: tuple[str, str] | None = None


@dataclass(frozen=True)
class Command:
    """An installed script and its arguments. `{directory}` expands to a temporary directory with `files`."""

    arguments: list[str]
    files: dict[str, str] = field(default_factory=dict)


def make_value_check(tolerance):
    """Return a check that two answers differ by at most `tolerance`, relative to our largest value."""

    def compare_answers(ours, theirs):
        ours, theirs = (np.ravel(answer).astype(float) for answer in (ours, theirs))
        difference = np.abs(ours - theirs).max() / (np.abs(ours).max() or 1)
        return difference <= tolerance, f"within {difference:.0e}" if difference else "equal"

    return compare_answers


def make_error_check(tolerance):
    """Return a check that our test error is at most 1 + `tolerance` times the peer's."""

    def compare_answers(ours, theirs):
        ours, theirs = (float(np.ravel(answer)[0]) for answer in (ours, theirs))
        return ours <= theirs * (1 + tolerance), f"error {ours:.4g} against {theirs:.4g}"

    return compare_answers


def import_optional(module):
    """Return the peer's `module`, or a placeholder that raises ModuleNotFoundError on attribute access."""
    try:
        return importlib.import_module(module)
    except ImportError:
        return _MissingModule(module)


class _MissingModule:
    def __init__(self, module):
        self._module = module

    def __getattr__(self, name):
        raise ModuleNotFoundError(self._module)
