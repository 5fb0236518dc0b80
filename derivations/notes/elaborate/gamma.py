"""The gamma function, reduced by Γ(x + 1) = x Γ(x), and the functions that are defined from it."""

from collections import defaultdict
from fractions import Fraction
from math import factorial, floor

from derivations.logic import terms as t
from derivations.logic.printing.latex_printer import INDEX_PLACEHOLDER
from derivations.logic.terms import Node, Statement, Term, get_head_symbol
from derivations.notes.elaborate.expressions import multiply_terms
from derivations.notes.symbols import build_uninterpreted

MAX_SHIFT, MAX_FACTORIAL = 12, 1000

type Residue = tuple[frozenset[tuple[Term, Fraction]], Fraction]
"""A linear combination of terms, and the fractional part of the constant that is added to it."""


def build_gamma(argument: Term) -> Term:
    return build_uninterpreted(rf"\Gamma({INDEX_PLACEHOLDER})\vphantom{{Euler}}", [argument])


def build_factorial(argument: Term) -> Term:
    is_atom = isinstance(argument, t.Symbol | t.Apply | t.Number)
    return build_uninterpreted(f"{INDEX_PLACEHOLDER}!" if is_atom else f"({INDEX_PLACEHOLDER})!", [argument])


def build_binomial(total: Term, chosen: Term) -> Term:
    return build_uninterpreted(rf"\binom{INDEX_PLACEHOLDER}{INDEX_PLACEHOLDER}", [total, chosen])


def require_positive(value: Term, quantity: Term, *, is_strict: bool = True) -> Term:
    """Return `value` with the side condition `quantity` > 0, or ≥ 0 if not `is_strict`."""
    return value + t.ZERO * (t.Log(quantity) if is_strict else t.Sqrt(quantity))


_HEADS = {
    get_head_symbol(term).name: offset
    for term, offset in (
        (build_gamma(t.ONE), 0),
        (build_factorial(t.ONE), 1),
        (build_factorial(t.Neg(t.ONE)), 1),
    )
}
_BINOMIAL = get_head_symbol(build_binomial(t.ONE, t.ONE)).name


def expand_binomial(node: Node) -> Term | None:
    if not (isinstance(node, t.Apply) and node.head.name == _BINOMIAL):
        return None
    total, chosen = node.inputs
    return build_factorial(total) / (build_factorial(chosen) * build_factorial(total - chosen))


def _split_argument(node: Node) -> tuple[Residue, int] | None:
    """Return the residue and the integer whose sum is x, if `node` is Γ(x) or (x − 1)!."""
    if not (isinstance(node, t.Apply) and node.head.name in _HEADS):
        return None
    coefficients: dict[Term, Fraction] = defaultdict(Fraction)

    def add_term(term: Term, scale: Fraction) -> None:
        match term:
            case t.Number(value):
                coefficients[t.ONE] += scale * value
            case t.Add(terms):
                for part in terms:
                    add_term(part, scale)
            case t.Neg(body):
                add_term(body, -scale)
            case t.Mul((t.Number(value), body)):
                add_term(body, scale * value)
            case t.Div(body, t.Number(value)) if value:
                add_term(body, scale / value)
            case _:
                coefficients[term] += scale

    add_term(node.inputs[0], Fraction(1))
    constant = coefficients.pop(t.ONE, Fraction(0)) + _HEADS[node.head.name]
    return (frozenset(item for item in coefficients.items() if item[1]), constant % 1), floor(constant)


def _join_argument(residue: Residue, shift: int) -> Term:
    items = sorted(residue[0], key=lambda item: (item[1] < 0, item[0].key))
    items += [(t.ONE, residue[1] + shift)] if residue[1] + shift or not items else []
    parts = []
    for term, scale in items:
        size = t.as_term(abs(scale))
        part = size if term is t.ONE else term if size is t.ONE else size * term
        parts.append(t.Neg(part) if scale < 0 else part)
    return t.Add(tuple(parts)) if parts[1:] else parts[0]


class GammaReducer:
    """Writes each Γ(x + k) in terms of the least such argument in `claim`, which must be positive."""

    def __init__(self, claim: Statement) -> None:
        self.least: dict[Residue, int] = {}
        for residue, shift in filter(None, map(_split_argument, claim.walk())):
            self.least[residue] = min(shift, self.least.get(residue, shift))
        self.claim = claim

    def reduce_gamma(self, node: Node, statement: Statement) -> tuple[Term, Term | None] | None:
        """Return the value of `node`, a part of `statement`, and any argument that must be positive."""
        if (split := _split_argument(node)) is None:
            return None
        residue, shift = split
        if not residue[0] and not residue[1] and 0 < shift <= MAX_FACTORIAL:
            return t.Number(factorial(shift - 1)), None
        least = self.least.get(residue, shift)
        # The side conditions of the claim do not cover a variable that a hypothesis binds.
        is_covered = statement is self.claim or (
            residue in self.least
            and node.free <= statement.free - _get_bound(statement) - _get_bound(self.claim)
        )
        if not is_covered or not 0 <= shift - least <= MAX_SHIFT:
            return build_gamma(_join_argument(residue, shift)), None
        base = _join_argument(residue, least)
        factors = [_join_argument(residue, k) for k in reversed(range(least, shift))]
        return multiply_terms([*factors, build_gamma(base)]), base


def _get_bound(statement: Statement) -> set[t.Symbol]:
    return {symbol for node in statement.walk() for symbol in node.bound}
