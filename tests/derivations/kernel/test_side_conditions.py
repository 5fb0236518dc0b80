"""Finiteness conditions that a proof adds to its statement, and domain conditions under binders."""

from fractions import Fraction

import pytest

from derivations.language import ProofError, assumption, at, regularity, theorem
from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.search import NotProvedError, prove
from derivations.logic.terms import Abs, Cov, E, Eq, Sum, Tends, Var, for_all, integral, log, sqrt
from derivations.logic.terms.conditions import INFINITY
from tests.derivations.kernel.term_generator import U, V, W, a, coin, e, f, i, j, n, r, s, x, y

g = t.function("h")


def find_unstated(used, claim=None, hypotheses=()):
    """Return the conditions that remain after a proof of `claim` writes the term `used`."""
    claim = Eq(x, x) if claim is None else claim
    joined = kernel.conjoin(kernel.assume(claim), kernel.derive_reflexivity(used))
    return set(kernel.split_conjunction(joined)[0].get_finiteness_conditions(hypotheses))


def state_stable_law():
    """Return a theorem that is false for a Cauchy g(U), whose statement has no moment."""
    independence = assumption("independent", t.independent(U, V))
    same_law = assumption("same law", t.SameLaw((U,), (V,)))
    stability = assumption("stable", t.SameLaw(((g(U) + g(V)) / 2,), (g(U),)))
    square, mean = (g(U) - g(V)) ** 2, (g(U) + g(V)) / 2

    @theorem("stable", given=[independence, same_law, stability], shows=t.Pr(square >= 1) <= 0)
    def stable(proof):
        first = proof.have(Eq(E(g(V) ** 2), E(g(U) ** 2)), "Same law.", by=[same_law])
        second = proof.have(Eq(E(mean**2), E(g(U) ** 2)), "Stable.", by=[stability])
        proof.start(t.Pr(square >= 1))
        indicator = t.Indicator(square >= 1)
        bound = proof.have(square - indicator >= 0, "Pointwise.", since=[(1 - indicator) * square])
        proof.at_most(E(square), "Markov.", by=[bound])
        proof.equals(0, "Expand.", by=[first, second])

    return stable


def state_st_petersburg_game():
    """Return a theorem that is false for the game's payoff U: 2 on heads, or else twice a new game's."""
    fair = assumption("fair coin", Eq(E(coin), Fraction(1, 2)))
    independence = assumption("independent", t.independent(coin, U))
    game = assumption("game", t.SameLaw((U,), (2 * coin + 2 * (1 - coin) * U,)))

    @theorem("st-petersburg", given=[fair, independence, game], shows=Eq(0, 1))
    def prove_paradox(proof):
        means = proof.have(Eq(E(U), E(2 * coin + 2 * (1 - coin) * U)), "Same law.", by=[game])
        proof.have(Eq(0, 1), "Cancel the mean.", by=[means, fair, independence])

    return prove_paradox


def state_shifted_law():
    """Return a lemma without moments in its statement. Its proof needs E[U]."""
    same_law = assumption("same law", t.SameLaw((U,), (V,)))
    shift = assumption("shift", Eq(V, U + x))

    @theorem("shifted", given=[same_law, shift], shows=Eq(x, 0))
    def lemma(proof):
        means = proof.have(Eq(E(U), E(V)), "Same law.", by=[same_law])
        proof.have(Eq(x, 0), "Cancel the mean.", by=[means, shift])

    return lemma


def test_theorem_lists_moment_used_only_in_proof():
    lemma = state_shifted_law()
    assert find_unstated(E(U), hypotheses=lemma.finiteness_conditions) == set()
    assert lemma.finiteness_conditions[0].left in (E(Abs(U)), E(Abs(V)))
    assert "< ∞" in repr(lemma.theorem) and "< ∞" in repr(lemma)
    assert r"\infty" in lemma._repr_markdown_()


def test_theorem_inherits_instantiated_conditions_of_cited_theorem():
    lemma, shifted = state_shifted_law(), assumption("shifted", t.SameLaw((W**3,), (W**3 + y,)))

    @theorem("citing", given=[shifted], shows=Eq(y, 0))
    def citing(proof):
        proof.have(Eq(y, 0), "By the lemma.", by=[at(lemma, {U: W**3, V: W**3 + y, x: y}), shifted])

    (condition,) = citing.finiteness_conditions
    assert W in condition.free and condition.free.isdisjoint({U, V})
    assert find_unstated(E(W**3), hypotheses=[condition]) == set()


