"""Reduction of a universal statement over reals, vectors or functions to finitely many scalar conditions.

The quantified variables stay symbolic, so each side of a relation is a polynomial in them. Premises that are
linear equations are solved. An equation then holds if every coefficient is zero, and a quadratic inequality
is decided by completing squares.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import starmap

from derivations.logic import terms as t
from derivations.logic.models.semantics.evaluation import evaluate, evaluate_shape, iter_scopes
from derivations.logic.models.semantics.interpretation import Interpretation, Scope, Truth
from derivations.logic.models.values import matrices
from derivations.logic.models.values import random_variables as rv
from derivations.logic.models.values.errors import UndecidableError
from derivations.logic.models.values.matrices import Value
from derivations.logic.models.values.polynomials import PolynomialRing
from derivations.logic.models.values.scalars import ZERO, Scalar, reciprocal, sign
from derivations.logic.terms import is_index

type Solution = dict[int, Scalar]
type Visitor[T] = Callable[[t.Statement, Interpretation, Scope], T]


def compute_differences(relation: t.Relation, model: Interpretation, scope: Scope) -> list[Scalar]:
    """Return `relation.left − relation.right` for each entry and outcome."""
    left, right = evaluate(relation.left, model, scope), evaluate(relation.right, model, scope)
    return rv.flatten_values(matrices.subtract(left, right))


class QuantifierEliminator:
    """Reduces one statement. If `has_dropped_premise`, its conditions are sufficient but not necessary."""

    def __init__(self, model: Interpretation, decide: Visitor[Truth]) -> None:
        self.model, self.decide = model, decide
        self.ring = PolynomialRing()
        self.symbolic_vars: set[t.Symbol] = set()
        self.has_dropped_premise = False

    def iter_conditions[T](
        self,
        statement: t.Statement,
        scope: Scope,
        on_scalar: Callable[[Scalar, str], T],
        on_closed: Visitor[T],
        solution: Solution | None = None,
    ) -> Iterator[T]:
        """Yield `on_scalar(value, op)` for each condition `value op 0`, and `on_closed` for closed parts."""
        solution = solution or {}
        match statement:
            case t.ForAll(var, body):
                for inner in self._bind_variable(var, scope):
                    yield from self.iter_conditions(body, inner, on_scalar, on_closed, solution)
            case _ if self.symbolic_vars.isdisjoint(statement.free):
                yield on_closed(statement, self.model, scope)
            case t.And(parts):
                for part in parts:
                    yield from self.iter_conditions(part, scope, on_scalar, on_closed, solution)
            case t.Implies(premise, conclusion):
                solution = dict(solution)
                if self._assume_premise(premise, scope, solution):
                    yield from self.iter_conditions(conclusion, scope, on_scalar, on_closed, solution)
            case t.Relation(_, op, _):
                for x in compute_differences(statement, self.model, scope):
                    conditions = self._reduce_relation(self.ring.substitute(x, solution), op)
                    yield from starmap(on_scalar, conditions)
            case _:
                raise UndecidableError("the statement is not a relation between polynomials")

    def is_solvable(self, statement: t.Statement, scope: Scope) -> bool:
        """Whether the linear equations in the existential `statement` have a solution."""
        while isinstance(statement, t.Exists) and not is_index(statement.var):
            (scope,), statement = self._bind_variable(statement.var, scope), statement.body
        return self._assume_premise(statement, scope, {})

    def _bind_variable(self, var: t.Symbol, scope: Scope) -> Iterator[Scope]:
        if is_index(var):
            yield from iter_scopes((var,), self.model, scope)
            return
        if var.random or var.values:
            raise UndecidableError(f"{var.name} does not range over real numbers")

        @cache
        def get_unknown(point: tuple[Scalar, ...]) -> Value:
            height, width = evaluate_shape(var, self.model, scope)
            return matrices.tabulate(height, width, lambda r, c: self.ring.add_variable())

        self.symbolic_vars.add(var)
        make_key = self.model.make_table_key
        yield scope | {var: (lambda *inputs: get_unknown(make_key(inputs))) if var.arity else get_unknown(())}

    def _assume_premise(self, premise: t.Statement, scope: Scope, solution: Solution) -> bool:
        """Restrict `solution` in place to satisfy `premise`. Return False if `premise` is unsatisfiable."""
        match premise:
            case _ if self.symbolic_vars.isdisjoint(premise.free):
                truth = self.decide(premise, self.model, scope)
                self.has_dropped_premise |= truth is Truth.LIKELY
                return truth is not Truth.FALSE
            case t.And(parts):
                return all(self._assume_premise(part, scope, solution) for part in parts)
            case t.ForAll(var, body) if is_index(var):
                scopes = iter_scopes((var,), self.model, scope)
                return all(self._assume_premise(body, inner, solution) for inner in scopes)
            case t.Relation(_, "=", _):
                differences = compute_differences(premise, self.model, scope)
                return all(self._solve_equation(x, solution) for x in differences)
        self.has_dropped_premise = True
        return True

    def _solve_equation(self, value: Scalar, solution: Solution) -> bool:
        value = self.ring.substitute(value, solution)
        if self.ring.is_element(value) and value.degree > 1:
            squares = self.ring.decompose_squares(value)
            self.has_dropped_premise |= squares is None
            return squares is None or all(self._solve_equation(form, solution) for form in squares[1])
        terms = self.ring.get_terms(value)
        for monomial, coefficient in terms.items():
            if monomial and sign(coefficient):
                remainder = self.ring.from_terms({m: c for m, c in terms.items() if m != monomial})
                solution[monomial[0]] = -remainder * reciprocal(coefficient)
                return True
        return not sign(terms.get((), ZERO))

    def _reduce_relation(self, value: Scalar, op: str) -> Iterator[tuple[Scalar, str]]:
        if not self.ring.is_element(value):
            yield value, op
        elif op == "=":
            yield from ((coefficient, "=") for coefficient in value.terms.values())
        elif op in ("<", "<="):
            yield from self._reduce_relation(-value, op.replace("<", ">"))
        elif op == "!=" or value.degree > 2:
            raise UndecidableError("the inequality is not quadratic")
        else:
            constant, slope, curvature = self.ring.collect_powers(value, value.variables[0])
            yield curvature, ">="
            if sign(curvature):
                constant -= slope * slope * reciprocal(curvature * 4)
            else:
                yield from self._reduce_relation(slope, "=")
            yield from self._reduce_relation(constant, op)
