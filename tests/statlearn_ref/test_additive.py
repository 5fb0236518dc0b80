import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

from docs.listings.additive import Additive
from statlearn_ref import AdditiveClassifier, AdditiveRegressor, SmoothingSpline
from statlearn_ref._additive import knot_selection

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

AIR = json.loads((Path(__file__).parent / "data" / "gam_airquality.json").read_text())


@pytest.fixture(params=["reduced rank", "full rank"])
def each_solver(request, monkeypatch):
    """With `max_knots=None`, run the test on the dense solver and on the O(n) solver for large data."""
    if request.param == "full rank":
        monkeypatch.setattr(knot_selection, "MAX_DENSE_KNOTS", 0)


def make_sample(n, shared=0.5, seed=0):
    rng = np.random.default_rng(seed)
    X = shared * rng.random((n, 1)) + (1 - shared) * rng.random((n, 3))
    truth = 2 * np.sin(7 * X[:, 0]) + 2 * X[:, 1] - 1
    return X, truth, truth + 0.3 * rng.normal(size=n), rng.random(n) < expit(truth), rng.uniform(0.5, 2, n)


def fit_unconverged(model, *data):
    with pytest.warns(ConvergenceWarning, match=f"did not converge in max_iter={model.max_iter}"):
        model.fit(*data)
    assert not model.converged_
    return model


@pytest.mark.parametrize("case", AIR["cases"], ids=lambda case: str(case["df"]))
def test_regressor_matches_mgcv_on_airquality(case, each_solver):
    options = {"df": case["df"]} if case["df"] else {"lam": case["lam"]}
    model = AdditiveRegressor(max_knots=None, **options).fit(AIR["X"], AIR["y"])
    assert_allclose(model.lam_, case["lam"], rtol=1e-9)
    assert_allclose(model.df_, case["df"] or model.df_, rtol=1e-9)
    assert model.intercept_ == pytest.approx(case["intercept"], abs=1e-10)
    assert_allclose(model.predict_terms(AIR["X"]), case["terms"], rtol=0, atol=1e-8)
    assert_allclose(model.predict(AIR["X_new"]), case["link_new"], rtol=0, atol=1e-8)
    assert model.criterion_path_[-1] == pytest.approx(case["deviance"] + model.lam_ @ model.roughness_)


@pytest.mark.parametrize("lam", [1e-9, 1e-3, 1e18, np.inf])
@pytest.mark.parametrize("design", ["plain", "close", "skewed", "timestamps"])
def test_regressor_on_one_column_equals_smoothing_spline(lam, design, each_solver):
    X, _, y, _, w = make_sample(60)
    x = np.sort(X[:, 0])
    if design == "close":
        x[1::10], x[2::30] = x[::10] + 1e-9, x[::30] + 2e-9
    x = {"skewed": x**8, "timestamps": 1.7e9 + x}.get(design, x)
    model = AdditiveRegressor(lam, max_knots=None).fit(x[:, None], y, w)
    spline = SmoothingSpline(lam=lam).fit(x, y, w)
    assert_allclose(model.predict(x[:, None]), spline.predict(x), rtol=0, atol=1e-8)
    beyond = np.array([x[0] - 1, x[-1] + 1])
    assert_allclose(model.predict(beyond[:, None]), spline.predict(beyond), rtol=1e-7)
    assert model.df_[0] == pytest.approx(spline.df_ - 1)


def test_reduced_rank_fit_matches_cardinal_spline_solve():
    X, _, y, _, w = make_sample(5 * 41 + 1)
    lam, blocks, penalty = [1e-4, 1e-2, 1], [], np.zeros((18, 18))
    for j, x in enumerate(X.T):
        knots = np.sort(x)[::41]
        cardinal = CubicSpline(knots, np.eye(6), bc_type="natural")
        for points, simpson_weight in ((knots[:-1], 1), (knots[:-1] + np.diff(knots) / 2, 4), (knots[1:], 1)):
            curvature = cardinal(points, 2)  # Simpson's rule is exact for a parabola.
            penalty[6 * j : 6 * j + 6, 6 * j : 6 * j + 6] += (
                lam[j] * simpson_weight / 6 * curvature.T * np.diff(knots) @ curvature
            )
        blocks.append(cardinal(x))
    N = np.hstack(blocks)
    expected = N @ np.linalg.lstsq(N.T * w @ N + penalty, N.T @ (w * y), rcond=1e-12)[0]
    model = AdditiveRegressor(lam, max_knots=6).fit(X, y, w)
    assert_allclose(model.predict(X), expected, atol=1e-9)
    assert_allclose(w @ model.predict_terms(X), 0, atol=1e-10)
    assert model.intercept_ == pytest.approx(np.average(y, weights=w))


