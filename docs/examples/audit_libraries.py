"""Audits scikit-learn and SciPy, and writes library_audit.json beside this file."""

import json
import subprocess
from collections import Counter
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).parent
ESTIMATORS = {
    "sklearn.linear_model:LinearRegression": "least-squares",
    "sklearn.neighbors:KNeighborsRegressor": "knn-regressor",
    "sklearn.neighbors:KNeighborsClassifier": "knn-classifier",
    "sklearn.tree:DecisionTreeRegressor": "tree-regressor",
    "sklearn.ensemble:BaggingRegressor": "bagging",
    "sklearn.ensemble:RandomForestRegressor": "forest",
    "sklearn.ensemble:AdaBoostClassifier": "adaboost",
    "sklearn.ensemble:GradientBoostingRegressor": "gradient-boosting",
    "adapter.py:ScipySpline": "smoothing-spline",
}
RECORDED_KEYS = ("id", "status", "example", "magnitude")


def run_audit(estimator, kind):
    command = ["statlearn", "audit", estimator, "--as", kind, "--format", "json", "--seconds", "600"]
    laws = json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=False).stdout)["laws"]
    return {
        "estimator": estimator,
        "kind": kind,
        "counts": Counter(law["status"] for law in laws),
        "findings": [{key: law[key] for key in RECORDED_KEYS} for law in laws if law["example"]],
        "notes": {law["id"]: law["notes"] for law in laws if law["notes"]},
    }


record = {
    "versions": {library: version(library) for library in ("scikit-learn", "scipy", "numpy")},
    "audits": [run_audit(*pair) for pair in ESTIMATORS.items()],
}
(ROOT / "library_audit.json").write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n", "utf-8")
