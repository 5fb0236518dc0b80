"""Find-the-wrong-step exercises: a proof with one step mutated so that a finite model refutes it."""

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import islice

from derivations.logic.models import Counterexample, refute
from derivations.logic.printing import format_unicode
from derivations.logic.proofs.derivation import Derivation
from derivations.logic.proofs.mutation import generate_mutants
from derivations.logic.proofs.records import Step
from derivations.logic.terms import Relation
from derivations.publish.counterexamples import render_counterexample
from derivations.publish.markup import (
    PageError,
    exclude_from_search,
    render_details,
    render_link,
    render_text,
    tag,
)
from derivations.publish.proofs import render_steps
from derivations.publish.statements import render_formula, render_hypotheses, render_labelled

MUTATION_DESCRIPTIONS = {
    "sign": "a wrong sign",
    "exponent": "a wrong power",
    "factor": "a wrong factor",
    "term": "a term missing",
    "index": "a wrong index",
}
IMPLAUSIBLE_PATTERN = re.compile(r"−\S|³|²\)²")


@dataclass(frozen=True)
class MutatedProof:
    """The `steps` of a proof, of which number `step_number`, counted from 1, is false."""

    step_number: int
    steps: tuple[Step, ...]
    counterexample: Counterexample


def mutate_proof(derivation: Derivation, kind: str) -> MutatedProof:
    """Return the mutation of `kind` with the shortest counterexample, among the 3 least visible ones."""
    steps = derivation.steps
    # Only right sides are mutated, as a link hides its left. The last step is skipped: it is the conclusion.
    candidates = [
        (_score_visibility(step.claim, mutant.claim), number, mutant.claim)
        for number, step in enumerate(steps[:-1], 1)
        if isinstance(step.claim, Relation) and step.role in ("claim", "link")
        for mutant in generate_mutants(step.claim)
        if mutant.kind == kind and isinstance(mutant.claim, Relation) and mutant.claim.left is step.claim.left
    ]
    hypotheses = [hypothesis.claim for hypothesis in derivation.hypotheses]
    refuted = (
        MutatedProof(
            number, (*steps[: number - 1], replace(steps[number - 1], claim=claim), *steps[number:]), witness
        )
        for _, number, claim in sorted(candidates, key=lambda candidate: candidate[:2])
        if (witness := refute(claim, [*hypotheses, *steps[number - 1].context]).counterexample)
    )
    if not (shortlist := list(islice(refuted, 3))):
        raise PageError(f"no mutation of kind={kind!r} is refuted in the proof of {derivation.id!r}")
    return min(shortlist, key=lambda mutated: len(mutated.counterexample.text))


def _score_visibility(original: Relation, mutant: Relation) -> float:
    """Return the fraction of text that `mutant` changes, plus 1 if it adds a leading minus or a cube."""
    before, after = format_unicode(original.right), format_unicode(mutant.right)
    is_implausible = len(IMPLAUSIBLE_PATTERN.findall(after)) > len(IMPLAUSIBLE_PATTERN.findall(before))
    return is_implausible + 1 - SequenceMatcher(None, before, after, autojunk=False).ratio()


def render_exercise(derivation: Derivation, kind: str) -> str:
    mutated = mutate_proof(derivation, kind)
    original = render_link(derivation.id, render_text(f"“{derivation.title}”"))
    answer = render_details(
        "Answer",
        tag.p(f"Row {mutated.step_number} has {MUTATION_DESCRIPTIONS[kind]}. It should say"),
        render_formula(derivation.steps[mutated.step_number - 1].claim),
        tag.p(render_counterexample(mutated.counterexample, "To see the altered row fail, take")),
        class_="answer",
    )
    card = tag.section(
        tag.p(
            f"<b>Find the wrong step.</b> One row of the proof of {original} has been altered. "
            "Which is the first false row?"
        ),
        render_hypotheses(derivation.hypotheses, derivation.conclusions.values()),
        render_labelled("A faulty proof", render_steps(derivation, mutated.steps)),
        answer,
        class_="theorem bare exercise",
    )
    return exclude_from_search(card)
