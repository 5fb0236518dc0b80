"""Standard notation that has a definition in other terms. `expansion` applies those definitions."""

import re
from dataclasses import replace
from functools import reduce
from itertools import batched
from operator import and_, or_

from derivations.logic import terms as t
from derivations.logic.printing import format_unicode_name
from derivations.logic.printing.latex_printer import INDEX_PLACEHOLDER
from derivations.logic.terms import Symbol, Term
from derivations.notes.conventions import get_base_letter, is_word, remove_accent
from derivations.notes.declare.declarations import Property
from derivations.notes.diagnostics import Code
from derivations.notes.elaborate import densities
from derivations.notes.elaborate.calculus import CalculusElaborator
from derivations.notes.elaborate.definitions import Definition
from derivations.notes.elaborate.densities import PROBABILITY, Argument, Signature, is_event_label
from derivations.notes.elaborate.distributions import (
    build_beta,
    count_support_bounds,
    find_default_convention,
    find_distributions,
)
from derivations.notes.elaborate.expansion import is_number
from derivations.notes.elaborate.expressions import FactorCursor, is_differential
from derivations.notes.elaborate.gamma import build_binomial, build_factorial, build_gamma
from derivations.notes.elaborate.matrices import build_grid
from derivations.notes.parse import nodes as n
from derivations.notes.parse.nodes import Syntax
from derivations.notes.parse.tokens import INFINITY
from derivations.notes.symbols import DETERMINANT, build_uninterpreted

MEASURES = {"P": PROBABILITY, r"\mathbf{P}": PROBABILITY, "p": "p", r"\mathrm{p}": "p"}
COMPLEMENT_MARKS = ("c", "C", r"\mathrm{c}", r"\mathrm{C}", r"\complement")
MATRIX_ENVIRONMENTS = ("matrix", "pmatrix", "bmatrix", "smallmatrix", "vmatrix", "array")
MAX_CELL_COUNT = 36


class NotAnEventError(Exception):
    """The operand of p or P is not made of names and set operations."""


