"""The limits of a SymPy sum or product as the non-empty `Range` of an index, with a filter."""

from collections.abc import Callable
from typing import Any

from derivations.logic import terms as t

type Bounds = list[tuple[t.RelationOp, t.Term]]


def convert_limits(lower: Any, upper: Any, convert: Callable[[Any], t.Term]) -> tuple[t.Range, Bounds]:
    """Return a range that contains `lower` to `upper`, and the bounds that cut it down to those values.

    SymPy negates a sum whose `upper` is below `lower` - 1, so limits that allow this are rejected.
    """
    (start_offset, start), (end_offset, end) = (
        (offset, convert(rest)) for offset, rest in (lower.as_coeff_Add(), upper.as_coeff_Add())
    )
    start_range, end_range = _get_index_range(start), _get_index_range(end)
    is_supported = start_offset.is_Integer and end_offset.is_Integer and (start is t.ZERO or start_range)
    if not is_supported or not (end_range or t.is_natural(end)):
        raise t.IllFormedError(
            f"cannot convert the SymPy limits {lower} and {upper}: a limit is an integer plus an index or, "
            "for the upper one, a size (a symbol with integer=True, positive=True)"
        )
    start_offset, end_offset = int(start_offset), int(end_offset)
    if start_range:
        is_ordered = end in (start, start_range.last) and start_offset <= end_offset + 1
    else:
        is_ordered = start_offset <= (end_range.first if end_range else t.get_min_size(end)) + end_offset + 1
    if not is_ordered:
        raise t.IllFormedError(f"cannot convert the SymPy limits {lower} and {upper}: they may be reversed")
    is_last_exact = not end_range and end_offset >= 0
    last = convert(upper) if is_last_exact else end_range.last if end_range else end
    assert last is not None
    last = last + end_offset if end_range and end_offset > 0 else last
    first = min(start_offset + (start_range.first if start_range else 0), t.get_min_size(last))
    bounds: Bounds = [] if not start_range and first == start_offset else [(">=", convert(lower))]
    if not is_last_exact:
        bounds.append(("<=", convert(upper)))
    return t.Range(first, last), bounds


def _get_index_range(term: t.Term) -> t.Range | None:
    """Return the range of `term` if it is a fixed index, and otherwise None."""
    is_index = isinstance(term, t.Symbol) and not term.random and term.values and term.values.last
    return term.values if isinstance(term, t.Symbol) and is_index else None
