"""Bagging (bootstrap aggregation): the mean or the majority vote of fits to bootstrap resamples."""

import numbers
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import batched, chain
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from statlearn_ref._cart.level import TINY
from statlearn_ref._cart.nodes import PackedTrees
from statlearn_ref._ensemble import MemberInput, PresortedTreeFactory, check_member_input, create_factory
from statlearn_ref._utils.base import Classifier, Regressor
from statlearn_ref._utils.cloning import EstimatorFactory
from statlearn_ref._utils.frames import take_rows
from statlearn_ref._utils.parallel import map_tasks, spawn_seeds
from statlearn_ref._utils.parameters import check_choice, check_integer, check_number
from statlearn_ref._utils.types import Estimator, Floats, Indices, Labels, Seed
from statlearn_ref._utils.validation import check_classes, check_fitted, check_weights, check_y
from statlearn_ref.metrics import misclassification_rate, r_squared
from statlearn_ref.tree import BaseTree, TreeClassifier, TreeRegressor

# A batch of trees holds at most this many rows, and fewer if a row has over 4 responses or 64 features.
MAX_BATCH_ROWS = 2**16


class BootstrapSampler:
    """Draws resamples of the rows of positive weight. Each is a function of its seed, so none is stored.

    Unequal `weights` are applied by systematic resampling of a uniform bootstrap sample. Drawing by weight
    directly would put a heavy row in every resample, and leave it without an out-of-bag prediction.
    """

    def __init__(self, weights: Floats, max_samples: int | float | None) -> None:
        self.rows: Indices = weights.nonzero()[0]
        if isinstance(max_samples, numbers.Integral):
            self.size: int = check_integer(max_samples, "max_samples")
        else:
            multiple = 1 if max_samples is None else check_number(max_samples, "max_samples", ends="()")
            self.size = max(1, round(multiple * len(self.rows)))
        is_uniform = weights[self.rows].min() == weights.max()
        self.weights = None if is_uniform else np.maximum(weights / weights.max(), TINY)

    def draw_rows(self, seed: int) -> Indices:
        """Return the row indices of the resample for `seed`, with repeats."""
        rng = np.random.default_rng(seed)
        if self.weights is None:
            return self.rows[rng.integers(len(self.rows), size=self.size)]
        rows = self.rows[rng.integers(len(self.rows), size=max(self.size, len(self.rows)))]
        cumulative = self.weights[rows].cumsum()
        grid = (rng.random() + np.arange(self.size)) / self.size
        return np.asarray(rows[(cumulative / cumulative[-1]).searchsorted(grid)])