class NotationElaborator(CalculusElaborator):
    def elaborate_factor(self, cursor: FactorCursor) -> Term:
        head = cursor.factors[0][1]
        following = cursor.factors[1][1] if len(cursor.factors) > 1 and not cursor.factors[1][0] else None
        bracket = n.get_bracket(following)
        if bracket and not (head.primes or bracket.primes or head.sub or bracket.sub):
            for elaborate in (
                self.elaborate_probability,
                self.elaborate_special,
                self.elaborate_named_density,
            ):
                if (term := elaborate(head, bracket)) is not None:
                    cursor.pop_factor()
                    return self.apply_scripts(term, cursor.pop_factor())
        return super().elaborate_factor(cursor)

    def elaborate_atom(self, atom: Syntax) -> Term:
        term: Term | None = None
        match atom:
            case n.Factorial(n.Factorial()):
                return self.build_opaque(atom)
            case n.Factorial(operand):
                term = build_factorial(self.elaborate_term(operand))
            case n.Opaque(r"\binom", (total, chosen)):
                term = build_binomial(self.elaborate_term(total), self.elaborate_term(chosen))
            case n.Grid("cases" | "dcases", 2):
                term = self.elaborate_cases(atom)
            case n.Grid():
                term = self.elaborate_grid(atom)
            case n.Bracket("|", n.Grid() as grid) if (matrix := self.elaborate_grid(grid)) is not None:
                term = DETERMINANT(matrix) if grid.environment != "vmatrix" else None
            case n.Bracket(r"\langle", inner) if (
                mean := self.elaborate_average(atom.sub, inner)
            ) is not None:
                return self.apply_scripts(mean, replace(atom, sub=None))
            case n.Bracket("[" | ".") if atom.sub and (value := self.elaborate_evaluation(atom)) is not None:
                return value
        return super().elaborate_atom(atom) if term is None else self.apply_scripts(term, atom)

    # Densities and events

    def elaborate_probability(self, head: Syntax, bracket: n.Bracket) -> Term | None:
        """Return p(x | y; θ) or P(A ∪ B), or None if `head` and `bracket` are anything else."""
        is_operator = isinstance(head, n.Operator) and head.text == "Pr"
        measure = PROBABILITY if is_operator else MEASURES.get(n.get_text(head))
        if measure is None or head.sup or (bracket.opener != "(" and not is_operator):
            return None
        *groups, last = n.get_parts(bracket.inner, n.Conditioning)
        items = n.get_separated_parts(last, n.Listing)
        stop = next((k for k, (sign, _) in enumerate(items) if sign == ";"), len(items))
        sides = [*(n.get_parts(group, n.Listing) for group in groups), [item for _, item in items[:stop]]]
        is_unusual = ":" in getattr(bracket.inner, "separators", ()) or any(
            ";" in getattr(group, "separators", ()) for group in groups
        )
        if sides[2:] or is_unusual or not (is_operator or self.is_measure(head, bracket.inner)):
            return None
        try:
            parameters = tuple(self.elaborate_argument(item) for _, item in items[stop:])
            shown: list[Argument] = []
            ordered = [sorted(side, key=lambda item: get_base_letter(n.get_text(item))) for side in sides]
            templates = [", ".join(self.format_event(item, shown) for item in side) for side in ordered]
        except NotAnEventError:
            return None
        arguments = tuple(sorted(dict.fromkeys(shown), key=lambda item: item.label))
        if not 0 < len(arguments) <= densities.MAX_NAME_COUNT:
            return None
        event, given, *_ = (
            *(reduce(and_, (self.tabulate_event(item, arguments) for item in side)) for side in sides),
            densities.build_universe(len(arguments)),
        )
        signature = Signature(measure, arguments, parameters, event, given)
        is_repeated = len(shown) > len(arguments) and not all(
            is_event_label(item.label) for item in arguments
        )
        is_transition = sides[1:] and all(
            isinstance(item.value, Symbol) and item.value.values for item in arguments
        )
        if is_repeated or is_transition:
            return None  # p(x, x) is no joint density, and p(j | i) may be an entry of a transition matrix.
        if signature.is_joint and len(shown) == len(arguments):
            return densities.build_joint(measure, arguments, parameters)
        template = r" \mid ".join(templates) + f"; {', '.join([INDEX_PLACEHOLDER] * len(parameters))}" * bool(
            parameters
        )
        return densities.build_density(signature, template, [item.value for item in (*shown, *parameters)])

    def is_measure(self, head: Syntax, inner: Syntax) -> bool:
        """Return whether the letter `head` is a density or a probability, and no other function or factor."""
        table, key = self.table, (n.get_text(head), 0)
        if isinstance(inner, n.Conditioning | n.Connective):
            return True
        if table.is_declared(key) or key in table.matrices:
            return False
        initial = str(inner).removeprefix(r"\bar{").lstrip("(")[:1]
        is_event = key[0] == "P" and key not in table.standalone and is_event_label(initial)
        return isinstance(inner, n.Listing) or is_event or table.has_densities

    def elaborate_argument(self, node: Syntax) -> Argument:
        if not isinstance(node, n.Name) or self.table.resolve_name(node).scripts.sup or node.primes:
            raise NotAnEventError
        label = re.sub(r"[,/]", "", get_base_letter(remove_accent(node.text, "hat")))
        return Argument(label, self.elaborate_term(node))

    def split_event(self, node: Syntax) -> tuple[str, tuple[Syntax, ...]]:
        """Return the outermost set operation of `node` and its operands, or "" if it has none."""
        is_capital = isinstance(node, n.Name) and is_event_label(remove_accent(node.text, "bar"))
        if (is_capital or isinstance(node, n.Bracket)) and str(node.sup).strip() in COMPLEMENT_MARKS:
            return "complement", (replace(node, sup=None),)
        match node:
            case n.Name(text) if is_capital and text.startswith(r"\bar"):
                return "complement", (replace(node, text=remove_accent(text, "bar")),)
            case n.Juxtaposition((n.Opaque(r"\neg" | r"\lnot", ()), operand), ("", "")):
                return "complement", (operand,)
            case n.Bracket("(" | "[", n.Connective() | n.Juxtaposition() | n.Name() as inner) if (
                not node.has_scripts
            ):
                return "group", (inner,)
            case n.Juxtaposition(parts, ("", r"\setminus")):
                return r"\setminus", parts
            # A ∩ B ∪ C has no agreed grouping.
            case n.Connective(parts, (_, sign, *others)) if set(others) <= {sign} and not any(
                self.split_event(part)[0] == r"\setminus" for part in parts
            ):
                return sign, parts
        return "", ()

    def format_event(self, node: Syntax, shown: list[Argument]) -> str:
        """Return the template of the event `node`, and append the names in it to `shown`."""
        operation, operands = self.split_event(node)
        if not operation:
            shown.append(self.elaborate_argument(node))
            return INDEX_PLACEHOLDER
        parts = [self.format_event(operand, shown) for operand in operands]
        return {"complement": f"{parts[0]}^c", "group": f"({parts[0]})"}.get(
            operation
        ) or f" {operation} ".join(parts)

    def tabulate_event(self, node: Syntax, arguments: tuple[Argument, ...]) -> int:
        operation, operands = self.split_event(node)
        if not operation:
            return densities.build_conjunction(
                [arguments.index(self.elaborate_argument(node))], len(arguments)
            )
        tables = [self.tabulate_event(operand, arguments) for operand in operands]
        if operation == "complement":
            return densities.build_universe(len(arguments)) ^ tables[0]
        if operation == r"\setminus":
            return tables[0] & ~tables[1]
        return reduce(or_ if operation == r"\cup" else and_, tables)

    # Special functions and named distributions

    def elaborate_special(self, head: Syntax, bracket: n.Bracket) -> Term | None:
        """Return Γ(x) or B(a, b), unless the notes give the letter another meaning."""
        table, key = self.table, (n.get_text(head), 0)
        parts = n.get_parts(bracket.inner, n.Listing)
        if (
            not isinstance(head, n.Name)
            or head.sup
            or bracket.opener != "("
            or key in table.matrices
            or table.find_declaration(key, self.offset, Property.RANDOM, Property.SHAPE)
            or any(isinstance(part, n.Comparison | n.Conditioning | n.Connective | n.Mark) for part in parts)
            or ";" in getattr(bracket.inner, "separators", ())
        ):
            return None
        is_named = bool(re.search(r"\bgamma function", table.prose))
        is_other = table.is_declared(key) or key in table.standalone or "autoco" in table.prose
        is_other |= key[0] in table.defined_functions and "gamma" not in table.prose
        if key[0] == r"\Gamma" and len(parts) == 1 and (is_named or not is_other):
            self.add_doubt(Code.UNKNOWN_NOTATION(head.offset, text="Γ"))
            return build_gamma(self.elaborate_term(parts[0]))
        is_beta = (r"\Gamma", 0) in table.keys or re.search(r"\bbeta\b", table.prose)
        if key[0] in ("B", r"\mathrm{B}") and len(parts) == 2 and is_beta and not table.is_declared(key):
            template = rf"B({INDEX_PLACEHOLDER}, {INDEX_PLACEHOLDER})\vphantom{{Euler}}"
            a, b = t.real("a"), t.real("b")
            name = build_uninterpreted(template, (a, b))
            self.standard[Definition(name, build_beta(a, b), frozenset((a, b)))] = None
            return build_uninterpreted(template, list(map(self.elaborate_term, parts)))
        return None

    def elaborate_named_density(self, head: Syntax, bracket: n.Bracket) -> Term | None:
        """Return N(x; μ, σ²) or Poisson(k | λ) as a name whose standard meaning is the density."""
        text, inner = n.get_text(head), bracket.inner
        if not isinstance(head, n.Name) or bracket.opener != "(" or self.table.is_declared((text, 0)):
            return None
        if text in self.table.defined_functions:
            return None
        if isinstance(inner, n.Conditioning) and len(inner.parts) == 2 and ":" not in inner.separators:
            parts = (inner.parts[0], *n.get_parts(inner.parts[1], n.Listing))
        elif isinstance(inner, n.Listing) and inner.separators[1] == ";":
            parts = inner.parts
        else:
            return None
        is_spelled_out = is_word(text) or text in (
            r"\mathcal{N}",
            r"\mathcal{U}",
            r"\mathrm{N}",
            "N",
            r"\chi",
        )
        options = find_distributions(get_base_letter(text) + str(head.sup or ""), len(parts) - 1)
        if (
            not is_spelled_out
            or not options
            or any(isinstance(part, n.Comparison | n.Listing | n.Connective | n.Mark) for part in parts)
        ):
            return None
        values = list(map(self.elaborate_term, parts))
        option = options[0]
        is_fraction = any(
            isinstance(part, t.Div | t.Sqrt | t.Pow) or (isinstance(part, Symbol) and "." in part.name)
            for part in values[0].walk()
        )
        if (
            (option.is_discrete and is_fraction)
            or re.search(option.variants, self.table.prose)
            or not all(is_number(value, self.table, self.offset) for value in values)
        ):
            return None
        if options[1:]:
            conventions = " or the ".join(item.convention for item in options)
            diagnostic = Code.PARAMETRIZATION(
                head.offset, name=format_unicode_name(text), options=conventions
            )
            default = find_default_convention(options, str(parts[-1]), self.table.prose)
            option = options[self.choose_option((option.names, default), diagnostic, len(options), default)]
        variables = [t.real(letter) for letter in "xab"[: len(parts)]]
        # The side condition cannot show that a sum or an integral with an infinite end leaves the support.
        bound_count = count_support_bounds(option.build_density(*variables))
        if bound_count and any(
            INFINITY in f"{part.sub}{part.sup}" and (bound_count > 1 or str(part.sub) != "0")
            for formula in self.scope
            for part in formula.walk()
            if n.get_text(part) in ("int", "sum")
        ):
            return None
        template = f"{head}({INDEX_PLACEHOLDER}; {', '.join([INDEX_PLACEHOLDER] * (len(parts) - 1))})"
        template += rf"\vphantom{{{option.convention}}}"
        name, body = build_uninterpreted(template, variables), option.build_density(*variables)
        self.standard[Definition(name, body, frozenset(variables))] = None
        return build_uninterpreted(template, values)

    def elaborate_proportion(self, left: Syntax, right: Syntax) -> t.Relation | None:
        """Return that `left`/`right` is the same at two values of the x in the f(x | y) that opens the chain.

        In another reading it is y that varies, as in a likelihood.
        """
        opening = self.scope[0].parts[0] if isinstance(self.scope[0], n.Comparison) else self.scope[0]
        head, *rest = n.get_parts(opening, n.Juxtaposition)
        bracket = n.get_bracket(rest[0], ("(",)) if len(rest) == 1 and isinstance(head, n.Leaf) else None
        if bracket is None:
            return None
        first, *others = n.get_separated_parts(n.get_parts(bracket.inner, n.Conditioning)[0], n.Listing)
        if not isinstance(first[1], n.Name) or (others and others[0][0] != ";"):
            return None
        names = list(dict.fromkeys(n.iter_names(bracket.inner)))
        diagnostic = Code.PROPORTION_VARIABLE(right.offset)
        self.add_doubt(diagnostic)
        variable = self.elaborate_term(names[self.choose_option(diagnostic.code, diagnostic, len(names), 0)])
        if not isinstance(variable, Symbol) or variable.values:
            variable = self.elaborate_term(first[1])
        if not isinstance(variable, Symbol) or variable.values:
            return None
        with self.bind_variables(variable):
            ratio = self.elaborate_term(left) / self.elaborate_term(right)
        values = [
            t.Derivative(ratio, variable, t.real(f"{{{variable.name}}}^{{[{k}]}}"), t.ZERO) for k in (1, 2)
        ]
        return t.Eq(*values)

    # Grids and brackets

    def elaborate_grid(self, grid: n.Grid) -> Term | None:
        """Return a written-out matrix, or None if it has dots or blocks."""
        is_plain = not any(
            isinstance(part, n.Mark | n.Comparison | n.Listing | n.Conditioning | n.Opaque)
            for cell in grid.cells
            for part in cell.walk()
        )
        if grid.environment not in MATRIX_ENVIRONMENTS or not is_plain or len(grid.cells) > MAX_CELL_COUNT:
            return None
        if any(isinstance(cell, n.Numeral) and cell.sub for cell in grid.cells):
            return None
        cells = list(map(self.elaborate_term, grid.cells))
        if not all(is_number(cell, self.table, self.offset) for cell in cells):
            return None
        matrix = build_grid(list(batched(cells, grid.column_count, strict=True)))
        return DETERMINANT(matrix) if grid.environment == "vmatrix" else matrix

    def elaborate_cases(self, grid: n.Grid) -> Term | None:
        """Return the value of the first case that applies. Where none does, it is uninterpreted."""
        rows = [(value, _remove_keyword(guard)) for value, guard in batched(grid.cells, 2, strict=True)]
        has_default = get_base_letter(n.get_text(rows[-1][1])) in ("otherwise", "else")
        guarded = rows[: len(rows) - has_default]
        for _, guard in guarded:
            is_order = isinstance(guard, n.Comparison) and set(guard.separators) <= {
                "",
                "=",
                "!=",
                "<",
                "<=",
                ">",
                ">=",
            }
            if not is_order or any(is_word(name.text) for name in n.iter_names(guard)):
                return None
        if any(n.get_text(part) == INFINITY for part in grid.walk()):
            return None
        total = (
            self.elaborate_term(rows[-1][0])
            if has_default
            else self.build_opaque(grid.remove_scripts(), is_scalar=True)
        )
        for value, guard in reversed(guarded):
            indicator = t.Indicator(self.elaborate_statement(guard))
            total = indicator * self.elaborate_term(value) + (1 - indicator) * total
        return total

    def elaborate_evaluation(self, bracket: n.Bracket) -> Term | None:
        """Return [F]ₐᵇ or F|ₓ₌ₐ. The value of F at a point is its derivative of order 0 there."""
        ends = [end for end in (bracket.sup, bracket.sub) if end is not None]
        names = {
            end.parts[0] for end in ends if isinstance(end, n.Comparison) and end.separators == ("", "=")
        }
        if not names and bracket.sup:
            names = {
                after
                for formula in self.scope
                if any(n.get_text(part) == "int" for part in formula.walk())
                for factor, after in n.iter_neighbors(formula)
                if is_differential(factor) and isinstance(after, n.Name)
            }
            names = {
                name for name in names if any(p.remove_scripts() == name for p in n.iter_names(bracket.inner))
            }
        points = [end.parts[-1] if isinstance(end, n.Comparison) else end for end in ends]
        is_plain = not bracket.primes and not any(
            isinstance(part, n.Mark | n.Listing | n.Comparison | n.Conditioning | n.Grid)
            for tree in (*points, bracket.inner)
            for part in tree.walk()
        )
        # After a single point, a superscript may be a power.
        has_integral = any(n.get_text(part) == "int" for formula in self.scope for part in formula.walk())
        is_power = isinstance(bracket.sub, n.Comparison) and (
            str(bracket.sup).startswith("-")
            or (not has_integral and re.fullmatch(r"2|1 ?/2|\\frac\{1\}\{2\}", str(bracket.sup)))
        )
        if len(names) != 1 or not is_plain or is_power or self.is_transpose(bracket.sup):
            return None
        variable = self.elaborate_term(names.pop())
        if not isinstance(variable, Symbol) or variable.values or variable.name in self.table.indices:
            return None
        with self.bind_variables(variable):
            body = self.elaborate_term(bracket.inner)
        values = [t.Derivative(body, variable, self.elaborate_term(point), t.ZERO) for point in points]
        return values[0] - values[1] if values[1:] else values[0]


def _remove_keyword(guard: Syntax) -> Syntax:
    """Return the condition of a case without its leading "if", "for" or "when"."""
    if isinstance(guard, n.Comparison):
        return replace(guard, parts=(_remove_keyword(guard.parts[0]), *guard.parts[1:]))
    if isinstance(guard, n.Juxtaposition) and get_base_letter(n.get_text(guard.parts[0])) in (
        "if",
        "for",
        "when",
    ):
        if guard.parts[2:] and not guard.separators[1]:
            return replace(guard, parts=guard.parts[1:], separators=guard.separators[1:])
        return guard if guard.separators[1] else guard.parts[1]
    return guard
