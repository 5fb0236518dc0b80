"""The interface through which the evaluator reads a model."""

from enum import IntEnum
from typing import Any, NamedTuple, Protocol

from derivations.logic import terms as t
from derivations.logic.models.semantics.problem import ModelProblem
from derivations.logic.models.values.matrices import Value
from derivations.logic.models.values.scalars import Scalar

type Inputs = tuple[Value, ...]
type Scope = dict[t.Symbol, Any]
"""The values of the bound variables. That of a family or function is a Python function of its inputs."""


class Truth(IntEnum):
    """A truth value. `LIKELY` means true at sampled points or to 60 digits, and never refutes a claim."""

    FALSE = 0
    UNKNOWN = 1
    LIKELY = 2
    TRUE = 3


class Component(NamedTuple):
    """The scalar variable or function at `position` in the matrix `symbol[indices]`."""

    symbol: t.Symbol
    indices: Inputs
    position: tuple[int, int]
    variant: int = 0

    @property
    def seed_label(self) -> str:
        return f"{self.symbol.name}{list(map(float, self.indices))}{self.position}{self.variant}"


class ModelCell(NamedTuple):
    """One number of `component`. `key` identifies an argument, a coefficient or an outcome."""

    component: Component
    key: tuple[Any, ...] = ()


class Interpretation(Protocol):
    problem: ModelProblem
    cells: dict[ModelCell, Scalar]
    memo: dict[object, Any]

    def lookup_symbol(self, symbol: t.Symbol, inputs: Inputs) -> Value: ...
    def draw_value(self, symbol: t.Symbol, inputs: Inputs, scope: Scope, variant: int = 0) -> Value: ...
    def make_table_key(self, inputs: Inputs) -> Inputs: ...
