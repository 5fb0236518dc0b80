"""Exact finite models, which refute false statements. They share only `terms` with the kernel.

Imports run down: `refutation` → `counterexample` → `description`, `finder` → `semantics` → `values`.
"""

from derivations.logic.models.counterexample import Counterexample
from derivations.logic.models.description import describe_model
from derivations.logic.models.finder.search import find_model, get_search, iter_models
from derivations.logic.models.refutation import refute
from derivations.logic.models.semantics.example import Example, ExampleError
from derivations.logic.models.semantics.interpretation import Truth
from derivations.logic.models.semantics.model import Model
from derivations.logic.models.semantics.problem import split_clauses
from derivations.logic.models.values.errors import EvaluationError
from derivations.logic.models.values.random_variables import Chance

__all__ = [
    "Chance",
    "Counterexample",
    "EvaluationError",
    "Example",
    "ExampleError",
    "Model",
    "Truth",
    "describe_model",
    "find_model",
    "get_search",
    "iter_models",
    "refute",
    "split_clauses",
]
