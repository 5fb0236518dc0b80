import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from docs.listings.tree import Tree
from statlearn_ref import TreeClassifier, TreeRegressor
from tests.statlearn_ref.exact_cart import ExactCart, assert_is_cart
from tests.statlearn_ref.tree_strategies import draw_labelled_rows, draw_regression_rows

pytestmark = pytest.mark.filterwarnings("error")

Y_STEP = np.array([0.0, 0, 1, 1])
X_STEP = np.arange(1.0, 5)[:, None]


def assert_matches_brute_force(X, y, weights, *, classify, exact_ties, **limits):
    model = (TreeClassifier if classify else TreeRegressor)(**limits).fit(X, y, weights)
    responses = y[:, None] == np.unique(y) if classify else y[:, None]
    assert_is_cart(model, ExactCart(X, responses, weights, model.min_samples_leaf), exact_ties=exact_ties)


@pytest.mark.parametrize("classify", [False, True])
@pytest.mark.parametrize("seed", range(24))
def test_tree_matches_brute_force_on_small_integers(seed, classify):
    rng = np.random.default_rng(seed)
    n = rng.integers(2, 20)
    X, y = rng.integers(0, 2 + seed % 7, (n, 3)), rng.integers(0, 2 + seed % 3, n)
    weights = np.r_[1, rng.integers(0, 4, n - 1)] if seed % 2 else np.ones(n)
    limits = {
        "max_depth": [None, None, 1, 2][rng.integers(4)],
        "min_samples_leaf": [1, 1, 2, 3][rng.integers(4)],
    }
    assert_matches_brute_force(X, y, weights, classify=classify, exact_ties=True, **limits)


@pytest.mark.parametrize("classify", [False, True])
@pytest.mark.parametrize("decades", [1, 8, 20, 140])
@pytest.mark.parametrize("seed", range(3))
def test_tree_splits_optimally_for_any_range_of_weights(seed, decades, classify):
    rng = np.random.default_rng([seed, decades])
    X, weights = rng.normal(size=(12, 2)).round(1), 10 ** rng.uniform(-decades, decades, 12)
    y = rng.integers(0, 2 + seed, 12) if classify else rng.normal(size=12) / weights ** (seed / 4)
    assert_matches_brute_force(X, y, weights, classify=classify, exact_ties=False)


@pytest.mark.parametrize("heavy", [1e12, 1e20, 1e40, 1e300])
def test_tree_counts_small_weights_beside_a_dominant_one(heavy):
    X, y = np.arange(6.0)[:, None], np.array([0.1, 0.2, 0.3, 5, 0.1, 9])
    weights = np.array([heavy, 1, 100, 3, 0.01, 0.5])
    assert_matches_brute_force(X, y, weights, classify=False, exact_ties=True)


@pytest.mark.parametrize("tree", [TreeRegressor, TreeClassifier])
@pytest.mark.parametrize(
    "X",
    [
        1.7e9 + X_STEP,
        1.7e15 + X_STEP,
        X_STEP * 1e-8,
        X_STEP * 5e-324,
        X_STEP * 4e307,
        (X_STEP - 2.5) * 1.1e308,
        1 + X_STEP * np.finfo(float).eps,
        1 + (X_STEP + 1) * np.finfo(float).eps,
    ],
)
def test_tree_splits_features_of_any_scale(tree, X):
    assert_array_equal(tree().fit(X, Y_STEP).predict(X), Y_STEP)


@pytest.mark.parametrize(
    "y", [Y_STEP * 1e-8, Y_STEP + 1e9, Y_STEP + 2**52, Y_STEP * 5e-324, (Y_STEP - 0.5) * 1.7e308 * 2]
)
def test_tree_splits_responses_of_any_scale(y):
    model = TreeRegressor().fit(X_STEP, y)
    assert_array_equal(model.predict(X_STEP), y)
    assert (model.get_depth(), model.get_n_leaves(), model.feature_importances_.tolist()) == (1, 2, [1])


@pytest.mark.parametrize("scale", [5e-324, 1e-200, 5e307])
def test_tree_is_invariant_to_weight_scale(scale):
    model = TreeRegressor(max_depth=1).fit(X_STEP, [0, 4, 20, 23], scale * np.array([1, 3, 2, 1]))
    assert_allclose(model.predict(X_STEP), [3, 3, 21, 21], rtol=1e-15)


