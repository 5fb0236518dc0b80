"""The design matrix of a linear model, and prediction from one score per class."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from scipy.linalg import lapack

from statlearn_ref._utils.base import Classifier
from statlearn_ref._utils.categorical import Categories, TreatmentCoding, encode_X
from statlearn_ref._utils.types import Floats, Labels
from statlearn_ref._utils.validation import get_column_names


class DesignMixin:
    """Builds the design matrix, in which a categorical column is dummy-coded as in `LinearRegression`."""

    categories_: Categories
    coef_names_: list[str]

    def _fit_design(self, codes: Floats, weights: Floats, has_intercept: bool) -> Floats:
        """Return the design for `codes`, the output of `encode_X`, and record `coef_names_`."""
        self._coding = TreatmentCoding(
            codes, weights, self.categories_, get_column_names(self), has_intercept
        )
        self.coef_names_ = self._coding.names
        return self._coding.transform(codes)

    def _build_design(self, X: ArrayLike) -> Floats:
        codes = encode_X(self, X, reset=False)
        return self._coding.transform(codes)


class SoftmaxClassifier(DesignMixin, Classifier):
    """A classifier whose class probabilities are the softmax of `_compute_scores`."""

    classes_: Labels

    def predict(self, X: ArrayLike) -> Labels:
        """Return the most probable class at each row of X. A tie goes to the first of `classes_`."""
        scores = self._compute_scores(self._build_design(X))
        return np.asarray(self.classes_[scores.argmax(axis=0)])

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the probability of each of `classes_` at each row of X, of shape (m, K)."""
        return np.asarray(special.softmax(self._compute_scores(self._build_design(X)), axis=0).T)

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """Return the logarithm of `predict_proba`, which stays finite where that underflows."""
        return np.asarray(special.log_softmax(self._compute_scores(self._build_design(X)), axis=0).T)

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return the log odds of the second of two classes, or else one discriminant score per class."""
        scores = self._compute_scores(self._build_design(X))
        return np.asarray(scores[1] - scores[0] if len(scores) == 2 else scores.T)

    def _compute_scores(self, design: Floats) -> Floats:
        """Return the log probabilities up to a constant for each row of `design`, of shape (K, m)."""
        raise NotImplementedError


def compute_gram_factor(Z: Floats) -> Floats:
    """Return a square upper triangular R with RᵀR = ZᵀZ: by Cholesky if Z is well conditioned, else by QR."""
    R, is_singular = lapack.dpotrf(Z.T @ Z)
    if Z.size and (is_singular or lapack.dtrcon(R)[0] < 1e-3):
        R = np.zeros_like(R)
        R[: len(Z)] = np.linalg.qr(Z, mode="r")
    return np.asarray(R)
