"""Fuzz the kernel: every theorem that it derives about random terms must hold in the exact models.

The long run, on one core:

    python -m tests.derivations.kernel.fuzz 100000
"""

import argparse
import gc
import time
from collections import Counter
from functools import cache
from multiprocessing import Pool

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from derivations.logic import terms as t
from derivations.logic.models import Truth, describe_model, get_search
from derivations.logic.search.errors import RECOVERABLE_ERRORS
from tests.derivations.kernel.term_generator import TermGenerator, f, g, m, n, p, x
from tests.derivations.kernel.trials import TRIALS

BYTE_COUNT = 160
MAX_MODELS_TRIED, TARGET_MODEL_COUNT = 8, 3
BATCH_SIZE = 2000
"""Terms are never freed, so each batch of a long run has a process of its own."""


class FalseProofError(AssertionError):
    pass


@cache
def find_models(hypotheses):
    """Return models of `hypotheses`, of several sizes and with discontinuous functions."""
    about = [t.diff(f(x) + g(x), x), n + p + m]
    return list(get_search(hypotheses, None, about, allow_jumps=True).iter_models([0, *range(3, 17), 21]))


def check_in_models(theorem, models):
    """Return how many of `models` evaluated `theorem`. Raise `FalseProofError` if it fails in one."""
    assumptions = sorted(theorem.assumptions, key=lambda claim: claim.key)
    tested_count = 0
    for model in models:
        if all(model.get_truth(assumption) is Truth.TRUE for assumption in assumptions):
            truth = model.get_truth(theorem.claim)
            if truth is Truth.FALSE:
                where = describe_model(model, [*assumptions, theorem.claim]).text
                raise FalseProofError(f"{assumptions} ⊢ {theorem.claim!r} fails at {where}")
            tested_count += truth >= Truth.LIKELY
            if tested_count == TARGET_MODEL_COUNT:
                break
    return tested_count


def run_trial(trial, random_bytes, counts):
    gen = TermGenerator(random_bytes)
    counts["cases", trial.__name__] += 1
    first = gen.choose_option(*range(256))
    try:
        hypotheses, theorem = trial(gen)
    except RECOVERABLE_ERRORS:
        return
    counts["proved", trial.__name__] += 1
    models = find_models(hypotheses)
    sample = dict.fromkeys(models[(first + 7 * step) % len(models)] for step in range(MAX_MODELS_TRIED))
    counts["evaluated", trial.__name__] += bool(check_in_models(theorem, sample))


def run_fuzzer(cases, seed_value=0, trials=TRIALS, *, shrink=True):
    """Run a seeded batch, and count the cases of each trial that were drawn, proved and evaluated."""
    counts = Counter()
    phases = [Phase.generate, Phase.shrink] if shrink else [Phase.generate]

    @seed(seed_value)
    @settings(
        max_examples=cases,
        phases=phases,
        deadline=None,
        database=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.binary(min_size=BYTE_COUNT, max_size=BYTE_COUNT))
    def run_case(random_bytes):
        run_trial(trials[int.from_bytes(random_bytes[:2]) % len(trials)], random_bytes[2:], counts)

    run_case()
    return counts


def count_stage(counts, stage):
    return sum(count for (counted, _), count in counts.items() if counted == stage)


def _run_batch(job):
    gc.disable()
    return run_fuzzer(*job), time.process_time()


def main():
    parser = argparse.ArgumentParser(description="Test random theorems in exact models; stop at a false one.")
    parser.add_argument("cases", type=int)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    starts = range(0, options.cases, BATCH_SIZE)
    jobs = [(min(BATCH_SIZE, options.cases - start), f"{options.seed} {start}") for start in starts]
    counts, seconds = Counter(), 0
    stages = ["cases", "proved", "evaluated"]
    with Pool(1, maxtasksperchild=1) as pool:
        for batch_counts, cpu_seconds in pool.imap(_run_batch, jobs):
            counts, seconds = counts + batch_counts, seconds + cpu_seconds
            print(f"{count_stage(counts, 'cases')} cases, {seconds:.0f} CPU s", flush=True)
    print(f"\n{'':18}", *[f"{stage:>10}" for stage in stages])
    for name in dict.fromkeys(trial.__name__ for trial in TRIALS):
        print(f"{name:18}", *[f"{counts[stage, name]:10}" for stage in stages])
    print(f"{'all':18}", *[f"{count_stage(counts, stage):10}" for stage in stages])
    print("false proofs: 0")


if __name__ == "__main__":
    main()
