"""The links that need no proof: definitions, premises, and the equation that a solution starts from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from derivations.logic import terms as t
from derivations.logic.terms import Statement, Symbol
from derivations.notes.conventions import remove_accent
from derivations.notes.decide import statements
from derivations.notes.decide.chain_state import ChainState
from derivations.notes.decide.context import Outcome, Step
from derivations.notes.decide.naming import has_standard_form, read_definition
from derivations.notes.decide.statements import ANNOUNCING_ROLES
from derivations.notes.declare.declarations import Property
from derivations.notes.diagnostics import Code, FormulaError
from derivations.notes.elaborate.definitions import Definition, Unfolder
from derivations.notes.elaborate.readings import Reading
from derivations.notes.infer.problems import Fact
from derivations.notes.parse import nodes as n
from derivations.notes.segment.roles import Role
from derivations.notes.symbols import compute_outline, get_key, get_variables, is_derivative

JUSTIFICATION = re.compile(r"\W*(by|since|because|as|using)\b")


class GivenRecognizer(ChainState):
    def _try_definition(self, index: int, step: Step) -> Outcome | None:
        state, chain, reading = self.state, self.chain, step.readings[0]
        sign = chain.signs[index].text
        if sign not in ("=", ":=", "=:") or compute_outline(reading.claim) in state.claims:
            return None
        if chain.is_aside and sign == "=" and JUSTIFICATION.match(chain.words):
            return None
        is_announced = sign != "=" or (self.role in ANNOUNCING_ROLES and not index)
        is_label = chain.is_aside and len(chain.signs) == 1
        directions = [True] if sign == "=:" else [False, True] if is_announced or is_label else [False]
        for is_reversed in directions if not (chain.is_resumed and sign == "=") else ():
            side = chain.sides[index + is_reversed]
            definition = read_definition(
                side, reading, state.context.definitions, self.position.origin, is_reversed=is_reversed
            )
            if definition is None and reading.guards and not (index or self.position.is_exercise):
                unguarded = replace(reading, guards=())
                case = read_definition(side, unguarded, state.context.definitions, self.position.origin)
                if case and not is_reversed and self._is_new(case, reading, is_reversed=False):
                    outcome = self._take_premise(step.readings)
                    state.context = statements.mark_unread(state.context, [side], self.position.table)
                    return outcome
            if definition is None:
                if (
                    sign == ":="
                    and not is_reversed
                    and isinstance(side, n.Name)
                    and any(name == side for name in n.iter_names(chain.sides[index + 1]))
                ):
                    raise FormulaError(Code.CIRCULAR_DEFINITION(name=side))
                continue
            is_new = self._is_new(definition, reading, is_reversed=is_reversed or bool(index))
            if not is_new and not self._may_redefine(
                definition, reading, is_announced=is_announced and (not is_reversed or sign == "=:")
            ):
                continue
            if (
                not is_new
                and (proof := state.judge.prove_step(step, state.context))
                and proof.verdict == "proved"
                and sign == "="
            ):
                return proof
            state.context = statements.add_definition(state.context, definition, step.readings, self.position)
            if self.is_continued:
                self.open_facts.append(Fact(t.Eq(0, 0), None))
                self.is_grounded = True
            return Outcome("given", Code.DEFINITION())
        return None

    def _is_new(self, definition: Definition, reading: Reading, *, is_reversed: bool) -> bool:
        """Return whether nothing so far constrains the name, so that any value for it is a definition."""
        state, key = self.state, get_key(definition.name)
        old = state.context.definitions.add_standard(reading.standard).find_definition(definition.name)
        if (old and old.origin) or (
            (old or "Bias" in key[0] or "MSE" in key[0]) and not has_standard_form(definition)
        ):
            return False
        if key in state.owned or (
            self.position.is_exercise
            and (self.position.table.is_declared(key) or key[0] in self.position.table.sizes or old)
        ):
            return False
        if self._makes_random_fixed(definition):
            return False
        row = self._get_row()
        equations = [*state.equations, *(row.facts if row else ())]
        facts = [
            fact
            for fact in state.context.facts
            if not fact.is_lemma
            and fact.statement.contains(t.MomentOperator)
            and key not in map(get_key, _iter_averaged_symbols(fact.statement))
        ]
        mentioned = get_variables(
            *(Unfolder(state.context.definitions).unfold(fact.statement) for fact in (*equations, *facts))
        )
        hatless = remove_accent(key[0].removesuffix("^{*}"), "hat|tilde")
        is_solved_for = key in mentioned or (
            (hatless, key[1]) in mentioned and bool(row or self.role is Role.CONSEQUENCE)
        )
        is_valued = any(
            get_key(item.name) == key and item.match_use(definition.name) is not None
            for item in state.context.stated_values
        )
        is_circular = key in get_variables(Unfolder(state.context.definitions).unfold(definition.body))
        return not (
            is_solved_for
            or is_valued
            or is_circular
            or self.chain.arrow
            or (key in state.context.unread and (is_reversed or key in state.context.ambiguous))
        )

    def _makes_random_fixed(self, definition: Definition) -> bool:
        """Return whether `definition` equates a name that the comment lists as random with a fixed one."""
        table, offset = self.position.table, self.position.origin.offset
        is_random, *others = [
            bool(table.find_declaration(key, offset, Property.RANDOM))
            for key in (get_key(definition.name), *get_variables(definition.body))
        ]
        return (
            Property.CLOSED in table.options
            and is_random
            and others == [False]
            and not any(
                key in self.state.context.definitions.by_key for key in get_variables(definition.body)
            )
        )

    def _may_redefine(self, definition: Definition, reading: Reading, *, is_announced: bool) -> bool:
        """An announced definition, or one in a later part, gives a name a new meaning."""
        state, key = self.state, get_key(definition.name)
        old = state.context.definitions.find_definition(definition.name)
        if self.position.is_exercise and (key in state.owned or not (old and old.origin)):
            return False
        is_circular = key in get_variables(
            Unfolder(state.context.definitions, frozen={key}).unfold(definition.body)
        )
        is_later = (
            old is not None
            and old.origin is not None
            and not old.origin.is_comment
            and old.part != self.position.part
        )
        # Rows such as p = 1, p = 2 go through cases.
        is_next_case = (
            old is not None
            and isinstance(old.body, t.Number)
            and isinstance(definition.body, t.Number)
            and self.role is Role.STEP
            and not (self.position.table.has_comment or state.equations or self.chain.signs[1:])
        )
        is_standard = (
            "Bias" in key[0] or "MSE" in key[0] or (key[0].startswith(r"\bar") and not definition.body.free)
        )
        return not (self.chain.arrow or is_circular or is_standard) and (
            is_announced or (is_later and not self._get_row()) or is_next_case
        )

    def _take_premise(self, readings: Sequence[Reading]) -> Outcome:
        defaults = [reading for reading in readings if reading.is_default]
        if defaults[1:] or defaults[0].has_unread_guard:
            raise FormulaError((*defaults[0].ambiguities, *defaults[0].doubts)[0])
        self.state.context = statements.add_premise(self.state.context, defaults[0], self.position)
        return Outcome("given", Code.PREMISE())

    def _is_premise(self, index: int, step: Step) -> bool:
        chain, claim = self.chain, step.readings[0].relation
        if (
            chain.arrow
            or chain.is_resumed
            or step.is_approximate
            or (claim.op == "!=" and self.role not in ANNOUNCING_ROLES)
        ):
            return False
        if len(chain.signs) > 1 and not all(
            isinstance(side, n.Name | n.Numeral)
            or (n.get_text(n.get_parts(side, n.Juxtaposition)[0]) in ("E", "Var") and len(side.children) == 2)
            for side in chain.sides[1:]
        ):
            return False
        is_moment = isinstance(claim.left, t.MomentOperator) and all(
            isinstance(part, Symbol | t.Apply) for part in claim.left.children
        )
        is_centring = (
            isinstance(claim.left, Symbol)
            and claim.left.name.startswith(r"\bar")
            and claim.op == "="
            and not get_variables(claim.right)
        )
        is_asserted = self.role is Role.REASON or (chain.signs[index].text == ":=" and is_moment)
        return (
            self.role in ANNOUNCING_ROLES
            or (is_centring and self.role is Role.STEP)
            or (is_asserted and (is_moment or chain.is_aside) and statements.is_stated_value(claim))
        )

    def _is_start(self, index: int, step: Step) -> bool:
        """Return whether the text or an arrow marks the link as the equation that a solution starts from."""
        chain, claim = self.chain, step.readings[0].relation
        is_zero = t.ZERO in (claim.left, claim.right) and claim.op == "="
        if chain.signs[index].text == r"\overset{!}{=}":
            return True
        if index < len(chain.signs) - 1 or chain.arrow or (index and not is_zero) or step.is_approximate:
            return False
        row = self.state.row
        is_next_row = row is not None and row.formula_offset == self.formula_offset and row.is_grounded
        if self.is_continued:
            if row is None or not is_next_row:
                return True
            # A further equation of a system needs a further unknown.
            unknowns = get_variables(claim, *(fact.statement for fact in self.state.equations))
            return len(unknowns) > len(self.state.equations) and not self.state.judge.prove_step(
                step, self.state.context, row.facts
            )
        is_restart = (
            not is_next_row
            or self.is_system
            or (
                row is not None
                and any(is_derivative(node) for fact in row.facts for node in fact.statement.walk())
            )
        )
        is_lone = isinstance(claim.left, Symbol | t.Apply) and not is_zero
        return (
            self.role is Role.EQUATION
            and is_restart
            and not is_lone
            and (is_zero or not (self.state.equations or self.state.last_side))
        )


def _iter_averaged_symbols(statement: Statement) -> Iterator[Symbol]:
    return (symbol for node in statement.walk() if isinstance(node, t.MomentOperator) for symbol in node.free)
