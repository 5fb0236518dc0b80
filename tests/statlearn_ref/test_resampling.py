import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from docs.listings.bootstrap import compute_standard_error
from statlearn_ref import bootstrap
from statlearn_ref._utils.parallel import spawn_seeds

PORTFOLIO = json.loads((Path(__file__).parent / "data" / "portfolio_bootstrap.json").read_text())
x = np.random.default_rng(0).exponential(size=40)


def compute_alpha(x, y):
    (var_x, cov), (_, var_y) = np.cov(x, y)
    return (var_y - cov) / (var_x + var_y - 2 * cov)


def test_standard_error_matches_the_published_portfolio_value():
    result = bootstrap(compute_alpha, PORTFOLIO["X"], PORTFOLIO["Y"], random_state=0)
    assert result.estimate == pytest.approx(PORTFOLIO["alpha"], rel=0, abs=1e-12)
    assert result.standard_error == pytest.approx(PORTFOLIO["se"], abs=0.01)


def test_mean_and_variance_match_known_moments():
    assert bootstrap(np.mean, x, n_resamples=40_000, random_state=0).standard_error == pytest.approx(
        x.std() / np.sqrt(40), rel=0.02
    )
    assert bootstrap(np.var, [0, 2], n_resamples=10_000, random_state=0).bias == pytest.approx(-0.5, abs=0.03)


def test_vectorized_statistic_matches_the_loop():
    def standardize_with_partial_axis(x, axis=None):
        return np.mean(x, axis=axis) / np.std(x)

    for statistic in np.median, standardize_with_partial_axis:
        vectorized = bootstrap(statistic, x, n_resamples=150, random_state=1)
        looped = bootstrap(lambda x, statistic=statistic: statistic(x), x, n_resamples=150, random_state=1)
        assert_array_equal(vectorized.replicates, looped.replicates)


def test_resamples_keep_rows_aligned_across_tables():
    frame = pd.DataFrame({"x": x, "name": list("ab") * 20}, index=np.arange(40) % 7)
    result = bootstrap(lambda d, y: [np.ptp(d["x"] - y), y.mean()], frame, x, n_resamples=50, random_state=0)
    assert result.standard_error[0] == 0 < result.standard_error[1]
    assert_allclose(result.interval(0.5), [[0, 0], np.percentile(result.replicates[:, 1], [25, 75])])


def test_in_place_statistic_does_not_modify_data():
    data = x.copy()
    bootstrap(lambda x: x.sort() or x[0], data, n_resamples=2)
    assert_array_equal(data, x)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bootstrap(x, np.mean), "statistic must be a function"),
        (lambda: bootstrap(compute_alpha, x, x[1:]), r"lengths are \[40, 39\]"),
        (lambda: bootstrap(np.mean, [1, np.nan]), r"data\[1\] is NaN"),
        (lambda: bootstrap(np.mean, []), r"shape \(0,\)"),
        (lambda: bootstrap(np.mean, x, n_resamples=1), "n_resamples=1"),
        (lambda: bootstrap(np.unique, x, random_state=0), r"shape \(40,\) on the data"),
    ],
)
def test_invalid_input_is_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@given(
    arrays(float, st.integers(2, 30), elements=st.floats(-100, 100)),
    st.sampled_from([np.mean, np.median, np.std]),
    st.integers(2, 50),
    st.integers(0, 99),
)
def test_standard_error_matches_the_listing(sample, statistic, n_resamples, seed):
    rng = np.random.default_rng(spawn_seeds(seed, 1)[0])
    result = bootstrap(statistic, sample, n_resamples=n_resamples, random_state=seed)
    expected = compute_standard_error(statistic, sample, n_resamples, rng)
    assert result.standard_error == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize("data", [(x,), [x], (x.tolist(),), (pd.Series(x),)])
def test_bootstrap_unpacks_scipy_one_sample_form(data):
    result, expected = (bootstrap(np.mean, d, n_resamples=50, random_state=0) for d in (data, x))
    assert result.standard_error == pytest.approx(expected.standard_error)


@pytest.mark.parametrize(
    ("data", "message"),
    [((x, x), "separate arguments"), ([x, x[1:]], "separate arguments"), (x[None], r"lengths are \[1\]")],
)
def test_bootstrap_rejects_samples_passed_as_rows(data, message):
    with pytest.raises(ValueError, match=message):
        bootstrap(np.mean, data)


@pytest.mark.parametrize("undefined", [lambda: np.nan, lambda: np.inf, lambda: 1 / 0])
def test_bootstrap_excludes_and_counts_undefined_replicates(undefined):
    means = bootstrap(np.mean, x, n_resamples=300, random_state=0).replicates
    limit = np.sort(means)[-5:-3].mean()
    result = bootstrap(
        lambda x: x.mean() if x.mean() < limit else undefined(), x, n_resamples=300, random_state=0
    )
    defined = means[means < limit]
    assert result.n_undefined == 4
    assert_allclose([result.standard_error, result.bias], [defined.std(ddof=1), defined.mean() - x.mean()])
    assert_allclose(result.interval(0.9), np.quantile(defined, [0.05, 0.95]))


def test_bootstrap_counts_undefined_replicates_per_entry():
    result = bootstrap(lambda v: [v.mean(), v[0] or np.nan], [1, 0, 2], n_resamples=90, random_state=0)
    assert result.n_undefined.tolist() == [0, np.isnan(result.replicates[:, 1]).sum()] != [0, 0]
    assert_allclose(result.standard_error, np.nanstd(result.replicates, axis=0, ddof=1))


def test_bootstrap_accepts_nan_that_the_statistic_ignores():
    assert bootstrap(np.nanmean, [*x, np.nan], n_resamples=9).estimate == pytest.approx(x.mean())
