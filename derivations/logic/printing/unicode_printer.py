"""The Unicode printer, which formats a node as one line of text."""

import re
from collections.abc import Iterable
from fractions import Fraction
from functools import cache

from derivations.logic import terms as t
from derivations.logic.printing.alphabet import (
    ACCENTS,
    GREEK,
    SUBSCRIPTS,
    SUPERSCRIPTS,
    VARIANTS,
    WIDE_ACCENTS,
)
from derivations.logic.printing.latex_printer import LatexPrinter, get_open_variables, is_low_precedence
from derivations.logic.terms import Node, Term

SYMBOLS = {
    **{"-": "−", "'": "′", "''": "″", "'''": "‴", r"\ ": " ", r"\,": " ", r"\;": " ", r"\!": "", r"\%": "%"},
    **{r"\{": "{", r"\}": "}", r"\lvert": "|", r"\rvert": "|", r"\lVert": "‖", r"\rVert": "‖", r"\mid": "|"},
    **{r"\ne": "≠", r"\le": "≤", r"\ge": "≥", r"\in": "∈", r"\to": "→", r"\mapsto": "↦", r"\implies": "⇒"},
    **{r"\sum": "Σ", r"\prod": "Π", r"\int": "∫", r"\infty": "∞", r"\dots": "…", r"\star": "*", r"\ast": "*"},
    **{r"\top": "T", r"\prime": "′", r"\perp": "⊥", r"\cdot": "·", r"\circ": "∘", r"\bullet": "•"},
    **{r"\partial": "∂", r"\nabla": "∇", r"\times": "×", r"\otimes": "⊗", r"\odot": "⊙", r"\oplus": "⊕"},
    **{r"\sim": "∼", r"\approx": "≈", r"\propto": "∝", r"\cap": "∩", r"\cup": "∪", r"\setminus": "∖"},
    **{r"\langle": "⟨", r"\rangle": "⟩", r"\lfloor": "⌊", r"\rfloor": "⌋", r"\lceil": "⌈", r"\rceil": "⌉"},
    **{r"\pm": "±", r"\mp": "∓", r"\notin": "∉", r"\subset": "⊂", r"\subseteq": "⊆", r"\dagger": "†"},
    **{r"\|": "‖", r"\quad": " ", r"\\": "; ", "&": ", ", r"\overset{d}{=}": "has the law of"},
}
FONT_COMMAND = re.compile(r"\\(math[a-z]+|text[a-z]*|operatorname|boldsymbol|bm)")
DELIMITER_SIZE = re.compile(r"\\(left|right)\.|\\(left|right|[bB]ig+[lr]?)(?![A-Za-z])")
NAME_TOKEN = re.compile(r"\\(?:text|begin|end)\{[^{}\\]*\}|\\[A-Za-z]+|\\.|\S")


def _bracket_compound(text: str) -> str:
    return text if re.fullmatch(r"[\w\u0300-\u036f]+", text) else f"({text})"


def _add_script(text: str, script: str, mark: str) -> str:
    glyphs = SUBSCRIPTS if mark == "_" else SUPERSCRIPTS
    script = script.replace("-", "−")
    compact = script.replace(" ", "")
    if all(letter in glyphs or (letter in ",′*" and mark == "_") for letter in compact):
        return text + "".join(glyphs.get(letter, letter) for letter in compact)
    if compact in ("*", "′"):
        return text + compact
    is_atomic = script.isalnum() or len(script) == 1 or re.fullmatch(r"\([^()]*\)", script)
    return text + mark + (script if is_atomic else f"({script})")


