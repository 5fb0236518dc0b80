"""Runs each lab page, and compares the variables that it defines with statsmodels, scikit-learn or SciPy."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.interpolate import make_interp_spline
from scipy.linalg import block_diag
from scipy.special import expit
from sklearn import ensemble, linear_model, model_selection, tree
from statsmodels.gam.api import GLMGam
from statsmodels.gam.smooth_basis import GenericSmoothers, UnivariateGenericSmoother
from statsmodels.stats.outliers_influence import variance_inflation_factor

from derivations.publish.expansion import expand_lines
from derivations.publish.page import Page

ROOT = Path(__file__).parents[2]


def run_lab(name):
    lines = (ROOT / "docs" / "labs" / f"{name}.md").read_text("utf-8").splitlines()
    with Page(ROOT / "docs", ROOT / "statlearn_ref", str) as page:
        html = "\n".join(expand_lines(page, iter(lines)))
    assert html.count("<img") == sum(line.startswith("@plot ") for line in lines) > 0
    return SimpleNamespace(**page.namespace)


def test_linear_regression_lab_agrees_with_statsmodels():
    lab = run_lab("linear-regression")
    simple = smf.ols("medv ~ lstat", lab.boston).fit()
    assert_allclose(lab.simple.confidence_intervals(), simple.conf_int())
    assert_allclose(lab.confidence, simple.get_prediction(lab.tracts).conf_int())
    assert_allclose(lab.prediction, simple.get_prediction(lab.tracts).conf_int(obs=True))
    assert_allclose(lab.leverage, simple.get_influence().hat_matrix_diag)
    nested = (smf.ols(f"medv ~ lstat + age {term}", lab.boston).fit() for term in ("", "+ I(lstat**2)"))
    assert_allclose(lab.F, sm.stats.anova_lm(*nested).F[1])
    design = sm.add_constant(lab.boston.drop(columns="medv")).to_numpy()
    assert_allclose(lab.inflation, [variance_inflation_factor(design, j) for j in range(1, 13)])

    formula = "Sales ~ Income:Advertising + Price:Age + " + " + ".join(lab.carseats.columns[1:])
    sales = smf.ols(formula, lab.carseats).fit()
    names = ["Intercept", *(name.replace("[", "[T.") for name in lab.sales.param_names_[1:])]
    assert_allclose([lab.sales.params_, lab.sales.p_values_], [sales.params[names], sales.pvalues[names]])
    assert_allclose([lab.sales.r_squared_, lab.sales.f_statistic_], [sales.rsquared, sales.fvalue])


def test_resampling_lab_agrees_with_peers():
    lab = run_lab("resampling")

    def compute_error(degree, cv):
        model, X, y = linear_model.LinearRegression(), lab.designs[degree], lab.auto.mpg.to_numpy()
        return -model_selection.cross_val_score(model, X, y, cv=cv, scoring="neg_mean_squared_error").mean()

    assert_allclose(lab.validation, [compute_error(degree, [lab.split]) for degree in (1, 2, 3)])
    assert_allclose(lab.leave_one_out[2].error, compute_error(2, model_selection.LeaveOneOut()))
    for degree, X in lab.designs.items():
        residuals = sm.OLS(lab.auto.mpg, sm.add_constant(X)).fit().get_influence().resid_press
        assert_allclose(lab.leave_one_out[degree].error, np.mean(residuals**2))
    # With 1,000 resamples, a standard error has a relative standard deviation of 2.2%.
    samples = lab.portfolio.X, lab.portfolio.Y
    expected = stats.bootstrap(samples, lab.compute_alpha, paired=True, method="percentile", rng=0)
    assert_allclose(lab.alpha.standard_error, expected.standard_error, rtol=0.08)
    sandwich = smf.ols("mpg ~ horsepower", lab.auto).fit(cov_type="HC3")
    assert_allclose(lab.line.estimate, sandwich.params)
    assert_allclose(lab.line.standard_error, sandwich.bse, rtol=0.08)


def build_spline_term(x, lam):
    """Return natural cubic splines with a knot at each `x`, less the constant, and `lam` ∫ f″² for them."""
    knots = np.unique(x).astype(float)
    basis = make_interp_spline(knots, np.eye(len(knots))[:, 1:], bc_type="natural")
    nodes, weights = np.polynomial.legendre.leggauss(2)
    half_gaps = np.diff(knots)[:, None] / 2
    curvatures = basis((knots[:-1, None] + half_gaps * (1 + nodes)).ravel(), 2)
    return basis, lam * curvatures.T * (half_gaps * weights).ravel() @ curvatures


def fit_penalized_glm(design, y, penalty, family):
    """Return statsmodels' fit that minimises the deviance plus the quadratic form `penalty`."""
    smoother = GenericSmoothers(
        design[:, :1], [UnivariateGenericSmoother(design[:, 0], design, None, None, penalty)]
    )
    return GLMGam(np.asarray(y, float), smoother=smoother, alpha=[0.5], family=family).fit()


