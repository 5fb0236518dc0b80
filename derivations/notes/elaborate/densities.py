r"""Densities and probabilities of named events, such as p(x | y) and P(A ∪ Bᶜ), in terms of joint ones.

Each is an uninterpreted function of the names in it. Its `Signature` is in the function's name, inside a
`\vphantom`. An event is a truth table: bit r is set if it holds where exactly the names in the bits of r do.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from derivations.logic import terms as t
from derivations.logic.printing.latex_printer import INDEX_PLACEHOLDER
from derivations.logic.terms import Node, Statement, Term
from derivations.notes.elaborate.expressions import multiply_terms
from derivations.notes.symbols import SCALAR_MARKER, build_uninterpreted, iter_factors

PROBABILITY = r"\operatorname{Pr}"
MAX_NAME_COUNT = 7
MAX_PARTITION_NAME_COUNT = 3
SIGNATURE = re.compile(r".*\\vphantom\{/(.*)/(.*)/(.*)/(\w+)/(\w+)\}")
WHOLE_DOMAIN = re.compile(
    r"\\vphantom\{(\.\.|- ?\\infty\.\.\+? ?\\infty|(\\mathbb\{R\}|\\Theta|\\mathcal\{[XYZ]\})\.\.)\}"
    r"|\\#_\{\\cdot *(\\in *(\\Theta|\\mathcal\{[XYZ]\}))?\}"
)
"""Matches the weight of an integral, or the size of a sum, over all values of its variable."""


class Argument(NamedTuple):
    """A `value`, and the `label` that tells which variable or event takes it."""

    label: str
    value: Term


class Signature(NamedTuple):
    """`measure`(`event` | `given`; `parameters`). Both events are truth tables over `arguments`."""

    measure: str
    arguments: tuple[Argument, ...]
    parameters: tuple[Argument, ...]
    event: int
    given: int

    @property
    def is_joint(self) -> bool:
        count = len(self.arguments)
        return self.event == build_conjunction(range(count), count) and self.given == build_universe(count)

    @property
    def has_events(self) -> bool:
        return self.measure == PROBABILITY and all(is_event_label(item.label) for item in self.arguments)


def is_event_label(label: str) -> bool:
    """Return whether `label` is a capital that does not usually name a random variable."""
    return bool(re.fullmatch("[A-T]", label))


def build_universe(name_count: int) -> int:
    return (1 << (1 << name_count)) - 1


def build_conjunction(positions: Sequence[int], name_count: int) -> int:
    """Return the truth table of the event that all the names at `positions` hold."""
    return sum(1 << row for row in range(1 << name_count) if all(row >> k & 1 for k in positions))


def build_density(signature: Signature, template: str, values: Sequence[Term]) -> Term:
    """Return the term of `signature`, which is displayed as `template` with `values` in its placeholders."""
    labels = [",".join(item.label for item in group) for group in (signature.arguments, signature.parameters)]
    code = "/".join(["", signature.measure, *labels, f"{signature.event:x}", f"{signature.given:x}"])
    inputs = [item.value for item in (*signature.arguments, *signature.parameters)]
    # The values that are displayed come first, and the inputs are always last.
    shown = [] if list(values) == inputs else values
    return build_uninterpreted(rf"{signature.measure}({template})\vphantom{{{code}}}", [*shown, *inputs])


def read_signature(node: Node) -> Signature | None:
    if not isinstance(node, t.Apply) or not (match := SIGNATURE.fullmatch(node.head.name)):
        return None
    labels, parameters = (group.split(",") if group else [] for group in (match[2], match[3]))
    items = tuple(map(Argument, labels + parameters, node.inputs[-len(labels + parameters) :], strict=True))
    return Signature(
        match[1], items[: len(labels)], items[len(labels) :], int(match[4], 16), int(match[5], 16)
    )


def has_compound_density(claim: Statement) -> bool:
    """Return whether `claim` has a conditional density, a union or a complement."""
    return any(signature and not signature.is_joint for signature in map(read_signature, claim.walk()))


def build_joint(measure: str, arguments: Sequence[Argument], parameters: Sequence[Argument] = ()) -> Term:
    """Return the joint density of `arguments`. Those with the same label keep their order."""
    if not arguments:
        return t.ONE
    count, ordered = len(arguments), tuple(sorted(arguments, key=lambda item: item.label))
    signature = Signature(
        measure, ordered, tuple(parameters), build_conjunction(range(count), count), build_universe(count)
    )
    template = (r" \cap " if signature.has_events else ", ").join([INDEX_PLACEHOLDER] * count)
    template += f"; {', '.join([INDEX_PLACEHOLDER] * len(parameters))}" * bool(parameters)
    return build_density(signature, template, [item.value for item in (*ordered, *parameters)])


def expand_density(signature: Signature) -> Term:
    """Return `signature` as a quotient of sums of joint densities."""
    numerator = _expand_event(signature, signature.event & signature.given)
    denominator = _expand_event(signature, signature.given)
    return numerator if denominator is t.ONE else t.Div(numerator, denominator)


def _expand_event(signature: Signature, event: int) -> Term:
    """Return the measure of `event` by inclusion and exclusion: the Möbius transform of its table."""
    count = len(signature.arguments)
    coefficients = [event >> row & 1 for row in range(1 << count)]
    for position in range(count):
        for row in range(1 << count):
            if row >> position & 1:
                coefficients[row] -= coefficients[row ^ 1 << position]
    summands = []
    for row, coefficient in enumerate(coefficients):
        if coefficient:
            members = [item for position, item in enumerate(signature.arguments) if row >> position & 1]
            members.sort(key=lambda item: item.value.key)
            joint = build_joint(signature.measure, members, signature.parameters)
            joint = joint if abs(coefficient) == 1 else abs(coefficient) * joint
            summands.append(joint if coefficient > 0 else t.Neg(joint))
    return t.Add(tuple(summands)) if summands[1:] else summands[0] if summands else t.ZERO


def marginalize_density(node: Node) -> Term | None:
    """Return the value of `node` if it is the sum or integral of a joint density over one whole argument."""
    if isinstance(node, t.Integral):
        variable, powers = node.var, _count_factors(node.body)
        weights = [f for f in powers if isinstance(f, t.Apply) and _is_whole_domain(f.head)]
        if len(weights) != 1 or weights[0].inputs[0] is not variable or powers.pop(weights[0]) != 1:
            return None
    elif isinstance(node, t.Summation) and node.where is None and node.var.values:
        variable, powers = node.var, _count_factors(node.body)
        if not _is_whole_domain(node.var.values.last):
            return None
    else:
        return None
    varying = [factor for factor in powers if variable in factor.free]
    if len(varying) != 1 or powers[varying[0]] != 1 or not all(map(read_signature, powers)):
        return None
    signature = read_signature(varying[0])
    assert signature is not None
    inputs = [item for item in (*signature.arguments, *signature.parameters) if variable in item.value.free]
    if not signature.is_joint or inputs[1:] or inputs[0] not in signature.arguments:
        return None
    value = inputs[0].value
    # A sum without a range runs over the members of an uninterpreted family.
    is_member = isinstance(value, t.Apply) and value.head.name.startswith(SCALAR_MARKER + INDEX_PLACEHOLDER)
    if not (is_member if isinstance(node, t.Summation) else value is variable):
        return None
    others = [item for item in signature.arguments if item != inputs[0]]
    del powers[varying[0]]
    factors = [factor if power == 1 else factor**power for factor, power in powers.items()]
    return multiply_terms([build_joint(signature.measure, others, signature.parameters), *factors])


def _count_factors(term: Term) -> dict[Term, int]:
    powers = Counter[Term]()
    for factor, power in iter_factors(term, 1):
        powers[factor] += power
    return {factor: power for factor, power in powers.items() if power}


def _is_whole_domain(symbol: Term | None) -> bool:
    return isinstance(symbol, t.Symbol) and bool(
        WHOLE_DOMAIN.fullmatch(symbol.name.removeprefix(SCALAR_MARKER))
    )


def iter_partition_bounds(claim: Statement) -> Iterator[Statement]:
    """Yield that each cell of the Venn diagram of the events in `claim` has a probability of at least 0."""
    signatures = [s for node in claim.walk() if (s := read_signature(node)) and s.has_events]
    events = tuple(dict.fromkeys(item for signature in signatures for item in signature.arguments))
    is_closed = all(item.value.free <= claim.free for item in events)
    if not 0 < len(events) <= MAX_PARTITION_NAME_COUNT or not is_closed:
        return
    for row in range(1 << len(events)):
        signature = Signature(PROBABILITY, events, (), 1 << row, build_universe(len(events)))
        marks = [INDEX_PLACEHOLDER + "^c" * (not row >> k & 1) for k in range(len(events))]
        yield build_density(signature, r" \cap ".join(marks), [item.value for item in events]) >= 0