def test_theorem_lists_moment_used_only_for_a_domain_condition():
    same_law, shift = assumption("same law", t.SameLaw((U,), (V,))), assumption("shift", Eq(V, U + x))

    logarithm = assumption("logarithm", log(1 + x) < y)

    @theorem("domain", given=[same_law, shift, logarithm], shows=Eq(y, y))
    def domain(proof):
        proof.have(Eq(y, y), "Both sides are the same term.")
        means = proof.have(Eq(E(U), E(V)), "Same law.", by=[same_law])
        proof.have(1 + x > 0, "Cancel the mean.", by=[means, shift])

    assert domain.finiteness_conditions


def test_reports_show_finiteness_conditions(capsys):
    from derivations.cli import prove_records, prove_terminal
    from derivations.library import find_theorem
    from derivations.publish import cards

    report = prove_records.build_report(["optimism"])
    (condition,) = report["theorems"][0]["finiteness_conditions"]
    assert condition["text"] == "E[y\u0302ᵢ²] < ∞ for all i"
    for detailed in (True, False):
        prove_terminal.print_report(report, detailed=detailed)
        assert condition["text"] in capsys.readouterr().out
    assert "∞" in cards.render_statement(find_theorem("optimism"))


@pytest.mark.parametrize(
    ("used", "claim"),
    [
        (E(U**2), Eq(E(U), 0)),
        (E(U), Eq(E(U + V), 0)),
        (E(U), Eq(E(x * U), 0)),
        (E(U), Eq(E(U, U < 0), 0)),
        (E(U), Eq(E(U * t.Indicator(U < 0)), 0)),
        (E(U * V), Eq(E(U), E(V))),
        (E(U * V * W), Eq(Var(U) + Var(V), Var(W))),
        (E(1 / U), Eq(Var(U), 1)),
        (E(t.exp(U)), Eq(Var(U), 1)),
        (E(U, V), t.Pr(U > 0) > 0),
        (Var(U), Eq(Cov(U, V), 0)),
        (Var(r), Eq(E(r), 0)),
        (E(e[j]), Eq(E(e[i]), 0)),
        (E(Sum(e[i], i)), Eq(E(e[i]), 0)),
        (Var(e[i]), for_all([i, j], Eq(Cov(e[i], e[j]), 0), where=t.Ne(i, j))),
        (E(e[1]), Eq(Sum(E(e[i]), i, where=i > 1), 0)),
        (E(g(y * U)), t.Exists(x, Eq(E(g(x * U)), 0))),
        (E(U**2), t.ForAll(W, Var(W) >= 0)),
        (integral(f(s), s, 0, 2), Eq(integral(f(s), s, 0, 1), 0)),
        (integral(f(s) ** 2, s, 0, 1), Eq(integral(f(s), s, 0, 1), 0)),
        (integral(1 / s, s, 0, 1), x > 0),
    ],
)
def test_finiteness_keeps_condition_not_implied_by_statement(used, claim):
    assert find_unstated(used, claim)


@pytest.mark.parametrize(
    ("used", "claim"),
    [
        (E(U), Eq(Var(U), 1)),
        (Cov(U, V), Eq(Var(U), Var(V))),
        (E(2 * U + 2 * V + 1), Eq(E(U + V), 0)),
        (E(U * t.Indicator(V > 0)), Eq(E(U), 0)),
        (E(E(U, V) ** 2), Eq(Var(U), 1)),
        (Var(W), Eq(W, x + U) & Eq(Var(U), 1)),
        (Var(Sum(a[j] * e[j], j)), for_all(i, Eq(Var(e[i]), 1))),
        (E(t.Norm(r) ** 2), Eq(Var(r), 0)),
        (Var(t.exp(coin)) + t.Pr(U > 0), x > 0),
        (integral(s * f(s), s, x, y), t.Continuous(f(s), s, x, y)),
    ],
)
def test_finiteness_omits_condition_implied_by_statement(used, claim):
    assert find_unstated(used, claim) == set()


def test_finiteness_is_quantified_when_a_rule_binds_its_variable():
    lemma = kernel.split_conjunction(
        kernel.conjoin(kernel.derive_reflexivity(a[i]), kernel.derive_reflexivity(E(e[i])))
    )[0]
    for result in (
        kernel.generalise(lemma, i),
        kernel.rewrite(kernel.derive_reflexivity(Sum(a[i], i)), Eq(Sum(a[i], i), Sum(a[i], i)), lemma),
    ):
        assert result.get_finiteness_conditions() == (t.ForAll(i, E(Abs(e[i])) < INFINITY),)


