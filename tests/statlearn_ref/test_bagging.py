import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from docs.listings.bagging import Bagging
from docs.listings.forest import Forest
from statlearn_ref import (
    BaggingClassifier,
    BaggingRegressor,
    KNNRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    TreeClassifier,
    TreeRegressor,
    r_squared,
)
from tests.statlearn_ref.tree_strategies import draw_labelled_rows, draw_regression_rows

pytestmark = pytest.mark.filterwarnings("error")

rng = np.random.default_rng(0)
X, X_NEW = rng.integers(0, 6, (40, 3)).astype(float), rng.uniform(0, 5, (25, 3))
Y = X[:, 0] + rng.integers(0, 3, 40)
LABELS = np.array(["low", "mid", "top"])[np.digitize(Y, [2, 5])]


@pytest.mark.parametrize("base", [TreeRegressor(), TreeRegressor(max_depth=2), KNNRegressor(3)])
def test_bagging_predicts_mean_of_fits_to_resamples(base):
    model = BaggingRegressor(base, 7, random_state=0).fit(X, Y)
    assert not hasattr(base, "n_features_in_")
    refits = [type(base)(**base.get_params()).fit(X[rows], Y[rows]) for rows in model.estimators_samples_]
    fits = [refit.predict(X_NEW) for refit in refits]
    assert_allclose([member.predict(X_NEW) for member in model.estimators_], fits, atol=1e-14)
    assert_allclose(model.predict(X_NEW), np.mean(fits, axis=0), atol=1e-14)


@pytest.mark.parametrize("min_samples_leaf", [1, 3])
def test_batched_tree_equals_tree_fitted_separately(min_samples_leaf):
    model = RandomForestRegressor(12, min_samples_leaf=min_samples_leaf, random_state=1).fit(X, Y)
    for member, rows in zip(model.estimators_, model.estimators_samples_, strict=True):
        expected = TreeRegressor(**member.get_params()).fit(X, Y, np.bincount(rows, minlength=len(X)))
        assert_array_equal(member.tree_.feature, expected.tree_.feature)
        assert_array_equal(member.tree_.threshold, expected.tree_.threshold)
        assert member.get_depth() == expected.get_depth()


def test_n_estimators_does_not_change_earlier_members():
    few, many = (RandomForestRegressor(count, random_state=2).fit(X, Y) for count in (3, 8))
    for one, other in zip(few.estimators_, many.estimators_[:3], strict=True):
        assert_array_equal(one.predict(X_NEW), other.predict(X_NEW))


@pytest.mark.parametrize("base", [TreeClassifier(max_depth=1), make_pipeline(TreeClassifier(max_depth=1))])
def test_hard_voting_counts_votes_and_soft_voting_averages_probabilities(base):
    hard = BaggingClassifier(base, 9, random_state=0).fit(X, LABELS)
    fractions = np.mean(
        [member.predict(X_NEW)[:, None] == hard.classes_ for member in hard.estimators_], axis=0
    )
    assert_array_equal(hard.predict_proba(X_NEW), fractions)
    assert_array_equal(hard.predict(X_NEW), hard.classes_[fractions.argmax(axis=1)])
    soft = BaggingClassifier(base, 9, voting="soft", random_state=0).fit(X, LABELS)
    assert_allclose(
        soft.predict_proba(X_NEW), np.mean([m.predict_proba(X_NEW) for m in soft.estimators_], axis=0)
    )


def test_soft_voting_handles_resample_with_missing_classes():
    model = BaggingClassifier(LogisticRegression(), 12, max_samples=2, voting="soft", random_state=0)
    model.fit(X, LABELS)
    assert {len(member.classes_) for member in model.estimators_} == {1, 2}
    assert_allclose(model.predict_proba(X_NEW).sum(axis=1), 1)


@pytest.mark.parametrize(("max_samples", "size"), [(None, 40), (7, 7), (0.5, 20), (100, 100), (1e-9, 1)])
def test_max_samples_sets_resample_size(max_samples, size):
    model = BaggingRegressor(max_samples=max_samples, random_state=0).fit(X, Y)
    assert {len(rows) for rows in model.estimators_samples_} == {size}


@pytest.mark.parametrize("scale", [1, 1e-320, 5e307])
def test_sampler_draws_rows_in_proportion_to_weights(scale):
    model = BaggingRegressor(n_estimators=1, max_samples=20_000, random_state=0)
    (rows,) = model.fit(X[:3], Y[:3], scale * np.array([1, 0, 3])).estimators_samples_
    assert_allclose(np.bincount(rows) / len(rows), [0.25, 0, 0.75], rtol=0.05)


