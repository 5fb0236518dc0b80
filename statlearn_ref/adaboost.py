"""AdaBoost: forward stagewise fitting of weak classifiers under the exponential loss."""

import math
import warnings
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.utils.validation import has_fit_parameter

from statlearn_ref._cart.level import TINY
from statlearn_ref._cart.nodes import PackedTrees
from statlearn_ref._cart.search import TIE_RTOL
from statlearn_ref._ensemble import MemberInput, PresortedTreeFactory, check_member_input, create_factory
from statlearn_ref._utils.base import Classifier
from statlearn_ref._utils.cloning import EstimatorFactory
from statlearn_ref._utils.frames import take_rows
from statlearn_ref._utils.parallel import spawn_seeds
from statlearn_ref._utils.parameters import check_integer, check_number
from statlearn_ref._utils.scaling import compute_mean_weight
from statlearn_ref._utils.types import Estimator, Floats, Indices, Labels, Seed
from statlearn_ref._utils.validation import check_classes, check_fitted, check_weights
from statlearn_ref.tree import NamedImportancesMixin, TreeClassifier

SATURATION_MARGIN = 20.0  # At this margin between votes, a probability rounds to 1.
MAX_ALPHA = 2.0**52  # A large learning rate makes α diverge. Above this, the weights have no precision left.
MAX_LOG_WEIGHT = 700.0  # exp overflows just below 710.


