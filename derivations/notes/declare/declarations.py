"""The output of the declare stage, and builders for the formulas that common phrases stand for."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

from derivations.notes.diagnostics import Diagnostic
from derivations.notes.parse import nodes as n
from derivations.notes.parse.nodes import Syntax
from derivations.notes.segment.roles import Role

ZERO, ONE = n.Numeral("0"), n.Numeral("1")
UNKNOWN_SIZE, SAME_SIZE = n.Mark("?"), n.Mark("=")
"""Stand in a shape for a size that is not given, and for as many columns as rows."""


class Property(Enum):
    RANDOM = auto()
    FIXED = auto()
    FUNCTION = auto()
    SHAPE = auto()
    """`details` are the rows and the columns."""
    INTEGER = auto()
    INDEX = auto()
    """`guards` has its range."""
    INDEPENDENT = auto()
    IDENTICAL = auto()
    FORMULA = auto()
    """`subjects` has a relation, which holds where the `guards` do."""
    UNINTERPRETED = auto()
    """The text says something more of the subjects, which was not understood."""
    GOAL = auto()
    SQUARES_INSIDE = auto()
    SQUARES_OUTSIDE = auto()
    CLOSED = auto()
    """What is not declared random is fixed."""


class Origin(NamedTuple):
    """The span of the sentence or comment line that states something."""

    offset: int
    end: int
    is_comment: bool = False


@dataclass(frozen=True)
class Declaration:
    property: Property
    subjects: tuple[Syntax, ...]
    origin: Origin
    details: tuple[Syntax, ...] = ()
    guards: tuple[Syntax, ...] = ()
    role: Role = Role.PREMISE
    distribution: tuple[Syntax, str] | None = None
    """If it follows from X ∼ D: X, and the spelling of D."""


class UnreadLine(NamedTuple):
    """A line of a comment that was not understood. With `declares`, no step with its `names` is judged."""

    origin: Origin
    error: Diagnostic
    names: frozenset[str]
    declares: bool


def build_relation(left: Syntax, sign: str, right: Syntax) -> n.Comparison:
    return n.Comparison((left, right), ("", sign), offset=left.offset)


def build_moment(operator: str, *arguments: Syntax) -> Syntax:
    inner = n.Listing(arguments, ("", ",")) if arguments[1:] else arguments[0]
    return n.build_product(n.Operator(operator, offset=inner.offset), n.Bracket("[", inner))


def build_power(base: Syntax, exponent: Syntax) -> Syntax:
    is_plain = isinstance(base, n.Name) and base.sup is None
    return replace(base if is_plain else n.Bracket("(", base), sup=exponent)


def get_head(node: Syntax) -> n.Name | None:
    """Return the name of `node` if it is a lone name or a call such as f(x)."""
    name, *rest = n.get_parts(node, n.Juxtaposition)
    is_call = len(rest) == 1 and n.get_bracket(rest[0]) and not rest[0].has_scripts
    is_joined = isinstance(node, n.Juxtaposition) and any(node.separators)
    return name if isinstance(name, n.Name) and not is_joined and (not rest or is_call) else None