def test_finiteness_is_quantified_over_an_existential_witness():
    lemma = kernel.split_conjunction(
        kernel.conjoin(kernel.derive_reflexivity(y), kernel.derive_reflexivity(E(g(s * U))))
    )[0]
    result = kernel.eliminate_exists(kernel.assume(t.Exists(x, x > 0)), s, lemma)
    assert result.get_finiteness_conditions() == (t.ForAll(s, E(Abs(g(s * U))) < INFINITY),)


def test_finiteness_lists_mean_of_st_petersburg_game():
    assert state_st_petersburg_game().finiteness_conditions == (E(Abs(U)) < INFINITY,)


def test_finiteness_lists_second_moment_of_stable_law():
    conditions = state_stable_law().finiteness_conditions
    assert conditions
    assert find_unstated(E(g(U) ** 2), hypotheses=conditions) == set()


def check_claim(claim, hypotheses=()):
    given = [regularity(f"hypothesis {k}", hypothesis) for k, hypothesis in enumerate(hypotheses)]
    theorem("claim", given=given, shows=claim)(lambda proof: proof.have(claim, "Directly.", by=given)).check()


@pytest.mark.parametrize(
    "limit",
    [
        Tends(sqrt(-1 / n), n, "infinity", 0),
        Tends(sqrt(-s), s, "zero", 0),
        Tends(sqrt(x / n), n, "infinity", 0),
        Tends(sqrt(1 / n**2 - 1 / n), n, "infinity", 0),
        Tends(sqrt(-1 / (n + 1)), n, "infinity", 0),
        Tends(sqrt(1 - t.exp(s)), s, "zero", 0),
        Tends(Sum(sqrt(a[i] * s), i), s, "zero", 0),
    ],
)
def test_limit_with_undefined_body_is_not_proved(limit):
    for claim in (limit, Eq(t.Limit(limit.body, limit.var, limit.towards), 0)):
        with pytest.raises(NotProvedError):
            prove(claim)
        with pytest.raises(ProofError):
            check_claim(claim)


@pytest.mark.parametrize(
    "term",
    [
        t.Limit(log(-s), s),
        t.Limit((-s) ** Fraction(1, 3), s),
        t.Limit(1 / (s - s), s),
        t.Limit(1 / f(s), s, "zero"),
        t.Limit(t.Limit(sqrt(s - x), x), s),
        Sum(t.Limit(sqrt(a[i] / s), s), i),
        integral(t.Limit(log(x - s), s), x, 0, 1),
        t.diff(integral(sqrt(x * s**2), s, 1, 2), x, at=0),
    ],
)
def test_theorem_with_undefined_term_under_binder_is_not_proved(term):
    with pytest.raises(ProofError, match="condition"):
        check_claim(Eq(term, term))


def test_squeeze_assumes_that_the_body_is_defined():
    limit = Tends(0 * sqrt(-s), s, "infinity", 0)
    bound = kernel.assume(kernel.analysis.state_error_bound(limit, t.ONE))
    (condition,) = kernel.apply_squeeze_theorem(bound, limit, t.ONE).assumptions - bound.assumptions
    assert prove(condition.negation).assumptions == set()


@pytest.mark.parametrize(
    ("limit", "hypotheses"),
    [
        (Tends(sqrt(1 / n), n, "infinity", 0), []),
        (Tends(sqrt(1 / n - 5 / n**2), n, "infinity", 0), []),
        (Tends(sqrt(1 / (n - 3)), n, "infinity", 0), []),
        (Tends(sqrt(x**2 / n), n, "infinity", 0), []),
        (Tends(sqrt(x**2 / (n + 1)), n, "infinity", 0), []),
        (Tends(sqrt(x / n), n, "infinity", 0), [x >= 0]),
        (Tends(sqrt(x + 1 / n), n, "infinity", sqrt(x)), [x >= 0]),
        (Tends(log(1 - 2 / n), n, "infinity", 0), []),
        (Tends(1 / (1 - x * s), s, "zero", 1), []),
    ],
)
def test_limit_with_body_defined_near_the_limit_point_is_proved(limit, hypotheses):
    check_claim(limit, hypotheses)
    assert prove(limit, hypotheses).assumptions <= set(hypotheses)
