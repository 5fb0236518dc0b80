r"""Macro expansion as TeX does it: grouping, delimited parameters, \let, conditionals and \input."""

import re
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from derivations.notes.extract.tex_tokens import (
    TexToken,
    join_tokens,
    pop_group,
    pop_name,
    pop_optional,
    split_tex,
)

MAX_EXPANSION = 2_000
"""Tokens that one use of a macro may produce."""
MAX_TOTAL_EXPANSION = 1_000_000
RUNAWAY_PREFIX = "\0runaway"
"""Starts the token that replaces a macro past those limits. The macro's name follows."""

COMMAND_DEFINERS = (r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand")
DEFINERS = (
    *COMMAND_DEFINERS,
    *(r"\def", r"\gdef", r"\edef", r"\let", r"\newif", r"\newenvironment", r"\renewenvironment"),
    *(r"\DeclareMathOperator", r"\DeclarePairedDelimiter", r"\NewDocumentCommand"),
)
INCLUDERS = (r"\input", r"\include", r"\subfile", r"\usepackage", r"\RequirePackage")
CONDITIONAL = re.compile(r"\\if(x|num|dim|defined|case|csname|mmode|odd|true|false)?")

type Includer = Callable[[str, TexToken], Iterable[TexToken]]


class Macro(NamedTuple):
    """`delimiters[0]` precedes the first parameter and `delimiters[k]` ends the k-th."""

    body: Sequence[TexToken]
    delimiters: Sequence[Sequence[str]] = ((),)
    default: Sequence[TexToken] | None = None


class MacroExpander:
    """Expands the token streams of one document in order. Without `is_scoped` each definition is global."""

    def __init__(self) -> None:
        self.macros: ChainMap[str, Macro] = ChainMap()
        self.flags = {r"\iftrue": True, r"\iffalse": False}
        self.total_count = 0

    def expand_tokens(
        self, tokens: Iterable[TexToken], *, is_scoped: bool = False, include: Includer | None = None
    ) -> Iterator[TexToken]:
        """Yield `tokens` with each macro replaced. A macro's output has the offset of its use."""
        stack = list(tokens)[::-1]
        counts: dict[int, int] = {}
        branches: list[bool] = []
        while stack:
            token = stack.pop()
            name = token.text
            if len(name) == 1 and name not in "{}":
                yield token
                continue
            arguments = []
            if name in (r"\begin", r"\end") and stack:
                arguments = pop_group(stack)
                name += join_tokens(arguments).strip()
            if is_scoped and token.text in ("{", r"\begin", r"\begingroup"):
                self.macros = self.macros.new_child()
            if token.is_expandable and name in self.macros:
                count = counts.get(token.offset, 0)
                if count > MAX_EXPANSION or self.total_count > MAX_TOTAL_EXPANSION:
                    yield TexToken(RUNAWAY_PREFIX + name, token.offset)
                else:
                    output = _apply_macro(self.macros[name], token, stack)
                    counts[token.offset] = count + len(output) + 1
                    self.total_count += len(output) + 1
                    stack += reversed(output)
            elif name in DEFINERS:
                self._define_macro(name, stack)
            elif include and name in INCLUDERS:
                pop_optional(stack)
                stack += reversed(list(include(pop_name(stack), token)))
            elif not self._follow_conditional(name, stack, branches):
                yield token
                if arguments:
                    yield from (token._replace(text="{"), *arguments, token._replace(text="}"))
            if is_scoped and token.text in ("}", r"\end", r"\endgroup") and len(self.macros.maps) > 1:
                self.macros = self.macros.parents

    def _follow_conditional(self, name: str, stack: list[TexToken], branches: list[bool]) -> bool:
        """Handle `name` if it belongs to a conditional. Both branches of an undecidable one are kept."""
        if name in self.flags or CONDITIONAL.fullmatch(name):
            if self.flags.get(name, True) or self._skip_branch(stack) == r"\else":
                branches.append(self.flags.get(name, False))
        elif name in (r"\else", r"\fi") and branches:
            if name == r"\fi" or (branches[-1] and self._skip_branch(stack)):
                branches.pop()
        elif (setter := re.fullmatch(r"\\(\w+)(true|false)", name)) and rf"\if{setter[1]}" in self.flags:
            self.flags[rf"\if{setter[1]}"] = setter[2] == "true"
        else:
            return False
        return True

    def _skip_branch(self, stack: list[TexToken]) -> str:
        r"""Remove tokens through the matching \else or \fi, and return which it was."""
        depth = 0
        while stack:
            name = stack.pop().text
            if not depth and name in (r"\else", r"\fi"):
                return name
            depth += (name in self.flags or bool(CONDITIONAL.fullmatch(name))) - (name == r"\fi")
        return r"\fi"

    def _define_macro(self, definer: str, stack: list[TexToken]) -> None:
        name = pop_name(stack)
        if definer == r"\newif":
            self.flags[name] = False
        elif definer.endswith("environment"):
            self.macros[r"\begin" + name] = _pop_command(stack)
            self.macros[r"\end" + name] = Macro(pop_group(stack))
        else:
            macro = self._pop_definition(definer, stack)
            if name.startswith("\\") and not (definer == r"\providecommand" and name in self.macros):
                self.macros.maps[-1 if definer == r"\gdef" else 0][name] = macro

    def _pop_definition(self, definer: str, stack: list[TexToken]) -> Macro:
        if definer in COMMAND_DEFINERS:
            return _pop_command(stack)
        if definer == r"\DeclareMathOperator":
            return Macro([*split_tex(r"\operatorname{"), *pop_group(stack), *split_tex("}")])
        if definer == r"\DeclarePairedDelimiter":
            return Macro([*pop_group(stack), *split_tex("#1"), *pop_group(stack)], ((), ()))
        if definer == r"\NewDocumentCommand":
            signature = re.findall(r"O\{([^{}]*)\}|(m|o)", pop_name(stack))
            default = list(split_tex(signature[0][0])) if signature and signature[0][1] != "m" else None
            return Macro(pop_group(stack), ((),) * (len(signature) + 1), default)
        if definer == r"\let":
            target = pop_group(stack)
            target = pop_group(stack) if join_tokens(target).strip() == "=" else target
            primitive = Macro([token._replace(is_expandable=False) for token in target])
            return self.macros.get(join_tokens(target).strip(), primitive)
        delimiters: list[list[str]] = [[]]
        while stack and stack[-1].text != "{":
            if (text := stack.pop().text) == "#":
                pop_group(stack)
                delimiters.append([])
            else:
                delimiters[-1].append(text)
        return Macro(pop_group(stack), delimiters)


def _pop_command(stack: list[TexToken]) -> Macro:
    count = join_tokens(pop_optional(stack) or []).strip()
    default = pop_optional(stack)
    return Macro(pop_group(stack), ((),) * (1 + (int(count) if count in tuple("123456789") else 0)), default)


def _pop_until(stack: list[TexToken], delimiter: Sequence[str]) -> list[TexToken]:
    tokens: list[TexToken] = []
    depth = 0
    while stack and (depth or [token.text for token in stack[: -len(delimiter) - 1 : -1]] != list(delimiter)):
        tokens.append(stack.pop())
        depth += (tokens[-1].text == "{") - (tokens[-1].text == "}")
    del stack[-len(delimiter) :]
    return tokens


def _apply_macro(macro: Macro, use: TexToken, stack: list[TexToken]) -> list[TexToken]:
    """Remove the arguments of `macro` from `stack`, and return its body with them substituted."""
    prefix, *delimiters = macro.delimiters
    for text in prefix or (["*"] if delimiters else []):
        if stack and stack[-1].text == text:
            stack.pop()
    arguments: list[Sequence[TexToken]] = []
    if macro.default is not None:
        optional = pop_optional(stack)
        default = [token._replace(offset=use.offset) for token in macro.default]
        arguments.append(default if optional is None else optional)
    arguments += [_pop_until(stack, end) if end else pop_group(stack) for end in delimiters[len(arguments) :]]
    by_number = {str(number): argument for number, argument in enumerate(arguments, 1)}
    output: list[TexToken] = []
    body = iter(macro.body)
    for token in body:
        if len(output) > MAX_TOTAL_EXPANSION // 10:
            return [TexToken(RUNAWAY_PREFIX + use.text, use.offset)]
        if token.text == "#":
            output += by_number.get(next(body, token).text, [TexToken("#", use.offset)])
        else:
            output.append(token._replace(offset=use.offset, is_spaced=token.is_spaced or not output))
    return output
