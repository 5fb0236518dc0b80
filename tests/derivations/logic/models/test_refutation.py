"""`refute` finds counterexamples to false claims only, and gives a reason when it cannot evaluate a claim."""

import json
import os
import random
import subprocess
import sys

import pytest

from derivations.logic import terms as t
from derivations.logic.models import Truth, find_model, iter_models, refute
from derivations.logic.terms import Cov, E, Eq, Sum, Var, for_all
from tests.derivations.logic import random_terms
from tests.derivations.logic.models.cases import (
    CASES,
    K,
    U,
    V,
    Xs,
    a,
    b,
    c,
    f,
    fit,
    i,
    j,
    knn,
    n,
    s,
    sample,
    sigma,
    x,
)


@pytest.mark.parametrize("topic", CASES)
def test_refute_rejects_only_false_claims(topic):
    hypotheses, true_claims, false_claims = CASES[topic]
    for claim in true_claims:
        result = refute(claim, hypotheses)
        assert result.counterexample is None, (claim, result.counterexample.text)
        assert result.pass_count >= 10, (claim, result.reason)
    for claim in false_claims:
        counterexample = refute(claim, hypotheses).counterexample
        assert counterexample is not None, claim
        assert all(counterexample.model.get_truth(hypothesis) is Truth.TRUE for hypothesis in hypotheses)
        assert json.loads(json.dumps(counterexample.to_json()))["text"] == counterexample.text


def test_counterexample_has_minimal_text_and_json():
    counterexample = refute(Eq(Var(fit), sigma**2 / K), knn).counterexample
    assert counterexample.text == "K = 2, σ = 1, x = f = 0, ε₁ = ε₂ = ±1: Var(f̂) is 1, not 1/2"
    assert r" = \pm 1$" in counterexample.markdown
    record = counterexample.to_json()
    assert (record["left"], record["right"], record["values"]["K"]) == ("1", "1/2", "2")
    assert record["random"] == [
        {"names": ["ε₁", "ε₂"], "outcomes": [["−1", "−1"], ["1", "1"]], "probabilities": ["1/2"] * 2}
    ]


def test_iter_models_includes_large_skewed_and_dependent_models():
    assert any(
        m.get_value(n) >= 4 and m.get_value(E((Xs[1] - E(Xs[1])) ** 3)) != 0 for m in iter_models(sample)
    )
    assert any(m.get_truth(t.independent(U, V)) is Truth.FALSE for m in iter_models([Eq(Cov(U, V), 0)]))


@pytest.mark.parametrize(
    "hypotheses",
    [
        [a > 0, a < 0],
        [Eq(Var(U), -1)],
        [Eq(E(U), 1), Eq(E(U**2), 0)],
        [t.independent(U, V), Eq(Cov(U, V), 1)],
        [Eq(a, b + 1), Eq(b, a + 1)],
        [Eq(a, 1), Eq(a, 2)],
        [Eq(a, U), Var(U) > 0],
        [for_all(s, f(s) > s**2), Eq(f(0), 0)],
        [Eq(t.label("g", 2), 3)],
    ],
)
def test_refute_finds_no_model_of_contradictory_hypotheses(hypotheses):
    assert find_model(hypotheses) is None
    result = refute(Eq(1, 2), hypotheses)
    assert (result.counterexample, result.pass_count) == (None, 0)
    assert "no model" in result.reason


@pytest.mark.parametrize(
    "claim",
    [
        Eq(a / a, 1),
        Eq(t.exp(t.log(a)), a),
        Eq(t.sqrt(a) ** 2, a),
        Eq(t.diff(a / a, a), 0),
        Eq(t.diff(t.Greater(a, t.ZERO), a), t.Indicator(a > 0)),
        Eq(t.sqrt(3 + 2 * t.sqrt(2)), 1 + t.sqrt(2)),
        Eq(t.integral(t.diff(f(s), s), s, a, b), f(b) - f(a)),
    ],
)
def test_refute_respects_side_conditions_and_conventions(claim):
    result = refute(claim)
    assert result.counterexample is None and result.pass_count


def test_refute_ignores_models_of_sampled_hypotheses():
    # False only near s = 1000, where no sample falls.
    subtle = for_all(s, t.exp(-((s - 1000) ** 2)) <= c)
    result = refute(c >= 1, [subtle])
    assert result.counterexample is None
    assert "sampled" in result.reason


