"""Classification of hypotheses into definitions and constraints, and of functions by representation."""

from collections.abc import Iterable, Iterator
from functools import cache

from derivations.logic import terms as t
from derivations.logic.models.semantics.example import Example, ExampleError, SymbolFormula
from derivations.logic.terms import is_index


@cache
def split_clauses(statement: t.Statement) -> tuple[t.Statement, ...]:
    """Split `statement` into conjuncts, distributing universal quantifiers and premises over them."""
    match statement:
        case t.And(parts):
            return tuple(clause for part in parts for clause in split_clauses(part))
        case t.ForAll(var, body):
            return tuple(t.ForAll(var, clause) for clause in split_clauses(body))
        case t.Implies(premise, conclusion):
            return tuple(t.Implies(premise, clause) for clause in split_clauses(conclusion))
    return (statement,)


def is_size(var: t.Symbol) -> bool:
    return var.values is not None and var.values.last is None and not (var.random or var.arity)


def rank_sizes(nodes: Iterable[t.Node]) -> tuple[t.Symbol, ...]:
    """Return the size symbols of `nodes`, conventionally larger ones first, or `()` if fewer than two."""
    symbols = {symbol for node in nodes for symbol in node.free}
    columns = {symbol.columns for symbol in symbols if symbol.columns is not symbol.rows}
    sizes = sorted(filter(is_size, symbols), key=lambda size: (size in columns, size.name != "n", size.key))
    return tuple(sizes) if len(sizes) > 1 else ()


@cache
def extract_formula(clause: t.Statement) -> SymbolFormula | None:
    """Return `clause` as a definition (f(t) = …, A[i, j] = … or M(t) θ(t) = …), or None if it is not one."""
    over: list[t.Symbol] = []
    while isinstance(clause, t.ForAll):
        over.append(clause.var)
        clause = clause.body
    where = None
    if isinstance(clause, t.Implies) and not all(map(is_index, over)) and _is_fixed_event(clause.premise):
        where, clause = clause.premise, clause.conclusion
    if not isinstance(clause, t.Relation) or clause.op != "=":
        return None
    left, body, multiplier = clause.left, clause.right, None
    match left:
        case t.Entry(matrix, row, column):
            indices = tuple(var for index in (row, column) for var in over if var is index and is_index(var))
            ranges = [t.Range(1, size) for size in matrix.shape][: len(indices)]
            is_full = len(indices) == 2 or (column is t.ONE and matrix.shape[1] is t.ONE)
            if is_full and row is not column and indices and [var.values for var in indices] == ranges:
                left, body = matrix, t.Table(body, indices)
                over = [var for var in over if var not in indices]
                if not {*matrix.free, *(where.free if where is not None else ())}.isdisjoint(indices):
                    return None
        case t.Mul((*factors, t.Apply() as last)) if factors and not all(map(is_index, over)):
            left, multiplier = last, t.Mul(tuple(factors))
            has_matrix_multiplier = last.is_scalar and not multiplier.is_scalar
            if clause.is_random or body.shape != clause.left.shape or has_matrix_multiplier:
                return None
    head, inputs = (left.head, left.inputs) if isinstance(left, t.Apply) else (left, ())
    if not isinstance(head, t.Symbol) or head in over or (body.is_random and not head.random):
        return None
    constants = [term for term in inputs if term not in over]
    is_linear = len(inputs) - len(constants) == len(over) and all(var in inputs for var in over)
    if not is_linear or any(var.random or var.arity for var in over):
        return None
    if any(term.is_random or not term.free.isdisjoint(over) for term in constants):
        return None
    return SymbolFormula(head, inputs, tuple(over), body, where, multiplier)


def _is_fixed_event(statement: t.Statement) -> bool:
    is_event = all(isinstance(clause, t.Relation) and clause.is_scalar for clause in split_clauses(statement))
    return is_event and not statement.is_random


@cache
def _analyze_functions(node: t.Node) -> tuple[frozenset[t.Symbol], bool, bool]:
    """Return (functions of a bound real, whether `node` has calculus, whether it constrains them)."""
    formula = extract_formula(node) if isinstance(node, t.Statement) else None
    nodes = list(node.walk())
    reals = {var for part in nodes for var in part.bound if var.values is None and not var.arity}
    calls = [part for part in nodes if isinstance(part, t.Apply)]
    applied = frozenset(c.head for c in calls if any(x.free & reals for x in c.inputs[c.head.indices :]))
    has_calculus = any(isinstance(part, t.CalculusOperator | t.Tends | t.Continuous) for part in nodes)
    return applied, has_calculus, formula is None and bool(applied)


