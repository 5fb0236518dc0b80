"""Truth of statements in a model.

TRUE and FALSE are exact. A universal statement over an infinite domain is decided if it is linear or
quadratic in its variables, or piecewise rational in one. Any other is sampled, giving FALSE or LIKELY.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from derivations.logic import terms as t
from derivations.logic.models.semantics import evaluation
from derivations.logic.models.semantics.elimination import QuantifierEliminator, compute_differences
from derivations.logic.models.semantics.evaluation import RELATION_SIGNS, evaluate, iter_scopes
from derivations.logic.models.semantics.interpretation import Interpretation, Scope, Truth
from derivations.logic.models.semantics.problem import split_clauses
from derivations.logic.models.values import errors, matrices, univariate
from derivations.logic.models.values import random_variables as rv
from derivations.logic.models.values.errors import EvaluationError, UndecidableError, UndefinedError, budget
from derivations.logic.models.values.germs import ExpansionPoint, iter_intervals
from derivations.logic.models.values.matrices import Value
from derivations.logic.models.values.scalars import ZERO, Scalar, parse_rationals, reciprocal, sign
from derivations.logic.terms import is_index

type PointTruths = Iterator[tuple[Value, Truth]]
MAX_STATEMENT_STEPS = 150_000
SAMPLE_POINTS = parse_rationals("1 0 -1 2 1/2 -2 3 1/3 -1/2 10")
VARIANT_COUNT = 8


def run_with_budget[T](task: Callable[[], T], max_steps: int = MAX_STATEMENT_STEPS) -> T:
    """Return `task()`. Raise `EvaluationError` if it exceeds `max_steps`, the stack or a numeric range."""
    try:
        with budget.limit_steps(max_steps):
            return task()
    except RecursionError:
        raise UndecidableError("the statement is nested too deeply to evaluate") from None
    except OverflowError:
        raise UndecidableError("a number is too large to evaluate") from None


def decide_statement(statement: t.Statement, model: Interpretation) -> tuple[Truth, EvaluationError | None]:
    """Return the truth of `statement` in `model` and, if it is UNKNOWN, the error that caused that."""
    key = (statement, "verdict")
    if key not in model.memo:
        try:
            truth = run_with_budget(lambda: conjoin(decide(c, model, {}) for c in split_clauses(statement)))
            model.memo[key] = truth, None
        except EvaluationError as reason:
            model.memo[key] = Truth.UNKNOWN, reason.with_traceback(None)
    result: tuple[Truth, EvaluationError | None] = model.memo[key]
    return result


def conjoin(truths: Iterable[Truth]) -> Truth:
    minimum = Truth.TRUE
    for truth in truths:
        if truth is Truth.FALSE:
            return truth
        minimum = min(minimum, truth)
    return minimum


def compare_to_zero(value: Scalar, op: str) -> Truth:
    """Return the truth of `value op 0`."""
    try:
        return Truth.TRUE if sign(value) in RELATION_SIGNS[op] else Truth.FALSE
    except errors.SignUndecidable:
        if 0 in RELATION_SIGNS[op]:
            return Truth.LIKELY
        raise


def _compare_all(values: Iterable[Scalar], op: str = "=") -> Truth:
    return conjoin(compare_to_zero(value, op) for value in values)


def decide(statement: t.Statement, model: Interpretation, scope: Scope) -> Truth:
    """Return the truth of `statement` under `scope`. Raise `EvaluationError` instead of returning UNKNOWN."""
    match statement:
        case t.Relation():
            return _compare_all(compute_differences(statement, model, scope), statement.op)
        case t.And(parts):
            return conjoin(decide(part, model, scope) for part in parts)
        case t.Implies(premise, conclusion):
            if (premise_truth := decide(premise, model, scope)) is Truth.FALSE:
                return Truth.TRUE
            if (truth := decide(conclusion, model, scope)) is Truth.FALSE and premise_truth is not Truth.TRUE:
                raise UndecidableError("the premise could only be sampled")
            return truth
        case t.ForAll() if not scope and statement in model.problem.definitional_clauses:
            return Truth.TRUE
        case t.ForAll(var, body) if is_index(var):
            return conjoin(decide(body, model, inner) for inner in iter_scopes((var,), model, scope))
        case t.ForAll():
            return _decide_for_all(statement, model, scope)
        case t.Exists():
            return _decide_exists(statement, model, scope)
        case t.Independent():
            return _decide_independence(evaluate_parts(statement, model, scope))
        case t.SameLaw(left, right):
            intern, sides = rv.NumberInterner(), (left, right)
            a, b = (rv.get_distribution([evaluate(x, model, scope) for x in side], intern) for side in sides)
            return _compare_all(a.get(x, 0) - b.get(x, 0) for x in a | b)
        case t.Invertible(matrix):
            value = evaluate(matrix, model, scope)
            try:
                rv.map_outcomes(matrices.inverse, value)
            except UndefinedError:
                return Truth.FALSE
            return Truth.TRUE
        case t.Tends():
            body, origin = evaluation.expand_at_limit(statement, model, scope)
            claimed = evaluate(statement.value, model, scope)
            try:
                limit = evaluation.compute_derivative(body, origin, 0)
            except UndefinedError:
                return Truth.FALSE
            return _compare_all(rv.flatten_values(matrices.subtract(limit, claimed)))
        case t.Continuous():
            try:
                return _compare_all(iter_jumps(statement, model, scope))
            except _PoleError:
                return Truth.FALSE
    raise UndecidableError(f"models do not evaluate statements of type {type(statement).__name__}")


# Quantifiers


def _decide_for_all(statement: t.ForAll, model: Interpretation, scope: Scope) -> Truth:
    eliminator = QuantifierEliminator(model, decide)
    try:
        truth = conjoin(eliminator.iter_conditions(statement, scope, compare_to_zero, decide))
        if truth is not Truth.FALSE or not eliminator.has_dropped_premise:
            return truth
    except UndecidableError:
        pass
    except UndefinedError:
        if not eliminator.has_dropped_premise:
            raise
    try:
        return conjoin(truth for _, truth in partition_real_line(statement, model, scope))
    except UndecidableError:
        return min(Truth.LIKELY, conjoin(truth for _, truth in decide_samples(statement, model, scope)))


def _decide_exists(statement: t.Exists, model: Interpretation, scope: Scope) -> Truth:
    if is_index(statement.var):
        return max(decide(statement.body, model, s) for s in iter_scopes((statement.var,), model, scope))
    try:
        eliminator = QuantifierEliminator(model, decide)
        solvable = eliminator.is_solvable(statement, scope)
        if not solvable or not eliminator.has_dropped_premise:
            return Truth.TRUE if solvable else Truth.FALSE
        return max(truth for _, truth in partition_real_line(statement, model, scope))
    except UndecidableError:
        truth = max(truth for _, truth in decide_samples(statement, model, scope))
    if truth is Truth.FALSE:
        raise UndecidableError(f"no sampled value of {statement.var.name} is a witness")
    return truth


def is_real_variable(var: t.Symbol) -> bool:
    return var.is_scalar and not (var.random or var.arity or var.values)


def partition_real_line(statement: t.Quantified, model: Interpretation, scope: Scope) -> PointTruths:
    """Yield (point, truth of the body) for each interval of constant truth, and for each breakpoint."""
    if not is_real_variable(statement.var):
        raise UndecidableError("only the domain of a real variable can be partitioned")

    def decide_at(point: Scalar) -> Truth:
        return decide(statement.body, model, scope | {statement.var: point})

    for interval in iter_intervals(decide_at):
        yield interval.interior_point, interval.result
        if interval.end is not None:
            yield interval.end, decide_at(interval.end)


def iter_samples(statement: t.Quantified, model: Interpretation, scope: Scope) -> Iterator[Value]:
    var = statement.var
    for other in sorted(statement.free, key=lambda symbol: symbol.key):
        if other.fields[1:] == var.fields[1:]:
            function = partial(lambda head, *inputs: model.lookup_symbol(head, inputs), other)
            yield scope.get(other, function) if var.arity else evaluate(other, model, scope)
    if isinstance(statement, t.Exists):
        variants = {cell.component.variant for cell in model.cells if cell.component.symbol is var}
        yield from (draw_variant(var, model, scope, number) for number in sorted(variants) if number < 0)
    if is_real_variable(var):
        yield from SAMPLE_POINTS
    elif var.values and not (var.random or var.arity):
        yield from range(var.values.first, var.values.first + 4)
    else:
        yield from (draw_variant(var, model, scope, number) for number in range(1, VARIANT_COUNT + 1))


def draw_variant(var: t.Symbol, model: Interpretation, scope: Scope, number: int) -> Value:
    """Return the drawn value with variant `number` for the bound variable `var`."""
    if var.arity:
        return lambda *inputs: model.draw_value(var, inputs, scope, number)
    return model.draw_value(var, (), scope, number)


def decide_samples(statement: t.Quantified, model: Interpretation, scope: Scope) -> PointTruths:
    reason: EvaluationError | None = None
    has_result = False
    for value in iter_samples(statement, model, scope):
        try:
            truth = decide(statement.body, model, scope | {statement.var: value})
        except UndecidableError as error:
            reason = error
        else:
            has_result = True
            yield value, truth
    if reason and not has_result:
        raise reason


# Probability and continuity


def evaluate_parts(statement: t.Independent, model: Interpretation, scope: Scope) -> list[list[Value]]:
    """Return the values in each group of terms that `statement` declares independent of the others."""
    parts = []
    for part in statement.parts:
        term, indices = (part.member, (part.var,)) if isinstance(part, t.Each) else (part, ())
        scopes = iter_scopes(indices, model, scope) if indices else [scope]
        parts += [evaluation.evaluate_members(term, model, inner) for inner in scopes]
    return parts


def _decide_independence(parts: list[list[Value]]) -> Truth:
    """Decide whether each of `parts` is independent of all preceding parts jointly."""
    truths, previous, sources, intern = [], list[Value](), set[rv.Chance](), rv.NumberInterner()
    for part in parts:
        part_sources = {s for value in part for s in rv.get_space([value])}
        if not sources.isdisjoint(part_sources):
            first, second, joint = (rv.get_distribution(x, intern) for x in (previous, part, previous + part))
            budget.spend(len(first) * len(second))
            products = (joint.get(x + y, ZERO) - p * q for x, p in first.items() for y, q in second.items())
            truths.append(_compare_all(products))
        previous += part
        sources |= part_sources
    return conjoin(truths)


def iter_jumps(statement: t.Continuous, model: Interpretation, scope: Scope) -> Iterator[Scalar]:
    """Yield the values that are zero iff `statement` holds. Raise `_PoleError` if its body is unbounded."""

    def evaluate_at_point(point: Scalar) -> Value:
        return evaluate(statement.body, model, scope | {statement.var: point})

    lower, upper = evaluate(statement.lower, model, scope), evaluate(statement.upper, model, scope)
    if sign(upper - lower) <= 0:
        return
    for start, end, origin, piece in iter_intervals(evaluate_at_point, lower, upper):
        for point in (start, end):
            limit = rv.map_outcomes(partial(_compute_piece_limit, origin, point), piece)
            if point is start or not statement.piecewise:
                yield from rv.flatten_values(limit - evaluate_at_point(point))


def _compute_piece_limit(origin: ExpansionPoint, point: Scalar, piece: Scalar) -> Scalar:
    numer, denom = (univariate.evaluate_at(part, point) for part in origin.split_fraction(piece))
    if not sign(denom):
        if not sign(numer):
            raise UndecidableError("a quotient could not be reduced")
        raise _PoleError("a function is unbounded")
    return numer * reciprocal(denom)


class _PoleError(UndefinedError):
    """A function is unbounded at an endpoint of one of its pieces."""