def test_forest_ignores_rows_of_zero_weight():
    weighted = RandomForestRegressor(5, random_state=0).fit(X, np.r_[[1e300] * 9, Y[9:]], np.arange(40) >= 9)
    assert_allclose(
        weighted.predict(X_NEW), RandomForestRegressor(5, random_state=0).fit(X[9:], Y[9:]).predict(X_NEW)
    )


@pytest.mark.parametrize("base", [None, KNNRegressor(2)])
def test_oob_prediction_averages_members_that_lack_the_row(base):
    weights = np.linspace(1, 2, 40)
    model = BaggingRegressor(base, 3, oob_score=True, random_state=0).fit(X, Y, weights * 2.0**1022)
    in_bag = [np.isin(np.arange(40), rows) for rows in model.estimators_samples_]
    expected = np.ma.array([member.predict(X) for member in model.estimators_], mask=in_bag).mean(axis=0)
    assert 0 < expected.mask.sum() < 40
    assert_allclose(model.oob_prediction_, expected.filled(np.nan))
    scored = ~expected.mask
    assert model.oob_score_ == pytest.approx(r_squared(Y[scored], expected.compressed(), weights[scored]))
    assert not hasattr(model.set_params(oob_score=False).fit(X, Y), "oob_score_")


def test_oob_decision_function_is_nan_for_row_in_every_resample():
    model = RandomForestClassifier(1, oob_score=True, random_state=0).fit(X, LABELS)
    out_of_bag = ~np.isin(np.arange(40), model.estimators_samples_[0])
    assert np.isnan(model.oob_decision_function_[~out_of_bag]).all()
    assert_array_equal(model.oob_decision_function_[out_of_bag], model.predict_proba(X[out_of_bag]))
    assert model.oob_score_ == pytest.approx(model.score(X[out_of_bag], LABELS[out_of_bag]))


def test_oob_score_warns_if_no_row_is_out_of_bag():
    with pytest.warns(UserWarning, match="Every row is in every resample"):
        assert np.isnan(BaggingRegressor(oob_score=True).fit([[0]], [1]).oob_score_)


@pytest.mark.parametrize(
    ("x_scale", "x_shift", "y_scale"), [(1, 1.7e9, 2.0**1020), (2.0**-900, 0, 2.0**-1000)]
)
def test_forest_is_invariant_to_scale_and_offset(x_scale, x_shift, y_scale):
    original = RandomForestRegressor(30, random_state=0).fit(X, Y)
    transformed = RandomForestRegressor(30, random_state=0).fit(X * x_scale + x_shift, Y * y_scale)
    assert_allclose(transformed.predict(X * x_scale + x_shift) / y_scale, original.predict(X), rtol=1e-15)
    assert_allclose(transformed.feature_importances_, original.feature_importances_)


def test_forest_draws_features_and_bagging_does_not():
    forest = RandomForestRegressor(30, max_depth=1, random_state=0).fit(X, X[:, 1])
    bagged = BaggingRegressor(TreeRegressor(max_depth=1), 30, random_state=0).fit(X, X[:, 1])
    assert {member.tree_.feature[0] for member in forest.estimators_} == {0, 1, 2}
    assert {member.tree_.feature[0] for member in bagged.estimators_} == {1}


def test_forest_divides_importance_between_equal_columns():
    forest = RandomForestRegressor(200, max_features=None, random_state=0).fit(X[:, [0, 0]], Y)
    assert_allclose(forest.feature_importances_, 0.5, atol=0.1)


def test_bagging_gives_each_member_a_distinct_seed():
    base = make_pipeline(DecisionTreeRegressor(random_state=0))
    first, again = (BaggingRegressor(base, 4, random_state=0).fit(X, Y) for _ in range(2))
    seeds = [member[0].random_state for member in first.estimators_]
    assert len(set(seeds)) == 4
    assert seeds == [member[0].random_state for member in again.estimators_]
    assert base[0].random_state == 0


