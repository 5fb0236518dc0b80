"""Regression and classification trees: exact CART."""

import math
import numbers
from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr
from sklearn.base import BaseEstimator, clone

from statlearn_ref._cart.columns import SortedColumns
from statlearn_ref._cart.grow import GrowthParameters, TreeGrower
from statlearn_ref._cart.nodes import TreeArrays, compute_importances
from statlearn_ref._cart.pruning import compute_pruning_steps, prune_weakest_links, select_best_first
from statlearn_ref._cart.search import TIE_RTOL
from statlearn_ref._utils.base import Classifier, Regressor
from statlearn_ref._utils.categorical import Categories, encode_X, expand_dummies
from statlearn_ref._utils.parallel import spawn_seeds
from statlearn_ref._utils.parameters import check_choice, check_integer, check_number
from statlearn_ref._utils.scaling import normalize_weights
from statlearn_ref._utils.types import Floats, Indices, Labels, Seed
from statlearn_ref._utils.validation import (
    check_classes,
    check_fitted,
    check_weights,
    check_y,
    get_column_names,
)

MaxFeatures = int | float | Literal["sqrt", "log2"] | None
Criterion = Literal["gini", "entropy"]


class PruningPath(NamedTuple):
    """The subtrees of cost-complexity pruning, from the full tree to its root.

    Attributes:
        ccp_alphas: The `ccp_alpha` at which each subtree becomes optimal, in increasing order from 0.
        impurities: The impurity of each subtree: the weighted mean over its leaves.
    """

    ccp_alphas: Floats
    impurities: Floats


class NamedImportancesMixin:
    """Adds `named_importances_` to an estimator that has `feature_importances_`."""

    @property
    def named_importances_(self: BaseEstimator) -> dict[str, float]:
        """`feature_importances_` by column name, largest first. An array's columns are x0, x1, ..."""
        importances = self.feature_importances_.tolist()
        return dict(sorted(zip(get_column_names(self), importances, strict=True), key=lambda item: -item[1]))


class BaseTree(NamedImportancesMixin, BaseEstimator):  # type: ignore[misc]
    """CART on the responses that a subclass's `_encode_responses` returns, of shape (responses, rows)."""

    tree_: TreeArrays
    categories_: Categories

    def __init__(
        self,
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        *,
        max_features: MaxFeatures = None,
        max_leaf_nodes: int | None = None,
        ccp_alpha: float = 0.0,
        random_state: Seed = None,
    ) -> None:
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.max_leaf_nodes = max_leaf_nodes
        self.ccp_alpha = ccp_alpha
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the tree. A row of weight 0 is excluded, and weight 2 counts in every sum as two rows do."""
        X = encode_tree_X(self, X, reset=True)
        responses = self._encode_responses(y, len(X))
        weights = check_weights(sample_weight, len(X))
        grower = TreeGrower(SortedColumns(X), self._check_parameters(X.shape[1]), len(responses))
        (tree,) = grower.grow_trees(responses, weights[None], self._create_generators([self.random_state]))
        self._store_tree(tree)
        return self

    def cost_complexity_pruning_path(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> PruningPath:
        """Return each `ccp_alpha` at which a tree grown on `X` and `y` loses a branch. It fits a clone."""
        full = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight)
        steps, leaves = compute_pruning_steps(full.tree_), full.apply(X)
        weights, _ = normalize_weights(check_weights(sample_weight, len(leaves)))
        impurity = np.average(full._compute_row_impurities(full.tree_.value[leaves], y), weights=weights)
        alphas = np.array([0.0, *(step.alpha for step in steps)])
        return PruningPath(alphas, np.cumsum([impurity, *(step.gain for step in steps)]))

    def apply(self, X: ArrayLike) -> Indices:
        """Return the index in `tree_` of the leaf that contains each row of `X`."""
        X = encode_tree_X(self, X, reset=False)
        return self.tree_.find_leaves(X)

    def get_depth(self) -> int:
        """Return the number of splits on the longest path from the root."""
        check_fitted(self)
        return self.tree_.depth

    def get_n_leaves(self) -> int:
        """Return the number of leaves."""
        check_fitted(self)
        return (len(self.tree_.left) + 1) // 2

    @property
    def feature_importances_(self) -> Floats:
        """Each column's fraction of the total decrease in impurity. All are 0 if no split decreases it."""
        check_fitted(self)
        return compute_column_importances([self])

    def _store_tree(self, tree: TreeArrays) -> None:
        """Store `tree`, reduced to `max_leaf_nodes` leaves and then pruned by `ccp_alpha`."""
        if self.max_leaf_nodes is not None:
            tree = select_best_first(tree, self.max_leaf_nodes)
        self.tree_ = prune_weakest_links(tree, self.ccp_alpha) if self.ccp_alpha else tree

    def _check_parameters(self, feature_count: int) -> GrowthParameters:
        check_number(self.ccp_alpha, "ccp_alpha", ends="[]")
        max_depth = math.inf if self.max_depth is None else check_integer(self.max_depth, "max_depth", 0)
        if self.max_leaf_nodes is not None:
            max_depth = min(max_depth, check_integer(self.max_leaf_nodes, "max_leaf_nodes") - 1)
        return GrowthParameters(
            max_depth,
            check_integer(self.min_samples_leaf, "min_samples_leaf"),
            None if self.max_features is None else _check_max_features(self.max_features, feature_count),
            uses_entropy=False,
        )

    def _create_generators(self, seeds: Sequence[Seed]) -> list[np.random.Generator]:
        """Return a generator of feature draws for each of `seeds`, or none if `max_features` is None."""
        if self.max_features is None:
            return []
        return [np.random.default_rng(spawn_seeds(seed, 1)[0]) for seed in seeds]