def compute_limits(fit, rows, quantile):
    errors = np.sqrt((rows @ np.asarray(fit.cov_params()) * rows).sum(axis=1))
    return (rows @ fit.params)[:, None] + quantile * errors[:, None] * [-1, 1]


def test_splines_lab_agrees_with_statsmodels():
    lab = run_lab("splines")
    wage, ages = lab.wage, np.array([20, 50, 80])
    basis, penalty = build_spline_term(wage.age, lab.spline.lam_)
    fit = fit_penalized_glm(
        sm.add_constant(basis(wage.age)), wage.wage, block_diag(0, penalty), sm.families.Gaussian()
    )
    assert_allclose(lab.spline.df_, fit.edf.sum(), rtol=1e-6)
    rows = np.column_stack([np.ones(3), basis(ages)])
    assert_allclose(lab.age_limits, compute_limits(fit, rows, stats.t.ppf(0.975, fit.df_resid)), rtol=1e-6)

    # The additive models use 20 of the 61 ages as knots, and statsmodels is given all.
    (age, age_penalty), (year, year_penalty) = map(
        build_spline_term, [wage.age, wage.year], lab.additive.lam_[:2], strict=True
    )
    design = np.hstack([age(wage.age), year(wage.year), pd.get_dummies(wage.education)])
    fit = fit_penalized_glm(
        design, wage.wage, block_diag(age_penalty, year_penalty, np.zeros((5, 5))), sm.families.Gaussian()
    )
    limits = lab.additive.predict_interval(lab.X, kind="confidence")
    assert_allclose(limits, compute_limits(fit, design, stats.t.ppf(0.975, fit.df_resid)), atol=0.3)

    educated = lab.educated
    age, penalty = build_spline_term(educated.age, lab.classifier.lam_[0])
    design = np.column_stack([age(educated.age), educated.year - 2009, pd.get_dummies(educated.education)])
    fit = fit_penalized_glm(
        design, educated.wage > 250, block_diag(penalty, np.zeros((5, 5))), sm.families.Binomial()
    )
    rows = np.hstack([age(lab.workers.age), [[0, 0, 0, 0, 1]] * 2])
    assert_allclose(
        lab.probability_limits, expit(compute_limits(fit, rows, stats.norm.ppf(0.975))), rtol=0.005
    )


def test_trees_lab_agrees_with_scikit_learn():
    lab = run_lab("trees")
    dummies = pd.get_dummies(lab.stores)
    classifier = tree.DecisionTreeClassifier(max_depth=3, criterion="entropy", random_state=0).fit(
        dummies, lab.is_high
    )
    assert_allclose(lab.classifier.predict_proba(lab.stores), classifier.predict_proba(dummies))
    assert_array_equal(lab.classifier.classes_, classifier.classes_)

    # Splits tie in small nodes, so only the top of the full tree is unique.
    path = tree.DecisionTreeRegressor(random_state=0).cost_complexity_pruning_path(lab.X, lab.y)
    assert_allclose(lab.path.ccp_alphas[-21:], path.ccp_alphas[-21:])
    assert_allclose(lab.path.impurities[-21:], path.impurities[-21:])
    pruned = tree.DecisionTreeRegressor(ccp_alpha=lab.alpha, random_state=0).fit(lab.X, lab.y)
    assert_allclose(lab.pruned.predict(lab.X), pruned.predict(lab.X))

    # Resamples and tied splits differ between the libraries.
    peers = {
        "bagging": ensemble.RandomForestRegressor(100, max_features=None, random_state=0),
        "forest": ensemble.RandomForestRegressor(100, max_features=6, random_state=0),
        "boosting": ensemble.GradientBoostingRegressor(n_estimators=300, learning_rate=0.05, random_state=0),
    }
    for name, peer in peers.items():
        residuals = lab.test.medv - peer.fit(lab.X, lab.y).predict(lab.test[lab.X.columns])
        assert lab.errors[name] == pytest.approx(np.mean(residuals**2), rel=0.1), name
    assert_allclose(lab.importances[lab.X.columns], peers["forest"].feature_importances_, atol=0.06)
