"""The same CSV file must give the same results through pandas and polars."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from statlearn_ref import AdditiveRegressor, LinearRegression, SmoothingSpline, bootstrap, cross_validate

PATH = Path(__file__).parents[2] / "docs" / "data" / "islp" / "Carseats.csv"
CARSEATS = pd.read_csv(PATH)
COLUMNS = ["Price", "ShelveLoc", "US", "Urban"]
DUMMIES = pd.get_dummies(CARSEATS[COLUMNS], drop_first=True).to_numpy(float)
FRAMES = [
    pytest.param(CARSEATS.assign(US=CARSEATS.US == "Yes").astype({"Urban": "category"}), id="pandas"),
    pytest.param(CARSEATS.assign(US=CARSEATS.US == "Yes").convert_dtypes(), id="nullable"),
    pytest.param(
        pl.read_csv(PATH).with_columns(pl.col("US") == "Yes", pl.col("Urban").cast(pl.Categorical)),
        id="polars",
    ),
]


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("model", [LinearRegression(), AdditiveRegressor(linear="Price")])
def test_text_boolean_and_category_columns_equal_dummies(frame, model):
    expected = LinearRegression().fit(DUMMIES, CARSEATS.Sales)
    model.fit(frame[COLUMNS], frame["Sales"])
    assert_allclose(model.predict_interval(frame[COLUMNS]), expected.predict_interval(DUMMIES), atol=1e-7)
    assert all(name in model.summary() for name in COLUMNS)
    errors = [cross_validate(model, frame[COLUMNS], frame["Sales"], cv=3).error]
    assert_allclose(errors, cross_validate(expected, DUMMIES, CARSEATS.Sales, cv=3).error)


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("model", [LinearRegression(), AdditiveRegressor(lam=np.inf)])
@pytest.mark.parametrize("name", ["ShelveLoc", "US"])
def test_series_is_one_column(frame, model, name):
    expected = CARSEATS.groupby(name).Sales.transform("mean")
    assert_allclose(model.fit(frame[name], frame["Sales"]).predict(frame[name]), expected)


@pytest.mark.parametrize("frame", FRAMES)
def test_spline_names_text_column_in_error(frame):
    with pytest.raises(ValueError, match="ShelveLoc"):
        SmoothingSpline().fit(frame["ShelveLoc"], frame["Sales"])


@pytest.mark.parametrize("frame", FRAMES)
def test_bootstrap_keeps_dtypes(frame):
    def fit_coefficients(X, y):
        return LinearRegression().fit(X, y).params_

    result, expected = (
        bootstrap(fit_coefficients, X, frame["Sales"], n_resamples=3, random_state=0)
        for X in (frame[COLUMNS], DUMMIES)
    )
    assert_allclose(result.replicates, expected.replicates)


def test_additive_cross_validation_allows_level_in_one_row():
    X, y = pd.DataFrame({"g": list("aabbc")}), [1, 3, 5, 7, 100]
    assert cross_validate(AdditiveRegressor(), X, y, cv="loo").predictions[-1] == pytest.approx(4)
