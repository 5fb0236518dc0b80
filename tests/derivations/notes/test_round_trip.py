"""`check` reads back what the LaTeX printer writes."""

import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from derivations import library
from derivations.logic import terms as t
from derivations.logic.printing import format_latex, format_unicode
from derivations.logic.printing.latex_printer import is_mean, is_negative
from derivations.logic.terms import is_index
from derivations.notes import check
from tests.derivations.logic.random_terms import nodes, scalars, w

DECLARATIONS = r"""
random: Y, \varepsilon_0, \hat g(x_0), \hat f(s)
fixed: h_i(s, s)
index: i, j = 1..n
index: k = 1..p
matrix: A (n, n), \Omega (n, n), \theta_\lambda (n, 1)
"""
SYNTAX_ERRORS = {
    "unclosed-bracket",
    "unopened-bracket",
    "unexpected-token",
    "missing-operand",
    "internal-error",
}
many_examples = settings(max_examples=settings.default.max_examples * 4)


def check_equation(left, right):
    return check(f"$$ {left} = {right} $$", DECLARATIONS).steps[-1]


def has_unique_reading(node):
    """Return whether the LaTeX of `node` is read as the same tree, and not as an equal or an opaque one."""
    match node:
        case t.Add(terms):
            return not any(is_negative(term) or term is t.ZERO for term in terms)
        case t.Derivative(_, var, at):
            return at is var
        case t.Entry(matrix, row, column):
            is_indexed = all(is_index(index) or isinstance(index, t.Number) for index in (row, column))
            return isinstance(matrix, t.Symbol) and not matrix.is_scalar and is_indexed
        case t.Apply(head, inputs) if head.indices:
            return all(is_index(index) for index in inputs[: head.indices])
        case t.Symbol(name):
            return name not in ("d", "e", "E", "T", w.name)
    return not is_mean(node) and not isinstance(node, t.Joint | t.Table)


@many_examples
@given(scalars)
def test_random_term_is_read_as_printed(term):
    assume(all(map(has_unique_reading, term.walk())))
    latex = format_latex(term)
    assert check_equation(f"0 + ({latex})", latex).read_as.text.endswith(f" = {format_unicode(term)}")


@many_examples
@given(scalars)
def test_random_term_equals_itself_and_not_its_successor(term):
    latex = format_latex(term)
    step = check_equation(f"0 + ({latex})", latex)
    assert step.verdict not in ("refuted", "needs") and step.code not in SYNTAX_ERRORS
    assert step.read_as is None or not re.search(r"frac|phantom|math|\\", step.read_as.text)
    assert check_equation(f"1 + ({latex})", latex).verdict not in ("proved", "conditional", "given")


@pytest.mark.parametrize("theorem", library.load_theorems().values(), ids=lambda theorem: theorem.id)
def test_library_conclusions_have_no_syntax_error(theorem):
    relations = [part for claim in theorem.conclusions.values() for part in claim.walk()]
    for relation in (part for part in relations if isinstance(part, t.Relation)):
        left, right = format_latex(relation.left), format_latex(relation.right)
        [step] = check(f"$$ ({left}) + ({right}) = ({right}) + ({left}) $$").steps
        assert step.code not in SYNTAX_ERRORS and step.verdict not in ("refuted", "needs"), step.source


@many_examples
@given(
    nodes, st.integers(0), st.integers(0, 8), st.text("\\{}()[]^_|,=+ 1ax'", max_size=3) | st.text(max_size=2)
)
def test_corrupted_formula_causes_no_internal_error(node, start, length, insertion):
    latex = format_latex(node)
    start %= len(latex)
    report = check(f"$$ 2c = {latex[:start] + insertion + latex[start + length :]} $$", DECLARATIONS)
    assert "internal-error" not in [step.code for step in report.steps]


@pytest.mark.parametrize(
    ("side", "code", "column"), [("a + (b", "unclosed-bracket", 13), ("a + b)", "unopened-bracket", 14)]
)
def test_syntax_error_has_code_and_column(side, code, column):
    step = check_equation("2c", side)
    assert (step.verdict, step.code) == ("unread", code) and f"column {column})" in step.message
