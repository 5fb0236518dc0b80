"""Hypothesis strategies for well-conditioned problems that meet the hypotheses of each kind's theorems."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from hypothesis import strategies as st

from derivations.laws.oracles.spline_basis import AdditiveBasis
from derivations.laws.problems import Problem, is_distinct

type Keywords = dict[str, st.SearchStrategy[Any]]
SEEDS, RANDOM_STATES = st.integers(0, 2**30), st.integers(0, 1000)


@dataclass(frozen=True)
class ProblemStrategy:
    """The parameters from which the problems of a kind or a law are generated.

    Attributes:
        rows, columns: The minimum and maximum counts in a typical problem.
        large_rows: The maximum row count of a large problem; 0 for none.
        keywords: Returns strategies for the estimator's keywords, given the row count.
        labels: The class labels; empty for a numeric y.
        levels: The maximum number of distinct values in a column; 0 for no limit.
        transform: Is applied to each drawn problem, for example to sort it.
        preconditions: Predicates that every problem must satisfy, during shrinking too.
        fixed: Problems to use instead of drawn ones. Only their `random_state` is drawn.
    """

    rows: tuple[int, int] = (1, 16)
    large_rows: int = 150
    columns: tuple[int, int] = (1, 3)
    keywords: Callable[[int], dict[str, st.SearchStrategy[Any]]] = lambda n: {}
    labels: tuple[int, ...] = ()
    levels: int = 0
    transform: Callable[[Problem], Problem] = lambda problem: problem
    preconditions: tuple[Callable[[Problem], bool], ...] = ()
    fixed: Sequence[Problem] = ()

    def replace(self, *, require: Callable[[Problem], bool] | None = None, **changes: Any) -> ProblemStrategy:
        """Return a copy with `changes` applied and `require` appended to the preconditions."""
        changed = replace(self, **changes)
        return replace(changed, preconditions=(*changed.preconditions, require)) if require else changed

    def accepts(self, problem: Problem) -> bool:
        is_large_enough = (
            problem.n >= self.rows[0] and problem.p >= self.columns[0] and problem.X_new.size > 0
        )
        if self.labels and not 2 <= len(set(problem.y)) == len(set(problem.y) & set(self.labels)):
            return False
        return is_large_enough and all(predicate(problem) for predicate in self.preconditions)

    def build_tiers(self) -> list[tuple[st.SearchStrategy[Problem], float]]:
        """Return the strategies for typical, edge-case and large problems, with their shares of examples."""
        if self.fixed:
            return [(_reseed(problem), 0.04) for problem in self.fixed]
        min_rows, max_rows = self.rows
        sizes = st.integers(0, (max_rows - min_rows) * 2 // 3).map(lambda deficit: max_rows - deficit)
        drawn = [(_draw_typical_problem(self, sizes), 0.5), (_draw_edge_case(self), 0.5)]
        if self.large_rows:
            sizes = st.integers(0, self.large_rows - max_rows).map(lambda deficit: self.large_rows - deficit)
            drawn.append((_draw_typical_problem(self, sizes), 0.12))
        return [(strategy.map(self.transform).filter(self.accepts), share) for strategy, share in drawn]


@st.composite
def _draw_typical_problem(
    draw: st.DrawFn, strategy: ProblemStrategy, sizes: st.SearchStrategy[int]
) -> Problem:
    """Draw seeded data with a signal, skewed noise and correlated columns."""
    n, rng = draw(sizes), np.random.default_rng(draw(SEEDS))
    p = int(rng.integers(strategy.columns[0], strategy.columns[1] + 1))
    unit_points = 0.6 * rng.random((n + 6, p)) + 0.4 * rng.random((n + 6, 1))
    unit_points[n:] = 2 * unit_points[n:] - 0.5
    spans = strategy.levels - 1 if strategy.levels else rng.integers(n + 2, 4 * n + 8, p)
    points = np.round(unit_points * spans)
    signal = np.sin(unit_points[:n] @ rng.uniform(2, 6, p)) * 5 + rng.exponential(3, n)
    y = np.round(signal)
    if strategy.labels:
        cuts = np.quantile(signal, np.sort(rng.uniform(0.25, 0.75, len(strategy.labels) - 1)))
        y = np.take(strategy.labels, np.searchsorted(cuts, signal))
    return Problem(points[:n] - 3, y, points[n:] - 3, _draw_keywords(draw, strategy, n))


@st.composite
def _draw_edge_case(draw: st.DrawFn, strategy: ProblemStrategy) -> Problem:
    """Draw a small problem whose values Hypothesis chooses, with zeros and duplicates."""
    n, p = draw(st.integers(strategy.rows[0], strategy.rows[0] + 4)), draw(st.integers(*strategy.columns))
    # Offsets from a pattern, since Hypothesis favours all-zero data, which fail most preconditions.
    steps = np.array(list(draw(st.binary(min_size=(n + 2) * (p + 1), max_size=(n + 2) * (p + 1)))))
    pattern = np.arange(n + 2)[:, None] ** np.arange(1, p + 2)
    table = (pattern + steps.reshape(n + 2, p + 1)) % (strategy.levels or 13)
    y = np.take(strategy.labels, table[:n, p], mode="wrap") if strategy.labels else table[:n, p] - 4.0
    return Problem(table[:n, :p] - 4.0, y, 2.0 * table[n:, :p] - 9, _draw_keywords(draw, strategy, n))


def _draw_keywords(draw: st.DrawFn, strategy: ProblemStrategy, n: int) -> dict[str, Any]:
    return {name: draw(values) for name, values in strategy.keywords(n).items()}


@st.composite
def _reseed(draw: st.DrawFn, problem: Problem) -> Problem:
    is_seeded = "random_state" in problem.keywords
    return problem.replace(random_state=draw(RANDOM_STATES)) if is_seeded else problem


def is_well_conditioned(problem: Problem) -> bool:
    """Return whether the design, with columns normalised, has a condition number below 30."""
    if problem.n <= problem.p or not problem.X.std(axis=0).all():
        return False
    design = problem.design
    return bool(np.linalg.cond(design / np.linalg.norm(design, axis=0)) < 30)


def deduplicate_rows(problem: Problem) -> Problem:
    """Return `problem` with the first row at each distinct x, sorted by x."""
    return problem.select_rows(np.unique(problem.X, axis=0, return_index=True)[1])


def rank_columns(problem: Problem) -> Problem:
    """Return `problem` with each column of `X` replaced by its ranks, so that no values tie."""
    return problem.replace(X=problem.X.argsort(axis=0, kind="stable").argsort(axis=0).astype(float))


def is_increasing(problem: Problem) -> bool:
    return bool((np.diff(problem.X[:, 0]) > 0).all())


def is_penalty_stable(problem: Problem) -> bool:
    """Return whether range(x)⁵ / λ, which bounds the rounding error of a truncated power basis, is small."""
    return bool(np.ptp(problem.X) ** 5 < 1e9 * problem.keywords.get("lam", np.inf) + 1e7)


def has_five_knots(problem: Problem) -> bool:
    """Return whether each column has five distinct values, the minimum that some libraries accept."""
    return all(len(set(column)) >= 5 for column in problem.X.T)


def is_backfitting_fast(problem: Problem) -> bool:
    lam = problem.keywords["lam"]
    return is_well_conditioned(problem) and AdditiveBasis(problem.X).compute_contraction(lam) < 0.6


def has_distinct_columns(problem: Problem) -> bool:
    return all(map(is_distinct, problem.X.T))


def is_stiff(problem: Problem) -> bool:
    return bool(problem.keywords["lam"] > 1)


def _append_conflicting_rows(problem: Problem) -> Problem:
    """Return `problem` with its first 6 rows appended under the opposite label."""
    return problem.replace(X=np.vstack([problem.X, problem.X[:6]]), y=np.r_[problem.y, 1 - problem.y[:6]])


def _has_class_overlap(problem: Problem) -> bool:
    """Return whether the points with both labels span the design, so no plane separates the classes."""
    ones, zeros = (set(map(tuple, problem.design[problem.y == label])) for label in (1, 0))
    return bool(ones & zeros) and bool(np.linalg.matrix_rank(sorted(ones & zeros)) > problem.p)


def _has_regular_classes(problem: Problem) -> bool:
    """Return whether the rows of each class are well conditioned, so each covariance is invertible."""
    return all(is_well_conditioned(problem.select_rows(problem.y == label)) for label in set(problem.y))


def _build_knn_keywords(n: int) -> Keywords:
    return {"n_neighbors": st.integers(0, n - 1).map(lambda k: (k + 2) % n + 1) | st.integers(1, min(n, 5))}


def _has_enough_rows(problem: Problem) -> bool:
    return bool(problem.keywords.get("n_neighbors", 1) <= problem.n)


def choose_keywords(**choices: list[Any]) -> Callable[[int], Keywords]:
    """Return a value for `ProblemStrategy.keywords` that samples each keyword from its list in `choices`."""
    return lambda n: {name: st.sampled_from(values) for name, values in choices.items()}


_LAM = choose_keywords(lam=[4.0, 1.0, 0.25, 0.02, 30.0, 500.0, 3000.0])
_ROUNDS = choose_keywords(n_estimators=[6, 1, 2, 3, 4, 5, 9, 14, 24])
_GRADIENT = choose_keywords(
    n_estimators=[3, 1, 2, 4, 5, 16], learning_rate=[0.5, 0.1, 0.25, 1.0], max_depth=[2, 1, 3]
)
_SEEDED = {"n_estimators": st.sampled_from([3, 1, 2]), "random_state": RANDOM_STATES}
_TREE = ProblemStrategy(rows=(2, 20), keywords=choose_keywords(max_depth=[2, 1, 3, 4]))
_SPLINE = ProblemStrategy(
    rows=(5, 10), large_rows=70, columns=(1, 1), keywords=_LAM, transform=deduplicate_rows
)
_KNN = ProblemStrategy(
    large_rows=300, columns=(1, 4), keywords=_build_knn_keywords, preconditions=(_has_enough_rows,)
)
_ADDITIVE = ProblemStrategy(
    rows=(8, 20), large_rows=120, levels=9, keywords=_LAM, preconditions=(has_five_knots, is_backfitting_fast)
)
_BAGGED = ProblemStrategy(rows=(2, 16), large_rows=80, keywords=lambda n: _SEEDED)
_DISCRIMINANT = ProblemStrategy(
    rows=(6, 40),
    keywords=choose_keywords(priors=[None]),
    labels=(0, 1, 2),
    preconditions=(_has_regular_classes,),
)
_TABLE = ProblemStrategy(rows=(1, 8), columns=(2, 4))

STRATEGIES = {
    "least-squares": ProblemStrategy(
        rows=(2, 14), large_rows=1100, columns=(1, 4), preconditions=(is_well_conditioned,)
    ),
    "ridge": ProblemStrategy(
        rows=(2, 14), columns=(1, 4), keywords=choose_keywords(alpha=[4.0, 1.0, 0.25, 30.0, 500.0])
    ),
    "lasso": ProblemStrategy(
        rows=(2, 14),
        columns=(1, 4),
        keywords=choose_keywords(alpha=[0.5, 1.0, 0.125, 2.0, 6.0]),
        preconditions=(is_well_conditioned,),
    ),
    "logistic": ProblemStrategy(
        rows=(4, 30),
        labels=(0, 1),
        transform=_append_conflicting_rows,
        preconditions=(_has_class_overlap, is_well_conditioned),
    ),
    "lda": _DISCRIMINANT,
    "qda": _DISCRIMINANT,
    "knn-regressor": _KNN,
    "knn-classifier": _KNN.replace(rows=(2, 16), labels=(0, 1, 2)),
    "smoothing-spline": _SPLINE.replace(preconditions=(is_increasing, is_penalty_stable)),
    "additive": _ADDITIVE,
    "tree-regressor": _TREE,
    "bagging": _BAGGED,
    "forest": _BAGGED,
    "adaboost": ProblemStrategy(rows=(2, 24), large_rows=100, keywords=_ROUNDS, labels=(-1, 1)),
    "gradient-boosting": ProblemStrategy(rows=(2, 16), large_rows=80, keywords=_GRADIENT),
    "tree-classifier": _TREE.replace(labels=(0, 1, 2)),
    "voting": _BAGGED.replace(labels=(0, 1, 2)),
    "logistic-additive": _ADDITIVE.replace(
        rows=(20, 40), labels=(0, 1), transform=_append_conflicting_rows, require=_has_class_overlap
    ),
    "bayes-classifier": _TABLE,
    "bayes-error-rate": _TABLE,
    "bias-variance": ProblemStrategy(rows=(1, 6), large_rows=40, columns=(1, 2)),
    "cross-validation": ProblemStrategy(rows=(3, 14), large_rows=60, preconditions=(is_well_conditioned,)),
    "bootstrap": ProblemStrategy(rows=(1, 8), large_rows=100, columns=(1, 1)),
}