def test_refute_solves_for_rarely_satisfied_conditions():
    assert refute(Eq(t.log(a - 30), t.log(a) / t.log(30))).counterexample


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (t.as_term(7) ** 9000, "7.62711207897999… × 10^7605"),
        (Sum(t.log(1 + t.exp(t.index("m", 30))), t.index("m", 30)), "465.517560107135…"),
    ],
)
def test_counterexample_truncates_long_values(term, expected):
    assert refute(Eq(term, 1)).counterexample.text == f"the left side is {expected} and the right is 1"


def build_nested_term():
    term = a
    for _ in range(3000):
        term = t.Neg(term)
        assert term.free
    return term


@pytest.mark.parametrize(
    ("term", "reason"),
    [
        (lambda: 10 ** (10 ** t.as_term(10**10)), "too large"),
        (lambda: (((U + 3) ** 999) ** 999) ** 999 + (3 * t.sqrt(2)) ** 10**6, "too large"),
        (lambda: Sum(x[t.index("m", 10**9)], t.index("m", 10**9)), "too much work"),
        (lambda: t.integral(t.exp(-(s**2)), s, 0, 1), "rational"),
        (lambda: t.Limit(t.log(s) / s, s), "without bound"),
        (build_nested_term, "nested"),
    ],
)
def test_refute_gives_reason_for_unevaluable_claim(term, reason):
    result = refute(Eq(term(), 7))
    assert (result.counterexample, result.pass_count) == (None, 0)
    assert reason in result.reason


def test_refute_accepts_random_claim_under_itself():
    evaluated_count = 0
    for seed in range(40):
        rng = random.Random(seed)
        try:
            claim = random_terms.statement(rng, seed % 2)
        except t.IllFormedError:
            continue
        result = refute(claim, [claim])
        assert result.counterexample is None, seed
        evaluated_count += bool(result.pass_count)
    assert evaluated_count >= 20


def test_refute_is_deterministic_and_imports_no_sympy_or_kernel():
    script = (
        "import sys; from derivations.logic.models import refute;"
        "from tests.derivations.logic.models.cases import CASES; h, _, false = CASES['a sample'];"
        "print(ascii(refute(false[-1], h).counterexample.text));"
        "assert not any(name.startswith(('sympy', 'derivations.logic.kernel')) for name in sys.modules)"
    )
    environment = os.environ | {"PYTHONHASHSEED": "12345", "PYTHONPATH": os.pathsep.join(sys.path)}
    run = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True
    )
    hypotheses, _, false_claims = CASES["a sample"]
    assert run.stdout.strip() == ascii(refute(false_claims[-1], hypotheses).counterexample.text)


d = t.real("d")
lam = t.real(r"\lambda")
W = t.matrix("W", 2, 3)
A, B = t.matrix("A", n, n), t.matrix("B", n, n)
family = t.family("a", random=True)
five = t.index("i", 5)

SYMPY_ERRORS = {
    "a limit that is 1 at d = 0": ([d >= 0], t.Tends(1 / (1 + lam * d), lam, "infinity", t.ZERO)),
    "a captured index": ([], Eq(t.substitute(Sum(x[i] * x[j], i), {j: i}), Sum(x[i] ** 2, i))),
    "a delta that is never 1": ([], Eq(Sum(t.Indicator(Eq(2 * five, 3)), five), 1)),
    "an expectation inside another": ([], Eq(E(U * E(U)), U * E(U))),
    "the variance of a member of a family": ([], Eq(Var(family[i]), 0)),
    "an inverse that does not exist": ([], t.Invertible(W.T * W)),
    "a product of symmetric matrices": ([Eq(A.T, A), Eq(B.T, B)], Eq((A * B).T, A * B)),
}


@pytest.mark.parametrize("name", SYMPY_ERRORS)
def test_refute_rejects_known_sympy_errors(name):
    hypotheses, claim = SYMPY_ERRORS[name]
    assert refute(claim, hypotheses).counterexample


@pytest.mark.parametrize(
    ("claim", "hypotheses", "reason"),
    [
        (Eq(a / a, 1), [Eq(a, 0)], "a denominator is zero"),
        (Eq(t.Inverse(W.T * W) * (W.T * W), t.Identity(t.as_term(3))), [], "a matrix has no inverse"),
    ],
)
def test_refute_reports_undefined_terms_that_sympy_cancels(claim, hypotheses, reason):
    result = refute(claim, hypotheses)
    assert (result.counterexample, result.pass_count, result.reason) == (None, 0, reason)
