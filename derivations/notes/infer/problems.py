"""The entry point of the infer stage: from an untyped claim and its context to goals for the kernel."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from derivations.logic import terms as t
from derivations.logic.decision.assumptions import Assumption, assume_fixed
from derivations.logic.decision.claims import Goal, close_claim
from derivations.logic.printing import format_latex, format_unicode
from derivations.logic.terms import ONE, Node, Statement, Symbol, Term, get_head_symbol
from derivations.notes import conventions
from derivations.notes.conventions import is_capital, is_spelled, remove_bold
from derivations.notes.declare.declarations import SAME_SIZE, UNKNOWN_SIZE, Origin, Property
from derivations.notes.diagnostics import Code, Diagnostic, FormulaError
from derivations.notes.elaborate.definitions import Definition, Definitions, Unfolder
from derivations.notes.elaborate.densities import iter_partition_bounds
from derivations.notes.elaborate.expansion import NotationExpander
from derivations.notes.elaborate.moments import iter_densities
from derivations.notes.elaborate.operators import Elaborator
from derivations.notes.infer.derivatives import detach_variables, expand_derivatives, iter_held_constant
from derivations.notes.infer.randomness import find_random_names, has_moments, make_random
from derivations.notes.infer.shapes import Shape, ShapeInference, find_matrix_names, link_entries
from derivations.notes.limits import check_expansion, check_size
from derivations.notes.resolve.table import SymbolTable
from derivations.notes.symbols import (
    GROUP_BOUND,
    IDENTITY,
    Key,
    get_key,
    get_variables,
    is_derivative,
    is_opaque,
    is_variable,
    prepare_for_display,
    replace_nodes,
)

MAX_FACT_COUNT, MAX_PROSE_FACT_COUNT = 16, 8
"""The count at which no further links between facts are followed, and the most kept without a comment."""


@dataclass(frozen=True)
class Fact:
    """An untyped hypothesis. `origin` is None for a convention or a condition beside the step."""

    statement: Statement
    origin: Origin | None
    doubts: tuple[Diagnostic, ...] = ()
    scope: int = 0
    is_lemma: bool = False
    """Whether the notes state it without its being proved or assumed."""
    subject: str = ""
    distribution: str = ""
    """If it follows from `subject` ∼ `distribution`, their spellings."""


class Variant(NamedTuple):
    """A goal, the definitions that were unfolded in it, and what it assumes beyond the notes."""

    goal: Goal
    definitions: tuple[Definition, ...]
    assumptions: tuple[Assumption, ...]


@dataclass(frozen=True)
class Problem:
    """Attributes:
    variants: Goals that each prove the step, the most general first. The last is unfolded and customary.
    facts: The source of each hypothesis of those goals.
    fixable: The symbols that are random in the last goal only by convention.
    is_refutable: Whether the last goal is within the limits and so may be refuted.
    """

    variants: tuple[Variant, ...]
    facts: tuple[Fact, ...]
    doubts: tuple[Diagnostic, ...]
    fixable: frozenset[Symbol] = frozenset()
    is_refutable: bool = True


@dataclass(frozen=True)
class ProblemBuilder:
    """Builds the problems of the steps at `offset`.

    `unread` has the names with an unread definition, and `unshaped` those that may have any shape.
    """

    table: SymbolTable
    offset: int
    definitions: Definitions
    unread: frozenset[Key] = frozenset()
    unshaped: frozenset[Key] = frozenset()

    def build_problem(
        self, claim: Statement, facts: Sequence[Fact], premises: Sequence[Fact] = ()
    ) -> Problem:
        """Return the problem of `claim` under the `premises` and those of the `facts` that bear on it."""
        statements = [claim, *(premise.statement for premise in premises)]
        frozen = self._find_frozen_names(statements)
        if self._is_pointwise(statements):
            facts = [
                fact for fact in facts if not has_moments(Unfolder(self.definitions).unfold(fact.statement))
            ]
        linked = self._select_facts(statements, facts, frozen)
        kept = linked if self.table.has_comment else linked[:MAX_PROSE_FACT_COUNT]
        chosen = [*premises, *(fact for fact in facts if fact in kept)]
        try:
            problem = self._build_typed(claim, chosen, frozen)
            omitted = [Code.OMITTED_HYPOTHESES()] * (len(kept) < len(linked))
            return replace(problem, doubts=(*problem.doubts, *omitted))
        except FormulaError as error:
            if error.diagnostic.code is not Code.SHAPES_DO_NOT_FIT:
                raise
        # One hypothesis or definition whose shapes were misread must not spoil a step that does not need it.
        try:
            problem = self._build_typed(claim, list(premises), frozen)
        except FormulaError as error:
            if error.diagnostic.code is not Code.SHAPES_DO_NOT_FIT or self.table.has_comment:
                raise
            return self._build_without_definitions(claim, premises)
        for fact in chosen[len(premises) :]:
            with suppress(FormulaError):
                problem = self._build_typed(
                    claim, [*(old for old in problem.facts if old in chosen), fact], frozen
                )
        return replace(problem, doubts=(*problem.doubts, Code.SHAPES_DO_NOT_FIT()))

    def _is_pointwise(self, claims: Sequence[Statement]) -> bool:
        """Return whether `claims` are about the values of random names, on which no moment has a bearing."""
        meanings = list(map(Unfolder(self.definitions).unfold, claims))
        return not (self.table.has_comment or any(map(has_moments, meanings))) and any(
            self.table.find_declaration(key, self.offset, Property.RANDOM) for key in get_variables(*meanings)
        )

    def _build_without_definitions(self, claim: Statement, premises: Sequence[Fact]) -> Problem:
        """Return a problem in which each name that the notes define may have any value and any shape."""
        names = get_variables(claim, *(premise.statement for premise in premises))
        defined = {key for key in names if any(item.origin for item in self.definitions.by_key.get(key, ()))}
        if not defined:
            raise FormulaError(Code.SHAPES_DO_NOT_FIT())
        builder = replace(self, unread=self.unread | defined, unshaped=frozenset(defined))
        problem = builder._build_typed(claim, list(premises), defined | self._find_frozen_names([claim]))
        assumption = Assumption("the shapes of its defined names fit")
        variants = [v._replace(assumptions=(*v.assumptions, assumption)) for v in problem.variants]
        return replace(problem, variants=tuple(variants), is_refutable=False)

    def _find_frozen_names(self, claims: Sequence[Statement]) -> set[Key]:
        """Return the defined names that stay as they are: under a derivative, its variable and the data."""
        meanings = [Unfolder(self.definitions).unfold(claim) for claim in claims]
        variables = [
            node.inputs[1]
            for meaning in meanings
            for node in meaning.walk()
            if isinstance(node, t.Apply) and is_derivative(node)
        ]
        data = {
            key
            for key, items in self.definitions.by_key.items()
            if variables and items and items[0].is_model_equation
        }
        return data | get_variables(*variables)

    def _select_facts(
        self, claims: Sequence[Statement], facts: Sequence[Fact], frozen: set[Key]
    ) -> list[Fact]:
        """Return the `facts` that share a name with `claims`, latest first, and then those linked to them."""

        def get_names(statement: Statement) -> set[str]:
            symbols = Unfolder(self.definitions, None, frozen).unfold(statement).free
            variables = {
                remove_bold(symbol.name) for symbol in symbols if is_variable(symbol) or symbol.arity
            }
            return variables - {r"\partial"} if variables else {symbol.name for symbol in symbols}

        names = {
            remove_bold(s.name)
            for claim in claims
            for s in Unfolder(self.definitions, None, frozen).unfold(claim).free
        }
        pending = {position: get_names(fact.statement) for position, fact in enumerate(facts)}
        chosen: list[int] = []
        while len(chosen) < MAX_FACT_COUNT and (
            linked := [k for k, own in pending.items() if not own or not own.isdisjoint(names)]
        ):
            chosen += linked[::-1]
            names = names.union(*(pending.pop(position) for position in linked))
        return [facts[position] for position in chosen]

    def _select_differing(self, claim: Statement, frozen: set[Key]) -> set[Key]:
        """Return the names to unfold, outermost first, until both sides have the same defined names."""
        selected: set[Key] = set()
        while isinstance(claim, t.Relation):
            sides = [
                set(map(get_key, Unfolder(self.definitions, selected, frozen).unfold(side).free))
                for side in (claim.left, claim.right)
            ]
            differing = {
                key for key in (sides[0] ^ sides[1]) - selected - frozen if self.definitions.by_key.get(key)
            }
            inner = {get_key(s) for key in differing for s in self.definitions.by_key[key][0].body.free}
            if not differing:
                break
            selected |= differing - inner or differing
        return selected

    def _build_typed(self, claim: Statement, facts: list[Fact], frozen: set[Key]) -> Problem:
        complete = Unfolder(self.definitions, None, frozen)
        meaning = complete.unfold(claim)
        check_size(meaning)
        facts = [*facts, *_iter_conventions([meaning, *(complete.unfold(fact.statement) for fact in facts)])]
        facts += [
            Fact(bound, None) for bound in (*iter_partition_bounds(meaning), *_iter_group_sizes(meaning))
        ]
        densities = list(iter_densities(meaning, self.table, self.offset))
        facts += [Fact(t.Eq(density.total, 1), density.origin) for density in densities]
        statements = [claim, *(fact.statement for fact in facts)]
        # The levels of unfolding: nothing, the names in which the sides differ, and everything.
        unfolders = [
            Unfolder(self.definitions, selected, frozen)
            for selected in (set(), self._select_differing(claim, frozen))
        ]
        expanders = [
            NotationExpander(u, complete.unfold, self.table, self.offset) for u in (*unfolders, complete)
        ]
        expanders[-1].rules |= {density.integrate_moment: density.origin for density in densities}
        expansions = [expander.expand_untyped(statements) for expander in expanders]
        levels, full = dict(zip(expansions, expanders, strict=True)), expansions[-1]
        levels[full] = levels.pop(full)
        folded = [
            node
            for level in levels
            for part in level
            for node in part.walk()
            if isinstance(node, t.Apply) or (isinstance(node, Symbol) and not node.arity and not node.values)
        ]
        atoms = {
            get_key(node): t.Eq(node, unfolded)
            for node in folded
            if get_key(node) in self.definitions.by_key
            and get_key(node) not in map(get_key, t.And(full).free)
            and (unfolded := complete.unfold(node)) is not node
        }
        flat = _unify_sizes([*atoms.values(), *(part for level in levels for part in level)])
        for part in flat:
            check_size(part)

        general, customary, shape_assumptions = self._infer_shapes(
            flat, len(atoms), len(flat) - len(statements)
        )
        typed_claim, *typed_facts = customary[-len(statements) :]
        meanings = [(get_key(item.name), complete.unfold(item.body)) for item in list(complete.used)]
        random = find_random_names(typed_claim, typed_facts, meanings, self.table, self.offset, self.unread)
        names = _list_names(typed_claim)
        fixed = [assume_fixed(name) for name in names if get_key(name) in random.general - random.customary]
        held = list(self._iter_presumptions(typed_claim))

        variants: list[Variant] = []
        typings = [
            (general, random.general, ()),
            (customary, random.general, shape_assumptions),
            (customary, random.customary, (*shape_assumptions, *fixed)),
        ]
        is_refutable = True
        sizes = t.And(tuple(flat)).free
        for shaped, keys, assumptions in (typing for typing in typings if typing[0]):
            random_atoms = {
                key
                for key, equation in zip(atoms, shaped, strict=False)
                if make_random(equation.children[1], keys).is_random
            }
            for position, expander in enumerate(levels.values()):
                start = len(atoms) + position * len(statements)
                try:
                    own, *hypotheses = (
                        expand_derivatives(make_random(part, keys | random_atoms))
                        for part in shaped[start : start + len(statements)]
                    )
                    check_expansion(own)
                    own, *hypotheses = (
                        expander.expand_typed(part, sizes, is_claim=not k)
                        for k, part in enumerate((detach_variables(own, hypotheses), *hypotheses))
                    )
                    goal = Goal(own, tuple(hypotheses))
                except (FormulaError, t.IllFormedError) as error:
                    is_last = shaped is customary and keys is random.customary and position == len(levels) - 1
                    is_refutable &= not is_last
                    if is_last and (
                        not variants
                        or (isinstance(error, FormulaError) and error.diagnostic.code is Code.TIED_VARIABLE)
                    ):
                        raise
                    continue
                used = (*expander.unfolder.used, *expander.used)
                guesses = [_assume_definition(item) for item in used if item.is_guess]
                variants.append(Variant(goal, used, (*held, *guesses, *assumptions)))
        doubts = [*complete.doubts, *(doubt for fact in facts for doubt in fact.doubts)]
        suspects = fixed * (Property.CLOSED in self.table.options)
        doubts += [Code.UNDEFINED_NAME(name=item.words.split(" ")[0]) for item in (*held, *suspects)]
        declared = {
            key for key in random.customary if self.table.find_declaration(key, self.offset, Property.RANDOM)
        }
        fixable = {
            s
            for s in variants[-1].goal.claim.free
            if get_key(s) in random.customary - declared and not is_opaque(s)
        }
        return Problem(
            tuple(variants),
            tuple(facts),
            tuple(doubts),
            frozenset(() if Property.CLOSED in self.table.options else fixable),
            is_refutable,
        )

    def _iter_presumptions(self, claim: Statement) -> Iterator[Assumption]:
        """Yield the assumptions about `claim` that every typing makes and the notes do not state."""
        fixed = {
            key
            for key in get_variables(claim)
            if self.table.find_declaration(key, self.offset, Property.FIXED)
        }
        for symbol, variable in dict.fromkeys(iter_held_constant(claim, fixed, self.unread)):
            name = prepare_for_display(symbol) if not symbol.arity else t.real(symbol.name)
            yield Assumption(
                f"{format_unicode(name)} does not depend on {format_unicode(variable)}",
                f"fixed: {format_latex(name)}" + "_i" * symbol.indices,
            )
        for node in claim.walk():
            match node:
                case t.Inverse(t.Mul((t.Transpose(Symbol() as matrix), other))) if (
                    other is matrix and matrix.rows is matrix.columns
                ):
                    declaration = self.table.find_declaration(get_key(matrix), self.offset, Property.SHAPE)
                    if declaration is None or declaration.details[1] == UNKNOWN_SIZE:
                        yield Assumption(
                            f"{format_unicode(matrix)} is square",
                            f"matrix: {matrix.name} ({', '.join(map(format_latex, matrix.shape))})",
                        )

    def _get_declared_shapes(self, keys: set[Key]) -> dict[Key, Shape]:
        shapes: dict[Key, Shape] = {}
        for number, key in enumerate(sorted(keys), 1):
            if declaration := self.table.find_declaration(key, self.offset, Property.SHAPE):
                sizes: list[Term | int] = []
                for axis, size in enumerate(declaration.details):
                    term = (
                        None
                        if size in (UNKNOWN_SIZE, SAME_SIZE)
                        else Unfolder(self.definitions).unfold(
                            Elaborator(self.table, {}, [size]).elaborate_term(size)
                        )
                    )
                    sizes.append(
                        term
                        if term is not None and t.is_natural(term) and term is not t.ZERO
                        else sizes[0]
                        if size == SAME_SIZE
                        else -2 * number - axis
                    )
                shapes[key] = sizes[0], sizes[1]
        return shapes

    def _infer_shapes(
        self, statements: list[Statement], atom_count: int, claim_index: int
    ) -> tuple[list[Statement], list[Statement], tuple[Assumption, ...]]:
        """Return `statements` with general shapes if any, with customary ones, and what those assume."""
        keys = get_variables(*statements)
        candidates = {
            (stem, count): base
            for stem, count in keys
            if count
            for base in {*keys, *self.table.matrices, *self.table.declarations}
            if not base[1] and remove_bold(base[0]) == stem
        }
        declared = self._get_declared_shapes(keys | set(candidates.values()))
        folded = {get_key(equation.children[0]) for equation in statements[:atom_count]}
        likely = (
            self.table.matrices
            | find_matrix_names(statements, self.table.matrices, declared, is_liberal=True)
            if candidates
            else set()
        )
        bases = {
            key: base
            for key, base in candidates.items()
            # A defined member that stays folded must keep the shape and the randomness of its definition.
            if key not in declared and key not in self.table.matrices and key not in folded
            if (
                key[1] == sum(size is not ONE for size in declared[base])
                if base in declared
                else base in keys and base in likely and key[1] == 1 + is_capital(base[0])
            )
        }
        nodes = [node for statement in statements for node in statement.walk()]
        has_operator = any(
            isinstance(node, t.Transpose | t.Trace | t.Norm | t.Entry)
            or (isinstance(node, Symbol) and node.name == IDENTITY.name and node.indices)
            for node in nodes
        )
        results: list[ShapeInference | None] = []
        for is_customary in (False, True):
            linked = [
                link_entries(
                    part,
                    {key: Symbol(base[0]) for key, base in bases.items() if is_customary or base in declared},
                )
                for part in statements
            ]
            full = linked[claim_index:]
            results.append(None)
            for is_liberal in (False, True) if self.table.has_comment else (True, False):
                matrices = find_matrix_names(
                    full, self.table.matrices | self.unshaped, declared, is_liberal=is_liberal
                )
                if not (
                    matrices
                    or has_operator
                    or any(declared.get(key, (ONE, ONE)) != (ONE, ONE) for key in get_variables(*full))
                ):
                    return statements, statements, ()
                variables = get_variables(
                    *(node.inputs[1] for node in nodes if isinstance(node, t.Apply) and is_derivative(node))
                )
                columns = {
                    key
                    for key in matrices
                    if not is_capital(key[0])
                    and not key[0].startswith(r"\mathop")
                    and (is_customary or key in variables)
                }
                with suppress(t.IllFormedError):
                    inference = ShapeInference(linked, declared, matrices | (folded - set(declared)), columns)
                    if not self._is_flattened(inference.statements[claim_index], declared):
                        results[-1] = inference
                        break
        general, customary = results
        if customary is None:
            if general is None:
                raise FormulaError(Code.SHAPES_DO_NOT_FIT())
            return general.statements, general.statements, ()
        guessed = [
            s
            for s in _list_names(customary.statements[claim_index])
            if not s.is_scalar and get_key(s) not in declared and not is_opaque(get_head_symbol(s))
        ]
        items = [f"{format_latex(name)} ({', '.join(map(format_latex, name.shape))})" for name in guessed]
        words = ", ".join(
            f"{format_unicode(name)} is {' × '.join(map(format_unicode, name.shape))}" for name in guessed
        )
        assumptions = (Assumption(words, "matrix: " + ", ".join(items)),) if guessed else ()
        return general.statements if general else [], customary.statements, assumptions

    def _is_flattened(self, claim: Statement, declared: Mapping[Key, Shape]) -> bool:
        """Return whether something that is written as a matrix has come out as a number."""
        is_number = any(
            s.is_scalar and get_key(s) in self.table.matrices and get_key(s) not in declared and not s.values
            for s in claim.free
        )
        return is_number or any(
            isinstance(node, t.Transpose)
            and all(part.is_scalar for part in node.walk() if isinstance(part, Term))
            for node in claim.walk()
        )


def _assume_definition(definition: Definition) -> Assumption:
    return Assumption(
        format_unicode(definition.equation), format_latex(definition.equation).replace("=", ":=", 1)
    )


def _list_names(claim: Node) -> list[Term]:
    """Return one use of each name in `claim`, in order."""
    uses: list[Term] = [
        node
        for node in claim.walk()
        if isinstance(node, t.Apply) or (isinstance(node, Symbol) and not node.arity)
    ]
    return list(
        {
            get_key(use): use
            for use in reversed(uses)
            if get_head_symbol(use) in claim.free and is_variable(get_head_symbol(use))
        }.values()
    )[::-1]


def _unify_sizes(statements: list[Statement]) -> list[Statement]:
    """Return `statements` with each number that is a size somewhere in them as that size."""
    symbols = {symbol for statement in statements for symbol in statement.free}
    sizes = {
        t.real(symbol.name): symbol
        for symbol in symbols
        if symbol is t.size(symbol.name) and t.real(symbol.name) in symbols
    }
    return [replace_nodes(statement, sizes) for statement in statements] if sizes else statements


def _iter_group_sizes(claim: Statement) -> Iterator[Statement]:
    """Yield that a sum up to a group size nᵢ in `claim` has nᵢ terms."""
    for node in claim.walk():
        match node:
            case t.Summation(_, index, t.Relation(left, "<=", t.Apply() as size) as where) if (
                left is index and t.size(GROUP_BOUND) in index.free
            ):
                yield close_claim(t.Eq(t.Summation(ONE, index, where), size))


def _iter_conventions(statements: Sequence[Statement]) -> Iterator[Fact]:
    """Yield that σ and π are positive, where a sign may matter."""
    nodes = [node for statement in statements for node in statement.walk()]
    if (
        any(
            isinstance(node, t.Sqrt | t.Abs | t.Log)
            or (
                isinstance(node, t.Pow)
                and not t.is_natural(node.exponent)
                and node.exponent is not t.Number(-1)
            )
            for node in nodes
        )
        or getattr(statements[0], "op", "=") != "="
        or (statements[1:] and not statements[0].contains(t.MomentOperator))
    ):
        for name in _list_names(t.And(tuple(statements))):
            head = get_head_symbol(name)
            if (
                is_spelled(conventions.USUALLY_POSITIVE, head.name)
                and head.arity <= head.indices <= 1
                and not re.search(r"_\{\w+[ ,]+\w", head.name)
            ):
                indices: list[Term] = [
                    node for node in nodes if isinstance(node, t.Apply) and node.head is head
                ] or [name]
                yield from (
                    Fact(t.for_all([s for s in use.free if s.values and s.values.last], use > 0), None)
                    for use in indices[:3]
                )
