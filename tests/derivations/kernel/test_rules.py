"""Each kernel rule, on valid and invalid input."""

import copy
import inspect
import re
from pathlib import Path

import pytest

import derivations
from derivations.logic import kernel as K
from derivations.logic import terms as t
from derivations.logic.kernel import assume
from derivations.logic.kernel.analysis import state_error_bound
from derivations.logic.kernel.cited import CITED
from derivations.logic.kernel.logic import FALSE
from derivations.logic.kernel.normal import normalize
from derivations.logic.models import refute
from derivations.logic.terms import ZERO, E, Eq, ForAll, Implies, Indicator, Lambda, Ne, Sum, Tends
from tests.derivations.kernel.term_generator import (
    A,
    U,
    V,
    W,
    X,
    a,
    coin,
    e,
    f,
    g,
    i,
    j,
    k,
    label,
    m,
    n,
    p,
    pick,
    s,
    v,
    x,
    y,
)


def derive_equation(left, right):
    return K.restate(K.derive_reflexivity(ZERO), Eq(left, right))


def rewrite_in_term(term, equation):
    """Derive that `term` is unchanged when the right side of `equation` replaces its left side."""
    old, new = equation.claim.left, equation.claim.right

    def replace_side(node):
        if isinstance(node, t.Symbol) or node is old:
            return new if node is old else node
        return node.map(lambda child: child if child in node.bound else replace_side(child))

    return K.rewrite(K.derive_reflexivity(term), Eq(term, replace_side(term)), equation)


def apply_squeeze(limit, constant):
    return K.apply_squeeze_theorem(assume(state_error_bound(limit, constant)), limit, constant)


def apply_induction(var, start, jump):
    step = ForAll(var, Implies(a[var] > 0, a[var + jump] > 0))
    return K.induct(assume(a[start] > 0), assume(step))


def split_on_sign(term):
    goal = term**2 >= 0
    return K.merge_cases(term > 0, K.derive_sign(goal.left), K.derive_sign(goal.left))


independent_pair, independent_family = assume(t.independent(U, V)), assume(t.independent(t.Each(e[i], i)))
same_law, existence = assume(t.SameLaw((U,), (V,))), assume(t.Exists(x, x > y))
extended_index = t.index("i", n + 1)
vectors = t.matrix("u", n, indices=1)
continuous_f = t.Continuous(f(s), s, x, y)

