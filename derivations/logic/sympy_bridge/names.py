"""Conversion between the LaTeX names of symbols and the plain names that SymPy uses."""

import re

from derivations.logic.printing.alphabet import GREEK, VARIANTS

ACCENT = re.compile(r"\\(?:wide)?(hat|bar|tilde|overline)\s*(?:\{([^{}]*)\}|(\\[A-Za-z]+|\w))")
FONT = re.compile(r"\\(?:math[a-z]+|text[a-z]*|operatorname|boldsymbol)\b")
MARK_NAMES = str.maketrans({"'": " prime ", "*": " star ", "+": " plus ", "-": " minus "})
SPELLINGS = {"varepsilon": "epsilon", "varphi": "phi", "lambda": "lam", "overline": "bar", "ast": "star"}
LETTER_COMMANDS = {name: name for name in (*GREEK, *VARIANTS)} | {"lam": "lambda", "lamda": "lambda"}
DECORATIONS = {
    "hat": r"\hat {}",
    "bar": r"\bar {}",
    "tilde": r"\tilde {}",
    "prime": "{}'",
    "star": "{}^{{*}}",
}


def to_identifier(latex: str) -> str:
    r"""Return the LaTeX name `latex` as a Python identifier: `\hat\beta_0` gives `beta_hat_0`."""
    name = ACCENT.sub(lambda match: f" {match[2] or match[3]} {match[1]} ", FONT.sub(" ", latex))
    words = re.findall(r"[^\W_]+", name.translate(MARK_NAMES))
    name = "_".join(SPELLINGS.get(word, word) for word in words)
    return name if name.isidentifier() else f"_{name}"


def to_latex_name(name: str) -> str:
    r"""Return the SymPy name `name` as LaTeX: `beta_hat_0` gives `\hat\beta_0`. LaTeX is left unchanged."""
    if not re.fullmatch(r"[A-Za-z0-9]+(_[A-Za-z0-9]+)*", name):
        return name
    first, *words = name.split("_")
    latex = _format_word(first)
    while words and words[0] in DECORATIONS:
        latex = DECORATIONS[words.pop(0)].format(latex).replace(" \\", "\\")
    subscript = ",".join(map(_format_word, words))
    return latex + (f"_{{{subscript}}}" if len(subscript) > 1 else subscript and f"_{subscript}")


def _format_word(word: str) -> str:
    if word in LETTER_COMMANDS:
        return f"\\{LETTER_COMMANDS[word]}"
    return word if len(word) == 1 or word.isdigit() else rf"\mathrm{{{word}}}"
