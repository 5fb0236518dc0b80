"""Random variables on a finite product of independent sources of randomness.

A variable stores values only over the sources that it depends on, which keeps most tables small.
"""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import count
from math import inf, prod
from operator import add, mul

from derivations.logic.models.values import scalars
from derivations.logic.models.values.errors import UndecidableError, UndefinedError, budget
from derivations.logic.models.values.matrices import Matrix, Value, dot, get_entries, replace_entries
from derivations.logic.models.values.reals import exp, log
from derivations.logic.models.values.scalars import (
    ONE,
    ZERO,
    Extension,
    Scalar,
    divide_rationals,
    is_rational,
    reciprocal,
    sign,
)

MAX_OUTCOME_COUNT = 5000
_SERIAL_NUMBERS = count()


class Chance:
    """An independent source of randomness whose outcomes have the relative `weights`.

    `coin = Chance(1, 1)` has two equally likely outcomes, and `coin(-1, 1)` is a random sign on them.
    """

    def __init__(self, *weights: Scalar) -> None:
        if not weights or any(is_rational(weight) and weight <= 0 for weight in weights):
            raise ValueError(f"weights must be non-empty and positive, got weights={weights}")
        self.weights, self.size = weights, len(weights)
        self.scale = reciprocal(sum(weights))
        self.probabilities = [weight * self.scale for weight in weights]
        self.serial_number = next(_SERIAL_NUMBERS)

    def __call__(self, *values: int | Fraction) -> RandomVar:
        if len(values) != self.size:
            raise ValueError(f"expected {self.size} values, one per outcome, got values={values}")
        return RandomVar((self,), [divide_rationals(value, 1) for value in values])


type Label = tuple[Scalar, ...]
type Space = tuple[Chance, ...]
"""Sources in creation order. Outcomes are enumerated with the last source varying fastest."""


