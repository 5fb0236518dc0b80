"""The core syntax: `Node`, `Term`, `Statement`, and the nodes that their Python operators construct.

These classes are mutually recursive (a shape is a pair of terms), so they share one module.
"""

import sys
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NoReturn, Self, cast

from derivations.logic.terms.interning import InternedType, get_child_fields

type TermLike = Term | int | Fraction
type Shape = tuple[Term, Term]
type RelationOp = Literal["=", "!=", "<=", "<", ">=", ">"]
NEGATED_OPS: dict[RelationOp, RelationOp] = {"=": "!=", "!=": "=", "<=": ">", ">": "<=", "<": ">=", ">=": "<"}
BINDING_FIELDS = ("var", "over")
"""The names of the fields that declare a binder's variables."""


class IllFormedError(ValueError):
    """The arguments of a node have the wrong type, shape or binding structure."""


class Node(metaclass=InternedType):
    """An immutable syntax tree. Construction never reorders or evaluates its children.

    Importing `derivations.logic.printing` fills `formatters`. Until then, `repr` returns `key`.
    Importing `derivations.logic.sympy_bridge` fills `converters`.
    """

    if TYPE_CHECKING:
        __match_args__: ClassVar[tuple[str, ...]]

    scoped_fields: ClassVar[tuple[str, ...]] = ()
    """The names of the fields in which the variables `bound` are in scope."""
    formatters: ClassVar[dict[str, Callable[[Node], str]]] = {}
    converters: ClassVar[dict[str, Callable[[Any], Any]]] = {}
    _op_priority: ClassVar[float] = 100.0
    """SymPy's arithmetic operators defer to an operand of higher priority, so `expr + term` is a term."""

    @cached_property
    def fields(self) -> tuple[Any, ...]:
        return tuple([getattr(self, name) for name in self.__match_args__])

    @cached_property
    def children(self) -> tuple[Node, ...]:
        return tuple([child for value in self.fields for child in get_field_nodes(value)])

    @cached_property
    def bound(self) -> tuple[Symbol, ...]:
        """The variables that the node declares in one of its `BINDING_FIELDS`."""
        return (self.var,) if hasattr(self, "var") else getattr(self, "over", ())

    @cached_property
    def free(self) -> frozenset[Symbol]:
        """The free symbols of the node, including those in shapes and ranges."""
        if not self.bound:
            return frozenset().union(*[child.free for child in self.children])
        symbols: set[Symbol] = set()
        for name, value in zip(self.__match_args__, self.fields, strict=True):
            for child in get_field_nodes(value):
                is_scoped = name in self.scoped_fields or name in BINDING_FIELDS
                symbols |= child.free.difference(self.bound) if is_scoped else child.free
        return frozenset(symbols)

    @cached_property
    def is_random(self) -> bool:
        return any(child.is_random for child in self.children)

    @cached_property
    def key(self) -> str:
        """A serialization of the tree, used as a sort key that is stable across runs."""
        return f"{type(self).__name__}({','.join(map(_format_sort_key, self.fields))})"

    def coerce_fields(self) -> None:
        """Convert Python numbers in term fields to terms. Raise `IllFormedError` for other wrong types."""
        for name, classes, is_tuple in get_child_fields(cast(Any, type(self))):
            value = getattr(self, name)
            items = value if is_tuple else (value,)
            if not isinstance(items, tuple):
                # `children` traverses only tuples, so the items of another collection would seem non-random.
                raise IllFormedError(
                    f"{type(self).__name__}.{name} must be a tuple, got {type(value).__name__}"
                )
            for item in items:
                if not isinstance(item, classes):
                    coerced = tuple([_coerce_value(item, classes) for item in items])
                    object.__setattr__(self, name, coerced if is_tuple else coerced[0])
                    break

    def validate(self) -> None:
        """Raise `IllFormedError` if the fields are inconsistent."""
        if self.bound:
            if len(set(self.bound)) < len(self.bound):
                raise IllFormedError(f"a variable is bound twice in {self.bound!r}")
            for symbol in self.free:
                if not symbol.free.isdisjoint(self.bound) and symbol not in self.bound:
                    raise IllFormedError(f"the size of {symbol.name} depends on a bound variable")

    def map(self, transform: Callable[[Any], Any]) -> Self:
        """Return a node of the same class with `transform` applied to each child."""
        children = tuple([transform(child) for child in self.children])
        if children == self.children:
            return self
        remaining = iter(children)
        return type(self)(*[map_field_nodes(lambda _: next(remaining), value) for value in self.fields])

    @cached_property
    def _subtrees(self) -> tuple[Node, ...]:
        nodes, seen, stack = [], {self}, [self]
        while stack:
            nodes.append(node := stack.pop())
            unseen = [child for child in dict.fromkeys(node.children) if child not in seen]
            seen.update(unseen)
            stack.extend(reversed(unseen))
        return tuple(nodes)

    @cached_property
    def _subtree_types(self) -> frozenset[type]:
        return frozenset([type(self)]).union(*[child._subtree_types for child in self.children])

    def walk(self) -> Iterator[Node]:
        """Yield this node and each distinct descendant once, parents first."""
        return iter(self._subtrees)

    def contains(self, *classes: type) -> bool:
        """Return whether this node or a descendant is an instance of one of `classes`."""
        return any(issubclass(kind, classes) for kind in self._subtree_types)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.fields

    def __repr__(self) -> str:
        return self.formatters["unicode"](self) if self.formatters else self.key

    def _repr_latex_(self) -> str | None:
        return f"${self.formatters['latex'](self)}$" if self.formatters else None

    def _sympy_(self) -> Any:
        return self.converters["to_sympy"](self)


