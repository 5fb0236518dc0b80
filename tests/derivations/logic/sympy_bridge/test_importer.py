"""SymPy objects written by a user, as terms and statements."""

import pickle
from fractions import Fraction

import pytest
import sympy as sp
from sympy import stats
from sympy.stats.rv import RandomIndexedSymbol, RandomMatrixSymbol, RandomSymbol

from derivations import knn, mse
from derivations.language import at, from_sympy, theorem, to_sympy
from derivations.logic import terms as t
from derivations.logic.search import prove
from derivations.logic.sympy_bridge.names import to_latex_name

x, y, k, l = sp.symbols("x y k l")
n, sigma = sp.Symbol("n", integer=True, positive=True), sp.Symbol("sigma", positive=True)
a, f, A, v = sp.IndexedBase("a"), sp.Function("f"), sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("v", n, 1)
U, V = RandomSymbol("U"), RandomSymbol("V")

tx, ty, tn, ta, tf = t.real("x"), t.real("y"), t.size("n"), t.family("a"), t.function("f")
tk, tl, tA, tv = t.index("k", tn), t.index("l", tn), t.matrix("A", tn, tn), t.matrix("v", tn)
tU, tV = t.real("U", random=True), t.real("V", random=True)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (x - 3 * y / (2 * x**2) + sp.Rational(-1, 2), tx - 3 * ty / (2 * tx**2) - Fraction(1, 2)),
        (sp.sqrt(x) * sp.exp(y) + sp.log(x, 2), t.sqrt(tx) * t.exp(ty) + t.log(tx) / t.log(2)),
        (sp.Max(x, y) + sp.cosh(x), t.Greater(tx, ty) + (t.exp(tx) + t.exp(-tx)) / 2),
        (sp.Sum(a[k], (k, 1, n)), t.Sum(ta[tk], tk)),
        (sp.Sum(a[k], (k, 2, n)), t.Sum(ta[tk], tk, where=tk >= 2)),
        (sp.Sum(a[k], (k, 1, n - 1)), t.Sum(ta[tk], tk, where=tk <= tn - 1)),
        (sp.Sum(a[l] * k, (l, k + 1, n), (k, 1, n)), t.Sum(t.Sum(ta[tl] * tk, tl, where=tl >= tk + 1), tk)),
        (sp.Sum(a[l] * k, (l, 1, k), (k, 1, n)), t.Sum(t.Sum(ta[tl] * tk, tl, where=tl <= tk), tk)),
        (sp.Sum(k, (k, 0, 3)), t.as_term(6)),
        (sp.Product(a[k], (k, 1, n)), t.Prod(ta[tk], tk)),
        (a[sp.Idx("k", (1, n))], ta[tk]),
        (f(x).diff(x, 2), t.diff(tf(tx), tx, 2)),
        (f(x).diff(x).subs(x, 3), t.diff(tf(tx), tx, at=3)),
        (sp.Integral(f(x), (x, 0, y)), t.integral(tf(tx), tx, 0, ty)),
        (sp.Limit(f(x), x, sp.oo), t.Limit(tf(tx), tx)),
        (sp.Limit(f(x), x, 2, "-"), t.Limit(tf(2 - t.real("h")), t.real("h"), "zero")),
        ((A.T * A + x * sp.Identity(n)).I * v, t.Inverse(tA.T * tA + tx * t.Identity(tn)) * tv),
        (
            sp.Trace(A**2) + A[0, n - 1] + sp.Trace(v.T * v),
            t.Trace(tA * tA) + tA[1, tn] + t.Sum(tv[tk] ** 2, tk),
        ),
        (stats.Variance(U) + stats.Covariance(U, V), t.Var(tU) + t.Cov(tU, tV)),
        (stats.Expectation(U, V > 0) + stats.Probability(U > 1), t.E(tU, tV > 0) + t.Pr(tU > 1)),
        (stats.Variance(RandomMatrixSymbol("r", n, 1)), t.Var(t.matrix("r", tn, random=True))),
        (sp.Sum(RandomIndexedSymbol(a[k]), (k, 1, n)), t.Sum(t.family("a", random=True)[tk], tk)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_from_sympy_equals_expected_term(expression, expected):
    converted = from_sympy(expression)
    assert converted.free == expected.free
    prove(t.Eq(converted, expected))


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        (sp.sin(x), "SymPy sin sin"),
        (sp.pi * x, "SymPy Pi"),
        (sp.I * x, "ImaginaryUnit"),
        (x + 0.5, "Float"),
        (sp.Eq(x / x, 1), "SymPy evaluated the relation"),
        ((x > 0) | (y > 0), "SymPy Or"),
        (sp.Symbol("m", even=True), "supported assumptions"),
        (sp.Symbol("z", commutative=False), "supported assumptions"),
        (x - sp.Symbol("x", real=True), "two different SymPy symbols"),
        (sp.Sum(k, (k, 1, y)), "integer=True"),
        (sp.Sum(k, (k, 1, sp.oo)), "limits 1 and oo"),
        (sp.Sum(k, (k, 3, n)), "may be reversed"),
        (sp.Integral(x, x), "lower and an upper bound"),
        (sp.Limit(1 / x, x, 0, "+-"), "one-sided"),
        (sp.MatrixSymbol("B", x, x), "a size is built from"),
        (mse.mse_split.result, "no symbol in it is random"),
        ("x + 1", "expected a SymPy expression, got str"),
    ],
)
def test_from_sympy_names_unsupported_node(expression, message):
    with pytest.raises(t.IllFormedError, match=message):
        from_sympy(expression)


