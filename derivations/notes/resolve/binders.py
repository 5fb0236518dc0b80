"""What the syntax of a sum, a product or a maximum says about its indices."""

from dataclasses import replace
from typing import NamedTuple

from derivations.notes.parse import nodes as n
from derivations.notes.parse.nodes import Syntax, get_letter


class Bounds(NamedTuple):
    """The whole range of an index: it starts at 0 or 1, and ends at a size."""

    first: int
    last: Syntax


def is_iteration(node: Syntax) -> bool:
    return isinstance(node, n.Operator) and (
        node.text in ("sum", "prod") or (node.text == "max" and node.sub is not None)
    )


def split_conditions(sub: Syntax | None) -> list[Syntax]:
    """Return the items under a sum sign."""
    if isinstance(sub, n.Conditioning | n.Listing) or (
        isinstance(sub, n.Connective) and r"\cup" not in sub.separators
    ):
        return [item for part in sub.parts for item in split_conditions(part)]
    return [] if sub is None else [sub]


def get_first_sign(node: Syntax) -> str:
    return node.separators[1] if isinstance(node, n.Comparison) else ""


def get_condition_letter(operator: Syntax, item: Syntax) -> str:
    """Return the i of a sum over yᵢ = k or yᵢ ≠ ŷᵢ, and "" if `item` is no such condition.

    With an upper bound, an equation gives the first value of yᵢ itself.
    """
    sign = get_first_sign(item)
    is_condition = item is operator.sub and (sign == "!=" or (sign == "=" and operator.sup is None))
    letter = get_letter(item.children[0].sub) if is_condition else ""
    return letter if letter in ("i", "j") else ""


def find_bound_letters(operator: Syntax) -> list[str]:
    """Return the letters that a sum sign names as its own, or may: both of those in i ≠ j."""
    letters: list[str] = []
    sub = operator.sub.parts[0] if isinstance(operator.sub, n.Conditioning) else operator.sub
    for item in split_conditions(sub):
        if not isinstance(item, n.Comparison):
            letters += map(get_letter, n.get_parts(item, n.Juxtaposition))
        elif letter := get_condition_letter(operator, item):
            letters.append(letter)
        elif item.separators[1] in ("=", r"\in", r"\notin"):
            first = item.parts[0]
            letters.append(get_letter(first.sub if first.sub and item.separators[1] != "=" else first))
        elif not letters:
            is_range = isinstance(item.parts[0], n.Numeral) and len(item.parts) > 2
            letters += map(get_letter, item.parts[1:-1] if is_range else item.parts)
    return [letter for letter in dict.fromkeys(letters) if letter]


def remove_offset(last: Syntax) -> Syntax:
    """Return the n of n − 1."""
    return last.parts[0] if isinstance(last, n.Addition) and last.separators == ("", "-") else last


def read_written_bounds(operator: Syntax) -> Bounds | None:
    first, last = 1, operator.sup
    for item in split_conditions(operator.sub):
        if get_condition_letter(operator, item):
            continue
        if str(item.children[1] if get_first_sign(item) == "=" else item) == "0":
            first = 0
        elif isinstance(item, n.Comparison) and len(item.parts) > 2 and isinstance(item.parts[0], n.Numeral):
            first, last = min(first, int(item.parts[0].text != "0")), last or item.parts[-1]
    return None if last is None else Bounds(first, remove_offset(last))


def has_free_letter(node: Syntax | None, letter: str) -> bool:
    """Return whether `letter` occurs in `node` where no sum inside `node` binds it."""
    if node is None:
        return False
    if isinstance(node, n.Addition | n.Juxtaposition):
        for factor in (
            f for term in n.get_parts(node, n.Addition) for f in n.get_parts(term, n.Juxtaposition)
        ):
            if is_iteration(factor) and (factor.sub is None or letter in find_bound_letters(factor)):
                return False
            if has_free_letter(factor, letter):
                return True
        return False
    is_letter = (
        isinstance(node, n.Name)
        and node.text == letter.rstrip("'")
        and get_letter(replace(node, sup=None)) == letter
    )
    return is_letter or any(has_free_letter(child, letter) for child in node.children)


def find_size_names(size: Syntax) -> list[str]:
    """Return the names in a size such as n₁ + n₂, without those in subscripts."""
    if isinstance(size, n.Name):
        return [str(size)]
    return (
        [name for part in size.parts for name in find_size_names(part)] if isinstance(size, n.Infix) else []
    )
