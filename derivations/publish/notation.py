"""The book's notation: a display printer, which omits ranges that are stated in words, and its glossary."""

from derivations.logic import terms as t
from derivations.logic.printing.latex_printer import FUNCTION_COMMANDS, RELATION_COMMANDS, LatexPrinter
from derivations.publish.markup import render_link, tag

GLOSSARY = {
    r"\mathbb{E}": ("E", "notation-operators"),
    r"\operatorname{Var}": ("Var", "notation-operators"),
    r"\operatorname{Cov}": ("Cov", "notation-operators"),
    r"\Pr": ("Pr", "notation-operators"),
    r"\mathbb{I}": ("indicator", "notation-operators"),
    r"\overset{d}": ("equal in distribution", "notation-operators"),
    r"\top": ("transpose", "notation-operators"),
    r"\operatorname{tr}": ("tr", "notation-operators"),
    r"\mathrm{I}_": ("I<sub>n</sub>", "notation-operators"),
    r"\mathbf{1}_": ("1<sub>n</sub>", "notation-operators"),
    r"\pm": ("±1", "notation-coin"),
}
"""Maps a LaTeX fragment to its label and to the anchor of its definition in `docs/notation.md`."""
MIRRORED_OPS = {"!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


class BookPrinter(LatexPrinter):
    def format_term(self, term: t.Term) -> str:
        match term:
            case t.Table(t.Mul((t.Indicator(t.Relation(left, "=", right)), entry)), (row, column)) if (
                {left, right} == {row, column} and row.values is column.values and row not in entry.free
            ):
                return self.format_call(r"\operatorname{diag}", self.format_term(entry))
        return super().format_term(term)

    def format_operator(self, term: t.IndexedOperator) -> str:
        """Return the operator of `term`, with its bound variable first in the condition, as in j ≠ k."""
        match term.where:
            case t.Relation(left, op, right) if op in MIRRORED_OPS and term.var in (left, right):
                sign, other = (op, right) if left is term.var else (MIRRORED_OPS[op], left)
                condition = (
                    f"{self.format_term(term.var)} {RELATION_COMMANDS[sign]} {self.format_term(other)}"
                )
                return self.add_subscript(FUNCTION_COMMANDS[type(term)], condition)
        return super().format_operator(term)

    def format_words(self, words: str, *, last: bool = False) -> str:
        spelled = super().format_words(words, last=last)
        spaced = {
            "as": self.format_qualifier(words),
            "and": rf"\;{spelled}\;",
            "on": rf"{spelled}\allowbreak ",
        }
        return spaced.get(words, spelled)


BOOK_PRINTER = BookPrinter()


def render_notation_links(html: str) -> str:
    """Return links to the definitions of the symbols in `html`, whose MathML holds their LaTeX source."""
    links = [render_link(anchor, label) for latex, (label, anchor) in GLOSSARY.items() if latex in html]
    return tag.p("Notation: ", ", ".join(links), class_="notation", data_search_exclude="") if links else ""
