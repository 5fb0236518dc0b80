"""Behaviour common to trees and their ensembles: scikit-learn's protocol, categorical columns and ties."""

import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

from statlearn_ref import (
    AdaBoostClassifier,
    AdditiveClassifier,
    AdditiveRegressor,
    BaggingClassifier,
    BaggingRegressor,
    GradientBoostingRegressor,
    LinearRegression,
    RandomForestClassifier,
    RandomForestRegressor,
    TreeClassifier,
    TreeRegressor,
)

ESTIMATORS = [
    TreeRegressor(),
    TreeClassifier(),
    BaggingRegressor(n_estimators=5, random_state=0),
    BaggingClassifier(n_estimators=5, random_state=0),
    RandomForestRegressor(5, random_state=0),
    RandomForestClassifier(5, random_state=0),
    AdaBoostClassifier(n_estimators=5),
    GradientBoostingRegressor(5, learning_rate=0.5),
]
parametrize_estimators = pytest.mark.parametrize(
    "estimator", ESTIMATORS, ids=lambda model: type(model).__name__
)

RESAMPLING_EXEMPTIONS = {
    "check_sample_weight_equivalence_on_dense_data": (
        "Repeating rows changes the size of a resample and the rows that a seed draws."
    )
}

X = np.random.default_rng(0).normal(size=(60, 3))
Y = (X[:, 0] * X[:, 1] > 0).astype(int)


@parametrize_estimators
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_estimator_passes_scikit_learn_checks(estimator):
    exemptions = RESAMPLING_EXEMPTIONS if hasattr(estimator, "max_samples") else None
    check_estimator(estimator, expected_failed_checks=exemptions)
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@parametrize_estimators
@pytest.mark.filterwarnings("error")
def test_estimator_supports_data_frames_text_labels_and_pickling(estimator):
    frame = pd.DataFrame(X, columns=["a", "b", "c"], index=np.arange(60)[::-1])
    names = np.array(["no", "yes"]) if is_classifier(estimator) else np.array([0, 1])
    fitted = pickle.loads(pickle.dumps(clone(estimator).fit(frame, pd.Series(names[Y]))))
    expected = clone(estimator).fit(X, Y).predict(X)
    assert_array_equal(fitted.predict(frame), names[expected] if is_classifier(estimator) else expected)


def test_grid_search_sets_base_estimator_parameters_in_pipeline():
    pipeline = make_pipeline(StandardScaler(), AdaBoostClassifier(TreeClassifier(), 10))
    search = GridSearchCV(pipeline, {"adaboostclassifier__estimator__max_depth": [1, 3]}, cv=3).fit(X, Y)
    assert list(search.best_params_.values()) == [3]


@pytest.mark.parametrize(
    ("estimator", "name", "value"),
    [
        (TreeRegressor(), "max_depth", -1),
        (TreeRegressor(), "max_depth", 2.5),
        (TreeClassifier(), "min_samples_leaf", 0),
        (TreeClassifier(), "max_features", 4),
        (TreeClassifier(), "max_features", 1.5),
        (TreeClassifier(), "max_features", True),
        (RandomForestRegressor(), "max_features", "auto"),
        (RandomForestRegressor(), "random_state", "seed"),
        (RandomForestRegressor(), "n_jobs", 0),
        (RandomForestClassifier(), "voting", "mean"),
        (BaggingRegressor(), "n_estimators", 0),
        (BaggingRegressor(), "max_samples", 0),
        (BaggingRegressor(), "max_samples", -0.5),
        (BaggingRegressor(), "oob_score", "yes"),
        (BaggingRegressor(), "estimator", TreeRegressor),
        (BaggingClassifier(voting="soft"), "estimator", LinearSVC()),
        (BaggingClassifier(), "estimator", TreeRegressor()),
        (AdaBoostClassifier(), "estimator", KNeighborsClassifier()),
        (AdaBoostClassifier(), "estimator", TreeRegressor(max_depth=1)),
        (AdaBoostClassifier(), "learning_rate", 0),
        (GradientBoostingRegressor(), "learning_rate", 2),
        (GradientBoostingRegressor(), "subsample", 1.5),
    ],
)
def test_fit_reports_invalid_parameter_with_its_value(estimator, name, value):
    with pytest.raises((ValueError, TypeError), match=re.escape(f"{name}={value!r}")):
        clone(estimator).set_params(**{name: value}).fit(X, Y)


def test_gradient_boosting_rejects_overflowing_response_range():
    with pytest.raises(ValueError, match=r"y runs from -1e\+308 to 1e\+308"):
        GradientBoostingRegressor().fit(X[:2], [-1e308, 1e308])


def compute_mean_importances(model):
    """Return the importances of the fitted `model`. Bagging has none, so average those of its members."""
    members = [model] if hasattr(model, "feature_importances_") else model.estimators_
    return np.mean([member.feature_importances_ for member in members], axis=0)


@parametrize_estimators
@pytest.mark.parametrize("design", ["normal", "binary", "duplicated"])
def test_importances_do_not_depend_on_column_index(estimator, design):
    rng, importances = np.random.default_rng(0), []
    for seed in range(120):
        features, y = rng.normal(size=(30, 6)), rng.normal(size=30)
        features = {"normal": features, "binary": features > 0, "duplicated": features[:, [0] * 6]}[design]
        model = clone(estimator).set_params(random_state=seed)
        importances.append(
            compute_mean_importances(model.fit(features, y > 0 if is_classifier(model) else y))
        )
    standard_errors = np.std(importances, axis=0) / np.sqrt(120)
    assert (np.abs(np.mean(importances, axis=0) - np.mean(importances)) <= 3.5 * standard_errors).all()