def get_field_nodes(value: object) -> tuple[Node, ...]:
    if isinstance(value, Node):
        return (value,)
    return value if isinstance(value, tuple) else ()


def map_field_nodes(transform: Callable[[Any], Any], value: object) -> object:
    if isinstance(value, Node):
        return transform(value)
    return tuple([transform(item) for item in value]) if isinstance(value, tuple) else value


def _format_sort_key(value: object) -> str:
    if isinstance(value, Node):
        return value.key
    return f"[{','.join(map(_format_sort_key, value))}]" if isinstance(value, tuple) else repr(value)


def _coerce_value(value: Any, classes: tuple[type, ...]) -> object:
    if isinstance(value := convert_if_sympy(value), classes):
        return value
    if isinstance(value, bool):
        raise IllFormedError(f"Python's == or != returned {value}; write Eq(a, b) or Ne(a, b)")
    if Term in classes:
        return as_term(value)
    raise IllFormedError(f"a {classes[0].__name__.lower()} is needed, got {type(value).__name__} {value!r}")


def convert_if_sympy(value: Any) -> Any:
    """Return `value` as a node if it is a SymPy object, and otherwise unchanged. Does not import SymPy."""
    sympy = sys.modules.get("sympy")
    is_sympy = sympy is not None and isinstance(value, sympy.Basic | sympy.FunctionClass)
    return Node.converters["from_sympy"](value) if is_sympy else value


def as_statement(value: Statement) -> Statement:
    """Return `value`, a statement or a SymPy relation, as a statement."""
    return cast(Statement, _coerce_value(value, (Statement,)))


def as_symbol(value: Symbol) -> Symbol:
    """Return `value` as a symbol. A SymPy family member or function value stands for its head."""
    node = convert_if_sympy(value)
    is_member = node is not value and isinstance(node, Apply)
    return cast(Symbol, node.head if is_member else _coerce_value(node, (Symbol,)))


def as_term(value: TermLike) -> Term:
    """Return `value`, a term, an int, a `Fraction` or a SymPy expression, as a term."""
    if isinstance(value, Term):
        return value
    if isinstance(value, int | Fraction):
        return Number(int(value) if value.denominator == 1 else value)
    if isinstance(node := convert_if_sympy(value), Term):
        return node
    raise IllFormedError(
        f"{type(value).__name__} {value!r} is not a term: expected Term, int, Fraction or SymPy expression"
    )


