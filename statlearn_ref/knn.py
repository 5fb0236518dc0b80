"""K nearest neighbours: regression, classification and the choice of K."""

from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from statlearn_ref._neighbors.neighborhoods import Neighborhoods, NeighborIndex
from statlearn_ref._utils.base import Classifier, Regressor
from statlearn_ref._utils.parameters import check_integer
from statlearn_ref._utils.types import Floats, Indices, Labels
from statlearn_ref._utils.validation import (
    check_classes,
    check_matrix,
    check_vector,
    check_weights,
    check_X,
    check_y,
)

MAX_WEIGHT = 1e100  # Products of sums of weights must not overflow.
WEIGHT_RTOL = 1e-12  # Sums of weights that differ by less are equal.


class _BaseKNN:
    """Base class that indexes the training rows and finds their nearest neighbours."""

    def __init__(self, n_neighbors: int = 5) -> None:
        self.n_neighbors = n_neighbors

    def kneighbors(self, X: ArrayLike) -> tuple[Floats, Indices]:
        """Return the distances to the K nearest training rows and those rows' indices, nearest first.

        Both have shape (m, K). Where rows tie at the K-th distance, only some of them can be listed, though
        predictions use them all. Each row of positive weight counts once here.
        """
        X = check_X(self, X, reset=False)
        k = check_integer(self.n_neighbors, "n_neighbors", maximum=len(self._rows))
        distances, indices = self._index.find_nearest_rows(X, k)
        return distances, self._rows[indices]

    def _build_index(self, X: Floats, sample_weight: ArrayLike | None) -> Floats:
        """Index the rows of `X` that have positive weight, and return their weights."""
        weights = check_weights(sample_weight, len(X))
        if weights[i := weights.argmax()] > MAX_WEIGHT:
            raise ValueError(
                f"sample_weight counts rows and must be at most {MAX_WEIGHT:g}, "
                f"but sample_weight[{i}] is {weights[i]:g}."
            )
        self._rows = np.flatnonzero(weights)
        self._index = NeighborIndex(X if weights.all() else X[self._rows], weights[self._rows])
        self._check_k()
        return weights[self._rows]

    def _check_k(self) -> int:
        k, total_weight = check_integer(self.n_neighbors, "n_neighbors"), self._index.counts.sum()
        if k > total_weight * (1 + WEIGHT_RTOL):
            raise ValueError(
                f"n_neighbors={k} is more than the number of training rows, "
                f"n_samples={total_weight:.12g} (a row counts as often as its sample_weight)."
            )
        return k

    def _map_neighbors(self, X: ArrayLike, function: Callable[[Neighborhoods], Any]) -> Floats:
        """Return `function` of the K nearest neighbours of each row of `X`."""
        X = check_X(self, X, reset=False)
        batches = self._index.iter_neighborhoods(X, self._check_k())
        queries, values = zip(*((batch.queries, function(batch)) for batch in batches), strict=True)
        return np.asarray(np.concatenate(values)[np.argsort(np.concatenate(queries))])


class KNNRegressor(_BaseKNN, Regressor):
    r"""Predicts the mean response of the K nearest training rows.

    $$\hat f(x_0) = \frac{1}{K} \sum_{i \in N_0} y_i$$

    Here $N_0$ is the set of the K rows nearest to $x_0$.

    Distance is Euclidean, in the columns' own units. Rows tied at the K-th distance (to within the rounding
    of a distance) share the remaining weight equally, so the order of the rows never matters. A categorical
    column has no distance, and raises ValueError.

    Obeys `knn-variance`, `knn-bias`, `knn-test-mse`, `knn-all-neighbours`, `knn-one-neighbour`,
    `knn-random-design`, `knn-degrees-of-freedom` and, ties included, `linear-smoother-risk`.

    Args:
        n_neighbors: K, from 1 to the number of training rows.

    Examples:
        >>> KNNRegressor(n_neighbors=1).fit([[0], [2]], [0, 10]).predict([[0.5], [1]])
        array([0., 5.])
    """

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Store X, of shape (n, p), and y, of shape (n,). A row of weight w counts as w of the K rows."""
        X = check_X(self, X, reset=True)
        y = check_y(y, len(X))
        weights = self._build_index(X, sample_weight)
        # Equal rows are merged into one point, whose response is their mean.
        self._y = np.bincount(self._index.point_of_row, weights * y[self._rows]) / self._index.counts
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Return the mean response of the K nearest neighbours of each row of X."""

        def compute_mean(neighbors: Neighborhoods) -> Floats:
            return np.asarray(np.average(self._y[neighbors.indices], weights=neighbors.weights, axis=1))

        return self._map_neighbors(X, compute_mean)

    def staged_predict(self, X: ArrayLike) -> Iterator[Floats]:
        """Return an iterator over the predictions for K = 1, 2, ..., `n_neighbors`, from one search."""

        def compute_means(neighbors: Neighborhoods) -> Floats:
            sums = neighbors.counts * self._y[neighbors.indices]
            return neighbors.compute_running_means(neighbors.counts, sums, self.n_neighbors)

        return iter(self._map_neighbors(X, compute_means).T)

    def variance_factor(self, X: ArrayLike) -> Floats:
        r"""Return $\operatorname{Var}(\hat f(x)) / \sigma^2$ at each row of X: $1/K$, or less with ties."""

        def sum_squared_weights(neighbors: Neighborhoods) -> Any:
            fractions = neighbors.weights / neighbors.weights.sum(axis=1, keepdims=True)
            return (fractions**2 / neighbors.counts).sum(axis=1)

        return self._map_neighbors(X, sum_squared_weights)


