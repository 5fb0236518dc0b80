"""Citations of a hypothesis, an earlier step, a theorem or a cited fact, with optional substitutions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from inspect import signature
from typing import Protocol, runtime_checkable

from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.kernel import Theorem
from derivations.logic.kernel.cited import CITED, CitedFact
from derivations.logic.proofs.records import Hypothesis

type Value = t.TermLike | t.Lambda | Callable[..., t.TermLike]


@runtime_checkable
class CitableTheorem(Protocol):
    """The part of a `Derivation` that a citation needs."""

    @property
    def id(self) -> str: ...
    @property
    def theorems(self) -> Mapping[str, Theorem]: ...


@dataclass(frozen=True)
class Fact:
    """The result of a step or chain. Outside its `suppose` blocks, their suppositions become premises."""

    theorem: Theorem
    rows: tuple[int, ...]
    supposed: tuple[t.Statement, ...]

    def for_all(self, *variables: t.Symbol) -> Citation:
        """Cite this fact for all values of the real `variables`. Indices are generalised automatically."""
        return Citation(self, generalised=tuple(map(t.as_symbol, variables)))


@dataclass(frozen=True)
class Citation:
    source: Hypothesis | Fact | CitedFact | CitableTheorem
    part: str | None = None
    values: Mapping[t.Symbol, Value] = field(default_factory=dict)
    generalised: tuple[t.Symbol, ...] = ()


type Citable = Hypothesis | Fact | CitedFact | CitableTheorem | Citation


def as_citation(cited: Citable) -> Citation:
    if isinstance(cited, Citation):
        return cited
    if isinstance(cited, Hypothesis | Fact | CitedFact | CitableTheorem):
        return Citation(cited)
    advice = "cite a hypothesis, the result of an earlier step, a theorem or a cited fact"
    if isinstance(cited, str):
        name = cited.replace("-", "_")
        source = f"cited.{name}" if cited in CITED else f"from derivations.TOPIC import {name}"
        advice = f"cite the object and not its name, as in `{source}`"
    raise t.IllFormedError(f"cannot cite {type(cited).__name__} {cited!r}: {advice}")


def at(cited: Citable, values: Mapping[t.Symbol, Value]) -> Citation:
    """Cite `cited` with `values` for its symbols. A Python function replaces a family or function symbol."""
    return replace(
        as_citation(cited),
        values={t.as_symbol(key): t.convert_if_sympy(value) for key, value in values.items()},
    )


def _convert_values(values: Mapping[t.Symbol, Value]) -> dict[t.Symbol, t.Term | t.Lambda]:
    images: dict[t.Symbol, t.Term | t.Lambda] = {}
    for symbol, value in values.items():
        if callable(value) and not isinstance(value, t.Node):
            inputs = tuple(t.real(f"?{name}") for name in signature(value).parameters)
            images[symbol] = t.Lambda(inputs, t.as_term(value(*inputs)))
        else:
            images[symbol] = value if isinstance(value, t.Lambda) else t.as_term(value)
    for symbol, image in list(images.items()):
        shape = (image.body if isinstance(image, t.Lambda) else image).shape
        for size, image_size in zip(symbol.shape, shape, strict=True):
            if isinstance(size, t.Symbol) and size is not image_size:
                images.setdefault(size, image_size)
    return images


def instantiate_theorem(theorem: Theorem, values: Mapping[t.Symbol, Value]) -> Theorem:
    """Substitute `values` in the claim and the assumptions of `theorem`."""
    return kernel.instantiate(theorem, _convert_values(values)) if values else theorem


def specialise_theorem(theorem: Theorem, values: Mapping[t.Symbol, Value]) -> Theorem:
    """Substitute `values` for variables that `theorem` quantifies over or has no assumption on."""
    images = _convert_values(values)
    quantified = []
    while images and isinstance(claim := theorem.claim, t.ForAll):
        theorem = kernel.specialise(theorem, claim.var)
        quantified.append(claim.var)
    for symbol in images:
        if symbol not in theorem.claim.free:
            raise kernel.RuleApplicationError(f"the cited statement does not mention {symbol!r}")
    theorem = reduce(kernel.specialise, images.values(), reduce(kernel.generalise, reversed(images), theorem))
    for symbol in reversed(quantified):
        if symbol in theorem.claim.free and symbol not in images:
            theorem = kernel.generalise(theorem, symbol)
    return theorem


def generalise_indices(theorem: Theorem) -> Theorem:
    """Quantify `theorem` over each free index that its assumptions do not mention."""
    assumed = frozenset[t.Symbol]().union(*[claim.free for claim in theorem.assumptions])
    for symbol in sorted(theorem.claim.free - assumed, key=lambda symbol: symbol.key, reverse=True):
        if symbol.values and symbol.values.last and not symbol.random and not symbol.arity:
            theorem = kernel.generalise(theorem, symbol)
    return theorem
