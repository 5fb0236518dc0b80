"""Dispatch from each kind of goal to the tactics that apply to it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.kernel import Theorem
from derivations.logic.kernel.equality import expand_entrywise
from derivations.logic.kernel.logic import FALSE
from derivations.logic.kernel.normal import normalize_term
from derivations.logic.kernel.signs import RELATIONS, infer_signs
from derivations.logic.search.definitions import DefinitionTable, match_definition
from derivations.logic.search.errors import RECOVERABLE_ERRORS, NotProvedError, try_in_order
from derivations.logic.search.lemmas import collect_lemmas, prove_limit
from derivations.logic.search.protocol import MatchMode, ProverProtocol
from derivations.logic.search.tactics.equations import prove_equation
from derivations.logic.search.tactics.inequalities import prove_inequality
from derivations.logic.search.tactics.inverses import prove_by_clearing_inverses
from derivations.logic.search.tactics.monotone import prove_by_monotonicity

MAX_SPLIT_DEPTH = 2
FOLDED_ROW_BUDGET = 40


def prove_goal(prover: ProverProtocol, goal: t.Statement, mode: MatchMode) -> Theorem:
    if goal in prover.facts_by_claim:
        return prover.facts_by_claim[goal]
    if (
        isinstance(goal, t.Relation)
        and goal.right is t.ZERO
        and infer_signs(goal.left, []) <= RELATIONS[goal.op]
    ):
        return prover.restate(kernel.derive_sign(goal.left), goal)
    if not prover.definitions or isinstance(goal, t.Quantified | t.Implies | t.And):
        return _dispatch_goal(prover, goal, mode)
    prove_folded = partial(_dispatch_goal, prover, goal, min(mode, MatchMode.EXACT))
    return try_in_order(partial(_prove_unfolded, prover, goal, mode), prove_folded)


def prove_condition(prover: ProverProtocol, goal: t.Statement) -> Theorem:
    """Prove the side condition `goal`, first with definitions left folded, which usually suffices."""
    if isinstance(goal, t.ForAll) and goal.var not in prover.symbols and goal not in prover.facts_by_claim:
        # Use a canonical variable name, so that alpha-equivalent conditions share a cache entry.
        name = _make_fresh_variable(prover, goal)
        general = kernel.generalise(prover.prove_condition(t.substitute(goal.body, {goal.var: name})), name)
        renamed = kernel.generalise(kernel.specialise(general, goal.var), goal.var)
        return prover.restate(renamed, goal)

    def prove_folded() -> Theorem:
        with prover.budget.limit_rows(FOLDED_ROW_BUDGET):
            return prove_goal(prover.without_definitions, goal, MatchMode.EXACT)

    prove_unfolded = partial(prove_goal, prover, goal, MatchMode.EXACT)
    return try_in_order(prove_folded, prove_unfolded) if prover.definitions else prove_unfolded()


def _prove_unfolded(prover: ProverProtocol, goal: t.Statement, mode: MatchMode) -> Theorem:
    definitions, inner = prover.unfolded
    rounds = definitions.get_unfoldings(goal)
    forms = [goal, *[claim for claim, _ in rounds]]
    theorem = prove_goal(inner, forms[-1], mode)
    for claim, (_, used) in zip(reversed(forms[:-1]), reversed(rounds), strict=True):
        theorem = kernel.rewrite(theorem, claim, *used)
    return theorem


def _dispatch_goal(prover: ProverProtocol, goal: t.Statement, mode: MatchMode) -> Theorem:
    prover.record_conditionings(goal)
    for fact in prover.facts_by_claim.values() if isinstance(goal, t.Quantified | t.Implies) else ():
        if type(fact.claim) is type(goal) and fact.claim.free == goal.free:
            with suppress(*RECOVERABLE_ERRORS):
                return prover.restate(fact, goal)
    match goal:
        case t.ForAll(var, body):
            name = _make_fresh_variable(prover, goal) if _is_reserved(prover, var) else var
            theorem = prove_goal(prover, t.substitute(body, {var: name}), mode)
            return prover.restate(kernel.generalise(theorem, name), goal)
        case t.Implies(premise, conclusion):
            theorem = prove_goal(prover.with_extra_facts(kernel.assume(premise)), conclusion, mode)
            return kernel.discharge(premise, theorem)
        case t.And(parts):
            return kernel.conjoin(*[prove_goal(prover, part, mode) for part in parts])
        case t.Relation():
            return _prove_relation(prover, goal, mode)
        case t.Continuous():
            return try_in_order(*[partial(f, prover, goal) for f in (_prove_by_lookup, _prove_continuity)])
        case t.Tends():
            return _prove_convergence(prover, goal)
    return _prove_by_lookup(prover, goal)


def _make_fresh_variable(prover: ProverProtocol, goal: t.ForAll) -> t.Symbol:
    return t.make_fresh_symbol(t.rename_symbol(goal.var, "k"), prover.symbols | goal.free)


def _is_reserved(prover: ProverProtocol, var: t.Symbol) -> bool:
    return var in prover.symbols or var.name[0] in "%#"


def _prove_relation(prover: ProverProtocol, goal: t.Relation, mode: MatchMode) -> Theorem:
    def prove_directly() -> Theorem:
        if not goal.is_scalar:
            return prover.restate(_dispatch_goal(prover, expand_entrywise(goal), mode), goal)
        return (prove_equation if goal.op == "=" else prove_inequality)(prover, goal, mode)

    def prove_with_reserve() -> Theorem:
        with prover.budget.limit_rows(prover.budget.remaining_rows * 3 // 4):
            return prove_directly()

    if mode is not MatchMode.ANY:
        return prove_directly()
    tactics = (
        (_prove_by_unfolding, prove_by_monotonicity, _prove_by_split, _prove_by_induction)
        if goal.is_scalar
        else (prove_by_clearing_inverses, _prove_by_unfolding)
    )
    fallbacks = [partial(tactic, prover, goal) for tactic in tactics]
    attempts: list[Callable[[], Theorem]] = [prove_with_reserve, *fallbacks]
    if goal.is_scalar and _has_nested_definition(prover, goal):
        attempts[:2] = attempts[1::-1]
    return try_in_order(*attempts)


def _has_nested_definition(prover: ProverProtocol, goal: t.Relation) -> bool:
    """Return whether a defined symbol occurs in `goal` under exp, log, sqrt or an indexed product."""
    heads = DefinitionTable(prover.facts).heads
    return any(
        isinstance(node, t.Exp | t.Log | t.Sqrt | t.Product) and node.free & heads for node in goal.walk()
    )


def _prove_by_unfolding(prover: ProverProtocol, goal: t.Relation) -> Theorem:
    """Prove `goal` by unfolding the facts of the form "name = body", which also rewrites subterms."""
    equations = [fact for fact in prover.facts if match_definition(fact.claim)]
    if not DefinitionTable(equations).get_unfoldings(goal):
        raise NotProvedError
    inner = prover.with_facts([fact for fact in prover.facts if fact not in equations], equations)
    with prover.budget.limit_rows(prover.budget.remaining_rows // 2):
        return _prove_unfolded(inner, goal, MatchMode.EXACT if goal.is_scalar else MatchMode.ANY)


def _prove_by_split(prover: ProverProtocol, goal: t.Relation) -> Theorem:
    """Prove `goal` by a case split on one of its non-random indicators or absolute values."""
    for node in normalize_term(goal.difference).walk() if prover.budget.split_depth < MAX_SPLIT_DEPTH else ():
        if isinstance(node, t.Indicator | t.Abs) and not node.is_random and node.free <= goal.free:
            case = node.event if isinstance(node, t.Indicator) else node.body >= 0
            if isinstance(case, t.Relation) and prover.facts_by_claim.keys().isdisjoint(
                (case, case.negation)
            ):
                with prover.budget.enter_split():
                    return prove_by_cases(prover, goal, [case])
    raise NotProvedError


def prove_by_cases(prover: ProverProtocol, goal: t.Statement, cases: Sequence[t.Relation]) -> Theorem:
    if not cases:
        return prove_goal(prover, goal, MatchMode.ANY)
    if isinstance(goal, t.ForAll) and not _is_reserved(prover, goal.var):
        return kernel.generalise(prove_by_cases(prover, goal.body, cases), goal.var)

    def prove_branch(case: t.Relation) -> Theorem:
        inner = prover.with_extra_facts(kernel.assume(case))
        return try_in_order(
            partial(prove_by_cases, inner, goal, cases[1:]),
            lambda: kernel.eliminate_false(prove_goal(inner, FALSE, MatchMode.EXACT), goal),
        )

    return kernel.merge_cases(cases[0], prove_branch(cases[0]), prove_branch(cases[0].negation))


def _prove_by_induction(prover: ProverProtocol, goal: t.Relation) -> Theorem:
    """Prove `goal` by induction on the length of a sum or product in it, as for 1 + ... + n."""
    for node in goal.walk():
        length = node.var.values.last if isinstance(node, t.IndexedOperator) and node.var.values else None
        if isinstance(length, t.Symbol) and length.values and length not in prover.symbols:
            first = t.substitute(goal, {length: t.Number(length.values.first)})
            successor = t.substitute(goal, {length: length + 1})
            base = prove_goal(prover, first, MatchMode.EXACT)
            step = prove_goal(prover, t.ForAll(length, t.Implies(goal, successor)), MatchMode.EXACT)
            return kernel.specialise(kernel.induct(base, step), length)
    raise NotProvedError


def _iter_instances(prover: ProverProtocol, goal: t.Statement) -> Iterator[Theorem]:
    for rule in prover.get_rules(type(goal)):
        for values in rule.iter_assignments(goal):
            if fact := prover.get_instance(rule, values):
                yield fact


def _prove_by_lookup(prover: ProverProtocol, goal: t.Statement) -> Theorem:
    return try_in_order(*[partial(prover.restate, fact, goal) for fact in _iter_instances(prover, goal)])


def _prove_continuity(prover: ProverProtocol, goal: t.Continuous) -> Theorem:
    def make_claim(body: t.Term, piecewise: bool) -> t.Continuous:
        return t.Continuous(body, goal.var, goal.lower, goal.upper, piecewise)

    body = normalize_term(goal.body)
    parts = [n for n in body.walk() if isinstance(n, t.Apply | t.Derivative) and goal.var in n.free]
    claims = (make_claim(part, piecewise) for part in parts for piecewise in {False, goal.piecewise})
    facts = collect_lemmas(partial(_prove_by_lookup, prover, claim) for claim in claims)
    return prover.restate(kernel.derive_continuity(make_claim(body, goal.piecewise), *facts), goal)


def _prove_convergence(prover: ProverProtocol, goal: t.Tends) -> Theorem:
    def make_claim(value: t.Term) -> t.Tends:
        return t.Tends(goal.body, goal.var, goal.towards, value)

    def rewrite_limit(known: Theorem) -> Theorem:
        assert isinstance(known.claim, t.Tends)
        limit_value = known.claim.value
        value = goal.value if goal.value.shape == limit_value.shape else 0 * limit_value
        equation = prove_goal(prover, t.Eq(limit_value, value), MatchMode.ANY)
        known = prover.restate(known, make_claim(limit_value))
        return prover.restate(kernel.rewrite(known, make_claim(value), equation), goal)

    def compute_limit() -> Theorem:
        return rewrite_limit(prove_limit(t.Limit(goal.body, goal.var, goal.towards), prover))

    attempts = [partial(rewrite_limit, fact) for fact in _iter_instances(prover, goal)]
    return try_in_order(*attempts, compute_limit)
