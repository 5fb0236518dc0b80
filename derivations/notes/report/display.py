"""The result that the Python interface returns."""

from derivations.notes.results import RunResult


class Report(RunResult):
    """The documents of one run. It prints as the terminal report, and displays in a notebook as the page."""

    def __repr__(self) -> str:
        from derivations.notes.report.terminal import format_text

        return format_text(self)

    def _repr_html_(self) -> str:
        from derivations.notes.report.page import format_fragment

        return format_fragment(self)
