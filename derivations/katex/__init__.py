"""LaTeX to HTML, with no browser, Node or network: KaTeX run in QuickJS.

`katex.min.js` and `static/katex/` are KaTeX 0.19.16, by Khan Academy and other contributors, under the MIT
licence in `static/katex/LICENSE.txt`. Only the woff2 fonts are kept, and the stylesheet names no others.
"""

import re
from base64 import b64encode
from functools import cache, lru_cache
from pathlib import Path

import quickjs

PACKAGE_PATH = Path(__file__).parent
STATIC_PATH = PACKAGE_PATH / "static" / "katex"

# Without `trust`, KaTeX makes no link, image or attribute from its input. `maxSize` is in em.
_TYPESET_SCRIPT = """
function typeset(latex, displayMode) {
    return katex.renderToString(latex, {displayMode, strict: "ignore", trust: false, maxSize: 20});
}
"""


class KatexError(ValueError):
    """KaTeX failed to parse a formula."""


def read_typeset_script() -> str:
    """Return JavaScript that defines `typeset(latex, displayMode)`."""
    return (PACKAGE_PATH / "katex.min.js").read_text(encoding="utf-8") + _TYPESET_SCRIPT


@cache
def _load_katex() -> quickjs.Function:
    return quickjs.Function("typeset", read_typeset_script())


@lru_cache(maxsize=4096)
def render_latex(latex: str, display: bool = False) -> str:
    """Return `latex` as HTML, with MathML for screen readers. With `display`, it is a centred block."""
    try:
        return str(_load_katex()(latex, display, run_gc=False))
    except quickjs.JSException as error:
        raise KatexError(f"{str(error).splitlines()[0]} (in {latex!r})") from None


@cache
def build_embedded_stylesheet() -> str:
    """Return KaTeX's CSS with its fonts inlined as data URLs, for a self-contained page."""

    def embed_font(font: re.Match[str]) -> str:
        return f"url(data:font/woff2;base64,{b64encode((STATIC_PATH / font[1]).read_bytes()).decode()})"

    stylesheet = (STATIC_PATH / "katex.min.css").read_text(encoding="utf-8")
    return re.sub(r"url\((fonts/[^)]+)\)", embed_font, stylesheet)
