"""Exact linear algebra that expresses a polynomial as a combination of rows."""

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from functools import cache

from derivations.logic import terms as t
from derivations.logic.kernel.normal.polynomials import (
    Monomial,
    Poly,
    Rational,
    get_range,
    monomial_to_term,
    simplify_rational,
)

Combination = dict[int, Rational]


@cache
def _get_node_weight(node: t.Node) -> Rational:
    match node:
        case t.Number():
            return 0
        case t.Symbol():
            return Fraction(1, 4) if get_range(node) else 1
        case t.Apply(head, inputs):
            return (
                1
                + _get_node_weight(head)
                + sum(_get_node_weight(value) for value in inputs if not get_range(value))
            )
        case t.Pow(base, t.Number(exponent)):
            return _get_node_weight(base) * max(exponent, -exponent)
        case t.Expectation(body, given):
            return (1 + _get_node_weight(body)) ** 2 + len(given)
        case t.Indicator(t.Relation(left)) if (
            all(symbol.values for symbol in left.free) and not left.is_random
        ):
            return 0
    own_weight = 0 if isinstance(node, t.Mul | t.Neg) else 1
    return own_weight + sum(_get_node_weight(child) for child in node.children if child not in node.bound)


@cache
def get_weight(monomial: Monomial) -> float:
    """Return the complexity of `monomial`. Reduction replaces monomials by monomials of lower weight."""
    return float(sum(_get_node_weight(base) * max(exponent, -exponent) for base, exponent in monomial))


@cache
def get_rank(monomial: Monomial) -> tuple[float, str]:
    return get_weight(monomial), monomial_to_term(monomial).key


def add_multiple[Key: Hashable](
    target: dict[Key, Rational], source: Mapping[Key, Rational], factor: Rational
) -> None:
    for key, value in source.items():
        if total := target.get(key, 0) + factor * value:
            target[key] = total
        else:
            target.pop(key, None)


def divide_exact(numerator: Rational, denominator: Rational) -> Rational:
    return (
        numerator * denominator
        if denominator in (1, -1)
        else simplify_rational(Fraction(numerator) / denominator)
    )


class LinearSpan:
    """The span of polynomials known to be zero, in row echelon form with maximum-rank pivots."""

    def __init__(self) -> None:
        self.pivots: dict[Monomial, tuple[Poly, Combination]] = {}

    def reduce(self, poly: Poly) -> tuple[Poly, Combination]:
        """Return the remainder of `poly` modulo the span, and the combination of rows subtracted from it."""
        rest: dict[Monomial, Rational] = dict(poly)
        subtracted: Combination = {}
        while reducible := [monomial for monomial in rest if monomial in self.pivots]:
            pivot = max(reducible, key=get_rank)
            row, combination = self.pivots[pivot]
            factor = divide_exact(rest[pivot], row[pivot])
            add_multiple(rest, row, -factor)
            add_multiple(subtracted, combination, factor)
        return rest, subtracted

    def add_row(self, row_index: int, poly: Poly) -> None:
        rest, subtracted = self.reduce(poly)
        if rest:
            combination: Combination = {row_index: 1}
            add_multiple(combination, subtracted, -1)
            self.pivots[max(rest, key=get_rank)] = rest, combination


def solve_nonnegative(
    columns: Mapping[int, Poly], target: Poly, strict: Sequence[int] | None
) -> Combination | None:
    """Solve Σ xₖ columns[k] = `target` with x ≥ 0. If `strict` is given, xₖ > 0 for some k in it."""
    vectors: dict[int, dict[object, Rational]] = {k: dict(column.items()) for k, column in columns.items()}
    rhs: dict[object, Rational] = dict(target.items())
    if strict is not None:
        # Scale the target up by 1 + x₋₁ so that the strict coefficients sum to at least 1.
        vectors[-1] = {key: -value for key, value in rhs.items()}
        vectors[-2] = {"strict": -1}
        rhs["strict"] = 1
        for k in strict:
            vectors[k]["strict"] = 1
    solution = _run_simplex(_prune_columns(vectors, rhs), rhs)
    if solution is None:
        return None
    return {
        k: divide_exact(value, 1 + solution.get(-1, 0)) for k, value in solution.items() if k >= 0 and value
    }


def _prune_columns(
    vectors: dict[int, dict[object, Rational]], rhs: Mapping[object, Rational]
) -> dict[int, dict[object, Rational]]:
    """Return `vectors` without the columns that have an entry which no column or `rhs` can cancel."""
    while True:
        available = {(key, value > 0) for vector in vectors.values() for key, value in vector.items()}
        available |= {(key, value < 0) for key, value in rhs.items()}
        kept = {
            k: v for k, v in vectors.items() if all((key, value < 0) in available for key, value in v.items())
        }
        if len(kept) == len(vectors):
            return kept
        vectors = kept


def _run_simplex(
    vectors: dict[int, dict[object, Rational]], rhs: Mapping[object, Rational]
) -> Combination | None:
    """Run phase one of the simplex method with Bland's rule. The key None holds each row's right side."""
    equations: dict[object, dict[int | None, Rational]] = {key: {None: value} for key, value in rhs.items()}
    for k, vector in vectors.items():
        for key, value in vector.items():
            equations.setdefault(key, {})[k] = value
    rows = [{k: -v for k, v in row.items()} if row.get(None, 0) < 0 else row for row in equations.values()]
    basis: list[int] = list(range(-len(rows) - 2, -2))
    cost: dict[int | None, Rational] = {}
    for row in rows:
        add_multiple(cost, row, 1)
    while cost.get(None):
        entering = min((k for k, value in cost.items() if k is not None and value > 0), default=None)
        if entering is None:
            return None
        ratios = [
            (divide_exact(r.get(None, 0), r[entering]), basis[i], i)
            for i, r in enumerate(rows)
            if r.get(entering, 0) > 0
        ]
        leaving = min(ratios)[2]
        pivot = rows[leaving] = {
            k: divide_exact(value, rows[leaving][entering]) for k, value in rows[leaving].items()
        }
        basis[leaving] = entering
        for row in (*rows, cost):
            if row is not pivot and entering in row:
                add_multiple(row, pivot, -row[entering])
    return {k: row.get(None, 0) for k, row in zip(basis, rows, strict=True) if k >= -2}
