"""Means and variances as integrals, for a random variable whose density the notes state."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from derivations.logic import terms as t
from derivations.logic.decision.claims import SHORT_BUDGET, try_prove
from derivations.logic.terms import Node, Statement, Symbol, Term
from derivations.notes.declare.declarations import Origin, Property
from derivations.notes.diagnostics import FormulaError
from derivations.notes.elaborate.readings import elaborate_readings
from derivations.notes.resolve.table import SymbolTable
from derivations.notes.symbols import Key, get_key, get_variables, is_opaque


class Density(NamedTuple):
    """`total` is the integral of the density of `variable`, and `fixed` has the names that are not random."""

    variable: Symbol
    total: t.Integral
    fixed: frozenset[Key]
    origin: Origin

    def integrate_moment(self, node: Node) -> Term | None:
        """Return `node` as an integral, if it is the mean or variance of a function of `variable` alone."""
        if not isinstance(node, t.Expectation | t.Variance) or node.given:
            return None
        body, point = node.body, self.total.var
        if (
            get_variables(body) - self.fixed != {get_key(self.variable)}
            or self.variable not in body.free
            or point in body.free
            or body.contains(t.MomentOperator)
            or any(is_opaque(symbol) for symbol in body.free)
        ):
            return None
        value = t.substitute(body, {self.variable: point})
        first, second = (
            t.Integral(power * self.total.body, point, self.total.lower, self.total.upper)
            for power in (value, value**2)
        )
        return first if isinstance(node, t.Expectation) else second - first**2


def iter_densities(claim: Statement, table: SymbolTable, offset: int) -> Iterator[Density]:
    """Yield the stated densities in force at `offset` of which `claim` has a moment."""
    stated = [item for item in table.stated_densities if item.origin.offset <= offset <= item.end]
    for item in stated if claim.contains(t.MomentOperator) else ():
        if sum(other.variable == item.variable for other in stated) > 1:
            continue
        with suppress(FormulaError):
            reading, *others = elaborate_readings(
                table,
                [item.integral],
                (),
                lambda elaborator, tree=item.integral: t.Eq(elaborator.elaborate_term(tree), 1),  # type: ignore[misc]
            )
            total, variable = reading.relation.left, t.real(item.variable.text)
            if not isinstance(total, t.Integral) or reading.standard or any(r.is_default for r in others):
                continue
            parameters = {key for key in get_variables(total) if not is_opaque(Symbol(key[0]))}
            if variable in total.free or any(
                table.find_declaration(k, offset, Property.RANDOM) for k in parameters
            ):
                continue
            if try_prove(t.Ne(total, 1), (), SHORT_BUDGET):
                continue
            fixed = {
                key for key in get_variables(claim) if table.find_declaration(key, offset, Property.FIXED)
            }
            density = Density(variable, total, frozenset(fixed | parameters), item.origin)
            if any(density.integrate_moment(node) is not None for node in claim.walk()):
                yield density
