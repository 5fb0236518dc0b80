"""The guides to the proof language run as written, and its reference is complete."""

import re
from pathlib import Path

import pytest

from derivations import language
from derivations.publish.expansion import expand_lines
from derivations.publish.page import Page

ROOT = Path(__file__).parents[3]


def run_page(name):
    """Run the code and the directives of the page `name`. Return its namespace and its output."""
    lines = (ROOT / "docs" / name).read_text(encoding="utf-8").splitlines()
    with Page(ROOT / "docs", ROOT / "statlearn_ref", lambda html: html) as page:
        return page.namespace, "\n".join(expand_lines(page, iter(lines)))


def test_sympy_page_proves_mse_split_and_variance_of_average():
    namespace, _ = run_page("sympy.md")
    assert str(namespace["split"].result) == "(f(x) - f_hat(x))**2 + Var(epsilon)"
    assert str(namespace["average"].result) == "sigma**2/K"
    assert namespace["slip"].verdict == "refuted"


def test_guide_proves_ridge_bias_and_cites_library():
    namespace, output = run_page("your-own-theorem.md")
    assert "my-ridge-bias (proved)" in output
    assert "cauchy-schwarz" in namespace["citations"].cites
    assert namespace["citations"].uses == ("log-below-tangent",)


def test_reference_documents_every_constructor():
    text = (ROOT / "docs" / "language.md").read_text(encoding="utf-8")
    documented = set(re.findall(r"::: derivations\.language\.(\w+)", text))
    annotations = {"Citable", "Citation", "Value", "Statement", "Symbol", "Term"}
    constants = {"cited", "FALSE", "ONE", "ZERO"}
    assert documented == {name for name in vars(language) if name[0] != "_"} - annotations - constants
    assert all(getattr(language, name).__doc__ for name in documented)


@pytest.mark.parametrize(
    ("chapter", "expected"),
    [
        ("learning", "slope 3/4, error Var(epsilon) + 1/80"),
        ("assessment", "(exp(c) - 1)*exp(-c)"),
        ("bias-variance", "sigma**2/3"),
        ("least-squares", "1/(2*h**2)"),
        ("nearest-neighbours", "best K: 6"),
        ("classification", "p = 1/4, gap = 1/8"),
        ("splines", "4 2\n[1/2]"),
        ("additive-models", "\n0\n"),
        ("bagging", "[-10 + 10/rho]"),
        ("boosting", "346"),
        ("shrinkage", "[2*sigma**2/25]"),
        ("linear-classifiers", "[3/4]"),
        ("trees", "[n/2] gap**2*n/4"),
    ],
)
def test_chapter_computes_with_result_in_sympy(chapter, expected, capsys):
    text = (ROOT / "docs" / "chapters" / f"{chapter}.md").read_text(encoding="utf-8")
    exec(re.search(r"## In SymPy\n.*?```python\n(.*?)```", text, re.DOTALL)[1], {})
    assert expected in capsys.readouterr().out
