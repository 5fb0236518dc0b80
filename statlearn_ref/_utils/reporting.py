"""Text output: summary tables and the short repr of a result."""

import math
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

MAX_REPR_ENTRIES = 6


class Summary(str):
    """A string whose repr is its own text, for display in a REPL or notebook."""

    def __repr__(self) -> str:
        return str(self)


def format_number(value: float) -> str:
    return "undefined" if math.isnan(value) else f"{value:.5g}"


def format_table(
    names: Sequence[str], headings: Sequence[str], columns: Sequence[Iterable[float | str]]
) -> list[str]:
    """Return the lines of a table with one row for each of `names`, below a line of `headings`."""
    names = ["", *map(_escape_name, names)]
    rows = [headings, *zip(*columns, strict=True)]
    width = max(map(len, names))
    return [
        f"{name:{width}}" + "".join(f"{v if isinstance(v, str) else format_number(v):>13}" for v in row)
        for name, row in zip(names, rows, strict=True)
    ]


def format_coefficients(
    names: Sequence[str], columns: Sequence[Iterable[float]], statistic: str, level: float
) -> list[str]:
    """Return the lines of a table of estimates, errors, `statistic`, p-values and limits at `level`."""
    limits = [f"{50 + sign * 50 * level:g}%" for sign in (-1, 1)]
    return format_table(names, ["estimate", "std. error", statistic, "p", *limits], columns)


def format_aliased(names: Sequence[str], is_aliased: Iterable[bool]) -> list[str]:
    """Return a line that lists the `names` where `is_aliased` is true, or no line if there are none."""
    aliased = ", ".join(map(_escape_name, compress(names, is_aliased)))
    return [f"Collinear, so not estimable: {aliased}"] if aliased else []


def _escape_name(name: str) -> str:
    return name if name.isprintable() else repr(name)


def format_repr(result: object, **fields: object) -> str:
    """Return the class name of `result` with `fields`, to 4 digits. A long array shows only its mean."""

    def format_field(value: object) -> str:
        array = np.asarray(value)
        if array.size > MAX_REPR_ENTRIES:
            return f"<shape {array.shape}, mean {array.mean():.4g}>"
        text = np.array2string(array, separator=", ", formatter={"float_kind": "{:.4g}".format})
        return " ".join(text.split())

    return f"{type(result).__name__}({', '.join(f'{k}={format_field(v)}' for k, v in fields.items())})"