class Term(Node):
    """A real scalar or matrix, fixed or random.

    Every term has a value. Where mathematics defines none (1/0, a singular inverse) the value is arbitrary,
    and `conditions` returns the side conditions that exclude those cases.
    """

    @cached_property
    def shape(self) -> Shape:
        """The row count and the column count. A scalar is 1 × 1."""
        require_scalars(type(self).__name__, *self.children)
        return SCALAR

    @cached_property
    def is_scalar(self) -> bool:
        return self.shape == SCALAR

    def validate(self) -> None:
        super().validate()
        require_applied(*self.children)
        _ = self.shape

    def __add__(self, other: TermLike) -> Term:
        return Add((*(self.terms if isinstance(self, Add) else (self,)), as_term(other)))

    def __radd__(self, other: TermLike) -> Term:
        return as_term(other) + self

    def __sub__(self, other: TermLike) -> Term:
        return self + Neg(as_term(other))

    def __rsub__(self, other: TermLike) -> Term:
        return as_term(other) - self

    def __neg__(self) -> Term:
        return Neg(self)

    def __mul__(self, other: TermLike) -> Term:
        return Mul((*(self.factors if isinstance(self, Mul) else (self,)), as_term(other)))

    def __rmul__(self, other: TermLike) -> Term:
        return as_term(other) * self

    def __truediv__(self, other: TermLike) -> Term:
        return Div(self, as_term(other))

    def __rtruediv__(self, other: TermLike) -> Term:
        return as_term(other) / self

    def __pow__(self, other: TermLike) -> Term:
        return Pow(self, as_term(other))

    def __rpow__(self, other: TermLike) -> Term:
        return as_term(other) ** self

    def __le__(self, other: TermLike) -> Relation:
        return Relation(self, "<=", as_term(other))

    def __lt__(self, other: TermLike) -> Relation:
        return Relation(self, "<", as_term(other))

    def __ge__(self, other: TermLike) -> Relation:
        return Relation(self, ">=", as_term(other))

    def __gt__(self, other: TermLike) -> Relation:
        return Relation(self, ">", as_term(other))

    def __getitem__(self, index: TermLike | tuple[TermLike, ...]) -> Term:
        row, column = index if isinstance(index, tuple) else (index, 1)
        if not isinstance(index, tuple) and self.shape[1] is not ONE:
            raise IllFormedError(
                f"an entry of the {format_shape(self)} matrix {self!r} needs a row and a column"
            )
        return Entry(self, as_term(row), as_term(column))

    __iter__: ClassVar[None] = None

    @property
    def T(self) -> Term:
        return Transpose(self)


class Number(Term):
    value: int | Fraction

    @property
    def shape(self) -> Shape:
        return SCALAR

    def validate(self) -> None:
        if not isinstance(self.value, int | Fraction):
            raise IllFormedError(f"value={self.value!r} must be an int or a Fraction")
        if self.value.denominator == 1:
            object.__setattr__(self, "value", int(self.value))


ZERO, ONE, TWO = Number(0), Number(1), Number(2)
SCALAR: Shape = (ONE, ONE)


class Range(Node):
    """The integers from `first` to `last`, unbounded above if `last` is None. A range is never empty."""

    first: int
    last: Term | None

    def validate(self) -> None:
        if type(self.first) is not int or (self.last is not None and get_min_size(self.last) < self.first):
            raise IllFormedError(
                f"expected an int first <= last, got first={self.first!r}, last={self.last!r}"
            )


