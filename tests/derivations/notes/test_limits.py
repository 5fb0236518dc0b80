"""Input past a limit, and nonsense, gets a clear answer for that step and leaves the others alone."""

import signal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derivations.notes import check, check_files, source
from derivations.notes.limits import StepTimeout, limit_time
from derivations.notes.parse import tokens

DOUBLING = "".join(
    rf"\newcommand{{\m{b}}}{{\m{a}\m{a}}}"
    for a, b in zip("abcdefghijklmnopqrstuvwxy", "bcdefghijklmnopqrstuvwxyz", strict=True)
)


@pytest.mark.parametrize(
    "side",
    [
        "(a+b+c+d)^{500}",
        "(a+b+c+d+u+v)^{40}",
        "10^{10^{10}}",
        "2^{2^{2^{2^{2^2}}}}",
        r"\exp(10^{100})",
        "(" * 5000 + "a" + ")" * 5000,
        "{" * 5000 + "a+1" + "}" * 5000,
        r"\hat" * 5000 + " a",
        r"\sqrt{" * 5000 + "a" + "}" * 5000,
        "E " * 1000 + "a",
        "-" * 2000 + "a",
        "a+" * 5000 + "a",
        r"\newcommand{\loop}{\loop} \loop",
        r"\def\twice#1{\twice{#1#1}} \twice{a}",
        r"\newcommand{\ma}{a}" + DOUBLING + r"\mz",
    ],
    ids=lambda side: side[:20],
)
def test_oversized_step_is_unread_and_others_are_checked(side):
    refused, other = check(f"$$ 2 c = {side} $$\n\n$$ 1 + 1 = 2 $$").steps
    assert (refused.verdict, other.verdict) == ("unread", "proved")
    assert "limit" in refused.message and "seconds" not in refused.message


def test_exponential_definitions_are_unread():
    rows = [f"a_{{{k + 1}}} = a_{{{k}}} + 2 a_{{{k}}}" for k in range(40)]
    *definitions, last = check(r" \\ ".join([*rows, "a_{40} + 0 = 3^{40} a_0"])).steps
    assert "size-limit" in [step.code for step in definitions]
    assert last.verdict == "unread" and "was not read" in last.message


def test_oversized_file_is_rejected(tmp_path):
    (tmp_path / "a.md").write_text("a" * (source.MAX_TEXT_LENGTH + 1))
    assert "limit" in check_files([tmp_path / "a.md"]).files[0].error


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="this system has no processor timer")
def test_limit_time_interrupts_infinite_loop():
    with pytest.raises(StepTimeout), limit_time(0.01):
        while True:
            pass


PIECES = [
    *tokens.SYMBOLS,
    *(
        rf"\{name}"
        for name in [*tokens.OPERATOR_COMMANDS, *tokens.FONTS, "frac", "hat", "bar", "text", "left"]
    ),
    *(
        rf"\{name}"
        for name in ["right", "underbrace", "overset", "underset", "sqrt", "def", "newcommand", "over"]
    ),
    *[r"\begin{aligned}", r"\end{aligned}", r"\begin", "$", "$$", "#1", "%", "\n", "0.5", "é", "²", "\x1b"],
    *["Var", "Cov", "Bias", "tr", r"\sum_{i=1}^n", "x_i", "f(x)", "^T", "^{-1}", r"\frac{d}{dx}"] * 2,
    *"xyXAEPIeidn012{}{}()()^_==+-" * 2,
]
token_strings = st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join)
COMMENTS = [
    "",
    "random: X, x_i",
    "matrix: A (n, n), x (n, 1)",
    "index: ",
    "iid: ",
    "matrix: ",
    "goal: ",
    "same: ",
]


@settings(max_examples=settings.default.max_examples * 16)
@given(
    st.sampled_from(COMMENTS), st.just("") | token_strings, token_strings, token_strings, st.text(max_size=5)
)
def test_random_tokens_cause_no_internal_error(comment, line, left, right, prose):
    report = check(f"<!-- assume\n{comment} {line}\n-->\n{prose}\n$$ {left} = {right} $$")
    assert "internal-error" not in [step.code for step in report.steps]


def test_oversized_step_does_not_reach_goal():
    report = check("2a = (a+b+c+d)^{500}", "goal: 2a = a + a")
    assert [goal.status for goal in report.files[0].goals] == ["not reached"]
    assert "limit" in check("1 = 1", "goal: a = (a+b+c+d)^{500}").files[0].error
