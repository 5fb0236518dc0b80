"""Formatting of a model as text and Markdown, such as "K = 2, σ = 1, ε₁ = ε₂ = ±1"."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from derivations.logic import terms as t
from derivations.logic.models.formatting import (
    Equation,
    MathText,
    Phrase,
    approximate_value,
    build_sum,
    concat_text,
    format_equation,
    format_name,
    format_tuple,
    format_value,
    join_text,
    to_term,
)
from derivations.logic.models.semantics.evaluation import evaluate_shape
from derivations.logic.models.semantics.interpretation import Component, Inputs
from derivations.logic.models.semantics.model import Model
from derivations.logic.models.semantics.problem import is_size
from derivations.logic.models.values import random_variables as rv
from derivations.logic.models.values.errors import EvaluationError
from derivations.logic.models.values.matrices import Matrix, Value, get_entries
from derivations.logic.models.values.random_variables import RandomVar
from derivations.logic.models.values.scalars import ZERO, Scalar, get_level
from derivations.logic.printing import format_unicode_name


class JointDistribution(NamedTuple):
    """The joint distribution of the variables `names`, independent of those of every other instance."""

    names: list[MathText]
    rows: list[rv.Label]
    probabilities: list[Scalar]

    def format_text(self, copies: Sequence[JointDistribution] = ()) -> Phrase:
        """Format this distribution, together with the independent, identically distributed `copies`."""
        if copies:
            names = join_text(format_tuple(table.names) for table in (self, *copies))
            return concat_text(names, " each ", self._format_rows(self.rows, lambda value: value))
        if all(len(set(row)) == 1 for row in self.rows):
            return self._format_rows([row[:1] for row in self.rows], partial(format_equation, *self.names))
        return self._format_rows(self.rows, partial(format_equation, format_tuple(self.names)))

    def _format_rows(self, rows: list[rv.Label], format_first: Callable[[MathText], MathText]) -> Phrase:
        is_uniform = len(set(self.probabilities)) == 1
        if is_uniform and len(rows) == 2 and all(not a + b for a, b in zip(*rows, strict=True)):
            magnitude = format_tuple(list(map(format_value, rows[-1])))
            return concat_text(format_first(MathText("±" + magnitude.text, r"\pm " + magnitude.latex)))
        first, *middle, last = [format_tuple(list(map(format_value, row))) for row in rows]
        suffix = concat_text("with probabilities ", join_text(map(format_value, self.probabilities)))
        values = concat_text(join_text([format_first(first), *middle]), " or ", last)
        return concat_text(values, " (", "equally likely" if is_uniform else suffix, ")")


@dataclass(frozen=True)
class ModelDescription(Phrase):
    """The values that a set of statements depends on: non-random (`fixed`) and random (`tables`)."""

    fixed: tuple[Equation, ...]
    tables: tuple[JointDistribution, ...]

    def to_json(self) -> dict[str, Any]:
        tables = [
            {
                "names": [name.text for name in table.names],
                "outcomes": [[format_value(x).text for x in row] for row in table.rows],
                "probabilities": [format_value(p).text for p in table.probabilities],
            }
            for table in self.tables
        ]
        values = {name.text: value.text for name, value in self.fixed}
        return {"text": self.text, "markdown": self.markdown, "values": values, "random": tables}


SymbolReads = dict[tuple[t.Symbol, Inputs], Value]


def trace_reads(model: Model, task: Callable[[], object]) -> SymbolReads:
    """Run `task` and return the values of the free symbols that it reads from `model`."""
    saved_memo, model.memo = model.memo, {}
    reads: SymbolReads = {}
    model.reads = reads
    try:
        with suppress(EvaluationError):
            task()
    finally:
        model.memo, model.reads = saved_memo, None
    return reads


def describe_model(model: Model, statements: Sequence[t.Statement] | None = None) -> ModelDescription:
    """Describe the undefined symbols of `model` that `statements` (default: its hypotheses) depend on."""
    targets = model.problem.clauses if statements is None else statements
    return summarize_reads(model, trace_reads(model, lambda: list(map(model.get_truth, targets))))


def summarize_reads(model: Model, reads: SymbolReads) -> ModelDescription:
    fixed: list[Equation] = []
    random: list[tuple[MathText, RandomVar]] = []
    zeros: list[MathText] = []
    for symbol, values in _group_by_symbol(model, reads):
        if model.constants.get(symbol) == 0:
            zeros.append(MathText(format_unicode_name(symbol.name), symbol.name))
        elif formulas := list(_format_formulas(model, symbol, values)):
            fixed += formulas
        elif (table := _convert_to_array(symbol, values)) is not None:
            fixed.append((MathText(format_unicode_name(symbol.name), symbol.name), format_value(table)))
        else:
            for name, value in iter_named_values(symbol, values):
                if type(value) is RandomVar and len(set(value.values)) > 1:
                    random.append((name, rv.drop_unused_sources(value)))
                else:
                    fixed.append((name, format_value(value.values[0] if type(value) is RandomVar else value)))
    tables = tuple(_iter_distributions(random))
    zero_chain = [format_equation(*zeros, format_value(ZERO))] if zeros else []
    equations = join_text([*(format_equation(*sides) for sides in fixed), *zero_chain])
    fixed += [(name, format_value(ZERO)) for name in zeros]
    by_distribution: dict[object, list[JointDistribution]] = {}
    for table in tables:
        by_distribution.setdefault((*table.rows, *table.probabilities), []).append(table)
    groups = join_text((first.format_text(copies) for first, *copies in by_distribution.values()), "; ")
    parts = equations, concat_text(groups, ", independently" if tables[1:] else "")
    phrase = join_text([part for part in parts if part.text], "; " if tables[1:] else ", ")
    return ModelDescription(phrase.text, phrase.markdown, tuple(fixed), tables)


def _group_by_symbol(model: Model, reads: SymbolReads) -> Iterator[tuple[t.Symbol, dict[Inputs, Value]]]:
    """Yield the symbols in `reads` with their values: sizes first, then undefined symbols in read order."""
    grouped: dict[t.Symbol, dict[Inputs, Value]] = {}
    for (symbol, inputs), value in reads.items():
        grouped.setdefault(symbol, {})[inputs] = value
    for symbol in sorted(grouped, key=lambda symbol: not is_size(symbol)):
        if is_size(symbol) or not all(model.is_defined(symbol, inputs) for inputs in grouped[symbol]):
            yield symbol, grouped[symbol]


def iter_named_values(symbol: t.Symbol, values: dict[Inputs, Value]) -> Iterator[tuple[MathText, Value]]:
    """Yield (name, value) for each of the `values` of `symbol`. A random matrix is split into entries."""
    concrete = [inputs for inputs in values if all(get_level(x) <= 0 for v in inputs for x in get_entries(v))]
    concrete.sort(key=lambda inputs: [approximate_value(x) for v in inputs for x in get_entries(v)])
    for inputs in concrete:
        name, value = format_name(symbol, inputs), values[inputs]
        if type(value) is Matrix and rv.get_space([value]):
            for r, row in enumerate(value.rows, 1):
                for c, entry in enumerate(row, 1):
                    index = f"{r}, {c}" if row[1:] else f"{r}"
                    inner = MathText(f"{name.text}[{index}]", f"{{{name.latex}}}_{{{index}}}")
                    is_vector = not inputs and not row[1:] and symbol.shape[1] is t.ONE
                    yield format_value(symbol[r]) if is_vector else inner, entry
        else:
            yield name, value


def _convert_to_array(symbol: t.Symbol, values: dict[Inputs, Value]) -> Value | None:
    """Return the family's `values` as a vector or matrix, or None unless the indices are 1, 2, …."""
    is_family = symbol.is_scalar and not symbol.arguments and symbol.indices in (1, 2)
    if symbol.random or not is_family or len(values) < 2:
        return None
    rows = [list(row) for _, row in groupby(sorted(values), key=lambda inputs: inputs[0])]
    height, width = len(rows), len(rows[0])
    expected = [[(r, c)[: symbol.indices] for c in range(1, width + 1)] for r in range(1, height + 1)]
    if rows != expected or (symbol.indices == 2 and width == 1):
        return None
    return Matrix(tuple(tuple(values[inputs] for inputs in row) for row in rows))