class TreeRegressor(Regressor, BaseTree):
    r"""A regression tree, grown by exact greedy search (CART).

    Each node takes the feature $j$ and threshold $s$ that minimise

    $$\sum_{i:\,x_{ij} \le s} w_i (y_i - \bar y_L)^2 + \sum_{i:\,x_{ij} > s} w_i (y_i - \bar y_R)^2,$$

    and a leaf predicts the weighted mean of its rows, the best constant by `mean-minimises-rss`. So a
    split never raises the training error (`rss-nested`).

    Thresholds lie midway between adjacent values in the node. A node is split whenever its responses
    differ and the limits allow, even for no gain, so a full tree interpolates distinct rows. Splits
    whose gains differ by less than $10^{-13}$ of the node's sum of squares are tied. A hash of the gains
    from the root to the node chooses among tied features, so that no column is favoured, and then the
    lowest threshold wins. The fit is deterministic, and invariant to row order and to the scale and
    offset of X and y.

    The impurity $R$ in pruning is the training MSE, as in scikit-learn: divide by $n$ an $\alpha$ that
    penalises the RSS.

    A text or `category` column becomes one 0/1 feature per level. Their importances are summed.

    Args:
        max_depth: The maximum number of splits between the root and a leaf. None sets no limit.
        min_samples_leaf: The minimum number of rows in a leaf, whatever their weights.
        max_features: How many features each node draws at random: a count, a fraction, "sqrt" or "log2".
            If none of them can split the node, it draws more until one can. None tries all.
        max_leaf_nodes: The maximum number of leaves. The leaf whose split gains most is split first.
        ccp_alpha: The cost $\alpha$ of a leaf. The tree is pruned to the smallest subtree $T$ that minimises
            $R(T) + \alpha |T|$, where $R$ is the weighted mean impurity of its $|T|$ leaves. 0 disables it.
        random_state: The seed for the features drawn.

    Attributes:
        tree_: Arrays with one entry per node: `feature`, `threshold`, `left`, `value`, `n_rows` and `weight`.
        categories_: The levels of each categorical column, keyed by column index.

    Examples:
        >>> tree = TreeRegressor(max_depth=1).fit([[1], [2], [3], [4]], [0, 1, 5, 6])
        >>> tree.predict([[2.4], [2.6]])
        array([0.5, 5.5])
    """

    def predict(self, X: ArrayLike) -> Floats:
        """Return the mean response in the leaf of each row of `X`."""
        leaves = self.apply(X)
        return self.tree_.value.take(leaves)

    def _encode_responses(self, y: ArrayLike, row_count: int) -> Floats:
        return check_y(y, row_count)[None]

    def _compute_row_impurities(self, leaf_values: Floats, y: ArrayLike) -> Floats:
        return np.square(check_y(y, len(leaf_values)) - leaf_values[:, 0])


