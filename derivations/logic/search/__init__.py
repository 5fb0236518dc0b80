"""Untrusted proof search. The kernel checks every certificate, so a bug here cannot affect soundness."""

from collections.abc import Callable, Iterable

from derivations.logic import kernel
from derivations.logic.kernel import Theorem
from derivations.logic.kernel.theorem import check_theorem
from derivations.logic.search.budget import SearchBudget
from derivations.logic.search.errors import RECOVERABLE_ERRORS, BudgetExhaustedError, NotProvedError
from derivations.logic.search.prover import Prover
from derivations.logic.terms import Statement, conditions

__all__ = ["DEFAULT_ROW_BUDGET", "NotProvedError", "prove", "run_search"]

DEFAULT_ROW_BUDGET = 2000
"""The default limit on certificate rows (multiples of known facts) for one search."""


def prove(
    goal: Statement,
    hypotheses: Iterable[Statement] = (),
    definitions: Iterable[Statement] = (),
    row_budget: int = DEFAULT_ROW_BUDGET,
) -> Theorem:
    """Prove `goal` from `hypotheses`, assuming the side conditions of all the statements passed.

    Args:
        goal: The statement to prove.
        hypotheses: The statements that may be assumed.
        definitions: Further hypotheses, of the form "for all ...: name = body", which are unfolded first.
        effort: The maximum number of certificate rows to generate.

    Returns:
        A theorem whose assumptions are the hypotheses, definitions and conditions that it needed.

    Raises:
        NotProvedError: If no proof is found.
    """
    given, defined = list(hypotheses), list(definitions)
    side_conditions = [condition for claim in (*defined, *given, goal) for condition in conditions(claim)]
    facts = [kernel.assume(claim) for claim in dict.fromkeys([*given, *side_conditions])]
    prover = Prover(facts, list(map(kernel.assume, defined)), budget=SearchBudget(row_budget), may_cite=True)
    return run_search(lambda: check_theorem(prover.prove(goal), goal, [*defined, *given, *side_conditions]))


def run_search[T](search: Callable[[], T]) -> T:
    """Return `search()`, converting every kind of search failure to `NotProvedError`."""
    try:
        return search()
    except NotProvedError:
        raise
    except RECOVERABLE_ERRORS as error:
        raise NotProvedError(str(error)) from None
    except (BudgetExhaustedError, RecursionError) as error:
        raise NotProvedError(f"the search was stopped: {error}") from None
