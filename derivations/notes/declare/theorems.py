"""`use: ID`: the hypotheses of a theorem of the library, as lines of an `assume` comment."""

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches

from derivations.logic import terms as t
from derivations.logic.printing import format_latex
from derivations.logic.terms import Statement, Symbol, Term, get_head_symbol, is_index
from derivations.notes.diagnostics import Code, FormulaError
from derivations.notes.extract.blocks import AssumeComment, CommentLine, read_comment
from derivations.notes.extract.macros import MacroExpander


def expand_theorems(comment: AssumeComment) -> AssumeComment:
    """Return `comment` with each `use:` line replaced by the lines that it stands for."""
    lines: list[CommentLine] = []
    for line in comment.lines:
        try:
            names = re.split(r"[,\s]+", line.text) if line.key == "use" else []
            texts = [(text, 0) for name in names for text in format_theorem_lines(name)]
            expanded = read_comment(texts, MacroExpander()).lines
            lines += [replace(new, offset=line.offset, end=line.end) for new in expanded] if names else [line]
        except FormulaError as error:
            lines.append(replace(line, error=error.diagnostic, tokens=()))
    return AssumeComment(tuple(lines))


def format_theorem_lines(theorem_id: str) -> list[str]:
    """Return the hypotheses of a theorem as comment lines, or raise `FormulaError` if they cannot be said."""
    from derivations import library

    try:
        hypotheses = library.find_theorem(theorem_id).hypotheses
    except KeyError:
        nearest = ", ".join(get_close_matches(theorem_id, library.load_theorems(), 3)) or "none"
        raise FormulaError(Code.UNKNOWN_THEOREM(name=theorem_id, nearest=nearest)) from None
    claims = t.And(tuple(hypothesis.claim for hypothesis in hypotheses))
    for part in claims.walk():
        if isinstance(part, t.CalculusOperator | t.Table):
            raise FormulaError(Code.INEXPRESSIBLE_HYPOTHESIS(claim=f"something of {part!r}"))
    for index in sorted(filter(is_index, claims.free), key=lambda symbol: symbol.name):
        if not index.random:  # A line of a comment holds for every value of its indices.
            raise FormulaError(Code.INEXPRESSIBLE_HYPOTHESIS(claim=f"something of one {index!r}"))
    lines = list(_format_symbols(claims))
    names = {symbol.name for symbol in claims.free}
    if r"\varepsilon_0" in names and r"\varepsilon" not in names:
        lines.append(r"same: \varepsilon_0, \varepsilon")
    for hypothesis in hypotheses:
        lines += format_claim_lines(hypothesis.claim, is_definition=hypothesis.kind == "definition")
    return list(dict.fromkeys(lines))


def _format_symbols(claims: Statement) -> Iterator[str]:
    uses: dict[Symbol, Term] = {}
    for node in claims.walk():
        if isinstance(node, t.Apply) or (isinstance(node, Symbol) and not node.arity):
            uses.setdefault(get_head_symbol(node), node)
    equations = [node for node in claims.walk() if isinstance(node, t.Relation) and node.op == "="]
    defined = {get_head_symbol(node.left) for node in equations if isinstance(node.left, Symbol | t.Apply)}
    yield "random: " + ", ".join(format_latex(use) for symbol, use in uses.items() if symbol.random)
    for symbol, use in uses.items():
        if is_index(symbol) and symbol.values and symbol.values.last and not symbol.random:
            yield f"index: {symbol.name} = {symbol.values.first}..{format_latex(symbol.values.last)}"
        elif not symbol.is_scalar and not symbol.arguments:
            yield f"matrix: {format_latex(use)} ({format_latex(symbol.rows)}, {format_latex(symbol.columns)})"
        if symbol.values and symbol.values.last and (symbol.random or symbol.arity):
            yield _format_label_range(use, symbol.values.first, symbol.values.last)
        if not (symbol.random or symbol.values or symbol in defined):
            yield f"fixed: {format_latex(use)}"


def _format_label_range(label: Term, first: int, last: Term) -> str:
    if isinstance(last, t.Number):
        values = ", ".join(map(str, range(first, int(last.value) + 1)))
        return rf"{format_latex(label)} \in \{{{values}\}}"
    return rf"\sum_{{l={first}}}^{{{format_latex(last)}}} \mathbb{{I}}({format_latex(label)} = l) = 1"


def format_claim_lines(claim: Statement, *, is_definition: bool, guard: str = "") -> Iterator[str]:
    match claim:
        case t.And(parts):
            for part in parts:
                yield from format_claim_lines(part, is_definition=is_definition, guard=guard)
        case t.ForAll(var, body) if is_index(var) or (is_definition and not var.random and not var.arity):
            yield from format_claim_lines(body, is_definition=is_definition, guard=guard)
        case t.Implies(t.Relation() as premise, body) if not guard:
            yield from format_claim_lines(body, is_definition=False, guard=f" for {format_latex(premise)}")
        case t.Relation(Symbol() | t.Apply() as name, "=", body) if (
            is_definition and get_head_symbol(name) not in body.free
        ):
            yield f"{format_latex(name)} := {format_latex(body)}"
        case t.Relation():
            yield format_latex(claim) + guard
        case t.Independent(parts) if not guard and not any(isinstance(p, t.Joint) and p.over for p in parts):
            yield "independent: " + ", ".join(
                format_latex(p.member if isinstance(p, t.Each) else p) for p in parts
            )
        case t.SameLaw(left, right) if not guard:
            is_one_family = list(map(get_head_symbol, left)) == list(map(get_head_symbol, right))
            sides = [format_latex(side[0] if len(side) == 1 else t.Joint(side)) for side in (left, right)]
            yield "alike: " + ", ".join(sides[: 1 if is_one_family else 2])
        case t.Invertible():
            pass  # A written inverse is taken to exist in any case.
        case _:
            raise FormulaError(Code.INEXPRESSIBLE_HYPOTHESIS(claim=repr(claim)))
