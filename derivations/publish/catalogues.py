"""Directives that generate the reference pages: results, laws, kernel rules, cited facts and source."""

import ast
import inspect
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path

from derivations import slips
from derivations.laws.catalogue import ENTRIES, KINDS, OTHER_KINDS, LawEntry, get_theorem_laws
from derivations.library import load_theorems
from derivations.logic import kernel, terms
from derivations.logic.kernel.cited import CITED
from derivations.publish import markup
from derivations.publish.cards import render_definitions
from derivations.publish.markup import PageError, render_code, render_link, render_text, tag
from derivations.publish.page import Page
from derivations.publish.proofs import render_citation
from derivations.publish.statements import render_conclusions, render_formula, render_labelled, render_setting

REPOSITORY_ROOT = Path(slips.__file__).parent.parent
RULE_MODULE_ORDER = ("logic", "equality", "operator_axioms", "signs", "probability")
"""The kernel modules whose rules are listed first, in this order."""


def read_chapters(docs_directory: Path) -> dict[str, list[str]]:
    """Map each chapter title, in order, to its theorem ids. Each theorem must be in exactly one chapter."""
    texts = [path.read_text(encoding="utf-8") for path in (docs_directory / "chapters").glob("*.md")]
    chapters = {text.split("\n")[0].lstrip("# "): re.findall(r"(?m)^@theorem (\S+)", text) for text in texts}
    shown = [name for names in chapters.values() for name in names]
    if misplaced := [name for name in load_theorems() if shown.count(name) != 1]:
        raise PageError(f"these theorems are not in exactly one chapter: {', '.join(misplaced)}")
    order = sorted(chapters, key=lambda title: (title[0].isalpha(), title.index("."), title))  # 1, 2, 10, A.
    return {title: chapters[title] for title in order}


def expand_results(page: Page, _: str) -> list[str]:
    blocks = []
    for title, names in read_chapters(page.docs_directory).items():
        items = [
            tag.li(
                tag.p(render_link(name, render_text(load_theorems()[name].title)), " ", render_code(name)),
                tag.p(render_text(load_theorems()[name].summary)),
                tag.div(*map(render_formula, load_theorems()[name].conclusions.values()), class_="formulas"),
            )
            for name in names
        ]
        blocks += [f"## {title}", page.stash_html(tag.ul(*items, class_="entries"))]
    return blocks


def expand_counts(page: Page, _: str) -> list[str]:
    step_count = sum(len(theorem.steps) for theorem in load_theorems().values())
    tested_count = sum(bool(get_theorem_laws(name)) for name in load_theorems())
    return [
        f"The book holds {len(load_theorems())} theorems, proved in {step_count} steps, and "
        f"{len(slips.get_slips())} refuted slips. Of the theorems, {tested_count} also serve as "
        "[tests of running code][the-laws]."
    ]


def expand_laws(page: Page, _: str) -> list[str]:
    """Return a section of laws for each estimator kind, then the laws that several kinds share."""
    shared = [law for law in ENTRIES if len(law.kinds) > 1]
    blocks = []
    for title, kinds in (("Kinds that the audit takes", KINDS), ("The rest of the library", OTHER_KINDS)):
        blocks.append(f"## {title}")
        for name, kind in kinds.items():
            blocks += [f"### {name} {{#kind-{name}}}", page.stash_html(tag.p(render_text(kind.method)))]
            blocks += _build_law_table(page, [law for law in ENTRIES if law.kinds == (name,)])
            links = [render_link(f"law-{law.id}", render_code(law.id)) for law in shared if name in law.kinds]
            if links:
                blocks.append(page.stash_html(tag.p(f"Shared laws: {', '.join(links)}.", class_="also")))
    return [*blocks, "## Shared laws", *_build_law_table(page, shared)]


def _build_law_table(page: Page, entries: Sequence[LawEntry]) -> list[str]:
    """Return `entries` as a Markdown table, so that autorefs registers each law's anchor."""
    rows = ["| Law | What must hold | Theorem |", "| --- | --- | --- |"]
    for law in entries:
        name = f"[](){{#law-{law.id}}}{page.stash_html(render_code(law.id))}"
        text = page.stash_html(tag.span(render_text(law.description)))
        rows.append(f"| {name} | {text} | {f'`{law.theorem}`' if law.theorem else ''} |")
    return ['<div class="laws" markdown>', "\n".join(rows), "</div>"] if entries else []


