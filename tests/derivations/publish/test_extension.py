"""Tests of the Markdown extension on minimal pages."""

import re
from html import unescape
from pathlib import Path
from textwrap import indent

import pytest
from markdown import markdown
from mkdocs.commands.build import build
from mkdocs.config import load_config

from derivations.katex import KatexError
from derivations.language import Eq, theorem
from derivations.library import load_theorems
from derivations.logic.printing import split_latex
from derivations.logic.proofs.errors import ProofError
from derivations.mse import mse_split
from derivations.publish import catalogues, directives
from derivations.publish.markup import PageError, render_text

DOCS = Path(__file__).parents[3] / "docs"


def convert_page(text, docs=DOCS):
    extensions = ["admonition", "attr_list", "pymdownx.superfences", "derivations.publish"]
    return markdown(
        text, extensions=extensions, extension_configs={"derivations.publish": {"docs": str(docs)}}
    )


def extract_formulas(html):
    return [unescape(source) for source in re.findall(r"<annotation [^>]*>(.*?)</annotation>", html, re.S)]


def extract_outputs(html):
    return [unescape(text) for text in re.findall("<samp>(.*?)</samp>", html, re.S)]


def test_math_takes_precedence_over_emphasis_and_escapes():
    assert extract_formulas(convert_page(r"$a_i * b_i$ and $c_i * \{d\}$ then" "\n\n$$x \\\\\ny$$")) == [
        "a_i * b_i",
        r"c_i * \{d\}",
        "x \\\\\ny",
    ]


@pytest.mark.parametrize("text", ["from $5 to $6", r"\$a\$", "`$a$`", "```sh\necho $a$\n```"])
def test_math_ignores_currency_and_code(text):
    assert extract_formulas(convert_page(text)) == []


def test_math_raises_on_invalid_latex():
    with pytest.raises(KatexError):
        convert_page(r"$\nosuchmacro$")


def test_render_text_escapes_html():
    assert render_text("a < b & `<i>`") == "a &lt; b &amp; <code>&lt;i&gt;</code>"


def test_python_blocks_share_namespace_within_page_only():
    assert extract_outputs(convert_page("```python\nx = 6\n```\n\n```python\nprint(x * 7, '<b>')\n```")) == [
        "42 <b>"
    ]
    with pytest.raises(NameError):
        convert_page("```python\nx\n```")


def test_python_block_output_stays_inside_admonition():
    html = convert_page("!!! note\n\n    ```python\n    print(1)\n    ```\n\nAfter.")
    assert re.search(r"<samp>1</samp></pre>\s*</div>\s*<p>After", html)


def test_raises_block_requires_exception():
    assert extract_outputs(convert_page("```python raises\n1 / 0\n```")) == [
        "ZeroDivisionError: division by zero"
    ]
    with pytest.raises(PageError, match="ran to its end"):
        convert_page("```python raises\n1 / 1\n```")


def test_saved_file_is_importable_within_page_only():
    page = "```python file=saved.py\nvalue = {}\n```\n\n```python\nimport saved\nprint(saved.value)\n```"
    assert [extract_outputs(convert_page(page.format(value))) for value in (1, 2)] == [["1"], ["2"]]


def test_markdown_block_output_becomes_page_source():
    assert convert_page("```python markdown\nprint('*' + 'a' * 2 + '*')\n```") == "<p><em>aa</em></p>"


@pytest.mark.parametrize("margin", ["", "    "])
def test_snippet_is_shown_verbatim_and_not_executed(tmp_path, margin):
    source = '@cache\ndef f():\n    """$a_i$ and `mse-split`."""\n\n\nraise SystemExit(1)\n'
    (tmp_path / "method.py").write_text(source)
    html = markdown(
        "!!! note\n\n" + indent('```python\n--8<-- "method.py"\n```', margin),
        extensions=["admonition", "pymdownx.snippets", "pymdownx.superfences", "derivations.publish"],
        extension_configs={"pymdownx.snippets": {"base_path": str(tmp_path), "check_paths": True}},
    )
    assert source in unescape(re.sub("<[^>]*>", "", html))


def test_directive_in_code_block_is_not_expanded():
    assert "@theorem nothing" in convert_page("````text\n```\n@theorem nothing\n```\n````")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("@theorm mse-split", "no directive 'theorm'"),
        ("@theorem mse-splat", "no theorem 'mse-splat'"),
        ("```python norun\n```", "not 'norun'"),
        ("```python\nx = 1", "never closed"),
        ("@command ls", "only statlearn"),
        ("@command statlearn prove mse-splat", "exited with 2, not 0"),
    ],
)
def test_page_error_names_cause(text, message):
    with pytest.raises(PageError, match=message):
        convert_page(text)


def test_command_directive_shows_output():
    (full_output,) = extract_outputs(convert_page("@command statlearn prove mse-split"))
    assert "centred noise" in full_output
    (truncated_output,) = extract_outputs(convert_page("@command lines=1 statlearn prove mse-split"))
    assert truncated_output == full_output.splitlines()[0] + "\n…"


def test_theorem_id_in_code_span_becomes_link():
    html = convert_page("`mse-split` and `other`")
    assert (
        html
        == '<p><autoref identifier="mse-split"><code>mse-split</code></autoref> and <code>other</code></p>'
    )


def test_theorem_directive_shows_checked_formulas():
    html = convert_page("@theorem mse-split")
    shown = " ".join(extract_formulas(html))
    claims = [mse_split.statement, *[part.claim for part in (*mse_split.hypotheses, *mse_split.steps)]]
    assert all(split_latex(claim)[-1] in shown for claim in claims)
    assert 'id="mse-split"' in html
    assert "Without it" in html


def test_build_fails_on_broken_proof(tmp_path, monkeypatch):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "index.md").write_text("@theorem mse-split")
    (tmp_path / "mkdocs.yml").write_text(
        "site_name: Test\nplugins: []\nmarkdown_extensions: [derivations.publish]"
    )
    build(load_config(str(tmp_path / "mkdocs.yml")))
    assert "Proof, in" in (tmp_path / "site" / "index.html").read_text("utf-8")

    false_claim = Eq(mse_split.statement.left, 2 * mse_split.statement.right)

    @theorem("mse-split", given=mse_split.hypotheses, shows=false_claim)
    def broken_theorem(proof):
        """Twice as much."""
        proof.have(false_claim, "Clearly.", by=mse_split.hypotheses)

    monkeypatch.setattr(directives, "load_theorems", lambda: {"mse-split": broken_theorem})
    with pytest.raises(ProofError):
        build(load_config(str(tmp_path / "mkdocs.yml")))


@pytest.mark.parametrize("copies", [0, 2])
def test_read_chapters_rejects_missing_or_duplicate_theorem(tmp_path, copies):
    (tmp_path / "chapters").mkdir()
    names = [name for name in load_theorems() if name != "knn-bias"] + ["knn-bias"] * copies
    (tmp_path / "chapters" / "all.md").write_text(
        "# 1. All\n" + "".join(f"@theorem {name}\n" for name in names)
    )
    with pytest.raises(PageError, match=r"exactly one chapter: knn-bias$"):
        catalogues.read_chapters(tmp_path)
