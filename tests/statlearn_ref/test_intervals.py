"""Inference for splines and additive models, against dense formulas, least squares and simulation."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit

from statlearn_ref import AdditiveClassifier, AdditiveRegressor, LinearRegression, SmoothingSpline


def build_frame(row_count, seed=0):
    rng = np.random.default_rng(seed)
    a = rng.uniform(size=row_count)
    b = 0.4 * a + 0.6 * rng.uniform(size=row_count)
    return pd.DataFrame({"a": a, "b": b, "g": rng.choice(list("pqr"), row_count)}), rng


def compute_truth(X):
    return np.sin(6 * X.a) + 3 * (X.b - 0.5) ** 2 + 0.5 * (X.g == "q")


def compute_coverage(limits, values):
    return np.mean((limits[:, 0] <= values) & (values <= limits[:, 1]))


def read_p_values(model):
    rows = [line.split() for line in model.summary().splitlines()[1 : 1 + model.n_features_in_]]
    return {row[0]: float(row[-1].replace("undefined", "nan")) for row in rows}


@pytest.mark.parametrize("kind", ["prediction", "confidence"])
@pytest.mark.parametrize("m", [1, 2, 3])
@pytest.mark.parametrize("weight_spread", [1, 12])
def test_spline_interval_at_infinite_lam_equals_least_squares(m, kind, weight_spread):
    rng = np.random.default_rng(m)
    x, y, x_new = rng.integers(20, size=40) * 3.0, rng.normal(size=40), np.array([-30, 3, 3, 10.5, 200])
    w = np.exp(weight_spread * rng.normal(size=40) / 3)
    line = LinearRegression(fit_intercept=False).fit(np.vander(x, m), y, w)
    limits = SmoothingSpline(m, lam=np.inf).fit(x, y, w).predict_interval(x_new, 0.9, kind)
    assert_allclose(limits, line.predict_interval(np.vander(x_new, m), 0.9, kind), rtol=1e-7)


@pytest.mark.parametrize("m", [1, 2, 3])
@pytest.mark.parametrize("max_weight", [1, 1e12])
def test_spline_variance_equals_influence_of_added_row(m, max_weight):
    """A row of weight w at x has leverage w v / (1 + w v), where v is the variance factor without it."""
    rng = np.random.default_rng(0)
    x, y, w = rng.uniform(0, 7, 30).round(1), rng.normal(size=30), rng.uniform(1, 5, 30)
    w[0] *= max_weight
    model, x_new = SmoothingSpline(m, lam=0.3).fit(x, y, w), np.array([-1, x[3], 2.345, 9])
    half_widths = np.diff(model.predict_interval(x_new, kind="confidence")).ravel() / 2
    factors = (half_widths / stats.t.ppf(0.975, model.df_residual_) / model.residual_standard_error_) ** 2
    leverages = [SmoothingSpline(m, lam=0.3).fit([*x, t], [*y, 0], [*w, 1]).leverage_[-1] for t in x_new]
    assert_allclose(factors / (1 + factors), leverages, rtol=1e-7)


def test_spline_interval_for_m0_equals_dense_formula():
    x, y, x_new = np.array([0, 1, 3, 3.5, 6]), np.array([1, 3, 2, 5, 4]), np.array([-1, 0, 0.3, 3.2, 6, 7])
    h = np.diff(x)
    penalty = np.diag(np.append(h, 0) + np.append(0, h)) / 3 + np.diag(h, 1) / 6 + np.diag(h, -1) / 6
    V = np.linalg.inv(np.eye(5) + 0.7 * penalty)
    B = np.array([np.interp(x_new, x, unit, 0, 0) for unit in np.eye(5)]).T
    df = 5 - V.trace()
    half_widths = stats.t.ppf(0.975, df) * np.sqrt(((y - V @ y) ** 2).sum() / df * np.diag(B @ V @ B.T))
    limits = SmoothingSpline(0, lam=0.7).fit(x, y).predict_interval(x_new, kind="confidence")
    assert_allclose(limits, (B @ V @ y)[:, None] + half_widths[:, None] * [-1, 1])


def test_spline_interval_without_penalty_is_bounded_only_at_knots():
    limits = SmoothingSpline(lam=0).fit([0, 0, 1, 1, 2, 2], [0, 2, 1, 3, 0, 2]).predict_interval([1, 1.5])
    assert_allclose(limits, [2 + stats.t.ppf([0.025, 0.975], 3) * np.sqrt(2 * 1.5), [-np.inf, np.inf]])
    assert np.isnan(SmoothingSpline(lam=0).fit([0, 1, 2], [0, 2, 1]).predict_interval([1])).all()


@pytest.mark.parametrize("model", [SmoothingSpline(), AdditiveRegressor()], ids=["spline", "additive"])
def test_intervals_cover_at_nominal_level(model):
    coverages = []
    for seed in range(100):
        frame, rng = build_frame(300, seed)
        is_spline = isinstance(model, SmoothingSpline)
        X, truth = (frame[["a"]], np.sin(6 * frame.a)) if is_spline else (frame, compute_truth(frame))
        y = truth + 0.4 * rng.normal(size=300)
        model.fit(X[:150], y[:150])
        confidence, prediction = (
            model.predict_interval(X[150:], 0.9, k) for k in ("confidence", "prediction")
        )
        coverages.append([compute_coverage(confidence, truth[150:]), compute_coverage(prediction, y[150:])])
    confidence, prediction = np.mean(coverages, axis=0)
    assert 0.87 < confidence < 0.95
    assert 0.885 < prediction < 0.915


def test_classifier_intervals_cover_at_nominal_level():
    coverages = []
    for seed in range(60):
        X, rng = build_frame(600, seed)
        probabilities = expit(compute_truth(X))
        model = AdditiveClassifier().fit(X, rng.random(600) < probabilities)
        term = np.sin(6 * X.a) - np.sin(6 * X.a).mean()
        limits, term_limits = model.predict_interval(X, 0.9), model.term_interval("a", X.a, 0.9)
        coverages.append([compute_coverage(limits, probabilities), compute_coverage(term_limits, term)])
    assert_allclose(np.mean(coverages, axis=0), 0.9, atol=0.05)


@pytest.mark.parametrize("kind", ["prediction", "confidence"])
@pytest.mark.parametrize("options", [{"linear": ["a", "b"]}, {"lam": np.inf, "max_knots": None}])
def test_additive_linear_terms_equal_least_squares(kind, options):
    (X, rng), X_new = build_frame(60), build_frame(9, 1)[0].assign(a=lambda frame: 5 * frame.a - 2)
    y, w = 1000 * (X.a + rng.normal(size=60)), rng.uniform(0, 50, 60) * (np.arange(60) > 2)
    model, line = AdditiveRegressor(**options).fit(X, y, w), LinearRegression().fit(X, y, w)
    assert_allclose(
        model.predict_interval(X_new, 0.8, kind), line.predict_interval(X_new, 0.8, kind), rtol=1e-7
    )
    F = (LinearRegression().fit(X[["a", "b"]], y, w).rss_ / line.rss_ - 1) * line.df_residual_ / 2
    expected = [*line.p_values_[1:3], stats.f.sf(F, 2, line.df_residual_)]
    assert_allclose(list(read_p_values(model).values()), expected, rtol=1e-4)
    slope_limits = model.term_interval("a", [np.average(X.a, weights=w) + 1])
    assert_allclose(slope_limits, line.confidence_intervals()[[1]], rtol=1e-7)


def test_classifier_linear_terms_equal_statsmodels():
    X, rng = build_frame(200)
    X, y = X[["a", "b"]], rng.random(200) < expit(3 * X.a - 2)
    model = AdditiveClassifier(lam=np.inf).fit(X, y)
    expected = sm.GLM(y.astype(float), sm.add_constant(X), sm.families.Binomial()).fit()
    assert_allclose(model.predict_interval(X), expected.get_prediction().conf_int(), rtol=1e-4)
    assert_allclose(list(read_p_values(model).values()), expected.pvalues[1:], rtol=1e-3)
    assert model.deviance_ == pytest.approx(expected.deviance)
    assert_allclose(model.term_interval("a", [X.a.mean() + 1])[0], expected.conf_int().loc["a"], rtol=1e-4)


@pytest.mark.parametrize(("row_count", "df"), [(40, 6), (900, 6), (900, 250)])
def test_additive_interval_of_one_column_equals_spline(row_count, df):
    X, rng = build_frame(row_count)
    X, y, w = X[["a"]], rng.normal(size=row_count), rng.uniform(1, 9, row_count)
    spline = SmoothingSpline(df=df).fit(X, y, w)
    model = pickle.loads(pickle.dumps(AdditiveRegressor(lam=spline.lam_, max_knots=None).fit(X, y, w)))
    expected = spline.predict_interval(X, kind="confidence")
    assert_allclose(model.predict_interval(X, kind="confidence"), expected, atol=1e-6)
    assert np.isnan(read_p_values(model)["a"]) == (df > 100)


def test_full_rank_intervals_approximate_dense_intervals():
    X, rng = build_frame(400)
    y, options = compute_truth(X) + rng.normal(size=400), {"df": [60, 8, None], "tol": 1e-12}
    full_rank, dense = (AdditiveRegressor(max_knots=k, **options).fit(X, y) for k in (None, 400))
    for compute_limits in (
        lambda m: m.predict_interval(X, kind="confidence"),
        lambda m: m.term_interval(0, X.a),
    ):
        assert_allclose(np.diff(compute_limits(full_rank)), np.diff(compute_limits(dense)), rtol=0.02)


def test_summary_test_of_null_spline_term_has_nominal_size():
    p_values = []
    for seed in range(200):
        X, rng = build_frame(100, seed)
        model = AdditiveRegressor().fit(X[["a", "b"]], np.sin(6 * X.a) + 0.5 * rng.normal(size=100))
        p_values.append(list(read_p_values(model).values()))
    power, size = np.mean(np.less(p_values, 0.05), axis=0)
    assert power == 1
    assert 0.02 < size < 0.1


def test_additive_duplicate_column_has_no_term_interval():
    X, rng = build_frame(80)
    X, y = X.assign(copy=2 * X.a, constant=1.0), rng.normal(size=80)
    model = AdditiveRegressor(lam=np.inf).fit(X, y)
    assert np.isnan(model.term_interval("copy", [0.1])).all()
    assert [name for name, p in read_p_values(model).items() if np.isnan(p)] == ["a", "copy", "constant"]
    assert_allclose(model.predict_interval(X), LinearRegression().fit(X, y).predict_interval(X))
    assert_allclose(model.term_interval("constant", [1]), 0)


def test_additive_interval_without_terms_equals_interval_of_mean():
    X, y, w = np.ones((4, 1)), [1, 2, 4, 8], [1, 2, 3, 4]
    model = AdditiveRegressor().fit(X, y, w)
    assert_allclose(model.predict_interval(X), LinearRegression().fit(X, y, w).predict_interval(X))
    assert "constant" in model.summary()


def test_spline_summary_reports_fit():
    summary = SmoothingSpline(lam=np.inf).fit([0, 1, 2, 3], [1, 3, 4, 8]).summary()
    assert "4 rows, 4 knots" in summary
    assert "Residual standard error 0.94868 on 2 degrees of freedom" in summary


@pytest.mark.parametrize("model", [SmoothingSpline(), AdditiveRegressor()])
@pytest.mark.parametrize(("options", "message"), [({"level": 95}, "level=95"), ({"kind": "x"}, "kind='x'")])
def test_predict_interval_rejects_invalid_option(model, options, message):
    with pytest.raises(ValueError, match=message):
        model.fit([[0], [1], [2], [3]], [1, 3, 4, 8]).predict_interval([[1]], **options)


@pytest.mark.parametrize("model", [AdditiveRegressor, AdditiveClassifier])
def test_additive_progress_prints_step_count(model, capsys):
    X, rng = build_frame(100)
    y = rng.integers(2, size=100)
    expected = model().fit(X, y).predict_terms(X)
    assert capsys.readouterr().err == ""
    assert_allclose(pickle.loads(pickle.dumps(model(progress=True).fit(X, y))).predict_terms(X), expected)
    error_text = capsys.readouterr().err
    assert "Fitting: step" in error_text and "step 0" not in error_text
