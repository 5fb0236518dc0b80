"""The LaTeX printer, which adds the brackets that a textbook would print.

Printing is injective. Trees that have the same value and the same
rendering, such as (−a)b and −(ab), differ by an invisible pair of braces.
"""

import re
from collections.abc import Iterable, Sequence
from fractions import Fraction

from derivations.logic import terms as t
from derivations.logic.terms import ONE, Node, Statement, Symbol, Term

RELATION_COMMANDS = {"=": "=", "!=": r"\ne", "<=": r"\le", "<": "<", ">=": r"\ge", ">": ">"}
TALL_COMMAND = re.compile(r"\\(frac|sum|prod|int|left|lim|max_)")
INDEX_PLACEHOLDER = r"\bullet "
"""The placeholder for an index inside the name of a family, as in x^{(i)}."""
DOMAIN_PREFIX = r"\#"
"""Starts the name of the size of an unknown domain. Scripts follow, with a dot for the bound variable."""
SINGLE_LETTER = re.compile(r"[A-Za-z]|\\[a-z]+")


def is_negative(term: Term) -> bool:
    """Return whether `term` is printed with a leading minus sign."""
    match term:
        case t.Number(value):
            return value < 0
        case t.Mul((first, *_)):
            return not isinstance(first, t.Mul) and is_negative(first)
    return isinstance(term, t.Neg)


def strip_groups(text: str) -> str:
    while (stripped := re.sub(r"\{[^{}]*\}", "", text)) != text:
        text = stripped
    return text


def is_compound(name: str) -> bool:
    """Return whether `name` contains an operator, as `n - 1` does, and so may need brackets."""
    return bool(re.search(r"[-+/]", strip_groups(re.sub(r"\(.*\)|[_^][^{]", "", name))))


def match_prime_derivative(term: Term) -> t.Apply | None:
    """Return f(t) if `term` is a derivative of f that can be printed with primes, else None."""
    match term:
        case t.Derivative(t.Apply(head, (*indices, argument)) as value, var) if (
            argument is var
            and head.arguments == 1
            and not any(var in index.free for index in indices)
            and not re.search(r"['^]", head.name)
        ):
            return value
    return None


def is_low_precedence(term: Term) -> bool:
    return isinstance(term, t.Add) or is_negative(term) or (type(term) is Symbol and is_compound(term.name))


def is_mean(term: Term) -> bool:
    """Return whether `term` is a sum divided by a power of a size, which is printed as (1/n) Σ."""
    match term:
        case t.Div(t.Summation(), Symbol(values=t.Range()) | t.Pow(Symbol(values=t.Range()), t.Number())):
            return True
    return False


def get_open_variables(term: Term) -> list[Symbol]:
    """Return the variables of the trailing operators of `term`, whose scope would cover following text."""
    match term:
        case t.Mul((*_, last)) | t.Neg(last):
            return get_open_variables(last)
        case t.Div(total) if is_mean(term):
            return get_open_variables(total)
        case t.IndexedOperator() | t.Limit():
            return [term.var, *get_open_variables(term.body)]
        case t.Derivative(body, var, at) if at is var and match_prime_derivative(term) is None:
            return [var, *get_open_variables(body)]
    return []


def get_chain_middle(claim: Statement) -> Term | None:
    """Return t if `claim` is a conjunction that can be printed as a ≤ t ≤ b, else None."""
    match claim:
        case t.And((t.Relation(left, op, right), t.Relation(middle, "<" | "<=", _))):
            is_reflected = op in (">", ">=") and left is middle and isinstance(right, t.Number)
            return middle if is_reflected or (op in ("<", "<=") and right is middle) else None
    return None


def get_index_set(operator: t.IndexedOperator) -> Symbol | None:
    """Return N if `operator` ranges over the indices i ∈ N, else None."""
    match operator.where:
        case t.Relation(t.Apply(head, (member,)), "=", t.Number(1)) if (
            member is operator.var and head.indices == 1 and head.values is t.Range(0, ONE)
        ):
            return head
    return None


