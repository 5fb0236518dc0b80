"""The Bayes classifier and its error rate, for when the class probabilities are known."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from statlearn_ref._utils.base import Classifier
from statlearn_ref._utils.scaling import normalize_weights
from statlearn_ref._utils.types import Floats, Labels
from statlearn_ref._utils.validation import (
    check_classes,
    check_floats,
    check_labels,
    check_matrix,
    check_weights,
    check_X,
)

SUM_TOLERANCE = 1e-6  # Admits probabilities computed in single precision.


class BayesClassifier(Classifier):
    r"""Predicts the most probable class, from the true $p_j(x) = \Pr(Y = j \mid X = x)$.

    $$g^*(x) = \operatorname*{arg\,max}_j p_j(x)$$

    It has no fitted parameters, so `fit` is optional. A tie goes to the class that comes first.

    Obeys `bayes-optimal`, `bayes-two-class` and `misclassification-rate`.

    Args:
        probabilities: A function of a matrix X, of shape (n, p). It returns a column for each class or,
            for two classes, just the probability of the second.
        classes: The labels, in the order of those columns. By default they are the sorted labels of the y
            given to `fit`, or else 0, 1, 2, ...

    Attributes:
        classes_: The labels in use, after `fit`.

    Examples:
        >>> rule = BayesClassifier(lambda X: X[:, 0], classes=["no", "yes"])
        >>> rule.predict([[0.2], [0.9]]).tolist()
        ['no', 'yes']
    """

    classes_: Labels

    def __init__(
        self, probabilities: Callable[[Floats], ArrayLike], classes: ArrayLike | None = None
    ) -> None:
        self.probabilities = probabilities
        self.classes = classes

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Record the columns of X and the names of the classes."""
        X = check_X(self, X, reset=True)
        class_count = _evaluate_probabilities(self.probabilities, X).shape[1]
        classes = self._get_classes(class_count)
        if y is not None:
            observed = check_classes(y, len(X))[0]
            if self.classes is None and len(observed) == class_count:
                classes = observed
            elif not set(observed.tolist()) <= set(classes.tolist()):
                raise ValueError(
                    f"y has the labels {observed.tolist()!r:.200}, but the classes are {classes.tolist()}: "
                    "name each column of the probabilities in `classes`."
                )
        self.classes_ = classes
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return `probabilities(X)`, of shape (m, classes)."""
        X = check_X(self, X, reset=False) if hasattr(self, "classes_") else check_matrix(X)
        return _evaluate_probabilities(self.probabilities, X)

    def predict(self, X: ArrayLike) -> Labels:
        """Return the most probable class at each row of X."""
        table = self.predict_proba(X)
        classes = self.classes_ if hasattr(self, "classes_") else self._get_classes(table.shape[1])
        return np.asarray(classes[table.argmax(axis=1)])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.target_tags.required = False
        tags.classifier_tags.poor_score = True  # Its accuracy does not depend on the training data.
        return tags

    def _get_classes(self, class_count: int) -> Labels:
        classes = (
            np.arange(class_count) if self.classes is None else check_labels(self.classes, "classes").copy()
        )
        if not len(set(classes.tolist())) == len(classes) == class_count:
            raise ValueError(f"classes must be {class_count} distinct labels, got classes={self.classes!r}.")
        return classes


def bayes_error_rate(
    probabilities: Callable[[Floats], ArrayLike] | ArrayLike,
    X: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    r"""Return the minimum error rate of any classifier, $1 - \mathbb{E}[\max_j p_j(X)]$.

    The expectation is the weighted mean over the points given: a sample of X, or the values of a discrete X
    (or a grid) with their probabilities as weights.

    Obeys `bayes-error-rate`, `bayes-optimal` and `bayes-two-class`.

    Args:
        probabilities: The class probabilities, a row per point and a column per class (flat, for two
            classes: the probability of the second); or a function that returns them for X.
        X: The points, if `probabilities` is a function.
        sample_weight: The weight of each point; equal by default.

    Examples:
        >>> bayes_error_rate([[0.75, 0.25], [0.5, 0.5]])
        0.375
    """
    if callable(probabilities) or X is not None:
        table = _evaluate_probabilities(probabilities, check_matrix(X, flat_ok=True))
    else:
        table = check_probabilities(probabilities, "probabilities")
    weights, _ = normalize_weights(check_weights(sample_weight, len(table)))
    # Summing the other classes avoids the cancellation in 1 − max.
    errors = np.sort(table, axis=1)[:, :-1].sum(axis=1)
    return float(weights @ errors / weights.sum())


def _evaluate_probabilities(probabilities: Any, X: Floats) -> Floats:
    if not callable(probabilities):
        raise TypeError(f"probabilities must be a function of X, got probabilities={probabilities!r:.60}.")
    table = check_probabilities(probabilities(X), "probabilities(X)")
    if len(table) != len(X):
        raise ValueError(f"probabilities(X) has {len(table)} rows, but X has {len(X)}.")
    return table


def check_probabilities(values: ArrayLike, name: str) -> Floats:
    """Return `values` with one column per class. One column is the probability of the second of two."""
    table = check_matrix(np.atleast_1d(check_floats(values, name)), name, flat_ok=True)
    if table.min() < -SUM_TOLERANCE or table.max() > 1 + SUM_TOLERANCE:
        i = np.abs(table - 0.5).max(axis=1).argmax()
        raise ValueError(f"{name} must lie between 0 and 1, but row {i} is {table[i].tolist()}.")
    table = table.clip(0, 1)
    if table.shape[1] == 1:
        return np.hstack([1 - table, table])
    excess = np.abs(table.sum(axis=1) - 1)
    if excess.max() > SUM_TOLERANCE:
        i = excess.argmax()
        raise ValueError(f"Each row of {name} must add up to 1, but row {i} is {table[i].tolist()}.")
    return table