class Symbol(Term):
    """A variable whose `name` is LaTeX source.

    With `values` it is an integer: a size, an index or a class label. With `indices` or `arguments` it is
    a family or a function, and a term only once applied. `x` and `x[i]` are then unrelated symbols.

    `sign` (the symbol's relation to 0) and `distribution` record what a SymPy symbol declared. The kernel
    and the models ignore both; `state_declared_signs` turns the signs into hypotheses.
    """

    name: str
    random: bool = False
    values: Range | None = None
    rows: Term = ONE
    columns: Term = ONE
    indices: int = 0
    arguments: int = 0
    sign: RelationOp | None = None
    distribution: str | None = None

    @cached_property
    def key(self) -> str:
        fields = self.fields if self.sign or self.distribution else self.fields[:-2]
        return f"Symbol({','.join(map(_format_sort_key, fields))})"

    @property
    def shape(self) -> Shape:
        return self.rows, self.columns

    @property
    def arity(self) -> int:
        return self.indices + self.arguments

    @cached_property
    def free(self) -> frozenset[Symbol]:
        return frozenset([self]).union(*[child.free for child in self.children])

    @property
    def is_random(self) -> bool:
        return self.random

    def validate(self) -> None:
        if min(get_min_size(self.rows), get_min_size(self.columns)) < 1:
            raise IllFormedError(f"{self.name} has shape {format_shape(self)}; each size must be at least 1")
        if self.values is not None and not self.is_scalar:
            raise IllFormedError(f"the integer {self.name} must be a scalar, got shape {format_shape(self)}")

    def __getitem__(self, index: TermLike | tuple[TermLike, ...]) -> Term:
        if not self.indices:
            return super().__getitem__(index)
        indices = tuple(map(as_term, index if isinstance(index, tuple) else (index,)))
        return Apply(self, indices)

    def __call__(self, *inputs: TermLike) -> Term:
        """Apply this function to `inputs`, indices first: `f(j, x)` is f_j(x)."""
        return Apply(self, tuple(map(as_term, inputs)))


class Apply(Term):
    """A member of a family or a value of a function. The inputs are the indices, then the arguments."""

    head: Symbol
    inputs: tuple[Term, ...]

    @property
    def shape(self) -> Shape:
        return self.head.shape

    def validate(self) -> None:
        require_applied(*self.inputs)
        if not self.inputs or len(self.inputs) != self.head.arity:
            raise IllFormedError(f"{self.head!r} has arity={self.head.arity}, got {len(self.inputs)} inputs")


class Add(Term):
    """A sum. a − b is Add((a, Neg(b))). The number 0 is compatible with every shape."""

    terms: tuple[Term, ...]

    @cached_property
    def shape(self) -> Shape:
        return get_common_shape(*self.terms)


class Neg(Term):
    body: Term

    @cached_property
    def shape(self) -> Shape:
        return self.body.shape


class Mul(Term):
    """A left-associative product. A 1 × 1 factor or partial product acts as a scalar."""

    factors: tuple[Term, ...]

    @cached_property
    def shape(self) -> Shape:
        shape = SCALAR
        for factor in self.factors:
            if shape == SCALAR:
                shape = factor.shape
            elif not factor.is_scalar:
                if shape[1] is not factor.shape[0]:
                    raise IllFormedError(
                        f"shapes do not fit: {shape[0]} × {shape[1]} by {format_shape(factor)}"
                    )
                shape = shape[0], factor.shape[1]
        return shape


class Div(Term):
    numerator: Term
    denominator: Term

    @cached_property
    def shape(self) -> Shape:
        require_scalars("a denominator", self.denominator)
        return self.numerator.shape


class Pow(Term):
    """A power, with 0⁰ = 1. The exponent of a square matrix must be an integer literal of at least 1."""

    base: Term
    exponent: Term

    @cached_property
    def shape(self) -> Shape:
        match self.exponent:
            case _ if self.base.is_scalar and self.exponent.is_scalar:
                return SCALAR
            case Number(int(value)) if value >= 1:
                return get_square_shape(self.base)
        raise IllFormedError(f"a matrix power needs an integer literal exponent >= 1, got {self.exponent!r}")


class Entry(Term):
    """A matrix entry, with 1-based indices. A vector's entries are in column 1. Out of range, it is 0."""

    matrix: Term
    row: Term
    column: Term

    @cached_property
    def shape(self) -> Shape:
        require_scalars("a row or column index", self.row, self.column)
        return SCALAR


class Transpose(Term):
    body: Term

    @cached_property
    def shape(self) -> Shape:
        return self.body.shape[1], self.body.shape[0]


class Statement(Node):
    """A proposition. A relation between random terms holds if it holds almost surely.

    Connectives join complete statements: `Implies(p, q)` means that q holds almost surely if p does.
    Use `Indicator` for a condition on a single outcome.
    """

    def require_event(self) -> None:
        raise IllFormedError(f"an event must be a scalar relation or a conjunction of them, got {self!r}")

    def __bool__(self) -> NoReturn:
        # Python would silently drop one comparison of `0 < p < 1`.
        raise IllFormedError("a statement has no truth value in Python; write (0 < p) & (p < 1)")

    def __and__(self, other: Statement) -> Statement:
        return And((*(self.parts if isinstance(self, And) else (self,)), other))


