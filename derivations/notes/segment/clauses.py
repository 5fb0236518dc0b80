"""The rows of a display, and the clauses of a row: formulas separated by words, arrows, commas or gaps."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from derivations.notes.diagnostics import Code
from derivations.notes.parse.lexer import build_error
from derivations.notes.parse.tokens import CLOSERS, DOTS, LAYOUT, OPERAND_ENDS, K, Token, TokenKind

JOINERS = (K.SIGN, K.TIMES)
CONNECTIVE = re.compile(
    r"\W*(since|because|as|by|using|from|via|recall|due|note|see|for|if|iff|only|when|whenever|provided|assuming"
    r"|unless|where|with|and|so|hence|thus|therefore|then|i\.e|but|while|giving|gives|similarly|also|or|s\.t"
    r"|subject|such|suppose|assume|let|now|mod|qed|w\.p)\b",
    re.IGNORECASE,
)

type Piece = list[Token]
"""One token, or a bracket with all that it holds."""


@dataclass
class Clause:
    """`gap` has the spacing and punctuation before it, and `words` the text that introduces it."""

    gap: list[TokenKind] = field(default_factory=list)
    words: str = ""
    arrow: Token | None = None
    pieces: list[Piece] = field(default_factory=list)
    is_bracketed: bool = False
    is_label: bool = False
    """Whether a colon follows it."""

    @property
    def tokens(self) -> list[Token]:
        return [token for piece in self.pieces for token in piece if token.kind not in LAYOUT]

    @property
    def relations(self) -> list[str]:
        return [piece[0].text for piece in self.pieces if piece[0].kind is K.RELATION]

    @property
    def is_complete(self) -> bool:
        return bool(self.pieces) and self.pieces[-1][-1].kind in OPERAND_ENDS


def split_rows(tokens: Sequence[Token]) -> list[list[Piece]]:
    """Return the rows of a display. An unclosed bracket holds nothing, so it hides no later sign."""
    closers: dict[int, int] = {}
    opened: list[int] = []
    for index, token in enumerate(tokens):
        neighbors = {other.kind for other in tokens[max(index - 1, 0) : index + 2]}
        if token.kind in (K.RELATION, K.ARROW) and neighbors & {K.ROW, K.ALIGN}:
            opened.clear()
        elif token.kind is K.OPEN:
            opened.append(index)
        elif token.kind is K.CLOSE:
            # A closer belongs to the nearest opener of its kind, and leaves those in between unclosed.
            for distance, start in enumerate(reversed(opened[-4:]), 1):
                if CLOSERS[tokens[start].text] == token.text:
                    closers[start] = index
                    del opened[-distance:]
                    break
    rows: list[list[Piece]] = [[]]
    index = 0
    while index < len(tokens):
        stop = closers.get(index, index) + 1
        if tokens[index].kind is K.ROW:
            rows.append([])
        else:
            rows[-1].append(list(tokens[index:stop]))
        index = stop
    return [row for row in rows if any(piece[0].kind not in LAYOUT for piece in row)]


def split_clauses(row: Sequence[Piece]) -> list[Clause]:
    clauses = [Clause()]
    gap: list[Token] = []
    last_relation = max((index for index, piece in enumerate(row) if piece[0].kind is K.RELATION), default=-1)
    for index, piece in enumerate(row):
        token, clause, kinds = piece[0], clauses[-1], [item.kind for item in gap]
        if token.kind in (*LAYOUT, K.COMMA, K.STOP):
            gap.append(token)
            continue
        precedes_relation = index < last_relation
        following = next(
            (after[0] for after in row[index + 1 : index + 4] if after[0].kind is not K.ALIGN), None
        )
        if token.kind is K.ARROW or (token.text == r"\to" and precedes_relation and clause.relations):
            clauses.append(
                Clause(kinds, arrow=token if token.kind is K.ARROW else token._replace(text=r"\implies"))
            )
        elif token.kind is K.COLON and (precedes_relation or not clause.relations):
            clause.is_label = True
            clauses.append(Clause(kinds))
        elif words := _get_words(token, clause, kinds, following):
            if clause.pieces:
                clauses.append(Clause(kinds))
            clauses[-1].words += f" {words}"
        elif _is_aside(piece, clause, kinds):
            inner = [part for inner_row in split_rows(piece[1:-1]) for part in split_clauses(inner_row)]
            for part in inner:
                part.is_bracketed = True
            clauses += [*inner, Clause(is_bracketed=True)]
        elif kinds == [K.STOP] and clause.is_complete and token.offset == gap[0].offset + 1:
            clause.pieces += [[build_error(Code.UNEXPECTED_TOKEN(gap[0].offset, text="."))], piece]
        elif clause.is_complete and _is_break(token, kinds, clause, precedes_relation):
            clauses.append(Clause(kinds, pieces=[piece]))
        else:
            clause.gap += kinds if not clause.pieces else []
            clause.pieces.append(piece)
        gap = []
    return _merge_lists([clause for clause in clauses if clause.pieces or clause.words or clause.arrow])


def _get_words(token: Token, clause: Clause, gap: Sequence[TokenKind], following: Token | None) -> str:
    """Return the text of `token` if it is a remark or a connective, and "" if it is a name such as MSE."""
    text = re.sub(r"^\\mathrm\{|\}$", "", token.text) if token.kind is K.NAME else token.text
    is_applied = following is not None and following.kind in (K.OPEN, K.SUBSCRIPT, K.SUPERSCRIPT)
    if token.kind is K.NAME:
        return text if CONNECTIVE.fullmatch(text) and not is_applied else ""
    if token.kind is not K.TEXT or (clause.pieces and not clause.is_complete):
        return ""
    if CONNECTIVE.match(text) or text.rstrip().endswith(":"):
        return text
    if clause.pieces:
        return text if gap or not text.isalpha() else ""
    is_operand = following is not None and following.kind in (K.RELATION, *JOINERS)
    return "" if is_applied or is_operand or text.isalpha() or text.rstrip().endswith(" of") else text


def _is_aside(piece: Piece, clause: Clause, gap: Sequence[TokenKind]) -> bool:
    """Return whether `piece` is a remark, an equation number or a further relation in brackets."""
    if piece[0].text not in ("(", "[", "{") or len(piece) < 3 or (clause.pieces and not clause.is_complete):
        return False
    if piece[1].kind is K.TEXT and (
        CONNECTIVE.match(piece[1].text) or (len(piece) == 3 and (gap or " " in piece[1].text))
    ):
        return True
    has_relation = any(part[0].kind is K.RELATION for row in split_rows(piece[1:-1]) for part in row)
    is_number = all(token.kind in (K.NUMBER, K.TIMES, K.STOP) for token in piece[1:-1])
    return bool(clause.relations) and (
        piece[1].kind is K.RELATION or (bool(gap) and (has_relation or is_number))
    )


def _is_break(token: Token, gap: Sequence[TokenKind], clause: Clause, precedes_relation: bool) -> bool:
    """Return whether a formula ends before `token`, given the spacing and punctuation in between."""
    if K.COMMA in gap or K.STOP in gap:
        return True
    if not gap or not clause.relations:
        return False
    is_unary = K.SPACE in gap and token.text == "-"
    return gap.count(K.ALIGN) > 1 or (
        precedes_relation and (token.kind not in (*JOINERS, K.RELATION) or is_unary)
    )


def _merge_lists(clauses: list[Clause]) -> list[Clause]:
    """Join what commas separate within one relation, as in i = 1, …, n and a, b > 0."""
    merged: list[Clause] = []
    for index, clause in enumerate(clauses):
        previous = merged[-1] if merged else Clause()
        following = clauses[index + 1] if index + 1 < len(clauses) else Clause()
        starts_list = (
            following.relations
            and following.gap == [K.COMMA]
            and previous.relations
            and previous.tokens[-1].text != DOTS
            and clause.pieces
            and clause.tokens[0].kind is K.NAME
        )
        is_item = (
            K.COMMA in clause.gap and not (clause.words or clause.arrow) and clause.pieces and previous.pieces
        )
        is_prefix = not previous.relations and (not previous.words or len(merged) > 1)
        if is_item and (is_prefix if clause.relations or not previous.relations else not starts_list):
            previous.pieces += [[Token(K.COMMA, ",", clause.tokens[0].offset)], *clause.pieces]
        else:
            merged.append(clause)
    return merged
