"""Ridge, the lasso, logistic regression and discriminant analysis, on synthetic data and on Auto and Wage."""

import numpy as np
import pandas as pd
from sklearn import discriminant_analysis, linear_model, model_selection

import statlearn_ref as ours
from tests.benchmarks.measure import ROOT
from tests.benchmarks.rows import Comparison, RPeer, import_optional, make_value_check, register_benchmark

statsmodels = import_optional("statsmodels.api")
REAL_DATA = {
    "Auto": (
        "auto.csv",
        "mpg",
        ["cylinders", "displacement", "horsepower", "weight", "acceleration", "year"],
    ),
    "Wage": ("wage.csv", "wage", ["year", "age", "education"]),
}


def load_dataset(n, data):
    """Return standardised X and a response y. `data` is a key of `REAL_DATA`, or such as "p = 20"."""
    if data in REAL_DATA:
        file_name, response, columns = REAL_DATA[data]
        frame = pd.read_csv(ROOT / "docs/data" / file_name)[:n]
        X, y = frame[columns].to_numpy(float), frame[response].to_numpy()
    else:
        rng = np.random.default_rng(0)
        X = rng.normal(size=(n, int(data.removeprefix("p = ")))) + rng.normal(size=(n, 1))
        y = X[:, :10] @ rng.normal(size=10) + 3 * rng.logistic(size=n)
    return (X - X.mean(axis=0)) / X.std(axis=0), y


RIDGE = "Ridge, path and leave-one-out, {data}, n = {n:,}"


@register_benchmark("ridge-cv", RIDGE, n=20_000, data="p = 50", target=2, scales=True)
@register_benchmark("ridge-cv-wide", RIDGE, n=100, data="p = 1000", target=2)
@register_benchmark("ridge-cv-auto", RIDGE, n=392, data="Auto", target=2)
@register_benchmark("ridge-cv-wage", RIDGE, n=3000, data="Wage", target=2)
def build_ridge(n, data):
    X, y = load_dataset(n, data)
    alphas = ours.Ridge(1).fit(X, y).alphas_
    peers = {"scikit-learn": lambda: linear_model.RidgeCV(alphas).fit(X, y).coef_}
    return Comparison(lambda: ours.Ridge().fit(X, y).coef_, peers, make_value_check(1e-8))


LASSO = "Lasso, path and 10 folds, {data}, n = {n:,}"


@register_benchmark("lasso-cv", LASSO, n=20_000, data="p = 50", target=2, scales=True)
@register_benchmark("lasso-cv-wide", LASSO, n=100, data="p = 1000", target=2)
@register_benchmark("lasso-cv-auto", LASSO, n=392, data="Auto", target=2)
@register_benchmark("lasso-cv-wage", LASSO, n=3000, data="Wage", target=2)
def build_lasso(n, data):
    X, y = load_dataset(n, data)
    alphas, folds = ours.Lasso(1).fit(X, y).alphas_, model_selection.KFold(10)

    def run_peer():
        return linear_model.LassoCV(alphas=alphas, cv=folds).fit(X, y).mse_path_.mean(axis=1)

    return Comparison(
        lambda: ours.Lasso(cv=folds).fit(X, y).cv_errors_,
        {"scikit-learn": run_peer},
        make_value_check(0.05),
        "The lasso compares cross-validation errors: ours are exact, and scikit-learn's are to its `tol`.",
    )


LOGISTIC = "Logistic regression, {data}, n = {n:,}"


@register_benchmark("logistic", LOGISTIC, n=100_000, data="p = 20", target=2, scales=True)
@register_benchmark("logistic-auto", LOGISTIC, n=392, data="Auto", target=2)
@register_benchmark("logistic-wage", LOGISTIC, n=3000, data="Wage", target=2)
def build_logistic(n, data):
    X, y = load_dataset(n, data)
    design, y = np.column_stack([np.ones(n), X]), 1.0 * (y > np.median(y))

    def fit_sklearn(solver):
        return linear_model.LogisticRegression(alpha=0, solver=solver).fit(X, y).coef_

    peers = {
        "scikit-learn": lambda: fit_sklearn("lbfgs"),
        "scikit-learn, Newton": lambda: fit_sklearn("newton-cholesky"),
        "statsmodels": lambda: statsmodels.Logit(y, design).fit(disp=0).params[1:],
        "R glm.fit": RPeer("glm.fit(A, y, family = binomial())$coefficients[-1]", A=design, y=y),
    }
    checks = {name: make_value_check(0.02 if "scikit" in name else 1e-6) for name in peers}
    return Comparison(lambda: ours.LogisticRegression().fit(X, y).coef_, peers, checks)


DISCRIMINANT = "{method} discriminant analysis, fit and probabilities, {data}, n = {n:,}"


@register_benchmark("lda", DISCRIMINANT, n=100_000, data="p = 20", method="Linear", target=2, scales=True)
@register_benchmark("lda-wage", DISCRIMINANT, n=3000, data="Wage", method="Linear", target=2)
@register_benchmark("qda", DISCRIMINANT, n=100_000, data="p = 20", method="Quadratic", target=2, scales=True)
@register_benchmark("qda-wage", DISCRIMINANT, n=3000, data="Wage", method="Quadratic", target=2)
def build_discriminant(n, data, method):
    X, y = load_dataset(n, data)
    labels = np.searchsorted(np.quantile(y, [0.3, 0.7]), y)

    def fit_and_predict(module, **options):
        return getattr(module, f"{method}DiscriminantAnalysis")(**options).fit(X, labels).predict_proba(X)

    peers = {
        "scikit-learn": lambda: fit_and_predict(discriminant_analysis),
        "scikit-learn, eigen": lambda: fit_and_predict(discriminant_analysis, solver="eigen"),
    }
    note = (
        "scikit-learn's discriminant analysis uses the maximum-likelihood covariance, and ours the unbiased."
    )
    return Comparison(lambda: fit_and_predict(ours), peers, make_value_check(10 / n), note)
