"""The tokens of the formula grammar, and the LaTeX spellings of each."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from derivations.notes.diagnostics import Diagnostic


class TokenKind(Enum):
    NAME = auto()
    NUMBER = auto()
    OPERATOR = auto()
    """A named operator such as Var, log or a sum sign."""
    MARK = auto()
    """A symbol that is no operand by itself: dots, infinity, a transpose sign."""
    UNKNOWN = auto()
    TEXT = auto()
    FRACTION = auto()
    ROOT = auto()
    GRID = auto()
    SUBSCRIPT = auto()
    SUPERSCRIPT = auto()
    PRIME = auto()
    FACTORIAL = auto()
    SIGN = auto()
    TIMES = auto()
    """Any operator between factors: a product sign, a slash, or one that is not interpreted."""
    RELATION = auto()
    CONNECTIVE = auto()
    ARROW = auto()
    COMMA = auto()
    STOP = auto()
    COLON = auto()
    MID = auto()
    BAR = auto()
    """A bar that is not yet known to open, close or condition."""
    OPEN = auto()
    CLOSE = auto()
    ALIGN = auto()
    SPACE = auto()
    ROW = auto()
    ERROR = auto()


class Token(NamedTuple):
    """`content` holds the tokens inside a GRID, and `error` the cause of an ERROR."""

    kind: TokenKind
    text: str
    offset: int
    content: tuple[Token, ...] = ()
    error: Diagnostic | None = None


K = TokenKind
LAYOUT = (K.ALIGN, K.SPACE)
OPERAND_ENDS = (K.NAME, K.NUMBER, K.PRIME, K.MARK, K.ERROR, K.CLOSE, K.UNKNOWN, K.GRID, K.FACTORIAL, K.TEXT)
DOTS, INFINITY, TRANSPOSE, DOT_LABEL = r"\dots", r"\infty", r"\top", r"\cdot "


def _invert_table(table: dict[tuple[TokenKind, str], str]) -> dict[str, tuple[TokenKind, str]]:
    """Map each spelling to its kind and canonical text. An empty text stands for the spelling itself."""
    return {word: (kind, text or word) for (kind, text), words in table.items() for word in words.split()}


SYMBOLS = _invert_table(
    {
        (K.RELATION, "="): r"= \equiv",
        (K.RELATION, ":="): r"\coloneqq \coloneq \triangleq \doteq",
        (K.RELATION, "=:"): r"\eqqcolon",
        (K.RELATION, "<="): r"\le \leq \leqslant \leqq \ngtr",
        (K.RELATION, ">="): r"\ge \geq \geqslant \geqq \nless",
        (K.RELATION, "<"): r"< \lt \ngeq",
        (K.RELATION, ">"): r"> \gt \nleq",
        (K.RELATION, "!="): r"\ne \neq",
        (K.RELATION, r"\approx"): r"\approx \simeq \thickapprox \cong",
        (K.RELATION, r"\to"): r"\to \rightarrow \longrightarrow \downarrow",
        (K.RELATION, r"\perp"): r"\perp \indep \Perp",
        (
            K.RELATION,
            "",
        ): r"\in \notin \sim \propto \ll \gg \subset \subseteq \supset \supseteq \leftarrow \gets "
        r"\succeq \preceq \succ \prec \mapsto \lesssim \gtrsim \asymp \nsim \nmid",
        (K.ARROW, r"\implies"): r"\Rightarrow \implies \Longrightarrow",
        (K.ARROW, r"\iff"): r"\iff \Leftrightarrow \Longleftrightarrow \leftrightarrow",
        (K.ARROW, r"\impliedby"): r"\Leftarrow \impliedby \Longleftarrow",
        (K.TEXT, " therefore "): r"\therefore \Downarrow",
        (K.TEXT, " since "): r"\because",
        (K.TEXT, " for all "): r"\forall",
        (K.CONNECTIVE, r"\cap"): r"\cap \land \wedge",
        (K.CONNECTIVE, r"\cup"): r"\cup \lor \vee",
        (K.SIGN, ""): r"+ - \pm \mp",
        (K.TIMES, "*"): r"* \ast \star",
        (K.TIMES, r"\cdot"): r"\cdot \bullet \cdotp",
        (K.TIMES, "/"): r"/ \div",
        (K.TIMES, ""): r"\times \otimes \odot \oplus \circ \setminus \bmod \mod",
        (K.COMMA, ""): ", ;",
        (K.STOP, ""): ".",
        (K.COLON, ":"): r": \colon",
        (K.PRIME, "'"): r"' \prime",
        (K.FACTORIAL, ""): "!",
        (K.MARK, TRANSPOSE): r"\top \intercal \T \transpose",
        (K.MARK, DOTS): r"\dots \ldots \cdots \dotsb \dotsc \vdots \ddots",
        (K.MARK, ""): r"\infty \dagger",
        (K.NAME, ""): r"\partial",
        (K.OPERATOR, "log"): r"\log \ln",
        (K.OPERATOR, "sqrt"): r"\surd",
        (K.OPEN, "("): r"( \lparen",
        (K.CLOSE, ")"): r") \rparen",
        (K.OPEN, "["): r"[ \lbrack \[",
        (K.CLOSE, "]"): r"] \rbrack \]",
        (K.OPEN, r"\{"): r"\{ \lbrace",
        (K.CLOSE, r"\}"): r"\} \rbrace",
        (K.OPEN, ""): r"\langle \lfloor \lceil",
        (K.CLOSE, ""): r"\rangle \rfloor \rceil",
        (K.OPEN, "|"): r"\lvert",
        (K.CLOSE, "|"): r"\rvert",
        (K.OPEN, r"\|"): r"\lVert",
        (K.CLOSE, r"\|"): r"\rVert",
        (K.BAR, "|"): r"| \vert",
        (K.BAR, r"\|"): r"\| \Vert \parallel",
        (K.MID, "|"): r"\mid",
        (K.ALIGN, ""): "&",
        (K.ROW, ""): r"\\ \cr \newline",
        (K.SPACE, ""): r"\quad \qquad \hfill",
    }
)
SYMBOL_PAIRS = _invert_table(
    {
        (K.RELATION, ":="): r":= \colon=",
        (K.RELATION, ""): "=: <= >=",
        (K.RELATION, "!="): r"\not=",
        (K.RELATION, r"\notin"): r"\not\in",
        (K.RELATION, r"\nsim"): r"\not\sim \not\perp \not\equiv \not\approx \not\to",
        (K.ARROW, r"\implies"): "=>",
        (K.BAR, r"\|"): r"|| \vert\vert \lvert\lvert \rvert\rvert",
    }
)
ANNOTATED_RELATIONS = {
    **{("=", note): ":=" for note in ("def", r"\Delta", r"\triangle")},
    **{("=", note): r"\overset{d}{=}" for note in ("d", "D", r"\mathcalD")},
    **{("=", note): r"\overset{!}{=}" for note in ("!", "set")},
    **{(r"\sim", note): r"\overset{iid}{\sim}" for note in ("iid", "IID")},
    **{(r"\sim", note): r"\overset{ind}{\sim}" for note in ("ind", "indep")},
    (r"\sim", "approx"): r"\approx",
}
CLOSERS = {"(": ")", "[": "]", r"\{": r"\}", "{": "}", "|": "|", r"\|": r"\|", ".": "|."}
CLOSERS |= {rf"\l{name}": rf"\r{name}" for name in ("angle", "floor", "ceil")}

OPERATORS = {
    word: operator
    for operator, words in {
        "E": "E",
        "Var": "Var var VAR V",
        "Cov": "Cov cov COV",
        "Corr": "Corr corr Cor cor",
        "sd": "sd SD",
        "Bias": "Bias bias",
        "Pr": "Pr P Prob",
        "tr": "tr Tr trace Trace",
        "log": "log ln",
    }.items()
    for word in words.split()
}
OPERATORS |= {word: word for word in re.findall(r"\w+", "exp max min arg argmin argmax det sup inf diag rank "
                                                "sign sgn logit sin cos tan tanh median plim "
                                                "abs sqrt")}  # fmt: skip
OPERATOR_COMMANDS = {name: name for name in ("sum", "prod", "int", "lim", "nabla")}
OPERATOR_COMMANDS |= {word: operator for word, operator in OPERATORS.items() if word != "V"}
"""These include the usual meaning of macros such as `\\E` and `\\Var`, for notes that do not define them."""
NAME_COMMANDS = {"R": r"\mathbb{R}", "Real": r"\mathbb{R}", "eps": r"\epsilon", "MSE": r"\mathrm{MSE}"}
ABBREVIATIONS = ("RSS", "TSS", "ESS", "MSE", "SSE", "SSR", "SST", "EPE", "MSPE", "RMSE", "GCV", "Err", "KL")
CALLED_ABBREVIATIONS = ("SE", "se", "med", "CV", "Bin", "Exp")
"""These would be products of letters, but for a bracket after them."""
_KEYWORDS = [*"Var VAR Cov COV Corr Bias Prob log exp max min".split(), "var", "cov", *ABBREVIATIONS[:-1]]  # noqa: SIM905
_KEYWORD_OR_LETTER = re.compile("|".join(sorted(_KEYWORDS, key=len, reverse=True)) + "|.")

FONTS = {
    **dict.fromkeys(("mathrm", "operatorname", "mathsf", "mathtt", "mathup", "mathit"), "upright"),
    **dict.fromkeys(("mathbf", "boldsymbol", "bm", "pmb", "symbf", "bold"), "bold"),
    **dict.fromkeys(("mathbb", "mathds", "mathbbm", "Bbb"), "mathbb"),
    **dict.fromkeys(("mathcal", "mathscr"), "mathcal"),
    "mathfrak": "mathfrak",
}
FONT_SWITCHES = {r"\rm": "upright", r"\sf": "upright", r"\bf": "bold", r"\cal": "mathcal", r"\it": ""}
TEXT_COMMAND = re.compile(r"text(rm|it|bf|sf|tt|sc|normal|up)?|[mh]box|emph")
SIZE_COMMAND = re.compile(r"m?left|m?right|middle|[bB]igg?[lrm]?")
THIN_SPACES = (r"\,", r"\;", r"\:", "~")
IGNORED_COMMAND = re.compile(
    r"[!>]|(en|thin|neg\w+)?space|(display|text|script|scriptscript)style|(no)?limits|nonumber|notag|qed(here)?"
    r"|(black)?square|Box|checkmark|allowbreak|hline|small|tiny|(normal|script|footnote)size|(?i:large|huge)"
    r"|(math)?strut|displaybreak|relax|xspace|par"
)
IGNORED_WITH_ARGUMENT = re.compile(r"label|tag|color|vspace|[hv]?phantom|require|(eq)?ref|footnote")
DECORATIONS = re.compile(
    r"(under|over)(brace|bracket)|[bx]?cancel|boxed|math(op|rel|bin|ord|clap)|smash|lefteqn|ensuremath"
    r"|shove(left|right)|underline|(?P<with_argument>textcolor|cancelto)"
)
"""Commands that mean their last argument."""
LAYOUT_ENVIRONMENTS = ("alignedat", "multlined", "array", "subequations", "matrix")


def split_letter_run(run: str, *, is_called: bool) -> list[str]:
    """Split letters typed without a gap into words and single letters: nVar is n Var, and abc is a b c."""
    if (run in OPERATORS and (is_called or len(run) > 2 or run == "ln")) or (
        is_called and run in CALLED_ABBREVIATIONS
    ):
        return [run]
    if run.lower() in ("and", "or", "for", "so", "qed", "iid") and run != "SO":
        return [run]
    words: list[str] = _KEYWORD_OR_LETTER.findall(run)
    is_word = (
        len(run) > 3 and run[1:].islower() and re.search("[aeiou]", run[1:]) and sorted(run) != list(run)
    )
    return [run] if is_word and len(words[-1]) == 1 else words


def filter_top_level(tokens: Iterable[Token]) -> list[Token]:
    """Return the tokens outside brackets, with the closer of each outermost bracket."""
    result, depth = [], 0
    for token in tokens:
        depth += (token.kind is K.OPEN) - (token.kind is K.CLOSE)
        if not depth:
            result.append(token)
    return result