def test_tree_splits_nodes_of_different_scales_optimally():
    rng = np.random.default_rng(0)
    X = np.c_[np.arange(3).repeat(7), rng.normal(size=21)]
    y = np.r_[1e-200 * rng.normal(size=7), 1e9 + 1e-5 * rng.normal(size=7), 1e200 * (9 + rng.normal(size=7))]
    assert_matches_brute_force(X, y, np.ones(21), classify=False, exact_ties=False)
    assert_array_equal(TreeRegressor().fit(X, y).predict(X), y)


def test_tree_fits_constant_response_with_one_leaf():
    model = TreeRegressor().fit(X_STEP[:3], [0.1, 0.1, 0.1], [0.3, 0.7, 0.9])
    assert (model.predict([[9]]).item(), model.get_depth(), model.feature_importances_.item()) == (0.1, 0, 0)


def test_tree_makes_zero_gain_split():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert_array_equal(TreeClassifier().fit(X, y).predict(X), y)


def test_tree_predicts_first_tied_class_despite_rounding():
    for labels in ("aab", "bba"):
        model = TreeClassifier().fit(np.zeros((3, 1)), list(labels), [0.1, 0.2, 0.3])
        assert model.predict([[0]]).item() == "a"


def test_tree_is_invariant_to_row_order_and_affine_response():
    rng = np.random.default_rng(1)
    X, y, order = rng.integers(0, 9, (3000, 4)), rng.integers(0, 4, 3000), rng.permutation(3000)
    original, transformed = (
        TreeRegressor().fit(X, y).tree_,
        TreeRegressor().fit(X[order], 3 * y[order] + 1e9).tree_,
    )
    assert_array_equal(original.feature, transformed.feature)
    assert_array_equal(original.threshold, transformed.threshold)


@pytest.mark.parametrize(
    ("estimator_type", "peer_type"),
    [(TreeRegressor, DecisionTreeRegressor), (TreeClassifier, DecisionTreeClassifier)],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_tree_matches_scikit_learn_on_float32_data(estimator_type, peer_type, weighted):
    rng = np.random.default_rng(2)
    X, new = rng.integers(0, 2**16, (2, 9000, 5))
    y = X[:, 0] + X[:, 1] * (X[:, 2] > 20_000) + rng.normal(scale=9000, size=9000)
    y = y if estimator_type is TreeRegressor else np.digitize(y, [30_000, 60_000])
    weights = rng.exponential(size=9000) if weighted else None
    model, peer = (
        tree(max_depth=5, min_samples_leaf=60).fit(X, y, weights) for tree in (estimator_type, peer_type)
    )
    assert_allclose(model.predict(new), peer.predict(new), rtol=1e-12)
    assert_allclose(model.feature_importances_, peer.feature_importances_, atol=1e-12)


def test_tree_interpolates_when_sort_keys_exceed_32_bits():
    x = np.random.default_rng(3).permutation(2**17 + 9).astype(float)
    model = TreeRegressor().fit(x[:, None], x)
    assert_array_equal(model.predict(x[:, None]), x)
    assert model.get_depth() == 18


def test_tree_draws_features_until_one_has_a_split():
    rng = np.random.default_rng(4)
    X, y = np.c_[np.zeros((64, 9)), np.indices((2,) * 6).reshape(6, -1).T], rng.normal(size=64)
    assert_array_equal(TreeRegressor(max_features=1, random_state=0).fit(X, y).predict(X), y)


@pytest.mark.parametrize(
    ("max_features", "probability"), [(1, 1 / 4), ("sqrt", 1 / 2), ("log2", 1 / 2), (0.8, 3 / 4)]
)
def test_max_features_sets_probability_of_drawing_a_feature(max_features, probability):
    X = np.random.default_rng(5).normal(size=(20, 4))
    stumps = (TreeRegressor(1, max_features=max_features, random_state=seed) for seed in range(200))
    frequency = np.mean([stump.fit(X, X[:, 3]).tree_.feature[0] == 3 for stump in stumps])
    assert frequency == pytest.approx(probability, abs=0.1)


@given(draw_regression_rows(), st.integers(0, 6))
def test_regressor_matches_listing(data, max_depth):
    X, y = data
    # With several features, tied splits agree on the training rows only.
    queries = np.r_[X, X + 0.3, X - 0.7] if X.shape[1] == 1 else X
    expected = Tree(max_depth).fit(X, y).predict(queries)
    assert_allclose(TreeRegressor(max_depth).fit(X, y).predict(queries), expected, atol=1e-12)


@given(draw_labelled_rows())
def test_classifier_matches_listing_on_class_indicators(data):
    X, y = data
    expected = np.column_stack([Tree().fit(X, y == label).predict(X) for label in np.unique(y)])
    assert_allclose(TreeClassifier().fit(X, y).predict_proba(X), expected, atol=1e-12)
