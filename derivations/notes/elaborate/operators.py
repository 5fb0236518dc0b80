"""Named operators, moments and statements. `Elaborator` is the complete elaborator."""

from collections.abc import Sequence
from dataclasses import replace

from derivations.logic import terms as t
from derivations.logic.printing import format_unicode_name
from derivations.logic.printing.latex_printer import INDEX_PLACEHOLDER
from derivations.logic.terms import Statement, Symbol, Term
from derivations.notes.declare.declarations import Property, get_head
from derivations.notes.diagnostics import Code, FormulaError
from derivations.notes.elaborate.definitions import Definition
from derivations.notes.elaborate.expressions import FactorCursor, multiply_terms
from derivations.notes.elaborate.notation import NotationElaborator
from derivations.notes.parse import nodes as n
from derivations.notes.parse.nodes import Syntax, iter_names
from derivations.notes.resolve.binders import is_iteration
from derivations.notes.resolve.table import MOMENTS
from derivations.notes.symbols import build_uninterpreted, get_key, join_statements

FUNCTIONS = {"exp": t.exp, "log": t.log, "sqrt": t.sqrt, "tr": t.Trace}
BINDERS = ("argmin", "argmax", "sup", "inf", "min", "max", "plim", "arg")
RELATIONS: dict[str, t.RelationOp] = {"=": "=", ":=": "=", "=:": "=", r"\overset{!}{=}": "="}
RELATIONS |= {"<": "<", "<=": "<=", ">": ">", ">=": ">=", "!=": "!="}
BIAS = r"\operatorname{Bias}"
ARGUMENT_BRACKETS = ("(", "[", r"\{", "{")


