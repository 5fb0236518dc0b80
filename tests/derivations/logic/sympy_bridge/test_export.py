from functools import partial

import numpy as np
import pytest
import sympy

from derivations.logic import sympy_bridge
from derivations.logic import terms as t
from derivations.logic.sympy_bridge.export import get_sides
from derivations.logic.sympy_bridge.names import to_identifier

to_sympy = partial(sympy_bridge.to_sympy, plain=True)

n, p, K = t.size("n"), t.size("p"), t.size("K")
i, j = t.index("i", n), t.index("j", n)
sigma, x = t.real(r"\sigma"), t.real("x")
a, f = t.family("a"), t.function("f")
X, y, rows = t.matrix("X", n, p), t.matrix("y", n), t.matrix("r", p, indices=1)
eps = t.matrix(r"\varepsilon", n, random=True)

DESIGN, RESPONSE = np.array([[1.0, 0], [1, 1], [1, 3]]), np.array([[1.0], [0], [4]])
VALUES = {
    "n": 3,
    "p": 2,
    "x": 3.0,
    "a": {1: 2.0, 2: 7.0, 3: 5.0},
    "f": lambda value: value + 1,
    "X": DESIGN,
    "y": RESPONSE,
    "r": {k + 1: row[:, None] for k, row in enumerate(DESIGN)},
    "epsilon": RESPONSE,
    "E": lambda value: 2 * value,
}
HAT = X * t.Inverse(X.T * X) * X.T


@pytest.mark.parametrize(
    ("latex", "name"),
    [
        (r"\sigma", "sigma"),
        (r"\hat f", "f_hat"),
        (r"\hat{\beta}_0", "beta_hat_0"),
        (r"\hat\theta_\lambda", "theta_hat_lam"),
        (r"\mathrm{RSS}", "RSS"),
        (r"\mathrm{RSS}_+", "RSS_plus"),
        ("n'", "n_prime"),
        (r"\theta^*", "theta_star"),
    ],
)
def test_identifier_is_derived_from_latex_name(latex, name):
    assert to_identifier(latex) == name


def test_to_sympy_accepts_user_symbols_in_subs():
    assert to_sympy(sigma**2 / K).subs({sympy.Symbol("K"): 3, "sigma": 2}) == sympy.Rational(4, 3)


@pytest.mark.parametrize(
    ("term", "value"),
    [
        (t.Sum(f(a[i]), i) / n - f(x), 17 / 3 - 4),
        (t.Sum(a[i] * a[j], i, j, where=t.Ne(i, j)), 118),
        (t.Sum(t.E(t.Sum(a[j], j, where=j > i)) ** 2, i), 24**2 + 10**2),
        (t.Prod(a[i], i, where=i > 1), 35),
        (1 - t.Maximum(a[i], i), -6),
        (t.Lesser(x, 1 - x) + t.Abs(-x) + t.log(t.exp(x)) + t.sqrt(x + 1), 6),
        (t.Indicator((x > 1) & (x < 2)), 0),
        (t.Trace(HAT), 2),
        (HAT * y, DESIGN @ np.linalg.lstsq(DESIGN, RESPONSE)[0]),
        (y.T * y * y, 17 * RESPONSE),
        (t.Norm(y - t.Ones(n)) ** 2 + y[3] + X[3, 2], 17),
        ((t.Identity(n) - HAT) * X / x + 0, np.zeros((3, 2))),
        (t.Sum(rows[i] * rows[i].T, i) * t.Ones(p), [[7], [14]]),
        (X.T * t.E(eps), [[10], [24]]),
        (t.Table(a[i] * i, (i,)), [[2], [14], [15]]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_to_sympy_lambdifies_to_expected_value(term, value):
    function = sympy.lambdify(sympy.symbols(list(VALUES)), to_sympy(term), "numpy")
    np.testing.assert_allclose(function(*VALUES.values()), value, atol=1e-12)


def test_to_sympy_does_not_cancel_inverse():
    assert to_sympy(t.Inverse(X.T * X) * (X.T * X)).has(sympy.Inverse)


def test_to_sympy_keeps_event_inside_probability():
    total = to_sympy(t.Sum(t.Pr(t.Eq(t.real("Y", random=True), i)), i)).subs("n", 2).doit()
    assert str(total) == "Pr(Indicator(Eq(Y, 1))) + Pr(Indicator(Eq(Y, 2)))"
    assert total.subs("Y", 2) == sympy.Function("Pr")(0) + sympy.Function("Pr")(1)


def test_to_sympy_keeps_colliding_names_distinct():
    assert to_sympy(t.real(r"\epsilon") - t.real(r"\varepsilon")) != 0


def test_to_sympy_evaluates_calculus_and_maximum():
    assert to_sympy(t.integral(t.diff(x**3, x, 2), x, 0, 1) + t.diff(x**2, x, at=5)).doit() == 13
    assert to_sympy(t.Maximum(i * (4 - i), i)).subs("n", 3).doit() == 4


def test_sides_unwrap_quantifiers_and_limits():
    assert get_sides(t.for_all(i, t.Eq(a[i], x), where=x > 0)) == (a[i], x)
    assert get_sides(t.Tends(1 / x, x, "infinity", t.ZERO)) == (1 / x, t.ZERO)
    assert get_sides(t.Invertible(X.T * X)) is None
