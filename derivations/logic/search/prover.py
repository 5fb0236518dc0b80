"""The prover: it stores the facts, memoizes subsearches, and dispatches goals to the tactics."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.kernel import Theorem
from derivations.logic.kernel.normal import normalize
from derivations.logic.kernel.normal.polynomials import Monomial, poly_to_term
from derivations.logic.search.budget import SearchBudget
from derivations.logic.search.certificates import CertificateSearch, check_certificate
from derivations.logic.search.definitions import DefinitionTable
from derivations.logic.search.errors import RECOVERABLE_ERRORS, NotProvedError
from derivations.logic.search.lemmas import LemmaThunk, collect_lemmas, iter_atom_lemmas
from derivations.logic.search.protocol import MatchMode, TwoValues
from derivations.logic.search.rules import Assignment, Rule, extract_rules, try_normalize
from derivations.logic.search.tactics import goals, side_signs, two_valued

MAX_SEARCH_DEPTH = 4


def apply_cut(theorem: Theorem, lemma: Theorem) -> Theorem:
    """Replace the assumption `lemma.claim` of `theorem` by the assumptions of `lemma`."""
    if lemma.claim not in theorem.assumptions:
        return theorem
    return kernel.modus_ponens(kernel.discharge(lemma.claim, theorem), lemma)


class Prover:
    """Proves goals from `facts`. Implements `ProverProtocol`.

    Attributes:
        definitions: Additional facts, which are used by unfolding.
        background: The prover for side conditions (of denominators, logarithms and inverses).
        hints: Terms that the proof's author suggests are non-negative.
        may_cite: Whether the search may use cited facts that the proof does not list.
    """

    def __init__(
        self,
        facts: Sequence[Theorem],
        definitions: Sequence[Theorem] = (),
        *,
        budget: SearchBudget,
        background: Prover | None = None,
        hints: Sequence[t.Term] = (),
        may_cite: bool = False,
    ) -> None:
        self.facts, self.definitions, self.hints = list(facts), list(definitions), list(hints)
        self.budget, self.may_cite = budget, may_cite
        self.background: Prover = background or self
        self.facts_by_claim = {fact.claim: fact for fact in (*facts, *definitions)}
        self.conditionings: dict[Any, None] = {}
        self._cache: dict[object, Any] = {}
        self.record_conditionings(*self.facts_by_claim)

    def with_facts(self, facts: Sequence[Theorem], definitions: Sequence[Theorem] = ()) -> Prover:
        """Return a copy of this prover with its `facts` and `definitions` replaced."""
        prover = Prover(facts, definitions, budget=self.budget, hints=self.hints, may_cite=self.may_cite)
        prover.background = self.background
        return prover

    def with_extra_facts(self, *facts: Theorem) -> Prover:
        """Return a copy of this prover with `facts` added to it and to its background."""
        prover = self.with_facts([*self.facts, *facts], self.definitions)
        prover.background = prover if self.background is self else self.background.with_extra_facts(*facts)
        prover._cache = {k: v for k, v in self._cache.items() if isinstance(k, t.Statement) and v}
        return prover

    def create_isolated(self, fact: Theorem, *, may_cite: bool) -> Prover:
        """Return a prover that has only `fact` and shares only the budget with this one."""
        return Prover([fact], budget=self.budget, may_cite=may_cite)

    def prove(self, goal: t.Statement, mode: MatchMode = MatchMode.ANY) -> Theorem:
        return goals.prove_goal(self, goal, mode)

    def prove_by_cases(self, goal: t.Statement, cases: Sequence[t.Relation]) -> Theorem:
        return goals.prove_by_cases(self, goal, cases)

    # Indexes of the facts

    @cached_property
    def rules(self) -> list[Rule]:
        return [rule for fact in self.facts_by_claim.values() for rule in extract_rules(fact)]

    @cached_property
    def relations(self) -> list[Rule]:
        return self.get_rules(t.Relation)

    def get_rules(self, kind: type) -> list[Rule]:
        return [rule for rule in self.rules if isinstance(rule.pattern, kind)]

    @cached_property
    def symbols(self) -> frozenset[t.Symbol]:
        """The free symbols of all facts and their assumptions, including those of the background."""
        claims = [claim for fact in self.facts_by_claim.values() for claim in (fact.claim, *fact.assumptions)]
        own = frozenset[t.Symbol]().union(*[claim.free for claim in claims])
        return own if self.background is self else own | self.background.symbols

    @cached_property
    def monomials(self) -> frozenset[Monomial]:
        polys = [try_normalize(rule.relation.difference) for rule in self.relations]
        return frozenset(monomial for poly in polys for monomial in poly if monomial)

    @cached_property
    def bounded_symbols(self) -> frozenset[t.Symbol]:
        """The symbols whose sign may be constrained by some fact."""
        has_inequalities = any(rule.relation.op != "=" for rule in self.relations)
        patterns = [rule.pattern for rule in self.relations if has_inequalities or not rule.pattern.is_random]
        return frozenset[t.Symbol]().union(*[pattern.free for pattern in patterns])

    @cached_property
    def _equated_symbols(self) -> frozenset[t.Symbol]:
        free_sets = [rule.pattern.free for rule in self.rules if getattr(rule.pattern, "op", "=") == "="]
        return frozenset[t.Symbol]().union(*free_sets)

    def has_equations_about(self, term: t.Term) -> bool:
        bounds = {size for symbol in term.free for child in symbol.children for size in child.free}
        has_lemmas = term.contains(t.Abs, t.Inverse)
        return has_lemmas or not self._equated_symbols.isdisjoint(term.free - bounds)

    def record_conditionings(self, *claims: t.Statement) -> None:
        for claim in claims:
            for node in claim.walk():
                if isinstance(node, t.MomentOperator) and node.is_random:
                    self.conditionings[tuple(g for g in node.given if not isinstance(g, t.Statement))] = None

    @cached_property
    def unfolded(self) -> tuple[DefinitionTable, Prover]:
        """The definition table, and a prover in whose facts the definitions are unfolded."""
        definitions = DefinitionTable(self.definitions)
        used = [theorem for theorem, _, _ in definitions.entries]
        prover = self.with_facts(
            [definitions.unfold(f) for f in self.facts_by_claim.values() if f not in used]
        )
        prover.hints = list(map(definitions.unfold_term, self.hints))
        return definitions, prover

    @cached_property
    def without_definitions(self) -> Prover:
        return self.with_facts(self.facts)

    # Memoized subsearches

    def _memoize_search[T](self, key: object, find: Callable[[], T]) -> T | None:
        """Return `find()`, memoized under `key`; None if it fails or `key` is already being evaluated."""
        if key not in self._cache:
            self._cache[key] = None
            try:
                self._cache[key] = find()
            except RECOVERABLE_ERRORS:
                if self.budget.depth > 1:
                    # It may depend on a pending outer search, so cache the failure for this depth only.
                    del self._cache[key]
                    self._cache[key, self.budget.depth] = None
            except BaseException:
                del self._cache[key]
                raise
        result: T | None = self._cache.get(key)
        return result

    def run_nested(self, key: object, find: Callable[[], Theorem]) -> Theorem | None:
        """Run `find` as a memoized subsearch one level deeper. Return None if it fails or is too deep."""
        depth = self.budget.depth + 1
        has_failed_shallower = any((key, earlier) in self._cache for earlier in range(depth + 1))
        if key not in self._cache and (depth > MAX_SEARCH_DEPTH or has_failed_shallower):
            return None
        with self.budget.override_depth(depth):
            return self._memoize_search(key, find)

    def get_instance(self, rule: Rule, values: Assignment) -> Theorem | None:
        key = (rule, *map(values.get, rule.variables))
        return self._memoize_search(key, lambda: rule.instantiate(values, self))

    def _collect_rules(self, key: object, attempts: Iterable[LemmaThunk]) -> list[Rule]:
        def derive_rules() -> list[Rule]:
            rules = [rule for fact in collect_lemmas(attempts) for rule in extract_rules(fact)]
            return [rule for rule in rules if isinstance(rule.pattern, t.Relation)]

        return self._memoize_search(key, derive_rules) or []

    def get_atom_rules(self, base: t.Term) -> list[Rule]:
        return self._collect_rules(("atom", base), iter_atom_lemmas(base, self))

    def get_affine_rules(self, base: t.Term) -> list[Rule]:
        if self.budget.depth or self.budget.split_depth:
            return []
        return self._collect_rules(("affine", base), two_valued.iter_affine_lemmas(base, self))

    def find_two_values(self, name: t.Term) -> TwoValues | None:
        return self._memoize_search(("values", name), lambda: two_valued.find_two_values(name, self))

    def prove_condition(self, claim: t.Statement) -> Theorem:
        prover = self.background
        with self.budget.override_depth(0):
            result = prover.run_nested(claim, lambda: goals.prove_condition(prover, claim))
        if result is None:
            raise NotProvedError("a side condition does not follow from the hypotheses", condition=claim)
        return result

    def prove_premise(self, claim: t.Statement) -> Theorem:
        if isinstance(claim, t.Invertible):
            return self.prove_condition(claim)
        result = self.run_nested(("premise", claim), lambda: self.prove(claim, MatchMode.EXACT))
        if result is None:
            raise NotProvedError("a premise does not follow", condition=claim)
        return result

    def prove_sign(self, term: t.Term) -> Theorem | None:
        return side_signs.prove_sign(self, term)

    def find_signs(self, term: t.Term, known: Sequence[Theorem] = (), strict: bool = True) -> list[Theorem]:
        return side_signs.find_signs(self, term, known, strict=strict)

    def simplify_term(self, term: t.Term) -> Theorem:
        """Return an equation between `term` and its reduction by the known equations."""

        def reduce_term() -> Theorem:
            search = CertificateSearch(self, term, ordered=False)
            search.reduce_fully(normalize(term))
            rest, combination = search.span.reduce(normalize(term))
            if not combination:
                raise NotProvedError
            theorem = check_certificate(search.build_certificate(combination))
            return self.restate(theorem, t.Eq(term, poly_to_term(rest)))

        if (result := self.run_nested(("simplified", term), reduce_term)) is None:
            raise NotProvedError
        return result

    # Kernel rules whose side conditions are discharged immediately

    def restate(self, theorem: Theorem, claim: t.Statement) -> Theorem:
        if theorem.claim is claim:
            return theorem
        return self.discharge_conditions(kernel.restate(theorem, claim), theorem)

    def discharge_conditions(self, theorem: Theorem, before: Theorem | None = None) -> Theorem:
        """Prove and discharge each assumption of `theorem` that `before` does not have."""
        added = theorem.assumptions - (before.assumptions if before else frozenset())
        for condition in sorted(added, key=lambda claim: claim.key):
            theorem = apply_cut(theorem, self.prove_condition(condition))
        return theorem
