"""Replaces `derivations.katex` in the browser, where the worker runs KaTeX and the page has its CSS."""

from pyodide.ffi import JsException


class KatexError(ValueError):
    """KaTeX failed to parse a formula."""


def render_latex(latex: str, display: bool = False) -> str:
    # The worker registers this module after it restores the snapshot.
    from worker import typeset

    try:
        return str(typeset(latex, display))
    except JsException as error:
        raise KatexError(f"{error} (in {latex!r})") from None


def build_embedded_stylesheet() -> str:
    return ""
