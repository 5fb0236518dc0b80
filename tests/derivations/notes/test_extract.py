"""Which maths each file format yields, and what is reported as skipped."""

import json

import pytest

from derivations.notes import check, check_files

TRUE, FALSE = "a + a = 2a", "(a + b)^2 = a^2 + b^2"


@pytest.fixture
def write_files(tmp_path):
    def write_texts(texts):
        for name, text in texts.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / next(iter(texts))

    return write_texts


def list_verdicts(report):
    return [step.verdict for step in report.steps]


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("github.md", "```math\nFORMULA\n```"),
        ("github.md", "Inline, $`a + 0 = a \\\\ FORMULA`$ holds."),
        ("quote.md", "> [!NOTE]\n> $$\n> FORMULA\n> $$"),
        ("list.md", "1. First\n\n    $$ FORMULA $$"),
        ("table.md", "| a | b |\n| - | - |\n| x | $$FORMULA$$ |"),
        ("mkdocs.md", "!!! note\n\n    $$ FORMULA $$"),
        ("pandoc.md", "It costs $5 or $6.\n\n\\[ FORMULA \\]"),
        ("dollar.Rmd", "Take df$x here.\n\n$$ FORMULA $$\n\nTake df$y here."),
        ("chunk.Rmd", "```{r}\nd$x\n```\n\nThe mean is `r m$y`.\n$$ FORMULA $$"),
        ("myst.md", "```{math}\n:label: first\n\nFORMULA\n```"),
        ("myst.md", ":::{math}\nFORMULA\n:::"),
        ("myst.md", "````{note}\n```{math}\nFORMULA\n```\n````"),
        ("bookdown.Rmd", "\\begin{equation}\nFORMULA (\\#eq:square)\n\\end{equation}"),
        ("bookdown.Rmd", "```{example}\n$$ FORMULA $$\n```"),
        ("quarto.qmd", "::: {.callout-tip}\n$$ FORMULA $$ {#eq-square}\n:::"),
        ("sweave.Rnw", "<<fit>>=\nd$x % 2\n@\nThe mean is \\Sexpr{d$y}.\n\\[ FORMULA \\]"),
        ("plain.tex", "It is 5\\% of \\verb|$x|.\n\\begin{equation*} FORMULA \\end{equation*}"),
        (
            "environment.tex",
            "\\newenvironment{eq}{\\begin{align}}{\\end{align}}\n\\begin{eq} FORMULA \\end{eq}",
        ),
    ],
)
def test_display_is_found_on_its_line(name, template, write_files):
    step = check_files([write_files({name: template.replace("FORMULA", FALSE)})]).steps[-1]
    assert (step.verdict, step.line) == ("refuted", template.partition("FORMULA")[0].count("\n") + 1)


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.md", "```python\n$$ FORMULA $$\n```"),
        ("a.md", "~~~\n$$ FORMULA $$\n~~~"),
        ("a.md", "Type `$$ FORMULA $$` for a display."),
        ("a.md", "<!-- $$ FORMULA $$ -->"),
        ("a.md", "<pre>$$ FORMULA $$</pre>"),
        ("a.md", "```{code-cell} python\n$$ FORMULA $$\n```"),
        ("a.tex", "% \\[ FORMULA \\]"),
        ("a.tex", "\\begin{lstlisting}\n\\[ FORMULA \\]\n\\end{lstlisting}"),
        ("a.tex", "\\newif\\ifdraft \\draftfalse \\ifdraft \\[ FORMULA \\] \\fi"),
        ("a.Rnw", "<<>>=\n'$$ FORMULA $$'\n@"),
    ],
)
def test_code_and_comments_are_not_steps(name, template, write_files):
    report = check_files([write_files({name: f"{template.replace('FORMULA', FALSE)}\n\n$$ {TRUE} $$\n"})])
    assert (list_verdicts(report), report.status) == (["proved"], 0)


def test_maths_in_indented_code_is_reported_as_skipped():
    report = check(f"$$ {TRUE} $$\n\nSome text.\n\n    $$ {FALSE} $$\n")
    assert (report.status, [item.line for item in report.files[0].skipped]) == (3, [5])


def test_unclosed_construct_ends_with_its_notebook_cell(write_files):
    cells = [{"cell_type": "markdown", "source": text} for text in ("```\ncode", "<!--", f"$$ {FALSE} $$")]
    [step] = check_files([write_files({"a.ipynb": json.dumps({"cells": cells})})]).steps
    assert (step.cell, step.verdict) == (3, "refuted")


