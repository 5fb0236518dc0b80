"""An invalid proof step raises an error with its location, its remainder and a counterexample."""

import linecache
from contextlib import suppress

import pytest

from derivations import bias_variance as bv
from derivations import knn, mse
from derivations.language import (
    Cov,
    E,
    Eq,
    ProofError,
    Sum,
    Tends,
    Var,
    assumption,
    at,
    exp,
    index,
    log,
    real,
    theorem,
)
from derivations.logic.models import Truth
from derivations.logic.search import prove
from derivations.logic.terms import ZERO, Exists
from derivations.splines import limits

i = index("i", knn.K)


def capture_proof_error(write_proof, given, shows):
    with pytest.raises(ProofError) as caught:
        theorem("wrong", given=given, shows=shows)(write_proof).check()
    return caught.value


def assert_error_report(error, row):
    """Assert that `error` locates the source line containing `row`, and has a valid counterexample."""
    assert error.file == __file__
    assert row in linecache.getline(error.file, error.line)
    model = error.counterexample.model
    assert all(model.get_truth(premise) is Truth.TRUE for premise in error.premises)
    assert model.get_truth(error.counterexample.claim) is Truth.FALSE
    for part in (f"{error.file}:{error.line}", repr(error.remainder), error.counterexample.text):
        assert part in str(error)


def test_proof_error_reports_variance_of_squared_noise():
    wrong = mse.gap**2 + Var(mse.eps**2)

    def write_proof(proof):
        proof.start(mse.mse)
        proof.equals(mse.gap**2 + E(mse.eps**2), "Expand.", by=[mse.model, mse.centred_noise])
        proof.equals(wrong, "The square slips inside.", by=[mse.centred_noise])

    error = capture_proof_error(write_proof, [mse.model, mse.centred_noise], Eq(mse.mse, wrong))
    assert_error_report(error, "The square slips inside.")
    prove(Eq(error.remainder, E(mse.eps**2) - Var(mse.eps**2)))


def test_proof_error_reports_wrong_knn_variance():
    given, wrong = knn.knn_variance.hypotheses, knn.sigma**2 / knn.K**2

    def write_proof(proof):
        proof.start(Var(knn.fit))
        proof.equals(Sum(Var(knn.eps[i]), i) / knn.K**2, "Only the diagonal remains.", by=given)
        proof.equals(wrong, "The terms go uncounted.", by=[knn.common_variance])

    error = capture_proof_error(write_proof, given, Eq(Var(knn.fit), wrong))
    assert_error_report(error, "The terms go uncounted.")
    prove(Eq(error.remainder, knn.sigma**2 / knn.K - wrong))
    assert error.counterexample.model.get_value(knn.K) == 2


def test_proof_error_reports_omitted_covariance():
    given = [h for h in bv.bias_variance.hypotheses if h is not bv.uncorrelated_test_noise]
    claim = bv.bias_variance.statement

    def write_proof(proof):
        proof.have(claim, "The cross term is forgotten.", by=given)

    error = capture_proof_error(write_proof, given, claim)
    assert_error_report(error, "The cross term is forgotten.")
    prove(Eq(error.remainder, -2 * Cov(bv.eps0, bv.fit)), [h.claim for h in given])


def test_proof_error_reports_wrong_spline_limit():
    true = limits.spline_limit_m1
    wrong = Tends(limits.fitted, limits.lam, "infinity", ZERO)

    def write_proof(proof):
        proof.have(wrong, "The penalty flattens all.", by=[true, *true.hypotheses])

    error = capture_proof_error(write_proof, true.hypotheses, wrong)
    assert_error_report(error, "The penalty flattens all.")
    prove(Eq(error.remainder, limits.y_bar), [h.claim for h in true.hypotheses[-1:]])


def test_proof_error_reports_wrong_citation():
    j, eps = index("j", knn.K), knn.eps
    claim = Eq(Sum(Cov(eps[i], eps[j]), i, j), Sum(Var(eps[i]), i))
    given = [knn.centred_noise, knn.uncorrelated_noise]

    def make_proof(hypothesis):
        return lambda proof: proof.have(claim, "Only the diagonal remains.", by=[hypothesis])

    theorem("right", given=given, shows=claim)(make_proof(knn.uncorrelated_noise)).check()
    error = capture_proof_error(make_proof(knn.centred_noise), given, claim)
    assert_error_report(error, "Only the diagonal remains.")
    assert error.counterexample.model.get_truth(knn.uncorrelated_noise.claim) is Truth.FALSE


