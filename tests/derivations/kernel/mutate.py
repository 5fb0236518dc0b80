"""Mutate the rows of the library's proofs: a mutant that the models refute must never be proved.

Every mutant of every row, with the search at full effort:

    python -m tests.derivations.kernel.mutate
"""

import copy
import gc
import random
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing import Pool

from derivations.library import load_theorems
from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.models import refute
from derivations.logic.proofs.context import ProofContext
from derivations.logic.proofs.mutation import generate_mutants
from derivations.logic.proofs.proof import Proof
from derivations.logic.search import DEFAULT_ROW_BUDGET, NotProvedError, run_search
from derivations.logic.search.errors import RECOVERABLE_ERRORS
from tests.derivations.kernel.fuzz import FalseProofError

KINDS = ["sign", "factor", "exponent", "index", "term", "relation", "dropped citation", "swapped citation"]


@dataclass(frozen=True)
class RecordedStep:
    """A proof step with a snapshot of its context, so that it can be replayed."""

    context: ProofContext
    claim: t.Statement
    by: tuple
    since: tuple
    method: Callable
    theorem: kernel.Theorem
    effort: int

    def try_proof(self, effort):
        def prove_claim():
            prover = self.context.make_prover(self.by, self.since)
            prover.budget.remaining_rows = effort
            return self.method(prover, self.claim)

        try:
            return run_search(prove_claim)
        except NotProvedError:
            return None

    def try_restate(self):
        """Call the kernel directly, since the search rarely proposes a false step."""
        with suppress(*RECOVERABLE_ERRORS):
            return None if self.claim is self.theorem.claim else kernel.restate(self.theorem, self.claim)

    def make_mutants(self):
        candidates = [
            (mutant.kind, replace(self, claim=mutant.claim)) for mutant in generate_mutants(self.claim)
        ]
        others = [hypothesis for hypothesis in self.context.hypotheses if hypothesis not in self.by]
        for k in range(len(self.by)):
            rest = self.by[:k] + self.by[k + 1 :]
            candidates.append(("dropped citation", replace(self, by=rest)))
            candidates += [("swapped citation", replace(self, by=(*rest, other))) for other in others]
        return candidates


class RecordingProof(Proof):
    def __init__(self, context):
        super().__init__(context)
        self.rows = []

    def _prove_step(self, role, claim, reason, by, method, since=()):
        before = copy.copy(self.context)
        vars(before).update(
            {name: copy.copy(v) for name, v in vars(before).items() if type(v) in (list, dict)}
        )

        def run_and_record(prover, goal):
            theorem = method(prover, goal)
            effort = DEFAULT_ROW_BUDGET - prover.budget.remaining_rows
            self.rows.append(RecordedStep(before, claim, tuple(by), tuple(since), method, theorem, effort))
            return theorem

        return super()._prove_step(role, claim, reason, by, run_and_record, since)


def record_steps(derivation):
    proof = RecordingProof(ProofContext(derivation.hypotheses))
    derivation.proof_function(proof)
    return proof.rows


def check_mutants(derivation, sample_size=None):
    """Try all mutants of each step, or `sample_size` of them with twice the budget of the original."""
    counts, rng = Counter(), random.Random(derivation.id)
    for row in record_steps(derivation):
        counts["rows"] += 1
        candidates = row.make_mutants()
        for kind, mutant in (
            candidates if sample_size is None else rng.sample(candidates, min(sample_size, len(candidates)))
        ):
            counts["tried", kind] += 1
            theorem = (
                mutant.try_proof(DEFAULT_ROW_BUDGET if sample_size is None else 20 + 2 * row.effort)
                or mutant.try_restate()
            )
            if theorem is None:
                continue
            assert theorem.claim is mutant.claim
            verdict = refute(mutant.claim, sorted(theorem.assumptions, key=lambda claim: claim.key))
            if verdict.counterexample:
                raise FalseProofError(
                    f"{derivation.id}: {mutant.claim!r} fails at {verdict.counterexample.text}"
                )
            counts["proved", kind] += 1
            counts["evaluated", kind] += verdict.pass_count > 0
    return counts


def _check_theorem(id):
    gc.disable()
    return check_mutants(load_theorems()[id]), time.process_time()


def main():
    counts, seconds, stages = Counter(), 0, ["tried", "proved", "evaluated"]
    with Pool(1, maxtasksperchild=1) as pool:
        for id, (batch_counts, cpu_seconds) in zip(
            load_theorems(), pool.imap(_check_theorem, load_theorems()), strict=True
        ):
            counts, seconds = counts + batch_counts, seconds + cpu_seconds
            print(f"{id}: {batch_counts['rows']} rows, {cpu_seconds:.0f} CPU s", flush=True)
    print(f"\n{'':18}", *[f"{stage:>10}" for stage in stages])
    for name, kinds in [*[(kind, [kind]) for kind in KINDS], ("all", KINDS)]:
        print(f"{name:18}", *[f"{sum(counts[stage, kind] for kind in kinds):10}" for stage in stages])
    print(f"{len(load_theorems())} theorems, {counts['rows']} rows, {seconds:.0f} CPU s; false proofs: 0")


if __name__ == "__main__":
    main()
