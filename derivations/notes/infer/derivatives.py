"""Derivatives in a member of a family, in a vector or in a square, as derivatives in one real variable."""

from collections.abc import Collection, Iterator, Sequence

from derivations.logic import terms as t
from derivations.logic.decision.claims import simplify_term
from derivations.logic.printing import format_unicode
from derivations.logic.terms import ONE, Node, Statement, Symbol, Term, get_head_symbol
from derivations.notes import conventions
from derivations.notes.conventions import get_base_letter, is_spelled
from derivations.notes.diagnostics import Code, FormulaError
from derivations.notes.symbols import (
    DERIVATIVE,
    UNKNOWN_MARKER,
    Key,
    get_key,
    has_opaque,
    is_derivative,
    is_opaque,
    is_variable,
    prepare_for_display,
    transform_tree,
)


def expand_derivatives[N: Node](node: N) -> N:
    """Return the typed `node` with each derivative marker as a `Derivative`."""
    if all(symbol.name != DERIVATIVE.name for symbol in node.free):
        return node
    return transform_tree(
        node,
        lambda part: (
            _build_derivative(*part.inputs) if isinstance(part, t.Apply) and is_derivative(part) else part
        ),
    )


def _get_variable_head(variable: Term) -> Symbol:
    match variable:
        case (
            t.Pow(Symbol() as head, t.Number(2))
            | (Symbol() as head)
            | t.Apply(Symbol(arguments=0) as head)
            | t.Entry(Symbol() as head, _, t.Number(1))
        ):
            if (
                not head.random
                and head.values is None
                and head.shape[1] is ONE
                and (head.is_scalar or not head.arity)
            ):
                return head
    raise FormulaError(Code.UNKNOWN_NOTATION(text=f"a derivative in {format_unicode(variable)}"))


def _build_derivative(body: Term, variable: Term, order: Term) -> Term:
    head = _get_variable_head(variable)
    if order is not ONE and not (variable.is_scalar and not isinstance(variable, t.Pow)):
        raise FormulaError(Code.UNKNOWN_NOTATION(text=f"a higher derivative in {format_unicode(variable)}"))
    if head.is_scalar and not head.arity:
        return t.diff(body, head, order) if variable is head else t.diff(body, head) / (2 * head)
    names = {part for part in t.Joint((body, variable)).walk() if isinstance(part, Symbol)}
    step = t.make_fresh_symbol(t.real("s"), names)
    if isinstance(variable, t.Apply):
        dummies = tuple(t.real(f"k_{position}") for position in range(head.indices))
        matches = [t.Indicator(t.Eq(*pair)) for pair in zip(dummies, variable.inputs, strict=True)]
        return t.diff(
            t.substitute(body, {head: t.Lambda(dummies, head(*dummies) + t.Mul((step, *matches)))}),
            step,
            order,
            at=0,
        )
    row, other = (t.make_fresh_symbol(t.index(name, head.rows), names) for name in "jk")
    unit = t.Table(t.Indicator(t.Eq(other, variable.row if isinstance(variable, t.Entry) else row)), (other,))
    slope = t.diff(t.substitute(body, {head: head + step * unit}), step, order, at=0)
    return slope if isinstance(variable, t.Entry) else t.Table(slope, (row,))


def iter_held_constant(
    claim: Statement, fixed: Collection[Key], unread: Collection[Key]
) -> Iterator[tuple[Symbol, Term]]:
    """Yield each name that is read as a constant and may well depend on a variable, with that variable."""
    for node in claim.walk():
        if isinstance(node, t.Apply) and is_derivative(node):
            body, variable = node.inputs[:2]
            head = _get_variable_head(variable)
        elif isinstance(node, t.CalculusOperator):
            body, variable, head = node.body, node.var, node.var
        else:
            continue
        names = sorted(
            (s for s in body.free if is_variable(s) and s is not head and get_key(s) not in fixed),
            key=get_key,
        )
        is_vanishing = head not in body.free and not isinstance(node, t.Integral)
        if is_vanishing and (
            (isinstance(body, Symbol | t.Apply) and get_head_symbol(body) in names)
            or any(get_base_letter(s.name) == get_base_letter(head.name) for s in names)
        ):
            raise FormulaError(Code.UNDEFINED_NAME(name=format_unicode(prepare_for_display(body))))
        for symbol in names:
            is_estimate = isinstance(node, t.Limit) and symbol.name.startswith((r"\hat", r"\bar"))
            is_likely = (
                not symbol.arguments
                and not is_opaque(symbol)
                and is_spelled(conventions.DEPENDENT, symbol.name)
            )
            if (
                is_vanishing
                or is_estimate
                or is_likely
                or get_key(symbol) in unread
                or (symbol.name.startswith(UNKNOWN_MARKER) and not symbol.arity)
            ):
                yield symbol, variable


def detach_variables[N: Node](node: N, hypotheses: Sequence[Statement]) -> N:
    """Make sure that the variable of each derivative, integral and limit can vary while all else stays put.

    The hypotheses speak of one n, and a limit of all. So a body such as Var(X̄) is first proved equal to a
    formula in n, and the limit is taken of that.
    """

    def detach_variable(part: Node) -> Node:
        if not isinstance(part, t.CalculusOperator) or not _is_tied(part.body, part.var, hypotheses):
            return part
        if isinstance(part, t.Integral) and has_opaque(part.upper) and not _has_tied_value(part, hypotheses):
            return part  # Every dependence on the variable is written, as an argument.
        formula = simplify_term(part.body, hypotheses) if part.var.values else None
        if formula is None or _is_tied(formula, part.var, hypotheses):
            raise FormulaError(Code.TIED_VARIABLE(name=format_unicode(part.var)))
        return type(part)(formula, *part.fields[1:])

    return transform_tree(node, detach_variable) if hypotheses and node.contains(t.CalculusOperator) else node


def _has_tied_value(integral: t.Integral, hypotheses: Sequence[Statement]) -> bool:
    """Return whether a hypothesis links the variable of `integral` to a name other than a function."""
    values = {s for s in integral.body.free - {integral.var} if is_variable(s) and not s.arguments}
    return any(integral.var in part.free and not values.isdisjoint(part.free) for part in hypotheses)


def _is_tied(body: Term, variable: Symbol, hypotheses: Sequence[Statement]) -> bool:
    is_averaged = body.contains(t.MomentOperator)
    for hypothesis in hypotheses:
        if variable not in hypothesis.free or hypothesis.contains(t.CalculusOperator):
            continue
        shared = [
            symbol for symbol in hypothesis.free & body.free if symbol is not variable and is_variable(symbol)
        ]
        if variable.values and any(symbol.random or symbol.arity for symbol in shared):
            return True
        equations = [part for part in hypothesis.walk() if isinstance(part, t.Relation) and part.op == "="]
        if shared and any(
            _is_written(variable, e) and (is_averaged or not e.contains(t.MomentOperator)) for e in equations
        ):
            return True
    return False


def _is_written(variable: Symbol, node: Node) -> bool:
    """Return whether `variable` occurs other than as the end of a free index's range."""
    if isinstance(node, Symbol):
        return node is variable
    return any(variable in index.free for index in node.bound) or any(
        _is_written(variable, part) for part in node.children
    )