@pytest.mark.parametrize(
    "model", [RandomForestClassifier(9, max_depth=5, voting="soft"), BaggingRegressor(KNNRegressor(), 3)]
)
def test_bagging_is_invariant_to_n_jobs_and_progress(model, capsys):
    X_large = np.random.default_rng(1).normal(size=(17_000, 3))  # enough for several batches of trees
    y = np.sign(X_large.prod(axis=1))
    predict = getattr(model, "predict_proba", model.predict)
    model.set_params(random_state=0).fit(X_large, y)
    expected = predict(X_NEW - 2)
    assert capsys.readouterr().err == ""
    model.set_params(n_jobs=2, progress=True).fit(X_large, y)
    assert_array_equal(predict(X_NEW - 2), expected)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("max_depth", [0, 2, 5, None])
def test_forest_prediction_is_invariant_to_query_count(max_depth):
    model = RandomForestRegressor(3, max_depth=max_depth, random_state=0).fit(X, Y)
    assert_array_equal(model.predict(np.tile(X_NEW, (1400, 1))), np.tile(model.predict(X_NEW), 1400))


@pytest.mark.parametrize(
    "model",
    [RandomForestClassifier(40), BaggingClassifier(), BaggingClassifier(KNeighborsClassifier())],
    ids=repr,
)
@pytest.mark.parametrize("signal", [0, 2])
def test_oob_score_with_balanced_weights_matches_score_on_new_data(model, signal):
    rng = np.random.default_rng(1)
    y = (rng.random((2, 4000)) < 0.03).astype(int)
    features = rng.normal(size=(2, 4000, 4)) + signal * y[..., None] * [1, 0, 0, 0]
    weights = [1 / np.bincount(labels)[labels] for labels in y]
    model.set_params(oob_score=True, random_state=0).fit(features[0], y[0], weights[0])
    assert np.isfinite(model.oob_decision_function_[y[0] == 1]).mean() > 0.95
    assert model.oob_score_ == pytest.approx(model.score(features[1], y[1], weights[1]), abs=0.1)


@pytest.mark.parametrize("max_samples", [None, 0.3])
def test_sampler_omits_heavy_row_as_often_as_a_uniform_bootstrap(max_samples):
    model = BaggingRegressor(TreeRegressor(0), 400, max_samples=max_samples, random_state=0)
    model.fit(X, Y, np.r_[1e6, np.ones(39)])
    assert np.mean([0 not in rows for rows in model.estimators_samples_]) == pytest.approx(0.363, abs=0.07)


def test_sampler_gives_nearly_uniform_weights_a_uniform_bootstrap():
    uniform, perturbed = (
        BaggingRegressor(random_state=0).fit(X, Y, weights).estimators_samples_
        for weights in (None, 1 + 1e-9 * np.arange(40))
    )
    assert_array_equal(perturbed, uniform)


def fit_listing_to_resamples(listing_type, model, X, y):
    """Return a `listing_type` fitted to `X` and `y` with the resamples of the fitted `model`."""
    listing, resamples = listing_type(model.n_estimators, 0), iter(model.estimators_samples_)
    listing.draw_resample = lambda _: next(resamples)
    return listing.fit(X, y)


@pytest.mark.parametrize(
    ("model_type", "listing_type"), [(BaggingRegressor, Bagging), (RandomForestRegressor, Forest)]
)
@given(data=draw_regression_rows(max_features=1), member_count=st.integers(1, 5), seed=st.integers(0, 99))
def test_regressor_matches_listing(model_type, listing_type, data, member_count, seed):
    X, y = data  # One feature, so that neither ties nor feature draws change a tree.
    model = model_type(n_estimators=member_count, random_state=seed).fit(X, y)
    queries = np.r_[X, X + 0.3]
    expected = fit_listing_to_resamples(listing_type, model, X, y).predict(queries)
    assert_allclose(model.predict(queries), expected, atol=1e-12)


@pytest.mark.parametrize("model_type", [BaggingClassifier, RandomForestClassifier])
@given(data=draw_labelled_rows(), member_count=st.integers(1, 5), seed=st.integers(0, 99))
def test_soft_voting_matches_listing_on_class_indicators(model_type, data, member_count, seed):
    X, y = data[0][:, :1], data[1]
    model = model_type(n_estimators=member_count, voting="soft", random_state=seed).fit(X, y)
    # Trees of different indicators differ between a resample's values, so compare where all resamples agree.
    is_in_all = np.all([np.isin(X[:, 0], X[rows]) for rows in model.estimators_samples_], axis=0)
    expected = [
        fit_listing_to_resamples(Bagging, model, X, y == label).predict(X) for label in model.classes_
    ]
    assert_allclose(model.predict_proba(X)[is_in_all], np.transpose(expected)[is_in_all], atol=1e-12)
