"""`check_claim` on SymPy relations and on terms."""

import pytest
import sympy as sp
from sympy.stats import Expectation, Normal, Variance
from sympy.stats.rv import RandomSymbol

from derivations import knn
from derivations.language import Eq, check_claim, real
from derivations.logic.terms import IllFormedError

x, y, s = sp.Symbol("x"), sp.Symbol("y"), sp.Symbol("s", positive=True)
n, k = sp.Symbol("n", integer=True, positive=True), sp.Symbol("k")
eps, normal, a = RandomSymbol("epsilon"), Normal("Z", 0, 1), sp.IndexedBase("a", positive=True)
centred = sp.Eq(Expectation(eps), 0)


@pytest.mark.parametrize(
    ("claim", "given", "verdict"),
    [
        (sp.Eq((x + y) ** 2, x**2 + 2 * x * y + y**2), [], "proved"),
        (sp.Eq((x + y) ** 2, x**2 + y**2), [], "refuted"),
        (sp.Eq(Expectation(eps**2), Variance(eps)), [centred], "proved"),
        (sp.Eq(Expectation(eps**2), Variance(eps)), [], "refuted"),
        (sp.Eq(Expectation(eps**2), Variance(eps**2)), [centred], "refuted"),
        (sp.Ge(x**2 * s, 0, evaluate=False), [], "proved"),
        (sp.Ge(x**2 * y, 0), [], "refuted"),
        (sp.Ge(sp.Sum(a[k], (k, 1, n)), 0, evaluate=False), [], "proved"),
        (sp.Eq(Variance(2 * normal), 4 * Variance(normal)), [], "proved"),
        (sp.Eq(Variance(normal), 1), [], "unread"),
        (sp.Eq(x, 5), [x > 1, x < 0], "unread"),
        (sp.exp(x) >= 1 + x + x**2 / 2 + x**3 / 6, [], "tested"),
        (knn.knn_variance.statement, knn.knn_variance.hypotheses, "proved"),
    ],
    ids=str,
)
def test_check_claim_gives_verdict(claim, given, verdict):
    result = check_claim(claim, given)
    assert result.verdict == verdict
    assert bool(result) == (verdict == "proved")
    assert (result.counterexample is not None) == (verdict == "refuted")


def test_result_shows_conditions_setting_and_counterexample():
    result = check_claim(sp.Eq(Variance(eps / x), Variance(eps) / x))
    assert result.counterexample.text in repr(result)
    assert "provided x ≠ 0" in repr(result)
    assert r"Here $\epsilon$ is random." in result._repr_markdown_()


@pytest.mark.parametrize(
    ("claim", "given", "message"),
    [
        (x + 1, [], "a statement is needed"),
        (x == y, [], "write Eq"),
        ("x = x", [], "a statement is needed"),
        (x > 0, x > 1, "given must be a list"),
        (Eq(real("x", random=True), x), [], "two different symbols"),
    ],
    ids=str,
)
def test_check_claim_rejects_invalid_input(claim, given, message):
    with pytest.raises(IllFormedError, match=message):
        check_claim(claim, given)
