"""Term construction errors, and the registration of the printers."""

import subprocess
import sys

import pytest

from derivations.logic import printing
from derivations.logic import terms as t

n, x = t.size("n"), t.real("x")
A = t.matrix("A", n, 2)


def run_python(source):
    return subprocess.check_output([sys.executable, "-X", "utf8", "-c", source], encoding="utf-8").strip()


@pytest.mark.parametrize(
    "usage",
    [
        "import derivations.language",
        "import derivations.mse",
        "import derivations.logic.evidence",
        "from derivations.notes import check; check('$$a = a$$')",
    ],
)
def test_documented_entry_point_registers_printers(usage):
    source = f"{usage}; from derivations.logic.terms import real; x = real('x') ** 2"
    assert run_python(source + "; print(x, x._repr_latex_())") == "x² $x^{2}$"


def test_terms_package_imports_no_printer():
    source = "import sys; from derivations.logic.terms import ONE"
    assert (
        run_python(source + "; print(ONE, 'derivations.logic.printing' in sys.modules)") == "Number(1) False"
    )


def test_repr_uses_unicode_printer():
    assert repr(A.T * A) == printing.format_unicode(A.T * A) == "Aᵀ A"


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: t.as_term(0.5), "float 0.5 is not a term: expected Term, int, Fraction or SymPy"),
        (lambda: t.exp(A), "Exp takes scalars, but A has shape n × 2"),
        (lambda: x / A, "a denominator takes scalars, but A has shape n × 2"),
        (lambda: (A.T * A) ** x, "exponent >= 1, got x"),
        (lambda: t.function("f")(x, x), "f has arity=1, got 2 inputs"),
        (lambda: t.matrix("B", 0), "B has shape 0 × 1"),
        (lambda: t.E(x, given=t.Invertible(x)), "got x is invertible"),
        (lambda: t.Joint((x,), (t.index("i", n),) * 2), r"bound twice in \(i, i\)"),
    ],
)
def test_constructor_error_names_invalid_value(build, message):
    with pytest.raises(t.IllFormedError, match=message):
        build()