ACCEPTED = [
    (K.assume, lambda: assume(x > 0), x > 0),
    (K.discharge, lambda: K.discharge(x > 0, assume(x > 0)), Implies(x > 0, x > 0)),
    (K.modus_ponens, lambda: K.modus_ponens(assume(Implies(x > 0, y > 0)), assume(x > 0)), y > 0),
    (K.conjoin, lambda: K.conjoin(assume(x > 0), assume(y > 0)), (x > 0) & (y > 0)),
    (K.split_conjunction, lambda: K.split_conjunction(assume((x > 0) & (y > 0)))[1], y > 0),
    (K.generalise, lambda: K.generalise(K.derive_sign(x**2), x), ForAll(x, x**2 >= 0)),
    (K.specialise, lambda: K.specialise(assume(ForAll(i, a[i] > 0)), n + 1 - j), a[n + 1 - j] > 0),
    (K.specialise, lambda: K.specialise(assume(ForAll(i, e[i] > 0)), label), e[label] > 0),
    (K.specialise, lambda: K.specialise(assume(ForAll(x, f(x) >= 0)), U), f(U) >= 0),
    (K.instantiate, lambda: K.instantiate(assume(f(x) > 0), {f: Lambda((s,), s * y)}), x * y > 0),
    (K.instantiate, lambda: K.instantiate(K.derive_sign(Sum(1, i)), {n: p}), Sum(1, t.index("i", p)) > 0),
    (K.eliminate_exists, lambda: K.eliminate_exists(existence, s, K.derive_sign(y**2)), y**2 >= 0),
    (K.merge_cases, lambda: split_on_sign(x), x**2 >= 0),
    (K.eliminate_false, lambda: K.eliminate_false(assume(FALSE), x > 0), x > 0),
    (K.induct, lambda: apply_induction(i, 1, 1), ForAll(extended_index, a[extended_index] > 0)),
    (K.derive_reflexivity, lambda: K.derive_reflexivity(x), Eq(x, x)),
    (K.restate, lambda: K.restate(assume(x > y), y - x <= 0), y - x <= 0),
    (K.restate, lambda: K.restate(assume(t.Invertible(A)), t.Invertible(A.T)), t.Invertible(A.T)),
    (K.rewrite, lambda: rewrite_in_term(E(U * V), assume(Eq(U, W))), Eq(E(U * V), E(W * V))),
    (
        K.rewrite,
        lambda: rewrite_in_term(Sum(a[i] * 1, i), derive_equation(a[i] * 1, a[i])),
        Eq(Sum(a[i] * 1, i), Sum(a[i], i)),
    ),
    (
        K.rewrite_under_indicator,
        lambda: K.rewrite_under_indicator(Eq(U, x), f(U), f(x)),
        Eq(Indicator(Eq(U, x)) * f(U), Indicator(Eq(U, x)) * f(x)),
    ),
    (
        K.get_operator_axioms,
        lambda: K.get_operator_axioms(t.Maximum(a[i], i))[0],
        ForAll(i, a[i] <= t.Maximum(a[i], i)),
    ),
    (
        K.get_operator_axioms,
        lambda: K.get_operator_axioms(coin)[-1],
        Eq(Indicator(Eq(coin, 0)) + Indicator(Eq(coin, 1)), 1),
    ),
    (K.derive_sign, lambda: K.derive_sign(E(U**2) + x, assume(x > 0)), E(U**2) + x > 0),
    (K.derive_sign, lambda: K.derive_sign(Sum(1, i, where=i < j)), Sum(1, i, where=i < j) >= 0),
    (K.derive_sign, lambda: K.derive_sign(x**m, assume(Eq(x, 0))), x**m >= 0),
    (
        K.derive_sign,
        lambda: K.derive_sign(t.integral(s**2, s, x, y), assume(y - x <= 0)),
        t.integral(s**2, s, x, y) <= 0,
    ),
    (
        K.derive_nonzero_factors,
        lambda: K.conjoin(*K.derive_nonzero_factors(assume(x * y > 0))),
        Ne(x, 0) & Ne(y, 0),
    ),
    (
        K.multiply_by_indicator,
        lambda: K.multiply_by_indicator(assume(Implies(x > 0, y > 0))),
        Indicator(x > 0) * y >= 0,
    ),
    (
        K.factorise_mean,
        lambda: K.factorise_mean(independent_pair, U, V),
        Eq(t.Mul((E(U * V) - E(U) * E(V),)), 0),
    ),
    (
        K.factorise_mean,
        lambda: K.factorise_mean(independent_family, e[i], e[j]),
        Eq(Indicator(Ne(i, j)) * (E(e[i] * e[j]) - E(e[i]) * E(e[j])), 0),
    ),
    (
        K.factorise_product,
        lambda: K.factorise_product(independent_family, t.Prod(e[j], j)),
        Eq(E(t.Prod(e[j], j)), t.Prod(E(e[j]), j)),
    ),
    (K.transfer_mean, lambda: K.transfer_mean(same_law, U**2), Eq(E(U**2), E(V**2))),
    (
        K.apply_tower_rule,
        lambda: K.apply_tower_rule(U, (V, W), (V**2,)),
        Eq(E(E(U, [V, W]), V**2), E(U, V**2)),
    ),
    (K.interchange_sum, lambda: K.interchange_sum(e[i], i, (U,)), Eq(E(Sum(e[i], i), U), Sum(E(e[i], U), i))),
    (
        K.apply_squeeze_theorem,
        lambda: apply_squeeze(Tends(1 / s, s, "infinity", ZERO), y),
        Tends(1 / s, s, "infinity", ZERO),
    ),
    (
        K.evaluate_limit,
        lambda: K.evaluate_limit(t.Limit(x * s / s, s)),
        Tends(x * s / s, s, "infinity", x * 1 / 1),
    ),
    (
        K.derive_limit_value,
        lambda: K.derive_limit_value(assume(Tends(f(s), s, "zero", x))),
        Eq(t.Limit(f(s), s, "zero"), x),
    ),
    (
        K.derive_continuity,
        lambda: K.derive_continuity(t.Continuous(s * f(s), s, x, y, True), assume(continuous_f)),
        t.Continuous(s * f(s), s, x, y, True),
    ),
    (K.cite, lambda: K.cite("fubini"), CITED["fubini"].claim),
]

