"""The nodes at one depth as segments of one array, and their means and residuals as segmented reductions."""

import math

import numpy as np
from numpy.typing import NDArray

from statlearn_ref._utils.types import Floats, Indices

Mask = NDArray[np.bool_]

TINY = float(np.finfo(np.float64).tiny)


class TreeLevel:
    """The nodes at one depth. Node i holds `samples[starts[i] : starts[i] + sizes[i]]`.

    Several trees can grow in one batch, so a sample is a row within a tree: tree · row_count + row.
    """

    def __init__(self, samples: Indices, sizes: Indices) -> None:
        self.samples, self.sizes = samples, sizes
        self.starts = np.add.accumulate(sizes) - sizes

    def select_nodes(self, mask: Mask) -> TreeLevel:
        """Return the level of the nodes for which `mask` is true."""
        sizes = self.sizes[mask]
        return self if len(sizes) == len(mask) else TreeLevel(self.samples[mask.repeat(self.sizes)], sizes)

    def find_first(self, mask: Mask) -> Indices:
        """Return the index of the first true entry of `mask` in each node. Every node must have one."""
        indices = mask.nonzero()[0]
        return indices[indices.searchsorted(self.starts)]


class NodeStatistics:
    """The mean of each node of `level`, and its residuals, normalised per node so that no scale is shared.

    Args:
        level: The nodes.
        responses: Of shape (responses, samples).
        weights: One per sample, or None if all are equal.

    Attributes:
        weight: Each node's total weight.
        mean: Each node's weighted mean, of shape (responses, nodes).
        is_impure: Whether a node's responses differ.
        weighted_residuals: Weight times residual, of shape (responses, samples). In each node they sum to
            0, and their absolute values to 1.
        weight_fractions: Each sample's fraction of its node's weight, or None if `weights` is None.
        norms: The divisor that normalised each node's residuals.
        pivots: The index of a sample of maximum weight in each node.
    """

    def __init__(self, level: TreeLevel, responses: Floats, weights: Floats | None) -> None:
        starts, sizes = level.starts, level.sizes
        self.weight: Floats | Indices = sizes
        self.pivots, fractions = starts, None
        if weights is not None:
            weights = weights.take(level.samples)
            self.pivots = level.find_first(weights == np.maximum.reduceat(weights, starts).repeat(sizes))
            self.weight = np.add.reduceat(weights, starts)
            fractions = np.maximum(weights / self.weight.repeat(sizes), TINY)

        # Shifting by the pivot's response avoids cancellation, and gives exact zeros in a pure node.
        residuals = responses.take(level.samples, 1)
        shift = residuals.take(self.pivots, 1)
        residuals -= shift.repeat(sizes, 1)
        if fractions is None:
            mean = np.add.reduceat(residuals, starts, 1) / sizes
            residuals -= mean.repeat(sizes, 1)
        else:
            mean = np.add.reduceat(residuals * fractions, starts, 1)
            residuals = (residuals - mean.repeat(sizes, 1)) * fractions

        norms = np.add.reduce(np.add.reduceat(np.abs(residuals), starts, 1))
        residuals /= np.maximum(norms, TINY).repeat(sizes)
        self.mean: Floats = shift + mean
        self.norms: Floats = norms / sizes if fractions is None else norms
        self.is_impure: Mask = norms.astype(bool)
        self.weighted_residuals: Floats = residuals
        self.weight_fractions: Floats | None = fractions


def normalize_exponent(values: Floats, max_exponent: int = 0) -> tuple[Floats, int]:
    """Return (scaled, e) with `values` = scaled · 2**e and max |scaled| just below 2**`max_exponent`."""
    exponent = math.frexp(np.abs(values).max())[1] - max_exponent
    return np.ldexp(values, -exponent), exponent
