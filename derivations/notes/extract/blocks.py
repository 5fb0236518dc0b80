"""The output of the extract stage."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from derivations.notes.diagnostics import Diagnostic
from derivations.notes.extract.macros import MacroExpander
from derivations.notes.extract.tex_tokens import TexToken, split_tex

DISPLAY_ENVIRONMENTS = (
    *("equation", "align", "alignat", "flalign", "gather", "multline", "eqnarray", "displaymath"),
    *("IEEEeqnarray", "dmath", "aligned", "gathered", "split", "math"),
)
THEOREM_ENVIRONMENTS = (
    *("theorem", "thm", "lemma", "lem", "proposition", "prop", "corollary", "cor", "claim", "proof"),
    *("definition", "defn", "example", "exercise", "problem", "question", "solution", "remark"),
)
WORD = re.compile(r"(?:[A-Za-z]\.){2,}|\d+(?:\.\d+)?|[^\W\d_]+(?:['’-][^\W\d_]+)*|[.,;:?!()=]")
COMMENT_KEY = re.compile(r"(?:[-*] +)?(?:([A-Za-z]{3,})\s*:(?!=)\s*)?")


@dataclass(frozen=True)
class Word:
    """A word or punctuation mark of the prose. A paragraph break is the word "\\n"."""

    text: str
    offset: int


@dataclass(frozen=True)
class Maths:
    """A formula, with macros expanded."""

    tokens: tuple[TexToken, ...]
    offset: int
    end: int
    is_display: bool


@dataclass(frozen=True)
class Heading:
    title: str
    level: int
    offset: int


@dataclass(frozen=True)
class CommentLine:
    """A line of assumptions. `key` is the word before its colon, and `text` and `tokens` are the rest.

    The tokens' offsets count from `text_offset`. `error` is set if the line stands for a `use:` that failed.
    """

    key: str
    text: str
    tokens: tuple[TexToken, ...]
    offset: int
    end: int
    text_offset: int
    error: Diagnostic | None = None


@dataclass(frozen=True)
class AssumeComment:
    lines: tuple[CommentLine, ...]


@dataclass(frozen=True)
class Skipped:
    """Content that may hold maths and was not read."""

    reason: Diagnostic
    offset: int


type Block = Word | Maths | Heading | AssumeComment | Skipped


def split_words(text: str, offset: int) -> Iterator[Word]:
    return (Word(match[0], offset + match.start()) for match in WORD.finditer(text))


def read_comment(lines: Iterable[tuple[str, int]], expander: MacroExpander) -> AssumeComment:
    """Return the comment with these `lines`, each given with its offset."""
    result = []
    for line, offset in lines:
        key = COMMENT_KEY.match(line)
        assert key is not None
        text = line[key.end() :].rstrip(" \t.,;$")
        tokens = expander.expand_tokens(split_tex(text, offset + key.end()))
        formula = tuple(token for token in tokens if token.text != "$")
        if key[1] or formula:
            result.append(
                CommentLine(
                    (key[1] or "").lower(), text, formula, offset, offset + len(line), offset + key.end()
                )
            )
    return AssumeComment(tuple(result))


def split_lines(text: str, offset: int) -> list[tuple[str, int]]:
    """Return the non-blank lines of `text`, without indentation, each with its offset."""
    return [(match[0], offset + match.start()) for match in re.finditer(r"\S.*", text)]
