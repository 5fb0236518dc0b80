"""Tactics that compare two scalars through their logarithms, exponentials or squares."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.kernel import Theorem
from derivations.logic.kernel.logic import FALSE
from derivations.logic.kernel.normal import normalize
from derivations.logic.kernel.normal.polynomials import scale_poly
from derivations.logic.search.errors import NotProvedError, try_in_order
from derivations.logic.search.lemmas import LemmaThunk, collect_lemmas, prove_congruence
from derivations.logic.search.protocol import MatchMode, ProverProtocol
from derivations.logic.search.rules import get_relation


def _orient_relation(claim: t.Relation) -> t.Relation:
    """Return `claim` rewritten to use <, ≤ or =."""
    if claim.op == "!=":
        raise NotProvedError
    return t.Relation(claim.right, "<" if claim.op == ">" else "<=", claim.left) if ">" in claim.op else claim


def _apply_increasing(prover: ProverProtocol, function: type[t.Exp | t.Log], fact: Theorem) -> Theorem:
    """Apply the increasing `function` to both sides of the relation `fact`."""
    claim = _orient_relation(get_relation(fact))
    fact = prover.restate(fact, claim)
    if claim.op == "=":
        return prove_congruence(function(claim.left), function(claim.right), fact)
    if not prover.may_cite:
        raise NotProvedError
    # The search derives monotonicity from the tangent bound, given new symbols and no other facts.
    u, v = (t.make_fresh_symbol(t.real(name, random=True), prover.symbols | claim.free) for name in "uv")
    given = t.And((t.Relation(u, claim.op, v), *([u > 0, v > 0] if function is t.Log else [])))
    isolated = prover.create_isolated(kernel.assume(given), may_cite=True)
    goal = t.Relation(function(u), claim.op, function(v))
    lemma = kernel.discharge(given, isolated.prove(goal, MatchMode.EXACT))
    lemma = kernel.instantiate(lemma, {u: claim.left, v: claim.right})
    assert isinstance(lemma.claim, t.Implies)
    return kernel.modus_ponens(
        lemma, prover.with_extra_facts(fact).prove(lemma.claim.premise, MatchMode.EXACT)
    )


def _make_exp(term: t.Term) -> t.Term:
    return term.body if isinstance(term, t.Log) else t.Exp(term)


def _rewrite_sides(prover: ProverProtocol, fact: Theorem, left: t.Term, right: t.Term) -> Theorem:
    """Rewrite the sides of the relation `fact` to the provably equal terms `left` and `right`."""

    def prove_equal(old: t.Term, new: t.Term) -> Theorem:
        if old is not t.Exp(t.Log(new)):
            return prover.prove(t.Eq(old, new), MatchMode.EXACT)
        # The normal form splits the logarithm into factors, whose own signs may be unknown.
        first_power = kernel.modus_ponens(
            kernel.get_operator_axioms(t.Pow(new, t.ONE))[0], prover.prove_condition(new > 0)
        )
        return prover.restate(first_power, t.Eq(old, new))

    claim = get_relation(fact)
    equations = prove_equal(claim.left, left), prove_equal(claim.right, right)
    return kernel.rewrite(fact, t.Relation(left, claim.op, right), *equations)


def _find_ratio(term: t.Term, unit: t.Term) -> t.Term | None:
    """Return the positive rational c with `term` = c · `unit`, or None."""
    poly, unit_poly = normalize(term), normalize(unit)
    ratio = max((Fraction(poly.get(monomial, 0)) / value for monomial, value in unit_poly.items()), default=0)
    return t.as_term(ratio) if ratio > 0 and scale_poly(unit_poly, ratio) == poly else None


def _exponentiate_facts(prover: ProverProtocol) -> Iterator[LemmaThunk]:
    """Yield thunks that exponentiate each known relation that has a logarithm as one side."""

    def exponentiate_fact(fact: Theorem) -> Theorem:
        claim = _orient_relation(get_relation(fact))
        sides = _make_exp(claim.left), _make_exp(claim.right)
        return _rewrite_sides(prover, _apply_increasing(prover, t.Exp, fact), *sides)

    for fact in prover.facts:
        if isinstance(fact.claim, t.Relation) and t.Log in map(type, fact.claim.children):
            yield partial(exponentiate_fact, fact)


def prove_by_monotonicity(prover: ProverProtocol, goal: t.Relation) -> Theorem:
    claim = _orient_relation(goal)
    for side in (claim.left, claim.right):
        logs = [node for node in side.walk() if isinstance(node, t.Log) and node.free <= side.free]
        if (
            len(logs) == 1
            and t.Log not in map(type, claim.children)
            and (ratio := _find_ratio(side, logs[0]))
        ):
            # Divide by the coefficient first: only an isolated logarithm can be exponentiated.
            left, right = (logs[0] if part is side else part / ratio for part in (claim.left, claim.right))
            isolated = prove_by_monotonicity(prover, t.Relation(left, claim.op, right))
            return prover.restate(
                kernel.derive_sign(ratio * get_relation(isolated).difference, isolated), goal
            )
    left, op, right = claim.left, claim.op, claim.right
    context = t.And((goal, *prover.facts_by_claim))

    def prove_from_derived() -> Theorem:
        if not (derived := collect_lemmas(_exponentiate_facts(prover))):
            raise NotProvedError
        return prover.with_extra_facts(*derived).prove(claim, MatchMode.EXACT)

    def prove_by_logarithms() -> Theorem:
        for side in (left, right):
            prover.prove_condition(side > 0)
        logarithms = prover.prove(t.Relation(t.Log(left), op, t.Log(right)), MatchMode.EXACT)
        return _rewrite_sides(prover, _apply_increasing(prover, t.Exp, logarithms), left, right)

    def prove_by_exponentials() -> Theorem:
        exponentials = prover.prove(t.Relation(_make_exp(left), op, _make_exp(right)), MatchMode.EXACT)
        return _rewrite_sides(prover, _apply_increasing(prover, t.Log, exponentials), left, right)

    def compare_squares() -> Theorem:
        if op != "=":
            return prove_from_squares(prover, claim)
        below = prover.restate(prove_from_squares(prover, left <= right), claim.difference <= 0)
        above = prover.restate(prove_from_squares(prover, right <= left), claim.difference >= 0)
        return kernel.derive_sign(claim.difference, below, above)

    attempts = [compare_squares] if context.contains(t.Sqrt, t.Abs, t.Norm) else []
    if context.contains(t.Exp, t.Log):
        attempts += [prove_from_derived, prove_by_logarithms, prove_by_exponentials]
    return prover.restate(try_in_order(*attempts), goal)


def prove_from_squares(prover: ProverProtocol, claim: t.Relation) -> Theorem:
    """Prove `claim`, low ≤ high or low < high, from the squares. `low` is non-random and `high` ≥ 0."""
    low, high = claim.left, claim.right
    nonnegative = prover.prove(high >= 0, MatchMode.EXACT)
    squares = prover.prove(t.Relation(low**2, claim.op, high**2), MatchMode.EXACT)
    negation = kernel.assume(claim.negation)
    gap = claim.negation.difference
    # If low exceeded high by `gap`, the squares would differ by gap · (gap + 2 high).
    excess = t.Add((t.Mul((gap, t.Add((gap, t.Mul((t.TWO, high)))))), get_relation(squares).difference))
    contradiction = prover.restate(kernel.derive_sign(excess, negation, nonnegative, squares), FALSE)
    return kernel.merge_cases(claim, kernel.assume(claim), kernel.eliminate_false(contradiction, claim))
