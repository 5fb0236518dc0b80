"""The ordinary assumptions under which a false claim would be proved."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from derivations.logic import terms as t
from derivations.logic.decision.claims import (
    Goal,
    Statements,
    close_claim,
    get_sizes,
    is_satisfiable,
    try_prove,
)
from derivations.logic.models import Model, Truth
from derivations.logic.printing import format_latex, format_unicode
from derivations.logic.terms import Statement, Symbol, Term, get_head_symbol, is_index

MAX_VARIABLE_COUNT = 6
MAX_ATTEMPT_COUNT = 16
BUDGET = 150


class Assumption(NamedTuple):
    """An assumption in words and as a line of an `assume` comment.

    It is a `claim`, or else the decision that the symbol `fixes` is not random.
    """

    words: str
    line: str = ""
    claim: Statement | None = None
    fixes: Symbol | None = None


def assume_fixed(name: Term) -> Assumption:
    return Assumption(
        f"{format_unicode(name)} is fixed", f"fixed: {format_latex(name)}", None, get_head_symbol(name)
    )


def find_assumptions(
    goal: Goal, model: Model, fixable: Collection[Symbol], max_count: int
) -> list[Assumption]:
    """Return at most `max_count` assumptions that prove `goal`, which is false in `model`; or none.

    They never restate the claim, overrule a hypothesis, or force a variance to 0. `fixable` are the
    symbols that are random only because nothing was declared.
    """
    search = _AssumptionSearch(goal, list(_iter_candidates(goal, fixable)))
    choices = islice(search.iter_choices(model), MAX_ATTEMPT_COUNT)
    return next(
        (list(chosen) for chosen in choices if len(chosen) <= max_count and search.is_acceptable(chosen)), []
    )


class _AssumptionSearch:
    def __init__(self, goal: Goal, candidates: list[Assumption]) -> None:
        self.goal = goal
        self.fixes = [candidate for candidate in candidates if candidate.fixes]
        self.statements = [candidate for candidate in candidates if candidate.claim is not None]

    def apply_assumptions(self, chosen: Sequence[Assumption]) -> Goal:
        fixed = {
            item.fixes: Symbol(item.fixes.name, False, *item.fixes.fields[2:])
            for item in chosen
            if item.fixes
        }
        added = [item.claim for item in chosen if item.claim is not None]
        claim, *hypotheses = (
            t.substitute(part, fixed) for part in (self.goal.claim, *self.goal.hypotheses, *added)
        )
        return Goal(claim, tuple(hypotheses))

    def is_sufficient(self, chosen: Sequence[Assumption]) -> bool:
        return bool(chosen) and try_prove(*self.apply_assumptions(chosen), BUDGET) is not None

    def is_acceptable(self, chosen: Sequence[Assumption]) -> bool:
        goal = self.apply_assumptions(chosen)
        variables = find_random_variables(goal.claim)
        if not self.is_sufficient(chosen) or (any(item.fixes for item in chosen) and not variables):
            return False
        if any(_restates_claim(item.claim, goal.claim) for item in chosen if item.claim is not None):
            return False
        spreads = [close_claim(t.Var(variable) > 0) for variable in variables if variable.is_scalar]
        large = [size >= 2 for size in get_sizes([goal.claim])]
        base = (*goal.hypotheses, *t.conditions(goal.claim))
        return is_satisfiable((*base, *spreads, *large)) or (
            not is_satisfiable((*self.goal.hypotheses, *spreads, *large)) and is_satisfiable(base)
        )

    def trim_assumptions(self, chosen: list[Assumption]) -> list[Assumption]:
        """Drop whatever can be spared, the strongest first."""
        for candidate in sorted(chosen, key=lambda item: item.fixes is None)[::-1]:
            rest = [other for other in chosen if other is not candidate]
            chosen = rest if self.is_sufficient(rest) else chosen
        return chosen

    def iter_choices(self, model: Model) -> Iterator[Sequence[Assumption]]:
        # If all the statements together do not help, then no few of them will.
        statements = self.statements if self.is_sufficient(self.statements) else []
        # Only an assumption that the counterexample breaks can be what is missing.
        broken = [
            item
            for item in statements
            if item.claim is not None and model.get_truth(item.claim) is not Truth.TRUE
        ]
        yield from ([item] for item in (*broken[:8], *self.fixes))
        if statements:
            yield self.trim_assumptions(statements)
            yield self.trim_assumptions(statements[::-1])
        for fix in self.fixes[:3]:
            others = [
                item
                for item in self.statements
                if item.claim is not None and fix.fixes not in item.claim.free
            ]
            if self.is_sufficient([fix, *others]):
                yield self.trim_assumptions([fix, *others])
        yield from combinations(self.fixes[:3], 2)


def _restates_claim(assumption: Statement, claim: Statement) -> bool:
    while isinstance(assumption, t.ForAll | t.Implies):
        assumption = assumption.body if isinstance(assumption, t.ForAll) else assumption.conclusion
    return (
        isinstance(assumption, t.Relation)
        and isinstance(claim, t.Relation)
        and {assumption.left, assumption.right} == {claim.left, claim.right}
    )


def _get_index(variable: Term) -> Symbol | None:
    indices = list(filter(is_index, variable.free))
    return indices[0] if len(indices) == 1 else None


def find_random_variables(claim: Statement) -> list[Term]:
    """Return the random names in `claim`, a family once."""
    variables: dict[object, Term] = {}
    for node in claim.walk():
        if (isinstance(node, t.Apply) or (isinstance(node, Symbol) and not node.arity)) and get_head_symbol(
            node
        ).random:
            variables.setdefault(get_head_symbol(node) if _get_index(node) else node, node)
    return list(variables.values())[:MAX_VARIABLE_COUNT]


def _is_stated(moment: Term, hypotheses: Statements) -> bool:
    """Return whether a hypothesis already gives `moment`, which a suggestion must not overrule."""
    heads = {symbol for symbol in moment.free if symbol.random}
    return any(
        type(node) is type(moment)
        and all(isinstance(part, Symbol | t.Apply) for part in node.children)
        and {symbol for symbol in node.free if symbol.random} == heads
        for hypothesis in hypotheses
        for node in hypothesis.walk()
    )


def _iter_candidates(goal: Goal, fixable: Collection[Symbol]) -> Iterator[Assumption]:
    """Yield the assumptions that fit `goal`, the weaker first."""
    claim, hypotheses = goal
    # What is assumed of a distribution cannot help a claim about values alone.
    variables = find_random_variables(claim) if claim.contains(t.MomentOperator) else []
    families = [(x, index) for x in variables if (index := _get_index(x))]
    pairs = list(combinations(variables, 2))
    unconstrained = claim.free.difference(*(hypothesis.free for hypothesis in hypotheses))
    parameters = {
        re.sub(r"[{} ,]", "", s.name): s for s in unconstrained if not (s.random or s.arity) and s.is_scalar
    }

    def state_moment(words: str, moment: Term, guard: Statement | None = None) -> Iterator[Assumption]:
        """Assume that `moment` has its customary name if the claim writes that, or else that it is 0."""
        labels = "".join(
            re.sub(r"[{} ]", "", get_head_symbol(part).name)
            for part in moment.children
            if isinstance(part, Term)
        )
        letter = r"\mu" if isinstance(moment, t.Expectation) else r"\sigma"
        is_alone = len(variables) == 1 and not isinstance(moment, t.Covariance)
        name = (None if guard is not None else parameters.get(f"{letter}_{labels}")) or (
            parameters.get(letter) if is_alone else None
        )
        if (name or words) and not _is_stated(moment, hypotheses):
            equation = t.Eq(
                moment, 0 if name is None else name**2 if isinstance(moment, t.Variance) else name
            )
            line = re.sub(r"\\(?:mathbb|operatorname)\{(E|Cov|Var)\}", r"\1", format_latex(equation))
            guarded = close_claim(equation if guard is None else t.Implies(guard, equation))
            yield Assumption(
                format_unicode(equation) if name else words,
                line + (f" for {format_latex(guard)}" if guard is not None else ""),
                guarded,
            )

    def rename_index(term: Term, index: Symbol) -> tuple[Term, Symbol]:
        other = t.rename_symbol(index, "j" if index.name != "j" else "i")
        return t.substitute(term, {index: other}), other

    for x, index in families:
        if x.shape[1] is t.ONE:
            member, other = rename_index(x, index)
            yield from state_moment(
                f"the {format_unicode(x)} are uncorrelated", t.Cov(x, member), t.Ne(index, other)
            )
    for x, y in pairs:
        if x.shape[1] is y.shape[1] is t.ONE:
            shared = _get_index(y)
            member = rename_index(y, shared)[0] if shared and shared is _get_index(x) else y
            yield from state_moment(
                f"{format_unicode(x)} and {format_unicode(y)} are uncorrelated", t.Cov(x, member)
            )
    for x in variables:
        yield from (
            state_moment(f"{format_unicode(x)} has mean zero", t.E(x))
            if x.is_scalar or not parameters
            else ()
        )
        yield from state_moment("", t.Var(x)) if x.is_scalar else ()
    for symbol in sorted(claim.free, key=lambda symbol: symbol.name):
        if not symbol.is_scalar and symbol.rows is symbol.columns and not symbol.arity:
            yield Assumption(
                f"{format_unicode(symbol)} is symmetric", f"symmetric: {symbol.name}", t.Eq(symbol.T, symbol)
            )
    in_events = {
        symbol for node in claim.walk() if isinstance(node, t.Probability) for symbol in node.event.free
    }
    for x in sorted(variables, key=lambda x: (format_unicode(x)[0] in "εe", not format_unicode(x).islower())):
        if get_head_symbol(x) in fixable and get_head_symbol(x) not in in_events:
            yield assume_fixed(x)

    # Independence would overrule a covariance other than 0.
    stated = [node for hypothesis in hypotheses for node in hypothesis.walk() if isinstance(node, t.Relation)]
    if not any(
        isinstance(node.left, t.Covariance) and (node.right, node.op) != (t.ZERO, "=") for node in stated
    ):
        for members in (*((x,) for x, _ in families), *pairs, *[tuple(variables)] * (len(variables) > 2)):
            names = [f"the {format_unicode(x)}" if _get_index(x) else format_unicode(x) for x in members]
            words = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]])) + " are independent"
            parts = [x if (index := _get_index(x)) is None else t.Each(x, index) for x in members]
            yield Assumption(
                words,
                "independent: " + ", ".join(map(format_latex, members)),
                close_claim(t.independent(*parts)),
            )
    for x, index in families:
        yield Assumption(
            f"the {format_unicode(x)} are identically distributed",
            f"alike: {format_latex(x)}",
            t.identically_distributed([x], index),
        )
    for x, y in pairs:
        if x.shape == y.shape and not (_get_index(x) or _get_index(y)):
            words = f"{format_unicode(x)} and {format_unicode(y)} are identically distributed"
            yield Assumption(words, f"alike: {format_latex(x)}, {format_latex(y)}", t.SameLaw((x,), (y,)))
