"""The steps of a proof as HTML."""

from collections.abc import Mapping, Sequence

from derivations.library import load_theorems
from derivations.logic.kernel.cited import CITED
from derivations.logic.kernel.logic import FALSE
from derivations.logic.printing import split_latex
from derivations.logic.printing.setting import join_phrases
from derivations.logic.proofs.derivation import Derivation
from derivations.logic.proofs.records import Step
from derivations.logic.terms import Relation, Symbol
from derivations.publish.markup import render_code, render_element, render_link, render_text, tag
from derivations.publish.statements import assign_letters, render_formula

NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"


def render_citation(name: str) -> str:
    """Return `name` as a link if it is a library theorem or a cited fact, and as code otherwise."""
    if name in CITED:
        return render_link(f"fact-{name}", render_code(name))
    return render_link(name, render_code(name)) if name in load_theorems() else render_code(name)


def render_steps(derivation: Derivation, steps: Sequence[Step], anchor: str | None = None) -> str:
    """Return `steps` of `derivation` as an HTML list. With `anchor`, step 3 has the id `{anchor}-3`."""
    items, letters = [], assign_letters(derivation.hypotheses)
    symbols = derivation.statement.free.union(*[given.claim.free for given in derivation.hypotheses])
    for number, step in enumerate(steps, 1):
        step_anchor = anchor and f"{anchor}-{number}"
        is_continued = number < len(steps) and steps[number].role == "link"
        # The relation signs of a chain are aligned vertically, below its first term.
        if isinstance(step.claim, Relation) and (step.role == "link" or is_continued):
            claim = render_formula(step.claim, skip_count=len(split_latex(step.claim.left)))
            start, kind = ("", "link") if step.role == "link" else (render_formula(step.claim.left), "chain")
        elif step.claim is FALSE:
            start, kind = "", None
            claim = tag.div(tag.span("A contradiction"), class_="formula")
        else:
            start, claim, kind = "", render_formula(step.claim, prefix=_render_prefix(step, symbols)), None
        symbols |= step.claim.free
        target = step_anchor and f"#{step_anchor}"
        label = render_element("a" if target else "span", str(number), class_="number", href=target)
        row = tag.div(label, claim, _render_reason(step, letters, anchor), class_="row")
        depth = f"--depth:{step.depth}" if step.depth else None
        items.append(tag.li(start, row, id=step_anchor, class_=kind, style=depth))
    return tag.ol(*items, class_="steps", data_search_exclude="")


def _render_prefix(step: Step, symbols: frozenset[Symbol]) -> str:
    if step.role == "choose" and (names := sorted(symbol.name for symbol in step.claim.free - symbols)):
        return render_text(f"Choose {join_phrases([f'${name}$' for name in names])} with")
    return "Suppose" if step.role == "suppose" else ""


def _render_reason(step: Step, letters: Mapping[str, str], anchor: str | None) -> str:
    """Return the reason of `step`, citing hypotheses by letter, steps by number and theorems by id."""
    labels = [(letter, name or None) for name, letter in letters.items() if name in step.by]
    labels += [(str(row), None) for row in sorted(row for row in step.by if isinstance(row, int))]
    local_links = [
        render_element("a" if anchor else "span", label, href=anchor and f"#{anchor}-{label}", title=name)
        for label, name in labels
    ]
    cited = [f",{NO_BREAK_SPACE}".join(local_links)] if local_links else []
    cited += [render_citation(name) for name in step.by if isinstance(name, str) and name not in letters]
    brackets = (NO_BREAK_SPACE if local_links else " ") + tag.cite(f"[{', '.join(cited)}]") if cited else ""
    return tag.p(render_text(step.reason), brackets, class_="reason")
