"""Untrusted solver for polynomial equations and inequalities, by propagation and backtracking.

A linear equation eliminates an unknown immediately, and a univariate equation is solved. Any other constraint
is deferred while unknowns are assigned small values, one at a time, until it takes one of those forms.
"""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from derivations.logic import terms as t
from derivations.logic.models.finder.schedule import AttemptPlan
from derivations.logic.models.semantics.evaluation import RELATION_SIGNS
from derivations.logic.models.semantics.interpretation import Component, ModelCell
from derivations.logic.models.values import univariate
from derivations.logic.models.values.errors import SignUndecidable, budget
from derivations.logic.models.values.polynomials import Polynomial, PolynomialRing
from derivations.logic.models.values.reals import exp, log, sqrt
from derivations.logic.models.values.scalars import (
    ONE,
    ZERO,
    Scalar,
    divide_rationals,
    is_rational,
    parse_rationals,
    reciprocal,
    sign,
)

MAX_CANDIDATES = 7
MAX_BACKTRACKS = 8
PROPORTIONS = parse_rationals("1/2 1/2 1/3 2/3 1/4 3/4 1/5")
INTEGER, RANDOM, MATRIX, LIST, SCALAR, DEPENDENT = range(6)
AUXILIARY = t.Symbol("auxiliary")
Condition = str | tuple[Scalar, ...] | Callable[[Scalar], None]
"""A comparison with 0, a finite domain, or a callback that receives the value once it is constant."""
Rank = tuple[int, int, int]
Bounds = tuple[Scalar | None, Scalar | None]
Checkpoint = tuple[dict[int, Scalar], dict[object, tuple[Polynomial, Condition]], dict[int, list[Scalar]]]


class Conflict(Exception):
    """The current assignment violates a constraint."""


class ConstraintsPending(Exception):
    """A concrete value was requested before `ConstraintSolver.can_assign` was set."""


class SolverUnknown(NamedTuple):
    """A solver variable. Those of low `rank` are assigned first, and those of high `rank` are solved for."""

    rank: Rank
    choices: Sequence[Scalar]
    polynomial: Polynomial


