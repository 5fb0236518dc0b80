"""The report as HTML: a page that stands alone, or a fragment for a notebook."""

import re
from collections.abc import Iterator
from html import escape

from derivations.katex import KatexError, build_embedded_stylesheet, render_latex
from derivations.notes.report import wording
from derivations.notes.results import (
    ACCUSING,
    Citation,
    FileResult,
    FormulaText,
    RunResult,
    SkippedInput,
    StepResult,
)

STYLE = """
.checked { --good: #1a7f37; --open: #9a6700; --bad: #cf222e; --rule: #8884; }
.checked h2 { font-size: 1.2em; margin: 2em 0 .2em; overflow-wrap: anywhere; }
.checked .step { display: grid; grid-template-columns: 11.5em minmax(0, 1fr); gap: .3em 1em;
  padding: .7em 0; border-top: 1px solid var(--rule); align-items: baseline; }
.checked .formula { overflow-x: auto; overflow-y: hidden; padding: .2em 0; }
.checked .formula .katex { line-height: 1.8; }
.checked .location { opacity: .7; margin-right: .5em; }
.checked .verdict { font-weight: 600; color: var(--open); }
.checked .proved, .checked .reached { color: var(--good); }
.checked .given { color: inherit; }
.checked .refuted, .checked .needs, .checked .not, .checked .error { color: var(--bad); }
.checked dl { display: grid; grid-template-columns: 5.5em minmax(0, 1fr); gap: .2em .6em; margin: .3em 0 0;
  align-items: baseline; }
.checked dt { opacity: .7; font-weight: normal; float: none; width: auto; }
.checked dd { margin: 0; overflow-wrap: anywhere; float: none; width: auto; }
.checked pre { padding: .7em; border: 1px solid var(--rule); overflow-x: auto; }
.checked .source { opacity: .7; font-size: .9em; overflow-wrap: anywhere; }
.checked summary { cursor: pointer; }
.checked .overview { display: grid; grid-template-columns: fit-content(40%) minmax(0, 1fr); gap: .3em 1em; }
.checked .overview > *, .checked p { overflow-wrap: anywhere; }
.checked .overview small { display: block; font-size: .9em; opacity: .8; }
.checked .overview .verdict { white-space: nowrap; }
@media (max-width: 600px) {
  .checked .step, .checked .overview, .checked dl { grid-template-columns: minmax(0, 1fr); }
  .checked .overview { gap: 0; }
  .checked .overview div { margin-bottom: .5em; padding-bottom: .5em; border-bottom: 1px solid var(--rule); }
}
"""
PAGE_STYLE = """
:root { color-scheme: light dark; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em; }
@media (prefers-color-scheme: dark) { .checked { --good: #56d364; --open: #e3b341; --bad: #ff7b72; } }
"""
POLICY = "default-src 'none'; style-src 'unsafe-inline'; font-src data:"


OUTCOMES = {
    0: ("proved", "goes through"),
    1: ("refuted", "wrong"),
    2: ("error", "not checked"),
    3: ("unread", "unsettled"),
}


