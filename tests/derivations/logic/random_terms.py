"""Seeded random terms and statements, with every kind of node."""

import random
from fractions import Fraction

from hypothesis import strategies as st

from derivations.logic import terms as t

n, p = t.size("n"), t.size("p")
i, j, k = t.index("i", n), t.index("j", n), t.index("k", p)
s, lam = t.real("s"), t.real(r"\lambda")
REALS = [s, lam, *map(t.real, ["a", "d", "e", "E", "T", "x_0", "b'", r"\mathrm{RSS}", "w^{(m)}", r"\bar y"])]
RANDOM = [t.real(name, random=True) for name in ["Y", r"\varepsilon_0", r"\hat g(x_0)"]]
x, w, members = (
    t.family("x"),
    t.family(r"\hat\beta_1", indices=2),
    t.Symbol("N", False, t.Range(0, t.ONE), indices=1),
)
f, h = t.function(r"\hat f", random=True), t.function("h", indices=1, arguments=2)
A, B, v = t.matrix("A", n, n), t.matrix(r"\Omega", n, n), t.matrix(r"\theta_\lambda", n)


def square(rng, depth):
    if depth <= 0:
        return rng.choice([A, B, t.Identity(n)])
    inner, number = (lambda: square(rng, depth - 1)), (lambda: scalar(rng, depth - 1))
    return rng.choice(
        [
            lambda: inner() * inner(),
            lambda: inner() - inner(),
            lambda: number() * inner(),
            lambda: inner().T,
            lambda: inner() ** 2,
            lambda: t.Inverse(inner()),
            lambda: t.Table(number(), (i, j)),
            lambda: t.Var(rng.choice([v, t.Ones(n), t.Table(number(), (i,))])),
        ]
    )()


def event(rng, depth):
    def relation():
        return t.Relation(scalar(rng, depth), rng.choice(["=", "!=", "<", "<=", ">", ">="]), scalar(rng, 0))

    low, middle, high = scalar(rng, 0), rng.choice([i, s, scalar(rng, depth)]), scalar(rng, 0)
    between = rng.choice([low <= middle, middle > low]) & (middle < high)
    return rng.choice([relation(), relation(), relation() & relation(), between])


def given(rng, depth):
    choices = [
        lambda: scalar(rng, depth),
        lambda: event(rng, depth),
        lambda: t.Joint((scalar(rng, depth),), rng.choice([(), (i,), (i, k)])),
    ]
    return tuple(rng.choice(choices)() for _ in range(rng.choice([0, 0, 1, 2])))


def scalar(rng, depth):
    if depth <= 0:
        numbers = [t.Number(value) for value in (0, 1, 2, -1, -3, Fraction(1, 2), Fraction(-2, 3))]
        return rng.choice([*REALS, *RANDOM, *numbers, n, i, x[i], x[0], w[i, k], v[j], A[i, j]])
    depth -= rng.choice([1, 1, 2])

    def one():
        return scalar(rng, depth)

    def several():
        return tuple(one() for _ in range(rng.choice([2, 2, 3])))

    arithmetic = [lambda: t.Add(several()), lambda: t.Mul(several()), lambda: one() - one(), lambda: -one()]
    return rng.choice(
        [
            *arithmetic * 3,
            lambda: one() / one(),
            lambda: one() ** one(),
            lambda: rng.choice([t.Exp, t.Log, t.Sqrt, t.Abs, t.Norm, t.Inverse, t.Transpose])(one()),
            lambda: rng.choice([t.Greater, t.Lesser])(one(), one()),
            lambda: t.Indicator(event(rng, depth)),
            lambda: rng.choice([x[one()], w[one(), one()], f(one()), h(one(), one(), one())]),
            lambda: t.Sum(one(), rng.choice([i, k])),
            lambda: rng.choice([t.Sum(one(), i) / n, 1 / n * t.Sum(one(), i)]),
            lambda: t.Sum(one(), i, where=rng.choice([event(rng, depth), t.Eq(members[i], 1)])),
            lambda: rng.choice([t.Product, t.Maximum])(one(), j),
            lambda: rng.choice([t.E, t.Var])(one(), given(rng, depth)),
            lambda: t.Cov(one(), one(), given(rng, depth)),
            lambda: t.Pr(event(rng, depth), given(rng, depth)),
            lambda: t.Trace(square(rng, depth)),
            lambda: t.Entry(rng.choice([square(rng, depth), v, one()]), one(), rng.choice([t.ONE, j])),
            lambda: t.diff(one() + s, s, rng.choice([1, 2, n]), at=rng.choice([s, one()])),
            lambda: t.diff(f(s), s, rng.choice([1, 2, 4, n])),
            lambda: t.integral(one(), s, one(), one()),
            lambda: t.Limit(one(), lam, rng.choice(["infinity", "zero"])),
        ]
    )()


def statement(rng, depth):
    if depth <= 0:
        return event(rng, 1)

    def inner():
        return statement(rng, depth - 1)

    def one():
        return scalar(rng, 2)

    return rng.choice(
        [
            lambda: t.And((inner(), inner())),
            lambda: t.Implies(inner(), inner()),
            lambda: rng.choice([t.ForAll, t.Exists])(rng.choice([i, s, v, f, x]), inner()),
            lambda: t.for_all([i, j], inner(), where=rng.choice([t.Ne(i, j), j < i, i > 1, event(rng, 0)])),
            lambda: t.for_all(i, inner(), where=rng.choice([t.Ne(i, j), i > 1, i > -1, i <= Fraction(5, 2)])),
            lambda: t.independent(one(), t.Each(one(), i), t.Each(t.Joint((one(), one())), k)),
            lambda: t.iid(one(), i).parts[0],
            lambda: rng.choice([t.SameLaw((one(),), (one(),)), t.SameLaw((one(), v), (one(), v))]),
            lambda: t.Invertible(square(rng, 2)),
            lambda: t.Continuous(one(), s, one(), one(), rng.random() < 0.5),
            lambda: t.Tends(one(), lam, rng.choice(["infinity", "zero"]), one()),
        ]
    )()


seeded_generators = st.integers().map(random.Random)
scalars = st.builds(scalar, seeded_generators, st.integers(1, 3))
nodes = scalars | st.builds(statement, seeded_generators, st.integers(1, 3))
