"""Cross-validation: the test error, estimated by predicting rows that the fit has not seen."""

import math
import numbers
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.model_selection import BaseCrossValidator, BaseShuffleSplit
from sklearn.pipeline import Pipeline

from statlearn_ref._utils.categorical import ALLOW_UNSEEN_LEVELS
from statlearn_ref._utils.cloning import EstimatorFactory
from statlearn_ref._utils.frames import convert_to_column, take_rows
from statlearn_ref._utils.parallel import map_tasks, spawn_seeds
from statlearn_ref._utils.parameters import check_integer
from statlearn_ref._utils.reporting import format_repr
from statlearn_ref._utils.scaling import compute_standard_deviation
from statlearn_ref._utils.scoring import Scorer
from statlearn_ref._utils.types import Estimator, Floats, Indices, Labels, Seed
from statlearn_ref._utils.validation import check_labels, check_table, check_vector, check_weights
from statlearn_ref.linear import LinearRegression
from statlearn_ref.metrics import misclassification_rate, mse

# Training and test row indices. None is the complement of the test rows: n folds then take O(n) memory.
Fold = tuple[Indices | None, Indices]
type FoldSpecification = (
    int | Literal["loo"] | BaseCrossValidator | BaseShuffleSplit | Iterable[tuple[ArrayLike, ArrayLike]]
)


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """The result of `cross_validate`.

    Attributes:
        error: The metric over all held-out predictions together.
        standard_error: The standard deviation of `fold_errors` over the root of their number. Folds share
            training rows, so this is only approximate.
        fold_errors: The metric on each fold; NaN if its weight is 0, or if it lacks a class the metric needs.
        predictions: Each row's held-out prediction, or None unless every row was held out exactly once.
        scores: Likewise the probabilities or decision values, a column per class, if the metric took them.
    """

    error: float
    standard_error: float
    fold_errors: Floats
    predictions: Labels | None
    scores: Floats | None = None

    def __repr__(self) -> str:
        return format_repr(
            self, error=self.error, standard_error=self.standard_error, folds=len(self.fold_errors)
        )


def cross_validate(
    estimator: Estimator,
    X: ArrayLike,
    y: ArrayLike,
    cv: FoldSpecification = 10,
    *,
    metric: Callable[..., float] | str | None = None,
    response_method: Literal["predict", "predict_proba", "decision_function"] | None = None,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> CrossValidation:
    r"""Estimate the test error: hold out each fold in turn, fit to the rest, and predict it.

    $$\mathrm{CV} = \frac{1}{n} \sum_i L\bigl(y_i, \hat f^{(-k(i))}(x_i)\bigr)$$

    Here $L$ is the loss and $k(i)$ is the fold of row $i$. For `LinearRegression`, leaving one out takes a
    single fit, by `loocv-shortcut`. The result estimates the test error of `train-below-test`.

    Args:
        estimator: Anything with `fit` and `predict`. Only copies of it are fitted.
        X: The predictors, of shape (n, p), or flat for one predictor. A data frame keeps its dtypes.
        y: The responses or labels.
        cv: A number of random folds, balanced by class for a classifier; "loo" to leave one out; a
            scikit-learn splitter; or pairs of training and test row indices.
        metric: A function `metric(y_true, y_pred)`, or a scikit-learn scorer or its name. The default is
            `mse`, or `misclassification_rate` for a classifier.
        response_method: The method whose output `metric` takes: "predict", "predict_proba" or
            "decision_function". By default a classifier's scores go to a metric that needs them, such as
            `roc_auc_score` or `log_loss`, as inferred from its signature and from calls on sample data.
        sample_weight: Weights, passed both to `fit` and to the metric.
        groups: A label for each row. Rows with the same label are held out together.
        random_state: Seeds the folds, and any `random_state` of the estimator that is None. It is fixed by
            default, so that two models are compared on the same folds.
        n_jobs: The number of joblib workers. It does not change the result.
        progress: Whether to show a progress bar.

    Examples:
        >>> round(cross_validate(LinearRegression(), [0, 1, 2], [0, 1, 0], cv="loo").error, 6)
        3.0
    """
    factory = EstimatorFactory(estimator)
    table = check_table(X, "X", missing_ok=True)  # The estimator decides whether it accepts missing values.
    if len(table.shape) == 1:
        table = convert_to_column(table)
    has_labels = hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)
    has_labels |= metric is misclassification_rate or bool(metric and hasattr(estimator, "predict_proba"))
    y = check_labels(y, "y", len(table)) if has_labels else check_vector(y, "y", len(table))
    weights = None if sample_weight is None else check_weights(sample_weight, len(table))
    metric = (misclassification_rate if has_labels else mse) if metric is None else metric
    scorer = Scorer(
        metric, estimator, np.unique(y) if has_labels else None, response_method, weights is not None
    )
    fold_seed, fit_seed = spawn_seeds(random_state, 2)
    folds = build_folds(cv, table, y, groups, has_labels, fold_seed)
    rows = np.concatenate([test for _, test in folds])
    is_leave_one_out = len(rows) == len(folds) and all(train is None for train, _ in folds)

    predict_fold = partial(_predict_fold, factory, scorer, table, y, weights)
    run = partial(map_tasks, predict_fold, n_jobs=n_jobs, progress=progress, description="Cross-validating")
    if type(estimator) is LinearRegression and is_leave_one_out:
        predicted = output = _predict_leave_one_out(factory.create_estimator(fit_seed), table, y, weights)[
            rows
        ]
        refit = np.flatnonzero(np.isnan(predicted))
        predicted[refit] = [values[0] for values, _ in run([(folds[k], fit_seed) for k in refit])]
    else:
        results = run(list(zip(folds, spawn_seeds(fit_seed, len(folds)), strict=True)))
        predicted, output = map(np.concatenate, zip(*results, strict=True))

    def evaluate_span(span: slice) -> float:
        if weights is None:
            return scorer.evaluate(y[rows[span]], output[span])
        w = weights[rows[span]]
        return scorer.evaluate(y[rows[span]], output[span], sample_weight=w) if w.any() else math.nan

    if is_leave_one_out and metric is mse and weights is None and output.ndim == 1:
        fold_errors = (y[rows] - output) ** 2
    else:
        bounds = np.cumsum([0, *(len(test) for _, test in folds)])
        fold_errors = np.array([evaluate_span(slice(*span)) for span in pairwise(bounds)])
    errors = fold_errors[~np.isnan(fold_errors)]
    std_error = compute_standard_deviation(errors) / math.sqrt(len(errors)) if len(errors) > 1 else math.nan
    is_partition = np.array_equal(np.sort(rows), np.arange(len(table)))
    predictions = predicted[np.argsort(rows)] if is_partition else None
    scores = output[np.argsort(rows)] if is_partition and output.ndim == 2 else None
    return CrossValidation(evaluate_span(slice(None)), float(std_error), fold_errors, predictions, scores)


