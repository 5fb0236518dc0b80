"""Each row of steps.txt: one display, and the verdicts that it must get."""

from pathlib import Path

import pytest

from derivations.notes import check


def iter_rows():
    assume = ""
    for line in (Path(__file__).parent / "steps.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("@"):
            assume = line[1:].strip().replace(" ;; ", "\n")
        elif line and not line.startswith("#"):
            verdicts, formula = line.split(None, 1)
            yield pytest.param(assume, formula, verdicts, id=formula[:50])


def check_display(assume, formula):
    return check((f"<!-- assume\n{assume}\n-->\n" if assume else "") + f"$$ {formula} $$")


@pytest.mark.parametrize(("assume", "formula", "verdicts"), list(iter_rows()))
def test_check_gives_the_listed_verdicts(assume, formula, verdicts):
    report = check_display(assume, formula)
    found = "".join(step.verdict[0] for step in report.steps) or "-"
    assert found == verdicts or (verdicts == "T" and found in "pt"), report
    assert all(step.counterexample for step in report.steps if step.verdict in ("refuted", "needs"))
    assert all(step.code != "internal-error" for step in report.steps)


@pytest.mark.parametrize(
    ("assume", "formula", "words"),
    [
        ("random: U, V", "Var(U + V) = Var(U) + Var(V)", ["U and V are uncorrelated"]),
        ("random: U, V", "E[U^2 V^2] = E[U^2] E[V^2]", ["U and V are independent"]),
        ("random: U", "Var(U) = E[U^2]", ["U has mean zero"]),
        ("fixed: b", "Var(aX + b) = a^2 Var(X)", ["a is fixed"]),
        ("random: U, V", "E[(U + V)^2] = E[U^2] + E[V^2]", ["U and V are uncorrelated", "U has mean zero"]),
        ("random: X_i", r"\sum_{i=1}^n E[X_i^2] = n E[X_1^2]", ["the Xᵢ are identically distributed"]),
        ("matrix: A (n, n), x (n, 1), y (n, 1)", "x^T A y = y^T A x", ["A is symmetric"]),
    ],
)
def test_needs_names_what_is_missing_and_its_lines_prove_the_step(assume, formula, words):
    [step] = check_display(assume, formula).steps
    assert [need.words for need in step.needs] == words
    assert check_display("\n".join([assume, *(need.line for need in step.needs)]), formula).status == 0


@pytest.mark.parametrize(
    ("assume", "formula"),
    [
        ("random: U\nE[U] = \\mu", "Var(U) = E[U^2]"),
        ("random: U, V\nCov(U, V) = c", "Var(U + V) = Var(U) + Var(V)"),
        ("random: U, V", "E[U V^2] = U E[V^2]"),
    ],
)
def test_needs_never_overrules_a_declaration(assume, formula):
    assert [step.verdict for step in check_display(assume, formula).steps] == ["refuted"]


@pytest.mark.parametrize(
    ("formula", "hint"),
    [
        ("(a - b)^2 = a^2 + 2ab + b^2", "the second term on the right has the wrong sign"),
        (r"\sum_{i=1}^n c = c", "the right side is off by a factor n: multiply by n"),
        (
            "Var(2X) - Var(X) = 2 Var(X) - Var(X)",
            "the first term on the right is off by a factor 2: multiply by 2",
        ),
        (r"a^2 + b^2 \le 2ab", "the inequality goes the other way"),
    ],
)
def test_hint_names_the_repair(formula, hint):
    assert check(formula).steps[0].hint == hint


def test_conditions_are_listed_and_the_reading_is_shown():
    [step] = check(r"\frac{n - 1}{n - 1} E(X - c)^2 = E[(X - c)^2]").steps
    assert [condition.latex for condition in step.conditions] == [r"n - 1 \ne 0"]
    assert step.read_as.text == "((n − 1)/(n − 1)) E[(X − c)²] = E[(X − c)²]"


@pytest.mark.parametrize(
    "assume",
    ["random: X\nE[X] = 0\nE[X] = 1", "random: X\nVar(X) = -1", "positive: a\na < 0", "random: X\nfixed: X"],
)
def test_contradictory_assumptions_prove_nothing(assume):
    report = check_display(assume, "1 = 2")
    assert (report.status, report.steps) == (2, [])
    assert "contradict each other" in report.files[0].error


def test_a_mistyped_declaration_is_named_and_nothing_rests_on_it():
    fault, dependent, other = check_display("random: Y\nrandon: X", r"E[X] = X \\ E[2Y] = 2 E[Y]").steps
    assert (fault.line, fault.verdict) == (3, "unread") and "did you mean 'random'" in fault.message
    assert (dependent.verdict, other.verdict) == ("unread", "proved")


def test_an_unknown_theorem_gets_the_nearest():
    assert "bias-variance" in check_display("use: bias-varience", "1 = 1").steps[0].message


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("(x + 1)^2 = x^2 + 2x + C", "C may stand for any constant left over"),
        ("p(x + 1, y) = p(y, x + 1)", "the density p"),
    ],
)
def test_shorthand_is_named_as_the_cause(formula, cause):
    assert cause in check(formula).steps[0].message


@pytest.mark.parametrize(
    ("goal", "formula", "status"),
    [
        ("(a + b)^2 = a^2 + b^2", "(a + b)^2 := a^2 + b^2 + c - c", "not reached"),
        (r"\sum_{i=1}^n x_i = 0", r"\bar x = 0 \\ \sum_{i=1}^n x_i = 0", "not reached"),
        (r"2a \ne a + a", "2a = a + a", "not reached"),
    ],
)
def test_a_false_goal_is_not_reached(goal, formula, status):
    assert check_display(f"goal: {goal}", formula).files[0].goals[0].status == status


@pytest.mark.parametrize(
    ("theorem_id", "formula"),
    [
        ("knn-class-probability", r"\sum_{c=1}^J \hat p_c = 1"),
        ("one-neighbour-bound", r"\Pr(Y \ne Y') = 2 p (1 - p)"),
    ],
)
def test_use_keeps_the_range_of_a_label(theorem_id, formula):
    assert check_display(f"use: {theorem_id}", formula).status == 0


def test_use_refuses_a_hypothesis_about_one_index():
    assert "cannot say" in check_display("use: loocv-shortcut", "1 = 1").steps[0].message
