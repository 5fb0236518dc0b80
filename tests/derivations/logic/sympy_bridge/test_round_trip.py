"""`from_sympy` inverts `to_sympy`: by proof on the library, and by value on random terms."""

import random

import pytest

from derivations.library import load_theorems
from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.models import Truth
from derivations.logic.search import prove
from derivations.logic.sympy_bridge import from_sympy, to_sympy
from tests.derivations.kernel.fuzz import find_models
from tests.derivations.kernel.term_generator import TermGenerator, n, p


def prove_equivalent(original, converted):
    """Have the kernel derive each of the two statements from the other."""
    if isinstance(original, t.Tends):
        # The kernel does not normalize under a limit, so the parts are compared.
        assert (original.var, original.towards) == (converted.var, converted.towards)
        prove(t.Eq(original.body, converted.body) & t.Eq(original.value, converted.value))
        return
    for known, claim in ((original, converted), (converted, original)):
        try:
            kernel.restate(kernel.assume(known), claim)
        except kernel.RuleApplicationError:
            prove(claim, [known])


@pytest.mark.parametrize("derivation", load_theorems().values(), ids=lambda derivation: derivation.id)
def test_round_trip_of_library_claim_is_proved_equivalent(derivation):
    claims = [item.claim for item in (*derivation.hypotheses, *derivation.steps)]
    for claim in dict.fromkeys([*derivation.conclusions.values(), *claims]):
        to_sympy(claim, plain=True)
        converted = from_sympy(to_sympy(claim))
        assert converted.free <= claim.free
        prove_equivalent(claim, converted)


def count_equal_values(term, rng):
    """Return in how many models `term` and its round trip were evaluated. Fail if they differ in one."""
    count = 0
    for model in rng.sample(find_models(()), 4):
        if all(model.get_truth(condition) is Truth.TRUE for condition in t.conditions(term)):
            equation = t.Eq(term, from_sympy(to_sympy(term)))
            assert model.get_truth(equation) is not Truth.FALSE, equation
            count += model.get_truth(equation) >= Truth.LIKELY
    return count


@pytest.mark.parametrize("is_matrix", [False, True])
def test_round_trip_of_random_term_keeps_value(is_matrix):
    evaluated_count = 0
    for seed in range(400):
        rng = random.Random(seed)
        generator = TermGenerator(rng.randbytes(160))
        try:
            term = generator.draw_matrix(n, p) if is_matrix else generator.draw_term()
        except t.IllFormedError:
            continue
        evaluated_count += bool(count_equal_values(term, rng))
    assert evaluated_count >= 300
