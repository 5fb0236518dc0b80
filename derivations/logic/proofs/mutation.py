"""Mutation operators for statements, which imitate common errors in derivations."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

from derivations.logic import terms as t
from derivations.logic.terms import BINDING_FIELDS, get_field_nodes


@dataclass(frozen=True)
class Mutant:
    """A mutated `claim`. `kind` is "sign", "factor", "exponent", "index", "term" or "relation"."""

    kind: str
    claim: t.Statement


def generate_mutants(claim: t.Statement) -> list[Mutant]:
    """Return every statement that differs from `claim` by one mutation. Some may still be true."""
    unique: dict[t.Statement, Mutant] = {}
    symbols = [node for node in claim.walk() if isinstance(node, t.Symbol) and not node.arity]
    for kind, changed in _iter_mutations(claim, [s for s in symbols if s.values and s.values.last]):
        if changed is not claim and changed.free <= claim.free:
            unique.setdefault(changed, Mutant(kind, changed))
    return list(unique.values())


def _iter_mutations(node: t.Node, indices: list[t.Symbol]) -> Iterator[tuple[str, Any]]:
    for kind, build in _iter_root_mutations(node, indices):
        with suppress(t.IllFormedError):
            yield kind, build()
    if isinstance(node, t.Symbol | t.Identity | t.Ones):
        return
    fields, build_node = node.fields, cast(Any, type(node))
    for position, (name, value) in reversed(list(enumerate(zip(node.__match_args__, fields, strict=True)))):
        for k, child in enumerate(get_field_nodes(value) if name not in BINDING_FIELDS else ()):
            for kind, changed in _iter_mutations(child, indices):
                new = (*value[:k], changed, *value[k + 1 :]) if isinstance(value, tuple) else changed
                with suppress(t.IllFormedError):
                    yield kind, build_node(*fields[:position], new, *fields[position + 1 :])


def _iter_root_mutations(node: t.Node, indices: list[t.Symbol]) -> Iterator[tuple[str, Any]]:
    match node:
        case t.Relation(left, op, right):
            reversed_ops: dict[t.RelationOp, t.RelationOp] = {
                "<=": ">=",
                ">=": "<=",
                "<": ">",
                ">": "<",
                "=": "<",
                "!=": "=",
            }
            yield "factor", lambda: t.Relation(left, op, 2 * right if right is not t.ZERO else t.ONE)
            yield "relation", lambda: t.Relation(left, reversed_ops[op], right)
        case t.Add(parts) | t.Mul(parts):
            for k, part in enumerate(parts):
                rest = parts[:k] + parts[k + 1 :]
                kind = "term" if isinstance(node, t.Add) else "factor"
                yield kind, lambda rest=rest: rest[0] if len(rest) == 1 else type(node)(rest)
                if isinstance(node, t.Add) and not isinstance(part, t.Neg):
                    yield "sign", lambda k=k: t.Add((*parts[:k], t.Neg(parts[k]), *parts[k + 1 :]))
        case t.Neg(body):
            yield "sign", lambda: body
        case t.Div(numerator, denominator):
            yield "factor", lambda: numerator
            yield "exponent", lambda: numerator / denominator**2
        case t.Pow(base, exponent):
            yield "exponent", lambda: base
            successor = t.as_term(exponent.value + 1) if isinstance(exponent, t.Number) else exponent + 1
            yield "exponent", lambda: base**successor
        case t.Transpose(body) | t.Inverse(body) | t.Sqrt(body):
            yield "exponent", lambda: body
        case t.Number(value) if not -1 <= value <= 1:
            yield "factor", lambda: t.as_term(value + 1)
        case t.Symbol() if node in indices:
            for other in [*[index for index in indices if index.values is node.values], t.ONE]:
                yield "index", lambda other=other: other
