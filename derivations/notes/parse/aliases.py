"""Other spellings of a name, which an `assume` comment introduces and the parser never sees."""

import re
from collections.abc import Sequence
from itertools import groupby

from derivations.notes.conventions import remove_bold
from derivations.notes.extract.blocks import AssumeComment
from derivations.notes.parse.lexer import lex_formula
from derivations.notes.parse.tokens import K, Token, filter_top_level

type Aliases = dict[tuple[str, ...], list[Token]]


def read_aliases(comment: AssumeComment | None) -> Aliases:
    """Return the spellings of the `same:` lines. A declared matrix may also be written in bold or not."""
    lines = [(line.key, lex_formula(line.tokens).tokens) for line in comment.lines] if comment else []
    written = {token.text for _, tokens in lines for token in tokens}
    aliases: Aliases = {}
    for key, tokens in lines:
        if key == "same":
            items = [
                list(item) for is_comma, item in groupby(tokens, lambda t: t.kind is K.COMMA) if not is_comma
            ]
            aliases |= {tuple(token.text for token in item): items[0] for item in items}
        for name in filter_top_level(tokens) if key == "matrix" else ():
            bold = re.sub(r"(\\?)[A-Za-z]+(?=\}|$)", _format_bold, name.text)
            other = bold if remove_bold(name.text) == name.text else remove_bold(name.text)
            if name.kind is K.NAME and other not in written:
                aliases[other,] = [name]
    return aliases


def _format_bold(letter: re.Match[str]) -> str:
    return rf"\{'boldsymbol' if letter[1] else 'mathbf'}{{{letter[0]}}}"


def apply_aliases(tokens: Sequence[Token], aliases: Aliases) -> list[Token]:
    """Return `tokens` with each name in its first spelling."""
    lengths = sorted({len(spelling) for spelling in aliases}, reverse=True)
    result: list[Token] = []
    index = 0
    while lengths and index < len(tokens):
        windows = (tuple(token.text for token in tokens[index : index + length]) for length in lengths)
        spelling = next((window for window in windows if window in aliases), None)
        result += (
            [t._replace(offset=tokens[index].offset) for t in aliases[spelling]]
            if spelling
            else [tokens[index]]
        )
        index += len(spelling) if spelling else 1
    return result if lengths else list(tokens)
