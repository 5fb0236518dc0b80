"""A recursive-descent parser for one formula."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from derivations.notes.diagnostics import Code, FormulaError
from derivations.notes.parse import nodes as n
from derivations.notes.parse.ellipsis import rewrite_ellipses
from derivations.notes.parse.lexer import MAX_NESTING, TOO_DEEP, disambiguate_bars
from derivations.notes.parse.nodes import Syntax
from derivations.notes.parse.tokens import CLOSERS, K, Token, TokenKind

MAX_TOKEN_COUNT = 3_000
LEAVES: dict[TokenKind, type[n.Leaf]] = {
    K.NAME: n.Name,
    K.NUMBER: n.Numeral,
    K.OPERATOR: n.Operator,
    K.MARK: n.Mark,
}
FACTOR_STARTS = (*LEAVES, K.UNKNOWN, K.TEXT, K.FRACTION, K.ROOT, K.GRID, K.OPEN, K.ERROR)
CONNECTIVE_WORDS = {"and": r"\cap", "or": r"\cup"}


def parse_formula(tokens: Sequence[Token], offset: int) -> Syntax:
    """Return the tree of `tokens`, or an `Unparsed` node. `offset` locates an empty formula."""
    content = disambiguate_bars([token for token in tokens if token.kind not in (K.SPACE, K.ALIGN, K.ROW)])
    try:
        if len(content) > MAX_TOKEN_COUNT:
            raise FormulaError(Code.SIZE_LIMIT(offset, limit=MAX_TOKEN_COUNT, unit="tokens on a side"))
        return rewrite_ellipses(_Parser(content, offset).parse_all())
    except FormulaError as error:
        names = tuple(n.Name(token.text, offset=token.offset) for token in content if token.kind is K.NAME)
        return n.Unparsed(error.diagnostic, names, offset=offset)


class _Parser:
    def __init__(self, tokens: Sequence[Token], offset: int) -> None:
        end = Token(K.ROW, "", tokens[-1].offset if tokens else offset)
        self.stack = [end, *map(self.convert_connective, reversed(tokens))]
        self.depth = 0

    @staticmethod
    def convert_connective(token: Token) -> Token:
        word = re.sub(r"\\mathrm\{|[}\s]", "", token.text) if token.kind in (K.TEXT, K.NAME) else ""
        return (
            Token(K.CONNECTIVE, CONNECTIVE_WORDS[word], token.offset) if word in CONNECTIVE_WORDS else token
        )

    @property
    def next_token(self) -> Token:
        return self.stack[-1]

    def build_error(self) -> FormulaError:
        token = self.next_token
        if token.kind is K.ROW:
            return FormulaError(Code.MISSING_OPERAND(token.offset))
        code = Code.UNOPENED_BRACKET if token.kind is K.CLOSE and not self.depth else Code.UNEXPECTED_TOKEN
        return FormulaError(token.error or code(token.offset, text=token.text.strip()))

    def parse_all(self) -> Syntax:
        tree = self.parse_conditioning()
        if self.next_token.kind is not K.ROW:
            raise self.build_error()
        return tree

    def parse_infix(
        self, kind: type[n.Infix], parse_part: Callable[[], Syntax], *separator_kinds: TokenKind
    ) -> Syntax:
        parts, separators = [parse_part()], [""]
        while self.next_token.kind in separator_kinds:
            separator = self.stack.pop()
            if separator.kind is K.COMMA and self.next_token.text == ")":
                break  # The tuple (x,).
            separators.append(separator.text)
            parts.append(parse_part())
        return kind(tuple(parts), tuple(separators), offset=parts[0].offset) if parts[1:] else parts[0]

    def parse_conditioning(self) -> Syntax:
        return self.parse_infix(n.Conditioning, self.parse_listing, K.MID, K.COLON)

    def parse_listing(self) -> Syntax:
        return self.parse_infix(n.Listing, self.parse_connective, K.COMMA)

    def parse_connective(self) -> Syntax:
        return self.parse_infix(n.Connective, self.parse_comparison, K.CONNECTIVE)

    def parse_comparison(self) -> Syntax:
        return self.parse_infix(n.Comparison, self.parse_addition, K.RELATION)

    def parse_addition(self) -> Syntax:
        offset = self.next_token.offset
        parts: list[Syntax] = []
        signs: list[str] = []
        while not parts or self.next_token.kind is K.SIGN:
            sign = ""
            while self.next_token.kind is K.SIGN:
                sign += self.stack.pop().text
            if len(sign) > MAX_NESTING:
                raise FormulaError(Code.SIZE_LIMIT(offset, limit=MAX_NESTING, unit="signs in a row"))
            signs.append(sign)
            parts.append(self.parse_product())
        return n.Addition(tuple(parts), tuple(signs), offset=offset) if parts[1:] or signs[0] else parts[0]

    def parse_product(self) -> Syntax:
        parts, separators = [self.parse_factor()], [""]
        while self.next_token.kind in (*FACTOR_STARTS, K.TIMES):
            separator = self.stack.pop().text if self.next_token.kind is K.TIMES else ""
            if separator and self.next_token.text == "-":
                sign = self.stack.pop()
                factor: Syntax = n.Bracket(
                    "(", n.Addition((self.parse_factor(),), ("-",)), offset=sign.offset
                )
            else:
                factor = self.parse_factor()
            if not separator and (combined := _combine_factors(parts[-1], factor)):
                parts[-1] = combined
            else:
                parts.append(factor)
                separators.append(separator)
        return (
            n.Juxtaposition(tuple(parts), tuple(separators), offset=parts[0].offset)
            if parts[1:]
            else parts[0]
        )

    def parse_factor(self) -> Syntax:
        node = self.parse_atom()
        while (kind := self.next_token.kind) in (K.SUBSCRIPT, K.SUPERSCRIPT, K.PRIME, K.FACTORIAL):
            self.stack.pop()
            if kind is K.FACTORIAL:
                node = n.Factorial(node, offset=node.offset)
                continue
            if (node.sub if kind is K.SUBSCRIPT else node.sup) is not None:
                node = n.Bracket("{", node, offset=node.offset)
            if kind is K.PRIME:
                node = replace(node, primes=node.primes + 1)
            else:
                script = self.parse_bracket().inner
                node = replace(node, sub=script) if kind is K.SUBSCRIPT else replace(node, sup=script)
        if isinstance(node, n.Bracket) and node.opener == "{" and isinstance(node.inner, n.Name):
            # {b_0}^a is b_0^a.
            inner = node.inner
            if inner.sup is None and not (inner.sub and node.sub):
                return replace(
                    inner, sub=inner.sub or node.sub, sup=node.sup, primes=inner.primes + node.primes
                )
        return node

    def parse_bracket(self) -> n.Bracket:
        if self.next_token.kind is not K.OPEN:
            raise self.build_error()
        opener = self.stack.pop()
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise FormulaError(Code.SIZE_LIMIT(opener.offset, **TOO_DEEP))
        inner = self.parse_conditioning()
        if self.next_token.kind not in (K.CLOSE, K.ROW):
            raise self.build_error()
        if self.next_token.text != CLOSERS[opener.text]:
            raise FormulaError(Code.UNCLOSED_BRACKET(opener.offset, text=opener.text))
        self.stack.pop()
        self.depth -= 1
        return n.Bracket(opener.text, inner, offset=opener.offset)

    def parse_atom(self) -> Syntax:
        kind, text, offset = self.next_token[:3]
        if kind is K.OPEN:
            return self.parse_bracket()
        if kind is K.TIMES and text == r"\cdot" and self.stack[-2].kind in (K.CLOSE, K.COMMA, K.MID):
            kind = K.MARK
        if kind not in FACTOR_STARTS or kind is K.ERROR:
            raise self.build_error()
        token = self.stack.pop()
        if kind in LEAVES:
            return LEAVES[kind](text, offset=offset)
        if kind is K.TEXT:
            words = " ".join(re.sub(r"[^\w .'-]|_", " ", text).split())
            return n.Name(rf"\mathrm{{{words}}}" if words.isalpha() else rf"\text{{{words}}}", offset=offset)
        if kind is K.GRID:
            return _parse_grid(token)
        if kind is K.UNKNOWN:
            arguments = []
            while self.next_token[:2] == (K.OPEN, "{"):
                arguments.append(self.parse_bracket().inner)
            return n.Opaque(text, tuple(arguments), offset=offset)
        first, second = self.parse_bracket().inner, self.parse_bracket().inner
        if text == "binom":
            return n.Opaque(r"\binom", (first, second), offset=offset)
        return (n.Root if kind is K.ROOT else n.Quotient)(first, second, offset=offset)


def _combine_factors(left: Syntax, right: Syntax) -> Syntax | None:
    """Return the one factor that two adjacent ones make: arg min, or a number and a fraction."""
    match left, right:
        case n.Operator("arg", sub=None), n.Operator("min" | "max" as name):
            return replace(right, text="arg" + name)
        case n.Numeral(sub=None, sup=None), n.Quotient(n.Numeral(sup=None), n.Numeral(sup=None), sup=None):
            readings = n.build_product(left, right), n.Addition((left, right), ("", "+"))
            return n.Choice(Code.MIXED_NUMBER, tuple(n.Bracket("(", r) for r in readings), offset=left.offset)
    return None


def _parse_grid(grid: Token) -> n.Grid:
    rows: list[list[list[Token]]] = [[[]]]
    for token in grid.content:
        if token.kind is K.ROW:
            rows.append([[]])
        elif token.kind is K.ALIGN:
            rows[-1].append([])
        elif token.kind is not K.SPACE:
            rows[-1][-1].append(token)
    rows = [row for row in rows if any(row)]
    if not rows or any(len(a) != len(b) for a, b in pairwise(rows)):
        raise FormulaError(Code.UNKNOWN_NOTATION(grid.offset, text=f"this {grid.text} environment"))
    cells = [
        cell[:-1] if cell and cell[-1].kind in (K.COMMA, K.STOP) else cell for row in rows for cell in row
    ]
    trees = tuple(parse_formula(cell, grid.offset) for cell in cells)
    for tree in trees:
        if isinstance(tree, n.Unparsed):
            raise FormulaError(tree.error)
    return n.Grid(grid.text, len(rows[0]), trees, offset=grid.offset)
