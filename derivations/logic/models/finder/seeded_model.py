"""Deterministic choice of a model's sizes, cell values and polynomial pieces."""

from derivations.logic import terms as t
from derivations.logic.models.finder.schedule import BINARY, DISTINCT, SIMPLE_STAGES, AttemptPlan
from derivations.logic.models.finder.solver import ConstraintSolver
from derivations.logic.models.semantics.evaluation import evaluate_integer
from derivations.logic.models.semantics.interpretation import ModelCell, Scope
from derivations.logic.models.semantics.model import Model
from derivations.logic.models.semantics.problem import ModelProblem, is_size
from derivations.logic.models.values.errors import budget
from derivations.logic.models.values.scalars import ONE, Scalar

KNOTS = (0, 1)
"""The possible breakpoints of a piecewise polynomial."""


class SeededModel(Model):
    """A model whose missing cells are drawn according to `plan`, or are unknowns while `solver` is set."""

    def __init__(self, problem: ModelProblem, plan: AttemptPlan) -> None:
        super().__init__(problem)
        self.plan = plan
        self.solver: ConstraintSolver | None = None

    def get_knots(self, function: t.Symbol) -> tuple[Scalar, ...]:
        may_jump = (self.problem.allow_jumps and self.plan.stage not in SIMPLE_STAGES) or function.values
        return KNOTS[: self.plan.choose_option(range(3), function.name, "knots")] if may_jump else ()

    def get_degree(self, function: t.Symbol, arity: int) -> int:
        degree = 0 if function.values else min(self.plan.size, 3 if arity == 1 else 2)
        if self.get_knots(function):
            return self.plan.choose_option(range(degree + 1), function.name, "degree")
        return degree

    def get_cell(self, cell: ModelCell, scope: Scope) -> Scalar:
        value = self.cells.get(cell)
        if value is None:
            budget.spend(8)
            symbol = cell.component.symbol
            if symbol.values and is_size(symbol):
                value = self._choose_size(symbol, symbol.values.first)
            elif self.solver and (self.plan.attempt or symbol not in self.problem.indirect_symbols):
                return self.solver.get_unknown(cell, self._list_choices(cell, scope))
            else:
                labels = cell.component.seed_label, [x if isinstance(x, str) else float(x) for x in cell.key]
                value = self.plan.choose_option(self._list_choices(cell, scope), *labels)
            if not scope:
                self.cells[cell] = value
        return value

    def _choose_size(self, size: t.Symbol, minimum: int) -> Scalar:
        maximum, order = self.plan.size, self.problem.sizes
        if maximum == 1 and self.plan.coupling == "identical":
            return minimum
        if size not in order or self.plan.size_order == "equal":
            return max(maximum, minimum)
        rank = (order if self.plan.size_order == "descending" else order[::-1]).index(size)
        offset = self.plan.choose_option([(0,), (1, 1, 2), (0, 1, 2)][min(rank, 2)], size.name)
        return max(maximum - offset, minimum, 1 if maximum < 4 else 2)

    def _list_choices(self, cell: ModelCell, scope: Scope) -> tuple[Scalar, ...]:
        """Return the numbers from which the value of `cell` is drawn."""
        plan, (symbol, indices, (row, column), _) = self.plan, cell.component
        if symbol.values:
            first, last = symbol.values.first, symbol.values.last
            end = first + plan.size if last is None else evaluate_integer(last, self, scope)
            budget.spend(end - first)
            return tuple(range(first, end + 1))
        if symbol.random and plan.uses_fair_signs and cell.key and type(outcome := cell.key[0]) is int:
            return (-ONE if outcome.bit_count() % 2 else ONE,)
        if plan.numbers is DISTINCT and plan.uses_fair_signs and not (symbol.random or symbol.arguments):
            # Adjacent cells get different values, so that the displayed model is not constant.
            offset = sum(int(float(x)) * 2**k for k, x in enumerate(indices)) + row + 2 * column
            start = plan.choose_option(range(len(DISTINCT)), symbol.name)
            return (DISTINCT[(start + offset) % len(DISTINCT)],)
        # Binary values repeat. Without repeats, conditioning on a variable determines the outcome.
        if symbol.random and plan.outcome_count > 3 and not plan.choose_option(range(3), symbol.name, "ties"):
            return BINARY
        return plan.numbers
