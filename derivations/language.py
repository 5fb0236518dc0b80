"""The proof language: every name needed to state and prove a theorem."""

# `name as name` marks a re-export for type checkers, so that each name is listed once.
# ruff: noqa: I001
from derivations.logic.decision.verdict import ClaimResult as ClaimResult, check_claim as check_claim
from derivations.logic.kernel import cited as cited
from derivations.logic.kernel.logic import FALSE as FALSE
from derivations.logic.models import Chance as Chance, Example as Example
from derivations.logic.proofs.citations import (
    Citable as Citable,
    Citation as Citation,
    Fact as Fact,
    Value as Value,
    at as at,
)
from derivations.logic.proofs.derivation import Derivation as Derivation, theorem as theorem
from derivations.logic.proofs.errors import ProofError as ProofError
from derivations.logic.proofs.proof import Proof as Proof
from derivations.logic.proofs.records import (
    Hypothesis as Hypothesis,
    assumption as assumption,
    definition as definition,
    regularity as regularity,
)
from derivations.logic.sympy_bridge import from_sympy as from_sympy, to_sympy as to_sympy
from derivations.logic.terms import (
    ONE as ONE,
    ZERO as ZERO,
    Abs as Abs,
    And as And,
    Continuous as Continuous,
    Cov as Cov,
    E as E,
    Each as Each,
    Eq as Eq,
    Greater as Greater,
    Identity as Identity,
    Implies as Implies,
    Indicator as Indicator,
    Inverse as Inverse,
    Invertible as Invertible,
    Joint as Joint,
    Lambda as Lambda,
    Lesser as Lesser,
    Limit as Limit,
    Maximum as Maximum,
    Ne as Ne,
    Norm as Norm,
    Ones as Ones,
    Pr as Pr,
    Prod as Prod,
    SameLaw as SameLaw,
    Statement as Statement,
    Sum as Sum,
    Symbol as Symbol,
    Table as Table,
    Tends as Tends,
    Term as Term,
    Trace as Trace,
    Var as Var,
    add as add,
    as_term as as_term,
    diff as diff,
    exp as exp,
    family as family,
    for_all as for_all,
    function as function,
    identically_distributed as identically_distributed,
    iid as iid,
    independent as independent,
    index as index,
    integral as integral,
    label as label,
    log as log,
    matrix as matrix,
    real as real,
    size as size,
    sqrt as sqrt,
    substitute as substitute,
)
