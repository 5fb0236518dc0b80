"""Values of terms and truth of statements in a fully specified model, against precomputed results."""

import random
from fractions import Fraction

import mpmath
import pytest

from derivations.logic import terms as t
from derivations.logic.models import (
    Chance,
    EvaluationError,
    Example,
    ExampleError,
    Truth,
    describe_model,
    find_model,
)
from derivations.logic.models.values.reals import get_enclosure
from derivations.logic.terms import (
    Cov,
    E,
    Eq,
    Indicator,
    Pr,
    Sum,
    Var,
    diff,
    exists,
    exp,
    for_all,
    integral,
    log,
    sqrt,
)

n, count = t.size("n"), t.size("m")
i, j = t.index("i", n), t.index("j", n)
a, s, z = t.real("a"), t.real("s"), t.real("z")
x, f, g = t.family("x"), t.function("f"), t.function("g")
U, V, W = (t.real(name, random=True) for name in "UVW")
A, P, u, r = t.matrix("A", 2, 2), t.matrix("P", 2, 2), t.matrix("u", 2), t.matrix("r", 2)
die, first, second = Chance(1, 2, 3), Chance(1, 1), Chance(1, 1)
S1, S2 = t.real("S_1", random=True), t.real("S_2", random=True)
hinge, step = t.Greater(s - 1, t.ZERO), Indicator(s >= 1)
HALF = Fraction(1, 2)

MODEL = find_model(
    [],
    Example(
        {
            n: 3,
            a: 2,
            x: [1, 2, 4],
            f: t.Lambda((s,), hinge**2),
            A: [[1, 2], [3, 4]],
            P: [[1, -1], [-1, 1]],
            r: [1, -1],
            U: die(0, 0, 1),
            V: die(3, 0, 2),
            W: first(0, 6),
            S1: first(-1, 1),
            S2: second(-1, 1),
        }
    ),
)


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (Sum(x[i] * x[j], i, j, where=i < j), 14),
        (t.Prod(x[i], i, where=i > 1), 8),
        (t.Maximum(x[i] * (3 - x[i]) - i, i), 1),
        (t.as_term(0) ** 0 + a**-2 + t.as_term(8) ** Fraction(2, 3), "21/4"),
        (t.Trace(t.Inverse(A)), "-5/2"),
        ((A**2)[2, 1] + A.T[2, 1] + A[3, 1], 17),
        (r.T * A * r + t.Norm(t.Table(x[i] + 2 * Indicator(t.Ne(i, 2)), (i,))), 7),
        (t.Ones(n).T * t.Identity(n) * t.Ones(n), 3),
        (E(V), "3/2"),
        (Var(V), "5/4"),
        (Cov(U, V), "1/4"),
        (E(V, Eq(U, 0)), 1),
        (Var(V, Eq(U, 0)), 2),
        (Var(E(V, U)), "1/4"),
        (E(Var(V + W, U)), 10),
        (Pr((V > 0) & (W > 0)), "1/3"),
        (E(x[U + 1] * f(V)), "5/3"),
        (E(Sum(x[i], i, where=i <= V)), "8/3"),
        (E(t.Inverse(A + U * t.Identity(t.TWO)))[1, 1], "-3/8"),
        (diff(f(s), s, 2, at=1), 2),
        (diff(f(s), s, 2, at=0), 0),
        (diff(s**5 / (1 + s), s, at=1), "9/4"),
        (diff(log(1 + exp(s)), s, 2, at=0), "1/4"),
        (diff(sqrt(s), s, at=4), "1/4"),
        (diff(integral(s * z, s, 0, z), z, at=2), 6),
        (integral(f(s), s, -1, 3), "8/3"),
        (integral(t.Abs(s**2 - 1), s, 2, 0), -2),
        (integral(diff(f(s), s, 2) ** 2, s, 0, 3), 8),
        (E(integral(s, s, 0, V)), "7/4"),
        (t.Limit((3 * s**2 + 1) / (2 * s**2 - s), s), "3/2"),
        (t.Limit((exp(s) - 1 - s) / s**2, s, "zero"), "1/2"),
        (t.Limit(s**2 * exp(-s) + t.as_term(HALF) ** s, s), 0),
        (log(t.Limit((1 - a / count) ** count, count)), -2),
        (t.Limit(t.Trace(t.Inverse(t.Identity(t.TWO) + s * P)), s), 1),
        (sqrt(8) * sqrt(HALF) + exp(log(6) - log(2)), 5),
        (log(1 + exp(a)) - log(1 + exp(-a)), 2),
        ((1 + sqrt(2)) / (sqrt(2) - 1) - 2 * sqrt(2), 3),
    ],
    ids=lambda _: "",
)
def test_model_evaluates_term(term, expected):
    assert MODEL.get_value(term) == Fraction(expected)


