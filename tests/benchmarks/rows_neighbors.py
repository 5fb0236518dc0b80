"""KNN, the choice of K, and KNN's bias and variance."""

from functools import partial

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from statlearn_ref import KNNClassifier, KNNRegressor, bias_variance, knn_loocv, mse
from tests.benchmarks.rows import (
    Comparison,
    Implementation,
    RPeer,
    import_optional,
    make_error_check,
    make_value_check,
    register_benchmark,
)

mlxtend = import_optional("mlxtend.evaluate")

DESIGNS = {
    "normal": lambda rng, n, p: rng.normal(size=(n, p)),
    "skewed": lambda rng, n, p: rng.lognormal(size=(n, p)),
    "tied": lambda rng, n, p: rng.integers(0, 4, (n, p)).astype(float),
}


def compute_true_mean(X):
    return np.sin(X[:, 0]) + 0.3 * X[:, -1]


def make_dataset(n, p, design="normal", seed=0):
    rng = np.random.default_rng(seed)
    X = DESIGNS[design](rng, n, p)
    return X, compute_true_mean(X) + 0.5 * rng.normal(size=n)


def get_answer_and_check(design, y_test):
    """Return the answer function and check for `design`. With ties only test errors are comparable."""
    return (
        (partial(mse, y_test), make_error_check(0.05))
        if design == "tied"
        else (np.asarray, make_value_check(1e-12))
    )


FIT = "KNN {kind}, fit alone, n = {n:,}, p = {p:,}"


@register_benchmark("knn-fit-100", FIT, n=100, p=3, kind="regressor", target=1)
@register_benchmark("knn-fit-wide-100", FIT, n=100, p=500, kind="regressor", target=1)
@register_benchmark("knn-fit-p10000-100", FIT, n=100, p=10_000, kind="regressor", target=1)
@register_benchmark("knn-classify-fit-100", FIT, n=100, p=3, kind="classifier", target=1)
def build_fit(n, p, kind):
    (X, y), (queries, _) = make_dataset(n, p), make_dataset(100, p, seed=1)
    types = KNNRegressor, KNeighborsRegressor
    if kind == "classifier":
        y, types = y > 0, (KNNClassifier, KNeighborsClassifier)
    ours, theirs = (
        Implementation(lambda new=new: new().fit(X, y), lambda fit: fit.predict(queries)) for new in types
    )
    return Comparison(ours, {"scikit-learn": theirs}, make_value_check(1e-12))


PREDICT = "KNN predict, n = {n:,}, p = {p}, {m:,} queries"


@register_benchmark("knn-predict-p3", PREDICT, n=100_000, p=3, m=100_000, target=2, scales=True)
@register_benchmark("knn-predict-p30", PREDICT, n=100_000, p=30, m=2000, target=1.3, scales=True)
@register_benchmark("knn-predict-tied", PREDICT + ", tied", n=10_000, p=30, m=1000, design="tied")
@register_benchmark("knn-predict-100", PREDICT, n=100, p=3, m=100, target=1)
@register_benchmark("knn-predict-p30-100", PREDICT, n=100, p=30, m=100, target=1)
@register_benchmark("knn-predict-tied-100", PREDICT + ", tied", n=100, p=30, m=100, design="tied", target=1)
@register_benchmark("knn-predict-wide-100", PREDICT, n=100, p=500, m=100, target=1)
@register_benchmark("knn-predict-many-100", PREDICT, n=100, p=30, m=10_000, target=1)
def build_predict(n, p, m, design="normal"):
    (X, y), (queries, y_test) = make_dataset(n, p, design), make_dataset(m, p, design, seed=1)
    answer, check = get_answer_and_check(design, y_test)
    models = KNNRegressor().fit(X, y), KNeighborsRegressor().fit(X, y)
    ours, theirs = (Implementation(partial(model.predict, queries), answer) for model in models)
    return Comparison(ours, {"scikit-learn": theirs}, check)


BOTH = "KNN fit and predict, n = {n:,}, p = {p:,}, {design}"


