"""Seeded, unfitted copies of a user's estimator."""

import copy
from typing import Any

from sklearn.base import clone

from statlearn_ref._utils.parallel import spawn_seeds


class EstimatorFactory:
    """Creates unfitted copies of `estimator`, which is never modified."""

    def __init__(self, estimator: Any) -> None:
        if isinstance(estimator, type) or not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
            raise TypeError(f"estimator must be an object with fit and predict, got estimator={estimator!r}.")
        self.template = clone(estimator, safe=False)
        parameters = self.template.get_params() if hasattr(self.template, "get_params") else {}
        self._unseeded = [
            name for name, value in parameters.items() if name.endswith("random_state") and value is None
        ]

    def create_estimator(self, seed: int) -> Any:
        """Return a copy in which every `random_state` parameter that is None is derived from `seed`."""
        estimator = copy.deepcopy(self.template)
        if self._unseeded:
            seeds = spawn_seeds(seed, len(self._unseeded))
            estimator.set_params(**dict(zip(self._unseeded, seeds, strict=True)))
        return estimator
