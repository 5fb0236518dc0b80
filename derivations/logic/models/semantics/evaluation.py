"""Evaluation of terms in a model, with one rule for each node type."""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import product
from math import factorial
from typing import Any

from derivations.logic import terms as t
from derivations.logic.models.semantics.interpretation import Interpretation, Scope
from derivations.logic.models.values import matrices, reals, scalars, univariate
from derivations.logic.models.values import random_variables as rv
from derivations.logic.models.values.errors import UndecidableError, UndefinedError, budget
from derivations.logic.models.values.germs import ExpansionPoint, OpenInterval, iter_intervals
from derivations.logic.models.values.matrices import Value, get_entries, get_rows, map_entries, tabulate
from derivations.logic.models.values.random_variables import map_outcomes
from derivations.logic.models.values.scalars import ONE, ZERO, Scalar, concretize, is_integer, sign

RELATION_SIGNS = {"=": (0,), "!=": (-1, 1), "<=": (-1, 0), "<": (-1,), ">=": (0, 1), ">": (1,)}
"""For each relation, the signs of `left − right` at which it holds."""

LIMIT_PRECISION = 6


def evaluate(node: t.Node, model: Interpretation, scope: Scope) -> Value:
    """Return the value of the term `node`, or the indicator of the event `node`, memoized in `model`."""
    key: object = node
    if scope and not node.free.isdisjoint(scope):
        key = (node, *map(scope.get, node.free))
    value = model.memo.get(key)
    if value is None:
        budget.spend(3)
        value = model.memo[key] = RULES[type(node)](node, model, scope)
    return value


def evaluate_integer(term: t.Term, model: Interpretation, scope: Scope) -> int:
    value = concretize(evaluate(term, model, scope))
    if not is_integer(value):
        raise UndecidableError(f"the size {term!r} is not a concrete integer")
    return int(value)


def evaluate_shape(term: t.Term, model: Interpretation, scope: Scope) -> tuple[int, int]:
    if term.is_scalar:
        return 1, 1
    return evaluate_integer(term.shape[0], model, scope), evaluate_integer(term.shape[1], model, scope)


def list_index_values(index: t.Symbol, model: Interpretation, scope: Scope) -> list[Scalar]:
    assert index.values is not None and index.values.last is not None
    last = evaluate_integer(index.values.last, model, scope)
    budget.spend(last)
    return list(range(index.values.first, last + 1))


def iter_scopes(indices: tuple[t.Symbol, ...], model: Interpretation, scope: Scope) -> Iterator[Scope]:
    """Yield `scope` extended with each combination of values of `indices`."""
    for values in product(*[list_index_values(index, model, scope) for index in indices]):
        budget.spend(1)
        yield scope | dict(zip(indices, values, strict=True))


def evaluate_members(part: t.Node, model: Interpretation, scope: Scope) -> list[Value]:
    """Return the values of the members of `part` if it is a `Joint`, otherwise the value of `part` alone."""
    if not isinstance(part, t.Joint):
        return [evaluate(part, model, scope)]
    return [evaluate(x, model, inner) for inner in iter_scopes(part.over, model, scope) for x in part.members]


type EvaluationRule = Callable[[Any, Interpretation, Scope], Value]
RULES: dict[type, EvaluationRule] = {}


def register_rule(*node_types: type) -> Callable[[EvaluationRule], EvaluationRule]:
    def register(function: EvaluationRule) -> EvaluationRule:
        RULES.update(dict.fromkeys(node_types, function))
        return function

    return register


def register_operator(kind: type, function: Callable[..., Value]) -> None:
    """Register the rule that evaluates a node of type `kind` as `function` of its children's values."""
    RULES[kind] = lambda node, model, scope: function(*[evaluate(c, model, scope) for c in node.children])


# Names


RULES[t.Number] = lambda node, model, scope: node.value
RULES[t.Symbol] = lambda node, model, scope: scope[node] if node in scope else model.lookup_symbol(node, ())


@register_rule(t.Apply)
def _evaluate_application(node: t.Apply, model: Interpretation, scope: Scope) -> Value:
    function = scope.get(node.head) or (lambda *inputs: model.lookup_symbol(node.head, inputs))
    return map_outcomes(function, *[evaluate(term, model, scope) for term in node.inputs])


# Arithmetic


def _select_max(a: Scalar, b: Scalar) -> Scalar:
    return a if sign(a - b) >= 0 else b


def _sum_squares(value: Value) -> Scalar:
    return matrices.dot(get_entries(value), get_entries(value))


