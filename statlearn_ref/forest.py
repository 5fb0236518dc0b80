"""Random forests: bagged trees in which each split sees only some of the features."""

from typing import Literal, cast

from statlearn_ref._utils.types import Floats, Seed
from statlearn_ref._utils.validation import check_fitted
from statlearn_ref.bagging import BaggingClassifier, BaggingRegressor, BaseBagging
from statlearn_ref.tree import (
    BaseTree,
    Criterion,
    MaxFeatures,
    NamedImportancesMixin,
    compute_column_importances,
)


class BaseForest(NamedImportancesMixin, BaseBagging):
    """Bagging whose base estimator is a tree with the forest's own parameters."""

    @property
    def feature_importances_(self) -> Floats:
        """Each column's fraction of the total decrease in impurity, over all trees."""
        check_fitted(self)
        return compute_column_importances(cast(list[BaseTree], self.estimators_))

    def _get_base_estimator(self) -> BaseTree:
        return self._tree_type(
            self.max_depth,
            self.min_samples_leaf,
            max_features=self.max_features,
            max_leaf_nodes=self.max_leaf_nodes,
            ccp_alpha=self.ccp_alpha,
        )


class RandomForestRegressor(BaseForest, BaggingRegressor):
    r"""The mean of $B$ regression trees, each grown on a resample, with features drawn anew at each node.

    $$\hat f(x) = \frac1B \sum_{b=1}^B \hat f_b(x)$$

    If the trees have variance $v$ and correlation $\rho$, their mean has variance $\rho v + (1 - \rho) v / B$
    (`bagging-variance`). More trees shrink only the second term. Drawing features shrinks the first, by
    lowering $\rho$. The forest also obeys `bagging-bias`, `average-beats-members` and `bootstrap-inclusion`.

    Args:
        n_estimators: The number of trees, $B$.
        max_features: How many features a node draws: a count, a fraction, "sqrt", "log2", or None for all.
            The default is the textbook's third; scikit-learn's is all, which is plain bagging.
        max_depth: The maximum number of splits between a root and a leaf. None sets no limit.
        min_samples_leaf: The minimum number of distinct training rows in a leaf.
        max_leaf_nodes: The maximum number of leaves in a tree, as in `TreeRegressor`.
        ccp_alpha: The cost of a leaf in pruning each tree, as in `TreeRegressor`.
        max_samples: The size of a resample, as in `BaggingRegressor`.
        oob_score: Whether to set `oob_prediction_` and `oob_score_`, as in `BaggingRegressor`.
        n_jobs: The number of joblib workers. It does not change the result.
        random_state: The seed for the resamples and the features.
        progress: Whether to draw a progress bar.

    Attributes:
        estimators_ (list[TreeRegressor]): The fitted trees.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_features: MaxFeatures = 1 / 3,
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        max_leaf_nodes: int | None = None,
        ccp_alpha: float = 0.0,
        max_samples: int | float | None = None,
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        progress: bool = False,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_leaf_nodes = max_leaf_nodes
        self.ccp_alpha = ccp_alpha
        self.max_samples = max_samples
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.progress = progress


class RandomForestClassifier(BaseForest, BaggingClassifier):
    r"""The vote of $B$ classification trees, each grown on a resample, with features drawn anew at each node.

    $$\hat g(x) = \operatorname*{arg\,max}_j \frac1B \sum_{b=1}^B \mathbb{I}(\hat g_b(x) = j)$$

    Drawing features decorrelates the trees, which improves the vote (`majority-vote`,
    `bagging-variance`). The resamples obey `bootstrap-inclusion`.

    Args:
        n_estimators: The number of trees, $B$.
        criterion: The impurity: "gini" or "entropy".
        max_features: How many features a node draws: a count, a fraction, "sqrt", "log2", or None for all.
        max_depth: The maximum number of splits between a root and a leaf. None sets no limit.
        min_samples_leaf: The minimum number of distinct training rows in a leaf.
        max_leaf_nodes: The maximum number of leaves in a tree, as in `TreeRegressor`.
        ccp_alpha: The cost of a leaf in pruning each tree, as in `TreeRegressor`.
        max_samples: The size of a resample, as in `BaggingClassifier`.
        voting: "hard" counts votes. "soft" averages the leaves' class proportions, as scikit-learn does. They
            agree when the leaves are pure.
        oob_score: Whether to set `oob_decision_function_` and `oob_score_`, as in `BaggingClassifier`.
        n_jobs: The number of joblib workers. It does not change the result.
        random_state: The seed for the resamples and the features.
        progress: Whether to draw a progress bar.

    Attributes:
        classes_: The sorted labels.
        estimators_ (list[TreeClassifier]): The fitted trees.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: Criterion = "gini",
        max_features: MaxFeatures = "sqrt",
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        max_leaf_nodes: int | None = None,
        ccp_alpha: float = 0.0,
        max_samples: int | float | None = None,
        voting: Literal["hard", "soft"] = "hard",
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        progress: bool = False,
    ) -> None:
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.max_features = max_features
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_leaf_nodes = max_leaf_nodes
        self.ccp_alpha = ccp_alpha
        self.max_samples = max_samples
        self.voting = voting
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.progress = progress

    def _get_base_estimator(self) -> BaseTree:
        tree: BaseTree = super()._get_base_estimator().set_params(criterion=self.criterion)
        return tree
