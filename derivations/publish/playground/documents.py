"""Theorems as notes that `statlearn check` reads: whole proofs to edit, and equations to complete."""

import re
from functools import cache

from derivations.logic.printing import format_latex
from derivations.logic.printing.latex_printer import RELATION_COMMANDS
from derivations.logic.proofs.derivation import Derivation
from derivations.logic.terms import ForAll, Relation, Statement
from derivations.notes import check
from derivations.notes.declare.theorems import format_theorem_lines
from derivations.notes.diagnostics import FormulaError
from derivations.publish.markup import PageError
from derivations.publish.playground.session import Exercise, grade_answer

DECLARATION = re.compile(r"(random|fixed|index|matrix|same): ")


def strip_quantifiers(claim: Statement) -> Statement:
    return strip_quantifiers(claim.body) if isinstance(claim, ForAll) else claim


def format_hypothesis_lines(derivation: Derivation) -> list[str]:
    return [line for line in format_theorem_lines(derivation.id) if line != "random: "]


def format_proof(derivation: Derivation) -> str | None:
    """Return `derivation` as Markdown notes, or None if it has a statement that notes cannot express."""
    chains: list[list[str]] = []
    for step in derivation.steps:
        claim = strip_quantifiers(step.claim)
        if step.depth or step.role not in ("claim", "link") or not isinstance(claim, Relation):
            return None
        if step.role == "claim":
            chains.append([format_latex(claim.left)])
        chains[-1].append(f"&{RELATION_COMMANDS[claim.op]} {format_latex(claim.right)}")
    try:
        comment = "\n".join(["<!-- assume", *format_hypothesis_lines(derivation), "-->"])
    except FormulaError:
        return None
    displays = [
        "\n".join([r"$$\begin{aligned}", left, " \\\\\n".join(rows), r"\end{aligned}$$"])
        for left, *rows in chains
    ]
    return "\n\n".join([comment, *displays]) + "\n"


@cache
def build_editable_proof(derivation: Derivation) -> str | None:
    """Return the notes of `format_proof` if `check` reads and accepts each step, and otherwise None."""
    if (text := format_proof(derivation)) is None:
        return None
    verdicts = [step.verdict for step in check(text).steps]
    is_accepted = len(verdicts) == len(derivation.steps) and {*verdicts} <= {"proved", "given", "conditional"}
    return text if is_accepted else None


def build_exercise(source: str) -> Exercise:
    """Parse the lines of an `assume` comment, of which the last is `goal: left = right`.

    Raise `PageError` unless the right side is graded correct, the left unfinished and twice the right wrong.
    """
    *lines, goal = source.strip().split("\n")
    if not (match := re.fullmatch(r"goal: (.+) = (.+)", goal)):
        raise PageError(f"an exercise must end with `goal: left = right`, got {goal!r}")
    left, right = match.groups()
    exercise = Exercise("\n".join(lines), "\n".join(filter(DECLARATION.match, lines)), left, right)
    for answer, expected in ((right, "correct"), (left, "unfinished"), (f"2 ({right})", "wrong")):
        if (grade := grade_answer(exercise, answer)[0]) != expected:
            raise PageError(f"answer={answer!r} to {goal!r} is graded {grade}, expected {expected}")
    return exercise
