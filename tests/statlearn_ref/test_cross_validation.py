import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import model_selection
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from docs.listings.cross_validation import compute_cv_error
from docs.listings.least_squares import LeastSquares
from statlearn_ref import KNNClassifier, KNNRegressor, LinearRegression, cross_validate, knn_loocv, r_squared

AUTO = json.loads((Path(__file__).parent / "data" / "auto_loocv.json").read_text())
X, (y, WEIGHTS) = np.random.default_rng(0).normal(size=(23, 2)), np.random.default_rng(1).random((2, 23))


@pytest.mark.parametrize("degree", range(1, 11))
def test_loocv_matches_r_on_auto_data(degree):
    x = np.array(AUTO["horsepower"])[:, None]
    powers = ((x - x.mean()) / x.std()) ** np.arange(1, degree + 1)
    error = cross_validate(LinearRegression(), powers, AUTO["mpg"], "loo").error
    assert error == pytest.approx(AUTO["loocv"][degree - 1], rel=1e-10)


@pytest.mark.parametrize("weights", [None, WEIGHTS * (WEIGHTS > 0.2)])
def test_loocv_shortcut_matches_refitting_at_leverage_one(weights):
    design = np.column_stack([X, 2 * X[:, 0], np.arange(23) == WEIGHTS.argmax()])
    shortcut, refitted = (
        cross_validate(LinearRegression(), design, y, cv, sample_weight=weights)
        for cv in ("loo", model_selection.LeaveOneOut())
    )
    assert_allclose(shortcut.predictions, refitted.predictions)
    assert_allclose([shortcut.error, shortcut.standard_error], [refitted.error, refitted.standard_error])


def test_loocv_matches_knn_loocv():
    assert cross_validate(KNNRegressor(3), X, y, "loo").error == pytest.approx(knn_loocv(X, y, 3)[-1])


def test_splitter_matches_scikit_learn():
    model, folds = KNNRegressor(), model_selection.KFold(4, shuffle=True, random_state=0)
    result = cross_validate(model, X, y, folds, metric=r_squared)
    scores = model_selection.cross_val_score(model, X, y, cv=folds)
    assert_allclose(result.predictions, model_selection.cross_val_predict(model, X, y, cv=folds))
    assert_allclose(result.fold_errors, scores)
    assert result.standard_error == pytest.approx(scores.std(ddof=1) / 2)
    assert result.error == pytest.approx(r_squared(y, result.predictions), rel=1e-14)
    assert not hasattr(model, "n_features_in_")
    assert cross_validate(model, X, y, model_selection.TimeSeriesSplit(3)).predictions is None


def test_folds_are_seeded_and_stratified():
    labels = ["a"] * 16 + ["b"] * 4
    result = cross_validate(KNNClassifier(15), np.arange(20), labels, 4)
    assert result.fold_errors.tolist() == [0.2] * 4
    assert result.predictions.tolist() == ["a"] * 20
    first, again, other = (cross_validate(KNNRegressor(), X, y, 3, random_state=s).error for s in (0, 0, 1))
    assert first == again != other


def test_folds_keep_groups_together():
    twice = {"X": np.tile(X, (2, 1)), "y": np.tile(y, 2), "cv": "loo"}
    assert cross_validate(KNNRegressor(1), **twice).error < 1e-30
    grouped = cross_validate(KNNRegressor(1), **twice, groups=np.tile(np.arange(23), 2))
    assert grouped.error == pytest.approx(knn_loocv(X, y, 1)[0])


def test_pipeline_receives_frames_missing_values_and_weights():
    frame = pd.DataFrame(X, columns=["a", "b"], index=np.arange(23)[::-1]).mask(X > 1.2)
    pipeline = make_pipeline(SimpleImputer(strategy="constant", fill_value=0), LinearRegression())
    result = cross_validate(pipeline, frame, pd.Series(y, frame.index), 3, sample_weight=WEIGHTS)
    expected = cross_validate(LinearRegression(), frame.fillna(0).to_numpy(), y, 3, sample_weight=WEIGHTS)
    assert_array_equal(result.predictions, expected.predictions)
    assert result.error == pytest.approx(np.average((y - result.predictions) ** 2, weights=WEIGHTS))


@pytest.mark.parametrize("cv", [1, 24, 2.5, "all", None, [], [([0, 1], [99])]])
def test_invalid_cv_is_named(cv):
    with pytest.raises(ValueError, match=r"^cv "):
        cross_validate(LinearRegression(), X, y, cv)


@given(st.data(), st.integers(5, 15), st.booleans())
def test_error_matches_the_listing(data, n, leave_one_out):
    x = data.draw(arrays(int, n, elements=st.integers(-30, 30), unique=True))[:, None]
    y = data.draw(arrays(float, n, elements=st.floats(-100, 100)))
    fold_of_row = np.arange(n) % (n if leave_one_out else data.draw(st.integers(2, n)))
    error = cross_validate(LinearRegression(), x, y, "loo", groups=fold_of_row).error
    assert error == pytest.approx(compute_cv_error(LeastSquares(), x, y, fold_of_row), rel=1e-8, abs=1e-12)
