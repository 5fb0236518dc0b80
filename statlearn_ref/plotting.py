"""Plots of fitted terms, cross-validation curves and error decompositions. They need the extra `plot`."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from statlearn_ref._additive.parameters import find_column_index
from statlearn_ref._utils.types import Floats
from statlearn_ref._utils.validation import check_fitted, check_vector, get_column_names
from statlearn_ref.additive import AdditiveClassifier, AdditiveRegressor
from statlearn_ref.cross_validation import CrossValidation
from statlearn_ref.decomposition import BiasVariance, ZeroOneBiasVariance
from statlearn_ref.smoothing_spline import SmoothingSpline

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PANEL_INCHES = 3.4, 3.0
MAX_PANEL_COLUMNS = 3
MIN_CURVE_POINTS, POINTS_PER_DF = 200, 8
MAX_LEVEL_CHARACTERS = 24  # Tick labels that are longer in total are slanted.
COMPONENT_LABELS = {
    BiasVariance: {
        "mse": "test MSE",
        "squared_bias": "squared bias",
        "variance": "variance",
        "noise": "noise",
    },
    ZeroOneBiasVariance: {
        "error": "test error rate",
        "bias_effect": "bias effect",
        "variance_effect": "variance effect",
        "noise": "Bayes error rate",
    },
}


def plot_terms(
    model: SmoothingSpline | AdditiveRegressor | AdditiveClassifier,
    columns: int | str | Sequence[int | str] | None = None,
    *,
    level: float = 0.95,
    ax: Axes | Sequence[Axes] | None = None,
) -> list[Axes]:
    """Draw each term of a fitted model with its pointwise confidence band, and return the axes.

    A categorical term is drawn as one interval per level. A smoothing spline is one term, which includes the
    mean of the response. A classifier's terms are on the scale of the log odds.

    Args:
        model: The fitted model.
        columns: The columns to draw, by index or name. None draws all.
        level: The coverage probability of the bands.
        ax: The axes to draw on, one for each of `columns`. None creates a figure.
    """
    if not isinstance(model, SmoothingSpline | AdditiveRegressor | AdditiveClassifier):
        raise TypeError(
            f"model must be a smoothing spline or an additive model, got a {type(model).__name__}."
        )
    check_fitted(model)
    names = get_column_names(model)
    entries = range(len(names)) if columns is None else np.atleast_1d(np.asarray(columns, object))
    indices = [find_column_index(column, "columns", names, len(names)) for column in entries]
    panels = _get_panels(ax, len(indices))
    for panel, j in zip(panels, indices, strict=True):
        if isinstance(model, SmoothingSpline):
            x = _build_grid(model.knots_[[0, -1]], model.df_)
            _draw_band(panel, x, model._compute_interval(x, level, "confidence"), model._curve(x))
        elif levels := model.categories_.get(j):
            _draw_levels(panel, levels, model.term_interval(j, levels, level), model.term_curve(j, levels))
        else:
            x = _build_grid(model.ranges_[j], model.df_[j])
            _draw_band(panel, x, model.term_interval(j, x, level), model.term_curve(j, x))
        panel.set_xlabel(names[j], parse_math=False)
        panel.set_ylabel(f"f({names[j]})", parse_math=False)
    return panels


def plot_cross_validation[Value](
    results: Mapping[Value, CrossValidation],
    *,
    xlabel: str = "",
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the cross-validation error against a tuning parameter, with bars of one standard error.

    Args:
        results: The result of `cross_validate` for each value of the parameter, or for each model's name.
        xlabel: The name of the parameter.
        label: The curve's entry in a legend, for several curves on the same axes.
        ax: The axes to draw on. None creates a figure.

    Returns:
        The axes.
    """
    x, values = _sort_results(results, (CrossValidation,))
    (panel,) = _get_panels(ax, 1)
    errors, standard_errors = [v.error for v in values], [v.standard_error for v in values]
    panel.errorbar(x, errors, standard_errors, marker="o", markersize=4, elinewidth=0.8, label=label)
    panel.set(xlabel=xlabel, ylabel="cross-validation error")
    if label:
        panel.legend()
    return panel


