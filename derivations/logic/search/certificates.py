"""The search for a certificate: the goal as multiples of known facts, plus terms that are plainly
not negative.

Each multiple is a row. Rows are made by matching facts against the monomials that remain, heaviest first,
and linear algebra then picks the combination. The kernel checks only the combination.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

from derivations.logic import kernel
from derivations.logic import terms as t
from derivations.logic.kernel import Theorem
from derivations.logic.kernel.normal import normal
from derivations.logic.kernel.normal.polynomials import (
    Monomial,
    Poly,
    cleared,
    divided,
    monomial_term,
    scaled,
    term_of,
)
from derivations.logic.kernel.signs import ANY, NIL, POSITIVE, Signs, signs
from derivations.logic.search import lemmas
from derivations.logic.search.failure import FAILURES
from derivations.logic.search.linear import (
    Combination,
    Span,
    add_multiple,
    nonnegative_combination,
    quotient,
    rank,
    weight,
)
from derivations.logic.search.rules import Rule, relation
from derivations.logic.search.sites import (
    Powers,
    Site,
    Trigger,
    is_unit,
    matches,
    product_of,
    sites,
    trigger,
    without,
)

if TYPE_CHECKING:
    from derivations.logic.search.prover import Prover

WIDE_ROWS = 250
WIDE_ROUNDS = 3
PLAIN_INSTANCES = 8
MONOMIALS_A_ROW = 8


class Reach(IntEnum):
    """Which monomials of a fact may set it off."""

    HEAVIEST = 0
    WHOLE = 1  # Also any that is all of a monomial, so that nothing new is multiplied in.
    ANY = 2


@dataclass(frozen=True)
class Row:
    """A term whose sign the kernel can read off, given `facts`."""

    term: t.Term
    poly: Poly
    facts: tuple[Theorem, ...]
    signs: Signs


Certificate = tuple[t.Term, list[Theorem]]


@cache
def triggers(pattern: t.Relation, variables: tuple[t.Symbol, ...]) -> list[tuple[Trigger, bool]]:
    """The monomials of a rule, and whether each is among the heaviest."""
    try:
        poly = normal(pattern.difference)
        heaviest = max(map(weight, poly), default=0)
        return [(trigger(monomial, variables), weight(monomial) == heaviest) for monomial in poly if monomial]
    except (*FAILURES, ValueError):
        return []


@dataclass(frozen=True)
class Scale:
    """A positive factor by which the goal was divided: plus or minus a monomial."""

    powers: Monomial = ()
    way: int = 1
    facts: tuple[Theorem, ...] = ()

    @property
    def term(self) -> t.Term:
        return t.Mul((t.Number(self.way), monomial_term(self.powers)))

    def divide(self, poly: Poly) -> Poly:
        return scaled(divided(poly, self.powers), self.way)


class Search:
    """The rows gathered for one goal. Unless it is `ordered`, only equations are used."""

    def __init__(self, prover: Prover, goal: t.Term, *, ordered: bool, strict: bool = False) -> None:
        self.prover, self.goal, self.ordered, self.strict = prover, goal, ordered, strict
        self.taken = frozenset(symbol for symbol in prover.symbols | goal.free if symbol.name[0] == "%")
        self.rules = list(prover.relations)
        self.scale = Scale()
        self.rows: list[Row] = []
        self.span = Span()
        self.pool: dict[Monomial, None] = {}
        self.seen: set[object] = set()
        self.expanded: dict[Monomial, Reach] = {}

    # Gathering rows

    def add(self, term: t.Term, facts: Sequence[Theorem] = (), poly: Poly | None = None) -> None:
        """Keep a term as a row if its sign is known. `poly` is its normal form with denominators
        cancelled.
        """
        if (key := (term, *facts)) in self.seen:
            return
        self.seen.add(key)
        with suppress(*FAILURES):
            poly = normal(term) if poly is None else poly
            self.prover.work.spend(1 + len(poly) // MONOMIALS_A_ROW)
            found = signs(term, facts)
            if found != NIL and self.ordered and len(found) > 1:
                facts = [*facts, *self.prover.sign_facts(term, facts, strict=self.strict)]
                found = signs(term, facts)
            if found == ANY or (found != NIL and not self.ordered):
                return
            if 1 not in found and found != NIL:
                term, poly, found = t.Neg(term), scaled(poly, -1), frozenset(-sign for sign in found)
            if found == NIL:
                self.span.add(len(self.rows), poly)
            self.rows.append(Row(term, poly, tuple(facts), found))
            self.pool.update(dict.fromkeys(poly))

    def add_scaled(self, term: t.Term, facts: Sequence[Theorem] = ()) -> None:
        """Keep a term as a row, divided by what the goal was divided by."""
        whole = self.scale
        rational = replace(whole, powers=tuple(p for p in whole.powers if not isinstance(p[0], t.Exp)))
        for scale in dict.fromkeys([whole, rational, Scale()] if facts else [whole]):
            with suppress(*FAILURES):
                self.add(t.Div(term, scale.term), [*facts, *scale.facts], scale.divide(normal(term)))

    def add_as_they_stand(self, rules: Sequence[Rule], near: t.Node, sharing: Poly | None = None) -> None:
        """Facts without a multiplier, at terms found in `near`; if `sharing`, only those with a
        monomial of it.
        """
        for rule in rules:
            for values in islice(rule.assignments(near), PLAIN_INSTANCES):
                with suppress(*FAILURES):
                    poly = normal(t.substitute(rule.relation.difference, values))
                    shares = sharing is None or any(monomial and monomial in sharing for monomial in poly)
                    if shares and (fact := self.prover.instance(rule, values)):
                        self.add_scaled(relation(fact).difference, [fact])

    def add_obvious(self) -> None:
        """The facts that might give the goal by mere addition."""
        direct = [rule for rule in self.rules if "premise" not in rule.moves]
        direct = [rule for rule in direct if self.ordered or rule.relation.op == "="]
        ground = [rule for rule in direct if not (rule.variables or self.prover.work.depth)]
        self.add_as_they_stand(ground, self.goal)
        self.add_as_they_stand([rule for rule in direct if rule not in ground], self.goal, normal(self.goal))

    def multiply(self, fact: Theorem, site: Site, rest: Powers, spent: tuple[t.Term, ...]) -> None:
        gap = relation(fact).difference
        term, poly = site.around(product_of(rest, gap), spent), None
        if site.context is None and len(spent) == len(site.indices) and _has_denominators(rest):
            poly = divided(normal(gap), tuple((base, -exponent) for base, exponent in rest.items()))
        elif site.context is not None and relation(fact).op == "=" and signs(term, [fact]) != NIL:
            # A derivative has no sign rule, so the zero goes in by replacing equals.
            zero = self.prover.restate(fact, t.Eq(gap, 0))
            fact = lemmas.congruence(term, site.around(product_of(rest, t.ZERO), spent), zero)
            term = relation(fact).difference
        self.add(term, [fact], poly)

    def expand(self, monomial: Monomial, reach: Reach) -> None:
        first_time = monomial not in self.expanded
        self.expanded[monomial] = reach
        for site in sites(monomial, self.taken):
            for rule in self.rules:
                self._apply(rule, site, reach)
            for base in site.powers:
                for rule in self.prover.rules_about(base) if base in site.own else ():
                    self._apply(rule, site, reach, base)
                function = monomial_term(((base, site.powers[base]),)) if isinstance(base, t.Exp) else base
                for rule in self.prover.lines(function) if reach and base in site.own else ():
                    self._apply(rule, site, reach, base)
            for attempt in lemmas.at_site(site) if first_time else ():
                with suppress(*FAILURES):
                    fact, rest, spent = attempt()
                    self.multiply(fact, site, rest, spent)
            if self.ordered and reach is Reach.ANY:
                self._squares(site)
        if self.ordered and first_time:
            top = sites(monomial, self.taken)[0]
            self.add(top.around(product_of(top.powers)))

    def _apply(self, rule: Rule, site: Site, reach: Reach, subject: t.Term | None = None) -> None:
        """Add the multiples of a rule that match a site.

        A rule about one atom is always set off by that atom.
        """
        if not (self.ordered or rule.relation.op == "="):
            return
        for pattern, heaviest in triggers(rule.relation, rule.variables):
            leading = heaviest or (subject in dict(pattern.needed + pattern.units) and _is_function(subject))
            if not (leading or reach) or not pattern.names <= site.names:
                continue
            for values, rest, spent in matches(pattern, site):
                settled = all(var in values for var in rule.variables)
                whole = all(is_unit(*power) for power in rest.items())
                wanted = reach is Reach.ANY or (settled and (leading or whole))
                if wanted and (fact := self.prover.instance(rule, values)):
                    with suppress(*FAILURES):
                        self.multiply(fact, site, rest, spent)

    def _squares(self, site: Site) -> None:
        """Squares that would absorb a cross term, and the variance that goes with a squared mean."""
        odd = [base for base, power in site.powers.items() if power % 2 == 1 and not is_unit(base, power)]
        if 1 <= len(odd) <= 2:
            a, b, *_ = [*odd, t.ONE]
            rest = without(site.powers, a) if b is t.ONE else without(without(site.powers, a), b)
            for square in ((a - b) ** 2, (a + b) ** 2):
                self.add(site.around(product_of(rest, square)))
        for base, exponent in site.powers.items():
            if isinstance(base, t.Expectation) and exponent >= 2:
                self.add(site.around(product_of(without(site.powers, base, 2), t.Var(base.body, base.given))))

    def reduce_fully(self, *polys: Poly) -> None:
        """Expand the heaviest monomial that remains, until none is new."""
        for poly in polys:
            self.pool.update(dict.fromkeys(poly))
            rest = self.span.reduce(poly)[0]
            while waiting := [monomial for monomial in rest if monomial not in self.expanded]:
                self.expand(max(waiting, key=rank), Reach.HEAVIEST)
                rest = self.span.reduce(rest)[0]

    def stages(self, poly: Poly, most: Reach) -> Iterator[None]:
        """Gather ever more rows for `poly`, pausing whenever it is worth looking for a combination."""
        if self.ordered:
            yield
            yield
            self.ordered = False
            self.reduce_fully(poly, *[row.poly for row in self.rows if row.signs != NIL])
            self.ordered, self.expanded = True, {}
            yield
        self.reduce_fully(poly)
        yield
        for reach in (Reach.WHOLE, Reach.ANY)[:most]:
            if reach is Reach.WHOLE:
                self._add_all_as_they_stand()
            ceiling = len(self.rows) + WIDE_ROWS // 5**self.prover.work.depth
            for _ in range(WIDE_ROUNDS * (3 - reach)):
                before = len(self.rows)
                rest = self.span.reduce(poly)[0]
                for monomial in list({**rest, **self.pool}):
                    fresh = self.expanded.get(monomial, -1) < reach and len(self.rows) < ceiling
                    if fresh and (self.ordered or (rest := self.span.reduce(rest)[0])):
                        self.expand(monomial, reach)
                grown = len(self.rows) > before
                self.reduce_fully(poly)
                yield
                if not grown:
                    break

    def _add_all_as_they_stand(self) -> None:
        usable = [rule for rule in self.rules if self.ordered or rule.relation.op == "="]
        ground = [rule for rule in usable if not rule.variables]
        near = t.And((self.goal >= 0, *[rule.pattern for rule in ground]))
        if self.prover.work.depth:
            # A side search keeps to the facts that mention something of its goal.
            self.add_as_they_stand([rule for rule in ground if rule.pattern.free & self.goal.free], near)
        else:
            self.add_as_they_stand(usable if self.ordered else ground, near)

    # Combining them

    def certificate(self, combination: Combination) -> Certificate:
        rows = [(self.rows[k], multiple) for k, multiple in combination.items()]
        terms = tuple(t.Mul((t.as_term(multiple), row.term)) for row, multiple in rows)
        return t.Add(terms or (t.ZERO,)), list(dict.fromkeys(fact for row, _ in rows for fact in row.facts))

    def remainder(self, poly: Poly, most: Reach) -> tuple[Poly, Certificate]:
        """What is left of `poly` after taking away a certificate that is zero."""
        taken: list[t.Term] = []
        facts: list[Theorem] = []
        scale: list[t.Term] = []
        simplest: Poly | None = None
        for _ in range(4):
            poly, factor = cleared(poly)
            if not scale:
                self.scale = Scale(factor)
                self.add_obvious()
            scale.append(monomial_term(factor))
            for _ in self.stages(poly, most):
                rest, combination = self.span.reduce(poly)
                simplest = normal(t.Mul((*scale, term_of(rest)))) if simplest is None else simplest
                if not rest or any(isinstance(base, t.Add) for base, _ in cleared(rest)[1]):
                    break
            term, used = self.certificate(combination)
            taken.append(t.Mul((*scale, term)))
            facts += used
            poly = rest
            if not any(exponent < 0 for _, exponent in cleared(rest)[1]):
                break
        return (simplest or poly) if cleared(poly)[0] else {}, (t.Add(tuple(taken)), facts)

    def combination(self, poly: Poly, wanted: Signs) -> Certificate | None:
        """A certificate for `poly` whose sign is among those wanted, from the rows so far."""
        rest = self.span.reduce(poly)[0]
        columns = {k: self.span.reduce(row.poly)[0] for k, row in enumerate(self.rows) if row.signs != NIL}
        if -1 in wanted:
            found = _proportional(rest, {k: columns[k] for k in columns if 0 not in self.rows[k].signs})
        else:
            columns = {k: column for k, column in columns.items() if -1 not in self.rows[k].signs}
            strict = None if 0 in wanted else [k for k in columns if self.rows[k].signs == POSITIVE]
            found = nonnegative_combination(columns, rest, strict)
        if found is None:
            return None
        left = dict(poly)
        for k, multiple in found.items():
            add_multiple(left, self.rows[k].poly, -multiple)
        return self.certificate({**found, **self.span.reduce(left)[1]})


def _is_function(base: t.Term | None) -> bool:
    return isinstance(base, t.Pow | t.Product | t.Exp | t.Indicator)


def _has_denominators(powers: Powers) -> bool:
    return any(isinstance(base, t.Add) and exponent > 0 for base, exponent in powers.items())


def _proportional(poly: Poly, columns: dict[int, Poly]) -> Combination | None:
    for k, column in columns.items():
        if poly and column.keys() == poly.keys():
            ratio = quotient(next(iter(poly.values())), column[next(iter(poly))])
            if scaled(column, ratio) == poly:
                return {k: ratio}
    return None


def checked(certificate: Certificate) -> Theorem:
    return kernel.sign(certificate[0], *certificate[1])
