"""Deciding the links of one chain: each is a definition, a premise, a row of a solution, or a step."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from derivations.logic import terms as t
from derivations.logic.decision.assumptions import Assumption
from derivations.logic.terms import Relation, Statement, Symbol
from derivations.notes.decide import statements
from derivations.notes.decide.chain_state import DecidedLink, Row, guard_outcome
from derivations.notes.decide.consequences import ConsequenceJudge
from derivations.notes.decide.context import Outcome, Step
from derivations.notes.decide.distributions import has_clear_variance, read_moments
from derivations.notes.decide.judge import add_assumptions
from derivations.notes.decide.statements import ANNOUNCING_ROLES
from derivations.notes.declare.declarations import Origin
from derivations.notes.diagnostics import Code, FormulaError
from derivations.notes.elaborate.definitions import Unfolder
from derivations.notes.elaborate.readings import Reading
from derivations.notes.infer.problems import Fact
from derivations.notes.parse import nodes as n
from derivations.notes.parse.tokens import INFINITY
from derivations.notes.results import ACCUSING
from derivations.notes.segment.roles import Role
from derivations.notes.symbols import (
    get_variables,
    is_opaque,
)

MAX_EQUATION_COUNT = 6


class ChainDecider(ConsequenceJudge):
    """Decides one `chain` and updates `state`."""

    def decide_link(self, index: int) -> DecidedLink:
        sign = self.chain.signs[index]
        link = DecidedLink(sign.offset, Outcome("unread"), is_approximate=sign.text == r"\approx")
        link.outcome = guard_outcome(partial(self._decide_link, index, link))
        if (
            link.reading is None
            or (link.outcome.diagnostic and link.outcome.diagnostic.code is Code.CIRCULAR_DEFINITION)
            or link.is_approximate
            or (link.outcome.verdict == "unread" and sign.text == "=")
        ):
            self.state.context = statements.mark_unread(
                self.state.context, self.chain.sides[index : index + 2], self.position.table
            )
        self.conditions = (
            tuple(dict.fromkeys((*self.conditions, *link.outcome.conditions)))
            if link.outcome.is_proof
            else self.conditions
        )
        self.links.append(link)
        return link

    def take_statement(self, index: int) -> None:
        """Take a relation in the prose, which gets no verdict, as a definition, a hypothesis or a lemma."""
        state, role, readings = self.state, self.role, self.read_link(index)
        claim = readings[0].claim
        if self.chain.signs[index].text in (r"\approx", r"\to"):
            raise FormulaError(Code.UNKNOWN_TOLERANCE())
        is_announced = role in ANNOUNCING_ROLES
        # A bare "k = 1" or "a = b" in the prose is more often a case than a definition.
        is_case = (
            isinstance(claim, Relation)
            and isinstance(claim.right, Symbol | t.Number | t.Neg)
            and isinstance(claim.left, Symbol)
        )
        may_define = isinstance(claim, Relation) and (is_announced or role is Role.REASON or not is_case)
        if may_define and self._try_definition(index, Step(tuple(readings), self.chain.signs[index].offset)):
            return
        if self.position.is_exercise:
            return
        op = claim.op if isinstance(claim, Relation) else None
        is_aside = role is Role.STEP and (op == "!=" or (is_case and op == "="))
        if is_announced or (
            role in (Role.REASON, Role.STEP) and statements.is_stated_value(claim) and not is_aside
        ):
            self._take_premise(readings)
        else:
            state.context = statements.add_lemma(
                state.context, self.chain.sides[index], readings, self.position
            )

    def finish_chain(self) -> None:
        """Record what the chain states as the row that the next may follow from, and as lemmas."""
        state, last = self.state, self.links[-1]
        state.last_side = (
            last.reading.claim.right if last.reading and isinstance(last.reading.claim, Relation) else None
        )
        if self.chain.is_aside:
            return
        first = self.links[0].outcome
        is_equation = (
            len(self.links) == 1
            and first.verdict in ("unread", "refuted")
            and not first.repair
            and bool(
                first.counterexample
                or (first.diagnostic and first.diagnostic.code is Code.FALSE_BUT_UNCERTAIN)
            )
        )
        # A row in the unknowns of the row above it continues that solution, and starts no other.
        above = state.row.facts if state.row and state.row.formula_offset == self.formula_offset else ()
        unknowns = [get_variables(*(fact.statement for fact in facts)) for facts in (self.open_facts, above)]
        may_start = (
            is_equation
            and not unknowns[0] <= unknowns[1]
            and not self.position.is_exercise
            and all(_may_be_solved(fact.statement) for fact in self.open_facts)
        )
        is_read = all(link.reading for link in self.links) and not self.chain.is_alternative
        state.row = Row(
            tuple(self.open_facts) * is_read, last, self.formula_offset, self.is_grounded, may_start
        )
        if self.is_grounded and is_read:
            state.equations = [*state.equations, *self.open_facts][-MAX_EQUATION_COUNT:]
        undecided = [
            k
            for k, link in enumerate(self.links)
            if link.reading
            and not link.is_approximate
            and link.outcome.verdict in ("conditional", "tested", "unread")
        ]
        if (
            undecided
            and not self.chain.is_alternative
            and all(link.outcome.verdict not in ACCUSING for link in self.links)
        ):
            is_equalities = all(sign.text in ("=", ":=") for sign in self.chain.signs)
            for index in {*undecided, len(self.links) - 1} if is_equalities else undecided:
                with suppress(FormulaError, t.IllFormedError, RecursionError):
                    start = 0 if is_equalities and index == len(self.links) - 1 else index
                    position = replace(
                        self.position,
                        origin=Origin(self.links[undecided[0] if start < index else index].offset, 0),
                    )
                    state.context = statements.add_lemma(
                        state.context, self.chain.sides[start], self.read_link(index, start), position
                    )

    def _decide_link(self, index: int, link: DecidedLink) -> Outcome:
        state, chain, position = self.state, self.chain, self.position
        if chain.is_hypothesis and not position.is_exercise:
            return Outcome("given", Code.TEST_HYPOTHESIS())
        if (
            n.get_text(chain.sides[index + 1]) == INFINITY
            and chain.signs[index].text == "<"
            and self.role in ANNOUNCING_ROLES
        ):
            return Outcome("given", Code.PREMISE())
        with suppress(FormulaError, t.IllFormedError):
            if outcome := self._judge_moments(index, link):
                return outcome
        readings = self.read_link(index)
        link.reading = reading = readings[0]
        is_range = self._is_range(reading) and not position.is_exercise
        if not isinstance(reading.claim, Relation):
            if not (self.role in ANNOUNCING_ROLES or is_range) or position.is_exercise:
                raise FormulaError(Code.UNSUPPORTED_RELATION(text="∈"))
            return self._take_premise(readings)
        claim = reading.claim
        link.meaning = Unfolder(state.context.definitions.add_standard(reading.standard)).unfold(claim)
        is_after_proof = bool(index) and self.links[-1].outcome.verdict == "proved"
        may_lack = (
            (is_after_proof or (bool(index) and self.links[-1].outcome.verdict == "needs"))
            and not chain.is_resumed
            and self.is_silent_on(get_variables(claim))
        )
        step = Step(
            tuple(readings),
            link.offset,
            not index and not chain.is_resumed,
            link.is_approximate,
            may_lack,
            self.conditions,
        )
        if chain.is_alternative and not chain.arrow:
            return state.judge.prove_step(step, state.context) or Outcome("unread", Code.UNREAD_CONDITION())
        if (
            self.role is not Role.CLAIM
            and not link.is_approximate
            and (outcome := self._try_definition(index, step))
        ):
            return outcome
        outcome = self._decide_relation(index, step, link, is_range=is_range)
        if (
            outcome.verdict != "proved"
            or self.premises
            or chain.arrow
            or self.is_continued
            or position.is_exercise
        ):
            defaults = [other for other in readings if other.is_default]
            if len(defaults) == 1 and not link.is_approximate:
                state.context = replace(
                    state.context, definitions=state.context.definitions.add_standard(reading.standard)
                )
                origin = Origin(link.offset, 0)
                self.open_facts += [
                    Fact(part, origin, reading.doubts, position.scope) for part in (claim, *reading.guards)
                ]
        return outcome

    def _judge_moments(self, index: int, link: DecidedLink) -> Outcome | None:
        """Return an accusation of the mean or variance in Y ∼ N(a, b), a proof of both, or else None."""
        table = self.position.table
        if len(moments := read_moments(table, self.chain, index)) != 2:
            return None
        outcomes: list[Outcome] = []
        for readings in moments:
            step = Step(tuple(readings), link.offset, is_first=False)
            outcome = self.state.judge.judge_step(step, self.state.context, needs_evidence=True)
            if outcome.verdict in ACCUSING and (not outcomes or has_clear_variance(table, self.chain, index)):
                link.reading = readings[0]
                return outcome
            outcomes.append(outcome if outcome.is_proof else self._prove_from_lemmas(step) or outcome)
        mean, variance = outcomes
        if not (mean.is_proof and variance.is_proof):
            return None
        link.reading = moments[1][0]
        both = replace(variance, facts=tuple(dict.fromkeys((*mean.facts, *variance.facts))))
        family = Assumption("the distribution is of this family: only its mean and variance were checked")
        return add_assumptions(both, (*mean.assumptions, family))

    def _is_range(self, reading: Reading) -> bool:
        """Return whether the chain only says where undefined names lie, as 0 < p < 1 does."""
        chain = self.chain
        if (
            chain.arrow
            or chain.is_resumed
            or not all(sign.text in ("<", "<=", ">", ">=", r"\in") for sign in chain.signs)
        ):
            return False
        names = [side for side in chain.sides if any(n.iter_names(side))]
        is_lone = len(names) == 1 and all(
            isinstance(part, n.Name) and part.sup is None for part in n.get_parts(names[0], n.Listing)
        )
        keys = get_variables(reading.claim)
        is_known = any(
            key in self.state.context.definitions.by_key or key in self.state.owned for key in keys
        )
        return (
            is_lone
            and not is_known
            and (len(chain.signs) == 2 or not self.position.table.has_comment)
            and self.role is not Role.CLAIM
            and not self._get_row()
        )


def _may_be_solved(statement: Statement) -> bool:
    """Return whether `statement` looks like an equation to solve, and not like a result about moments."""
    return not any(
        isinstance(node, t.Probability) or (isinstance(node, Symbol) and is_opaque(node))
        for node in statement.walk()
    ) and not (
        isinstance(statement, Relation)
        and (isinstance(statement.left, t.MomentOperator) or isinstance(statement.right, t.MomentOperator))
    )