def _select_entry(matrix: Value, row: Scalar, column: Scalar) -> Scalar:
    def get_entry(*position: Scalar) -> Scalar:
        rows, (r, c) = get_rows(matrix), map(concretize, position)
        if not (is_integer(r) and is_integer(c)):
            raise UndecidableError("a row or column index is not an integer")
        is_in_range = 1 <= r <= len(rows) and 1 <= c <= len(rows[0])
        return rows[int(r) - 1][int(c) - 1] if is_in_range else ZERO

    return map_outcomes(get_entry, row, column)


register_operator(t.Add, lambda *terms: reduce(matrices.add, terms, ZERO))
register_operator(t.Neg, matrices.negate)
register_operator(t.Mul, lambda *factors: reduce(matrices.multiply, factors) if factors else ONE)
register_operator(t.Div, lambda numer, denom: matrices.multiply(numer, scalars.reciprocal(denom)))
register_operator(t.Exp, reals.exp)
register_operator(t.Log, reals.log)
register_operator(t.Sqrt, lambda x: map_outcomes(reals.sqrt, x))
register_operator(t.Abs, lambda x: map_outcomes(lambda a: a * sign(a), x))
register_operator(t.Greater, lambda x, y: map_outcomes(_select_max, x, y))
register_operator(t.Lesser, lambda x, y: -map_outcomes(_select_max, -x, -y))
register_operator(t.Entry, _select_entry)
register_operator(t.Transpose, matrices.transpose)
register_operator(t.Inverse, lambda x: map_outcomes(matrices.inverse, x))
register_operator(t.Trace, lambda x: sum([row[k] for k, row in enumerate(get_rows(x))], ZERO))
register_operator(t.Norm, lambda x: map_outcomes(reals.sqrt, _sum_squares(x)))
register_operator(t.And, lambda *events: reduce(matrices.multiply, events, ONE))
register_operator(t.Indicator, lambda event: event)


