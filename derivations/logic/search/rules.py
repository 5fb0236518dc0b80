"""Decomposition of facts into rules: patterns that can be matched and then instantiated."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice, product
from typing import Literal, Protocol

from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.kernel import Theorem
from derivations.logic.kernel.equality import expand_entrywise
from derivations.logic.kernel.normal import normalize
from derivations.logic.kernel.normal.functions import factor_poly
from derivations.logic.kernel.normal.polynomials import Monomial, Poly, Rational, get_range, is_in_range
from derivations.logic.search.errors import RECOVERABLE_ERRORS

Elimination = t.Symbol | int | Literal["premise", "entries", "indicator"]
Variables = tuple[t.Symbol, ...]
Assignment = Mapping[t.Symbol, t.Term]
MAX_ASSIGNMENTS = 64
MAX_FACTORED_ATOMS = 8


class PremiseProver(Protocol):
    def prove_premise(self, claim: t.Statement) -> Theorem: ...
    def restate(self, theorem: Theorem, claim: t.Statement) -> Theorem: ...


@dataclass(frozen=True, eq=False)
class Rule:
    """A conclusion `pattern` of `source`, reached by the eliminations in `path`. Variables are ?0, ?1, ..."""

    source: Theorem
    path: tuple[Elimination, ...]
    pattern: t.Statement
    variables: Variables

    @property
    def relation(self) -> t.Relation:
        assert isinstance(self.pattern, t.Relation)
        return self.pattern

    def instantiate(self, values: Assignment, prover: PremiseProver) -> Theorem:
        theorem = self.source
        for step in self.path:
            claim = theorem.claim
            if isinstance(step, t.Symbol):
                theorem = kernel.specialise(theorem, values.get(step) or get_default(step))
            elif isinstance(step, int):
                theorem = kernel.split_conjunction(theorem)[step]
            elif step == "indicator":
                theorem = kernel.multiply_by_indicator(theorem)
            elif isinstance(claim, t.Implies):
                theorem = kernel.modus_ponens(theorem, prover.prove_premise(claim.premise))
            elif isinstance(claim, t.Relation):
                theorem = prover.restate(theorem, expand_entrywise(claim))
        return theorem

    def iter_assignments(self, scope: t.Node, subset: Variables | None = None) -> Iterator[Assignment]:
        """Yield assignments of subterms of `scope` to `subset`, which defaults to all of `variables`."""
        targets = self.variables if subset is None else subset
        options = [find_candidates(v, scope) or ([get_default(v)] if v.values else []) for v in targets]
        return (
            dict(zip(targets, values, strict=True)) for values in islice(product(*options), MAX_ASSIGNMENTS)
        )


def get_relation(theorem: Theorem) -> t.Relation:
    assert isinstance(theorem.claim, t.Relation)
    return theorem.claim


def try_normalize(term: t.Term) -> Poly:
    with suppress(*RECOVERABLE_ERRORS):
        return normalize(term)
    return {}


def factor_if_small(poly: Poly) -> tuple[Rational, Monomial]:
    """Factor `poly` if it has few atoms. Multivariate factoring can take minutes and is not budgeted."""
    if (count := len({base for monomial in poly for base, _ in monomial})) > MAX_FACTORED_ATOMS:
        raise kernel.RuleApplicationError(f"cannot factor {count} atoms; the limit is {MAX_FACTORED_ATOMS}")
    return factor_poly(poly)


def get_default(var: t.Symbol) -> t.Term:
    if var.values is None:
        raise kernel.RuleApplicationError(f"variable {var.name} has no assigned value and no default")
    return t.Number(var.values.first)


def extract_rules(theorem: Theorem) -> list[Rule]:
    return [Rule(theorem, *entry) for entry in _get_conclusions(theorem.claim, (), ())]


@cache
def _get_conclusions(
    claim: t.Statement, path: tuple[Elimination, ...], variables: Variables
) -> list[tuple[tuple[Elimination, ...], t.Statement, Variables]]:
    match claim:
        case t.ForAll(var, body) if not var.arity:
            name = t.rename_symbol(var, f"?{len(variables)}")
            return _get_conclusions(t.substitute(body, {var: name}), (*path, name), (*variables, name))
        case t.And(parts):
            return [c for k, part in enumerate(parts) for c in _get_conclusions(part, (*path, k), variables)]
        case t.Implies(guard, t.Relation(op=op, is_scalar=True) as body) if op != "!=" and _is_guard(guard):
            weighted = t.Indicator(guard) * body.difference
            pattern = t.Eq(weighted, 0) if op == "=" else weighted >= 0
            unconditional = ((*path, "indicator"), pattern, variables)
            if op in ("<", ">") or guard.free.isdisjoint(variables):
                return [unconditional, ((*path, "premise"), body, variables)]
            return [unconditional]
        case t.Implies(_, conclusion):
            return _get_conclusions(conclusion, (*path, "premise"), variables)
        case t.Relation(is_scalar=False):
            return _get_conclusions(expand_entrywise(claim), (*path, "entries"), variables)
    return [(path, claim, variables)]


def _is_guard(premise: t.Statement) -> bool:
    """Return whether `premise` only compares indices, and so may hold for only some terms of a sum."""
    if isinstance(premise, t.And):
        return all(map(_is_guard, premise.parts))
    is_comparison = isinstance(premise, t.Relation) and premise.is_scalar and not premise.is_random
    return is_comparison and all(symbol.values for symbol in premise.free)


@cache
def find_candidates(var: t.Symbol, scope: t.Node) -> list[t.Term]:
    """Return the indices, arguments and symbols in `scope` that may be substituted for `var`."""
    subterms: list[t.Node] = []
    for node in scope.walk():
        match node:
            case t.Apply(_, inputs):
                subterms += inputs
            case t.Entry(_, row, column):
                subterms += [row, column] if column is not t.ONE else [row]
            case t.Derivative():
                subterms.append(node.at)
        if isinstance(node, t.Symbol) or (isinstance(node, t.Apply) and get_range(node)):
            subterms.append(node)
    terms = [term for term in dict.fromkeys(subterms) if isinstance(term, t.Term)]
    return [term for term in terms if _is_candidate(term, var, scope)]


def _is_candidate(term: t.Term, var: t.Symbol, scope: t.Node) -> bool:
    if not term.free <= scope.free or term.shape != var.shape or (isinstance(term, t.Symbol) and term.arity):
        return False
    if var.values is None:
        return get_range(term) is None
    return is_in_range(term, var.values) and (term is not var.values.last or _is_subscript(term, scope))


def _is_subscript(term: t.Term, scope: t.Node) -> bool:
    return any(isinstance(node, t.Apply | t.Entry) and term in node.children for node in scope.walk())
