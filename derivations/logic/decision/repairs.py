"""Small changes that make a false relation true: the evidence that it is a slip, and a hint at where."""

from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from enum import IntEnum
from itertools import islice
from typing import Any, NamedTuple

from derivations.logic import terms as t
from derivations.logic.decision.claims import (
    MEDIUM_BUDGET,
    SECOND_BUDGET,
    SHORT_BUDGET,
    Goal,
    get_refutation_hypotheses,
    get_sizes,
    is_satisfiable,
    iter_falsifying_models,
    prove_goal,
)
from derivations.logic.models import Model, Truth, refute
from derivations.logic.models.refutation import quantify_free_indices
from derivations.logic.printing import format_unicode
from derivations.logic.terms import Relation, Symbol, Term, is_index

MAX_SITE_COUNT = 60
MAX_CANDIDATE_COUNT = 900
MAX_CONFIRMATION_COUNT = 6
MIN_MODEL_COUNT = 6
MAX_QUOTE_LENGTH = 60
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


class Strength(IntEnum):
    """How surely a repair shows a slip, and not a step that uses an unstated fact."""

    HINT = 0
    """A term is dropped, which an unstated fact often justifies."""
    WEAK = 1
    STRONG = 2
    """A sign or a numerical factor. It is a slip whatever the unknown notation means."""


class Repair(NamedTuple):
    """`is_proved` is False if the repaired `claim` only held in every model tried."""

    claim: Relation
    hint: str
    strength: Strength
    is_proved: bool = True


class _Site(NamedTuple):
    """A subterm, where it is in words, and how to build the claim with another term there."""

    term: Term
    parent: t.Node
    name: str
    rebuild: Callable[[Term], Any]


type _Change = tuple[Term, str]


def find_repair(
    goal: Goal,
    strengths: Collection[Strength],
    is_acceptable: Callable[[Relation], bool] = lambda _: True,
    is_interpreted: Callable[[Term], bool] = lambda _: True,
    *,
    needs_proof: bool = False,
) -> Repair | None:
    """Return the first repair of one of these `strengths` that makes the claim of `goal` true.

    Args:
        is_acceptable: Rules out repaired claims.
        is_interpreted: Rules out the terms inside which nothing may be changed.
        needs_proof: Rules out a repaired claim that only holds in every model tried.
    """
    assert isinstance(goal.claim, Relation)
    models = list(islice(iter_falsifying_models(goal), 4))[::-1]
    candidates = islice(_iter_repairs(goal.claim, strengths, is_interpreted), MAX_CANDIDATE_COUNT)
    likely = (
        c
        for c in candidates
        if _holds_in_all(Goal(c.claim, goal.hypotheses), models) and is_acceptable(c.claim)
    )
    for candidate in islice(likely, MAX_CONFIRMATION_COUNT):
        repaired = Goal(candidate.claim, goal.hypotheses)
        if next(iter_falsifying_models(repaired), None):
            continue
        if prove_goal(repaired, MEDIUM_BUDGET if models else SECOND_BUDGET):
            return candidate
        if needs_proof or candidate.claim.op != "=":
            continue
        result = refute(candidate.claim, get_refutation_hypotheses(repaired))
        if result.pass_count >= MIN_MODEL_COUNT and not result.counterexample:
            return candidate._replace(is_proved=False)
    return None


def find_moved_term(goal: Goal) -> Repair | None:
    """Return a repair if the claim of `goal` follows once one term of its first hypothesis changes sign."""
    premise, *others = goal.hypotheses
    if not (isinstance(premise, Relation) and isinstance(goal.claim, Relation)):
        return None
    for site in islice(
        _iter_sites(premise, lambda term: term in premise.children), MAX_CONFIRMATION_COUNT * 2
    ):
        for term, _ in _change_sign(site, premise) if isinstance(site.parent, t.Add) else ():
            hypotheses = (site.rebuild(term), *others)
            if prove_goal(Goal(goal.claim, hypotheses), SHORT_BUDGET) and is_satisfiable(hypotheses):
                hint = f"{format_unicode(site.term)} from the row before has the wrong sign"
                return Repair(goal.claim, hint, Strength.STRONG)
    return None


