"""The entry points of the elaborate stage: every reading of a link, and the statements of a declaration."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from derivations.logic import terms as t
from derivations.logic.decision.claims import close_claim
from derivations.logic.terms import Statement, Symbol, Term
from derivations.notes.declare.declarations import Declaration, Property
from derivations.notes.diagnostics import Code, Diagnostic, FormulaError
from derivations.notes.elaborate.definitions import Definition
from derivations.notes.elaborate.operators import Elaborator
from derivations.notes.parse import nodes as n
from derivations.notes.parse.nodes import Syntax, get_letter, iter_names
from derivations.notes.resolve.binders import Bounds, remove_offset
from derivations.notes.resolve.table import SymbolTable
from derivations.notes.segment.chains import read_index_list
from derivations.notes.symbols import get_free_indices, join_statements

MAX_READING_COUNT = 16


@dataclass(frozen=True)
class Reading:
    """One way to read a formula.

    Attributes:
        guards: The conditions under which `claim` is stated.
        is_default: Whether it takes the default at every choice that has one. A proof must cover all such.
        ambiguities: The choices that it made.
        has_unread_guard: Whether a condition beside it was not understood.
        is_ranged: Whether a guard gives the range of an index.
    """

    claim: Statement
    guards: tuple[Statement, ...]
    is_default: bool
    ambiguities: tuple[Diagnostic, ...]
    doubts: tuple[Diagnostic, ...]
    standard: tuple[Definition, ...]
    has_unread_guard: bool
    is_ranged: bool

    @property
    def relation(self) -> t.Relation:
        assert isinstance(self.claim, t.Relation)
        return self.claim

    @property
    def guarded_claim(self) -> Statement:
        return t.Implies(join_statements(self.guards), self.claim) if self.guards else self.claim


def elaborate_readings(
    table: SymbolTable,
    scope: Sequence[Syntax],
    guards: Sequence[Syntax],
    build_claim: Callable[[Elaborator], Statement],
    ranges: dict[str, Bounds] | None = None,
) -> list[Reading]:
    """Return each reading of a claim, defaults first. `scope` has the formulas that share its indices."""
    readings: list[Reading] = []
    pending: list[dict[Hashable, int]] = [{}]
    while pending:
        selections = pending.pop(0)
        elaborator = Elaborator(table, selections, [*scope, *guards])
        elaborator.ranges |= ranges or {}
        try:
            readings.append(_elaborate_reading(elaborator, guards, build_claim))
        except t.IllFormedError as error:
            raise FormulaError(Code.ILL_FORMED(elaborator.offset, reason=error)) from None
        chosen = dict(selections)
        for key, ambiguity in elaborator.ambiguities.items():
            if key not in selections:
                chosen[key] = ambiguity.default or 0
                pending += [
                    chosen | {key: option}
                    for option in range(ambiguity.option_count)
                    if option != chosen[key]
                ]
        if len(readings) + len(pending) > MAX_READING_COUNT:
            raise FormulaError(Code.TOO_MANY_READINGS(elaborator.offset, limit=MAX_READING_COUNT))
    return sorted(readings, key=lambda reading: not reading.is_default)


def _elaborate_reading(
    elaborator: Elaborator, guards: Sequence[Syntax], build_claim: Callable[[Elaborator], Statement]
) -> Reading:
    index_lists = [index_list for guard in guards if (index_list := read_index_list(guard))]
    for letters, first, last in index_lists:
        elaborator.ranges |= dict.fromkeys(letters, Bounds(min(first, 1), remove_offset(last)))
    claim = build_claim(elaborator)
    conditions: list[Statement] = []
    free = {index.name: index for index in get_free_indices(claim)}
    starts = {letter: elaborator.table.starts.get(letter, 1) for letter in free}
    for letters, first, last in index_lists:
        starts |= {letter: first for letter in letters if letter in free}
        conditions += [
            free[x] <= elaborator.elaborate_term(last)
            for x in letters
            if x in free and remove_offset(last) is not last
        ]
    conditions += [free[letter] >= start for letter, start in starts.items() if start > 1]
    has_unread_guard = False
    for guard in guards:
        is_whole_domain = isinstance(guard, n.Comparison) and n.get_text(guard.parts[-1]) == r"\mathbb{R}"
        try:
            conditions += (
                [] if read_index_list(guard) or is_whole_domain else [elaborator.elaborate_statement(guard)]
            )
        except FormulaError:
            elaborator.add_doubt(Code.UNREAD_CONDITION(guard.offset))
            has_unread_guard = True
    ambiguities = elaborator.ambiguities
    is_default = all(
        ambiguities[key].default in (None, option)
        for key, option in elaborator.selections.items()
        if key in ambiguities
    )
    return Reading(
        claim,
        tuple(conditions),
        is_default,
        tuple(ambiguity.diagnostic for ambiguity in ambiguities.values()),
        tuple(elaborator.doubts),
        tuple(elaborator.standard),
        has_unread_guard,
        bool(index_lists),
    )


def elaborate_declaration(table: SymbolTable, declaration: Declaration) -> Iterator[Reading]:
    """Yield the hypotheses that `declaration` states, once for each range that its families are used with."""

    def build_claim(elaborator: Elaborator) -> Statement:
        if declaration.property is Property.FORMULA:
            return elaborator.elaborate_statement(declaration.subjects[0])
        groups = [
            _elaborate_members(elaborator, item, is_alone=len(declaration.subjects) == 1)
            for item in declaration.subjects
        ]
        build = (
            _state_independence
            if declaration.property is Property.INDEPENDENT
            else _state_identical_distribution
        )
        return t.And(tuple(map(close_claim, build(groups))))

    if declaration.property not in (Property.FORMULA, Property.INDEPENDENT, Property.IDENTICAL):
        return
    if declaration.property is not Property.FORMULA and any(
        table.starts.get(get_letter(name), 1) > 1
        for item in declaration.subjects
        for name in iter_names(item)
    ):
        raise FormulaError(Code.BAD_DECLARATION(example="index: i = 1..n"))
    for ranges in _find_family_ranges(table, declaration):
        readings = [
            reading
            for reading in elaborate_readings(
                table, declaration.subjects, declaration.guards, build_claim, ranges
            )
            if reading.is_default
        ]
        if readings[1:] or readings[0].has_unread_guard:
            raise FormulaError((*readings[0].ambiguities, *readings[0].doubts)[0])
        yield readings[0]


def _find_family_ranges(table: SymbolTable, declaration: Declaration) -> list[dict[str, Bounds]]:
    names = [table.resolve_name(name) for item in declaration.subjects for name in iter_names(item)]
    families = [
        name
        for name in names
        if any(get_letter(index) in table.indices - set(table.declared_ranges) for index in name.indices)
    ]
    if any(len(name.indices) > 1 for name in families) or any(map(read_index_list, declaration.guards)):
        return [{}]
    options = [table.family_ranges.get((name.key, 0), ()) for name in families]
    shared = [bounds for bounds in options[0] if all(bounds in other for other in options)] if options else []
    return [
        dict.fromkeys((get_letter(name.indices[0]) for name in families), bounds) for bounds in shared
    ] or [{}]


type Group = tuple[tuple[Term, ...], bool]
"""Terms that are taken together, and whether that goes for all values of their indices at once."""


def _elaborate_members(elaborator: Elaborator, item: Syntax, *, is_alone: bool) -> Group:
    parts = n.get_parts(item.inner, n.Listing) if isinstance(item, n.Bracket) else (item,)
    members = tuple(map(elaborator.elaborate_term, parts))
    table = elaborator.table
    if len(members) == 1 and isinstance(name := members[0], Symbol):
        # A lone vector stands for its entries, and a name that is written only with an index for its family.
        shape = table.find_declaration((name.name, 0), item.offset, Property.SHAPE)
        is_vector = (
            is_alone
            and shape is not None
            and isinstance(shape.details[0], n.Name)
            and str(shape.details[1]) == "1"
        )
        if is_vector or ((name.name, 1) in table.keys and (name.name, 0) not in table.standalone):
            ranges = (
                [Bounds(1, shape.details[0])]
                if shape and is_vector
                else table.family_ranges.get(((name.name, 1), 0), ())
            )
            index = elaborator.build_index(
                "i", ranges[0] if ranges else elaborator.find_bounds("i", item.offset)
            )
            members = (elaborator.build_symbol(name.name, [index]),)
    return members, n.get_bracket(item, (r"\{",)) is not None


def _join_members(members: Sequence[Term], over: Sequence[Symbol] = ()) -> Term | t.Joint:
    return members[0] if len(members) == 1 and not over else t.Joint(tuple(members), tuple(over))


def _state_independence(groups: Sequence[Group]) -> Iterator[Statement]:
    parts: list[Term | t.Joint | t.Each] = []
    for members, is_whole in groups:
        indices = get_free_indices(t.Joint(members))
        if is_whole or not indices:
            parts.append(_join_members(members, indices))
            continue
        parts.append(t.Each(_join_members(members, indices[1:]), indices[0]))
        # With two indices: the rows are independent, and so are the members of each row.
        for position, index in enumerate(indices[1:], 2):
            yield t.independent(t.Each(_join_members(members, indices[position:]), index))
    if parts[1:] or any(isinstance(part, t.Each) for part in parts):
        yield t.independent(*parts)


def _state_identical_distribution(groups: Sequence[Group]) -> Iterator[Statement]:
    for members, _ in groups:
        yield from (t.identically_distributed(members, index) for index in get_free_indices(t.Joint(members)))
    yield from (t.SameLaw(left, right) for (left, _), (right, _) in pairwise(groups))
