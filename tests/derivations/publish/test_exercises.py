import re
from pathlib import Path

import pytest

from derivations.library import find_theorem
from derivations.logic.models import Truth
from derivations.publish.exercises import mutate_proof

CHAPTERS = sorted((Path(__file__).parents[3] / "docs" / "chapters").glob("*.md"))
EXERCISES = [
    name for path in CHAPTERS for name in re.findall(r"^@exercise (\S+) (\S+)", path.read_text("utf-8"), re.M)
]


@pytest.mark.parametrize(("name", "kind"), EXERCISES)
def test_mutate_proof_falsifies_exactly_one_step(name, kind):
    proof = find_theorem(name)
    mutated = mutate_proof(proof, kind)
    pairs = enumerate(zip(proof.steps, mutated.steps, strict=True), 1)
    assert [row for row, (original, shown) in pairs if original != shown] == [mutated.step_number]
    model = mutated.counterexample.model
    assert all(model.get_truth(hypothesis.claim) >= Truth.LIKELY for hypothesis in proof.hypotheses)
    left, right = mutated.counterexample.sides
    assert left != right or mutated.steps[mutated.step_number - 1].claim.op in "<>"
