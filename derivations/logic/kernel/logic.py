"""Logical rules: assumptions, quantifiers, case analysis and induction."""

from collections.abc import Mapping

from derivations.logic import terms as t
from derivations.logic.kernel.errors import RuleApplicationError, require
from derivations.logic.kernel.finiteness import close_conditions
from derivations.logic.kernel.normal.polynomials import is_in_range
from derivations.logic.kernel.theorem import Theorem, _derive, _remove_assumption

FALSE = t.Relation(t.ZERO, ">", t.ZERO)


def assume(claim: t.Statement) -> Theorem:
    """Derive `claim` from the assumption `claim`."""
    return _derive(claim, assumptions=[claim])


def discharge(premise: t.Statement, theorem: Theorem) -> Theorem:
    """Remove the assumption `premise` from `theorem`, and make it the premise of an implication."""
    return _derive(t.Implies(premise, theorem.claim), _remove_assumption(theorem, premise))


def modus_ponens(implication: Theorem, premise: Theorem) -> Theorem:
    """Derive q from the `implication` p ⇒ q and the `premise` p."""
    match implication.claim:
        case t.Implies(antecedent, conclusion) if antecedent is premise.claim:
            return _derive(conclusion, implication, premise)
    raise RuleApplicationError("premise.claim is not the antecedent of implication.claim")


def conjoin(*theorems: Theorem) -> Theorem:
    """Derive the conjunction of `theorems`."""
    return _derive(t.And(tuple(theorem.claim for theorem in theorems)), *theorems)


def split_conjunction(theorem: Theorem) -> list[Theorem]:
    """Derive each part of the conjunction `theorem`."""
    if not isinstance(theorem.claim, t.And):
        raise RuleApplicationError(f"expected a conjunction, got {type(theorem.claim).__name__}")
    return [_derive(part, theorem) for part in theorem.claim.parts]


def has_assumption_on(theorem: Theorem, *variables: t.Symbol) -> bool:
    return any(not assumption.free.isdisjoint(variables) for assumption in theorem.assumptions)


def generalise(theorem: Theorem, var: t.Symbol) -> Theorem:
    """Quantify `theorem` over `var`, which no assumption may mention."""
    claim = t.ForAll(var, theorem.claim)
    require(not has_assumption_on(theorem, var), f"cannot generalise: an assumption mentions {var.name}")
    return _derive(claim, theorem)


def specialise(theorem: Theorem, value: t.Term | t.Lambda) -> Theorem:
    """Substitute `value` for the quantified variable of `theorem`; a random value, outcome by outcome."""
    claim = theorem.claim
    if not isinstance(claim, t.ForAll):
        raise RuleApplicationError(f"expected a ForAll, got {type(claim).__name__}")
    _check_value_type(claim.var, value)
    if value.is_random and not claim.var.random:
        # A union of null sets, one for each value, is null only if the values are countable.
        is_countable = claim.var.values is not None or not claim.body.is_random
        is_valid = is_countable and not claim.var.arity and _is_pointwise(claim.body)
        require(is_valid, f"a random value cannot replace {claim.var.name} in this statement")
    return _derive(t.substitute(claim.body, {claim.var: value}), theorem)


def _is_pointwise(claim: t.Statement, *, allow_guards: bool = True) -> bool:
    match claim:
        case t.And(parts):
            return all(_is_pointwise(part, allow_guards=allow_guards) for part in parts)
        case t.ForAll(_, body):
            return allow_guards and not claim.var.random and _is_pointwise(body)
        case t.Implies(premise, conclusion):
            is_fixed = allow_guards and not premise.is_random and _is_pointwise(premise, allow_guards=False)
            return is_fixed and _is_pointwise(conclusion)
    return isinstance(claim, t.Relation)


