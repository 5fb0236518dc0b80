"""Edge cases of the normal form, and inputs on which SymPy is unsound."""

from fractions import Fraction

import pytest

from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.models import refute
from derivations.logic.search import NotProvedError, prove
from derivations.logic.search.prover import Prover
from derivations.logic.terms import (
    Abs,
    Cov,
    E,
    Eq,
    ForAll,
    Indicator,
    Inverse,
    Limit,
    Ne,
    Sum,
    Var,
    diff,
    integral,
    log,
    sqrt,
)
from tests.derivations.kernel.term_generator import (
    A,
    B,
    U,
    V,
    W,
    X,
    a,
    e,
    f,
    i,
    j,
    k,
    label,
    m,
    n,
    p,
    s,
    v,
    w,
    x,
    y,
)

five, twenty = t.index("i", 5), t.index("i", 20)
from_zero = t.Symbol("z", False, t.Range(0, m))
wide = t.matrix("W", 2, 3)
symmetric = [Eq(A.T, A), Eq(B.T, B)]


def derive_equation(left, right):
    return kernel.restate(kernel.derive_reflexivity(t.ZERO), Eq(left, right))


# Inputs on which SymPy is unsound


def test_cancellation_assumes_nonzero_denominator():
    assert prove(Eq(x / x, 1)).assumptions == {Ne(x, 0)}


def test_limit_requires_nonzero_leading_coefficient():
    limit = Limit(1 / (1 + s * x), s)
    with pytest.raises(NotProvedError):
        prove(Eq(limit, 0), [x >= 0])
    assert refute(Eq(limit, 0), [Eq(x, 0)]).counterexample.left is t.ONE
    assert prove(Eq(limit, 0), [x > 0]).assumptions == {x > 0}


def test_substitution_avoids_index_capture():
    substituted = t.substitute(Sum(a[i] * a[j], i), {j: i})
    assert not derive_equation(substituted, a[i] * Sum(a[j], j)).assumptions
    with pytest.raises(kernel.RuleApplicationError):
        derive_equation(substituted, Sum(a[i] ** 2, i))


def test_substitution_renames_index_with_same_name():
    assert t.substitute(Sum(a[i] * x, i), {x: a[five]}).var.name != five.name


def test_instantiate_avoids_capture_when_sizes_change():
    count = derive_equation(Sum(a[i], t.index("i", p)), p * a[i])
    longer = kernel.instantiate(count, {n: n + p, p: n + p, i: i}).claim
    assert not derive_equation(longer.left, (n + p) * a[i]).assumptions
    assert longer.right is (n + p) * a[i]


@pytest.mark.parametrize("index", [five, twenty, i])
def test_delta_without_integer_solution_is_not_one(index):
    with pytest.raises(NotProvedError):
        prove(Eq(Sum(Indicator(Eq(2 * index, 3)), index), 1))


def test_delta_without_integer_solution_is_zero():
    assert not derive_equation(Sum(Indicator(Eq(2 * five, 3)), five), 0).assumptions


def test_nested_expectation_is_constant():
    assert not derive_equation(E(U * E(U)), E(U) ** 2).assumptions


def test_inverse_assumes_invertibility():
    gram = wide.T * wide
    assert prove(Eq(Inverse(gram) * gram, t.Identity(t.as_term(3)))).assumptions == {t.Invertible(gram)}
    with pytest.raises(NotProvedError):
        prove(t.Invertible(gram))


