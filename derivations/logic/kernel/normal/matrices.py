"""Entries of matrix expressions, which reduce products, traces and norms to scalar sums."""

from functools import cache, partial

import derivations.logic.kernel.normal.polynomials as p
from derivations.logic import terms as t
from derivations.logic.kernel.errors import RuleApplicationError
from derivations.logic.kernel.normal.functions import invert_poly
from derivations.logic.kernel.normal.sums import make_unused, normalize_binder


def make_indices(sizes: tuple[t.Term, ...], *context: t.Node) -> tuple[list[t.Term], list[t.Symbol]]:
    """Return a coordinate for each of `sizes`, 1 or an index unused in `context`, and the indices alone."""
    names = make_unused([t.index("i", size) for size in sizes], [s for node in context for s in node.free])
    result: list[t.Term] = [t.ONE if size is t.ONE else name for size, name in zip(sizes, names, strict=True)]
    return result, [index for index in result if isinstance(index, t.Symbol)]


def sum_over_indices(body: t.Term, indices: list[t.Symbol]) -> t.Term:
    return t.Sum(body, *indices) if indices else body


@cache
def get_entry(matrix: t.Term, row: t.Term, column: t.Term) -> t.Term:
    """Return the entry of `matrix` at a valid `row` and `column`, from entries of symbols and inverses."""
    if matrix.is_scalar:
        return matrix
    if row.is_random or column.is_random:
        raise RuleApplicationError(f"a random {row=} or {column=} can index only a matrix symbol")
    match matrix:
        case t.Symbol() | t.Apply() | t.Inverse():
            return t.Entry(matrix, row, column)
        case t.Add() | t.Neg():
            return matrix.map(lambda term: get_entry(term, row, column))
        case t.Div(numerator, denominator):
            return t.Div(get_entry(numerator, row, column), denominator)
        case t.Mul(factors):
            return get_product_entry(factors, row, column)
        case t.Pow(base, t.Number(int(exponent))) if exponent < 20:
            return get_product_entry((base,) * exponent, row, column)
        case t.Transpose(body):
            return get_entry(body, column, row)
        case t.Identity():
            return t.Indicator(t.Eq(row, column))
        case t.Ones():
            return t.ONE
        case t.Table(body, over):
            return t.substitute(body, dict(zip(over, (row, column), strict=False)))
        case t.Summation(body, var, where):
            (name,) = make_unused([var], matrix.free | row.free | column.free)
            where = None if where is None else t.substitute(where, {var: name})
            return t.Summation(get_entry(t.substitute(body, {var: name}), row, column), name, where)
        case t.Expectation(body, given):
            return t.Expectation(get_entry(body, row, column), given)
        case t.Variance(body, given):
            return get_entry(t.Covariance(body, body, given), row, column)
        case t.Covariance(left, right, given):
            return t.Covariance(get_entry(left, row, t.ONE), get_entry(right, column, t.ONE), given)
    raise RuleApplicationError(f"no rule gives the entries of a {type(matrix).__name__}")


def get_product_entry(factors: tuple[t.Term, ...], row: t.Term, column: t.Term) -> t.Term:
    """Return an entry of the product of `factors` as one sum over all inner indices."""
    scalars = [factor for factor in factors if factor.is_scalar]
    chain = [factor for factor in factors if not factor.is_scalar]
    # A 1 × 1 prefix of the product is a scalar that multiplies the remaining factors.
    for end in range(1, len(chain)):
        if chain[0].shape[0] is t.ONE and chain[end - 1].shape[1] is t.ONE:
            rest = get_product_entry(tuple(chain[end:]), row, column)
            return t.Mul((*scalars, t.Mul(tuple(chain[:end])), rest))
    inner, indices = make_indices(tuple(factor.shape[1] for factor in chain[:-1]), *factors, row, column)
    entries = map(get_entry, chain, [row, *inner], [*inner, column], strict=True)
    return t.Mul((*scalars, sum_over_indices(t.Mul(tuple(entries)), indices)))


def normalize_entry(normalize: p.Normalizer, term: t.Entry) -> p.Poly:
    simplify = partial(p.simplify_term, normalize)
    matrix, row, column = term.matrix, simplify(term.row), simplify(term.column)
    if not matrix.is_scalar and isinstance(matrix, t.Symbol | t.Apply):
        return p.make_atom(
            t.Entry(matrix if isinstance(matrix, t.Symbol) else matrix.map(simplify), row, column)
        )
    if not all(map(p.is_in_range, (row, column), [t.Range(1, size) for size in matrix.shape], strict=True)):
        raise RuleApplicationError(
            f"{row=} and {column=} are not known to be within the shape {matrix.shape}"
        )
    if isinstance(matrix, t.Inverse) and not matrix.is_scalar:
        return _normalize_inverse_entry(normalize, matrix.body, row, column)
    return normalize(get_entry(matrix, row, column))


def _normalize_inverse_entry(normalize: p.Normalizer, matrix: t.Term, row: t.Term, column: t.Term) -> p.Poly:
    _, (i, j) = make_indices(matrix.shape, matrix)
    body = get_entry(matrix, i, j)
    scale: p.Poly = {(): 1}
    if len(poly := normalize(body)) == 1:
        ((monomial, number),) = poly.items()
        inside = tuple(power for power in monomial if not power[0].free.isdisjoint((i, j)))
        scale = invert_poly({tuple(power for power in monomial if power not in inside): number})
        body = p.monomial_to_term(inside)
        if normalize(body) == normalize(t.Indicator(t.Eq(i, j))):
            return p.multiply_polys(scale, normalize(t.Indicator(t.Eq(row, column))))
    # Inversion commutes with transposition, so the two variants are equal.
    variants = [
        t.Entry(t.Inverse(t.Table(*normalize_binder(normalize, body, i, j))), row, column),
        t.Entry(t.Inverse(t.Table(*normalize_binder(normalize, body, j, i))), column, row),
    ]
    return p.multiply_polys(scale, p.make_atom(min(variants, key=lambda variant: variant.key)))
