"""Unfolding of definitions."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.kernel import Theorem
from derivations.logic.kernel.normal.dependence import unify
from derivations.logic.search.errors import RECOVERABLE_ERRORS
from derivations.logic.search.rules import get_relation

MAX_UNFOLD_DEPTH = 30


def match_definition(claim: t.Statement) -> tuple[t.Term, list[t.Symbol]] | None:
    """Return (name, variables) if `claim` has the form "for all variables: name = body", else None."""
    variables = []
    while isinstance(claim, t.ForAll):
        variables.append(claim.var)
        claim = claim.body
    if not (isinstance(claim, t.Relation) and claim.op == "=" and claim.left.shape == claim.right.shape):
        return None
    name = claim.left
    if not isinstance(name, t.Symbol | t.Apply) or not name.free.issuperset(variables) or name in variables:
        return None
    head, inputs = (name.head, name.inputs) if isinstance(name, t.Apply) else (name, ())
    is_pattern = all(value in variables or value.free.isdisjoint(variables) for value in inputs)
    is_circular = head in claim.right.free and (bool(variables) or name in claim.right.walk())
    return (name, variables) if is_pattern and not is_circular else None


class DefinitionTable:
    def __init__(self, theorems: Sequence[Theorem]) -> None:
        by_name: dict[t.Term, tuple[Theorem, t.Term, list[t.Symbol]]] = {}
        for theorem in theorems:
            if match := match_definition(theorem.claim):
                by_name.setdefault(match[0], (theorem, *match))
        self.entries = list(by_name.values())
        self.heads = {name.head if isinstance(name, t.Apply) else name for _, name, _ in self.entries}

    def _find_equation(self, term: t.Node) -> Theorem | None:
        for theorem, name, variables in self.entries:
            values: dict[t.Symbol, t.Term] = {}
            if unify(name, term, variables, values):
                with suppress(*RECOVERABLE_ERRORS):
                    for var in variables:
                        theorem = kernel.specialise(theorem, values[var])
                    return theorem
        return None

    def get_unfoldings(self, claim: t.Statement) -> list[tuple[t.Statement, list[Theorem]]]:
        """Return the successive unfoldings of `claim`, each with the equations that produce it."""
        unfoldings = []
        for _ in range(MAX_UNFOLD_DEPTH):
            used: list[Theorem] = []
            try:
                unfolded = self._unfold_once(claim, used, {})
                kernel.rewrite(kernel.assume(claim), unfolded, *used)
            except RECOVERABLE_ERRORS:
                break
            if unfolded is claim:
                break
            unfoldings.append((claim := unfolded, used))
        return unfoldings

    def _unfold_once(self, node: Any, used: list[Theorem], cache: dict[t.Node, t.Node]) -> Any:
        if node.free.isdisjoint(self.heads) or isinstance(node, t.Independent | t.SameLaw | t.Range):
            return node
        if node not in cache:
            equation = self._find_equation(node) if isinstance(node, t.Symbol | t.Apply) else None
            if equation is not None:
                assert isinstance(equation.claim, t.Relation)
                used.append(equation)
                cache[node] = equation.claim.right
            elif not isinstance(node, t.Symbol):
                cache[node] = node.map(lambda child: self._unfold_once(child, used, cache))
        return cache.get(node, node)

    def unfold(self, theorem: Theorem) -> Theorem:
        for claim, used in self.get_unfoldings(theorem.claim):
            theorem = kernel.rewrite(theorem, claim, *used)
        return theorem

    def unfold_term(self, term: t.Term) -> t.Term:
        return get_relation(self.unfold(kernel.derive_reflexivity(term))).left
