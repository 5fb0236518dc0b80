"""Each cited fact holds in finite models, and is refuted once it is mutated or loses its premise."""

import pytest

from derivations.logic import terms as t
from derivations.logic.kernel.cited import CITED
from derivations.logic.models import refute
from derivations.logic.proofs.mutation import generate_mutants


def split_premise(claim):
    """Return the premises and the conclusion of `claim`, so that it is not tested vacuously."""
    return ([claim.premise], claim.conclusion) if isinstance(claim, t.Implies) else ([], claim)


@pytest.mark.parametrize("name", CITED)
def test_cited_fact_holds_in_models_of_premise(name):
    premises, conclusion = split_premise(CITED[name].claim)
    result = refute(conclusion, premises)
    assert result.counterexample is None, result.counterexample.text
    assert result.pass_count >= 8, result.reason


@pytest.mark.parametrize("name", CITED)
def test_cited_fact_is_refuted_when_mutated(name):
    premises, conclusion = split_premise(CITED[name].claim)
    mutated = [conclusion] if premises else [mutant.claim for mutant in generate_mutants(conclusion)]
    assert any(refute(claim).counterexample for claim in mutated)