def _format_formulas(model: Model, symbol: t.Symbol, values: dict[Inputs, Value]) -> Iterator[Equation]:
    """Yield (name, formula) for the function `symbol`, unless it is represented as a table."""
    supplied = [f for f in model.problem.example.formulas if f.head is symbol and f.over and symbol.arguments]
    for formula in supplied:
        yield format_value(t.Apply(symbol, formula.inputs)), format_value(formula.body)
    is_polynomial = symbol in model.problem.polynomial_symbols and symbol not in model.problem.formulas
    if supplied or symbol.random or not is_polynomial:
        return
    width = sum(len(get_entries(value)) for value in next(iter(values))[symbol.indices :])
    variables = [t.Symbol("t" if width == 1 else f"t_{k + 1}") for k in range(width)]
    inputs = variables if width == symbol.arguments else [t.Symbol("t")] * symbol.arguments
    height, columns = evaluate_shape(symbol, model, {})
    for indices in sorted({model.make_table_key(inputs[: symbol.indices]) for inputs in values}):
        application: t.Term = t.Apply(symbol, (*map(to_term, indices), *inputs))
        for position in [(r + 1, c + 1) for r in range(height) for c in range(columns)]:
            name = application if symbol.is_scalar else t.Entry(application, *map(t.Number, position))
            component = Component(symbol, indices, position)
            yield format_value(name), _format_piecewise(model, component, variables)


