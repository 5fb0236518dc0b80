"""The normal form: each term as a polynomial in atoms, computed without hypotheses.

A term equals its normal form wherever its conditions hold. Equal terms may have different normal forms, which
affects completeness but not soundness. `polynomials` is the bottom layer. `forms` dispatches on the type of a
term, and passes itself to the modules between as the parameter `normalize`.
"""

from derivations.logic.kernel.normal.forms import normalize, normalize_term

__all__ = ["normalize", "normalize_term"]
