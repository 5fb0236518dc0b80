"""Logistic regression and discriminant analysis: against their peers, their listings and hard designs."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog
from sklearn import discriminant_analysis, linear_model
from sklearn.covariance import EmpiricalCovariance
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import check_estimator

from docs.listings import discriminant, logistic
from statlearn_ref import LinearDiscriminantAnalysis as LDA
from statlearn_ref import LogisticRegression
from statlearn_ref import QuadraticDiscriminantAnalysis as QDA

pytestmark = pytest.mark.filterwarnings("error")
parametrize_models = pytest.mark.parametrize("model_class", [LogisticRegression, LDA, QDA])
DATA = Path(__file__).parents[2] / "docs/data"
AUTO = pd.read_csv(DATA / "auto.csv")
AUTO_X = AUTO[["mpg", "displacement", "weight", "year"]].to_numpy(float)
ORIGIN = AUTO["origin"].to_numpy()
seeds = st.integers(0, 2**32)


class InflatedCovariance(EmpiricalCovariance):
    """The maximum-likelihood covariance times `factor(row_count)`."""

    def __init__(self, factor):
        super().__init__()
        self.factor = factor

    def fit(self, X):
        self.covariance_ = np.cov(X.T, ddof=0) * self.factor(len(X))
        return self


def simulate_data(seed=0, class_count=2):
    rng = np.random.default_rng(seed)
    y = np.arange(90) % 5 % class_count
    return rng.normal(size=(90, 3)) + 0.4 * y[:, None], y


@parametrize_models
def test_classifiers_pass_check_estimator(model_class):
    warnings.filterwarnings("ignore", "The classes separate")
    check_estimator(model_class(), on_skip=None)


def test_logistic_inference_matches_statsmodels_on_wage():
    expected = json.loads((Path(__file__).parent / "data/logistic_wage.json").read_text())
    wage = pd.read_csv(DATA / "wage.csv")
    model = LogisticRegression().fit(wage[["year", "age", "education"]], wage["wage"] > 150)
    for name, values in expected["attributes"].items():
        assert_allclose(getattr(model, name), values, rtol=1e-7, err_msg=name)
    assert_allclose(model.confidence_intervals(0.9), expected["intervals_90"], rtol=1e-7)
    assert_allclose(np.diag(model.covariance_), model.standard_errors_**2)
    assert (
        "std. error            z" in model.summary() and "Log odds of True against False" in model.summary()
    )


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_logistic_weights_match_sklearn_and_repeated_rows(fit_intercept):
    y, counts = ORIGIN == 1, np.arange(len(ORIGIN)) % 3
    model = LogisticRegression(fit_intercept).fit(AUTO_X, y, counts)
    peer = linear_model.LogisticRegression(
        alpha=0, solver="newton-cholesky", tol=1e-12, fit_intercept=fit_intercept
    ).fit(AUTO_X, y, counts)
    assert_allclose(model.coef_, peer.coef_, rtol=1e-7)
    assert_allclose(model.intercept_, peer.intercept_, rtol=1e-7)
    repeated = LogisticRegression(fit_intercept).fit(AUTO_X.repeat(counts, axis=0), y.repeat(counts))
    for name in ("standard_errors_", "deviance_", "null_deviance_"):
        assert_allclose(getattr(model, name), getattr(repeated, name))


@settings(max_examples=150, deadline=None)
@given(seeds, st.integers(2, 25), st.integers(1, 6), st.booleans())
def test_logistic_separation_matches_linear_programming(seed, n, p, is_discrete):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 2, (n, p)) if is_discrete else rng.normal(size=(n, p))
    y = np.r_[0, 1, X[2:, 0] + rng.normal(size=n - 2) > 0.5]
    signed = np.column_stack([np.ones(n), X]) * (2 * y - 1)[:, None]
    constraints = np.vstack([signed, -signed]), np.repeat([1, 0], n)  # Every margin is in [0, 1].
    expected = linprog(-signed.sum(axis=0), *constraints, bounds=(None, None)).fun < -0.5
    with warnings.catch_warnings(record=True, action="always") as caught:
        model = LogisticRegression().fit(X, y)
    assert (model.is_separated_, len(caught)) == (expected, expected)
    assert_allclose(model.predict_proba(X)[:, 1].sum(), y.sum(), atol=1e-6)


def test_logistic_separation_warns_and_has_no_standard_errors():
    with pytest.warns(ConvergenceWarning, match="The classes separate") as caught:
        model = LogisticRegression().fit([[0], [1], [1], [1], [2]], [0, 0, 1, 1, 1])
    assert caught[0].filename == __file__
    assert_allclose(model.predict_proba([[0], [1], [2]])[:, 1], [0, 2 / 3, 1], atol=1e-8)
    assert np.isnan(model.standard_errors_).all() and "The classes separate" in model.summary()


@pytest.mark.parametrize("outlier", [1e3, 1e9])
def test_logistic_does_not_report_an_outlier_as_separation(outlier):
    X, y = simulate_data()
    model = LogisticRegression().fit(np.vstack([X, [outlier, 0, 0]]), np.append(y, 1))
    expected = LogisticRegression().fit(X, y)
    assert_allclose(model.params_, expected.params_, rtol=1e-5)
    assert_allclose(model.standard_errors_, expected.standard_errors_, rtol=1e-5)


def test_logistic_marks_collinear_coefficients():
    X, y = simulate_data()
    model = LogisticRegression().fit(X[:, [0, 0, 1, 2]], y)
    assert_allclose(model.standard_errors_[3:], LogisticRegression().fit(X, y).standard_errors_[2:])
    assert "not estimable: x0, x1" in model.summary()


@pytest.mark.parametrize("y", [ORIGIN, ORIGIN == 1], ids=["three classes", "two classes"])
def test_discriminants_match_sklearn_at_unbiased_covariances(y):
    n, class_count = len(y), len(set(y))
    for model, peer_class, factor in [
        (LDA(), discriminant_analysis.LinearDiscriminantAnalysis, lambda _: n / (n - class_count)),
        (QDA(), discriminant_analysis.QuadraticDiscriminantAnalysis, lambda size: size / (size - 1)),
    ]:
        peer = peer_class(
            solver="eigen", covariance_estimator=InflatedCovariance(factor), store_covariance=True
        )
        assert_allclose(
            model.fit(AUTO_X, y).predict_proba(AUTO_X), peer.fit(AUTO_X, y).predict_proba(AUTO_X), rtol=1e-7
        )
        assert_allclose(model.means_, peer.means_)
        assert_allclose(model.covariance_, peer.covariance_)


@pytest.mark.parametrize("y", [ORIGIN, ORIGIN == 1], ids=["three classes", "two classes"])
def test_lda_coefficients_give_the_decision_function(y):
    model = LDA().fit(AUTO_X, y)
    assert_allclose((AUTO_X @ model.coef_.T + model.intercept_).squeeze(), model.decision_function(AUTO_X))


@settings(max_examples=20, deadline=None)
@given(seeds, st.sampled_from([None, [0.1, 0.2, 0.7]]))
def test_classifiers_match_their_listings(seed, priors):
    for model, listing, class_count in [
        (LogisticRegression(), logistic.LogisticRegression(), 2),
        (LDA(priors), discriminant.LDA(priors), 3),
        (QDA(priors), discriminant.QDA(priors), 3),
    ]:
        X, y = simulate_data(seed, class_count)
        assert_allclose(model.fit(X, y).predict_proba(X), listing.fit(X, y).predict_proba(X))
        assert_array_equal(model.predict(X), listing.predict(X))


@parametrize_models
def test_classifiers_ignore_units_origins_and_redundant_columns(model_class):
    X, y = simulate_data()
    seconds = 1.7e9 + 1000 * X[:, 0]
    changed = np.column_stack([seconds, seconds / 3600, X[:, 1:] * [1e-100, 1e100], np.full(len(X), 0.1)])
    expected = model_class().fit(X, y).predict_proba(X)
    assert_allclose(model_class().fit(changed, y).predict_proba(changed), expected, atol=1e-8)


@parametrize_models
def test_classifiers_give_proportions_for_constant_columns(model_class):
    assert_allclose(model_class().fit(np.ones((5, 2)), list("aabbb")).predict_proba([[1, 1]]), [[0.4, 0.6]])


def test_discriminants_explain_a_singular_covariance():
    X, y = simulate_data()
    frame = pd.DataFrame(X, columns=list("abc"))
    with pytest.raises(ValueError, match=r"within the classes is singular.*\['a', 'd'\]"):
        LDA().fit(frame.assign(d=frame["a"] + 0.1 * y), y)
    with pytest.raises(ValueError, match=r"within class 0 is singular.*\['d'\]"):
        QDA().fit(frame.assign(d=frame["a"] * y), y)
    with pytest.raises(ValueError, match="3 independent columns, but 4 sample rows leave 2"):
        LDA().fit(X[:4], y[:4])


@pytest.mark.parametrize("priors", [[1], [0.5, 0.6], [-1, 2]])
def test_discriminants_reject_invalid_priors(priors):
    with pytest.raises(ValueError, match="priors must be 2 non-negative numbers"):
        LDA(priors).fit(*simulate_data())
