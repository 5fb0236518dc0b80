"""Chains a = b ≤ c from the clauses of successive formulas."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from derivations.notes.diagnostics import Code
from derivations.notes.parse import nodes as n
from derivations.notes.parse.lexer import build_error
from derivations.notes.parse.nodes import Syntax
from derivations.notes.parse.parser import parse_formula
from derivations.notes.parse.tokens import DOTS, K, Token
from derivations.notes.segment.clauses import JOINERS, Clause, split_clauses, split_rows

CONDITION = re.compile(r"\W*(for|if|when|whenever|provided|assuming|unless|only|iff)\b", re.IGNORECASE)
RESTRICTION = re.compile(
    r"positive|negative|binary|\b(large|small|even|odd|some|unless|not|except|mod|prob\w*|w\.p)\b"
)
CONVERSE = re.compile(r"\b(iff|only (if|when))\b")
ARITHMETIC = re.compile(r"\s*([+/]|\\%|(percent|squared|times|plus|minus|divided)\b)")
ORDER_SIGNS = {"!=", "<", "<=", ">", ">=", r"\in", r"\notin"}


@dataclass(frozen=True)
class Chain:
    """Sides joined by relation signs. `signs[k]` stands between `sides[k]` and `sides[k + 1]`.

    Attributes:
        arrow: The arrow that joins it to the chain before.
        words: The text that introduces it within its formula.
        guards: The conditions written beside it. One that was not read is `Unparsed`.
        row: The number of its first row, counted through all formulas.
        is_resumed: Whether its first side is taken over from an earlier formula.
        is_aside: Whether it is a label or a remark on another chain.
        is_alternative: Whether "or" joins it to another chain, or it is a hypothesis.
        is_hypothesis: Whether a label such as H₀ makes it the hypothesis of a test.
    """

    sides: tuple[Syntax, ...]
    signs: tuple[Token, ...]
    arrow: Token | None = None
    words: str = ""
    guards: tuple[Syntax, ...] = ()
    row: int = 0
    is_resumed: bool = False
    is_aside: bool = False
    is_alternative: bool = False
    is_hypothesis: bool = False


class IndexList(NamedTuple):
    """The range i, j = first, …, last."""

    letters: tuple[str, ...]
    first: int
    last: Syntax


def read_index_list(guard: Syntax) -> IndexList | None:
    """Return the range that `guard` gives, if it reads as i = 1, …, n or i ∈ {1, …, n} does."""
    items = n.get_parts(guard, n.Listing)
    position = next((index for index, item in enumerate(items) if isinstance(item, n.Comparison)), None)
    if position is None or len(sides := items[position].children) != 2:
        return None
    letters = tuple(map(n.get_letter, (*items[:position], sides[0])))
    bracket = n.get_bracket(sides[1], (r"\{",))
    values = n.get_parts(bracket.inner, n.Listing) if bracket else (sides[1], *items[position + 1 :])
    match = re.fullmatch(r"(\d+)[ ,]*(?:(\d+)[ ,]*)?(?:3[ ,]*)?\\dots.+", " ".join(map(str, values)))
    if not match or not all(letters) or (match[2] and int(match[2]) != int(match[1]) + 1):
        return None
    # In 1..n-1 the dots and the n are factors of one product.
    first_term, *other_terms = n.get_separated_parts(values[-1], n.Addition)
    factors = n.get_parts(first_term[1], n.Juxtaposition)
    tail = factors[
        max((k + 1 for k, factor in enumerate(factors) if n.get_text(factor) == DOTS), default=0) :
    ]
    if not tail:
        return None
    signs, terms = zip(("", n.build_product(*tail)), *other_terms, strict=True)
    return IndexList(letters, int(match[1]), n.Addition(terms, signs) if other_terms else terms[0])


@dataclass(eq=False)
class _ChainBuilder:
    formula_index: int
    row: int
    arrow: Token | None = None
    words: str = ""
    sides: list[list[Token]] = field(default_factory=lambda: [[]])
    signs: list[Token] = field(default_factory=list)
    guards: list[Syntax] = field(default_factory=list)
    is_resumed: bool = False
    is_aside: bool = False
    is_alternative: bool = False
    is_hypothesis: bool = False

    @property
    def is_open(self) -> bool:
        """Whether it breaks off where something more must come."""
        return self.sides[-1][-1].kind in JOINERS if self.sides[-1] else bool(self.signs or self.arrow)

    def add_clause(self, clause: Clause) -> None:
        for piece in clause.pieces:
            token, side = piece[0], self.sides[-1]
            if token.kind is not K.RELATION:
                # A sign that ends a row is often repeated at the start of the next.
                is_repeated = (
                    piece is clause.pieces[0]
                    and token.kind in JOINERS
                    and side
                    and side[-1].text == token.text
                )
                side += piece[bool(is_repeated) :]
            elif self.signs and [part.text for part in side] in ([], [DOTS]):
                is_adjacent = token.offset == self.signs[-1].offset + 1 and token.text != "="
                if not side and (is_adjacent or self.signs[-1].text not in ("=", token.text)):
                    self.sides[-2].append(build_error(Code.UNEXPECTED_TOKEN(token.offset, text=token.text)))
                self.signs[-1] = token if self.signs[-1].text in ("=", token.text) else self.signs[-1]
                side.clear()
            else:
                self.signs.append(token)
                self.sides.append([])

    def add_error(self, code: Code, offset: int, side_index: int = -1) -> None:
        self.sides[side_index].append(build_error(code(offset)))

    def build_chain(self) -> Chain:
        signs = self.signs or [self.arrow._replace(kind=K.RELATION)] if self.arrow else self.signs
        offset = signs[0].offset if signs else 0
        sides = [parse_formula(side, offset) for side in self.sides]
        sides += [n.Unparsed(Code.NOT_A_STATEMENT(offset))] * (len(signs) + 1 - len(sides))
        flags = self.is_resumed, self.is_aside, self.is_alternative, self.is_hypothesis
        return Chain(
            tuple(sides), tuple(signs), self.arrow, self.words.lower(), tuple(self.guards), self.row, *flags
        )


class ChainSplitter:
    """Collects the chains of successive formulas, since one may continue the one before.

    Attributes:
        columns: The chain that a row continues in each column of an alignment.
        is_finished: Whether the last row ended with a full stop.
        is_crowded: Whether it held two chains in one column.
    """

    def __init__(self) -> None:
        self.builders: list[_ChainBuilder] = []
        self.columns: list[_ChainBuilder] = []
        self.is_finished = self.is_crowded = False
        self.formula_index = self.row_count = 0

    def build_chains(self) -> dict[int, list[Chain]]:
        """Return the chains that state something, by the index of the formula in which each starts."""
        chains: dict[int, list[Chain]] = {}
        for builder in self.builders:
            if builder.signs or builder.arrow:
                chains.setdefault(builder.formula_index, []).append(builder.build_chain())
        return chains

    def add_formula(
        self,
        index: int,
        tokens: Sequence[Token],
        annotations: Sequence[list[Token]] = (),
        left: Sequence[Token] = (),
    ) -> None:
        """Add the formula number `index`. If it starts with a relation sign, `left` is its left side."""
        self.formula_index, start = index, len(self.builders)
        finished: set[_ChainBuilder] = set()
        for number, row in enumerate(split_rows(tokens)):
            self.row_count += 1
            if clauses := split_clauses(row):
                self._add_row(clauses, left, is_first=not number)
            self.is_finished = [piece[0].kind for piece in row if piece[0].kind is not K.ALIGN][-1] is K.STOP
            finished.update(self.builders[-1:] * self.is_finished)
        for above, below in pairwise(builder for builder in self.builders[start:] if not builder.is_aside):
            # A row that states nothing by itself may be part of the formula above or below it.
            for stray, other, side_index in ((below, above, -1), (above, below, 0)):
                is_stray = not (
                    stray.signs or stray.arrow or below.arrow or stray.words or _is_caption(stray.sides[0])
                )
                if is_stray and other.signs and above not in finished and above.row != below.row:
                    other.add_error(Code.DETACHED_TEXT, stray.sides[0][0].offset, side_index)
        for annotation in annotations:
            self._start_chain(
                Clause(pieces=[piece for row in split_rows(annotation) for piece in row]), is_aside=True
            )

    def _start_chain(self, clause: Clause, column: int = 0, *, is_aside: bool = False) -> _ChainBuilder:
        builder = _ChainBuilder(
            self.formula_index, self.row_count, clause.arrow, clause.words, is_aside=is_aside
        )
        builder.add_clause(clause)
        self.builders.append(builder)
        if not is_aside:
            self.columns[column:] = [builder, *self.columns[column + 1 :]] if column else [builder]
        return builder

    def _add_row(self, clauses: list[Clause], left: Sequence[Token], *, is_first: bool) -> None:
        chains: list[_ChainBuilder] = []
        guards: list[Syntax] = []
        column, was_crowded, self.is_crowded, is_case = 0, self.is_crowded, False, False
        for index, clause in enumerate(clauses):
            has_sequel = any(other.relations and not other.arrow for other in clauses[index + 1 : index + 2])
            first = clause.tokens[0] if clause.pieces else None
            if clause.arrow:
                if self.columns and self.columns[0].arrow and self.columns[0].sides == [[]]:
                    self.builders.remove(self.columns[0])  # The arrow also ended the row before.
                chains = [self._start_chain(clause)]
            elif first is not None and first.kind is K.RELATION and self.columns:
                column += bool(chains) and clause.gap.count(K.ALIGN) > 1 and column + 1 < len(self.columns)
                chains = [self._continue_chain(clause, column, left if is_first else ())]
                if was_crowded and not index:
                    chains[0].add_error(Code.UNCLEAR_CONTINUATION, first.offset, -len(clause.relations))
            elif clause.is_label and not clause.relations and not chains:
                is_case = first is not None and first.text == "H"
            elif (chains or has_sequel) and _is_guard(clause, is_leading=not chains, has_main=bool(chains)):
                _add_guard(clause, [chain.guards for chain in chains] or [guards], chains)
            elif chains and not clause.relations:
                _add_remark(clause, chains[-1], clauses[index - 1])
            elif chains:
                column += K.ALIGN in clause.gap and not clause.words
                is_aside = clause.is_bracketed or bool(
                    re.match(r"\W*(where|with|since|because|as|by|using)\b", clause.words)
                )
                self.is_crowded = not is_aside and K.ALIGN not in clause.gap and not clause.words
                chains.append(self._start_chain(clause, column, is_aside=is_aside))
                if re.match(r"\W*or\b", clause.words):
                    chains[-2].is_alternative = chains[-1].is_alternative = True
            elif first is not None and self._continues_side(clause, is_first=is_first):
                chains = self.columns[:1]
                chains[0].add_clause(clause)
            elif first is not None and (clause.relations or not (clause.words or has_sequel)):
                chains = [self._start_chain(clause)]
                chains[0].guards += guards
                chains[0].is_alternative = chains[0].is_hypothesis = is_case
                chains[0].words += " therefore" * bool(guards)
                if first.kind is K.RELATION:
                    chains[0].sides[0], chains[0].is_resumed = list(left), True

    def _continue_chain(self, clause: Clause, column: int, left: Sequence[Token]) -> _ChainBuilder:
        builder = self.columns[column]
        if builder.formula_index != self.formula_index and (builder.signs or left or not builder.arrow):
            previous, builder = builder, self._start_chain(Clause(), column)
            if previous.signs and not previous.sides[-1]:
                del previous.signs[-1], previous.sides[-1]
            is_lone_name = len(left) < 6 and all(
                token.kind not in JOINERS and token.text != ")" for token in left
            )
            builder.sides = [list(previous.sides[-1] if is_lone_name else left)]
            builder.is_resumed = True
        builder.add_clause(clause)
        return builder

    def _continues_side(self, clause: Clause, *, is_first: bool) -> bool:
        """Return whether a row that starts with `clause` goes on with the last side of the row before."""
        if not self.columns or clause.words:
            return False
        previous, first = self.columns[0], clause.tokens[0]
        if previous.is_open:
            return not (is_first and clause.relations and previous.signs)
        is_unary = (
            first.text == "-"
            and K.SPACE not in clause.gap
            and clause.relations
            and (previous.signs or is_first)
        )
        return first.kind in JOINERS and not self.is_finished and not is_unary


def _is_guard(clause: Clause, *, is_leading: bool, has_main: bool) -> bool:
    """Return whether `clause` is a condition such as i ≠ j, x > 0 or i = 1, …, n."""
    if CONDITION.match(clause.words) or (is_leading and clause.is_label):
        return bool(clause.relations)
    if not has_main or not clause.relations or not re.fullmatch(r"\W*(and|with|where)?\W*", clause.words):
        return False
    tree = parse_formula(clause.tokens, 0)
    is_simple = all(
        not isinstance(node, n.Operator | n.Quotient) and n.get_text(node) != "E" for node in tree.walk()
    )
    return bool(read_index_list(tree)) or (
        is_simple and set(clause.relations) <= ORDER_SIGNS and len(clause.tokens) <= 20
    )


def _add_guard(clause: Clause, targets: Sequence[list[Syntax]], chains: Sequence[_ChainBuilder]) -> None:
    offset = clause.tokens[0].offset
    if CONVERSE.search(clause.words) and chains:
        chains[-1].add_error(Code.UNREAD_CONDITION, offset)
    guard = parse_formula(clause.tokens, offset)
    for guards in targets:
        guards.append(
            n.Unparsed(Code.UNREAD_CONDITION(offset)) if RESTRICTION.search(clause.words) else guard
        )


def _add_remark(clause: Clause, chain: _ChainBuilder, previous: Clause) -> None:
    """Apply what follows a chain on its row and has no relation."""
    tokens = clause.tokens
    offset = tokens[0].offset if tokens else chain.signs[-1].offset if chain.signs else 0
    follows_remark = not clause.words or clause.words.rstrip().endswith((")", "]"))
    if (
        tokens
        and tokens[0].kind in JOINERS
        and follows_remark
        and len(tokens) > 1
        and not (previous.words and not previous.is_bracketed)
    ) or (not clause.gap and ARITHMETIC.match(clause.words)):
        chain.add_error(Code.DETACHED_TEXT, offset)
    elif RESTRICTION.search(clause.words) and re.match(
        r"\W*(for|if|when|unless|with|mod|w\.p)\b", clause.words
    ):
        chain.guards.append(n.Unparsed(Code.UNREAD_CONDITION(offset)))
    elif not clause.gap and re.fullmatch(r"\s*\w+\s*", clause.words) and not tokens:
        chain.guards.append(n.Unparsed(Code.UNKNOWN_NOTATION(offset, text=clause.words.strip())))


def _is_caption(tokens: Sequence[Token]) -> bool:
    """Return whether `tokens` are no formula: words, an equation number, or a lone sign."""
    kinds = [token.kind for token in tokens]
    is_number = [token.text for token in tokens[::2]] == ["(", ")"] and kinds[1] is K.NUMBER
    return kinds in ([], [K.ERROR], [K.MARK], [K.UNKNOWN]) or kinds[0] is K.TEXT or is_number
