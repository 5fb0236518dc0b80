"""Replaces standard notation by its definition, after the definitions of the notes have been unfolded."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

from derivations.logic import terms as t
from derivations.logic.terms import Node, Statement, Symbol, Term
from derivations.notes.conventions import is_capital
from derivations.notes.declare.declarations import Origin, Property
from derivations.notes.elaborate.definitions import Definition, Unfolder
from derivations.notes.elaborate.densities import expand_density, marginalize_density, read_signature
from derivations.notes.elaborate.distributions import expand_support
from derivations.notes.elaborate.gamma import GammaReducer, expand_binomial, require_positive
from derivations.notes.elaborate.matrices import GridEvaluator, expand_determinant
from derivations.notes.resolve.table import SymbolTable
from derivations.notes.symbols import (
    IDENTITY,
    ONES,
    UNKNOWN_MARKER,
    get_key,
    has_opaque,
    is_opaque,
    transform_tree,
)

type Rule = Callable[[Node], Term | None]
"""Returns what a node stands for, or None if the rule does not apply to it."""


def is_number(term: Term, table: SymbolTable, offset: int) -> bool:
    """Return whether nothing in the untyped `term` is declared, written or usually spelled as a matrix."""
    for symbol in term.free:
        shape = table.find_declaration(get_key(symbol), offset, Property.SHAPE)
        if shape:
            is_matrix = set(map(str, shape.details)) != {"1"}
        else:
            is_matrix = (
                get_key(symbol) in table.matrices
                or symbol.name.startswith(UNKNOWN_MARKER)
                or symbol.name in (IDENTITY.name, ONES.name)
                or (is_capital(symbol.name) and not symbol.values and not is_opaque(symbol))
            )
        if is_matrix:
            return False
    return not term.contains(t.Transpose)


class NotationExpander:
    """Expands the statements of one goal, the claim first.

    Attributes:
        unfolder: Unfolds the names that this goal unfolds. `unfold_all` shows what the others stand for.
        rules: The rules for densities and moments, each with the sentence that it rests on, if any.
        used: The identities that were applied to the claim, and those that rest on a sentence.
    """

    def __init__(
        self, unfolder: Unfolder, unfold_all: Callable[[Term], Term], table: SymbolTable, offset: int
    ) -> None:
        self.unfolder = unfolder
        self.grids = GridEvaluator(
            lambda term: is_number(term, table, offset) and is_number(unfold_all(term), table, offset)
        )
        self.rules: dict[Rule, Origin | None] = {_expand_density: None}
        self.used: dict[Definition, None] = {}

    def expand_untyped(self, statements: Sequence[Statement]) -> tuple[Statement, ...]:
        unfolded = tuple(map(self.unfolder.unfold, statements))
        if len(self.rules) == 1 and not any(map(has_opaque, unfolded)):
            return unfolded
        expanded = [self._expand_statement(part, is_claim=not k) for k, part in enumerate(unfolded)]
        reducer = GammaReducer(expanded[0])
        return tuple(self._reduce_gamma(part, reducer) for part in expanded)

    def expand_typed(self, statement: Statement, sizes: Collection[Symbol], *, is_claim: bool) -> Statement:
        """Return `statement` with determinants expanded and evaluation brackets substituted into."""
        if statement.contains(t.Derivative):
            statement = transform_tree(statement, _substitute_point)
        if any(map(is_opaque, statement.free)):
            statement = self._apply_rule(
                statement, partial(expand_determinant, sizes=sizes), is_cited=is_claim
            )
        return statement

    def _expand_statement(self, statement: Statement, *, is_claim: bool) -> Statement:
        joint = statement
        for rule, origin in self.rules.items():
            joint = self._apply_rule(joint, rule, origin, is_cited=is_claim)
        # The notes may define a joint density that a rule has introduced.
        joint = statement if joint is statement else self.unfolder.unfold(joint)
        scalar = self._apply_rule(joint, expand_binomial, is_cited=is_claim)
        return self.grids.compare_entries(
            transform_tree(scalar, self.grids.evaluate_node, has_opaque), is_claim=is_claim
        )

    def _apply_rule(
        self, statement: Statement, rule: Rule, origin: Origin | None = None, *, is_cited: bool
    ) -> Statement:
        def rewrite_node(node: Node) -> Node:
            if (value := rule(node)) is None:
                return node
            if (is_cited or origin) and isinstance(node, Term) and value is not node:
                self.used[Definition(node, value, origin=origin)] = None
            return value

        # A rule that rests on a sentence rewrites moments. The others rewrite uninterpreted notation.
        return transform_tree(statement, rewrite_node, None if origin else has_opaque)

    def _reduce_gamma(self, statement: Statement, reducer: GammaReducer) -> Statement:
        def rewrite_node(node: Node) -> Node:
            if (reduced := reducer.reduce_gamma(node, statement)) is None:
                return expand_support(node)
            value, argument = reduced
            if statement is reducer.claim and isinstance(node, Term) and value is not node:
                self.used[Definition(node, value)] = None
            return value if argument is None else require_positive(value, argument)

        return transform_tree(statement, rewrite_node, has_opaque)


def _expand_density(node: Node) -> Term | None:
    signature = read_signature(node)
    if signature and (signature.has_events or not signature.is_joint):
        return expand_density(signature)
    return marginalize_density(node)


def _substitute_point(node: Node) -> Node:
    if isinstance(node, t.Derivative) and node.order is t.ZERO:
        return t.substitute(node.body, {node.var: node.at})
    return node
