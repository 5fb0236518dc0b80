"""Declarations from the lines of an `assume` comment or file, format version 1."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import pairwise

from derivations.notes.declare.declarations import (
    ZERO,
    Declaration,
    Origin,
    Property,
    UnreadLine,
    build_power,
    build_relation,
    get_head,
)
from derivations.notes.diagnostics import Code, FormulaError
from derivations.notes.extract.blocks import AssumeComment, CommentLine
from derivations.notes.parse import nodes as n
from derivations.notes.parse.aliases import Aliases, apply_aliases, read_aliases
from derivations.notes.parse.lexer import lex_formula
from derivations.notes.parse.nodes import Syntax
from derivations.notes.parse.parser import parse_formula
from derivations.notes.parse.tokens import OPERAND_ENDS, TRANSPOSE, K, Token, filter_top_level
from derivations.notes.segment.chains import read_index_list

P = Property
LIST_PROPERTIES = {
    "random": (P.RANDOM, P.CLOSED),
    "fixed": (P.FIXED,),
    "independent": (P.RANDOM, P.CLOSED, P.INDEPENDENT),
    "iid": (P.RANDOM, P.CLOSED, P.INDEPENDENT, P.IDENTICAL),
    "alike": (P.RANDOM, P.IDENTICAL),
    "goal": (P.GOAL,),
    "same": (),
}
KEYS = (*LIST_PROPERTIES, "positive", "symmetric", "matrix", "index", "squares", "use")
FOR = r"for(?: all| each| every| any)?"
GUARD_WORD = re.compile(rf"(?:[,\s]|\\q?quad|\\[,; ])*(?:\\text\{{\s*{FOR}\s*\}}|\b{FOR}\b|\\forall|∀)")
OTHER_WORD = re.compile(
    r"(?<![^\s(,{])(if|when|where|or|under|with|unless|except|is|are|and(?!\s*\}))(?=[\s}])"
)
RANGE_END = re.compile(r"(\.\.+|…|dots)\s*,?[^,;]+[,;]")


def declare_comment(comment: AssumeComment | None) -> tuple[list[Declaration], list[UnreadLine]]:
    """Return the declarations of `comment`, and the lines that were not understood."""
    aliases = read_aliases(comment)
    declarations: list[Declaration] = []
    unread: list[UnreadLine] = []
    for line in comment.lines if comment else ():
        origin = Origin(line.offset, line.end, is_comment=True)
        try:
            if line.error:
                raise FormulaError(line.error)
            new = list(_LineReader(line, aliases, origin).read_line())
            _check_ranges([*declarations, *new])
            declarations += new
        except FormulaError as error:
            names = frozenset(token.text for token in lex_formula(line.tokens).tokens if token.kind is K.NAME)
            unread.append(UnreadLine(origin, error.diagnostic, names, line.key not in ("", "goal")))
    return declarations, unread


def _check_ranges(declarations: Sequence[Declaration]) -> None:
    ranges: dict[str, object] = {}
    for guard in (guard for item in declarations if item.property is P.INDEX for guard in item.guards):
        if index_list := read_index_list(guard):
            for letter in index_list.letters:
                if ranges.setdefault(letter, index_list[1:]) != index_list[1:]:
                    raise FormulaError(Code.RANGE_CONFLICT(name=letter))


class _LineReader:
    def __init__(self, line: CommentLine, aliases: Aliases, origin: Origin) -> None:
        self.line, self.aliases, self.origin = line, aliases, origin

    def lex_span(self, start: int = 0, stop: int | None = None) -> list[Token]:
        """Return the tokens between two indices of the line's text."""
        end = len(self.line.text) if stop is None else stop
        tex_tokens = [
            token for token in self.line.tokens if start <= token.offset - self.line.text_offset < end
        ]
        tokens = [token._replace(offset=self.line.offset) for token in lex_formula(tex_tokens).tokens]
        return apply_aliases(tokens, self.aliases)

    def parse_span(self, start: int = 0, stop: int | None = None) -> Syntax:
        tree = parse_formula(self.lex_span(start, stop), self.line.offset)
        if isinstance(tree, n.Unparsed):
            raise FormulaError(tree.error)
        return tree

    def read_line(self) -> Iterator[Declaration]:
        key, text, origin = self.line.key, self.line.text, self.origin
        if not key:
            yield from self.read_formula()
        elif key == "squares":
            if text not in ("inside", "outside"):
                raise FormulaError(Code.BAD_DECLARATION(example="squares: inside' or 'squares: outside"))
            yield Declaration(P.SQUARES_INSIDE if text == "inside" else P.SQUARES_OUTSIDE, (), origin)
        elif key == "index":
            ends = [match.end() for match in RANGE_END.finditer(text)]
            for start, stop in zip([0, *ends], [*(end - 1 for end in ends), len(text)], strict=True):
                if not read_index_list(guard := self.parse_span(start, stop)):
                    raise FormulaError(Code.BAD_DECLARATION(example="index: i, j = 1..n"))
                yield Declaration(P.INDEX, (), origin, guards=(guard,))
        elif key in KEYS:
            yield from self.read_list(n.get_parts(self.parse_span(), n.Listing) if self.line.tokens else ())
        else:
            nearest = get_close_matches(key, KEYS, 1)
            advice = f"did you mean '{nearest[0]}'?" if nearest else f"the kinds are {', '.join(KEYS)}"
            raise FormulaError(Code.UNKNOWN_KEY(key=key, advice=advice))

    def read_list(self, items: tuple[Syntax, ...]) -> Iterator[Declaration]:
        key, origin = self.line.key, self.origin
        if key in ("random", "fixed") and not all(map(get_head, items)):
            raise FormulaError(Code.BAD_DECLARATION(example=f"{key}: A, B"))
        yield from (Declaration(kind, items, origin) for kind in LIST_PROPERTIES.get(key, ()))
        for item in items:
            if key == "positive":
                yield Declaration(P.FORMULA, (build_relation(item, ">", ZERO),), origin)
            elif key == "symmetric":
                yield Declaration(
                    P.FORMULA, (build_relation(build_power(item, n.Mark(TRANSPOSE)), "=", item),), origin
                )
            elif key == "matrix":
                match n.get_parts(item, n.Juxtaposition):
                    case (
                        n.Name() as name,
                        n.Bracket(_, n.Listing((_, _) as sizes) | n.Juxtaposition((_, _) as sizes)),
                    ):
                        yield Declaration(P.SHAPE, (name,), origin, sizes)
                    case _:
                        raise FormulaError(Code.BAD_DECLARATION(example="matrix: X (n, p)"))

    def read_formula(self) -> Iterator[Declaration]:
        word = GUARD_WORD.search(self.line.text)
        guards = self.read_guard(self.parse_span(word.end())) if word else ()
        stop = word.start() if word else None
        if OTHER_WORD.search(self.line.text.partition("%")[0]) or _has_trailing_words(self.lex_span(0, stop)):
            raise FormulaError(Code.BAD_DECLARATION(example=r"FORMULA for i \ne j"))
        tree = self.parse_span(0, stop)
        parts = n.get_parts(tree, n.Listing) if n.is_statement(tree) else (tree,)
        if parts[1:] and not guards and _restricts_formula(parts[-1], parts[0]):
            parts, guards = parts[:-1], parts[-1:]
        if any(map(read_index_list, guards)):
            yield Declaration(P.INDEX, (), self.origin, guards=guards)
        yield from (Declaration(P.FORMULA, (part,), self.origin, guards=guards) for part in parts)

    def read_guard(self, tree: Syntax) -> tuple[Syntax, ...]:
        """Return the condition after "for". A list of names adds none, but a word cannot be dropped."""
        if read_index_list(tree) or n.is_statement(tree):
            return (tree,)
        if not all(
            isinstance(part, n.Name)
            for item in n.get_parts(tree, n.Listing)
            for part in n.get_parts(item, n.Connective)
        ):
            raise FormulaError(Code.BAD_DECLARATION(example=r"FORMULA for i = 1..n' or 'FORMULA for i \ne j"))
        return ()


def _has_trailing_words(tokens: Sequence[Token]) -> bool:
    """Return whether words, or a condition after a gap, would be read as more factors."""
    outer = filter_top_level(tokens)
    kinds = [token.kind for token in outer]
    has_gap = any(before in OPERAND_ENDS and after is K.SPACE for before, after in pairwise(kinds))
    has_words = any(
        token.kind is K.TEXT and token.text.strip() != "and" and token.text[0] == " " for token in outer
    )
    return has_words or (has_gap and K.TEXT not in kinds and kinds.count(K.RELATION) > 1)


def _restricts_formula(condition: Syntax, formula: Syntax) -> bool:
    """Return whether `condition` is the i ≠ j of "…, i ≠ j", or the x > 0 of "f(x) = x, x > 0"."""
    names = {str(name) for name in n.iter_names(condition)}
    left = formula.children[0]
    head = get_head(left)
    arguments = (
        n.get_parts(left.children[1].children[0], n.Listing)
        if head and head is not left and head.text not in "EPV"
        else ()
    )
    is_on_index = any(str(side) in ("i", "j") for side in condition.children[:-1])
    return (
        is_on_index
        or (bool(names & set("ij")) and names <= set("ijkln"))
        or any(side in arguments for side in condition.children)
    )
