"""The symbol table: the indices, sizes, families and functions, and what is declared of each name."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from derivations.logic.printing.latex_printer import INDEX_PLACEHOLDER
from derivations.notes.conventions import is_word
from derivations.notes.declare.declarations import Declaration, Property
from derivations.notes.declare.densities import StatedDensity
from derivations.notes.parse import nodes as n
from derivations.notes.parse.nodes import Syntax, get_letter
from derivations.notes.parse.tokens import DOT_LABEL, TRANSPOSE
from derivations.notes.resolve.binders import Bounds
from derivations.notes.segment.roles import Role
from derivations.notes.symbols import Key

MOMENTS = ("E", "Var", "Cov", "Corr", "sd", "Pr", "Bias")
LETTER_OPERATORS = {"E": "E", r"\mathbf{E}": "E", "P": "Pr", r"\mathbf{P}": "Pr", "V": "Var", "p": "Pr"}


class ResolvedName(NamedTuple):
    r"""`\hat\beta_j^{(m)}` has the stem `\hat\beta^{(m)}` and one index. `scripts` carries any power."""

    stem: str
    indices: tuple[Syntax, ...]
    scripts: Syntax

    @property
    def key(self) -> Key:
        return self.stem, len(self.indices)


@dataclass(frozen=True)
class SymbolTable:
    """Attributes:
    declared_ranges: The range of each letter on an `index:` line. `starts` has its first value.
    bounded_uses: For each letter, the offset and the range of each use with bounds, in order.
    families: A base name, the number of its indices, and whether they are superscripts.
    slots: For each index letter, the families and positions in which it is used.
    family_ranges: The ranges that each position of a family is used with.
    set_indices: For each set that a sum runs over, the index letter.
    calls: The names with the arguments that they have on the left side of an equation, as in p(x) = ….
    standalone: The names that are written somewhere without a bracket after them.
    trailing: Those that end a product somewhere, and so are no prefix operators.
    matrices: The names that are written as matrices: in bold, or transposed.
    commented: The names in the formulas and lists of the comment.
    defined_functions: The names whose call is the left side of an equation, and absent from its right side.
    prose: The words of the section, in lower case.
    """

    indices: frozenset[str] = frozenset()
    sizes: frozenset[str] = frozenset()
    declared_ranges: Mapping[str, Bounds] = field(default_factory=dict)
    starts: Mapping[str, int] = field(default_factory=dict)
    bounded_uses: Mapping[str, Sequence[tuple[int, Bounds]]] = field(default_factory=dict)
    families: frozenset[tuple[str, int, bool]] = frozenset()
    zero_based: frozenset[str] = frozenset()
    slots: Mapping[str, Sequence[tuple[Key, int]]] = field(default_factory=dict)
    family_ranges: Mapping[tuple[Key, int], Sequence[Bounds]] = field(default_factory=dict)
    set_indices: Mapping[str, str] = field(default_factory=dict)
    keys: frozenset[Key] = frozenset()
    functions: frozenset[Key] = frozenset()
    calls: frozenset[tuple[Key, Syntax]] = frozenset()
    standalone: frozenset[Key] = frozenset()
    trailing: frozenset[Key] = frozenset()
    matrices: frozenset[Key] = frozenset()
    commented: frozenset[Key] = frozenset()
    declarations: Mapping[Key, Sequence[Declaration]] = field(default_factory=dict)
    positive: frozenset[str] = frozenset()
    options: frozenset[Property] = frozenset()
    expectation_subscripts: frozenset[Syntax] = frozenset()
    bias_arguments: frozenset[Syntax] = frozenset()
    defined_functions: frozenset[str] = frozenset()
    prose: str = ""
    stated_densities: tuple[StatedDensity, ...] = ()
    has_comment: bool = False
    has_densities: bool = False
    is_e_constant: bool = True
    is_prime_transpose: bool = False
    is_t_transpose: bool = False

    def find_declaration(self, key: Key, offset: int, *kinds: Property) -> Declaration | None:
        """Return the declaration in force at `offset`: the comment's, the last before, or the first after."""
        candidates = [
            item
            for item in self.declarations.get(key, ())
            if item.property in kinds
            and (
                item.role is not Role.CASE
                or item.property is not Property.FIXED
                or item.origin.offset <= offset <= item.origin.end
            )
        ]
        ranks = [
            (
                item.origin.is_comment,
                item.origin.offset <= offset,
                -abs(offset - item.origin.offset),
                item.property is Property.RANDOM,
            )
            for item in candidates
        ]
        best = candidates[ranks.index(max(ranks))] if candidates else None
        # A later sentence may call a name fixed for another purpose.
        is_late = (
            best
            and best.property is Property.FIXED
            and not best.origin.is_comment
            and best.origin.offset > offset
        )
        return None if is_late and Property.RANDOM in (item.property for item in candidates) else best

    def is_declared(self, key: Key) -> bool:
        return any(item.property is not Property.UNINTERPRETED for item in self.declarations.get(key, ()))

    def find_nearest_bounds(self, letter: str, offset: int) -> Bounds | None:
        """Return the declared range of an index, or else that of its nearest use with bounds."""
        if letter in self.declared_ranges:
            return self.declared_ranges[letter]
        uses = self.bounded_uses.get(letter, [])
        after = bisect_left(uses, offset, key=lambda use: use[0])
        near = uses[max(after - 1, 0) : after + 1]
        # A use just after a sum sign is within that sum, however close the next one is.
        return (
            min(near, key=lambda use: offset - use[0] if use[0] <= offset else 4 * (use[0] - offset))[1]
            if near
            else None
        )

    def is_index_expression(self, node: Syntax) -> bool:
        """Return whether `node` is an index, or an integer made from one, such as i + 1."""
        parts = list(node.walk())
        letters = [get_letter(part) for part in parts if isinstance(part, n.Name)]
        return (
            any(letter in self.indices for letter in letters)
            and all(letter in self.indices or letter in self.sizes for letter in letters)
            and all(isinstance(part, n.Name | n.Numeral | n.Addition | n.Juxtaposition) for part in parts)
            and not (isinstance(node, n.Addition) and node.separators[0])
        )

    def is_position(self, node: Syntax, base: str) -> bool:
        """Return whether `node` can pick a member of the family `base`, as 1, n and n + 1 can."""
        if str(node) == "0":
            return base in self.zero_based
        parts = [
            part for term in n.get_parts(node, n.Addition) for part in n.get_parts(term, n.Juxtaposition)
        ]
        is_integer = all(str(part).isdigit() or str(part) in self.sizes for part in parts)
        return self.is_index_expression(node) or (
            is_integer and not (isinstance(node, n.Addition) and node.separators[0])
        )

    def resolve_name(self, name: n.Name) -> ResolvedName:
        stem, indices, scripts = name.text, list[Syntax](), replace(name, sub=None, primes=0)
        if name.sub is not None:
            below = split_subscript(name.sub)
            if (name.text, len(below), False) in self.families and all(
                self.is_position(part, name.text) for part in below
            ):
                indices += below
            else:
                indices += filter(self.is_index_expression, below)
                labels = (
                    [part for part in below if not self.is_index_expression(part)] if indices else [name.sub]
                )
                if indices and labels != list(below[: len(labels)]):
                    # The index keeps its position, or w_{ir} would be w_{ri}.
                    indices, labels = [], list(below)
                spelling = ",".join(str(self._extract_indices(label, indices)) for label in labels)
                stem += f"_{{{spelling}}}" if labels else ""
        above = get_superscript_label(name.sup)
        if (
            above
            and (name.text, 1, True) in self.families
            and (self.is_position(above, name.text) or str(above) == "0")
        ):
            stem, indices, scripts = (
                f"{stem}^{{({INDEX_PLACEHOLDER})}}",
                [*indices, above],
                replace(scripts, sup=None),
            )
        elif name.sup is not None and name.text not in ("e", r"\mathrm{e}") and _is_label(name.sup):
            stem, scripts = (
                f"{stem}^{{{self._extract_indices(name.sup, indices)}}}",
                replace(scripts, sup=None),
            )
        if name.primes and (
            self.is_prime_transpose or (stem, len(indices)) in self.functions or self._has_shape(name.text)
        ):
            return ResolvedName(stem, tuple(indices), replace(scripts, primes=name.primes))
        return ResolvedName(stem + "'" * name.primes, tuple(indices), scripts)

    def _has_shape(self, base: str) -> bool:
        shapes = [
            item
            for count in (0, 1)
            for item in self.declarations.get((base, count), ())
            if item.property is Property.SHAPE
        ]
        return any(set(map(str, item.details)) != {"1"} for item in shapes)

    def _extract_indices(self, label: Syntax, indices: list[Syntax]) -> Syntax:
        """Return a label such as (−i) with each index moved to `indices`, so that the name varies with it."""
        if get_letter(letter := replace(label, sup=None)) in self.indices:
            indices.append(letter)
            return n.Mark(INDEX_PLACEHOLDER, sup=label.sup and self._extract_indices(label.sup, indices))
        return label.map_children(lambda child: self._extract_indices(child, indices))

    def get_operator(self, factor: Syntax, following: Syntax | None) -> str | None:
        """Return the operator that `factor` is. A bare letter may be one: E, the P of P(A), the V of V[X]."""
        if isinstance(factor, n.Operator):
            return (
                None
                if factor.text == "Bias" and not n.get_bracket(following, ("(", "[", r"\{", "{"))
                else factor.text
            )
        name = LETTER_OPERATORS.get(factor.text) if isinstance(factor, n.Name) else None
        if name is None or following is None or not isinstance(factor, n.Name):
            return None
        bracket = n.get_bracket(following, ("(", "[", r"\{", "{"))
        if name == "Pr":
            is_event = bracket is not None and n.is_statement(n.get_parts(bracket.inner, n.Conditioning)[0])
            return name if is_event else None
        if self.is_declared((factor.text, 0)) or factor.text in self.sizes:
            return None
        is_called = bracket is not None and (factor.text, 0) not in self.standalone and not factor.sub
        return (
            name
            if is_called or (name == "E" and (bracket or (factor.text, 0) not in self.matrices))
            else None
        )


def split_subscript(sub: Syntax | None) -> tuple[Syntax, ...]:
    if (
        isinstance(sub, n.Juxtaposition)
        and not any(sub.separators)
        and all(isinstance(p, n.Name | n.Numeral) or n.get_text(p) == DOT_LABEL for p in sub.parts)
    ):
        return sub.parts
    return () if sub is None else n.get_parts(sub, n.Listing)


def get_superscript_label(sup: Syntax | None) -> Syntax | None:
    """Return the m of a superscript (m)."""
    bracket = n.get_bracket(sup, ("(",))
    return bracket.inner if bracket and not bracket.has_scripts else None


def _is_label(sup: Syntax) -> bool:
    label = get_superscript_label(sup)
    is_arithmetic = label is not None and any(
        isinstance(part, n.Quotient) or "/" in getattr(part, "separators", ()) for part in label.walk()
    )
    is_mark = isinstance(sup, n.Mark) and sup.text != TRANSPOSE
    return is_mark or str(sup) == "0" or (label is not None and not is_arithmetic) or is_word(get_letter(sup))
