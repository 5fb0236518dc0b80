"""The HTML of the playground, of its links, and of the exercises that the checker grades."""

import json
from html import escape
from urllib.parse import quote

from derivations.logic.proofs.derivation import Derivation
from derivations.publish.markup import (
    exclude_from_search,
    render_details,
    render_math,
    tag,
)
from derivations.publish.playground.documents import build_editable_proof, build_exercise
from derivations.publish.statements import render_labelled

TEXT_INPUT_OPTIONS = 'spellcheck="false" autocapitalize="off" autocomplete="off"'
STATUS_HTML = (
    '<p class="status"><progress hidden aria-label="Working"></progress><span role="status"></span></p>'
)
NOSCRIPT_HTML = tag.noscript(tag.p("Checking in the browser needs JavaScript."))


def render_playground(examples: dict[str, str]) -> str:
    """Return the editor and the report. `examples` maps titles to notes, and the first is shown at first."""
    options = [tag.option(escape(title), data_notes=text) for title, text in examples.items()]
    toolbar = tag.div(
        tag.label("Example ", tag.select(tag.option("Choose…", value=""), *options, name="example")),
        tag.label("Format ", tag.select(tag.option("Markdown"), tag.option("LaTeX"), name="format")),
        tag.label("File ", '<input type="file" accept=".md,.markdown,.Rmd,.qmd,.tex,.Rnw,.txt">'),
        tag.a("Link to these notes", class_="share", href="#"),
        class_="toolbar",
    )
    editor = tag.div(
        tag.label("Notes", for_="playground-notes"),
        f'<textarea id="playground-notes" {TEXT_INPUT_OPTIONS}></textarea>',
        class_="editor",
    )
    report = tag.div(STATUS_HTML, NOSCRIPT_HTML, tag.div(class_="report"), role="region", aria_label="Report")
    return tag.form(toolbar, editor, report, class_="playground", data_search_exclude="")


def render_edit_link(derivation: Derivation) -> str:
    """Return a link from a chapter that opens `derivation` in the playground, or "" if it cannot be read."""
    if (text := build_editable_proof(derivation)) is None:
        return ""
    return tag.a(
        "Edit this proof", href=f"../../playground/#notes={quote(text, safe='')}", class_="edit-proof"
    )


def render_completion(source: str) -> str:
    """Return a form in which the reader types the right side of the goal of the exercise `source`."""
    exercise = build_exercise(source)
    answer_input = f'<input name="answer" aria-label="Your answer" required {TEXT_INPUT_OPTIONS}>'
    prompt = render_math(rf"\displaystyle {exercise.left} =")
    form = tag.form(
        tag.div(prompt, answer_input, tag.button("Check"), class_="prompt"),
        tag.p(r"Type LaTeX, such as <code>\sigma^2 / (1 + a)</code>.", class_="setting"),
        STATUS_HTML,
        NOSCRIPT_HTML,
        tag.div(class_="report"),
        class_="completion",
        data_exercise=json.dumps(exercise),
    )
    card = tag.section(
        render_labelled("Given", tag.pre(escape(exercise.hypotheses), class_="given")),
        render_labelled("Complete", form),
        render_details("Answer", render_math(exercise.expected, display=True), class_="answer"),
        class_="theorem bare exercise",
    )
    return exclude_from_search(card)
