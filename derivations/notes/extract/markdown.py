"""Blocks from Markdown: CommonMark with the maths of Pandoc, GitHub, MyST, bookdown and Quarto.

markdown-it finds the code blocks and headings. It gives no inline positions, so a scanner finds the rest.
"""

import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin

from derivations.notes.diagnostics import Code, DocumentError
from derivations.notes.extract.blocks import (
    DISPLAY_ENVIRONMENTS,
    THEOREM_ENVIRONMENTS,
    Block,
    Heading,
    Maths,
    Skipped,
    Word,
    read_comment,
    split_lines,
    split_words,
)
from derivations.notes.extract.includes import IncludeLoader
from derivations.notes.extract.latex import LatexExtractor
from derivations.notes.extract.macros import DEFINERS, MacroExpander
from derivations.notes.extract.tex_tokens import join_tokens, split_tex
from derivations.notes.source import Source

DEFINER = re.compile(rf"(?:{'|'.join(map(re.escape, DEFINERS))})(?![A-Za-z])")
INLINE = re.compile(
    r"(?P<break>\n[ \t>]*(?=\n|[-*+] |\d+[.)] |\|))|(?P<comment><!--)"
    r"|<(?P<verbatim>pre|code|script|style)\b[^<>]*>"
    r"|\{\{<\s*include\s+(?P<include>\S+)\s*>\}\}|^[ \t]*:{3,} *(?P<directive>\{math\}|\{?[\w.:#-]+\}?).*"
    r"|(?P<role>\{math\}|\$)(?=`)|(?P<code>`+)"
    rf"|\\begin\s*\{{(?P<environment>(?:{'|'.join(DISPLAY_ENVIRONMENTS)})\*?)\}}"
    rf"|(?P<opener>\$\$?|\\\\?[\[(])|(?P<definer>{DEFINER.pattern})|(?P<command>\\[A-Za-z]+)"
    r"|\\.|\]\([^()\s]*\)|</?[A-Za-z][^<>$\n]*>|https?://\S+",
    re.MULTILINE,
)
FRONT_MATTER = re.compile(r"---[ \t]*\n(?=[\w-]+:)(?s:.*?)\n(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
UNESCAPED = r"(?<!\\)(?:\\\\)*"
BLANK_LINE = r"\n[ \t>]*\n"
NEXT_PROSE = re.compile(BLANK_LINE + r"[ \t>]*(#+ |[A-Za-z]{2,}[,:.]?( [A-Za-z]{2,}|[ \t]*\n[ \t>]*\n))")
MATH_FENCES = ("math", "=latex", "=tex")
PROSE_DIRECTIVES = (
    *THEOREM_ENVIRONMENTS,
    *("note", "tip", "hint", "important", "warning", "caution", "attention", "danger", "error", "seealso"),
    *("admonition", "dropdown", "margin", "sidebar", "topic", "card", "tab-set", "tab-item", "toggle"),
    *("block", "block2", "asis", "conjecture", "hypothesis", "algorithm", "observation", "property"),
)


@cache
def _get_parser() -> MarkdownIt:
    return MarkdownIt("commonmark").use(admon_plugin).disable(["inline", "text_join"])


class MarkdownExtractor:
    """Extracts the blocks of one source."""

    def __init__(self, source: Source, expander: MacroExpander, loader: IncludeLoader) -> None:
        self.source, self.expander, self.loader = source, expander, loader
        self.text = source.text
        self.searches: dict[str, tuple[int, re.Match[str] | None]] = {}

    def extract_blocks(self) -> Iterator[Block]:
        front_matter = FRONT_MATTER.match(self.text)
        start = front_matter.end() if front_matter else 0
        self.define_macros(start)
        yield from self._scan_range(start, len(self.text))
        yield Word("\n", self.source.start + len(self.text))

    def define_macros(self, stop: int) -> None:
        """Run the macro definitions that start before the index `stop`."""
        position = 0
        while match := DEFINER.search(self.text, position, stop):
            position = self._define_macro(match.start())

    def _scan_range(self, start: int, stop: int) -> Iterator[Block]:
        text = self.text[start:stop]
        line_starts = [start, *(start + match.end() for match in re.finditer("\n", text)), stop]
        tokens = _get_parser().parse(text)
        position = start
        for index, token in enumerate(tokens):
            if token.type not in ("fence", "code_block", "heading_open") or token.map is None:
                continue
            first, last = (line_starts[min(line, len(line_starts) - 1)] for line in token.map)
            if token.type == "heading_open" and "$$" in self.text[first:last]:
                continue
            blocks, position = self._scan_inline(position, first, stop)
            yield from blocks
            if position > first:
                continue  # It lies within a formula or a comment.
            if token.type == "heading_open":
                yield Heading(tokens[index + 1].content, int(token.tag[1]), self.source.start + first)
            elif token.type == "fence":
                content_lines = len(token.content.splitlines())
                content = line_starts[token.map[0] + 1 :][: content_lines + 1] or [stop]
                yield from self._scan_fence(token, content[0], content[-1])
            elif re.search(r"\$\$|\\begin\{|\\\[", token.content):
                yield Skipped(Code.CODE_BLOCK_SKIPPED(), self.source.start + first)
            position = last
        yield from self._scan_inline(position, stop, stop)[0]

    def _scan_fence(self, fence: Token, start: int, stop: int) -> Iterator[Block]:
        name, argument = re.split(r"[\s,}]+|$", fence.info.strip().lstrip("{ "), maxsplit=1)
        is_directive = fence.info.lstrip().startswith("{")
        if name in MATH_FENCES:
            yield from self._read_math_block(start, stop, is_directive=is_directive)
        elif is_directive and name == "include":
            yield from self._include_file(argument.strip(), start - 1)
        elif child := re.search(r"child\s*=\s*['\"](.*?)['\"]", argument):
            yield from self._include_file(child[1], start - 1)
        elif is_directive and name.removeprefix("prf:") in PROSE_DIRECTIVES:
            yield from self._label_directive(name, start)
            yield from self._scan_range(start, stop)

    def _label_directive(self, name: str, index: int) -> list[Block]:
        """Return the words that a theorem or a proof is introduced with in print."""
        name = re.sub(r"^\{?(prf:|[.#])?|[-}].*", "", name)
        label = [name.capitalize(), "."] * (name in THEOREM_ENVIRONMENTS)
        return [Word(word, self.source.start + index) for word in ["\n", *label]]

    def _read_math_block(self, start: int, stop: int, *, is_directive: bool) -> Iterator[Block]:
        """Yield the formulas of a fence. A directive may have options, and blank lines between formulas."""
        text = re.sub(
            r"(?m)^[ \t]*:[\w-]+:.*|\$\$", lambda match: " " * len(match[0]), self._unquote(start, stop)
        )
        for match in re.finditer(r"(?s)\S.*?(?=\n\s*\n|\Z)" if is_directive else r"(?s)\S.*", text):
            yield self._read_maths(match[0], start + match.start(), is_display=True)

    def _include_file(self, name: str, index: int) -> list[Block]:
        offset = self.source.start + index
        try:
            source = self.loader.load_source(name.strip("'\""), offset)
        except DocumentError as error:
            return [Skipped(Code.INCLUDE_SKIPPED(path=name, reason=error.diagnostic), offset)]
        return list(MarkdownExtractor(source, self.expander, self.loader).extract_blocks())

    def _scan_inline(self, position: int, stop: int, limit: int) -> tuple[list[Block], int]:
        """Return the blocks that start before `stop` and where they end, which is at most `limit`."""
        blocks: list[Block] = []
        while position < stop:
            match = INLINE.search(self.text, position, stop)
            blocks += split_words(
                self.text[position : match.start() if match else stop], self.source.start + position
            )
            if match is None:
                return blocks, stop
            construct, position = self._scan_construct(match, limit)
            blocks += construct
        return blocks, position

    def _search(self, pattern: str, start: int, limit: int) -> re.Match[str] | None:
        """Return the first match at or after `start`. Caching the last result keeps scanning linear."""
        origin, match = self.searches.get(pattern, (len(self.text) + 1, None))
        if start < origin or (match is not None and match.start() < start):
            match = re.compile(pattern, re.MULTILINE).search(self.text, start)
            self.searches[pattern] = start, match
        return match if match is not None and match.end() <= limit else None

    def _scan_construct(self, match: re.Match[str], limit: int) -> tuple[list[Block], int]:
        start, end = match.span()
        name = match.lastgroup
        text = match[name] if name else ""
        match name:
            case "break":
                return [Word("\n", self.source.start + start)], end
            case "comment" if closer := self._search("-+->", end, limit):
                header = re.compile(r"-*\s*assume\b:?", re.IGNORECASE).match(self.text, end)
                if header is None:
                    return [], closer.end()
                lines = split_lines(
                    self._unquote(header.end(), closer.start()), self.source.start + header.end()
                )
                return [read_comment(lines, self.expander)], closer.end()
            case "verbatim" if closer := self._search(f"</{text}>", end, limit):
                return [], closer.end()
            case "include":
                return self._include_file(text, start), end
            case "directive" if text == "{math}" and (closer := self._search(r"^[ \t]*:::", end, limit)):
                return list(self._read_math_block(end, closer.start(), is_directive=True)), closer.end()
            case "directive":
                return self._label_directive(text, start), end
            case "role" if closer := self._search(r"`\$" if text == "$" else "`", end + 1, limit):
                return [self._read_maths(self.text[end + 1 : closer.start()], end + 1)], closer.end()
            case "code" if closer := self._search(rf"(?<!`){text}(?!`)|{BLANK_LINE}", end, limit):
                return [], closer.end() if "`" in closer[0] else end
            case "environment":
                return self._scan_display(rf"\\end\s*\{{{re.escape(text)}\}}()", start, limit)
            case "opener" if text == "$$" or text.endswith("["):
                closing = re.escape(text.replace("[", "]"))
                return self._scan_display(f"{UNESCAPED}(){closing}", end, limit)
            case "opener":
                return self._scan_inline_maths(text, end, limit)
            case "definer":
                return [], self._define_macro(start)
            case "command" if self._is_display_macro(text):
                blank = self._search(BLANK_LINE, end, limit)
                end = blank.start() if blank else limit
                tokens = split_tex(self.text[start:end], self.source.start + start)
                return list(LatexExtractor(self.expander, self.loader).scan_tokens(tokens)), end
        return [], end

    def _is_display_macro(self, name: str) -> bool:
        macro = self.expander.macros.get(name)
        return macro is not None and join_tokens(macro.body[:1]).strip() in (r"\begin", r"\[")

    def _scan_display(self, closing: str, start: int, limit: int) -> tuple[list[Block], int]:
        """Read a display up to the empty group in `closing`. An unclosed one ends before the next prose."""
        closer, blank = self._search(closing, start, limit), self._search(BLANK_LINE, start, limit)
        stop = closer.start(1) if closer else blank.start() if blank else limit
        if prose := NEXT_PROSE.search(self.text, start, stop):
            closer, stop = None, prose.start()
        maths = self._read_maths(self._unquote(start, stop), start, is_display=True)
        blocks = LatexExtractor(self.expander, self.loader).split_intertext(maths)
        return list(blocks), closer.end() if closer else stop

    def _scan_inline_maths(self, opener: str, start: int, limit: int) -> tuple[list[Block], int]:
        """Apply Pandoc's rule for dollars, but allow spaces around what is plainly TeX, as Jupyter does."""
        closing = UNESCAPED + "()" + re.escape(opener.replace("(", ")"))
        closer, blank = self._search(closing, start, limit), self._search(BLANK_LINE, start, limit)
        while (
            closer
            and opener == "$"
            and re.search(r"\\(text|mbox)\w*\{[^{}]*$", self.text[start : closer.start(1)])
        ):
            inner = self._search(closing, closer.end(), limit)
            closer = inner and self._search(closing, inner.end(), limit)
        if closer is None or (blank and blank.start() < closer.start()):
            return [], start
        content, after = self._unquote(start, closer.start(1)), self.text[closer.end() : closer.end() + 1]
        is_tight = content == content.strip() and not (
            after == "$" and self.text[start - 2 : start - 1].isalnum()
        )
        is_tex = after != "$" and bool(re.search(r"[\\^_=<>]|^\s*\w\s*$", content)) and "`" not in content
        if opener == "$" and (after.isdigit() or not (is_tight or is_tex)):
            return [], start
        return [self._read_maths(content, start)], closer.end()

    def _read_maths(self, text: str, index: int, *, is_display: bool = False) -> Maths:
        offset = self.source.start + index
        text = re.sub(r"\(\\#eq:[\w/-]+\)", lambda match: " " * len(match[0]), text)
        return Maths(
            tuple(self.expander.expand_tokens(split_tex(text, offset))),
            offset,
            offset + len(text),
            is_display,
        )

    def _unquote(self, start: int, stop: int) -> str:
        """Return the text between two indices, with the markers of a block quote blanked."""
        line_start = self.text.rfind("\n", max(start - 200, 0), start) + 1
        depth = re.split(
            r"[^ \t>]", self.text[line_start:start] + self.text[start : start + 9] * (line_start == start)
        )[0].count(">")
        text = self.text[start:stop]
        if not depth:
            return text
        markers = rf"(?:{'^|' * (line_start == start)}(?<=\n))(?:[ \t]*>){{1,{depth}}}"
        return re.sub(markers, lambda match: " " * len(match[0]), text)

    def _define_macro(self, start: int) -> int:
        """Run the definition at the index `start`, and return where its braces are closed."""
        depth, stop = 0, min(start + 2_000, len(self.text))
        for match in re.compile(r"\\.|[{}$]|\n(?![ \t]*\{)").finditer(self.text, start, stop):
            depth += (match[0] == "{") - (match[0] == "}")
            if match[0] in "\n$" and depth <= 0:
                stop = match.start()
                break
        self._read_maths(self.text[start:stop], start)
        return stop
