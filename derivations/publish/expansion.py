"""Expands the source of one page: runs its fenced code and its `@directives`."""

import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent

from derivations.publish import directives, markup
from derivations.publish.markup import PageError
from derivations.publish.page import Page, render_output
from derivations.publish.playground.widgets import render_completion

FENCE = re.compile(r"(?P<margin> *)(?P<ticks>`{3,}|~{3,}) *(?P<language>[\w+-]*) *(?P<options>[^`]*)")
DIRECTIVE = re.compile(r"(?P<margin> *)@(?P<name>[a-z][a-z-]*)(?: +(?P<argument>.*))?")
DATA_PATH = re.compile(r'read_csv\("(data/[^"]+)"')
HTML_PLACEHOLDER = re.compile("\x02([0-9]+)\x03")  # Markdown removes these two characters from a page.

# The working directory and standard output are process-wide, and Zensical builds pages in threads.
PAGE_LOCK = threading.RLock()


@dataclass(frozen=True)
class ExpandedPage:
    """Markdown `text` in which each `HTML_PLACEHOLDER` holds an index into `html_blocks`."""

    text: str
    html_blocks: list[str]

    def format_markdown(self, stash_html: Callable[[str], str]) -> str:
        """Return `text` with the placeholders that `stash_html` returns for `html_blocks`."""
        return HTML_PLACEHOLDER.sub(lambda match: stash_html(self.html_blocks[int(match[1])]), self.text)


def expand_page(source: str, docs_directory: Path, api_package: Path) -> ExpandedPage:
    html_blocks: list[str] = []

    def stash_html(html: str) -> str:
        html_blocks.append(html)
        return f"\x02{len(html_blocks) - 1}\x03"

    with PAGE_LOCK, Page(docs_directory, api_package, stash_html) as page:
        return ExpandedPage("\n".join(expand_lines(page, iter(source.split("\n")))), html_blocks)


def expand_lines(page: Page, lines: Iterator[str]) -> Iterator[str]:
    for line in lines:
        try:
            if fence := FENCE.fullmatch(line):
                text = _read_fenced_text(fence, lines)
                yield indent(_expand_code_block(page, fence, text), fence["margin"])
            elif directive := DIRECTIVE.fullmatch(line):
                blocks = directives.expand_directive(page, directive["name"], directive["argument"] or "")
                yield indent("\n" + "\n\n".join(blocks) + "\n", directive["margin"])
            else:
                yield line
        except Exception as error:
            error.add_note(f"at the page's line: {line.strip()}")
            raise


def _read_fenced_text(fence: re.Match[str], lines: Iterator[str]) -> str:
    text = ""
    for line in lines:
        if line.rstrip() == fence["margin"] + fence["ticks"]:
            return text
        text += line.removeprefix(fence["margin"]) + "\n"
    raise PageError(f"the code block opened by {fence[0].strip()!r} is never closed")


def _expand_code_block(page: Page, fence: re.Match[str], text: str) -> str:
    ticks, language, options = fence["ticks"], fence["language"], fence["options"].strip()
    if options.startswith("file="):
        page.save_file(name := options.removeprefix("file="), text)
        return markup.format_listing(text, language or "text", name)
    if language == "exercise":
        return f"\n{page.stash_html(render_completion(text))}\n"
    if language != "python":
        return f"{ticks}{language} {options}\n{text}{ticks}"
    if options not in ("", "raises", "no-run", "markdown"):
        raise PageError(f"a python block is marked raises, no-run, markdown or file=NAME, not {options!r}")
    stdout = "" if options == "no-run" else page.run_python(text, raises=options == "raises")
    if options == "markdown":
        return "\n".join(expand_lines(page, iter(stdout.splitlines())))
    block = f"{_format_requirements(page, text)}{ticks}python\n{text}{ticks}"
    return f"{block}\n\n{page.stash_html(render_output(stdout))}\n" if stdout.strip() else block


def _format_requirements(page: Page, source: str) -> str:
    """Return a paragraph that says what to install and download before `source` runs, or "" if nothing."""
    paths = dict.fromkeys(DATA_PATH.findall(source))
    if not paths:
        return ""
    files = " and ".join(map(markup.render_code, paths))
    link = markup.render_link("running-the-code", f"save {files}")
    text = f"To run this, {markup.render_code('pip install pandas')} and {link} under your working directory."
    return f"\n{page.stash_html(markup.tag.p(text, class_='requirements', data_search_exclude=''))}\n\n"
