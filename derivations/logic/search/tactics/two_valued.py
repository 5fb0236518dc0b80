"""Tactics for two-valued terms such as binary labels. Every function of such a term is affine in it."""

from collections.abc import Iterator
from functools import partial

from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.kernel import Theorem
from derivations.logic.kernel.normal import normalize
from derivations.logic.kernel.normal.functions import factor_poly
from derivations.logic.kernel.normal.polynomials import get_range
from derivations.logic.search.errors import NotProvedError
from derivations.logic.search.lemmas import LemmaThunk, replace_subterms
from derivations.logic.search.protocol import ProverProtocol, TwoValues
from derivations.logic.search.rules import get_relation, try_normalize


def iter_affine_lemmas(base: t.Term, prover: ProverProtocol) -> Iterator[LemmaThunk]:
    """Yield a thunk that proves `base` affine in its first two-valued subterm.

    If `base` itself is two-valued, yield thunks for its indicators and its square instead.
    """
    for name in (
        base.walk() if not isinstance(base, t.MomentOperator | t.IndexedOperator | t.CalculusOperator) else ()
    ):
        if not isinstance(name, t.Apply | t.Symbol) or (isinstance(name, t.Symbol) and name.arity):
            continue
        if name.free <= base.free and (values := prover.find_two_values(name)):
            functions = [t.Indicator(t.Eq(name, values.a)), t.Indicator(t.Eq(name, values.b)), name**2]
            for function in functions if name is base else [base]:
                yield partial(_prove_affine, function, name, values, prover)
            return


def _prove_affine(function: t.Term, name: t.Term, values: TwoValues, prover: ProverProtocol) -> Theorem:
    a, b, exhaustive = values
    at_a, at_b = (replace_subterms(function, {name: v}, in_moments=not name.is_random) for v in (a, b))
    cases = [(a, function, at_a), (b, function, at_b), (a, name, a), (b, name, b)]
    facts = [
        exhaustive,
        *[kernel.rewrite_under_indicator(t.Eq(name, value), old, new) for value, old, new in cases],
    ]
    partition, function_a, function_b, name_a, name_b = (get_relation(fact).difference for fact in facts)
    slope = (at_a - at_b) / (a - b)
    name_identity = t.add((name - b) * partition, -name_a, -name_b)
    zero = t.add(slope * name_identity, (at_b - function) * partition, function_a, function_b)
    return prover.restate(kernel.derive_sign(zero, *facts), t.Eq(function, at_b + slope * (name - b)))


def find_two_values(name: t.Term, prover: ProverProtocol) -> TwoValues:
    """Return the two values of `name`, from its integer range or a known quadratic with rational roots."""
    if (values := get_range(name)) and values.last is t.Number(values.first + 1):
        return TwoValues(t.Number(values.first), values.last, kernel.get_operator_axioms(name)[-1])
    for rule in prover.relations:
        powers = {power for monomial in try_normalize(rule.relation.difference) for power in monomial}
        is_quadratic = len({base for base, _ in powers}) == 1 and max(e for _, e in powers) == 2
        for choice in rule.iter_assignments(name) if rule.relation.op == "=" and is_quadratic else ():
            fact = prover.get_instance(rule, choice)
            if fact and ((name, 2),) in normalize(get_relation(fact).difference):
                return _solve_quadratic(name, fact, prover)
    raise NotProvedError


def _solve_quadratic(name: t.Term, fact: Theorem, prover: ProverProtocol) -> TwoValues:
    number, powers = factor_poly(normalize(get_relation(fact).difference))
    if [exponent for _, exponent in powers] != [1, 1]:
        raise NotProvedError
    a, b = (t.as_term(-normalize(base).get((), 0)) for base, _ in powers)
    # A case split needs a non-random term, so prove the lemma for a new symbol and specialise it.
    s = t.make_fresh_symbol(t.real("s"), prover.symbols | name.free)
    root = kernel.assume(t.Eq((s - a) * (s - b), 0))
    isolated = prover.create_isolated(root, may_cite=False)
    partition = t.Eq(t.Indicator(t.Eq(s, a)) + t.Indicator(t.Eq(s, b)), 1)
    with prover.budget.enter_split(), prover.budget.override_depth(0):
        dichotomy = isolated.prove(t.Implies(t.Ne(s, a), t.Eq(s, b)))
        lemma = kernel.discharge(
            root.claim, isolated.with_extra_facts(dichotomy).prove_by_cases(partition, [t.Eq(s, a)])
        )
    lemma = kernel.specialise(kernel.generalise(lemma, s), name)
    zero = kernel.derive_sign(get_relation(fact).difference / t.as_term(number), fact)
    return TwoValues(a, b, kernel.modus_ponens(lemma, prover.restate(zero, t.Eq((name - a) * (name - b), 0))))