def format_page(run: RunResult) -> str:
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>Checked notes</title>
<h1>Checked notes</h1>
{format_fragment(run)}
<style>{PAGE_STYLE}</style>
</html>
"""


def format_fragment(run: RunResult) -> str:
    rows = "".join(_format_overview_row(number, file) for number, file in enumerate(run.files))
    unchecked = "".join(_format_unchecked_row(item) for item in run.skipped if item.may_hold_maths)
    overview = f'<div class="overview">{rows}{unchecked}</div>' if len(run.files) > 1 or unchecked else ""
    skipped = "".join(
        f'<p class="source">{_escape_text(wording.format_skipped(item))}</p>'
        for item in run.skipped
        if not item.may_hold_maths
    )
    files = "\n".join(
        part for number, file in enumerate(run.files) for part in _iter_file_parts(number, file)
    )
    # The last two classes keep a notebook's own typesetter from reading dollar signs in a user's text.
    classes = "checked tex2jax_ignore mathjax_ignore"
    style = f"<style>{build_embedded_stylesheet()}{STYLE}</style>"
    return f'{style}\n<div class="{classes}">{overview}{skipped}\n{files}\n</div>'


def _escape_text(text: str) -> str:
    return escape(wording.escape_controls(text))


def _render_formula(formula: FormulaText, style: str = r"\displaystyle ") -> str:
    try:
        return render_latex(style + formula.latex)
    except KatexError:
        return _escape_text(formula.text)


def _render_markdown(markdown: str) -> str:
    parts = re.split(r"\$([^$]*)\$", markdown)
    return "".join(
        _render_formula(FormulaText(part, part), "") if k % 2 else _escape_text(part)
        for k, part in enumerate(parts)
    )


def _format_verdict(verdict: str, words: str = "") -> str:
    return f'<span class="verdict {verdict}">{words or verdict}</span>'


def _format_overview_row(number: int, file: FileResult) -> str:
    goals = "".join(f"; {_format_verdict(goal.status, f'goal {goal.status}')}" for goal in file.goals)
    is_incomplete = file.status == 1 and not any(step.verdict in ACCUSING for step in file.steps)
    outcome = (
        _format_verdict("refuted", "incomplete") if is_incomplete else _format_verdict(*OUTCOMES[file.status])
    )
    summary = _escape_text(wording.format_summary(file)) + f"; {len(file.skipped)} skipped" * bool(
        file.skipped
    )
    link = f'<a href="#file-{number}">{_escape_text(file.path)}</a>'
    return f"{link}<div>{outcome}{goals}<small>{summary}</small></div>"


def _format_unchecked_row(item: SkippedInput) -> str:
    outcome = f"{_format_verdict(*OUTCOMES[2])}<small>{_escape_text(item.reason)}</small>"
    return f"<span>{_escape_text(item.path)}</span><div>{outcome}</div>"


def _format_citation(citation: Citation, file: FileResult) -> str:
    source = _escape_text(wording.format_source(citation, file))
    formula = _render_formula(citation.formula, "")
    return f'<div class="formula">{formula}</div><div class="source">{source}</div>'


def _format_row(location: str, verdict: str, formula: str, details: list[tuple[str, str]]) -> str:
    listed = "".join(f"<dt>{label}</dt><dd>{content}</dd>" for label, content in details)
    heading = f'<div><span class="location">{_escape_text(location)}</span>{_format_verdict(verdict)}</div>'
    body = f'<div class="formula">{formula}</div>' + (f"<dl>{listed}</dl>" if listed else "")
    return f'<div class="step">{heading}<div>{body}</div></div>'


def _iter_file_parts(number: int, file: FileResult) -> Iterator[str]:
    yield f'<h2 id="file-{number}">{_escape_text(file.path)}</h2>'
    yield from [f'<p class="error">{_escape_text(file.error)}</p>'] * bool(file.error)
    yield from [f"<p>{_escape_text(wording.format_summary(file))}</p>"] * bool(file.steps or not file.error)
    yield from (f"<p>{_escape_text(wording.format_skipped(item))}</p>" for item in file.skipped)
    if file.assumptions:
        items = "".join(f"<li>{_format_citation(citation, file)}</li>" for citation in file.assumptions)
        yield f"<details open><summary>Assumptions in force</summary><ul>{items}</ul></details>"
    yield from (_format_step(step, file) for step in file.steps)
    for goal in file.goals:
        yield _format_row(
            "goal", goal.status, _render_formula(goal.claim), [("note", _escape_text(goal.message))]
        )
    if file.draft:
        comment = "\n".join(map(_escape_text, file.draft.split("\n")))
        yield f"<p>{wording.DRAFT_INTRODUCTION}</p><pre>{comment}</pre>"


def _format_step(step: StepResult, file: FileResult) -> str:
    written = f"<code>{_escape_text(step.source)}</code>"
    details = [("written", written)] if step.read_as and step.verdict not in ("proved", "given") else []
    if step.conditions:
        details.append(
            ("provided", f'<div class="formula">{", ".join(map(_render_formula, step.conditions))}</div>')
        )
    if step.hypotheses:
        details.append(("uses", "".join(_format_citation(citation, file) for citation in step.hypotheses)))
    if step.counterexample:
        details.append(("example", _render_markdown(step.counterexample["markdown"])))
    for label, words in wording.iter_details(step):
        details.append(
            (label, f"<code>{_escape_text(words)}</code>" if label == "assume" else _escape_text(words))
        )
    formula = _render_formula(step.read_as) if step.read_as else written
    return _format_row(wording.format_location(step.location, file), step.verdict, formula, details)