@pytest.mark.parametrize(
    "term",
    [1 / (a - 2), log(1 - a), sqrt(-a), t.Inverse(P), E(V, Eq(U, 5)), E(1 / U), t.Limit(s**2 / (s + 1), s)],
    ids=lambda _: "",
)
def test_model_raises_on_undefined_term(term):
    with pytest.raises(EvaluationError):
        MODEL.get_value(term)


TRUE = [
    V >= 0,
    t.independent(S1, S2, U),
    t.independent(S1, S1 * S2),
    t.SameLaw((S1, S2), (S1 * S2, S1)),
    exp(1) < Fraction(2718281828459045235361, 10**21),
    for_all(u, u.T * P * u >= 0),
    for_all(u, Eq(u.T * r, 0), where=Eq(P * u, 0)),
    for_all(u, Eq(u[1], u[2]), where=Eq(u.T * P * u, 0)),
    for_all([s, z], s**2 + z**2 + 1 > s * z + s),
    for_all(g, Sum((x[i] - g(0)) ** 2, i) >= Fraction(14, 3)),
    for_all(s, s**3 - 3 * s + 2 >= 0, where=s >= -2),
    for_all(s, Eq(t.Inverse(A.T * A + s * P) * (A.T * A + s * P) * r, r), where=s > 0),
    for_all(s, Eq(hinge + t.Lesser(s, t.ONE), s)),
    for_all([s, z], t.Abs(s + z) <= t.Abs(s) + t.Abs(z)),
    for_all(s, exists(z, (z > 0) & (z < s)), where=s > 0),
    exists(u, Eq(P * u, r)),
    t.Continuous(diff(f(s), s), s, t.ZERO, a),
    t.Continuous(step, s, t.ZERO, a, True),
    t.Continuous(step, s, t.ONE, a),
    t.Tends(s * t.Inverse(A + s * t.Identity(t.TWO)), s, "infinity", t.Identity(t.TWO)),
]
FALSE = [
    V > 0,
    t.Ne(U, 0),
    t.independent(S1, S2, S1 * S2),
    t.SameLaw((S1, S1), (S1, S2)),
    t.SameLaw((U,), (V,)),
    exp(1) < Fraction(2718281828459045235360, 10**21),
    for_all(u, u.T * A * u >= 0),
    for_all(u, u.T * P * u + u[1] >= -1000),
    for_all(u, Eq(u[1], 0), where=Eq(P * u, 0)),
    for_all(s, (s - 1000) ** 2 > 0),
    for_all(g, Sum((x[i] - g(0)) ** 2, i) > Fraction(14, 3)),
    for_all(s, s**3 - 3 * s + 2 > 0, where=s > -2),
    for_all(s, (7 * s - 100) ** 4 > 0),
    for_all(s, Eq(Indicator(s > 1000), Indicator(s >= 1000))),
    exists(u, Eq(P * u, t.Ones(t.TWO))),
    exists(s, s**2 < 0),
    t.Continuous(step, s, t.ZERO, t.ONE),
    t.Continuous(Indicator(Eq(s, 1)), s, t.ZERO, a, True),
    t.Continuous(diff(f(s), s, 2), s, t.ZERO, a),
    t.Tends(s, s, "infinity", t.ZERO),
    t.Invertible(P),
]
ONLY_SAMPLED = [
    for_all(s, exp(s) >= 1 + s),
    for_all(s, (s**2 - 2) ** 2 > 0),
    for_all(u, u[1] ** 4 + u[2] ** 4 >= 0),
    for_all(U, Var(U) >= 0),
    for_all(count, count < 100),
    Eq(sqrt(3 + 2 * sqrt(2)), 1 + sqrt(2)),
]
UNKNOWN = [
    exists(s, Eq(exp(s), 5)),
    exists(s, Eq(s**2, 2)),
    sqrt(3 + 2 * sqrt(2)) > 1 + sqrt(2),
    Eq(Indicator(Eq(sqrt(3 + 2 * sqrt(2)), 1 + sqrt(2))), 1),
    Eq(g(sqrt(3 + 2 * sqrt(2))), g(1 + sqrt(2))),
    t.Implies(for_all(count, count < 100), Eq(1, 2)),
]
TRUTHS = {Truth.TRUE: TRUE, Truth.FALSE: FALSE, Truth.LIKELY: ONLY_SAMPLED, Truth.UNKNOWN: UNKNOWN}


