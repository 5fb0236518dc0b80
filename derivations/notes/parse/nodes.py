"""The syntax tree of a formula. Nodes are equal if they are spelled alike; `str` gives that spelling."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

from derivations.notes.diagnostics import Code, Diagnostic
from derivations.notes.parse.tokens import CLOSERS

RELATION_LATEX = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne"}


@dataclass(frozen=True)
class Syntax:
    """The base of all nodes. Any factor may carry scripts."""

    _: KW_ONLY
    sub: Syntax | None = None
    sup: Syntax | None = None
    primes: int = 0
    offset: int = field(default=0, compare=False)

    @property
    def has_scripts(self) -> bool:
        return self.sub is not None or self.sup is not None or self.primes > 0

    def remove_scripts(self) -> Self:
        return replace(self, sub=None, sup=None, primes=0)

    @cached_property
    def children(self) -> tuple[Syntax, ...]:
        values = [getattr(self, name) for name in (*self.__match_args__, "sub", "sup")]
        items = [item for value in values for item in (value if isinstance(value, tuple) else (value,))]
        return tuple(item for item in items if isinstance(item, Syntax))

    def walk(self) -> Iterator[Syntax]:
        """Yield this node and all below it, parents first."""
        stack: list[Syntax] = [self]
        while stack:
            yield (node := stack.pop())
            stack += reversed(node.children)

    def map_children(self, function: Callable[[Syntax], Syntax]) -> Self:
        def convert_value(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(convert_value, value))
            return function(value) if isinstance(value, Syntax) else value

        return replace(self, **{item.name: convert_value(getattr(self, item.name)) for item in fields(self)})

    def format_base(self) -> str:
        raise NotImplementedError

    def __str__(self) -> str:
        scripts = [f"{mark}{{{script}}}" for mark, script in (("_", self.sub), ("^", self.sup)) if script]
        return self.format_base() + "'" * self.primes + "".join(scripts)


@dataclass(frozen=True)
class Leaf(Syntax):
    text: str

    def format_base(self) -> str:
        return self.text


class Name(Leaf):
    r"""A letter or word with its font and accents, such as \hat{\beta} or \mathrm{RSS}."""


class Numeral(Leaf):
    pass


class Mark(Leaf):
    """Dots, infinity, or a sign used as a script."""


class Operator(Leaf):
    def format_base(self) -> str:
        return (
            f"\\{self.text}"
            if self.text in ("sum", "prod", "int", "lim", "nabla")
            else rf"\operatorname{{{self.text}}}"
        )


@dataclass(frozen=True)
class Opaque(Syntax):
    """A command without a known meaning, and the arguments in braces that follow it."""

    command: str
    arguments: tuple[Syntax, ...] = ()

    def format_base(self) -> str:
        return self.command + ("".join(f"{{{argument}}}" for argument in self.arguments) or " ")


@dataclass(frozen=True)
class Unparsed(Syntax):
    """A formula with a syntax error. `names` are the names that could be lexed in it."""

    error: Diagnostic
    names: tuple[Name, ...] = ()

    def format_base(self) -> str:
        return "?"


@dataclass(frozen=True)
class Choice(Syntax):
    """Notation with several readings, none of which is the default."""

    code: Code
    options: tuple[Syntax, ...]

    def format_base(self) -> str:
        return str(self.options[0])


@dataclass(frozen=True)
class Bracket(Syntax):
    """Brackets of any kind: round, square, curly, bars, or invisible braces."""

    opener: str
    inner: Syntax

    def format_base(self) -> str:
        opener, closer = (
            (r"\left.", r"\right|") if self.opener == "." else (self.opener, CLOSERS[self.opener])
        )
        return f"{opener}{' ' * opener[-1].isalpha()}{self.inner}{closer}"


@dataclass(frozen=True)
class Quotient(Syntax):
    numerator: Syntax
    denominator: Syntax

    def format_base(self) -> str:
        return rf"\frac{{{self.numerator}}}{{{self.denominator}}}"


@dataclass(frozen=True)
class Root(Syntax):
    degree: Syntax
    radicand: Syntax

    def format_base(self) -> str:
        return rf"\sqrt{f'[{self.degree}]' * (str(self.degree) != '2')}{{{self.radicand}}}"


@dataclass(frozen=True)
class Factorial(Syntax):
    operand: Syntax

    def format_base(self) -> str:
        return f"{self.operand}!"


@dataclass(frozen=True)
class Grid(Syntax):
    """A written-out matrix or `cases`, with its cells row by row."""

    environment: str
    column_count: int
    cells: tuple[Syntax, ...]

    def format_base(self) -> str:
        ends = [" & " if index % self.column_count else r" \\ " for index in range(1, len(self.cells))]
        content = "".join(f"{cell}{end}" for cell, end in zip(self.cells, [*ends, ""], strict=False))
        return rf"\begin{{{self.environment}}}{content}\end{{{self.environment}}}"


@dataclass(frozen=True)
class Infix(Syntax):
    """Operands of one precedence. `separators[k]` is what stands before `parts[k]`, if anything does."""

    parts: tuple[Syntax, ...]
    separators: tuple[str, ...]

    def format_base(self) -> str:
        separators = [RELATION_LATEX.get(text, text) for text in self.separators]
        spaced = [text + " " * text[-1:].isalpha() for text in separators]
        return " ".join(f"{separator}{part}" for separator, part in zip(spaced, self.parts, strict=True))


class Juxtaposition(Infix):
    """Factors. Which of them are functions, and how far an operator reaches, depends on the names."""


class Addition(Infix):
    pass


class Comparison(Infix):
    pass


class Connective(Infix):
    """Events or statements joined by "and" or "or"."""


class Listing(Infix):
    pass


class Conditioning(Infix):
    """What stands before a conditioning bar or a colon, and what stands after it."""


def get_parts(node: Syntax, kind: type[Infix]) -> tuple[Syntax, ...]:
    """Return the parts of `node` if it is of this `kind`, and otherwise `node` alone."""
    return node.parts if isinstance(node, kind) else (node,)


def get_separated_parts(node: Syntax, kind: type[Infix]) -> list[tuple[str, Syntax]]:
    return list(zip(node.separators, node.parts, strict=True)) if isinstance(node, kind) else [("", node)]


def build_product(*factors: Syntax) -> Syntax:
    return (
        Juxtaposition(factors, ("",) * len(factors), offset=factors[0].offset) if factors[1:] else factors[0]
    )


def iter_names(node: Syntax | None) -> Iterator[Name]:
    return (part for part in (node.walk() if node else ()) if isinstance(part, Name))


def iter_neighbors(formula: Syntax) -> Iterator[tuple[Leaf, Syntax | None]]:
    """Yield each name and operator of `formula` with the factor written directly after it."""
    following: dict[int, Syntax] = {}
    for node in formula.walk():
        if isinstance(node, Juxtaposition):
            triples = zip(node.parts, node.separators[1:], node.parts[1:], strict=False)
            following |= {id(factor): after for factor, separator, after in triples if not separator}
        elif isinstance(node, Name | Operator):
            yield node, following.get(id(node))


def get_letter(node: Syntax | None) -> str:
    """Return the spelling of a name that could be an index, such as i or i′, and otherwise ""."""
    return str(node) if isinstance(node, Name) and node.sub is None and node.sup is None else ""


def get_text(node: Syntax | None) -> str:
    return node.text if isinstance(node, Leaf) else ""


def get_bracket(node: Syntax | None, openers: tuple[str, ...] = ("(", "[", r"\{")) -> Bracket | None:
    """Return `node` if it is a bracket with one of these `openers`."""
    return node if isinstance(node, Bracket) and node.opener in openers else None


def has_terms(node: Syntax) -> bool:
    return isinstance(node, Addition) and len(node.parts) > 1


def is_statement(node: Syntax | None) -> bool:
    if isinstance(node, Bracket) and not node.has_scripts:
        return is_statement(node.inner)
    if isinstance(node, Connective | Listing):
        return all(map(is_statement, node.parts))
    return isinstance(node, Comparison)
