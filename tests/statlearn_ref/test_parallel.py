"""A seed gives one result, on any number of workers and on a Dask cluster."""

import gc
import multiprocessing

import joblib
import numpy as np
import pytest
from distributed import Client
from numpy.testing import assert_array_equal

from statlearn_ref import KNNRegressor, bias_variance, bootstrap, cross_validate

x, y = np.random.default_rng(0).normal(size=(2, 40))


def run_resampling_methods(**options):
    options["random_state"] = 7
    return np.concatenate(
        [
            bootstrap(np.median, x, n_resamples=300, **options).replicates,
            cross_validate(KNNRegressor(), x, y, 5, **options).predictions,
            bias_variance(
                KNNRegressor(), lambda rng: rng.random(9), np.sin, 1, x, n_simulations=20, **options
            ).mse,
        ]
    )


def test_results_are_independent_of_n_jobs_and_progress(capsys):
    expected = run_resampling_methods()
    assert capsys.readouterr() == ("", "")
    with joblib.parallel_config("threading"):
        assert_array_equal(run_resampling_methods(n_jobs=3, progress=True), expected)
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("100%")) == ("", 3)


def test_dask_backend_gives_the_serial_result():
    cluster = {"n_workers": 2, "threads_per_worker": 1, "processes": False}
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with Client(**cluster, **loopback) as client, joblib.parallel_config("dask"):
        assert_array_equal(run_resampling_methods(n_jobs=2), run_resampling_methods(n_jobs=1))
        assert_array_equal(run_resampling_methods(n_jobs=-1, progress=True), run_resampling_methods(n_jobs=1))
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0


@pytest.mark.parametrize(
    "option", [{"n_jobs": 0}, {"n_jobs": 1.5}, {"random_state": -1}, {"random_state": "a"}]
)
def test_invalid_parameters_are_named(option):
    [(name, value)] = option.items()
    with pytest.raises(ValueError, match=f"{name}={value!r}"):
        bootstrap(np.mean, x, **option)


@pytest.fixture
def frozen_heap():
    """Exempt existing objects from the full garbage collection that joblib runs for each new pool."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.mark.usefixtures("frozen_heap")
@pytest.mark.parametrize("progress", [False, True])
def test_multiprocessing_backend_gives_the_serial_result(progress):
    multiprocessing.set_forkserver_preload(["statlearn_ref"])  # Import once, not in each worker.
    with joblib.parallel_config("multiprocessing"):
        assert_array_equal(
            run_resampling_methods(n_jobs=2, progress=progress), run_resampling_methods(n_jobs=1)
        )