REJECTED = {
    (K.modus_ponens, "the converse"): lambda: K.modus_ponens(assume(Implies(x > 0, y > 0)), assume(y > 0)),
    (K.split_conjunction, "an implication"): lambda: K.split_conjunction(assume(Implies(x > 0, y > 0))),
    (K.generalise, "something assumed"): lambda: K.generalise(assume(x > 0), x),
    (K.generalise, "the size of something assumed"): lambda: K.generalise(assume(Sum(a[i], i) > 0), n),
    (K.generalise, "the size of a free symbol"): lambda: K.generalise(K.derive_sign(v.T * v * 0), n),
    (K.generalise, "not a symbol"): lambda: K.generalise(assume(a[i] > 0), a[i]),
    (K.specialise, "there is"): lambda: K.specialise(existence, s),
    (K.specialise, "past the end"): lambda: K.specialise(assume(ForAll(i, a[i] > 0)), j + 1),
    (K.specialise, "a range that may be shorter"): lambda: K.specialise(assume(ForAll(i, a[i] > 0)), t.TWO),
    (K.specialise, "another range"): lambda: K.specialise(assume(ForAll(i, a[i] > 0)), k),
    (K.specialise, "a fraction for an index"): lambda: K.specialise(assume(ForAll(i, a[i] > 0)), (j + 1) / 2),
    (K.specialise, "a size that may be 0"): lambda: K.specialise(assume(ForAll(n, n > 0)), m),
    (K.specialise, "a matrix for a number"): lambda: K.specialise(assume(ForAll(x, Eq(x * A, A * x))), A.T),
    (K.specialise, "uncountably many null sets"): lambda: K.specialise(assume(ForAll(x, Ne(U, x))), U),
    (K.specialise, "random, under a mean"): lambda: K.specialise(assume(ForAll(x, Eq(E(x), x))), U),
    (K.specialise, "random, in a law"): lambda: K.specialise(
        assume(ForAll(i, t.independent(e[i], U))), label
    ),
    (K.specialise, "random, in a random premise"): lambda: K.specialise(
        assume(ForAll(i, Implies(Eq(label, i), x > 0))), label
    ),
    (K.instantiate, "random for fixed"): lambda: K.instantiate(assume(x > 0), {x: U}),
    (K.instantiate, "a random function"): lambda: K.instantiate(assume(f(x) > 0), {f: g}),
    (K.instantiate, "not a symbol"): lambda: K.instantiate(assume(a[i] > 0), {a[i]: x}),
    (K.instantiate, "a label from any input"): lambda: K.instantiate(
        K.derive_sign(pick[0]), {pick: Lambda((i,), i)}
    ),
    (K.instantiate, "a shape from an input"): lambda: K.instantiate(
        derive_equation(t.Norm(vectors[3]) ** 2, Sum(vectors[3][i] ** 2, i)),
        {vectors: Lambda((n,), t.Ones(n))},
    ),
    (K.eliminate_exists, "the name escapes"): lambda: K.eliminate_exists(existence, s, assume(s > y)),
    (K.eliminate_exists, "the name is taken"): lambda: K.eliminate_exists(
        existence, y, K.restate(assume(y > y), FALSE)
    ),
    (K.eliminate_exists, "more is assumed of it"): lambda: K.eliminate_exists(
        existence, s, K.restate(assume(s > s), FALSE)
    ),
    (K.eliminate_exists, "an integer for a real"): lambda: K.eliminate_exists(
        existence, i, K.derive_sign(y**2)
    ),
    (K.merge_cases, "a random case"): lambda: split_on_sign(U),
    (K.merge_cases, "different ends"): lambda: K.merge_cases(x > 0, assume(x > 0), assume(x <= 0)),
    (K.eliminate_false, "no contradiction"): lambda: K.eliminate_false(K.derive_sign(x**2), x > 0),
    (K.induct, "the wrong base"): lambda: apply_induction(m, 1, 1),
    (K.induct, "a stride of two"): lambda: apply_induction(n, 1, 2),
    (K.restate, "weak to strict"): lambda: K.restate(assume(x >= 0), x > 0),
    (K.restate, "the other way"): lambda: K.restate(assume(x > 0), x < 0),
    (K.restate, "a stronger conclusion"): lambda: K.restate(
        assume(Implies(x > 0, y > 0)), Implies(x >= 0, y > 0)
    ),
    (K.restate, "another range"): lambda: K.restate(assume(ForAll(i, a[i] > 0)), ForAll(k, a[k] > 0)),
    (K.restate, "fixed to random"): lambda: K.restate(assume(ForAll(x, f(x) > 0)), ForAll(U, f(U) > 0)),
    (K.restate, "some to all"): lambda: K.restate(existence, ForAll(x, x > y)),
    (K.restate, "a captured name"): lambda: K.restate(existence, t.Exists(y, y > y)),
    (K.restate, "cancelling under a limit"): lambda: K.restate(
        assume(Tends(t.ONE, s, "zero", t.ONE)), Tends(f(s) / f(s), s, "zero", t.ONE)
    ),
    (K.restate, "cancelling along a random path"): lambda: K.restate(
        K.derive_continuity(t.Continuous(t.ONE, s, x, y)), t.Continuous((s - U) / (s - U), s, x, y)
    ),
    (K.restate, "piecewise to continuous"): lambda: K.restate(
        assume(t.Continuous(f(s), s, x, y, True)), continuous_f
    ),
    (K.rewrite, "one index for all"): lambda: rewrite_in_term(Sum(a[i], i), assume(Eq(a[i], 0))),
    (K.rewrite, "one point for a slope"): lambda: rewrite_in_term(t.diff(f(x), x), assume(Eq(f(x), 0))),
    (K.rewrite, "null sets along a path"): lambda: rewrite_in_term(
        t.Limit(g(s), s), K.specialise(assume(ForAll(s, Eq(g(s), 0))), s)
    ),
    (K.rewrite, "by an inequality"): lambda: rewrite_in_term(f(x), assume(x <= y)),
    (K.rewrite_under_indicator, "under a mean"): lambda: K.rewrite_under_indicator(Eq(U, x), E(U), E(x)),
    (K.rewrite_under_indicator, "under its binder"): lambda: K.rewrite_under_indicator(
        Eq(i, j), Sum(a[i], i), Sum(a[j], i)
    ),
    (K.rewrite_under_indicator, "an inequality"): lambda: K.rewrite_under_indicator(x <= y, x, y),
    (K.derive_sign, "a cube"): lambda: K.derive_sign(x**3),
    (K.derive_sign, "one term for a sum"): lambda: K.derive_sign(Sum(a[i], i), assume(a[i] > 0)),
    (K.derive_sign, "non-zero terms may cancel"): lambda: K.derive_sign(E(U), assume(Ne(U, 0))),
    (K.derive_sign, "an integral may run backwards"): lambda: K.derive_sign(t.integral(s**2, s, x, y)),
    (K.derive_sign, "a covariance"): lambda: K.derive_sign(t.Cov(U, V)),
    (K.derive_nonzero_factors, "it may be zero"): lambda: K.derive_nonzero_factors(assume(x * y >= 0)),
    (K.multiply_by_indicator, "a random condition"): lambda: K.multiply_by_indicator(
        assume(Implies(U > 0, V > 0))
    ),
    (K.multiply_by_indicator, "not equal"): lambda: K.multiply_by_indicator(assume(Implies(x > 0, Ne(y, 0)))),
    (K.factorise_mean, "one source"): lambda: K.factorise_mean(independent_pair, U, U * V),
    (K.factorise_mean, "an unrelated variable"): lambda: K.factorise_mean(independent_pair, U, W),
    (K.factorise_mean, "given their sum"): lambda: K.factorise_mean(independent_pair, U, V, (U + V,)),
    (K.factorise_mean, "given an event"): lambda: K.factorise_mean(independent_pair, U, V, (U > V,)),
    (K.factorise_mean, "a member and the total"): lambda: K.factorise_mean(
        independent_family, e[i], Sum(e[j], j)
    ),
    (K.factorise_mean, "a member past the end"): lambda: K.factorise_mean(independent_family, e[i], e[j + 1]),
    (K.factorise_mean, "a member chosen at random"): lambda: K.factorise_mean(
        independent_family, e[i], e[label]
    ),
    (K.factorise_mean, "overlapping parts"): lambda: K.factorise_mean(
        assume(t.independent(t.Each(t.Joint((e[i], U)), i))), e[1] * U, U
    ),
    (K.factorise_product, "a common factor"): lambda: K.factorise_product(
        independent_family, t.Prod(e[j] + e[1], j)
    ),
    (K.factorise_product, "a repeated member"): lambda: K.factorise_product(
        independent_family, t.Prod(e[pick[j]], j)
    ),
    (K.factorise_product, "a sum"): lambda: K.factorise_product(independent_family, Sum(e[j], j)),
    (K.factorise_product, "a maximum"): lambda: K.factorise_product(independent_family, t.Maximum(e[j], j)),
    (K.transfer_mean, "another variable"): lambda: K.transfer_mean(same_law, U * W),
    (K.transfer_mean, "a conditional mean"): lambda: K.transfer_mean(same_law, E(W, U) ** 2),
    (K.transfer_mean, "one index for all"): lambda: K.transfer_mean(
        assume(t.SameLaw((e[i],), (U,))), Sum(e[i], i)
    ),
    (K.apply_tower_rule, "more outside"): lambda: K.apply_tower_rule(U, (V**2,), (V,)),
    (K.apply_tower_rule, "an event"): lambda: K.apply_tower_rule(U, (V > 0,)),
    (K.interchange_sum, "the index is given"): lambda: K.interchange_sum(e[i], i, (e[i],)),
    (K.apply_squeeze_theorem, "a varying constant"): lambda: apply_squeeze(
        Tends(s, s, "infinity", ZERO), s**3
    ),
    (K.apply_squeeze_theorem, "a random bound"): lambda: apply_squeeze(Tends(g(s), s, "infinity", ZERO), x),
    (K.apply_squeeze_theorem, "no such direction"): lambda: apply_squeeze(Tends(1 / s, s, "oo", ZERO), x),
    (K.apply_squeeze_theorem, "another bound"): lambda: K.apply_squeeze_theorem(
        assume(x > 0), Tends(s, s, "zero", ZERO), x
    ),
    (K.evaluate_limit, "no limit"): lambda: K.evaluate_limit(t.Limit(1 / s, s, "zero")),
    (K.evaluate_limit, "no such direction"): lambda: K.evaluate_limit(t.Limit(s, s, "oo")),
    (K.evaluate_limit, "ever more terms"): lambda: K.evaluate_limit(t.Limit(Sum(1 / n, i), n)),
    (K.evaluate_limit, "a growing exponent"): lambda: K.evaluate_limit(t.Limit((1 + 1 / n) ** n, n)),
    (K.derive_limit_value, "no limit is known"): lambda: K.derive_limit_value(assume(x > 0)),
    (K.derive_continuity, "a pole"): lambda: K.derive_continuity(t.Continuous(1 / s, s, x, y)),
    (K.derive_continuity, "a jump"): lambda: K.derive_continuity(t.Continuous(Indicator(s > 0), s, x, y)),
    (K.derive_continuity, "another interval"): lambda: K.derive_continuity(
        t.Continuous(f(s), s, x, y + 1), assume(continuous_f)
    ),
    (K.derive_continuity, "only piecewise"): lambda: K.derive_continuity(
        continuous_f, assume(t.Continuous(f(s), s, x, y, True))
    ),
}
TOTAL_RULES = {K.assume, K.discharge, K.conjoin, K.derive_reflexivity, K.get_operator_axioms, K.cite}


