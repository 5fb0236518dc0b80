"""Rational bounds on constants such as e⁻¹, log 2 and √2, all derived from eˣ ≥ 1 + x or by squaring."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from math import floor, isqrt, log

from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.kernel import Theorem
from derivations.logic.kernel.cited import U, exp_above_tangent
from derivations.logic.kernel.normal import normalize
from derivations.logic.kernel.normal.polynomials import Poly, Rational
from derivations.logic.search.lemmas import LemmaThunk
from derivations.logic.search.protocol import ProverProtocol
from derivations.logic.search.rules import get_relation
from derivations.logic.search.tactics.monotone import prove_from_squares

HALVINGS = 40
PRECISION = 10**40
MAX_EXPONENT = 50


def bound_constants(poly: Poly, prover: ProverProtocol) -> Iterator[LemmaThunk]:
    """Yield thunks for a lower and an upper bound on each such constant that is a monomial of `poly`."""
    for monomial in poly:
        match monomial:
            case ((t.Exp(t.Number(1)), power),) if prover.may_cite and max(power, -power) < MAX_EXPONENT:
                yield partial(_bound_exp_below, power, prover)
                yield partial(_bound_exp_above, power, prover)
            case ((t.Log(t.Abs(t.Number(int(integer)))), 1),) if prover.may_cite and integer < PRECISION:
                yield partial(_bound_log, integer, prover)
        if monomial and all(isinstance(b, t.Abs) and not b.free and 2 * e == 1 for b, e in monomial):
            radicand = t.Mul(tuple(base for base, _ in monomial))
            yield partial(_bound_root, radicand, prover)


def cite_tangent_bound(point: t.TermLike) -> Theorem:
    return kernel.instantiate(kernel.cite(exp_above_tangent.name), {U: t.as_term(point)})


def _bound_exp_below(x: Rational, prover: ProverProtocol) -> Theorem:
    """Prove a lower bound on exp(`x`) from the tangent at x / 2**HALVINGS by repeated squaring."""
    x = Fraction(x, 2**HALVINGS)
    low = 1 + x
    fact = prover.restate(cite_tangent_bound(x), t.exp(x) >= low)
    for _ in range(HALVINGS):
        rounded = Fraction(floor(low * low * PRECISION), PRECISION)
        gap = t.Mul((get_relation(fact).difference, t.exp(x) + low)) + (low * low - rounded)
        x, low = 2 * x, rounded
        fact = prover.restate(kernel.derive_sign(gap, fact), t.exp(x) >= low)
    return fact


def _bound_exp_above(x: Rational, prover: ProverProtocol) -> Theorem:
    fact = _bound_exp_below(-x, prover)
    claim = get_relation(fact)
    gap = t.Mul((claim.difference, t.exp(x))) / claim.right
    return prover.restate(kernel.derive_sign(gap, fact), t.exp(x) <= 1 / claim.right)


def _bound_log(integer: int, prover: ProverProtocol) -> list[Theorem]:
    """Prove bounds on log(`integer`) from tangents at a float estimate. Any estimate gives valid bounds."""
    estimate = Fraction(log(integer)).limit_denominator(10**9)
    facts = []
    for sign in (1, -1):
        tangent, upper = (
            cite_tangent_bound(sign * (estimate - t.log(integer))),
            _bound_exp_above(sign * estimate, prover),
        )
        gap = get_relation(tangent).difference + t.Mul(
            (get_relation(upper).difference, t.as_term(Fraction(integer) ** -sign))
        )
        facts.append(kernel.derive_sign(gap, tangent, upper))
    return facts


def _bound_root(radicand: t.Term, prover: ProverProtocol) -> list[Theorem]:
    low = Fraction(isqrt(int(normalize(radicand)[()]) * PRECISION**2), PRECISION)
    root = t.sqrt(radicand)
    return [
        prove_from_squares(prover, t.as_term(low) <= root),
        prove_from_squares(prover, root <= low + Fraction(1, PRECISION)),
    ]
