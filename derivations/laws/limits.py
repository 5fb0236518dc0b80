"""Detects a tree learner's limits on leaf size and on the number of bins or leaves.

The limits are conventions, so the laws use inputs on which they do not bind. Repeating every row the same
number of times satisfies a minimum leaf size and leaves the best splits unchanged.
"""

import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from derivations.laws.catalogue import GRADIENT, TREE
from derivations.laws.estimator_adapter import EstimatorAdapter, Factory
from derivations.laws.outcomes import EstimatorRaised, PropertyViolation, UndecidedProblem
from derivations.laws.problems import Problem, build_problem

MAX_REPEAT_COUNT, MIN_BIN_COUNT, MAX_BIN_COUNT = 128, 8, 150


class TreeLimits(NamedTuple):
    """The number of copies of each row to fit, and the maximum number of rows before copying."""

    repeat_count: int = 1
    max_rows: float = math.inf

    def admit_problem(self, problem: Problem, notes: dict[str, str]) -> None:
        """Record the limits in `notes`, and raise `UndecidedProblem` if `problem` exceeds `max_rows`."""
        if self.repeat_count > 1:
            notes["leaf"] = f"Each row is fitted {self.repeat_count} times, to meet a minimum leaf size."
        if self.max_rows < math.inf:
            notes["bins"] = f"Inputs have at most {self.max_rows} rows, to stay under a bin or leaf limit."
        if problem.n > self.max_rows:
            raise UndecidedProblem


def detect_limits(factory: Factory, kind: str) -> TreeLimits:
    """Return the limits that probe fits show. A single tree that can isolate one row is allowed none."""
    keywords = {"n_estimators": 1, "learning_rate": 1.0} if kind in GRADIENT else {}

    def count_leaves(row_counts: list[int]) -> int:
        x = np.repeat(np.arange(1.0, len(row_counts) + 1), row_counts)
        problem = build_problem(x[:, None], x, np.unique(x)[:, None], max_depth=12, **keywords)
        return len(set(EstimatorAdapter(factory, problem, False).predict(problem.X_new).round(3)))

    try:
        if kind not in TREE + GRADIENT or (kind in TREE and count_leaves([1, 2 * MAX_REPEAT_COUNT, 1]) > 1):
            return TreeLimits()
        repeats = bisect_left(range(MAX_REPEAT_COUNT + 1), 2, lo=1, key=lambda n: count_leaves([n, n]))
        if repeats > MAX_REPEAT_COUNT:
            return TreeLimits()
        bin_count = count_leaves([repeats] * MAX_BIN_COUNT)
    except PropertyViolation, EstimatorRaised:  # The law's own inputs report the failure.
        return TreeLimits()
    # Bins hold equal numbers of rows, so with fewer rows than bins each value has its own bin.
    return TreeLimits(repeats, bin_count - 2 if MIN_BIN_COUNT <= bin_count < MAX_BIN_COUNT else math.inf)
