"""Marking against an exercise: an answer adds no premise, and a goal is reached only by work."""

import pytest

from derivations.notes import check

EXERCISE = "random: U\nE[U] = m\nVar(U) = v\ngoal: E[(U - 1)^2] = v + (m - 1)^2"
LEFT, MIDDLE, RIGHT = "E[(U - 1)^2]", "Var(U) + (E[U] - 1)^2", "v + (m - 1)^2"


def get_goal_status(answer, exercise=EXERCISE):
    [goal] = check(answer, exercise).files[0].goals
    return goal.status


@pytest.mark.parametrize(
    "answer",
    [
        f"$$ {LEFT} = {MIDDLE} = {RIGHT} $$",
        f"$$ {RIGHT} = {MIDDLE} = {LEFT} $$",
        f"$$ {LEFT} = {MIDDLE} $$\n\nWe substitute the moments.\n\n$$ = {RIGHT} $$",
        rf"$$ {LEFT} = {MIDDLE} \Rightarrow {LEFT} = {RIGHT} $$",
    ],
)
def test_goal_is_reached_by_work(answer):
    assert get_goal_status(answer) == "reached"


@pytest.mark.parametrize(
    "answer",
    [
        f"$$ {LEFT} = {RIGHT} $$",
        f"$$ {RIGHT} = {LEFT} $$",
        f"$$ {LEFT} = {LEFT} = {RIGHT} $$",
        f"$$ {LEFT} = (m - 1)^2 + v = {RIGHT} $$",
        f"$$ {LEFT} = {RIGHT} $$\n\nTherefore\n\n$$ {LEFT} = {RIGHT} $$",
        f"Assume that $$ {LEFT} = {RIGHT} $$",
        rf"$$ {LEFT} = {RIGHT} \Rightarrow 2 {LEFT} = 2v + 2(m - 1)^2 $$",
        f"$$ {LEFT} = v - (m - 1)^2 = {RIGHT} $$",
    ],
)
def test_goal_is_not_reached_by_restatement_or_wrong_links(answer):
    assert get_goal_status(answer) == "not reached" and check(answer, EXERCISE).status == 1


def test_goal_is_not_reached_under_extra_side_condition():
    assert get_goal_status(rf"$$ {LEFT} = \frac{{m ({MIDDLE})}}{{m}} = {RIGHT} $$") == "unconfirmed"


@pytest.mark.parametrize("premise", ["Assume that $m = 0$.", "Let $$ m = 0. $$", "Let $U$ be a constant."])
def test_answer_adds_no_premise(premise):
    report = check(f"{premise}\n\n$$ E[U^2] = v + 2 m^2 - m $$\n\n$$ v = v m $$", EXERCISE)
    assert {step.verdict for step in report.steps}.isdisjoint({"proved", "given"}) and report.status == 1


def test_answer_may_define_new_name():
    report = check(r"$$ D := U - 1 \\ E[D] = m - 1 $$", EXERCISE)
    assert [step.verdict for step in report.steps] == ["given", "proved"]


def test_false_claim_is_not_given_when_stated_twice():
    claim = "$$ (a + b)^2 = a^2 + b^2 $$"
    report = check(f"**Theorem.** We have {claim}\n\n**Proof.** Expanding gives {claim}")
    assert report.status == 1 and "given" not in [step.verdict for step in report.steps]


def test_standard_name_is_judged_against_standard_meaning():
    exercise = "index: i = 1..n\nfixed: x_i"
    assert check(r"$$ \bar x = \frac{1}{n - 1} \sum_i x_i $$", exercise).steps[0].verdict != "given"
