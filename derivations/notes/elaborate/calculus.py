"""Derivatives, integrals and limits."""

from dataclasses import replace

from derivations.logic import terms as t
from derivations.logic.printing.latex_printer import INDEX_PLACEHOLDER
from derivations.logic.terms import Symbol, Term
from derivations.notes.conventions import get_base_letter, is_capital
from derivations.notes.declare.declarations import Property
from derivations.notes.diagnostics import Code, FormulaError
from derivations.notes.elaborate.expressions import FactorCursor, Separated, is_differential
from derivations.notes.elaborate.names import NameElaborator
from derivations.notes.parse import nodes as n
from derivations.notes.parse.nodes import Syntax, iter_names
from derivations.notes.parse.tokens import INFINITY
from derivations.notes.symbols import DERIVATIVE, build_uninterpreted


class CalculusElaborator(NameElaborator):
    def build_opaque_rest(self, operator: Syntax, cursor: FactorCursor, *, with_terms: bool = False) -> Term:
        """Return `operator` and all that it may act on as one uninterpreted function."""
        rest = cursor.pop_rest(with_terms=with_terms)
        return self.build_opaque(
            n.Juxtaposition((operator, rest), ("", ""), offset=operator.offset) if rest else operator
        )

    def elaborate_derivative(self, operator: Syntax, cursor: FactorCursor) -> Term:
        order: Syntax | None = None
        if isinstance(operator, n.Quotient):
            (_, differential), *above = n.get_separated_parts(operator.numerator, n.Juxtaposition)
            _, variable, *others = n.get_parts(operator.denominator, n.Juxtaposition)
            if differential.sup is not None:
                order, others = differential.sup, others or [variable] * (variable.sup != differential.sup)
                variable = replace(variable, sup=None)
            if others or operator.has_scripts or not (above or cursor.factors):
                return self.build_opaque(operator) if above else self.build_opaque_rest(operator, cursor)
            cursor = FactorCursor(above) if above else cursor
        elif operator.sub is None or operator.sup is not None or not cursor.factors:
            return self.build_opaque_rest(operator, cursor)
        else:
            variable = operator.sub
        names = {name.text for name in iter_names(variable)}
        target = self.elaborate_term(variable)
        if (
            any(
                name.text in names
                for _, term in cursor.later_terms
                if not _starts_with_quotient(term)
                for name in iter_names(term)
            )
            and not cursor.bracket
        ):
            self.add_doubt(Code.OPERATOR_EXTENT(operator.offset, name="the derivative"))
        if cursor.bracket and not cursor.bracket.has_scripts and len(cursor.factors) > 1:
            # In d/dx (x + 1)(x − 1) the first bracket is a factor. In d/dx (f) g it may be the whole body.
            are_factors = all(
                isinstance(part, n.Bracket) and n.has_terms(part.inner)
                for _, part in list(cursor.factors)[:2]
            )
            is_open = not are_factors and any(name.text in names for name in iter_names(cursor.bracket))
            if self.choose_option(
                operator,
                Code.OPERATOR_EXTENT(operator.offset, name="the derivative"),
                default=None if is_open else 0,
            ):
                cursor = FactorCursor([cursor.factors.popleft()])
        with self.bind_variables(*[target] if isinstance(target, Symbol) and not target.values else []):
            body = self.elaborate_product(cursor)
        return DERIVATIVE(body, target, self.elaborate_term(order) if order else t.ONE)

    def elaborate_limit(self, operator: Syntax, cursor: FactorCursor) -> Term:
        sub = operator.sub
        if (
            isinstance(sub, n.Comparison)
            and sub.separators == ("", r"\to")
            and isinstance(variable := self.elaborate_term(sub.parts[0]), Symbol)
        ):
            target = str(sub.parts[1]).removeprefix("+")
            is_positive = variable.name in self.table.positive
            if target == INFINITY or (
                (target == "0^{+}" or (target == "0" and is_positive)) and not variable.values
            ):
                with self.bind_variables(variable):
                    return t.Limit(
                        self.elaborate_body([variable.name], cursor),
                        variable,
                        "infinity" if target == INFINITY else "zero",
                    )
        return self.build_opaque_rest(operator, cursor, with_terms=True)

    def elaborate_integral(self, sign: Syntax, cursor: FactorCursor) -> Term:
        """Return an integral. Without two finite bounds, it has uninterpreted ones and an unknown weight.

        What is proved of that holds for every domain, and so for an improper integral that converges.
        """
        factors = list(cursor.factors)
        depth, stop = 1, 0
        while stop < len(factors) and depth:
            depth += (n.get_text(factors[stop][1]) == "int") - is_differential(factors[stop][1])
            stop += 1
        inside: list[Separated] = factors[: stop - 1]
        name = factors[stop][1] if not depth and stop < len(factors) else None
        following = factors[stop + 1][1] if stop + 1 < len(factors) and not factors[stop + 1][0] else None
        is_continued = (
            following is not None
            and not is_differential(following)
            and not isinstance(following, n.Operator)
            and (not inside or n.get_bracket(following))
        )
        if (
            not isinstance(name, n.Name)
            or name.sup
            or is_continued
            or not isinstance(variable := self.elaborate_term(name), Symbol)
            or variable.values
        ):
            return self.build_opaque_rest(sign, cursor, with_terms=bool(depth))
        for _ in range(stop + 1):
            cursor.pop_factor()
        with self.bind_variables(variable):
            body = self.elaborate_product(FactorCursor(inside)) if inside else t.ONE
        if sign.sub and sign.sup and not any(n.get_text(part) == INFINITY for part in sign.walk()):
            return t.Integral(body, variable, self.elaborate_term(sign.sub), self.elaborate_term(sign.sup))
        if not sign.has_scripts and not any(
            variable in part.free for part in body.walk() if isinstance(part, t.Apply)
        ):
            raise FormulaError(Code.UNKNOWN_NOTATION(sign.offset, text="an indefinite integral"))
        arguments = self.elaborate_arguments(sign)
        domain = f"{sign.sub or ''}..{sign.sup or ''}".replace(INDEX_PLACEHOLDER, r"\cdot ")
        ends = [
            build_uninterpreted(rf"{{{end or ''}}}\vphantom{{{side}{domain}}}", arguments)
            for side, end in zip("ab", (sign.sub, sign.sup), strict=True)
        ]
        weight = build_uninterpreted(rf"\vphantom{{{domain}}}", [variable, *arguments])
        return t.Integral(body * weight, variable, *ends)

    def elaborate_average(self, law: Syntax | None, body: Syntax) -> Term | None:
        """Return the mean of `body` under the subscript q(z), q(z | x) or z ∼ q, or None for any other `law`.

        It is a weighted integral over the total weight, so it is linear and keeps constants, and no more.
        """
        match law:
            case n.Juxtaposition((n.Name("p" | "q"), n.Bracket("(", inner))):
                name = n.get_parts(inner, n.Conditioning)[0]
            case n.Comparison((name, _), ("", r"\sim")):
                pass
            case _:
                return None
        if (
            not isinstance(name, n.Name)
            or name.sup
            or isinstance(body, n.Listing | n.Conditioning | n.Comparison)
        ):
            return None
        variable = self.elaborate_term(name)
        is_fixed = not any(
            self.table.find_declaration(self.table.resolve_name(part).key, self.offset, Property.RANDOM)
            for part in iter_names(body)
            if part.text != name.text
        )
        if (
            not (isinstance(variable, Symbol) and is_fixed and get_base_letter(name.text).islower())
            or variable.values
        ):
            return None
        with self.bind_variables(variable):
            value, arguments = self.elaborate_term(body), self.elaborate_arguments(law)
        if variable not in value.free or any(
            is_capital(symbol.name) for symbol in value.free if not symbol.arity
        ):
            return None  # Which of its names vary with the variable is not written.
        spelling = str(law).replace(INDEX_PLACEHOLDER, r"\cdot ")
        ends = [build_uninterpreted(rf"{{}}\vphantom{{{side}{spelling}}}", []) for side in "ab"]
        weight = build_uninterpreted(f"{{{spelling}}}", list(dict.fromkeys([variable, *arguments])))
        return t.Integral(value * weight, variable, *ends) / t.Integral(weight, variable, *ends)


def _starts_with_quotient(term: Syntax) -> bool:
    return isinstance(n.get_parts(term, n.Juxtaposition)[0], n.Quotient)
