"""The limits on the size of a step and on its processor time."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache
from math import ceil, comb, prod
from typing import NamedTuple

from derivations.logic import terms as t
from derivations.notes.diagnostics import Code, FormulaError

MAX_TERMS = 20_000
"""Products in a side, once its brackets are multiplied out."""
MAX_DEGREE = 200
MAX_DIGITS = 4_000
MAX_NODES = 20_000
"""Symbols and signs in a step, once its definitions are written out."""
MAX_DEPTH = 100
MAX_SECONDS = 5


class SizeEstimate(NamedTuple):
    """Upper bounds for a term that is multiplied out."""

    terms: int = 1
    degree: int = 0
    digits: float = 0
    nodes: int = 1
    depth: int = 1


@lru_cache(maxsize=4096)
def measure_node(node: t.Node) -> SizeEstimate:
    """Return the size of `node`. Raise `FormulaError` if a part passes a limit other than `MAX_TERMS`."""
    if isinstance(node, t.Number):
        return SizeEstimate(
            digits=max(node.value.numerator.bit_length(), node.value.denominator.bit_length(), 1) * 0.3
        )
    if isinstance(node, t.Symbol):
        return SizeEstimate(degree=1)
    terms, degrees, digits, nodes, depths = zip(
        SizeEstimate(nodes=0), *map(measure_node, node.children), strict=True
    )
    size = SizeEstimate(max(terms), max(degrees), max(digits), 1 + sum(nodes), 1 + max(depths))
    match node:
        case t.Add():
            size = size._replace(terms=sum(terms) - 1 if size.degree else 1)
        case t.Mul() | t.Div() | t.Covariance() | t.Variance():
            twice = 1 + isinstance(node, t.Variance)
            size = size._replace(terms=prod(terms) ** twice, degree=sum(degrees), digits=sum(digits))
        case t.Pow(base, exponent) if not exponent.free:
            inner, power = measure_node(base), _bound_magnitude(exponent)
            size = size._replace(degree=inner.degree * power, digits=(inner.digits + inner.terms - 1) * power)
            if size.degree <= MAX_DEGREE:
                size = size._replace(terms=comb(inner.terms + power - 1, inner.terms - 1) if power else 1)
        case t.Exp(exponent) if not exponent.free:
            size = size._replace(digits=_bound_magnitude(exponent) / 2)
    for amount, limit, unit in (
        (size.digits, MAX_DIGITS, "digits in a number"),
        (size.degree, MAX_DEGREE, "for a power"),
        (size.nodes, MAX_NODES, "symbols with its definitions written out"),
        (size.depth, MAX_DEPTH, "levels of nesting"),
    ):
        if amount > limit:
            raise FormulaError(Code.SIZE_LIMIT(limit=limit, unit=unit))
    return size._replace(terms=min(size.terms, MAX_TERMS + 1))


def check_size(node: t.Node) -> None:
    measure_node(node)


def check_expansion(node: t.Node) -> None:
    if measure_node(node).terms > MAX_TERMS:
        raise FormulaError(Code.SIZE_LIMIT(limit=MAX_TERMS, unit="terms when multiplied out"))


def _bound_magnitude(number: t.Node) -> int:
    """Return a bound on the constant `number`, kept small enough to compute with."""
    digits = measure_node(number).digits
    value = _evaluate_rational(number)
    return int(10 ** min(digits, 9)) + 1 if value is None else min(ceil(abs(value)), 10**9)


def _evaluate_rational(number: t.Node) -> Fraction | None:
    """Return the value of `number`, if it is arithmetic on rationals."""
    if isinstance(number, t.Number):
        return Fraction(number.value)
    values = [value for child in number.children if (value := _evaluate_rational(child)) is not None]
    match number, values if len(values) == len(number.children) else None:
        case t.Add(), [*terms]:
            return sum(terms, Fraction(0))
        case t.Mul(), [*factors]:
            return prod(factors, start=Fraction(1))
        case t.Neg(), [value]:
            return -value
        case t.Div(), [numerator, denominator] if denominator:
            return numerator / denominator
        case t.Pow(), [base, exponent] if base and exponent.denominator == 1:
            return base**exponent.numerator
    return None


class StepTimeout(BaseException):
    """Not an `Exception`, so that no search mistakes it for a failed attempt and goes on."""


@contextmanager
def limit_time(seconds: float = MAX_SECONDS) -> Iterator[None]:
    """Raise `StepTimeout` after that much processor time, where the system has such a timer.

    The prover and the models count their own work. This is for what those counts miss.
    """
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return

    def raise_timeout(*_: object) -> None:
        raise StepTimeout

    previous_handler = signal.signal(signal.SIGVTALRM, raise_timeout)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous_handler)