FALSE_CLAIMS = {
    "a mean within a mean": (Eq(E(U * E(U)), U * E(U)), []),
    "the variance of a member of a family": (Eq(Var(e[i]), 0), []),
    "a product of symmetric matrices": (Eq((A * B).T, A * B), symmetric),
    # Powers and roots
    "the root of a square": (Eq(sqrt(x**2), x), []),
    "a power of a power": (Eq((x**2) ** Fraction(3, 2), x**3), []),
    "0 to the 0": (Eq(0**m, 0), []),
    "a product of sizes as an exponent": (Eq(Sum(a[i] ** (n * n), i), Sum(Abs(a[i]) ** (n * n), i)), []),
    "the same under a mean": (Eq(E(U ** (n * (n * p))), E(Abs(U) ** (n * (n * p)))), []),
    # Ranges
    "a size that may be 0": (m > 0, []),
    "a range that starts at 0": (Eq(Sum(1, from_zero), m), []),
    "a delta past the end": (Eq(Sum(a[i] * Indicator(Eq(i, j + 1)), i), a[j + 1]), []),
    "a delta in another range": (Eq(Sum(a[i] * Indicator(Eq(i, k)), i), a[k]), []),
    "a delta at a real number": (Eq(Sum(Indicator(Eq(i, x)), i), 1), []),
    "a sum that may be empty": (Sum(1, i, where=i < j) > 0, []),
    "a second member": (Eq(Sum(a[i] * Indicator(Eq(i, 2)), i), a[2]), []),
    "an entry past the end": (Eq(t.Ones(n)[i + 1], 1), []),
    "an index bound twice": (Eq(Sum(Sum(a[i], i), i), Sum(a[i], i)), []),
    # Probability
    "a random index under a mean": (Eq(Sum(Indicator(Eq(label, i)) * E(e[i]), i), E(e[label])), []),
    "a random point under a mean": (Eq(diff(E(s**2), s, at=U), 2 * E(U)), []),
    "given only its square": (Eq(E(U * V, V**2), V * E(U, V**2)), []),
    "given one member": (Eq(E(Sum(e[j], j), e[i]), Sum(e[j], j)), []),
    "given an event": (Eq(E(U, U > 0), U), []),
    "uncorrelated squares": (Eq(Cov(U**2, V**2), 0), [Eq(Cov(U, V), 0)]),
    "independent in pairs": (
        Eq(E(U * V * W), E(U) * E(V) * E(W)),
        [t.independent(U, V), t.independent(U, W), t.independent(V, W), Eq(W, U * V)],
    ),
    "one member with itself": (Eq(Cov(e[i], e[j]), 0), [t.iid(e[i], i)]),
    "a product that is surely 0": (Eq(U, 0), [Eq(U * V, 0), E(V**2) > 0]),
    # Matrices
    "a row and a column": (Eq(v * v.T, v.T * v * t.Identity(n)), []),
    "a trace in another order": (Eq(t.Trace(A * B * A.T * A), t.Trace(B * A * A.T * A)), []),
    "the inverse of a product": (Eq(Inverse(A * B), Inverse(A) * Inverse(B)), []),
    "a matrix that may have a kernel": (Eq(w, 0), [Eq(X * w, 0)]),
    # Calculus
    "a corner": (Eq(diff(Abs(x), x, at=0), 0), []),
    "the corner of a norm": (Eq(diff(t.Norm(x * v), x, at=0), 0), []),
    "the product rule at a jump": (Eq(diff(x * Indicator(x > 0), x, at=0), 0), []),
    "a derivative of order 0": (Eq(diff(y, x, m), 0), []),
    "a limit of ever more terms": (Eq(Limit(Sum(1 / n, i), n), 0), []),
}
NOT_REFUTABLE = {
    "a corner",
    "the corner of a norm",
    "the product rule at a jump",
    "a limit of ever more terms",
}


@pytest.mark.parametrize("name", FALSE_CLAIMS)
def test_false_claim_is_refuted_and_not_proved(name):
    claim, hypotheses = FALSE_CLAIMS[name]
    with pytest.raises(NotProvedError):
        prove(claim, hypotheses, row_budget=200)
    assert name in NOT_REFUTABLE or refute(claim, hypotheses).counterexample is not None


@pytest.mark.parametrize("result", [kernel.assume(x > 0), kernel.derive_reflexivity(x)])
def test_prove_rejects_result_of_faulty_search(result, monkeypatch):
    monkeypatch.setattr(Prover, "prove", lambda *_: result)
    with pytest.raises(NotProvedError):
        prove(x > 0)


# Conditions

F_IS_DIFFERENTIABLE = t.Tends((f(x + t.real("h")) - f(x)) / t.real("h"), t.real("h"), "zero", diff(f(x), x))
IDENTITIES = [
    (0 * (1 / x), 0, {Ne(x, 0)}),
    (x**0, 1, set()),
    (sqrt(x) ** 2, Abs(x), {x >= 0}),
    (log(x * y), log(x) + log(y), {x * y > 0, x > 0, y > 0}),
    (x**y * x**s, x ** (y + s), {x > 0}),
    (Sum(a[i] / a[i], i), n, {ForAll(i, Ne(a[i], 0))}),
    (E(1, U > 0), 1, {t.Pr(U > 0) > 0}),
    (Inverse(x) * x, 1, {Ne(x, 0)}),
    (diff(sqrt(x) ** 2 - Abs(x), x, at=y), 0, {y > 0}),
    (diff(y * f(x) + x, x), y * diff(f(x), x) + 1, set()),
    (diff(x * f(x), x), f(x) + x * diff(f(x), x), {F_IS_DIFFERENTIABLE}),
    (diff(log(f(x)), x), diff(f(x), x) / f(x), {F_IS_DIFFERENTIABLE, f(x) > 0, Ne(f(x), 0)}),
    (integral(s / s, s, x, y), y - x, {ForAll(s, t.Implies((s - x) * (y - s) >= 0, Ne(s, 0)))}),
    (integral(f(s) / f(s), s, 0, U), U, {ForAll(s, Ne(f(s), 0))}),
]


