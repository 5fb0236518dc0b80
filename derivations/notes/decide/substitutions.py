"""The values that a step substitutes for names which the notes do not define."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from derivations.logic import terms as t
from derivations.logic.decision.assumptions import Assumption
from derivations.logic.printing import format_unicode
from derivations.logic.terms import Node, Relation, Symbol, Term, get_head_symbol
from derivations.notes.decide.context import Context, Outcome, Step
from derivations.notes.decide.judge import Judge, add_assumptions
from derivations.notes.diagnostics import Code, FormulaError
from derivations.notes.elaborate.definitions import Definition
from derivations.notes.infer.problems import Fact
from derivations.notes.symbols import (
    Key,
    compute_outline,
    get_key,
    get_variables,
    is_derivative,
    is_variable,
    prepare_for_display,
)

MAX_SUBSTITUTION_COUNT = 6


class _MismatchError(Exception):
    """Two terms differ in more than the values of names."""


def prove_by_substitution(judge: Judge, step: Step, context: Context) -> Outcome | None:
    """Return a conditional outcome if `step` only puts values in the place of undefined names."""
    claim, definitions = step.readings[0].relation, context.definitions
    is_proportion = any(doubt.code is Code.PROPORTION_VARIABLE for doubt in step.readings[0].doubts)
    equations = [] if step.is_approximate or is_proportion else _find_substitutions(claim, definitions.by_key)
    bound = {symbol for node in claim.walk() for symbol in node.bound}
    premises, added = list[Fact](), list[Definition]()
    with suppress(FormulaError, t.IllFormedError):
        for equation in equations:
            parameters = bound & equation.free
            if not parameters <= equation.left.free:
                return None
            if isinstance(equation.left, t.MomentOperator):
                premises.append(Fact(t.for_all(sorted(parameters, key=get_key), equation), None))
            else:
                added.append(Definition(equation.left, equation.right, frozenset(parameters)))
                definitions = definitions.add_definition(added[-1])
        if equations and (
            outcome := judge.prove_step(step, replace(context, definitions=definitions), premises)
        ):
            outcome = replace(
                outcome,
                facts=tuple(fact for fact in outcome.facts if fact not in premises),
                definitions=tuple(item for item in outcome.definitions if item not in added),
            )
            words = [format_unicode(prepare_for_display(equation)) for equation in equations]
            return add_assumptions(outcome, list(map(Assumption, words)))
    return None


def _find_substitutions(claim: Relation, defined: Collection[Key]) -> list[Relation]:
    """Return equations `name = value` that turn one side of `claim` into the other, or none.

    No equation has a whole side as its name, so none restates `claim`. The names in `defined` have a value.
    """
    if claim.op != "=" or _is_atom(claim.left) or _is_atom(claim.right):
        return []
    for source, target in ((claim.left, claim.right), (claim.right, claim.left)):
        try:
            pairs = list(dict.fromkeys(_match_terms(source, target)))
        except _MismatchError:
            continue
        names = [name for name, _ in pairs]
        if all(_is_atom(value) for _, value in pairs):
            continue  # To put one name for another is the commonest slip.
        if len(set(names)) == len(names) <= MAX_SUBSTITUTION_COUNT and all(
            _is_replaceable(name, value, target, defined) for name, value in pairs
        ):
            return [t.Eq(*pair) for pair in pairs]
    return []


def _is_atom(node: Node) -> bool:
    if isinstance(node, t.MomentOperator):
        return True
    is_name = isinstance(node, t.Apply) or (isinstance(node, Symbol) and not node.arity)
    return is_name and not is_derivative(node) and is_variable(get_head_symbol(node))


def _is_replaceable(name: Term, value: Term, target: Term, defined: Collection[Key]) -> bool:
    if name in target.walk():
        return False
    if isinstance(name, t.MomentOperator):
        return not value.contains(t.MomentOperator)
    return get_key(name) not in {*defined, *get_variables(value)}


def _get_operands(term: Node, kind: type[t.Add | t.Mul]) -> list[Term]:
    assert isinstance(term, Term)
    if isinstance(term, kind):
        return [operand for child in term.children for operand in _get_operands(child, kind)]
    if kind is t.Mul and isinstance(term, t.Div):
        return [*_get_operands(term.numerator, kind), t.Div(t.ONE, term.denominator)]
    return [] if kind is t.Mul and term is t.ONE else [term]


def _match_terms(source: Node, target: Node) -> Iterator[tuple[Term, Term]]:
    if compute_outline(source) == compute_outline(target):
        return
    if isinstance(source, Term) and isinstance(target, Term) and _is_atom(source):
        yield source, target
    elif isinstance(source, t.Mul) and isinstance(target, t.Neg):
        first, *rest = _get_operands(target.body, t.Mul)
        yield from _match_operands(_get_operands(source, t.Mul), [t.Neg(first), *rest], t.Mul)
    elif isinstance(source, t.Add | t.Mul):
        kind = type(source)
        yield from _match_operands(_get_operands(source, kind), _get_operands(target, kind), kind)
    elif type(source) is type(target) and source.bound == target.bound and not isinstance(source, Symbol):
        if not source.children or len(source.children) != len(target.children):
            raise _MismatchError
        for children in zip(source.children, target.children, strict=True):
            yield from _match_terms(*children)
    else:
        raise _MismatchError


def _match_operands(
    sources: Sequence[Term], targets: Sequence[Term], kind: type[t.Add | t.Mul]
) -> Iterator[tuple[Term, Term]]:
    unmatched, remaining = [], list(targets)
    for source in sources:
        outlines = list(map(compute_outline, remaining))
        if compute_outline(source) in outlines:
            del remaining[outlines.index(compute_outline(source))]
        else:
            unmatched.append(source)
    if len(unmatched) == len(remaining):
        for operands in zip(unmatched, remaining, strict=True):
            yield from _match_terms(*operands)
    elif len(unmatched) == 1 and remaining and _is_atom(unmatched[0]):
        yield unmatched[0], kind(tuple(remaining))
    else:
        raise _MismatchError
