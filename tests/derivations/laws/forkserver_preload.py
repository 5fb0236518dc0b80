"""Imported by the fork server, so that each audit's process inherits checked proofs and compiled formulas."""

import gc

from derivations.laws.api import audit
from derivations.laws.outcomes import LawSettings
from tests.derivations.laws.plain import KNN

list(audit(KNN, "knn-regressor", LawSettings(examples=2)))
gc.freeze()