class TreeClassifier(Classifier, BaseTree):
    r"""A classification tree, grown by exact greedy search (CART).

    Each node takes the split that minimises $W_L G_L + W_R G_R$, where $W$ is a side's weight and

    $$G = \sum_k \hat p_k (1 - \hat p_k)$$

    is the Gini index of its weighted class proportions. A leaf predicts its most frequent class, which errs
    least on its rows (`bayes-optimal`); a tie goes to the first in `classes_`. $WG$ is the sum of squares of
    the class indicators, so the thresholds and ties are those of `TreeRegressor`.

    With `criterion="entropy"`, $G$ is replaced by $-\sum_k \hat p_k \log_2 \hat p_k$.

    Args:
        max_depth: The maximum number of splits between the root and a leaf. None sets no limit.
        min_samples_leaf: The minimum number of rows in a leaf, whatever their weights.
        criterion: The impurity: "gini" or "entropy".
        max_features: How many features each node draws at random, as in `TreeRegressor`.
        max_leaf_nodes: The maximum number of leaves. The leaf whose split gains most is split first.
        ccp_alpha: The cost $\alpha$ of a leaf. The tree is pruned to the smallest subtree $T$ that minimises
            $R(T) + \alpha |T|$, where $R$ is the weighted mean impurity of its $|T|$ leaves. 0 disables it.
        random_state: The seed for the features drawn.

    Attributes:
        classes_: The sorted labels.
        tree_: The nodes, as in `TreeRegressor`.

    Examples:
        >>> tree = TreeClassifier().fit([[1], [2], [3]], ["no", "no", "yes"])
        >>> tree.predict([[0], [9]]).tolist()
        ['no', 'yes']
    """

    classes_: Labels

    def __init__(
        self,
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        *,
        criterion: Criterion = "gini",
        max_features: MaxFeatures = None,
        max_leaf_nodes: int | None = None,
        ccp_alpha: float = 0.0,
        random_state: Seed = None,
    ) -> None:
        super().__init__(
            max_depth,
            min_samples_leaf,
            max_features=max_features,
            max_leaf_nodes=max_leaf_nodes,
            ccp_alpha=ccp_alpha,
            random_state=random_state,
        )
        self.criterion = criterion

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the class proportions in the leaf of each row of `X`, a column for each of `classes_`."""
        leaves = self.apply(X)
        return self.tree_.value.take(leaves, axis=0)

    def predict(self, X: ArrayLike) -> Labels:
        """Return the most frequent class in the leaf of each row of `X`."""
        most_frequent = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_.take(most_frequent))

    def _encode_responses(self, y: ArrayLike, row_count: int) -> Floats:
        self.classes_, codes = check_classes(y, row_count)
        first = 1 if len(self.classes_) == 2 else 0  # With two classes, one indicator suffices.
        indicators: Floats = (codes == np.arange(first, len(self.classes_))[:, None]).astype(np.float64)
        return indicators

    def _check_parameters(self, feature_count: int) -> GrowthParameters:
        check_choice(self.criterion, "criterion", ("gini", "entropy"))
        return super()._check_parameters(feature_count)._replace(uses_entropy=self.criterion == "entropy")

    def _compute_row_impurities(self, leaf_values: Floats, y: ArrayLike) -> Floats:
        terms = entr(leaf_values) / np.log(2) if self.tree_.uses_entropy else leaf_values * (1 - leaf_values)
        return np.asarray(terms.sum(axis=1))

    def _store_tree(self, tree: TreeArrays) -> None:
        """Store `tree` with one proportion per class, and with those that differ by rounding made equal."""
        proportions = tree.value.T
        if len(self.classes_) == 2:
            proportions = np.concatenate([1 - proportions, proportions])
        maxima = proportions.max(axis=0)
        tree.value = np.where(proportions >= maxima - TIE_RTOL, maxima, proportions).T.copy()
        super()._store_tree(tree)


def encode_tree_X(estimator: BaseEstimator, X: ArrayLike, *, reset: bool) -> Floats:
    """Validate `X` for `estimator` and return it with each categorical column as dummy variables."""
    codes = encode_X(estimator, X, reset=reset)
    return expand_dummies(codes, estimator.categories_)[0]


def compute_column_importances(trees: Sequence[BaseTree]) -> Floats:
    """Return the importance of each input column over the fitted `trees`, summing its dummy variables."""
    _, sources = expand_dummies(np.empty((0, trees[0].n_features_in_)), trees[0].categories_)
    importances = compute_importances([tree.tree_ for tree in trees], len(sources))
    return np.asarray(np.bincount(sources, importances), dtype=np.float64)


def _check_max_features(max_features: object, feature_count: int) -> int:
    """Return the number of features that `max_features` selects out of `feature_count`."""
    if isinstance(max_features, numbers.Integral):
        return check_integer(max_features, "max_features", 1, feature_count)
    if isinstance(max_features, numbers.Real) and 0 < float(max_features) <= 1:
        return max(1, int(float(max_features) * feature_count))
    if isinstance(max_features, str) and max_features in ("sqrt", "log2"):
        return max(1, math.isqrt(feature_count) if max_features == "sqrt" else int(math.log2(feature_count)))
    raise ValueError(
        "max_features must be a count, a fraction in (0, 1], 'sqrt', 'log2' or None, "
        f"got max_features={max_features!r}."
    )
