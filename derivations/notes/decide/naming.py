"""Equations with a lone name on one side, which may be definitions."""

import re

from derivations.logic import terms as t
from derivations.logic.printing.latex_printer import INDEX_PLACEHOLDER
from derivations.logic.terms import Symbol, Term, get_head_symbol, is_index
from derivations.notes.conventions import get_base_letter
from derivations.notes.declare.declarations import Origin, get_head
from derivations.notes.elaborate.definitions import Definition, Definitions, Unfolder
from derivations.notes.elaborate.readings import Reading
from derivations.notes.parse import nodes as n
from derivations.notes.parse.nodes import Syntax
from derivations.notes.symbols import (
    IDENTITY,
    ONES,
    SCALAR_MARKER,
    get_free_indices,
    get_key,
    is_derivative,
    is_opaque,
)

KNOWN_FUNCTIONS = (r"\Gamma", r"\Phi", "B", "O", "o")
PROBABILITY = re.compile(r"\\math\w+\{\}(\\operatorname\{Pr\}|[pP]\b)")


def read_definition(
    side: Syntax, reading: Reading, definitions: Definitions, origin: Origin, *, is_reversed: bool = False
) -> Definition | None:
    """Return the equation `reading` as a definition of its `side`, if that is a name the other side lacks."""
    claim = reading.claim
    if not isinstance(claim, t.Relation) or claim.op != "=":
        return None
    name, body = (claim.right, claim.left) if is_reversed else (claim.left, claim.right)
    is_square = isinstance(name, t.Pow) and name.exponent is t.TWO and isinstance(side, n.Name | n.Operator)
    name = name.base if isinstance(name, t.Pow) and is_square else name
    first, *rest = n.get_parts(side, n.Juxtaposition)
    is_written_alone = get_head(side) or (
        n.get_text(first) in ("Pr", "Bias") and len(rest) <= 1 and all(map(n.get_bracket, rest))
    )
    if (
        not is_written_alone
        or not isinstance(name, Symbol | t.Apply)
        or is_index(name)
        or is_derivative(name)
    ):
        return None
    head = get_head_symbol(name)
    if (
        head.name in (IDENTITY.name, ONES.name)
        or head.name[0].isdigit()
        or (is_opaque(head) and not (PROBABILITY.match(head.name) or INDEX_PLACEHOLDER in head.name))
        or (rest and get_base_letter(n.get_text(first)) in KNOWN_FUNCTIONS)
    ):
        return None
    # Bayes' rule does not define p(x | y).
    is_about_probabilities = PROBABILITY.match(head.name) and (
        body.contains(t.Probability)
        or any(
            PROBABILITY.match(symbol.name) or (symbol.arguments and symbol.name in "pP")
            for symbol in body.free
        )
    )
    # Nor does f(x, y) = f(x | y) f(y) define an f.
    stems = {
        symbol.name.removeprefix(SCALAR_MARKER).partition("(")[0] for symbol in body.free if symbol.arguments
    }
    if (
        get_key(name) in map(get_key, body.free)
        or (is_opaque(head) and head.name.removeprefix(SCALAR_MARKER).partition("(")[0] in stems)
        or is_about_probabilities
        or (head.values and not t.is_natural(body))
    ):
        return None
    inputs = name.inputs if isinstance(name, t.Apply) else ()
    if any(value.contains(t.Add, t.Mul, t.Div) for value in inputs):
        return None
    meaning = Unfolder(definitions.add_standard(reading.standard)).unfold(body)
    arguments = [value.base if isinstance(value, t.Pow) else value for value in inputs]
    parameters = {
        value
        for value in arguments
        if isinstance(value, Symbol)
        and value in body.free | meaning.free
        and not value.name[0].isdigit()
        and "Bias" not in head.name
        # f(x₀) = x₀ says that x₀ is a fixed point.
        if not (value is meaning and re.search("[_^]", value.name))
    }
    indices = get_free_indices(name)
    starts = {index: index.values.first for index in indices if reading.is_ranged and index.values}
    for guard in reading.guards:
        match guard:
            case t.Relation(Symbol() as index, ">=", t.Number(int(start))) if index in indices:
                starts[index] = start
            case _:
                return None
    return Definition(
        name,
        body,
        frozenset({*parameters, *indices}),
        origin,
        reading.doubts,
        is_square,
        tuple(starts.items()),
    )


def state_for_all_arguments(name: Term, reading: Reading) -> t.Statement:
    """Return a definition that holds only under conditions as a hypothesis about all its arguments."""
    inputs = name.inputs if isinstance(name, t.Apply) else ()
    variables = [value for value in dict.fromkeys(inputs) if isinstance(value, Symbol) and not value.values]
    return t.for_all([*get_free_indices(reading.guarded_claim), *variables], reading.guarded_claim)


def has_standard_form(definition: Definition) -> bool:
    """Return whether `definition`, of a name with a standard meaning, is a usual way to define that name."""
    stem, body = get_head_symbol(definition.name).name, definition.body
    means = [node for node in body.walk() if isinstance(node, t.MomentOperator | t.Summation)]
    if "Bias" in stem and isinstance(definition.name, t.Apply):
        # E[T] − τ, or the other way round, or with the minus inside the E.
        difference = body.body if isinstance(body, t.Expectation) else body
        terms = (
            [term.body if isinstance(term, t.Neg) else term for term in difference.terms]
            if isinstance(difference, t.Add)
            else []
        )
        estimate = definition.name.inputs[0]
        is_difference = (
            len(terms) == 2 and isinstance(difference, t.Add) and isinstance(difference.terms[1], t.Neg)
        )
        return (
            is_difference
            and len(means) == 1
            and (t.E(estimate) in terms or estimate in terms)
            and all(isinstance(term, Symbol | t.Apply | t.Expectation) for term in terms)
        )
    if "MSE" in stem:
        is_split = body.contains(t.Variance) or any("Bias" in symbol.name for symbol in body.free)
        return not is_split
    return not stem.startswith(r"\bar")
