"""Sums, products and scripts, and the record of the choices that one reading makes."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from derivations.logic import terms as t
from derivations.logic.printing import format_unicode_name
from derivations.logic.printing.latex_printer import INDEX_PLACEHOLDER
from derivations.logic.terms import Statement, Symbol, Term
from derivations.notes.conventions import is_capital
from derivations.notes.diagnostics import Code, Diagnostic, FormulaError
from derivations.notes.elaborate.definitions import Definition
from derivations.notes.parse import nodes as n
from derivations.notes.parse.nodes import Syntax
from derivations.notes.parse.tokens import DOTS, TRANSPOSE
from derivations.notes.resolve.table import SymbolTable, split_subscript
from derivations.notes.symbols import build_uninterpreted, get_key

type Separated = tuple[str, Syntax]
PRODUCT_SIGNS = ("", "*", r"\cdot", r"\times", "/")


class Ambiguity(NamedTuple):
    """A choice among readings. Without a `default`, a proof must hold for every option."""

    diagnostic: Diagnostic
    option_count: int
    default: int | None


class FactorCursor:
    """The factors of a product that are still to be read, and the terms of the sum that come after it."""

    def __init__(self, factors: Sequence[Separated], later_terms: deque[Separated] | None = None) -> None:
        self.factors = deque(factors)
        self.later_terms = deque() if later_terms is None else later_terms

    @property
    def adjacent(self) -> Syntax | None:
        """The next factor, if no sign stands before it."""
        return self.factors[0][1] if self.factors and not self.factors[0][0] else None

    @property
    def bracket(self) -> n.Bracket | None:
        return n.get_bracket(self.adjacent)

    def pop_factor(self) -> Syntax:
        return self.factors.popleft()[1]

    def pop_bracket(self) -> n.Bracket:
        bracket = self.pop_factor()
        assert isinstance(bracket, n.Bracket)
        return bracket

    def pop_rest(self, *, with_terms: bool = False) -> Syntax | None:
        """Remove the remaining factors, and with `with_terms` the later terms, and return them as a tree."""
        if not self.factors:
            return None
        separators, parts = zip(*self.factors, strict=True)
        rest = (
            n.Juxtaposition(parts, ("", *separators[1:]), offset=parts[0].offset) if parts[1:] else parts[0]
        )
        self.factors.clear()
        if with_terms and self.later_terms:
            signs, terms = zip(("", rest), *self.later_terms, strict=True)
            self.later_terms.clear()
            return n.Addition(terms, signs, offset=rest.offset)
        return rest


class ExpressionElaborator(ABC):
    """Elaborates one reading, which `selections` fixes.

    Attributes:
        ambiguities: The choices met so far, by key.
        doubts: Why the notation may mean something else than any reading. No step is called wrong in doubt.
        standard: The standard meanings of the names met so far.
        bound: The variables of the enclosing sums, integrals, limits and derivatives.
    """

    def __init__(self, table: SymbolTable, selections: Mapping[Hashable, int]) -> None:
        self.table, self.selections = table, selections
        self.ambiguities: dict[Hashable, Ambiguity] = {}
        self.doubts: dict[Diagnostic, None] = {}
        self.standard: dict[Definition, None] = {}
        self.bound: dict[str, Symbol] = {}

    @abstractmethod
    def elaborate_name(self, name: n.Name, cursor: FactorCursor) -> Term: ...

    @abstractmethod
    def elaborate_operator(self, name: str, operator: Syntax, cursor: FactorCursor) -> Term: ...

    @abstractmethod
    def elaborate_statement(self, node: Syntax) -> Statement: ...

    @abstractmethod
    def elaborate_arguments(self, node: Syntax) -> list[Term]:
        """Return the terms that an uninterpreted `node` may depend on."""

    def choose_option(
        self, key: Hashable, diagnostic: Diagnostic, count: int = 2, default: int | None = None
    ) -> int:
        self.ambiguities.setdefault(key, Ambiguity(diagnostic, count, default))
        return self.selections.get(key, default or 0)

    def add_doubt(self, diagnostic: Diagnostic) -> None:
        self.doubts[diagnostic] = None

    @contextmanager
    def bind_variables(self, *variables: Symbol) -> Iterator[None]:
        outer = self.bound
        self.bound = outer | {variable.name: variable for variable in variables}
        try:
            yield
        finally:
            self.bound = outer

    def build_opaque(self, node: Syntax, *, is_scalar: bool = False) -> Term:
        """Return `node` as an uninterpreted function, named by its spelling, of all that it may depend on."""
        spelling = str(node).replace(INDEX_PLACEHOLDER, r"\cdot ")
        is_compound = isinstance(node, n.Addition | n.Connective)
        return build_uninterpreted(
            f"({spelling})" if is_compound else spelling, self.elaborate_arguments(node), is_scalar=is_scalar
        )

    def peek_operator(self, cursor: FactorCursor) -> str | None:
        if not cursor.factors:
            return None
        factor = cursor.factors[0][1]
        if isinstance(factor, n.Quotient) and all(
            is_differential(n.get_parts(part, n.Juxtaposition)[0]) for part in factor.children[:2]
        ):
            return "derivative" if isinstance(factor.denominator, n.Juxtaposition) else None
        following = cursor.factors[1][1] if len(cursor.factors) > 1 and not cursor.factors[1][0] else None
        return self.table.get_operator(factor, following)

    def elaborate_term(self, node: Syntax) -> Term:
        terms = deque(n.get_separated_parts(node, n.Addition))
        if any(set(sign) - set("+-") or n.get_text(term) == DOTS for sign, term in terms):
            return self.build_opaque(node)
        return self.elaborate_sum(self.elaborate_signed(*terms.popleft(), terms), terms)

    def elaborate_sum(self, first: Term, terms: deque[Separated], keep_count: int = 0) -> Term:
        """Return `first` plus the `terms`, but for the last `keep_count` of them."""
        summands = [first]
        while len(terms) > keep_count:
            term = self.elaborate_signed(*terms.popleft(), terms)
            if isinstance(term, t.Number) and term.value < 0:
                term = t.Neg(t.Number(-term.value))
            summands.append(term)
        return t.Add(tuple(summands)) if summands[1:] else first

    def elaborate_signed(self, sign: str, product: Syntax, later_terms: deque[Separated]) -> Term:
        factors = n.get_separated_parts(product, n.Juxtaposition)
        has_group = any(
            n.get_bracket(factor, ("{",)) and isinstance(factor.children[0], n.Addition)
            for _, factor in factors[:1]
        )
        if (
            has_group
            and ("-" in sign or factors[1:] or factors[0][1].sup)
            and n.has_terms(factors[0][1].children[0])
        ):
            raise FormulaError(Code.INVISIBLE_GROUP(product.offset))
        if any(_is_unknown_operator(*factor) for factor in factors) and factors[1:]:
            term = self.build_opaque(product)
        else:
            term = self.elaborate_product(FactorCursor(factors, later_terms))
        for _ in range(sign.count("-")):
            term = t.Number(-term.value) if isinstance(term, t.Number) and term.value > 0 else t.Neg(term)
        return term

    def elaborate_product(self, cursor: FactorCursor) -> Term:
        factors: list[Term] = []
        while cursor.factors:
            separator, factor = cursor.factors[0]
            if factors and n.get_bracket(factor, ("{",)) and isinstance(factor.children[0], n.Addition):
                raise FormulaError(Code.INVISIBLE_GROUP(factor.offset))
            if separator != "/" or not factors:
                factors.append(self.elaborate_factor(cursor))
                continue
            numerator, divisors = multiply_terms(factors), [self.elaborate_factor(cursor)]
            if cursor.adjacent and not self.peek_operator(cursor):
                # 1/2 x is usually a half of x, but a/2b is hardly ever a half of ab.
                default = None if isinstance(cursor.adjacent, n.Name) and numerator.free else 0
                is_extended = self.choose_option(
                    (Code.DIVISOR_EXTENT, default), Code.DIVISOR_EXTENT(factor.offset), default=default
                )
                while is_extended and cursor.adjacent and not self.peek_operator(cursor):
                    divisors.append(self.elaborate_factor(cursor))
            factors = [t.Div(numerator, multiply_terms(divisors))]
        return multiply_terms(factors)

    def elaborate_factor(self, cursor: FactorCursor) -> Term:
        operator = self.peek_operator(cursor)
        factor = cursor.pop_factor()
        if operator:
            return self.elaborate_operator(operator, factor, cursor)
        if isinstance(factor, n.Operator):
            factor = n.Name(
                rf"\mathrm{{{factor.text}}}", sub=factor.sub, sup=factor.sup, offset=factor.offset
            )
        if isinstance(factor, n.Name):
            return self.elaborate_name(factor, cursor)
        event = factor.sub or (cursor.bracket.inner if cursor.bracket else None)
        if n.get_text(factor) == "1" and (
            n.is_statement(event) or n.get_letter(factor.sub) in self.table.sizes
        ):
            return self.elaborate_name(
                n.Name(r"\mathbf{1}", sub=factor.sub, sup=factor.sup, offset=factor.offset), cursor
            )
        return self.elaborate_atom(factor)

    def elaborate_atom(self, atom: Syntax) -> Term:
        match atom:
            case n.Unparsed(error):
                raise FormulaError(error)
            case n.Choice(code, options):
                return self.elaborate_term(options[self.choose_option(atom, code(atom.offset), len(options))])
            case n.Numeral("0") if atom.sub:
                return t.ZERO
            case n.Numeral(text) if atom.sub is None:
                term = self.elaborate_number(text)
            case n.Quotient(numerator, denominator) if atom.sub is None:
                term = t.Div(self.elaborate_term(numerator), self.elaborate_term(denominator))
            case n.Root(degree, radicand):
                term = self.elaborate_term(radicand)
                term = t.Sqrt(term) if str(degree) == "2" else term ** (1 / self.elaborate_term(degree))
            case n.Bracket("(" | "[" | r"\{" | "{", inner) if not isinstance(
                inner, n.Listing | n.Conditioning | n.Comparison
            ):
                if atom.sub is not None and (atom.sup or atom.primes or len(split_subscript(atom.sub)) > 2):
                    return self.build_opaque(atom)
                term = self.elaborate_term(inner)
            case n.Bracket("|", inner) if atom.sub is None and not isinstance(inner, n.Grid):
                term = self.elaborate_magnitude(inner)
            case n.Bracket(r"\|", inner) if atom.sub is None or str(atom.sub) in ("2", "F"):
                term = self.elaborate_term(inner)
                is_spectral = (
                    str(atom.sub) == "2"
                    and all(is_capital(symbol.name) for symbol in term.free)
                    and term.free
                )
                term = (
                    build_uninterpreted(rf"\lVert {INDEX_PLACEHOLDER}\rVert_2", [term])
                    if is_spectral
                    else t.Norm(term)
                )
                atom = replace(atom, sub=None)
            case n.Listing() | n.Comparison() | n.Conditioning() | n.Mark():
                raise FormulaError(
                    Code.UNKNOWN_NOTATION(atom.offset, text=format_unicode_name(str(atom)))
                    if isinstance(atom, n.Mark)
                    else Code.NOT_A_TERM(atom.offset)
                )
            case _:
                base = (
                    replace(atom, sup=None)
                    if self.is_transpose(atom.sup) or str(atom.sup) in ("2", "-1")
                    else atom
                )
                return self.apply_scripts(
                    self.build_opaque(base), n.Mark("", sup=None if base is atom else atom.sup)
                )
        return self.apply_scripts(term, atom)

    def elaborate_magnitude(self, inner: Syntax) -> Term:
        return t.Abs(self.elaborate_term(inner))

    def elaborate_number(self, text: str) -> Term:
        """Return an integer, or a name for the exact value of a decimal, so that it is shown as written."""
        if text.isdigit():
            return t.Number(int(text))
        value = Fraction(text.removesuffix(r"\%")) / (100 if "%" in text else 1)
        self.standard[Definition(t.real(text), t.as_term(value))] = None
        return t.real(text)

    def is_transpose(self, sup: Syntax | None) -> bool:
        return str(sup) == TRANSPOSE or (str(sup) == "T" and "T" not in self.table.sizes)

    def apply_scripts(self, term: Term, scripts: Syntax) -> Term:
        """Return `term` with the entry, transposes and power that `scripts` carries."""
        if scripts.sub is not None:
            indices = split_subscript(scripts.sub)
            if not all(self.table.is_position(index, "") for index in indices) or not term.free:
                return self.build_opaque(scripts)
            row, column, *_ = *map(self.elaborate_term, indices), t.ONE
            term = t.Entry(term, row, column)
        for _ in range(scripts.primes):
            if not (
                self.table.is_prime_transpose
                or any(self.table.is_declared(get_key(symbol)) for symbol in term.free)
            ):
                raise FormulaError(Code.UNKNOWN_NOTATION(scripts.offset, text="this prime"))
            term = t.Transpose(term)
        if (sup := scripts.sup) is None:
            return term
        has_matrix = any(
            is_capital(symbol.name) or get_key(symbol) in self.table.matrices
            for symbol in term.free
            if not symbol.values
        )
        if self.is_transpose(sup) or (
            str(sup) in ("t", "T") and has_matrix and (self.table.is_t_transpose or str(sup) == "T")
        ):
            return t.Transpose(term)
        if str(sup) in ("-T", r"-\top") and self.is_transpose(sup.children[0]):
            return t.Transpose(term ** t.Number(-1))
        if isinstance(sup, n.Mark):
            return build_uninterpreted(f"({INDEX_PLACEHOLDER})^{{{sup}}}", [term], is_scalar=False)
        return t.Pow(term, self.elaborate_term(sup))


def multiply_terms(factors: Sequence[Term]) -> Term:
    return t.Mul(tuple(factors)) if factors[1:] else factors[0]


def is_differential(factor: Syntax) -> bool:
    return (
        isinstance(factor, n.Name) and factor.text in (r"\mathrm{d}", "d", r"\partial") and factor.sub is None
    )


def _is_unknown_operator(separator: str, factor: Syntax) -> bool:
    """Return whether `factor`, or the sign before it, may act on the rest of its product."""
    is_unknown = isinstance(factor, n.Opaque) and not factor.arguments
    return separator not in PRODUCT_SIGNS or n.get_text(factor) == DOTS or is_unknown
