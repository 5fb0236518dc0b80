"""Process settings and Hypothesis profiles: seeded, or `--hypothesis-profile thorough` for a long run."""

import gc
import os

from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

# The xdist workers use every core, so BLAS threads would oversubscribe them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Terms are interned for the whole run, so a garbage collection frees little.
gc.set_threshold(200_000)

base_settings = settings(deadline=None, database=None, suppress_health_check=list(HealthCheck))
settings.register_profile("seeded", base_settings, max_examples=25, derandomize=True)
settings.register_profile("thorough", base_settings, max_examples=300, derandomize=False)
settings.load_profile("seeded")


def pytest_sessionstart():
    """Keep a seeded run from drawing the literals of imported modules, which depend on the test order."""
    if settings().derandomize:
        assert hasattr(providers, "_get_local_constants")  # Hypothesis has no public setting for this.
        providers._get_local_constants = providers.Constants


def pytest_sessionfinish():
    """Run the last full collection now: xdist interrupts a worker that takes over 5 s to exit."""
    gc.collect()
    gc.freeze()
