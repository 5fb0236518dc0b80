"""The entry point of the decide stage: one pass through the sentences of a section."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from operator import methodcaller

from derivations.logic import terms as t
from derivations.logic.decision.claims import is_contradictory
from derivations.logic.printing import format_unicode_name
from derivations.logic.terms import Relation, Statement, Term
from derivations.notes.decide import statements
from derivations.notes.decide.chain_state import DecidedLink, SectionState, guard_outcome
from derivations.notes.decide.chains import ChainDecider
from derivations.notes.decide.context import Context, Outcome, Step
from derivations.notes.decide.goals import Link, judge_goal
from derivations.notes.decide.judge import Judge
from derivations.notes.decide.optima import find_outside_names
from derivations.notes.decide.statements import ANNOUNCING_ROLES, Position
from derivations.notes.declare.declarations import Declaration, Origin, Property, UnreadLine
from derivations.notes.declare.sections import SectionDeclarations
from derivations.notes.diagnostics import Code, Diagnostic, DocumentError, FormulaError
from derivations.notes.elaborate.definitions import Definitions, Unfolder
from derivations.notes.elaborate.readings import Reading, elaborate_readings
from derivations.notes.infer.problems import Fact
from derivations.notes.limits import StepTimeout, check_expansion, limit_time
from derivations.notes.parse import nodes as n
from derivations.notes.parse.nodes import iter_names
from derivations.notes.resolve.table import SymbolTable
from derivations.notes.results import GoalStatus
from derivations.notes.segment.chains import Chain
from derivations.notes.segment.roles import Role
from derivations.notes.segment.sections import Formula, Section, Sentence
from derivations.notes.source import SourceMap
from derivations.notes.symbols import compute_outline, get_variables

READ_ERRORS = (FormulaError, t.IllFormedError, RecursionError)
DISTRIBUTION_WORDS = re.compile(
    r"depend|correlat|i\.?i\.?d|random|constant|fixed|nois|resid|zero|cent[er]|unbias|assum|suppos|given|known|sampl"
    r"|distribut|orthogon|since|because|vanish|exercise|equation|book|text|recall|model|condition|drop"
)
SYSTEM_WORDS = re.compile(r"\b(derivatives|equations|conditions|partials|both|each|system)\b")


@dataclass
class DecidedSection:
    """`facts` are the hypotheses that were in force somewhere in the section."""

    table: SymbolTable
    links: list[DecidedLink] = field(default_factory=list)
    goals: list[tuple[Statement, GoalStatus, Diagnostic]] = field(default_factory=list)
    facts: dict[Fact, None] = field(default_factory=dict)


def decide_section(
    section: Section,
    declared: SectionDeclarations,
    table: SymbolTable,
    source_map: SourceMap,
    *,
    is_exercise: bool,
) -> DecidedSection:
    """Return the outcome of each step and goal, or raise `DocumentError` for unusable assumptions."""
    return _SectionDecider(section, declared, table, source_map, is_exercise).decide_all()


class _SectionDecider:
    def __init__(
        self,
        section: Section,
        declared: SectionDeclarations,
        table: SymbolTable,
        source_map: SourceMap,
        is_exercise: bool,
    ) -> None:
        self.section, self.declared, self.table, self.source_map, self.is_exercise = (
            section,
            declared,
            table,
            source_map,
            is_exercise,
        )
        words = " ".join(re.sub(r"[#¶]\d+", "", sentence.text) for sentence in section.sentences)
        judge = Judge(table, has_prose=bool(re.search(r"\w", words)))
        owned = statements.find_owned_names(declared.comment, table)
        outside_names = find_outside_names(
            part
            for sentence in section.sentences
            for formula in sentence.formulas
            for part in _list_sides(formula)
        )
        self.state = SectionState(
            judge, Context(), owned, lambda offset: source_map.locate_offset(offset).line, outside_names
        )
        self.result = DecidedSection(table)
        self.unread_lines = list(declared.unread_lines)
        self.pending_claims: list[tuple[ChainDecider, list[DecidedLink]]] = []
        introduced = [
            f.tree for sentence in section.sentences for f in sentence.formulas if isinstance(f.tree, n.Name)
        ]
        is_silent = not DISTRIBUTION_WORDS.search(words) and not any(
            f.chains and not f.is_step for s in section.sentences for f in s.formulas
        )
        self.introduced = {
            table.resolve_name(name).key for name in introduced if isinstance(name, n.Name) and is_silent
        }

    def decide_all(self) -> DecidedSection:
        self._read_comment()
        goals = list(self._read_goals())
        previous = None
        for sentence in self.section.sentences:
            if previous and sentence.part != previous.part:
                self._close_part(sentence, previous)
            self._decide_sentence(sentence)
            previous = sentence
        self._judge_claims()
        self.result.goals = [(goal.claim, *self._judge_goal(goal, meaning)) for goal, meaning in goals]
        return self.result

    def _format_location(self, offset: int) -> str:
        location = self.source_map.locate_offset(offset)
        return f"{location.path}:{location.line}" if self.is_exercise else f"line {location.line}"

    # The comment

    def _read_comment(self) -> None:
        state, comment = self.state, self.declared.comment
        is_definition = [
            item.property is Property.FORMULA and getattr(item.subjects[0], "separators", ())[1:] == (":=",)
            for item in comment
        ]
        for _, declaration in sorted(zip(is_definition, comment, strict=True), key=lambda pair: not pair[0]):
            add = (
                statements.add_comment_formula
                if declaration.property is Property.FORMULA
                else statements.add_declaration
            )
            try:
                state.context = add(state.context, declaration, Position(self.table, declaration.origin))
            except READ_ERRORS as error:
                reason = (
                    error.diagnostic if isinstance(error, FormulaError) else Code.ILL_FORMED(reason=error)
                )
                names = frozenset(name.text for tree in declaration.subjects for name in iter_names(tree))
                self.unread_lines.append(
                    UnreadLine(
                        declaration.origin, reason, names, declaration.property is not Property.FORMULA
                    )
                )
        for line in {line.origin: line for line in self.unread_lines}.values():
            if self.is_exercise:
                raise DocumentError(
                    Code.BAD_INPUT_LINE(location=self._format_location(line.origin.offset), reason=line.error)
                )
            diagnostic = Code.ASSUMPTION_NOT_READ(reason=line.error)
            self.result.links.append(DecidedLink(line.origin.offset, Outcome("unread", diagnostic)))
            unread = {
                key
                for key in self.table.keys
                if re.sub(r"[_^].*", "", key[0]) in line.names and key not in self.table.declarations
            }
            state.context = replace(
                state.context,
                doubts=(*state.context.doubts, diagnostic),
                unread=state.context.unread | unread,
            )
        self.result.facts |= dict.fromkeys(state.context.facts)
        if comment:
            self._check_consistency(self._format_location(comment[0].origin.offset))

    def _check_consistency(self, location: str) -> None:
        heads = {
            kind: {
                str(n.get_parts(tree, n.Juxtaposition)[0])
                for item in self.declared.comment
                if item.property is kind
                for tree in item.subjects
            }
            for kind in (Property.RANDOM, Property.FIXED)
        }
        for name in sorted(heads[Property.RANDOM] & heads[Property.FIXED]):
            raise DocumentError(Code.RANDOM_AND_FIXED(location=location, name=format_unicode_name(name)))
        context = self.state.context
        with suppress(StepTimeout, *READ_ERRORS), limit_time():
            step = _build_step(t.Eq(0, 0), self.declared.comment[0].origin.offset)
            problem = self.state.judge.build_problem(
                step, step.readings[0], replace(context, facts=()), context.facts
            )
            if is_contradictory(problem.variants[-1].goal.hypotheses):
                raise DocumentError(Code.CONTRADICTION(location=location))

    def _read_goals(self) -> Iterator[tuple[Reading, Relation]]:
        """Yield each goal and its meaning, read before the document can define anything."""
        for tree in (
            tree for item in self.declared.comment if item.property is Property.GOAL for tree in item.subjects
        ):
            try:
                goal = elaborate_readings(self.table, [tree], (), methodcaller("elaborate_statement", tree))[
                    0
                ]
                if not isinstance(goal.claim, Relation):
                    raise FormulaError(Code.NOT_A_STATEMENT())
                meaning = Unfolder(self.state.context.definitions.add_standard(goal.standard)).unfold(
                    goal.claim
                )
                check_expansion(meaning)
            except FormulaError as error:
                raise DocumentError(
                    Code.BAD_INPUT_LINE(location=self._format_location(tree.offset), reason=error.diagnostic)
                ) from None
            yield goal, meaning

    # Sentences

    def _close_part(self, sentence: Sentence, previous: Sentence) -> None:
        """What an item or a theorem assumed is only a lemma outside it."""
        state = self.state
        self._judge_claims()
        state.row, state.equations, state.last_side = None, [], None
        if previous.scope and previous.scope != sentence.scope:
            facts = [
                replace(fact, is_lemma=True) if fact.scope == previous.scope else fact
                for fact in state.context.facts
            ]
            state.context = replace(state.context, facts=tuple(facts))

    def _decide_sentence(self, sentence: Sentence) -> None:
        state = self.state
        position = Position(
            self.table, Origin(sentence.offset, sentence.end), sentence.part, sentence.scope, self.is_exercise
        )
        chains = [
            (formula, chain, sentence.get_role(formula, chain))
            for formula in sentence.formulas
            for chain in formula.chains
        ]
        declarations = self.declared.by_sentence.get(sentence.offset, [])
        prose = [item for item in chains if not item[0].is_step]
        steps = [item for item in chains if item[0].is_step]
        first_step = steps[0][0].offset if steps else sentence.end
        early = [item for item in prose if item[0].offset < first_step or item[2] in ANNOUNCING_ROLES]

        self._add_declarations([item for item in declarations if item.role is not Role.CASE], position)
        self._read_prose([item for item in early if item[2] is not Role.CASE], position)
        outer = state.context
        self._add_declarations([item for item in declarations if item.role is Role.CASE], position)
        self._read_prose([item for item in early if item[2] is Role.CASE], position)
        local = state.context
        self.result.facts |= dict.fromkeys(fact for fact in local.facts if not fact.is_lemma)

        # What "where" or "since" explains is read after its explanation.
        order = sorted(
            range(len(steps)),
            key=lambda k: not (steps[k][2] in (Role.EXPLANATION, Role.REASON) and not steps[k][1].is_resumed),
        )
        links: list[DecidedLink] = []
        for index in order:
            following = steps[index + 1][1] if index + 1 < len(steps) else self._find_next_chain(sentence)
            if _is_system_row(*steps[index][:2]):
                following = next(chain for chain in steps[index][0].chains if chain.arrow)
            is_continued = (
                following is not None
                and following.arrow is not None
                and not isinstance(following.sides[0], n.Unparsed)
            )
            links += self._decide_chain(
                *steps[index],
                position,
                is_continued=is_continued,
                is_system=bool(SYSTEM_WORDS.search(sentence.text)),
            )
        self.result.links += sorted(links, key=lambda link: link.offset)
        if local is not outer:
            self._close_case(outer, local)
        self._read_prose([item for item in prose if item not in early], position)

    def _find_next_chain(self, sentence: Sentence) -> Chain | None:
        later = self.section.sentences[self.section.sentences.index(sentence) + 1 :][:1]
        return next(
            (
                chain
                for other in later
                for formula in other.formulas
                if formula.is_step
                for chain in formula.chains
            ),
            None,
        )

    def _close_case(self, outer: Context, local: Context) -> None:
        """What "if" or "for" supposed is only a lemma after its sentence."""
        context = self.state.context
        supposed = {
            key: items
            for key, items in local.definitions.by_key.items()
            if items[:1] != outer.definitions.by_key.get(key, ())[:1] and items[0].origin
        }
        by_key = {
            key: outer.definitions.by_key.get(key, ()) if key in supposed else items
            for key, items in context.definitions.by_key.items()
        }
        facts = [
            replace(fact, is_lemma=True) if fact in local.facts and fact not in outer.facts else fact
            for fact in context.facts
        ]
        definitions = Definitions({key: items for key, items in by_key.items() if items})
        self.state.context = replace(
            context,
            definitions=definitions,
            facts=tuple(facts),
            stated_values=(*context.stated_values, *(items[0] for items in supposed.values())),
        )

    def _add_declarations(self, declarations: Sequence[Declaration], position: Position) -> None:
        for declaration in declarations:
            with suppress(*READ_ERRORS):
                self.state.context = statements.add_declaration(self.state.context, declaration, position)

    def _read_prose(self, chains: Sequence[tuple[Formula, Chain, Role]], position: Position) -> None:
        """Take the relations in inline maths as definitions, hypotheses or lemmas, as their roles say."""
        state = self.state
        for formula, chain, role in chains:
            decider = ChainDecider(state, chain, role, position, formula.offset)
            for index, sign in enumerate(
                chain.signs if role is not Role.CLAIM and not (chain.is_alternative or chain.arrow) else ()
            ):
                if sign.offset in self.declared.by_sign:
                    self._add_declarations(self.declared.by_sign[sign.offset], position)
                    continue
                try:
                    with limit_time():
                        decider.take_statement(index)
                except (StepTimeout, *READ_ERRORS):
                    if sign.text in ("=", ":=", r"\sim", r"\propto", r"\approx") and role is not Role.CASE:
                        state.context = statements.mark_unread(
                            state.context, chain.sides[index : index + 1], self.table
                        )

    def _decide_chain(
        self,
        formula: Formula,
        chain: Chain,
        role: Role,
        position: Position,
        *,
        is_continued: bool,
        is_system: bool,
    ) -> list[DecidedLink]:
        offset = chain.signs[0].offset
        decider = ChainDecider(
            self.state,
            chain,
            role,
            replace(position, origin=Origin(offset, offset)),
            formula.offset,
            is_continued,
            is_system,
            self.introduced.issuperset,
        )
        names = {name.text for side in chain.sides for name in iter_names(side)}
        if line := next((line for line in self.unread_lines if line.declares and line.names & names), None):
            diagnostic = Code.USES_UNREAD_ASSUMPTION(line=self.state.locate_line(line.origin.offset))
            return [DecidedLink(sign.offset, Outcome("unread", diagnostic)) for sign in chain.signs]
        if role is Role.CLAIM and not chain.arrow and not is_continued:
            links = [DecidedLink(sign.offset, Outcome("unread")) for sign in chain.signs]
            self.pending_claims.append((decider, links))
            for index in range(len(links)):
                with suppress(*READ_ERRORS):
                    self.state.claims.add(compute_outline(decider.read_link(index)[0].claim))
            return links
        for index, sign in enumerate(chain.signs):
            declarations = self.declared.by_sign.get(sign.offset)
            if declarations and self._is_declaration(decider, index):
                self._add_declarations(declarations, position)
                decider.links.append(DecidedLink(sign.offset, Outcome("given", Code.PREMISE())))
            else:
                self._add_declarations(
                    [replace(item, role=Role.CONSEQUENCE) for item in declarations or ()], position
                )
                decider.decide_link(index)
        with suppress(StepTimeout), limit_time():
            decider.finish_chain()
        return decider.links

    def _is_declaration(self, decider: ChainDecider, index: int) -> bool:
        """Return whether X ∼ … or X ∈ … introduces X, and does not state a result about it."""
        keys = {
            self.table.resolve_name(name).key
            for name in iter_names(decider.chain.sides[index])
            if name.text not in self.table.indices
        }
        is_defined = any(
            key in self.state.context.definitions.by_key or key[0].startswith((r"\bar", r"\hat"))
            for key in keys
        )
        if index:
            return decider.chain.signs[index].text == r"\in" and decider.links[0].outcome.verdict == "given"
        return decider.role in ANNOUNCING_ROLES or not (
            is_defined or decider.role is Role.CONSEQUENCE or decider.chain.arrow
        )

    def _judge_claims(self) -> None:
        """Judge the statements that were made before their proof, by all that the proof has defined."""
        for decider, links in self.pending_claims:
            for index, link in enumerate(links):
                decided = decider.decide_link(index)
                link.outcome, link.reading, link.is_approximate = (
                    decided.outcome,
                    decided.reading,
                    decided.is_approximate,
                )
            with suppress(StepTimeout), limit_time():
                decider.finish_chain()
        self.pending_claims.clear()
        self.state.claims.clear()

    # Goals

    def _judge_goal(self, goal: Reading, meaning: Relation) -> tuple[GoalStatus, Diagnostic]:
        judge, context = self.state.judge, self.state.context
        offset = self.declared.comment[0].origin.offset
        comment_only = replace(
            context, facts=tuple(fact for fact in context.facts if fact.origin and fact.origin.is_comment)
        )
        allowed = {
            compute_outline(part)
            for statement in (meaning, *(fact.statement for fact in comment_only.facts))
            for part in t.conditions(statement)
        }

        def is_proved(claim: Statement, within: Context, premises: Sequence[Statement] = ()) -> bool:
            facts = [Fact(premise, None) for premise in premises]
            outcome = guard_outcome(
                lambda: judge.prove_step(_build_step(claim, offset), within, facts) or Outcome("unread")
            )
            return outcome.verdict == "proved"

        def is_identity(left: Term, right: Term) -> bool:
            return get_variables(left) == get_variables(right) and is_proved(t.Eq(left, right), Context())

        links: dict[DecidedLink, Link] = {}
        for link in self.result.links:
            if (
                isinstance(link.meaning, Relation)
                and link.reading
                and not link.reading.guards
                and not link.is_approximate
                and link.outcome.verdict != "given"
            ):
                with suppress(FormulaError):
                    check_expansion(link.meaning)
                    added = [
                        part for part in t.conditions(link.meaning) if compute_outline(part) not in allowed
                    ]
                    is_supposed = any(
                        fact.origin and not fact.origin.is_comment and fact.origin.end
                        for fact in link.outcome.facts
                    )
                    is_extra = link.outcome.verdict == "proved" and (
                        is_supposed
                        or not all(is_proved(part, comment_only, t.conditions(meaning)) for part in added)
                    )
                    previous = (
                        links.get(link.previous, Link(link.meaning, "unread")) if link.previous else None
                    )
                    links[link] = Link(
                        link.meaning, "conditional" if is_extra else link.outcome.verdict, previous
                    )
        return judge_goal(meaning, list(links.values()), is_identity)


def _list_sides(formula: Formula) -> list[n.Syntax]:
    """Return the sides of the chains of `formula`, or its tree if it has no relation."""
    sides = [side for chain in formula.chains for side in chain.sides]
    return sides if sides or formula.tree is None else [formula.tree]


def _is_system_row(formula: Formula, chain: Chain) -> bool:
    """Return whether `chain` is one of several single equations from which an arrow in `formula` leads on."""
    rows = list(takewhile(lambda row: not row.arrow, formula.chains))
    is_single = all(len(row.signs) == 1 and not row.is_aside for row in rows)
    return is_single and len(rows) < len(formula.chains) and any(row is chain for row in rows)


def _build_step(claim: Statement, offset: int) -> Step:
    return Step((Reading(claim, (), True, (), (), (), False, False),), offset)