def test_early_sweeps_match_textbook_backfitting(each_solver):
    X, _, y, _, w = make_sample(40)
    curves = np.zeros(X.shape)
    for sweeps in (1, 2, 3):
        for j, x in enumerate(X.T):
            partial = y - np.average(y, weights=w) - np.delete(curves, j, axis=1).sum(axis=1)
            curves[:, j] = SmoothingSpline(lam=0.01).fit(x, partial, w).predict(x)
        model = fit_unconverged(AdditiveRegressor(0.01, max_knots=None, max_iter=sweeps), X, y, w)
        assert_allclose(model.predict_terms(X), curves, atol=1e-10)
        assert_allclose(model.term_curve(1, X[:, 1]), curves[:, 1], atol=1e-10)
        criterion = w @ (y - model.predict(X)) ** 2 + 0.01 * model.roughness_.sum()
        assert (model.n_iter_, model.criterion_path_[-1]) == (sweeps, pytest.approx(criterion))


@pytest.mark.parametrize("shared", [0.9, 0.999, 1])
def test_backfitting_converges_under_concurvity(shared, each_solver):
    X, _, y, _, _ = make_sample(80, shared)
    model = AdditiveRegressor(1e-3, max_knots=None).fit(X, y)
    assert model.converged_ and np.diff(model.criterion_path_).max() < 1e-10
    for x, term in zip(X.T, model.predict_terms(X).T, strict=True):
        smoothed = SmoothingSpline(lam=1e-3).fit(x, y - model.predict(X) + term).predict(x)
        assert_allclose(smoothed, term, atol=1e-8)


def test_linear_and_categorical_terms_are_least_squares(each_solver):
    X, _, y, _, w = make_sample(90)
    group = np.array(["north", "south", "east"])[np.arange(90) % 3]
    frame = pd.DataFrame({"a": X[:, 0] * 1e7, "b": X[:, 1], "group": group, "same": 4.0})
    y = y + (group == "east")
    design = np.column_stack([X[:, :2], group[:, None] == np.unique(group)])
    expected = design @ np.linalg.lstsq(design * w[:, None] ** 0.5, y * w**0.5)[0]
    for data, options in [
        (frame, {"linear": ["a", "b"], "categorical": "group"}),
        (frame.astype({"group": "category"}), {"df": 1}),
        (frame.to_numpy().tolist(), {"lam": np.inf, "categorical": [2]}),
    ]:
        model = AdditiveRegressor(max_knots=None, **options).fit(data, y, w)
        assert_allclose(pickle.loads(pickle.dumps(model)).predict(data), expected, atol=1e-8)
        assert_allclose(model.df_, [1, 1, 2, 0], atol=1e-9)
    assert_allclose(model.term_curve(2, group), model.predict_terms(data)[:, 2])
    with pytest.raises(ValueError, match="Column 2 of X has the level 'west', which fit did not see"):
        model.predict([[0, 0, "west", 4]])


@pytest.mark.parametrize("max_knots", ["auto", 20, None])
def test_reml_recovers_terms_in_any_units(max_knots):
    X, truth, y, _, _ = make_sample(1000)
    model = AdditiveRegressor(max_knots=max_knots).fit(X, y)
    assert np.mean((model.predict(X) - truth) ** 2) < 0.003
    assert model.df_[0] > 7 and model.df_[1:].max() < 3
    other = X * [1e-9, 1e9, 1] + [0, 0, 1e3]
    rescaled = AdditiveRegressor(max_knots=max_knots).fit(other, y * 1e-100, np.full(1000, 1e-5))
    assert_allclose(rescaled.predict(other) * 1e100, model.predict(X), atol=1e-6)


def test_reml_lam_matches_mgcv():
    """mgcv 1.8-41: gam(s(bs="cr", knots = every distinct x), method="REML", scalePenalty=FALSE)$sp."""
    model = AdditiveRegressor(max_knots=None).fit(AIR["X"], AIR["y"])
    assert_allclose(model.lam_, [59.5765, 660.718], rtol=1e-3)


