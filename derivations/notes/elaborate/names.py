"""Names: numbers, members of families, functions, densities, indicators and standard names such as x̄."""

from collections.abc import Sequence
from dataclasses import replace

from derivations.logic import terms as t
from derivations.logic.printing import format_unicode_name
from derivations.logic.printing.latex_printer import INDEX_PLACEHOLDER
from derivations.logic.terms import Symbol, Term
from derivations.notes import conventions
from derivations.notes.conventions import get_base_letter, is_spelled, remove_accent
from derivations.notes.declare.declarations import Property, get_head
from derivations.notes.diagnostics import Code, FormulaError
from derivations.notes.elaborate.definitions import Definition
from derivations.notes.elaborate.expressions import FactorCursor
from derivations.notes.elaborate.iterations import IterationElaborator
from derivations.notes.parse import nodes as n
from derivations.notes.parse.nodes import Syntax, get_letter, iter_names, iter_neighbors
from derivations.notes.resolve.binders import Bounds
from derivations.notes.resolve.table import ResolvedName, split_subscript
from derivations.notes.symbols import IDENTITY, ONES, build_uninterpreted

IDENTITY_NAMES = ("I", r"\mathrm{I}", r"\mathbf{I}", r"\mathbb{I}")
PREFIX_LETTERS = (r"\Delta", "d", r"\mathrm{d}", r"\partial", "V", "D", r"\mathbb{D}")
"""Before a name these may be operators: a change, a differential or a variance."""


