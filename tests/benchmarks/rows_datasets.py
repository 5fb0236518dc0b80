"""Trees, forests, boosting and KNN on six ISL data sets, which are read from the installed ISLP package."""

from functools import cache
from importlib import metadata

import numpy as np
import pandas as pd
from sklearn import ensemble, neighbors, tree

import statlearn_ref as ref
from tests.benchmarks.rows import (
    Comparison,
    Implementation,
    make_error_check,
    make_value_check,
    register_benchmark,
)

# Each data set's response, then the columns that determine the response and are dropped.
DATASETS = {
    "Wage": ["wage", "logwage"],
    "Bikeshare": ["bikers", "casual", "registered"],
    "Caravan": ["Purchase"],
    "OJ": ["Purchase"],
    "Boston": ["medv"],
    "Default": ["default"],
}
TREE_COUNT, QUERY_COUNT = 20, 1000

# Each method's (ours, scikit-learn's) regressors, and its classifiers. Boosting regresses on a 0/1 response.
METHODS = {
    "Tree": (
        (ref.TreeRegressor, tree.DecisionTreeRegressor),
        (ref.TreeClassifier, tree.DecisionTreeClassifier),
    ),
    "Forest": (
        (ref.RandomForestRegressor, ensemble.RandomForestRegressor),
        (ref.RandomForestClassifier, ensemble.RandomForestClassifier),
    ),
    "Boosting": ((ref.GradientBoostingRegressor, ensemble.GradientBoostingRegressor),) * 2,
    "KNN": (
        (ref.KNNRegressor, neighbors.KNeighborsRegressor),
        (ref.KNNClassifier, neighbors.KNeighborsClassifier),
    ),
}


@cache
def load_dataset(name):
    """Return X with text columns as dummies, y as floats, and whether y is a class indicator."""
    frame = pd.read_csv(metadata.distribution("ISLP").locate_file(f"ISLP/data/{name}.csv"))
    y = frame[DATASETS[name][0]]
    X = pd.get_dummies(frame.drop(columns=[*DATASETS[name], "Unnamed: 0"], errors="ignore"))
    has_classes = not pd.api.types.is_numeric_dtype(y)
    return X.to_numpy(float), (y == y.max() if has_classes else y).to_numpy(float), has_classes


def build_comparison(n, dataset, method):
    X, y, has_classes = load_dataset(dataset)
    rng = np.random.default_rng(0)
    test, train = np.split(rng.permutation(len(X)), [len(X) // 5])
    test = np.resize(test, QUERY_COUNT)
    X, y, queries, y_test = X[train], y[train], X[test], y[test]
    options = {} if method == "KNN" else {"random_state": 0}
    if method in ("Forest", "Boosting"):
        options["n_estimators"] = TREE_COUNT
    if method == "Forest":
        options["max_features"] = "sqrt" if has_classes else 1 / 3

    def build_side(estimator_type):
        def fit_model():
            return estimator_type(**options).fit(X, y)

        if method == "KNN":
            return Implementation(lambda: fit_model().predict(queries), lambda fit: ref.mse(y_test, fit))
        if method == "Tree":
            return Implementation(fit_model, lambda model: model.predict(X))
        return Implementation(fit_model, lambda model: ref.mse(y_test, model.predict(queries)))

    ours, theirs = map(build_side, METHODS[method][has_classes])
    # Full trees agree on the training rows. Test errors vary with ties and resamples, on as few as 101 rows.
    check = make_value_check(1e-12) if method == "Tree" else make_error_check(0.3)
    return Comparison(ours, {"scikit-learn": theirs}, check, cell=(dataset, method))


for dataset in DATASETS:
    for method in METHODS:
        name = f"real-{dataset}-{method}".lower()
        register_benchmark(name, "{method} on {dataset}", n=1, dataset=dataset, method=method)(
            build_comparison
        )