def make_wave(n, cycle_count, noise_sd, column_count=1):
    rng = np.random.default_rng(n)
    X = rng.random((n, column_count))
    truth = np.sin(2 * np.pi * cycle_count * X[:, 0]) + (X[:, 1:] ** 2).sum(axis=1)
    return X, truth, truth + noise_sd * rng.normal(size=n)


@pytest.mark.parametrize("n", [600, 601])
def test_full_rank_fit_has_no_discontinuity_in_row_count(n):
    X, _, y = make_wave(n, 30, 0.03)
    assert AdditiveRegressor(max_knots=None).fit(X, y).score(X, y) > 0.998


@pytest.mark.parametrize(
    "data, options",
    [
        ((300, 8, 0.05), {}),
        ((300, 8, 0.05), {"df": 50}),
        ((300, 8, 0.05), {"lam": 1e-6}),
        ((1000, 20, 0.1, 3), {}),
        ((2500, 120, 0.08, 2), {}),
        ((2500, 120, 0.08), {"max_knots": None}),
    ],
)
def test_basis_does_not_limit_regressor(data, options):
    X, truth, y = make_wave(*data)
    assert np.std(AdditiveRegressor(**options).fit(X, y).predict(X) - truth) < 0.05


@pytest.mark.parametrize("max_knots", ["auto", None])
def test_basis_does_not_limit_classifier(max_knots):
    X, truth, _ = make_wave(3000, 30, 0, column_count=2)
    y = np.random.default_rng(0).random(3000) < expit(3 * truth)
    probabilities = AdditiveClassifier(max_knots=max_knots).fit(X, y).predict_proba(X)[:, 1]
    assert np.std(probabilities - expit(3 * truth)) < 0.1


def test_basis_does_not_grow_to_interpolate_duplicate_rows():
    X, _, y = make_wave(300, 1, 0.3, column_count=3)
    for seed in range(10):
        rows = np.random.default_rng(seed).integers(300, size=300)
        assert AdditiveRegressor().fit(X[rows].round(3), y[rows]).df_.max() < 20


def test_regressor_converges_on_noise_free_waves():
    X = np.random.default_rng(0).random((1500, 3))
    y = np.sin(60 * X[:, 0]) + np.sin(80 * X[:, 1]) / 5 + X[:, 2] ** 2
    model = AdditiveRegressor().fit(X, y)
    assert model.converged_ and np.std(model.predict(X) - y) < 1e-3


def test_regressor_with_given_lam_is_linear_in_y():
    X, truth, y = make_wave(300, 8, 1)
    signal, noise, total = (AdditiveRegressor(1e-6).fit(X, v).predict(X) for v in (truth, y - truth, y))
    assert_allclose(signal + noise, total, atol=1e-9)


def test_unpenalized_term_is_regression_spline_on_20_knots():
    X, _, y = make_wave(300, 1, 0.3)
    assert AdditiveRegressor(0).fit(X, y).df_[0] == 19


def list_rows(response):
    rows = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9), response), min_size=8, max_size=25)
    return rows.map(lambda rows: np.array(rows, dtype=float)).filter(is_identifiable)


def is_identifiable(table):
    return min(len(set(x)) for x in table.T[:2]) > 2 and abs(np.corrcoef(table.T[:2])[0, 1]) < 0.9


def fit_listing(X, y, lam):
    listing = Additive(lam)
    listing.tol, listing.max_sweeps = 1e-11, 2000
    return listing.fit(X, y)


@settings(deadline=None, max_examples=50)
@given(table=list_rows(st.integers(-100, 100)), lam=st.floats(0.5, 1e3))
def test_regressor_matches_listing(table, lam):
    X, y, queries = table[:, :2], table[:, 2], np.linspace([-2, 11], [11, -2], 9)
    expected = fit_listing(X, y, lam).predict(queries)
    assert_allclose(AdditiveRegressor(lam).fit(X, y).predict(queries), expected, rtol=0, atol=1e-5)


