"""Fuzz targets. Each calls kernel rules on nearly valid input, and returns hypotheses and a theorem."""

from contextlib import suppress
from typing import NamedTuple

from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.kernel.analysis import state_error_bound
from derivations.logic.kernel.cited import CITED
from derivations.logic.kernel.normal import normalize_term
from derivations.logic.proofs.mutation import generate_mutants
from derivations.logic.search import NotProvedError, prove
from derivations.logic.search.errors import RECOVERABLE_ERRORS
from derivations.logic.terms import Cov, E, Eq, Indicator, Sum, Var, for_all
from tests.derivations.kernel.term_generator import (
    EDGE_CASE_INDICES,
    OPS,
    A,
    U,
    V,
    W,
    X,
    a,
    e,
    f,
    i,
    j,
    k,
    label,
    m,
    n,
    p,
    r,
    s,
    v,
    x,
    y,
)

ROW_BUDGET = 60

# Sets of hypotheses that random models rarely satisfy by chance.
NO_HYPOTHESES = ()
IID = (t.iid(e[i], i), for_all(i, Eq(E(e[i]), x)))
INDEPENDENT = (t.independent(U, t.Joint((V, W))),)
GROUPS = (t.independent(U, t.Each(e[i], i), V),)
EXCHANGEABLE = (t.SameLaw((U, V), (V, U)),)
UNCORRELATED = (for_all([i, j], Eq(Cov(e[i], e[j]), 0), where=t.Ne(i, j)), for_all(i, Eq(Var(e[i]), s**2)))
CENTRED = (Eq(E(U, V), 0), Eq(W, f(V) + U))
SIGNED = (x > 0, y <= 0, U >= 0, for_all(i, a[i] > 0), t.Ne(s, 0))
EQUATIONS = (Eq(x, 2 * y), Eq(a[i], s), Eq(U, V**2), Eq(n, p))
SYMMETRIC = (Eq(A.T, A), t.Invertible(X.T * X), Eq(E(r), 0))
HYPOTHESIS_SETS = [
    IID,
    INDEPENDENT,
    GROUPS,
    EXCHANGEABLE,
    UNCORRELATED,
    CENTRED,
    SIGNED,
    EQUATIONS,
    SYMMETRIC,
    NO_HYPOTHESES,
]


class NormalFormClaim(NamedTuple):
    """The guarantee of the normal form, with the fields of a theorem."""

    assumptions: tuple
    claim: t.Statement


def replace_nodes(node, changes):
    if node in changes:
        return changes[node]
    if isinstance(node, t.Symbol):
        return node
    # Deliberately unsound: bound occurrences are replaced too, while the binder keeps its variable.
    return node.map(lambda child: child if child in node.bound else replace_nodes(child, changes))


def normalize_statement(node):
    if isinstance(node, t.Term):
        return node if isinstance(node, t.Symbol) else normalize_term(node)
    return node.map(normalize_statement)


def maybe_mutate(gen, claim):
    """Return `claim` or one mutant of it."""
    small = sum(1 for _ in claim.walk()) < 40
    return (
        gen.choose_option(*generate_mutants(claim)).claim
        if small and gen.choose_option(False, True) and generate_mutants(claim)
        else claim
    )


def derive_identity(term):
    return kernel.restate(kernel.derive_reflexivity(t.ZERO), Eq(term, normalize_term(term)))


def specialise_randomly(gen, theorem):
    """Split the conjunctions of `theorem` and specialise its quantifiers at random values."""
    while isinstance(claim := theorem.claim, t.And | t.ForAll):
        if isinstance(claim, t.And):
            theorem = gen.choose_option(*kernel.split_conjunction(theorem))
        else:
            theorem = kernel.specialise(theorem, gen.choose_branch(lambda: claim.var, gen.draw_integer))
    return theorem


def assume_hypothesis(gen, hypotheses):
    return specialise_randomly(gen, kernel.assume(gen.choose_option(*hypotheses)))


# The normal form


def try_normal_form(gen):
    term = gen.draw_term(gen.choose_option(2, 3, 3))
    # Atoms are normalised again and again, so the second form must be right as well.
    return NO_HYPOTHESES, NormalFormClaim(t.conditions(term), Eq(term, normalize_term(normalize_term(term))))


