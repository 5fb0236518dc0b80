"""Answers the worker's requests. The site build and the tests also run it natively."""

import json
import re
from dataclasses import replace
from typing import Literal, NamedTuple

from derivations.notes import check
from derivations.notes.report.page import format_fragment
from derivations.notes.results import ACCUSING, FileResult, RunResult, StepResult

type Grade = Literal["correct", "unfinished", "wrong", "undecided", "unread"]
GRADE_MESSAGES: dict[Grade, str] = {
    "correct": "Correct: proved equal.",
    "unfinished": "True, but not finished. Use the hypotheses to simplify it further.",
    "wrong": "Not equal. Here is a counterexample.",
    "undecided": "Neither proved nor refuted. Check how it was read, or try another form.",
    "unread": "That was not read as one expression. Type the right side only, in LaTeX.",
}
DOCUMENT_MARKUP = re.compile(r"[$%\n]|<!--|\\\\")


class Exercise(NamedTuple):
    """Complete `left = …` under the comment lines `hypotheses`.

    `declarations` are those lines that only give the types of names. An answer is finished if it equals
    `expected` under them alone, so that a copy of `left` is not.
    """

    hypotheses: str
    declarations: str
    left: str
    expected: str


def check_equation(assume: str, left: str, right: str) -> StepResult | None:
    """Return the verdict on `left = right`, or None if that is not exactly one step."""
    steps = check(f"<!-- assume\n{assume}\n-->\n\n$$ {left} = {right} $$").steps
    return steps[0] if len(steps) == 1 else None


def grade_answer(exercise: Exercise, answer: str) -> tuple[Grade, StepResult | None]:
    """Return the grade of `answer`, and the checked step if there is one."""
    if DOCUMENT_MARKUP.search(answer):
        return "unread", None
    step = check_equation(exercise.hypotheses, exercise.left, answer)
    if step is None or step.verdict == "unread":
        return "unread", step
    if step.verdict != "proved":
        return "wrong" if step.verdict in ACCUSING else "undecided", step
    comparison = check_equation(exercise.declarations, exercise.expected, answer)
    return "correct" if comparison and comparison.verdict == "proved" else "unfinished", step


def handle_request(request_json: str) -> str:
    """Return the JSON reply to `{text, isLatex}` or `{exercise, answer}`. Its `html` is escaped."""
    request = json.loads(request_json)
    if "exercise" not in request:
        report = check(request["text"], tex=request["isLatex"])
        verdicts = [step.verdict for step in report.steps]
        return json.dumps({"html": format_fragment(report), "verdicts": verdicts})
    grade, step = grade_answer(Exercise(*request["exercise"]), request["answer"])
    # A hint would give the answer away.
    steps = [replace(step, hint="", needs=[], hypotheses=[])] if step else []
    html = format_fragment(RunResult([FileResult("answer", steps)])) if steps else ""
    return json.dumps({"html": html, "grade": grade, "message": GRADE_MESSAGES[grade]})