# Structurally invalid proofs

x, y = real("x"), real("y")
positive = assumption("positive", x > 0)
larger_exists = assumption("something is larger", Exists(y, y > x))


def cite_closed_supposition(proof):
    with proof.suppose(y > 0) as supposed:
        proof.have(y > 0, "As supposed.", by=[supposed])
    proof.have(y > 0, "And still.", by=[supposed])


def suppose_conclusion(proof):
    with proof.suppose(y > 0):
        proof.have(y > 0, "As supposed.")


def cite_undeclared_hypothesis(proof):
    proof.have(y > 0, "Why not.", by=[assumption("made up", y > 0)])


def substitute_in_hypothesis(proof):
    proof.have(y > 0, "As for x.", by=[at(positive, {x: y})])


def generalise_constrained_variable(proof):
    row = proof.have(x >= 0, "Weaker.", by=[positive])
    proof.have(y > 0, "For all x.", by=[row.for_all(x)])


def conclude_about_witness(proof):
    chosen = proof.choose([y], "Name it.", by=[larger_exists])
    proof.have(y > 0, "It exceeds x.", by=[chosen, positive])


def reverse_chain_direction(proof):
    proof.start(y)
    proof.at_most(y**2 + 1, "Up.", since=[(2 * y - 1) ** 2])
    proof.at_least(0, "Down.")


def cite_theorem_without_hypothesis(proof):
    lemma = theorem("lemma", given=[positive], shows=x > 0)(lambda p: p.have(x > 0, "So.", by=[positive]))
    proof.have(y > 0, "By the lemma.", by=[at(lemma, {x: y})])


def cancel_unchecked_denominator(proof):
    proof.have(Eq(y / y, 1), "Cancel.")


@pytest.mark.parametrize(
    ("write_proof", "source_text"),
    [
        (cite_closed_supposition, "And still."),
        (suppose_conclusion, "def suppose_conclusion"),
        (cite_undeclared_hypothesis, "Why not."),
        (substitute_in_hypothesis, "As for x."),
        (generalise_constrained_variable, "For all x."),
        (conclude_about_witness, "def conclude_about_witness"),
        (reverse_chain_direction, "Down."),
        (cite_theorem_without_hypothesis, "By the lemma."),
        (cancel_unchecked_denominator, "Cancel."),
    ],
)
def test_proof_error_locates_invalid_step(write_proof, source_text):
    error = capture_proof_error(write_proof, [positive, larger_exists], y > 0)
    assert source_text in linecache.getline(error.file, error.line)


def prove_witness_positive(proof):
    chosen = proof.choose([y], "Name it.", by=[larger_exists])
    proof.have(y > 0, "It exceeds x.", by=[chosen, positive])


def exit_block_by_exception(proof):
    with suppress(ProofError), proof.suppose(y > 0):
        proof.have(y > 1, "No.")


def extend_chain_after_block(proof):
    with proof.suppose(y >= 2):
        proof.start(y)
        proof.at_least(2, "As supposed.")
    proof.at_least(1, "And still.")


@pytest.mark.parametrize(
    "prepare", [prove_witness_positive, exit_block_by_exception, extend_chain_after_block]
)
@pytest.mark.parametrize("in_hypothesis", [False, True])
def test_domain_condition_uses_only_hypotheses(prepare, in_hypothesis):
    """Nothing says that y is positive, so neither a conclusion nor a hypothesis may take its logarithm."""
    claim = x > 0 if in_hypothesis else exp(log(y)) > 0

    def write_proof(proof):
        proof.have(claim, "Plainly.", by=[positive])
        prepare(proof)

    capture_proof_error(
        write_proof, [positive, larger_exists, *[assumption("logged", log(y) > x)] * in_hypothesis], claim
    )


def test_step_cannot_depend_on_closed_block():
    error = capture_proof_error(extend_chain_after_block, [positive], x > 0)
    assert "And still." in linecache.getline(error.file, error.line)
