"""The entry points of the extract stage: a document, and a file of assumptions."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from derivations.notes.diagnostics import Code, DocumentError
from derivations.notes.extract.blocks import AssumeComment, Block, Maths, read_comment, split_lines
from derivations.notes.extract.includes import IncludeLoader
from derivations.notes.extract.latex import LatexExtractor
from derivations.notes.extract.macros import DEFINERS, MacroExpander
from derivations.notes.extract.markdown import MarkdownExtractor
from derivations.notes.extract.tex_tokens import split_tex
from derivations.notes.source import Source, SourceMap

LATEX_SUFFIXES = (".tex", ".rnw", ".ltx")
SUFFIXES = (".md", ".markdown", ".rmd", ".qmd", ".ipynb", *LATEX_SUFFIXES)


class InputText(NamedTuple):
    """The text of a file, or of a string that `path` names in reports."""

    path: str
    text: str
    is_file: bool = True


@dataclass(frozen=True)
class Document:
    """`exercise` is the comment of an `--assume` file."""

    source_map: SourceMap
    blocks: tuple[Block, ...]
    exercise: AssumeComment | None
    is_latex: bool


def extract_document(
    notes: InputText, assumptions: InputText | None, macros: InputText | None, *, is_latex: bool
) -> Document:
    """Return the blocks of `notes`. The definitions in `macros` are made first."""
    source_map = SourceMap()
    loader = IncludeLoader(source_map, Path(notes.path).parent if notes.is_file else None)
    sources = list(_split_sources(notes, source_map))
    macro_sources = [source_map.add_source(macros.path, macros.text)] if macros else []
    expander = _load_macros(macro_sources, loader)
    exercise = None
    if assumptions is not None:
        # The notes' own macros must not change what the exercise says.
        source = source_map.add_source(assumptions.path, assumptions.text)
        exercise = _extract_exercise(source, _load_macros([*macro_sources, source], loader), loader)
    if is_latex:
        blocks = list(LatexExtractor(expander, loader).extract_blocks(sources[0]))
    else:
        # As on a web page, a macro may be used above its first definition.
        expander.macros.maps.append(dict(_load_macros(sources[::-1], loader).macros))
        blocks = [
            block
            for source in sources
            for block in MarkdownExtractor(source, expander, loader).extract_blocks()
        ]
    if (
        not notes.is_file
        and "$" not in notes.text
        and not any(isinstance(b, Maths | AssumeComment) for b in blocks)
    ):
        blocks = [Maths(tuple(expander.expand_tokens(split_tex(notes.text))), 0, len(notes.text), True)]
    return Document(source_map, tuple(blocks), exercise, is_latex)


def _load_macros(sources: list[Source], loader: IncludeLoader) -> MacroExpander:
    expander = MacroExpander()
    for source in sources:
        MarkdownExtractor(source, expander, loader).define_macros(len(source.text))
    return expander


def _split_sources(notes: InputText, source_map: SourceMap) -> Iterator[Source]:
    """Yield the file as one source, or each Markdown cell of a notebook as its own."""
    if not notes.path.lower().endswith(".ipynb"):
        yield source_map.add_source(notes.path, notes.text)
        return
    try:
        cells = {
            number: "".join(cell["source"]).replace("\r\n", "\n")
            for number, cell in enumerate(json.loads(notes.text)["cells"], 1)
            if cell["cell_type"] == "markdown"
        }
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise DocumentError(Code.NOT_NOTEBOOK(reason=f"{type(error).__name__}: {error}")) from None
    yield from (source_map.add_source(notes.path, text, number) for number, text in cells.items())


def _extract_exercise(source: Source, expander: MacroExpander, loader: IncludeLoader) -> AssumeComment:
    """Read a file of bare lines, or of the same lines in comments."""
    if re.search(r"^\s*%+\s*assume\b", source.text, re.MULTILINE):
        blocks = LatexExtractor(expander, loader).extract_blocks(source)
    else:
        blocks = MarkdownExtractor(source, expander, loader).extract_blocks()
    if comments := [block for block in blocks if isinstance(block, AssumeComment)]:
        return AssumeComment(tuple(line for comment in comments for line in comment.lines))
    lines = split_lines(source.text, source.start)
    return read_comment([line for line in lines if not line[0].startswith(("#", *DEFINERS))], expander)
