"""Source texts in one space of offsets, so that an integer locates a character in any file or cell."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from derivations.notes.diagnostics import Code, DocumentError

MAX_TEXT_LENGTH = 2_000_000
"""Characters in a document, its includes counted."""
MAX_FILE_BYTES = 50_000_000
"""A notebook's pictures count here, and not as text."""
MAX_EXCERPT_LENGTH = 240
BINARY_FORMATS = {".pdf": "a PDF file", ".docx": "a Word file", ".doc": "a Word file", ".odt": "an ODT file"}


class Location(NamedTuple):
    path: str
    line: int
    column: int
    cell: int | None


@dataclass(frozen=True)
class Source:
    """One file or notebook cell, whose first character has the offset `start`."""

    path: str
    text: str
    start: int
    cell: int | None = None

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]


@dataclass
class SourceMap:
    """The sources of one document. It only grows, so an offset keeps its meaning."""

    sources: list[Source] = field(default_factory=list)

    def add_source(self, path: str, text: str, cell: int | None = None) -> Source:
        start = self.sources[-1].start + len(self.sources[-1].text) + 1 if self.sources else 0
        if start + len(text) > MAX_TEXT_LENGTH:
            raise DocumentError(Code.TEXT_TOO_LONG(limit=MAX_TEXT_LENGTH))
        self.sources.append(Source(path, text, start, cell))
        return self.sources[-1]

    def find_source(self, offset: int) -> Source:
        return self.sources[bisect_right(self.sources, offset, key=lambda source: source.start) - 1]

    def locate_offset(self, offset: int) -> Location:
        source = self.find_source(offset)
        line = bisect_right(source.line_starts, offset - source.start)
        return Location(
            source.path, line, offset - source.start - source.line_starts[line - 1] + 1, source.cell
        )

    def quote_line(self, offset: int) -> str:
        """Return the line that holds `offset`, or the nearest part of a long one."""
        source = self.find_source(offset)
        index = offset - source.start
        start = index - min(self.locate_offset(offset).column - 1, MAX_EXCERPT_LENGTH)
        return source.text[start : index + MAX_EXCERPT_LENGTH].partition("\n")[0].strip()

    def quote_span(self, start: int, stop: int) -> str:
        """Return the text between two offsets on one line, cut to `MAX_EXCERPT_LENGTH`."""
        source = self.find_source(start)
        text = " ".join(source.text[start - source.start : max(stop - source.start, 0)].split())
        text = re.split(r"(?<=\.) (?=\$\$|\\+\[|\\begin)", text)[
            0
        ]  # A display after a full stop is left out.
        if len(text) > MAX_EXCERPT_LENGTH:
            return text[:MAX_EXCERPT_LENGTH] + "…"
        return text or self.quote_line(start)


def read_text(path: Path) -> str:
    """Return the text of the UTF-8 file at `path`, with its line ends as newlines."""
    if kind := BINARY_FORMATS.get(path.suffix.lower()):
        raise DocumentError(Code.NOT_TEXT(kind=kind))
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise DocumentError(Code.FILE_TOO_LARGE(limit=MAX_FILE_BYTES // 10**6))
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES)
    except UnicodeDecodeError:
        raise DocumentError(Code.NOT_UTF8()) from None
    except OSError as error:
        raise DocumentError(Code.FILE_UNREADABLE(reason=error.strerror)) from None
    if "\0" in text:
        raise DocumentError(Code.NOT_UTF8())
    return text