@pytest.mark.parametrize(
    ("statement", "truth"),
    [(s, truth) for truth, statements in TRUTHS.items() for s in statements],
    ids=lambda _: "",
)
def test_model_decides_statement(statement, truth):
    assert MODEL.get_truth(statement) is truth, statement


def generate_positive_number(rng, depth):
    """Return a random positive term of nesting `depth`, and its value as an mpmath number."""
    if depth == 0:
        numer, denom = rng.randint(1, 12), rng.randint(1, 4)
        return t.as_term(Fraction(numer, denom)), mpmath.mpf(numer) / denom
    (p, x), (q, y) = (
        generate_positive_number(rng, depth - 1),
        generate_positive_number(rng, rng.randrange(depth)),
    )
    options = [
        (p + q, x + y),
        (p * q, x * y),
        (p / q, x / y),
        (sqrt(p), mpmath.sqrt(x)),
        (log(1 + p), mpmath.log(1 + x)),
        (exp(log(p) - q / 4), x * mpmath.exp(-y / 4)),
        (p ** Fraction(-2, 3), x ** (mpmath.mpf(-2) / 3)),
    ]
    return rng.choice(options)


def test_enclosure_contains_reference_value():
    rng = random.Random(0)
    with mpmath.workdps(150):
        for _ in range(200):
            term, expected = generate_positive_number(rng, 3)
            ratios = [bound.as_integer_ratio() for bound in get_enclosure(MODEL.get_value(term))]
            low, high = (mpmath.mpf(int(numer)) / int(denom) for numer, denom in ratios)
            tolerance = expected * mpmath.mpf(10) ** -140
            assert low - tolerance <= expected <= high + tolerance and high - low < 1e-50 * expected, term


def test_find_model_completes_and_verifies_example():
    mean_is_a = Eq(Sum(x[i], i), n * a)
    model = find_model([mean_is_a], Example({x: [1, 2, 6]}))
    assert describe_model(model).text == "n = 3, x = (1, 2, 6), a = 3"
    assert find_model([mean_is_a], Example({x: [1, 2, 6], a: 4})) is None
    assert find_model([Eq(a, 1)], Example({a: 4})) is None
    assert find_model([for_all(s, Eq(f(s), s))], Example({f: {1000: 0}})) is None


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({a: first(0, 1)}, "a is fixed"),
        ({x: 3}, "x takes 1 inputs"),
        ({A: [[1, 2], [3]]}, "rows of A"),
        ({A: [[1, 2]]}, "A is 2 × 2, not 1 × 2"),
        ({a: s, s: a}, "in terms of itself"),
    ],
)
def test_find_model_rejects_invalid_example(values, message):
    with pytest.raises(ExampleError, match=message):
        find_model([Eq(t.Trace(A), a)], Example(values))
