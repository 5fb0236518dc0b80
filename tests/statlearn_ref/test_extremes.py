"""Estimators and metrics on weights and responses near the limits of floating point."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError

import statlearn_ref as ref

RNG = np.random.default_rng(0)
X = RNG.random((30, 1))
Y = np.sin(5 * X[:, 0]) + 0.6 * RNG.normal(size=30)
LABELS, WEIGHTS = (Y > 0).astype(int), RNG.integers(1, 4, 30).astype(float)
ESTIMATORS = [
    getattr(ref, name)()
    for name in ref.__all__
    if hasattr(getattr(ref, name), "fit") and name != "BayesClassifier"
]
parametrize_scales = pytest.mark.parametrize("unit", [2.0**-1070, 2.0**1022])


@pytest.mark.filterwarnings("error")
@parametrize_scales
def test_metrics_are_invariant_to_weight_scale(unit):
    for metric, arguments in [
        (ref.mse, (Y, Y / 3)),
        (ref.r_squared, (Y, Y / 3)),
        (ref.misclassification_rate, (LABELS, LABELS[::-1])),
        (ref.bayes_error_rate, (X,)),
    ]:
        expected = metric(*arguments, sample_weight=WEIGHTS)
        assert metric(*arguments, sample_weight=WEIGHTS * unit) == pytest.approx(expected, rel=1e-14)


@pytest.mark.filterwarnings("error")
@parametrize_scales
@pytest.mark.parametrize(
    "model", [ref.LinearRegression(), ref.SmoothingSpline(), ref.AdditiveRegressor()], ids=repr
)
def test_fits_are_invariant_to_weight_scale(model, unit):
    expected = model.fit(X, Y, WEIGHTS).score(X, Y, WEIGHTS)
    assert model.fit(X, Y, WEIGHTS * unit).score(X, Y, WEIGHTS * unit) == pytest.approx(expected, rel=1e-8)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_standard_errors_scale_with_the_response(unit):
    def compute_standard_errors(s):
        model, options = ref.LinearRegression(), {"method": "simulate", "n_simulations": 5, "random_state": 0}
        parts = ref.bias_variance(model, X, lambda x: s * x, s, [0.5], **options)
        folds = ref.cross_validate(model, X, s * Y, cv=3)
        resampled = ref.bootstrap(np.mean, s * s * Y, random_state=0)
        return np.r_[parts.variance_se, parts.mse_se, folds.standard_error, resampled.standard_error]

    assert_allclose(compute_standard_errors(unit) / unit**2, compute_standard_errors(1), rtol=1e-10)


@parametrize_scales
def test_additive_classifier_rejects_extreme_counts(unit):
    with pytest.raises(ValueError, match="sample_weight counts rows"):
        ref.AdditiveClassifier().fit(X, LABELS, WEIGHTS * unit)


def test_additive_regressor_rejects_a_dominant_weight_and_accepts_decaying_ones():
    with pytest.raises(ValueError, match=r"sample_weight is at least 1e\+14 in 1 row"):
        ref.AdditiveRegressor().fit(X, Y, np.append(1e14, WEIGHTS[1:]))
    kernel = np.exp(-100 * X[:, 0] ** 2)
    fitted = ref.AdditiveRegressor(lam=0.01, max_knots=None).fit(X, Y, kernel).predict(X)
    assert_allclose(fitted, ref.SmoothingSpline(lam=0.01).fit(X, Y, kernel).predict(X), atol=1e-8)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", [ref.SmoothingSpline, ref.AdditiveRegressor])
def test_smoothers_reject_coefficient_overflow(kind):
    with pytest.raises(ValueError, match="Rescale y"):
        kind(df=12).fit(X, Y * 1e307)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_failed_fit_restores_the_estimator(estimator):
    model = clone(estimator).set_params(**({"n_estimators": 2} if hasattr(estimator, "n_estimators") else {}))
    with pytest.raises(ValueError, match="y has 29 entries"):
        model.fit(X, LABELS[1:])
    with pytest.raises(NotFittedError):
        model.predict(X)
    before = model.fit(X, LABELS).predict(X)
    with pytest.raises(ValueError, match="y has 29 entries"):
        model.fit(np.hstack([X, X]), LABELS[1:])
    assert_array_equal(model.predict(X), before)


@pytest.mark.parametrize("max_iter", [30, 200])
def test_additive_classifier_reports_separation_at_fixed_df(max_iter):
    rng = np.random.default_rng(2)
    points = rng.normal(size=(40, 3))
    outside = (points**2).sum(axis=1) > 2.4
    with pytest.warns(ConvergenceWarning) as caught:
        ref.AdditiveClassifier(df=4, max_iter=max_iter).fit(points, outside)
    assert [(str(w.message)[:20], w.filename) for w in caught] == [("The classes separate", __file__)]
