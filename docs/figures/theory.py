"""Evaluates a theorem's own result, so that no figure retypes a formula."""

from derivations.laws.formulas import Formulas
from derivations.library import find_theorem


def evaluate_theorem(theorem, conclusion=None, /, **values):
    return Formulas(find_theorem(theorem)).result(conclusion, **values)
