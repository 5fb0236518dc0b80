"""Models and counterexamples as HTML: the author's description, if any, followed by the values."""

import re

from derivations.logic.evidence import Evidence
from derivations.logic.models import Counterexample
from derivations.publish.markup import render_text


def render_example(evidence: Evidence) -> str:
    assert evidence.example is not None and evidence.model is not None
    return _render_description(
        f"{evidence.example.problem.example.caption} Take {evidence.model.markdown}.".lstrip()
    )


def render_counterexample(witness: Counterexample, opening: str = "Take") -> str:
    return _render_description(
        f"{witness.model.problem.example.caption} {witness.format_sentences(opening)}".lstrip()
    )


def _render_description(text: str) -> str:
    """Return `text` as HTML, with extra space between the rows of a matrix that contains fractions."""

    def add_row_spacing(matrix: re.Match[str]) -> str:
        return matrix[0].replace(r" \\ ", r" \\[3pt] ") if "frac" in matrix[0] else matrix[0]

    return render_text(re.sub(r"\\begin\{(\w+)\}.*?\\end\{\1\}", add_row_spacing, text))
