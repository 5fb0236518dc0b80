"""SymPy classes for the terms and statements that SymPy lacks, and the tables shared by both directions."""

from typing import Any

import sympy
from sympy.concrete.expr_with_intlimits import ExprWithIntLimits
from sympy.logic.boolalg import Boolean
from sympy.matrices.expressions.matexpr import MatrixElement

from derivations.logic import terms as t
from derivations.logic.sympy_bridge.names import to_identifier

FUNCTIONS = {
    t.Exp: sympy.exp,
    t.Log: sympy.log,
    t.Sqrt: sympy.sqrt,
    t.Abs: sympy.Abs,
    t.Greater: sympy.Max,
    t.Lesser: sympy.Min,
}
MOMENT_NAMES = {t.Expectation: "E", t.Variance: "Var", t.Covariance: "Cov", t.Probability: "Pr"}
RELATIONS = {"=": sympy.Eq, "!=": sympy.Ne, "<=": sympy.Le, "<": sympy.Lt, ">=": sympy.Ge, ">": sympy.Gt}
SIGN_ASSUMPTIONS: dict[t.RelationOp, str] = {
    ">": "positive",
    ">=": "nonnegative",
    "<": "negative",
    "<=": "nonpositive",
    "!=": "nonzero",
}
SIZE_ASSUMPTIONS = {1: {"integer": True, "positive": True}, 0: {"integer": True, "nonnegative": True}}
"""The assumptions of a SymPy symbol that stands for a size, by the minimum of the size."""
CONSTRUCT_CLASSES: dict[str, Any] = {
    cls.__name__: cls
    for cls in (
        *(t.ForAll, t.Exists, t.Invertible, t.Tends, t.Continuous),
        *(t.Independent, t.SameLaw, t.Each, t.Joint),
    )
}


class DeclaredSymbol(sympy.Symbol):  # type: ignore[misc]
    """A SymPy symbol that stores `declaration`, for a range, randomness or name that SymPy cannot express."""

    declaration: t.Symbol

    def __new__(cls, declaration: t.Symbol) -> Any:
        symbol = sympy.Symbol.__xnew__(cls, to_identifier(declaration.name))
        symbol.declaration = declaration
        return symbol

    def __getnewargs_ex__(self) -> Any:
        return (self.declaration,), {}

    def _hashable_content(self) -> Any:
        return (*super()._hashable_content(), self.declaration.key)

    def sort_key(self, order: Any = None) -> Any:
        return self.class_key(), (2, (self.name, self.declaration.key)), sympy.S.One.sort_key(), sympy.S.One

    def _latex(self, printer: Any) -> str:
        return self.declaration.name


class DeclaredCall(sympy.Function):  # type: ignore[misc]
    """`DeclaredCall(head, *inputs)`: a value of the function `head`, a `DeclaredSymbol`."""

    def _sympystr(self, printer: Any) -> str:
        head, *inputs = map(printer._print, self.args)
        return f"{head}({', '.join(inputs)})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return self._sympystr(printer) + (f"^{{{exp}}}" if exp else "")

    _pythoncode = _numpycode = _mpmathcode = _sympystr


class Construct(Boolean):  # type: ignore[misc]
    """`Construct(class_name, *fields)`: an instance of one of `CONSTRUCT_CLASSES`, with converted fields."""

    @property
    def bound_symbols(self) -> list[Any]:
        names = CONSTRUCT_CLASSES[self.args[0].name].__match_args__
        fields = dict(zip(names, self.args[1:], strict=True))
        return [fields["var"]] if "var" in fields else list(fields.get("over", ()))

    @property
    def free_symbols(self) -> Any:
        return super().free_symbols - set(self.bound_symbols)

    def _eval_subs(self, old: Any, new: Any) -> Any:
        return self if old in self.bound_symbols else None

    def _sympystr(self, printer: Any) -> str:
        return f"{self.args[0]}({', '.join(map(printer._print, self.args[1:]))})"

    def _latex(self, printer: Any) -> str:
        return rf"\operatorname{{{self.args[0]}}}{printer._print(self.args[1:])}"


