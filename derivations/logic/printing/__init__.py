"""The LaTeX and Unicode printers. Importing this package registers them for `repr` and notebook display."""

from derivations.logic.printing.latex_printer import format_latex, split_latex
from derivations.logic.printing.unicode_printer import format_unicode, format_unicode_name
from derivations.logic.terms import Node

__all__ = ["format_latex", "format_unicode", "format_unicode_name", "split_latex"]

Node.formatters.update(unicode=format_unicode, latex=format_latex)