@pytest.mark.parametrize(
    ("apply", "claim"), [case[1:] for case in ACCEPTED], ids=[c[0].__name__ for c in ACCEPTED]
)
def test_rule_accepts_valid_input(apply, claim):
    theorem = apply()
    assert theorem.claim is claim
    assert refute(claim, sorted(theorem.assumptions, key=lambda c: c.key)).counterexample is None


@pytest.mark.parametrize("case", REJECTED, ids=lambda case: f"{case[0].__name__}: {case[1]}")
def test_rule_rejects_invalid_input(case):
    with pytest.raises((K.RuleApplicationError, t.IllFormedError)):
        REJECTED[case]()


def test_rule_cases_cover_every_rule():
    rules = {rule for name in K.__all__ if inspect.isfunction(rule := getattr(K, name))}
    assert {rule for rule, _, _ in ACCEPTED} == rules
    assert {rule for rule, _ in REJECTED} == rules - TOTAL_RULES


def test_rules_propagate_assumptions_and_citations():
    both = K.conjoin(K.cite("exp-above-tangent"), assume(x > 0), assume(y > 0))
    theorem = K.instantiate(K.discharge(x > 0, both), {y: s**2})
    assert (theorem.assumptions, theorem.cites) == ({s**2 > 0}, {"exp-above-tangent"})


