import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn import ensemble
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from docs.listings.adaboost import AdaBoost
from docs.listings.gradient_boosting import Boosting
from statlearn_ref import (
    AdaBoostClassifier,
    AdditiveClassifier,
    GradientBoostingRegressor,
    KNNClassifier,
    TreeClassifier,
    TreeRegressor,
    mse,
)
from tests.statlearn_ref.tree_strategies import draw_labelled_rows, draw_regression_rows

pytestmark = pytest.mark.filterwarnings("error")

rng = np.random.default_rng(0)
X = rng.integers(0, 1024, (200, 3)).astype(float)
Y = np.round(X[:, 0] / 4 + 100 * np.sin(X[:, 1] / 150) + 40 * rng.normal(size=200))
SIGNS = np.where(np.median(Y) < Y, 1, -1)
WEIGHTS = rng.uniform(0.5, 2, 200)


def test_adaboost_matches_closed_form_on_five_rows():
    x = np.arange(1, 6)[:, None]
    model = AdaBoostClassifier(n_estimators=2).fit(x, list("nnyyn"))
    assert_allclose(model.estimator_errors_, [1 / 5, 1 / 4])
    assert_allclose(model.estimator_weights_, np.log([4, 3]) / 2)
    assert_allclose(model.predict_proba(x)[:, 1], [1 / 13, 1 / 13, 4 / 7, 4 / 7, 4 / 7])


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("base", [None, DecisionTreeClassifier(max_depth=1)])
def test_adaboost_matches_scikit_learn(n_classes, base):
    y = np.digitize(Y, np.quantile(Y, np.arange(1, n_classes) / n_classes))
    options = {"n_estimators": 15, "learning_rate": 0.8, "random_state": 0}
    actual = AdaBoostClassifier(base, **options).fit(X, y, WEIGHTS)
    expected = ensemble.AdaBoostClassifier(**options).fit(X, y, WEIGHTS)
    assert_allclose(actual.estimator_errors_, expected.estimator_errors_)
    assert_allclose(2 * actual.estimator_weights_, expected.estimator_weights_)
    assert_allclose(actual.feature_importances_, expected.feature_importances_)
    assert_array_equal(list(actual.staged_predict(X)), list(expected.staged_predict(X)))


def test_adaboost_staged_scores_are_cumulative_weighted_votes():
    model = AdaBoostClassifier(n_estimators=8).fit(X, SIGNS)
    votes = np.array([learner.predict(X) for learner in model.estimators_])
    scores = np.cumsum(model.estimator_weights_[:, None] * votes, axis=0)
    assert_allclose(list(model.staged_decision_function(X)), scores)
    assert_allclose([stage[:, 1] for stage in model.staged_predict_proba(X)], expit(2 * scores))
    assert_allclose(model.decision_function(X), scores[-1])


@pytest.mark.parametrize("learning_rate", [1, 2])
def test_adaboost_gives_perfect_learner_dominant_weight(learning_rate):
    x, y = np.arange(6)[:, None], [0, 1, 0, 0, 0, 1]
    model = AdaBoostClassifier(TreeClassifier(max_depth=2), learning_rate=learning_rate).fit(x, y)
    assert model.estimator_errors_[0] > model.estimator_errors_[-1] == 0
    assert_array_equal(model.predict(x), y)
    assert_allclose(model.predict_proba(x)[:, 1], y, atol=1e-16)
    assert np.isfinite(model.decision_function(x)).all()


@pytest.mark.parametrize("copies", [1, 3, 7])
def test_adaboost_predicts_one_half_on_xor(copies):
    x, y = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (copies, 1)), [0, 1, 1, 0] * copies
    model = AdaBoostClassifier().fit(x, y)
    assert_array_equal(model.predict_proba(x), 0.5)
    assert model.estimator_weights_.tolist() == [0]


def test_adaboost_stops_when_no_learner_beats_chance():
    model = AdaBoostClassifier().fit(np.zeros((4, 1)), [0, 1, 1, 1])
    assert len(model.estimators_) == 1
    assert_allclose(model.predict_proba([[0]]), [[1 / 4, 3 / 4]])


def test_adaboost_warns_if_first_learner_is_worse_than_chance():
    with pytest.warns(UserWarning, match="worse than chance"):
        AdaBoostClassifier(DummyClassifier(strategy="constant", constant=0)).fit(X[:4], [0, 1, 1, 1])


def test_adaboost_distinguishes_underflowing_error_from_zero():
    x, y = np.arange(3)[:, None], [0, 1, 0]
    model = AdaBoostClassifier(n_estimators=2).fit(x, y, [1e300, 1e300, 1e-300])
    assert_allclose(model.estimator_weights_, [(np.log(2) + 600 * np.log(10)) / 2, np.log(3) / 2])


@pytest.mark.parametrize("learning_rate", [1, 50])
def test_adaboost_stays_finite_when_weights_diverge(learning_rate):
    model = AdaBoostClassifier(TreeClassifier(max_depth=3), 300, learning_rate=learning_rate)
    assert_allclose(model.fit(X[:50], SIGNS[:50]).predict_proba(X).sum(axis=1), 1)


