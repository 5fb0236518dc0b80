import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from docs.listings.least_squares import LeastSquares
from statlearn_ref import LinearRegression

SIX = np.arange(6.0)


def draw_sample(n=30, p=3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    return X, 1 + X @ np.arange(p) + rng.normal(size=n)


def solve_exactly(X, y, weights=None):
    """Return the solution of the normal equations, computed in rational arithmetic."""
    rational = np.vectorize(Fraction, otypes=[object])
    design = rational(np.column_stack([np.ones(len(X)), X]))
    weighted = design.T * (1 if weights is None else rational(weights))
    return np.array(sympy.Matrix(weighted @ design).LUsolve(sympy.Matrix(weighted @ rational(y))), float)[
        :, 0
    ]


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("n", [12, 5000])
def test_inference_matches_textbook_formulas(n, fit_intercept):
    X, y = draw_sample(n)
    w = np.random.default_rng(1).choice([0.5, 1, 4], n)
    design = np.column_stack([np.ones(n), X]) if fit_intercept else X
    inverse = np.linalg.inv(design.T * w @ design)
    beta = inverse @ (design.T * w) @ y
    df, rss = n - len(beta), w @ (y - design @ beta) ** 2
    tss = w @ (y - fit_intercept * np.average(y, weights=w)) ** 2
    errors, f = np.sqrt(np.diag(inverse) * rss / df), (tss - rss) / 3 / (rss / df)

    # A row of weight 0 changes nothing, the degrees of freedom included.
    model = LinearRegression(fit_intercept).fit([*X, [1e30] * 3], [*y, -1e30], [*w, 0])
    assert (model.rank_, model.df_residual_) == (len(beta), df)
    assert_allclose(model.params_, beta, rtol=1e-10)
    assert_allclose([model.intercept_, *model.coef_], [fit_intercept * beta[0], *beta[-3:]], rtol=1e-10)
    assert_allclose(model.covariance_, inverse * rss / df, rtol=1e-10)
    assert_allclose(model.p_values_, 2 * stats.t.sf(abs(beta / errors), df))
    assert_allclose(model.confidence_intervals(0.9).T, stats.t.interval(0.9, df, beta, errors))
    assert_allclose([model.rss_, model.r_squared_, model.f_statistic_], [rss, 1 - rss / tss, f])
    assert_allclose(model.adjusted_r_squared_, 1 - rss / df / (tss / (n - fit_intercept)))
    assert_allclose(model.f_p_value_, stats.f.sf(f, 3, df))
    factor = np.diag(design[:5] @ inverse @ design[:5].T)
    for kind, extra in ("confidence", 0), ("prediction", 1):
        expected = stats.t.interval(0.95, df, design[:5] @ beta, np.sqrt((factor + extra) * rss / df))
        assert_allclose(model.predict_interval(X[:5], kind=kind).T, expected)


@pytest.mark.parametrize("scale", [1e7, 1e-12, 1e200, 1e-200])
def test_fit_is_invariant_to_column_scale(scale):
    X, y = np.array([[1, 0], [2, 1], [3, 1], [4, 0]]) * [scale, 1], [0, 1, 1, 0]
    assert LinearRegression().fit(X, y).score(X, y) == pytest.approx(1, abs=1e-14)
    X, y = draw_sample()
    plain, scaled = (LinearRegression().fit(X * [unit, 1, 1], y * unit) for unit in (1, scale))
    assert_allclose(
        [*scaled.t_values_, scaled.f_statistic_], [*plain.t_values_, plain.f_statistic_], rtol=1e-12
    )


@pytest.mark.parametrize("start", [1.7e9, 1.7e9 + 0.25, 1.7e12, 1.7e15, 2.0**52])
def test_fit_is_accurate_on_timestamps(start):
    x = np.array([0, 1, 2, 3, 4, 5, 7.0])[:, None]
    model = LinearRegression().fit(start + x, x[:, 0])
    assert model.coef_ == pytest.approx(1, rel=1e-14)
    assert_allclose(model.predict(start + x), x[:, 0], atol=1e-14)
    y = [0, 2, 1, 5, 3, 4, 9]
    far, near = LinearRegression().fit(start + x, y), LinearRegression().fit(x, y)
    assert_allclose(far.predict_interval(start + x), near.predict_interval(x), rtol=1e-12)


def test_fit_meets_the_perturbation_bound_on_a_raw_polynomial():
    x = np.linspace(3, 9, 40)
    X, y = x[:, None] ** np.arange(1, 11), np.sin(x) + np.cos(50 * x) / 100
    model = LinearRegression().fit(X, y)
    assert model.rank_ == 11
    exact, scales = solve_exactly(X, y)[1:], X.std(axis=0)
    # Wedin's bound on how far the solution moves when each entry of X is rounded once.
    largest, *_, smallest = np.linalg.svd(X / scales, compute_uv=False)
    size, residual = np.linalg.norm(exact * scales), math.sqrt(model.rss_)
    tolerance = np.finfo(float).eps * largest / smallest * (size + residual / smallest)
    assert np.linalg.norm((model.coef_ - exact) * scales) < tolerance < 1e-4 * size


def test_fit_is_accurate_with_disparate_weights():
    X, y = draw_sample(12)
    weights = np.ones(12)
    weights[[4, 9]] = 1e16
    assert_allclose(LinearRegression().fit(X, y, weights).params_, solve_exactly(X, y, weights), rtol=1e-9)


@pytest.mark.parametrize("n", [10, 20_000])
@pytest.mark.parametrize(
    ("copy", "intercept_is_known"),
    [
        (lambda x: 2 * x, True),
        (lambda x: x / 3e9, True),
        (lambda x: x + 273.15, False),
        (lambda x: x / 7 + 1.7e9, False),
    ],
)
def test_collinear_columns_have_nan_standard_errors(n, copy, intercept_is_known):
    X, y = draw_sample(n, 2)
    wide = np.column_stack([X, copy(X[:, 1])])
    model, reduced = LinearRegression().fit(wide, y), LinearRegression().fit(X, y)
    assert (model.rank_, model.df_residual_) == (3, n - 3)
    assert np.isnan(model.standard_errors_).tolist() == [not intercept_is_known, False, True, True]
    assert_array_equal(np.isnan(model.p_values_), np.isnan(model.standard_errors_))
    assert model.standard_errors_[1] == pytest.approx(reduced.standard_errors_[1])
    assert_allclose(model.predict_interval(wide), reduced.predict_interval(X), atol=1e-5)
    assert np.isnan(model.predict_interval([[0, 1, copy(2)]])).all()
    assert model.summary().endswith("x1, x2")


def test_full_dummy_set_is_not_estimable():
    X, y = draw_sample(9000, 1)
    model = LinearRegression().fit(np.column_stack([X, np.eye(3)[np.arange(9000) // 3000]]), y)
    assert np.isnan(model.standard_errors_).tolist() == [True, False, True, True, True]


@pytest.mark.parametrize("column", [[0] * 6, [0.1] * 6, [1.7e9] * 6, [0.3, 0.1 + 0.2] * 3])
def test_constant_column_has_zero_slope(column):
    X, y = np.column_stack([SIX, column]), [0, 1, 0, 2, 1, 3]
    model = LinearRegression().fit(X, y)
    assert_allclose(model.params_, [-1 / 21, 17 / 35, 0], rtol=1e-13)
    assert np.isnan(model.standard_errors_).tolist() == [column[0] != 0, False, True]
    assert np.isfinite(model.predict_interval(X)).all()


@pytest.mark.parametrize(("n", "p"), [(1, 1), (2, 1), (4, 3), (5, 40)])
def test_interpolating_fit_has_nan_standard_errors(n, p):
    X, y = draw_sample(n, p)
    model = LinearRegression().fit(X, y)
    assert_allclose(model.predict(X), y)
    assert_allclose(model.variance_factor(X), 1)
    assert np.isnan([*model.standard_errors_, model.f_p_value_, model.adjusted_r_squared_]).all()
    assert "undefined on 0 degrees" in model.summary()


def test_r_squared_is_nan_for_a_constant_response():
    model = LinearRegression().fit([[0], [1], [3]], [0.1] * 3)
    assert model.params_.tolist() == [0.1, 0]
    assert math.isnan(model.r_squared_)
    assert math.isnan(model.f_statistic_)
    assert math.isnan(model.score([[0], [1], [3]], [0.1] * 3))


def test_summary_names_columns_and_escapes_control_codes():
    X = pd.DataFrame({"dose": [0, 1, 2, 3, 4], "\x1b[2J": [1, 0, 0, 0, 1]})
    text = repr(LinearRegression().fit(X, [1, 3, 4, 8, 9]).summary())
    assert text.splitlines()[2].split()[:2] == ["dose", "2.1"]
    assert "\x1b" not in text


def test_invalid_parameters_are_named():
    X, y = draw_sample()
    with pytest.raises(ValueError, match="fit_intercept='no'"):
        LinearRegression("no").fit(X, y)
    with pytest.raises(ValueError, match="level=95"):
        LinearRegression().fit(X, y).confidence_intervals(95)
    with pytest.raises(ValueError, match="kind='mean'"):
        LinearRegression().fit(X, y).predict_interval(X, kind="mean")


def test_fit_rejects_extreme_weights_only_if_rank_depends_on_them():
    X = np.array([[0, 0], [1, 1], [2, 0], [3, 5], [4, 1]])
    y = 1 + X @ [2, -3]
    with pytest.raises(ValueError, match=r"sample_weight reaches 1e\+30"):
        LinearRegression().fit(X, y, sample_weight=[1e30, 1e30, 1, 1, 1])
    for weights in ([1e30, 1e30, 1e30, 1, 1], [1e30, 1, 1, 1, 1], [1, 1, 1, 1, 1e-300]):
        np.testing.assert_allclose(LinearRegression().fit(X, y, sample_weight=weights).coef_, [2, -3])


@given(st.data(), st.integers(1, 25), st.integers(1, 5))
def test_fitted_values_match_the_listing(data, n, p):
    X = data.draw(arrays(int, (n, p), elements=st.integers(-20, 20))) / 4
    y = data.draw(arrays(float, n, elements=st.floats(-100, 100)))
    model, listing = LinearRegression().fit(X, y), LeastSquares().fit(X, y)
    assert_allclose(model.predict(X), listing.predict(X), atol=1e-8)
    if model.rank_ == p + 1:
        assert_allclose(model.params_, listing.beta, rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize("weights", [None, 1 + np.arange(30) % 4])
@pytest.mark.parametrize(
    "constant",
    [np.ones(30), np.full(30, -0.1), np.eye(3)[np.arange(30) % 3], np.ones((30, 2))],
    ids=["ones", "scaled", "dummies", "duplicated"],
)
def test_fit_statistics_are_centered_if_the_columns_span_a_constant(constant, weights):
    X, y = draw_sample()
    X = np.column_stack([X[:, 0], constant, X[:, 1:]])
    implicit, explicit = (LinearRegression(flag).fit(X, y + 50, weights) for flag in (False, True))
    for name in "r_squared_", "adjusted_r_squared_", "f_statistic_", "f_p_value_":
        assert getattr(implicit, name) == pytest.approx(getattr(explicit, name), rel=1e-9)
    assert math.isnan(LinearRegression(False).fit(X, np.full(30, 0.1)).r_squared_)


def test_fit_statistics_are_uncentered_for_a_nearly_constant_column():
    x, y = 1.7e9 + SIX[:, None], 10 + SIX % 2
    model = LinearRegression(False).fit(x, y)
    assert model.r_squared_ == pytest.approx(1 - model.rss_ / (y @ y))