class NameElaborator(IterationElaborator):
    def build_symbol(self, stem: str, indices: Sequence[Term] = (), arguments: Sequence[Term] = ()) -> Term:
        if not indices and not arguments and stem in self.table.sizes:
            declaration = self.table.find_declaration((stem, 0), self.offset, Property.RANDOM)
            if declaration and declaration.origin.is_comment:
                raise FormulaError(Code.RANDOM_SIZE(name=format_unicode_name(stem)))
            return t.size(stem)
        head = Symbol(stem, indices=len(indices), arguments=len(arguments))
        return head(*indices, *arguments) if head.arity else head

    def elaborate_arguments(self, node: Syntax) -> list[Term]:
        arguments: dict[Term, None] = {}
        for name, following in iter_neighbors(node):
            if isinstance(name, n.Name) and not self.table.get_operator(name, following):
                resolved = self.table.resolve_name(name)
                variable = self.bound.get(get_letter(replace(name, sup=None)))
                indices = [self.find_index(get_letter(index)) for index in resolved.indices]
                known = [
                    index
                    for index in indices
                    if index is not None and index.name in (*self.bound, *self.free_indices)
                ]
                if variable is not None:
                    arguments[variable] = None
                elif len(known) < len(indices) or resolved.key in self.table.functions:
                    # The whole family or function is meant, and one value stands for it.
                    inputs = [t.ONE] * len(indices)
                    arguments[
                        self.build_symbol(
                            resolved.stem, inputs, [t.ONE] * (resolved.key in self.table.functions)
                        )
                    ] = None
                elif name.text not in self.table.indices or name.text in self.free_indices:
                    index = self.find_index(name.text) if name.text in self.free_indices else None
                    arguments[index or self.build_symbol(resolved.stem, known)] = None
        if any(isinstance(part, n.Opaque) for part in node.walk()):
            arguments |= dict.fromkeys(self.bound.values())  # An unknown macro may stand for anything.
        return list(arguments)

    def elaborate_name(self, name: n.Name, cursor: FactorCursor) -> Term:
        resolved = self.table.resolve_name(name)
        is_function = resolved.key in self.table.functions and cursor.bracket
        if not is_function and (variable := self.find_index(get_letter(replace(name, sup=None)))) is not None:
            return self.apply_scripts(variable, replace(name, primes=0))
        if (
            not self.table.is_declared(resolved.key)
            and (constant := self.elaborate_constant(name, cursor)) is not None
        ):
            return constant
        labels = {
            get_letter(part)
            for script in (name.sub, None if resolved.scripts.sup else name.sup)
            for part in iter_names(script)
        }
        hides_variable = not (labels - self.table.indices).isdisjoint(self.bound)
        is_entry_of_power = len(resolved.indices) == 2 and (
            name.primes or self.is_transpose(name.sup) or str(name.sup) == "-1"
        )
        if hides_variable or is_entry_of_power:
            call = [cursor.pop_factor()] if is_function else []
            return self.build_opaque(
                n.build_product(name, *call), is_scalar=resolved.key not in self.table.matrices
            )
        indices = [self.elaborate_term(index) for index in resolved.indices]
        if resolved.stem.startswith(r"\bar"):
            self.define_mean(name, resolved, is_function=cursor.bracket is not None)
        if cursor.bracket and self.is_call(resolved, cursor.bracket):
            return self.elaborate_call(name, resolved, indices, cursor.pop_bracket())
        if cursor.adjacent and self.is_prefix(resolved, cursor.adjacent):
            return self.build_opaque(n.build_product(name, cursor.pop_factor()))
        is_delta = name.text == r"\delta" and len(indices) == 2
        if (
            is_delta
            or str(name.sup) in ("+", "-")
            or (name.sub is None and str(name.sup) == "0")
            or resolved.key in self.table.functions
        ):
            self.add_doubt(Code.GUESSED_LABEL(name.offset, name=format_unicode_name(str(name))))
        if name.text in ("s", "S") and not indices:
            self.define_sample_moment(name, self.build_symbol(resolved.stem))
        if resolved.stem == r"\mathrm{MSE}":
            self.define_mean_squared_error(self.build_symbol(resolved.stem), None)
        return self.apply_scripts(self.build_symbol(resolved.stem, indices), resolved.scripts)

    def is_prefix(self, name: ResolvedName, following: Syntax) -> bool:
        if (
            name.stem not in PREFIX_LETTERS
            or name.indices
            or self.table.is_declared(name.key)
            or name.scripts.sup
        ):
            return False
        if name.stem in ("V", "D"):
            keys = [self.table.resolve_name(part).key for part in iter_names(following)]
            is_random = any(self.table.find_declaration(key, self.offset, Property.RANDOM) for key in keys)
            return (
                is_random
                and name.key not in self.table.matrices
                and self.table.has_comment
                and not self.table.matrices
            )
        is_coefficient = name.stem == "d" and (
            ("c", 0) in self.table.keys or "d" in self.table.sizes or name.key in self.table.matrices
        )
        return (
            isinstance(following, n.Name | n.Bracket)
            and not is_coefficient
            and name.key not in self.table.trailing
        )

    def elaborate_constant(self, name: n.Name, cursor: FactorCursor) -> Term | None:
        """Return the indicator, identity matrix, column of ones, zero or exponential that `name` starts."""
        if name.text in (*IDENTITY_NAMES, ONES.name):
            bracket = n.get_bracket(cursor.adjacent, ("(", "[", r"\{", "{"))
            if bracket and n.is_statement(bracket.inner):
                return self.apply_scripts(
                    t.Indicator(self.elaborate_statement(bracket.inner)), cursor.pop_factor()
                )
            if name.sub is not None and n.is_statement(name.sub):
                return self.apply_scripts(
                    t.Indicator(self.elaborate_statement(name.sub)), replace(name, sub=None)
                )
            is_sized = (
                name.sub is not None and not self.table.is_index_expression(name.sub) and get_letter(name.sub)
            )
            if (name.sub is None or is_sized) and not (
                bracket and not n.has_terms(bracket.inner) and bracket.opener == "("
            ):
                head = IDENTITY if name.text in IDENTITY_NAMES else ONES
                constant = Symbol(head.name, indices=1)(t.size(str(name.sub))) if name.sub else head
                return self.apply_scripts(constant, replace(name, sub=None))
        is_exponential = name.text == r"\mathrm{e}" or (name.text == "e" and self.table.is_e_constant)
        if is_exponential and name.sub is None and not self.is_transpose(name.sup) and not name.primes:
            return t.Exp(t.ONE if name.sup is None else self.elaborate_term(name.sup))
        return None

    def is_call(self, name: ResolvedName, bracket: n.Bracket) -> bool:
        """Return whether a(b) is a function's value in this reading, and not a product."""
        if (
            isinstance(bracket.inner, n.Listing | n.Conditioning | n.Comparison | n.Connective)
            or name.key in self.table.functions
            or (name.key, bracket.inner) in self.table.calls
            or (name.stem == "p" and self.table.has_densities and get_head(bracket.inner))
        ):
            return True
        is_standalone = (
            name.key in self.table.standalone
            or name.stem in self.table.sizes
            or self.table.is_declared(name.key)
        )
        is_simple = get_head(bracket.inner) is not None or isinstance(bracket.inner, n.Numeral)
        if name.key in self.table.matrices or (name.scripts.sup and bracket.opener == "(" and not is_simple):
            return False
        if is_standalone and (
            not is_simple
            or is_spelled(conventions.COEFFICIENT, name.stem)
            or self.table.is_declared(name.key)
        ):
            return False
        is_plain_letter = name.stem.islower() and len(name.stem) == 1
        is_product = (
            not is_simple
            and (
                is_plain_letter
                or bool(name.indices)
                or "_" in name.stem
                or is_spelled(conventions.USUALLY_SCALAR, name.stem)
            )
            and name.stem not in [r"f", r"g", r"h", r"\sigma"]
        )
        diagnostic = Code.CALL_OR_PRODUCT(bracket.offset, name=format_unicode_name(name.stem))
        is_product |= name.scripts.sup is not None and bracket.opener == "(" and is_standalone
        return bool(self.choose_option(name.key, diagnostic, default=0 if is_product else None))

    def elaborate_call(
        self, name: n.Name, resolved: ResolvedName, indices: list[Term], bracket: n.Bracket
    ) -> Term:
        groups = [n.get_parts(part, n.Listing) for part in n.get_parts(bracket.inner, n.Conditioning)]
        is_inverse = str(resolved.scripts.sup) == "-1"
        if is_inverse or any(
            isinstance(part, n.Comparison | n.Connective | n.Mark) for group in groups for part in group
        ):
            return self.build_opaque(n.build_product(name, bracket), is_scalar=not is_inverse)
        is_declared = self.table.is_declared(resolved.key)
        are_names = all(get_head(part) for group in groups for part in group)
        letter = get_base_letter(resolved.stem)
        is_density = (
            is_spelled(conventions.DENSITY, resolved.stem)
            and are_names
            and not is_declared
            and not name.primes
        )
        if is_density and (
            groups[1:]
            or groups[0][1:]
            or (letter in "pP" and not indices and not name.sub and self.table.has_densities)
        ):
            term = self.elaborate_density(resolved, indices, groups)
        elif (
            groups[1:]
            or bracket.opener != "("
            or (is_spelled(conventions.SPECIAL_FUNCTION, resolved.stem) and not is_declared)
            or resolved.stem == IDENTITY.name
        ):
            closer = {"(": ")", "[": "]"}.get(bracket.opener, r"\}")
            inner = r" \mid ".join(", ".join([INDEX_PLACEHOLDER] * len(group)) for group in groups)
            template = f"{_format_head(resolved.stem, len(indices))}{bracket.opener}{inner}{closer}"
            term = build_uninterpreted(
                template, [*indices, *(self.elaborate_term(part) for group in groups for part in group)]
            )
        else:
            arguments = list(map(self.elaborate_term, groups[0]))
            term = self.build_symbol(resolved.stem, indices, arguments)
            if letter in "pqP" and not is_declared and (resolved.key, bracket.inner) not in self.table.calls:
                self.add_doubt(Code.UNKNOWN_NOTATION(name.offset, text=f"the density {letter}"))
            if resolved.stem == r"\mathrm{MSE}":
                self.define_mean_squared_error(term, bracket.inner)
        if resolved.scripts.primes:
            if not isinstance(term, t.Apply) or term.head.arguments != 1:
                return self.build_opaque(n.build_product(name, bracket))
            variable = t.make_fresh_symbol(
                t.real("t"), term.free | {t.real(stem) for stem, _ in self.table.keys}
            )
            term = t.diff(
                term.head(*indices, variable), variable, resolved.scripts.primes, at=term.inputs[-1]
            )
        return self.apply_scripts(self.apply_scripts(term, replace(resolved.scripts, primes=0)), bracket)

    def elaborate_density(
        self, name: ResolvedName, indices: list[Term], groups: Sequence[Sequence[Syntax]]
    ) -> Term:
        """Return p(x | y) as a function that is named by the letters of its arguments, in any order."""
        terms = [
            sorted(
                (
                    (
                        get_base_letter(remove_accent(n.get_text(get_head(part)), "hat")),
                        self.elaborate_term(part),
                    )
                    for part in group
                ),
                # An f may be any function, so its arguments keep their order.
                key=lambda pair: "" if get_base_letter(name.stem) == "f" else pair[0],
            )
            for group in groups
        ]
        letters = "|".join(",".join(letter for letter, _ in group) for group in terms)
        inner = r" \mid ".join(", ".join([INDEX_PLACEHOLDER] * len(group)) for group in terms)
        template = rf"{_format_head(name.stem, len(indices))}({inner})\vphantom{{{letters}}}"
        return build_uninterpreted(template, [*indices, *(term for group in terms for _, term in group)])

    def define_mean(self, name: n.Name, resolved: ResolvedName, *, is_function: bool) -> None:
        """Record the standard meaning of x̄: the mean of the xᵢ, or of the entries of the vector x."""
        stem = remove_accent(name.text, "bar")
        is_count = name.sub and any(iter_names(name.sub)) and self.table.is_position(name.sub, "")
        count = name.sub if name.sub and not resolved.indices and is_count else None
        shape = self.table.find_declaration((stem, 0), self.offset, Property.SHAPE)
        ranges = list(self.table.family_ranges.get(((stem, 1), 0), ()))
        ranges += (
            [Bounds(1, shape.details[0])]
            if shape and isinstance(shape.details[0], n.Name) and not ranges
            else []
        )
        if (
            (resolved.stem != name.text and count is None)
            or resolved.indices
            or not (ranges or (stem, 1) in self.table.keys)
        ):
            if resolved.key not in self.table.commented:
                self.add_doubt(Code.UNDEFINED_NAME(name.offset, name=format_unicode_name(resolved.stem)))
            return
        doubts = (Code.GUESSED_RANGE(name=format_unicode_name(name.text)),) * (
            len(ranges) > 1 and count is None
        )
        letter = next((x for x, slots in self.table.slots.items() if ((stem, 1), 0) in slots), "i")
        nearest = self.table.find_nearest_bounds(letter, name.offset)
        bounds = (
            Bounds(1, count) if count else nearest if nearest in ranges else ranges[0] if ranges else None
        )
        index = self.build_index("i", bounds or self.find_bounds(letter, name.offset))
        assert index.values is not None and index.values.last is not None
        point = [t.real("x")] * (is_function and (stem, 1) in self.table.functions)
        total = t.Sum(self.build_symbol(stem, [index], point), index)
        size = index.values.last if index.values.first else index.values.last + 1
        self.standard[
            Definition(
                self.build_symbol(resolved.stem, (), point), 1 / size * total, frozenset(point), doubts=doubts
            )
        ] = None

    def define_sample_moment(self, name: n.Name, symbol: Term) -> None:
        """Record the usual meaning of sₓ², of the sample covariance, or of a sum of products such as Sₓₓ."""
        stems = list(map(get_letter, split_subscript(name.sub)))
        ranges = {bounds for stem in stems for bounds in self.table.family_ranges.get(((stem, 1), 0), ())}
        if (
            not 0 < len(stems) <= 2
            or len(ranges) > 1
            or any((stem, 1) not in self.table.keys or (stem, 1) in self.table.matrices for stem in stems)
        ):
            return
        index = self.build_index("i", ranges.pop() if ranges else self.find_bounds("i", name.offset))
        assert index.values is not None and index.values.last is not None
        first, *second = (
            self.build_symbol(stem, [index])
            - self.elaborate_term(n.Name(rf"\bar{{{stem}}}", offset=name.offset))
            for stem in stems
        )
        total = t.Sum(first * second[0] if stems[0] != stems[-1] else first**2, index)
        # Beside sₓₓ, or as a capital that is never written with one letter, it is not divided.
        has_square = any((f"{name.text}_{{{stem}}}", 0) in self.table.keys for stem in stems)
        has_double = any((f"{name.text}_{{{stem} {stem}}}", 0) in self.table.keys for stem in stems)
        is_sum = bool(second) and (has_double or (name.text == "S" and not has_square))
        if (
            index.values.first == 1
            and isinstance(symbol, Symbol)
            and not self.table.is_declared((symbol.name, 0))
        ):
            body = total if is_sum else total / (index.values.last - 1)
            doubt = Code.GUESSED_DEFINITION(name=format_unicode_name(symbol.name))
            self.standard[Definition(symbol, body, doubts=(doubt,), is_square=not second, is_guess=True)] = (
                None
            )

    def find_target(self, estimate: Syntax) -> Term | None:
        """Return what `estimate` estimates: the name without its hat, and without a label as in θ̂ₙ."""
        head = get_head(estimate)
        if (
            head is None
            or (hatless := replace(head, text=remove_accent(head.text, "hat|tilde"))).text == head.text
        ):
            return None
        resolved = self.table.resolve_name(hatless)
        if resolved.key not in self.table.keys and not resolved.indices and not str(head.sub).isdigit():
            resolved = self.table.resolve_name(hatless.remove_scripts())
        arguments = n.get_parts(estimate.children[1].children[0], n.Listing) if head is not estimate else ()
        return self.build_symbol(
            resolved.stem,
            list(map(self.elaborate_term, resolved.indices)),
            list(map(self.elaborate_term, arguments)),
        )

    def define_mean_squared_error(self, name: Term, argument: Syntax | None) -> None:
        """Record the standard meaning of MSE(θ̂). A bare MSE is that of the one estimate with a bias."""
        biases = [
            item
            for item in self.table.bias_arguments
            if argument is None or n.get_parts(item, n.Listing)[0] == argument
        ]
        estimate, *targets = n.get_parts(biases[0] if len(biases) == 1 else argument or n.Mark(""), n.Listing)
        if (target := self.elaborate_term(targets[0]) if targets else self.find_target(estimate)) is not None:
            self.standard[Definition(name, t.E((self.elaborate_term(estimate) - target) ** 2))] = None


def _format_head(stem: str, index_count: int) -> str:
    return f"{stem}_{{{INDEX_PLACEHOLDER * index_count}}}" if index_count else stem