def test_adaboost_gives_zero_weight_class_zero_probability():
    y = np.where(np.arange(200) < 20, 0, SIGNS)
    weighted = AdaBoostClassifier(n_estimators=5).fit(X, y, y != 0).predict_proba(X)
    without = AdaBoostClassifier(n_estimators=5).fit(X[20:], y[20:]).predict_proba(X)
    assert_allclose(weighted, np.insert(without, 1, 0, axis=1))


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_gradient_boosting_matches_scikit_learn(weights):
    options = {"n_estimators": 20, "learning_rate": 0.3, "min_samples_leaf": 8}
    actual = GradientBoostingRegressor(**options).fit(X, Y, weights)
    expected = ensemble.GradientBoostingRegressor(**options, random_state=0).fit(X, Y, weights)
    assert_allclose(list(actual.staged_predict(X)), list(expected.staged_predict(X)))
    assert_allclose(actual.train_score_, expected.train_score_)
    assert_allclose(actual.feature_importances_, expected.feature_importances_)


def test_gradient_boosting_fits_each_tree_to_residuals():
    model = GradientBoostingRegressor(5, learning_rate=1.5, max_depth=2).fit(X, Y)
    fit = np.full(200, Y.mean())
    for member, error in zip(model.estimators_, model.estimator_errors_, strict=True):
        assert_allclose(member.predict(X), TreeRegressor(2).fit(X, Y - fit).predict(X))
        fit += 1.5 * member.predict(X)
        assert error == pytest.approx(mse(Y, fit))
    assert_allclose(model.predict(X), fit)


@pytest.mark.parametrize(("scale", "shift"), [(2.0**-1000, 0), (2.0**1000, 0), (1, 1e15)])
def test_gradient_boosting_is_invariant_to_scale_and_offset(scale, shift):
    original = GradientBoostingRegressor(10).fit(X, Y)
    transformed = GradientBoostingRegressor(10).fit(X + 1.7e9, Y * scale + shift)
    for one, other in zip(original.estimators_, transformed.estimators_, strict=True):
        assert_array_equal(other.predict(X + 1.7e9), one.predict(X) * scale)
    assert_allclose(transformed.predict(X + 1.7e9), original.predict(X) * scale + shift, rtol=1e-15)


def test_gradient_boosting_fits_constant_response_exactly():
    assert_array_equal(GradientBoostingRegressor(3).fit(X, np.full(200, 0.1), WEIGHTS).predict(X), 0.1)


def test_gradient_boosting_draws_subsamples_from_random_state():
    first, again, other = (
        GradientBoostingRegressor(30, subsample=0.25, max_features=2, random_state=seed).fit(X, Y)
        for seed in (0, 0, 1)
    )
    assert {member.tree_.n_rows[0] for member in first.estimators_} == {50}
    assert_array_equal(first.predict(X), again.predict(X))
    assert not np.allclose(first.predict(X), other.predict(X))
    assert first.score(X, Y) > 0.7


@pytest.mark.parametrize("learner", [AdditiveClassifier(), KNNClassifier(3), LogisticRegression()], ids=repr)
@pytest.mark.parametrize("weights", [None, np.arange(200) % 3 + 1])
def test_adaboost_with_one_round_equals_its_learner(learner, weights):
    model = AdaBoostClassifier(learner, 1).fit(X / 1024, SIGNS, weights)
    expected = clone(learner).fit(X / 1024, SIGNS, sample_weight=weights)
    assert_array_equal(model.predict(X / 1024), expected.predict(X / 1024))
    assert_allclose(model.estimators_[0].predict_proba(X / 1024), expected.predict_proba(X / 1024))


@pytest.mark.parametrize(("weight", "expected"), [(None, 200), (1 / 200, 200), (1e-320, 200), (3, 600)])
def test_adaboost_keeps_total_weight_in_every_round(weight, expected):
    class RecordingStump(TreeClassifier):
        def fit(self, X, y, sample_weight):
            self.total_weight_ = sample_weight.sum()
            return super().fit(X, y, sample_weight)

    model = AdaBoostClassifier(RecordingStump(1), 4).fit(X, SIGNS, weight)
    assert_allclose([learner.total_weight_ for learner in model.estimators_], [expected] * 4)


class WeightedErrorStump(TreeClassifier):
    """The listing's stump as an estimator. Rounding the weights makes ties independent of rounding errors."""

    def fit(self, X, y, sample_weight):
        self.stump_ = RoundingAdaBoost(1).fit_stump(X, 2 * y - 1, sample_weight)
        return self

    def predict(self, X):
        return (AdaBoost(1).predict_stump(self.stump_, X) + 1) // 2


class RoundingAdaBoost(AdaBoost):
    def fit_stump(self, X, y, w):
        return super().fit_stump(X, y, np.round(w / w.sum() * 1_000_003))


@given(draw_labelled_rows(max_classes=2), st.integers(1, 6))
def test_adaboost_matches_listing(data, round_count):
    X, y = data
    model = AdaBoostClassifier(WeightedErrorStump(), round_count).fit(X, y)
    listing = RoundingAdaBoost(round_count).fit(X, y)
    if model.estimator_errors_[-1] == 0:  # α is infinite, and the two use different finite values.
        assert_array_equal(model.predict(X), listing.predict(X))
    else:
        assert_allclose(model.decision_function(X + 0.5), listing.decision_function(X + 0.5), atol=1e-9)


@given(draw_regression_rows(), st.integers(1, 5), st.floats(0.05, 0.95), st.integers(1, 3))
def test_gradient_boosting_matches_listing(data, round_count, rate, max_depth):
    X, y = data
    model = GradientBoostingRegressor(round_count, learning_rate=rate, max_depth=max_depth).fit(X, y)
    expected = Boosting(round_count, rate, max_depth).fit(X, y).staged_predict(X)
    assert_allclose(list(model.staged_predict(X)), expected, atol=1e-10)
