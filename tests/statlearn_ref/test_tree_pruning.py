"""Entropy, `max_leaf_nodes` and cost-complexity pruning, against scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from statlearn_ref import GradientBoostingRegressor, RandomForestClassifier, TreeClassifier, TreeRegressor

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=[(0, None), (2, "gini"), (3, "gini"), (2, "entropy"), (4, "entropy")], ids=str)
def case(request):
    """Return a tree, its scikit-learn equivalent, and data whose random weights rule out tied splits."""
    class_count, criterion = request.param
    rng = np.random.default_rng(class_count)
    X = np.c_[rng.integers(0, 2**16, (900, 2)), rng.integers(0, 2, 900), rng.poisson(0.5, 900)]
    y = X[:, 0] / 2**15 + X[:, 2] - X[:, 3] / 2 + rng.normal(size=900)
    weights, limits = rng.exponential(size=900), {"min_samples_leaf": 25}
    if not class_count:
        return TreeRegressor(**limits), DecisionTreeRegressor(**limits), (X, y, weights)
    y, limits = y.argsort().argsort() * class_count // 900, limits | {"criterion": criterion}
    return TreeClassifier(**limits), DecisionTreeClassifier(**limits), (X, y, weights)


def assert_same_fit(model, peer, data, **parameters):
    model, peer = (tree.set_params(**parameters).fit(*data) for tree in (model, peer))
    method = "predict_proba" if hasattr(model, "classes_") else "predict"
    assert (model.get_n_leaves(), model.get_depth()) == (peer.get_n_leaves(), peer.get_depth())
    assert_allclose(getattr(model, method)(data[0]), getattr(peer, method)(data[0]), atol=1e-12)
    assert_allclose(model.feature_importances_, peer.feature_importances_, atol=1e-12)


@pytest.mark.parametrize("max_leaf_nodes", [2, 3, 7, 12])
@pytest.mark.parametrize("weighted", [False, True])
def test_max_leaf_nodes_matches_scikit_learn(case, max_leaf_nodes, weighted):
    model, peer, data = case
    assert_same_fit(model, peer, data if weighted else data[:2], max_leaf_nodes=max_leaf_nodes)


def test_pruning_path_matches_scikit_learn(case):
    model, peer, data = case
    path, expected = (tree.cost_complexity_pruning_path(*data) for tree in (model, peer))
    assert not hasattr(model, "tree_")
    assert_allclose(path.ccp_alphas, expected.ccp_alphas, atol=1e-12)
    assert_allclose(path.impurities, expected.impurities, atol=1e-12)
    for alpha in (path.ccp_alphas[1:] + path.ccp_alphas[:-1])[::3] / 2:
        assert_same_fit(model, peer, data, ccp_alpha=alpha)


def test_each_alpha_of_path_removes_a_branch(case):
    model, _, data = case
    alphas = model.cost_complexity_pruning_path(*data).ccp_alphas
    counts = [model.set_params(ccp_alpha=alpha).fit(*data).get_n_leaves() for alpha in alphas]
    assert counts[-1] == 1
    assert (np.diff(counts) < 0).all()


def test_pruning_keeps_zero_gain_split_above_useful_splits():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert_allclose(TreeClassifier().cost_complexity_pruning_path(X, y), [[0, 1 / 6], [0, 1 / 2]])
    assert_array_equal(TreeClassifier(ccp_alpha=0.16).fit(X, y).predict(X), y)


def test_pruning_accepts_tree_of_one_leaf():
    model = TreeRegressor(ccp_alpha=1, max_leaf_nodes=3)
    assert model.fit([[0], [0]], [1, 3]).get_n_leaves() == 1
    assert_array_equal(model.cost_complexity_pruning_path([[0], [0]], [1, 3]), [[0], [1]])


@pytest.mark.parametrize("decades", [0, 8, 140])
def test_entropy_tree_interpolates_for_any_range_of_weights(decades):
    rng = np.random.default_rng(decades)
    X, y = rng.normal(size=(60, 2)), rng.integers(0, 3, 60)
    model = TreeClassifier(criterion="entropy").fit(X, y, 10 ** rng.uniform(-decades, decades, 60))
    assert_array_equal(model.predict(X), y)
    assert model.feature_importances_.sum() == pytest.approx(1)


def test_ensembles_pass_parameters_to_their_trees():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 3)), rng.integers(0, 2, 200)
    forest = RandomForestClassifier(3, criterion="entropy", max_leaf_nodes=5, random_state=0).fit(X, y)
    boosted = GradientBoostingRegressor(3, max_depth=None, max_leaf_nodes=5).fit(X, y)
    assert {tree.get_n_leaves() for tree in forest.estimators_ + boosted.estimators_} == {5}
    assert all(tree.tree_.uses_entropy for tree in forest.estimators_)
    assert {tree.get_n_leaves() for tree in forest.set_params(ccp_alpha=1).fit(X, y).estimators_} == {1}


@pytest.mark.parametrize(
    ("name", "value"), [("ccp_alpha", -1), ("ccp_alpha", np.nan), ("max_leaf_nodes", 0), ("criterion", "mse")]
)
def test_tree_rejects_invalid_parameter(name, value):
    with pytest.raises(ValueError, match=f"got {name}="):
        TreeClassifier(**{name: value}).fit([[0], [1]], [0, 1])