def _holds_in_all(goal: Goal, models: list[Model]) -> bool:
    closed = quantify_free_indices(*goal)
    if not models:
        return True
    truths = []
    for model in models:
        truths.append(model.get_truth(closed))
        if truths[-1] is Truth.FALSE:
            return False
    return max(truths) >= Truth.LIKELY


def _iter_repairs(
    claim: Relation, strengths: Collection[Strength], is_interpreted: Callable[[Term], bool]
) -> Iterator[Repair]:
    left, op, right = claim.left, claim.op, claim.right
    if op == "!=":
        yield Repair(t.Eq(left, right), "the two sides are equal", Strength.STRONG)
        return
    if op != "=" and Strength.WEAK in strengths:
        yield from [
            Repair(left <= right if op == "<" else left >= right, "the two sides can be equal", Strength.WEAK)
        ] * (len(op) == 1)
        yield Repair(
            left >= right if "<" in op else left <= right, "the inequality goes the other way", Strength.WEAK
        )
    sites = list(islice(_iter_sites(claim, is_interpreted), MAX_SITE_COUNT))
    passes: list[tuple[Strength, Callable[[_Site, Relation], Iterator[_Change]]]] = [
        (Strength.STRONG, _change_sign),
        (Strength.STRONG, _change_coefficient),
        (Strength.STRONG, _count_summand),
        (Strength.WEAK, _distribute_operator),
        (Strength.WEAK, _change_factor),
        (Strength.WEAK, _change_exponent),
        (Strength.WEAK, _swap_operands),
        (Strength.HINT, _drop_term),
    ]
    for strength, change in passes:
        # Many changes make an inequality true, so there only its direction counts.
        for site in sites if strength in strengths and op == "=" else ():
            with suppress(t.IllFormedError):
                for new, hint in change(site, claim):
                    with suppress(t.IllFormedError):
                        yield Repair(site.rebuild(new), hint or _format_replacement(site.term, new), strength)


def _format_replacement(old: Term, new: Term) -> str:
    quotes = [format_unicode(term) for term in (new, old)]
    return (
        "it holds with {} in place of {}".format(*quotes)
        if max(map(len, quotes)) <= MAX_QUOTE_LENGTH
        else "it holds after one small change"
    )


def _iter_sites(claim: Relation, is_interpreted: Callable[[Term], bool]) -> Iterator[_Site]:
    """Yield the subterms breadth first, those on the right before those on the left."""
    queue = deque(
        [
            _Site(claim.right, claim, "the right side", lambda new: Relation(claim.left, claim.op, new)),
            _Site(claim.left, claim, "the left side", lambda new: Relation(new, claim.op, claim.right)),
        ]
    )
    while queue:
        yield (site := queue.popleft())
        term = site.term
        if isinstance(term, Symbol) or not is_interpreted(term):
            continue
        for position, child in enumerate(term.children):
            if (
                isinstance(child, Term)
                and child not in term.bound
                and not (isinstance(child, Symbol) and child.arity)
            ):
                is_top = site.parent is claim and isinstance(term, t.Add) and position < len(ORDINALS)
                name = f"the {ORDINALS[position]} term on the {site.name.split()[1]}" if is_top else ""
                queue.append(_Site(child, term, name, _make_rebuilder(site, position)))


def _make_rebuilder(site: _Site, position: int) -> Callable[[Term], Any]:
    def rebuild_claim(new: Term) -> Any:
        children = iter([*site.term.children[:position], new, *site.term.children[position + 1 :]])
        return site.rebuild(site.term.map(lambda _: next(children)))

    return rebuild_claim


