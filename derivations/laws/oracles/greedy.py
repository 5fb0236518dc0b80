"""Enumerates every fit that a greedy tree method can produce, under any tie-breaking rule.

A fit is its values at a problem's points. It is NaN at a new point that falls in the gap between the two
sides of a split, since a threshold may lie anywhere in that gap.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import count, product
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from derivations.laws.outcomes import UndecidedProblem
from derivations.laws.problems import Array, Problem

MAX_FIT_COUNT, MAX_NODE_COUNT = 48, 300

TIE_ATOL, TIE_RTOL = 0.005, 1e-6  # Gains within these tolerances are tied. The responses are integers.


class CandidateSplits(NamedTuple):
    """For each split of a node, the masks of the points that go `left` and `right`."""

    left: Array
    right: Array

    @classmethod
    def from_rows(cls, points: Array, rows: Array) -> CandidateSplits:
        values = [np.unique(column[rows])[:, None] for column in points.T]
        left = [column <= levels[:-1] for column, levels in zip(points.T, values, strict=True)]
        right = [column >= levels[1:] for column, levels in zip(points.T, values, strict=True)]
        return cls(np.vstack(left), np.vstack(right))

    def select_side(self, split: int | np.intp, on_left: Array | float, on_right: Array | float) -> Array:
        return np.where(self.left[split], on_left, np.where(self.right[split], on_right, np.nan))


def merge_fits(fits: Iterable[Array], n: int) -> list[Array]:
    """Merge `fits` that agree on the `n` training rows, with NaN at new points where they differ."""
    unique: dict[bytes, Array] = {}
    for fit in fits:
        key = (fit[..., :n].round(9) + 0.0).tobytes()
        unique[key] = np.where(np.abs(unique[key] - fit) < 1e-9, fit, np.nan) if key in unique else fit
        if len(unique) > MAX_FIT_COUNT:
            raise UndecidedProblem
    return list(unique.values())


def enumerate_trees(problem: Problem, responses: Array, depth: int) -> list[Array]:
    """Return the greedy trees of `depth` for `responses` (outputs × rows). One-hot rows give Gini trees."""
    points, n, nodes = problem.points, problem.n, count()

    def grow_subtree(rows: Array, inside: Array, depth: int) -> list[Array]:
        if next(nodes) > MAX_NODE_COUNT:
            raise UndecidedProblem
        mean = responses[:, rows].mean(axis=1, keepdims=True)
        leaf, centred = mean * inside, responses[:, rows] - mean
        is_leaf = depth == 0 or np.abs(centred).max() < 1e-9
        if is_leaf or not len((splits := CandidateSplits.from_rows(points, rows)).left):
            return [leaf]
        sizes, sums = splits.left[:, rows].sum(axis=1), splits.left[:, rows] @ centred.T
        gains = (sums**2).sum(axis=1) * len(rows) / (sizes * (len(rows) - sizes))
        tied = TIE_ATOL + TIE_RTOL * gains.max()
        # Whether to make a split that gains nothing is a convention too.
        fits = [leaf] if gains.max() <= tied else []
        for split in np.flatnonzero(gains >= gains.max() - tied):
            subtrees = (
                grow_subtree(rows[side[split, rows]], inside & side[split], depth - 1) for side in splits
            )
            fits += [np.where(inside, splits.select_side(split, *pair), 0) for pair in product(*subtrees)]
        return merge_fits(fits, n)

    return grow_subtree(np.arange(n), np.ones(len(points), dtype=bool), depth)


def find_closest_tree(problem: Problem, weights: Array, actual: Array, *, per_column: bool) -> Array:
    """Return the predictions at `problem.points` of the greedy tree that is closest to `actual`.

    Rows count by `weights`, and any node may be a leaf. With `per_column`, a split need only be the best in
    its own column, which covers every draw of candidate columns.
    """

    def grow_subtree(rows: Array, inside: Array) -> Array:
        w, y = weights[rows], problem.y[rows]
        best, mean = np.where(inside, w @ y / w.sum(), actual), w @ y / w.sum()
        for columns in np.split(problem.points, problem.p if per_column else 1, axis=1):
            splits = CandidateSplits.from_rows(columns, rows)
            left = splits.left[:, rows] * w
            gains = (left @ (y - mean)) ** 2 * w.sum() / (left.sum(axis=1) * (w - left).sum(axis=1))
            for split in np.flatnonzero(gains >= gains.max(initial=0) * (1 - TIE_RTOL) - TIE_ATOL):
                if np.allclose(best, actual):
                    return best
                sides = (grow_subtree(rows[side[split, rows]], inside & side[split]) for side in splits)
                best = find_closest_fit([best, splits.select_side(split, *sides)], actual)
        return best

    return grow_subtree(np.flatnonzero(weights), np.ones(len(actual), dtype=bool))


def enumerate_boosted_trees(problem: Problem, start: float) -> list[Array]:
    """Return the possible fits of gradient boosting from the constant `start`."""
    rate, depth, n = problem.keywords["learning_rate"], problem.keywords["max_depth"], problem.n
    fits = [np.full(len(problem.points), start)]
    for _ in range(problem.keywords["n_estimators"]):
        steps = ((fit, enumerate_trees(problem, (problem.y - fit[:n])[None], depth)) for fit in fits)
        fits = merge_fits((fit + rate * tree[0] for fit, trees in steps for tree in trees), n)
    return fits


class AdaBoostRun(NamedTuple):
    """One possible run of AdaBoost: its `score` at the points, and each round's weighted error."""

    score: Array
    errors: tuple[float, ...]