def plot_bias_variance[Value](
    results: BiasVariance | ZeroOneBiasVariance | Mapping[Value, BiasVariance | ZeroOneBiasVariance],
    x: ArrayLike | None = None,
    *,
    xlabel: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the expected test error and its three components, and return the axes.

    Args:
        results: One result of `bias_variance`, drawn against its new points. A staged result is drawn against
            its stages, and a mapping against its keys, both as means over the new points.
        x: The position of each new point or stage. The default counts them from 1.
        xlabel: The label of the horizontal axis.
        ax: The axes to draw on. None creates a figure.
    """
    positions: ArrayLike
    if isinstance(results, BiasVariance | ZeroOneBiasVariance):
        labels, count = COMPONENT_LABELS[type(results)], len(results.noise)
        positions = np.arange(1.0, count + 1) if x is None else check_vector(x, "x", count)
        order, default_xlabel = np.argsort(positions), "stage" if results.noise.ndim == 2 else "new point"
        curves = [getattr(results, name).reshape(count, -1).mean(axis=1)[order] for name in labels]
        positions = positions[order]
    elif x is not None:
        raise ValueError("x must be None if results is a mapping, whose keys are the positions.")
    else:
        positions, values = _sort_results(results, (BiasVariance, ZeroOneBiasVariance))
        labels, default_xlabel = COMPONENT_LABELS[type(values[0])], ""
        curves = [[getattr(value, name).mean() for value in values] for name in labels]
    (panel,) = _get_panels(ax, 1)
    for curve, label, style in zip(curves, labels.values(), ["-", "--", "-.", ":"], strict=True):
        panel.plot(positions, curve, style, marker="." if len(curve) <= 30 else "", label=label)
    panel.set(xlabel=default_xlabel if xlabel is None else xlabel, ylabel="expected loss")
    panel.legend()
    return panel


def _get_panels(ax: Axes | Sequence[Axes] | None, count: int) -> list[Axes]:
    """Return `ax` as a list of `count` axes, or the axes of a new figure if it is None."""
    if count == 0:
        raise ValueError("columns must name at least one column, but is empty.")
    if ax is not None:
        if len(panels := list(np.asarray(ax, object).flat)) != count:
            raise ValueError(f"ax must hold {count} axes, but holds {len(panels)}.")
        return panels
    import matplotlib.pyplot as plt

    column_count = min(count, MAX_PANEL_COLUMNS)
    row_count = math.ceil(count / column_count)
    size = None if count == 1 else (column_count * PANEL_INCHES[0], row_count * PANEL_INCHES[1])
    figure = plt.figure(figsize=size, layout="constrained")
    return [figure.add_subplot(row_count, column_count, k + 1) for k in range(count)]


def _sort_results[Value, Result](
    results: Mapping[Value, Result], types: tuple[type, ...]
) -> tuple[ArrayLike, list[Result]]:
    """Return the keys and values of `results`: sorted if the keys are numbers, else with keys as text."""
    values = list(results.values()) if isinstance(results, Mapping) else []
    if not values or not any(all(isinstance(value, kind) for value in values) for kind in types):
        expected = " or ".join(kind.__name__ for kind in types)
        raise TypeError(f"results must map each value of a parameter to a {expected}, got {results!r:.80}.")
    keys = np.asarray([*results] if all(map(np.isscalar, results)) else [*map(str, results)])
    if keys.dtype.kind not in "iuf" or not np.isfinite(keys).all():
        return [str(key) for key in results], values
    return np.sort(keys), [values[k] for k in np.argsort(keys)]


def _build_grid(ends: Floats, df: float) -> Floats:
    return np.linspace(float(ends[0]), float(ends[1]), max(MIN_CURVE_POINTS, int(POINTS_PER_DF * df)))


def _draw_band(panel: Axes, x: Floats, limits: Floats, estimates: Floats) -> None:
    (line,) = panel.plot(x, estimates)
    panel.fill_between(x, limits[:, 0], limits[:, 1], color=line.get_color(), alpha=0.25, linewidth=0)


def _draw_levels(panel: Axes, levels: Sequence[object], limits: Floats, estimates: Floats) -> None:
    positions, labels = np.arange(len(levels)), [str(level) for level in levels]
    panel.errorbar(positions, estimates, abs(limits.T - estimates), fmt="o", markersize=4, capsize=3)
    is_slanted = len("".join(labels)) > MAX_LEVEL_CHARACTERS
    rotation, alignment = (35, "right") if is_slanted else (0, "center")
    panel.set_xticks(positions, labels, rotation=rotation, ha=alignment, parse_math=False)
    panel.set_xlim(-0.5, len(levels) - 0.5)
