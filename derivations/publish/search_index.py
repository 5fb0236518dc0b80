"""Building the search index quickly, and shortening and weighting it: every page downloads it."""

import json
import re
from pathlib import Path

from derivations.library import load_theorems

THEOREM_BOOST = 1.5
"""Ranks a theorem above the chapter whose title shares most of its words."""
REFERENCE_PAGES = ("api/", "language/", "notes-format/", "audit/", "trust/", "development/", "publishing/")
CODE_BLOCK = re.compile(r"<pre>.*?</pre>", re.DOTALL)
PARAGRAPH = re.compile(r"<p>.*?</p>", re.DOTALL)
FORMULA = re.compile(r"(<tex-math [^>]*>)(.*?)(</tex-math>)", re.DOTALL)
MASK_START, MASK_END = "<!--masked ", " masked-->"


def mask_formulas(html: str) -> str:
    """Return `html` with each formula's markup in a comment, which the indexer skips without parsing it."""
    return FORMULA.sub(rf"\1{MASK_START}\2{MASK_END}\3", html)


def unmask_formulas(html: str) -> str:
    return html.replace(MASK_START, "").replace(MASK_END, "")


def trim_search_index(site_directory: Path) -> None:
    """Remove code blocks and all but the first paragraph of each reference entry, and boost the theorems."""
    path = site_directory / "search" / "search_index.json"
    index = json.loads(path.read_text(encoding="utf-8"))
    theorems = load_theorems()
    for entry in index["docs"]:
        if entry["location"].startswith("chapters/") and entry["location"].partition("#")[2] in theorems:
            entry["boost"] = THEOREM_BOOST
        entry["text"] = CODE_BLOCK.sub("", entry["text"])
        if entry["location"].startswith(REFERENCE_PAGES):
            entry["text"] = "".join(PARAGRAPH.findall(entry["text"])[:1])
    path.write_text(json.dumps(index, separators=(",", ":"), ensure_ascii=False), encoding="utf-8")
