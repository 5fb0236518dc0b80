"""Trees, bagging, forests and boosting."""

from functools import partial

import numpy as np
from sklearn import ensemble
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import statlearn_ref as ref
from tests.benchmarks.rows import Comparison, Implementation, RPeer, make_error_check, register_benchmark

# Each method: its title, whether it classifies, our estimator, scikit-learn's, and their common parameters.
METHODS = {
    "tree": ("A full tree", False, ref.TreeRegressor, DecisionTreeRegressor, {}),
    "tree-classify": ("A full classification tree", True, ref.TreeClassifier, DecisionTreeClassifier, {}),
    "bagging": ("Bagged trees", False, ref.BaggingRegressor, ensemble.BaggingRegressor, {}),
    "bagging-classify": (
        "Bagged classification trees",
        True,
        ref.BaggingClassifier,
        ensemble.BaggingClassifier,
        {},
    ),
    "forest": (
        "Forest, a third of the features",
        False,
        ref.RandomForestRegressor,
        ensemble.RandomForestRegressor,
        {"max_features": 1 / 3},
    ),
    "forest-all": (
        "Forest, all features",
        False,
        ref.RandomForestRegressor,
        ensemble.RandomForestRegressor,
        {"max_features": None},
    ),
    "forest-classify": (
        "Classification forest",
        True,
        ref.RandomForestClassifier,
        ensemble.RandomForestClassifier,
        {},
    ),
    "adaboost": ("AdaBoost", True, ref.AdaBoostClassifier, ensemble.AdaBoostClassifier, {}),
    "boosting": (
        "Gradient boosting",
        False,
        ref.GradientBoostingRegressor,
        ensemble.GradientBoostingRegressor,
        {},
    ),
}

DESIGNS = {
    "normal": lambda X: X,
    "skewed": lambda X: np.exp(2 * X),
    "tied": np.round,
    "binary": lambda X: (X > 0.5).astype(float),
}

NOTES = {
    "forest": "Forests: R's randomForest is run with `nodesize = 1`, so that its trees are full too.",
    "boosting": "Boosting: both sides find exact splits. Histogram boosting, as in LightGBM, is faster than "
    "either, but approximates the splits.",
}


def generate_data(n, p, design, classes, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    y = np.sin(X[:, -1]) + X[:, 1] * X[:, 2] + X[:, p // 2] + rng.normal(size=n)
    return DESIGNS[design](X), np.digitize(y, np.linspace(-2.5, 2.5, classes + 1)[1:-1]) if classes else y


def build_benchmark(n, method, p, design, classes, members, predict=False, with_r=False):
    _, classifies, estimator_type, peer_type, options = METHODS[method]
    options = options | {"random_state": 0} | ({"n_estimators": members} if members else {})
    draw = partial(generate_data, p=p, design=design, classes=classes if classifies else 0)
    (X, y), (queries, y_test) = draw(n, seed=0), draw(n if predict else 5000, seed=1)

    def compute_error(predictions):
        return (ref.misclassification_rate if classifies else ref.mse)(y_test, predictions)

    def build_side(estimator):
        if predict:
            return Implementation(partial(estimator(**options).fit(X, y).predict, queries), compute_error)
        return Implementation(
            lambda: estimator(**options).fit(X, y), lambda fitted: compute_error(fitted.predict(queries))
        )

    peers = {"scikit-learn": build_side(peer_type)}
    if with_r:
        peers["R randomForest"] = RPeer(
            f"randomForest(X, y, ntree = {members}, nodesize = 1)",
            setup="set.seed(0)" + ("; y <- factor(y)" if classifies else ""),
            answer="mean(predict(result, Q) != y_test)"
            if classifies
            else "mean((predict(result, Q) - y_test)^2)",
            library="randomForest",
            X=X,
            y=y,
            Q=queries,
            y_test=y_test,
        )
    # Tied splits and resamples differ between the sides, and on 100 rows that changes the error by up to 30%.
    return Comparison(
        build_side(estimator_type), peers, make_error_check(0.3 if n == 100 else 0.08), NOTES.get(method, "")
    )


def register_case(
    method, suffix="", *, n=10_000, p=20, design="normal", classes=2, members=100, target=None, **options
):
    """Register a benchmark of `method`, with a title that lists its non-default settings."""
    members = None if method.startswith("tree") else members
    details = [
        "predict" if options.get("predict") else "fit",
        members and f"{members} trees",
        classes > 2 and f"{classes} classes",
        design != "normal" and design,
    ]
    title = ", ".join([METHODS[method][0], *filter(None, details), "n = {n:,}, p = {p}"])
    settings = {"method": method, "p": p, "design": design, "classes": classes, "members": members}
    register_benchmark(method + suffix, title, n=n, target=target, **settings, **options)(build_benchmark)


register_case("tree", target=3, scales=True)
register_case("tree-classify", target=3)
register_case("forest", n=5000, target=2, with_r=True)
register_case("forest-all", n=2000, target=2)
register_case("forest-classify", n=5000, target=2, with_r=True, scales=True)
register_case("bagging", n=5000, members=10)
register_case("adaboost", target=7, scales=True)
register_case("boosting", target=7, scales=True)

register_case("tree", "-skewed", design="skewed")
register_case("tree", "-tied", design="tied")
register_case("tree", "-binary", design="binary")
register_case("tree", "-wide", n=1000, p=500)
register_case("tree-classify", "-10-classes", classes=10)
register_case("forest-classify", "-wide", n=1000, p=500, members=30)
register_case("forest-classify", "-tied", design="tied", members=20)
register_case("forest-classify", "-binary", design="binary", members=20)
register_case("forest-classify", "-10-classes", classes=10, members=10)
register_case("forest-classify", "-10-classes-binary", classes=10, design="binary", members=5)
register_case("boosting", "-tied", design="tied", members=30)

for name in ("tree", "forest", "forest-classify", "adaboost", "boosting"):
    register_case(name, "-predict", members=20, predict=True)

for name in METHODS:
    if name != "forest-all":
        size = {"n": 100, "p": 10, "members": 10 if name.startswith("bagging") else 100, "target": 1}
        register_case(name, "-100", **size)
        register_case(name, "-predict-100", predict=True, **size)

for name in ("tree", "tree-classify", "boosting"):
    register_case(name, "-narrow-100", n=100, p=3, target=1)
    register_case(name, "-wide-100", n=100, p=50, target=1)
