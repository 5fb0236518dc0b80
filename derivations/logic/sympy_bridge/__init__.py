"""Conversion between terms and SymPy expressions. SymPy is imported by the first conversion, not before."""

from collections.abc import Iterable
from typing import Any

from derivations.logic.terms import Node, convert_if_sympy


def to_sympy(node: Node, *, plain: bool = False) -> Any:
    """Return the term or statement `node` as a SymPy object. `sympy.sympify(node)` does the same.

    The result keeps what is random, the ranges and the shapes, so that `from_sympy` can invert it. Refer to
    one of its symbols by the term: `to_sympy(sigma**2 / K).subs(K, 4)`.

    Args:
        node: The term or statement.
        plain: Use symbols without assumptions, and undefined functions for `E`, `Var`, `Cov` and `Pr`, as a
            theorem's `result` does. Then `subs("K", 4)` works, but the result does not say what is random.
    """
    from derivations.logic.sympy_bridge.export import LosslessExporter, PlainExporter

    node = convert_if_sympy(node)
    return (PlainExporter(node) if plain else LosslessExporter()).translate(node)


def from_sympy(expression: Any, symbols: Iterable[Node] = ()) -> Any:
    """Return the SymPy expression or relation `expression` as a term or statement.

    Args:
        expression: The SymPy object. An unsupported node raises `IllFormedError`, which names it.
        symbols: Terms or statements whose symbols the plain SymPy symbols of the same names stand for.
            Pass `[theorem.statement]` to convert an expression computed from `theorem.result`.
    """
    from derivations.logic.sympy_bridge.importer import Importer

    return Importer(symbols).convert(expression)


Node.converters.update(to_sympy=to_sympy, from_sympy=from_sympy)