@settings(deadline=None, max_examples=50)
@given(table=list_rows(st.integers(1, 3)), lam=st.floats(0.5, 1e3))
def test_classifier_is_fixed_point_of_listing(table, lam):
    """The gradient of the penalised deviance is 0 if and only if η is the smooth of η + y − p."""
    X, y = table[:, :2], table[:, 2] / 4  # Each row occurs with both labels, so the classes cannot separate.
    model = AdditiveClassifier(lam).fit(np.vstack([X, X]), np.repeat([1, 0], len(y)), np.append(y, 1 - y))
    link = model.decision_function(X)
    assert_allclose(fit_listing(X, link + y - expit(link), lam).predict(X), link, rtol=0, atol=1e-5)


def test_regressor_accepts_lam_and_df_per_column():
    X, _, y, _, _ = make_sample(200)
    model = AdditiveRegressor(lam=[None, 0.5, None], df=[None, None, 3]).fit(X, y)
    assert model.df_[0] > 5 and model.lam_[1] == 0.5 and model.df_[2] == pytest.approx(3)
    assert_allclose(AdditiveRegressor(model.lam_).fit(X, y).predict(X), model.predict(X), atol=1e-8)


@pytest.mark.parametrize("n", [1, 2, 3, 5, 50])
@pytest.mark.parametrize("options", [{}, {"lam": 0}, {"lam": 1}, {"df": 4}])
def test_regressor_reproduces_line(n, options):
    x = np.arange(n, dtype=float)
    assert_allclose(AdditiveRegressor(**options).fit(x[:, None], x).predict(x[:, None]), x, atol=1e-10)


def test_local_scoring_step_equals_weighted_additive_fit():
    X, _, _, y, w = make_sample(200)
    link = fit_unconverged(AdditiveClassifier(0.01, max_iter=1), X, y, w).decision_function(X)
    p = expit(link)
    step = AdditiveRegressor(0.01).fit(X, link + (y - p) / (p * (1 - p)), w * p * (1 - p))
    second = fit_unconverged(AdditiveClassifier(0.01, max_iter=2), X, y, w)
    assert_allclose(second.decision_function(X), step.predict(X), atol=1e-8)


def test_classifier_is_fixed_point_with_df_at_working_weights(each_solver):
    X, _, _, y, w = make_sample(120)
    model = AdditiveClassifier(df=[4, 2, 1], max_knots=None).fit(X, y, w)
    p = model.predict_proba(X)[:, 1]
    for x, term, df in zip(X.T, model.predict_terms(X).T, [4, 2, 1], strict=True):
        smoothed = SmoothingSpline(df=df + 1).fit(x, term + (y - p) / (p * (1 - p)), w * p * (1 - p))
        assert_allclose(smoothed.predict(x), term, atol=1e-7)
        assert w @ term == pytest.approx(0, abs=1e-9)


def test_linear_classifier_matches_logistic_regression_when_newton_overshoots():
    rng = np.random.default_rng(0)
    X = np.append(rng.normal(size=300), [8, 9, 10])[:, None]
    y = np.append(np.arange(300) == X[:300].argmin(), [True, False, True])
    model = AdditiveClassifier(np.inf).fit(X, y)
    assert model.converged_ and np.diff(model.criterion_path_).max() < 1e-10
    expected = LogisticRegression(alpha=0, tol=1e-12).fit(X, y).decision_function(X)
    assert_allclose(model.decision_function(X), expected, atol=1e-6)


@pytest.mark.filterwarnings("ignore:The classes separate")
@pytest.mark.parametrize("options", [{}, {"lam": 1e-3, "max_knots": None}])
@pytest.mark.parametrize("seed", range(3))
def test_classifier_is_no_worse_than_constant_on_heavy_tailed_columns(seed, options, each_solver):
    rng = np.random.default_rng(seed)
    X, w = rng.lognormal(0, 3, (40, 3)), rng.lognormal(0, 2, 40)
    y = np.sin(np.log(X[:, 0])) + rng.logistic(size=40) > 0
    model = AdditiveClassifier(**options).fit(X, y, w)
    constant = AdditiveClassifier().fit(np.ones((40, 1)), y, w)
    deviance = 2 * w @ np.logaddexp(0, (1 - 2 * y) * model.decision_function(X))
    penalty = np.where(model.lam_ < np.inf, model.lam_, 0) @ model.roughness_
    assert model.criterion_path_[-1] == pytest.approx(deviance + penalty, abs=1e-5)
    assert model.criterion_path_.max() <= constant.criterion_path_[0] and model.n_iter_ < model.max_iter