def _is_summand(site: _Site) -> bool:
    """Return whether scaling `site` differs from scaling its parent."""
    is_factor = isinstance(
        site.parent, t.Mul | t.Div | t.Neg | t.Summation | t.Expectation | t.Transpose | t.Entry | t.Integral
    )
    is_subscript = isinstance(site.parent, t.Apply) and site.parent.head.indices
    return not (is_factor or is_subscript) and site.term is not t.ZERO


def _describe_site(site: _Site) -> str:
    quote = format_unicode(site.term)
    return site.name or (quote if len(quote) <= MAX_QUOTE_LENGTH else "one term")


def _is_copied(site: _Site, claim: Relation) -> bool:
    """Return whether `site` is a term that stands on both sides, and so is not where the slip is."""
    sides = [side.terms if isinstance(side, t.Add) else (side,) for side in (claim.left, claim.right)]
    return site.name.endswith(("right", "left")) and all(site.term in side for side in sides)


def _change_sign(site: _Site, claim: Relation) -> Iterator[_Change]:
    if _is_summand(site) and not _is_copied(site, claim):
        yield (
            site.term.body if isinstance(site.term, t.Neg) else t.Neg(site.term),
            f"{_describe_site(site)} has the wrong sign",
        )


def _scale_term(site: _Site, factor: Term) -> Iterator[_Change]:
    opening = f"{_describe_site(site)} is off by a factor {format_unicode(factor)}"
    yield t.Mul((factor, site.term)), f"{opening}: multiply by {format_unicode(factor)}"
    yield site.term / factor, f"{opening}: divide by {format_unicode(factor)}"


def _change_coefficient(site: _Site, claim: Relation) -> Iterator[_Change]:
    if (
        _is_summand(site)
        and not _is_copied(site, claim)
        and site.term.free
        and not (isinstance(site.parent, t.Pow) and site.parent.exponent is site.term)
    ):
        yield from _scale_term(site, t.TWO)


def _count_summand(site: _Site, claim: Relation) -> Iterator[_Change]:
    """Multiply a term by n, where the other side is a sum of n terms that was taken apart."""
    if site.parent is claim.right and isinstance(claim.right, t.Add) and isinstance(claim.left, t.Summation):
        values = claim.left.var.values
        if values and values.first == 1 and values.last and site.term is not t.ZERO:
            yield next(_scale_term(site, values.last))


def _change_factor(site: _Site, claim: Relation) -> Iterator[_Change]:
    term = site.term
    if isinstance(term, t.Number) and term.value and not isinstance(site.parent, t.Apply | t.Derivative):
        yield from (
            (t.as_term(value), "")
            for value in (term.value + 1, term.value - 1, term.value**2, term.value + 2, term.value - 2)
            if value and value != term.value
        )
    if _is_summand(site) and not _is_copied(site, claim):
        nodes = [node for node in claim.walk() if isinstance(node, Symbol | t.Apply)]
        names = [
            n
            for n in nodes
            if n.is_scalar
            and (not n.arity and not n.values if isinstance(n, Symbol) else not n.head.arguments)
        ]
        other = claim.left if site.term is claim.right else claim.right
        factors = (
            [f for f in other.factors if _is_elementary(f)]
            if site.parent is claim and isinstance(other, t.Mul)
            else []
        )
        for factor in dict.fromkeys([*get_sizes([claim]), *names[:6], *factors, t.Number(3), t.Number(4)]):
            yield from _scale_term(site, factor)


def _is_elementary(term: Term) -> bool:
    """Return whether `term` has no sum, moment or function, whose value an unstated fact may make 1."""
    return term.is_scalar and not any(
        isinstance(node, t.IndexedOperator | t.MomentOperator | t.CalculusOperator | t.Apply)
        for node in term.walk()
    )