@pytest.mark.parametrize(("left", "right", "expected"), IDENTITIES)
def test_identity_assumes_exactly_its_conditions(left, right, expected):
    assert derive_equation(left, right).assumptions == expected


def test_product_rule_condition_fails_for_discontinuous_function():
    """If x f(x) is always 0, its slope f(0) at 0 would be too. For the indicator of 0, a condition fails."""
    slope = derive_equation(diff(x * f(x), x, at=0), f(0))
    spike = kernel.instantiate(slope, {f: t.Lambda((s,), Indicator(Eq(s, 0)))})
    (condition,) = spike.assumptions
    assert not prove(Eq(condition.body, -1 / condition.var), [condition.var > 0]).cites


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (diff(x * Indicator(Eq(x, 0)) / Indicator(Eq(x, 0)), x, at=0), 1),
        (diff(x * f(x), x, 2), 2 * diff(f(x), x) + x * diff(f(x), x, 2)),
        (diff(x * diff(f(s), s, 0, at=x), x), f(x) + x * diff(f(x), x)),
        (diff(diff(x * f(s), s, 0, at=x), x, at=0), f(0)),
        (diff(diff(f(s) / x, s, 0, at=x) + x, x, at=1), diff(f(x), x, at=1) - f(1) + 1),
        (diff(x * Limit(1 / (1 + s * x**2), s), x, at=0), Limit(1 / (1 + s * 0**2), s)),
        (diff(x * E(U, x * U), x, at=0), E(U)),
        (diff(x * v[x], x, at=1), v[1] + diff(v[x], x, at=1)),
        (diff(x * diff(Abs(s), s, at=-x), x, at=0), diff(Abs(s), s, at=0)),
    ],
)
def test_derivative_rejects_possibly_discontinuous_function(left, right):
    with pytest.raises(kernel.RuleApplicationError):
        derive_equation(left, right)


@pytest.mark.parametrize("mean", [E, Var, lambda body: E(body, V), lambda body: E(Sum(body, j))])
def test_derivative_of_moment_rejects_random_condition(mean):
    """For an exponential U, the ramp is positive at x = 0, but elsewhere only with probability exp(−x²)."""
    ramp = t.Maximum((five - 1) * (U - x**2), five)
    with pytest.raises(kernel.RuleApplicationError, match="neighbourhood"):
        derive_equation(diff(mean(ramp / ramp), x, 2, at=0), 0)


def test_derivative_of_moment_accepts_fixed_or_constant_condition():
    assert derive_equation(diff(E(U / V * log(x)), x), E(U / V) / x).assumptions == {
        Ne(V, 0),
        x > 0,
        Ne(x, 0),
    }


@pytest.mark.parametrize("collect", [frozenset, iter, lambda parts: dict(enumerate(parts)).values()])
def test_node_rejects_non_tuple_collection(collect):
    """A sum that seemed fixed would equal its own mean."""
    with pytest.raises(t.IllFormedError, match="tuple"):
        t.Add(collect([U, V]))


def test_as_term_accepts_bool_and_rejects_float():
    assert t.as_term(True) is t.Number(Fraction(2, 2)) is t.ONE
    assert type(t.ONE.value) is int
    with pytest.raises(t.IllFormedError):
        x + 0.1


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: t.for_all([i, j], Eq(a[i], a[j]), where=i != j), "write Eq"),
        (lambda: Indicator(i == j), "write Eq"),
        (lambda: t.Implies(x, y > 0), "a statement is needed"),
        (lambda: ForAll(a[i], a[i] > 0), "a symbol is needed"),
        (lambda: t.Exp(x > 0), "not a term"),
        (lambda: Limit(x, x, "oo"), "'infinity' or 'zero'"),
    ],
)
def test_node_rejects_field_of_wrong_type(build, message):
    with pytest.raises(t.IllFormedError, match=message):
        build()


def test_node_converts_python_number():
    assert t.Greater(x, 0) is t.Greater(x, t.ZERO)
    assert t.Add((x, 1)) is x + 1


@pytest.mark.parametrize("term", [(x + y + s + U) ** 500, t.as_term(10) ** 10**10, Sum(e[i], i) ** 30])
def test_normal_form_rejects_huge_expansion(term):
    with pytest.raises(kernel.RuleApplicationError, match="too"):
        derive_equation(E(term), 0)
