"""Theorems and slips as HTML cards. Every formula and witness comes from the checked object."""

import ast
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from derivations.laws.catalogue import get_theorem_laws
from derivations.library import load_theorems
from derivations.logic.evidence import evidence
from derivations.logic.proofs.derivation import Derivation
from derivations.logic.proofs.slip import Slip
from derivations.publish.counterexamples import render_counterexample, render_example
from derivations.publish.markup import (
    exclude_from_search,
    render_code,
    render_details,
    render_link,
    render_text,
    tag,
)
from derivations.publish.notation import render_notation_links
from derivations.publish.playground.widgets import render_edit_link
from derivations.publish.proofs import render_citation, render_steps
from derivations.publish.statements import (
    render_conclusions,
    render_formula,
    render_hypotheses,
    render_labelled,
)
from derivations.slips import get_slips


def render_statement(
    derivation: Derivation, notes: dict[str, str] | None = None, anchor: str | None = None
) -> str:
    summary = tag.p(render_text(derivation.summary, searchable=True), class_="summary")
    hypotheses = render_hypotheses(derivation.hypotheses, derivation.conclusions.values(), notes, anchor)
    if finiteness := derivation.finiteness_conditions:
        hypotheses += render_labelled("The proof also needs", tag.div(*map(render_formula, finiteness)))
    label = "Then" if derivation.hypotheses or finiteness else "Always"
    return summary + hypotheses + render_labelled(label, render_conclusions(derivation.conclusions))


def render_theorem(derivation: Derivation, api_package: Path) -> str:
    support = evidence(derivation)
    notes = {
        name: tag.p(tag.b("Without it. "), render_counterexample(witness), class_="without")
        for name, witness in support.witnesses.items()
        if witness is not None
    }
    step_count, anchor = len(derivation.steps), f"step-{derivation.id}"
    title = f"Proof, in {step_count} steps" if step_count > 1 else "Proof"
    steps = render_steps(derivation, derivation.steps, anchor)
    proof = render_details(title, steps, class_="proof", is_open=True)
    footer = _render_footer(derivation, api_package)
    statement = render_statement(derivation, notes, anchor)
    return tag.section(statement, render_notation_links(statement + proof), proof, footer, class_="theorem")


def _render_statement_and_proof(derivation: Derivation) -> str:
    return render_statement(derivation) + render_labelled("Proof", render_steps(derivation, derivation.steps))


def render_bare_proof(derivation: Derivation) -> str:
    """Return the statement and proof of `derivation` without anchors, for use outside its own chapter."""
    return tag.section(_render_statement_and_proof(derivation), class_="theorem bare")


def _render_footer(derivation: Derivation, api_package: Path) -> str:
    name, support = derivation.id, evidence(derivation)
    laws = [render_link(f"law-{law.id}", render_text(law.description)) for law in get_theorem_laws(name)]
    dependents = [other.id for other in load_theorems().values() if name in other.uses]
    related_slips = [slip for slip in get_slips().values() if slip.truth == name]
    entries = {
        "Rests on": ", ".join(map(render_citation, derivation.uses)),
        "Trusts": ", ".join(map(render_citation, derivation.cites)),
        "Leads to": ", ".join(map(render_citation, dependents)),
        "Common slip": "<br>".join(render_link(s.id, f"“{render_text(s.title)}”") for s in related_slips),
        "Tested": "<br>".join(laws),
        "Code": ", ".join(
            render_link(f"{api_package.name}.{api_name}", render_code(api_name))
            for api_name, theorem_ids in _find_docstring_references(api_package).items()
            if name in theorem_ids
        ),
    }
    if support.model and derivation.hypotheses:
        example = tag.p(render_example(support))
        entries["Example"] = render_details("where all the hypotheses hold", example, class_="model")
    return tag.footer(
        render_definitions(entries.items()), _render_source_link(name, render_edit_link(derivation))
    )


def render_definitions(entries: Iterable[tuple[str, str]]) -> str:
    pairs = [tag.dt(term) + tag.dd(html) for term, html in entries if html]
    return tag.dl(*pairs, data_search_exclude="")


def _render_source_link(name: str, edit_link: str = "") -> str:
    source = render_link(f"source-{name}", "Source")
    return tag.p(
        render_code(f"statlearn prove {name}"),
        " ",
        tag.span(edit_link, source, data_search_exclude=""),
        class_="address",
    )


@cache
def _find_docstring_references(package: Path) -> dict[str, list[str]]:
    """Map each public class and function of `package` to the backticked ids in its docstring, by parsing."""
    return {
        node.name: re.findall(r"`([a-z0-9-]+)`", ast.get_docstring(node) or "")
        for path in sorted(package.glob("[a-z]*.py"))
        for node in ast.parse(path.read_text(encoding="utf-8")).body
        if isinstance(node, ast.ClassDef | ast.FunctionDef) and not node.name.startswith("_")
    }


def render_slip(slip: Slip) -> str:
    truth, setting = load_theorems()[slip.truth], render_hypotheses(slip.hypotheses, [slip.claim])
    truth_link = render_link(truth.id, render_text(truth.title))
    return tag.section(
        tag.p(render_text(slip.explanation, searchable=True)),
        render_details("The setting, in symbols", setting, class_="proof", is_open=len(slip.hypotheses) <= 4),
        _render_refutation(slip),
        render_labelled("What is true", tag.p(truth_link, ". ", render_text(truth.summary, searchable=True))),
        render_conclusions(truth.conclusions, "conclusions true"),
        tag.footer(_render_source_link(slip.id)),
        class_="slip",
    )


def render_bare_slip(slip: Slip) -> str:
    title = tag.p(render_text(f"“{slip.title}.”"), class_="summary")
    explanation = tag.p(render_text(slip.explanation, searchable=True))
    return tag.section(title, _render_refutation(slip), explanation, class_="slip bare")


def _render_refutation(slip: Slip) -> str:
    claim = render_labelled("The claim", render_conclusions({slip.id: slip.claim}))
    witness = render_labelled("Counterexample", tag.p(render_counterexample(slip.witness), class_="witness"))
    if slip.proof is not None:
        derived = _render_statement_and_proof(slip.proof)
        claim += render_details("What would follow from it", derived, class_="proof")
    return exclude_from_search(claim + witness)
