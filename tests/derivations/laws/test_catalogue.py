import subprocess
import sys

import pytest

from derivations.laws import runner  # noqa: F401
from derivations.laws.catalogue import ENTRIES, KINDS, OTHER_KINDS, get_kind_laws, get_theorem_laws
from derivations.laws.context import LAWS, register_law
from derivations.library import load_module_theorems, load_theorems

# Steps towards other theorems, which say nothing of any method's output.
LEMMAS = {"cross-term", "one-class", "agreement", "zero-curvature", "penalty-matrix"}
LEMMAS |= {lemma.id for lemma in load_module_theorems("derivations.lemmas")}
LEMMAS |= {"rank-one-update", "penalised-gram-invertible", "chebyshev-lower-tail"}


def test_catalogue_matches_registered_laws():
    assert sorted(entry.id for entry in ENTRIES) == sorted(LAWS)
    assert {kind for entry in ENTRIES for kind in entry.kinds} == {*KINDS, *OTHER_KINDS}


def test_register_law_rejects_unknown_and_duplicate_ids():
    for id in ("not-listed", "knn-variance"):
        with pytest.raises(ValueError, match=id):
            register_law(id)


def test_catalogue_covers_every_theorem_except_lemmas():
    assert {entry.theorem for entry in ENTRIES} - {None} == set(load_theorems()) - LEMMAS


def test_audit_excludes_identities_true_of_every_estimator():
    audited = {entry for kind in KINDS for entry in get_kind_laws(kind)}
    assert audited.isdisjoint(get_theorem_laws("mse-split") + get_theorem_laws("bias-variance"))


def test_command_import_loads_no_numerical_library():
    code = "import sys, derivations.cli.audit; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "derivations.laws.catalogue" in loaded
    assert {"numpy", "hypothesis", "sklearn", "sympy"}.isdisjoint(loaded)
