"""The proof search proves one true claim of each supported kind, and no similar false claim."""

from fractions import Fraction

import pytest

from derivations.logic.models import refute
from derivations.logic.search import NotProvedError, prove
from derivations.logic.search.remainder_format import simplify_for_display
from derivations.logic.terms import (
    Cov,
    E,
    Eq,
    Identity,
    Indicator,
    Inverse,
    Lesser,
    Limit,
    Maximum,
    Ne,
    Norm,
    Pr,
    Prod,
    Sum,
    Trace,
    Var,
    conditions,
    exp,
    family,
    for_all,
    function,
    iid,
    independent,
    index,
    label,
    log,
    matrix,
    real,
    size,
    sqrt,
)

n = size("n")
p = size("p")
i = index("i", n)
j = index("j", n)
a = family("a")
X = matrix("X", n, p)
e = family("e", random=True)
x = real("x")
f = function("f")
k = index("k", p)
s = real("s")
mu = real("mu")
y = matrix("y", n)
G = Inverse(X.T * X)
H = X * G * X.T
U, V, Y, Z = [real(c, random=True) for c in "UVYZ"]
lam = real("l")
Omega = matrix("O", p, p)
beta = matrix("b", p)
ridge = Inverse(X.T * X + lam * Omega)
mean = Sum(e[i], i) / n
IID = [iid(e[i], i), for_all(i, Eq(E(e[i]), mu)), for_all(i, Eq(Var(e[i]), s**2))]
C, M, alpha, m, b, c = map(real, ["C", "M", "al", "m", "b", "c"])
a_bar = Sum(a[i], i) / n
S = Sum((a[i] - a_bar) ** 2, i)
noise = matrix("ev", n, random=True)
L = label("L", p, random=True)
g = label("g", p, arguments=1)
probability = function("P", indices=1)
logistic = exp(x) / (1 + exp(x))
proportion = family("pp")
argmax = label("gs", p)
A, B = matrix("A", p, p), matrix("B", p, p)

