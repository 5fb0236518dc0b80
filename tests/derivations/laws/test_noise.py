import numpy as np
import pytest
from scipy.stats import binom

from derivations.laws.oracles.noise import FALSE_ALARM_RATE, FiniteNoise, compute_chernoff_bounds


@pytest.mark.parametrize("n", [1, 2, 7])
def test_noise_is_centered_uncorrelated_and_skewed(n):
    noise = FiniteNoise(n)
    np.testing.assert_allclose(noise.mean(noise.errors), 0, atol=1e-14)
    np.testing.assert_allclose(noise.mean(noise.errors[:, None] * noise.errors), noise.sigma**2 * np.eye(n))
    assert (noise.mean(noise.errors**3) > 0).all()


@pytest.mark.parametrize(("probability", "draws"), [(0.5, 60), (19 / 27, 160), (0.1, 3000)])
def test_chernoff_bounds_are_valid_and_tight(probability, draws):
    below, above = compute_chernoff_bounds([0, 1], [1 - probability, probability], draws)
    counts = binom(draws, probability)
    outside = counts.cdf(np.ceil((probability - below) * draws) - 1) + counts.sf(
        (probability + above) * draws
    )
    assert FALSE_ALARM_RATE / 1000 < outside < FALSE_ALARM_RATE
