import numpy as np

from statlearn_ref import KNNRegressor, LinearRegression, bias_variance, bootstrap, cross_validate


def test_cross_validation_repr_omits_arrays():
    result = cross_validate(LinearRegression(), [0, 1, 2], [0, 1, 0], cv="loo")
    assert repr(result) == "CrossValidation(error=3, standard_error=1, folds=3)"


def test_bootstrap_repr_omits_replicates():
    result = bootstrap(lambda values: [values.mean(), 1 / 3], [2.5, 2.5], n_resamples=50)
    assert repr(result) == "Bootstrap(estimate=[2.5, 0.3333], standard_error=[0, 0], resamples=50)"


def test_bias_variance_repr_shows_mean_of_long_arrays():
    text = repr(bias_variance(KNNRegressor(2), [0, 1, 3], lambda x: x, 2, np.zeros(500)))
    assert text.startswith(
        "BiasVariance(mse=<shape (500,), mean 6.25>, squared_bias=<shape (500,), mean 0.25>"
    )
    assert len(text) < 200
