"""The `Theorem` type and its only constructor."""

from collections.abc import Iterable
from functools import partial
from typing import NoReturn

from derivations.logic.kernel.errors import require
from derivations.logic.kernel.finiteness import close_conditions, collect_conditions, find_extra_conditions
from derivations.logic.terms import Statement


class Theorem:
    """`claim` holds wherever `assumptions` and `finiteness` do, given the cited facts named in `cites`.

    `finiteness` has one condition for each moment and integral in any step of the derivation.
    """

    __slots__ = ("assumptions", "cites", "claim", "finiteness")
    assumptions: frozenset[Statement]
    claim: Statement
    cites: frozenset[str]
    finiteness: frozenset[Statement]

    def __new__(cls, *_: object, **__: object) -> Theorem:
        raise TypeError("a Theorem can only be constructed by a kernel rule")

    def __init_subclass__(cls) -> NoReturn:
        raise TypeError("Theorem cannot be subclassed")

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError(f"cannot change attribute {name!r}: Theorem is immutable")

    __delattr__ = __setattr__

    def get_finiteness_conditions(self, hypotheses: Iterable[Statement] = ()) -> tuple[Statement, ...]:
        """Return the part of `finiteness` beyond that of `claim`, `assumptions` and `hypotheses`."""
        return find_extra_conditions(self.finiteness, self.claim, self.assumptions.union(hypotheses))

    def __repr__(self) -> str:
        premises = sorted(map(repr, (*self.assumptions, *self.get_finiteness_conditions())))
        return f"{', '.join(premises)} ⊢ {self.claim!r}"


def _derive(
    claim: Statement,
    *premises: Theorem,
    assumptions: Iterable[Statement] = (),
    cites: Iterable[str] = (),
    finite: Iterable[Statement] = (),
) -> Theorem:
    """Construct a theorem that inherits the dependencies of `premises`. Only kernel rules may call this."""
    if not isinstance(claim, Statement) or any(type(premise) is not Theorem for premise in premises):
        raise TypeError(f"expected a Statement and Theorems, got claim={claim!r}, premises={premises!r}")
    # A rule may apply a premise at every value of a variable that `claim` binds.
    inherited = [close_conditions(p.finiteness, claim, p.assumptions) for p in premises if p.finiteness]
    theorem = object.__new__(Theorem)
    set_field = partial(object.__setattr__, theorem)
    set_field("claim", claim)
    set_field("assumptions", frozenset(assumptions).union(*[premise.assumptions for premise in premises]))
    set_field("cites", frozenset(cites).union(*[premise.cites for premise in premises]))
    set_field("finiteness", collect_conditions(claim).union(finite, *inherited))
    return theorem


def _remove_assumption(theorem: Theorem, assumption: Statement) -> Theorem:
    """Return `theorem` without `assumption`. The caller must discharge it."""
    remaining = _derive(theorem.claim, theorem).assumptions - {assumption}
    return _derive(theorem.claim, assumptions=remaining, cites=theorem.cites, finite=theorem.finiteness)


def check_theorem(theorem: Theorem, claim: Statement, given: Iterable[Statement]) -> Theorem:
    """Return `theorem` after checking that it states `claim` and assumes only statements in `given`."""
    require(type(theorem) is Theorem and theorem.claim is claim, "the theorem does not state the goal")
    require(theorem.assumptions.issubset(given), "the theorem has an assumption that is not in `given`")
    return theorem