def try_conditioning(gen):
    """Normalize a conditional expectation whose conditioning index may be bound or out of range."""
    members = [e[i], e[j], e[j + 1], e[label], Sum(e[i], i), Sum(e[i] * a[i], i) ** 2, t.Maximum(e[i], i), V]
    given = gen.choose_option(gen.draw_source(), e[i], t.Joint((e[j],), (j,)), gen.choose_option(*members))
    body = gen.choose_option(*members) * gen.prefer_leaves(members, gen.draw_leaf)
    if gen.choose_option(False, True):
        return NO_HYPOTHESES, kernel.apply_tower_rule(body, (given,), (gen.choose_option(*members),))
    return NO_HYPOTHESES, derive_identity(E(body, given))


def try_integer_ranges(gen):
    """Normalize an indicator or absolute value that the ranges of integers may decide."""
    var = gen.choose_option(*EDGE_CASE_INDICES, i)
    left, right, factor = (gen.prefer_leaves([var], gen.draw_integer) for _ in range(3))
    gap = gen.choose_option(left, left * factor, left + factor, left * var) - gen.choose_option(
        right, 0, 1, -1
    )
    each = gen.choose_option(Indicator(t.Relation(gap, gen.choose_option(*OPS), t.ZERO)), t.Abs(gap))
    return NO_HYPOTHESES, derive_identity(gen.choose_option(Sum(each * a[var], var), t.Prod(each + x, var)))


def try_mutated_identity(gen):
    term = gen.draw_term(2)
    return NO_HYPOTHESES, kernel.restate(
        kernel.derive_reflexivity(t.ZERO), maybe_mutate(gen, Eq(term, normalize_term(term)))
    )


def try_restate(gen):
    claim = gen.draw_statement(gen.choose_option(1, 2))
    other = maybe_mutate(gen, normalize_statement(claim))
    if isinstance(other, t.Relation) and gen.choose_option(False, True):
        other = t.Relation(other.right, gen.choose_option(*OPS), other.left)
    return NO_HYPOTHESES, kernel.restate(kernel.assume(claim), other)


# Single rules


def try_sign_rule(gen):
    term = gen.prefer_leaves([x, y, U, a[i], s, x**2], lambda: gen.draw_term(2))
    facts = [assume_hypothesis(gen, SIGNED) for _ in range(4)]
    facts.append(kernel.assume(t.Relation(gen.choose_subterm(term), gen.choose_option(*OPS), t.ZERO)))
    return SIGNED, kernel.derive_sign(term, *facts[gen.choose_option(0, 3) :])


def try_nonzero_factors(gen):
    relation = t.Relation(
        gen.draw_smooth_term(2), gen.choose_option(*OPS), gen.choose_option(t.ZERO, gen.draw_leaf())
    )
    return NO_HYPOTHESES, kernel.conjoin(*kernel.derive_nonzero_factors(kernel.assume(relation)))


def try_indicator_product(gen):
    relation = t.Relation(gen.draw_term(1), gen.choose_option(*OPS), gen.draw_leaf())
    return NO_HYPOTHESES, kernel.multiply_by_indicator(kernel.assume(t.Implies(gen.draw_event(), relation)))


def try_operator_axioms(gen):
    term = gen.choose_branch(lambda: gen.draw_term(2), lambda: t.Inverse(gen.draw_matrix(n, n, 1)))
    axioms = [
        theorem
        for part in term.walk()
        for theorem in kernel.get_operator_axioms(part)
        if not part.free <= {n}
    ]
    return NO_HYPOTHESES, gen.choose_option(*axioms) if axioms else kernel.derive_reflexivity(term)


def try_rewrite(gen):
    equation = gen.choose_branch(
        lambda: assume_hypothesis(gen, EQUATIONS), lambda: kernel.assume(Eq(gen.draw_leaf(), gen.draw_leaf()))
    )
    old, new = equation.claim.left, equation.claim.right
    term = gen.prefer_leaves([old], lambda: gen.draw_term(2))
    return EQUATIONS, kernel.rewrite(
        kernel.derive_reflexivity(term), Eq(term, replace_nodes(term, {old: new})), equation
    )


def try_indicator_rewrite(gen):
    old, new = gen.draw_leaf(), gen.draw_leaf()
    term = gen.prefer_leaves([old], lambda: gen.draw_term(2))
    return NO_HYPOTHESES, kernel.rewrite_under_indicator(Eq(old, new), term, replace_nodes(term, {old: new}))


