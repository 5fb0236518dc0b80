"""The LaTeX and Unicode printers."""

import pytest
from hypothesis import given

from derivations.katex import render_latex
from derivations.logic import terms as t
from derivations.logic.printing import format_latex, format_unicode, split_latex
from tests.derivations.logic.random_terms import A, f, i, j, n, nodes, s, x

a, b, Y = t.real("a"), t.real("b"), t.real("Y", random=True)


@pytest.mark.parametrize(
    ("node", "latex", "unicode"),
    [
        (a - (b - 1), "a - (b - 1)", "a − (b − 1)"),
        (t.E(Y) ** 2, r"\bigl(\mathbb{E}[Y]\bigr)^{2}", "(E[Y])²"),
        (t.Sum(x[i], i) + x[i], r"\left(\sum_{i=1}^{n} x_{i}\right) + x_{i}", "(Σᵢ₌₁ⁿ xᵢ) + xᵢ"),
        (a / (2 * b), r"\frac{a}{2 b}", "a/(2 b)"),
        (t.diff(f(s), s, 2), r"\hat f''(s)", "f̂″(s)"),
        (t.Inverse(A.T * A), r"(A^{\top} A)^{-1}", "(Aᵀ A)⁻¹"),
        ((a > 0) & (a < 1), "{0} < a < 1", "0 < a < 1"),
        (
            t.for_all([i, j], x[i] < n, where=t.Ne(i, j)),
            r"x_{i} < n \quad \text{for all } i \ne j",
            "xᵢ < n for all i ≠ j",
        ),
    ],
)
def test_printers_use_textbook_notation(node, latex, unicode):
    assert (format_latex(node), format_unicode(node)) == (latex, unicode)


@given(nodes)
def test_split_latex_segments_join_to_whole_and_render(node):
    assert "".join(split_latex(node)).replace(" ", "") == format_latex(node).replace(" ", "")
    assert all("katex" in render_latex(piece) for piece in split_latex(node))
    assert "\\" not in format_unicode(node)
