"""Terms and statements as SymPy objects. No verdict rests on this module.

A family is an `IndexedBase` that counts from 1, as its sums do; a matrix counts from 0.
"""

from abc import ABC, abstractmethod
from contextlib import suppress
from functools import cache
from typing import Any

import sympy
from sympy.core.symbol import Str
from sympy.matrices.expressions.matexpr import MatrixElement

from derivations.logic import terms as t
from derivations.logic.sympy_bridge.names import to_identifier
from derivations.logic.sympy_bridge.nodes import (
    CONSTRUCT_CLASSES,
    FUNCTIONS,
    MOMENT_NAMES,
    RELATIONS,
    SIGN_ASSUMPTIONS,
    SIZE_ASSUMPTIONS,
    Construct,
    DeclaredCall,
    DeclaredSymbol,
    Identity,
    Indicator,
    Maximum,
    Product,
    Shaped,
    Table,
    Trace,
    Where,
)


def get_sides(statement: t.Statement) -> tuple[t.Term, t.Term] | None:
    """Return the two sides of the conclusion of `statement`, or None if it is not a relation or a limit."""
    match statement:
        case t.Relation(left, _, right) | t.Tends(left, _, _, right):
            return left, right
        case t.ForAll(_, inner) | t.Implies(_, inner):
            return get_sides(inner)
    return None


