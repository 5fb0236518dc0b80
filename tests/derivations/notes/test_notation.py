"""Densities, events, special functions, named distributions, written-out matrices and brackets."""

import math
from itertools import product
from pathlib import Path

import pytest
from scipy import stats

from derivations.logic import terms as t
from derivations.notes import check
from derivations.notes.elaborate.densities import Argument, Signature, expand_density, read_signature
from derivations.notes.elaborate.distributions import DISTRIBUTIONS, PI, expand_support
from derivations.notes.elaborate.gamma import expand_binomial

EXPECTED_VERDICTS = {
    "proved": {"proved"},
    "conditional": {"conditional"},
    "unread": {"unread"},
    "refuted": {"refuted"},
    "not proved": {"unread", "conditional", "needs", "refuted"},
    "not accused": {"proved", "conditional", "tested", "unread"},
}


def iter_cases():
    expected = ""
    for line in (Path(__file__).parent / "notation.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("[") and line[1:-1] in EXPECTED_VERDICTS:
            expected = line[1:-1]
        elif line and not line.startswith("#"):
            prose, _, formula = line.rpartition(" @@ ")
            yield pytest.param(
                prose.replace(" ;; ", "\n"), formula, expected, id=f"{expected}: {formula[:60]}"
            )


def check_last_link(formula, prose=""):
    return check(f"{prose}\n\n$$ {formula} $$\n").steps[-1]


@pytest.mark.parametrize(("prose", "formula", "expected"), list(iter_cases()))
def test_notation_gets_expected_verdict(prose, formula, expected):
    step = check_last_link(formula, prose)
    assert step.verdict in EXPECTED_VERDICTS[expected], step
    assert step.code != "internal-error", step


@pytest.mark.parametrize("constraint", [r"\quad \text{subject to } u \ge 0", r"\text{ s.t. } u \ge 0"])
def test_constrained_optimum_is_not_proved(constraint):
    assert check(rf"$$ \arg\min_u (u + 1)^2 = -1 {constraint} $$").steps[0].verdict == "unread"


def test_unread_integral_has_no_empty_name_in_its_message():
    step = check_last_link(r"\int_0^\infty g(x) \, dx = a + 1")
    assert step.verdict == "unread" and "of  is" not in step.message


def test_proportion_is_never_conditional_on_equal_points():
    assert check_last_link(r"f(x) = 3 a x^2 \propto x").verdict == "unread"


def test_report_cites_recurrence_and_its_condition():
    step = check_last_link(r"\Gamma(a + 1) / \Gamma(a) = a")
    assert "a > 0" in [condition.text for condition in step.conditions]
    assert any("Γ" in citation.formula.text for citation in step.hypotheses)


def test_report_cites_sentence_that_states_density():
    step = check_last_link("E[W] = 2/3", "Let $W$ have density $g(w) = 2w$ on $[0, 1]$.")
    assert any("have density" in citation.sentence for citation in step.hypotheses)


def evaluate_term(term, get_value):
    """Return `term` in floating point. `get_value` gives the value of a symbol or an application."""
    values = [] if isinstance(term, t.Apply) else [evaluate_term(c, get_value) for c in term.children]
    operations = {
        t.Number: lambda: float(term.value),
        t.Add: lambda: sum(values),
        t.Mul: lambda: math.prod(values),
        t.Neg: lambda: -values[0],
        t.Div: lambda: values[0] / values[1],
        t.Pow: lambda: values[0] ** values[1],
        t.Exp: lambda: math.exp(values[0]),
        t.Sqrt: lambda: math.sqrt(values[0]),
    }
    return get_value(term) if isinstance(term, t.Symbol | t.Apply) else operations[type(term)]()


def test_expand_density_agrees_with_counting_for_all_events_of_two_names():
    arguments = tuple(Argument(label, t.real(label)) for label in "AB")
    weights = [0.1, 0.2, 0.3, 0.4]

    def measure_event(event):
        return sum(weight for row, weight in enumerate(weights) if event >> row & 1)

    def get_joint(term):
        positions = [arguments.index(item) for item in read_signature(term).arguments]
        return sum(weight for row, weight in enumerate(weights) if all(row >> k & 1 for k in positions))

    for event, given in product(range(16), range(1, 16)):
        value = evaluate_term(expand_density(Signature("p", arguments, (), event, given)), get_joint)
        assert value == pytest.approx(measure_event(event & given) / measure_event(given))


REFERENCES = {
    ("N", "variance"): ((0.3, 1.0, 4.0), stats.norm(1, 2).pdf),
    ("N", "deviation"): ((0.3, 1.0, 4.0), stats.norm(1, 4).pdf),
    ("N", "precision"): ((0.3, 1.0, 4.0), stats.norm(1, 0.5).pdf),
    ("Gam", "rate"): ((0.3, 2.5, 4.0), stats.gamma(2.5, scale=0.25).pdf),
    ("Gam", "scale"): ((0.3, 2.5, 4.0), stats.gamma(2.5, scale=4).pdf),
    ("Exp", "rate"): ((0.3, 4.0), stats.expon(scale=0.25).pdf),
    ("Exp", "scale"): ((0.3, 4.0), stats.expon(scale=4).pdf),
    ("Bet", ""): ((0.3, 2.5, 4.0), stats.beta(2.5, 4).pdf),
    ("Bern", ""): ((0, 0.3), stats.bernoulli(0.3).pmf),
    ("Bin", ""): ((2, 7, 0.3), stats.binom(7, 0.3).pmf),
    ("Poisson", ""): ((3, 2.5), stats.poisson(2.5).pmf),
    ("U", ""): ((0.3, -1.0, 4.0), stats.uniform(-1, 5).pdf),
    (r"\\chi2", ""): ((0.3, 5), stats.chi2(5).pdf),
}


@pytest.mark.parametrize("distribution", DISTRIBUTIONS, ids=lambda item: f"{item.names} {item.convention}")
def test_named_density_agrees_with_scipy(distribution):
    inputs, reference = REFERENCES[distribution.names.split("|")[0], distribution.convention]
    symbols = [t.real(letter) for letter in "xab"[: len(inputs)]]
    values = {PI: math.pi, **dict(zip(symbols, inputs, strict=True))}

    def get_value(term):
        if isinstance(term, t.Symbol):
            return values[term]
        expanded = expand_binomial(term) or expand_support(term)
        if expanded is not term:
            return evaluate_term(expanded, get_value)
        return math.gamma(evaluate_term(term.inputs[0], get_value) + term.head.name.endswith("!"))

    density = evaluate_term(distribution.build_density(*symbols), get_value)
    assert density == pytest.approx(reference(inputs[0]))
