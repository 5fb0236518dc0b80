"""A tactic for matrix equations that cancels leading and trailing inverses."""

from collections.abc import Iterator

from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.kernel import Theorem
from derivations.logic.search.errors import NotProvedError
from derivations.logic.search.protocol import MatchMode, ProverProtocol


def _iter_outer_inverses(term: t.Term, end: int) -> Iterator[t.Inverse]:
    """Yield the inverses that are the first (`end` = 0) or last (−1) factor of a summand of `term`."""
    match term:
        case t.Inverse() if not term.is_scalar:
            yield term
        case t.Add(terms):
            for part in terms:
                yield from _iter_outer_inverses(part, end)
        case t.Neg(body) | t.Div(body):
            yield from _iter_outer_inverses(body, end)
        case t.Mul(factors) if chain := [factor for factor in factors if not factor.is_scalar]:
            yield from _iter_outer_inverses(chain[end], end)


def prove_by_clearing_inverses(prover: ProverProtocol, goal: t.Relation) -> Theorem:
    """Prove `goal`, D = 0, from A D B = 0 with A and B invertible."""
    gap = goal.difference
    leading, trailing = (list(dict.fromkeys(_iter_outer_inverses(gap, end)))[:1] for end in (0, -1))
    if not (leading or trailing):
        raise NotProvedError
    if t.Inverse in map(type, goal.children) and len(set(leading + trailing)) == 1:
        trailing = []
    unknown = t.make_fresh_symbol(t.matrix("D", *gap.shape, random=True), prover.symbols | goal.free)

    def multiply_sides(middle: t.Term) -> t.Term:
        return t.Mul((*[factor.body for factor in leading], middle, *[factor.body for factor in trailing]))

    # With a new symbol for the difference, only the inverses and their matrices can cancel.
    restored = t.Mul((*leading, multiply_sides(unknown), *trailing))
    premise = kernel.assume(t.Eq(multiply_sides(unknown), 0))
    is_zero = prover.with_facts([premise]).prove(t.Eq(restored, 0), MatchMode.EXACT)
    identity = prover.with_facts([]).prove(t.Eq(restored, unknown), MatchMode.EXACT)
    lemma = kernel.discharge(premise.claim, kernel.rewrite(is_zero, t.Eq(unknown, 0), identity))
    lemma = kernel.specialise(kernel.generalise(lemma, unknown), gap)
    multiplied = prover.prove(t.Eq(multiply_sides(gap), 0), MatchMode.EXACT)
    return prover.restate(kernel.modus_ponens(lemma, multiplied), goal)