class Exporter(ABC):
    """Translates everything but symbols and moments, which a subclass chooses how to represent."""

    evaluates_functions = True

    @abstractmethod
    def _translate_symbol(self, symbol: t.Symbol) -> Any: ...

    @abstractmethod
    def _translate_moment(self, moment: t.MomentOperator) -> Any: ...

    def translate(self, node: t.Node) -> Any:
        value = self._translate_node(node)
        if isinstance(node, t.Symbol) and node.arity:
            return value
        if isinstance(node, t.Term) and node.is_scalar and value.is_Matrix:
            return MatrixElement(value, 0, 0)
        if isinstance(node, t.Term) and not node.is_scalar and not isinstance(value, sympy.MatrixExpr):
            return Shaped(value, *map(self.translate, node.shape))
        return value

    def _translate_node(self, node: t.Node) -> Any:
        translate = self.translate
        match node:
            case t.Number(value):
                return sympy.Rational(value.numerator, value.denominator)
            case t.Symbol():
                return self._translate_symbol(node)
            case t.Apply(head, inputs):
                return _apply(self._translate_symbol(head), tuple(map(translate, inputs)))
            case t.Add(terms) if node.is_scalar:
                return sympy.Add(*map(translate, terms))
            case t.Add(terms):
                return sympy.MatAdd(*[translate(term) for term in terms if not term.is_scalar])
            case t.Neg(body):
                return _multiply(sympy.S.NegativeOne, translate(body))
            case t.Mul((only,)):
                return translate(only)
            case t.Mul(factors):
                return _multiply(translate(t.Mul(factors[:-1])), translate(factors[-1]))
            case t.Div(numerator, denominator):
                return _multiply(1 / translate(denominator), translate(numerator))
            case t.Pow(t.Norm(body), t.TWO):
                return self._translate_squared_norm(body)
            case t.Pow(base, exponent):
                return (sympy.Pow if base.is_scalar else sympy.MatPow)(translate(base), translate(exponent))
            case t.Norm(body):
                return sympy.sqrt(self._translate_squared_norm(body))
            case t.Transpose(body) | t.Trace(body) if body.is_scalar:
                return translate(body)
            case t.Transpose(body):
                return sympy.Transpose(translate(body))
            case t.Trace(body):
                return Trace(translate(body))
            case t.Inverse(body):
                return 1 / translate(body) if body.is_scalar else sympy.Inverse(translate(body))
            case t.Identity(size):
                return Identity(translate(size))
            case t.Ones(size):
                return sympy.OneMatrix(translate(size), 1)
            case t.Entry(matrix, _, _) if matrix.is_scalar:
                return translate(matrix)
            case t.Entry(matrix, row, column):
                return _get_element(translate(matrix), translate(row) - 1, translate(column) - 1)
            case t.Table(body, over):
                zero_based = translate(t.substitute(body, {var: var + 1 for var in over}))
                indices = (*map(translate, over), sympy.Dummy())[:2]
                return Table(*map(translate, node.shape), sympy.Lambda(indices, zero_based))
            case t.Indicator(event):
                return Indicator(translate(event))
            case t.IndexedOperator():
                return self._translate_indexed(node)
            case t.MomentOperator():
                return self._translate_moment(node)
            case t.Derivative(body, var, at, order):
                derivative = sympy.Derivative(translate(body), (translate(var), translate(order)))
                return derivative if at is var else sympy.Subs(derivative, translate(var), translate(at))
            case t.Integral(body, var, lower, upper):
                return sympy.Integral(translate(body), (translate(var), translate(lower), translate(upper)))
            case t.Limit(body, var, towards):
                return sympy.Limit(translate(body), translate(var), sympy.oo if towards == "infinity" else 0)
            case t.Lambda(over, body):
                return sympy.Lambda(tuple(map(translate, over)), translate(body))
            case t.Relation(left, op, right):
                sides = [
                    sympy.ZeroMatrix(*map(translate, other.shape))
                    if side.is_scalar and not other.is_scalar
                    else translate(side)
                    for side, other in ((left, right), (right, left))
                ]
                return RELATIONS[op](*sides, evaluate=False)
            case t.And() | t.Implies():
                connective = sympy.And if isinstance(node, t.And) else sympy.Implies
                return connective(*map(translate, node.children), evaluate=False)
            case _ if type(node).__name__ in CONSTRUCT_CLASSES:
                return Construct(*map(self._translate_field, (type(node).__name__, *node.fields)))
        return FUNCTIONS[type(node)](*map(translate, node.children), evaluate=self.evaluates_functions)

    def _translate_field(self, field: object) -> Any:
        if isinstance(field, tuple):
            return sympy.Tuple(*map(self.translate, field))
        return self.translate(field) if isinstance(field, t.Node) else Str(str(field))

    def _build_symbol(self, symbol: t.Symbol, name: str, **assumptions: bool) -> Any:
        if symbol.arity:
            return (sympy.Function if symbol.arguments else sympy.IndexedBase)(name, **assumptions)
        if symbol.is_scalar:
            return sympy.Symbol(name, **assumptions)
        return sympy.MatrixSymbol(name, *map(self.translate, symbol.shape))

    def _translate_squared_norm(self, body: t.Term) -> Any:
        return self.translate(body**2 if body.is_scalar else t.Trace(t.Mul((body.T, body))))

    def _translate_indexed(self, node: t.IndexedOperator) -> Any:
        assert node.var.values is not None and node.var.values.last is not None
        limits = (self.translate(node.var), node.var.values.first, self.translate(node.var.values.last))
        body = self.translate(node.body)
        if isinstance(node, t.Maximum):
            return Maximum(body, limits)
        if node.where is not None and node.is_scalar:
            neutral = int(isinstance(node, t.Product))
            body = Where(self.translate(node.where), body, neutral)
        elif node.where is not None:
            body = _multiply(self.translate(t.Indicator(node.where)), body)
        return (Product if isinstance(node, t.Product) else sympy.Sum)(body, limits)


def _get_element(matrix: Any, row: Any, column: Any) -> Any:
    """Return the entry of `matrix` at the 0-based `row` and `column`, or 0 if they are out of range."""
    is_outside = row.is_negative or column.is_negative or not matrix.valid_index(row, column)
    return sympy.S.Zero if is_outside else MatrixElement(matrix, row, column)


