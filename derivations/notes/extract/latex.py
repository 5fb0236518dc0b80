"""Blocks from LaTeX and Sweave. Macros are expanded first, so one may open a display or an environment."""

import re
from collections.abc import Iterable, Iterator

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
    split_words,
)
from derivations.notes.extract.includes import IncludeLoader
from derivations.notes.extract.macros import MacroExpander
from derivations.notes.extract.tex_tokens import TexToken, pop_group, pop_name, pop_optional, split_tex
from derivations.notes.source import Source

DEFERRED = "\0deferred"
"""Stands in the token stream for an `assume` comment or a skipped include at its offset."""
NOT_TEX = re.compile(
    r"(?P<assume>^[ \t]*%+[ \t]*assume\b)|(?P<plain>%.*|\\[\\%])"
    r"|\\(?:verb\*?|lstinline(?:\[[^\]\n]*\])?)(?P<mark>[^\w{]).*?(?P=mark)"
    r"|\\(?:url|href|path|lstinline|Sexpr|mintinline\{\w+\})\{[^{}\n]*\}"
    r"|\\begin\{(?P<code>[Vv]erbatim\*?|lstlisting|minted|comment|alltt|S(?:chunk|input|output))\}"
    r"(?s:.*?)(?:\\end\{(?P=code)\}|\Z)|^<<.*>>=(?s:.*?)(?:^@|\Z)",
    re.MULTILINE,
)
COMMENT_LINE = re.compile(r"[ \t]*%+[ \t]*(assume\b:?)?[ \t]*(.*)\n?")
HEADING_LEVELS = {rf"\{name}": level for level, name in enumerate(
    ("chapter", "section", "subsection", "subsubsection", "paragraph"), 1
)}  # fmt: skip
NON_PROSE_COMMANDS = re.compile(
    r"\\(label|(eq|c|C|auto|page)?ref|cite\w*|includegraphics|documentclass|[hv]space)"
)


