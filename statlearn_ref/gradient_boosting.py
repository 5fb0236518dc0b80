"""Gradient boosting for squared error: small trees fitted in turn to the residuals."""

from collections.abc import Iterator
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from statlearn_ref._cart.nodes import PackedTrees
from statlearn_ref._ensemble import PresortedTreeFactory
from statlearn_ref._utils.base import Regressor
from statlearn_ref._utils.parallel import spawn_seeds
from statlearn_ref._utils.parameters import check_integer, check_number
from statlearn_ref._utils.types import Floats, Seed
from statlearn_ref._utils.validation import check_fitted, check_weights, check_y
from statlearn_ref.tree import (
    MaxFeatures,
    NamedImportancesMixin,
    TreeRegressor,
    compute_column_importances,
    encode_tree_X,
)

MAX_RESPONSE_RANGE = 1e307


class GradientBoostingRegressor(NamedImportancesMixin, Regressor):
    r"""Least-squares boosting of regression trees, with exact splits.

    From $F_0 = \bar y$, round $b$ fits a tree $h_b$ to the residuals $y - F_{b-1}$ and sets

    $$F_b = F_{b-1} + \nu h_b.$$

    Each round lowers the training RSS by $\nu (2 - \nu) \lVert h_b \rVert^2$ (`boosting-residuals`), if it
    uses all the rows. The start is the best constant (`mean-minimises-rss`).

    Args:
        n_estimators: The number of rounds, $B$.
        learning_rate: $\nu$, between 0 and 2. Beyond that the RSS would not fall.
        max_depth: The depth of each tree: 1 gives an additive model. None sets no limit.
        min_samples_leaf: The minimum number of rows in a leaf.
        max_leaf_nodes: The maximum number of leaves: $d + 1$ for $d$ splits. `max_depth` also applies.
        subsample: The fraction of the rows, drawn without replacement, that each tree is fitted to.
        max_features: How many features a node draws, as in `TreeRegressor`.
        random_state: The seed for those draws. By default nothing is drawn.

    Attributes:
        intercept_: $F_0$, the weighted mean of y.
        estimators_: The trees $h_b$, in a flat list.
        estimator_weights_: Each round's step, $\nu$.
        estimator_errors_: The weighted mean squared error on all training rows after each round.
        train_score_: The same, under scikit-learn's name.
    """

    intercept_: float
    estimators_: list[TreeRegressor]
    estimator_weights_: Floats
    estimator_errors_: Floats
    train_score_: Floats

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        learning_rate: float = 0.1,
        max_depth: int | None = 3,
        min_samples_leaf: int = 1,
        max_leaf_nodes: int | None = None,
        subsample: float = 1.0,
        max_features: MaxFeatures = None,
        random_state: Seed = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_leaf_nodes = max_leaf_nodes
        self.subsample = subsample
        self.max_features = max_features
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the trees in sequence, with `sample_weight` in every mean and sum of squares."""
        X = encode_tree_X(self, X, reset=True)
        y = check_y(y, len(X))
        weights = check_weights(sample_weight, len(X))
        rate = check_number(self.learning_rate, "learning_rate", 0, 2, ends="()")
        subsample = check_number(self.subsample, "subsample", 0, 1, ends="(]")
        seeds = spawn_seeds(self.random_state, check_integer(self.n_estimators, "n_estimators"))
        X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        if float(y.max()) - float(y.min()) > MAX_RESPONSE_RANGE:
            raise ValueError(
                f"y runs from {y.min():g} to {y.max():g}, a range above {MAX_RESPONSE_RANGE:g}: rescale it."
            )
        template = TreeRegressor(
            self.max_depth,
            self.min_samples_leaf,
            max_features=self.max_features,
            max_leaf_nodes=self.max_leaf_nodes,
        )
        factory = PresortedTreeFactory(template, self, X, y)

        fractions = weights / weights.max()
        fractions /= fractions.sum()
        shift = y[weights.argmax()]  # Subtracted first, so that an offset in y costs the residuals no digits.
        shifted_mean = fractions @ (y - shift)
        self.intercept_ = float(shift + shifted_mean)
        residuals = (y - shift) - shifted_mean

        self.estimators_ = []
        errors = []
        for seed in seeds:
            round_weights = weights if subsample == 1 else weights * _draw_subsample(len(X), subsample, seed)
            member = factory.fit_tree(residuals[None], round_weights, seed)
            residuals -= (rate * member.tree_.value).take(member.tree_.find_leaves(factory.columns.X))
            self.estimators_.append(member)
            with np.errstate(over="ignore"):  # The reported error may overflow; the fit does not use it.
                errors.append((fractions * residuals) @ residuals)
        self.estimator_weights_ = np.full(len(seeds), rate)
        self.estimator_errors_ = self.train_score_ = np.array(errors)
        self._packed_trees = PackedTrees(
            [m.tree_ for m in self.estimators_], lambda value: rate * value[:, 0]
        )
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Return $F_B(x)$ at each row of `X`."""
        *_, total = self._iter_partial_sums(X)
        return self.intercept_ + total

    def staged_predict(self, X: ArrayLike) -> Iterator[Floats]:
        r"""Yield the predictions at `X` after each round, $F_1(x), \dots, F_B(x)$."""
        return (self.intercept_ + total for total in self._iter_partial_sums(X))

    @property
    def feature_importances_(self) -> Floats:
        """Each column's fraction of the total decrease in squared error, over all trees."""
        check_fitted(self)
        return compute_column_importances(self.estimators_)

    def _iter_partial_sums(self, X: ArrayLike) -> Iterator[Floats]:
        """Yield the sum of ν · h_b(X) after each round b, as one array that is updated in place."""
        X = encode_tree_X(self, X, reset=False)
        total = np.zeros(len(X))
        for step in chain.from_iterable(self._packed_trees.iter_outputs(X)):
            total += step
            yield total


def _draw_subsample(row_count: int, fraction: float, seed: int) -> Floats:
    """Return 1 for a random `fraction` of `row_count` rows, and 0 for the others."""
    size = max(1, round(fraction * row_count))
    return (np.random.default_rng(seed).permutation(row_count) < size).astype(np.float64)
