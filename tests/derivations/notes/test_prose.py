"""Hypotheses that the prose states, and the verdicts of documents without an `assume` comment."""

import pytest

from derivations.notes import check

SUM_RULE = "Var(X + Y) = Var(X) + Var(Y)"


def check_last_step(prose, formula):
    return check(f"{prose}\n\n$$ {formula} $$").steps[-1]


@pytest.mark.parametrize(
    ("sentence", "formula"),
    [
        ("Let $X$ and $Y$ be independent.", SUM_RULE),
        ("Suppose that $X$ is uncorrelated with $Y$.", SUM_RULE),
        ("Assume that $E[U] = 0$.", "Var(U) = E[U^2]"),
        (r"Let $Z \sim N(\mu, \sigma^2)$.", r"E[Z^2] = \mu^2 + \sigma^2"),
        (r"The noise $\epsilon$ has mean zero and variance $\tau^2$.", r"E[\epsilon^2] = \tau^2"),
        (
            r"Let $W_1, \dots, W_m$ be i.i.d. with variance $v$.",
            r"Var(\sum_{i=1}^m W_i) = m v",
        ),
        ("Define $q = 1 - p$.", "p + q = 1"),
    ],
)
def test_proof_cites_sentence_and_line(sentence, formula):
    step = check_last_step(f"# Title\n\nWe start here.\n{sentence} Nothing else matters.", formula)
    assert step.verdict == "proved"
    assert {(item.sentence, item.location.line) for item in step.hypotheses} == {(sentence, 4)}


def test_citation_ends_before_next_paragraph():
    step = check_last_step("Assume that $E[U] = 0$.", "Var(U) = E[U^2]")
    assert [item.sentence for item in step.hypotheses] == ["Assume that $E[U] = 0$."]


def test_displayed_definition_is_cited_on_its_line():
    report = check("Define\n\n$$ u = a + b $$\n\n$$ v = a - b $$\n\n$$ u v = a^2 - b^2 $$")
    assert [step.verdict for step in report.steps] == ["given", "given", "proved"]
    assert sorted(item.location.line for item in report.steps[-1].hypotheses) == [3, 5]


@pytest.mark.parametrize(
    "prose",
    [
        "",
        "Here $X$ and $Y$ are not independent.",
        "Are $X$ and $Y$ independent?",
        "If $X$ and $Y$ are independent, the sum is easy. In general it is harder.",
        "Let $X$ and $Y$ be conditionally independent.",
        "## Question 1\n\nLet $X$ and $Y$ be independent.\n\n## Question 2",
    ],
)
def test_unasserted_hypothesis_is_not_used(prose):
    assert check_last_step(prose, SUM_RULE).verdict not in ("proved", "given")


def test_missing_assumption_is_conditional_without_comment_and_needs_with_one():
    bare, commented = check(SUM_RULE), check(f"<!-- assume\nrandom: X, Y\n-->\n$$ {SUM_RULE} $$")
    assert (bare.steps[0].verdict, bare.status) == ("conditional", 3)
    assert (commented.steps[0].verdict, commented.status) == ("needs", 1)
    assert [need.line for need in bare.steps[0].needs] == ["Cov(X, Y) = 0"]


@pytest.mark.parametrize(
    ("prose", "formula", "verdict"),
    [
        ("Let $c$ be a constant.", "Var(cX) = c^2 Var(X)", "proved"),
        ("Let $c$ be a constant.", "Var(cX) = c Var(X)", "refuted"),
        ("Let $A$ be an $n \\times n$ symmetric matrix.", "(A A)^T = A A", "proved"),
        ("We expand.", "(u - v)^2 = u^2 - v^2", "refuted"),
        ("By the result of last week,", "3 u + v^2 = 7 w", "unread"),
        ("Numerically,", "2/3 = 0.667", "proved"),
        ("Numerically,", "2/3 = 0.766", "refuted"),
        ("We rearrange.", r"2 \Gamma(z) - \Gamma(z) = \Gamma(z)", "proved"),
        ("We recall a fact.", r"\zeta(z + 1) = z \zeta(z)", "unread"),
    ],
)
def test_verdict_without_comment(prose, formula, verdict):
    assert check_last_step(prose, formula).verdict == verdict


@pytest.mark.parametrize(("last_row", "verdict"), [("t = 4", "proved"), ("t = -4", "refuted")])
def test_solved_rows_follow_from_one_another(last_row, verdict):
    report = check(rf"We solve $$ 3t - 5 = 7 \\ 3t = 12 \\ {last_row} $$")
    assert [step.verdict for step in report.steps] == ["given", "proved", verdict]


def test_wrong_second_row_is_not_given():
    report = check(r"Solve $$ 2t + 4 = 10 \\ 2t = 14 \\ t = 7 $$")
    assert report.steps[1].verdict == "refuted"


@pytest.mark.parametrize("sign", [r"\ne", r"\to", r"\propto", r"\sim", r"\ll"])
def test_every_displayed_relation_gets_verdict(sign):
    assert len(check(f"$$ u + u = 2u {sign} v + w $$").steps) == 2


def test_formula_numbers_above_nine_are_not_split():
    names = ", ".join(f"${letter} + 1$" for letter in "abcdefghij")
    text = f"We use {names}. Here $U$ is random and $c$ is a constant, see #1.\n\n$$ E[cU] = c E[U] $$"
    assert [step.verdict for step in check(text).steps] == ["proved"]


@pytest.mark.parametrize(("conclusion", "verdict"), [("Then, we have", "given"), ("We have", "unread")])
def test_display_before_conclusion_of_theorem_is_its_setting(conclusion, verdict):
    setting = "**Theorem:** Let there be a count with rate $r$:\n\n$$ X \\sim \\mathrm{Poiss}(r) . $$"
    report = check(f"{setting}\n\n{conclusion}\n\n$$ E[X] = r . $$\n\n**Proof:** Clear.")
    assert report.steps[0].verdict == verdict


def test_ill_shaped_definition_leaves_step_conditional():
    definition = "Let $A$ be an $n \\times p$ matrix and $H = A + A^T$."
    step = check_last_step(definition, "(H B)^T = B^T H^T")
    assert step.verdict == "conditional" and "shapes of its defined names" in step.message
    assert check_last_step(definition, "H B = B H").verdict == "unread"


def test_stationarity_equation_is_not_accused():
    second = r"$$ g''(x) = \frac{d^2 g(x)}{dx^2} = (4 (x - a)^2 - 2) e^{-(x - a)^2} $$"
    root = r"We find the root of the first derivative: $$ g'(x) = 0 = -2 (x - a) e^{-(x - a)^2} $$"
    report = check(f"Let $g(x) = e^{{-(x - a)^2}}$.\n\n{second}\n\n{root}")
    assert {step.verdict for step in report.steps} <= {"proved", "given", "unread"}
