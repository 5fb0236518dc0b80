"""The specification of a model's terms, from which each weighted fit gets its equations and its λ."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from statlearn_ref._additive.backfitting import NormalEquations
from statlearn_ref._additive.basis import SplineDesign, TermBasis
from statlearn_ref._additive.full_rank import FullRankEquations
from statlearn_ref._additive.reduced_rank import ReducedRankEquations
from statlearn_ref._additive.reml import RestrictedLikelihood
from statlearn_ref._spline.problem import TieGroups
from statlearn_ref._utils.types import Floats


@dataclass
class AdditiveTerms:
    """One term per non-constant column. `lam` is NaN where `df` applies, and both are NaN for REML.

    `knots=None` means every distinct value, and allows no REML term. `start_lam` is a second start for REML.
    """

    columns: list[TieGroups]
    is_categorical: NDArray[np.bool_]
    lam: Floats
    df: Floats
    knots: list[Floats] | None = None
    start_lam: Floats | None = None
    on_step: Callable[[], None] = lambda: None  # Called once per weighted fit, to report progress.

    @property
    def is_reml(self) -> NDArray[np.bool_]:
        return np.isnan(self.lam) & np.isnan(self.df)

    @cached_property
    def _design(self) -> SplineDesign:
        bases = [TermBasis(k, is_cubic=not self.is_categorical[j]) for j, k in enumerate(self.knots or [])]
        return SplineDesign(bases, self.columns)

    def build_equations(self, w: Floats, z: Floats) -> NormalEquations:
        """Return the normal equations for the response `z` with weights `w`."""
        self.on_step()
        return (
            ReducedRankEquations(self._design, w, z) if self.knots else FullRankEquations(self.columns, w, z)
        )

    def select_lam(
        self,
        system: NormalEquations,
        previous: Floats | None = None,
        *,
        has_unit_variance: bool,
        run_reml: bool = True,
    ) -> Floats:
        """Return each term's λ for `system`. REML starts at `previous`, or keeps it if not `run_reml`."""
        lam, is_reml = (self.lam if previous is None else previous).copy(), self.is_reml
        for j in np.flatnonzero(np.isnan(self.lam) & ~is_reml).tolist():
            lam[j] = system.solve_lam_for_df(j, self.df[j])
        if run_reml and is_reml.any():
            assert isinstance(system, ReducedRankEquations)
            likelihood = RestrictedLikelihood(system, lam, is_reml, has_unit_variance)
            starts = [lam, self.start_lam] if previous is None and self.start_lam is not None else [lam]
            minima = [likelihood.minimize_from(start[is_reml]) for start in starts]
            _, lam[is_reml] = min(minima, key=lambda minimum: minimum[0])
        return lam