def test_from_sympy_does_not_capture_index_of_same_name():
    with pytest.raises(t.IllFormedError, match="both called k"):
        from_sympy(sp.Sum(a[k] * sp.Idx("k", (1, n)), (k, 1, n)))


def test_from_sympy_resolves_plain_names_in_symbols():
    prove(t.Eq(from_sympy(mse.mse_split.result, [mse.mse_split.statement]), mse.mse_split.statement.right))


@pytest.mark.parametrize(
    "expression",
    [sigma**2 / n, stats.Variance(U + f(x)), a[1], A * v],
)
def test_to_sympy_restores_user_expression(expression):
    assert to_sympy(from_sympy(expression)) == expression


def test_mixed_arithmetic_gives_term():
    half = sp.Rational(1, 2)
    assert tU + half is tU + Fraction(1, 2)
    assert half * tU is Fraction(1, 2) * tU
    assert x / tU is tx / tU
    assert from_sympy(A * tv) is tA * tv


def test_sympify_keeps_randomness_and_ranges():
    assert from_sympy(sp.exp(mse.eps)) is t.exp(mse.eps)
    assert from_sympy(stats.Expectation(knn.eps[knn.k])) is t.E(knn.eps[knn.k])
    assert sp.sympify(knn.sigma**2 / knn.K).subs({knn.K: 4, knn.sigma: 3}) == sp.Rational(9, 4)
    assert from_sympy(pickle.loads(pickle.dumps(sp.sympify(tk)))) is tk


@pytest.mark.parametrize(
    ("name", "latex"),
    [("beta_hat_0", r"\hat\beta_0"), ("f_hat", r"\hat f"), ("RSS", r"\mathrm{RSS}"), (r"\bar x", r"\bar x")],
)
def test_to_latex_name_matches_library_spelling(name, latex):
    assert to_latex_name(name) == latex


def test_theorem_states_declared_sign_as_hypothesis():
    claim = sp.Gt(1 / sigma, 0, evaluate=False)

    @theorem("reciprocal", shows=claim)
    def reciprocal(proof):
        proof.have(claim, "The sign is declared.")

    assert [repr(hypothesis.claim) for hypothesis in reciprocal.hypotheses] == ["σ > 0"]
    assert reciprocal.theorem.assumptions == {reciprocal.hypotheses[0].claim}


def test_for_all_restricts_variable_to_declared_sign():
    var = from_sympy(sigma)
    assert t.for_all(sigma, f(sigma) > 0) is t.ForAll(var, t.Implies(var > 0, tf(var) > 0))


def test_citation_accepts_sympy_keys_and_values():
    @theorem("square", shows=x**2 >= 0)
    def square(proof):
        proof.have(x**2 >= 0, "A square.", since=[x**2], cases=[x > 0])

    @theorem("shifted", shows=(y + 1) ** 2 >= 0)
    def shifted(proof):
        proof.have((y + 1) ** 2 >= 0, "An instance.", by=[at(square, {x: y + 1})])

    assert shifted.uses == ("square",)