class LatexExtractor:
    def __init__(self, expander: MacroExpander, loader: IncludeLoader) -> None:
        self.expander, self.loader = expander, loader
        self.deferred: dict[int, list[tuple[str, int]] | Skipped] = {}

    def extract_blocks(self, source: Source) -> Iterator[Block]:
        return self.scan_tokens(self._split_source(source))

    def _split_source(self, source: Source) -> Iterator[TexToken]:
        """Yield the tokens of `source` without verbatim text and code chunks."""
        text, start, position = source.text, 0, 0
        while match := NOT_TEX.search(text, position):
            position = match.end()
            if match["plain"]:
                continue
            yield from split_tex(text[start : match.start()], source.start + start, has_paragraphs=True)
            if match["assume"]:
                lines, position = _read_comment_lines(source, match.start())
                self.deferred[source.start + match.start()] = lines
                yield TexToken(DEFERRED, source.start + match.start())
            start = position
        yield from split_tex(text[start:], source.start + start, has_paragraphs=True)

    def _include_files(self, names: str, command: TexToken) -> Iterator[TexToken]:
        is_package = "ackage" in command.text
        for name in names.split(",") if is_package else [names]:
            try:
                source = self.loader.load_source(
                    name.strip(), command.offset, [".sty" if is_package else ".tex"]
                )
            except DocumentError as error:
                if not is_package:
                    reason = Code.INCLUDE_SKIPPED(path=name, reason=error.diagnostic)
                    self.deferred[command.offset] = Skipped(reason, command.offset)
                    yield TexToken(DEFERRED, command.offset)
            else:
                yield from self._split_source(source)

    def scan_tokens(self, tokens: Iterable[TexToken]) -> Iterator[Block]:
        """Yield the blocks of a stream of unexpanded `tokens`."""
        expanded: list[TexToken] = []
        blocks: dict[int, Block] = {}
        for token in self.expander.expand_tokens(tokens, is_scoped=True, include=self._include_files):
            expanded.append(token)
            if token.text == DEFERRED:
                # A comment uses the macros that are in scope where it stands.
                content = self.deferred[token.offset]
                blocks[token.offset] = (
                    content if isinstance(content, Skipped) else read_comment(content, self.expander)
                )
        stack = expanded[::-1]
        while stack:
            if stack[-1].text == DEFERRED:
                yield blocks[stack.pop().offset]
            else:
                for block in self._scan_block(stack):
                    yield from self.split_intertext(block) if isinstance(block, Maths) else [block]

    def split_intertext(self, maths: Maths) -> Iterator[Block]:
        r"""Yield `maths` as separate displays, with the prose of each \intertext between them."""
        stack, offset = list(maths.tokens)[::-1], maths.offset
        tokens: list[TexToken] = []
        while stack:
            token = stack.pop()
            if token.text not in (r"\intertext", r"\shortintertext"):
                tokens.append(token)
                continue
            yield Maths(tuple(tokens), offset, token.offset, maths.is_display)
            prose = pop_group(stack)[::-1]
            while prose:
                yield from self._scan_block(prose)
            tokens, offset = [], stack[-1].offset if stack else maths.end
        yield Maths(tuple(tokens), offset, maths.end, maths.is_display)

    def _scan_block(self, stack: list[TexToken]) -> Iterator[Block]:
        token = stack.pop()
        text, offset = token.text, token.offset
        if text == "$" and stack and stack[-1].text == "$" and not stack[-1].is_spaced:
            yield _pop_maths(stack, stack.pop(), "$", is_display=True)
            if stack and stack[-1].text == "$":
                stack.pop()
        elif text in ("$", r"\(", r"\["):
            closer = text.replace("(", ")").replace("[", "]")
            yield _pop_maths(stack, token, closer, is_display=text == r"\[")
        elif text in (r"\begin", r"\end"):
            name = pop_name(stack).rstrip("*")
            if text == r"\begin" and name in DISPLAY_ENVIRONMENTS:
                stack += reversed([part._replace(offset=offset) for part in split_tex(rf"\begin{{{name}}}")])
                yield _pop_maths(stack, token, r"\end", is_display=True)
            elif text == r"\end" and name == "document":
                source = self.loader.source_map.find_source(offset)
                while stack and self.loader.source_map.find_source(stack[-1].offset) is source:
                    stack.pop()
            elif name.lower() in THEOREM_ENVIRONMENTS:
                pop_optional(stack)
                label = [name.capitalize(), "."] if text == r"\begin" else ["QED"] * (name == "proof")
                yield from (Word(word, offset) for word in ["\n", *label])
        elif text in HEADING_LEVELS:
            yield Heading(pop_name(stack), HEADING_LEVELS[text], offset)
        elif text in (r"\par", r"\item"):
            yield Word("\n", offset)
        elif text == r"\ensuremath":
            yield Maths(tuple(pop_group(stack)), offset, offset, is_display=False)
        elif NON_PROSE_COMMANDS.fullmatch(text):
            pop_optional(stack)
            pop_name(stack)
        elif len(text) == 1 and text not in "{}~":
            while stack and not stack[-1].is_spaced and re.fullmatch(r"[^{}~$]", stack[-1].text):
                text += stack.pop().text
            yield from split_words(text, offset)


def _pop_maths(stack: list[TexToken], opener: TexToken, closer: str, *, is_display: bool) -> Maths:
    """Remove a formula from `stack`. It ends at `closer`, outside braces, or else with its paragraph."""
    tokens: list[TexToken] = []
    brace_depth = environment_depth = 0
    end = opener.offset
    while stack and stack[-1].text not in (r"\par", DEFERRED):
        token = stack.pop()
        end = token.offset + len(token.text)
        brace_depth += (token.text == "{") - (token.text == "}")
        environment_depth += (token.text == r"\begin") - (token.text == r"\end")
        if token.text == closer and (
            environment_depth <= 0 if closer == r"\end" else closer != "$" or brace_depth <= 0
        ):
            if closer == r"\end":
                pop_name(stack)
            break
        tokens.append(token)
    return Maths(tuple(tokens), opener.offset, end, is_display)


def _read_comment_lines(source: Source, position: int) -> tuple[list[tuple[str, int]], int]:
    """Read lines that each start `% assume`, or a bare `% assume` and the comment lines under it."""
    lines, is_open = [], False
    while (line := COMMENT_LINE.match(source.text, position)) and (line[1] or is_open):
        is_open = is_open or not line[2].strip()
        lines.append((line[2], source.start + line.start(2)))
        position = line.end()
    return lines, position
