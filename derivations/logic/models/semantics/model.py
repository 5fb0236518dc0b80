"""A finite model: an exact value for every symbol."""

from abc import ABC, abstractmethod
from copy import copy
from itertools import combinations_with_replacement
from math import prod
from typing import Any, Self

from derivations.logic import terms as t
from derivations.logic.models.semantics.evaluation import evaluate, evaluate_shape
from derivations.logic.models.semantics.example import ExampleError, SymbolFormula
from derivations.logic.models.semantics.interpretation import Component, Inputs, ModelCell, Scope, Truth
from derivations.logic.models.semantics.problem import ModelProblem
from derivations.logic.models.semantics.truth import decide_statement, run_with_budget
from derivations.logic.models.values import matrices, scalars
from derivations.logic.models.values import random_variables as rv
from derivations.logic.models.values.errors import UndecidableError, UndefinedError
from derivations.logic.models.values.matrices import Value, get_entries
from derivations.logic.models.values.scalars import (
    ONE,
    ZERO,
    Scalar,
    concretize,
    is_rational,
    reciprocal,
    sign,
)


class Model(ABC):
    """Evaluates a symbol by its formula in `problem` if it has one, and otherwise from `cells`.

    A missing cell is drawn on first use, so every symbol has a value. The abstract methods make these
    choices. They may return any value of the right type, but always the same one for the same arguments.
    """

    def __init__(self, problem: ModelProblem) -> None:
        self.problem = problem
        self.cells: dict[ModelCell, Scalar] = {}
        self.memo: dict[Any, Any] = {}
        self.intern = rv.NumberInterner()
        self.reads: dict[tuple[t.Symbol, Inputs], Value] | None = None
        self.constants: dict[t.Symbol, Scalar] = {}
        """The value of each symbol that is constant. It overrides `cells`."""
        self.sampled_clauses: tuple[t.Statement, ...] = ()
        """The hypotheses that were only sampled. All others hold exactly."""

    @abstractmethod
    def get_cell(self, cell: ModelCell, scope: Scope) -> Scalar: ...

    @abstractmethod
    def draw_random(self, component: Component, arguments: Inputs, scope: Scope) -> Scalar: ...

    @abstractmethod
    def get_knots(self, function: t.Symbol) -> tuple[Scalar, ...]: ...

    @abstractmethod
    def get_degree(self, function: t.Symbol, arity: int) -> int: ...

    def get_value(self, term: t.Term) -> Value:
        """Return the exact value of `term`, or raise `EvaluationError`."""
        return run_with_budget(lambda: evaluate(term, self, {}))

    def get_truth(self, statement: t.Statement) -> Truth:
        return decide_statement(statement, self)[0]

    def copy_with_constant(self, symbol: t.Symbol, value: Scalar) -> Self:
        """Return an unverified copy in which every entry of `symbol` is `value`."""
        other, changed = copy(self), self.problem.find_dependents(symbol)
        other.constants, other.memo = self.constants | {symbol: value}, {}
        for key, cached in self.memo.items():
            if changed.isdisjoint((key[0] if isinstance(key, tuple) else key).free):
                other.memo[key] = cached
        return other

    def lookup_symbol(self, symbol: t.Symbol, inputs: Inputs) -> Value:
        """Return the value of the free `symbol` at the non-random `inputs`."""
        value = self.memo.get((symbol, inputs))
        if value is None:
            match = self._find_formula(symbol, inputs)
            value = self._apply_formula(*match) if match else self.draw_value(symbol, inputs, {})
            self.memo[symbol, inputs] = value
            if self.reads is not None:
                self.reads[symbol, inputs] = value
        return value

    def is_defined(self, symbol: t.Symbol, inputs: Inputs) -> bool:
        """Whether a hypothesis defines the value of `symbol` at `inputs`."""
        match = self._find_formula(symbol, inputs)
        return match is not None and match[0] in self.problem.definitions

    def _find_formula(self, symbol: t.Symbol, inputs: Inputs) -> tuple[SymbolFormula, Scope] | None:
        for formula in self.problem.formulas.get(symbol, ()):
            if (scope := self._match_inputs(formula, inputs)) is not None:
                return formula, scope
        return None

    def _match_inputs(self, formula: SymbolFormula, inputs: Inputs) -> Scope | None:
        scope: Scope = {}
        for pattern, value in zip(formula.inputs, inputs, strict=True):
            if not (isinstance(pattern, t.Symbol) and pattern in formula.over):
                if any(map(sign, get_entries(matrices.subtract(value, evaluate(pattern, self, {}))))):
                    return None
            elif pattern.values is None or self._is_in_range(pattern.values, value):
                scope[pattern] = value
            else:
                return None
        return scope if formula.where is None or evaluate(formula.where, self, scope) else None

    def _is_in_range(self, values: t.Range, number: Scalar) -> bool:
        number = concretize(number)
        if not is_rational(number):
            raise UndecidableError("an index is not a concrete integer")
        is_above = scalars.is_integer(number) and number >= values.first
        return bool(is_above and (values.last is None or number <= evaluate(values.last, self, {})))

    def _apply_formula(self, formula: SymbolFormula, scope: Scope) -> Value:
        def evaluate_body(body: Any) -> Value:
            if isinstance(body, list):
                return matrices.build_matrix(map(evaluate_body, row) for row in body)
            return evaluate(body, self, scope) if isinstance(body, t.Term) else body

        head = formula.head
        value = matrices.map_entries(scalars.check_magnitude, evaluate_body(formula.body))
        if formula.multiplier is not None:
            multiplier = evaluate(formula.multiplier, self, scope)
            if formula.multiplier.is_scalar:
                value = matrices.multiply(value, reciprocal(multiplier))
            else:
                value = matrices.solve(multiplier, value)
        if not head.is_scalar or type(value) is matrices.Matrix:
            height, width = evaluate_shape(head, self, {})
            if isinstance(formula.body, t.Term) and value == 0:
                return matrices.tabulate(height, width, lambda r, c: ZERO)
            if (len(rows := matrices.get_rows(value)), len(rows[0])) != (height, width):
                raise ExampleError(f"{head.name} is {height} × {width}, not {len(rows)} × {len(rows[0])}")
        if head.values and not all(self._is_in_range(head.values, x) for x in rv.flatten_values(value)):
            raise UndefinedError(f"{head.name} is outside its range")
        return value

    def draw_value(self, symbol: t.Symbol, inputs: Inputs, scope: Scope, variant: int = 0) -> Value:
        """Return the value of `symbol` at `inputs` from `cells`. Each `variant` is a separate draw."""
        indices = self.make_table_key(inputs[: symbol.indices])
        arguments = tuple([x for value in inputs[symbol.indices :] for x in get_entries(value)])

        def draw_entry(row: int, column: int) -> Scalar:
            component = Component(symbol, indices, (row, column), variant)
            if symbol in self.constants and not variant:
                return self.constants[symbol]
            if symbol.random:
                return self.draw_random(component, arguments, scope)
            return self.evaluate_component(component, arguments, (), scope)

        return matrices.tabulate(*evaluate_shape(symbol, self, scope), draw_entry)

    def make_table_key(self, inputs: Inputs) -> Inputs:
        """Return the entries of `inputs` as canonical numbers, for use as a dictionary key."""
        numbers = [concretize(x) for value in inputs for x in get_entries(value)]
        if any(scalars.get_level(x) > 0 for x in numbers):
            raise UndecidableError("a tabulated function is applied to a symbolic variable")
        return tuple(map(self.intern, numbers))

    def evaluate_component(self, component: Component, point: Inputs, outcome: Inputs, scope: Scope) -> Value:
        if not point or component.symbol not in self.problem.polynomial_symbols:
            return self.get_cell(ModelCell(component, (*outcome, *self.make_table_key(point))), scope)
        piece = sum(sign(point[0] - knot) >= 0 for knot in self.get_knots(component.symbol))
        terms = self.get_piece_terms(component, len(point), piece, outcome, scope)
        return sum((c * prod([point[k] for k in monomial], start=ONE) for c, monomial in terms), ZERO)

    def get_piece_terms(
        self, component: Component, arity: int, piece: int, outcome: Inputs, scope: Scope
    ) -> list[tuple[Scalar, tuple[int, ...]]]:
        """Return (coefficient, argument indices) for each monomial of polynomial `piece` of `component`."""
        degrees = range(self.get_degree(component.symbol, arity) + 1)
        monomials = (m for degree in degrees for m in combinations_with_replacement(range(arity), degree))
        prefix = (*outcome, "piece", piece)
        return [(self.get_cell(ModelCell(component, (*prefix, *m)), scope), m) for m in monomials]
