"""Multivariate polynomials, in the solver's unknowns or in universally quantified variables."""

from collections.abc import Callable, Iterable, Mapping
from itertools import count

from derivations.logic.models.values.errors import UndecidableError, budget
from derivations.logic.models.values.reals import exp, log
from derivations.logic.models.values.scalars import ONE, ZERO, Extension, Scalar, reciprocal, sign

type Monomial = tuple[int, ...]
"""The sorted variable indices, each repeated as often as its exponent."""

LEVELS = count(2)
"""Level counter. A new ring is above all earlier rings, including those of enclosing binders."""


class PolynomialRing:
    """A polynomial ring whose variables have no assigned values."""

    def __init__(self) -> None:
        self.level = next(LEVELS)
        self.variable_count = 0

    def add_variable(self) -> Polynomial:
        self.variable_count += 1
        return Polynomial(self, {(self.variable_count - 1,): ONE})

    def concretize(self, polynomial: Polynomial) -> Scalar:
        """Return a constant value for `polynomial`. Only the solver's ring can assign one."""
        raise UndecidableError("the term is not a polynomial in its quantified variables")

    def apply_function(self, function: Callable[[Scalar], Scalar], polynomial: Polynomial) -> Scalar:
        """Return `function(polynomial)`, where `function` is `reciprocal`, `exp` or `log`."""
        return function(self.concretize(polynomial))

    def is_element(self, value: Scalar) -> bool:
        return type(value) is Polynomial and value.ring is self

    def get_terms(self, value: Scalar) -> dict[Monomial, Scalar]:
        return value.terms if self.is_element(value) else {(): value}

    def from_terms(self, terms: dict[Monomial, Scalar]) -> Scalar:
        terms = {monomial: coefficient for monomial, coefficient in terms.items() if coefficient}
        if len(terms) > 1 or (terms and () not in terms):
            return Polynomial(self, terms)
        return terms.get((), ZERO)

    def multiply(self, left: Polynomial, right: Polynomial) -> Scalar:
        budget.spend(len(left.terms) * len(right.terms))
        total: dict[Monomial, Scalar] = {}
        for first, a in left.terms.items():
            for second, b in right.terms.items():
                monomial = tuple(sorted(first + second))
                total[monomial] = total[monomial] + a * b if monomial in total else a * b
        return self.from_terms(total)

    def substitute(self, value: Scalar, images: Mapping[int, Scalar]) -> Scalar:
        """Return `value` with each variable in `images` replaced by its image, recursively."""
        if not self.is_element(value) or images.keys().isdisjoint(value.variables):
            return value
        budget.spend(2 * len(value.terms))
        resolved = {v: self.substitute(images[v], images) for v in value.variables if v in images}
        total: dict[Monomial, Scalar] = {}
        for monomial, coefficient in value.terms.items():
            remaining: Monomial = ()
            for variable in monomial:
                if variable in resolved:
                    coefficient = coefficient * resolved[variable]
                else:
                    remaining += (variable,)
            for extra, part in self.get_terms(coefficient).items():
                key = tuple(sorted(remaining + extra)) if extra else remaining
                total[key] = total[key] + part if key in total else part
        return self.from_terms(total)

    def collect_powers(self, value: Scalar, variable: int) -> list[Scalar]:
        """Return the coefficients of `value` by ascending power of `variable`, padded to at least three."""
        parts: list[dict[Monomial, Scalar]] = [{}, {}, {}]
        for monomial, coefficient in self.get_terms(value).items():
            exponent = monomial.count(variable)
            parts += [{} for _ in range(exponent + 1 - len(parts))]
            parts[exponent][tuple([v for v in monomial if v != variable])] = coefficient
        return [self.from_terms(part) for part in parts]

    def decompose_squares(self, value: Polynomial) -> tuple[int, list[Scalar]] | None:
        """Return `(sign, linear forms)` if `value` is ± a weighted sum of their squares, otherwise None."""
        if value.degree != 2:
            return None
        signs = {sign(value.terms.get((v, v), ZERO)) for v in value.variables}
        if signs not in ({1}, {-1}):
            return None
        forms, remainder = [], value
        for variable in value.variables:
            constant, slope, curvature = self.collect_powers(remainder, variable)
            if not slope and not curvature:
                continue
            if sign(curvature) not in signs:
                return None
            shift = slope * reciprocal(curvature * 2)
            forms.append(Polynomial(self, {(variable,): ONE}) + shift)
            remainder = constant - shift * shift * curvature
        return None if sign(remainder) else (signs.pop(), forms)


class Polynomial(Extension):
    __slots__ = ("_variables", "level", "ring", "terms")

    def __init__(self, ring: PolynomialRing, terms: dict[Monomial, Scalar]) -> None:
        self.ring, self.terms, self.level = ring, terms, ring.level
        self._variables: list[int] = []

    @property
    def variables(self) -> list[int]:
        if not self._variables:
            self._variables = sorted(set().union(*self.terms))
        return self._variables

    @property
    def degree(self) -> int:
        return max(map(len, self.terms))

    def get_coefficients(self) -> Iterable[Scalar]:
        return self.terms.values()

    def add(self, other: Scalar) -> Scalar:
        total = dict(self.terms)
        addends = self.ring.get_terms(other)
        budget.spend(len(addends))
        for monomial, coefficient in addends.items():
            if monomial not in total or (coefficient := coefficient + total[monomial]):
                total[monomial] = coefficient
            else:
                del total[monomial]
        return Polynomial(self.ring, total) if len(total) > 1 else self.ring.from_terms(total)

    def multiply(self, other: Scalar) -> Scalar:
        if self.ring.is_element(other):
            return self.ring.multiply(self, other)
        budget.spend(len(self.terms))
        return self.ring.from_terms({monomial: c * other for monomial, c in self.terms.items()})

    def concretize(self) -> Scalar:
        return self.ring.concretize(self)

    def reciprocal(self) -> Scalar:
        return self.ring.apply_function(reciprocal, self)

    def sign(self) -> int:
        return sign(self.concretize())

    def exp(self) -> Scalar:
        return self.ring.apply_function(exp, self)

    def log(self) -> Scalar:
        return self.ring.apply_function(log, self)