def draw_function_of(gen, *sources):
    """Return a term that is usually a function of `sources`."""
    chosen = [gen.choose_option(*sources), gen.choose_option(*sources)]
    term = gen.prefer_leaves(chosen, lambda: gen.draw_term(gen.choose_option(1, 2)))
    unrelated = [part for part in term.walk() if part in (U, V, W) and part not in chosen]
    return (
        replace_nodes(term, {} if gen.draw_rare_flag() else dict.fromkeys(unrelated, chosen[0])) * chosen[0]
    )


def try_factorise(gen):
    hypotheses = gen.choose_option(IID, INDEPENDENT, GROUPS)
    sources = [V, W] if hypotheses is INDEPENDENT else [e[j], e[1], e[i], e[n], Sum(e[j], j), V]
    left, right = draw_function_of(gen, e[i] if hypotheses is IID else U), draw_function_of(gen, *sources)
    given = (gen.choose_option(*sources, U),) if gen.draw_rare_flag() else ()
    return hypotheses, kernel.factorise_mean(assume_hypothesis(gen, hypotheses[:1]), left, right, given)


def try_factorise_product(gen):
    hypotheses, var = gen.choose_option(IID, GROUPS), gen.choose_option(i, j, k)
    body = draw_function_of(gen, e[var], e[var], e[var], e[i], U)
    operator = gen.choose_option(t.Product, t.Product, t.Summation)(body, var)
    return hypotheses, kernel.factorise_product(assume_hypothesis(gen, hypotheses[:1]), operator)


def try_transfer(gen):
    hypotheses = gen.choose_option(EXCHANGEABLE, IID)
    same_law = assume_hypothesis(gen, hypotheses[:1])
    return hypotheses, kernel.transfer_mean(
        same_law, draw_function_of(gen, *getattr(same_law.claim, "left", [U]))
    )


def try_tower_rule(gen):
    body, more = draw_function_of(gen, U, V, e[i]), (gen.draw_source(), gen.draw_source())
    less = gen.choose_option((), more[:1], (gen.draw_source(),), (draw_function_of(gen, V),))
    if gen.draw_rare_flag():
        return NO_HYPOTHESES, kernel.interchange_sum(body, gen.draw_index(), less)
    return NO_HYPOTHESES, kernel.apply_tower_rule(body, more, less)


def try_limit(gen):
    var = gen.choose_option(s, s, n)
    top, bottom = (
        gen.prefer_leaves([var, var, 1 / var], lambda: gen.draw_smooth_term(gen.choose_option(1, 2)))
        for _ in "ab"
    )
    limit = t.Limit(gen.choose_option(top / bottom, top), var, gen.choose_option("infinity", "zero"))
    tends = kernel.evaluate_limit(limit)
    return NO_HYPOTHESES, gen.choose_option(tends, kernel.derive_limit_value(tends))


def try_squeeze(gen):
    value, rate = gen.draw_leaf(), gen.choose_option(1 / s, s, 1 / (1 + s), t.ONE, s / (1 + s))
    limit = t.Tends(value + gen.draw_leaf() * rate, s, gen.choose_option("infinity", "zero"), value)
    constant, start = (
        gen.choose_option(t.as_term(100), s**3, gen.draw_leaf()),
        gen.choose_option(t.ONE, t.ZERO, s),
    )
    return NO_HYPOTHESES, kernel.apply_squeeze_theorem(
        kernel.assume(state_error_bound(limit, constant, start)), limit, constant, start
    )


def try_continuity(gen):
    body = gen.prefer_leaves([s, f(s)], lambda: gen.draw_smooth_term(2))
    claim = t.Continuous(
        body, s, gen.choose_option(t.as_term(-1), x), gen.choose_option(t.TWO, y), gen.draw_rare_flag()
    )
    fact = t.Continuous(f(s), s, claim.lower, gen.choose_option(claim.upper, t.ZERO), gen.draw_rare_flag())
    return NO_HYPOTHESES, kernel.derive_continuity(claim, kernel.assume(fact))


def try_induction(gen):
    var = gen.choose_option(gen.draw_index(), n, m)
    now = gen.prefer_leaves([var], gen.draw_event)
    first = t.substitute(now, {var: t.Number(var.values.first + gen.draw_rare_flag())})
    step = t.ForAll(var, t.Implies(now, t.substitute(now, {var: var + 1 + gen.draw_rare_flag()})))
    return NO_HYPOTHESES, kernel.induct(kernel.assume(first), kernel.assume(step))


