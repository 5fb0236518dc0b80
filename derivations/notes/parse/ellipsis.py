"""x₁ + x₂ + … + xₙ as a sum, and x₁ ⋯ xₙ as a product."""

from collections.abc import Sequence
from dataclasses import replace

from derivations.notes.parse import nodes as n
from derivations.notes.parse.nodes import Syntax
from derivations.notes.parse.tokens import DOTS

INDEX_LETTERS = "ijkl"
ONE = n.Numeral("1")


def rewrite_ellipses(node: Syntax) -> Syntax:
    """Return `node` with each ellipsis that follows a plain pattern replaced. Others are left."""
    if not any(n.get_text(part) == DOTS for part in node.walk()):
        return node
    node = node.map_children(rewrite_ellipses)
    if not isinstance(node, n.Addition | n.Juxtaposition):
        return node
    separated = n.get_separated_parts(node, type(node))
    if isinstance(node, n.Juxtaposition):
        separated = _group_calls(separated)
    separators, parts = zip(*separated, strict=True)
    gaps = [index for index, part in enumerate(parts[1:-1], 1) if n.get_text(part) == DOTS]
    letters = [letter for letter in INDEX_LETTERS if all(name.text != letter for name in n.iter_names(node))]
    if len(gaps) != 1 or not letters:
        return node
    gap, index = gaps[0], n.Name(letters[0], offset=parts[gaps[0]].offset)
    if not (match := match_pattern(parts[:gap], parts[gap + 1], index)):
        return node
    pattern, first, last, count = match
    start = gap - count
    if not set(separators[start : gap + 2]) <= (
        {"", "+"} if isinstance(node, n.Addition) else {"", r"\cdot", r"\times"}
    ):
        return node
    lower = n.Comparison((index, n.Numeral(str(first))), ("", "="), offset=index.offset)
    operator = n.Operator(
        "sum" if isinstance(node, n.Addition) else "prod", sub=lower, sup=last, offset=index.offset
    )
    total = n.Bracket("(", n.build_product(operator, n.Bracket("(", pattern)), offset=index.offset)
    result = [*separated[:start], (separators[start], total), *separated[gap + 2 :]]
    if isinstance(node, n.Juxtaposition):
        result = [
            (text * (not k), factor)
            for text, part in result
            for k, factor in enumerate(n.get_parts(part, n.Juxtaposition))
        ]
    if len(result) == 1:
        return total
    return replace(
        node, parts=tuple(part for _, part in result), separators=tuple(text for text, _ in result)
    )


def _group_calls(factors: Sequence[tuple[str, Syntax]]) -> list[tuple[str, Syntax]]:
    """Join each name to the bracket after it, so that p(x₁) counts as one factor."""
    result: list[tuple[str, Syntax]] = []
    for separator, factor in factors:
        if (
            not separator
            and n.get_bracket(factor)
            and result
            and isinstance(result[-1][1], n.Name | n.Operator)
        ):
            result[-1] = result[-1][0], n.build_product(result[-1][1], factor)
        else:
            result.append((separator, factor))
    return result


def match_pattern(
    leading: Sequence[Syntax], last: Syntax, index: n.Name
) -> tuple[Syntax, int, Syntax, int] | None:
    """Generalise the `last` item over `index`, so that the final items of `leading` are its first values.

    Returns:
        The pattern, the first and last value of `index`, and how many items of `leading` match; or None.
    """
    scripts = [script for node in last.walk() for script in (node.sub, node.sup) if script]
    scripted = [name for script in scripts for name in n.iter_names(script)]
    for size in dict.fromkeys(name.remove_scripts() for name in (*scripted, *n.iter_names(last))):
        for is_everywhere in (False, True):
            pattern = _replace_name(last, size, index, is_active=is_everywhere)
            for first, count in ((1, 4), (0, 4), (1, 3), (0, 3), (1, 2), (0, 2), (1, 1)):
                values = [
                    _fold_constants(_replace_name(pattern, index, n.Numeral(str(first + k))))
                    for k in range(count)
                ]
                is_determined = count > 1 or (not is_everywhere and values[0] != ONE)
                if (
                    pattern != last
                    and is_determined
                    and values == list(map(_fold_constants, leading[-count:]))
                ):
                    return pattern, first, size, count
    return None


def _replace_name(node: Syntax, old: n.Name, new: n.Leaf, *, is_active: bool = True) -> Syntax:
    """Replace `old` by `new`. Without `is_active`, replace it only inside scripts."""
    sub, sup = (script and _replace_name(script, old, new) for script in (node.sub, node.sup))
    base = node.remove_scripts()
    if is_active and base == old:
        return replace(new, sub=sub, sup=sup, primes=node.primes)
    base = base.map_children(lambda child: _replace_name(child, old, new, is_active=is_active))
    return replace(base, sub=sub, sup=sup, primes=node.primes)


def _fold_constants(node: Syntax) -> Syntax:
    """Evaluate sums of integers, and drop the exponents 0 and 1 and a factor 1."""
    node = node.map_children(_fold_constants)
    if isinstance(node, n.Addition) and all(str(part).isdigit() for part in node.parts):
        signs = [-1 if sign == "-" else 1 for sign in node.separators]
        return n.Numeral(
            str(sum(sign * int(str(part)) for sign, part in zip(signs, node.parts, strict=True)))
        )
    if isinstance(node, n.Juxtaposition) and not any(node.separators):
        return n.build_product(*[part for part in node.parts if part != ONE] or [ONE])
    return {"0": ONE, "1": replace(node, sup=None)}.get(str(node.sup), node)
