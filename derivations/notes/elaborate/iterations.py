"""Sums and products over an index: which letters they bind, over what range, and how far they reach."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from derivations.logic import terms as t
from derivations.logic.kernel.normal.polynomials import is_in_range
from derivations.logic.printing.latex_printer import INDEX_PLACEHOLDER
from derivations.logic.terms import Statement, Symbol, Term
from derivations.notes import conventions
from derivations.notes.declare.declarations import Property
from derivations.notes.diagnostics import Code, FormulaError
from derivations.notes.elaborate.expressions import ExpressionElaborator, FactorCursor
from derivations.notes.parse import nodes as n
from derivations.notes.parse.nodes import Syntax, get_letter, iter_names
from derivations.notes.resolve import binders
from derivations.notes.resolve.binders import Bounds, has_free_letter
from derivations.notes.resolve.table import SymbolTable
from derivations.notes.symbols import GROUP_BOUND, SCALAR_MARKER, build_uninterpreted, join_statements

ITERATIONS: dict[str, type[t.IndexedOperator]] = {"sum": t.Summation, "prod": t.Product, "max": t.Maximum}
DEFAULT_BOUNDS, GROUP_BOUNDS = Bounds(1, n.Name("n")), Bounds(1, n.Name(GROUP_BOUND))


class UnknownRangeError(FormulaError):
    """A sum does not run over a range of integers that terms can express."""


class IterationElaborator(ExpressionElaborator):
    """`free_indices` has the letters that are indices outside any sum, and `ranges` those with a guard."""

    def __init__(
        self, table: SymbolTable, selections: Mapping[Hashable, int], scope: Sequence[Syntax]
    ) -> None:
        super().__init__(table, selections)
        self.scope = scope
        self.offset = scope[0].offset if scope else 0
        self.ranges: dict[str, Bounds] = {}
        self.free_indices: set[str] = set()
        for formula in scope:
            subscripts = [index for name in iter_names(formula) for index in table.resolve_name(name).indices]
            letters = {get_letter(name) for index in subscripts for name in iter_names(index)} & table.indices
            self.free_indices.update(letter for letter in letters if has_free_letter(formula, letter))

    def find_index(self, letter: str) -> Symbol | None:
        """Return the variable that `letter` stands for here, if it is bound or is a free index."""
        if letter in self.bound:
            return self.bound[letter]
        is_free = letter in self.free_indices and letter not in self.table.sizes
        if is_free or letter in self.table.declared_ranges or letter in self.ranges:
            bounds = self.find_bounds(letter, self.offset)
            # A hypothesis about j ≤ nᵢ must not be applied to j ≤ mᵢ.
            is_grouped = self.is_group_size(bounds, [letter]) and self.count_group_sizes() == 1
            return self.build_index(letter, GROUP_BOUNDS if is_grouped else bounds)
        return None

    def count_group_sizes(self) -> int:
        """Return how many letters the section uses, with a subscript, as the end of a range."""
        ends = (bounds.last for uses in self.table.bounded_uses.values() for _, bounds in uses)
        return len({n.get_text(end) for end in ends if end.sub})

    def is_group_size(self, bounds: Bounds, letters: Sequence[str]) -> bool:
        """Return whether `bounds` are 1 and a size such as nᵢ, whose indices are not in `letters`."""
        last = bounds.last
        indices = self.table.resolve_name(last).indices if isinstance(last, n.Name) and not last.sup else ()
        names = set(map(get_letter, indices))
        return bounds.first == 1 and bool(names) and names <= self.table.indices.difference(letters)

    def build_index(self, letter: str, bounds: Bounds) -> Symbol:
        is_circular = any(name.text == letter for name in iter_names(bounds.last))
        last = t.ZERO if is_circular or isinstance(bounds.last, n.Mark) else self.elaborate_size(bounds.last)
        if not t.is_natural(last) or last is t.ZERO:
            raise UnknownRangeError(Code.GUESSED_RANGE(bounds.last.offset, name=letter))
        return Symbol(letter, False, t.Range(bounds.first, last))

    def elaborate_size(self, size: Syntax) -> Term:
        return (
            t.size(size.text)
            if isinstance(size, n.Leaf) and size.text.startswith(SCALAR_MARKER)
            else self.elaborate_term(size)
        )

    def find_bounds(self, letter: str, offset: int) -> Bounds:
        if bounds := self.ranges.get(letter) or self.table.find_nearest_bounds(letter, offset):
            return bounds
        slots = self.table.slots.get(letter, ())
        if shared := [bounds for slot in slots for bounds in self.table.family_ranges.get(slot, ())]:
            return shared[0]
        for (stem, _), position in slots:
            shape = self.table.find_declaration((stem, 0), offset, Property.SHAPE)
            if shape and isinstance(size := shape.details[min(position, 1)], n.Name):
                return Bounds(1, size)
        if letter in self.table.set_indices.values():
            return DEFAULT_BOUNDS  # Any range will do that holds the set.
        siblings = sorted(other for other, own in self.table.slots.items() if not set(own).isdisjoint(slots))
        if siblings and not siblings[0].startswith(("i", "j")):
            return Bounds(1, n.Name(rf"{SCALAR_MARKER}n_{{{siblings[0]}}}"))
        written = {stem for stem, count in self.table.keys if not count}
        if not slots or self.table.sizes != {"n"} or ("n" not in written and written & set("NmKkBM")):
            self.add_doubt(Code.GUESSED_RANGE(offset, name=letter))
        return DEFAULT_BOUNDS

    def elaborate_iteration(self, operator: Syntax, cursor: FactorCursor) -> Term:
        name = n.get_text(operator)
        factors = [factor for _, factor in cursor.factors]
        letters = self.find_letters(operator, factors)
        if name == "prod" and any(
            binders.is_iteration(f) and binders.find_bound_letters(f) == letters for f in factors[1:]
        ):
            stop = next(k for k, f in enumerate(factors) if k and binders.is_iteration(f))
            is_split = True
        else:
            stop = max(
                (k + 1 for k, f in enumerate(factors) if any(has_free_letter(f, x) for x in letters)),
                default=len(factors),
            )
            ambiguity = Code.OPERATOR_EXTENT(operator.offset, name="the product")
            is_trailing = (name == "prod" and stop < len(factors) and not n.get_bracket(factors[stop])) or (
                name == "prod" and stop < len(factors) and bool(cursor.factors[stop][0])
            )
            is_split = is_trailing and bool(
                self.choose_option(
                    Code.OPERATOR_EXTENT, ambiguity, default=int(bool(cursor.factors[stop][0]))
                )
            )
        if is_split:
            # Π aᵢ Π bᵢ is a product of two products.
            cursor = FactorCursor([cursor.factors.popleft() for _ in range(stop)])
        try:
            if not letters:
                raise UnknownRangeError(Code.GUESSED_RANGE(operator.offset, name="this sum"))
            variables, condition = self.elaborate_range(operator, letters)
            if not any(has_free_letter(n.build_product(*factors), letter) for letter in letters):
                self.check_constant_body(operator, factors, letters)
        except UnknownRangeError:
            return self.elaborate_unranged(operator, letters, cursor)
        with self.bind_variables(*variables):
            body = self.elaborate_body(letters, cursor)
        for position, variable in enumerate(reversed(variables)):
            body = ITERATIONS[name](body, variable, None if position else condition)
        return body

    def check_constant_body(
        self, operator: Syntax, factors: Sequence[Syntax], letters: Sequence[str]
    ) -> None:
        """Refuse a body without the index if, as in Σx² or a sum over a set S, it may vary all the same."""
        names = [name for factor in factors for name in iter_names(factor)]
        has_data = any(
            conventions.DATA.fullmatch(name.text)
            and not name.sub
            and not self.table.is_declared((name.text, 0))
            for name in names
        )
        is_known = all(
            letter in ("i", "j")
            or self.table.find_nearest_bounds(letter, operator.offset)
            or letter in self.table.slots
            for letter in letters
        )
        if (has_data and not any(name.text in ("f", r"\hat{f}") for name in names)) or not is_known:
            raise UnknownRangeError(Code.GUESSED_RANGE(operator.offset, name="this sum"))

    def elaborate_unranged(self, operator: Syntax, letters: Sequence[str], cursor: FactorCursor) -> Term:
        """Return a sum over unknown values as one over the members of an uninterpreted family.

        What is proved then holds for every finite set of values, and so for a series that converges.
        """
        scripts = replace(operator, text="") if isinstance(operator, n.Leaf) else operator
        outer = [
            name
            for name in iter_names(scripts)
            if get_letter(name) in self.bound and get_letter(name) not in letters
        ]
        is_used = len(letters) == 1 and any(
            has_free_letter(factor, letters[0]) for _, factor in cursor.factors
        )
        if outer or not is_used or n.get_text(operator) == "max":
            rest = cursor.pop_rest(
                with_terms=any(has_free_letter(term, x) for _, term in cursor.later_terms for x in letters)
            )
            return self.build_opaque(n.build_product(operator, *[rest] if rest else []))
        [letter] = letters
        domain = str(operator.map_children(lambda child: _replace_letter(child, letter))).replace(
            INDEX_PLACEHOLDER, r"\cdot "
        )
        count = rf"\#{domain.removeprefix(str(operator.remove_scripts()))}"
        index = t.index(letter, t.size(SCALAR_MARKER + count))
        value = t.real(letter)
        with self.bind_variables(value):
            body = self.elaborate_body(letters, cursor)
        arguments = [
            term
            for term in self.elaborate_arguments(scripts)
            if term.free
            and letter not in {s.name for s in term.free}
            and not any(s.values for s in term.free)
        ]
        member = build_uninterpreted(rf"{INDEX_PLACEHOLDER}\vphantom{{{count}}}", [index, *arguments])
        return ITERATIONS[n.get_text(operator)](t.substitute(body, {value: member}), index)

    def find_letters(self, operator: Syntax, factors: Sequence[Syntax]) -> list[str]:
        items, letters = binders.split_conditions(operator.sub), binders.find_bound_letters(operator)
        if any(binders.get_condition_letter(operator, item) for item in items):
            # If an outer sum binds the index, this one runs over the values of the member.
            return [letter for letter in letters if letter not in self.bound]
        if all(binders.get_first_sign(item) not in ("", "=", r"\in", r"\notin") for item in items):
            unbound = [
                x
                for x in letters
                if x not in self.bound and (x not in self.table.sizes or x in self.table.indices)
            ]
            letters = [letter for letter in unbound if letter not in self.free_indices] or unbound[:1]
        if letters or not all(isinstance(item, n.Numeral) for item in items):
            return letters
        waiting = next(
            (
                k
                for k, factor in enumerate(factors)
                if not (binders.is_iteration(factor) and factor.sub is None)
            ),
            0,
        )
        body = n.build_product(*factors[waiting:])
        seen = dict.fromkeys(get_letter(replace(name, sup=None)) for name in iter_names(body))
        letters = [
            x for x in seen if x in self.table.indices and x not in self.bound and has_free_letter(body, x)
        ]
        if len(letters) > waiting + 1:
            letters = [letter for letter in letters if letter not in self.free_indices]
        if not letters:
            others = [
                letter
                for letter in self.table.declared_ranges or self.table.slots or "i"
                if letter not in self.bound
            ]
            return (
                others[:1] if len({self.find_bounds(letter, body.offset) for letter in others}) == 1 else []
            )
        return letters[:1] if len(letters) <= waiting + 1 else []

    def elaborate_range(
        self, operator: Syntax, letters: Sequence[str]
    ) -> tuple[list[Symbol], Statement | None]:
        """Return the variables of a sum, outermost first, and the condition that narrows their ranges."""
        items, bounds = binders.split_conditions(operator.sub), binders.read_written_bounds(operator)
        unknown = UnknownRangeError(Code.GUESSED_RANGE(operator.offset, name=letters[0]))
        is_declared = all(letter in self.table.declared_ranges for letter in letters)
        is_open_ended = any(
            binders.get_first_sign(item) in (">", ">=") and not any(iter_names(item.children[1]))
            for item in items
        )
        if (
            not bounds
            and not is_declared
            and (
                is_open_ended
                or any(
                    letter not in self.table.slots
                    and letter not in "ij"
                    and letter not in self.table.bounded_uses
                    for letter in letters
                )
                or letters[0] in "xyz"
            )
        ):
            raise unknown
        if bounds and bounds.last is operator.sup and self.is_group_size(bounds, letters):
            if str(operator.sub) != f"{letters[0]} =1":
                raise unknown
            variable = self.build_index(letters[0], GROUP_BOUNDS)
            return [variable], variable <= self.elaborate_term(bounds.last)
        outer = self.find_index(get_letter(bounds.last)) if bounds else None
        if bounds and outer is not None and outer.values is not None:
            variables = [
                Symbol(letter, False, t.Range(bounds.first, outer.values.last)) for letter in letters
            ]
        else:
            siblings = [
                self.table.find_nearest_bounds(x, operator.offset)
                for x in binders.find_bound_letters(operator)
            ]
            variables = [
                self.build_index(
                    x,
                    bounds
                    or self.table.find_nearest_bounds(x, operator.offset)
                    or next(filter(None, siblings), None)
                    or self.find_bounds(x, operator.offset),
                )
                for x in letters
            ]
        starts = [
            item.children[1]
            for item in items
            if binders.get_first_sign(item) == "=" and not binders.get_condition_letter(operator, item)
        ]
        if any(
            self.table.is_index_expression(s)
            and not has_free_letter(s, letters[0])
            and not is_in_range(self.elaborate_term(s), t.Range(1, None))
            for s in starts
        ):
            # A lower bound such as i − 1 may be 0.
            variables = [Symbol(v.name, False, t.Range(0, v.values.last)) for v in variables if v.values]
        with self.bind_variables(*variables):
            conditions = [
                condition
                for item in items
                for condition in self.elaborate_narrowing(item, variables, unknown)
            ]
            if operator.sup is not None and (
                outer is not None or binders.remove_offset(operator.sup) != operator.sup
            ):
                conditions += [variable <= self.elaborate_term(operator.sup) for variable in variables]
        conditions += [
            v >= self.table.starts[v.name]
            for v in variables
            if not bounds and self.table.starts.get(v.name, 1) > 1
        ]
        if bounds is None and any(
            _passes_end(condition, variable) for condition in conditions for variable in variables
        ):
            raise unknown
        return variables, join_statements(conditions) if conditions else None

    def elaborate_narrowing(
        self, item: Syntax, variables: Sequence[Symbol], unknown: Exception
    ) -> list[Statement]:
        """Return what an item under a sum sign says beyond the whole range, or raise `unknown`."""

        def require_start(variable: Symbol, start: Term) -> list[Statement]:
            assert variable.values is not None
            if not is_in_range(start, t.Range(variable.values.first, None)):
                raise unknown
            if isinstance(start, t.Add) and start.terms[1:] == (t.ONE,):
                return [variable > start.terms[0]]
            return [] if start is t.Number(variable.values.first) else [variable >= start]

        by_name = {variable.name: variable for variable in variables}
        if isinstance(item, n.Numeral):
            return [
                part for variable in variables for part in require_start(variable, self.elaborate_term(item))
            ]
        if not isinstance(item, n.Comparison):
            if not all(map(get_letter, n.get_parts(item, n.Juxtaposition))):
                raise unknown
            return []
        (first, second, *_), sign = item.parts, item.separators[1]
        if sign in (r"\in", r"\notin"):
            indices = (
                [self.elaborate_term(first.sub or first)] if len(variables) == 1 else list[Term](variables)
            )
            return [t.Eq(self.elaborate_membership(second, index), int(sign == r"\in")) for index in indices]
        if sign == "=" and get_letter(first) in by_name and len(item.parts) == 2:
            if str(second) != "0" and not self.table.is_position(second, ""):
                raise unknown
            return require_start(by_name[get_letter(first)], self.elaborate_term(second))
        statement = self.elaborate_statement(item)
        parts = statement.parts if isinstance(statement, t.And) else (statement,)
        for part in parts:
            match part:
                case t.Relation(t.Number(bound), "<=" | "<" as op, Symbol() as v) | t.Relation(
                    Symbol() as v, ">=" | ">" as op, t.Number(bound)
                ) if v in variables:
                    require_start(v, t.as_term(bound + ("=" not in op)))
        ends = [(t.Number(v.values.first), v, v.values.last) for v in variables if v.values and v.values.last]
        return [part for part in parts if all(part not in (low <= v, v <= high) for low, v, high in ends)]

    def elaborate_membership(self, named_set: Syntax, index: Term) -> Term:
        """Return the term that is 1 if `index` is in the set, and 0 if not."""
        name, *rest = n.get_parts(named_set, n.Juxtaposition)
        has_index = any(get_letter(part) in self.table.indices for item in rest for part in item.walk())
        if (
            not isinstance(name, n.Name)
            or name.sup
            or name.text.startswith(r"\mathbb")
            or has_index
            or not all(map(n.get_bracket, rest))
        ):
            raise UnknownRangeError(Code.UNKNOWN_NOTATION(named_set.offset, text="this set"))
        resolved = self.table.resolve_name(name)
        family = Symbol(
            resolved.stem + "".join(map(str, rest)),
            False,
            t.Range(0, t.ONE),
            indices=len(resolved.indices) + 1,
        )
        return family(*map(self.elaborate_term, resolved.indices), index)

    def elaborate_magnitude(self, inner: Syntax) -> Term:
        letter = self.table.set_indices.get(n.get_text(n.get_parts(inner, n.Juxtaposition)[0]))
        if letter is None:
            return super().elaborate_magnitude(inner)
        index = self.build_index(letter, self.find_bounds(letter, inner.offset))
        return t.Sum(1, index, where=t.Eq(self.elaborate_membership(inner, index), 1))

    def elaborate_body(self, letters: Sequence[str], cursor: FactorCursor) -> Term:
        """Read to the next + or −, and on over later terms that use the index without binding it again."""
        body = self.elaborate_product(cursor)
        uses = []
        for _, term in cursor.later_terms:
            uses.append(any(has_free_letter(term, letter) for letter in letters))
            operators = [
                f
                for f in n.get_parts(term, n.Juxtaposition)
                if binders.is_iteration(f) or n.get_text(f) == "lim"
            ]
            if any(
                f.sub is None or any(has_free_letter(f.sub, letter) for letter in letters) for f in operators
            ):
                uses[-1] &= not any(n.get_text(f) == "lim" for f in operators)
                break
        count = max((position + 1 for position, is_used in enumerate(uses) if is_used), default=0)
        if not all(uses[:count]):
            self.add_doubt(Code.OPERATOR_EXTENT(name="the sum"))
        return self.elaborate_sum(body, cursor.later_terms, len(cursor.later_terms) - count)


def _replace_letter(node: Syntax, letter: str) -> Syntax:
    return (
        n.Mark(r"\cdot ")
        if get_letter(node) == letter
        else node.map_children(lambda child: _replace_letter(child, letter))
    )


def _passes_end(condition: Statement, variable: Symbol) -> bool:
    """Return whether a condition such as i > n or i ≤ 2n is about what lies beyond the range 1..n."""
    last = variable.values.last if variable.values else None
    if (
        not isinstance(condition, t.Relation)
        or condition.left is not variable
        or not isinstance(last, Symbol)
    ):
        return False
    if condition.op in (">", ">="):
        return condition.right in (last, last + 1)
    return condition.op != "=" and condition.right in (last + 1, 2 * last)