@register_benchmark("knn-fit-predict-p3", BOTH, n=100_000, p=3, design="normal", scales=True)
@register_benchmark("knn-fit-predict-p30", BOTH, n=30_000, p=30, design="skewed")
@register_benchmark("knn-fit-predict-skewed", BOTH, n=20_000, p=10, design="skewed")
@register_benchmark("knn-fit-predict-tied", BOTH, n=20_000, p=6, design="tied")
@register_benchmark("knn-fit-predict-wide", BOTH, n=10_000, p=300, design="normal")
@register_benchmark("knn-fit-predict-100", BOTH, n=100, p=3, design="normal", target={"scikit-learn": 1})
@register_benchmark("knn-fit-predict-tied-100", BOTH, n=100, p=30, design="tied", target=1)
@register_benchmark("knn-fit-predict-wide-100", BOTH, n=100, p=500, design="normal", target=1)
@register_benchmark("knn-fit-predict-p2000-100", BOTH, n=100, p=2000, design="normal", target=1)
def build_fit_and_predict(n, p, design):
    (X, y), (queries, y_test) = make_dataset(n, p, design), make_dataset(max(n // 10, 100), p, design, seed=1)
    answer, check = get_answer_and_check(design, y_test)
    peers = {"scikit-learn": Implementation(lambda: KNeighborsRegressor().fit(X, y).predict(queries), answer)}
    if p <= 10:
        in_r = "mean((y_test - result)^2)" if design == "tied" else "result"
        peers["R FNN"] = RPeer(
            "knn.reg(X, Q, y, 5)$pred", answer=in_r, library="FNN", X=X, y=y, Q=queries, y_test=y_test
        )
    ours = Implementation(lambda: KNNRegressor().fit(X, y).predict(queries), answer)
    return Comparison(ours, peers, check)


@register_benchmark("knn-classify", "KNN classifier, fit and predict, n = {n:,}, p = 5", n=50_000)
@register_benchmark("knn-classify-100", "KNN classifier, fit and predict, n = {n:,}, p = 5", n=100, target=1)
def build_classify(n):
    (X, y), (queries, _) = make_dataset(n, 5), make_dataset(max(n // 5, 100), 5, seed=1)
    labels = np.digitize(y, [-0.5, 0.5])
    peers = {"scikit-learn": lambda: KNeighborsClassifier().fit(X, labels).predict(queries)}
    return Comparison(lambda: KNNClassifier().fit(X, labels).predict(queries), peers, make_value_check(0))


@register_benchmark("knn-classify-predict-100", "KNN classifier, predict, n = {n:,}, p = 5", n=100, target=1)
def build_classifier_predict(n):
    (X, y), (queries, _) = make_dataset(n, 5), make_dataset(100, 5, seed=1)
    models = KNNClassifier().fit(X, y > 0), KNeighborsClassifier().fit(X, y > 0)
    ours, theirs = (partial(model.predict, queries) for model in models)
    return Comparison(ours, {"scikit-learn": theirs}, make_value_check(0))


CHOOSE = "Choosing K of 50, n = {n:,}, p = {p}"


@register_benchmark("knn-choose-k", CHOOSE, n=5000, p=3, target={"GridSearchCV": 30}, scales=True)
@register_benchmark("knn-choose-k-p20", CHOOSE, n=5000, p=20, target={"GridSearchCV": 30})
@register_benchmark("knn-choose-k-100", CHOOSE, n=100, p=3, target={"GridSearchCV": 1})
def build_k_selection(n, p):
    (X, y), (queries, y_test) = make_dataset(n, p), make_dataset(2000, p, seed=1)

    def run_grid_search():
        grid = {"n_neighbors": range(1, 51)}
        return GridSearchCV(KNeighborsRegressor(), grid, scoring="neg_mean_squared_error", refit=False).fit(
            X, y
        )

    def compare_selected_k(ours, theirs):
        chosen = 1 + np.argmin(ours), theirs.best_params_["n_neighbors"]
        return make_error_check(0.05)(
            *(mse(y_test, KNNRegressor(k).fit(X, y).predict(queries)) for k in chosen)
        )

    one_search = """
        near <- matrix(y[get.knn(X, 50)$nn.index], ncol = 50)
        for (k in 2:50) near[, k] <- near[, k] + near[, k - 1]
        colMeans((y - sweep(near, 2, 1:50, "/"))^2)
    """
    return Comparison(
        lambda: knn_loocv(X, y, 50),
        {"GridSearchCV": run_grid_search, "R FNN": RPeer(one_search, library="FNN", X=X, y=y)},
        {"GridSearchCV": compare_selected_k, "R FNN": make_value_check(1e-12)},
        "Choosing K: `GridSearchCV` uses its default 5 folds. We and FNN leave one out, from one search.",
    )


SPLIT = "Bias and variance of KNN, n = {n:,}, 200 resamples, {ks} of K"


@register_benchmark("bias-variance-50-k", SPLIT, n=500, ks="50 values", target=20, scales=True)
@register_benchmark("bias-variance-one-k", SPLIT, n=500, ks="one value")
@register_benchmark("bias-variance-100", SPLIT, n=100, ks="one value", target=1)
def build_resampled_bias_variance(n, ks):
    (X, _), (X_new, _) = make_dataset(n, 2), make_dataset(100, 2, seed=1)
    staged = ks != "one value"

    def resample_inputs(rng):
        return X[rng.integers(n, size=n)]

    def run_ours():
        model = KNNRegressor(50 if staged else 10)
        return bias_variance(
            model, resample_inputs, compute_true_mean, 0, X_new, staged=staged, random_state=0
        ).mse.mean(axis=-1)

    def run_peer():
        data = X, compute_true_mean(X), X_new, compute_true_mean(X_new)
        models = map(KNeighborsRegressor, range(1, 51) if staged else [10])
        return [mlxtend.bias_variance_decomp(model, *data, loss="mse", random_seed=0)[0] for model in models]

    return Comparison(run_ours, {"mlxtend": run_peer}, make_value_check(0.1))


FIXED = "Bias and variance of KNN, n = {n:,}, fixed design"


@register_benchmark("bias-variance-fixed", FIXED, n=500, target=20, scales=True)
@register_benchmark("bias-variance-fixed-100", FIXED, n=100, target=1)
def build_fixed_bias_variance(n):
    (X, _), (X_new, _) = make_dataset(n, 2), make_dataset(100, 2, seed=1)

    def simulate_mse():
        rng = np.random.default_rng(0)
        responses = (compute_true_mean(X) + 0.5 * rng.normal(size=n) for _ in range(200))
        fits = np.array([KNeighborsRegressor(10).fit(X, y).predict(X_new) for y in responses])
        return np.mean((fits - compute_true_mean(X_new)) ** 2) + 0.25

    return Comparison(
        lambda: bias_variance(KNNRegressor(10), X, compute_true_mean, 0.5, X_new).mse.mean(),
        {"scikit-learn, 200 fits": simulate_mse},
        make_value_check(0.02),
        "Bias and variance: on a fixed design our answer is exact, and needs no simulation.",
    )