class KNNClassifier(_BaseKNN, Classifier):
    r"""Predicts the most common class among the K nearest training rows.

    $$\hat p_j(x_0) = \frac{1}{K} \sum_{i \in N_0} \mathbb{I}(y_i = j)$$

    Neighbours and their ties are as in `KNNRegressor`. A tied vote goes to the class with the nearer
    neighbour, and to the first in `classes_` only if the classes' neighbours are at identical distances.
    So that `predict` is the argmax of `predict_proba`, the tie's loser can be lower by one rounding unit.

    Obeys `knn-class-probability` and `one-neighbour-bound`.

    Args:
        n_neighbors: K, from 1 to the number of training rows.

    Attributes:
        classes_: The distinct labels, sorted.
    """

    classes_: Labels

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Store X, of shape (n, p), and the labels y. A row of weight w counts as w of the K rows."""
        X = check_X(self, X, reset=True)
        self.classes_, codes = check_classes(y, len(X))
        weights, points = self._build_index(X, sample_weight), self._index.point_of_row
        # Equal rows are merged into one point, whose response is the fraction of them in each class.
        self._y = csr_array((weights, (points, codes[self._rows])), (points.max() + 1, len(self.classes_)))
        self._y.data /= np.repeat(self._index.counts, np.diff(self._y.indptr))
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return each class's fraction of the K votes, of shape (m, classes)."""
        return self._map_neighbors(X, self._compute_probabilities)

    def predict(self, X: ArrayLike) -> Labels:
        """Return the class with the most votes at each row of X."""
        winners = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])

    def _count_votes(self, indices: Indices, weights: Floats) -> Floats:
        """Return, for each row of `indices`, the sum of those points' `weights` by class."""
        row_starts = np.arange(0, indices.size + 1, indices.shape[1])
        voters = csr_array((weights.ravel(), indices.ravel(), row_starts), (len(indices), self._y.shape[0]))
        return np.asarray((voters @ self._y).toarray())

    def _compute_probabilities(self, neighbors: Neighborhoods) -> Floats:
        """Return the vote fractions, with ties broken by the votes at each distance rank in turn."""
        votes = self._count_votes(neighbors.indices, neighbors.weights)
        fractions, is_best = votes / votes.sum(axis=1, keepdims=True), _is_row_maximum(votes)
        for rank in range(neighbors.last_rank.max() + 1):
            if not (tied := np.flatnonzero(is_best.sum(axis=1) > 1)).size:
                break
            weights = neighbors.weights[tied] * (neighbors.ranks[tied] == rank)
            rank_votes = self._count_votes(neighbors.indices[tied], weights)
            is_best[tied] &= _is_row_maximum(rank_votes * is_best[tied])
        winners = is_best.argmax(axis=1, keepdims=True)
        best = np.take_along_axis(fractions, winners, axis=1)
        limits = np.where(np.arange(len(self.classes_)) < winners, np.nextafter(best, 0), best)
        return np.asarray(np.minimum(fractions, limits))


def _is_row_maximum(votes: Floats) -> NDArray[np.bool_]:
    return np.asarray(votes >= votes.max(axis=1, keepdims=True) * (1 - WEIGHT_RTOL))


def knn_loocv(X: ArrayLike, y: ArrayLike, max_neighbors: int) -> Floats:
    r"""Return the leave-one-out MSE of `KNNRegressor` for K = 1, ..., `max_neighbors`, from one search.

    $$\mathrm{CV}(K) = \frac{1}{n} \sum_i \bigl(y_i - \hat f_K^{(-i)}(x_i)\bigr)^2$$

    It equals refitting without each row in turn, ties and repeated rows included. Each of those fits obeys
    `knn-test-mse`.

    Args:
        X: The predictors, of shape (n, p), or flat for one predictor.
        y: The responses, of shape (n,).
        max_neighbors: The largest K, at most n − 1.

    Returns:
        An array whose entry K − 1 is CV(K), so the best K is `errors.argmin() + 1`.
    """
    X = check_matrix(X, flat_ok=True)
    y = check_vector(y, "y", len(X))
    k = check_integer(max_neighbors, "max_neighbors", maximum=len(X) - 1)
    y = y - np.median(y)  # Centring leaves the errors unchanged and reduces rounding.
    index = NeighborIndex(X, np.ones(len(X)))
    sums, squared_errors = np.bincount(index.point_of_row, y), np.zeros(k)
    for neighbors in index.iter_neighborhoods(X, k + 1):
        held_out = y[neighbors.queries, None]
        is_self = neighbors.indices == index.point_of_row[neighbors.queries, None]
        other_sums = sums[neighbors.indices] - is_self * held_out
        means = neighbors.compute_running_means(neighbors.counts - is_self, other_sums, k)
        squared_errors += ((held_out - means) ** 2).sum(axis=0)
    return squared_errors / len(X)
