"""A model in which the hypotheses hold and a claim is false, with the location of the failure."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

from derivations.logic import terms as t
from derivations.logic.models.description import (
    SymbolReads,
    describe_model,
    iter_named_values,
    summarize_reads,
    trace_reads,
)
from derivations.logic.models.formatting import (
    Phrase,
    concat_text,
    format_equation,
    format_name,
    format_value,
    join_text,
    join_with_and,
    to_term,
)
from derivations.logic.models.semantics import evaluation, truth
from derivations.logic.models.semantics.evaluation import evaluate, iter_scopes
from derivations.logic.models.semantics.example import ExampleError
from derivations.logic.models.semantics.interpretation import Scope, Truth
from derivations.logic.models.semantics.model import Model
from derivations.logic.models.semantics.truth import compare_to_zero, decide, run_with_budget
from derivations.logic.models.values import matrices
from derivations.logic.models.values import random_variables as rv
from derivations.logic.models.values.errors import EvaluationError, UndecidableError, UndefinedError
from derivations.logic.models.values.matrices import Value
from derivations.logic.models.values.scalars import get_level
from derivations.logic.terms import is_index

type Subformula = tuple[t.Statement, Scope]
type Sides = tuple[Value, Value]
MAX_SIDE_LENGTH = 28


class _FailureReport(NamedTuple):
    values: Phrase
    locations: list[Phrase]
    """The index values and the outcome at which the claim is false, if they are relevant."""
    sides: Sides | None
    finding: Phrase


@dataclass(frozen=True)
class Counterexample:
    """A `model` that refutes `claim`. `text` is like "K = 2, σ = 1, ε₁ = ε₂ = ±1: Var(f̂) is 1, not 1/2"."""

    claim: t.Statement
    model: Model
    label: str = ""
    """The name of the claim, if the theorem has several."""
    remarks: tuple[t.Term | t.Statement, ...] = ()
    """Terms to evaluate and statements to verify in the model, appended to the text."""

    @property
    def text(self) -> str:
        return self._phrase.text

    @property
    def markdown(self) -> str:
        return self._phrase.markdown

    @property
    def left(self) -> t.Term | None:
        """The value of the left side as a term, if the claim fails at a relation between numbers."""
        return to_term(self.sides[0]) if self.sides and type(self.sides[0]) is not matrices.Matrix else None

    @property
    def sides(self) -> Sides | None:
        """The exact values of both sides, if the claim fails at a relation."""
        return self._failure.sides

    def format_sentences(self, opening: str = "Take") -> str:
        """Return `markdown` as full sentences that start with `opening`: "Take K = 2, …. Then …"."""
        values, locations, _, finding = self._failure
        outcome = join_text([*locations, finding], ", ").markdown + self._sampling_note.markdown
        if values.text:
            sentence = f"{opening} {values.markdown}. Then{',' if locations else ''} {outcome}."
        else:
            sentence = f"{outcome[0].upper()}{outcome[1:]}."
        remarks = join_with_and(map(self._format_remark, self.remarks)).markdown
        return f"{sentence} Note that {remarks}." if remarks else sentence

    def to_json(self) -> dict[str, Any]:
        left, right = (format_value(side).text for side in self.sides) if self.sides else (None, None)
        fields = {"text": self.text, "markdown": self.markdown, "left": left, "right": right}
        values = describe_model(self.model, [self.claim, *self.model.problem.clauses])
        return values.to_json() | fields | {"sampled": list(map(repr, self.model.sampled_clauses))}

    def __str__(self) -> str:
        return self.text

    @cached_property
    def _phrase(self) -> Phrase:
        values, locations, _, finding = self._failure
        setting = join_text([values, *locations] if values.text else locations, "; ")
        outcome = join_text([finding, *map(self._format_remark, self.remarks)], "; ")
        return concat_text(setting, ": " if setting.text else "", outcome, self._sampling_note)

    @property
    def _sampling_note(self) -> Phrase:
        formatted = join_text(map(format_value, self.model.sampled_clauses))
        return concat_text(" (only sampled: ", formatted, ")") if formatted.text else concat_text()

    def _format_remark(self, remark: t.Term | t.Statement) -> Phrase:
        if isinstance(remark, t.Term):
            return concat_text(
                format_equation(format_value(remark), format_value(self.model.get_value(remark)))
            )
        if self.model.get_truth(remark) is not Truth.TRUE:
            raise ExampleError(f"{remark!r} is not exactly true in the model")
        return concat_text(format_value(remark))

    @cached_property
    def _failure(self) -> _FailureReport:
        model, statement, scope = self.model, self.claim, dict[t.Symbol, Any]()
        with suppress(EvaluationError):
            statement, scope = run_with_budget(lambda: _locate_failure(self.claim, model, {}))
        reads = trace_reads(model, lambda: run_with_budget(lambda: decide(statement, model, scope)))
        fixed = [var for var in scope if _is_fixed(scope[var])]
        bound = [format_equation(format_name(var), format_value(scope[var])) for var in fixed]
        values = summarize_reads(model, _add_constraint_reads(model, reads))
        locations = [concat_text("at ", join_text(bound))] if bound else []
        sides, finding = None, concat_text("it is false that ", format_value(statement))
        with suppress(EvaluationError):
            if isinstance(statement, t.Exists):
                name, body = format_name(statement.var), format_value(statement.body)
                finding = concat_text("there is no ", name, " with ", body)
            elif isinstance(statement, t.Tends):
                limit = run_with_budget(partial(evaluation.evaluate_limit, statement, model, scope))
                if not rv.get_space(pair := (limit, evaluate(statement.value, model, scope))):
                    sides, finding = pair, concat_text("the limit is ", _format_mismatch(pair))
            elif isinstance(statement, t.Relation):
                sides, outcome = run_with_budget(partial(_evaluate_sides, statement, model, scope, reads))
                locations += [outcome] if outcome.text else []
                finding = _format_finding(statement, sides, self.label)
        return _FailureReport(values, locations, sides, finding)


def _add_constraint_reads(model: Model, reads: SymbolReads) -> SymbolReads:
    """Return `reads` plus the values read by the constraints of `model` on the same symbols."""
    symbols = {symbol for symbol, _ in reads if symbol.arity or not symbol.values or symbol.values.last}
    relevant = [clause for clause in model.problem.constraints if not symbols.isdisjoint(clause.free)]
    return reads | trace_reads(model, lambda: [model.get_truth(clause) for clause in relevant])


def _is_fixed(value: Any) -> bool:
    return not callable(value) and all(get_level(entry) <= 0 for entry in matrices.get_entries(value))


def _locate_failure(statement: t.Statement, model: Model, scope: Scope) -> Subformula:
    """Return the innermost false subformula of the false `statement`, with its scope."""
    for part, inner in _iter_subformulas(statement, model, scope):
        with suppress(UndecidableError, UndefinedError):
            if decide(part, model, inner) is Truth.FALSE:
                return _locate_failure(part, model, inner)
    return statement, scope


def _iter_subformulas(statement: t.Statement, model: Model, scope: Scope) -> Iterator[Subformula]:
    match statement:
        case t.And(parts):
            yield from ((part, scope) for part in parts)
        case t.Implies(_, conclusion):
            yield conclusion, scope
        case t.ForAll(var, body) if is_index(var):
            yield from ((body, inner) for inner in iter_scopes((var,), model, scope))
        case t.ForAll(var, body) if not (var.arity or var.random):
            for method in (truth.decide_samples, truth.partition_real_line):
                with suppress(UndecidableError, UndefinedError):
                    results = method(statement, model, scope)
                    yield from ((body, scope | {var: x}) for x, result in results if result is Truth.FALSE)


def _evaluate_sides(
    relation: t.Relation, model: Model, scope: Scope, reads: SymbolReads
) -> tuple[Sides, Phrase]:
    """Return both sides of `relation` at the first outcome where it is false, and that outcome as text."""
    both = [evaluate(side, model, scope) for side in (relation.left, relation.right)]
    random = [
        (name, x)
        for (symbol, inputs), value in reads.items()
        if not model.is_defined(symbol, inputs)
        for name, x in iter_named_values(symbol, {inputs: value})
        if type(x) is rv.RandomVar and len(set(x.values)) > 1
    ]
    space = rv.get_space(both)
    lefts, rights = (rv.broadcast(side, space) for side in both)
    for outcome, sides in enumerate(zip(lefts, rights, strict=True)):
        differences = matrices.get_entries(matrices.subtract(*sides))
        if any(compare_to_zero(difference, relation.op) is Truth.FALSE for difference in differences):
            assignments = [
                format_equation(name, format_value(rv.broadcast(x, space)[outcome]))
                for name, x in random
                if set(x.space) <= set(space)
            ]
            is_random = assignments and (len(set(lefts)) > 1 or len(set(rights)) > 1)
            return sides, concat_text("when ", join_with_and(assignments)) if is_random else concat_text()
    raise UndecidableError("the failure could not be located")


def _format_mismatch(sides: Sides) -> Phrase:
    return join_text(map(format_value, sides), ", not ")


def _format_finding(relation: t.Relation, sides: Sides, label: str) -> Phrase:
    """Format the values `sides` of `relation`, naming its terms if they are short enough."""
    terms = relation.left, relation.right
    named = terms[:1] if relation.op == "=" else terms
    lengths = [len(format_value(term).text) if term.free else 0 for term in named]
    if relation.op == "=" and 0 < lengths[0] <= MAX_SIDE_LENGTH:
        return concat_text(format_value(relation.left), " is ", _format_mismatch(sides))
    if relation.op != "=" and 0 < sum(lengths) <= 3 * MAX_SIDE_LENGTH // 2:
        values = [format_equation(*map(format_value, (terms[k], sides[k]))) for k in (0, 1) if lengths[k]]
        return concat_text(join_text(values, " and "), ", so ", format_value(relation), " is false")
    left, right = map(format_value, sides)
    side = f"the left side of “{label}”" if label else "the left side"
    return concat_text(side, " is ", left, " and the right is ", right)