def try_case_split(gen):
    body = gen.draw_term(1)
    cases = kernel.get_operator_axioms(t.Abs(body))[:2]
    up = kernel.modus_ponens(cases[0], kernel.assume(body >= 0))
    down = kernel.modus_ponens(cases[1], kernel.restate(kernel.assume(body < 0), body <= 0))
    goal = Eq((t.Abs(body) - body) * (t.Abs(body) + body), 0)
    if body.is_random:
        # Each case makes the sign certain, which it is not.
        goal = Eq(Var(t.Abs(body) - body) * Var(t.Abs(body) + body), 0)

    def derive_goal(case):
        plain = replace_nodes(goal, {t.Abs(body): case.claim.right})
        return kernel.rewrite(kernel.restate(kernel.derive_reflexivity(t.ZERO), plain), goal, case)

    return NO_HYPOTHESES, kernel.merge_cases(body >= 0, derive_goal(up), derive_goal(down))


def try_exists_elimination(gen):
    var, name = gen.choose_option((i, j), (x, y), (i, i), (i, k), (x, U))
    body = gen.prefer_leaves([var, name], gen.draw_event)
    chosen = kernel.assume(t.substitute(body, {var: name}))
    rest = gen.choose_option(
        chosen,
        kernel.conjoin(
            *[part for part in [chosen] if gen.draw_rare_flag()], derive_identity(gen.draw_leaf())
        ),
    )
    return NO_HYPOTHESES, kernel.eliminate_exists(kernel.assume(t.Exists(var, body)), name, rest)


def try_cited_fact(gen):
    theorem = kernel.cite(gen.choose_option(*CITED))
    symbols = [symbol for symbol in theorem.claim.free if symbol.is_scalar and not symbol.values]
    values = {symbol: gen.draw_value(symbol) for symbol in symbols if symbol.arity == 1}
    return NO_HYPOTHESES, kernel.instantiate(theorem, values)


RULES = [
    try_sign_rule,
    try_nonzero_factors,
    try_indicator_product,
    try_operator_axioms,
    try_rewrite,
    try_indicator_rewrite,
    try_factorise,
    try_factorise_product,
]
RULES += [
    try_transfer,
    try_tower_rule,
    try_limit,
    try_squeeze,
    try_continuity,
    try_induction,
    try_case_split,
    try_exists_elimination,
    try_cited_fact,
]


def try_substitution(gen):
    """Substitute random terms for the symbols of a random theorem."""
    hypotheses, theorem = gen.choose_option(
        lambda gen: (NO_HYPOTHESES, derive_identity(gen.draw_term(2))),
        try_mutated_identity,
        try_sign_rule,
        try_operator_axioms,
    )(gen)
    symbols = t.And((theorem.claim, *theorem.assumptions)).free or {x}
    if gen.choose_option(False, True):
        chosen = [gen.choose_node(symbols) for _ in range(gen.choose_option(1, 2))]
        return hypotheses, kernel.instantiate(theorem, {symbol: gen.draw_value(symbol) for symbol in chosen})
    var = gen.choose_node(symbols)
    for assumption in sorted(theorem.assumptions, key=lambda claim: claim.key):
        theorem = theorem if gen.draw_rare_flag() else kernel.discharge(assumption, theorem)
    return hypotheses, kernel.specialise(kernel.generalise(theorem, var), gen.draw_value(var))


def try_specialise(gen):
    """Specialise at a random value a statement that may hold only for non-random ones."""
    var = gen.choose_option(i, x)
    if gen.choose_option(False, True):
        term = gen.choose_option(E, Var)(gen.prefer_leaves([var, var, U], lambda: gen.draw_smooth_term(1)))
        return NO_HYPOTHESES, kernel.specialise(
            kernel.generalise(derive_identity(term), var), gen.choose_option(label, U, j)
        )
    claim = gen.prefer_leaves([var], lambda: gen.draw_statement(1))
    return NO_HYPOTHESES, kernel.specialise(kernel.assume(t.ForAll(var, claim)), gen.draw_value(var))


# The search, and so long chains of rules


