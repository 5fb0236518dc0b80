"""Conversion of exact values to terms, and formatting of values as Unicode text and Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from math import lcm, prod
from typing import NamedTuple

from derivations.logic import terms as t
from derivations.logic.models.semantics.interpretation import Inputs
from derivations.logic.models.values import reals
from derivations.logic.models.values.matrices import Matrix, Value, get_entries
from derivations.logic.models.values.reals import UNIT_SUM, ExactReal, Monomial, MonomialSum, RealAtom
from derivations.logic.models.values.scalars import Scalar, count_bits, is_rational
from derivations.logic.printing import format_latex, format_unicode

MAX_NUMBER_LENGTH = 100
"""A number whose exact form has more characters than this is formatted as a truncated decimal."""

# Numbers as terms


def to_term(number: Scalar) -> t.Term:
    if not isinstance(number, ExactReal):
        magnitude = t.as_term(abs(number))
        return -magnitude if number < 0 else magnitude
    if number.denom == UNIT_SUM:
        return _convert_sum(number.numer)
    scale = lcm(*[int(coefficient.denominator) for coefficient in number.get_coefficients()])
    numer, denom = ({m: c * scale for m, c in part.items()} for part in (number.numer, number.denom))
    return _convert_sum(numer) / _convert_sum(denom)


def _convert_sum(combination: MonomialSum) -> t.Term:
    products = [(coefficient, _convert_monomial(monomial)) for monomial, coefficient in combination.items()]
    return build_sum(sorted(products, key=lambda product: [factor.key for factor in product[1]]))


def _convert_monomial(monomial: Monomial) -> list[t.Term]:
    """Return the factors of `monomial` as terms, with all square roots of rationals merged into one."""
    roots = {
        (a, p) for a, p in monomial if a.kind == "root" and is_rational(a.argument) and p == Fraction(1, 2)
    }
    others = sorted((_convert_atom(*pair) for pair in monomial - roots), key=lambda term: term.key)
    return [t.Sqrt(to_term(prod(atom.argument for atom, _ in roots))), *others] if roots else others


def build_sum(products: Iterable[tuple[Scalar, list[t.Term]]]) -> t.Term:
    terms = []
    for coefficient, factors in products:
        is_negative = is_rational(coefficient) and coefficient < 0
        magnitude = -coefficient if is_negative else coefficient
        is_fraction = is_rational(magnitude) and factors
        numer, denom = magnitude.as_integer_ratio() if is_fraction else (magnitude, 1)
        if magnitude:
            term = reduce(t.Term.__mul__, factors if numer == 1 and factors else [to_term(numer), *factors])
            term = term if denom == 1 else term / to_term(denom)
            terms.append(-term if is_negative else term)
    return reduce(t.Term.__add__, terms) if terms else t.ZERO


def _convert_atom(atom: RealAtom, power: Scalar) -> t.Term:
    if atom.kind == "exp":
        return t.Exp(to_term(atom.argument * power))
    base = t.Log(to_term(atom.argument)) if atom.kind == "log" else to_term(atom.argument)
    return base if power == 1 else t.Sqrt(base) if power == Fraction(1, 2) else base ** to_term(power)


# Text formatting


type Equation = tuple[MathText, MathText]


class MathText(NamedTuple):
    """A formula as Unicode text and as LaTeX."""

    text: str
    latex: str


@dataclass(frozen=True)
class Phrase:
    """A phrase as Unicode text and as Markdown with `$`-delimited math."""

    text: str
    markdown: str


def concat_text(*parts: str | MathText | Phrase) -> Phrase:
    pairs = [
        (p, p) if isinstance(p, str) else (p.text, f"${p.latex}$" if isinstance(p, MathText) else p.markdown)
        for p in parts
    ]
    return Phrase("".join(pair[0] for pair in pairs), "".join(pair[1] for pair in pairs))


def join_text(parts: Iterable[str | MathText | Phrase], separator: str = ", ") -> Phrase:
    return concat_text(*[piece for part in parts for piece in (separator, part)][1:])


def join_with_and(parts: Iterable[str | MathText | Phrase]) -> Phrase:
    """Join `parts` with commas, and with "and" before the last."""
    items = list(parts)
    return join_text([join_text(items[:-1]), items[-1]], " and ") if items[1:] else join_text(items)


def _join_math(parts: Iterable[MathText], separator: str, prefix: str = "", suffix: str = "") -> MathText:
    columns = list(zip(*parts, strict=True))
    return MathText(*[prefix + separator.join(column) + suffix for column in columns])


def format_equation(*sides: MathText) -> MathText:
    return _join_math(sides, " = ")


def format_tuple(parts: Sequence[MathText]) -> MathText:
    return parts[0] if len(parts) == 1 else _join_math(parts, ", ", "(", ")")


def format_value(value: Value | t.Node) -> MathText:
    """Format `value`, which is a term, a statement or a non-random value."""
    if isinstance(value, t.Node):
        return MathText(format_unicode(value), format_latex(value))
    if type(value) is not Matrix:
        is_short = _estimate_length(value) <= MAX_NUMBER_LENGTH
        return format_value(to_term(value)) if is_short else _format_decimal(value)
    if len(value.rows[0]) == 1:
        return format_tuple(list(map(format_value, get_entries(value))))
    rows = [list(map(format_value, row)) for row in value.rows]
    text = _join_math([_join_math(row, ", ", "[", "]") for row in rows], ", ", "[", "]").text
    body = _join_math([_join_math(row, " & ") for row in rows], r" \\ ").latex
    return MathText(text, rf"\begin{{pmatrix}} {body} \end{{pmatrix}}")


def _estimate_length(number: Scalar) -> int:
    """Estimate the length of the exact form of `number`, stopping once it exceeds `MAX_NUMBER_LENGTH`."""
    if not isinstance(number, ExactReal):
        return 2 + count_bits(number) // 2
    total = 0
    for monomial, coefficient in [*number.numer.items(), *number.denom.items()]:
        if total <= MAX_NUMBER_LENGTH:
            total += _estimate_length(coefficient)
            total += sum(4 + _estimate_length(atom.argument) for atom, _ in monomial)
    return total


def _format_decimal(number: Scalar) -> MathText:
    digits, _, exponent = f"{approximate_value(number):.15g}".partition("e")
    text = digits.replace("-", "−") + "…"
    if not exponent:
        return MathText(text, rf"{digits}\ldots")
    return MathText(f"{text} × 10^{int(exponent)}", rf"{digits}\ldots \times 10^{{{int(exponent)}}}")


def approximate_value(number: Scalar) -> Decimal:
    return reals.get_enclosure(number)[0]


def format_name(symbol: t.Symbol, inputs: Inputs = ()) -> MathText:
    if any(type(value) is Matrix for value in inputs):
        indices, arguments = inputs[: symbol.indices], inputs[symbol.indices :]
        head = format_name(t.Symbol(symbol.name, indices=symbol.indices), indices)
        inside = arguments if arguments[1:] or len(arguments[0].rows[0]) > 1 else get_entries(arguments[0])
        return _join_math([head, _join_math(map(format_value, inside), ", ", "(", ")")], "")
    return format_value(t.Apply(symbol, tuple(map(to_term, inputs))) if inputs else symbol)
