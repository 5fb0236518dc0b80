"""Equations with arg max or arg min, read as claims about their objectives that the kernel can prove.

Two objectives have the same maximisers if they differ by a constant, after each is divided by a positive
constant or replaced by its logarithm. A value is the arg max if the objective is smaller at all others.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from derivations.logic import terms as t
from derivations.logic.printing import format_unicode_name
from derivations.logic.terms import Statement, Symbol, Term
from derivations.notes import conventions
from derivations.notes.conventions import get_base_letter, is_spelled, remove_accent
from derivations.notes.decide.context import Context, Outcome, Step
from derivations.notes.decide.judge import Judge
from derivations.notes.diagnostics import Code
from derivations.notes.elaborate.definitions import Unfolder
from derivations.notes.elaborate.expressions import multiply_terms
from derivations.notes.elaborate.operators import Elaborator
from derivations.notes.elaborate.readings import Reading, elaborate_readings
from derivations.notes.infer.problems import Fact
from derivations.notes.parse import nodes as n
from derivations.notes.parse.nodes import Syntax
from derivations.notes.symbols import get_key, get_variables, is_derivative, is_opaque, is_variable


class _Optimum(NamedTuple):
    """`operator` is arg max or arg min with its subscript. With `is_negated`, a minus sign precedes it."""

    operator: Syntax
    objective: Syntax
    is_negated: bool

    def orient_gain(self, increment: Term) -> Term:
        """Return `increment` of the objective, with the sign that makes it positive for an improvement."""
        return increment if n.get_text(self.operator) == "argmax" else t.Neg(increment)


def _split_optimum(side: Syntax) -> _Optimum | None:
    """Return the parts of `side`, if it is an arg max or arg min over one name."""
    (sign, first), *later = n.get_separated_parts(side, n.Addition)
    (_, operator), *factors = n.get_separated_parts(first, n.Juxtaposition)
    is_optimum = n.get_text(operator) in ("argmax", "argmin") and n.get_letter(operator.sub)
    if sign not in ("", "-") or not is_optimum:
        return None
    pieces = [part for _, part in (*factors, *later)]
    if pieces[1:] and n.get_bracket(pieces[0]) and not pieces[0].has_scripts:
        # In arg min {f} + 1 the bracket may end the objective.
        letters = {get_base_letter(name.text) for part in pieces[1:] for name in n.iter_names(part)}
        if get_base_letter(n.get_text(operator.sub)) not in letters:
            return None
    if factors:
        separators, parts = zip(*factors, strict=True)
        later.insert(0, ("", n.Juxtaposition(parts, separators, offset=parts[0].offset)))
    if not later or operator.sup:
        return None
    signs, terms = zip(*later, strict=True)
    return _Optimum(operator, n.Addition(terms, signs, offset=operator.offset), bool(sign))


def find_outside_names(parts: Iterable[Syntax]) -> frozenset[str]:
    """Return the names in those `parts` of a section that are not an arg max or arg min."""
    return frozenset(name.text for part in parts if not _split_optimum(part) for name in n.iter_names(part))


def judge_optima(
    judge: Judge, step: Step, context: Context, sides: Sequence[Syntax], outside_names: Collection[str]
) -> Outcome | None:
    """Return the outcome of the equation between `sides`, if it follows from the objectives of its optima.

    A variable in `outside_names` may be constrained there, so its optimum over all reals shows nothing.
    """
    left, right = map(_split_optimum, sides)
    if step.readings[0].guards or not (optimum := left or right):
        return None
    if not (left and right):
        if optimum.is_negated or n.get_text(optimum.operator.sub) in outside_names:
            return None
        objectives = _read_objectives(judge, step, context, optimum, sides[bool(left)])
        return objectives.prove_value(optimum) if objectives else None
    if left.operator.sub != right.operator.sub:
        return None
    if not (objectives := _read_objectives(judge, step, context, left, right.objective)):
        return None
    if not (outcome := objectives.prove_same_optimum(left, right)) or left.is_negated == right.is_negated:
        return outcome
    claim = step.readings[0].relation
    unsigned = [side.body if isinstance(side, t.Neg) else side for side in (claim.left, claim.right)]
    slip = judge.judge_step(step, context, [Fact(t.Eq(*unsigned), None)], needs_evidence=True)
    return slip if slip.repair and outcome.verdict == "proved" else None


@dataclass(frozen=True)
class _Objectives:
    """The sides of `meaning` are two objectives, or one and a value. `copies` renames all that may vary."""

    judge: Judge
    step: Step
    context: Context
    reading: Reading
    meaning: t.Relation
    letter: str
    copies: dict[Symbol, Symbol]

    def prove_claim(self, claim: Statement, *premises: Statement) -> Outcome | None:
        step = replace(self.step, readings=(replace(self.reading, claim=claim),))
        return self.judge.prove_step(step, self.context, [Fact(premise, None) for premise in premises])

    def prove_same_optimum(self, left: _Optimum, right: _Optimum) -> Outcome | None:
        pairs = product(
            self._iter_gains(self.meaning.left, left), self._iter_gains(self.meaning.right, right)
        )
        outcomes = (self.prove_claim(t.Eq(*gains)) for gains in pairs)
        return self._add_diagnostic(next(filter(None, outcomes), None), Code.SAME_OPTIMUM)

    def prove_value(self, optimum: _Optimum) -> Outcome | None:
        objective, value = self.meaning.left, self.meaning.right
        (variable, other), *dependents = self.copies.items()
        is_free = (
            get_key(variable) not in get_variables(*(fact.statement for fact in self.context.facts))
            and get_key(variable) not in self.judge.table.declarations
            and variable.name == str(optimum.operator.sub)
            and not is_spelled(conventions.USUALLY_INTEGER, variable.name)
        )
        if dependents or variable.values or variable.arity or variable in value.free or not is_free:
            return None
        best, rival = (t.substitute(objective, {variable: point}) for point in (value, other))
        outcome = self.prove_claim(optimum.orient_gain(best - rival) > 0, (other - value) ** 2 > 0)
        return self._add_diagnostic(outcome, Code.ONLY_OPTIMUM)

    def _iter_gains(self, objective: Term, optimum: _Optimum) -> Iterator[Term]:
        """Yield the gains between two points of the objectives that have the optima of `objective`."""
        forms = [objective]
        factors = objective.factors if isinstance(objective, t.Mul) else ()
        scale = [factor for factor in factors if factor.free.isdisjoint(self.copies)]
        if 0 < len(scale) < len(factors):
            positivity = self.prove_claim(multiply_terms(scale) > 0)
            if positivity and positivity.verdict == "proved":
                forms.append(multiply_terms([factor for factor in factors if factor not in scale]))
        forms += [t.Log(objective)] * isinstance(objective, t.Mul | t.Div | t.Exp)
        return (optimum.orient_gain(form - t.substitute(form, self.copies)) for form in forms)

    def _add_diagnostic(self, outcome: Outcome | None, code: Code) -> Outcome | None:
        if outcome is None or outcome.diagnostic:
            return outcome
        held = [s for s in self.meaning.free.difference(self.copies) if is_variable(s) and not s.arguments]
        names = ", ".join(sorted({format_unicode_name(symbol.name) for symbol in held})) or "nothing"
        return replace(outcome, diagnostic=code(names=names, variable=format_unicode_name(self.letter)))


def _read_objectives(
    judge: Judge, step: Step, context: Context, optimum: _Optimum, other: Syntax
) -> _Objectives | None:
    """Return the objective of `optimum` beside `other`, unless they are ambiguous or not plain scalars."""

    def build_claim(elaborator: Elaborator) -> Statement:
        return elaborator.elaborate_link(optimum.objective, "=", other)

    reading, *others = elaborate_readings(judge.table, [optimum.objective, other], (), build_claim)
    definitions = context.definitions.add_standard(reading.standard)
    letter = get_base_letter(n.get_text(optimum.operator.sub))
    frozen = {
        key
        for key, items in definitions.by_key.items()
        if get_base_letter(key[0]) == letter or (items and items[0].is_model_equation)
    }
    meaning = Unfolder(definitions, None, frozen).unfold(reading.relation)
    # Whatever may depend on the variable gets a second copy too, which only makes the claim stronger.
    copies = {
        symbol: t.rename_symbol(symbol, symbol.name + "''")
        for symbol in sorted(meaning.free, key=get_key)
        if _may_vary(symbol, letter) or get_key(symbol) in context.unread
    }
    if not copies or any(other.is_default for other in others) or any(map(is_derivative, meaning.walk())):
        return None
    if meaning.contains(t.MomentOperator, t.Transpose, t.Norm, t.Trace):
        return None  # The copies would lose the shapes and the randomness of the names.
    return _Objectives(judge, step, context, reading, meaning, letter, copies)


def _may_vary(symbol: Symbol, letter: str) -> bool:
    """Return whether `symbol` is the variable `letter`, a member of it, or may be a function of it."""
    if get_base_letter(remove_accent(symbol.name)) == letter:
        return True
    is_hidden = is_opaque(symbol) or letter in symbol.name.partition("_")[2] + symbol.name.partition("^")[2]
    return is_variable(symbol) and (
        is_hidden or (not symbol.arguments and is_spelled(conventions.DEPENDENT, symbol.name))
    )