def _multiply(left: Any, right: Any) -> Any:
    """Return `left` times `right`, unevaluated for matrices: `*` would cancel inverses that may not exist."""
    if not isinstance(left, sympy.MatrixExpr) and not isinstance(right, sympy.MatrixExpr):
        return left * right
    return sympy.MatMul(*sympy.MatMul.make_args(left), *sympy.MatMul.make_args(right))


class PlainExporter(Exporter):
    """Symbols have no assumptions and plain names: `K`, `sigma`, `f_hat`, `x_0`, `lam`.

    `E`, `Var`, `Cov` and `Pr` are undefined functions, whose further arguments are what is conditioned on.
    """

    def __init__(self, root: t.Node) -> None:
        # Colliding identifiers get trailing underscores. Free symbols are named first.
        symbols = [node for node in root.walk() if isinstance(node, t.Symbol)]
        self.names: dict[t.Symbol, str] = {}
        for symbol in sorted(symbols, key=lambda symbol: symbol not in root.free):
            name = to_identifier(symbol.name)
            while name in self.names.values() or name in MOMENT_NAMES.values():
                name += "_"
            self.names[symbol] = name

    def _translate_symbol(self, symbol: t.Symbol) -> Any:
        return self._build_symbol(symbol, self.names[symbol])

    def _translate_moment(self, moment: t.MomentOperator) -> Any:
        arguments: list[Any] = []
        for child in moment.children:
            if isinstance(child, t.Joint):
                arguments.append(sympy.Function("Joint")(*map(self.translate, child.members)))
            else:
                arguments.append(
                    self.translate(t.Indicator(child) if isinstance(child, t.Statement) else child)
                )
        return sympy.Function(MOMENT_NAMES[type(moment)])(*arguments)


class LosslessExporter(Exporter):
    """A symbol is SymPy's own if `Importer` reads that back unchanged, and otherwise a `DeclaredSymbol`."""

    evaluates_functions = False  # Rewriting exp(log(x)) as x would drop the condition x > 0.

    def _translate_symbol(self, symbol: t.Symbol) -> Any:
        return _export_symbol(symbol)

    def _translate_moment(self, moment: t.MomentOperator) -> Any:
        from derivations.logic.sympy_bridge.importer import MOMENT_CLASSES

        arguments = list(map(self.translate, moment.children))
        is_scalar = all(not isinstance(child, t.Term) or child.is_scalar for child in moment.children)
        if is_scalar and not moment.given:
            native = next(cls for cls, own in MOMENT_CLASSES.items() if own is type(moment))(*arguments)
            # `sympy.stats` drops the expectation of what it takes for a constant, such as a[random_index].
            if native is not arguments[0]:
                return native
        return sympy.Function(MOMENT_NAMES[type(moment)], is_lossless=True)(*arguments)


@cache
def _export_symbol(symbol: t.Symbol) -> Any:
    # Importing `sympy.stats` is slow, and a plain export does not need it.
    from sympy.stats.rv import RandomSymbol

    from derivations.logic.sympy_bridge.importer import Importer

    facts = {SIGN_ASSUMPTIONS[symbol.sign]: True} if symbol.sign else {}
    facts = SIZE_ASSUMPTIONS.get(symbol.values.first, {}) if symbol.values else facts
    native = LosslessExporter()._build_symbol(symbol, to_identifier(symbol.name), **facts)
    native = RandomSymbol(native) if symbol.random and isinstance(native, sympy.Symbol) else native
    zeros = (0,) * symbol.arity
    with suppress(t.IllFormedError):
        if Importer().convert(_apply(native, zeros)) is (symbol(*zeros) if zeros else symbol):
            return native
    declared = DeclaredSymbol(symbol)
    return sympy.IndexedBase(declared) if symbol.indices and not symbol.arguments else declared


def _apply(head: Any, inputs: tuple[Any, ...]) -> Any:
    if not inputs:
        return head
    if isinstance(head, sympy.IndexedBase):
        return head[inputs]
    return DeclaredCall(head, *inputs) if isinstance(head, DeclaredSymbol) else head(*inputs)
