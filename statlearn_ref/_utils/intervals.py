"""Intervals from Student's t distribution."""

import numpy as np
from scipy import special

from statlearn_ref._utils.parameters import check_choice, check_number
from statlearn_ref._utils.types import Floats

MIN_RESIDUAL_DF = 1e-6  # A smoother with fewer interpolates, up to rounding.


def compute_t_interval(estimates: Floats, errors: Floats, df: float, level: float) -> Floats:
    """Return `estimates` ± t·`errors` as two columns. `df=inf` gives the normal interval."""
    tail = (1 - check_number(level, "level", 0, 1, ends="()")) / 2
    half_width = -special.stdtrit(df, tail) * errors
    return np.column_stack([estimates - half_width, estimates + half_width])


def compute_interval_errors(variance_factor: Floats, sigma: float, kind: str) -> Floats:
    """Return the standard errors of a "confidence" interval, or of a "prediction" interval at weight 1."""
    check_choice(kind, "kind", ("prediction", "confidence"))
    return np.sqrt(variance_factor + (kind == "prediction")) * sigma