@cache
def format_unicode_name(name: str) -> str:
    r"""Convert `name` from LaTeX to Unicode: `\hat\beta_1` becomes β̂₁."""
    tokens = NAME_TOKEN.findall(DELIMITER_SIZE.sub("", name))[::-1]

    def parse_argument() -> str:
        token = tokens.pop() if tokens else ""
        command = token.removeprefix("\\") if token.startswith("\\") else ""
        command = VARIANTS.get(command) or WIDE_ACCENTS.get(command, command)
        if token == "{":
            return parse_sequence()
        if command in ACCENTS:
            letters = parse_argument()
            return letters[:1] + ACCENTS[command] + letters[1:]
        if token.endswith("}") and "{" in token:
            return {"begin": "[", "end": "]"}.get(command.partition("{")[0], token[len(r"\text{") : -1])
        if command in ("frac", "tfrac"):
            return f"{_bracket_compound(parse_argument())}/{_bracket_compound(parse_argument())}"
        if command == "binom":
            return f"C({parse_argument()}, {parse_argument()})"
        if command == "sqrt":
            return "√" + _bracket_compound(parse_argument())
        if command == "vphantom":
            return parse_argument()[:0]
        if FONT_COMMAND.fullmatch(token):
            return parse_argument()
        return SYMBOLS.get(token, GREEK.get(command, command or token))

    def parse_sequence() -> str:
        text = ""
        while tokens and (token := tokens.pop()) != "}":
            if token in "_^":
                text = _add_script(text, parse_argument(), token)
            else:
                tokens.append(token)
                text += parse_argument()
        return text

    return parse_sequence()


class UnicodePrinter(LatexPrinter):
    def get_glyph(self, command: str) -> str:
        return SYMBOLS[command] if command in SYMBOLS else format_unicode_name(command)

    def format_name(self, name: str) -> str:
        return format_unicode_name(name)

    def format_number(self, value: int | Fraction) -> str:
        return str(value)

    def format_words(self, words: str, *, last: bool = False) -> str:
        return f" {words}" if last else f" {words} "

    def format_qualifier(self, words: str) -> str:
        return f" {words} "

    def add_braces(self, text: str) -> str:
        return text

    def add_subscript(self, text: str, script: str) -> str:
        return _add_script(text, script, "_")

    def add_superscript(self, text: str, script: str) -> str:
        return _add_script(text, script, "^")

    def join_indices(self, texts: Iterable[str]) -> str:
        return "".join(texts)

    def format_bounds(self, low: str, middle: str, high: str) -> str:
        return f"{middle}={low}..{high}"

    def add_brackets(self, text: str, opening: str = "(", closing: str = ")") -> str:
        return self.get_glyph(opening) + text + self.get_glyph(closing)

    def is_inline_fraction(self, factor: Term) -> bool:
        return isinstance(factor, t.Div) or (isinstance(factor, t.Number) and factor.value.denominator > 1)

    def get_product_separator(self, previous: Term, factor: Term, operand: str) -> str:
        return " · " if operand[:1].isdigit() else " "

    def format_fraction(self, numerator: Term, denominator: Term) -> str:
        def format_side(side: Term, is_composite: bool) -> str:
            is_composite = is_composite or self.is_inline_fraction(side)
            return self.format_bracketed(side, is_composite or get_open_variables(side))

        upper = format_side(numerator, isinstance(numerator, t.Add))
        lower = format_side(denominator, is_low_precedence(denominator) or isinstance(denominator, t.Mul))
        return f"{upper}/{lower}"

    def format_root(self, body: Term) -> str:
        return "√" + self.format_base(body)

    def add_limits(self, sign: str, start: str, last: str, where: str | None) -> str:
        short = self.add_superscript(self.add_subscript(sign, start), last)
        if where or "_" in short or "^" in short:
            return f"{sign}_({start}..{last}{', ' + where if where else ''})"
        return short

    def format_differential(self, var: str) -> str:
        return "d" + var

    def format_leibniz(self, var: str, order: str | None) -> str:
        power = self.add_superscript("", order) if order else ""
        return f"d{power}/d{var}{power}"

    def add_evaluation_bar(self, text: str) -> str:
        return f"[{text}]"


_PRINTER = UnicodePrinter()


def format_unicode(node: Node) -> str:
    """Return `node` as one line of Unicode text."""
    return _PRINTER.format(node)