def instantiate(theorem: Theorem, values: Mapping[t.Symbol, t.Term | t.Lambda]) -> Theorem:
    """Substitute `values` throughout `theorem` and its assumptions. Non-random symbols stay non-random."""
    theorem = _derive(theorem.claim, theorem)
    combined = t.And((theorem.claim, t.And(tuple(theorem.finiteness)), *theorem.assumptions))
    for var, value in values.items():
        require(isinstance(var, t.Symbol), f"keys of values must be symbols, got {type(var).__name__}")
        _check_value_type(var.map(lambda size: t.substitute(size, values)), value)
        require(var.random or not value.is_random, f"{var.name} is fixed, and its value is random")
    claim, finite, *assumptions = t.substitute(combined, values).parts
    assert isinstance(finite, t.And)
    return _derive(claim, assumptions=assumptions, cites=theorem.cites, finite=finite.parts)


def _check_value_type(var: t.Symbol, value: t.Term | t.Lambda) -> None:
    message = f"the value given for {var.name} has the wrong arity, shape or range"
    if isinstance(value, t.Lambda):
        body, inputs = value.body, value.over
        require(len(inputs) == var.arity > 0, message)
        # The inputs are arbitrary terms, so neither the shape nor the range may depend on them.
        require(not any(symbol.random or symbol.arity or symbol in var.free for symbol in inputs), message)
        require(var.values is None or isinstance(body, t.Apply) or body.free.isdisjoint(inputs), message)
    else:
        body = value
        require((value.arity if isinstance(value, t.Symbol) else 0) == var.arity, message)
    require(body.shape == var.shape and (var.values is None or is_in_range(body, var.values)), message)


def eliminate_exists(existence: Theorem, name: t.Symbol, theorem: Theorem) -> Theorem:
    """Discharge the assumption of `theorem` that the fresh symbol `name` is a witness of `existence`."""
    claim = existence.claim
    if not isinstance(claim, t.Exists):
        raise RuleApplicationError(f"existence must be an Exists, got {type(claim).__name__}")
    rest = _remove_assumption(theorem, t.substitute(claim.body, {claim.var: name}))
    require(
        t.rename_symbol(name, claim.var.name) is claim.var, f"{name.name} differs in type from the witness"
    )
    is_fresh = name not in claim.free | rest.claim.free and not has_assumption_on(rest, name)
    require(is_fresh, f"{name.name} is not fresh")
    # Only the witness needs its conditions, but no statement can refer to it, so all values must meet them.
    finite = close_conditions(rest.finiteness, t.Exists(name, FALSE), frozenset())
    return _derive(rest.claim, existence, assumptions=rest.assumptions, cites=rest.cites, finite=finite)


def merge_cases(case: t.Relation, if_so: Theorem, if_not: Theorem) -> Theorem:
    """Derive the claim that `if_so` proves from the non-random `case`, and `if_not` from its negation."""
    require(not case.is_random, "case must be non-random")
    require(if_so.claim is if_not.claim, "if_so and if_not have different conclusions")
    return _derive(if_so.claim, _remove_assumption(if_so, case), _remove_assumption(if_not, case.negation))


def eliminate_false(contradiction: Theorem, claim: t.Statement) -> Theorem:
    """Derive any `claim` from the `contradiction` 0 > 0."""
    require(contradiction.claim is FALSE, "contradiction.claim must be 0 > 0")
    return _derive(claim, contradiction)


def induct(base: Theorem, step: Theorem) -> Theorem:
    """Derive a claim from the start of a range to one past its end, given the `base` case and the `step`."""
    match step.claim:
        case t.ForAll(t.Symbol(_, False, t.Range(first, last), arity=0) as var, t.Implies(claim, successor)):
            require(successor is t.substitute(claim, {var: var + 1}), "step must go from i to i + 1")
            require(base.claim is t.substitute(claim, {var: t.Number(first)}), f"base must be at {first}")
            index = t.make_fresh_symbol(
                t.Symbol(var.name, False, t.Range(first, last and last + 1)), claim.free - {var}
            )
            return _derive(t.ForAll(index, t.substitute(claim, {var: index})), base, step)
    raise RuleApplicationError("step must be a ForAll over an integer, with an implication as its body")
