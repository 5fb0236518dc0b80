"""SymPy objects as terms and statements. Only the node types listed here are accepted.

Every symbol is read as real. Nothing is evaluated: the conversion is structural.
"""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, NoReturn

import sympy
from sympy import stats
from sympy.core.function import AppliedUndef, UndefinedFunction
from sympy.core.symbol import Str
from sympy.matrices.expressions.matexpr import MatrixElement
from sympy.stats.rv import PSpace, RandomIndexedSymbol, RandomMatrixSymbol, RandomSymbol

from derivations.logic import terms as t
from derivations.logic.sympy_bridge import nodes
from derivations.logic.sympy_bridge.names import to_identifier, to_latex_name
from derivations.logic.sympy_bridge.ranges import convert_limits

MOMENT_CLASSES: dict[Any, Any] = {
    stats.Expectation: t.Expectation,
    stats.Variance: t.Variance,
    stats.Covariance: t.Covariance,
    stats.Probability: t.Probability,
}
UNARY_FUNCTIONS: dict[Any, Callable[[t.Term], t.Term]] = {
    sympy.exp: t.Exp,
    sympy.log: t.Log,
    sympy.Abs: t.Abs,
    sympy.sinh: lambda x: (t.exp(x) - t.exp(-x)) / 2,
    sympy.cosh: lambda x: (t.exp(x) + t.exp(-x)) / 2,
    sympy.tanh: lambda x: (t.exp(x) - t.exp(-x)) / (t.exp(x) + t.exp(-x)),
    sympy.sign: lambda x: t.Indicator(x > 0) - t.Indicator(x < 0),
    sympy.Transpose: t.Transpose,
    sympy.Trace: t.Trace,
    nodes.Trace: t.Trace,
}
RELATION_OPS: dict[Any, Any] = {cls: op for op, cls in nodes.RELATIONS.items()}
DECLARATIONS: list[tuple[dict[str, bool], dict[str, Any]]] = [
    ({}, {}),
    ({"real": True}, {}),
    *[({name: True}, {"sign": op}) for op, name in nodes.SIGN_ASSUMPTIONS.items()],
    *[(facts, {"values": t.Range(first, None)}) for first, facts in nodes.SIZE_ASSUMPTIONS.items()],
]
"""Each supported set of SymPy assumptions, with the corresponding fields of a `Symbol`."""
FIELDS_BY_ASSUMPTIONS = {
    frozenset(sympy.Symbol("x", **facts).assumptions0.items()): fields for facts, fields in DECLARATIONS
}


@stats.rv.is_random.register(nodes.DeclaredSymbol)  # type: ignore[untyped-decorator]
def _is_random_symbol(symbol: nodes.DeclaredSymbol) -> bool:
    # Without this, `stats.Expectation` would treat the symbol as a constant and return its argument.
    return symbol.declaration.random


def _reject(expression: Any, advice: str = "") -> NoReturn:
    message = f"cannot convert the SymPy {type(expression).__name__} {expression}"
    raise t.IllFormedError(f"{message}: {advice or 'the proof language has no such operation'}")