def _change_exponent(site: _Site, claim: Relation) -> Iterator[_Change]:
    term = site.term
    if isinstance(term, t.Pow):
        yield from (
            (new, "")
            for new in (
                term.base,
                term.base ** (term.exponent + 1),
                term.base ** (term.exponent - 1),
                term.base**-term.exponent,
            )
        )
    elif isinstance(term, t.Sqrt | t.Transpose | t.Inverse):
        yield term.body, ""
    if (
        term.free
        and term.is_scalar
        and not is_index(term)
        and not isinstance(term, t.Pow | t.Neg)
        and not (isinstance(site.parent, t.Pow) and site.parent.base is term)
    ):
        yield term**2, ""
    if site.parent is claim and any(isinstance(node, t.Log | t.Exp) for node in claim.walk()):
        yield t.Log(term), f"{site.name} lacks a logarithm"


def _distribute_operator(site: _Site, claim: Relation) -> Iterator[_Change]:
    """Yield what an operator would give if it distributed. If the claim then holds, that was the slip."""
    term = site.term
    operand = (
        term.inputs[-1]
        if isinstance(term, t.Apply) and term.head.arguments
        else term.children[0]
        if term.children
        else None
    )
    is_nonlinear = isinstance(
        term, t.Pow | t.Log | t.Exp | t.Sqrt | t.Abs | t.Inverse | t.Transpose | t.Apply | t.Summation
    )
    if isinstance(term, t.Div) and isinstance(term.denominator, t.Add):
        yield (
            t.Add(tuple(term.numerator / part for part in term.denominator.terms)),
            "a denominator cannot be split into its terms",
        )
    match term:
        case t.Mul((t.Add(left), t.Add(right))) if len(left) == len(right):
            yield t.Add(tuple(map(t.Mul, zip(left, right, strict=True)))), "the cross terms are missing"
    if not is_nonlinear or not isinstance(operand, t.Add | t.Mul | t.Div | t.Summation):
        return

    def apply_operator(part: Term) -> Term:
        if isinstance(part, t.Neg) and isinstance(operand, t.Add):
            return t.Neg(apply_operator(part.body))
        return term.map(lambda child: part if child is operand else child)

    quote = format_unicode(term)
    hint = f"{quote if len(quote) <= MAX_QUOTE_LENGTH else 'an operator'} cannot be taken term by term"
    yield (
        operand.map(
            lambda part: part if part in operand.bound or not isinstance(part, Term) else apply_operator(part)
        ),
        hint,
    )
    if isinstance(term, t.Pow) and isinstance(operand, t.Add):
        yield t.Add(tuple(t.Pow(part, term.exponent) for part in operand.terms)), hint
    if isinstance(term, t.Log) and isinstance(operand, t.Add):
        yield t.Mul(tuple(map(t.Log, operand.terms))), hint


def _swap_operands(site: _Site, claim: Relation) -> Iterator[_Change]:
    term = site.term
    if isinstance(term, t.Mul):
        for k, (first, second) in enumerate(zip(term.factors, term.factors[1:], strict=False)):
            if not (first.is_scalar or second.is_scalar) and first.shape == second.shape:
                yield (
                    t.Mul((*term.factors[:k], second, first, *term.factors[k + 2 :])),
                    "these matrices do not commute",
                )
    elif isinstance(term, t.Div) and term.is_scalar and term.denominator.free:
        yield term.denominator / term.numerator, "a fraction is upside down"
    elif isinstance(term, Symbol) and not term.arity:
        shared = claim.left.free & claim.right.free
        others = [
            node
            for node in claim.walk()
            if isinstance(node, Symbol) and node.fields[1:] == term.fields[1:] and node is not term
        ]
        yield from ((other, "") for other in others[:6] if is_index(term) or {term, other} <= shared)


def _drop_term(site: _Site, claim: Relation) -> Iterator[_Change]:
    if site.name and isinstance(site.parent, t.Add) and not _is_copied(site, claim):
        yield t.ZERO, f"{site.name} should not be there"