def draw_textbook_claim(gen):
    """Return hypotheses, and a claim that follows from them for suitable random subterms."""
    z, other, c = gen.draw_term(1), gen.draw_term(1), gen.choose_option(x, a[i], n, gen.draw_leaf())
    each, mean = draw_function_of(gen, e[i]), Sum(e[i], i) / n
    hat = X * t.Inverse(X.T * X) * X.T
    return gen.choose_branch(
        lambda: (IID, Eq(Var(Sum(each, i)), Sum(Var(each), i))),
        lambda: (
            IID,
            Eq(E(c * e[i] * e[j]), c * x**2 + c * Var(e[1]) * Indicator(Eq(i, gen.draw_integer()))),
        ),
        lambda: (UNCORRELATED, Eq(Var(c * mean + z), c**2 * s**2 / n)),
        lambda: (UNCORRELATED, Eq(Cov(e[gen.draw_integer()], mean), s**2 / n)),
        lambda: (INDEPENDENT, Eq(Cov(draw_function_of(gen, U), draw_function_of(gen, V, W)), 0)),
        lambda: (GROUPS, Eq(Var(each + c * U), Var(each) + c**2 * Var(U))),
        lambda: (
            EXCHANGEABLE,
            Eq(E(drawn := draw_function_of(gen, U, V)), E(replace_nodes(drawn, {U: V, V: U}))),
        ),
        lambda: (CENTRED, Eq(E(W * (drawn := draw_function_of(gen, V))), E(f(V) * drawn))),
        lambda: (
            SIGNED,
            t.Relation(
                gen.prefer_leaves([x, y, U, a[i]], gen.draw_smooth_term), gen.choose_option(*OPS), t.ZERO
            ),
        ),
        lambda: (
            EQUATIONS,
            Eq(
                drawn := gen.prefer_leaves([x, U, a[i]], gen.draw_smooth_term),
                replace_nodes(drawn, {x: 2 * y, a[i]: s}),
            ),
        ),
        lambda: (SYMMETRIC, Eq((drawn := gen.draw_matrix(n, t.ONE, 1)).T * A * v, v.T * A * drawn)),
        lambda: (SYMMETRIC, Eq(hat * hat * (drawn := gen.draw_matrix(n, t.ONE, 1)), hat * drawn)),
        lambda: (NO_HYPOTHESES, Eq(Var(z), E(Var(z, drawn := gen.draw_conditioning())) + Var(E(z, drawn)))),
        lambda: (NO_HYPOTHESES, 2 * z * other <= z**2 + other**2),
        lambda: (NO_HYPOTHESES, E(z) ** 2 <= E(z**2)),
        lambda: (NO_HYPOTHESES, t.exp(z) >= 1 + z),
        lambda: (NO_HYPOTHESES, t.Greater(z, other) >= gen.choose_option(z, other, t.Lesser(z, other))),
        lambda: (
            NO_HYPOTHESES,
            t.Maximum(drawn := gen.prefer_leaves([i], gen.draw_leaf), i) >= t.substitute(drawn, {i: j}),
        ),
    )


def try_proof_search(gen):
    hypotheses, claim = draw_textbook_claim(gen)
    return hypotheses, prove(maybe_mutate(gen, claim), hypotheses, row_budget=ROW_BUDGET)


def try_remainder(gen):
    """Prove that the remainder of a failed search equals the original term."""
    hypotheses = gen.choose_option(*HYPOTHESIS_SETS)
    leaves = [symbol[i] if symbol.indices else symbol for symbol in (U, V, W, e, a, x, y)]
    mentioned = [leaf for leaf in leaves if leaf in t.And(hypotheses).walk()]
    term = gen.choose_option(E, Var, t.as_term)(gen.prefer_leaves(mentioned, lambda: gen.draw_smooth_term(1)))
    with suppress(*RECOVERABLE_ERRORS):
        try:
            return hypotheses, prove(Eq(term, 0), hypotheses, row_budget=ROW_BUDGET)
        except NotProvedError as failure:
            return hypotheses, prove(Eq(term, failure.remainder or term), hypotheses, row_budget=ROW_BUDGET)
    raise NotProvedError


TRIALS = [
    *[try_normal_form] * 14,
    *[try_conditioning, try_integer_ranges] * 2,
    *[try_mutated_identity, try_restate, try_substitution] * 3,
    *[try_specialise, try_sign_rule, try_rewrite, try_factorise, try_limit],
    *RULES,
    *[try_proof_search] * 4,
    try_remainder,
]