class BaseBagging(BaseEstimator):  # type: ignore[misc]
    """Fits a member to each resample and averages the members' outputs.

    An output is one number in regression, and a vote or a probability per class in classification. The
    subclasses define how to validate y, compute an output and score the average.
    """

    _tree_type: type[BaseTree]
    oob_score_: float
    estimators_: list[Estimator]

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit a member to each bootstrap sample, whose rows are redrawn in proportion to `sample_weight`."""
        classify = isinstance(self, Classifier)
        factory = create_factory(self._get_base_estimator(), classify=classify)
        self.estimator_ = factory.template
        self._has_presorted_trees = type(self.estimator_) is self._tree_type
        table = check_member_input(self, X, reset=True).table
        y = self._check_target(y, len(table))
        weights = check_weights(sample_weight, len(table))
        check_choice(self.oob_score, "oob_score", (False, True))
        self._seeds = spawn_seeds(self.random_state, check_integer(self.n_estimators, "n_estimators"))
        self._sampler = BootstrapSampler(weights, self.max_samples)

        run = partial(map_tasks, n_jobs=self.n_jobs, progress=self.progress, description="Bagging")
        if self._has_presorted_trees:
            trees = PresortedTreeFactory(self.estimator_, self, table, y)
            rows_per_tree = max(len(y), trees.responses.size // 4, table.size // 64)
            batches = list(batched(self._seeds, max(1, MAX_BATCH_ROWS // rows_per_tree), strict=False))
            self.estimators_ = members = list(chain(*run(partial(_fit_trees, trees, self._sampler), batches)))
            self._packed_trees = PackedTrees([m.tree_ for m in members], self._convert_node_values)
        else:
            fit_member = partial(_fit_member, factory, self._sampler, table, y, classify)
            self.estimators_ = run(fit_member, self._seeds)

        for name in ("oob_score_", "oob_prediction_", "oob_decision_function_"):
            self.__dict__.pop(name, None)
        if self.oob_score:
            self._score_out_of_bag(X, y, weights)
        return self

    @property
    def estimators_samples_(self) -> list[Indices]:
        """The rows drawn for each member, repeats included."""
        check_fitted(self)
        return [self._sampler.draw_rows(seed) for seed in self._seeds]

    def _iter_outputs(self, X: ArrayLike) -> Iterator[Floats]:
        """Validate `X` and yield the members' outputs in batches of shape (members, rows, outputs)."""
        inputs = check_member_input(self, X, reset=False)
        if self._has_presorted_trees:
            return self._packed_trees.iter_outputs(inputs.table)
        return (self._compute_output(member, inputs)[None] for member in self.estimators_)

    def _average_outputs(self, X: ArrayLike) -> Floats:
        """Return the mean of the members' outputs at `X`, of shape (rows, outputs)."""
        batches, scale = self._iter_outputs(X), _compute_sum_scale(len(self.estimators_))
        total = sum((outputs * scale).sum(axis=0) for outputs in batches)
        return np.asarray(total / (len(self.estimators_) * scale))

    def _score_out_of_bag(self, X: ArrayLike, y: Labels, weights: Floats) -> None:
        """Store each row's mean output over the members whose resample lacks it, and set `oob_score_`."""
        scale = _compute_sum_scale(len(self.estimators_))
        total, counts = np.zeros(()), np.zeros((len(y), 1))
        for seed, output in zip(self._seeds, chain.from_iterable(self._iter_outputs(X)), strict=True):
            is_out_of_bag = np.bincount(self._sampler.draw_rows(seed), minlength=len(y))[:, None] == 0
            total = total + np.where(is_out_of_bag, output * scale, 0)
            counts += is_out_of_bag
        average = total / np.where(counts > 0, counts * scale, np.nan)
        self._store_out_of_bag(average)
        if (scored := (counts[:, 0] > 0) & (weights > 0)).any():
            relative_weights = weights[scored] / weights[scored].max()
            self.oob_score_ = self._score_average(y[scored], average[scored], relative_weights)
        else:
            message = f"Every row is in every resample (n_estimators={self.n_estimators}): oob_score_ is NaN."
            warnings.warn(message, stacklevel=4)
            self.oob_score_ = np.nan

    def _get_base_estimator(self) -> Any:
        return self._tree_type() if self.estimator is None else self.estimator

    def _convert_node_values(self, values: Floats) -> Floats:
        return values