TRUE_CLAIMS = [
    (Eq(Var(mean), s**2 / n), IID),
    (Eq(Var(mean), s**2 / n), [for_all([i, j], Eq(Cov(e[i], e[j]), 0), where=Ne(i, j)), IID[2]]),
    (Eq(E(Sum((e[i] - mean) ** 2, i) / (n - 1)), s**2), IID),
    (
        Eq(
            Var(Sum((e[i] - mean) ** 2, i) / (n - 1)),
            E((e[1] - mu) ** 4) / n - s**4 * (n - 3) / (n * (n - 1)),
        ),
        IID,
    ),
    (Eq(H * H, H), []),
    (Eq(Trace(H), p), []),
    (Eq(Norm(y - H * y) ** 2, y.T * y - y.T * H * y), []),
    (Eq(beta - ridge * X.T * X * beta, lam * ridge * Omega * beta), []),
    (Eq(lam * Omega * ridge * beta, lam * (ridge * Omega).T * beta), [Eq(Omega.T, Omega)]),
    (Eq(E((Y - E(Y, Z)) ** 2), Var(Y) - Var(E(Y, Z))), []),
    (Var(Y) - Var(E(Y, Z)) <= Var(Y), []),
    (Eq(Cov(f(Z), U), 0), [Eq(E(U, Z), 0)]),
    (Eq(E(U**2 * V**2), E(U**2) * E(V**2)), [independent(U, V)]),
    (Eq(Sum(a[i] * a[j], i, j, where=Ne(i, j)), 2 * Sum(a[i] * a[j], i, j, where=i < j)), []),
    (Eq(2 * Sum(1, i, j, where=i < j), n * (n - 1)), []),
    (Eq(Sum(((a[i] - a_bar) / S) ** 2, i), 1 / S), []),
    (Eq(M * exp(2 * alpha), C), [Eq(M * exp(alpha) - C * exp(-alpha), 0), M > 0, C > 0]),
    (Eq(M * exp(alpha) - C * exp(-alpha), 0), [Eq(M * exp(2 * alpha), C), M > 0, C > 0]),
    (Eq(2 * alpha, log(C) - log(M)), [Eq(M * exp(2 * alpha), C), M > 0, C > 0]),
    (Eq(M * exp(2 * alpha), C), [Eq(2 * alpha, log(C) - log(M)), M > 0, C > 0]),
    (Eq(c * log(logistic) + (1 - c) * log(1 - logistic), c * x + log(1 / (1 + exp(x)))), []),
    (Eq(Limit((n - m) / n, n), 1), []),
    (Eq(Limit(((n - m) / n) ** n, n), Limit((1 - m / n) ** n, n)), []),
    (Eq(Limit((1 - m / n) ** n, n), exp(-m)), []),
    (exp(-m) < 1, [m > 0]),
    ((b**2 + c**2) / 2 <= b**2 + c**2, []),
    (b * c <= (b**2 + c**2) / 2, []),
    (E(U**2) >= E(U) ** 2, []),
    (E((U - c) ** 2) - Var(U) >= 0, []),
    (3 * b**2 - 2 * b**3 >= b, [b >= Fraction(1, 2), b <= 1]),
    (Eq(b, c / (2 * lam + Sum(a[i] ** 2, i))), [Eq(b * (2 * lam + Sum(a[i] ** 2, i)), c), lam > 0]),
    (Eq(E(Norm(H * noise) ** 2), s**2 * p), [Eq(E(noise * noise.T), s**2 * Identity(n))]),
    (Eq(Var(G * X.T * noise), s**2 * G), [Eq(Var(noise), s**2 * Identity(n))]),
    (Eq(E(Indicator(Ne(L, g(Z))), Z), 1 - Sum(Indicator(Eq(g(Z), k)) * E(Indicator(Eq(L, k)), Z), k)), []),
    (
        Eq(Sum(Indicator(Eq(g(Z), k)) * E(Indicator(Eq(L, k)), Z), k), probability(g(Z), Z)),
        [for_all(k, Eq(Pr(Eq(L, k), Z), probability(k, Z)))],
    ),
    (Eq(Maximum(proportion[k], k), proportion[argmax]), [for_all(k, proportion[k] <= proportion[argmax])]),
    (
        Eq((1 - b) * exp(-log((1 - b) / b) / 2) + b * exp(log((1 - b) / b) / 2), 2 * sqrt(b * (1 - b))),
        [b > 0, b < 1],
    ),
    (Eq(log(Prod(a[i], i)), Sum(log(a[i]), i)), []),
    (Indicator(x <= 0) <= exp(-x), []),
    (Lesser(b, 1 - b) <= 2 * b * (1 - b), [b >= 0, b <= 1]),
    (Eq(Cov(e[i], e[j]), s**2 * Indicator(Eq(i, j))), IID),
    (Eq(Inverse(A * B), Inverse(B) * Inverse(A)), []),
    (Eq(Inverse(X.T * X + lam * Identity(p)) * X.T, X.T * Inverse(X * X.T + lam * Identity(n))), []),
    (beta.T * X.T * X * beta >= 0, []),
    (Eq(Sum(i, i), n * (n + 1) / 2), []),
    (Cov(U, V) ** 2 <= Var(U) * Var(V), []),
    (Sum(a[i] ** 2, i) >= 1 / n, [Eq(Sum(a[i], i), 1)]),
    (Eq(E(Y), 2 * b - 1), [Eq(Y**2, 1), Eq(Pr(Eq(Y, 1)), b)]),
    (sqrt(b * c) <= (b + c) / 2, [b > 0, c > 0]),
    (b > c, [exp(b) > exp(c)]),
    (Eq(b / (1 - b), exp(x)), [Eq(log(b / (1 - b)), x)]),
    (1 - exp(-1) >= Fraction(6321, 10000), []),
    (1 - exp(-1) <= Fraction(6322, 10000), []),
    (log(3) / 2 >= Fraction(5493, 10000), []),
    (log(3) / 2 <= Fraction(5494, 10000), []),
    (1 + sqrt(6) <= Fraction(3450, 1000), []),
    (Trace(G) >= 0, []),
    (a[i] <= Sum(a[j], j), [for_all(j, a[j] > 0)]),
    (
        Eq(Var(Sum(e[i], i)), n * b * (1 - b)),
        [iid(e[i], i), for_all(i, Eq(e[i] ** 2, e[i]) & Eq(Pr(Eq(e[i], 1)), b))],
    ),
    (Eq(b * c, 1 - 2 * Indicator(Ne(b, c))), [Eq(b**2, 1), Eq(c**2, 1)]),
    (log((1 - b) / b) / 2 > 0, [b > 0, 2 * b < 1]),
    (Norm(A * beta) ** 2 <= Norm(beta) ** 2, [Eq(A.T, A), Eq(A * A, A)]),
    (Sum(a[i] * log(a[i]), i) <= 0, [Eq(Sum(a[i], i), 1)]),
]
FALSE_CLAIMS = [
    (1 - exp(-1) >= Fraction(63213, 100000), []),
    (log(3) / 2 <= Fraction(5493, 10000), []),
    (a[i] <= Sum(a[j], j), []),
    (Eq(Var(mean), s**2 / n**2), IID),
    (Eq(lam * ridge * Omega * beta, lam * Omega * ridge * beta), [Eq(Omega.T, Omega)]),
    (Var(U) <= E(U), []),
    (Eq(Inverse(A * B), Inverse(A) * Inverse(B)), []),
    (Eq(b, sqrt(c)), [Eq(b**2, c)]),
    (Eq(Sum(i, i), n * (n - 1) / 2), []),
    (Eq(E(U**2 * V**2), E(U**2) * E(V**2)), [Eq(Cov(U, V), 0)]),
]


@pytest.mark.parametrize(("goal", "hypotheses"), TRUE_CLAIMS, ids=range(len(TRUE_CLAIMS)))
def test_prove_assumes_only_hypotheses_and_conditions(goal, hypotheses):
    theorem = prove(goal, hypotheses)
    assert theorem.claim is goal
    assert theorem.assumptions <= {
        *hypotheses,
        *[c for claim in (goal, *hypotheses) for c in conditions(claim)],
    }


@pytest.mark.parametrize(("goal", "hypotheses"), FALSE_CLAIMS, ids=range(len(FALSE_CLAIMS)))
def test_prove_rejects_refuted_claim(goal, hypotheses):
    assert refute(goal, hypotheses).counterexample is not None
    with pytest.raises(NotProvedError):
        prove(goal, hypotheses)


def test_prove_reports_remainder():
    with pytest.raises(NotProvedError) as error:
        prove(Eq(E(U * V), 0), [Eq(Cov(U, V), 0)])
    assert simplify_for_display(error.value.remainder) is E(U) * E(V)


def test_prove_stops_at_row_budget():
    with pytest.raises(NotProvedError, match="row budget"):
        prove(Eq(Var(mean), s**2 / n), IID, row_budget=1)
