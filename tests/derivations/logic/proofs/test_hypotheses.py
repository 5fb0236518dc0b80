"""The kinds of hypotheses, and the names of symbols."""

import pytest

from derivations.language import (
    E,
    Eq,
    Invertible,
    Ne,
    Var,
    definition,
    family,
    for_all,
    function,
    index,
    label,
    log,
    matrix,
    real,
    regularity,
    size,
    theorem,
)
from derivations.logic.evidence import evidence
from derivations.logic.terms import IllFormedError

n, x, y, Y = size("n"), real("x"), real("y"), real("Y", random=True)
i, j, a, f, A = index("i", n), index("j", n), family("a"), function("f"), matrix("A", n, n)


def get_kinds(*given):
    derivation = theorem("kinds", given=given, shows=Eq(log(x + y), log(y + x)))(lambda proof: None)
    return [hypothesis.kind for hypothesis in derivation.hypotheses]


@pytest.mark.parametrize(
    "claim",
    [
        Eq(y, x**2),
        Eq(x, Var(Y)),
        for_all(i, Eq(a[i], i * x)),
        for_all([i, j], Eq(A[i, j], a[i] * a[j])),
        for_all(x, Eq(f(x), log(x)), where=x > 0),
        Eq(f(Y), E(real("Z", random=True), given=Y)),
    ],
    ids=repr,
)
def test_definition_of_new_name_keeps_kind(claim):
    assert get_kinds(definition("name", claim)) == ["definition"]


@pytest.mark.parametrize(
    "claim",
    [
        Eq(x**2, x),
        Eq(x, x + 1),
        x >= 0,
        Eq(E(Y), 0),
        Eq(x, Y),
        Eq(n, x),
        Eq(label("c", n), x),
        Eq(A[n + 1, 1], x),
        for_all(i, Eq(x, a[i])),
        for_all([i, j], Eq(a[i], A[i, j])),
    ],
    ids=repr,
)
def test_definition_that_constrains_becomes_assumption(claim):
    assert get_kinds(definition("name", claim)) == ["assumption"]


@pytest.mark.parametrize("second", [Eq(y, 2), Eq(x, y + 1)], ids=repr)
def test_repeated_or_circular_definition_becomes_assumption(second):
    assert get_kinds(definition("first", Eq(y, x)), definition("second", second))[1] == "assumption"


@pytest.mark.parametrize(
    ("claim", "kind"),
    [
        *[(claim, "regularity") for claim in (x > 0, Ne(x, 1), x + y > 0, Invertible(A))],
        (for_all(i, (a[i] > 0) & (a[i] < 1)), "regularity"),
        *[(claim, "assumption") for claim in (Eq(E(Y), 0), x * y > 3, (x > 0) & Eq(x, y))],
    ],
    ids=repr,
)
def test_regularity_needs_recognised_form(claim, kind):
    assert get_kinds(regularity("name", claim)) == [kind]


def test_reclassified_hypothesis_still_proves_and_gets_witness():
    @theorem("hidden", given=[regularity("centred", Eq(E(Y), 0))], shows=Eq(Var(Y), E(Y**2)))
    def hidden(proof):
        proof.have(Eq(Var(Y), E(Y**2)), "The mean is 0.")

    assert evidence(hidden).witnesses["centred"] is not None


@pytest.mark.parametrize(
    ("first", "second"),
    [(real(r"\epsilon"), real(r"\varepsilon")), (real("x_0"), real("x_{0}")), (Y, real("Y"))],
)
def test_theorem_rejects_symbols_with_one_printed_name(first, second):
    with pytest.raises(IllFormedError, match="two different symbols"):
        theorem("clash", shows=Eq(first, second))
