"""Untrusted assignment of random components to independent sources of randomness.

Components that must be independent get different sources. All others share one, so they are dependent
wherever the hypotheses allow. Components with equal distributions or variances can share a table of values.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import count
from math import prod

from derivations.logic import terms as t
from derivations.logic.models.finder.schedule import SIMPLE_STAGES
from derivations.logic.models.finder.seeded_model import SeededModel
from derivations.logic.models.finder.solver import DEPENDENT, PROPORTIONS
from derivations.logic.models.semantics.evaluation import evaluate, evaluate_members, iter_scopes
from derivations.logic.models.semantics.interpretation import Component, Inputs, ModelCell, Scope, Truth
from derivations.logic.models.semantics.truth import decide, evaluate_parts
from derivations.logic.models.values import random_variables as rv
from derivations.logic.models.values.errors import UndefinedError, budget
from derivations.logic.models.values.matrices import Value, get_entries
from derivations.logic.models.values.random_variables import Chance, RandomVar, Space
from derivations.logic.models.values.scalars import ONE, Scalar, sign
from derivations.logic.terms import is_index

MAX_SPACE_SIZE = 130
MAX_TABLE_SIZE = 18
SKEWED = {2: [[1, 2], [1, 3], [4, 1]], 3: [[1, 1, 2], [1, 2, 3], [3, 1, 1]]}
NORMAL_WEIGHTS = (1, 4, 1)
"""Weights with which three evenly spaced values match the first five moments of a normal distribution."""
SourceId = tuple[int, int]
"""(Group of possibly dependent components, index in the group). Index 0 is the group's shared source."""
PROBABILITY = t.Symbol("probability")


