"""The constructors of the proof language, named after the mathematical notation that they build."""

from collections.abc import Iterable, Sequence
from functools import reduce

from derivations.logic.terms.calculus import Derivative, Integral
from derivations.logic.terms.core import (
    ONE,
    ZERO,
    Add,
    And,
    Apply,
    Node,
    Range,
    Relation,
    Statement,
    Symbol,
    Term,
    TermLike,
    as_symbol,
    as_term,
)
from derivations.logic.terms.functions import Exp, Log, Product, Sqrt, Summation
from derivations.logic.terms.probability import (
    Conditioning,
    Covariance,
    Each,
    Expectation,
    Independent,
    Joint,
    Probability,
    SameLaw,
    Variance,
)
from derivations.logic.terms.statements import Exists, ForAll, Implies
from derivations.logic.terms.substitution import make_fresh_symbol, substitute

Condition = Term | Joint | Statement


def real(name: str, *, random: bool = False) -> Symbol:
    """Return a real scalar symbol. `name` is LaTeX source."""
    return Symbol(name, random)


def size(name: str, *, least: int = 1) -> Symbol:
    """Return an integer symbol with minimum `least` and no maximum, such as a row count."""
    return Symbol(name, False, Range(least, None))


def index(name: str, last: TermLike) -> Symbol:
    """Return an integer symbol that ranges from 1 to `last`."""
    return Symbol(name, False, Range(1, as_term(last)))


def label(name: str, last: TermLike, *, random: bool = False, indices: int = 0, arguments: int = 0) -> Symbol:
    """Return a class label from 1 to `last`, or with `indices` or `arguments` a family or function."""
    return Symbol(name, random, Range(1, as_term(last)), ONE, ONE, indices, arguments)


def family(name: str, *, random: bool = False, indices: int = 1) -> Symbol:
    """Return a family of real scalars `x[i]` that takes `indices` indices."""
    return Symbol(name, random, indices=indices)


def function(name: str, *, random: bool = False, indices: int = 0, arguments: int = 1) -> Symbol:
    """Return a real function `f(x)`. With an index, `f(j, x)` is f_j(x)."""
    return Symbol(name, random, indices=indices, arguments=arguments)


def matrix(
    name: str,
    rows: TermLike,
    columns: TermLike = 1,
    *,
    random: bool = False,
    indices: int = 0,
    arguments: int = 0,
) -> Symbol:
    """Return a `rows` × `columns` matrix symbol, or with `indices` or `arguments` a family or function."""
    return Symbol(name, random, None, as_term(rows), as_term(columns), indices, arguments)


def add(*terms: TermLike) -> Term:
    """Return the sum of `terms` without flattening nested sums, so that their parentheses are printed."""
    return Add(tuple(map(as_term, terms)))


def _as_conditioning(given: Condition | Sequence[Condition]) -> Conditioning:
    return tuple(given) if isinstance(given, Sequence) else (given,)


def E(body: TermLike, given: Condition | Sequence[Condition] = ()) -> Term:
    """Return the expectation of `body`, conditional on the random terms and the events in `given`."""
    return Expectation(as_term(body), _as_conditioning(given))


def Var(body: TermLike, given: Condition | Sequence[Condition] = ()) -> Term:
    """Return the variance of the scalar `body`, or the covariance matrix of the vector `body`."""
    return Variance(as_term(body), _as_conditioning(given))


def Cov(left: TermLike, right: TermLike, given: Condition | Sequence[Condition] = ()) -> Term:
    """Return the covariance of `left` and `right`, which are scalars or column vectors."""
    return Covariance(as_term(left), as_term(right), _as_conditioning(given))


def Pr(event: Statement, given: Condition | Sequence[Condition] = ()) -> Term:
    """Return the probability of `event`, a scalar relation or a conjunction of them."""
    return Probability(event, _as_conditioning(given))


def Sum(body: TermLike, *indices: Symbol, where: Statement | None = None) -> Term:
    """Return the sum of `body` over the range of each of `indices`, the first outermost."""
    total: Term = Summation(as_term(body), indices[-1], where)
    return reduce(Summation, reversed(indices[:-1]), total)