class LatexPrinter:
    """Formats nodes as LaTeX. A subclass overrides the notation methods and inherits the bracketing."""

    def format(self, node: Node) -> str:
        match node:
            case Term():
                return self.format_term(node)
            case Statement():
                return self.format_statement(node)
            case t.Range():
                return self.add_brackets(self.format_enumeration(node), r"\{", r"\}")
            case t.Joint(members, ()):
                return self.add_brackets(self.format_list(members) + "," * (len(members) == 1))
            case t.Joint(members, over):
                return self.add_subscript(
                    self.add_brackets(self.format_list(members)), self.format_ranges(over)
                )
            case t.Each(member, Symbol(values=t.Range() as values) as var):
                indices = f"({self.format(var)} = {self.format_enumeration(values)})"
                return self.format(member) + self.get_glyph(r"\ ") + indices
            case t.Lambda(over, body):
                return self.join_infix(self.format_tuple(over), r"\mapsto", self.format(body))
        raise TypeError(f"cannot print a {type(node).__name__}")

    def join_infix(self, left: str, command: str, right: str) -> str:
        return f"{left} {self.get_glyph(command)} {right}"

    def format_bracketed(self, node: Node, condition: object = True) -> str:
        """Format `node`, in parentheses if `condition` is true."""
        return self.add_brackets(self.format(node)) if condition else self.format(node)

    def format_tuple(self, nodes: Sequence[Node]) -> str:
        return self.format_list(nodes) if len(nodes) == 1 else self.add_brackets(self.format_list(nodes))

    def format_enumeration(self, values: t.Range) -> str:
        last = [] if values.last is None else [self.format(values.last)]
        return ", ".join([str(values.first), self.get_glyph(r"\dots"), *last])

    def format_list(self, nodes: Iterable[Node]) -> str:
        return ", ".join(map(self.format, nodes))

    def format_ranges(self, variables: Sequence[Symbol]) -> str:
        return ", ".join(
            self.format_bounds(str(var.values.first), self.format(var), self.format(var.values.last))
            for var in variables
            if var.values is not None and var.values.last is not None
        )

    # Terms

    def format_term(self, term: Term) -> str:
        match term:
            case t.Number(value):
                return self.get_glyph("-") * (value < 0) + self.format_number(max(value, -value))
            case Symbol():
                return self.format_name(term.name)
            case t.Apply(head, inputs):
                return self.format_application(head, inputs)
            case t.Add():
                return " ".join(self.format_summands(term))
            case t.Neg(body):
                text = self.format_operand(body)
                return self.get_glyph("-") + (self.add_braces(text) if isinstance(body, t.Number) else text)
            case t.Mul():
                return self.format_product(term, is_first=True)
            case t.Div(numerator, denominator):
                return self.format_fraction(numerator, denominator)
            case t.Pow(base, exponent):
                return self.add_superscript(self.format_base(base), self.format(exponent))
            case t.Transpose(body):
                return self.add_superscript(self.format_base(body), self.get_glyph(r"\top"))
            case t.Inverse(body):
                power = self.add_braces("-1") if body.is_scalar else "-1"
                return self.add_superscript(self.format_base(body), power)
            case t.Exp(body) | t.Log(body) | t.Trace(body):
                return self.format_call(FUNCTION_COMMANDS[type(term)], self.format(body))
            case t.Greater(left, right) | t.Lesser(left, right):
                return self.format_call(FUNCTION_COMMANDS[type(term)], self.format_list([left, right]))
            case t.Indicator(event):
                return self.format_call(r"\mathbb{I}", self.format(event))
            case t.Sqrt(body):
                return self.format_root(body)
            case t.Abs(body):
                return self.add_brackets(self.format(body), r"\lvert", r"\rvert")
            case t.Norm(body):
                return self.add_brackets(self.format(body), r"\lVert", r"\rVert")
            case t.Identity(size) | t.Ones(size):
                return self.add_subscript(self.get_glyph(FUNCTION_COMMANDS[type(term)]), self.format(size))
            case t.Entry(matrix, row, column):
                return self.format_entry(matrix, row, column)
            case t.Table(body, over):
                return self.add_subscript(
                    self.add_brackets(self.format(body), "[", "]"), self.format_ranges(over)
                )
            case t.MomentOperator():
                return self.format_moment(term)
            case t.IndexedOperator():
                return f"{self.format_operator(term)} {self.format_operand(term.body)}"
            case t.Limit(body, var, towards):
                sign = self.add_subscript(self.get_glyph(r"\lim"), self.format_limit_target(var, towards))
                return f"{sign} {self.format_operand(body)}"
            case t.Derivative():
                return self.format_derivative(term)
            case t.Integral(body, var, lower, upper):
                sign = self.add_subscript(self.get_glyph(r"\int"), self.format(lower))
                text = f"{self.add_superscript(sign, self.format(upper))} {self.format_operand(body)}"
                return text + self.get_glyph(r"\,") + self.format_differential(self.format(var))
        raise TypeError(f"cannot print a {type(term).__name__}")

    def format_summands(self, total: t.Add) -> list[str]:
        segments = []
        later_names: set[str] = set()
        for index, term in reversed(list(enumerate(total.terms))):
            body = term.body if isinstance(term, t.Neg) else term
            sign = self.get_glyph("-") if isinstance(term, t.Neg) else "+"
            if any(var.name in later_names for var in get_open_variables(term)):
                text = self.format_bracketed(body)
                segments.append(f"{sign} {text}" if index else sign.strip("+") + text)
            elif index:
                segments.append(f"{sign} {self.format_operand(body)}")
            else:
                segments.append(self.format_bracketed(term, isinstance(term, t.Add)))
            later_names.update(symbol.name for symbol in term.free)
        return segments[::-1]

    def format_operand(self, term: Term) -> str:
        """Format `term` as the operand of a sign or a prefix operator."""
        if isinstance(term, t.Mul):
            return self.format_product(term, is_first=False)
        return self.format_bracketed(term, is_low_precedence(term))

    def format_product(self, product: t.Mul, *, is_first: bool) -> str:
        factors = product.factors
        is_open = [bool(get_open_variables(factor)) for factor in factors]
        text = ""
        for index, factor in enumerate(factors):
            operand = self.format(factor)
            if isinstance(factor, t.Mul) or (is_open[index] and any(is_open[:-1])):
                operand = self.add_brackets(operand)
            elif is_first and not index and is_negative(factor) and not self.is_inline_fraction(factor):
                operand = self.add_braces(operand)
            elif is_low_precedence(factor) or self.is_inline_fraction(factor):
                operand = self.add_brackets(operand)
            separator = self.get_product_separator(factors[index - 1], factor, operand) if index else ""
            text += separator + operand
        return text or "1"

    def format_base(self, term: Term) -> str:
        """Format `term` as the base of a power."""
        text = self.format(term)
        match term:
            case Symbol(name) | t.Apply(Symbol(name, arguments=0)) | t.Entry(Symbol(name)):
                is_atomic = not re.search(r"['^]", strip_groups(name)) and not is_compound(name)
            case t.Number(value):
                is_atomic = value >= 0 and value.denominator == 1
            case _:
                is_atomic = isinstance(term, t.Apply | t.Abs | t.Norm | t.Identity | t.Ones | t.Entry)
                is_atomic = is_atomic or match_prime_derivative(term) is not None
        return text if is_atomic else self.add_brackets(text)

    def format_indices(self, indices: Sequence[Term]) -> str:
        if all(isinstance(index, Symbol) and SINGLE_LETTER.fullmatch(index.name) for index in indices):
            return self.join_indices(map(self.format, indices))
        return ",".join(map(self.format, indices))

    def format_application(self, head: Symbol, inputs: Sequence[Term], primes: str = "") -> str:
        segments = head.name.split(INDEX_PLACEHOLDER)
        first, *others = segments if len(segments) - 1 <= head.indices else [head.name]
        subscripts = inputs[: head.indices - len(others)]
        placeholders = zip(inputs[len(subscripts) :], others, strict=False)
        text = self.format_name(first + "".join(format_latex(index) + after for index, after in placeholders))
        if subscripts:
            text = self.add_braces(text) if "_" in strip_groups(head.name) else text
            text = self.add_subscript(text, self.format_indices(subscripts))
        arguments = self.add_brackets(self.format_list(inputs[head.indices :])) if head.arguments else ""
        return text + primes + arguments

    def format_entry(self, matrix: Term, row: Term, column: Term) -> str:
        if matrix.shape[1] is not ONE:
            indices = self.format_indices([row, column])
        else:
            indices = self.format_list([row] if column is ONE else [row, column])
        is_simple = isinstance(matrix, Symbol) and not re.search(r"[_(]", strip_groups(matrix.name))
        return self.add_subscript(self.format_bracketed(matrix, matrix.is_scalar or not is_simple), indices)

    def format_moment(self, term: t.MomentOperator) -> str:
        arguments = self.format_list(term.fields[:-1])
        if term.given:
            conditions = ", ".join(self.format_clause(condition, t.And) for condition in term.given)
            arguments = self.join_infix(arguments, r"\mid", conditions)
        brackets = "[]" if isinstance(term, t.Expectation) else "()"
        return self.get_glyph(FUNCTION_COMMANDS[type(term)]) + self.add_brackets(arguments, *brackets)

    def format_operator(self, term: t.IndexedOperator) -> str:
        sign, var = self.get_glyph(FUNCTION_COMMANDS[type(term)]), term.var
        if isinstance(term, t.Maximum):
            return self.add_subscript(sign, self.format_ranges([var]))
        if members := get_index_set(term):
            return self.add_subscript(sign, self.join_infix(self.format(var), r"\in", self.format(members)))
        assert var.values is not None and var.values.last is not None
        if isinstance(size := var.values.last, Symbol) and size.name.startswith(DOMAIN_PREFIX):
            scripts = size.name.removeprefix(DOMAIN_PREFIX).replace(r"\cdot", f" {var.name}")
            return self.format_name(FUNCTION_COMMANDS[type(term)] + scripts)
        start = f"{self.format(var)}={var.values.first}"
        where = None if term.where is None else self.format(term.where)
        return self.add_limits(sign, start, self.format(var.values.last), where)

    def format_derivative(self, term: t.Derivative) -> str:
        order = None if term.order is ONE else self.format(term.order)
        if value := match_prime_derivative(term):
            primes = {None: "'", "2": "''", "3": "'''"}.get(order)
            mark = self.add_superscript("", f"({order})") if primes is None else self.get_glyph(primes)
            return self.format_application(value.head, [*value.inputs[:-1], term.at], mark)
        text = f"{self.format_leibniz(self.format_base(term.var), order)} {self.format_operand(term.body)}"
        if term.at is term.var:
            return text
        return self.add_subscript(
            self.add_evaluation_bar(text), f"{self.format(term.var)} = {self.format(term.at)}"
        )

    def format_limit_target(self, var: Symbol, towards: str) -> str:
        end = self.get_glyph(r"\infty") if towards == "infinity" else self.add_superscript("0", "+")
        return self.join_infix(self.format(var), r"\to", end)

    # Statements

    def format_statement(self, claim: Statement) -> str:
        match claim:
            case t.Relation(left, op, right):
                return self.join_infix(self.format(left), RELATION_COMMANDS[op], self.format(right))
            case t.And((t.Relation(left, op, right), second)) if get_chain_middle(claim) is not None:
                # Python reflects 0 < p to p > 0.
                low = self.format(left) if "<" in op else self.add_braces(self.format(right))
                return self.join_infix(low, RELATION_COMMANDS[op.replace(">", "<")], self.format(second))
            case t.And(parts):
                return self.format_words("and").join(
                    self.format_clause(part, t.And, t.Implies) for part in parts
                )
            case t.Implies(premise, conclusion):
                sides = [self.format_clause(side, t.Implies) for side in (premise, conclusion)]
                return self.join_infix(sides[0], r"\implies", sides[1])
            case t.Quantified():
                body, suffix = self.split_quantifier(claim)
                return self.format_clause(body) + suffix
            case t.Independent(parts):
                return self.format_list(parts) + self.format_words("are independent", last=True)
            case t.SameLaw(left, right):
                return self.join_infix(self.format_tuple(left), r"\overset{d}{=}", self.format_tuple(right))
            case t.Invertible(matrix):
                return self.format(matrix) + self.format_words("is invertible", last=True)
            case t.Continuous(body, var, lower, upper, piecewise):
                verb = self.format_words("is piecewise continuous in" if piecewise else "is continuous in")
                interval = self.add_brackets(self.format_list([lower, upper]), "[", "]")
                variable = self.format(var) + self.format_words("on")
                return self.format(body) + verb + variable + interval
            case t.Tends(body, var, towards, value):
                arrow = self.join_infix(self.format(body), r"\to", self.format(value))
                return arrow + self.format_words("as") + self.format_limit_target(var, towards)
        raise TypeError(f"cannot print a {type(claim).__name__}")

    def format_clause(self, node: Node, *bracketed_types: type[Statement]) -> str:
        return self.format_bracketed(node, isinstance(node, (t.Quantified, *bracketed_types)))

    def split_quantifier(self, claim: t.Quantified) -> tuple[Statement, str]:
        """Return the body of `claim` and the formatted "for all …" or "for some …" suffix."""
        variables: list[Symbol] = []
        body: Statement = claim
        while isinstance(body, t.Quantified) and type(body) is type(claim):
            variables.append(body.var)
            body = body.body
        scope = self.format_list(variables)
        if isinstance(claim, t.ForAll) and isinstance(body, t.Implies) and _is_guard(body.premise, variables):
            guard, body = body.premise, body.conclusion
            is_compact = isinstance(guard, t.Relation) and variables == [
                side
                for side in (guard.left, guard.right)
                if not (isinstance(side, t.Number) and side.value >= 0)
            ]
            is_compact = is_compact or variables == [get_chain_middle(guard)]
            scope = ("" if is_compact else scope + self.format_words("with")) + self.format(guard)
        return body, self.format_qualifier("for all" if isinstance(claim, t.ForAll) else "for some") + scope

    # Notation

    def get_glyph(self, command: str) -> str:
        return command

    def format_name(self, name: str) -> str:
        return name

    def format_number(self, value: int | Fraction) -> str:
        numerator, denominator = value.as_integer_ratio()
        return str(value) if denominator == 1 else rf"\tfrac{{{numerator}}}{{{denominator}}}"

    def format_words(self, words: str, *, last: bool = False) -> str:
        return rf" \text{{ {words}}}" if last else rf" \text{{ {words} }} "

    def format_qualifier(self, words: str) -> str:
        return rf" \quad \text{{{words} }} "

    def add_braces(self, text: str) -> str:
        return f"{{{text}}}"

    def add_subscript(self, text: str, script: str) -> str:
        return f"{text}_{{{script}}}"

    def add_superscript(self, text: str, script: str) -> str:
        return f"{text}^{{{script}}}"

    def join_indices(self, texts: Iterable[str]) -> str:
        return " ".join(texts)

    def format_bounds(self, low: str, middle: str, high: str) -> str:
        return rf"{low} \le {middle} \le {high}"

    def add_brackets(self, text: str, opening: str = "(", closing: str = ")") -> str:
        gap = " " if opening[-1].isalpha() else ""
        if TALL_COMMAND.search(text):
            return rf"\left{opening}{gap}{text}\right{closing}"
        if re.search(r"[(\[]", text) and (opening == "(" or "[" in text or r"\bigl" in text):
            return rf"\bigl{opening}{gap}{text}\bigr{closing}"
        return f"{opening}{gap}{text}{closing}"

    def format_call(self, function: str, arguments: str) -> str:
        return self.get_glyph(function) + self.add_brackets(arguments)

    def is_inline_fraction(self, factor: Term) -> bool:
        """Return whether `factor` is printed with a slash, and so needs brackets in a product."""
        return False

    def get_product_separator(self, previous: Term, factor: Term, operand: str) -> str:
        if re.match(r"\d|\\tfrac", operand) or (
            operand.lstrip("{").startswith(r"\frac") and isinstance(previous, t.Number | t.Div)
        ):
            return r" \cdot "
        is_named = re.match(r"\\(math|text|operatorname)", operand) or isinstance(
            previous, t.MomentOperator | t.Integral
        )
        is_call = any(isinstance(side, t.Apply) and side.head.arguments for side in (previous, factor))
        return r"\, " if is_named or (is_call and not isinstance(previous, t.Number)) else " "

    def format_fraction(self, numerator: Term, denominator: Term) -> str:
        if is_mean(t.Div(numerator, denominator)):
            return self.add_braces(f"{self.format_fraction(ONE, denominator)} {self.format(numerator)}")
        return rf"\frac{{{self.format(numerator)}}}{{{self.format(denominator)}}}"

    def format_root(self, body: Term) -> str:
        return rf"\sqrt{{{self.format(body)}}}"

    def add_limits(self, sign: str, start: str, last: str, where: str | None) -> str:
        subscript = rf"\substack{{{start} \\ {where}}}" if where else start
        return self.add_superscript(self.add_subscript(sign, subscript), last)

    def format_differential(self, var: str) -> str:
        return r"\mathrm{d}" + var

    def format_leibniz(self, var: str, order: str | None) -> str:
        power = self.add_superscript("", order) if order else ""
        return rf"\frac{{\mathrm{{d}}{power}}}{{{self.format_differential(var)}{power}}}"

    def add_evaluation_bar(self, text: str) -> str:
        return rf"\left. {text} \right|"


