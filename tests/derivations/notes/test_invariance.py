"""Reordering summands, or renaming a declared letter, never changes a verdict."""

from string import Template

from hypothesis import given, settings
from hypothesis import strategies as st

from derivations.notes import check

# The summands of each side of a true step. $X and $Y are random, and $a and $b are fixed.
IDENTITIES = [
    (["($a + $b)^2"], ["$a^2", "2 $a $b", "$b^2"]),
    (["Var($a $X + $Y)"], ["$a^2 Var($X)", "Var($Y)", "2 $a Cov($X, $Y)"]),
    (["E[($X - $a)^2]"], ["Var($X)", "(E[$X])^2", "-2 $a E[$X]", "$a^2"]),
    (["Cov($X, $Y)", "E[$X] E[$Y]", "$b"], ["E[$X $Y]", "$b"]),
    (["E[$a $X + $b]", "-$b"], ["$a E[$X]"]),
    ([r"\sum_{i=1}^n ($a + i $b)"], ["n $a", r"$b \sum_{i=1}^n i"]),
    ([r"\frac{$a + $b}{$b}", "Var($X)"], ["1", r"\frac{$a}{$b}", "E[$X^2]", "-(E[$X])^2"]),
]
DECLARATIONS = [
    "<!-- assume\nrandom: $X, $Y\nfixed: $a, $b\n-->",
    "Let $$$X$$ and $$$Y$$ be random variables, and let $$$a$$ and $$$b$$ be constants.",
]
LETTERS = [*"abcuvwyzABCUWXYZ", r"\alpha", r"\beta", r"\epsilon", r"\theta", r"\mu"]
DEFAULT_LETTERS = ["X", "Y", "a", "b"]


@st.composite
def draw_step(draw):
    """Return the sides of an identity, with at most one summand negated, doubled or dropped."""
    left, right = map(list, draw(st.sampled_from(IDENTITIES)))
    index = draw(st.integers(0, len(right) - 1))
    right[index] = draw(st.sampled_from(["{}", "-({})", "2 ({})", "0"])).format(right[index])
    return left, right


def get_verdict(declaration, sides, letters):
    formula = " = ".join(" + ".join(side).replace("+ -", "- ") for side in sides)
    names = dict(zip(DEFAULT_LETTERS, letters, strict=True))
    prose, formula = (Template(text).substitute(names) for text in (declaration, formula))
    [step] = check(f"{prose}\n\n$$ {formula} $$").steps
    return step.verdict


@settings(max_examples=settings.default.max_examples * 2)
@given(st.sampled_from(DECLARATIONS), draw_step(), st.data())
def test_verdict_is_invariant_under_reordering(declaration, sides, data):
    reordered = [data.draw(st.permutations(side)) for side in sides]
    expected = get_verdict(declaration, sides, DEFAULT_LETTERS)
    assert get_verdict(declaration, reordered, DEFAULT_LETTERS) == expected


@settings(max_examples=settings.default.max_examples * 2)
@given(st.sampled_from(DECLARATIONS), draw_step(), st.permutations(LETTERS))
def test_verdict_is_invariant_under_renaming(declaration, sides, letters):
    assert get_verdict(declaration, sides, letters[:4]) == get_verdict(declaration, sides, DEFAULT_LETTERS)