class Elaborator(NotationElaborator):
    def elaborate_operator(self, name: str, operator: Syntax, cursor: FactorCursor) -> Term:
        if name in ("derivative", "nabla"):
            return self.elaborate_derivative(operator, cursor)
        if name in BINDERS and not cursor.factors and cursor.later_terms:
            signs, terms = zip(*cursor.later_terms, strict=True)
            cursor.later_terms.clear()
            return self.build_opaque(n.build_product(operator, n.Addition(terms, signs)))
        if not cursor.factors or cursor.factors[0][0] == "/":
            raise FormulaError(Code.MISSING_OPERAND(operator.offset))
        if name == "int":
            return self.elaborate_integral(operator, cursor)
        if name == "lim":
            return self.elaborate_limit(operator, cursor)
        if is_iteration(operator):
            return self.elaborate_iteration(operator, cursor)
        bracket = n.get_bracket(cursor.adjacent, ARGUMENT_BRACKETS)
        if name in BINDERS and (operator.sub or not bracket or name not in ("min", "max")):
            return self.build_opaque_rest(operator, cursor, with_terms=True)
        if operator.primes or str(operator.sup).startswith("-"):
            return self.build_opaque_rest(operator, cursor)
        if name in MOMENTS:
            return self.elaborate_moment(name, operator, cursor)
        if bracket is None:
            value = self.apply_function(name, operator, [self.elaborate_operand(name, cursor)])
        elif isinstance(bracket.inner, n.Conditioning | n.Comparison) or any(
            isinstance(p, n.Mark) for p in n.get_parts(bracket.inner, n.Listing)
        ):
            return self.build_opaque(n.build_product(operator, cursor.pop_factor()))
        else:
            default = (
                0
                if name == "exp" or (str(bracket.sup) == "2" and name == "tr")
                else 1
                if name == "log" and not isinstance(bracket.inner, n.Name)
                else None
            )
            is_inside = (
                bracket.sup
                and bracket.opener == "("
                and self.choose_option(
                    (name, Code.POWER_EXTENT), Code.POWER_EXTENT(bracket.offset, name=name), default=default
                )
            )
            if is_inside or (name == "tr" and (self.is_transpose(bracket.sup) or str(bracket.sup) == "-1")):
                value = self.apply_function(name, operator, [self.elaborate_operand(name, cursor)])
            else:
                arguments = list(map(self.elaborate_term, n.get_parts(cursor.pop_bracket().inner, n.Listing)))
                value = self.apply_scripts(self.apply_function(name, operator, arguments), bracket)
                if (
                    name == "tr"
                    and bracket.opener == "("
                    and cursor.adjacent
                    and not self.peek_operator(cursor)
                ):
                    self.add_doubt(Code.OPERATOR_EXTENT(operator.offset, name="the trace"))
        return self.apply_scripts(value, replace(operator, sub=None))

    def apply_function(self, name: str, operator: Syntax, arguments: Sequence[Term]) -> Term:
        if name == "log" and operator.sub and len(arguments) == 1:
            return t.Log(arguments[0]) / t.Log(
                t.Exp(t.ONE) if str(operator.sub) == "e" else self.elaborate_term(operator.sub)
            )
        if name in FUNCTIONS and len(arguments) == 1 and not operator.sub:
            return FUNCTIONS[name](arguments[0])
        if name in ("max", "min") and len(arguments) == 2:
            return (t.Greater if name == "max" else t.Lesser)(*arguments)
        if name == "abs" and len(arguments) == 1:
            return t.Abs(arguments[0])
        extra = self.elaborate_arguments(operator.sub) if operator.sub else []
        template = f"{replace(operator, sup=None)}({', '.join([INDEX_PLACEHOLDER] * len(arguments))})"
        return build_uninterpreted(template, [*arguments, *extra], is_scalar=name != "diag")

    def elaborate_operand(self, name: str, cursor: FactorCursor) -> Term:
        """Read the operand of E or log where it has no brackets: the factors up to the next operator."""
        factors = [self.elaborate_factor(cursor)]
        ambiguity = Code.OPERATOR_EXTENT(name=name)
        while cursor.adjacent:
            is_coefficient = name in MOMENTS and not any(
                self.table.find_declaration(get_key(s), self.offset, Property.RANDOM)
                or s.name[0].isupper()
                or s.name.startswith(r"\hat")
                for f in factors
                for s in f.free
            )
            if self.peek_operator(cursor) and not is_coefficient:
                break
            is_outside = name not in (*MOMENTS, "tr") and (
                cursor.bracket is not None or isinstance(factors[0], t.Div)
            )
            if self.choose_option(ambiguity, ambiguity, default=int(is_outside)):
                break
            factors.append(self.elaborate_factor(cursor))
        if name not in MOMENTS and cursor.factors and cursor.factors[0][0] == "/":
            self.add_doubt(ambiguity)
        return multiply_terms(factors)

    # Probability

    def elaborate_moment(self, name: str, operator: Syntax, cursor: FactorCursor) -> Term:
        bracket = n.get_bracket(cursor.adjacent, ARGUMENT_BRACKETS)
        inner, *conditions = n.get_parts(bracket.inner, n.Conditioning) if bracket else (n.Mark(""),)
        if (
            (bracket is None and name not in ("E", "Var"))
            or (bracket and ":" in getattr(bracket.inner, "separators", ()))
            or conditions[1:]
            or (name == "Pr" and not _is_event(inner))
            or any(
                isinstance(part, n.Mark)
                or not (_is_event(part) or not isinstance(part, n.Comparison | n.Connective))
                for item in conditions
                for part in n.get_parts(item, n.Listing)
            )
            or not self.is_total_average(
                operator, bracket or n.build_product(*(factor for _, factor in cursor.factors))
            )
        ):
            if bracket is None:
                return self.build_opaque_rest(operator, cursor)
            is_plain = name == "E" and not (operator.sup or bracket.has_scripts)
            if is_plain and (mean := self.elaborate_average(operator.sub, bracket.inner)) is not None:
                cursor.pop_factor()
                return mean
            call = self.build_opaque(
                n.build_product(replace(operator, sup=None), cursor.pop_factor()), is_scalar=name == "Pr"
            )
            return self.apply_scripts(call, replace(operator, sub=None))
        if bracket is None:
            return self.apply_scripts(
                self.build_moment(name, [self.elaborate_operand(name, cursor)], ()),
                replace(operator, sub=None),
            )
        cursor.pop_factor()
        items = [part for item in conditions for part in n.get_parts(item, n.Listing)]
        given = tuple(
            self.elaborate_statement(item) if n.is_statement(item) else self.elaborate_term(item)
            for item in items
        )
        scripts: Syntax = bracket
        if name == "Pr":
            value: Term = t.Probability(self.elaborate_statement(inner), given)
        elif name == "Bias":
            value = self.elaborate_bias(inner)
        elif name == "E" and (body := self.elaborate_extended_body(bracket, inner, cursor)) is not None:
            value, scripts = t.Expectation(body, given), n.Mark("")
        else:
            value = self.build_moment(
                name, list(map(self.elaborate_term, n.get_parts(inner, n.Listing))), given
            )
        return self.apply_scripts(self.apply_scripts(value, scripts), replace(operator, sub=None))

    def elaborate_extended_body(self, bracket: n.Bracket, inner: Syntax, cursor: FactorCursor) -> Term | None:
        """Return the body of E[…]² or E(…)(…), if this reading takes it to go on after the first bracket."""
        following = n.get_bracket(cursor.adjacent, ("(",))
        if (
            n.has_terms(inner)
            and inner is bracket.inner
            and bracket.opener == "("
            and following
            and n.has_terms(following.inner)
        ):
            # If the second factor is fixed, both readings agree.
            return self.elaborate_term(bracket) * self.elaborate_term(cursor.pop_factor())
        if (
            bracket.sup is None
            or bracket.primes
            or self.is_transpose(bracket.sup)
            or str(bracket.sup) == "-1"
        ):
            return None
        if Property.SQUARES_OUTSIDE in self.table.options or not (
            n.has_terms(inner) or Property.SQUARES_INSIDE in self.table.options
        ):
            return None
        # Beside E[(X + Y)²], E[X + Y]² is the other thing.
        power = n.Bracket("(", inner, sup=bracket.sup)
        is_contrasted = any(
            isinstance(node, n.Addition) and {power, bracket} <= set(node.walk())
            for tree in self.scope
            for node in tree.walk()
        )
        ambiguity = Code.POWER_EXTENT(bracket.offset, name="the expectation")
        if Property.SQUARES_INSIDE not in self.table.options and self.choose_option(
            Code.POWER_EXTENT, ambiguity, default=int(is_contrasted)
        ):
            return None
        return self.apply_scripts(self.elaborate_term(inner), bracket)

    def is_total_average(self, operator: Syntax, body: Syntax) -> bool:
        """Return whether the subscript of a moment, if any, covers all that is random in `body`."""
        sub = operator.sub
        if sub is None:
            return True

        def get_keys(tree: Syntax) -> set[tuple[str, int]]:
            return {self.table.resolve_name(name).key for name in iter_names(tree)}

        def is_random(key: tuple[str, int]) -> bool:
            return bool(self.table.find_declaration(key, self.offset, Property.RANDOM))

        listed = get_keys(sub)
        is_partial = (
            any(isinstance(part, n.Conditioning) for part in sub.walk())
            or "-" in str(sub)
            or str(sub) in self.table.sizes
        )
        members = [
            item
            for item in n.get_parts(sub, n.Listing)
            if isinstance(item, n.Name) and self.table.resolve_name(item).indices
        ]
        leaves_member = any(
            name.text == member.text and replace(name, sup=None) not in members
            for member in members
            for name in iter_names(body)
        )
        # Two subscripts may name two distributions, or two sources of which each leaves the other random.
        others = {
            other
            for other in self.table.expectation_subscripts
            if other != sub and (get_keys(other) - listed or get_keys(other) == listed)
        }
        is_rival = any(
            not (listed and listed <= get_keys(body) and all(map(is_random, listed | get_keys(other))))
            for other in others
        )
        inside = {key for key in get_keys(body) if is_random(key)}
        sources = {key for key in self.table.declarations if is_random(key)}
        is_covered = (
            inside <= listed
            or len(sources) == 1
            or (not any(map(is_random, listed)) and not self.table.has_comment)
        )
        if not self.table.has_comment and not is_covered:
            self.add_doubt(Code.GUESSED_LABEL(operator.offset, name=format_unicode_name(str(operator))))
        return is_covered and not (is_partial or leaves_member or is_rival)

    def build_moment(self, name: str, values: Sequence[Term], given: t.Conditioning) -> Term:
        match name, values:
            case "E", [body]:
                return t.Expectation(body, given)
            case "Var" | "Cov", [body]:
                return t.Variance(body, given)
            case "Cov", [left, right]:
                return t.Covariance(left, right, given)
            case "sd", [body]:
                return t.Sqrt(t.Variance(body, given))
            case "Corr", [left, right]:
                return t.Covariance(left, right, given) / (
                    t.Sqrt(t.Variance(left, given)) * t.Sqrt(t.Variance(right, given))
                )
        raise FormulaError(Code.UNKNOWN_NOTATION(self.offset, text=f"{name} of {len(values)} arguments"))

    def elaborate_bias(self, inner: Syntax) -> Term:
        parts = n.get_parts(inner, n.Listing)
        estimate, *targets = map(self.elaborate_term, parts)
        name = Symbol(BIAS, arguments=len(parts))(estimate, *targets)
        if (target := targets[0] if targets else self.find_target(parts[0])) is not None:
            self.standard[Definition(name, t.E(estimate) - target)] = None
        return name

    # Statements

    def elaborate_statement(self, node: Syntax) -> Statement:
        match node:
            case n.Unparsed(error):
                raise FormulaError(error)
            case n.Bracket(_, inner) if not node.has_scripts:
                return self.elaborate_statement(inner)
            case n.Listing((*names, n.Comparison((last, right), signs))) if all(map(get_head, names)):
                # a, b > 0 says it of each.
                return join_statements(
                    [self.elaborate_link(left, signs[1], right) for left in (*names, last)]
                )
            case n.Listing(parts) | n.Connective(parts) if r"\cup" not in node.separators:
                return join_statements(list(map(self.elaborate_statement, parts)))
            case n.Comparison(parts, signs):
                return join_statements(
                    list(map(self.elaborate_link, parts[:-1], signs[1:], parts[1:], strict=True))
                )
        raise FormulaError(Code.NOT_A_STATEMENT(node.offset))

    def elaborate_link(self, left: Syntax, sign: str, right: Syntax) -> Statement:
        if sign in RELATIONS:
            return t.Relation(self.elaborate_term(left), RELATIONS[sign], self.elaborate_term(right))
        if sign == r"\propto" and (statement := self.elaborate_proportion(left, right)) is not None:
            return statement
        bracket = n.get_bracket(right)
        if sign == r"\in" and bracket and not bracket.has_scripts and isinstance(bracket.inner, n.Listing):
            value, ends = self.elaborate_term(left), list(map(self.elaborate_term, bracket.inner.parts))
            if bracket.opener == r"\{":
                return t.Eq(multiply_terms([value - end for end in ends]), 0)
            if len(ends) == 2:
                op: t.RelationOp = "<" if bracket.opener == "(" else "<="
                return t.Relation(ends[0], op, value) & t.Relation(value, op, ends[1])
        raise FormulaError(Code.UNSUPPORTED_RELATION(right.offset, text=format_unicode_name(sign)))


def _is_event(node: Syntax) -> bool:
    """Return whether `node` is relations between numbers, joined by commas or "and"."""
    if isinstance(node, n.Bracket):
        return not node.has_scripts and _is_event(node.inner)
    if isinstance(node, n.Listing | n.Connective):
        return not {";", r"\cup"} & set(node.separators) and all(map(_is_event, node.parts))
    return isinstance(node, n.Comparison) and all(sign in RELATIONS for sign in node.separators[1:])
