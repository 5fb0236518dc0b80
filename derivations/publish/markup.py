"""HTML and Markdown fragments shared by the directives."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from html import escape

from derivations.katex import render_latex
from derivations.logic.printing import format_unicode_name

INLINE_MATH_PATTERN = r"(?<![\\$])\$(?![\s$])((?:\\.|[^\\$])+?)(?<!\s)\$(?!\d)([.,;:?]?)"
"""Matches a formula between dollar signs (group 1) and the punctuation mark after it (group 2)."""


class PageError(Exception):
    """A page has an invalid directive or code block."""


def render_element(name: str, /, *content: str, **attributes: object) -> str:
    """Return the element `name` with HTML `content`. `attributes` are escaped, and omitted if None."""
    attribute_text = "".join(
        f' {key.strip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return f"<{name}{attribute_text}>{''.join(content)}</{name}>"


class TagFactory:
    """`tag.p(html, class_="note")` calls `render_element("p", html, class_="note")`."""

    def __getattr__(self, name: str) -> Callable[..., str]:
        return partial(render_element, name)


tag = TagFactory()


def render_math(latex: str, *, display: bool = False, suffix: str = "") -> str:
    """Return `latex` as HTML. The punctuation `suffix` is typeset with it, so it never starts a line."""
    html = render_latex(latex + (rf"\text{{{suffix}}}" if suffix else ""), display)
    # The search index ends an exclusion at the first closing tag of that name, so the tag name is unique.
    return render_element("tex-math", html, class_="display" if display else None, data_search_exclude="")


def render_inline_math(latex: str, suffix: str) -> str:
    """Return `latex` as inline HTML, plus a hidden plain-text version for the search index."""
    search_text = format_unicode_name(latex) if len(latex) <= 12 else "…"
    return render_math(latex, suffix=suffix) + tag.span(escape(search_text + suffix), hidden="")


def render_code(text: str) -> str:
    return tag.code(escape(text))


def render_text(text: str, *, searchable: bool = False) -> str:
    """Return `text` as HTML, rendering `$math$` and `` `code` ``. `searchable` indexes the math too."""
    pieces, offset, typeset = [], 0, render_inline_math if searchable else render_math
    for match in re.finditer(f"{INLINE_MATH_PATTERN}|`([^`]+)`", text, re.DOTALL):
        pieces.append(_escape_prose(text[offset : match.start()]))
        pieces.append(render_code(match[3]) if match[3] else typeset(match[1], suffix=match[2]))
        offset = match.end()
    return "".join([*pieces, _escape_prose(text[offset:])])


def _escape_prose(text: str) -> str:
    quoted = re.sub(r'"([^"]*)"', r"“\1”", text)
    return escape(quoted.replace("'", "’"), quote=False)


def render_link(anchor: str, html: str) -> str:
    """Return a link to `anchor` on any page. A strict build fails if no page defines `anchor`."""
    return tag.autoref(html, identifier=anchor)


def render_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = tag.tr(*[tag.th(heading) for heading in headings])
    body = [tag.tr(*[tag.td(cell) for cell in row]) for row in rows]
    return tag.table(tag.thead(head), tag.tbody(*body))


def render_details(summary: str, *content: str, class_: str, is_open: bool = False) -> str:
    return tag.details(
        tag.summary(summary, data_search_exclude=""), *content, class_=class_, open="" if is_open else None
    )


def exclude_from_search(html: str) -> str:
    # The search index ends an exclusion at the first closing tag of that name, so the tag name is unique.
    return render_element("no-search", html, data_search_exclude="")


def format_listing(text: str, language: str, title: str = "") -> str:
    """Return a Markdown code block that shows `text` without running it."""
    fence = "`" * max([3, *[len(run) + 1 for run in re.findall("`+", text)]])
    return fence + language + (f' title="{title}"' if title else "") + f"\n{text.rstrip()}\n{fence}"