class BaggingRegressor(Regressor, BaseBagging):
    r"""The mean of one regression method over bootstrap resamples.

    $$\hat f(x) = \frac1B \sum_{b=1}^B \hat f_b(x)$$

    Each $\hat f_b$ is fitted to $n'$ rows drawn with replacement (`bootstrap-inclusion`). The mean has the
    bias of one member (`bagging-bias`) and, if members have variance $v$ and correlation $\rho$, the
    variance $\rho v + (1 - \rho) v / B$ (`bagging-variance`). Its squared error is at most the members'
    average (`average-beats-members`).

    Args:
        estimator: Any object with `fit` and `predict`. None is a full `TreeRegressor`, whose
            `min_samples_leaf` counts a repeated row once. A data frame reaches it with its dtypes, and
            missing values reach it as they are.
        n_estimators: The number of members, $B$.
        max_samples: $n'$: a count, or a multiple of the number of rows of positive weight. None is 1.0.
        oob_score: Whether to predict each training row from the members that did not see it.
        n_jobs: The number of joblib workers. It does not change the result.
        random_state: The seed for the resamples and the members.
        progress: Whether to draw a progress bar.

    Attributes:
        estimators_ (list[Estimator]): The fitted members.
        oob_prediction_: With `oob_score`, the out-of-bag predictions; NaN for a row in every resample.
        oob_score_: Their $R^2$, over the other rows.
    """

    oob_prediction_: Floats

    _tree_type = TreeRegressor

    def __init__(
        self,
        estimator: Estimator | None = None,
        n_estimators: int = 10,
        *,
        max_samples: int | float | None = None,
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        progress: bool = False,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.progress = progress

    def predict(self, X: ArrayLike) -> Floats:
        """Return the mean of the members' predictions at `X`."""
        return self._average_outputs(X)[:, 0]

    def _check_target(self, y: ArrayLike, row_count: int) -> Floats:
        return check_y(y, row_count)

    def _compute_output(self, member: Any, inputs: MemberInput) -> Floats:
        return np.asarray(inputs.call_method(member.predict), dtype=np.float64).reshape(len(inputs.table), 1)

    def _store_out_of_bag(self, average: Floats) -> None:
        self.oob_prediction_ = average[:, 0]

    def _score_average(self, y: Floats, average: Floats, weights: Floats) -> float:
        return r_squared(y, average, weights)


class BaggingClassifier(Classifier, BaseBagging):
    r"""The majority vote of one classification method over bootstrap resamples.

    $$\hat g(x) = \operatorname*{arg\,max}_j \frac1B \sum_{b=1}^B \mathbb{I}(\hat g_b(x) = j)$$

    Each $\hat g_b$ is fitted to $n'$ rows drawn with replacement (`bootstrap-inclusion`). A tie goes to the
    first in `classes_`. A vote of independent members that beat chance beats each (`majority-vote`), and
    each vote fraction is a mean that obeys `bagging-bias` and `bagging-variance`.

    Args:
        estimator: Any classifier. None is a full `TreeClassifier`, whose `min_samples_leaf` counts a
            repeated row once. A resample with only one class votes for that class.
        n_estimators: The number of members, $B$.
        max_samples: $n'$: a count, or a multiple of the number of rows of positive weight. None is 1.0.
        voting: "hard" counts votes. "soft" averages the members' probabilities, as scikit-learn does.
        oob_score: Whether to predict each training row from the members that did not see it.
        n_jobs: The number of joblib workers. It does not change the result.
        random_state: The seed for the resamples and the members.
        progress: Whether to draw a progress bar.

    Attributes:
        classes_: The sorted labels.
        estimators_ (list[Estimator]): The fitted members.
        oob_decision_function_: With `oob_score`, the out-of-bag class proportions; NaN for a row that is
            in every resample.
        oob_score_: Their accuracy, over the other rows.
    """

    classes_: Labels
    oob_decision_function_: Floats

    _tree_type = TreeClassifier

    def __init__(
        self,
        estimator: Estimator | None = None,
        n_estimators: int = 10,
        *,
        max_samples: int | float | None = None,
        voting: Literal["hard", "soft"] = "hard",
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        progress: bool = False,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.voting = voting
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.progress = progress

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return each class's fraction of the votes, or its mean probability, in the order of `classes_`."""
        return self._average_outputs(X)

    def predict(self, X: ArrayLike) -> Labels:
        """Return the class that maximises `predict_proba` at each row of `X`."""
        codes = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_.take(codes))

    def _check_target(self, y: ArrayLike, row_count: int) -> Labels:
        check_choice(self.voting, "voting", ("hard", "soft"))
        if self.voting == "soft" and not hasattr(self.estimator_, "predict_proba"):
            raise ValueError(f"voting='soft' needs predict_proba, which estimator={self.estimator!r} lacks.")
        self.classes_, codes = check_classes(y, row_count)
        return self.classes_[codes]

    def _compute_output(self, member: Any, inputs: MemberInput) -> Floats:
        if self.voting == "hard":
            return self._encode_one_hot(inputs.predict_codes(member, self.classes_))
        probabilities = np.zeros((len(inputs.table), len(self.classes_)))  # A resample may lack some classes.
        probabilities[:, self.classes_.searchsorted(member.classes_)] = inputs.call_method(
            member.predict_proba
        )
        return probabilities

    def _convert_node_values(self, values: Floats) -> Floats:
        return self._encode_one_hot(values.argmax(axis=1)) if self.voting == "hard" else values

    def _encode_one_hot(self, codes: Indices) -> Floats:
        return np.eye(len(self.classes_)).take(codes, axis=0)

    def _store_out_of_bag(self, average: Floats) -> None:
        self.oob_decision_function_ = average

    def _score_average(self, y: Labels, average: Floats, weights: Floats) -> float:
        return 1 - misclassification_rate(y, self.classes_[average.argmax(axis=1)], weights)


def _fit_trees(factory: PresortedTreeFactory, sampler: BootstrapSampler, seeds: Sequence[int]) -> list[Any]:
    """Return a tree for each of `seeds`, fitted with the multiplicities of its resample as weights."""
    counts = [np.bincount(sampler.draw_rows(seed), minlength=factory.columns.row_count) for seed in seeds]
    return factory.fit_batch(np.array(counts, dtype=np.float64), seeds)


def _fit_member(
    factory: EstimatorFactory, sampler: BootstrapSampler, X: Any, y: Labels, classify: bool, seed: int
) -> Any:
    """Return a member fitted to the resample of `X` and `y` for `seed`."""
    rows = sampler.draw_rows(seed)
    has_one_class = classify and (y[rows] == y[rows[0]]).all()  # Many classifiers reject such a sample.
    member = TreeClassifier() if has_one_class else factory.create_estimator(seed)
    member.fit(take_rows(X, rows), y[rows])
    return member


def _compute_sum_scale(term_count: int) -> float:
    """Return a power of two that scales `term_count` floats exactly, so that their sum cannot overflow."""
    return 0.5 ** term_count.bit_length()
