"""Least squares, the metrics, cross-validation and the bootstrap."""

import numpy as np
from scipy import stats
from sklearn import linear_model, metrics, model_selection

import statlearn_ref as ours
from tests.benchmarks.rows import (
    Comparison,
    Implementation,
    RPeer,
    import_optional,
    make_value_check,
    register_benchmark,
)

statsmodels = import_optional("statsmodels.api")


def make_dataset(n, p):
    """Return X, with `n` rows and `p` skewed, correlated columns, and a linear response y."""
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(n, p)) + rng.normal(size=(n, 1))
    return X, X @ rng.normal(size=p) + rng.normal(size=n)


FIT = "Least squares, fit, n = {n:,}, p = {p}"


@register_benchmark("linear-fit", FIT, n=100_000, p=20, scales=True)
@register_benchmark("linear-fit-wide", FIT, n=20_000, p=200)
@register_benchmark("linear-fit-100", FIT, n=100, p=5, target={"scikit-learn": 1})
def build_fit(n, p):
    X, y = make_dataset(n, p)
    peers = {
        "scikit-learn": lambda: linear_model.LinearRegression().fit(X, y).coef_,
        "R lm.fit": RPeer("lm.fit(cbind(1, X), y)$coefficients[-1]", X=X, y=y),
    }
    return Comparison(lambda: ours.LinearRegression().fit(X, y).coef_, peers, make_value_check(1e-10))


@register_benchmark("linear-predict", "Least squares, predict, n = {n:,}, p = 20", n=100_000)
@register_benchmark("linear-predict-100", "Least squares, predict, n = {n:,}, p = 20", n=100, target=1)
def build_predict(n):
    X, y = make_dataset(n, 20)
    model, peer = ours.LinearRegression().fit(X, y), linear_model.LinearRegression().fit(X, y)
    return Comparison(
        lambda: model.predict(X), {"scikit-learn": lambda: peer.predict(X)}, make_value_check(1e-10)
    )


INFERENCE = "Least squares with p-values, n = {n:,}, p = {p}"


@register_benchmark("linear-inference", INFERENCE, n=100_000, p=20)
@register_benchmark("linear-inference-100", INFERENCE, n=100, p=5, target={"statsmodels": 1})
def build_inference(n, p):
    X, y = make_dataset(n, p)
    design = np.column_stack([np.ones(n), X])
    peers = {
        "statsmodels": lambda: statsmodels.OLS(y, design).fit().pvalues,
        "R lm": RPeer("coef(summary(lm(y ~ X)))[, 4]", X=X, y=y),
    }
    return Comparison(lambda: ours.LinearRegression().fit(X, y).p_values_, peers, make_value_check(1e-8))


@register_benchmark("metrics", "MSE, R² and the error rate, n = {n:,}", n=1_000_000)
@register_benchmark("metrics-100", "MSE, R² and the error rate, n = {n:,}", n=100, target=1)
def build_metrics(n):
    X, y = make_dataset(n, 1)
    pair, labels = (y, X[:, 0].copy()), (y > 0, X[:, 0] > 0)

    def run_peer():
        return metrics.mean_squared_error(*pair), metrics.r2_score(*pair), metrics.zero_one_loss(*labels)

    return Comparison(
        lambda: (ours.mse(*pair), ours.r_squared(*pair), ours.misclassification_rate(*labels)),
        {"scikit-learn": run_peer},
        make_value_check(1e-10),
    )


VALIDATE = "Cross-validating least squares, n = {n:,}, p = 10, {folds}"


@register_benchmark("cross-validate", VALIDATE, n=100_000, folds="10 folds", scales=True)
@register_benchmark("cross-validate-loo", VALIDATE, n=1000, folds="leaving one out", scales=True)
@register_benchmark("cross-validate-loo-100", VALIDATE, n=100, folds="leaving one out", target=1)
@register_benchmark("cross-validate-100", VALIDATE, n=100, folds="10 folds", target=1)
def build_cross_validation(n, folds):
    X, y = make_dataset(n, 10)
    splitter = model_selection.KFold(10 if folds == "10 folds" else n)
    cv = splitter if folds == "10 folds" else "loo"
    return Comparison(
        lambda: ours.cross_validate(ours.LinearRegression(), X, y, cv).predictions,
        {
            "scikit-learn": lambda: model_selection.cross_val_predict(
                linear_model.LinearRegression(), X, y, cv=splitter
            )
        },
        make_value_check(1e-10),
    )


STATISTICS = {"mean": np.mean, "median": np.median, "correlation": lambda x, y: np.corrcoef(x, y)[0, 1]}
RESAMPLE = "Bootstrap of a {name}, n = {n:,}, 1,000 resamples"


@register_benchmark("bootstrap-mean", RESAMPLE, n=10_000, name="mean", scales=True)
@register_benchmark("bootstrap-median", RESAMPLE, n=10_000, name="median")
@register_benchmark("bootstrap-correlation", RESAMPLE, n=10_000, name="correlation")
@register_benchmark("bootstrap-mean-100", RESAMPLE, n=100, name="mean", target=1)
@register_benchmark("bootstrap-median-100", RESAMPLE, n=100, name="median", target=1)
@register_benchmark("bootstrap-correlation-100", RESAMPLE, n=100, name="correlation", target=1)
def build_bootstrap(n, name):
    X, y = make_dataset(n, 1)
    data, statistic = ((y, X[:, 0].copy()) if name == "correlation" else (y,)), STATISTICS[name]

    def run_ours():
        result = ours.bootstrap(statistic, *data, random_state=0)
        return result.standard_error, result.interval()

    def run_peer():
        options = {"n_resamples": 1000, "paired": len(data) > 1, "method": "percentile", "random_state": 0}
        return stats.bootstrap(data, statistic, **options).standard_error

    return Comparison(
        Implementation(run_ours, lambda result: result[0]), {"SciPy": run_peer}, make_value_check(0.12)
    )
