"""What defined names stand for, and their unfolding."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import cast

from derivations.logic import terms as t
from derivations.logic.kernel.normal.polynomials import is_in_range
from derivations.logic.printing import format_unicode
from derivations.logic.terms import Node, Symbol, Term, get_head_symbol, is_index
from derivations.notes import conventions
from derivations.notes.declare.declarations import Origin
from derivations.notes.diagnostics import Code, Diagnostic, FormulaError
from derivations.notes.symbols import Key, get_key, is_derivative


@dataclass(frozen=True)
class Definition:
    """`name := body`, for all values of the `parameters`.

    Attributes:
        origin: Where the notes state it. None for a standard meaning, such as that of x̄.
        is_square: Whether it is the square of `name` that is defined.
        starts: For an index that stands only for the values of its range, the first of them.
        part: The part of the section in which it was made.
        is_guess: Whether authors differ on this standard meaning, so that a proof is conditional on it.
    """

    name: Term
    body: Term
    parameters: frozenset[Symbol] = frozenset()
    origin: Origin | None = None
    doubts: tuple[Diagnostic, ...] = ()
    is_square: bool = False
    starts: tuple[tuple[Symbol, int], ...] = ()
    part: int = 0
    is_guess: bool = False

    @property
    def equation(self) -> t.Relation:
        return t.Eq(self.name**2 if self.is_square else self.name, self.body)

    @property
    def is_model_equation(self) -> bool:
        """Whether it gives observed data as signal plus noise. Such data stay put under a derivative."""
        terms = self.body.terms if isinstance(self.body, t.Add) else ()
        names = [get_head_symbol(term).name for term in terms if isinstance(term, Symbol | t.Apply)]
        return any(conventions.is_spelled(conventions.NOISE, name) for name in names)

    def match_use(self, use: Term) -> dict[Symbol, Term] | None:
        """Return the values of the parameters for which `name` is `use`, or None."""
        values: dict[Symbol, Term] = {}

        def match_node(pattern: Node, node: Node) -> bool:
            if isinstance(pattern, Symbol) and pattern in self.parameters:
                return values.setdefault(pattern, cast(Term, node)) is node
            if isinstance(pattern, Symbol) or not pattern.children:
                return pattern is node or (
                    isinstance(pattern, Symbol)
                    and isinstance(node, Symbol)
                    and get_key(pattern) == get_key(node)
                    and pattern.arity == node.arity
                )
            is_alike = type(pattern) is type(node) and len(pattern.children) == len(node.children)
            return is_alike and all(map(match_node, pattern.children, node.children, strict=True))

        if isinstance(use, Symbol) and isinstance(self.name, t.Apply) and not self.name.head.indices:
            return values  # A bare RSS is the RSS(β) that was defined.
        if not match_node(self.name, use):
            return None
        for index, start in self.starts:
            assert index.values is not None
            value = values.get(index, index)
            if not (
                (isinstance(value, t.Number) and value.value >= start)
                or (start <= 1 and is_in_range(value, index.values))
            ):
                return None
        return values


@dataclass(frozen=True)
class Definitions:
    """For each name its definitions, the latest first."""

    by_key: Mapping[Key, tuple[Definition, ...]] = field(default_factory=dict)

    def find_definition(self, use: Term) -> Definition | None:
        return next(
            (item for item in self.by_key.get(get_key(use), ()) if item.match_use(use) is not None), None
        )

    def add_standard(self, standard: Collection[Definition]) -> Definitions:
        """Return these definitions with standard meanings, which apply where no other does."""
        by_key = dict(self.by_key)
        for item in standard:
            if item not in by_key.get(get_key(item.name), ()):
                by_key[get_key(item.name)] = (*by_key.get(get_key(item.name), ()), item)
        return Definitions(by_key)

    def add_definition(self, definition: Definition) -> Definitions:
        """Return these definitions with one more. What was defined from an older value keeps that value."""
        key, by_key = get_key(definition.name), dict(self.by_key)
        if (old := self.find_definition(definition.name)) and old.origin:
            unfolder = Unfolder(self, selected={key})
            for other, items in self.by_key.items():
                by_key[other] = tuple(
                    replace(
                        item,
                        body=unfolder.unfold(item.body),
                        doubts=(*item.doubts, Code.GUESSED_LABEL(name=format_unicode(old.name))),
                    )
                    if item.origin
                    and item is not old
                    and key in map(get_key, item.body.free - item.parameters)
                    else item
                    for item in items
                    if item is not old
                )
        result = Definitions({**by_key, key: (definition, *by_key.get(key, ()))})
        Unfolder(result).unfold(definition.name)
        return result


class Unfolder:
    """Replaces defined names by their meanings, and records the definitions that it used.

    With `selected`, other names stay unless they hide a bound variable. `frozen` names always stay.
    """

    def __init__(
        self, definitions: Definitions, selected: Collection[Key] | None = None, frozen: Collection[Key] = ()
    ) -> None:
        self.definitions, self.selected, self.frozen = definitions, selected, frozen
        self.complete = self if selected is None else Unfolder(definitions, None, frozen)
        self.used: dict[Definition, None] = {}
        self.doubts: dict[Diagnostic, None] = {}
        self.cache: dict[tuple[Node, frozenset[Key]], Node] = {}
        self.active: list[Definition] = []

    def unfold[N: Node](self, node: N, bound: frozenset[Key] = frozenset()) -> N:
        if (node, bound) not in self.cache:
            self.cache[node, bound] = self._unfold_node(node, bound)
        return cast(N, self.cache[node, bound])

    def _unfold_node(self, node: Node, bound: frozenset[Key]) -> Node:
        if not any(get_key(symbol) in self.definitions.by_key for symbol in (*node.free, *node.bound)):
            return node
        match node:
            case t.Pow(Symbol() | t.Apply() as base, t.Number(int(power))) if power % 2 == 0 and (
                square := self._unfold_use(base, bound, is_square=True)
            ):
                return square if power == 2 else square ** (power // 2)
            case Symbol() | t.Apply() if (
                not is_index(node)
                and not (isinstance(node, Symbol) and node.arity)
                and (meaning := self._unfold_use(node, bound))
            ):
                return meaning
        variables = [node.inputs[1]] if isinstance(node, t.Apply) and is_derivative(node) else node.bound
        inner = bound | {
            get_key(symbol)
            for variable in variables
            for symbol in variable.free
            if symbol is variable or not symbol.values
        }
        if isinstance(node, t.Derivative):
            return t.Derivative(
                self.unfold(node.body, inner), node.var, self.unfold(node.at, bound), node.order
            )
        return node.map(lambda child: self.unfold(child, inner))

    def _unfold_use(self, use: Term, bound: frozenset[Key], *, is_square: bool = False) -> Term | None:
        key = get_key(use)
        if key not in self.definitions.by_key or key in bound or key in self.frozen:
            return None
        definition = self.definitions.find_definition(use)
        if definition is None:
            self.doubts[Code.PARTIAL_DEFINITION(name=get_head_symbol(use).name)] = None
        if definition is None or (is_square and not definition.is_square):
            return None
        if definition in self.active:
            raise FormulaError(Code.CIRCULAR_DEFINITION(name=format_unicode(use)))
        parameters = frozenset(map(get_key, definition.parameters))
        if (
            self.selected is not None
            and key not in self.selected
            and (definition.is_guess or not definition.is_square)
            and definition.body.free
        ):
            hidden = set(map(get_key, self.complete.unfold(definition.body, parameters).free)) - parameters
            if hidden.isdisjoint(bound) and isinstance(use, type(definition.name)):
                return None
        if definition.is_square and not is_square and not conventions.is_spelled(conventions.SPREAD, key[0]):
            self.doubts[Code.PARTIAL_DEFINITION(name=format_unicode(use))] = None
            return None
        values = {
            symbol: self.unfold(value, bound) for symbol, value in (definition.match_use(use) or {}).items()
        }
        self.active.append(definition)
        try:
            body = t.substitute(
                self.unfold(definition.body, parameters | bound if parameters else bound), values
            )
        finally:
            self.active.pop()
        self.used[definition] = None
        self.doubts |= dict.fromkeys(definition.doubts)
        return t.Sqrt(body) if definition.is_square and not is_square else body
