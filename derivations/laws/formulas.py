"""Numerical evaluation of a theorem's results, from which every law takes its expected value."""

from collections.abc import Callable, Mapping
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import sympy
from sympy.core.function import AppliedUndef

from derivations.laws.problems import Array
from derivations.logic import terms as t
from derivations.logic.sympy_bridge import to_sympy
from derivations.logic.sympy_bridge.names import to_identifier


class Formulas:
    """The formulas of one theorem.

    Values are passed under the plain names of the theorem's symbols. A family is an array, whose first entry
    is member 1. A random value has a last axis over the outcomes, whose probabilities are passed as
    `probabilities`. A name that is not passed is evaluated from its definition in the theorem.
    """

    def __init__(self, theorem: Any) -> None:
        self.theorem = theorem

    def result(self, conclusion: str | None = None, /, **values: Any) -> Any:
        """Return the right side of `conclusion` (default: the headline conclusion), evaluated on `values`."""
        headline = conclusion in (None, self.theorem.headline)
        return self._evaluate(self.theorem.result if headline else self.theorem.results[conclusion], values)

    def evaluate_on_cubic(self, conclusion: str, coefficients: Array, /, **values: Any) -> Any:
        """Like `result`, with the function in `conclusion` replaced by Σₖ `coefficients`[k] tᵏ, for k ≤ 3."""
        powers = {f"coefficient_{k}": value for k, value in enumerate(coefficients)}
        return self._evaluate(_substitute_cubic(self.theorem.results[conclusion]), values | powers)

    def evaluate_definition(self, name: str, /, **values: Any) -> Any:
        """Return the definition of `name` evaluated on `values`; a callable for a family or a function."""
        inputs, body = self._definitions[name]
        if not inputs:
            return self._evaluate(body, values)
        return lambda *point: self._evaluate(body, values | dict(zip(inputs, point, strict=True)))

    @cached_property
    def _definitions(self) -> dict[str, tuple[list[str], Any]]:
        definitions: dict[str, tuple[list[str], Any]] = {}
        for hypothesis in self.theorem.hypotheses:
            claim = hypothesis.claim
            while isinstance(claim, t.ForAll | t.Implies):
                claim = claim.body if isinstance(claim, t.ForAll) else claim.conclusion
            match claim if hypothesis.declared_kind == "definition" else None:
                case t.Relation(t.Symbol(name), "=", body):
                    definitions[to_identifier(name)] = [], _convert_cached(body)
                case t.Relation(t.Apply(head, inputs), "=", body):
                    parameters = [str(_convert_cached(point)) for point in inputs]
                    definitions[to_identifier(head.name)] = parameters, _convert_cached(body)
        return definitions

    def _evaluate(self, expression: Any, values: dict[str, Any]) -> Any:
        function, converters = _compile_expression(expression)
        bound = values | {"Indicator": np.float64}
        if "probabilities" in values:
            bound |= _build_moment_operators(values["probabilities"])
        bound |= {name: self.evaluate_definition(name, **values) for name in converters if name not in bound}
        return function(*[convert(bound[name]) for name, convert in converters.items()])


_convert_cached = cache(partial(to_sympy, plain=True))


@cache
def _substitute_cubic(expression: Any) -> Any:
    """Return `expression` with a general cubic for its function, and derivatives and integrals evaluated."""

    def build_cubic(call: Any) -> Any:
        return sum(sympy.Symbol(f"coefficient_{k}") * call.args[0] ** k for k in range(4))

    return expression.replace(lambda node: isinstance(node, AppliedUndef), build_cubic).doit()


class _OneBasedArray:
    """Indexes `members`, an array or a function, from 1."""

    def __init__(self, members: Any) -> None:
        self.members = members

    def __getitem__(self, index: Any) -> Any:
        indices = index if isinstance(index, tuple) else (index,)
        return self.members(*indices) if callable(self.members) else self.members[*(i - 1 for i in indices)]


def _reshape_to_matrix(value: Any) -> Array:
    return np.reshape(value, (len(value), -1))


@cache
def _compile_expression(expression: Any) -> tuple[Callable[..., Any], Mapping[str, Callable[[Any], Any]]]:
    """Return `expression` as a NumPy function of its free names, and a converter for each argument."""
    expression = sympy.sympify(expression, strict=True)
    names = {symbol.name for symbol in expression.free_symbols if not symbol.is_Indexed}
    names |= {call_method.name for call_method in expression.atoms(AppliedUndef)}
    converters: dict[str, Callable[[Any], Any]] = dict.fromkeys(sorted(names), lambda value: value)
    converters |= {family.name: _OneBasedArray for family in expression.atoms(sympy.IndexedBase)}
    converters |= {matrix.name: _reshape_to_matrix for matrix in expression.atoms(sympy.MatrixSymbol)}
    arguments = [sympy.Symbol(name) for name in converters]
    return sympy.lambdify(arguments, expression, "numpy", docstring_limit=0), converters


def _build_moment_operators(probabilities: Array) -> dict[str, Callable[..., Any]]:
    """Return E, Var, Cov and Pr under `probabilities`. Their results keep an outcome axis of length 1."""

    def compute_mean(value: Any, *conditions: Any) -> Any:
        weighted = np.asarray(value) * probabilities
        if not conditions:
            return weighted.sum(axis=-1, keepdims=True)
        cells = np.unique(np.array(conditions), axis=-1, return_inverse=True)[1].ravel()
        return (np.bincount(cells, weighted) / np.bincount(cells, probabilities))[cells]

    def compute_covariance(left: Any, right: Any) -> Any:
        return compute_mean((left - compute_mean(left)) * (right - compute_mean(right)))

    operators: dict[str, Any] = {"E": compute_mean, "Pr": compute_mean, "Cov": compute_covariance}
    return operators | {"Var": lambda value: compute_covariance(value, value)}
