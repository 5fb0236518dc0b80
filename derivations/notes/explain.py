"""Stage 9, explain: from outcomes to results that a reader can follow. It never changes a verdict."""

from collections.abc import Iterator, Sequence

from derivations.logic import terms as t
from derivations.logic.decision.assumptions import find_random_variables
from derivations.logic.printing import format_latex, format_unicode_name
from derivations.logic.terms import Statement
from derivations.notes.decide.chain_state import DecidedLink
from derivations.notes.decide.sections import DecidedSection
from derivations.notes.declare.declarations import Origin, Property
from derivations.notes.resolve.table import SymbolTable
from derivations.notes.results import Citation, FormulaText, GoalResult, MissingAssumption, StepResult
from derivations.notes.source import SourceMap
from derivations.notes.symbols import get_key, get_variables, is_opaque, is_variable


def explain_link(link: DecidedLink, table: SymbolTable, source_map: SourceMap) -> StepResult:
    outcome, diagnostic = link.outcome, link.outcome.diagnostic
    result = StepResult(
        outcome.verdict, source_map.locate_offset(link.offset), source_map.quote_line(link.offset)
    )
    if diagnostic:
        result.message, result.code = str(diagnostic), diagnostic.identifier
        if diagnostic.offset and link.reading is None:
            cause = source_map.locate_offset(diagnostic.offset)
            result.message += f" (line {cause.line}, column {cause.column})"
    result.read_as = _format_reading(link)
    result.conditions = list(dict.fromkeys(map(_format_condition, outcome.conditions)))
    result.needs = [MissingAssumption(item.words, item.line) for item in outcome.assumptions]
    result.counterexample = outcome.counterexample.to_json() if outcome.counterexample else None
    result.hint = (
        outcome.repair.hint + " (tested, not proved)" * (not outcome.repair.is_proved)
        if outcome.repair
        else ""
    )
    result.model_count = outcome.model_count
    stated = [
        (fact.statement, fact.origin)
        for fact in outcome.facts
        if link.reading is None or fact.statement not in link.reading.guards
    ]
    stated += [(item.equation, item.origin) for item in outcome.definitions if item.origin or item.body.free]
    result.hypotheses = [cite_statement(statement, origin, source_map) for statement, origin in stated]
    if outcome.proof:
        claim, hypotheses = outcome.proof.goal
        result.conditions += map(
            FormulaText.from_node, outcome.proof.theorem.get_finiteness_conditions(hypotheses)
        )
        names = sorted((s for s in claim.free if is_variable(s) and not is_opaque(s)), key=get_key)
        averaged = {
            key for node in claim.walk() if isinstance(node, t.MomentOperator) for key in get_variables(node)
        }
        result.fixed = [
            format_unicode_name(s.name)
            for s in names
            if get_key(s) in averaged
            and not s.random
            and not table.find_declaration(get_key(s), link.offset, Property.FIXED)
        ]
        if not all(symbol.is_scalar for symbol in names):
            result.scalars = [
                format_unicode_name(s.name)
                for s in names
                if s.is_scalar and not table.find_declaration(get_key(s), link.offset, Property.SHAPE)
            ]
    return result


def cite_statement(statement: Statement, origin: Origin | None, source_map: SourceMap) -> Citation:
    if origin is None:
        return Citation(FormulaText.from_node(statement), "", None)
    return Citation(
        FormulaText.from_node(statement),
        source_map.quote_span(origin.offset, origin.end),
        source_map.locate_offset(origin.offset),
    )


def explain_goals(section: DecidedSection) -> Iterator[GoalResult]:
    return (
        GoalResult(FormulaText.from_node(claim), status, str(diagnostic))
        for claim, status, diagnostic in section.goals
    )


def draft_comment(links: Sequence[DecidedLink], *, is_latex: bool) -> str:
    """Return an `assume` comment with what the conditional steps among `links` assume, or ""."""
    assumptions = [
        item for link in links if link.outcome.verdict == "conditional" for item in link.outcome.assumptions
    ]
    lines = list(dict.fromkeys(item.line for item in assumptions if item.line))
    if any(line.startswith("independent:") for line in lines):
        # That line makes all else fixed, so what is random must then be listed.
        fixed = {get_key(item.fixes) for item in assumptions if item.fixes}
        names = [
            name
            for link in links
            if link.outcome.typed_claim is not None
            for name in find_random_variables(link.outcome.typed_claim)
        ]
        lines.insert(
            0,
            "random: "
            + ", ".join(dict.fromkeys(format_latex(name) for name in names if get_key(name) not in fixed)),
        )
    if not lines:
        return ""
    return (
        "\n".join(f"% assume {line}" for line in lines)
        if is_latex
        else "\n".join(["<!-- assume", *lines, "-->"])
    )


def _format_reading(link: DecidedLink) -> FormulaText | None:
    if link.reading is None:
        return None
    claim = link.reading.claim
    tex, text = FormulaText.from_node(claim)
    if link.is_approximate and isinstance(claim, t.Relation):
        left, right = FormulaText.from_node(claim.left), FormulaText.from_node(claim.right)
        tex, text = rf"{left.latex} \approx {right.latex}", f"{left.text} ≈ {right.text}"
    for guard in map(FormulaText.from_node, link.reading.guards):
        tex, text = rf"{tex} \quad \text{{for }} {guard.latex}", f"{text} for {guard.text}"
    return FormulaText(tex, text)


def _format_condition(condition: Statement) -> FormulaText:
    """A condition that has a limit says that a derivative exists."""
    limits = [part.value for part in condition.walk() if isinstance(part, t.Tends)]
    if not limits:
        return FormulaText.from_node(condition)
    value = FormulaText.from_node(limits[0])
    return FormulaText(value.latex + r" \text{ exists}", f"{value.text} exists")
