"""The axioms: general results that are cited and not derived."""

from dataclasses import dataclass
from types import MappingProxyType

from derivations.logic import terms as t
from derivations.logic.kernel.theorem import Theorem, _derive
from derivations.logic.terms import Continuous, E, Eq, Implies, for_all, integral


@dataclass(frozen=True)
class CitedFact:
    """An axiom `claim` that holds for all values of its free symbols, with its `name` and a description."""

    name: str
    description: str
    claim: t.Statement


a, b, c, s, x = map(t.real, "abcsx")
U, V, W = (t.real(name, random=True) for name in "UVW")
g, h = t.function("g"), t.function("h", arguments=3)
n = t.size("n")
A, r, u, v = t.matrix("A", n, n), t.matrix("r", n), t.matrix("u", n), t.matrix("v", n)

closed, half_open = (a <= s) & (s <= b), (a <= s) & (s < b)
zero_slope = for_all(s, Eq(t.diff(g(s), s), 0), where=half_open)
no_area = (a < b) & for_all(s, g(s) >= 0, where=closed) & Eq(integral(g(s), s, a, b), 0)

exp_above_tangent = CitedFact(
    "exp-above-tangent", "The exponential lies above its tangent at 0.", t.exp(U) >= 1 + U
)
compound_interest = CitedFact(
    "compound-interest",
    "The exponential is the limit of compound interest.",
    t.Tends((1 + x / n) ** n, n, "infinity", t.exp(x)),
)
zero_integral = CitedFact(
    "zero-integral",
    "A continuous, non-negative function with no area beneath it is zero.",
    Implies(no_area & Continuous(g(s), s, a, b), for_all(s, Eq(g(s), 0), where=closed)),
)
zero_integral_piecewise = CitedFact(
    "zero-integral-piecewise",
    "A piecewise continuous, non-negative function with no area is zero, short of the end.",
    Implies(no_area & Continuous(g(s), s, a, b, True), for_all(s, Eq(g(s), 0), where=half_open)),
)
zero_derivative = CitedFact(
    "zero-derivative",
    "A continuous function whose derivative from the right is zero is constant.",
    Implies(Continuous(g(s), s, a, b) & zero_slope, for_all(s, Eq(g(s), g(a)), where=closed)),
)
range_and_null_space = CitedFact(
    "range-and-null-space",
    "Every vector is the sum of one in the range of a symmetric matrix and one in its null space.",
    Implies(Eq(A.T, A), t.exists([v, u], Eq(r, A * v + u) & Eq(A * u, 0))),
)
cauchy_schwarz = CitedFact(
    "cauchy-schwarz",
    "A covariance is at most the product of the standard deviations in size.",
    t.Cov(U, V) ** 2 <= t.Var(U) * t.Var(V),
)
fubini = CitedFact(
    "fubini",
    "Independent variables may be averaged one after the other.",
    Implies(t.independent(U, t.Joint((V, W))) & for_all(c, E(h(c, V, W)) >= 0), E(h(U, V, W)) >= 0),
)

CITED = MappingProxyType({f.name: f for f in list(globals().values()) if isinstance(f, CitedFact)})


def cite(name: str) -> Theorem:
    """Derive the cited fact `name`, and record it in the theorem's `cites`."""
    return _derive(CITED[name].claim, cites=[name])
