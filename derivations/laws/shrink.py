"""Shrinks a failing problem. Hypothesis cannot, since a typical problem is drawn as a single seed."""

from collections.abc import Callable, Iterator

import numpy as np

from derivations.laws.problems import Array, Problem

COUNT_KEYWORDS = ("n_neighbors", "max_depth", "n_estimators")
MAX_SIMPLIFIED_ROWS = 12


def shrink_problem(problem: Problem, is_failing: Callable[[Problem], bool]) -> Problem:
    """Return a locally minimal reduction of `problem` that satisfies `is_failing`."""
    improved = True
    while improved:
        improved = False
        for reduce in _REDUCTIONS:
            while smaller := next(filter(is_failing, reduce(problem)), None):
                problem, improved = smaller, True
    return problem


def _iter_subsets(count: int) -> Iterator[Array]:
    """Yield `range(count)` without one block of indices: each half, each quarter, down to each index."""
    length = count
    while length > 1:
        length = (length + 1) // 2
        for start in range(0, count, length):
            yield np.delete(np.arange(count), slice(start, start + length))


def _drop_columns(problem: Problem) -> Iterator[Problem]:
    return map(problem.select_columns, _iter_subsets(problem.p))


def _drop_points(problem: Problem) -> Iterator[Problem]:
    return (problem.replace(X_new=problem.X_new[kept]) for kept in _iter_subsets(len(problem.X_new)))


def _drop_rows(problem: Problem) -> Iterator[Problem]:
    for kept in _iter_subsets(problem.n):
        smaller = problem.select_rows(kept)
        has_enough_rows = problem.keywords.get("n_neighbors", 0) <= len(kept)
        yield smaller if has_enough_rows else smaller.replace(n_neighbors=len(kept))


def _reduce_keywords(problem: Problem) -> Iterator[Problem]:
    for name, value in problem.keywords.items():
        if name in COUNT_KEYWORDS:
            for lower in sorted({1, 2, value // 2, value - 1} & set(range(1, value))):
                yield problem.replace(**{name: lower})
        elif name in ("lam", "alpha") and value != 1:
            yield problem.replace(**{name: 1.0})
        elif name == "random_state" and value != 0:
            yield problem.replace(random_state=0)


def _rank_values(problem: Problem) -> Iterator[Problem]:
    """Yield `problem` with each column replaced by its dense ranks, then with each shifted to start at 0."""
    ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in problem.points.T])
    for points in (ranks.astype(float), problem.points - problem.X.min(axis=0)):
        smaller = problem.replace(X=points[: problem.n], X_new=points[problem.n :])
        if np.abs(points).sum() < np.abs(problem.points).sum():
            yield smaller


def _reduce_values(problem: Problem) -> Iterator[Problem]:
    for name in ("y", "X", "X_new") if problem.n <= MAX_SIMPLIFIED_ROWS else ():
        values = getattr(problem, name)
        for index, value in np.ndenumerate(values):
            for simpler in dict.fromkeys([0, 1, int(value / 2), value - np.sign(value)]):
                if (abs(simpler), -simpler) < (abs(value), -value):
                    changed = values.copy()
                    changed[index] = simpler
                    yield problem.replace(**{name: changed})


_REDUCTIONS = (_drop_columns, _reduce_keywords, _drop_rows, _drop_points, _rank_values, _reduce_values)