class _Reduction:
    """Adds Python code generation, which SymPy has for a sum but not for a product or a maximum."""

    reducer: str
    function: Any
    limits: Any

    def _pythoncode(self, printer: Any) -> str:
        loops = " ".join(
            "for {} in range({}, {} + 1)".format(*map(printer._print, limit)) for limit in self.limits[::-1]
        )
        reduce, step = map(printer._module_format, ("functools.reduce", self.reducer))
        return f"{reduce}({step}, ({printer._print(self.function)} {loops}))"

    _numpycode = _mpmathcode = _pythoncode


class Product(_Reduction, sympy.Product):  # type: ignore[misc]
    reducer = "operator.mul"


class Maximum(_Reduction, ExprWithIntLimits):  # type: ignore[misc]
    """`Maximum(body, (j, 1, J))`: the largest value of `body` over a range."""

    reducer = "numpy.maximum"

    def doit(self, **hints: Any) -> Any:
        var, first, last = self.limits[-1]
        if not last.is_Integer:
            return self
        inner = Maximum(self.function, *self.limits[:-1]) if self.limits[:-1] else self.function
        return sympy.Max(*[inner.subs(var, value).doit(**hints) for value in range(first, last + 1)])

    def _latex(self, printer: Any) -> str:
        over = ", ".join(printer._print(limit[0]) for limit in self.limits)
        return rf"\max_{{{over}}} {printer._print(self.function)}"


class Where(sympy.Function):  # type: ignore[misc]
    """`Where(event, value, otherwise)`. A `Sum` would pull a `Piecewise` out of an E, or of an inner sum."""

    @classmethod
    def eval(cls, event: Any, value: Any = 1, otherwise: Any = 0) -> Any:
        return {sympy.true: value, sympy.false: otherwise}.get(event)

    def _print_arguments(self, printer: Any) -> list[str]:
        return [*map(printer._print, self.args), "1", "0"][:3]

    def _pythoncode(self, printer: Any) -> str:
        return "({1} if {0} else {2})".format(*self._print_arguments(printer))

    def _numpycode(self, printer: Any) -> str:
        return f"{printer._module_format('numpy.where')}({', '.join(self._print_arguments(printer))})"

    _mpmathcode = _pythoncode


class Indicator(Where):
    """`Indicator(event)`: 1 where it holds, and 0 elsewhere."""


class Shaped(sympy.MatrixExpr):  # type: ignore[misc]
    """`Shaped(value, rows, columns)`: an undefined function, family member or sum whose value is a matrix."""

    @property
    def shape(self) -> Any:
        return self.args[1:]

    def _entry(self, row: Any, column: Any, **_: Any) -> Any:
        return MatrixElement(self, row, column)

    def doit(self, **_: Any) -> Any:
        return self

    def _sympystr(self, printer: Any) -> str:
        return str(printer._print(self.args[0]))

    _latex = _pythoncode = _numpycode = _mpmathcode = _sympystr


class Identity(sympy.Identity):  # type: ignore[misc]
    """An identity matrix that prints as NumPy code even when its size is symbolic."""

    def _numpycode(self, printer: Any) -> str:
        return f"{printer._module_format('numpy.eye')}({printer._print(self.rows)})"


class Trace(sympy.Trace):  # type: ignore[misc]
    """A trace that prints as NumPy code."""

    def _numpycode(self, printer: Any) -> str:
        return f"{printer._module_format('numpy.trace')}({printer._print(self.arg)})"


class Table(sympy.FunctionMatrix):  # type: ignore[misc]
    """A `FunctionMatrix` whose NumPy code passes integer indices, not floats, to the entry function."""

    def _numpycode(self, printer: Any) -> str:
        row, column, rows, columns, entry = map(
            printer._print, (*self.lamda.variables, *self.shape, self.lamda.expr)
        )
        entries = f"[[{entry} for {column} in range({columns})] for {row} in range({rows})]"
        return f"{printer._module_format('numpy.array')}({entries})"
