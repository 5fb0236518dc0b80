"""Steps whose one side is a rounded number."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from derivations.logic import terms as t
from derivations.logic.terms import Term
from derivations.notes.decide.context import Context, Outcome, Step
from derivations.notes.decide.judge import Judge
from derivations.notes.diagnostics import Code
from derivations.notes.infer.problems import Fact
from derivations.notes.results import ACCUSING

DECIMAL = re.compile(r"(\d*)\.?(\d*)(\\%)?")
MIN_ROUNDED_DIGITS = 3
"""A decimal with this many significant digits may itself have been rounded."""


def _find_decimals(term: Term) -> list[re.Match[str]]:
    return [
        match
        for symbol in sorted(term.free, key=lambda s: s.name)
        if (match := DECIMAL.fullmatch(symbol.name))
    ]


def _is_number(term: Term) -> bool:
    """Return whether `term` is one written number, perhaps times a power of ten."""
    match term:
        case t.Neg(body) | t.Mul((body, t.Pow(t.Number(10), t.Number()))):
            return _is_number(body)
    return isinstance(term, t.Number) or (isinstance(term, t.Symbol) and bool(_find_decimals(term)))


def is_rounded(step: Step) -> bool:
    """Return whether `step` is an equation that may hold only to the digits shown."""
    claim = step.readings[0].relation
    is_numeric = len(_find_decimals(claim.right)) == len(claim.right.free) > 0
    return step.is_approximate or (
        claim.op == "=" and (is_numeric or (_is_number(claim.left) and bool(claim.left.free)))
    )


def judge_rounded(judge: Judge, step: Step, context: Context, premises: Sequence[Fact]) -> Outcome:
    """Compare at the precision shown. Truncated digits, or ones from rounded inputs, are not wrong."""
    claim = step.readings[0].relation
    is_reversed = _is_number(claim.left) and not _is_number(claim.right)
    exact, rounded = (claim.right, claim.left) if is_reversed else (claim.left, claim.right)
    decimals = _find_decimals(rounded)
    if len(decimals) < len(rounded.free) or not (decimals or isinstance(rounded, t.Number)):
        return Outcome("unread", Code.UNKNOWN_TOLERANCE())
    unit: Term = t.as_term(
        min((Fraction(1, 10 ** (len(match[2]) + 2 * bool(match[3]))) for match in decimals), default=1)
    )
    for scale in (node for node in rounded.walk() if _is_number(rounded) and isinstance(node, t.Pow)):
        unit = unit * scale

    def judge_distance(tolerance: Term) -> Outcome:
        outcomes = []
        bounds: dict[t.RelationOp, Term] = {"<=": rounded + tolerance, ">=": rounded - tolerance}
        for sign, bound in bounds.items():
            sides = [
                reading.relation.right if is_reversed else reading.relation.left for reading in step.readings
            ]
            readings = [
                replace(reading, claim=t.Relation(side, sign, bound))
                for reading, side in zip(step.readings, sides, strict=True)
            ]
            outcomes.append(
                judge.judge_step(replace(step, readings=tuple(readings), is_first=True), context, premises)
            )
        return max(
            outcomes,
            key=lambda outcome: ("proved", "conditional", "tested", "unread", "needs", "refuted").index(
                outcome.verdict
            ),
        )

    nearest = judge_distance(unit / 2)
    if nearest.verdict not in ACCUSING:
        return replace(nearest, diagnostic=nearest.diagnostic or Code.ROUNDED())
    is_constrained = (
        not any(len(symbol.name) and not DECIMAL.fullmatch(symbol.name) for symbol in exact.free)
        or nearest.counterexample is None
        or not nearest.counterexample.claim.free
    )
    if not decimals or (step.is_approximate and not is_constrained):
        return Outcome("unread", Code.UNKNOWN_TOLERANCE())
    if _is_number(rounded) and judge_distance(unit).verdict not in ACCUSING:
        return Outcome("tested", Code.TRUNCATED())
    inputs = _find_decimals(exact) + decimals * (not _is_number(rounded))
    digit_counts = [
        count
        for match in inputs
        if (count := len((match[1] + match[2]).lstrip("0"))) >= MIN_ROUNDED_DIGITS - (not _is_number(rounded))
    ]
    if (
        digit_counts
        and judge_distance(unit + t.Abs(rounded) / 10 ** (min(digit_counts) - 1)).verdict not in ACCUSING
    ):
        return Outcome("unread", Code.WITHIN_ROUNDING())
    return replace(nearest, verdict="refuted", diagnostic=Code.WRONG_DIGITS(), repair=None, assumptions=())