def expand_kernel_rules(page: Page, _: str) -> list[str]:
    rules = [rule for name in kernel.__all__ if inspect.isfunction(rule := getattr(kernel, name))]
    topics = {f"{kernel.__name__}.{topic}": index for index, topic in enumerate(RULE_MODULE_ORDER)}
    rules.sort(key=lambda rule: (rule.__module__, rule.__code__.co_firstlineno))
    rules.sort(key=lambda rule: topics.get(rule.__module__, len(topics)))
    descriptions = {rule.__name__: " ".join((rule.__doc__ or "").split()) for rule in rules}
    rows = [[render_code(name), render_text(description)] for name, description in descriptions.items()]
    return [page.stash_html(markup.render_table(["Rule", "What it allows"], rows))]


def expand_kernel_size(page: Page, _: str) -> list[str]:
    """Return a table of the file and line counts of the trusted base: the kernel and the terms."""
    rows = []
    for package in (kernel, terms):
        directory = Path(inspect.getfile(package)).parent
        files = sorted(directory.rglob("*.py"), key=lambda path: (len(path.parts), path))
        for parent, group in groupby(files, key=lambda path: path.parent):
            lines = [len(path.read_text(encoding="utf-8").splitlines()) for path in group]
            name = parent.relative_to(REPOSITORY_ROOT).as_posix()
            rows.append([render_code(f"{name}/"), str(len(lines)), f"{sum(lines):,}"])
    headings = ["Directory", "Files", "Lines, with comments and blanks"]
    return [page.stash_html(markup.render_table(headings, rows))]


def expand_cited_facts(page: Page, _: str) -> list[str]:
    blocks = []
    for fact in CITED.values():
        dependents = ", ".join(
            render_citation(name) for name, theorem in load_theorems().items() if fact.name in theorem.cites
        )
        html = tag.section(
            tag.p(render_text(fact.description)),
            render_setting([fact.claim]),
            _render_implication(fact.claim),
            tag.footer(render_definitions([("Trusted by", dependents or "no theorem of the library")])),
            class_="theorem fact",
        )
        blocks += [f"### {fact.name} {{#fact-{fact.name} .theorem .fact}}", page.stash_html(html)]
    return blocks


def _render_implication(claim: terms.Statement) -> str:
    """Return `claim` as HTML, with one premise a line if it is an implication."""
    if not isinstance(claim, terms.Implies):
        return render_conclusions({"": claim})
    premises = claim.premise.parts if isinstance(claim.premise, terms.And) else [claim.premise]
    html = render_labelled("If", tag.div(*map(render_formula, premises), class_="premises"))
    return html + render_labelled("Then", render_conclusions({"": claim.conclusion}))


def expand_sources(page: Page, _: str) -> list[str]:
    """Return the source of each proof module without its imports, with an anchor for each result."""
    package = Path(slips.__file__).parent
    files = [*[Path(theorem.file) for theorem in load_theorems().values()], Path(slips.__file__)]
    blocks, contents = [], []
    for path in dict.fromkeys(files):
        name = path.relative_to(package).as_posix()
        anchor = f"source-{re.sub('[/._]', '-', name)}"
        contents.append(f"[`{name}`](#{anchor})")
        blocks.append(f"## `{name}` {{#{anchor}}}")
        for theorem, text in _split_source(path.read_text(encoding="utf-8")):
            heading = [f"### [{theorem}][] {{#source-{theorem}}}"] if theorem else []
            blocks += [*heading, markup.format_listing(text, "python")]
    return [", ".join(contents) + ".", *blocks]


def _get_defined_name(node: ast.stmt) -> str:
    match node:
        case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)], value=ast.Call()):
            return name
    return ""


def _split_source(source: str) -> Iterator[tuple[str, str]]:
    """Yield `(id, text)` for each theorem or slip in `source`, after the module header with id ""."""
    lines, starts = source.splitlines(keepends=True), {0: ""}
    previous_end = None
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            span = range(node.lineno - 1, node.end_lineno or node.lineno)
            lines[span.start : span.stop] = [""] * len(span)
        elif (
            name := _get_defined_name(node).replace("_", "-")
        ) in load_theorems() or name in slips.get_slips():
            first = min(child.lineno for child in [node, *getattr(node, "decorator_list", [])])
            starts[previous_end or first - 1] = name
            previous_end = node.end_lineno
    for start, end in pairwise([*starts, len(lines)]):
        yield starts[start], re.sub(r"\n{4,}", "\n\n", "".join(lines[start:end])).lstrip("\n")