LEVELS = np.arange(60) % 3 + 1
FRAME = pd.DataFrame({"noise": X[:, 0], "group": pd.Categorical(LEVELS)}, index=np.arange(60)[::-1])


@pytest.mark.parametrize(
    "model",
    [
        TreeRegressor(1),
        TreeClassifier(1),
        BaggingRegressor(TreeRegressor(1), oob_score=True),
        RandomForestClassifier(5, max_depth=1, max_features=None),
        AdaBoostClassifier(n_estimators=1),
        GradientBoostingRegressor(1, learning_rate=1, max_depth=1),
    ],
    ids=repr,
)
@pytest.mark.parametrize("dtype", ["category", "str"])
@pytest.mark.filterwarnings("error")
def test_stump_isolates_middle_level_of_categorical_column(model, dtype):
    frame, y = FRAME.astype({"group": dtype}), 10 * (LEVELS == 2)
    model = clone(model).set_params(random_state=0).fit(frame, y)
    assert_allclose(model.predict(frame), y, atol=1e-12)
    assert_allclose(compute_mean_importances(model), [0, 1])
    assert getattr(model, "estimators_", [model])[0].predict(frame).shape == (60,)
    with pytest.raises(ValueError, match=r"'group' of X has the level '?4"):
        model.predict(frame.assign(group=LEVELS + 1).astype({"group": dtype}))


@pytest.mark.parametrize(
    "model",
    [
        BaggingRegressor(LinearRegression(), 3, oob_score=True),
        BaggingRegressor(AdditiveRegressor(), 3),
        BaggingClassifier(make_pipeline(TreeClassifier(1)), 3, voting="soft"),
        AdaBoostClassifier(AdditiveClassifier(), 2),
    ],
    ids=repr,
)
def test_ensemble_passes_category_dtype_to_base_estimator(model):
    levels = np.arange(600) % 30
    frame, y = pd.DataFrame({"group": pd.Categorical(levels)}), 10 * (levels == 17)
    assert clone(model).set_params(random_state=0).fit(frame, y).score(frame, y) > 0.99


@pytest.mark.parametrize("base", [None, make_pipeline(TreeRegressor(1)), LinearRegression()])
def test_bagging_predicts_level_that_a_resample_lacks(base):
    frame = FRAME.assign(group=pd.Categorical(np.r_[9, LEVELS[1:]]))
    model = BaggingRegressor(base, oob_score=True, random_state=0).fit(frame, 10.0 * (LEVELS == 2))
    assert any(0 not in rows for rows in model.estimators_samples_)
    assert_allclose(model.predict(frame)[1:], 10 * (LEVELS[1:] == 2), atol=1e-9)
    assert np.isfinite(model.oob_prediction_[0])
    with pytest.raises(ValueError, match="which fit did not see"):
        model.predict(frame.assign(group=pd.Categorical([7] * 60)))


def test_bagging_lets_base_pipeline_select_columns_and_handle_new_levels():
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["group"]))
    model = BaggingRegressor(make_pipeline(encoder, Ridge(1e-6)), random_state=0).fit(FRAME, LEVELS % 2 * 3.0)
    assert_allclose(model.predict(FRAME[:3].assign(group=pd.Categorical([1, 2, 7]))), [3, 0, 2], atol=1e-3)


@pytest.mark.parametrize("estimator", [e for e in ESTIMATORS if hasattr(type(e), "feature_importances_")])
def test_named_importances_lists_columns_in_decreasing_order(estimator):
    frame = pd.DataFrame({"noise": X[:, 0], "group": np.array(["a", "b"])[Y]})
    model = clone(estimator).fit(frame, Y)
    assert list(model.named_importances_.items()) == [
        ("group", model.feature_importances_[1]),
        ("noise", model.feature_importances_[0]),
    ]
    assert set(model.fit(X, Y).named_importances_) == {"x0", "x1", "x2"}


@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame, pl.DataFrame])
def test_bagging_passes_missing_values_to_base_estimator(convert):
    incomplete = convert(np.where(np.arange(60)[:, None] % 7 == [0, 1, 2], np.nan, X))
    base = make_pipeline(SimpleImputer(), Ridge())
    model = BaggingRegressor(base, 1, random_state=0).fit(incomplete, Y)
    (rows,), array = model.estimators_samples_, np.asarray(incomplete)
    assert_allclose(model.predict(incomplete), clone(base).fit(array[rows], Y[rows]).predict(array))
    for estimator in (None, LinearRegression()):
        with pytest.raises(ValueError, match="NaN"):
            BaggingRegressor(estimator, random_state=0).fit(incomplete, Y)


def test_bagging_passes_missing_levels_to_base_estimator():
    frame = pd.DataFrame({"group": np.array(["a", None])[Y]}, dtype="str")
    model = BaggingRegressor(make_pipeline(OneHotEncoder(), Ridge(1e-9)), 3, random_state=0).fit(frame, Y)
    assert_allclose(model.predict(frame), Y, atol=1e-6)


@pytest.mark.parametrize("series_type", [pd.Series, pl.Series])
@pytest.mark.parametrize("values", [Y + 0.5, np.array(["a", "b"])[Y].tolist()], ids=["numeric", "text"])
@pytest.mark.parametrize("estimator", [*ESTIMATORS, BaggingRegressor(LinearRegression(), random_state=0)])
def test_estimator_reads_series_as_one_column(estimator, values, series_type):
    model = clone(estimator).fit(series_type(values), Y)
    assert model.n_features_in_ == 1
    assert model.score(series_type(values), Y) > 0.99
