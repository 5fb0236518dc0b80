import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal, assert_array_max_ulp

from docs.listings.knn import KNN, KNNVote
from statlearn_ref import KNNClassifier, KNNRegressor, knn_loocv

FNN = json.loads((Path(__file__).parent / "data" / "knn_fnn.json").read_text())


def compute_expected_weights(X, query, k):
    """Return each row's weight: 1/K inside the K-th distance, and equal parts of the remainder at it."""
    squares = ((X - query) ** 2).sum(axis=1)
    kth_square = np.sort(squares)[k - 1]
    inside, tied = squares < kth_square, squares == kth_square
    return (inside + tied * (k - inside.sum()) / tied.sum()) / k


def draw_two_clusters(rng, n, p):
    return rng.integers(0, 9, (n, p)) + 1.7e9 * rng.integers(0, 2, (n, 1))


def draw_one_wide_column(rng, n, p):
    return rng.integers(0, 9, (n, p)) + np.eye(1, p) * rng.integers(0, 3000, (n, 1))


DESIGNS = {
    "normal": lambda rng, n, p: rng.normal(size=(n, p)),
    "skewed": lambda rng, n, p: np.exp(3 * rng.normal(size=(n, p))),
    "binary": lambda rng, n, p: rng.integers(0, 2, (n, p)).astype(float),
    "timestamps": lambda rng, n, p: 1.7e9 + rng.integers(0, 40, (n, p)),
    "two clusters": draw_two_clusters,
    "one wide column": draw_one_wide_column,
}


def test_estimators_match_r_fnn():
    X, y, queries = FNN["X"], FNN["y"], FNN["Q"]
    for case in FNN["reg"]:
        assert_allclose(KNNRegressor(case["k"]).fit(X, y).predict(queries), case["pred"], rtol=0, atol=1e-12)
    for case in FNN["cls"]:
        model = KNNClassifier(case["k"]).fit(X, FNN["label"])
        assert model.predict(queries).tolist() == case["pred"]
        assert_allclose(model.predict_proba(queries).max(axis=1), case["prob_of_predicted"], rtol=1e-12)
    errors = knn_loocv(X, y, 25)
    for case in FNN["loo"]:
        assert errors[case["k"] - 1] == pytest.approx(case["mse"], rel=0, abs=1e-12)
    distances, rows = KNNRegressor(26).fit(X, y).kneighbors(queries)
    assert_array_equal(rows, FNN["index"])
    assert_allclose(distances, FNN["dist"], rtol=0, atol=1e-12)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(("n", "p"), [(9, 1), (300, 3), (150, 16), (4099, 24)])
def test_estimators_match_the_definition(design, n, p):
    rng = np.random.default_rng(n)
    X, y, labels = DESIGNS[design](rng, n, p), rng.normal(size=n), np.arange(n) % 3
    queries = np.vstack([DESIGNS[design](rng, 12, p), X[:3]])
    for k in (1, 7, n):
        weights = np.array([compute_expected_weights(X, query, k) for query in queries])
        model = KNNRegressor(k).fit(X, y)
        assert_allclose(model.predict(queries), weights @ y, atol=1e-13)
        assert_allclose(model.variance_factor(queries), (weights**2).sum(axis=1))
        votes = KNNClassifier(k).fit(X, labels).predict_proba(queries)
        assert_allclose(votes, weights @ np.eye(3)[labels], atol=1e-13)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("shift", [0, 0.5, 2.0**-20])
@pytest.mark.parametrize("p", [60, 300])
def test_search_is_exact_on_wide_data(design, shift, p):
    """Cover exact ties, ties below the precision of the distance bounds, and well-separated distances."""
    rng = np.random.default_rng(0)
    X, y, queries = DESIGNS[design](rng, 80, p), rng.normal(size=80), DESIGNS[design](rng, 40, p)
    queries[:, 0] += shift
    model = KNNRegressor(4).fit(X, y)
    expected = [compute_expected_weights(X, query, 4) @ y for query in queries]
    assert_allclose(model.predict(queries), expected, rtol=0, atol=1e-12)
    distances = np.sort(np.linalg.norm(X - queries[:, None], axis=2))[:, :4]
    assert_allclose(model.kneighbors(queries)[0], distances, rtol=1e-14)


@pytest.mark.parametrize("scale", [1, 2.0**-95, 2.0**-300, 2.0**80, 2.0**300])
@pytest.mark.parametrize("offset", [0, 1e2, 1e3, 1e4, 1e8])
def test_search_resolves_near_ties_at_any_offset_and_scale(offset, scale):
    """Each query is offset from the midpoint of two rows by less than the matrix product's precision."""
    rng = np.random.default_rng(0)
    X = offset + rng.normal(size=(60, 200))
    epsilon = 1e-13 * max(offset, 1) * rng.choice([-1, 1], (30, 1))
    queries = X[::2] + (0.5 + epsilon) * (X[1::2] - X[::2])
    model = KNNRegressor(1).fit(X * scale, np.arange(60))
    assert_array_equal(model.predict(queries * scale), np.arange(0, 60, 2) + (epsilon[:, 0] > 0))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n", [60, 600])
