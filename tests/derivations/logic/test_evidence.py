from dataclasses import replace

import pytest

from derivations.knn import knn_one_neighbour, knn_variance, sigma, uncorrelated_noise
from derivations.language import (
    FALSE,
    Chance,
    E,
    Eq,
    Example,
    Var,
    assumption,
    exp,
    integral,
    real,
    theorem,
)
from derivations.logic.evidence import SoundnessError, evidence
from derivations.logic.models import ExampleError, Truth

U, a, s = real("U", random=True), real("a"), real("s")
centred = assumption("centred", Eq(E(U), 0))
coin = Chance(1, 1)


def build_one_step_theorem(claim, given=(), **models):
    return theorem("trial", shows=claim, given=given, **models)(
        lambda proof: proof.have(claim, "Plainly.", by=given)
    )


def replace_steps(derivation, steps):
    """Return a copy of `derivation` whose checked steps are `steps`, to simulate an unsound kernel."""
    modified = replace(derivation)
    vars(modified)["_checked"] = replace(derivation.check(), steps=tuple(steps))
    return modified


def test_evidence_has_model_witnesses_and_step_results():
    result = evidence(knn_variance)
    assert all(result.example.get_truth(h.claim) is Truth.TRUE for h in knn_variance.hypotheses)
    assert result.example.get_value(sigma) != 0
    assert set(result.witnesses) == {h.name for h in knn_variance.hypotheses if h.kind == "assumption"}
    witness = result.witnesses[uncorrelated_noise.name]
    assert witness.text.endswith("ε₁ = ε₂ = ±1: Var(f̂(x₀)) is 1, not 1/2")
    for hypothesis in knn_variance.hypotheses:
        expected = Truth.FALSE if hypothesis is uncorrelated_noise else Truth.TRUE
        assert witness.model.get_truth(hypothesis.claim) is expected
    # The author's example, and four that the search found.
    assert [check.model_count for check in result.steps] == [5] * len(knn_variance.steps)


def test_evidence_has_no_witness_for_redundant_assumption():
    redundant = assumption("positive", a > 0)
    result = evidence(build_one_step_theorem(Eq(Var(U), E(U**2)), [centred, redundant]))
    assert result.witnesses["centred"] and result.witnesses["positive"] is None


def test_evidence_has_no_model_for_vacuous_theorem():
    result = evidence(build_one_step_theorem(Eq(Var(U), E(U**2)), [centred, assumption("positive", U > 0)]))
    assert result.model is None
    assert (result.steps[0].model_count, result.steps[0].reason) == (0, "no model was found")


def test_evidence_reports_unevaluable_step():
    area = integral(exp(s**2), s, 0, 1)
    (check,) = evidence(build_one_step_theorem(Eq(area + area, 2 * area))).steps
    assert check.model_count == 0 and "rational" in check.reason


def test_evidence_raises_on_false_step():
    *steps, last = knn_variance.steps
    false_step = replace(last, claim=Eq(last.claim.left, 2 * last.claim.right))
    with pytest.raises(SoundnessError, match=f"knn.py:{last.line}"):
        evidence(replace_steps(knn_variance, [*steps, false_step]))


def test_evidence_raises_on_step_not_implied_by_citations():
    with pytest.raises(SoundnessError):
        evidence(replace_steps(knn_variance, [replace(step, premises=()) for step in knn_variance.steps]))


def test_evidence_uses_and_validates_supplied_examples():
    claim = Eq(Var(U), E(U**2))
    result = evidence(build_one_step_theorem(claim, [centred], without={centred: Example({U: coin(0, 6)})}))
    assert result.witnesses["centred"].sides == (9, 18)
    with pytest.raises(ExampleError, match="every conclusion holds"):
        evidence(build_one_step_theorem(claim, [centred], without={centred: Example({U: coin(-6, 6)})}))
    with pytest.raises(ExampleError, match="not a model"):
        evidence(build_one_step_theorem(claim, [centred], example=Example({U: coin(0, 6)})))


def test_evidence_raises_on_step_true_only_in_supplied_example():
    derivation = build_one_step_theorem(Eq(Var(U), E(U**2)), [centred], example=Example({U: 0}))
    assert evidence(derivation).model.text == "U = 0"
    false_step = replace(derivation.steps[0], claim=Eq(Var(U), 2 * E(U**2)))
    with pytest.raises(SoundnessError):
        evidence(replace_steps(derivation, [false_step]))


def test_evidence_checks_contradiction_steps_against_own_premises():
    checks = dict(zip(knn_one_neighbour.steps, evidence(knn_one_neighbour).steps, strict=True))
    assert any(step.depth for step in checks)
    assert all(bool(check.model_count) == (step.claim is not FALSE) for step, check in checks.items())