FUNCTION_COMMANDS: dict[type[Term], str] = {
    t.Exp: r"\exp",
    t.Log: r"\log",
    t.Trace: r"\operatorname{tr}",
    t.Greater: r"\max",
    t.Lesser: r"\min",
    t.Identity: r"\mathrm{I}",
    t.Ones: r"\mathbf{1}",
    t.Expectation: r"\mathbb{E}",
    t.Variance: r"\operatorname{Var}",
    t.Covariance: r"\operatorname{Cov}",
    t.Probability: r"\Pr",
    t.Summation: r"\sum",
    t.Product: r"\prod",
    t.Maximum: r"\max",
}


def _is_guard(premise: Statement, variables: Sequence[Symbol]) -> bool:
    """Return whether `premise` only restricts the range of `variables`, as i ≠ j does."""
    parts = premise.parts if isinstance(premise, t.And) else (premise,)
    return all(isinstance(p, t.Relation) and (p.left in variables or p.right in variables) for p in parts)


_PRINTER = LatexPrinter()


def format_latex(node: Node) -> str:
    """Return `node` as LaTeX that KaTeX renders, without dollar signs."""
    return _PRINTER.format(node)


def split_latex(node: Node, printer: LatexPrinter = _PRINTER) -> list[str]:
    """Split the LaTeX of `node` at its line-break points: before top-level signs, relations and words.

    Each segment is valid LaTeX. Prefix `{}` to a segment that starts with a sign to keep its spacing.
    """
    match node:
        case t.Add():
            return printer.format_summands(node)
        case t.Relation(left, op, right):
            first, *rest = split_latex(right, printer)
            return [*split_latex(left, printer), f"{RELATION_COMMANDS[op]} {first}", *rest]
        case t.Quantified():
            body, suffix = printer.split_quantifier(node)
            return [*_split_clause(printer, body), suffix.strip()]
        case t.And(parts) if get_chain_middle(node) is None:
            clauses = [_split_clause(printer, part, t.And, t.Implies) for part in parts]
            return _join_segments(clauses, printer.format_words("and"))
        case t.Implies():
            sides = (node.premise, node.conclusion)
            return _join_segments([_split_clause(printer, side, t.Implies) for side in sides], r"\implies")
    return [printer.format(node)]


def _split_clause(printer: LatexPrinter, claim: Statement, *bracketed_types: type[Statement]) -> list[str]:
    is_bracketed = isinstance(claim, (t.Quantified, *bracketed_types))
    return [printer.format_clause(claim, *bracketed_types)] if is_bracketed else split_latex(claim, printer)


def _join_segments(parts: list[list[str]], separator: str) -> list[str]:
    segments = list(parts[0]) if parts else []
    for first, *rest in parts[1:]:
        segments += [f"{separator.strip()} {first}", *rest]
    return segments
