"""The entry point of the declare stage."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from derivations.notes.declare.comments import declare_comment
from derivations.notes.declare.declarations import Declaration, Origin, Property, UnreadLine
from derivations.notes.declare.prose import ProseReader
from derivations.notes.declare.relations import TILDES, declare_relation
from derivations.notes.parse import nodes as n
from derivations.notes.segment.chains import Chain
from derivations.notes.segment.sections import Section, Sentence


@dataclass(frozen=True)
class SectionDeclarations:
    """`by_sentence` has what the words of each sentence declare, and `by_sign` what a relation sign does."""

    comment: tuple[Declaration, ...]
    unread_lines: tuple[UnreadLine, ...]
    by_sentence: dict[int, list[Declaration]]
    by_sign: dict[int, list[Declaration]]

    def __iter__(self) -> Iterator[Declaration]:
        yield from self.comment
        yield from (item for items in (*self.by_sentence.values(), *self.by_sign.values()) for item in items)


def declare_section(section: Section, *, is_exercise: bool) -> SectionDeclarations:
    """Return the declarations of `section`. With `is_exercise`, only its comment declares anything."""
    comment, unread_lines = declare_comment(section.comment)
    reader = ProseReader()
    by_sentence = {} if is_exercise else {s.offset: reader.declare_sentence(s) for s in section.sentences}
    by_sign: dict[int, list[Declaration]] = {}
    for sentence, formula, chain in () if is_exercise else section.iter_chains():
        role = sentence.get_role(formula, chain)
        for offset, declarations in _declare_chain(chain, sentence):
            by_sign[offset] = [replace(declaration, role=role) for declaration in declarations]
    return SectionDeclarations(tuple(comment), tuple(unread_lines), by_sentence, by_sign)


def _declare_chain(chain: Chain, sentence: Sentence) -> Iterator[tuple[int, list[Declaration]]]:
    origin = Origin(sentence.offset, sentence.end)
    is_independent = any(
        word in sentence.text.split() for word in ("independent", "independently", "iid", "i.i.d.")
    )
    is_independent &= not any(word in sentence.text for word in ("conditionally", "not ", "independent of"))
    for index, sign in enumerate(chain.signs):
        text = TILDES[1] if sign.text == TILDES[0] and is_independent else sign.text
        # In A = B ∈ ℝⁿ it is A that gets a shape.
        left = chain.sides[0 if text == r"\in" else index]
        if declarations := declare_relation(left, text, chain.sides[index + 1], origin, chain.guards):
            yield sign.offset, declarations
    for guard in chain.guards:
        if isinstance(guard, n.Comparison) and len(guard.parts) == 2:
            declarations = declare_relation(guard.parts[0], guard.separators[1], guard.parts[1], origin)
            yield guard.offset, [item for item in declarations if item.property is Property.SHAPE]
