"""Simulated data with a known regression function, and plotting functions that the figures share."""

import numpy as np

from derivations.publish.figures import GREY, INK, LegendEntry, create_panel

SIGMA = 0.4
GRID = np.linspace(0, 1, 161)
TRUTH_ENTRY = LegendEntry("the true $f$", INK, "dashed")
DATA_ENTRY = LegendEntry("training data", GREY, "dot")


def f(x):
    x = np.ravel(x)
    return 0.4 + 2.2 * x + 0.7 * np.sin(7 * x)


def sample_inputs(n, seed=0):
    """Return `n` jittered, evenly spaced points in [0, 1], so that no two distances are equal."""
    return (np.arange(n) + np.random.default_rng(seed).uniform(0.1, 0.9, n)) / n


def sample_responses(x, seed):
    return f(x) + SIGMA * np.random.default_rng(seed).standard_normal(len(x))


def create_curve_panel(title, x=(), y=(), **settings):
    """Return axes that show the true function `f` and the sample (`x`, `y`)."""
    axes = create_panel(title, "x", "y", xlim=(-0.02, 1.02), ylim=(-0.6, 3.9), **settings)
    axes.plot(x, y, "o", color=GREY)
    axes.plot(GRID, f(GRID), "--", color=INK, linewidth=1)
    return axes


def set_log_axis(axes, ticks):
    axes.set_xscale("log")
    axes.set_xticks(ticks, labels=[f"{tick:g}" for tick in ticks])
    axes.minorticks_off()


def draw_cursor(axes, x):
    """Draw a vertical line on `axes` at the slider's value `x`."""
    axes.axvline(x, color=GREY, linewidth=1)


def compute_class_probability(X):
    """Return the probability of the second class at each row of `X`, in the unit square."""
    return 1 / (1 + np.exp(-9 * (X[:, 1] - 0.5 - 0.25 * np.sin(6.5 * X[:, 0]))))


def sample_classes(n, seed):
    rng = np.random.default_rng(seed)
    X = rng.random((n, 2))
    return X, (rng.random(n) < compute_class_probability(X)).astype(int)


AXIS_GRID = np.linspace(0, 1, 61)
SQUARE_GRID = np.stack(np.meshgrid(AXIS_GRID, AXIS_GRID), axis=-1).reshape(-1, 2)


def draw_boundary(axes, score, **style):
    """Draw the zero contour of `score`, whose values are given at the points of `SQUARE_GRID`."""
    axes.contour(AXIS_GRID, AXIS_GRID, np.reshape(score, (len(AXIS_GRID), -1)), levels=[0], **style)
