"""Validation of scalar parameters. Each error names the parameter, its value and the limit."""

import math
import numbers
from collections.abc import Collection
from typing import Any

import numpy as np


def check_integer(value: Any, name: str, minimum: int = 1, maximum: float = math.inf) -> int:
    """Return `value` as an int. Raise ValueError unless it is an integer in [`minimum`, `maximum`]."""
    is_integer = type(value) is int or (isinstance(value, numbers.Integral) and not isinstance(value, bool))
    if not (is_integer and minimum <= int(value) <= maximum):
        bounds = f"of at least {minimum}" if maximum == math.inf else f"from {minimum} to {maximum}"
        raise ValueError(f"{name} must be an integer {bounds}, got {name}={value!r}.")
    return int(value)


def check_number(
    value: Any, name: str, minimum: float = 0, maximum: float = math.inf, *, ends: str = "[)"
) -> float:
    """Return `value` as a float. Raise ValueError outside the interval whose brackets are `ends`."""
    number = float(value) if isinstance(value, numbers.Real) and not isinstance(value, bool) else math.nan
    is_above = number >= minimum if ends[0] == "[" else number > minimum
    is_below = number <= maximum if ends[1] == "]" else number < maximum
    if not (is_above and is_below):
        interval = f"{ends[0]}{minimum:g}, {maximum:g}{ends[1]}"
        raise ValueError(f"{name} must be a number in {interval}, got {name}={value!r}.")
    return number


def check_choice(value: Any, name: str, choices: Collection[Any]) -> None:
    """Raise ValueError unless `value` is one of `choices`."""
    if np.ndim(value) != 0 or value not in tuple(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {name}={value!r}.")
