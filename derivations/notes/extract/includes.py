"""Loading the files that a document includes, from its own directory tree only."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from derivations.notes.diagnostics import Code, DocumentError
from derivations.notes.source import Source, SourceMap, read_text

MAX_INCLUDE_COUNT = 200


@dataclass
class IncludeLoader:
    """Reads includes into `source_map`. `root` is the document's directory, or None for a string."""

    source_map: SourceMap
    root: Path | None
    parents: dict[int, Source] = field(default_factory=dict)

    def load_source(self, name: str, offset: int, suffixes: Sequence[str] = ()) -> Source:
        """Return the file `name` that is included at `offset`, or raise `DocumentError`."""
        parent = self.source_map.find_source(offset)
        if self.root is None:
            raise DocumentError(Code.INCLUDE_OUTSIDE())
        directories = (self.root, Path(parent.path).parent)
        candidates = [directory / (name + suffix) for directory in directories for suffix in (*suffixes, "")]
        inside = [path for path in candidates if path.resolve().is_relative_to(self.root.resolve())]
        path = next((path for path in inside if path.is_file()), candidates[0])
        if path not in inside:
            raise DocumentError(Code.INCLUDE_OUTSIDE())
        if len(self.parents) >= MAX_INCLUDE_COUNT or self._is_open(path, parent):
            raise DocumentError(Code.INCLUDE_CYCLE(limit=MAX_INCLUDE_COUNT))
        source = self.source_map.add_source(str(path), read_text(path))
        self.parents[source.start] = parent
        return source

    def _is_open(self, path: Path, source: Source | None) -> bool:
        """Return whether `path` is `source` or one of the files that include it."""
        while source is not None and Path(source.path).resolve() != path.resolve():
            source = self.parents.get(source.start)
        return source is not None
