import re

import pytest

from derivations.katex import KatexError, build_embedded_stylesheet, render_latex


def test_render_returns_html_and_mathml():
    html = render_latex(r"\frac{\sigma^2}{K}")
    assert 'class="katex-html"' in html
    assert "<mfrac>" in html
    assert "katex-display" not in html
    assert "katex-display" in render_latex("K", display=True)


@pytest.mark.parametrize("latex", [r"\frac{1", r"\nosuchmacro", r"\def\a{\a}\a", "{" * 5000 + "}" * 5000])
def test_render_raises_on_invalid_latex_and_recovers(latex):
    with pytest.raises(KatexError):
        render_latex(latex)
    assert "<mi>z</mi>" in render_latex.__wrapped__("z")


@pytest.mark.parametrize("latex", [r"\text{<script>}", r"\href{page.html}{x}", r"\includegraphics{a.png}"])
def test_render_emits_no_markup_from_input(latex):
    assert not re.search("<(script|a|img)[ >]", render_latex(latex))


def test_embedded_stylesheet_references_no_external_file():
    urls = re.findall(r"url\(([^,)]+)", build_embedded_stylesheet())
    assert set(urls) == {"data:font/woff2;base64"}
