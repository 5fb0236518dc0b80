"""The search budget. It counts certificate rows, not time, so verdicts are machine-independent."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from derivations.logic.search.errors import BudgetExhaustedError, NotProvedError


@dataclass
class SearchBudget:
    """The remaining row count, and the current nesting depths of subsearches and case splits."""

    remaining_rows: int
    depth: int = 0
    split_depth: int = 0

    def consume_rows(self, rows: int) -> None:
        self.remaining_rows -= rows
        if self.remaining_rows < 0:
            raise BudgetExhaustedError(f"the row budget is exhausted (exceeded by {-self.remaining_rows})")

    @contextmanager
    def limit_rows(self, rows: int) -> Iterator[None]:
        """Limit the block to `rows` rows. Exceeding that fails only the block, with `NotProvedError`."""
        reserve = max(self.remaining_rows - rows, 0)
        self.remaining_rows -= reserve
        try:
            yield
        except BudgetExhaustedError:
            if not reserve:
                raise
            raise NotProvedError(f"a subsearch exhausted its row budget of {rows}") from None
        finally:
            self.remaining_rows += reserve

    @contextmanager
    def override_depth(self, depth: int) -> Iterator[None]:
        previous, self.depth = self.depth, depth
        try:
            yield
        finally:
            self.depth = previous

    @contextmanager
    def enter_split(self) -> Iterator[None]:
        self.split_depth += 1
        try:
            yield
        finally:
            self.split_depth -= 1
