import numpy as np


def compute_standard_error(statistic, x, n_resamples, rng):
    resamples = [x[rng.integers(len(x), size=len(x))] for _ in range(n_resamples)]
    return np.std([statistic(resample) for resample in resamples], ddof=1)