class SampleSpace:
    def __init__(self, model: SeededModel) -> None:
        self.model, self.plan = model, model.plan
        self.groups: dict[Component, int] = {}
        self.shared_tables: dict[Component, tuple[tuple[SourceId, ...], Component, bool]] = {}
        self.ids: list[SourceId] = [(0, 0)]
        self.given: set[Component] = set()
        self.conditional: set[Component] = set()
        """The components that are conditioned on, and those that must have positive conditional variance."""
        self.sources: dict[SourceId, Chance] = {}
        self.outcome_count = self.plan.outcome_count
        self.solves_weights = False

    def assign_sources(self) -> None:
        probe, constraints = _DependencyProbe(self.model), self.model.problem.constraints
        self._group_independent(probe, [c for c in constraints if c.contains(t.Independent)])
        same_distribution, same_variance = _UnionFind(), _UnionFind()
        for statement, scope in _iter_instances([c for c in constraints if c.contains(t.SameLaw)], probe):
            if isinstance(statement, t.SameLaw):
                for a, b in zip(statement.left, statement.right, strict=True):
                    sides = [probe.find_components([evaluate(side, probe, scope)]) for side in (a, b)]
                    exclusive = [[m for m in side if m not in other] for side, other in (sides, sides[::-1])]
                    for pair in zip(*exclusive, strict=False):
                        same_distribution.union(*pair)
                        same_variance.union(*pair)
        if self.plan.coupling != "joint" or (self.groups and self.plan.choose_bool("one table")):
            self._join_equal_variances(probe, same_variance)
        for components in same_variance.list_classes():
            self._share_table(components, same_distribution)
        while self.outcome_count > 2 and self._count_outcomes(self.ids) > MAX_SPACE_SIZE:
            self.outcome_count -= 1
        if any(clause.contains(t.Probability) for clause in constraints):
            self.solves_weights = self.plan.choose_bool("law")

    def _group_independent(self, probe: _DependencyProbe, clauses: list[t.Statement]) -> None:
        """Colour the graph whose edges join the components that `clauses` require to be independent."""
        neighbors: dict[Component, set[Component]] = {}
        for statement, scope in _iter_instances(clauses, probe):
            if isinstance(statement, t.Independent):
                parts = [probe.find_components(part) for part in evaluate_parts(statement, probe, scope)]
                vertices = {component for part in parts for component in part}
                budget.spend(len(vertices) ** 2 // 4)
                for part in parts:
                    for component in part:
                        neighbors.setdefault(component, set()).update(vertices.difference(part))
        for component, others in neighbors.items():
            used_groups = {self.groups.get(other) for other in others}
            self.groups[component] = next(group for group in count() if group not in used_groups)
        self.ids = [(group, 0) for group in range(max(self.groups.values(), default=0) + 1)]

    def _join_equal_variances(self, probe: _DependencyProbe, classes: _UnionFind) -> None:
        first: dict[object, Component] = {}
        clauses = [c for c in self.model.problem.constraints if _match_second_moment(c)]
        for statement, scope in _iter_instances(clauses, probe):
            if moment := _match_second_moment(statement):
                bodies, given, parameters = moment
                components = probe.find_components([evaluate(body, probe, scope) for body in bodies])
                terms = [part for part in given if isinstance(part, t.Term | t.Joint)]
                given_values = [x for part in terms for x in evaluate_members(part, probe, scope)]
                self.given.update(probe.find_components(given_values))
                self.conditional.update(components if given_values else ())
                if len({component.symbol for component in components}) == 1:
                    for component in components:
                        classes.union(first.setdefault(parameters, component), component)

    def _share_table(self, components: list[Component], same_distribution: _UnionFind) -> None:
        groups = [self.groups.get(component, 0) for component in components]
        shares_group = len(set(groups)) < len(groups) or (len(groups) == 1 and self.plan.choose_bool("alone"))
        is_conditional = not self.conditional.isdisjoint(components)
        coupling = self.plan.coupling if shares_group or is_conditional else "identical"
        counts = Counter[int]()
        for component, group in zip(components, groups, strict=True):
            counts[group] += 1
            shared, private = (group, 0), (group, counts[group])
            ids = {"iid": (private,), "identical": (shared,)}.get(coupling, (shared, private))
            self.ids += [source for source in ids if source not in self.ids]
            has_fixed_support = component in same_distribution.parent or component.symbol.values
            is_adjustable = not has_fixed_support and self.plan.stage not in SIMPLE_STAGES
            self.shared_tables[component] = ids, components[0], is_adjustable

    def locate_component(self, component: Component) -> tuple[Space, Component, bool]:
        """Return the sources of `component`, its table's owner, and whether it may be shifted or negated."""
        shared = self.shared_tables.get(component)
        ids, owner, is_adjustable = shared or (self._choose_sources(component), component, False)
        # Create the sources in sorted order, so that a shared table has one outcome order.
        sources = {source: self._get_source(source) for source in sorted(self.ids)}
        supplied = () if shared or component in self.groups else self.model.problem.example.sources
        return rv.join_sources([*(sources[source] for source in ids), *supplied]), owner, is_adjustable

    def _choose_sources(self, component: Component) -> tuple[SourceId, ...]:
        ids = [source for source in self.ids if self.groups.get(component, source[0]) == source[0]]
        if component in self.given:
            ids = [source for source in ids if not source[1]]
        if len(ids) > 1 and self.plan.choose_option(range(4), component.symbol.name, "fewer") == 0:
            ids.remove(self.plan.choose_option(ids, component.seed_label, "without"))
        while len(ids) > 1 and self._count_outcomes(ids) > MAX_TABLE_SIZE:
            ids.remove(self.plan.choose_option(ids, component.seed_label, len(ids)))
        return tuple(ids)

    def _get_source_size(self, source: SourceId) -> int:
        return 2 if not source[1] and any(other[1] for other in self.ids) else self.outcome_count

    def _count_outcomes(self, ids: list[SourceId]) -> int:
        return prod(map(self._get_source_size, ids))

    def _get_source(self, source: SourceId) -> Chance:
        if source not in self.sources:
            self.sources[source] = Chance(*self._choose_weights(self._get_source_size(source)))
        return self.sources[source]

    def _choose_weights(self, outcome_count: int) -> list[Scalar]:
        cells = [ModelCell(Component(PROBABILITY, (), (outcome_count, k))) for k in range(1, outcome_count)]
        solver, known = self.model.solver, self.model.cells
        if self.solves_weights and (solver or cells[0] in known):
            weights = [solver.get_unknown(c, PROPORTIONS, DEPENDENT) if solver else known[c] for c in cells]
            weights.append(ONE - sum(weights))
            for weight in weights:
                if solver:
                    solver.add_constraint(weight, ">")
                elif sign(weight) <= 0:
                    raise UndefinedError("a probability is not positive")
            return weights
        if not self.plan.is_skewed:
            is_normal = outcome_count == 3 and any(map(_has_fourth_moment, self.model.problem.constraints))
            return list(NORMAL_WEIGHTS) if is_normal else [ONE] * outcome_count
        defaults = [[1] * (outcome_count - 2) + [2, 4], [2] * (outcome_count - 3) + [1, 1, 4]]
        options = SKEWED.get(outcome_count, defaults)
        return list(self.plan.choose_option(options, "weights"))


class _DependencyProbe(SeededModel):
    """A model with one source per random component, used to find the components that a value depends on."""

    def __init__(self, model: SeededModel) -> None:
        super().__init__(model.problem, model.plan)
        self.cells = dict(model.cells)
        self.sources: dict[Component, Chance] = {}
        self.owners: dict[Chance, Component] = {}

    def draw_random(self, component: Component, arguments: Inputs, scope: Scope) -> Scalar:
        if component not in self.sources:
            self.sources[component] = Chance(ONE)
            self.owners[self.sources[component]] = component
        value = self.evaluate_component(component, arguments, (), scope)
        return RandomVar((self.sources[component],), [value])

    def find_components(self, values: list[Value]) -> list[Component]:
        sources = [s for value in values for x in get_entries(value) if type(x) is RandomVar for s in x.space]
        return [self.owners[source] for source in dict.fromkeys(sources) if source in self.owners]


class _UnionFind:
    """Disjoint sets of components."""

    def __init__(self) -> None:
        self.parent: dict[Component, Component] = {}

    def _find_root(self, component: Component) -> Component:
        while (parent := self.parent.setdefault(component, component)) != component:
            component = parent
        return component

    def union(self, first: Component, second: Component) -> None:
        if first.symbol.values is second.symbol.values:
            parent = self._find_root(first)
            self.parent[self._find_root(second)] = parent

    def list_classes(self) -> list[list[Component]]:
        classes: dict[Component, list[Component]] = {}
        for component in self.parent:
            classes.setdefault(self._find_root(component), []).append(component)
        return list(classes.values())


def _iter_instances(statements: list[t.Statement], probe: SeededModel) -> Iterator[tuple[t.Statement, Scope]]:
    def instantiate(statement: t.Statement, scope: Scope) -> Iterator[tuple[t.Statement, Scope]]:
        match statement:
            case t.ForAll(var, body) if is_index(var):
                for inner in iter_scopes((var,), probe, scope):
                    yield from instantiate(body, inner)
            case t.ForAll(var, body) if not (var.random or var.arity):
                yield from instantiate(body, scope | {var: probe.draw_value(var, (), scope)})
            case t.Implies(premise, conclusion):
                # Set membership is not assigned yet, so only a false premise on indices skips an instance.
                if premise.contains(t.Apply) or decide(premise, probe, scope) is not Truth.FALSE:
                    yield from instantiate(conclusion, scope)
            case _:
                yield statement, scope

    for statement in statements:
        yield from instantiate(statement, {})


@cache
def _match_second_moment(statement: t.Statement) -> tuple[tuple[t.Term, ...], t.Conditioning, object] | None:
    """Return (operands, conditions, parameters of v) if `statement` is like Var X = v, otherwise None."""
    match statement:
        case t.ForAll(_, body) | t.Implies(_, body):
            return _match_second_moment(body)
        case t.Relation(left, "=", right):
            for moment, value in ((left, right), (right, left)):
                parameters = frozenset(symbol for symbol in value.free if not symbol.values) or value
                match moment:
                    case t.Variance(operand) | t.Expectation(t.Pow() | t.Mul() as operand):
                        return (operand,), moment.given, parameters
                    case t.Covariance(first, second):
                        return (first, second), moment.given, parameters
    return None


@cache
def _has_fourth_moment(statement: t.Statement) -> bool:
    return any(isinstance(x, t.Pow) and x.is_random and x.exponent is t.Number(4) for x in statement.walk())
