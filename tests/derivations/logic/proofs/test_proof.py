"""The public proof language: chains, blocks, citations and the `theorem` decorator."""

import pytest

from derivations.language import (
    Eq,
    Implies,
    ProofError,
    Sum,
    assumption,
    at,
    cited,
    exp,
    family,
    for_all,
    index,
    matrix,
    real,
    size,
    theorem,
)
from derivations.logic.terms import IllFormedError

n = size("n")
i = index("i", n)
a, b, x = real("a"), real("b"), family("x")
positive = assumption("positive", a > 0)


def check_theorem(shows, write_proof, given=()):
    derivation = theorem("mine", shows=shows, given=given)(write_proof)
    derivation.check()
    return derivation


def test_chain_relates_its_end_terms():
    def write_proof(proof):
        proof.start(2 * a * b)
        proof.equals(a**2 + b**2 - (a - b) ** 2, "Complete the square.")
        proof.at_most(a**2 + b**2, "Drop it.")
        proof.at_most(a**2 + b**2 + 1, "Add 1.")

    derivation = check_theorem(2 * a * b <= a**2 + b**2 + 1, write_proof)
    assert [step.role for step in derivation.steps] == ["claim", "link", "link"]
    assert derivation.theorem.assumptions == set()


def test_chain_rejects_change_of_direction():
    def write_proof(proof):
        proof.start(a)
        proof.at_most(a + 1, "Up.")
        proof.at_least(a - 1, "Down.")

    with pytest.raises(ProofError, match="both up and down"):
        check_theorem(a <= a - 1, write_proof)


def test_check_requires_step_for_conclusion():
    with pytest.raises(ProofError, match="no row of the proof states this conclusion"):
        check_theorem(Eq(a + b, b + a + 1), lambda proof: proof.have(Eq(a + b, b + a), "Commute."))


def test_supposition_ends_with_its_block():
    def write_proof(proof):
        with proof.suppose(a > 1):
            proof.have(a > 0, "Clearly.")

    assert check_theorem(Implies(a > 1, a > 0), write_proof).theorem.assumptions == set()
    with pytest.raises(ProofError):
        check_theorem(a > 0, write_proof)


def test_citation_rejects_undeclared_hypothesis():
    with pytest.raises(ProofError, match="not a hypothesis of this theorem"):
        check_theorem(a > 0, lambda proof: proof.have(a > 0, "Said elsewhere.", by=[positive]))


def test_citation_requires_hypotheses_of_cited_theorem():
    lemma = check_theorem(
        2 * a > 0, lambda proof: proof.have(2 * a > 0, "Double.", by=[positive]), [positive]
    )
    check_theorem(
        2 * exp(b) > 0, lambda proof: proof.have(2 * exp(b) > 0, "So.", by=[at(lemma, {a: exp(b)})])
    )
    with pytest.raises(ProofError, match="hypothesis of the cited theorem is not met: b > 0"):
        check_theorem(2 * b > 0, lambda proof: proof.have(2 * b > 0, "So.", by=[at(lemma, {a: b})]))


def test_denominator_condition_must_follow_from_hypotheses():
    def write_proof(proof):
        proof.have(Eq(a / a, 1), "Cancel.")

    assert check_theorem(Eq(a / a, 1), write_proof, [positive]).theorem.assumptions == {positive.claim}
    with pytest.raises(ProofError, match="a ≠ 0"):
        check_theorem(Eq(a / a, 1), write_proof)


def test_induction_requires_base_case():
    rises = assumption("rises", for_all(i, x[i + 1] >= x[i]))
    starts = assumption("starts", x[1] >= 0)
    longer = index("i", n + 1)

    def make_proof(*by):
        return lambda proof: proof.by_induction(x[i] >= 0, i, "Climb.", by=by)

    check_theorem(for_all(longer, x[longer] >= 0), make_proof(rises, starts), [rises, starts])
    with pytest.raises(ProofError):
        check_theorem(for_all(longer, x[longer] >= 0), make_proof(rises), [rises, starts])


def test_conclusion_rejects_existential_witness():
    A, r, v, u = matrix("A", n, n), matrix("r", n), matrix("v", n), matrix("u", n)
    symmetric = assumption("symmetric", Eq(A.T, A))

    def write_proof(proof):
        parts = proof.choose([v, u], "Split.", by=[cited.range_and_null_space, symmetric])
        proof.have(Eq(A * u, 0), "By choice.", by=[parts])
        proof.have(Eq(r, A * v + u), "By choice.", by=[parts])

    with pytest.raises(ProofError, match="not fresh"):
        check_theorem(Eq(A * u, 0), write_proof, [symmetric])


def test_shape_error_reports_its_line():
    X = matrix("X", n, size("p"))

    def write_proof(proof):
        proof.start(X * X)

    with pytest.raises(ProofError, match="shapes do not fit") as caught:
        check_theorem(Eq(a, a), write_proof)
    assert caught.value.line == write_proof.__code__.co_firstlineno + 1


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"shows": {"it": a == b}}, "written Eq"),
        ({"shows": a > 0, "given": [a > 0]}, "name each hypothesis"),
        ({"shows": Eq(a, real("a", random=True))}, "both called a"),
        ({"shows": Eq(Sum(x[index("i", 2)], i), n * x[index("i", 2)])}, "both called i"),
        ({"shows": a > 0, "headline": "other"}, "headline"),
    ],
)
def test_theorem_rejects_malformed_statement(keywords, message):
    with pytest.raises(IllFormedError, match=message):
        theorem("mine", **keywords)


def test_theorem_explains_python_equality():
    with pytest.raises(IllFormedError, match="written Eq"):
        theorem("mine", shows=a == b)


def test_markdown_repr_raises_for_failed_proof():
    good = theorem("good", shows=Eq(a + a, 2 * a))(lambda proof: proof.have(Eq(a + a, 2 * a), "Add."))
    bad = theorem("bad", shows=Eq(a + a, a))(lambda proof: proof.have(Eq(a + a, a), "Add."))
    assert "a + a = 2 a" in good._repr_markdown_()
    with pytest.raises(ProofError):
        bad._repr_markdown_()