class Relation(Statement):
    """`left op right`. For matrices `op` must be "=". The number 0 is compatible with every shape."""

    left: Term
    op: RelationOp
    right: Term

    def validate(self) -> None:
        require_applied(self.left, self.right)
        get_common_shape(self.left, self.right)
        if self.op not in NEGATED_OPS or (self.op != "=" and not self.is_scalar):
            raise IllFormedError(f"op={self.op!r} cannot compare {self.left!r} and {self.right!r}")

    @property
    def is_scalar(self) -> bool:
        return self.left.is_scalar and self.right.is_scalar

    @cached_property
    def difference(self) -> Term:
        """The larger side minus the smaller; for = and !=, left minus right."""
        high, low = (self.right, self.left) if self.op in ("<=", "<") else (self.left, self.right)
        return high if low is ZERO else Add((high, Neg(low)))

    @property
    def negation(self) -> Relation:
        """The relation that holds at exactly the outcomes where this one is false."""
        return Relation(self.left, NEGATED_OPS[self.op], self.right)

    def require_event(self) -> None:
        if not self.is_scalar:
            super().require_event()


class And(Statement):
    """All of `parts` hold. `p & q` builds one.

    Write `And(parts)`. `parts` is a tuple.
    """

    parts: tuple[Statement, ...]

    def require_event(self) -> None:
        for part in self.parts:
            part.require_event()


# Shape inference and validation


def get_min_size(size: Term) -> int:
    """Return the minimum value of `size`. Raise `IllFormedError` if `size` is not a size expression."""
    match size:
        case Number(int(value)) if value >= 0:
            return value
        case Symbol(random=False, values=Range(first, None), indices=0, arguments=0) if first >= 0:
            return first
        case Add(terms):
            return sum(map(get_min_size, terms))
        case Mul((left, right)):
            return get_min_size(left) * get_min_size(right)
    raise IllFormedError(f"a size must be a sum or product of naturals and sizes, got {type(size).__name__}")


def get_common_shape(*terms: Term) -> Shape:
    nonzero = [term for term in terms if not (term is ZERO or (isinstance(term, Neg) and term.body is ZERO))]
    for term in nonzero[1:]:
        if term.shape != nonzero[0].shape:
            raise IllFormedError(f"shapes do not fit: {format_shape(nonzero[0])} and {format_shape(term)}")
    return nonzero[0].shape if nonzero else SCALAR


def get_square_shape(matrix: Term) -> Shape:
    if matrix.shape[0] is not matrix.shape[1]:
        raise IllFormedError(f"shapes do not fit: a {format_shape(matrix)} matrix is not square")
    return matrix.shape


def format_shape(term: Term) -> str:
    return " × ".join(map(repr, term.shape))


def require_scalars(operation: str, *nodes: Node) -> None:
    for node in nodes:
        if isinstance(node, Term) and not node.is_scalar:
            raise IllFormedError(f"{operation} takes scalars, but {node!r} has shape {format_shape(node)}")


def require_applied(*nodes: Node) -> None:
    for node in nodes:
        if isinstance(node, Symbol) and node.arity:
            raise IllFormedError(
                f"{node.name} is a family or function of arity {node.arity}, but has no inputs"
            )


def is_index(node: Node) -> bool:
    """Return whether `node` is a non-random integer symbol with a finite range."""
    if not isinstance(node, Symbol) or node.random or node.arity:
        return False
    return node.values is not None and node.values.last is not None


def get_head_symbol(name: Node) -> Symbol:
    """Return the symbol `name`, or the family or function that `name` applies."""
    return name.head if isinstance(name, Apply) else cast("Symbol", name)


def require_index(*symbols: Symbol) -> None:
    for symbol in symbols:
        if not is_index(symbol):
            raise IllFormedError(f"{symbol.name} is not an index with a finite range")