class Importer:
    """Converts one expression. `symbols` are the nodes whose symbols plain SymPy names refer to."""

    def __init__(self, symbols: Iterable[t.Node] = ()) -> None:
        self.known: dict[tuple[str, int], set[t.Symbol]] = {}
        for symbol in (part for node in symbols for part in node.walk() if isinstance(part, t.Symbol)):
            self.known.setdefault((to_identifier(symbol.name), symbol.arity), set()).add(symbol)
        self.scope: dict[Any, t.Symbol] = {}
        self.origins: dict[t.Symbol, Any] = {}

    def convert(self, expression: Any) -> Any:
        convert = self.convert
        match expression:
            case t.Node():
                return expression
            case bool() | sympy.logic.boolalg.BooleanAtom():
                _reject(
                    expression, "SymPy evaluated the relation; write Eq(a, b, evaluate=False), not a == b"
                )
            case int() | Fraction():
                return t.as_term(expression)
            case UndefinedFunction():
                return self._declare_function(expression, 1)
            case sympy.Basic() if expression in self.scope:
                return self.scope[expression]
            case sympy.Rational():
                return t.as_term(Fraction(expression.p, expression.q))
            case sympy.Float():
                _reject(expression, "write an exact number, such as Rational(1, 2)")
            case sympy.core.numbers.Exp1():
                return t.exp(1)
            case RandomSymbol():
                return self._convert_random_symbol(expression)
            case sympy.Symbol() | sympy.Idx() | sympy.IndexedBase() | sympy.Indexed() | sympy.MatrixSymbol():
                return self._convert_name(expression)
            case nodes.Shaped():
                return self._convert_shaped(expression)
            case nodes.DeclaredCall():
                return t.Apply(convert(expression.args[0]), self._convert_all(expression.args[1:]))
            case AppliedUndef():
                return self._convert_call(expression)
            case _ if type(expression) in UNARY_FUNCTIONS and len(expression.args) == 1:
                return UNARY_FUNCTIONS[type(expression)](convert(expression.args[0]))
            case sympy.Add():
                terms = expression.args if expression.is_Matrix else expression.as_ordered_terms()
                return t.Add(tuple(-convert(-x) if x.is_Rational and x < 0 else convert(x) for x in terms))
            case sympy.Mul() | sympy.Pow():
                return self._convert_product(expression)
            case sympy.Max() | sympy.Min():
                extremum: Any = t.Greater if isinstance(expression, sympy.Max) else t.Lesser
                return reduce(extremum, self._convert_all(expression.args))
            case sympy.KroneckerDelta() if len(expression.args) == 2:
                return t.Indicator(t.Eq(*self._convert_all(expression.args)))
            case nodes.Where():
                event, *values = self._convert_all(expression.args)
                indicator = t.Indicator(event)
                return indicator * values[0] + (1 - indicator) * values[1] if values else indicator
            case sympy.Sum() | sympy.Product() | nodes.Maximum():
                return self._convert_reduction(expression, expression.limits)
            case sympy.Derivative() | sympy.Subs() | sympy.Integral() | sympy.Limit():
                return self._convert_calculus(expression)
            case stats.Expectation() | stats.Variance() | stats.Covariance() | stats.Probability():
                moment_class = next(v for k, v in MOMENT_CLASSES.items() if isinstance(expression, k))
                return _build_moment(moment_class, self._convert_all(expression.args))
            case sympy.MatrixExpr() | MatrixElement():
                return self._convert_matrix(expression)
            case sympy.Lambda():
                return self._bind_reals(
                    expression.variables, lambda *over: t.Lambda(over, convert(expression.expr))
                )
            case sympy.logic.boolalg.Boolean():
                return self._convert_statement(expression)
        if not isinstance(expression, sympy.Basic):
            raise t.IllFormedError(
                f"expected a SymPy expression, got {type(expression).__name__} {expression!r}"
            )
        _reject(expression)

    def _convert_all(self, expressions: Iterable[Any]) -> tuple[Any, ...]:
        return tuple(map(self.convert, expressions))

    # Symbols

    def _declare(self, origin: Any, name: str, assumptions: dict[str, bool], **fields: Any) -> t.Symbol:
        """Return the symbol for the SymPy object `origin`, from its `name`, `assumptions` and `fields`."""
        declared = FIELDS_BY_ASSUMPTIONS.get(frozenset((assumptions | {"commutative": True}).items()))
        if declared is None or not assumptions.get("commutative", True):
            _reject(
                origin,
                "the supported assumptions are real, one sign, and integer with positive or nonnegative; "
                'an index is Idx("i", (1, n))',
            )
        symbol = t.Symbol(to_latex_name(name), **declared | fields)
        matches = self.known.get((name, symbol.arity), ()) if not declared and not symbol.random else ()
        if len(matches) > 1:
            _reject(origin, f"{len(matches)} different symbols in `symbols` have this name")
        return self._register(next(iter(matches), symbol), origin)

    def _register(self, symbol: t.Symbol, origin: Any) -> t.Symbol:
        if self.origins.setdefault(symbol, origin) != origin:
            raise t.IllFormedError(f"two different SymPy symbols are both called {symbol.name}")
        return symbol

    def _declare_function(self, function: Any, arity: int, **fields: Any) -> t.Symbol:
        assumptions = {
            name: value for name, value in function.default_assumptions.items() if value is not None
        }
        return self._declare(function, function.name, assumptions, arguments=arity, **fields)

    def _declare_family(self, base: Any, arity: int, **fields: Any) -> t.Symbol:
        if isinstance(base.label, nodes.DeclaredSymbol):
            return self._register(base.label.declaration, base.label)
        return self._declare(base, base.name, base.assumptions0, indices=arity, **fields)

    def _convert_name(self, expression: Any, **fields: Any) -> t.Term:
        match expression:
            case nodes.DeclaredSymbol():
                return self._register(expression.declaration, expression)
            case sympy.Symbol():
                return self._declare(expression, expression.name, expression.assumptions0, **fields)
            case sympy.Idx() if expression.upper is not None:
                values, where = convert_limits(expression.lower, expression.upper, self.convert)
                if not where:
                    return self._declare(expression, expression.name, {}, values=values)
            case sympy.IndexedBase():
                return self._declare_family(expression, len(expression.shape or [1]))
            case sympy.Indexed():
                head = self._declare_family(expression.base, len(expression.indices), **fields)
                return t.Apply(head, self._convert_all(expression.indices))
            case sympy.MatrixSymbol():
                rows, columns = map(self._convert_size, expression.shape)
                return self._declare(expression, expression.name, {}, rows=rows, columns=columns, **fields)
            case AppliedUndef():
                head = self._declare_function(expression.func, len(expression.args), **fields)
                return t.Apply(head, self._convert_all(expression.args))
        _reject(expression, 'an index outside a sum needs a non-empty range, as in Idx("i", (1, n))')

    def _convert_size(self, expression: Any) -> t.Term:
        if not t.is_natural(size := self.convert(expression)):
            _reject(expression, "a size is built from symbols with integer=True, positive=True by + and *")
        return t.as_term(size)

    def _convert_random_symbol(self, expression: Any) -> t.Term:
        is_generic = type(expression.pspace) is PSpace
        fields = {"random": True, "distribution": None if is_generic else sympy.srepr(expression.pspace)}
        if isinstance(expression, RandomMatrixSymbol):
            return self._convert_name(sympy.MatrixSymbol(expression.name, *expression.shape), **fields)
        if isinstance(expression, RandomIndexedSymbol) or is_generic:
            return self._convert_name(expression.symbol, **fields)
        return self._declare(expression, expression.name, {}, **fields)

    def _convert_call(self, call: Any) -> t.Term:
        moment_class: Any = next((cls for cls, name in nodes.MOMENT_NAMES.items() if name == call.name), None)
        if moment_class is None:
            return self._convert_name(call)
        arguments = self._convert_all(call.args)
        if getattr(call.func, "is_lossless", False):
            return _build_moment(moment_class, arguments)
        # A plain export records neither what is random nor whether a condition is an event or its indicator.
        operand_count = len(moment_class.__match_args__) - 1
        if not any(argument.is_random for argument in arguments):
            _reject(call, "no symbol in it is random; pass `symbols` to from_sympy, or use sympy.stats")
        if any(isinstance(condition, t.Indicator) for condition in arguments[operand_count:]):
            _reject(call, "its condition may be an event or an indicator; use to_sympy without plain=True")
        if moment_class is t.Probability and isinstance(arguments[0], t.Indicator):
            arguments = (arguments[0].event, *arguments[1:])
        return _build_moment(moment_class, arguments)

    def _convert_shaped(self, expression: Any) -> t.Term:
        term: t.Term = self.convert(expression.args[0])
        if term.shape != self._convert_all(expression.shape):
            _reject(expression, f"its shape {expression.shape} differs from the declared {term.shape}")
        return term

    # Binders

    def _bind(self, variable: Any, symbol: t.Symbol, build: Callable[[t.Symbol], Any]) -> Any:
        """Return `build(symbol)`, with `symbol` standing for `variable` and renamed if it would capture."""
        if self.origins.get(symbol, variable) != variable:
            symbol = t.make_fresh_symbol(symbol, self.origins)
        outer, self.scope = self.scope, self.scope | {variable: self._register(symbol, variable)}
        result = build(symbol)
        self.scope = outer
        return result

    def _bind_index(self, variable: Any, values: t.Range, build: Callable[[t.Symbol], Any]) -> Any:
        is_declared = isinstance(variable, nodes.DeclaredSymbol)
        name = variable.declaration.name if is_declared else to_latex_name(variable.name)
        return self._bind(variable, t.Symbol(name, False, values), build)

    def _bind_reals(self, variables: Sequence[Any], build: Callable[..., Any]) -> Any:
        if not variables:
            return build()
        first, *others = variables
        if not isinstance(first, sympy.Symbol):
            _reject(first, "a bound variable must be a symbol")
        symbol = t.real(to_latex_name(first.name)) if first.is_Dummy else self.convert(first)
        return self._bind(
            first, symbol, lambda var: self._bind_reals(others, lambda *rest: build(var, *rest))
        )

    def _convert_reduction(self, expression: Any, limits: Sequence[Any]) -> Any:
        if not limits:
            return self.convert(expression.function)
        variable, lower, upper = limits[-1]
        values, bounds = convert_limits(lower, upper, self.convert)

        def build_operator(var: t.Symbol) -> t.Term:
            conditions: list[t.Statement] = [t.Relation(var, op, bound) for op, bound in bounds]
            is_sum = isinstance(expression, sympy.Sum)
            operator: Any = t.Summation if is_sum else t.Product
            operator = t.Maximum if isinstance(expression, nodes.Maximum) else operator
            body = expression.function
            is_filtered = type(body) is nodes.Where and body.args[2] == int(not is_sum)
            if len(limits) == 1 and is_filtered and operator is not t.Maximum:
                event, term = self._convert_all(body.args[:2])
                conditions.append(event)
            else:
                term = self._convert_reduction(expression, limits[:-1])
            where = t.And(tuple(conditions)) if conditions[1:] else next(iter(conditions), None)
            return t.as_term(operator(term, var, where))

        return self._bind_index(variable, values, build_operator)

    def _convert_calculus(self, expression: Any) -> Any:
        convert = self.convert
        match expression:
            case sympy.Derivative():
                term = convert(expression.expr)
                for variable, order in expression.variable_count:
                    if not isinstance(variable, sympy.Symbol):
                        _reject(expression, f"the variable {variable} must be a symbol")
                    term = t.diff(term, convert(variable), convert(order))
                return term
            case sympy.Subs():
                points = self._convert_all(expression.point)
                return self._bind_reals(
                    expression.variables, lambda *over: _evaluate_at(convert(expression.expr), over, points)
                )
            case sympy.Integral():
                return self._convert_integral(expression, expression.limits)
        body, variable, point, direction = expression.args
        if point is sympy.oo or (point == 0 and str(direction) == "+"):
            towards: t.LimitTarget = "zero" if point == 0 else "infinity"
            return self._bind_reals([variable], lambda var: t.Limit(convert(body), var, towards))
        if str(direction) == "+-" or (point.is_infinite and point != -sympy.oo):
            _reject(expression, "a limit must be one-sided")
        origin = t.ZERO if point.is_infinite else convert(point)

        def build_shifted_limit(var: t.Symbol) -> t.Term:
            step = t.make_fresh_symbol(t.real("h"), origin.free | convert(body).free)
            value = -step if point.is_infinite else origin + step if str(direction) == "+" else origin - step
            shifted = t.substitute(convert(body), {var: value})
            return t.Limit(shifted, step, "infinity" if point.is_infinite else "zero")

        if variable.is_integer:
            _reject(expression, f"the integer {variable} can tend only to infinity")
        return self._bind_reals([variable], build_shifted_limit)

    def _convert_integral(self, expression: Any, limits: Sequence[Any]) -> Any:
        if not limits:
            return self.convert(expression.function)
        if len(limits[-1]) != 3:
            _reject(expression, "an integral needs a lower and an upper bound")
        lower, upper = self._convert_all(limits[-1][1:])
        return self._bind_reals(
            limits[-1][:1],
            lambda var: t.Integral(self._convert_integral(expression, limits[:-1]), var, lower, upper),
        )

    # Products, matrices and statements

    def _convert_product(self, expression: Any) -> t.Term:
        numerator: list[t.Term] = []
        denominator: list[t.Term] = []
        is_negated = False
        for factor in expression.args if isinstance(expression, sympy.Mul) else [expression]:
            if factor.is_Rational:
                is_negated ^= factor.p < 0
                numerator += [t.Number(abs(factor.p))] * (abs(factor.p) != 1)
                denominator += [t.Number(factor.q)] * (factor.q != 1)
            elif isinstance(factor, sympy.Pow) and factor.exp.is_Rational and factor.exp < 0:
                denominator.append(self._convert_power(factor.base, -factor.exp))
            elif isinstance(factor, sympy.Pow):
                numerator.append(self._convert_power(factor.base, factor.exp))
            else:
                numerator.append(self.convert(factor))
        term = _multiply(numerator) / _multiply(denominator) if denominator else _multiply(numerator)
        return -term if is_negated else term

    def _convert_power(self, base: Any, exponent: Any) -> t.Term:
        term: t.Term = self.convert(base)
        if exponent == sympy.S.Half:
            return t.Sqrt(term)
        return term if exponent == 1 else t.Pow(term, self.convert(exponent))

    def _convert_matrix(self, expression: Any) -> Any:
        if isinstance(expression, MatrixElement):
            if expression.i.is_negative or expression.j.is_negative:
                _reject(expression, "a matrix index must not be negative")
            matrix = self.convert(expression.parent)
            indices = self._convert_all([expression.i + 1, expression.j + 1])
            return matrix if matrix.is_scalar and indices == t.SCALAR else t.Entry(matrix, *indices)
        rows, columns = map(self._convert_size, expression.shape)
        match expression:
            case sympy.MatPow() if expression.exp.is_Integer and expression.exp != 0:
                base, exponent = self.convert(expression.base), int(expression.exp)
                base = t.Inverse(base) if exponent < 0 else base
                return base if abs(exponent) == 1 else base ** abs(exponent)
            case sympy.Identity():
                return t.Identity(rows)
            case sympy.OneMatrix() | sympy.ZeroMatrix():
                ones = t.Ones(rows) if columns is t.ONE else t.Ones(rows) * t.Ones(columns).T
                return ones if isinstance(expression, sympy.OneMatrix) else 0 * ones
            case sympy.FunctionMatrix():
                row, column = expression.lamda.variables
                entry = expression.lamda.expr.subs(row, row - 1)
                entry = entry.subs(column, 0 if columns is t.ONE else column - 1)

                def build_table(first: t.Symbol) -> Any:
                    if columns is t.ONE:
                        return t.Table(self.convert(entry), (first,))
                    return self._bind_index(
                        column, t.Range(1, columns), lambda var: t.Table(self.convert(entry), (first, var))
                    )

                return self._bind_index(row, t.Range(1, rows), build_table)
        _reject(expression)

    def _convert_statement(self, expression: Any) -> Any:
        match expression:
            case _ if type(expression) in RELATION_OPS:
                left, right = (
                    t.ZERO if isinstance(side, sympy.ZeroMatrix) else self.convert(side)
                    for side in expression.args
                )
                return t.Relation(left, RELATION_OPS[type(expression)], right)
            case sympy.And():
                return t.And(self._convert_all(expression.args))
            case sympy.Implies():
                return t.Implies(*self._convert_all(expression.args))
            case sympy.AppliedPredicate() if expression.function == sympy.Q.invertible:
                return t.Invertible(*self._convert_all(expression.arguments))
            case nodes.Construct():
                name, *fields = expression.args
                return nodes.CONSTRUCT_CLASSES[name.name](*map(self._convert_field, fields))
        _reject(expression)

    def _convert_field(self, field: Any) -> Any:
        if isinstance(field, sympy.Tuple):
            return self._convert_all(field)
        if isinstance(field, Str):
            return {"True": True, "False": False}.get(field.name, field.name)
        return self.convert(field)


def _multiply(factors: Sequence[t.Term]) -> t.Term:
    return t.Mul(tuple(factors)) if len(factors) > 1 else next(iter(factors), t.ONE)


def _build_moment(moment_class: Any, arguments: Sequence[Any]) -> t.Term:
    """Return the moment whose operands, and then conditions, are `arguments`."""
    operand_count = len(moment_class.__match_args__) - 1
    return t.as_term(moment_class(*arguments[:operand_count], tuple(arguments[operand_count:])))


def _evaluate_at(term: t.Term, variables: Sequence[t.Symbol], points: Sequence[t.Term]) -> t.Term:
    if isinstance(term, t.Derivative) and tuple(variables) == (term.var,) and term.at is term.var:
        return t.Derivative(term.body, term.var, points[0], term.order)
    return t.substitute(term, dict(zip(variables, points, strict=True)))
