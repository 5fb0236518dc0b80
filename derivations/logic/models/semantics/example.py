"""A partial model supplied by an author, which the finder completes and verifies."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from derivations.logic import terms as t
from derivations.logic.models.values.random_variables import Chance, RandomVar

type Terms = tuple[t.Term, ...]


class ExampleError(ValueError):
    """An `Example` has an invalid value for a symbol, or does not satisfy its hypotheses."""


class SymbolFormula(NamedTuple):
    """The definition `head(*inputs) = body`, for all values of the variables `over` that satisfy `where`.

    `body` is a term or, in an example, a random variable or the rows of a matrix.
    """

    head: t.Symbol
    inputs: Terms
    over: tuple[t.Symbol, ...]
    body: Any
    where: t.Statement | None = None
    multiplier: t.Term | None = None
    """If set, the definition is `multiplier · head(*inputs) = body`."""


class Example:
    """A partial assignment of `values` to symbols.

    A number is an int, a Fraction or a term. A vector or a family is a list, and a matrix a list of rows. A
    function is a `Lambda`, or a dict of some of its values. A random value is built from a `Chance`:

        coin = Chance(1, 1)
        Example({K: 2, eps: [coin(-1, 1), coin(-1, 1)], f: Lambda((x,), x**2)})

    `caption` is a sentence that the site prints before the values.
    """

    def __init__(self, values: Mapping[t.Symbol, Any], caption: str = "") -> None:
        values = {t.as_symbol(symbol): value for symbol, value in values.items()}
        self.values, self.caption = values, caption
        self.sources: dict[Chance, None] = {}
        self.sizes: dict[t.Symbol, int] = {}
        self.formulas = [f for head, value in values.items() for f in self._expand_value(head, (), value)]

    def infer_sizes(self, statements: Sequence[t.Node]) -> dict[t.Symbol, int]:
        """Return the sizes in `statements` that `values` omits but that its list lengths determine."""
        lengths: dict[t.Symbol, int] = {}
        for node in (node for statement in statements for node in statement.walk()):
            if isinstance(node, t.Apply) and node.head.indices:
                items = self.values.get(node.head)
                for index in node.inputs[: node.head.indices]:
                    if not isinstance(items, list | tuple):
                        break
                    last = index.values.last if isinstance(index, t.Symbol) and index.values else None
                    if isinstance(last, t.Symbol):
                        lengths.setdefault(last, len(items))
                    items = items[0]
        return {size: value for size, value in (lengths | self.sizes).items() if size not in self.values}

    def _expand_value(self, symbol: t.Symbol, inputs: Terms, value: Any) -> Iterator[SymbolFormula]:
        missing_count = symbol.arity - len(inputs)
        if missing_count == 0:
            yield SymbolFormula(symbol, inputs, (), self._convert_value(symbol, value))
        elif isinstance(value, t.Lambda) and len(value.over) == missing_count:
            body = self._convert_value(symbol, value.body)
            yield SymbolFormula(symbol, inputs + value.over, value.over, body)
        elif isinstance(value, Mapping) and missing_count > 0:
            for key, item in value.items():
                keys = tuple(map(t.as_term, key if isinstance(key, tuple) else (key,)))
                yield from self._expand_value(symbol, inputs + keys, item)
        elif isinstance(value, list | tuple) and value and missing_count > 0:
            for index_value, item in enumerate(value, 1):
                yield from self._expand_value(symbol, (*inputs, t.Number(index_value)), item)
        else:
            raise ExampleError(
                f"{symbol.name} takes {symbol.arity} inputs, incompatible with value={value!r}"
            )

    def _convert_value(self, symbol: t.Symbol, value: Any) -> Any:
        if not isinstance(value, list | tuple):
            return self._convert_entry(symbol, value)
        rows = [row if isinstance(row, list | tuple) else [row] for row in value]
        if len({len(row) for row in rows}) != 1:
            raise ExampleError(f"the rows of {symbol.name} must have equal lengths, got value={value!r}")
        for size, length in zip(symbol.shape, (len(rows), len(rows[0])), strict=True):
            if isinstance(size, t.Symbol):
                self.sizes.setdefault(size, length)
        return [[self._convert_entry(symbol, entry) for entry in row] for row in rows]

    def _convert_entry(self, symbol: t.Symbol, value: Any) -> Any:
        if isinstance(value, RandomVar):
            self.sources |= dict.fromkeys(value.space)
        else:
            value = t.as_term(value)
        if not symbol.random and (isinstance(value, RandomVar) or value.is_random):
            raise ExampleError(f"{symbol.name} is fixed (random=False), but its value is random")
        return value
