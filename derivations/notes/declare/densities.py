"""Sentences that give a density: "T has density f(t) = 2t on [0, 1]"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from derivations.notes.declare.declarations import Origin, get_head
from derivations.notes.parse import nodes as n
from derivations.notes.parse.nodes import Syntax
from derivations.notes.parse.tokens import INFINITY
from derivations.notes.segment.sections import Section

DENSITY_SENTENCE = re.compile(
    r"(?:let|suppose(?: that)?|assume(?: that)?|(?:the|a) (?:continuous )?random variable)?"
    r"(?: the (?:continuous )?random variable)? ?#(\d+) "
    r"(?:be a (?:continuous )?random variable )?(?:has|have|with) "
    r"(?:the |a )?(?:probability )?(?:density|pdf)(?: function)? [#¶](\d+) (?:, )?(?:on|for|over) #(\d+)"
    r"(?: ?\.?| , (?:where|with) #\d+(?: and #\d+)? ?\.?(?: ¶\d+.*)?| ?\. ¶\d+.*)"
)


class StatedDensity(NamedTuple):
    """`integral` integrates the density of `variable` over its support. It applies up to offset `end`."""

    variable: n.Name
    integral: Syntax
    origin: Origin
    end: int


def iter_stated_densities(section: Section) -> Iterator[StatedDensity]:
    for sentence in section.sentences:
        if not (match := DENSITY_SENTENCE.fullmatch(sentence.text.strip())):
            continue
        variable, equation, support = (sentence.formulas[int(number)].tree for number in match.groups())
        if not (isinstance(equation, n.Comparison) and equation.separators == ("", "=")):
            continue
        call, formula = equation.parts
        point = call.children[1].children[0] if get_head(call) not in (None, call) else None
        ends = _read_support(support, point) if isinstance(point, n.Name) else None
        if ends and point and isinstance(variable, n.Name) and not variable.has_scripts and point != variable:
            sign = n.Operator("int", sub=ends[0], sup=ends[1], offset=formula.offset)
            integral = n.build_product(sign, n.Bracket("(", formula), n.Name(r"\mathrm{d}"), point)
            end = max(other.end for other in section.sentences if other.part == sentence.part)
            yield StatedDensity(variable, integral, Origin(sentence.offset, sentence.end), end)


def _read_support(support: Syntax | None, point: Syntax) -> tuple[Syntax, Syntax] | None:
    match support:
        case n.Bracket("[" | "(", n.Listing((lower, upper))) if not support.has_scripts:
            return lower, upper
        case n.Comparison((lower, middle, upper), ("", "<" | "<=", "<" | "<=")) if middle == point:
            return lower, upper
        case n.Comparison((left, lower), ("", ">" | ">=")) if left == point:
            return lower, n.Mark(INFINITY)
    return None
