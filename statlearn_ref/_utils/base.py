"""Base classes: scikit-learn's protocol, scored by this package's metrics."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from statlearn_ref.metrics import misclassification_rate, r_squared


class AtomicFitEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator whose attributes are restored if `fit` raises or is interrupted."""

    def __init_subclass__(cls, **options: Any) -> None:
        fit = getattr(cls, "fit", None)
        if fit and not hasattr(fit, "__wrapped__"):
            cls.fit = _make_atomic(fit)
        super().__init_subclass__(**options)


def _make_atomic(fit: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(fit)
    def fit_atomically(self: AtomicFitEstimator, *args: Any, **options: Any) -> Any:
        saved_attributes = vars(self).copy()
        try:
            return fit(self, *args, **options)
        except BaseException:
            self.__dict__ = saved_attributes
            raise

    return fit_atomically


class Regressor(RegressorMixin, AtomicFitEstimator):  # type: ignore[misc]
    """An estimator that predicts numbers."""

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return $R^2$ of the predictions at `X`, or NaN if `y` is constant."""
        return r_squared(y, self.predict(X), sample_weight)


class Classifier(ClassifierMixin, AtomicFitEstimator):  # type: ignore[misc]
    """An estimator that predicts classes."""

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the weighted fraction of the rows of `X` that are classified as `y`."""
        return 1 - misclassification_rate(y, self.predict(X), sample_weight)
