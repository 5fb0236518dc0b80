"""The Markdown processors: they run fenced code, expand `@directives` and typeset math."""

import re
import sys
from itertools import takewhile
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from markdown import Extension, Markdown
from markdown.inlinepatterns import InlineProcessor
from markdown.preprocessors import Preprocessor
from markdown.treeprocessors import Treeprocessor

from derivations.publish import directives
from derivations.publish.expansion import expand_page
from derivations.publish.markup import INLINE_MATH_PATTERN, render_inline_math, render_math
from derivations.publish.prefetch import fetch_page

SNIPPET_FENCE = re.compile(r"^( *(?:`{3,}|~{3,}) *python) *$(?=\s*--8<-- )", re.MULTILINE)
DISPLAY_MATH_PATTERN = r"(?<!\\)\$\$(.+?)\$\$"
MAX_SPAN_LENGTH = 30  # Characters that fit on a phone, even in a list.


class PublishExtension(Extension):  # type: ignore[misc]
    def __init__(self, **options: str | bool) -> None:
        self.config = {
            "docs": ["docs", "The directory of the pages."],
            "reference": ["statlearn_ref", "The directory of the package that the API pages describe."],
            "parallel": [False, "Whether to expand all the pages ahead of the builder, on all cores."],
        }
        super().__init__(**options)

    def extendMarkdown(self, md: Markdown) -> None:
        docs_directory, api_package = (Path(self.getConfig(name)).resolve() for name in ("docs", "reference"))
        # A preview rebuilds in one process, to reuse its checked proofs and typeset formulas.
        is_parallel = self.getConfig("parallel") and "serve" not in sys.argv
        md.ESCAPED_CHARS.append("$")
        md.preprocessors.register(SnippetMarker(md), "mark-snippets", 33)  # Before pymdownx.snippets (32).
        # Before fenced code is stashed (25); maths after code spans (190) and before escapes (180).
        md.preprocessors.register(PageExpander(md, docs_directory, api_package, is_parallel), "generate", 28)
        md.inlinePatterns.register(MathProcessor(DISPLAY_MATH_PATTERN, md), "display-maths", 186)
        md.inlinePatterns.register(MathProcessor(INLINE_MATH_PATTERN, md), "inline-maths", 185)
        md.treeprocessors.register(TheoremLinker(md), "link-ids", 15)
        md.treeprocessors.register(CodeSpanMarker(md), "keep-code-whole", 14)


class SnippetMarker(Preprocessor):  # type: ignore[misc]
    """Adds `no-run` to each Python fence that includes a file with `--8<--`."""

    def run(self, lines: list[str]) -> list[str]:
        return SNIPPET_FENCE.sub(r"\1 no-run", "\n".join(lines)).split("\n")


class PageExpander(Preprocessor):  # type: ignore[misc]
    def __init__(self, md: Markdown, docs_directory: Path, api_package: Path, is_parallel: bool) -> None:
        super().__init__(md)
        self.docs_directory, self.api_package, self.is_parallel = docs_directory, api_package, is_parallel

    def run(self, lines: list[str]) -> list[str]:
        arguments = _join_lines(lines), self.docs_directory, self.api_package
        page = fetch_page(*arguments, self._preprocess_text) if self.is_parallel else expand_page(*arguments)
        return page.format_markdown(self.md.htmlStash.store).split("\n")

    def _preprocess_text(self, text: str) -> str:
        """Return the source that `run` receives for a page whose Markdown is `text`."""
        lines = text.split("\n")
        for preprocessor in takewhile(lambda preprocessor: preprocessor is not self, self.md.preprocessors):
            lines = preprocessor.run(lines)
        return _join_lines(lines)


def _join_lines(lines: list[str]) -> str:
    """Return `lines` as text, with the blank lines at each end normalised: builders differ in them."""
    return "\n".join(lines).strip("\n") + "\n\n"


class MathProcessor(InlineProcessor):  # type: ignore[misc]
    def handleMatch(self, match: re.Match[str], data: str) -> tuple[Any, int, int]:
        is_display = match[0].startswith("$$")
        html = render_math(match[1], display=True) if is_display else render_inline_math(*match.groups())
        return self.md.htmlStash.store(html), match.start(), match.end()


class TheoremLinker(Treeprocessor):  # type: ignore[misc]
    """Replaces each code span that is a theorem or slip id with a link, in pages and docstrings."""

    def run(self, root: Element) -> None:
        for parent in list(root.iter()):
            if parent.tag in ("p", "li", "td", "dd"):
                for span in parent.findall("code"):
                    if (name := span.text or "") in directives.get_known_ids():
                        span.tag, span.text, span.attrib = "autoref", None, {"identifier": name}
                        SubElement(span, "code").text = name


class CodeSpanMarker(Treeprocessor):  # type: ignore[misc]
    """Adds the class `whole` to each short code span that a browser could break, such as `--check`."""

    def run(self, root: Element) -> None:
        for parent in root.iter():
            if parent.tag in ("p", "li", "dd"):
                for span in parent.findall("code"):
                    if len(text := span.text or "") <= MAX_SPAN_LENGTH and re.search(r"[^\w.]", text):
                        span.set("class", "whole")