class AdaBoostClassifier(NamedImportancesMixin, Classifier):
    r"""Discrete AdaBoost.

    With $y$ and each learner $f_b$ in $\{-1, 1\}$, round $b$ fits $f_b$ to weighted rows, measures its
    weighted error $e_b$, and sets

    $$\alpha_b = \tfrac12 \log \frac{1 - e_b}{e_b},$$

    $$w_i \leftarrow w_i \exp\bigl(-\alpha_b y_i f_b(x_i)\bigr) / Z_b,$$

    where $Z_b$ makes the weights sum to 1. The learner receives them scaled to the total of `sample_weight`,
    or to the number of rows if that is larger, since a penalty or a neighbour count reads weights as counts.

    The prediction is the sign of $F = \sum_b \alpha_b f_b$. This $\alpha_b$ minimises the exponential loss
    (`adaboost-weight`), leaves $f_b$ no better than chance under the new weights (`adaboost-reweighting`)
    and bounds the training error by $\prod_b 2\sqrt{e_b (1 - e_b)}$ (`adaboost-bound`). $F$ estimates half
    the log odds (`exponential-loss-minimiser`), so the second class has probability $1 / (1 + \exp(-2F))$.
    With $J$ classes, $\alpha_b$ gains $\tfrac12 \log(J - 1)$ (SAMME). scikit-learn reports $2\alpha_b$.

    Boosting stops early in two cases. A perfect learner would have $\alpha_b = \infty$: it gets a finite
    weight that outvotes all the others. A learner no better than chance is dropped, or kept with weight 0
    if it is the first.

    Args:
        estimator: A classifier whose `fit` takes `sample_weight`. None is `TreeClassifier(max_depth=1)`.
        n_estimators: The maximum number of rounds.
        learning_rate: A factor on each $\alpha_b$. The theorems take it to be 1.
        random_state: The seed for the learners, if they need one.

    Attributes:
        classes_: The sorted labels. With two, the second is $+1$.
        estimators_ (list[Estimator]): The learners $f_b$.
        estimator_weights_: Each round's $\alpha_b$.
        estimator_errors_: Each round's $e_b$.
    """

    classes_: Labels
    estimator_weights_: Floats
    estimator_errors_: Floats

    def __init__(
        self,
        estimator: Estimator | None = None,
        n_estimators: int = 50,
        *,
        learning_rate: float = 1.0,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the learners in sequence, starting from the weights `sample_weight`."""
        estimator = TreeClassifier(max_depth=1) if self.estimator is None else self.estimator
        factory = create_factory(estimator, classify=True)
        self.estimator_ = factory.template
        if not has_fit_parameter(self.estimator_, "sample_weight"):
            raise ValueError(f"estimator must take sample_weight in fit, got estimator={estimator!r}.")
        self._has_presorted_trees = type(self.estimator_) is TreeClassifier
        table = check_member_input(self, X, reset=True).table
        self.classes_, codes = check_classes(y, len(table))
        weights = check_weights(sample_weight, len(table))
        rate = check_number(self.learning_rate, "learning_rate", ends="()")
        seeds = spawn_seeds(self.random_state, check_integer(self.n_estimators, "n_estimators"))

        rows = weights.nonzero()[0]
        codes, weights = codes[rows], weights[rows] / min(1, compute_mean_weight(weights[rows]))
        self._has_weight = np.bincount(codes, minlength=len(self.classes_)) > 0
        class_count = np.count_nonzero(self._has_weight)
        fit_learner = self._create_fitter(factory, take_rows(table, rows), self.classes_[codes])

        # The weights soon exceed the range of floats, so the update is applied to their logarithms.
        log_weights = np.log(weights)
        log_total = min(_compute_logsumexp(log_weights), MAX_LOG_WEIGHT)
        log_weights -= log_weights.max()
        log_weights -= _compute_logsumexp(log_weights)
        self.estimators_: list[Estimator] = []
        alphas: list[float] = []
        errors: list[float] = []
        for seed in seeds:
            learner, predicted = fit_learner(weights, seed)
            is_wrong = predicted != codes
            log_error = _compute_logsumexp(log_weights.compress(is_wrong))
            error = math.exp(log_error)
            edge = (1 - 1 / class_count) - error  # The advantage over a uniform random guess.
            if not is_wrong.any():
                alpha = sum(alphas) + SATURATION_MARGIN
            elif edge > TIE_RTOL:
                alpha = rate * (math.log1p(-error) - log_error + math.log(class_count - 1)) / 2
            elif self.estimators_:
                break
            else:
                alpha = 0.0
                if edge < -TIE_RTOL:
                    message = f"The first learner is worse than chance (error={error:.3g}): its weight is 0."
                    warnings.warn(message, stacklevel=3)
            self.estimators_.append(learner)
            alphas.append(alpha)
            errors.append(error)
            if not 0 < alpha < MAX_ALPHA or not is_wrong.any():
                break
            log_weights += 2 * alpha * is_wrong
            log_weights -= _compute_logsumexp(log_weights)
            weights = np.maximum(np.exp(log_weights + log_total), TINY)
        self.estimator_weights_, self.estimator_errors_ = np.array(alphas), np.array(errors)
        if self._has_presorted_trees:
            trees = cast(list[TreeClassifier], self.estimators_)
            self._packed_trees = PackedTrees([m.tree_ for m in trees], self._compute_node_codes)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return the score $F(x)$ at `X`. With more than two classes, return each class's weighted votes."""
        return _compute_scores(self._sum_votes(X))

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the probabilities for which the scores at `X` minimise the exponential loss."""
        return self._compute_probabilities(self._sum_votes(X))

    def predict(self, X: ArrayLike) -> Labels:
        """Return the class with the most weighted votes at `X`. A tie goes to the first in `classes_`."""
        return self._select_classes(self._sum_votes(X))

    def staged_decision_function(self, X: ArrayLike) -> Iterator[Floats]:
        """Yield `decision_function(X)` after each round."""
        return map(_compute_scores, self._iter_staged_votes(X))

    def staged_predict_proba(self, X: ArrayLike) -> Iterator[Floats]:
        """Yield `predict_proba(X)` after each round."""
        return map(self._compute_probabilities, self._iter_staged_votes(X))

    def staged_predict(self, X: ArrayLike) -> Iterator[Labels]:
        """Yield `predict(X)` after each round."""
        return map(self._select_classes, self._iter_staged_votes(X))

    @property
    def feature_importances_(self) -> Floats:
        r"""The learners' importances, averaged with weights $\alpha_b$."""
        check_fitted(self)
        importances = np.array([m.feature_importances_ for m in cast(list[BaseEstimator], self.estimators_)])
        return np.asarray(self.estimator_weights_ @ importances / (self.estimator_weights_.sum() or 1))

    def _create_fitter(self, factory: EstimatorFactory, X: Any, y: Labels) -> Callable[..., Any]:
        """Return a function from weights and a seed to a fitted learner and its class codes at `X`."""

        def fit_learner(weights: Floats, seed: int) -> tuple[Any, Indices]:
            learner = factory.create_estimator(seed)
            learner.fit(X, y, sample_weight=weights)
            return learner, MemberInput(X).predict_codes(learner, self.classes_)

        if not self._has_presorted_trees:
            return fit_learner
        trees = PresortedTreeFactory(self.estimator_, self, X, y)

        def fit_tree(weights: Floats, seed: int) -> tuple[Any, Indices]:
            learner = trees.fit_tree(trees.responses, weights, seed)
            leaves = learner.tree_.find_leaves(trees.columns.X)
            return learner, self._compute_node_codes(learner.tree_.value).take(leaves)

        return fit_tree

    def _compute_node_codes(self, proportions: Floats) -> Indices:
        """Return each node's majority class, as an index in `classes_`, from a tree's class `proportions`."""
        return self._has_weight.nonzero()[0].take(proportions.argmax(axis=1))

    def _iter_staged_votes(self, X: ArrayLike) -> Iterator[Floats]:
        """Yield the weighted votes after each round, as one (classes, rows) array updated in place."""
        inputs = check_member_input(self, X, reset=False)
        predictions: Iterator[Indices]
        if self._has_presorted_trees:
            predictions = chain.from_iterable(self._packed_trees.iter_outputs(inputs.table))
        else:
            predictions = (inputs.predict_codes(learner, self.classes_) for learner in self.estimators_)
        votes: Any = 0.0
        class_codes = np.arange(len(self.classes_))[:, None]
        for codes, alpha in zip(predictions, self.estimator_weights_, strict=True):
            votes += alpha * (codes == class_codes)
            yield votes

    def _sum_votes(self, X: ArrayLike) -> Floats:
        *_, votes = self._iter_staged_votes(X)
        return votes

    def _select_classes(self, votes: Floats) -> Labels:
        return np.asarray(self.classes_.take(self._compute_logits(votes).argmax(axis=0)))

    def _compute_probabilities(self, votes: Floats) -> Floats:
        return np.asarray(softmax(self._compute_logits(votes), axis=0).T)

    def _compute_logits(self, votes: Floats) -> Floats:
        """Return 2 · `votes`, or -inf for a class whose training rows all have weight 0."""
        return np.where(self._has_weight[:, None], 2 * _equalize_ties(votes), -np.inf)


def _compute_logsumexp(values: Floats) -> float:
    """Return log Σ exp(`values`). SciPy's `logsumexp` takes longer than a small round of boosting."""
    if not len(values):
        return -math.inf
    maximum = float(values.max())
    return maximum + math.log(np.exp(values - maximum).sum())


def _equalize_ties(votes: Floats) -> Floats:
    """Return `votes` with each entry within `TIE_RTOL` of its column's maximum set to that maximum."""
    maxima = votes.max(axis=0)
    return np.where(votes >= maxima * (1 - TIE_RTOL), maxima, votes)


def _compute_scores(votes: Floats) -> Floats:
    votes = _equalize_ties(votes)
    return votes[1] - votes[0] if len(votes) == 2 else votes.T
