"""`cross_validate` passes class scores to the metrics that need them, and labels to the others."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB

from statlearn_ref import KNNClassifier, cross_validate, mse

RNG = np.random.default_rng(0)
X = RNG.normal(size=(90, 2))
LATENT = X[:, 0] + RNG.normal(size=90)
BINARY, TERNARY = (LATENT > 0.5).astype(int), np.array(["c", "a", "b"])[np.digitize(LATENT, [-0.5, 0.5])]
FOLDS = StratifiedKFold(3)


def compute_clipped_log_loss(y_true, y_pred):
    return -np.log(np.where(y_true == 1, y_pred, 1 - y_pred).clip(1e-15)).mean()


@pytest.mark.parametrize(
    ("y", "metric", "column"),
    [
        (BINARY, metrics.roc_auc_score, 1),
        (BINARY, metrics.log_loss, 1),
        (BINARY, metrics.brier_score_loss, 1),
        (BINARY, partial(metrics.roc_auc_score, max_fpr=0.3), 1),
        (BINARY, partial(metrics.average_precision_score, pos_label=0), 0),
        (BINARY + 1, metrics.average_precision_score, 0),
        (BINARY, lambda a, b: 1 - metrics.roc_auc_score(a, b), 1),
        (BINARY, lambda a, b: metrics.brier_score_loss(a, b), 1),
        (BINARY, lambda a, b: metrics.roc_auc_score(a, b[:, 1]), ...),
        (BINARY, lambda y, probability: np.mean((y - probability) ** 2), 1),
        (BINARY, compute_clipped_log_loss, 1),
        (TERNARY, metrics.log_loss, ...),
        (TERNARY, metrics.top_k_accuracy_score, ...),
        (TERNARY, partial(metrics.roc_auc_score, multi_class="ovr"), ...),
        (TERNARY, lambda a, b: metrics.log_loss(a, b), ...),
    ],
)
def test_score_metric_receives_probabilities(y, metric, column):
    probabilities = cross_val_predict(GaussianNB(), X, y, cv=FOLDS, method="predict_proba")
    result = cross_validate(GaussianNB(), X, y, FOLDS, metric=metric)
    assert result.error == pytest.approx(metric(y, probabilities[:, column]))
    assert_allclose(result.scores, probabilities)
    assert result.predictions.tolist() == np.unique(y)[probabilities.argmax(axis=1)].tolist()


@pytest.mark.parametrize(
    "metric",
    [
        metrics.f1_score,
        metrics.cohen_kappa_score,
        metrics.mean_absolute_error,
        mse,
        lambda a, b: np.mean(a != b),
    ],
)
def test_label_metric_receives_labels(metric):
    result = cross_validate(GaussianNB(), X, BINARY, FOLDS, metric=metric)
    assert result.error == metric(BINARY, cross_val_predict(GaussianNB(), X, BINARY, cv=FOLDS))


@pytest.mark.parametrize(
    ("model", "scorer"),
    [
        (KNNClassifier(8), "neg_log_loss"),
        (KNNClassifier(8), metrics.get_scorer("roc_auc")),
        (KNNClassifier(8), metrics.make_scorer(metrics.fbeta_score, beta=2)),
        (RidgeClassifier(), "average_precision"),
        (RidgeClassifier(), metrics.make_scorer(metrics.hinge_loss, response_method="decision_function")),
    ],
)
def test_scorer_matches_scikit_learn(model, scorer):
    expected = cross_val_score(model, X, BINARY, cv=FOLDS, scoring=scorer)
    assert_allclose(cross_validate(model, X, BINARY, FOLDS, metric=scorer).fold_errors, expected)


@pytest.mark.filterwarnings("error")
def test_fold_without_a_class_is_nan_only_where_the_metric_is_undefined():
    auc = cross_validate(GaussianNB(), X[:20], BINARY[:20], "loo", metric=metrics.roc_auc_score)
    assert np.isnan(auc.fold_errors).all()
    assert auc.error == metrics.roc_auc_score(BINARY[:20], auc.scores[:, 1])
    loss = cross_validate(GaussianNB(), X[:20], BINARY[:20], "loo", metric=metrics.log_loss)
    assert loss.error == pytest.approx(loss.fold_errors.mean())


def test_class_absent_from_training_has_probability_zero():
    result = cross_validate(KNNClassifier(), X, [-1, *BINARY[1:]], 3, metric=metrics.log_loss)
    assert result.scores[0, 0] == 0
    assert_allclose(result.scores.sum(axis=1), 1)


def test_ambiguous_metric_requires_response_method():
    run = partial(cross_validate, GaussianNB(), X, BINARY, FOLDS, metric=lambda a, b: np.mean((a - b) ** 2))
    with pytest.raises(ValueError, match="response_method"):
        run()
    result = run(response_method="predict_proba")
    assert result.error == pytest.approx(metrics.brier_score_loss(BINARY, result.scores[:, 1]))
    assert run(response_method="predict").error == np.mean(result.predictions != BINARY)


def test_metric_that_requires_weights_receives_probabilities():
    def compute_auc(a, b, sample_weight):
        return metrics.roc_auc_score(a, b, sample_weight=sample_weight)

    weights = 1 + np.arange(90) % 3
    result = cross_validate(GaussianNB(), X, BINARY, FOLDS, metric=compute_auc, sample_weight=weights)
    assert result.error == pytest.approx(compute_auc(BINARY, result.scores[:, 1], weights))


def test_missing_score_method_is_named():
    with pytest.raises(TypeError, match="needs predict_proba"):
        cross_validate(RidgeClassifier(), X, BINARY, metric=metrics.log_loss)
