"""Resolution of a metric to the estimator method whose output it takes: labels or class scores."""

import inspect
import math
import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer

from statlearn_ref._utils.parameters import check_choice
from statlearn_ref._utils.types import Floats, Labels

SCORE_METHODS = ("predict_proba", "decision_function")


class Scorer:
    """Applies `metric`, a function or a scikit-learn scorer, to the output of an estimator's `method`.

    `classes` is None for a regressor. If `method` is None it is inferred, as `cross_validate` documents.
    """

    def __init__(
        self, metric: Any, estimator: Any, classes: Any, method: str | None, is_weighted: bool
    ) -> None:
        check_choice(method, "response_method", (None, "predict", *SCORE_METHODS))
        metric = get_scorer(metric) if isinstance(metric, str) else metric
        if not callable(metric):
            raise TypeError(f"metric must be a function of y_true and y_pred, got metric={metric!r}.")
        self._function, self._sign, self._classes = metric, 1, classes
        methods = [method] if method else []
        if hasattr(metric, "_score_func"):
            self._function, self._sign = partial(metric._score_func, **metric._kwargs), metric._sign
            methods = methods or [str(m) for m in np.atleast_1d(metric._response_method) if m != "predict"]
        parameters = get_parameters(self._function)
        self._takes_matrix = classes is not None and len(classes) > 2
        if not methods and classes is not None:
            methods = self._infer_methods(classes, [*parameters, "", ""][1], is_weighted)
        self.method = next((m for m in methods or ["predict"] if hasattr(estimator, m)), "")
        if not self.method:
            raise TypeError(f"metric={metric!r} needs {' or '.join(methods)}, which {estimator!r} lacks.")
        # Two-class scores are those of `pos_label`, if the metric has one, and else of the second class.
        self._column = int(classes is None or classes[0] != parameters.get("pos_label"))
        if self.method != "predict" and parameters.get("labels", ()) is None:
            self._function = partial(self._function, labels=classes)

    def predict_scores(self, model: Any, X: Any) -> Floats:
        """Return the output of `model`'s `method` at `X`, with one column per class."""
        output = np.asarray(getattr(model, self.method)(X))
        if output.ndim == 1:
            output = np.column_stack([(self.method == "predict_proba") - output, output])
        # A class that is absent from the training fold has probability 0, or the lowest decision value.
        classes, default = np.asarray(self._classes), min(0.0, output.min())
        scores = np.full((len(output), len(classes)), default, float)
        scores[:, classes.searchsorted(getattr(model, "classes_", classes))] = output
        return scores

    def evaluate(self, y: Labels, output: Any, **options: Any) -> float:
        """Return the metric of `output`, or NaN if it is undefined because `y` lacks a class."""
        if output.ndim == 2 and not self._takes_matrix:
            output = output[:, self._column]
        if self.method == "predict" or np.isin(np.asarray(self._classes), y).all():
            return float(self._sign * self._function(y, output, **options))
        return self._sign * self._try_metric(y, output, "error", **options)

    def _try_metric(self, y: Any, output: Any, warning_action: Any = "ignore", **options: Any) -> float:
        """Return the metric, or NaN if it raises an exception under the warning filter `warning_action`."""
        try:
            with warnings.catch_warnings(action=warning_action):
                return float(self._function(y, output, **options))
        except Exception:
            return math.nan

    def _infer_methods(self, classes: Labels, name: str, is_weighted: bool) -> list[str]:
        """Return the methods that suit a metric whose second parameter is `name`, from sample calls."""
        rng = np.random.default_rng(0)
        y = np.resize(classes, 8 * len(classes))
        first, second = rng.dirichlet(np.ones(len(classes)), (2, len(y)))
        probe = partial(self._try_metric, sample_weight=np.ones(len(y))) if is_weighted else self._try_metric
        self._takes_matrix |= math.isnan(probe(y, first[:, -1])) and not math.isnan(probe(y, first))
        if re.search("prob|score|decision", name):
            return [m for m in SCORE_METHODS if "score" in name or ("prob" in name) == ("prob" in m)]

        def evaluate_at(scores: Floats, y_true: Any = y) -> float:
            return probe(y_true, scores if self._takes_matrix else scores[:, -1])

        one_hot = np.eye(len(classes))[rng.integers(len(classes), size=len(y))]
        exact = (y[:, None] == classes) * 0.9 + first * 0.1
        if not np.ptp([evaluate_at(first), evaluate_at(second), evaluate_at(exact)]) > 0:
            return []  # It rejects or ignores fractional values.
        # A ranking or a log loss is discontinuous at 0/1 scores. Arithmetic on labels is continuous.
        is_continuous = abs(evaluate_at(one_hot) - evaluate_at(one_hot + 1e-6 * (exact - one_hot))) < 1e-3
        if not is_continuous or math.isnan(evaluate_at(first, second[:, 0])):
            return list(SCORE_METHODS)
        if re.search("pred|hat|label", name):
            return []
        raise ValueError(
            f"metric={self._function!r} accepts both labels and probabilities as {name!r}: "
            "pass response_method='predict' or response_method='predict_proba'."
        )


def get_parameters(function: Callable[..., Any]) -> dict[str, Any]:
    """Return the name and default value of each parameter of `function`; none if it has no signature."""
    try:
        return {name: value.default for name, value in inspect.signature(function).parameters.items()}
    except ValueError:
        return {}
