"""The forms that a definition and a regularity condition must have. Anything else is an assumption."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from derivations.logic import terms as t
from derivations.logic.proofs.records import Hypothesis, regularity


def complete_hypotheses(
    hypotheses: Sequence[Hypothesis], conclusions: Iterable[t.Statement]
) -> tuple[Hypothesis, ...]:
    """Return `hypotheses` and the signs that SymPy symbols declare, each with the kind of its form."""
    stated = [hypothesis.claim for hypothesis in hypotheses]
    claims = [*stated, *conclusions]
    signs = [sign for sign in t.state_declared_signs(claims) if sign not in stated]
    domain_conditions = {_strip_binders(c) for claim in claims for c in t.conditions(claim)}
    dependencies: dict[t.Symbol, frozenset[t.Symbol]] = {}

    def has_declared_form(hypothesis: Hypothesis) -> bool:
        if hypothesis.declared_kind == "definition":
            return _add_definition(hypothesis.claim, dependencies)
        return hypothesis.declared_kind == "assumption" or _is_regularity(hypothesis.claim, domain_conditions)

    declared = [regularity(f"the sign of {_strip_binders(sign).children[0]!r}", sign) for sign in signs]
    return tuple(
        hypothesis if has_declared_form(hypothesis) else replace(hypothesis, is_reclassified=True)
        for hypothesis in (*hypotheses, *declared)
    )


def _strip_binders(claim: t.Statement) -> t.Statement:
    while isinstance(claim, t.ForAll | t.Implies):
        claim = claim.body if isinstance(claim, t.ForAll) else claim.conclusion
    return claim


def _is_regularity(claim: t.Statement, domain_conditions: Collection[t.Statement]) -> bool:
    match claim := _strip_binders(claim):
        case t.And(parts):
            return all(_is_regularity(part, domain_conditions) for part in parts)
        case t.Invertible() | t.Continuous():
            return True
        case t.Relation(left, "<" | ">" | "!=", right):
            if all(isinstance(side, t.Symbol | t.Apply) or not side.free for side in (left, right)):
                return True
            # A positive denominator is a non-zero denominator.
            if right is t.ZERO and not {t.Ne(left, 0), left >= 0}.isdisjoint(domain_conditions):
                return True
    return claim in domain_conditions


def _add_definition(claim: t.Statement, dependencies: dict[t.Symbol, frozenset[t.Symbol]]) -> bool:
    """Return whether `claim` defines a name that is not in `dependencies`, without a cycle. If so, add it.

    Such a claim can be satisfied whatever the values of the other symbols, so it constrains none of them.
    """
    variables: set[t.Symbol] = set()
    used: set[t.Symbol] = set()
    while isinstance(claim, t.ForAll | t.Implies):
        if isinstance(claim, t.ForAll):
            variables.add(claim.var)
            claim = claim.body
        else:
            used |= claim.premise.free
            claim = claim.conclusion
    if not (isinstance(claim, t.Relation) and claim.op == "=" and (name := _split_name(claim.left))):
        return False
    (head, inputs), body = name, claim.right
    if head in dependencies or head in variables or head.values or head.sign or head.distribution:
        return False
    if not variables.intersection(body.free).issubset(inputs):
        return False
    if not head.random and not _is_determined_by(body, inputs):
        return False
    used = used.union(body.free, *[value.free for value in inputs]) - variables
    pending = list(used)
    while pending:
        reached = dependencies.get(pending.pop(), frozenset()) - used
        used |= reached
        pending += reached
    if head not in used:
        dependencies[head] = frozenset(used)
    return head not in used


def _split_name(term: t.Term) -> tuple[t.Symbol, tuple[t.Term, ...]] | None:
    """Return the symbol and the inputs of `term`: a symbol, a member, or a matrix entry within range."""
    match term:
        case t.Symbol():
            return term, ()
        case t.Apply(head, inputs):
            return head, inputs
        case t.Entry(matrix, row, column) if name := _split_name(matrix):
            ranges = [getattr(index, "values", None) for index in (row, column)]
            is_in_range = all(
                index is t.ONE or values is t.Range(1, size)
                for index, values, size in zip((row, column), ranges, matrix.shape, strict=True)
            )
            return (name[0], (*name[1], row, column)) if is_in_range else None
    return None


def _is_determined_by(node: t.Node, inputs: Collection[t.Term]) -> bool:
    """Return whether `node` is random only through the random terms among `inputs`."""
    if node in inputs or not node.is_random:
        return True
    if isinstance(node, t.MomentOperator):
        return all(
            _is_determined_by(given, inputs) for given in node.given if not isinstance(given, t.Statement)
        )
    return not isinstance(node, t.Symbol) and all(_is_determined_by(child, inputs) for child in node.children)