def enumerate_adaboost_runs(problem: Problem, weight: Callable[[float], float]) -> list[AdaBoostRun]:
    """Return the AdaBoost runs under each stump criterion. `weight` maps a weighted error to α."""
    y, n, stumps = problem.y, problem.n, _StumpSearch(problem)
    finished: list[AdaBoostRun] = []
    for rule in ("error", "error or constant", "gini", "entropy"):
        runs = [AdaBoostRun(np.zeros(len(problem.points)), ())]
        for _ in range(problem.keywords["n_estimators"]):
            extended = []
            for score, errors in runs:
                weights = np.exp(-y * score[:n])
                weights /= weights.sum()
                for stump in merge_fits(stumps.iter_best(rule, weights), n):
                    error = float(weights @ (stump[:n] != y))
                    if error == 0:
                        finished.append(AdaBoostRun(stump, (*errors, error)))
                    else:
                        extended.append(AdaBoostRun(score + weight(error) * stump, (*errors, error)))
            errors_of = {(run.score[:n].round(9) + 0.0).tobytes(): run.errors for run in extended}
            scores = merge_fits((run.score for run in extended), n)
            runs = list(map(AdaBoostRun, scores, errors_of.values(), strict=True))
        finished += runs
    return finished


class _StumpSearch:
    def __init__(self, problem: Problem) -> None:
        self.y, self.splits = problem.y, CandidateSplits.from_rows(problem.points, np.arange(problem.n))
        self.left = self.splits.left[:, : problem.n].astype(float)
        # A constant may be written as a threshold beyond the data, which flips its sign further out.
        within = (problem.points >= problem.X.min(axis=0)) & (problem.points <= problem.X.max(axis=0))
        self.constant = np.where(within.all(axis=1), 1.0, np.nan)

    def iter_best(self, rule: str, weights: Array) -> Iterator[Array]:
        by_class = np.array([weights * (self.y < 0), weights * (self.y > 0)])
        total, left = by_class.sum(axis=1), by_class @ self.left.T
        right = (total[:, None] - left).clip(1e-300)
        if rule.startswith("error") or not len(self.left):
            errors = np.array([left[1] + right[0], left[0] + right[1]])
            constants = total[::-1] if rule != "error" or not len(self.left) else np.full(2, np.inf)
            min_error = min(errors.min(initial=np.inf), constants.min()) + TIE_RTOL
            for flip, split in np.argwhere(errors <= min_error):
                yield (1 - 2 * flip) * self.splits.select_side(split, -1, 1)
            yield from ((2 * label - 1) * self.constant for label in np.flatnonzero(constants <= min_error))
            return
        impurity = sum(_compute_impurity(rule, side) for side in (left, right))
        for split in np.flatnonzero(impurity <= np.min(impurity) + TIE_RTOL):
            for labels in product(*(_find_majority_labels(side[:, split]) for side in (left, right))):
                yield self.splits.select_side(split, *labels)


def _compute_impurity(rule: str, by_class: Array) -> Array:
    total = by_class.sum(axis=0)
    shares = by_class / total
    return np.asarray(total * (shares * (1 - shares) if rule == "gini" else entr(shares)).sum(axis=0))


def _find_majority_labels(by_class: Array) -> Array:
    return np.compress(by_class >= by_class.max() - TIE_RTOL, [-1, 1])


def find_closest_fit(fits: Iterable[Array], actual: Array) -> Array:
    """Return the element of `fits` closest to `actual`, with its NaNs replaced from `actual`."""
    filled = (np.where(np.isnan(fit), actual, fit) for fit in fits)
    return min(filled, key=lambda fit: float(np.abs(fit - actual).sum()))


def find_agreement(fits: list[Array]) -> Array:
    """Return the mask of the points at which all `fits` are equal."""
    return np.asarray(np.ptp(fits, axis=0) < 1e-9)