def test_classifier_selects_lam_and_accepts_text_labels():
    X, truth, _, y, _ = make_sample(3000)
    labels = np.where(y, "yes", "no")
    model = AdditiveClassifier().fit(X, labels)
    expected_error = (model.df_.sum() + 1) / 3000 * np.mean(expit(truth) * expit(-truth))
    assert np.mean((model.predict_proba(X)[:, 1] - expit(truth)) ** 2) < 2 * expected_error
    assert model.converged_ and 5 < model.df_[0] < 12 and model.df_[1:].max() < 4
    assert (model.predict(X) == np.where(model.decision_function(X) > 0, "yes", "no")).all()


@pytest.mark.parametrize("options", [{}, {"lam": 1}, {"lam": 0}, {"df": 4}, {"lam": 1, "max_knots": None}])
def test_classifier_warns_and_stays_monotone_under_separation(options, each_solver):
    x = np.arange(40.0)
    with pytest.warns(ConvergenceWarning, match="classes separate"):
        model = AdditiveClassifier(**options).fit(x[:, None], x >= 20)
    assert (np.diff(model.decision_function(np.arange(-100.0, 101)[:, None])) > 0).all()
    assert_allclose(model.predict_proba(x[:, None])[:, 1], x >= 20, atol=1e-6)


def test_single_class_level_warns_and_does_not_affect_other_rows():
    X, _, _, y, _ = make_sample(200)
    rare = np.arange(200) < 5
    with pytest.warns(ConvergenceWarning, match="classes separate"):
        model = AdditiveClassifier(np.inf, categorical=3).fit(np.column_stack([X, rare]), y | rare)
    expected = AdditiveClassifier(np.inf).fit(X[5:], y[5:]).predict_proba(X[5:])
    assert_allclose(model.predict_proba(np.column_stack([X, rare]))[5:], expected, atol=1e-7)


@pytest.mark.parametrize("kind", [AdditiveRegressor, AdditiveClassifier])
def test_integer_weights_equal_repeated_rows(kind):
    X, _, _, y, _ = make_sample(150)
    counts = np.arange(150) % 3
    repeated = kind(0.05).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(kind(0.05).fit(X, y, counts).predict_terms(X), repeated.predict_terms(X), atol=1e-8)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"lam": [1, 2]}, r"lam must be one number or one for each of 3 columns, got \[1, 2\]"),
        ({"lam": [1, -2, 1]}, "lam=-2"),
        ({"df": 0.5}, "df=0.5"),
        ({"df": 25, "max_knots": 20}, "df=25 needs more knots than max_knots=20"),
        ({"max_knots": 1}, "max_knots=1"),
        ({"max_iter": 0}, "max_iter=0"),
        ({"tol": 0}, "tol=0"),
        ({"linear": [3]}, "linear must name columns of X or count them from 0 to 2, got 3"),
        ({"categorical": ["age"]}, "categorical must name .* got 'age'"),
        ({"linear": [0], "categorical": [0]}, "Column 0 cannot be both"),
    ],
)
def test_fit_error_names_invalid_parameter(options, message):
    X, _, y, _, _ = make_sample(50)
    with pytest.raises(ValueError, match=message):
        AdditiveRegressor(**options).fit((X * 1000).round(), y)


@pytest.mark.parametrize("y, message", [("aaaa", "has one class: 'a'"), ("abca", "y has 3 classes")])
def test_classifier_requires_two_classes(y, message):
    with pytest.raises(ValueError, match=message):
        AdditiveClassifier().fit(np.eye(4), list(y))


def test_regressor_supports_grid_search_in_pipeline():
    X, _, y, _, _ = make_sample(150)
    pipeline = make_pipeline(StandardScaler(), AdditiveRegressor())
    search = GridSearchCV(pipeline, {"additiveregressor__df": [1, 6]}, cv=3).fit(pd.DataFrame(X), y)
    assert search.best_params_ == {"additiveregressor__df": 6}


@pytest.mark.parametrize("model", [AdditiveRegressor(), AdditiveClassifier()], ids=repr)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.filterwarnings("ignore:The classes separate")
def test_estimator_passes_check_estimator(model):
    check_estimator(model)
    check_dataframe_column_names_consistency(type(model).__name__, model)
