"""Categorical columns of pandas and polars frames are encoded or rejected, and never read as numbers."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import LeaveOneOut

import statlearn_ref as ref

CODES, DOSE = np.arange(30) % 3, np.random.default_rng(0).normal(size=30)
Y = 10.0 * (CODES == 1) + 2 * DOSE
TEXT = (CODES + 1).astype(str).tolist()
FRAMES = {
    "pandas-category": pd.DataFrame({"site": pd.Categorical(CODES + 1), "dose": DOSE}),
    "pandas-str": pd.DataFrame({"site": TEXT, "dose": DOSE}),
    "pandas-object": pd.DataFrame({"site": pd.Series(TEXT, dtype=object), "dose": DOSE}),
    "polars-string": pl.DataFrame({"site": TEXT, "dose": DOSE}),
    "polars-categorical": pl.DataFrame({"site": pl.Series(TEXT, dtype=pl.Categorical), "dose": DOSE}),
    "polars-enum": pl.DataFrame({"site": pl.Series(TEXT, dtype=pl.Enum(list("0123"))), "dose": DOSE}),
}
parametrize_frames = pytest.mark.parametrize("X", FRAMES.values(), ids=FRAMES)


@parametrize_frames
def test_least_squares_fits_and_names_dummy_variables(X):
    model = ref.LinearRegression().fit(X, Y)
    assert model.param_names_ == ["intercept", "site[2]", "site[3]", "dose"]
    assert_allclose(model.params_, [0, 10, 0, 2], atol=1e-12)
    assert_allclose(model.predict(X[1:2]), Y[1:2])
    assert "site[3]" in model.summary()
    assert ref.LinearRegression().fit(X["site"], Y - 2 * DOSE).r_squared_ == pytest.approx(1)


def test_least_squares_uses_declared_level_order_and_boolean_columns():
    X = pd.DataFrame({"site": pd.Categorical(CODES, [1, 0, 2]), "high": DOSE > 0})
    assert ref.LinearRegression().fit(X, Y).param_names_ == ["intercept", "site[0]", "site[2]", "high"]
    assert ref.LinearRegression(False).fit(X, Y).param_names_ == ["site[1]", "site[0]", "site[2]", "high"]
    assert ref.LinearRegression(False).fit(X.assign(high=1), Y).param_names_ == ["site[0]", "site[2]", "high"]


@parametrize_frames
def test_numeric_methods_name_the_categorical_column(X):
    for call in (
        ref.KNNRegressor().fit,
        lambda X, y: ref.KNNClassifier().fit(X, CODES),
        lambda X, y: ref.knn_loocv(X["site"], y, 2),
    ):
        with pytest.raises(ValueError, match=r"categorical or text columns \['site'\]"):
            call(X, Y)
    with pytest.raises(ValueError, match="y must hold numbers"):
        ref.LinearRegression().fit(DOSE[:, None], X["site"])


@parametrize_frames
def test_resampling_keeps_dtypes(X):
    assert ref.cross_validate(ref.LinearRegression(), X, Y, 3).error < 1e-20
    assert ref.cross_validate(ref.LinearRegression(), X["site"], Y - 2 * DOSE, "loo").error < 1e-20
    dtype = X["site"].dtype
    result = ref.bootstrap(
        lambda X, site: X["site"].dtype == site.dtype == dtype, X, X["site"], n_resamples=3
    )
    assert result.replicates.all()


def test_unseen_level_is_an_error_except_in_cross_validation():
    X, y = pd.DataFrame({"site": list("aabbbbz")}), np.array([1.0, 1, 4, 4, 4, 4, 9])
    for cv in "loo", LeaveOneOut():
        assert_allclose(
            ref.cross_validate(ref.LinearRegression(), X, y, cv).predictions, [1, 1, 4, 4, 4, 4, 3]
        )
    with pytest.raises(ValueError, match="Column 'site' of X has the level 'z'"):
        ref.LinearRegression().fit(X[:6], y[:6]).predict(X)


@pytest.mark.parametrize("library", [pd, pl])
def test_missing_level_is_named(library):
    with pytest.raises(ValueError, match=r"X\['site'\]\[1\] is (nan|None)"):
        ref.LinearRegression().fit(library.DataFrame({"site": ["a", None, "b"]}), [1, 2, 3])


def test_column_that_was_numeric_in_fit_cannot_be_categorical():
    X = FRAMES["pandas-category"]
    with pytest.raises(ValueError, match="'dose' of X is categorical"):
        ref.LinearRegression().fit(X, Y).predict(X.astype("category"))