def classify_functions(nodes: Iterable[t.Node], force_jumps: bool) -> tuple[frozenset[t.Symbol], bool]:
    """Return the functions in `nodes` that must be polynomials, not tables, and whether they may jump.

    If `nodes` contain calculus, continuity is implicit unless `force_jumps` is set, as it is when a
    continuity hypothesis is stated or dropped.
    """
    parts = [c for node in nodes for c in (split_clauses(node) if isinstance(node, t.Statement) else [node])]
    analyses = list(map(_analyze_functions, parts))
    has_calculus = any(analysis[1] for analysis in analyses)
    if not has_calculus and not any(analysis[2] for analysis in analyses):
        return frozenset(), False
    functions = frozenset[t.Symbol]().union(*[analysis[0] for analysis in analyses])
    return functions, bool(functions) and (force_jumps or not has_calculus)


class ModelProblem:
    """The hypotheses and the example that a model must satisfy.

    Attributes:
        clauses: The conjuncts of all hypotheses.
        formulas: The formulas of each supplied or defined symbol. The first that matches the inputs is used.
        constraints: The clauses that no formula guarantees.
        definitional_clauses: Definitions over infinitely many inputs, which hold by construction.
        polynomial_symbols: The functions represented as piecewise polynomials instead of tables.
        allow_jumps: Whether those functions may have more than one piece.
        indirect_symbols: Those that occur in no constraint. The first attempt draws them without solving.
        sizes: The size symbols that should get distinct values.
    """

    def __init__(
        self,
        hypotheses: tuple[t.Statement, ...],
        example: Example | None,
        polynomial_symbols: frozenset[t.Symbol],
        allow_jumps: bool,
        sizes: tuple[t.Symbol, ...],
    ) -> None:
        self.example, self.sizes = example or Example({}), sizes
        self.polynomial_symbols, self.allow_jumps = polynomial_symbols, allow_jumps
        self.clauses = tuple(dict.fromkeys(c for hypothesis in hypotheses for c in split_clauses(hypothesis)))
        self.formulas: dict[t.Symbol, list[SymbolFormula]] = {}
        self.constraints: list[t.Statement] = []
        self.definitional_clauses: set[t.Statement] = set()
        self.definitions: list[SymbolFormula] = []
        lengths = self.example.infer_sizes(self.clauses) if example else {}
        size_formulas = [SymbolFormula(size, (), (), t.Number(length)) for size, length in lengths.items()]
        for formula in self.example.formulas + size_formulas:
            if self._is_circular(formula):
                raise ExampleError(f"the example defines {formula.head.name} in terms of itself")
            self.formulas.setdefault(formula.head, []).append(formula)
        for clause in self.clauses:
            self._classify_clause(clause)
        self.indirect_symbols = polynomial_symbols.difference(*[clause.free for clause in self.constraints])

    def find_dependents(self, symbol: t.Symbol) -> set[t.Symbol]:
        """Return `symbol` and every symbol whose formulas depend on it, transitively."""
        uses = {head: {s for f in fs for s in _iter_dependencies(f)} for head, fs in self.formulas.items()}
        dependents = {symbol}
        while added := {head for head in uses if not dependents.isdisjoint(uses[head])} - dependents:
            dependents |= added
        return dependents

    def _classify_clause(self, clause: t.Statement) -> None:
        formula = extract_formula(clause)
        if formula is None or self._is_circular(formula) or self._is_point_constraint(formula):
            self.constraints.append(clause)
            return
        existing = self.formulas.setdefault(formula.head, [])
        if existing:
            self.constraints.append(clause)
        elif formula.multiplier is None and not all(map(is_index, formula.over)):
            self.definitional_clauses.add(clause)
        self.definitions.append(formula)
        existing.append(formula)

    def _is_point_constraint(self, formula: SymbolFormula) -> bool:
        """Whether `formula` fixes a polynomial at a point, as f(0) = 1 does, and so cannot define it."""
        arguments = formula.inputs[formula.head.indices :]
        return formula.head in self.polynomial_symbols and any(term not in formula.over for term in arguments)

    def _is_circular(self, formula: SymbolFormula) -> bool:
        return not self.find_dependents(formula.head).isdisjoint(_iter_dependencies(formula))


def _iter_dependencies(formula: SymbolFormula) -> Iterator[t.Symbol]:
    body = [x for row in formula.body for x in row] if isinstance(formula.body, list) else [formula.body]
    for term in [*formula.inputs, *body, formula.where, formula.multiplier]:
        if isinstance(term, t.Node):
            yield from term.free.difference(formula.over)
