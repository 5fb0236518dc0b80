"""The histogram search grows the same trees as the sorting search."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from statlearn_ref import (
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    TreeClassifier,
    TreeRegressor,
)
from statlearn_ref._cart import grow, histogram
from tests.statlearn_ref.exact_cart import ExactCart, assert_is_cart

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def histogram_calls(monkeypatch):
    """Use the histogram on levels of any size, and return a list that gains an entry for each search."""
    calls, find_best_splits = [], histogram.HistogramSplitFinder.find_best_splits

    def record_call(*arguments, **options):
        calls.append(None)
        return find_best_splits(*arguments, **options)

    monkeypatch.setattr(histogram.HistogramSplitFinder, "find_best_splits", record_call)
    monkeypatch.setattr(histogram, "SORT_COST", np.inf)
    for module in (grow, histogram):
        monkeypatch.setattr(module, "MIN_SPLIT_COUNT", 0)
    return calls


def generate_discrete_data(row_count, seed):
    """Return columns whose mode is their lowest, middle, highest or only value, and integer labels."""
    rng = np.random.default_rng(seed)
    dummy = rng.random(row_count) < 0.2
    counts = rng.poisson(0.7, (2, row_count))
    X = np.c_[dummy, ~dummy, counts[0], -counts[1], rng.binomial(6, 0.5, row_count), np.ones(row_count)]
    X = np.c_[X, rng.integers(0, 30, row_count)]
    return X, (X[:, 2] + dummy + rng.integers(0, 2, row_count)).astype(int) % (2 + seed % 2)


@pytest.mark.parametrize("min_samples_leaf", [1, 4])
@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize(
    "estimator",
    [
        TreeRegressor(),
        TreeClassifier(),
        TreeRegressor(max_features=2, random_state=0),
        RandomForestRegressor(3, random_state=0),
        RandomForestClassifier(3, random_state=0),
        GradientBoostingRegressor(3, subsample=0.5, random_state=0),
    ],
    ids=repr,
)
def test_histogram_search_matches_sorting(estimator, seed, min_samples_leaf, histogram_calls, monkeypatch):
    X, y = generate_discrete_data(1500, seed)

    def grow_trees():
        model = estimator.set_params(min_samples_leaf=min_samples_leaf).fit(X, y)
        return [member.tree_ for member in getattr(model, "estimators_", [model])]

    trees = grow_trees()
    assert histogram_calls
    monkeypatch.setattr(grow, "is_histogram_suitable", lambda *_: False)
    for tree, expected in zip(trees, grow_trees(), strict=True):
        assert_array_equal(tree.feature, expected.feature)
        assert_array_equal(tree.threshold, expected.threshold)
        assert_allclose(tree.value, expected.value, atol=1e-13)


@pytest.mark.parametrize("seed", range(8))
def test_histogram_search_matches_brute_force(seed, histogram_calls):
    X, y = generate_discrete_data(18, seed)
    weights = np.r_[1, np.random.default_rng(seed).choice([0, 1, 2, histogram.MAX_WEIGHT], 17)]
    assert_is_cart(TreeRegressor().fit(X, y, weights), ExactCart(X, y[:, None], weights))
    assert histogram_calls


def test_histogram_search_accepts_node_without_bins(histogram_calls):
    X, y = np.c_[[0, 0, 0, 0, 1]], [0, 1, 0, 1, 9]
    assert_array_equal(TreeRegressor().fit(X, y).predict([[0], [1]]), [0.5, 9])
    assert len(histogram_calls) == 2