def _format_piecewise(model: Model, component: Component, variables: list[t.Symbol]) -> MathText:
    def build_piece(index: int) -> t.Term:
        terms = model.get_piece_terms(component, len(variables), index, (), {})
        return build_sum((c, [build_power(*pair) for pair in Counter(m).items()]) for c, m in terms)

    def build_power(index: int, exponent: int) -> t.Term:
        return variables[index] if exponent == 1 else variables[index] ** exponent

    knots = model.get_knots(component.symbol)
    pieces = list(map(build_piece, range(len(knots) + 1)))
    cases = [(pieces[k], knot) for k, knot in enumerate(knots) if pieces[k] is not pieces[k + 1]]
    last = format_value(pieces[-1])
    if not cases:
        return last
    formatted = [(format_value(term), format_value(variables[0] < to_term(knot))) for term, knot in cases]
    text = "".join(f"{term.text} if {condition.text}, else " for term, condition in formatted) + last.text
    rows = "".join(rf"{term.latex} & {condition.latex} \\ " for term, condition in formatted) + last.latex
    return MathText(f"({text})", rf"\begin{{cases}} {rows} & \text{{otherwise}} \end{{cases}}")


def _iter_distributions(random: list[tuple[MathText, RandomVar]]) -> Iterator[JointDistribution]:
    """Yield one distribution for each group of variables in `random` that is connected by shared sources."""
    while random:
        sources = set(random[0][1].space)
        while added := {s for _, x in random if not sources.isdisjoint(x.space) for s in x.space} - sources:
            sources |= added
        linked = [pair for pair in random if not sources.isdisjoint(pair[1].space)]
        random = [pair for pair in random if sources.isdisjoint(pair[1].space)]
        space = tuple(sorted(sources, key=lambda source: source.serial_number))
        masses: dict[tuple[Scalar, ...], Scalar] = {}
        outcomes = zip(*[rv.broadcast(value, space) for _, value in linked], strict=True)
        for row, probability in zip(outcomes, rv.get_probabilities(space), strict=True):
            masses[row] = masses.get(row, 0) + probability
        rows = sorted(masses, key=lambda row: list(map(approximate_value, row)))
        yield JointDistribution([name for name, _ in linked], rows, [masses[row] for row in rows])
