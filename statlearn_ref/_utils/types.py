"""Type aliases."""

from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Labels = NDArray[Any]
Seed = int | np.random.Generator | np.random.RandomState | np.random.SeedSequence | None
IntervalKind = Literal["prediction", "confidence"]


class Estimator(Protocol):
    """An object with `fit` and `predict`."""

    def fit(self, X: Any, y: Any, /) -> object: ...

    def predict(self, X: Any, /) -> ArrayLike: ...
