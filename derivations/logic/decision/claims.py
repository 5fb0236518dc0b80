"""Proof, refutation and side conditions of one claim under hypotheses."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from derivations.logic import terms as t
from derivations.logic.kernel import Theorem
from derivations.logic.kernel.analysis import get_limit_conditions
from derivations.logic.models import Counterexample, Model, Truth, get_search, refute
from derivations.logic.models.finder.search import MAX_INITIAL_STEPS
from derivations.logic.models.refutation import MIN_PASS_COUNT, is_refuted_in, quantify_free_indices
from derivations.logic.search import DEFAULT_ROW_BUDGET, NotProvedError, prove
from derivations.logic.terms import Statement, Symbol, Term, is_index
from derivations.logic.terms.conditions import strict

type Statements = tuple[Statement, ...]
FIRST_BUDGET, SECOND_BUDGET, SHORT_BUDGET, MEDIUM_BUDGET, LONG_BUDGET = 10, 30, 100, 300, DEFAULT_ROW_BUDGET


QUICK_STAGES, MAX_QUICK_STEPS = (3, 4, 7, 10, 12, 13), 25_000
"""The stages of the model search that expose most false claims, and the work allowed for them."""
MAX_REUSED_MODELS = 4
MAX_PROBE_COUNT = 3


class Goal(NamedTuple):
    claim: Statement
    hypotheses: Statements = ()


@dataclass(frozen=True)
class GoalProof:
    """`used` has the positions of the hypotheses that the theorem needs."""

    goal: Goal
    theorem: Theorem
    used: tuple[int, ...]


@dataclass(frozen=True)
class Decision:
    """A proof, a counterexample, or the number of models in which the claim held, or why none could tell."""

    proof: GoalProof | None = None
    counterexample: Counterexample | None = None
    model_count: int = 0
    reason: str = ""


@lru_cache(maxsize=4096)
def try_prove(claim: Statement, hypotheses: Statements = (), budget: int = MEDIUM_BUDGET) -> Theorem | None:
    try:
        return prove(claim, hypotheses, row_budget=budget)
    except NotProvedError:
        return None


@lru_cache(maxsize=1024)
def is_satisfiable(statements: Statements) -> bool:
    """Return whether a model shows that `statements` hold together."""
    models = get_search(statements, None).iter_models(max_initial_steps=MAX_INITIAL_STEPS)
    return not statements or next(models, None) is not None


def _is_consistent(hypotheses: Statements, *conditions: Statement) -> bool:
    """Return whether `conditions` can hold with `hypotheses`. Models of the latter alone are tried first."""
    models = islice(get_search(hypotheses, None).iter_models(max_steps=MAX_QUICK_STEPS), MAX_REUSED_MODELS)
    return any(
        all(model.get_truth(condition) is Truth.TRUE for condition in conditions) for model in models
    ) or is_satisfiable((*hypotheses, *conditions))


def is_contradictory(hypotheses: Statements) -> bool:
    """Return whether the kernel shows that `hypotheses` cannot all hold."""
    if is_satisfiable(hypotheses):
        return False
    denials: list[Statement] = [t.Eq(0, 1)]
    for hypothesis in hypotheses:
        while isinstance(hypothesis, t.ForAll):
            hypothesis = hypothesis.body
        if isinstance(hypothesis, t.Relation) and hypothesis.is_scalar:
            denials.append(hypothesis.negation)
            denials += [hypothesis.left > hypothesis.right, hypothesis.left < hypothesis.right] * (
                hypothesis.op == "="
            )
    return any(try_prove(denial, hypotheses) for denial in denials)


def simplify_term(term: Term, hypotheses: Sequence[Statement]) -> Term | None:
    """Return a term that the kernel shows to equal `term`, with the `hypotheses` used up."""
    try:
        prove(t.Eq(term, 0), hypotheses)
    except NotProvedError as failure:
        rest = failure.remainder
        return rest if rest is not None and try_prove(t.Eq(term, rest), tuple(hypotheses)) else None
    return t.ZERO


def get_sizes(nodes: Iterable[t.Node]) -> list[Symbol]:
    symbols = {symbol for node in nodes for symbol in node.free}
    return sorted((s for s in symbols if s.values and s.values.last is None), key=lambda symbol: symbol.name)


def prove_goal(goal: Goal, budget: int) -> GoalProof | None:
    """Prove `goal`, taking each size to be as large as the members that it mentions require."""
    implied = _find_range_bounds(goal)[0]
    larger = {
        bound.left: t.size(bound.left.name, least=int(bound.right.value))
        for bound in sorted(implied, key=lambda bound: bound.right.key.zfill(20))
        if isinstance(bound.left, Symbol) and isinstance(bound.right, t.Number)
    }
    claim, *hypotheses = (
        t.substitute(statement, larger) for statement in (goal.claim, *goal.hypotheses, *implied)
    )
    theorem = try_prove(claim, tuple(hypotheses), budget)
    if theorem is None or not all(try_prove(part, tuple(hypotheses)) for part in get_limit_conditions(claim)):
        return None
    return GoalProof(
        goal, theorem, tuple(k for k in range(len(goal.hypotheses)) if hypotheses[k] in theorem.assumptions)
    )


def get_refutation_hypotheses(goal: Goal) -> Statements:
    """Return what a counterexample must respect: the hypotheses, their conditions and implied ranges."""
    implied, likely = _find_range_bounds(goal)
    inherited = [condition for hypothesis in goal.hypotheses for condition in t.conditions(hypothesis)]
    return tuple(dict.fromkeys([*goal.hypotheses, *implied, *likely, *filter(_is_nontrivial, inherited)]))


def close_claim(claim: Statement) -> Statement:
    """Return `claim` for all values of its free indices."""
    return t.for_all(sorted(filter(is_index, claim.free), key=lambda symbol: symbol.name), claim)


def prove_first(goals: Sequence[Goal], budget: int, last_budget: int) -> GoalProof | None:
    """Prove the earliest of `goals` within `last_budget` rows.

    Each goal implies the last. So until some goal is proved, only the last few are tried, and all but the
    very last with only `budget` rows.
    """
    for goal in [*dict.fromkeys(reversed(goals))][:MAX_PROBE_COUNT][::-1]:
        if proof := prove_goal(goal, last_budget if goal == goals[-1] else budget):
            earlier = (prove_goal(other, last_budget) for other in goals[: goals.index(goal)])
            return next(filter(None, earlier), proof)
    return None


def iter_falsifying_models(goal: Goal) -> Iterator[Model]:
    """Yield a few small models of the hypotheses in which the claim is defined and false."""
    claim = quantify_free_indices(goal.claim, goal.hypotheses)
    search = get_search(get_refutation_hypotheses(goal), None, [claim])
    for model in search.iter_models(QUICK_STAGES, MAX_QUICK_STEPS):
        if is_refuted_in(claim, model) and not model.sampled_clauses:
            yield model


def decide_quickly(goals: Sequence[Goal], *, is_refutable: bool = True) -> Decision:
    """Prove one of `goals` by a short search, or refute the last, which each implies, in a small model."""
    if proof := prove_goal(goals[0], FIRST_BUDGET):
        return Decision(proof)
    if is_refutable and (model := next(iter_falsifying_models(goals[-1]), None)):
        return Decision(counterexample=Counterexample(quantify_free_indices(*goals[-1]), model))
    return Decision(prove_first(goals, SECOND_BUDGET, SHORT_BUDGET))


def decide_claim(goal: Goal, variants: Sequence[Goal] = ()) -> Decision:
    """Prove one of `variants` or `goal`, each of which implies `goal`; or else refute `goal`.

    A search for a proof is slowest when there is none, so the models go between a short one and a long one.
    """
    decision = decide_quickly([*variants, goal])
    if decision.proof:
        return decision
    refutation = refute(goal.claim, get_refutation_hypotheses(goal))
    if refutation.counterexample:
        return Decision(counterexample=refutation.counterexample)
    if refutation.pass_count >= MIN_PASS_COUNT:
        proof = prove_first(
            [*variants, goal], MEDIUM_BUDGET, LONG_BUDGET if goal.claim.free else MEDIUM_BUDGET
        )
    else:
        proof = prove_goal(goal, MEDIUM_BUDGET) if is_satisfiable(goal.hypotheses) else None
    return Decision(proof, None, refutation.pass_count, refutation.reason)


def find_side_conditions(goal: Goal) -> Statements:
    """Return what must hold for the claim to make sense, but for what always does."""
    return tuple(
        dict.fromkeys([*_find_range_bounds(goal)[0], *filter(_is_nontrivial, t.conditions(goal.claim))])
    )


def find_unsatisfiable(conditions: Statements, hypotheses: Statements) -> Statements:
    """Return statements for which no model was found, if a proof under `conditions` might be vacuous.

    It is so too if they hold only at size 1, only where two sizes agree, or only where a root is 0.
    """
    inherited = filter(
        _is_nontrivial, (part for hypothesis in hypotheses for part in t.conditions(hypothesis))
    )
    conditions = tuple(dict.fromkeys([*conditions, *inherited]))
    if not is_satisfiable(hypotheses):
        return hypotheses
    large = tuple(size >= 2 for size in get_sizes(conditions))
    if not _is_consistent(hypotheses, *conditions, *large):
        if not _is_consistent(hypotheses, *conditions):
            return conditions
        for bound in large:
            if not is_satisfiable((*hypotheses, *conditions, bound)) and is_satisfiable((*hypotheses, bound)):
                return (*conditions, bound)
    inverses = [condition for condition in conditions if isinstance(condition, t.Invertible)]
    shapes = {symbol.shape for inverse in inverses for symbol in inverse.free} if inverses[1:] else set()
    for rows, columns in sorted(shapes, key=repr):
        unequal = t.Ne(rows, columns)
        if rows is columns or t.ONE in (rows, columns):
            continue
        if not is_satisfiable((*hypotheses, unequal, *inverses)) and is_satisfiable((*hypotheses, unequal)):
            return (*inverses, unequal)
    weak = [condition for condition in conditions if strict(condition) is not condition]
    if weak and not _is_consistent(hypotheses, *map(strict, conditions)):
        interior = tuple(
            strict(condition) for condition in weak if not try_prove(condition, hypotheses, SHORT_BUDGET)
        )
        if not is_satisfiable((*hypotheses, *conditions, *interior)):
            return interior
    return ()


def _is_nontrivial(condition: Statement) -> bool:
    return try_prove(condition, (), 10) is None


def _get_last_value(index: Term) -> Term:
    return index.values.last if isinstance(index, Symbol) and index.values and index.values.last else index


@lru_cache(maxsize=256)
def _find_range_bounds(goal: Goal) -> tuple[list[t.Relation], list[Statement]]:
    """Return what keeps the members that a claim mentions within the range of what is assumed about them.

    The first list is implied by the notation, as n ≥ 2 is by x₂. The second, such as K ≤ n, is only likely.
    """
    covered: dict[tuple[Term, int], list[Term]] = {}
    uses: list[tuple[Term, int, Term]] = []
    likely: list[Statement] = []
    for statement in (*goal.hypotheses, goal.claim):
        for node in statement.walk():
            match node:
                case t.Entry(matrix, row, column):
                    covered |= {(matrix, slot): [size] for slot, size in enumerate(matrix.shape)}
                    uses += [(matrix, 0, row), (matrix, 1, column)]
                case t.Apply(head, inputs):
                    for slot, index in enumerate(inputs[: head.indices]):
                        uses.append((head, slot, index))
                        if statement is not goal.claim and is_index(index):
                            covered.setdefault((head, slot), []).append(_get_last_value(index))
                case t.IndexedOperator(_, var, t.Relation(left, ">" | ">=" as op, start)) if (
                    left is var and start is not t.TWO
                ):
                    # In Σᵢ₌ₘ₊₁ⁿ, m is at most n.
                    likely += [start <= _get_last_value(var) + int(op == ">=")] * (
                        not any(map(is_index, start.free))
                    )
    implied: list[t.Relation] = []
    for family, slot, index in uses:
        ends = covered.get((family, slot), [])
        if isinstance(index, t.Number) and ends and index.value > t.get_min_size(ends[0]):
            implied.append(ends[0] >= index)
        elif (
            ends
            and (is_index(index) or (t.is_natural(index) and index.free))
            and _get_last_value(index) not in ends
        ):
            likely.append(_get_last_value(index) <= ends[0])
    return list(dict.fromkeys(implied)), list(dict.fromkeys(likely))
