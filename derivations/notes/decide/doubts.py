"""Why a claim that is false as it was read may be true as it was meant."""

from collections.abc import Iterator

from derivations.logic import terms as t
from derivations.logic.printing import format_unicode, format_unicode_name
from derivations.logic.terms import Relation, Symbol, Term
from derivations.notes import conventions
from derivations.notes.conventions import get_base_letter, is_spelled, is_word, remove_accent
from derivations.notes.decide.context import Context, Step
from derivations.notes.declare.declarations import Property
from derivations.notes.diagnostics import Code, Diagnostic
from derivations.notes.infer.problems import Problem
from derivations.notes.resolve.table import SymbolTable
from derivations.notes.symbols import Key, get_key, get_variables, has_opaque, is_opaque, prepare_for_display


def iter_doubts(step: Step, problem: Problem, context: Context, table: SymbolTable) -> Iterator[Diagnostic]:
    claim, hypotheses = problem.variants[-1].goal
    assert isinstance(claim, Relation)
    yield from (
        *context.doubts,
        *problem.doubts,
        *(doubt for reading in step.readings for doubt in reading.doubts),
    )
    for node in t.And((claim, *hypotheses)).walk():
        if (isinstance(node, t.Apply) and is_opaque(node.head)) or (
            isinstance(node, Symbol)
            and not (node.arity or node.values)
            and (is_opaque(node) or node.name == r"\pi")
        ):
            # The weight and the missing bounds of such an integral print as nothing.
            text = format_unicode(prepare_for_display(node)) or "an integral without two finite bounds"
            yield Code.UNKNOWN_NOTATION(text=text)
        if (
            isinstance(node, t.Variance)
            and isinstance(node.body, Symbol)
            and not (node.body.random or table.has_comment)
        ):
            # Var(p), for a parameter p, may be the variance as a function of p.
            yield Code.UNKNOWN_NOTATION(text=format_unicode(prepare_for_display(node)))
    variables = [
        {node.var for node in side.walk() if isinstance(node, t.Integral) and has_opaque(node.upper)}
        for side in (claim.left, claim.right)
    ]
    if all(variables) and variables[0] != variables[1]:
        yield Code.CHANGE_OF_VARIABLE()
    assumed = get_variables(*hypotheses)
    left, right = get_variables(claim.left), get_variables(claim.right)
    for key in sorted(left | right):
        is_undefined = (
            (is_word(key[0]) or key[0].startswith(r"\operatorname"))
            and key in left ^ right
            and key not in assumed
        )
        is_described = not (key in table.commented and key in assumed) and table.find_declaration(
            key, step.offset, Property.UNINTERPRETED
        )
        if key in context.unread:
            yield Code.UNREAD_DEFINITION(name=format_unicode_name(key[0]))
        elif is_described:
            yield Code.UNREAD_PROPERTY(name=format_unicode_name(key[0]))
        elif is_undefined:
            yield Code.UNDEFINED_NAME(name=format_unicode_name(key[0]))
    for symbol in sorted(claim.free, key=get_key):
        if (
            symbol.random
            and symbol.indices
            and symbol.is_scalar
            and t.Symbol(symbol.name, True) in claim.free
        ):
            yield Code.GUESSED_LABEL(name=format_unicode_name(symbol.name))
        if (
            symbol.values
            and symbol.indices
            and not any(symbol in hypothesis.free for hypothesis in hypotheses)
        ):
            yield Code.UNDEFINED_NAME(name=f"the size of {format_unicode_name(symbol.name)}")
        if is_arbitrary_constant(symbol, claim, table):
            yield Code.ARBITRARY_CONSTANT(name=format_unicode(symbol))
    lone = step.readings[0].relation.left
    if (
        step.is_first
        and isinstance(lone, Symbol | t.Apply)
        and claim.op == "="
        and get_key(lone) in right - assumed
        and get_key(lone) in left
        and (
            isinstance(lone, Symbol)
            or not lone.head.arguments
            or lone in step.readings[0].relation.right.walk()
        )
    ):
        yield Code.UPDATE_RULE(name=format_unicode(lone))
    may_assign = step.is_first and not table.has_comment and isinstance(lone, Symbol)
    if may_assign and _may_be_new_case(step.readings[0].relation, right - left, context):
        yield Code.UPDATE_RULE(name=format_unicode(lone))
    if (
        any(
            len(symbol.name.strip("0.%\\")) > 1 and "." in symbol.name
            for symbol in step.readings[0].claim.free
            if symbol.name[0] in "0123456789."
        )
        and claim.free
    ):
        yield Code.WITHIN_ROUNDING()


def _may_be_new_case(claim: Relation, new_keys: set[Key], context: Context) -> bool:
    """Return whether `claim` gives a defined name a value in names that its definition could not use."""
    offsets = {
        key: items[0].origin.offset
        for key, items in context.definitions.by_key.items()
        if items and items[0].origin
    }
    if (own := offsets.get(get_key(claim.left))) is None:
        return False
    bases = {
        (remove_accent(stem, "bar"), count) for stem, _ in get_variables(claim.right) for count in (0, 1)
    }
    return bool(new_keys) or any(offsets.get(key, 0) > own for key in bases)


def is_arbitrary_constant(symbol: Symbol, claim: Relation, table: SymbolTable) -> bool:
    """Return whether `symbol` is a C that is only ever added on, and is not the third of A, B and C."""
    if (
        not is_spelled(conventions.ARBITRARY_CONSTANT, symbol.name)
        or symbol.arity
        or symbol.random
        or get_key(symbol) in table.commented
    ):
        return False
    letters = {get_base_letter(other.name) for other in claim.free}
    # A small c is the usual constant in exercises on sums, so there it is one number.
    is_small = get_base_letter(symbol.name) == "c"
    terms = [
        term for side in (claim.left, claim.right) for term in _iter_summands(side, through_sums=not is_small)
    ]
    return not set("ab" if is_small else "AB") <= letters and all(
        term is symbol or symbol not in term.free for term in terms
    )


def _iter_summands(term: Term, *, through_sums: bool) -> Iterator[Term]:
    if isinstance(term, t.Add | t.Neg) or (through_sums and isinstance(term, t.Summation)):
        for part in term.terms if isinstance(term, t.Add) else (term.body,):
            yield from _iter_summands(part, through_sums=through_sums)
    else:
        yield term
