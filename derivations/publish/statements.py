"""A theorem's statement as HTML: its setting, its lettered hypotheses and its conclusions."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from string import ascii_lowercase

from derivations.logic.printing import split_latex
from derivations.logic.printing.setting import describe_setting, format_inline_latex
from derivations.logic.proofs.records import Hypothesis, HypothesisKind
from derivations.logic.terms import Node, Statement
from derivations.publish.markup import render_math, render_text, tag
from derivations.publish.notation import BOOK_PRINTER

LEADING_OPERATOR = re.compile(r"[-+=<>]|\\(le|ge|ne|implies)q?\b")
BREAK_PATTERNS = (r"\{\}\\implies", r"\\; *\\text\{ and ", r"(?!\{\}[-+])")  # In order of preference.
MAX_UNBROKEN_LENGTH = 130  # Characters of LaTeX, about the width of a phone's screen.
KIND_LABELS: dict[HypothesisKind, tuple[str, str]] = {
    "definition": ("Definition", "Definitions"),
    "assumption": ("Assumption", "Assumptions"),
    "regularity": ("Regularity", "Regularity"),
}


def render_formula(node: Node, *, skip_count: int = 0, prefix: str = "") -> str:
    """Return `node` as HTML, without its first `skip_count` pieces and preceded by the HTML `prefix`."""
    spaced = [
        "{}" + piece if index and LEADING_OPERATOR.match(piece) else piece
        for index, piece in enumerate(split_latex(node, BOOK_PRINTER))
    ]
    prefix_html = tag.span(prefix, class_="word") if prefix else ""
    return tag.div(prefix_html, *_group_pieces(spaced[skip_count:], BREAK_PATTERNS), class_="formula")


def _group_pieces(parts: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """Return `parts` as nested spans, so that a line wraps at the earliest possible of `patterns`."""
    if not patterns:
        return [render_math(r"\displaystyle " + _allow_line_breaks(piece)) for piece in parts]
    starts = [index for index, piece in enumerate(parts) if not index or re.match(patterns[0], piece)]
    first, *later = [
        _group_pieces(parts[start:end], patterns[1:]) for start, end in pairwise([*starts, len(parts)])
    ]
    return first + [tag.span(*run, class_="run") if len(run) > 1 else run[0] for run in later]


def _allow_line_breaks(piece: str) -> str:
    r"""Return `piece` with breakable outer brackets and commas if it is longer than `MAX_UNBROKEN_LENGTH`.

    KaTeX never wraps between \left and \right. Short inner brackets are grouped so that they do not wrap.
    """
    if len(piece) <= MAX_UNBROKEN_LENGTH:
        return piece
    piece = re.sub(r"\\bigl\((?:(?!\\big).){,24}\\bigr\)", r"{\g<0>}", piece)

    def make_breakable(match: re.Match[str]) -> str:
        before = piece[: match.start()]
        is_outermost = before.count("{") == before.count("}")
        replacement = rf"\bigg{match[1][0]}" if match[1] else r",\allowbreak "
        return replacement if is_outermost else match[0]

    return re.sub(r"\\(left|right)(?![a-z])|(?<!\\), ", make_breakable, piece)


def render_labelled(label: str, html: str) -> str:
    return tag.p(label, class_="label", data_search_exclude="") + html


def assign_letters(hypotheses: Sequence[Hypothesis]) -> dict[str, str]:
    """Return the letter by which a proof cites each of `hypotheses`, keyed by hypothesis name."""
    names = [hypothesis.name for kind in KIND_LABELS for hypothesis in hypotheses if hypothesis.kind == kind]
    return {name: ascii_lowercase[index] for index, name in enumerate(names)}


def render_hypotheses(
    hypotheses: Sequence[Hypothesis],
    claims: Iterable[Statement],
    notes: Mapping[str, str] | None = None,
    anchor: str | None = None,
) -> str:
    """Return the setting of `claims`, then `hypotheses` grouped by kind, each with its entry in `notes`."""
    letters = assign_letters(hypotheses)
    html = render_setting([*[hypothesis.claim for hypothesis in hypotheses], *claims])
    for kind, labels in KIND_LABELS.items():
        items = [
            tag.li(
                tag.span(f"({letters[hypothesis.name]})", class_="letter"),
                tag.p(render_text(hypothesis.name), class_="name"),
                tag.div(render_formula(hypothesis.claim), (notes or {}).get(hypothesis.name, "")),
                id=anchor and f"{anchor}-{letters[hypothesis.name]}",
            )
            for hypothesis in hypotheses
            if hypothesis.kind == kind
        ]
        if items:
            label = labels[len(items) > 1]
            html += render_labelled(label, tag.ul(*items, class_="given", data_search_exclude=""))
    return html


def render_setting(statements: Sequence[Statement]) -> str:
    """Return a sentence that gives the random symbols, matrix shapes and index ranges of `statements`."""
    text = describe_setting(statements, format_inline_latex)
    return tag.p(render_text(text), class_="setting", data_search_exclude="") if text else ""


def render_conclusions(claims: Mapping[str, Statement], class_: str = "conclusions") -> str:
    """Return `claims` as HTML: centred if there is one, and each beside its name otherwise."""
    if len(claims) == 1:
        return tag.div(*map(render_formula, claims.values()), class_=class_)
    named = [
        tag.p(render_text(name), class_="name", data_search_exclude="") + render_formula(claim)
        for name, claim in claims.items()
    ]
    return tag.div(*named, class_=f"{class_} several")
