"""The trusted kernel. Each exported function is an inference rule, and only those construct a `Theorem`."""

from derivations.logic.kernel.analysis import (
    apply_squeeze_theorem,
    derive_continuity,
    derive_limit_value,
    evaluate_limit,
)
from derivations.logic.kernel.cited import cite
from derivations.logic.kernel.equality import derive_reflexivity, restate, rewrite, rewrite_under_indicator
from derivations.logic.kernel.errors import RuleApplicationError
from derivations.logic.kernel.logic import (
    assume,
    conjoin,
    discharge,
    eliminate_exists,
    eliminate_false,
    generalise,
    induct,
    instantiate,
    merge_cases,
    modus_ponens,
    specialise,
    split_conjunction,
)
from derivations.logic.kernel.operator_axioms import get_operator_axioms
from derivations.logic.kernel.probability import (
    apply_tower_rule,
    factorise_mean,
    factorise_product,
    interchange_sum,
    transfer_mean,
)
from derivations.logic.kernel.signs import derive_nonzero_factors, derive_sign, multiply_by_indicator
from derivations.logic.kernel.theorem import Theorem

__all__ = [
    "RuleApplicationError",
    "Theorem",
    "apply_squeeze_theorem",
    "apply_tower_rule",
    "assume",
    "cite",
    "conjoin",
    "derive_continuity",
    "derive_limit_value",
    "derive_nonzero_factors",
    "derive_reflexivity",
    "derive_sign",
    "discharge",
    "eliminate_exists",
    "eliminate_false",
    "evaluate_limit",
    "factorise_mean",
    "factorise_product",
    "generalise",
    "get_operator_axioms",
    "induct",
    "instantiate",
    "interchange_sum",
    "merge_cases",
    "modus_ponens",
    "multiply_by_indicator",
    "restate",
    "rewrite",
    "rewrite_under_indicator",
    "specialise",
    "split_conjunction",
    "transfer_mean",
]  # fmt: skip
