"""Judging a link by itself, by the rows before it, or by what the notes stated earlier."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from derivations.logic import terms as t
from derivations.logic.decision.assumptions import Assumption
from derivations.logic.decision.claims import close_claim
from derivations.logic.terms import Relation, Statement
from derivations.notes.conventions import remove_accent
from derivations.notes.decide import statements
from derivations.notes.decide.chain_state import DecidedLink, Row
from derivations.notes.decide.context import Context, Outcome, Step
from derivations.notes.decide.givens import GivenRecognizer
from derivations.notes.decide.judge import add_assumptions
from derivations.notes.decide.naming import read_definition
from derivations.notes.decide.optima import judge_optima
from derivations.notes.decide.rounding import is_rounded, judge_rounded
from derivations.notes.decide.statements import ANNOUNCING_ROLES
from derivations.notes.decide.substitutions import prove_by_substitution
from derivations.notes.declare.declarations import Origin
from derivations.notes.diagnostics import Code, FormulaError
from derivations.notes.elaborate.definitions import Unfolder
from derivations.notes.infer.problems import Fact
from derivations.notes.results import ACCUSING
from derivations.notes.segment.roles import Role
from derivations.notes.symbols import (
    Key,
    compute_outline,
    find_only_use,
    get_key,
    get_variables,
    is_opaque,
    is_variable,
    replace_nodes,
)


class ConsequenceJudge(GivenRecognizer):
    def _decide_relation(self, index: int, step: Step, link: DecidedLink, *, is_range: bool) -> Outcome:
        state, judge, chain, context = self.state, self.state.judge, self.chain, self.state.context
        row = self._get_row()
        if chain.arrow and not (index and not (state.row and state.row.facts)):
            return self._follow_arrow(index, step, link)
        if chain.signs[index].text == "=":
            with suppress(FormulaError, t.IllFormedError):
                sides = chain.sides[index : index + 2]
                if outcome := judge_optima(judge, step, context, sides, state.outside_names):
                    return outcome
        with suppress(FormulaError):
            outcome = (
                None
                if step.is_approximate
                and is_rounded(step)
                and step.readings[0].relation.left.free == frozenset()
                else judge.prove_step(step, context)
            )
            if outcome and (
                outcome.verdict == "proved"
                or not (self._is_premise(index, step) or self._is_start(index, step))
            ):
                link.previous = (
                    row.link if row and not index and row.formula_offset == self.formula_offset else None
                )
                return outcome
        if not self.position.is_exercise:
            if self._is_start(index, step):
                self.is_grounded = True
                return self._accept_unless_slip(step, Outcome("given", Code.STARTING_EQUATION()))
            if (is_range or self._is_premise(index, step)) and (
                outcome := self._accept_unless_slip(step, Outcome("given"))
            ).verdict == "given":
                return self._take_premise(step.readings)
        candidates = list(self._iter_premises(index, step, row))
        for premises, is_grounded in candidates:
            with suppress(FormulaError):
                if outcome := judge.prove_step(step, context, premises):
                    return self._accept_consequence(outcome, premises, row, link, is_grounded=is_grounded)
        grounded = next((premises for premises, is_grounded in candidates if is_grounded), ())
        # A comment closes the context, but the rows of one display may still be a system of equations.
        is_same_formula = row is not None and row.formula_offset == self.formula_offset
        needs_evidence = not self.position.table.has_comment or is_same_formula or self.role is Role.EQUATION
        outcome = self._judge_step(step, grounded, needs_evidence=needs_evidence) if grounded else None
        if outcome and outcome.verdict in ("refuted", "proved", "conditional"):
            self.premises, self.is_grounded = grounded, True
            return outcome
        outcome = self._judge_step(step, ())
        if (
            grounded
            and outcome.verdict in ACCUSING
            and not outcome.repair
            and step.readings[0].claim.free - {s for s in step.readings[0].claim.free if s.name[0].isdigit()}
        ):
            outcome = Outcome("unread", Code.FALSE_BUT_UNCERTAIN(reason=Code.NO_EVIDENCE_OF_ERROR()))
        if outcome.is_proof:
            return outcome
        if proof := self._prove_from_lemmas(step) or self._prove_from_wrong_row(step, row):
            return proof
        return (outcome.verdict == "unread" and prove_by_substitution(judge, step, context)) or outcome

    def _prove_from_wrong_row(self, step: Step, row: Row | None) -> Outcome | None:
        """Return a conditional outcome if the step only carries forward the error of the row before."""
        if row is None or row.link.outcome.verdict not in ACCUSING or not step.is_first:
            return None
        if any(
            compute_outline(fact.statement) == compute_outline(step.readings[0].claim) for fact in row.facts
        ):
            return None
        with suppress(FormulaError):
            if (outcome := self.state.judge.prove_step(step, Context(), row.facts)) and outcome.facts:
                return add_assumptions(outcome, self._cite_unproved([fact.origin for fact in outcome.facts]))
        return None

    def _judge_step(self, step: Step, premises: Sequence[Fact], *, needs_evidence: bool = False) -> Outcome:
        judge, context = self.state.judge, self.state.context
        if is_rounded(step) and (step.is_approximate or not judge.prove_step(step, context, premises)):
            rounded = judge_rounded(judge, step, context, premises)
            if (
                step.is_approximate
                or rounded.verdict != "unread"
                or not get_variables(step.readings[0].claim)
            ):
                return rounded
        return judge.judge_step(step, context, premises, needs_evidence=needs_evidence)

    def _accept_unless_slip(self, step: Step, given: Outcome) -> Outcome:
        """Return `given`, unless the relation is one sign or factor away from an identity."""
        claim = step.readings[0].relation
        is_suspect = get_variables(claim.left) == get_variables(claim.right) and (
            claim.contains(t.MomentOperator) or self.role in ANNOUNCING_ROLES or len(get_variables(claim)) > 1
        )
        if is_suspect and (outcome := self._judge_step(step, (), needs_evidence=True)).verdict == "refuted":
            return Outcome(
                "unread",
                Code.FALSE_BUT_UNCERTAIN(
                    reason=f"it may be a premise; {outcome.repair.hint if outcome.repair else ''}"
                ),
            )
        return given

    def _iter_premises(
        self, index: int, step: Step, row: Row | None
    ) -> Iterator[tuple[tuple[Fact, ...], bool]]:
        """Yield the rows that the step may follow from, nearest first, and whether they are grounded."""
        state, claim = self.state, step.readings[0].claim
        if index:
            yield from [(self.premises, self.is_grounded)] * bool(self.premises)
            return
        options = [(row.facts, row.is_grounded)] if row else []
        if self.role is Role.EQUATION and state.last_side is not None and not (row and row.is_grounded):
            options.append(((Fact(t.Eq(state.last_side, 0), self.position.origin),), True))
        options += [(tuple(state.equations), True)] * (bool(state.equations) and not self.chain.is_aside)
        for facts, is_grounded in dict.fromkeys(options):
            facts = _add_hats(facts, claim, state.context)
            is_restated = any(compute_outline(fact.statement) == compute_outline(claim) for fact in facts)
            unfolder = Unfolder(state.context.definitions)
            if not get_variables(*(unfolder.unfold(fact.statement) for fact in facts)).isdisjoint(
                get_variables(unfolder.unfold(claim))
            ) and (is_grounded or not is_restated):
                yield facts, is_grounded

    def _accept_consequence(
        self,
        outcome: Outcome,
        premises: tuple[Fact, ...],
        row: Row | None,
        link: DecidedLink,
        *,
        is_grounded: bool,
    ) -> Outcome:
        self.premises = premises
        link.previous = row.link if row else None
        if row and not is_grounded and row.may_start and row.formula_offset == self.formula_offset:
            row.link.outcome, is_grounded = Outcome("given", Code.STARTING_EQUATION()), True
        self.is_grounded = is_grounded
        used = [fact for fact in outcome.facts if fact in premises]
        return (
            outcome
            if is_grounded
            else add_assumptions(outcome, self._cite_unproved([fact.origin for fact in used]))
        )

    def _cite_unproved(self, origins: Sequence[Origin | None]) -> list[Assumption]:
        return [
            Assumption(f"line {line} holds")
            for line in sorted({self.state.locate_line(origin.offset) for origin in origins if origin})
        ]

    def _prove_from_lemmas(self, step: Step) -> Outcome | None:
        """Return a conditional outcome if the step follows from earlier statements other than itself."""
        context, claim = self.state.context, step.readings[0].claim
        outline = compute_outline(claim)
        lemmas = [
            fact
            for fact in context.facts
            if fact.is_lemma and compute_outline(_remove_quantifiers(fact.statement)) != outline
        ]
        values = [item for item in context.stated_values if compute_outline(item.equation) != outline]
        definitions = context.definitions
        for item in values:
            with suppress(FormulaError):
                definitions = definitions.add_definition(item)
        unfolder = Unfolder(definitions)
        with suppress(FormulaError, t.IllFormedError):
            meaning = unfolder.unfold(claim)
            assert isinstance(meaning, Relation)
            differing = _find_atoms(meaning.left) ^ _find_atoms(meaning.right)
            lemmas = [
                fact
                for fact in lemmas
                if not differing.isdisjoint(_find_atoms(Unfolder(definitions).unfold(fact.statement)))
            ][-4:]
            usable = (*lemmas, *(fact for fact in context.facts if not fact.is_lemma))
            names = get_variables(*map(Unfolder(definitions).unfold, (fact.statement for fact in usable)))
            if meaning.op == "=" and not _find_lone_names(meaning) <= names:
                return None
            if not lemmas and not any(
                item.origin in [value.origin for value in values] for item in unfolder.used
            ):
                return None
            if outcome := self.state.judge.prove_step(
                step, replace(context, definitions=definitions), lemmas
            ):
                origins = [fact.origin for fact in outcome.facts if fact.is_lemma]
                origins += [
                    item.origin
                    for item in outcome.definitions
                    if item.origin in [value.origin for value in values]
                ]
                return add_assumptions(outcome, self._cite_unproved(origins)) if origins else None
        return None

    def _follow_arrow(self, index: int, step: Step, link: DecidedLink) -> Outcome:
        state, chain, row = self.state, self.chain, self.state.row
        assert chain.arrow is not None
        if row is None or not row.facts or chain.is_alternative:
            outcome = state.judge.prove_step(step, state.context) if chain.arrow.text == r"\implies" else None
            return outcome or Outcome("unread", Code.PREMISE_NOT_READ())
        claim = step.readings[0].relation
        premises = self.premises or _add_hats(row.facts, claim, state.context)
        self.premises, self.is_grounded, link.previous = premises, row.is_grounded, row.link
        if chain.arrow.text == r"\impliedby":
            return self._judge_converse(step, premises) or Outcome("proved")
        outcome = self._judge_step(step, premises)
        if not outcome.is_proof:
            general = [replace(fact, statement=close_claim(fact.statement)) for fact in premises]
            for others in dict.fromkeys(
                [tuple(general), _add_hats((*state.equations, *general), claim, state.context)]
            ):
                if others != premises and (wider := state.judge.prove_step(step, state.context, others)):
                    return add_assumptions(
                        wider,
                        [Assumption("the equation before holds for every index")]
                        * (tuple(general) != premises),
                    )
            outcome = self._prove_from_lemmas(step) or outcome
        known = get_variables(
            *(
                Unfolder(state.context.definitions).unfold(fact.statement)
                for fact in (*premises, *state.context.facts)
            )
        )
        if (
            outcome.verdict in ACCUSING
            and link.meaning is not None
            and not get_variables(link.meaning) <= known
            and not outcome.repair
        ):
            return Outcome("unread", Code.FALSE_BUT_UNCERTAIN(reason=Code.NO_EVIDENCE_OF_ERROR()))
        if outcome.verdict == "refuted":
            return replace(outcome, diagnostic=outcome.diagnostic or Code.DOES_NOT_FOLLOW())
        if (
            outcome.verdict in ("proved", "tested")
            and chain.arrow.text == r"\iff"
            and index == len(chain.signs) - 1
        ):
            outcome = self._judge_converse(step, premises) or outcome
        if outcome.verdict == "proved" and not (index or self.is_continued or self.position.is_exercise):
            self._define_estimate(step)
        return outcome

    def _define_estimate(self, step: Step) -> None:
        """Let the estimate that a solution ends with stand for its value from then on."""
        context, position = self.state.context, self.position
        definition = read_definition(
            self.chain.sides[0], step.readings[0], context.definitions, position.origin
        )
        if (
            definition
            and get_key(definition.name)[0].startswith((r"\hat", r"\tilde"))
            and not context.definitions.find_definition(definition.name)
        ):
            self.state.context = statements.add_definition(context, definition, step.readings, position)

    def _judge_converse(self, step: Step, premises: Sequence[Fact]) -> Outcome | None:
        """Return the outcome for the first of `premises` that does not follow from the chain, if any."""
        reading = step.readings[0]
        own = [*self.open_facts, Fact(reading.claim, None)]
        for premise in premises:
            converse = replace(step, readings=(replace(reading, claim=premise.statement),))
            if (outcome := self._judge_step(converse, own)).verdict != "proved":
                return replace(outcome, diagnostic=outcome.diagnostic or Code.CONVERSE_FAILS(), repair=None)
        return None


def _remove_quantifiers(statement: Statement) -> Statement:
    return _remove_quantifiers(statement.body) if isinstance(statement, t.ForAll) else statement


def _find_lone_names(claim: Relation) -> set[Key]:
    """Return the names that occur once in `claim`, and none if its notation may expand to others."""
    if any(map(is_opaque, claim.free)):
        return set()
    return {get_key(symbol) for symbol in claim.free if is_variable(symbol) and find_only_use(claim, symbol)}


def _find_atoms(node: t.Node) -> set[object]:
    """Return the names and the outlines of the operators in `node`, which algebra alone cannot change."""
    operators = {
        compute_outline(part)
        for part in node.walk()
        if isinstance(part, t.MomentOperator | t.IndexedOperator | t.CalculusOperator | t.Inverse)
        or (isinstance(part, t.Apply) and part.head.arguments)
    }
    return {*operators, *get_variables(node)}


def _add_hats(premises: Sequence[Fact], claim: Statement, context: Context) -> tuple[Fact, ...]:
    """Return `premises` with β̂ for β, if `claim` goes over to the hat, as in "… = 0 ⇒ β̂ = …"."""
    meanings = [Unfolder(context.definitions).unfold(premise.statement) for premise in premises]
    old, new = t.And(tuple(meanings)).free, Unfolder(context.definitions).unfold(claim).free
    hats = {
        hatless: hatted
        for hatted in sorted(new - old, key=get_key)
        for hatless in old - new
        if hatless.fields[1:] == hatted.fields[1:] and hatless.name != hatted.name
        if hatless.name
        in (
            remove_accent(hatted.name.removesuffix("^{*}"), "hat|tilde"),
            remove_accent(hatted.name.partition(r"^{\mathrm")[0].partition(r"_{\mathrm")[0], "hat|tilde"),
        )
    }
    if not hats:
        return tuple(premises)
    return tuple(
        replace(premise, statement=replace_nodes(meaning, hats))
        for premise, meaning in zip(premises, meanings, strict=True)
    )
