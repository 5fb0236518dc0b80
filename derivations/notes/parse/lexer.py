r"""The lexer: from TeX's tokens to the grammar's, without the typesetting.

Every spelling of one thing becomes one token, as \mathrm{Var}, \text{var} and Var do.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from derivations.logic.printing.alphabet import ACCENTS, GREEK, VARIANTS, WIDE_ACCENTS
from derivations.notes.diagnostics import Code, Diagnostic
from derivations.notes.extract.blocks import DISPLAY_ENVIRONMENTS
from derivations.notes.extract.macros import MAX_EXPANSION, RUNAWAY_PREFIX
from derivations.notes.extract.tex_tokens import TexToken, join_tokens
from derivations.notes.parse import tokens as spellings
from derivations.notes.parse.tokens import DOT_LABEL, DOTS, K, Token, filter_top_level

MAX_NESTING = 40
MAX_NUMBER_LENGTH = 100
NUMBER = re.compile(r"(\d+((\{,\}|\\,)\d{3}(?!\d))*(\.\d+)?|\.\d+)")
TOO_DEEP = {"limit": MAX_NESTING, "unit": "brackets within brackets"}


class LexedFormula(NamedTuple):
    r"""`annotations` are the relations that labels state, such as the x = 0 of \underbrace{x}_{=0}."""

    tokens: list[Token]
    annotations: list[list[Token]]


def lex_formula(tex_tokens: Sequence[TexToken]) -> LexedFormula:
    lexer = _Lexer(tex_tokens)
    return LexedFormula(lexer.lex_until(len(tex_tokens), ""), lexer.annotations)


def build_error(diagnostic: Diagnostic) -> Token:
    return Token(K.ERROR, "", diagnostic.offset or 0, error=diagnostic)


def _wrap_in_braces(tokens: list[Token], offset: int) -> list[Token]:
    return [Token(K.OPEN, "{", offset), *tokens, Token(K.CLOSE, "}", offset)]


def _build_word(word: str, offset: int) -> Token:
    if word in spellings.OPERATORS:
        return Token(K.OPERATOR, spellings.OPERATORS[word], offset)
    return Token(K.NAME, rf"\mathrm{{{word}}}" if len(word) > 1 or word in "deIB" else word, offset)


def _build_letter(letter: str, offset: int, font: str) -> Token:
    is_greek = letter.startswith("\\")
    if (font == "upright" and not is_greek) or (font == "mathbb" and letter in spellings.OPERATORS):
        return _build_word(letter, offset)
    if font == "bold":
        font = "boldsymbol" if is_greek else "mathbf"
    return Token(K.NAME, letter if font in ("", "upright") else rf"\{font}{{{letter}}}", offset)


def _mark_dot_subscripts(tokens: list[Token], *, has_bullet: bool) -> list[Token]:
    """Return the subscript of a marginal mean with its dots as labels. A lone inner dot is a product."""
    dots = [token.text in (r"\cdot", ".") for token in tokens]
    kinds = {token.kind for token, is_dot in zip(tokens, dots, strict=True) if not is_dot}
    if not kinds or not kinds <= {K.NAME, K.NUMBER, K.COMMA} or not (has_bullet or dots[0] or dots[-1]):
        return tokens
    return [
        Token(K.MARK, DOT_LABEL, token.offset) if is_dot else token
        for token, is_dot in zip(tokens, dots, strict=True)
    ]


class _Lexer:
    def __init__(self, tex_tokens: Sequence[TexToken]) -> None:
        self.tex_tokens, self.texts = tex_tokens, [token.text for token in tex_tokens]
        self.index = self.depth = 0
        self.is_in_subscript = False
        self.annotations: list[list[Token]] = []
        # φ and its variant are one letter, unless one formula has both.
        self.variants = {
            variant: letter
            for variant, letter in VARIANTS.items()
            if letter == "epsilon" or "\\" + letter not in self.texts
        }
        self.partners: dict[int, int] = {}
        stacks: dict[str, list[int]] = {"{": [], r"\left": [], r"\begin": []}
        for index, text in enumerate(self.texts):
            if text in stacks:
                stacks[text].append(index)
            elif stack := stacks.get({"}": "{", r"\right": r"\left", r"\end": r"\begin"}.get(text, "")):
                self.partners[index] = stack.pop()
                self.partners[self.partners[index]] = index

    def peek_text(self, distance: int = 0) -> str:
        return self.texts[self.index + distance] if 0 <= self.index + distance < len(self.texts) else ""

    def match_ahead(self, pattern: str | re.Pattern[str], length: int = 20) -> re.Match[str] | None:
        return re.match(pattern, "".join(self.texts[self.index : self.index + length]))

    def lex_until(self, stop: int, font: str) -> list[Token]:
        tokens: list[Token] = []
        while self.index < stop:
            text, offset = self.tex_tokens[self.index][:2]
            if text in spellings.FONT_SWITCHES:
                font = spellings.FONT_SWITCHES[text]
                self.index += 1
            elif text in (r"\over", r"\choose"):
                self.index += 1
                operands = _wrap_in_braces(tokens, offset) + _wrap_in_braces(
                    self.lex_nested(stop, font), offset
                )
                return [Token(K.FRACTION, "frac" if text == r"\over" else "binom", offset), *operands]
            else:
                tokens += self.lex_unit(font)
        return tokens

    def lex_nested(self, stop: int | None, font: str) -> list[Token]:
        """Return the tokens up to `stop`, or those of the next character or command alone."""
        if self.depth >= MAX_NESTING:
            offset = self.tex_tokens[self.index - 1].offset
            self.index = self.index + 1 if stop is None else stop
            return [build_error(Code.SIZE_LIMIT(offset, **TOO_DEEP))]
        self.depth += 1
        tokens = self.lex_unit(font, is_single=True) if stop is None else self.lex_until(stop, font)
        self.depth -= 1
        return tokens

    def lex_argument(self, font: str = "") -> list[Token]:
        if self.peek_text() in ("", "}", "&", "\\\\"):
            return [
                build_error(
                    Code.MISSING_OPERAND(self.tex_tokens[min(self.index, len(self.texts)) - 1].offset)
                )
            ]
        if self.peek_text() != "{" or self.index not in self.partners:
            return self.lex_nested(None, font)
        stop = self.partners[self.index]
        self.index += 1
        tokens = self.lex_nested(stop, font)
        self.index = stop + 1
        return tokens

    def skip_argument(self) -> str:
        """Pass over a star, an optional length and one argument, and return the argument's text."""
        self.skip_options()
        start = self.index
        if self.peek_text() != "{" or start not in self.partners:
            self.index += 1
            return self.peek_text(-1)
        self.index = self.partners[start] + 1
        return join_tokens(self.tex_tokens[start + 1 : self.index])[:-1]

    def skip_options(self) -> None:
        options = self.match_ahead(r"\*?(\[-?[\d.]+[a-z]{2}\]|\[[tbc]\])?")
        self.index += len(options[0]) if options else 0

    def lex_unit(self, font: str, *, is_single: bool = False) -> list[Token]:
        """Return the next tokens. With `is_single`, as for an argument without braces, read one character."""
        text, offset = self.tex_tokens[self.index][:2]
        if text == "{" and self.index in self.partners:
            inner = self.lex_argument(font)
            is_lone = len(inner) <= 1 and not any(token.kind is K.NUMBER for token in inner)
            has_layout = any(token.kind in (K.RELATION, K.ROW, K.ALIGN) for token in filter_top_level(inner))
            return inner if is_lone or has_layout else _wrap_in_braces(inner, offset)
        if text.isascii() and text.isalpha():
            return self.lex_letters(font, is_single=is_single)
        if text == "." and (dots := self.match_ahead(r"\.{2,}")):
            self.index += len(dots[0])
            return [] if self.match_ahead(r"\(\w+\)$") else [Token(K.MARK, DOTS, offset)]
        if (text.isascii() and text.isdigit()) or (text == "." and self.match_ahead(r"\.[0-9]")):
            return [self.lex_number(font, is_single=is_single)]
        pair = text + self.peek_text(1)
        if pair in spellings.SYMBOL_PAIRS and not is_single and not self.tex_tokens[self.index + 1].is_spaced:
            self.index += 2
            return [Token(*spellings.SYMBOL_PAIRS[pair], offset)]
        self.index += 1
        if text in spellings.SYMBOLS:
            if text == "\\\\":
                self.skip_options()
            return [Token(*spellings.SYMBOLS[text], offset)]
        if text in spellings.THIN_SPACES:
            is_wide = self.peek_text() in spellings.THIN_SPACES and self.peek_text(1) in spellings.THIN_SPACES
            return [Token(K.SPACE, "", offset)] * is_wide
        if text in "^_":
            return self.lex_script(text, offset, font)
        if text in "{}":
            return [
                build_error(
                    (Code.UNCLOSED_BRACKET if text == "{" else Code.UNOPENED_BRACKET)(offset, text=text)
                )
            ]
        if text.startswith(RUNAWAY_PREFIX):
            return [
                build_error(
                    Code.MACRO_LIMIT(offset, name=text.removeprefix(RUNAWAY_PREFIX), limit=MAX_EXPANSION)
                )
            ]
        if text.startswith("\\"):
            return self.lex_command(text[1:], offset, font)
        return [build_error(Code.UNEXPECTED_TOKEN(offset, text=text))]

    def is_adjacent(self, pattern: str) -> bool:
        """Return whether the next token matches `pattern` and follows without white space."""
        return bool(re.fullmatch(pattern, self.peek_text())) and not self.tex_tokens[self.index].is_spaced

    def lex_letters(self, font: str, *, is_single: bool) -> list[Token]:
        start = self.index
        self.index += 1
        while not is_single and self.is_adjacent("[A-Za-z]"):
            self.index += 1
        run = "".join(self.texts[start : self.index])
        if font == "upright" and len(run) > 1 and run.strip("ijk"):
            words = [run]
        else:
            is_called = bool(self.match_ahead(r"[(\[{]|\\(left|\{|[bB]ig)", 1))
            words = spellings.split_letter_run(run, is_called=is_called)
        # x1 may be x₁ or a product, but the i1 of x_{i1} is two indices.
        may_take_digit = not (is_single or self.is_in_subscript) and len(words[-1]) == 1 and words[-1] != "E"
        if may_take_digit and self.is_adjacent("[0-9]"):
            return [
                build_error(Code.MISSING_BRACES(self.tex_tokens[start].offset, text=run + self.peek_text()))
            ]
        tokens = []
        for word in words:
            offset = self.tex_tokens[start].offset
            tokens.append(_build_word(word, offset) if len(word) > 1 else _build_letter(word, offset, font))
            start += len(word)
        return tokens

    def lex_number(self, font: str, *, is_single: bool) -> Token:
        offset = self.tex_tokens[self.index].offset
        match = self.match_ahead(NUMBER, 1 if is_single else 2 * MAX_NUMBER_LENGTH)
        written = match[0] if match else "."
        self.index += len(written.replace(r"\,", ","))
        digits = re.sub(r"[^\d.]", "", written)
        suffix = None if is_single else self.match_ahead(r"\{,\}\d|\.\d|e-\d")
        is_exponent = suffix and suffix[0][0] == "e"
        if is_exponent and any(token.is_spaced for token in self.tex_tokens[self.index : self.index + 3]):
            suffix = None
        if suffix or digits == "." or len(digits) > MAX_NUMBER_LENGTH:
            self.index += len(suffix[0]) if suffix else 0
            return build_error(Code.BAD_NUMBER(offset, text=written[:20] + (suffix[0] if suffix else "")))
        if digits == "1" and font in ("bold", "mathbb"):
            return Token(K.NAME, r"\mathbf{1}" if font == "bold" else r"\mathbb{I}", offset)
        if self.peek_text() == r"\%" and not is_single:
            self.index += 1
            digits += r"\%"
        return Token(K.NUMBER, digits, offset)

    def lex_script(self, sign: str, offset: int, font: str) -> list[Token]:
        if (digits := self.match_ahead(r"\d\d", 2)) and not self.tex_tokens[self.index + 1].is_spaced:
            return [build_error(Code.MISSING_BRACES(offset, text=sign + digits[0]))]
        start, outer, self.is_in_subscript = self.index, self.is_in_subscript, sign == "_"
        inner = self.lex_argument("" if font == "bold" else font)
        self.is_in_subscript = outer
        if sign == "_":
            inner = _mark_dot_subscripts(inner, has_bullet=r"\bullet" in self.texts[start : self.index])
        primes = []
        while sign == "^" and inner and inner[0].kind is K.PRIME:
            primes.append(inner.pop(0))
        if (
            sign == "^"
            and [token.text for token in inner[:1]] == ["*"]
            and len(inner) == 2
            and inner[1].text.islower()
        ):
            # The bootstrap's f^{*b} is numbered as f^{(b)} is.
            inner = [Token(K.OPEN, "(", offset), inner[1], Token(K.CLOSE, ")", offset)]
        if inner and all(
            token.kind in (K.SIGN, K.TIMES, K.STOP) or token.text == r"\perp" for token in inner
        ):
            inner = [Token(K.MARK, "".join(token.text for token in inner), offset)]
        script = Token(K.SUPERSCRIPT if sign == "^" else K.SUBSCRIPT, sign, offset)
        return [*primes, script, *_wrap_in_braces(inner, offset)] if inner else primes

    def lex_command(self, name: str, offset: int, font: str) -> list[Token]:
        name = self.variants.get(name) or WIDE_ACCENTS.get(name, name)
        if name in ("Sigma", "Pi") and self.match_ahead(r"_\{\w="):
            return [Token(K.OPERATOR, "sum" if name == "Sigma" else "prod", offset)]
        if name in GREEK or name in VARIANTS:
            return [_build_letter("\\" + name, offset, font)]
        if name in spellings.FONTS:
            self.skip_options()
            return self.lex_argument(spellings.FONTS[name])
        if name in ("frac", "dfrac", "tfrac", "cfrac", "nicefrac", "sfrac", "binom", "dbinom", "tbinom"):
            operands = [token for _ in "ab" for token in _wrap_in_braces(self.lex_argument(font), offset)]
            return [Token(K.FRACTION, "frac" if "frac" in name else "binom", offset), *operands]
        if name == "sqrt":
            degree = []
            if self.peek_text() == "[" and "]" in self.texts[self.index :]:
                self.index += 1
                degree = self.lex_nested(self.texts.index("]", self.index), font)
                self.index += 1
            operands = _wrap_in_braces(degree or [Token(K.NUMBER, "2", offset)], offset)
            return [Token(K.ROOT, name, offset), *operands, *_wrap_in_braces(self.lex_argument(font), offset)]
        if name in ACCENTS:
            return self.lex_accent(name, offset, font)
        if spellings.SIZE_COMMAND.fullmatch(name):
            return self.lex_delimiter(name, offset)
        if spellings.TEXT_COMMAND.fullmatch(name):
            return self.lex_text(offset, is_bold=name == "textbf")
        if name in ("hspace", "kern") or spellings.IGNORED_WITH_ARGUMENT.fullmatch(name):
            self.skip_argument()
            return [Token(K.SPACE, "", offset)] * (name == "hspace")
        if name in ("underset", "overset", "stackrel"):
            return self.lex_stack(name, offset, font)
        if name in ("xrightarrow", "xleftarrow"):
            self.skip_argument()
            return [Token(K.RELATION, "\\" + name + "{}", offset)]
        if decoration := spellings.DECORATIONS.fullmatch(name):
            return self.lex_decoration(decoration, offset, font)
        if name in ("intertext", "shortintertext"):
            self.skip_argument()
            return [Token(K.ROW, "", offset)]
        if name == "substack":
            return [
                t._replace(kind=K.COMMA, text=",") if t.kind is K.ROW else t for t in self.lex_argument(font)
            ]
        if name in ("begin", "end"):
            return self.lex_environment(name, offset)
        if name in spellings.OPERATOR_COMMANDS:
            return [Token(K.OPERATOR, spellings.OPERATOR_COMMANDS[name], offset)]
        if name in spellings.NAME_COMMANDS:
            return [Token(K.NAME, spellings.NAME_COMMANDS[name], offset)]
        return [] if spellings.IGNORED_COMMAND.fullmatch(name) else [Token(K.UNKNOWN, "\\" + name, offset)]

    def lex_text(self, offset: int, *, is_bold: bool) -> list[Token]:
        r"""Return the tokens of \text{…}. Maths between dollars in it is lexed as maths."""
        start = self.index
        text = self.skip_argument()
        if text.strip() in spellings.OPERATORS or text.strip() in spellings.ABBREVIATIONS:
            return [_build_word(text.strip(), offset)]
        if re.fullmatch(r"[A-Za-z]" + r"|\\[a-z]+" * is_bold, text):
            return [_build_letter(text, offset, "bold" if is_bold else "upright")]
        if re.fullmatch(r"\d+(\.\d+)?", text):
            return [
                Token(K.NAME, r"\mathbf{1}", offset)
                if is_bold and text == "1"
                else Token(K.NUMBER, text, offset)
            ]
        dollars = [
            index for index in range(start, min(self.index, len(self.texts))) if self.texts[index] == "$"
        ]
        tokens = []
        for position, part in enumerate(text.split("$") if len(dollars) % 2 == 0 else [text]):
            if position % 2:
                tokens += lex_formula(self.tex_tokens[dollars[position - 1] + 1 : dollars[position]]).tokens
            elif part:
                tokens.append(Token(K.TEXT if part.strip() else K.SPACE, part, offset))
        return tokens

    def lex_stack(self, name: str, offset: int, font: str) -> list[Token]:
        """What is set over or under something is a remark, unless it is a bound or an accent."""
        start = self.index
        note = self.lex_argument(font)
        note_text = re.sub(r"\\(text\w*|mathrm|rm)|[{}. ]", "", "".join(self.texts[start : self.index]))
        main = self.lex_argument(font)
        kinds = {token.kind for token in filter_top_level(main)} - {K.CLOSE, K.SUBSCRIPT, K.SUPERSCRIPT}
        script = Token(K.SUBSCRIPT if name == "underset" else K.SUPERSCRIPT, "", offset)
        if kinds == {K.RELATION} and (
            relation := spellings.ANNOTATED_RELATIONS.get((main[0].text, note_text))
        ):
            return [main[0]._replace(text=relation)]
        is_accent = kinds == {K.NAME} and len(note) == 1 and note[0].kind not in (K.NAME, K.NUMBER, K.TEXT)
        if is_accent and (name, note_text) == ("underset", r"\sim"):
            return [_build_letter(main[0].text, offset, "bold"), *main[1:]]
        if is_accent:
            return [Token(K.UNKNOWN, rf"\{name}{{{note_text}}}", offset), *_wrap_in_braces(main, offset)]
        return [*main, script, *_wrap_in_braces(note, offset)] if kinds == {K.OPERATOR} else main

    def lex_accent(self, accent: str, offset: int, font: str) -> list[Token]:
        first, *rest = self.lex_argument(font) or [build_error(Code.MISSING_OPERAND(offset))]
        if first.kind is K.TEXT and first.text.isalpha():
            first = _build_word(first.text, offset)
        allowed = {K.SUBSCRIPT, K.CLOSE, K.PRIME, *([] if accent == "bar" else [K.SUPERSCRIPT])}
        is_call = accent == "bar" and any(token.text == ")" for token in filter_top_level(rest))
        if (
            first.kind is not K.NAME
            or is_call
            or not {token.kind for token in filter_top_level(rest)} <= allowed
        ):
            return [Token(K.UNKNOWN, "\\" + accent, offset), *_wrap_in_braces([first, *rest], offset)]
        return [Token(K.NAME, rf"\{accent}{{{first.text}}}", offset), *rest]

    def lex_delimiter(self, size: str, offset: int) -> list[Token]:
        partner = self.partners.get(self.index - 1)
        other = "".join(self.texts[partner + 1 : partner + 3]) if partner is not None else ""
        kind, text = spellings.SYMBOLS.get(self.peek_text(), (None, ""))
        side = K.OPEN if size.endswith(("left", "l")) else K.CLOSE if size.endswith(("right", "r")) else K.BAR
        if text == ".":
            self.index += 1
            return [Token(K.OPEN, ".", offset)] * (side is K.OPEN and other in ("|_", r"\vert_"))
        if (
            text == r"\{"
            and other.startswith(".")
            and self.peek_text(-2) == "="
            and self.peek_text(1) == r"\begin"
        ):
            self.index += 1  # The brace of a definition by cases.
        if kind is not K.BAR:
            return []
        self.index += 1
        if other.startswith(".") and self.peek_text() == "_":
            return [Token(K.CLOSE, "|.", offset)]
        return [Token(K.MID if size == "middle" or other.startswith(".") else side, text, offset)]

    def lex_decoration(self, command: re.Match[str], offset: int, font: str) -> list[Token]:
        name = command[0]
        label = self.lex_argument() if command["with_argument"] else []
        inner = self.lex_argument(font)
        if (
            name.endswith(("brace", "bracket"))
            and self.peek_text() == ("_" if name.startswith("under") else "^")
        ) or (name.endswith("cancel") and self.match_ahead(r"\^(0|\{0\})")):
            self.index += 1
            label = self.lex_argument()
        outer = [token.kind for token in filter_top_level(inner)]
        if label and K.RELATION not in outer:
            if label[0].kind is K.RELATION:
                self.annotations.append([*inner, *label])
            elif name == "cancelto" or [token.text for token in label] == ["0"]:
                self.annotations.append([*inner, Token(K.RELATION, "=", offset), *label])
        is_grouped = (K.SIGN in outer[1:] or self.peek_text() == "^") and outer[:1] != [K.SIGN]
        return _wrap_in_braces(inner, offset) if is_grouped and K.RELATION not in outer else inner

    def lex_environment(self, command: str, offset: int) -> list[Token]:
        end = self.partners.get(self.index - 1)
        before = "".join(self.texts[max(self.index - 4, 0) : self.index - 1])
        name = self.skip_argument().strip("* ")
        if command == "end":
            return [Token(K.ROW, name, offset)]
        self.skip_options()
        if name in ("array", "alignat", "alignedat", "IEEEeqnarray"):
            self.skip_argument()
        is_fenced = bool(re.search(r"([(\[|]|[vV]ert|=(\\left)?\\(\{|lbrace))$", before))
        is_alignment = name in spellings.LAYOUT_ENVIRONMENTS and not is_fenced
        if (
            end is None
            or name in DISPLAY_ENVIRONMENTS
            or (is_alignment and (name != "matrix" or "=" in self.texts[self.index : end]))
        ):
            return [Token(K.ROW, name, offset)]
        content = self.lex_nested(end, "")
        self.index = end + 1
        self.skip_argument()
        if before.endswith((r"\{", r"\lbrace")) and self.match_ahead(r"\\right\.", 2):
            name = "cases"
        return [Token(K.GRID, name, offset, tuple(content))]


def disambiguate_bars(tokens: Sequence[Token]) -> list[Token]:
    """Return `tokens` with each plain bar as an opener, a closer or a conditioning bar."""
    result = list(tokens)
    levels: list[list[int]] = [[]]
    for index, token in enumerate(tokens):
        if token.kind is K.OPEN:
            levels.append([])
        elif token.kind is K.CLOSE and len(levels) > 1:
            _pair_bars(result, levels.pop())
        elif token.kind is K.BAR:
            levels[-1].append(index)
    for bars in levels:
        _pair_bars(result, bars)
    return result


def _pair_bars(tokens: list[Token], bars: list[int]) -> None:
    opened: list[str] = []
    for position, index in enumerate(bars):
        text = tokens[index].text
        follows_operand = index > 0 and tokens[index - 1].kind in spellings.OPERAND_ENDS
        if follows_operand and opened[-1:] == [text]:
            kind = K.CLOSE
            opened.pop()
        elif (
            follows_operand
            and not opened
            and sum(tokens[other].text == text for other in bars[position:]) % 2
        ):
            kind = K.MID
        else:
            kind = K.OPEN
            opened.append(text)
        tokens[index] = tokens[index]._replace(kind=kind)
