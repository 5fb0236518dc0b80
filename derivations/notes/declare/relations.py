"""Declarations from relations that are no equations: X ∈ ℝⁿ, X ∼ N(μ, σ²) and X ⊥ Y."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from derivations.notes.conventions import get_base_letter
from derivations.notes.declare.declarations import (
    ONE,
    Declaration,
    Origin,
    Property,
    build_relation,
    get_head,
)
from derivations.notes.extract.tex_tokens import split_tex
from derivations.notes.parse import nodes as n
from derivations.notes.parse.ellipsis import match_pattern
from derivations.notes.parse.lexer import lex_formula
from derivations.notes.parse.nodes import Syntax
from derivations.notes.parse.parser import parse_formula
from derivations.notes.parse.tokens import DOTS

P = Property
DISTRIBUTION_FACTS = {
    ("N|Normal|Norm|Gaussian", 2): ("E[X] = a", "Var[X] = b"),
    ("Bern|Bernoulli|Ber", 0): (r"X \in \{0, 1\}",),
    ("Bern|Bernoulli|Ber", 1): (r"X \in \{0, 1\}", "E[X] = a"),
    ("Bin|Binom|Binomial", 2): ("E[X] = a b", "Var[X] = a b (1 - b)"),
    ("Poisson|Poiss?|Po", 1): ("E[X] = a", "Var[X] = a"),
    ("Unif|Uniform", 2): (r"E[X] = \frac{a + b}{2}", r"Var[X] = \frac{(b - a)^2}{12}"),
    ("Bet|Beta", 2): (r"E[X] = \frac{a}{a + b}", r"Var[X] = \frac{a b}{(a + b)^2 (a + b + 1)}"),
}
"""What is known of X, by its distribution's name and the number of its parameters a, b."""
TILDES = (r"\sim", r"\overset{iid}{\sim}", r"\overset{ind}{\sim}")


class Subjects(NamedTuple):
    """Names that something is said of. X₁, …, Xₙ is the family Xᵢ, with its range among the `guards`."""

    items: tuple[Syntax, ...]
    guards: tuple[Syntax, ...] = ()


def read_subjects(tree: Syntax) -> Subjects | None:
    """Return the names that `tree` lists, or None if it is anything else."""
    if (bracket := n.get_bracket(tree, (r"\{",))) and isinstance(bracket.inner, n.Listing):
        tree = bracket.inner
    parts = [
        p
        for item in n.get_parts(tree, n.Listing)
        for p in ([item] if get_head(item) else n.get_parts(item, n.Juxtaposition))
    ]
    if len(parts) > 2 and n.get_text(parts[-2]) == DOTS:
        index = n.Name("i", offset=tree.offset)
        if (match := match_pattern(parts[:-2], parts[-1], index)) and match[3] == len(parts) - 2:
            values = build_relation(index, "=", n.Numeral(str(match[1]))), n.Mark(DOTS), match[2]
            return Subjects((match[0],), (n.Listing(values, ("", ",", ","), offset=tree.offset),))
    items = n.get_parts(tree, n.Listing)
    heads = [get_head(item) for item in items]
    is_moment = any(
        head and head is not item and head.text in "EPV" for head, item in zip(heads, items, strict=True)
    )
    return Subjects(items) if all(heads) and not is_moment else None


def instantiate_template(template: str, **values: Syntax) -> Syntax:
    """Return the formula `template`, with its one-letter names replaced by `values`."""

    def replace_names(node: Syntax) -> Syntax:
        if isinstance(node, n.Name) and node.text in values:
            value = values[node.text]
            if not (node.has_scripts or isinstance(value, n.Infix)):
                return value
            return n.Bracket("(", value, sup=node.sup, offset=value.offset)
        return replace(node.map_children(replace_names), offset=values["X"].offset)

    return replace_names(parse_formula(lex_formula(list(split_tex(template))).tokens, 0))


