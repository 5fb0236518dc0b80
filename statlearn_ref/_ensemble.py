"""Creation, input and predictions of the members of bagging and boosting ensembles."""

import copy
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from statlearn_ref._cart.columns import SortedColumns
from statlearn_ref._cart.grow import TreeGrower
from statlearn_ref._cart.nodes import TreeArrays
from statlearn_ref._utils.categorical import ALLOW_UNSEEN_LEVELS, encode_X
from statlearn_ref._utils.cloning import EstimatorFactory
from statlearn_ref._utils.frames import convert_to_column, find_categorical_columns, wrap_frame
from statlearn_ref._utils.types import Floats, Indices, Labels
from statlearn_ref._utils.validation import check_fitted, check_table, check_X_columns
from statlearn_ref.tree import BaseTree, encode_tree_X


def create_factory(estimator: Any, *, classify: bool) -> EstimatorFactory:
    """Return a factory of copies of `estimator` that replaces even a fixed `random_state` in each copy."""
    factory = EstimatorFactory(estimator)
    if classify and isinstance(estimator, RegressorMixin):
        raise ValueError(f"estimator must be a classifier, got estimator={estimator!r}.")
    if hasattr(factory.template, "get_params"):
        names = [name for name in factory.template.get_params() if name.endswith("random_state")]
        factory = EstimatorFactory(factory.template.set_params(**dict.fromkeys(names)))
    return factory


class PresortedTreeFactory:
    """Fits copies of `template` to `y` and the encoded `X` of `ensemble`, which is sorted only once."""

    def __init__(self, template: BaseTree, ensemble: Any, X: Floats, y: ArrayLike) -> None:
        self.template = template = copy.copy(template)
        template.n_features_in_, template.categories_ = ensemble.n_features_in_, ensemble.categories_
        if ensemble.categories_ and hasattr(ensemble, "feature_names_in_"):
            template.feature_names_in_ = ensemble.feature_names_in_
        self.responses: Floats = template._encode_responses(y, len(X))
        self.columns, self.parameters = SortedColumns(X), template._check_parameters(X.shape[1])

    def fit_tree(self, responses: Floats, weights: Floats, seed: int) -> Any:
        """Return one tree fitted to `responses` with `weights`. Successive calls share their buffers."""
        (tree,) = self._grower.grow_trees(responses, weights[None], self.template._create_generators([seed]))
        return self._create_member(tree, seed)

    def fit_batch(self, weights: Floats, seeds: Sequence[int]) -> list[Any]:
        """Return a tree fitted to `y` for each row of `weights` and its entry in `seeds`."""
        grower = TreeGrower(self.columns, self.parameters, len(self.responses), len(seeds))
        trees = grower.grow_trees(self.responses, weights, self.template._create_generators(seeds))
        return list(map(self._create_member, trees, seeds, strict=True))

    @cached_property
    def _grower(self) -> TreeGrower:
        return TreeGrower(self.columns, self.parameters, len(self.responses))

    def _create_member(self, tree: TreeArrays, seed: int) -> BaseTree:
        member = type(self.template)()
        member.__dict__.update(self.template.__dict__, random_state=seed)
        member._store_tree(tree)
        return member


class MemberInput(NamedTuple):
    """The X that an ensemble passes to its base estimator. A data frame keeps its column names and dtypes."""

    table: Any
    allow_unseen_levels: bool = False

    def call_method(self, method: Callable[[Any], Any]) -> Any:
        """Return `method(table)`, where `method` belongs to a fitted member."""
        with ALLOW_UNSEEN_LEVELS.set(self.allow_unseen_levels):
            return method(self.table)

    def predict_codes(self, member: Any, classes: Labels) -> Indices:
        """Return the index in `classes` of each label that `member` predicts."""
        labels = np.ravel(self.call_method(member.predict))
        codes = np.minimum(classes.searchsorted(labels), len(classes) - 1)
        if (unknown := labels[classes[codes] != labels]).size:
            raise ValueError(
                f"estimator must be a classifier, but {member!r} predicts {unknown[0]}, not a class."
            )
        return codes


def check_member_input(ensemble: Any, X: Any, *, reset: bool) -> MemberInput:
    """Validate `X` for `ensemble`. Members may reject only levels that the ensemble has not seen.

    Missing values are passed on, since the base estimator may accept them.
    """
    if not reset:
        check_fitted(ensemble)
    if ensemble._has_presorted_trees:
        return MemberInput(encode_tree_X(ensemble, X, reset=reset))
    if (frame := wrap_frame(X)) is None:
        array = check_table(X, "X", missing_ok=True)
        is_missing = np.isnan(array) if array.dtype.kind == "f" else np.False_
        codes = encode_X(ensemble, np.where(is_missing, 0, array) if is_missing.any() else X, reset=reset)
        return MemberInput(X if ensemble.categories_ else np.where(is_missing, np.nan, codes), True)
    check_X_columns(ensemble, check_table(X, "X", missing_ok=True), frame.shape[1], reset=reset)
    levels = {j: frame[:, j].drop_nulls().unique().sort().to_list() for j in find_categorical_columns(X)}
    if reset:
        ensemble.categories_ = levels
    are_levels_known = all(set(levels[j]) <= set(ensemble.categories_.get(j, ())) for j in levels)
    table = X if np.ndim(X) == 2 else convert_to_column(X)
    return MemberInput(table, ALLOW_UNSEEN_LEVELS.get() or are_levels_known)