@register_rule(t.Pow)
def _evaluate_power(node: t.Pow, model: Interpretation, scope: Scope) -> Value:
    exponent = evaluate(node.exponent, model, scope)
    if not is_integer(exponent):
        return map_outcomes(reals.power, evaluate(node.base, model, scope), exponent)
    if isinstance(node.base, t.Norm | t.Abs) and exponent % 2 == 0:
        return scalars.integer_power(_sum_squares(evaluate(node.base.body, model, scope)), int(exponent) // 2)
    base = evaluate(node.base, model, scope)
    if type(base) is not matrices.Matrix:
        return scalars.integer_power(base, int(exponent))
    budget.spend(int(exponent))
    factors = [base] * int(exponent)
    return reduce(lambda a, b: map_entries(scalars.check_magnitude, matrices.multiply(a, b)), factors)


# Events


@register_rule(t.Relation)
def _evaluate_relation(node: t.Relation, model: Interpretation, scope: Scope) -> Value:
    difference = evaluate(node.left, model, scope) - evaluate(node.right, model, scope)
    return map_outcomes(lambda x: ONE if sign(x) in RELATION_SIGNS[node.op] else ZERO, difference)


# Operators over an index


def _iter_operands(
    node: t.IndexedOperator, identity: Scalar, model: Interpretation, scope: Scope
) -> Iterator[Value]:
    for value in list_index_values(node.var, model, scope):
        inner = scope | {node.var: value}
        indicator = ONE if node.where is None else evaluate(node.where, model, inner)
        if indicator == 1:
            yield evaluate(node.body, model, inner)
        elif indicator:
            body = matrices.multiply(indicator, evaluate(node.body, model, inner))
            yield matrices.add(body, (1 - indicator) * identity)


@register_rule(t.Summation)
def _evaluate_sum(node: t.Summation, model: Interpretation, scope: Scope) -> Value:
    zero = ZERO if node.is_scalar else tabulate(*evaluate_shape(node, model, scope), lambda r, c: ZERO)
    return reduce(matrices.add, _iter_operands(node, ZERO, model, scope), zero)


@register_rule(t.Product)
def _evaluate_product(node: t.Product, model: Interpretation, scope: Scope) -> Value:
    return reduce(lambda a, b: scalars.check_magnitude(a * b), _iter_operands(node, ONE, model, scope), ONE)


@register_rule(t.Maximum)
def _evaluate_maximum(node: t.Maximum, model: Interpretation, scope: Scope) -> Value:
    return reduce(lambda a, b: map_outcomes(_select_max, a, b), _iter_operands(node, ZERO, model, scope))


@register_rule(t.Table)
def _evaluate_table(node: t.Table, model: Interpretation, scope: Scope) -> Value:
    def evaluate_entry(*position: int) -> Scalar:
        return evaluate(node.body, model, scope | dict(zip(node.over, position, strict=False)))

    return tabulate(*evaluate_shape(node, model, scope), evaluate_entry)


@register_rule(t.Identity, t.Ones)
def _evaluate_constant_matrix(node: t.Term, model: Interpretation, scope: Scope) -> Value:
    return tabulate(*evaluate_shape(node, model, scope), lambda r, c: int(r == c or type(node) is t.Ones))


# Probability


def _build_expectation(
    given: t.Conditioning, model: Interpretation, scope: Scope
) -> Callable[[Value], Value]:
    if not given:
        return lambda value: map_entries(rv.mean, value)
    terms = [part for part in given if not isinstance(part, t.Statement)]
    variables = [x for part in terms for x in evaluate_members(part, model, scope)]
    events = [evaluate(part, model, scope) for part in given if isinstance(part, t.Statement)]
    event = reduce(matrices.multiply, events, ONE)
    return lambda value: map_entries(lambda entry: rv.conditional_mean(entry, variables, event), value)


@register_rule(t.Expectation, t.Probability)
def _evaluate_expectation(node: t.Expectation | t.Probability, model: Interpretation, scope: Scope) -> Value:
    return _build_expectation(node.given, model, scope)(evaluate(node.fields[0], model, scope))


@register_rule(t.Covariance, t.Variance)
def _evaluate_covariance(node: t.Covariance | t.Variance, model: Interpretation, scope: Scope) -> Value:
    expect = _build_expectation(node.given, model, scope)
    left, right = evaluate(node.fields[0], model, scope), evaluate(node.fields[-2], model, scope)
    if not node.given and set(rv.get_space([left])).isdisjoint(rv.get_space([right])):
        return tabulate(len(get_rows(left)), len(get_rows(right)), lambda r, c: ZERO)
    second_moment = expect(matrices.multiply(left, matrices.transpose(right)))
    mean_product = matrices.multiply(expect(left), matrices.transpose(expect(right)))
    return matrices.subtract(second_moment, mean_product)


# Calculus


def compute_derivative(value: Value, origin: ExpansionPoint, order: int) -> Value:
    """Return the derivative of the germ `value` at `origin`. With `order` 0, return its limit."""

    def differentiate_entry(entry: Scalar) -> Scalar:
        if scalars.get_level(entry) != origin.level:
            return ZERO if order else entry
        series = origin.to_series(entry)
        if series.is_unbounded:
            raise UndefinedError("a limit is infinite")
        return series.get_coefficient(order) * factorial(order)

    return map_entries(lambda entry: map_outcomes(differentiate_entry, entry), value)


@register_rule(t.Derivative)
def _evaluate_derivative(node: t.Derivative, model: Interpretation, scope: Scope) -> Value:
    order = evaluate_integer(node.order, model, scope)
    budget.spend(order**2)

    def differentiate_at(point: Scalar) -> Value:
        if not order:
            return evaluate(node.body, model, scope | {node.var: point})
        origin = ExpansionPoint(point, precision=order + 2)
        body = evaluate(node.body, model, scope | {node.var: origin.variable})
        # The right-hand derivative is used only if the hypotheses or the example allow breakpoints.
        if not model.problem.allow_jumps and not model.problem.example.formulas and origin.is_breakpoint:
            raise UndecidableError("a derivative is taken where its function has a breakpoint")
        return compute_derivative(body, origin, order)

    return map_outcomes(differentiate_at, evaluate(node.at, model, scope))


def expand_at_limit(
    node: t.Limit | t.Tends, model: Interpretation, scope: Scope
) -> tuple[Value, ExpansionPoint]:
    origin = ExpansionPoint(None if node.towards == "infinity" else ZERO, precision=LIMIT_PRECISION)
    return evaluate(node.body, model, scope | {node.var: origin.variable}), origin


@register_rule(t.Limit)
def evaluate_limit(node: t.Limit | t.Tends, model: Interpretation, scope: Scope) -> Value:
    return compute_derivative(*expand_at_limit(node, model, scope), 0)


@register_rule(t.Integral)
def _evaluate_integral(node: t.Integral, model: Interpretation, scope: Scope) -> Value:
    def integrate_between(lower: Scalar, upper: Scalar) -> Scalar:
        lower, upper = concretize(lower), concretize(upper)
        if (direction := sign(upper - lower)) <= 0:
            return -integrate_between(upper, lower) if direction else ZERO
        intervals = iter_intervals(evaluate_body, lower, upper)
        return sum((map_outcomes(partial(_integrate_piece, x), x.result) for x in intervals), ZERO)

    def evaluate_body(point: Scalar) -> Scalar:
        return evaluate(node.body, model, scope | {node.var: point})

    return map_outcomes(integrate_between, *[evaluate(x, model, scope) for x in (node.lower, node.upper)])


def _integrate_piece(interval: OpenInterval[Scalar], piece: Scalar) -> Scalar:
    primitive = univariate.antiderivative(interval.origin.to_polynomial(piece))
    return univariate.evaluate_at(primitive, interval.end) - univariate.evaluate_at(primitive, interval.start)
