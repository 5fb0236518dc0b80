"""The `@name argument` directives. Each takes the page and its argument, and returns Markdown blocks."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from html import escape
from pathlib import Path

from derivations.library import load_theorems
from derivations.publish import cards, catalogues, exercises, figures, graph
from derivations.publish.markup import PageError, format_listing, tag
from derivations.publish.page import Page, render_output
from derivations.publish.playground import widgets
from derivations.slips import get_slips

LANGUAGES = {".py": "python", ".md": "markdown", ".tex": "latex", ".json": "json"}


def expand_theorem(page: Page, name: str) -> list[str]:
    theorem = _get_entry(name, load_theorems(), "theorem")
    return [
        _format_heading(theorem.title, name, "theorem"),
        page.stash_html(cards.render_theorem(theorem, page.api_package)),
    ]


def expand_slip(page: Page, name: str) -> list[str]:
    slip = _get_entry(name, get_slips(), "slip")
    return [_format_heading(slip.title, name, "slip"), page.stash_html(cards.render_slip(slip))]


def _format_heading(title: str, anchor: str, kind: str) -> str:
    """Return a Markdown heading, so that the table of contents, the search and autorefs register `anchor`."""
    return f"### {title} {{#{anchor} .{kind}}}"


def expand_proof(page: Page, name: str) -> list[str]:
    return [page.stash_html(cards.render_bare_proof(_get_entry(name, load_theorems(), "theorem")))]


def expand_derivation(page: Page, name: str) -> list[str]:
    return [page.stash_html(cards.render_bare_proof(_get_entry(name, page.namespace, "Python name")))]


def expand_refutation(page: Page, name: str) -> list[str]:
    return [page.stash_html(cards.render_bare_slip(_get_entry(name, get_slips(), "slip")))]


def expand_exercise(page: Page, argument: str) -> list[str]:
    name, _, kind = argument.partition(" ")
    _get_entry(kind, exercises.MUTATION_DESCRIPTIONS, "mutation kind")
    return [page.stash_html(exercises.render_exercise(_get_entry(name, load_theorems(), "theorem"), kind))]


def expand_playground(page: Page, names: str) -> list[str]:
    paths = [page.docs_directory / name for name in names.split()]
    examples = {path.stem.replace("-", " ").capitalize(): path.read_text(encoding="utf-8") for path in paths}
    return [page.stash_html(widgets.render_playground(examples))]


def expand_figure(page: Page, name: str) -> list[str]:
    return [page.stash_html(figures.render_figure(page.docs_directory, name))]


def expand_keywords(page: Page, keywords: str) -> list[str]:
    return [page.stash_html(tag.p(escape(f"Keywords: {keywords}."), hidden=""))]


def expand_plot(page: Page, alt: str) -> list[str]:
    return [page.stash_html(figures.render_current_plot(alt))]


def expand_file(page: Page, name: str) -> list[str]:
    text = (page.directory / name).read_text(encoding="utf-8")
    return [format_listing(text, LANGUAGES.get(Path(name).suffix, "text"), name)]


def expand_command(page: Page, line: str) -> list[str]:
    options = {}
    while match := re.match(r"(exit|lines)=(\d+) +", line):
        options[match[1]], line = int(match[2]), line[match.end() :]
    output_lines = page.run_command(line, options.get("exit", 0)).splitlines()
    if len(output_lines) > options.get("lines", len(output_lines)):
        output_lines[options["lines"] :] = ["…"]
    return [page.stash_html(render_output("\n".join(output_lines), line))]


DIRECTIVES: dict[str, Callable[[Page, str], list[str]]] = {
    "theorem": expand_theorem,
    "slip": expand_slip,
    "proof": expand_proof,
    "derivation": expand_derivation,
    "refutation": expand_refutation,
    "exercise": expand_exercise,
    "playground": expand_playground,
    "figure": expand_figure,
    "plot": expand_plot,
    "file": expand_file,
    "keywords": expand_keywords,
    "command": expand_command,
    "counts": catalogues.expand_counts,
    "results": catalogues.expand_results,
    "graph": graph.expand_graph,
    "laws": catalogues.expand_laws,
    "sources": catalogues.expand_sources,
    "kernel-rules": catalogues.expand_kernel_rules,
    "kernel-size": catalogues.expand_kernel_size,
    "cited-facts": catalogues.expand_cited_facts,
}


def expand_directive(page: Page, name: str, argument: str) -> list[str]:
    return _get_entry(name, DIRECTIVES, "directive")(page, argument.strip())


def _get_entry[T](name: str, entries: Mapping[str, T], kind: str) -> T:
    if name not in entries:
        raise PageError(f"there is no {kind} {name!r}; there are {', '.join(entries)}")
    return entries[name]


@cache
def get_known_ids() -> frozenset[str]:
    return frozenset([*load_theorems(), *get_slips()])