def test_case_split_discharges_case_only_in_its_branch():
    assert K.merge_cases(x > 0, assume(x > 0), assume(x > 0)).assumptions == {x > 0}


def test_instantiate_resizes_dependent_symbol():
    theorem = K.instantiate(K.derive_reflexivity(X), {p: n})
    assert theorem.claim.left.shape == (n, n)


@pytest.mark.parametrize("name", CITED)
def test_cited_fact_holds_in_models(name):
    verdict = refute(CITED[name].claim)
    assert verdict.counterexample is None
    assert verdict.pass_count > 0, verdict.reason


def test_cited_facts_number_at_most_15():
    assert len(CITED) <= 15


# Encapsulation of Theorem


def test_theorem_rejects_construction_and_mutation():
    theorem = assume(x > 0)
    for make in (lambda: K.Theorem(), lambda: copy.copy(theorem), lambda: type("Fake", (K.Theorem,), {})):
        with pytest.raises(TypeError):
            make()
    with pytest.raises(AttributeError):
        theorem.assumptions = frozenset()
    with pytest.raises(AttributeError):
        del theorem.assumptions


def test_rule_rejects_duck_typed_premise():
    class FakeTheorem:
        claim, assumptions, cites = FALSE, frozenset(), frozenset()

    for use in (lambda: K.eliminate_false(FakeTheorem, x > 0), lambda: K.instantiate(FakeTheorem, {})):
        with pytest.raises(TypeError):
            use()


def test_cached_normal_form_is_read_only():
    with pytest.raises(TypeError):
        normalize(x + y)[()] = 1


def test_theorem_constructor_is_used_only_in_kernel():
    package = Path(derivations.__file__).parent
    pattern = re.compile(r"\b(_derive|_remove_assumption|object\.__new__)\b")
    matches = {path for path in package.rglob("*.py") if pattern.search(path.read_text(encoding="utf-8"))}
    assert {path.parent for path in matches} == {package / "logic" / "kernel"}