def Prod(body: TermLike, var: Symbol, *, where: Statement | None = None) -> Term:
    """Return the product of `body` over the values of the index `var` that satisfy `where`."""
    return Product(as_term(body), var, where)


def exp(body: TermLike) -> Term:
    """Return the exponential of `body`."""
    return Exp(as_term(body))


def log(body: TermLike) -> Term:
    """Return the natural logarithm of `body`, which the hypotheses must show to be positive."""
    return Log(as_term(body))


def sqrt(body: TermLike) -> Term:
    """Return the square root of `body`, which the hypotheses must show to be non-negative."""
    return Sqrt(as_term(body))


def diff(body: Term, var: Symbol, order: TermLike = 1, *, at: TermLike | None = None) -> Term:
    """Return the `order`-th derivative of `body` in `var`, from the right, at `at` (default: `var`)."""
    return Derivative(body, var, var if at is None else as_term(at), as_term(order))


def integral(body: TermLike, var: Symbol, lower: TermLike, upper: TermLike) -> Term:
    """Return the integral of `body` over `var` from `lower` to `upper`."""
    return Integral(as_term(body), var, as_term(lower), as_term(upper))


def Eq(left: TermLike, right: TermLike) -> Relation:
    """Return the statement `left` = `right`. Between random terms it holds almost surely."""
    return Relation(as_term(left), "=", as_term(right))


def Ne(left: TermLike, right: TermLike) -> Relation:
    """Return the statement `left` ≠ `right`, for scalars."""
    return Relation(as_term(left), "!=", as_term(right))


def for_all(
    variables: Symbol | Sequence[Symbol], body: Statement, *, where: Statement | None = None
) -> Statement:
    """Return the statement that `body` holds at all values of `variables` that satisfy `where`."""
    body = body if where is None else Implies(where, body)
    for var in reversed(_as_symbols(variables)):
        body = ForAll(var, Implies(Relation(var, var.sign, ZERO), body) if var.sign else body)
    return body


def exists(variables: Symbol | Sequence[Symbol], body: Statement) -> Statement:
    """Return the statement that `body` holds at some values of `variables`."""
    for var in reversed(_as_symbols(variables)):
        body = Exists(var, Relation(var, var.sign, ZERO) & body if var.sign else body)
    return body


def _as_symbols(variables: Symbol | Sequence[Symbol]) -> list[Symbol]:
    return list(map(as_symbol, variables if isinstance(variables, Sequence) else [variables]))


def state_declared_signs(nodes: Iterable[Node]) -> list[Statement]:
    """Return the `sign` of each free symbol of `nodes` as a statement; for a family, of each member used."""
    statements: dict[Statement, None] = {}
    for node in nodes:
        bound = {var for part in node.walk() for var in part.bound}
        for part in node.walk():
            head = part.head if isinstance(part, Apply) else part
            if isinstance(head, Symbol) and head.sign and head in node.free:
                if isinstance(part, Apply):
                    variables = sorted(part.free & bound, key=lambda var: var.key)
                    statements[for_all(variables, Relation(part, head.sign, ZERO))] = None
                elif not head.arity:
                    statements[Relation(head, head.sign, ZERO)] = None
    return list(statements)


def independent(*parts: Term | Joint | Each) -> Statement:
    """Return the statement that `parts` are mutually independent."""
    return Independent(parts)


def identically_distributed(members: Sequence[Term], var: Symbol) -> Statement:
    """Return the statement that `members` have the same joint distribution at every value of `var`."""
    members, var = list(map(as_term, members)), as_symbol(var)
    other = make_fresh_symbol(var, Joint(tuple(members)).free)
    copies = tuple(substitute(member, {var: other}) for member in members)
    return for_all([var, other], SameLaw(tuple(members), copies))


def iid(member: Term, var: Symbol) -> Statement:
    """Return the statement that the values of `member` over `var` are independent, with one distribution."""
    return And((Independent((Each(member, var),)), identically_distributed([member], var)))
