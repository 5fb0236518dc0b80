"""Text as TeX reads it: commands and single characters. Unicode maths is respelled as LaTeX."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from derivations.logic.printing.alphabet import ACCENTS, GREEK, SUBSCRIPTS, SUPERSCRIPTS


class TexToken(NamedTuple):
    """A command or a character. `is_spaced` is whether white space precedes it."""

    text: str
    offset: int
    is_spaced: bool = False
    is_expandable: bool = True


_SPELLINGS = r"""− - – - — - ‐ - ‑ - ′ ' ’ ' ‘ ' ʹ ' ≤ \le ⩽ \le ≥ \ge ⩾ \ge ≠ \ne ≈ \approx ≔ \coloneqq
≜ \coloneqq ≡ \equiv × \times · \cdot ⋅ \cdot ∙ \cdot ∗ * ÷ / ∕ / ⁄ / ∑ \sum ∏ \prod ∫ \int √ \surd ∞ \infty
∂ \partial ∇ \nabla ⇒ \implies ⟹ \implies ⇔ \iff ⟺ \iff → \to ∈ \in ∉ \notin ∼ \sim ∝ \propto ∀ \forall ‖ \|
∥ \| ∣ \mid ⊤ \top ⊥ \perp … \dots ⋯ \dots ∴ \therefore ∵ \because ∩ \cap ∪ \cup ± \pm ϵ \epsilon ɛ \epsilon
µ \mu ∆ \Delta ″ '' ½ \frac12 ¼ \frac14 ¾ \frac34 ⅓ \frac13 ⅔ \frac23""".split()  # noqa: SIM905
LATEX_BY_CHARACTER = dict(zip(_SPELLINGS[::2], _SPELLINGS[1::2], strict=True))
LATEX_BY_CHARACTER |= {letter: "\\" + name for name, letter in GREEK.items()}
ACCENT_BY_MARK = {mark: "\\" + accent for accent, mark in ACCENTS.items()} | {"\u0305": r"\bar"}
BASE_BY_SCRIPT = {script: base for table in (SUBSCRIPTS, SUPERSCRIPTS) for base, script in table.items()}
FONT_BY_STYLE = {"DOUBLE-STRUCK": r"\mathbb", "BOLD": r"\boldsymbol", "SCRIPT": r"\mathcal"}
MARKDOWN_ESCAPES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", r"\_": "_", r"\*": "*"}

TOKEN = re.compile(
    r"(?P<space>(?:[\s\u200b-\u200d\u2060-\u2063\ufeff]|%.*)+)"
    rf"|(?P<sub>[{''.join(SUBSCRIPTS.values())}]+)|(?P<sup>[{''.join(SUPERSCRIPTS.values())}]+)"
    r"|&(?:amp|lt|gt);|\\[A-Za-z]+|\\[\s\S]|.[\u0300-\u036f\u20d7]*"
)


@cache
def _convert_character(text: str) -> list[str]:
    """Return the LaTeX tokens for one character and its combining accents."""
    letter, *marks = [text] if text in LATEX_BY_CHARACTER else list(unicodedata.normalize("NFD", text))
    if any(mark not in ACCENT_BY_MARK for mark in marks):
        return [text]
    base = letter if letter in LATEX_BY_CHARACTER else unicodedata.normalize("NFKC", letter)
    latex = LATEX_BY_CHARACTER.get(base, base)
    for style, font in FONT_BY_STYLE.items():
        if letter not in LATEX_BY_CHARACTER and style in unicodedata.name(letter, ""):
            latex = f"{font}{{{latex}}}"
    for mark in marks:
        latex = f"{ACCENT_BY_MARK[mark]}{{{latex}}}"
    return re.findall(r"\\[A-Za-z]+|\\.|\S", latex)


def split_tex(text: str, offset: int = 0, *, has_paragraphs: bool = False) -> Iterator[TexToken]:
    r"""Yield the tokens of `text`, which starts at `offset`. With `has_paragraphs` a blank line is \par."""
    is_spaced = text[:1].isspace()
    for match in TOKEN.finditer(text):
        piece = match[0]
        if match.lastgroup == "space":
            is_spaced = True
            if has_paragraphs and re.search(r"\n[ \t]*\n", piece):
                yield TexToken(r"\par", offset + match.start())
            continue
        if match.lastgroup:
            letters = [LATEX_BY_CHARACTER.get(base := BASE_BY_SCRIPT[script], base) for script in piece]
            parts = ["_" if match.lastgroup == "sub" else "^", "{", *letters, "}"]
        elif piece[0] == "\\" and piece[1:].isspace():
            parts = [r"\,"]
        elif piece.isascii() or piece[0] == "\\":
            parts = [MARKDOWN_ESCAPES.get(piece, piece)]
        else:
            parts = _convert_character(piece)
        for part in parts:
            yield TexToken(part, offset + match.start(), is_spaced)
            is_spaced = False


def join_tokens(tokens: Iterable[TexToken]) -> str:
    """Return the text of `tokens`, with one space wherever the source has white space."""
    return "".join(" " * token.is_spaced + token.text for token in tokens)


def pop_group(stack: list[TexToken], opener: str = "{", closer: str = "}") -> list[TexToken]:
    """Remove one argument from `stack`, whose last item is the next token, and return its content."""
    if not stack or stack[-1].text != opener:
        return [stack.pop()] if stack else []
    tokens, depth = [], 0
    while stack:
        tokens.append(stack.pop())
        depth += (tokens[-1].text == opener) - (tokens[-1].text == closer)
        if not depth:
            return tokens[1:-1]
    return tokens[1:]


def pop_optional(stack: list[TexToken]) -> list[TexToken] | None:
    """Remove an argument in square brackets from `stack`, if one comes next."""
    return pop_group(stack, "[", "]") if stack and stack[-1].text == "[" else None


def pop_name(stack: list[TexToken]) -> str:
    """Remove an optional star and one argument from `stack`, and return the argument's text."""
    if stack and stack[-1].text == "*":
        stack.pop()
    return join_tokens(pop_group(stack)).strip()
