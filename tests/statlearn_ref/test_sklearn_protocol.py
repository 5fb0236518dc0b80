"""Conformance of least squares, KNN and the Bayes classifier to scikit-learn's estimator protocol."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.special import softmax
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

from statlearn_ref import BayesClassifier, KNNClassifier, KNNRegressor, LinearRegression


def compute_softmax(count, X):
    return softmax(X[:, :1] * np.arange(count), axis=1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [LinearRegression(), KNNRegressor(), KNNClassifier()], ids=repr)
def test_estimators_pass_check_estimator(estimator):
    check_estimator(estimator)
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_bayes_classifier_passes_check_estimator():
    """`probabilities` fixes the class count, so each check must pass for at least one count."""

    def get_failures(count):
        results = check_estimator(BayesClassifier(partial(compute_softmax, count)), on_fail=None)
        return {result["check_name"] for result in results if result["status"] == "failed"}

    # These two fit one estimator both to two classes and to three, and expect it to follow.
    assert get_failures(2) & get_failures(3) & get_failures(4) == {
        "check_classifiers_classes",
        "check_classifiers_train",
    }


def test_grid_search_supports_frames_text_labels_and_pickling():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)) * [1, 1e6], columns=["a", "b"])
    labels = np.where(frame["a"] > 0, "up", "down")
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), KNNClassifier())
    search = GridSearchCV(pipeline, {"knnclassifier__n_neighbors": [3, 40]}, cv=3).fit(frame, labels)
    assert search.best_params_ == {"knnclassifier__n_neighbors": 3}
    assert search.best_estimator_[-1].feature_names_in_.tolist() == ["a", "b"]
    assert_array_equal(pickle.loads(pickle.dumps(search)).predict(frame), search.predict(frame))


@pytest.mark.parametrize("estimator", [LinearRegression(), KNNRegressor(), KNNClassifier()], ids=repr)
def test_fit_copies_the_training_data(estimator):
    X, y, weights = np.random.default_rng(0).normal(size=(20, 2)), np.arange(20.0) % 3, np.ones(20)
    queries = X.copy()
    before = estimator.fit(X, y, weights).predict(queries)
    X[:], y[:], weights[:] = 0, 0, 0
    assert_array_equal(estimator.predict(queries), before)
