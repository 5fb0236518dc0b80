"""Univariate polynomials as coefficient lists, constant term first. The zero polynomial is `[]`."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, zip_longest
from math import floor, lcm

from derivations.logic.models.values.errors import UndecidableError, budget
from derivations.logic.models.values.scalars import (
    ONE,
    ZERO,
    Scalar,
    concretize,
    divide_rationals,
    is_rational,
    reciprocal,
    sign,
)

type Coefficients = Sequence[Scalar]
type Root = tuple[Scalar, Scalar]
"""Lower and upper bounds on a root. They are the same object if the root is known exactly."""


def strip_zeros(coefficients: list[Scalar]) -> list[Scalar]:
    while coefficients and not coefficients[-1]:
        coefficients.pop()
    return coefficients


def add(left: Coefficients, right: Coefficients) -> list[Scalar]:
    return strip_zeros([a + b for a, b in zip_longest(left, right, fillvalue=ZERO)])


def multiply(left: Coefficients, right: Coefficients) -> list[Scalar]:
    budget.spend(2 + len(left) * len(right))
    product = [ZERO] * (len(left) + len(right) - 1)
    for i, a in enumerate(left):
        for j, b in enumerate(right):
            product[i + j] += a * b
    return strip_zeros(product)


def evaluate_at(coefficients: Coefficients, point: Scalar) -> Scalar:
    total = ZERO
    for coefficient in reversed(coefficients):
        total = total * point + coefficient
    return total


def derivative(coefficients: Coefficients) -> list[Scalar]:
    return [coefficient * k for k, coefficient in enumerate(coefficients) if k]


def antiderivative(coefficients: Coefficients) -> list[Scalar]:
    return [ZERO] + [coefficient * divide_rationals(1, k + 1) for k, coefficient in enumerate(coefficients)]


def shift_origin(coefficients: Coefficients, point: Scalar) -> list[Scalar]:
    """Return the polynomial's coefficients in powers of `t − point`."""
    budget.spend(len(coefficients) ** 2)
    result = list(coefficients)
    for i in range(len(result) - 1):
        for k in range(len(result) - 2, i - 1, -1):
            result[k] += point * result[k + 1]
    return result


def divide(numer: Coefficients, denom: Coefficients) -> tuple[list[Scalar], list[Scalar]]:
    """Return the quotient and the remainder of `numer` divided by `denom`."""
    budget.spend(len(numer) * len(denom))
    remainder, quotient = list(numer), [ZERO] * (len(numer) - len(denom) + 1)
    for k in reversed(range(len(quotient))):
        quotient[k] = factor = divide_rationals(remainder[k + len(denom) - 1], denom[-1])
        for j, coefficient in enumerate(denom):
            remainder[k + j] -= factor * coefficient
    return quotient, strip_zeros(remainder)


def gcd(left: Coefficients, right: Coefficients) -> list[Scalar]:
    while right:
        left, right = right, divide(left, right)[1]
    return [divide_rationals(coefficient, left[-1]) for coefficient in left]


def find_real_roots(coefficients: Coefficients) -> Sequence[Root]:
    coefficients = list(coefficients)
    while coefficients and not sign(coefficients[-1]):
        coefficients.pop()
    if len(coefficients) < 2:
        return []
    if len(coefficients) == 2:
        root = -coefficients[0] * reciprocal(coefficients[1])
        return [(root, root)]
    coefficients = list(map(concretize, coefficients))
    if all(map(is_rational, coefficients)):
        return _isolate_roots(tuple(coefficients))
    if len(coefficients) == 3:
        c, b, a = coefficients
        if (discriminant := sign(b * b - a * c * 4)) <= 0:
            return [] if discriminant else find_real_roots(derivative(coefficients))
    raise UndecidableError(f"cannot find exact roots of a polynomial of degree {len(coefficients) - 1}")


@lru_cache(maxsize=1024)
def _isolate_roots(polynomial: tuple[Scalar, ...]) -> list[Root]:
    """Return bounds on each real root of `polynomial`, by bisection with Sturm's theorem."""
    square_free = divide(polynomial, gcd(polynomial, derivative(polynomial)))[0]
    square_free = [divide_rationals(coefficient, square_free[-1]) for coefficient in square_free]
    sturm_chain = [square_free, derivative(square_free)]
    while len(sturm_chain[-1]) > 1:
        sturm_chain.append([-coefficient for coefficient in divide(sturm_chain[-2], sturm_chain[-1])[1]])
    leading = lcm(*[int(coefficient.denominator) for coefficient in square_free])

    def count_sign_changes(point: Scalar) -> int:
        budget.spend(len(sturm_chain) ** 2)
        signs = [s for entry in sturm_chain if (s := sign(evaluate_at(entry, point)))]
        return sum(a != b for a, b in pairwise(signs))

    roots: list[Root] = []
    root_bound = ONE + max(map(abs, square_free))
    stack = [(-root_bound, root_bound, count_sign_changes(-root_bound), count_sign_changes(root_bound))]
    while stack:
        low, high, low_count, high_count = stack.pop()
        if low_count - high_count == 1 and (high - low) * leading * 64 < 1:
            # A rational root is a multiple of 1 / leading.
            root = divide_rationals(floor(high * leading), leading)
            roots.append((root, root) if root > low and not evaluate_at(square_free, root) else (low, high))
        elif low_count > high_count:
            middle = divide_rationals(low + high, 2)
            middle_count = count_sign_changes(middle)
            stack += [(middle, high, middle_count, high_count), (low, middle, low_count, middle_count)]
    return roots
