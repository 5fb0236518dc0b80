"""Smoothing splines: least squares plus λ times the integral of the squared m-th derivative.

- `criterion`: the penalty as a matrix, and the equations that minimise the criterion.
- `constraint`: λ = ∞ read as "no penalty at all".
- `limits`: λ → ∞ and λ → 0 as true limits of the fitted values.
- `freedom`: the degrees of freedom between those ends.
- `optimality`: the criterion over all admissible functions, with no basis.
"""

from derivations.splines.constraint import zero_curvature, zero_penalty
from derivations.splines.criterion import penalty_matrix, spline_solution
from derivations.splines.freedom import spline_degrees_of_freedom
from derivations.splines.limits import (
    spline_interpolates,
    spline_limit,
    spline_limit_m0,
    spline_limit_m1,
    spline_limit_m2,
)
from derivations.splines.optimality import natural_spline_optimal, spline_limit_all_functions

__all__ = [  # noqa: RUF022 (teaching order)
    "penalty_matrix",
    "spline_solution",
    "natural_spline_optimal",
    "zero_penalty",
    "zero_curvature",
    "spline_limit",
    "spline_limit_m0",
    "spline_limit_m1",
    "spline_limit_all_functions",
    "spline_limit_m2",
    "spline_interpolates",
    "spline_degrees_of_freedom",
]
