"""Taking what the notes state into the context: definitions, premises and lemmas."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from derivations.logic import terms as t
from derivations.logic.decision.claims import close_claim
from derivations.logic.terms import Statement
from derivations.notes.conventions import remove_bold
from derivations.notes.decide.context import Context
from derivations.notes.decide.naming import has_standard_form, read_definition, state_for_all_arguments
from derivations.notes.declare.declarations import Declaration, Origin, Property, get_head
from derivations.notes.diagnostics import FormulaError
from derivations.notes.elaborate.definitions import Definition, Unfolder
from derivations.notes.elaborate.operators import Elaborator
from derivations.notes.elaborate.readings import Reading, elaborate_declaration
from derivations.notes.infer.problems import Fact
from derivations.notes.limits import check_size
from derivations.notes.parse import nodes as n
from derivations.notes.parse.nodes import Syntax, iter_names
from derivations.notes.resolve.table import SymbolTable
from derivations.notes.segment.roles import Role
from derivations.notes.symbols import Key, get_key, get_variables, has_opaque

MAX_LEMMA_COUNT = 12
ANNOUNCING_ROLES = (Role.PREMISE, Role.EXPLANATION, Role.CASE)


@dataclass(frozen=True)
class Position:
    """Where a statement stands. `is_exercise` is whether an `--assume` file forbids further premises."""

    table: SymbolTable
    origin: Origin
    part: int = 0
    scope: int = 0
    is_exercise: bool = False


def add_definition(
    context: Context, definition: Definition, readings: Sequence[Reading], position: Position
) -> Context:
    """Return `context` with `definition`. What was assumed of an older value says nothing of the new."""
    defaults = [reading for reading in readings if reading.is_default]
    key = get_key(definition.name)
    if defaults[1:] or defaults[0].has_unread_guard:
        return replace(context, unread=context.unread | {key}, ambiguous=context.ambiguous | {key})
    doubts = (*definition.doubts, *defaults[0].ambiguities)
    definitions = context.definitions.add_standard(defaults[0].standard)
    facts = context.facts
    if (old := definitions.find_definition(definition.name)) and old.origin:
        facts = tuple(
            replace(fact, statement=Unfolder(definitions, {key}).unfold(fact.statement)) for fact in facts
        )
    definitions = definitions.add_definition(replace(definition, doubts=doubts, part=position.part))
    check_size(Unfolder(definitions).unfold(definition.name))
    entries, unknown = _relate_entries(definition, position)
    definitions = definitions.add_standard(entries)
    unread = (context.unread - {key}) | (unknown - set(definitions.by_key))
    values = tuple(item for item in context.stated_values if get_key(item.name) != key)
    return replace(context, definitions=definitions, facts=facts, stated_values=values, unread=unread)


def _relate_entries(definition: Definition, position: Position) -> tuple[list[Definition], set[Key]]:
    """Return what `definition`, of a matrix or of its entries, means for the other of the two.

    Returns:
        The definition of the entries of a declared matrix, and the names that it constrains without defining.
    """
    table, name = position.table, definition.name
    stem, index_count = get_key(name)

    def find_axes(key: Key) -> list[Syntax]:
        shape = table.find_declaration(key, position.origin.offset, Property.SHAPE)
        return [size for size in shape.details if str(size) != "1"] if shape else []

    def is_matrix(key: Key) -> bool:
        return key in table.matrices or bool(find_axes(key))

    if index_count:
        return [], {
            key for key in table.keys if remove_bold(key[0]) == stem and not key[1] and is_matrix(key)
        }
    if not any(map(is_matrix, {(stem, 0), *get_variables(definition.body)})):
        return [], set()
    members = {(spelling, count) for spelling in (stem, remove_bold(stem)) for count in (1, 2)}
    key = remove_bold(stem), len(find_axes((stem, 0)))
    if not isinstance(name, t.Symbol) or key not in members or is_matrix(key) or has_opaque(definition.body):
        return [], members
    indices = [t.index(letter, t.size("n")) for letter in "ij"[: key[1]]]
    entry = t.Entry(name, indices[0], indices[1] if indices[1:] else t.ONE)
    return [Definition(t.Symbol(key[0], indices=key[1])(*indices), entry, frozenset(indices))], members


def add_premise(context: Context, reading: Reading, position: Position, *, is_lemma: bool = False) -> Context:
    """Return `context` with the claim of `reading` as a hypothesis, or as a lemma."""
    claim = reading.claim
    is_function = (
        isinstance(claim, t.Relation)
        and claim.op == "="
        and reading.guards
        and isinstance(claim.left, t.Apply)
    )
    statement = state_for_all_arguments(claim.children[0], reading) if is_function else reading.guarded_claim  # type: ignore[arg-type]
    for part in statement.parts if isinstance(statement, t.And) else (statement,):
        check_size(part)
        fact = Fact(
            close_claim(part),
            position.origin,
            (*reading.doubts, *reading.ambiguities),
            position.scope,
            is_lemma,
        )
        context = context.add_fact(fact, reading)
    lemmas = [fact for fact in context.facts if fact.is_lemma]
    return replace(
        context,
        facts=tuple(fact for fact in context.facts if not fact.is_lemma or fact in lemmas[-MAX_LEMMA_COUNT:]),
    )


def add_lemma(context: Context, left: Syntax, readings: Sequence[Reading], position: Position) -> Context:
    """Return `context` with an unproved relation, on which later steps may be conditional."""
    defaults = [reading for reading in readings if reading.is_default]
    if defaults[1:] or defaults[0].has_unread_guard or getattr(defaults[0].claim, "op", "") == "!=":
        return context
    if value := read_definition(left, defaults[0], context.definitions, position.origin):
        others = [item for item in context.stated_values if item.name is not value.name]
        return replace(
            context,
            definitions=context.definitions.add_standard(defaults[0].standard),
            stated_values=(*others, value),
        )
    return add_premise(context, defaults[0], position, is_lemma=True)


def mark_unread(context: Context, sides: Sequence[Syntax], table: SymbolTable) -> Context:
    """Return `context` knowing that the lone names among `sides` may have a definition that was not read."""
    heads = [
        head for side in sides if (head := get_head(side)) and not (head is not side and head.text in "EPV")
    ]
    keys = {table.resolve_name(head).key for head in heads}
    return replace(context, unread=context.unread | (keys - set(context.definitions.by_key)))


def add_declaration(context: Context, declaration: Declaration, position: Position) -> Context:
    """Return `context` with the hypotheses of `declaration`, or raise `FormulaError`."""
    is_lemma, before = declaration.role in (Role.CONSEQUENCE, Role.CLAIM), context.facts
    for reading in (
        elaborate_declaration(position.table, declaration) if declaration.role is not Role.CLAIM else ()
    ):
        if (
            declaration.property is Property.FORMULA
            and not declaration.origin.is_comment
            and _has_random_parameter(reading.claim, position)
        ):
            continue
        context = add_premise(context, reading, position, is_lemma=is_lemma)
    if declaration.distribution and not (is_lemma or declaration.origin.is_comment):
        facts = _replace_distribution(context.facts, before, *declaration.distribution, position)
        context = replace(context, facts=facts)
    return context


def _replace_distribution(
    facts: Sequence[Fact], before: Sequence[Fact], name: Syntax, distribution: str, position: Position
) -> tuple[Fact, ...]:
    """Return `facts` without what an earlier distribution of `name` implied. Those not in `before` are new.

    Together they would equate their parameters. Two in one sentence are alternatives: neither is assumed.
    """
    subject = str(_mask_indices(name, position.table))
    own = [fact for fact in before if fact.subject == subject]
    is_alternative = any(
        fact.origin == position.origin and (fact.is_lemma or fact.distribution != distribution)
        for fact in own
    )
    return tuple(
        fact
        if fact in before
        else replace(fact, subject=subject, distribution=distribution, is_lemma=is_alternative)
        for fact in facts
        if fact not in own or fact.distribution == distribution
    )


def _mask_indices(node: Syntax, table: SymbolTable) -> Syntax:
    is_index = n.get_letter(node) in table.indices
    return n.Name("i") if is_index else node.map_children(lambda child: _mask_indices(child, table))


def _has_random_parameter(claim: Statement, position: Position) -> bool:
    """Return whether `claim` equates a moment with something random, as a hierarchical model seems to."""
    if not (
        isinstance(claim, t.Relation) and isinstance(claim.left, t.MomentOperator)
    ) or claim.right.contains(t.MomentOperator):
        return False
    kinds = Property.RANDOM, Property.FIXED
    declarations = [
        position.table.find_declaration(key, position.origin.offset, *kinds)
        for key in get_variables(claim.right)
    ]
    return any(item and item.property is Property.RANDOM for item in declarations)


def add_comment_formula(context: Context, declaration: Declaration, position: Position) -> Context:
    """Return `context` with a formula of a comment, as a definition if it can be one."""
    [formula] = declaration.subjects
    if isinstance(formula, n.Comparison) and formula.separators in (("", ":="), ("", "=")):
        [reading, *_] = elaborate_declaration(position.table, declaration)
        definition = read_definition(formula.parts[0], reading, context.definitions, position.origin)
        if definition and (
            formula.separators[1] == ":=" or _is_plain_definition(definition, context, position)
        ):
            return add_definition(context, definition, [reading], position)
    return add_declaration(context, declaration, position)


def _is_plain_definition(definition: Definition, context: Context, position: Position) -> bool:
    name = definition.name
    is_member = (
        isinstance(name, t.Apply) and not set(name.inputs[: name.head.indices]) <= definition.parameters
    )
    is_fixed = position.table.find_declaration(get_key(name), position.origin.offset, Property.FIXED)
    is_defined = (old := context.definitions.find_definition(name)) and old.origin
    return not (definition.is_square or is_member or is_fixed or is_defined) and has_standard_form(definition)


def find_owned_names(declarations: Sequence[Declaration], table: SymbolTable) -> frozenset[Key]:
    """Return the names that a comment speaks of, which a display may not define with a plain =."""
    trees = [
        tree
        for item in declarations
        if item.property in (Property.FORMULA, Property.GOAL)
        for tree in item.subjects
    ]
    keys = {table.resolve_name(name).key for tree in trees for name in iter_names(tree)}
    for tree in trees:
        with suppress(FormulaError, t.IllFormedError):
            keys |= get_variables(Elaborator(table, {}, [tree]).elaborate_statement(tree))
    return frozenset(keys)


def is_stated_value(claim: Statement) -> bool:
    """Return whether `claim` gives a value, as E[ε] = 0 and Σwᵢ = 1 do, and is no failed identity."""
    if not isinstance(claim, t.Relation):
        return True
    is_simple = any(
        not side.contains(t.MomentOperator, t.IndexedOperator, t.CalculusOperator)
        for side in (claim.left, claim.right)
    )
    return is_simple and get_variables(claim.left) != get_variables(claim.right)