@pytest.mark.parametrize("is_latex", [True, False])
def test_chain_continues_after_intertext(is_latex):
    rows = [r"(a + b)^2 &= (a + b)(a + b) \\", r"\intertext{and, with $a > 0$,}", "&= a^2 + ab + b^2"]
    report = check("\n".join([r"\begin{align}", *rows, r"\end{align}"]), tex=is_latex)
    assert [(step.line, step.verdict) for step in report.steps] == [(2, "proved"), (4, "refuted")]


@pytest.mark.parametrize(
    ("name", "directive", "included"),
    [
        ("a.tex", "\\input{parts/b}", "parts/b.tex"),
        ("a.tex", "\\include{parts/b.tex}", "parts/b.tex"),
        ("a.qmd", "{{< include parts/_b.qmd >}}", "parts/_b.qmd"),
        ("a.md", "```{include} parts/b.md\n```", "parts/b.md"),
        ("a.Rmd", "```{r, child='parts/b.Rmd'}\n```", "parts/b.Rmd"),
    ],
)
def test_included_step_has_its_own_path_and_line(name, directive, included, write_files, tmp_path):
    [step] = check_files([write_files({name: directive, included: f"\n\n$$ {FALSE} $$"})]).steps
    assert (step.location.path, step.line, step.verdict) == (str(tmp_path / included), 3, "refuted")


@pytest.mark.parametrize(
    ("target", "reason"),
    [("../b", "outside"), ("link", "outside"), ("missing", "cannot be read"), ("a", "includes itself")],
)
def test_unusable_include_is_reported_as_skipped(target, reason, write_files, tmp_path):
    path = write_files({"notes/a.tex": f"\\[ {TRUE} \\] \\input{{{target}}}", "b.tex": f"\\[ {FALSE} \\]"})
    (tmp_path / "notes" / "link.tex").symlink_to(tmp_path / "b.tex")
    report = check_files([path])
    assert (list_verdicts(report), report.status) == (["proved"], 3)
    assert reason in report.files[0].skipped[0].reason


def test_latex_macro_is_scoped_to_its_group():
    text = r"\def\k{2} {\def\k{3} \[ a + a + a = \k a \]} \[ a + a = \k a \] \def\k{1} \[ a + 0 = \k a \]"
    assert list_verdicts(check(text, tex=True)) == ["proved"] * 3


def test_local_package_defines_macros(write_files):
    texts = {"a.tex": r"\usepackage{amsmath,own} \[ a + a = \twice{a} \]", "own.sty": r"\def\twice#1{2 #1}"}
    assert check_files([write_files(texts)]).status == 0


def test_undefined_standard_macros_have_usual_meaning():
    text = r"Let $a \in \R$. $$ \Var(X) = \Cov(X, X) = \E[X^2] - (\E[X])^2 $$"
    assert list_verdicts(check(text)) == ["proved"] * 2


def test_document_macro_overrides_macros_argument():
    macros = r"\newcommand{\k}{2}"
    assert check(r"$$ a + a = \k a $$", macros=macros).status == 0
    assert check(r"$\renewcommand{\k}{3}$ $$ a + a + a = \k a $$", macros=macros).status == 0


def test_answer_macro_does_not_change_exercise():
    report = check(r"$\def\v{1}$ $$ Var(X) = 1 $$", "random: X\nVar(X) = \\v", macros=r"\def\v{2}")
    assert list_verdicts(report) == ["refuted"]


@pytest.mark.parametrize(
    ("other", "reason", "status"),
    [("b.pdf", "PDF", 3), ("b.docx", "Word", 3), ("a.pdf", "PDF", 0), ("data.csv", "not a file of notes", 0)],
)
def test_other_file_in_directory_is_named(other, reason, status, write_files, tmp_path):
    write_files({"a.md": f"$$ {TRUE} $$", other: ""})
    report = check_files([tmp_path])
    [skipped] = report.skipped
    assert (skipped.path, report.status) == (str(tmp_path / other), status) and reason in skipped.reason


@pytest.mark.parametrize(("name", "kind"), [("a.pdf", "a PDF file"), ("a.DOCX", "a Word file")])
def test_binary_document_is_rejected_by_format(name, kind, write_files):
    report = check_files([write_files({name: "%PDF"})])
    assert report.status == 2 and kind in report.files[0].error