@pytest.mark.parametrize("remote", [1e100, 1e154, 1e200, 1e308])
def test_regressor_ties_all_rows_for_a_remote_query(n, remote):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(n, 40)), rng.normal(size=n)
    queries = np.vstack([X[3], np.eye(1, 40) * remote, np.full(40, -remote)])
    assert_allclose(KNNRegressor(1).fit(X, y).predict(queries), [y[3], y.mean(), y.mean()])


def test_regressor_neither_modifies_nor_keeps_its_input():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 40)), rng.normal(size=60)
    queries = X.copy()
    model = KNNRegressor(1).fit(X, y)
    assert_array_equal(model.predict(queries), y)
    assert_array_equal(X, queries)
    X[:] = 0
    assert_array_equal(model.predict(queries), y)


@pytest.mark.parametrize("estimator", [KNNRegressor, KNNClassifier])
def test_fit_rejects_weights_that_overflow(estimator):
    with pytest.raises(ValueError, match=r"sample_weight\[0\] is 1e\+308"):
        estimator(1).fit([[0], [1]], [0, 1], [1e308, 1e308])


@pytest.mark.parametrize("p", [2, 20])
def test_regressor_handles_ties_across_batches(p):
    rng = np.random.default_rng(p)
    X, queries = rng.integers(0, 120 // p, (2, 2500, p))
    y = rng.normal(size=len(X))
    expected = [compute_expected_weights(X, query, 30) @ y for query in queries[::50]]
    assert_allclose(KNNRegressor(30).fit(X, y).predict(queries)[::50], expected, atol=1e-13)


@pytest.mark.parametrize("scale", [1, 2.0**-1000, 2.0**900])
@pytest.mark.parametrize("n", [6, 400])
def test_search_resolves_timestamps_at_any_scale(n, scale):
    X = np.tile(1.7e9 + np.arange(n)[:, None], 16) * scale
    assert_array_equal(KNNRegressor(1).fit(X, np.arange(n)).predict(X), np.arange(n))


def test_search_does_not_overflow_on_outliers():
    model = KNNRegressor(1).fit([[0], [1], [1e200]], [1, 2, 3])
    assert model.predict([[0.4], [0.6], [9e199]]).tolist() == [1, 2, 3]
    X = np.random.default_rng(0).normal(size=(200, 20))
    assert KNNRegressor().fit(X, np.ones(200)).predict(np.full((1, 20), 1e300)) == pytest.approx(1)


def test_regressor_shares_weight_among_tied_rows():
    assert KNNRegressor(1).fit([[0], [2]], [0, 10]).predict([[1]]) == [5]
    assert KNNRegressor(1).fit([[2], [0]], [10, 0]).predict([[1]]) == [5]
    equidistant_rows = [[0.1, 0.7, 0.3, 0.9], [0.9, 0.3, 0.7, 0.1], [0.7, 0.9, 0.1, 0.3]]
    assert KNNRegressor(1).fit(equidistant_rows, [0, 3, 9]).predict([[0, 0, 0, 0]]) == [4]


def test_classifier_counts_all_duplicate_rows():
    labels = ["b"] * 301 + ["a"] * 700
    model = KNNClassifier(3).fit(np.ones((1001, 2)), labels)
    assert model.predict([[1, 1], [5, 0]]).tolist() == ["a", "a"]
    assert_allclose(model.predict_proba([[1, 1]]), [[700 / 1001, 301 / 1001]])


def test_classifier_gives_a_tied_vote_to_the_nearer_class():
    X = [[0, 0], *[[1, 0]] * 20, *[[-1, 0]] * 7, *[[0, 1]] * 22]
    for nearer, farther in ("ab", "ba"):
        model = KNNClassifier(2).fit(X, [nearer] + [farther] * 49)
        assert_array_max_ulp(model.predict_proba([[0, 0]]), np.array([[0.5, 0.5]]), 1)
        assert model.predict([[0, 0]]) == [nearer]


@pytest.mark.parametrize("names", ["abc", "cab", "bca", "cba"])
@pytest.mark.parametrize(
    ("x", "codes", "weights", "k", "expected"),
    [
        ([0, 3], [0, 1], None, 2, 0),
        ([1, 2, 3, 4, 5], [2, 1, 0, 0, 1], None, 5, 1),  # The nearest row's class is not among the tied.
        ([0, 2, 3, 4], [0, 1, 1, 0], None, 4, 1),  # The nearest rows are equidistant.
        ([1, 2, 3, 4], [0, 1, 1, 2], [0.9, 0.34, 0.56, 0.2], 2, 0),  # 0.34 + 0.56 rounds above 0.9.
    ],
)
def test_classifier_tie_break_ignores_label_names(names, x, codes, weights, k, expected):
    model = KNNClassifier(k).fit(np.c_[x], [names[code] for code in codes], weights)
    assert model.predict([[1]]) == [names[expected]]
    assert model.classes_[model.predict_proba([[1]]).argmax()] == names[expected]


@st.composite
def draw_problem(draw):
    """Draw integer X, which has duplicates and ties, with labels y, queries and k."""
    n, p = draw(st.integers(1, 70)), draw(st.sampled_from([1, 2, 5, 40, 90]))
    coordinates = st.integers(-30, 30)
    X, queries = (draw(arrays(int, (rows, p), elements=coordinates)) for rows in (n, 4))
    X[:, 0] += draw(st.sampled_from([0, 1])) * np.arange(n)
    return (
        X,
        draw(arrays(int, n, elements=st.integers(0, 3), fill=st.nothing())),
        queries,
        draw(st.integers(1, n)),
    )


@settings(max_examples=100)
@given(draw_problem())
def test_estimators_match_the_listing_where_no_distances_tie(problem):
    X, y, queries, k = problem
    squares = np.sort(((X - queries[:, None]) ** 2).sum(axis=2))
    queries = queries[np.diff(squares[:, : k + 1]).all(axis=1)]
    assume(len(queries))
    assert_allclose(KNNRegressor(k).fit(X, y).predict(queries), KNN(k).fit(X, y).predict(queries), atol=1e-14)
    classifier, listing = KNNClassifier(k).fit(X, y), KNNVote(k).fit(X, y)
    assert_allclose(classifier.predict_proba(queries), listing.predict_proba(queries), atol=1e-14)
    assert_array_equal(classifier.predict(queries), listing.predict(queries))


@given(draw_problem())
def test_regressor_shares_ties_as_defined(problem):
    X, y, queries, k = problem
    expected = [compute_expected_weights(X, query, k) @ y for query in queries]
    assert_allclose(KNNRegressor(k).fit(X, y).predict(queries), expected, atol=1e-13)


@pytest.mark.parametrize("design", ["normal", "binary", "timestamps"])
def test_loocv_matches_refitting(design):
    rng = np.random.default_rng(1)
    X, y = DESIGNS[design](rng, 25, 3), rng.integers(0, 99, 25)
    errors = [
        [y[i] - compute_expected_weights(np.delete(X, i, 0), X[i], k) @ np.delete(y, i) for i in range(25)]
        for k in range(1, 25)
    ]
    expected = np.mean(np.square(errors), axis=1)
    assert_allclose(knn_loocv(X, y, 24), expected, rtol=1e-12)
    assert_allclose(knn_loocv(X, y + 1e15, 4), expected[:4], rtol=1e-12)


def test_staged_predict_matches_each_k():
    rng = np.random.default_rng(2)
    X, y, weights = rng.integers(0, 6, (40, 2)), rng.normal(size=40), rng.choice([0, 0.3, 1, 2.5], 40)
    stages = list(KNNRegressor(12).fit(X, y, weights).staged_predict(X))
    assert_allclose(stages, [KNNRegressor(k).fit(X, y, weights).predict(X) for k in range(1, 13)], atol=1e-13)


def test_sample_weight_equals_repeating_rows():
    rng = np.random.default_rng(3)
    X, y, weights = rng.normal(size=(30, 2)), rng.normal(size=30), rng.integers(0, 4, 30)
    repeated = KNNRegressor().fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(KNNRegressor().fit(X, y, weights).predict(X), repeated.predict(X))
    assert_allclose(KNNRegressor(1).fit(X, y, 0.125).predict(X), KNNRegressor(8).fit(X, y).predict(X))


def test_kneighbors_lists_duplicates_and_skips_zero_weights():
    model = KNNRegressor(4).fit([[5], [1], [0], [1], [3], [3]], np.zeros(6), [1, 9, 0, 1, 1, 1])
    distances, rows = model.kneighbors([[0], [5]])
    assert distances.tolist() == [[1, 1, 3, 3], [0, 2, 2, 4]]
    assert rows.tolist() == [[1, 3, 4, 5], [0, 4, 5, 1]]


@pytest.mark.parametrize(("p", "levels"), [(3, 2), (3, 1000), (20, 1000)])
def test_predict_uses_bounded_memory(p, levels):
    X = np.random.default_rng(4).integers(0, levels, (8000, p)).astype(float)
    model = KNNRegressor().fit(X, X[:, 0])
    tracemalloc.start()
    model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) ** 2 / 4  # A quarter of a byte a pair.


@pytest.mark.parametrize("k", [0, -1, 2.5, True, "3", 4])
def test_fit_rejects_invalid_n_neighbors(k):
    with pytest.raises(ValueError, match=f"n_neighbors={k!r}"):
        KNNRegressor(k).fit([[0], [1], [2]], [0, 1, 2])


def test_loocv_rejects_k_equal_to_n():
    with pytest.raises(ValueError, match="from 1 to 2, got max_neighbors=3"):
        knn_loocv([0, 1, 2], [0, 1, 2], 3)