class ConstraintSolver(PolynomialRing):
    def __init__(self, plan: AttemptPlan) -> None:
        super().__init__()
        self.level, self.plan = 1, plan
        self.cell_indices: dict[ModelCell, int] = {}
        self.unknowns: list[SolverUnknown] = []
        self.values: dict[int, Scalar] = {}
        self.deferred: dict[object, tuple[Polynomial, Condition]] = {}
        self.domains: dict[int, list[Scalar]] = {}
        self.can_assign = False
        self.uses_fractions = False
        self.choice_count = 0
        self.rng = random.Random(plan.seed)

    def get_unknown(self, cell: ModelCell, choices: Sequence[Scalar], kind: int | None = None) -> Scalar:
        if cell not in self.cell_indices:
            self.cell_indices[cell] = self.variable_count
            order = self.plan.choose_option(range(100), cell.component.symbol.name)
            rank = _classify_cell(cell) if kind is None else kind, order, self.variable_count
            self.unknowns.append(SolverUnknown(rank, choices, self.add_variable()))
        return self.substitute(self.unknowns[self.cell_indices[cell]].polynomial, self.values)

    def solve_remaining(self) -> dict[ModelCell, Scalar]:
        """Assign every remaining unknown, with backtracking, and return the value of each cell."""
        trail: list[tuple[int, Iterator[Scalar], Checkpoint]] = []
        backtrack_count = 0
        while (variable := self._select_variable()) is not None:
            trail.append((variable, iter(self._list_candidates(variable)), self.save_state()))
            while not self._try_candidates(*trail[-1]):
                trail.pop()
                backtrack_count += 1
                if not trail or backtrack_count > MAX_BACKTRACKS or not self._get_domain(trail[-1][0]):
                    raise Conflict
                self.restore_state(trail[-1][2])
        for variable, unknown in enumerate(self.unknowns):
            if variable not in self.values:
                self.values[variable] = self.rng.choice(unknown.choices)
        return {cell: self.get_unknown(cell, ()) for cell in self.cell_indices}

    def save_state(self) -> Checkpoint:
        budget.spend(2 + len(self.values) // 20)
        return dict(self.values), dict(self.deferred), dict(self.domains)

    def restore_state(self, checkpoint: Checkpoint) -> None:
        values, deferred, domains = checkpoint
        self.values, self.deferred, self.domains = dict(values), dict(deferred), dict(domains)

    # Ring operations

    def concretize(self, polynomial: Polynomial) -> Scalar:
        while self.is_element(polynomial := self.substitute(polynomial, self.values)):
            if not self.can_assign:
                raise ConstraintsPending
            variable = min(polynomial.variables, key=self._get_rank)
            nonlinear = self._find_nonlinear(e for e in self._list_equations() if variable in e.variables)
            variable = min([variable, *nonlinear], key=self._get_rank)
            self._assign_first(variable, self._list_candidates(variable))
        return polynomial

    def apply_function(self, function: Callable[[Scalar], Scalar], polynomial: Polynomial) -> Scalar:
        """Return `function(polynomial)`, as an auxiliary unknown if the plan solves 1/a = 7 or exp(a) = 3."""
        argument = self.substitute(polynomial, self.values)
        if not self.plan.inverts_functions or not self.is_element(argument):
            return function(self.concretize(polynomial))
        cell = ModelCell(Component(AUXILIARY, (), (self.variable_count, 1)))
        value = self.get_unknown(cell, self.plan.numbers, DEPENDENT)
        if function is reciprocal:
            self.add_constraint(value * argument - 1, "=")
        else:
            exponent, power = (argument, value) if function is exp else (value, argument)
            self.add_constraint(power, ">")
            self.add_constraint(exponent, lambda constant: self.add_constraint(power - exp(constant), "="))
            self.add_constraint(power, lambda constant: self.add_constraint(exponent - log(constant), "="))
        return value

    def multiply(self, left: Polynomial, right: Polynomial) -> Scalar:
        if left.degree + right.degree > 4 or len(left.terms) * len(right.terms) > 300:
            first, second = sorted((left, right), key=lambda p: min(map(self._get_rank, p.variables)))
            return self.concretize(first) * self.substitute(second, self.values)
        return super().multiply(left, right)

    # Constraints

    def add_constraint(self, value: Scalar, op: Condition) -> None:
        value = self.substitute(value, self.values)
        if not self.is_element(value):
            if callable(op):
                op(value)
            elif not _is_satisfied(value, op):
                raise Conflict
        elif op in ("<", "<="):
            self.add_constraint(-value, ">" if op == "<" else ">=")
        elif op == "=" and value.degree == 1:
            variable = max(value.variables, key=lambda v: self._score_pivot(v, value))
            constant, slope, _ = self.collect_powers(value, variable)
            self._assign_value(variable, -constant * reciprocal(slope))
        elif op == "=" and len(value.variables) == 1:
            self._solve_univariate(value.variables[0], value)
        elif op == "=" and self.plan.seeks_zeros and (factors := _find_common_variables(value)):
            # Try the zero solution, which cancelling a common factor would lose.
            self._assign_first(self.rng.choice(factors), [ZERO])
        elif (key := (op, frozenset(value.terms.items()))) not in self.deferred:
            squares = self.decompose_squares(value) if op in ("=", ">=") else None
            if squares is None:
                self.deferred[key] = value, op
            elif op == "=" or squares[0] < 0:
                for form in squares[1]:
                    self.add_constraint(form, "=")

    def _score_pivot(self, variable: int, equation: Polynomial) -> tuple[int, Scalar, Rank]:
        """Score `variable` as the pivot of `equation`. Small coefficients tend to keep values integral."""
        rank, coefficient = self._get_rank(variable), equation.terms[variable,]
        kind = -1 if variable in self.domains else rank[0]
        return kind, -abs(coefficient) if is_rational(coefficient) else 0, rank

    def _solve_univariate(self, variable: int, equation: Polynomial) -> None:
        """Solve `equation` for `variable`. Several rational roots, as in w² = w, become its domain."""
        roots = self._find_roots(equation)
        if variable in self.domains:
            roots = [root for root in roots if root in self.domains[variable]]
        if len(roots) > 1 and self._get_rank(variable)[0] < SCALAR and all(map(is_rational, roots)):
            self.domains[variable] = roots
        else:
            self._assign_first(variable, roots)

    def _assign_value(self, variable: int, value: Scalar) -> None:
        budget.spend(5 + len(self.deferred) // 4)
        self.values[variable] = value
        if domain := self._get_domain(variable):
            self.add_constraint(value - min(domain), ">=")
            self.add_constraint(max(domain) - value, ">=")
            self.add_constraint(value, tuple(domain))
        affected = [key for key, (polynomial, _) in self.deferred.items() if variable in polynomial.variables]
        for polynomial, op in [self.deferred.pop(key) for key in affected]:
            self.add_constraint(polynomial, op)

    def _get_domain(self, variable: int) -> Sequence[Scalar]:
        """Return the finite domain of `variable`, or `()` if it has none."""
        unknown = self.unknowns[variable]
        return self.domains.get(variable) or (unknown.choices if unknown.rank[0] == INTEGER else ())

    def _find_roots(self, equation: Polynomial) -> list[Scalar]:
        (variable,) = equation.variables
        coefficients = self.collect_powers(equation, variable)
        is_parameter = self.unknowns[variable].rank[0] >= SCALAR
        if len(coefficients) > 3:
            roots = [low for low, high in univariate.find_real_roots(coefficients) if low is high]
        else:
            c, b, a = coefficients
            discriminant = b * b - a * c * 4
            if sign(discriminant) < 0:
                return []
            midpoint, radius = -b * reciprocal(a * 2), sqrt(discriminant) * reciprocal(a * 2 * sign(a))
            roots = [midpoint + radius, midpoint - radius]
        # Keep the positive root first if the variable may be a standard deviation.
        if not (is_parameter and any(unknown.rank[0] == RANDOM for unknown in self.unknowns)):
            self.rng.shuffle(roots)
        return [root for root in roots if is_rational(root) or is_parameter or self.plan.allows_irrationals]

    # Assignment

    def _get_rank(self, variable: int) -> Rank:
        return self.unknowns[variable].rank

    def _list_equations(self) -> list[Polynomial]:
        return [polynomial for polynomial, op in self.deferred.values() if op == "="]

    def _find_nonlinear(self, equations: Iterable[Polynomial]) -> set[int]:
        return {v for equation in equations for term in equation.terms if len(term) > 1 for v in term}

    def _select_variable(self) -> int | None:
        """Return the next variable to assign: those in nonlinear terms first, those with a domain last."""
        budget.spend(len(self.deferred))
        constrained = {v for polynomial, _ in self.deferred.values() for v in polynomial.variables}
        nonlinear = self._find_nonlinear(self._list_equations())
        unassigned = nonlinear or constrained or self.domains.keys() - self.values.keys()
        return min(unassigned, key=lambda v: (v in self.domains, self._get_rank(v)), default=None)

    def _try_candidates(self, variable: int, candidates: Iterator[Scalar], checkpoint: Checkpoint) -> bool:
        """Assign `variable` the first of `candidates` that causes no conflict. Return whether one exists."""
        self.choice_count += 1
        for candidate in candidates:
            try:
                self._assign_value(variable, candidate)
            except Conflict:
                self.restore_state(checkpoint)
            else:
                return True
        return False

    def _assign_first(self, variable: int, candidates: Iterable[Scalar]) -> None:
        if not self._try_candidates(variable, iter(candidates), self.save_state()):
            raise Conflict

    def _list_candidates(self, variable: int) -> list[Scalar]:
        domain = self._get_domain(variable)
        choices = domain or (*self.unknowns[variable].choices, *(PROPORTIONS if self.uses_fractions else ()))
        candidates = self.rng.sample(choices, len(choices))
        low, high = self._compute_bounds(variable, self._get_direct_bounds)
        if domain:
            return _filter_range(low, high, candidates)
        if self._get_rank(variable)[0] == RANDOM and self.plan.outcome_count == 3 and self._list_equations():
            # Try a repeated value last: a constant variable satisfies most moment equations trivially.
            candidates.sort(key=lambda candidate: candidate == self.values.get(variable - 1))
        return list(dict.fromkeys(self._propose_values(low, high, candidates)))[:MAX_CANDIDATES]

    def _propose_values(self, low: Scalar | None, high: Scalar | None, values: list[Scalar]) -> list[Scalar]:
        defaults = [*values, 2, -2, 3, 4, -3]
        in_range = _filter_range(low, high, defaults)
        if low is not None and high is not None:
            interpolated = [low + (high - low) * proportion for proportion in self.rng.sample(PROPORTIONS, 3)]
            is_narrow = high - low <= 1 and self.rng.random() < 0.6
            return interpolated + in_range if is_narrow else in_range + interpolated
        if low is not None:
            return in_range or [low + abs(x) for x in defaults]
        return in_range if in_range or high is None else [high - abs(x) for x in defaults]

    def _get_direct_bounds(self, variable: int) -> Bounds:
        if domain := self._get_domain(variable):
            return min(domain), max(domain)
        return self._compute_bounds(variable, lambda other: (None, None))

    def _compute_bounds(self, variable: int, get_bounds: Callable[[int], Bounds]) -> Bounds:
        """Return the bounds on `variable` from linear inequalities, given `get_bounds` for the others."""
        lows, highs = list[Scalar](), list[Scalar]()
        budget.spend(len(self.deferred))
        for polynomial, op in self.deferred.values():
            slope = polynomial.terms.get((variable,))
            if slope is None or op not in (">", ">=") or polynomial.degree > 1:
                continue
            if not all(map(is_rational, polynomial.terms.values())):
                continue
            maximum = ZERO
            for term, coefficient in polynomial.terms.items():
                if term != (variable,):
                    extreme = get_bounds(term[0])[coefficient > 0] if term else ONE
                    if extreme is None:
                        break
                    maximum += coefficient * extreme
            else:
                (lows if slope > 0 else highs).append(divide_rationals(-maximum, slope))
        return max(lows, default=None), min(highs, default=None)


def _classify_cell(cell: ModelCell) -> int:
    symbol = cell.component.symbol
    if symbol.values:
        return INTEGER
    if symbol.random:
        return SCALAR if "shift" in cell.key else RANDOM
    if symbol.is_scalar and not symbol.arity:
        return SCALAR
    is_table = symbol.indices + sum(size is not t.ONE for size in symbol.shape) > 1
    return MATRIX if is_table else LIST


def _find_common_variables(polynomial: Polynomial) -> list[int]:
    return [v for v in polynomial.variables if all(v in monomial for monomial in polynomial.terms)]


def _filter_range(low: Scalar | None, high: Scalar | None, numbers: list[Scalar]) -> list[Scalar]:
    return [x for x in numbers if (low is None or x >= low) and (high is None or x <= high)]


def _is_satisfied(value: Scalar, op: str | tuple[Scalar, ...]) -> bool:
    try:
        return sign(value) in RELATION_SIGNS[op] if isinstance(op, str) else value in op
    except SignUndecidable:
        return False