def declare_distribution(
    subjects: Subjects, name: str, parameters: Sequence[Syntax], origin: Origin
) -> Iterator[Declaration]:
    """Yield what is known of `subjects` with the distribution `name`."""
    yield Declaration(P.RANDOM, subjects.items, origin, guards=subjects.guards)
    spelling = f"{name}({', '.join(map(str, parameters))})"
    for item in subjects.items:
        for formula in iter_distribution_facts(item, name, parameters):
            yield Declaration(
                P.FORMULA, (formula,), origin, guards=subjects.guards, distribution=(item, spelling)
            )
        yield Declaration(P.UNINTERPRETED, (item,), origin, distribution=(item, spelling))


def iter_distribution_facts(subject: Syntax, name: str, parameters: Sequence[Syntax]) -> Iterator[Syntax]:
    """Yield the formulas that hold of a `subject` with the distribution `name`."""
    values = [part.parts[1] if isinstance(part, n.Comparison) else part for part in parameters]
    for (names, count), templates in DISTRIBUTION_FACTS.items():
        if count == len(values) and re.fullmatch(names, name, re.IGNORECASE):
            # A bare σ in the place of a variance may be the standard deviation.
            is_deviation = count == 2 and n.get_text(values[1]) == r"\sigma" and values[1].sup is None
            for template in templates[: 1 if is_deviation else None]:
                yield instantiate_template(template, X=subject, **dict(zip("ab", values, strict=False)))


def read_call(tree: Syntax) -> tuple[str, tuple[Syntax, ...]]:
    """Return the name and the parameters of a distribution such as N(0, 1)."""
    *letters, last = n.get_parts(tree, n.Juxtaposition)
    bracket = n.get_bracket(last)
    name = "".join(get_base_letter(n.get_text(letter)) for letter in letters)
    return (name, n.get_parts(bracket.inner, n.Listing)) if bracket else ("", ())


def declare_relation(
    left: Syntax, sign: str, right: Syntax, origin: Origin, guards: tuple[Syntax, ...] = ()
) -> list[Declaration]:
    """Return what the relation declares, or nothing if it is not one of these forms."""
    subjects = read_subjects(left)
    if subjects is None:
        return []
    subjects = Subjects(subjects.items, (*subjects.guards, *guards))
    if sign in TILDES and n.get_bracket(n.get_parts(right, n.Juxtaposition)[-1]):
        name, parameters = read_call(right)
        is_common = not any(
            part.sub and n.get_letter(part.sub) in ("i", "j") for item in parameters for part in item.walk()
        )
        joint = {TILDES[1]: [P.INDEPENDENT, *[P.IDENTICAL] * is_common], TILDES[2]: [P.INDEPENDENT]}.get(
            sign, []
        )
        declarations = [Declaration(kind, subjects.items, origin, guards=subjects.guards) for kind in joint]
        return [*declare_distribution(subjects, name, parameters, origin), *declarations]
    if sign == r"\perp" and len(subjects.items) == 1 and get_head(right):
        return [Declaration(kind, (left, right), origin) for kind in (P.RANDOM, P.INDEPENDENT)]
    if sign == r"\in" and n.get_text(right) == r"\mathbb{N}" and right.sup is None:
        return [Declaration(P.INTEGER, subjects.items, origin)]
    if sign == r"\in" and n.get_text(right) == r"\mathbb{R}":
        sizes = read_shape(right.sup) if right.sup else (ONE, ONE)
        return [Declaration(P.SHAPE, subjects.items, origin, sizes or (right.sup or ONE, ONE))]
    return []


def read_shape(tree: Syntax | None) -> tuple[Syntax, Syntax] | None:
    """Return the two sizes of n × p."""
    if isinstance(tree, n.Juxtaposition) and tree.separators == ("", r"\times"):
        rows, columns = (part.inner if isinstance(part, n.Bracket) else part for part in tree.parts)
        return rows, columns
    return None
