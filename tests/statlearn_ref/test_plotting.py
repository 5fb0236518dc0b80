import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from statlearn_ref import (
    AdditiveClassifier,
    AdditiveRegressor,
    KNNClassifier,
    KNNRegressor,
    SmoothingSpline,
    bias_variance,
    cross_validate,
    plot_bias_variance,
    plot_cross_validation,
    plot_terms,
)

RNG = np.random.default_rng(0)
X = pd.DataFrame({"$x^$": RNG.uniform(2, 5, 200), "g": RNG.choice(["$a^$", "b"], 200)})
x = X.iloc[:, 0].to_numpy()
y = np.sin(2 * x) + RNG.normal(size=200)


@pytest.fixture(autouse=True)
def close_figures():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def get_band_range(panel):
    heights = panel.collections[0].get_paths()[0].vertices[:, 1]
    return heights.min(), heights.max()


@pytest.mark.parametrize("model", [AdditiveRegressor(), AdditiveClassifier()])
def test_plot_terms_draws_curve_band_and_levels(model):
    curve_panel, level_panel = plot_terms(model.fit(X, y > 0), level=0.8)
    curve_panel.figure.canvas.draw()  # Names with dollar signs are not parsed as math.
    grid, values = curve_panel.lines[0].get_data()
    limits = model.term_interval(0, grid, 0.8)
    assert_allclose(grid[[0, -1]], [x.min(), x.max()])
    assert_allclose(values, model.term_curve(0, grid))
    assert_allclose(get_band_range(curve_panel), [limits.min(), limits.max()])
    assert [label.get_text() for label in level_panel.get_xticklabels()] == ["$a^$", "b"]
    bars = np.array(level_panel.collections[0].get_segments())[..., 1]
    assert_allclose(bars, model.term_interval("g", ["$a^$", "b"], 0.8))


@pytest.mark.filterwarnings("error")
def test_plot_terms_draws_spline_on_given_axes():
    model, ax = SmoothingSpline().fit(X.iloc[:, :1], y), plt.gca()
    assert plot_terms(model, ax=ax) == [ax]
    limits = model.predict_interval(pd.DataFrame({"$x^$": ax.lines[0].get_xdata()}), kind="confidence")
    assert_allclose(get_band_range(ax), [limits.min(), limits.max()])


def test_plot_terms_selects_columns():
    model = AdditiveRegressor().fit(X, y)
    assert [panel.get_xlabel() for panel in plot_terms(model, "g")] == ["g"]
    with pytest.raises(ValueError, match="got 'h'"):
        plot_terms(model, ["h"])
    with pytest.raises(ValueError, match="ax must hold 2 axes, but holds 1"):
        plot_terms(model, ax=plt.gca())


def test_plot_cross_validation_sorts_numeric_keys():
    results = {k: cross_validate(KNNRegressor(k), x, y) for k in (9, 1, 3)}
    panel = plot_cross_validation(results)
    assert_allclose(panel.lines[0].get_xydata(), [[k, results[k].error] for k in (1, 3, 9)])
    assert np.ptp(panel.collections[0].get_segments()[0][:, 1]) == pytest.approx(
        2 * results[1].standard_error
    )
    assert list(plot_cross_validation({None: results[1], 2: results[3]}).lines[0].get_xdata()) == [
        "None",
        "2",
    ]
    with pytest.raises(TypeError, match="to a CrossValidation"):
        plot_cross_validation({1: 0.5})


def test_plot_bias_variance_draws_points_stages_and_mapping():
    results = {k: bias_variance(KNNRegressor(k), x, np.sin, 1, [4, 3]) for k in (1, 2)}
    assert_allclose(plot_bias_variance(results[2], [4, 3]).lines[0].get_ydata(), results[2].mse[::-1])
    staged = bias_variance(KNNRegressor(2), x, np.sin, 1, [4, 3], staged=True)
    for panel in plot_bias_variance(results), plot_bias_variance(staged):
        assert_allclose(panel.lines[2].get_xydata(), [[1, 1], [2, 0.5]])


def test_plot_bias_variance_components_sum_to_error_rate():
    result = bias_variance(
        KNNClassifier(3), x, lambda X: X / 6, X_new=[3, 4], n_simulations=9, random_state=0
    )
    total, *components = (line.get_ydata() for line in plot_bias_variance(result).lines)
    assert_allclose([total, sum(components)], [result.error] * 2)


def test_import_does_not_load_matplotlib():
    subprocess.run(
        [sys.executable, "-c", "import sys, statlearn_ref; assert 'matplotlib' not in sys.modules"],
        check=True,
    )
