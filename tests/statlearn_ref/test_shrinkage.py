"""Ridge and the lasso: against scikit-learn, their listings, exact arithmetic and optimality conditions."""

import pickle
from pathlib import Path

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from docs.listings import lasso, ridge
from statlearn_ref import Lasso, LinearRegression, Ridge, cross_validate

pytestmark = pytest.mark.filterwarnings("error")
parametrize_models = pytest.mark.parametrize("model_class", [Ridge, Lasso])
AUTO = pd.read_csv(Path(__file__).parents[2] / "docs/data/auto.csv")
AUTO_X = AUTO[["cylinders", "displacement", "horsepower", "weight", "acceleration", "year"]].to_numpy(float)
MPG = AUTO["mpg"].to_numpy()
seeds = st.integers(0, 2**32)


def simulate_data(n, p, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    return X, 3 + X[:, :3].sum(axis=1) + rng.normal(size=n)


@parametrize_models
def test_models_pass_check_estimator(model_class):
    check_estimator(model_class(cv=3), on_skip=None)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("data", [(AUTO_X, MPG), simulate_data(20, 50)], ids=["auto", "wide"])
def test_ridge_leave_one_out_matches_sklearn(data, fit_intercept):
    model = Ridge(fit_intercept=fit_intercept).fit(*data)
    peer = linear_model.RidgeCV(model.alphas_, fit_intercept=fit_intercept, store_cv_results=True).fit(*data)
    assert_allclose(model.cv_errors_, peer.cv_results_.mean(axis=0), rtol=1e-6)
    assert model.alpha_ == peer.alpha_
    assert_allclose(np.r_[model.intercept_, model.coef_], np.r_[peer.intercept_, peer.coef_], rtol=1e-6)


def test_lasso_weighted_cross_validation_matches_sklearn():
    X, weights = StandardScaler().fit_transform(AUTO_X), np.arange(len(MPG)) % 3 + 0.5
    model = Lasso(cv=KFold(4)).fit(X, MPG, weights)
    peer = linear_model.LassoCV(alphas=model.alphas_, cv=KFold(4), tol=1e-12, max_iter=10**5)
    peer.fit(X, MPG, weights)
    fold_weights = [weights[test].sum() for _, test in KFold(4).split(X)]
    assert_allclose(model.cv_errors_, np.average(peer.mse_path_, axis=1, weights=fold_weights), rtol=1e-7)
    assert_allclose(model.compute_path([peer.alpha_])[0], peer.coef_, atol=1e-7)


@pytest.mark.parametrize(("model_class", "cv"), [(Ridge, "loo"), (Ridge, 4), (Lasso, 4)])
@pytest.mark.parametrize("p", [3, 25])
def test_cv_errors_match_refitting(model_class, cv, p):
    (X, y), weights = simulate_data(12, p), np.arange(12) % 4 + 0.5
    model = model_class(cv=cv).fit(X, y, weights)
    for index in (0, 50, -1):
        expected = cross_validate(model_class(model.alphas_[index]), X, y, cv, sample_weight=weights).error
        assert model.cv_errors_[index] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(("model_class", "listing"), [(Ridge, ridge.Ridge), (Lasso, lasso.Lasso)])
@settings(max_examples=20, deadline=None)
@given(seeds, st.integers(1, 5), st.floats(0.01, 3))
def test_models_match_their_listings(model_class, listing, seed, p, alpha):
    X, y = simulate_data(15, p, seed)
    assert_allclose(model_class(alpha).fit(X, y).coef_, listing(alpha).fit(X, y).beta, atol=1e-9)


@settings(max_examples=200, deadline=None)
@given(seeds, st.integers(1, 12), st.integers(1, 20), st.sampled_from([0, 4]), st.booleans())
def test_lasso_path_is_optimal_with_ties_and_collinear_columns(seed, n, p, decades, fit_intercept):
    rng = np.random.default_rng(seed)
    X = rng.integers(-1, 2, (n, p)) * 10.0 ** rng.integers(-decades, decades + 1, p)
    y = rng.integers(-2, 3, n).astype(float)
    model = Lasso(0, fit_intercept=fit_intercept).fit(X, y)
    alphas = np.append(model.alphas_, 0)
    path = model.compute_path(alphas)
    X, y = X - fit_intercept * X.mean(axis=0), y - fit_intercept * y.mean()
    correlations = (y - path @ X.T) @ X / n
    violations = np.where(
        path == 0, abs(correlations) - alphas[:, None], abs(correlations - alphas[:, None] * np.sign(path))
    )
    assert (violations <= 1e-10 * abs(X).max(axis=0) + 1e-14 * 10**decades).all()


def test_ridge_matches_exact_arithmetic_in_mixed_units():
    X, y = simulate_data(15, 4)
    X = X * [1e-9, 1e12, 1, 1e-3] + [0, 1.7e18, 0, 0]
    model = Ridge().fit(X, y)
    with mpmath.workdps(120):
        A = mpmath.matrix(np.column_stack([np.ones(15), X]).tolist())
        for alpha in model.alphas_[::40]:
            exact = mpmath.lu_solve(A.T * A + mpmath.diag([0] + [alpha] * 4), A.T * mpmath.matrix(y))
            assert_allclose(model.compute_path([alpha])[0], [float(b) for b in exact][1:], rtol=1e-9)


@parametrize_models
def test_cross_validation_finds_a_small_unit_beside_a_timestamp(model_class):
    X, y = simulate_data(200, 2)
    shifted = np.column_stack([1.7e18 + 1e15 * np.arange(200), X * 1e-3])
    assert model_class().fit(shifted, y).score(shifted, y) > LinearRegression().fit(X, y).score(X, y) - 0.01


@parametrize_models
def test_zero_alpha_is_least_squares_with_collinear_timestamps(model_class):
    X, y = simulate_data(30, 2)
    seconds = 1.7e9 + 1000 * X[:, 0]
    collinear = np.column_stack([seconds, seconds / 3600, X[:, 1], np.full(30, 0.1)])
    model = model_class(0).fit(collinear, y)
    assert_allclose(model.predict(collinear), LinearRegression().fit(X, y).predict(X), atol=1e-7)
    assert model.coef_[-1] == 0


@parametrize_models
def test_standardize_matches_a_scaling_pipeline(model_class):
    expected = make_pipeline(StandardScaler(), model_class(0.3)).fit(AUTO_X, MPG).predict(AUTO_X)
    assert_allclose(model_class(0.3, standardize=True).fit(AUTO_X, MPG).predict(AUTO_X), expected)


def test_lasso_grid_starts_where_every_slope_is_zero():
    path = Lasso(1).fit(AUTO_X, MPG).compute_path()
    assert_allclose(path[0], 0, atol=1e-17)
    assert np.count_nonzero(path[1]) == 1


@parametrize_models
def test_models_dummy_code_frames_and_pickle(model_class):
    frame = AUTO[["weight"]].assign(origin=AUTO["origin"].astype("category"))
    model, dummies = model_class().fit(frame, MPG), pd.get_dummies(frame, drop_first=True)
    assert model.coef_names_ == ["weight", "origin[2]", "origin[3]"]
    assert_allclose(pickle.loads(pickle.dumps(model)).coef_, model_class().fit(dummies, MPG).coef_)


@parametrize_models
def test_constant_data_give_the_mean(model_class):
    assert_array_equal(model_class().fit(AUTO_X[:9], np.full(9, 0.1)).predict(AUTO_X[:2]), 0.1)
    assert_allclose(model_class().fit(np.full((4, 2), 0.1), [1, 2, 3, 6]).predict([[5, 5]]), 3)


@parametrize_models
def test_invalid_arguments_are_named(model_class):
    for name, value in [("alpha", -1), ("alpha", "1"), ("cv", 1), ("cv", "ten"), ("standardize", "yes")]:
        with pytest.raises(ValueError, match=name):
            model_class(**{name: value}).fit(AUTO_X, MPG)
    with pytest.raises(ValueError, match="alphas must be non-negative"):
        model_class(1).fit(AUTO_X, MPG).compute_path([1, -1])