def build_folds(cv: Any, X: Any, y: Labels, groups: Any, stratify: bool, seed: int) -> list[Fold]:
    """Return the folds that `cv` specifies. Random folds are balanced by `y` if `stratify`."""
    n = len(X)
    if not isinstance(cv, str) and (hasattr(cv, "split") or isinstance(cv, Iterable)):
        splits = cv.split(X, y, groups) if hasattr(cv, "split") else cv
        folds: list[Fold] = [(_check_rows(train, n), _check_rows(test, n)) for train, test in splits]
        if not folds:
            raise ValueError(f"cv gave no folds: cv={cv!r}. An iterator can be used only once.")
        return folds
    if cv != "loo" and not isinstance(cv, numbers.Integral):
        raise ValueError(f"cv must be a number of folds, 'loo', a splitter or pairs of rows, got cv={cv!r}.")

    group_of = np.arange(n)  # Without `groups`, each row is its own group.
    if groups is not None:
        group_of = np.unique(check_labels(groups, "groups", n), return_inverse=True)[1]
    group_count = int(group_of.max()) + 1
    if group_count < 2:
        raise ValueError(f"cv={cv!r} needs at least 2 {'rows' if groups is None else 'groups'}, but got 1.")
    fold_count = group_count if cv == "loo" else check_integer(cv, "cv", 2, group_count)
    order = np.arange(group_count)
    if fold_count < group_count:
        order = np.random.default_rng(seed).permutation(group_count)
        if stratify and groups is None:
            order = order[np.argsort(y[order], kind="stable")]
    fold_of = (np.argsort(order) % fold_count)[group_of]  # Round-robin assignment.
    rows, ends = np.argsort(fold_of, kind="stable"), np.bincount(fold_of).cumsum().tolist()
    return [(None, rows[start:end]) for start, end in pairwise([0, *ends])]


def _check_rows(indices: ArrayLike, n: int) -> Indices:
    rows = np.asarray(indices)
    if rows.dtype == bool and rows.shape == (n,):
        rows = np.flatnonzero(rows)
    if rows.ndim != 1 or rows.size == 0 or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n:
        raise ValueError(f"cv must give non-empty lists of row indices from 0 to {n - 1}, but gave {rows}.")
    return rows.astype(np.intp)


def _predict_fold(
    factory: EstimatorFactory, scorer: Scorer, X: Any, y: Labels, weights: Any, task: tuple[Fold, int]
) -> tuple[Labels, Labels]:
    """Fit to a fold's training rows. Return its test rows' predictions and the output that `scorer` takes."""
    (train, test), seed = task
    if train is None:
        train = np.delete(np.arange(len(X)), test)
    model, X_test = factory.create_estimator(seed), take_rows(X, test)
    options = {} if weights is None else {_get_weight_keyword(model): weights[train]}
    model.fit(take_rows(X, train), y[train], **options)
    with ALLOW_UNSEEN_LEVELS.set(True):
        predicted = np.reshape(model.predict(X_test), len(test))
        return predicted, predicted if scorer.method == "predict" else scorer.predict_scores(model, X_test)


def _get_weight_keyword(model: Any) -> str:
    """Return the keyword of `model.fit` that takes sample weights; for a pipeline, its last step's."""
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return f"{name}__{_get_weight_keyword(last)}"
    return "sample_weight"


def _predict_leave_one_out(model: LinearRegression, X: Any, y: Floats, weights: Floats | None) -> Floats:
    """Return yᵢ − (yᵢ − ŷᵢ)/(1 − Sᵢᵢ), or NaN where Sᵢᵢ is so near 1 that only a refit is accurate."""
    model.fit(X, y, weights)
    residual_fraction = 1 - model.variance_factor(X) * (1 if weights is None else weights)
    return y - (y - model.predict(X)) / np.where(residual_fraction > 1e-3, residual_fraction, np.nan)
