"""Lower bounds on Euclidean distances, from a tiled single-precision matrix product.

‖a‖² − 2a·b + ‖b‖² is much faster than ‖a − b‖², but suffers cancellation. Subtracting a rounding-error
bound from each squared norm makes it a lower bound. A point a is augmented to (a, h, 1) and a query to
(−a, 1, h), where h is half its reduced squared norm, so that their dot product is half the bound.
"""

import math

import numpy as np
from numpy.typing import NDArray

from statlearn_ref._utils.types import Floats

TILE_SIZE = 1 << 17  # The number of products computed at once, chosen to fit the CPU cache.
FLOAT32 = np.finfo(np.float32)


class DistanceBounds:
    """Bounds the distance from queries to `points`, in multiples of `unit`."""

    def __init__(self, points: Floats) -> None:
        sample = np.sort(points[:: max(len(points) // 64, math.isqrt(len(points)))], axis=0)
        self._origin, self.unit = sample[len(sample) // 2], float(np.ptp(points)) or 1.0
        self._points = self._augment_rows(points, sign=1)

    def compute_group_bounds(self, queries: Floats, group_size: int) -> NDArray[np.float32]:
        """Return a bound on half the squared distance from each query to each run of `group_size` points."""
        augmented, m = self._augment_rows(queries, sign=-1), len(queries)
        bounds = np.empty((-(-len(self._points) // group_size), m), np.float32)
        step = max(1, TILE_SIZE // (m * group_size))
        tile = np.empty((min(step, len(bounds)) * group_size, m), np.float32)
        for start in range(0, len(bounds), step):
            points, out = self._points[start * group_size :][: len(tile)], bounds[start : start + step]
            np.matmul(points, augmented.T, out=tile[: len(points)])
            tile[len(points) :] = np.inf
            tile.reshape(-1, group_size, m)[: len(out)].min(axis=1, out=out)
        return np.maximum(bounds.T, 0, order="C")

    def _augment_rows(self, rows: Floats, sign: int) -> NDArray[np.float32]:
        p = rows.shape[1]
        augmented = np.empty((len(rows), p + 2), np.float32)
        with np.errstate(over="ignore"):
            a = np.multiply(rows - self._origin, sign / self.unit, out=augmented[:, :p], casting="same_kind")
        a.clip(-1e12, 1e12, out=a)  # Clipping a remote query reduces its distances, so the bounds hold.
        squares = np.einsum("ij,ij->i", a, a)
        rounding_error = 2 * (p + 5) * FLOAT32.eps * squares + 4 * p * FLOAT32.tiny
        augmented[:, p], augmented[:, p + 1] = ((squares - rounding_error) / 2, 1)[::sign]
        return augmented
