"""Sections of sentences. A section has one `assume` comment, or else is one question of a sheet."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from derivations.notes.extract.blocks import AssumeComment, Block, Heading, Maths, Word
from derivations.notes.parse.aliases import Aliases, apply_aliases, read_aliases
from derivations.notes.parse.lexer import lex_formula
from derivations.notes.parse.nodes import Syntax
from derivations.notes.parse.parser import parse_formula
from derivations.notes.parse.tokens import K, Token, filter_top_level
from derivations.notes.segment.chains import Chain, ChainSplitter
from derivations.notes.segment.roles import Role, find_role

QUESTION = re.compile(r"\W*(question|exercise|problem|task|q|ex)\.? ?\d|\W*\d+[.)]?\W*$", re.IGNORECASE)
ITEM = re.compile(
    r"\W*(?:(?:part|case) \W*\w{1,3}\b|(?:\( ?)?(?:[a-h]|i{1,3}|iv) ?[).](?: |$)|[a-h]$)", re.IGNORECASE
)
THEOREM = re.compile(
    r"(theorem|thm|lemma|lem|proposition|prop|corollary|cor|claim)\b( [\d.]+)?( [.:(]|$)", re.IGNORECASE
)
PROOF = re.compile(r"proof( [.:(]| of\b|$)", re.IGNORECASE)
SETTING = re.compile(
    r"(\w+ [\d. ]*[.:] )?((moreover|further(more)?|also|now) (, )?)?(let|given|consider|assume|suppose)\b"
    r"((?!\b(then|so|thus|hence|therefore)\b)[^¶.]|\.(?! |$))*"
)
"""The words before a display that describes the setting of a theorem."""
PARAGRAPH_BREAK = "\n"


@dataclass(frozen=True)
class Formula:
    """A formula within its sentence.

    Attributes:
        tree: The whole formula, for inline maths.
        is_step: Whether its relations get verdicts. Those of other formulas are read as prose.
        words_before: The text of its sentence up to it.
    """

    tree: Syntax | None
    chains: tuple[Chain, ...]
    is_step: bool
    words_before: str
    offset: int


@dataclass(frozen=True)
class Sentence:
    """`text` is in lower case, with #k for the k-th formula, or ¶k if that is a step.

    Attributes:
        part: Counts the headings, items and theorems so far. A later part may give a name a new meaning.
        scope: The number of the item or theorem whose assumptions are in force, or 0 outside any.
        is_statement: Whether it is in a theorem's statement, and a proof follows.
        precedes_conclusion: Whether a later sentence of that statement starts with "then".
    """

    text: str
    formulas: tuple[Formula, ...]
    offset: int
    end: int
    part: int
    scope: int
    is_statement: bool
    precedes_conclusion: bool = False

    def get_role(self, formula: Formula, chain: Chain | None = None) -> Role:
        own = find_role(chain.words) if chain else Role.STEP
        role = find_role(formula.words_before, is_display=formula.is_step) if own is Role.STEP else own
        if "?" in self.text.split() or (
            self.is_statement and role in (Role.STEP, Role.CONSEQUENCE) and formula.is_step
        ):
            is_setup = role is Role.STEP and re.search(
                r"^\W*(let|given|consider|assume|suppose)\b[^¶]*$", formula.words_before
            )
            has_verb = re.search(r"\b(is|are|then)\b", formula.words_before)
            is_setting = (
                self.precedes_conclusion and role is Role.STEP and SETTING.fullmatch(formula.words_before)
            )
            return Role.PREMISE if (is_setup and not has_verb) or is_setting else Role.CLAIM
        return Role.PREMISE if self.is_statement and role is Role.CASE else role


@dataclass(frozen=True)
class Section:
    comment: AssumeComment | None
    sentences: tuple[Sentence, ...]

    def iter_chains(self) -> Iterator[tuple[Sentence, Formula, Chain]]:
        return (
            (s, formula, chain) for s in self.sentences for formula in s.formulas for chain in formula.chains
        )


type Item = Word | Maths | Heading


def segment_blocks(blocks: Sequence[Block], exercise: AssumeComment | None) -> list[Section]:
    """Return the sections. An `exercise` replaces all comments, and makes the document one section."""
    groups: list[tuple[AssumeComment | None, list[Item]]] = [(exercise, [])]
    for block in blocks:
        if isinstance(block, AssumeComment) and exercise is None:
            groups.append((block, []))
        elif isinstance(block, Word | Maths | Heading):
            groups[-1][1].append(block)
    sections = []
    for comment, items in groups:
        starts = [
            k
            for k, item in enumerate(items)
            if not comment and isinstance(item, Heading) and QUESTION.match(item.title)
        ]
        bounds = zip([0, *starts], [*starts, len(items)], strict=True)
        preamble, *questions = [
            _split_sentences(items[start:stop], read_aliases(comment)) for start, stop in bounds
        ]
        # What the text above the first question states holds in each question, but is judged only once.
        shared = [
            replace(s, part=-1, formulas=tuple(replace(f, is_step=False) for f in s.formulas))
            for s in preamble
        ]
        sections += [
            Section(comment, tuple(preamble)),
            *(Section(None, (*shared, *own)) for own in questions),
        ]
    return sections


def _split_sentences(items: Sequence[Item], aliases: Aliases) -> list[Sentence]:
    lexed = {k: lex_formula(item.tokens) for k, item in enumerate(items) if isinstance(item, Maths)}
    tokens = _remove_row_numbers({k: apply_aliases(formula.tokens, aliases) for k, formula in lexed.items()})
    steps = {index for index in tokens if _is_step(items, index, tokens[index])}
    splitter, chains = ChainSplitter(), dict[int, list[Chain]]()
    for index in tokens:
        if index in steps:
            before = next(
                (k for k in range(index - 1, -1, -1) if not _is_word(items[k], PARAGRAPH_BREAK)), -1
            )
            is_left_side = before in tokens and before not in steps and not _get_signs(tokens[before])
            annotations = [apply_aliases(annotation, aliases) for annotation in lexed[index].annotations]
            splitter.add_formula(index, tokens[index], annotations, tokens[before] if is_left_side else ())
        elif _get_signs(tokens[index]):
            (own := ChainSplitter()).add_formula(index, tokens[index])
            chains |= own.build_chains()
    chains |= splitter.build_chains()

    sentences: list[Sentence] = []
    part = scope = 0
    statement_start = None
    for indices in _group_sentences(items, tokens, steps):
        words, formulas = list[str](), list[Formula]()
        for index in indices:
            if isinstance(item := items[index], Maths):
                tree = None if index in steps else parse_formula(tokens[index], item.offset)
                formulas.append(
                    Formula(tree, tuple(chains.get(index, ())), index in steps, " ".join(words), item.offset)
                )
                words.append(f"{'¶' if index in steps else '#'}{len(formulas) - 1}")
            else:
                word = item.text if isinstance(item, Word) else item.title.strip("*_ ")
                words.append(re.sub("[@#¶]", "§", word.lower()))  # These signs stand for formulas.
        first, last, text = items[indices[0]], items[indices[-1]], " ".join(words)
        is_heading = isinstance(first, Heading)
        starts_paragraph = is_heading or indices[0] - 1 not in tokens.keys() - steps
        if starts_paragraph and PROOF.match(text) and statement_start is not None:
            statement = sentences[statement_start:]
            conclusion = next((k for k, s in enumerate(statement) if s.text.startswith("then ")), 0)
            sentences[statement_start:] = [
                replace(s, is_statement=True, precedes_conclusion=k < conclusion)
                for k, s in enumerate(statement)
            ]
            statement_start = None
        elif starts_paragraph and (THEOREM.match(text) or (ITEM.match(text) and statement_start is None)):
            part = scope = part + 1
            statement_start = len(sentences) if THEOREM.match(text) else None
        elif is_heading and not PROOF.match(text):
            part, scope, statement_start = part + 1, 0, None
        if not is_heading:
            end = last.end + 1 if isinstance(last, Maths) else last.offset + len(words[-1])
            start = first.offset - isinstance(first, Maths)
            sentences.append(Sentence(text, tuple(formulas), max(start, 0), end, part, scope, False))
    return sentences


def _is_word(item: Item, *texts: str) -> bool:
    return isinstance(item, Word) and item.text in texts


def _get_signs(tokens: Sequence[Token]) -> list[str]:
    return [token.text for token in filter_top_level(tokens) if token.kind is K.RELATION]


def _is_step(items: Sequence[Item], index: int, tokens: Sequence[Token]) -> bool:
    """Displays are steps. So is inline maths that is aligned, starts with a sign, or has a chain of two =."""
    item = items[index]
    if isinstance(item, Maths) and (item.is_display or any(token.kind is K.ROW for token in tokens)):
        return True
    if (
        tokens
        and tokens[0].text == "="
        and index > 1
        and any(isinstance(other, Maths) for other in items[index - 2 : index])
    ):
        return True
    if index and _is_word(items[index - 1], PARAGRAPH_BREAK) and tokens and tokens[0].text == "=":
        return True
    (splitter := ChainSplitter()).add_formula(0, tokens if _get_signs(tokens).count("=") > 1 else [])
    return any([sign.text for sign in builder.signs].count("=") > 1 for builder in splitter.builders)


def _remove_row_numbers(formulas: dict[int, list[Token]]) -> dict[int, list[Token]]:
    """Drop equation numbers such as (4.2) from the starts of rows, if several of one chapter stand so."""
    numbers = {
        (key, index): tokens[index + 1].text
        for key, tokens in formulas.items()
        for index in range(len(tokens) - 3)
        if (not index or tokens[index - 1].kind is K.ROW)
        and tokens[index + 3].kind in (K.NAME, K.FRACTION, K.OPERATOR)
        if re.fullmatch(r"\([1-9]\d?\.\d\d?\)", "".join(token.text for token in tokens[index : index + 3]))
    }
    chapters = Counter(number.partition(".")[0] for number in set(numbers.values()))
    for (key, index), number in sorted(numbers.items(), reverse=True):
        if chapters[number.partition(".")[0]] > 1:
            del formulas[key][index : index + 3]
    return formulas


def _group_sentences(
    items: Sequence[Item], tokens: dict[int, list[Token]], steps: set[int]
) -> Iterator[list[int]]:
    """Yield the indices of each sentence's items. A sentence runs through its displays."""
    indices: list[int] = []
    is_after_break = False
    for index, item in enumerate(items):
        if _is_word(item, PARAGRAPH_BREAK):
            is_after_break = True
            continue
        if indices:
            last = indices[-1]
            content = [
                token.kind for token in tokens.get(last, ()) if token.kind not in (K.ROW, K.SPACE, K.ALIGN)
            ]
            is_capital = isinstance(item, Word) and not item.text.islower() and item.text not in ",;"
            is_ended = (
                isinstance(item, Heading) or isinstance(items[last], Heading)
                or (_is_word(items[last], ".", "?", "!") and index not in steps)
                or (content[-1:] == [K.STOP] and index not in steps)
                or (is_capital if last in steps else is_after_break and index not in steps)
            )  # fmt: skip
            if is_ended:
                yield indices
                indices = []
        indices.append(index)
        is_after_break = False
    if indices:
        yield indices
