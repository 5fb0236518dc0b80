"""Short seeded runs of the fuzzer and the mutation test, and checks that each detects an injected fault."""

import pytest

from derivations import knn
from derivations.library import load_theorems
from derivations.logic.kernel import equality, logic, probability, signs
from tests.derivations.kernel import trials
from tests.derivations.kernel.fuzz import FalseProofError, count_stage, run_fuzzer
from tests.derivations.kernel.mutate import check_mutants, record_steps


def test_kernel_theorems_on_random_terms_hold_in_models():
    counts = run_fuzzer(1500)
    assert count_stage(counts, "proved") > count_stage(counts, "cases") / 2
    assert count_stage(counts, "evaluated") > count_stage(counts, "proved") * 3 / 4
    assert all(counts["proved", trial.__name__] for trial in trials.TRIALS)


def return_true(*_, **__):
    return True


INJECTED_FAULTS = {
    "a sum has the sign of its first term": (
        trials.try_sign_rule,
        signs,
        "_add_signs",
        lambda a, b: a if a != {0} else b,
    ),
    "one value stands for all under a binder": (
        trials.try_rewrite,
        equality,
        "has_assumption_on",
        lambda *_: False,
    ),
    "any two forms are the same": (trials.try_restate, equality, equality.is_zero_poly.__name__, return_true),
    "any value fits a range": (trials.try_specialise, logic, logic.is_in_range.__name__, return_true),
    "any two conditionings form a tower": (trials.try_tower_rule, probability, "is_function_of", return_true),
    "a random relation holds or fails": (trials.try_case_split, logic, "require", return_true),
    "all factors are independent": (trials.try_factorise, probability, "_collect_blocks", lambda *_: []),
}


@pytest.mark.parametrize("fault", INJECTED_FAULTS)
def test_fuzzer_detects_injected_fault(fault, monkeypatch):
    trial, module, name, unsound = INJECTED_FAULTS[fault]
    monkeypatch.setattr(module, name, unsound)
    # Bypass the cache, which must not keep results of the faulty rule.
    monkeypatch.setattr(signs, "_infer_cached", signs._infer_cached.__wrapped__)
    with pytest.raises(FalseProofError):
        run_fuzzer(500, trials=[trial], shrink=False)


@pytest.mark.parametrize("id", load_theorems())
def test_kernel_proves_no_refuted_mutant(id):
    derivation = load_theorems()[id]
    counts = check_mutants(derivation, sample_size=1)
    assert counts["rows"] == sum(step.role in ("claim", "link") for step in derivation.steps)


def test_recorded_step_replays_only_with_its_citations():
    for row in record_steps(knn.knn_variance):
        assert row.try_proof(20 + 2 * row.effort).claim is row.claim
        assert not any(mutant.try_proof(200) for kind, mutant in row.make_mutants() if "citation" in kind)


def test_mutation_detects_injected_fault(monkeypatch):
    rows = record_steps(knn.knn_variance)
    monkeypatch.setattr("tests.derivations.kernel.mutate.record_steps", lambda _: rows)
    monkeypatch.setattr(equality, equality.is_zero_poly.__name__, return_true)
    with pytest.raises(FalseProofError):
        check_mutants(knn.knn_variance)