class RandomVar(Extension):
    __slots__ = ("space", "values")
    level = inf

    def __init__(self, space: Space, values: list[Scalar]) -> None:
        budget.spend(2 + len(values) // 4)
        self.space, self.values = space, values

    def _apply_binary(self, operation: Callable[[Scalar, Scalar], Scalar], other: Scalar) -> RandomVar:
        if type(other) is not RandomVar:
            return RandomVar(self.space, [operation(value, other) for value in self.values])
        space = self.space if self.space == other.space else join_sources(self.space + other.space)
        left, right = broadcast(self, space), broadcast(other, space)
        return RandomVar(space, list(map(operation, left, right, strict=True)))

    def get_coefficients(self) -> Iterable[Scalar]:
        return self.values

    def add(self, other: Scalar) -> RandomVar:
        return self._apply_binary(add, other)

    def multiply(self, other: Scalar) -> RandomVar:
        return self._apply_binary(mul, other)

    def reciprocal(self) -> Scalar:
        return map_outcomes(reciprocal, self)

    def exp(self) -> Scalar:
        return map_outcomes(exp, self)

    def log(self) -> Scalar:
        return map_outcomes(log, self)

    def sign(self) -> int:
        raise UndecidableError("expected a non-random value, got a random variable")


def join_sources(sources: Iterable[Chance]) -> Space:
    space = tuple(sorted(set(sources), key=lambda source: source.serial_number))
    if count_outcomes(space) > MAX_OUTCOME_COUNT:
        raise UndecidableError(f"the sample space has more than {MAX_OUTCOME_COUNT} outcomes")
    return space


def get_space(values: Iterable[Value]) -> Space:
    sources = [s for value in values for x in get_entries(value) if type(x) is RandomVar for s in x.space]
    return join_sources(sources) if sources else ()


def count_outcomes(space: Space) -> int:
    return prod([source.size for source in space])


@lru_cache(maxsize=256)
def get_probabilities(space: Space) -> list[Scalar]:
    scale = prod(source.scale for source in space)
    return [weight * scale for weight in _get_weights(space)]


@lru_cache(maxsize=256)
def _get_weights(space: Space) -> list[Scalar]:
    """Return numbers proportional to the probabilities. They are usually integers, which sum faster."""
    return [a * b for a in _get_weights(space[:-1]) for b in space[-1].weights] if space else [ONE]


@lru_cache(maxsize=1024)
def _project_outcomes(subspace: Space, full_space: Space) -> list[int]:
    """Return the index in `subspace` of each outcome of `full_space`."""
    indices = [0]
    for source in full_space:
        if source in subspace:
            indices = [p * source.size + k for p in indices for k in range(source.size)]
        else:
            indices = [p for p in indices for _ in range(source.size)]
    return indices


def broadcast(value: Value, space: Space) -> list[Value]:
    """Return `value` at each outcome of `space`, which must include the sources of `value`."""
    if type(value) is Matrix:
        columns = [broadcast(entry, space) for entry in get_entries(value)]
        budget.spend(len(columns) * len(columns[0]))
        return [replace_entries(value, row) for row in zip(*columns, strict=True)]
    if type(value) is not RandomVar:
        return [value] * count_outcomes(space)
    values = value.values
    return values if value.space == space else [values[p] for p in _project_outcomes(value.space, space)]


def drop_unused_sources(value: RandomVar) -> RandomVar:
    """Return `value` without the sources that it does not depend on."""
    for source in value.space:
        subspace = tuple(other for other in value.space if other is not source)
        table = dict(zip(_project_outcomes(subspace, value.space), value.values, strict=True))
        if broadcast(reduced := RandomVar(subspace, list(table.values())), value.space) == value.values:
            value = reduced
    return value


def flatten_values(value: Value) -> list[Scalar]:
    """Return every entry of `value` at every outcome."""
    return [y for x in get_entries(value) for y in (x.values if type(x) is RandomVar else [x])]


def map_outcomes(function: Callable[..., Value], *arguments: Value) -> Value:
    """Apply `function` to the values of `arguments` at each outcome. Its results may themselves be random."""
    space = get_space(arguments)
    if not space:
        return function(*arguments)
    cases = list(zip(*[broadcast(argument, space) for argument in arguments], strict=True))
    budget.spend(len(cases))
    results = {case: function(*case) for case in dict.fromkeys(cases)}
    full_space = join_sources(space + get_space(results.values()))
    if full_space == space and all(type(result) not in (Matrix, RandomVar) for result in results.values()):
        return RandomVar(space, [results[case] for case in cases])
    budget.spend(len(results) * count_outcomes(full_space) // 4)
    tables = {case: [broadcast(x, full_space) for x in get_entries(value)] for case, value in results.items()}
    selected = [tables[cases[index]] for index in _project_outcomes(space, full_space)]
    columns = ([table[e][k] for k, table in enumerate(selected)] for e in range(len(selected[0])))
    return replace_entries(results[cases[0]], (RandomVar(full_space, column) for column in columns))


class NumberInterner:
    """Maps equal numbers to one canonical object, since equal irrationals can have different forms."""

    def __init__(self) -> None:
        self.rational: dict[Scalar, Scalar] = {}
        self.irrational: dict[Scalar, Scalar] = {}

    def __call__(self, value: Scalar) -> Scalar:
        value = scalars.concretize(value)
        cache = self.rational if is_rational(value) else self.irrational
        if value not in cache:
            others = [*self.irrational.values(), *(() if is_rational(value) else self.rational.values())]
            cache[value] = next((other for other in others if sign(value - other) == 0), value)
        return cache[value]


def _label_outcomes(values: Sequence[Value], space: Space, intern: NumberInterner) -> list[Label]:
    """Return one label per outcome of `space`. Labels are equal iff all `values` agree at the outcomes."""
    columns = []
    for x in (x for value in values for x in get_entries(value)):
        key = RandomVar(x.space, list(map(intern, x.values))) if type(x) is RandomVar else intern(x)
        columns.append(broadcast(key, space))
    return list(zip(*columns, strict=True)) or [()] * count_outcomes(space)


def get_distribution(values: Sequence[Value], intern: NumberInterner) -> dict[Label, Scalar]:
    """Return the joint distribution of the entries of `values`, as a map from label to probability."""
    space = get_space(values)
    masses: dict[Label, Scalar] = {}
    for label, weight in zip(_label_outcomes(values, space, intern), get_probabilities(space), strict=True):
        masses[label] = masses.get(label, ZERO) + weight
    return masses


def mean(value: Scalar) -> Scalar:
    if type(value) is not RandomVar:
        return value
    budget.spend(len(value.values) // 4)
    total = dot(_get_weights(value.space), value.values) * prod(source.scale for source in value.space)
    return divide_rationals(total, 1) if is_rational(total) else total


def conditional_mean(value: Scalar, given: Sequence[Value], event: Scalar) -> Scalar:
    """Return the mean of `value`, conditional on the variables `given` and on the indicator `event`."""
    given_space = get_space(given)
    space = join_sources(given_space + get_space([value, event]))
    variables = [x for part in given for x in get_entries(part) if type(x) is RandomVar]
    cells = _label_outcomes(variables, given_space, NumberInterner())
    mass, total = dict.fromkeys(cells, ZERO), dict.fromkeys(cells, ZERO)
    budget.spend(count_outcomes(space))
    indices, weights = _project_outcomes(given_space, space), _get_weights(space)
    indicators, values = broadcast(event, space), broadcast(value, space)
    for index, weight, indicator, x in zip(indices, weights, indicators, values, strict=True):
        if indicator:
            mass[cells[index]] += weight
            total[cells[index]] += weight * x
    if not all(mass.values()):
        raise UndefinedError("a conditioning event has probability zero")
    means = {cell: total[cell] * reciprocal(mass[cell]) for cell in mass}
    return RandomVar(given_space, [means[cell] for cell in cells]) if given_space else means[()]
