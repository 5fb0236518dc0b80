"""Conversion of normal forms to conventional notation, for error messages."""

from contextlib import suppress
from itertools import chain, count
from typing import Any

from derivations.logic import terms as t
from derivations.logic.kernel.normal import normalize
from derivations.logic.kernel.normal.polynomials import (
    Poly,
    clear_denominators,
    monomial_to_term,
    poly_to_term,
)
from derivations.logic.search.errors import RECOVERABLE_ERRORS


def simplify_for_display[N: t.Node](node: N) -> N:
    """Return `node` as a single fraction if it is a term, with its internal variables renamed to letters."""
    simplified: Any = node
    if isinstance(node, t.Term):
        with suppress(*RECOVERABLE_ERRORS):
            simplified = _to_fraction(normalize(node))
    used_names = {symbol.name for symbol in simplified.walk() if isinstance(symbol, t.Symbol)}
    internal = sorted((s for s in simplified.free if s.name[0] in "#%?"), key=lambda symbol: symbol.key)
    result: N = _rename_bound(
        t.substitute(simplified, {s: _assign_letter(s, used_names) for s in internal}), used_names
    )
    return result


def _to_fraction(poly: Poly) -> t.Term:
    numerator, factor = clear_denominators(poly)
    if not factor or any(isinstance(base, t.Exp) for base, _ in factor):
        return poly_to_term(poly)
    return poly_to_term(numerator) / monomial_to_term(tuple((base, -exponent) for base, exponent in factor))


def _assign_letter(symbol: t.Symbol, used_names: set[str]) -> t.Symbol:
    letters = "ijklrs" if symbol.values else "tsuvw"
    name = next(n for n in chain(letters, (letters[0] + "'" * k for k in count(1))) if n not in used_names)
    used_names.add(name)
    return t.rename_symbol(symbol, name)


def _rename_bound(node: Any, used_names: set[str]) -> Any:
    if isinstance(node, t.Symbol):
        return node
    used_names = set(used_names)
    names = {var: _assign_letter(var, used_names) for var in node.bound if var.name[0] in "#%?"}
    return node.map(lambda child: _rename_bound(t.substitute(child, names), used_names))
