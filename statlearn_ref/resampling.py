"""The bootstrap: a statistic's sampling distribution, from resamples of the rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from statlearn_ref._utils.frames import take_rows
from statlearn_ref._utils.parallel import map_tasks, spawn_seeds
from statlearn_ref._utils.parameters import check_integer, check_number
from statlearn_ref._utils.reporting import format_repr
from statlearn_ref._utils.scaling import compute_standard_deviation
from statlearn_ref._utils.scoring import get_parameters
from statlearn_ref._utils.types import Floats, Indices, Seed
from statlearn_ref._utils.validation import check_table

BLOCK_ROWS = 1 << 16  # The target number of row indices that one task draws.
BLOCK_RESAMPLES = 256  # The maximum number of resamples in one task.


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """The result of `bootstrap`. For a statistic that is an array, each entry is treated on its own.

    Attributes:
        estimate: The statistic of the data.
        standard_error: The standard deviation of the replicates.
        bias: Their mean less `estimate`.
        replicates: The statistic of each resample, along the first axis.
        n_undefined: The number of replicates that are NaN or infinite, or that raised an arithmetic error.
            They are excluded from `standard_error`, `bias` and `interval`.
    """

    estimate: float | Floats
    standard_error: float | Floats
    bias: float | Floats
    replicates: Floats
    n_undefined: int | Indices = 0

    def __repr__(self) -> str:
        counts = {"resamples": len(self.replicates)} | (
            {"n_undefined": self.n_undefined} if np.any(self.n_undefined) else {}
        )
        return format_repr(self, estimate=self.estimate, standard_error=self.standard_error, **counts)

    def interval(self, level: float = 0.95) -> Floats:
        """Return the lower and upper limits of the percentile interval at `level`, along the last axis."""
        tail = (1 - check_number(level, "level", 0, 1, ends="()")) / 2
        defined = np.where(np.isfinite(self.replicates), self.replicates, np.nan)
        return np.moveaxis(np.nanquantile(defined, [tail, 1 - tail], axis=0), 0, -1)


def bootstrap(
    statistic: Callable[..., ArrayLike],
    *data: ArrayLike,
    n_resamples: int = 1000,
    random_state: Seed = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Bootstrap:
    r"""Recompute a statistic on resamples of n rows, drawn with replacement.

    $$\mathrm{SE}_B(\hat\theta)
      = \sqrt{\frac{1}{B - 1} \sum_{b=1}^B \bigl(\hat\theta^{*b} - \bar\theta^*\bigr)^2}$$

    Here $\hat\theta^{*b}$ is the statistic of resample $b$, and $\bar\theta^*$ is their mean. The resamples
    obey `bootstrap-inclusion`.

    Args:
        statistic: A function of as many arguments as there are `data`, returning a number or an array. If
            it has an `axis` parameter and makes one number of flat arrays, as `np.mean` does, it is given
            many resamples at once.
        *data: Arrays or data frames with the same number of rows. A row is resampled whole, across them all.
        n_resamples: The number of resamples, $B$.
        random_state: Seeds the resamples.
        n_jobs: The number of joblib workers. It does not change the result.
        progress: Whether to show a progress bar.

    Examples:
        >>> result = bootstrap(np.mean, [0, 2], n_resamples=20_000, random_state=0)
        >>> result.estimate, round(result.standard_error, 1)
        (1.0, 0.7)
    """
    if not callable(statistic):
        raise TypeError(f"statistic must be a function, and comes first; got statistic={statistic!r:.60}.")
    tables = _check_data(data)
    row_count, count = len(tables[0]), check_integer(n_resamples, "n_resamples", minimum=2)
    estimate = np.array(statistic(*(take_rows(table, np.arange(row_count)) for table in tables)), dtype=float)
    if np.isnan(estimate).any():  # Missing values are an error only if the statistic propagates them.
        _check_data(data, missing_ok=False)

    is_flat = all(isinstance(table, np.ndarray) and table.ndim == 1 for table in tables)
    vectorize = is_flat and estimate.ndim == 0 and "axis" in get_parameters(statistic)
    size = min(BLOCK_RESAMPLES, max(1, BLOCK_ROWS // row_count))
    sizes = [min(size, count - start) for start in range(0, count, size)]
    tasks = list(zip(sizes, spawn_seeds(random_state, len(sizes)), strict=True))
    run_task = partial(_compute_replicates, statistic, tables, vectorize, estimate.shape)
    blocks = map_tasks(run_task, tasks, n_jobs=n_jobs, progress=progress, description="Resampling")
    replicates = np.concatenate(blocks)
    standard_error, mean = np.apply_along_axis(_compute_finite_moments, 0, replicates)
    summaries: Any = estimate, standard_error, mean - estimate, (~np.isfinite(replicates)).sum(axis=0)
    value, standard_error, bias, n_undefined = (a if estimate.ndim else a.item() for a in summaries)
    return Bootstrap(value, standard_error, bias, replicates, n_undefined)


def _check_data(data: Sequence[Any], *, missing_ok: bool = True) -> list[Any]:
    """Return `data` as tables of equal length. SciPy's one-sample form, `(x,)`, is unpacked."""
    first = data[0] if len(data) == 1 else None
    if isinstance(first, tuple | list) and first and np.ndim(first[0]):
        if len(first) == 1:
            data = first
        elif isinstance(first, tuple) or len(first) < len(first[0]):
            raise ValueError(
                f"data is a {type(first).__name__} of {len(first)} arrays, as in scipy.stats.bootstrap. Pass "
                "paired samples as separate arguments, bootstrap(statistic, x, y), or rows as np.array(data)."
            )
    names = ["data"] if len(data) == 1 else [f"data[{i}]" for i in range(len(data))]
    tables = [check_table(*pair, missing_ok=missing_ok) for pair in zip(data, names, strict=True)]
    lengths = [len(table) for table in tables]
    if len(set(lengths)) != 1 or lengths[0] < 2:
        raise ValueError(f"data must be arrays of one length, at least 2, but the lengths are {lengths}.")
    return tables


def _compute_finite_moments(replicates: Floats) -> list[Any]:
    """Return the standard deviation and mean of the finite `replicates`, or NaN if fewer than 2 are."""
    finite = replicates[np.isfinite(replicates)]
    return [compute_standard_deviation(finite), finite.mean()] if len(finite) > 1 else [math.nan] * 2


def _compute_replicates(
    statistic: Callable[..., Any], tables: list[Any], vectorize: bool, shape: Any, task: tuple[int, int]
) -> Floats:
    """Return `statistic` on each resample of a `task`, which is a resample count and a seed."""
    size, seed = task
    n = len(tables[0])
    resamples = np.random.default_rng(seed).integers(n, size=(size, n))

    def evaluate_statistic(rows: Indices, **options: int) -> Floats:
        try:
            return np.array(statistic(*(take_rows(table, rows) for table in tables), **options), dtype=float)
        except ArithmeticError, np.linalg.LinAlgError:
            return np.full(shape, np.nan)

    if vectorize and size > 8:
        # A statistic can ignore its `axis` parameter, so the first replicate is also computed separately.
        values, first = evaluate_statistic(resamples, axis=-1), evaluate_statistic(resamples[0])
        if values.shape == (size,) and math.isclose(values[0], first, rel_tol=1e-12):
            return values
    replicates = np.empty((size, *shape))
    for b, rows in enumerate(resamples):
        value = evaluate_statistic(rows)
        if value.shape != shape:
            raise ValueError(f"statistic has shape {shape} on the data, but {value.shape} on a resample.")
        replicates[b] = value
    return replicates
