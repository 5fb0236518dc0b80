"""Untrusted construction of a candidate model, by translating hypotheses to solver constraints."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import product

from derivations.logic import terms as t
from derivations.logic.models.finder.sample_space import SampleSpace
from derivations.logic.models.finder.schedule import AttemptPlan
from derivations.logic.models.finder.seeded_model import SeededModel
from derivations.logic.models.finder.solver import Conflict, ConstraintSolver, ConstraintsPending
from derivations.logic.models.semantics import truth
from derivations.logic.models.semantics.elimination import QuantifierEliminator, compute_differences
from derivations.logic.models.semantics.evaluation import evaluate, iter_scopes
from derivations.logic.models.semantics.interpretation import Component, Inputs, ModelCell, Scope, Truth
from derivations.logic.models.semantics.problem import ModelProblem, is_size
from derivations.logic.models.semantics.truth import compare_to_zero, decide, draw_variant, is_real_variable
from derivations.logic.models.values import errors
from derivations.logic.models.values import random_variables as rv
from derivations.logic.models.values.errors import EvaluationError, UndecidableError, UndefinedError
from derivations.logic.models.values.germs import Germ, iter_intervals
from derivations.logic.models.values.scalars import Scalar, concretize, get_level
from derivations.logic.terms import is_index

MAX_RETRIES = 6
MAX_TOTAL_RETRIES = 24
MAX_FINAL_RETRIES = 2
MAX_SIZE_COUNT = 3
MAX_SIZE_STEPS = 60_000


class UnsatisfiedClause(Conflict):
    def __init__(self, clause: t.Statement, reason: EvaluationError | None = None) -> None:
        self.clause, self.reason = clause, reason

    def __str__(self) -> str:
        return f"in {self.clause!r}, {self.reason}" if self.reason else f"{self.clause!r} is not satisfied"


class CandidateModel(SeededModel):
    """A seeded model whose random components are tables over the sources of `sample_space`."""

    def __init__(self, problem: ModelProblem, plan: AttemptPlan) -> None:
        super().__init__(problem, plan)
        self.sample_space = SampleSpace(self)

    def draw_random(self, component: Component, arguments: Inputs, scope: Scope) -> Scalar:
        space, owner, is_adjustable = self.sample_space.locate_component(component)
        outcomes = range(rv.count_outcomes(space))
        values = [self.evaluate_component(owner, arguments, (k,), scope) for k in outcomes]
        if not is_adjustable:
            return rv.RandomVar(space, values)
        is_negated = self.plan.choose_bool("flips") and self.plan.choose_bool(component.seed_label, "flip")
        shift = self.evaluate_component(component, arguments, ("shift",), scope)
        return shift - rv.RandomVar(space, values) if is_negated else shift + rv.RandomVar(space, values)

    def clear_cache(self) -> None:
        """Discard every value that was computed from `cells`."""
        self.memo.clear()
        self.sample_space.sources.clear()


def build_model(problem: ModelProblem, plan: AttemptPlan) -> CandidateModel:
    model = CandidateModel(problem, plan)
    _fit_sizes(model)
    model.sample_space.assign_sources()
    if problem.constraints:
        model.solver = solver = ConstraintSolver(plan)
        model.cells |= _ConstraintBuilder(model, solver).solve_clauses(problem.constraints)
        model.solver = None
        model.clear_cache()
    return model


def _iter_rank_bounds(constraints: Iterable[t.Statement]) -> Iterator[t.Relation]:
    """Yield n ≥ p for each invertible p × p product that has an inner size n, such as XᵀX."""
    for clause in constraints:
        match clause:
            case t.Invertible(t.Mul(factors, shape=(size, _))):
                inner_sizes = dict.fromkeys(factor.shape[1] for factor in factors if not factor.is_scalar)
                yield from (inner >= size for inner in inner_sizes if inner is not size)


def _fit_sizes(model: CandidateModel) -> None:
    """Set the sizes of `model` to the nearest values that satisfy constraints such as n > p + 1."""
    relations = [clause for clause in model.problem.constraints if isinstance(clause, t.Relation)]
    relations += _iter_rank_bounds(model.problem.constraints)
    clauses = [c for c in relations if all(is_size(s) and s not in model.problem.formulas for s in c.free)]
    sizes = sorted({size for clause in clauses for size in clause.free}, key=lambda size: size.key)
    drawn = tuple((size, evaluate(size, model, {})) for size in sizes)
    if (fitted := _find_nearest_sizes(tuple(clauses), drawn)) is None:
        raise UnsatisfiedClause(t.And(tuple(clauses)))
    model.cells |= {ModelCell(Component(size, (), (1, 1))): value for size, value in fitted.items()}
    model.memo.clear()


@lru_cache(maxsize=1024)
def _find_nearest_sizes(
    clauses: tuple[t.Relation, ...], drawn: tuple[tuple[t.Symbol, int], ...]
) -> Scope | None:
    """Return the values nearest to `drawn` that satisfy `clauses`, or None if none is found."""
    literals = [node.value for clause in clauses for node in clause.walk() if isinstance(node, t.Number)]
    values = sorted({*range(8), *(int(number) + step for number in literals for step in (0, 1))})
    options = [
        [(abs(value - start), value) for value in values if value >= t.get_min_size(size)]
        for size, start in drawn[:MAX_SIZE_COUNT]
    ]
    model = CandidateModel(ModelProblem((), None, frozenset(), False, ()), AttemptPlan(0, 0))
    # The result is cached, so charging its cost would make a search depend on earlier ones.
    with errors.budget.replace_limit(MAX_SIZE_STEPS), suppress(errors.WorkLimitError):
        for choice in sorted(product(*options), key=lambda choice: sum(distance for distance, _ in choice)):
            scope = dict(drawn) | {size: value for (size, _), (_, value) in zip(drawn, choice, strict=False)}
            with suppress(UndefinedError):
                if all(decide(clause, model, scope) is Truth.TRUE for clause in clauses):
                    return scope
    return None


class _ConstraintBuilder:
    """Translates hypotheses to constraints of `solver`, whose unknowns are the cells of `model`."""

    def __init__(self, model: CandidateModel, solver: ConstraintSolver) -> None:
        self.model, self.solver = model, solver
        self.retries_left = MAX_TOTAL_RETRIES
        self.witness_count = 0

    def solve_clauses(self, clauses: list[t.Statement]) -> dict[ModelCell, Scalar]:
        # Clauses that need no concrete value are added first, so that every later assignment respects them.
        deferred = []
        for clause in clauses:
            try:
                self._add_clause(clause)
            except ConstraintsPending:
                deferred.append(clause)
        self.solver.can_assign = True
        if self.model.plan.seed % 2:
            deferred.sort(key=lambda clause: len(clause.free))
        for clause in deferred:
            self._add_clause(clause)
        self.retries_left = MAX_FINAL_RETRIES
        return self._run_with_retries(self.solver.solve_remaining)

    def _add_clause(self, clause: t.Statement) -> None:
        try:
            self.add_statement(clause, self.model, {})
        except Conflict:
            raise UnsatisfiedClause(clause) from None
        except (UndefinedError, errors.WorkLimitError) as reason:
            raise UnsatisfiedClause(clause, reason) from None

    def _run_with_retries[T](self, task: Callable[[], T]) -> T:
        """Return `task()`. If it fails after assigning unknowns, restore the solver's state and retry."""
        if not self.solver.can_assign:
            return task()
        checkpoint = self.solver.save_state()
        for retry in range(MAX_RETRIES):
            initial_count = self.solver.choice_count
            try:
                return task()
            except Conflict, UndefinedError:
                if initial_count == self.solver.choice_count or not self.retries_left:
                    raise
                self.retries_left -= 1
                self.solver.uses_fractions |= retry == MAX_RETRIES // 2
                self.solver.restore_state(checkpoint)
                self.model.clear_cache()
        return task()

    def add_statement(self, statement: t.Statement, _model: object, scope: Scope) -> None:
        self._run_with_retries(lambda: self._translate_statement(statement, scope))

    def _translate_statement(self, statement: t.Statement, scope: Scope) -> None:
        model = self.model
        match statement:
            case t.Relation(_, op, _):
                for difference in compute_differences(statement, model, scope):
                    self._add_comparison(difference, op)
            case t.And(parts):
                for part in parts:
                    self.add_statement(part, model, scope)
            case t.Implies(premise, conclusion):
                if decide(premise, model, scope) is not Truth.FALSE:
                    self.add_statement(conclusion, model, scope)
            case t.ForAll(var, body) if is_index(var):
                for inner in iter_scopes((var,), model, scope):
                    self.add_statement(body, model, inner)
            case t.ForAll():
                self._add_for_all(statement, scope)
            case t.Exists(var, body):
                self.witness_count += 1
                unknown = draw_variant(var, model, scope, -self.witness_count)
                self.add_statement(body, model, scope | {var: unknown})
            case t.Continuous():
                with suppress(UndecidableError):
                    for jump in truth.iter_jumps(statement, model, scope):
                        self._add_comparison(jump, "=")
            case t.Invertible() | t.Tends():
                self._concretize_matrices(statement, scope)
                if decide(statement, model, scope) is Truth.FALSE:
                    raise Conflict

    def _concretize_matrices(self, statement: t.Statement, scope: Scope) -> None:
        """Assign the entries of each matrix in `statement`: products of unknowns are slow to invert."""
        for symbol in sorted(statement.free.difference(scope), key=lambda symbol: symbol.key):
            if not (symbol.is_scalar or symbol.arity or symbol in self.model.problem.formulas):
                for entry in rv.flatten_values(evaluate(symbol, self.model, scope)):
                    concretize(entry)
                self.model.memo.clear()

    def _add_comparison(self, value: Scalar, op: str) -> None:
        """Require `value op 0`. A germ is zero if its numerator is; an inequality on it is only checked."""
        if isinstance(value, Germ) and op == "=":
            for coefficient in value.numer:
                self._add_comparison(coefficient, op)
        elif get_level(value) > self.solver.level:
            if compare_to_zero(value, op) is Truth.FALSE:
                raise Conflict
        else:
            self.solver.add_constraint(value, op)

    def _add_for_all(self, statement: t.ForAll, scope: Scope) -> None:
        model, checkpoint = self.model, self.solver.save_state()
        eliminator = QuantifierEliminator(model, decide)
        try:
            list(eliminator.iter_conditions(statement, scope, self._add_comparison, self.add_statement))
            return
        except (UndecidableError, Conflict) as error:
            if isinstance(error, Conflict) and not eliminator.has_dropped_premise:
                raise
            self.solver.restore_state(checkpoint)
            model.clear_cache()

        def add_instance(point: Scalar) -> None:
            self._translate_statement(statement.body, scope | {statement.var: point})

        try:
            if not is_real_variable(statement.var):
                raise UndecidableError("only the domain of a real variable can be partitioned")
            for interval in iter_intervals(add_instance):
                if interval.end is not None:
                    add_instance(interval.end)
        except UndecidableError:
            for value in truth.iter_samples(statement, model, scope):
                with suppress(UndecidableError):
                    add_instance(value)
