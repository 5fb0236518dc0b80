"""Standard inequalities relevant to a goal, supplied to the search as additional facts."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations, islice, permutations

from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.kernel import Theorem
from derivations.logic.kernel.cited import U, V, cauchy_schwarz
from derivations.logic.kernel.normal import normalize, normalize_term
from derivations.logic.kernel.normal.polynomials import Poly, monomial_to_term, poly_to_term
from derivations.logic.search.errors import RECOVERABLE_ERRORS, NotProvedError
from derivations.logic.search.lemmas import LemmaThunk
from derivations.logic.search.protocol import ProverProtocol
from derivations.logic.search.rules import get_relation, try_normalize
from derivations.logic.search.tactics import enclosures

MAX_PAIR_COUNT = 6


def suggest_bounds(term: t.Term, poly: Poly, prover: ProverProtocol) -> Iterator[LemmaThunk]:
    """Yield thunks for inequalities about `term`, whose remainder with denominators cleared is `poly`."""
    for node in poly_to_term(poly).walk():
        for square in _suggest_squares(node) if isinstance(node, t.Summation) else ():
            yield partial(_prove_nonnegative, square, poly_to_term(poly))
    for node in term.walk():
        for square in _suggest_squares(node):
            yield partial(_prove_nonnegative, square, term)
            if isinstance(square, t.Pow) and isinstance(square.base, t.Norm) and square.free <= term.free:
                yield partial(_prove_reduced_square, square, prover)
        if isinstance(node, t.Summation) and node.where is None and node.is_scalar and node.free <= term.free:
            for index in sorted(term.free, key=lambda symbol: symbol.key):
                if index.values is node.var.values and not (index.arity or index.random):
                    yield partial(_prove_remainder_sign, node, index, prover)
        if isinstance(node, t.Maximum) and node.free <= term.free:
            yield partial(lambda maximum: kernel.get_operator_axioms(maximum)[0], node)
            yield partial(_bound_maximum, node, term, prover)
        if isinstance(node, t.Log) and prover.may_cite and not node.free <= term.free:
            yield partial(lambda log: _generalise_indices(enclosures.cite_tangent_bound(log), term), node)
    for fact in prover.facts:
        match fact.claim:
            case t.Relation(t.Summation(_, _, None) as total, "=" | "<=") if total.is_scalar:
                yield partial(_bound_summands, total, fact, prover)
    vectors = [node.body for node in term.walk() if isinstance(node, t.Norm) and node.free <= term.free]
    for a, b in islice(combinations(vectors, 2), MAX_PAIR_COUNT):
        yield partial(lambda a, b: _prove_nonnegative(t.Norm(a - b) ** 2, term), a, b)
    variates = [v.body for v in term.walk() if isinstance(v, t.Variance) and v.is_scalar and not v.given]
    for a, b in islice(combinations(variates, 2), MAX_PAIR_COUNT):
        yield partial(_prove_nonnegative, t.Var(a - b), term)
        yield partial(_prove_nonnegative, t.Var(a + b), term)
        if prover.may_cite:
            yield partial(kernel.instantiate, kernel.cite(cauchy_schwarz.name), {U: a, V: b})
    for point in _iter_tangent_points(poly) if prover.may_cite else ():
        yield partial(enclosures.cite_tangent_bound, point)
    yield from enclosures.bound_constants(normalize(term), prover)


def _suggest_squares(node: t.Node) -> Iterator[t.Term]:
    """Yield the squares and variances that may bound `node`."""
    match node:
        case t.Variance() | t.Probability() if node.is_scalar:
            yield node
        case t.Pow(_, t.Number(2)) if len(try_normalize(node)) > 1:
            yield node
        case t.Summation(t.Pow(body, t.Number(2)), var, None) if body.is_scalar:
            yield t.Sum((body - t.Sum(body, var) / t.Sum(1, var)) ** 2, var)
        case t.Trace(t.Inverse(t.Mul((t.Transpose(root), other))) as inverse) if root is other:
            yield t.Norm(root * inverse) ** 2
        case t.Trace(t.Mul(factors)) | t.Mul(factors) if isinstance(node, t.Term) and node.is_scalar:
            chain = [factor for factor in factors if not factor.is_scalar]
            for start in range(1, len(chain)):
                with suppress(t.IllFormedError):
                    match chain[start]:
                        case t.Inverse(t.Mul((t.Transpose(root), other))) if root is other:
                            yield t.Norm(t.Mul((root, *chain[start:]))) ** 2
                        case _ if len(chain) <= 2 * start + 1:
                            yield t.Norm(t.Mul(tuple(chain[start:]))) ** 2


def _generalise_indices(fact: Theorem, outer: t.Term) -> Theorem:
    """Generalise `fact`, which is about a subterm of `outer`, over the indices that `outer` binds."""
    for var in sorted(fact.claim.free - outer.free, key=lambda symbol: symbol.key):
        fact = kernel.generalise(fact, var)
    return fact


def _prove_nonnegative(square: t.Term, outer: t.Term) -> Theorem:
    return _generalise_indices(kernel.derive_sign(square), outer)


def _bound_summands(total: t.Summation, fact: Theorem, prover: ProverProtocol) -> Theorem:
    """Prove that each non-negative summand of `total` is at most the bound that `fact` gives for it."""
    index = t.make_fresh_symbol(total.var, prover.symbols | {total.var})
    others = _prove_remainder_sign(total, index, prover)
    bound = get_relation(fact)
    slack = -bound.difference if bound.op == "=" else bound.difference
    gap = kernel.derive_sign(t.Add((get_relation(others).difference, slack)), others, fact)
    claim = t.substitute(total.body, {total.var: index}) <= bound.right
    return kernel.generalise(prover.restate(gap, claim), index)


def _prove_reduced_square(square: t.Term, prover: ProverProtocol) -> Theorem:
    equation = prover.simplify_term(square)
    return kernel.rewrite(kernel.derive_sign(square), get_relation(equation).right >= 0, equation)


def _prove_remainder_sign(total: t.Summation, index: t.Symbol, prover: ProverProtocol) -> Theorem:
    """Prove the sign of `total` without its summand at `index`, which compares that summand with `total`."""
    var = t.make_fresh_symbol(total.var, total.free | {index})
    rest = t.Sum(t.substitute(total.body, {total.var: var}), var, where=t.Ne(var, index))
    return kernel.derive_sign(rest, *prover.find_signs(rest, strict=False))


def _bound_maximum(maximum: t.Maximum, term: t.Term, prover: ProverProtocol) -> Theorem:
    """Prove that `maximum` is at most the expression that it is compared with in `term`."""
    slope = min((normalize(term).get(monomial, 0) for monomial in normalize(maximum)), default=0)
    if slope >= 0:
        raise NotProvedError
    bound = kernel.specialise(kernel.get_operator_axioms(maximum)[1], normalize_term(maximum - term / slope))
    assert isinstance(bound.claim, t.Implies)
    return kernel.modus_ponens(bound, prover.prove_premise(bound.claim.premise))


def _iter_tangent_points(poly: Poly) -> Iterator[t.Term]:
    """Yield points x for eˣ ≥ 1 + x: pairwise differences of the exponents and logarithms in `poly`."""
    exponents = [t.Log(monomial_to_term(tuple(p for p in m if isinstance(p[0], t.Exp)))) for m in poly]
    logarithms: Poly = {m: c for m, c in poly.items() if len(m) == 1 and isinstance(m[0][0], t.Log)}
    with suppress(*RECOVERABLE_ERRORS):
        points = dict.fromkeys(map(normalize_term, [t.ZERO, *exponents, poly_to_term(logarithms)]))
        for u, v in permutations(list(points)[:4], 2):
            yield normalize_term(u - v)
