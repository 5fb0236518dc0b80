"""The registry of theorems. `TOPIC_MODULES` lists their modules in teaching order."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module

from derivations.logic.proofs.derivation import Derivation

TOPIC_MODULES = (
    "mse",
    "bias_variance",
    "knn",
    "lemmas",
    "least_squares",
    "assessment",
    "inverses",
    "ridge",
    "lasso",
    "classification",
    "logistic",
    "discriminant",
    "splines",
    "additive",
    "trees",
    "bagging",
    "error_bounds",
    "boosting",
)


@cache
def load_module_theorems(module_name: str) -> tuple[Derivation, ...]:
    """Return the theorems defined in the module or package `module_name`, excluding imported ones."""
    module = import_module(module_name)
    members = [getattr(module, name) for name in getattr(module, "__all__", vars(module))]
    derivations = dict.fromkeys(member for member in members if isinstance(member, Derivation))
    return tuple(item for item in derivations if item.proof_function.__module__.startswith(module_name))


def _iter_theorems() -> Iterator[Derivation]:
    for name in TOPIC_MODULES:
        yield from load_module_theorems(f"derivations.{name}")


def load_theorems() -> dict[str, Derivation]:
    """Return every theorem, keyed by id. A theorem is not checked until it is used."""
    return {derivation.id: derivation for derivation in _iter_theorems()}


def find_theorem(id: str) -> Derivation:
    """Return the theorem `id`, importing topic modules only until it is found. Raise KeyError if absent."""
    for derivation in _iter_theorems():
        if derivation.id == id:
            return derivation
    raise KeyError(id)
