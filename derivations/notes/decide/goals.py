"""Whether an answer reaches a goal by work: through a chain, or through rows that follow one another."""

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import NamedTuple

from derivations.logic import terms as t
from derivations.logic.terms import Relation, Term
from derivations.notes.diagnostics import Code, Diagnostic
from derivations.notes.results import GoalStatus, Verdict
from derivations.notes.symbols import compute_outline, get_variables

MIRRORED: dict[t.RelationOp, t.RelationOp] = {
    "=": "=",
    "<": ">",
    "<=": ">=",
    ">": "<",
    ">=": "<=",
    "!=": "!=",
}
STATUSES: tuple[tuple[tuple[Verdict, ...], GoalStatus, Code], ...] = (
    (("proved",), "reached", Code.GOAL_REACHED),
    (("proved", "conditional", "tested", "unread"), "unconfirmed", Code.GOAL_UNCONFIRMED),
    (("proved", "conditional", "tested", "unread", "needs", "refuted"), "not reached", Code.GOAL_WRONG_LINK),
)


class Link(NamedTuple):
    """A step with its definitions unfolded. `previous` is the row that it follows from, if any."""

    claim: Relation
    verdict: Verdict
    previous: Link | None = None


def judge_goal(
    goal: Relation, links: Sequence[Link], is_identity: Callable[[Term, Term], bool]
) -> tuple[GoalStatus, Diagnostic]:
    """`is_identity` tells whether two terms are equal by algebra alone."""
    for accepted, status, code in STATUSES:
        if _has_chain(goal, links, accepted, is_identity) or _has_rows(goal, links, accepted, is_identity):
            return status, code()
    is_stated = any(compute_outline(link.claim) == compute_outline(goal) for link in links)
    return "not reached", (Code.GOAL_RESTATED if is_stated else Code.GOAL_MISSING)()


def _has_rows(
    goal: Relation,
    links: Sequence[Link],
    accepted: Collection[Verdict],
    is_identity: Callable[[Term, Term], bool],
) -> bool:
    """Return whether different rows about the names of `goal` lead to it, or from it to an identity."""
    for link in links:
        rows = [link]
        while previous := rows[-1].previous:
            rows.append(previous)
        outlines = [compute_outline(row.claim) for row in rows]
        is_relevant = all(not get_variables(goal).isdisjoint(get_variables(row.claim)) for row in rows)
        is_end = compute_outline(goal) == outlines[0] or (
            compute_outline(goal) == outlines[-1] and is_identity(link.claim.left, link.claim.right)
        )
        if is_end and len(set(outlines)) > 1 and is_relevant and all(row.verdict in accepted for row in rows):
            return True
    return False


def _spell_out_moment(term: Term) -> Term:
    match term:
        case t.Variance(body, ()):
            return t.E((body - t.E(body)) ** 2)
        case t.Covariance(left, right, ()):
            return t.E(t.Mul((left - t.E(left), right - t.E(right))))
    return term


def _has_chain(
    goal: Relation,
    links: Sequence[Link],
    accepted: Collection[Verdict],
    is_identity: Callable[[Term, Term], bool],
) -> bool:
    """Return whether links lead from the left side to the right, through a side that is neither."""
    onward: dict[Hashable, list[tuple[t.RelationOp, Term]]] = {}
    for claim, verdict, _ in links:
        if verdict in accepted:
            onward.setdefault(compute_outline(claim.left), []).append((claim.op, claim.right))
            onward.setdefault(compute_outline(claim.right), []).append((MIRRORED[claim.op], claim.left))
    # If the goal is mere algebra then so is every side on the way, and only the very form will do.
    is_algebra = is_identity(goal.left, goal.right)

    def is_end(side: Term) -> bool:
        return compute_outline(side) == compute_outline(goal.right) or (
            not is_algebra and is_identity(side, goal.right)
        )

    starts = {compute_outline(side) for side in (goal.left, _spell_out_moment(goal.left))}
    pending = [(goal.left, False, False), (_spell_out_moment(goal.left), False, False)]
    seen = set(pending)
    while pending:
        side, is_strict, has_work = pending.pop()
        for op, other in onward.get(compute_outline(side), []):
            if op != "=" and op[0] != goal.op[0]:
                continue
            state = (
                other,
                is_strict or op in ("<", ">", "!="),
                has_work or (compute_outline(side) not in starts and not is_end(side)),
            )
            if is_end(other) and state[2] and (state[1] or goal.op not in ("<", ">", "!=")):
                return True
            if state not in seen and not is_end(other):
                seen.add(state)
                pending.append(state)
    return False
