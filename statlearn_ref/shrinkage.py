"""Ridge regression and the lasso: least squares with a penalty on the slopes."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from statlearn_ref._least_squares import check_weight_ratio
from statlearn_ref._linear.base import DesignMixin
from statlearn_ref._linear.paths import LassoPath, PenalizedPath, RidgePath
from statlearn_ref._utils.base import Regressor
from statlearn_ref._utils.categorical import encode_X
from statlearn_ref._utils.parallel import spawn_seeds
from statlearn_ref._utils.parameters import check_choice, check_number
from statlearn_ref._utils.scaling import normalize_weights
from statlearn_ref._utils.types import Floats, Seed
from statlearn_ref._utils.validation import check_fitted, check_vector, check_weights, check_y
from statlearn_ref.cross_validation import FoldSpecification, build_folds


class PenalizedRegressor(DesignMixin, Regressor):
    """Fits a penalised linear model at `alpha`, or at the penalty of least cross-validation error."""

    alpha_: float
    coef_: Floats
    intercept_: float
    cv_errors_: Floats | None

    _path_class: ClassVar[type[PenalizedPath]]
    _default_fold_count: ClassVar[float]

    def __init__(
        self,
        alpha: float | None = None,
        *,
        fit_intercept: bool = True,
        standardize: bool = False,
        cv: FoldSpecification | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to X, of shape (n, p), and y, of shape (n,). Rows of weight 0 are dropped."""
        check_choice(self.fit_intercept, "fit_intercept", (True, False))
        check_choice(self.standardize, "standardize", (True, False))
        alpha = None if self.alpha is None else check_number(self.alpha, "alpha")
        X = encode_X(self, X, reset=True)
        y, weights = check_y(y, len(X)), check_weights(sample_weight, len(X))
        X = self._fit_design(X, weights, self.fit_intercept)
        if sample_weight is not None:
            check_weight_ratio(X, y, weights, self.fit_intercept)
        self._path, self.cv_errors_ = self._build_path(X, y, weights), None
        if alpha is None:
            alphas = self._path.build_grid()
            self.cv_errors_ = errors = self._cross_validate(X, y, weights, alphas)
            if not np.isfinite(errors).all():
                raise ValueError(f"The squared errors overflow: y reaches {np.abs(y).max():g}. Rescale y.")
            alpha = float(alphas[(errors <= errors.min() * (1 + 1e-12)).argmax()])  # The largest, if tied.
        self.alpha_, self.coef_ = alpha, self._path.solve(np.array([alpha]))[0]
        self.intercept_ = float(self._path.predict(np.zeros((1, X.shape[1])), self.coef_)[0])
        return self

    def predict(self, X: ArrayLike) -> Floats:
        r"""Return $\hat\beta_0 + x^\top \hat\beta$ at each row of X."""
        design = self._build_design(X)
        return self._path.predict(design, self.coef_)

    def compute_path(self, alphas: ArrayLike | None = None) -> Floats:
        """Return the slopes on the training data, one row for each of `alphas`, by default `alphas_`."""
        check_fitted(self)
        penalties = self.alphas_ if alphas is None else check_vector(alphas, "alphas")
        if penalties.min() < 0:
            raise ValueError(f"alphas must be non-negative, but contains {penalties.min():g}.")
        return self._path.solve(penalties)

    @property
    def alphas_(self) -> Floats:
        """At least 100 decreasing penalties, which span the fits from the mean to least squares."""
        check_fitted(self)
        return self._path.build_grid()

    def _build_path(self, X: Floats, y: Floats, weights: Floats) -> PenalizedPath:
        if not weights.all():
            X, y, weights = (array[weights > 0] for array in (X, y, weights))
        return self._path_class(X, y, weights, bool(self.fit_intercept), bool(self.standardize))

    def _cross_validate(self, X: Floats, y: Floats, weights: Floats, alphas: Floats) -> Floats:
        """Return the weighted mean squared error of the held-out predictions, for each of `alphas`."""
        cv = self.cv
        if cv is None or isinstance(cv, str | int | np.integer):  # A splitter indexes all rows.
            if not weights.all():
                X, y, weights = (array[weights > 0] for array in (X, y, weights))
            if len(y) < 2:
                raise ValueError("alpha=None cross-validates, which needs 2 rows, but got 1 sample.")
            cv = min(self._default_fold_count, len(y)) if cv is None else cv
            if isinstance(self._path, RidgePath) and cv in ("loo", len(y)):
                return self._path.compute_leave_one_out_errors(X, y, alphas)
        ratios, totals, total_weight = normalize_weights(weights)[0], np.zeros(len(alphas)), 0.0
        for train, test in build_folds(cv, X, y, None, False, spawn_seeds(self.random_state, 2)[0]):
            train = np.delete(np.arange(len(y)), test) if train is None else train
            path = self._build_path(X[train], y[train], check_weights(weights[train], len(train)))
            errors = path.predict(X[test], path.solve(alphas))
            errors -= y[test, None]
            totals += ratios[test] @ np.square(errors, out=errors)
            total_weight += ratios[test].sum()
        return totals / total_weight


class Ridge(PenalizedRegressor):
    r"""Ridge regression: least squares with a penalty on the squared slopes.

    $$\hat\beta = \operatorname*{arg\,min}_{\beta_0, \beta}
      \sum_i w_i \bigl(y_i - \beta_0 - x_i^\top \beta\bigr)^2 + \alpha \lVert \beta \rVert^2$$

    $\alpha$ is scikit-learn's `alpha`, and the theorems' $\lambda$. The intercept is not penalised. The fit
    is unique even with collinear columns or $p > n$, and `alpha=0` gives its limit, the shortest
    least-squares solution. The penalty depends on each column's unit, unless `standardize` is set.
    Categorical columns are dummy-coded as in `LinearRegression`, so it depends on their first level too.

    Obeys `ridge-solution`, `ridge-moments`, `ridge-variance-reduction`, `ridge-beats-least-squares`,
    `ridge-limit` and `penalty-monotone`.

    Args:
        alpha: The penalty, at least 0. None selects the one of `alphas_` with the least `cv_errors_`.
        fit_intercept: Whether the model has $\beta_0$.
        standardize: Whether to penalise each slope times its column's standard deviation (its root mean
            square, without an intercept), as glmnet does. `coef_` stays in the units of X.
        cv: The folds, as in `cross_validate`. The default leaves one out, which takes a single fit and
            keeps the standard deviations of the whole sample.
        random_state: Seeds the folds.

    Attributes:
        alpha_: The penalty of the fit.
        coef_: The slopes, one per numeric column or dummy variable.
        coef_names_: The name of each of `coef_`.
        intercept_: $\hat\beta_0$, or 0.
        alphas_: At least 100 decreasing penalties, which span the fits from the mean to least squares.
        cv_errors_: The cross-validated mean squared error at each of `alphas_`; None if `alpha` is given.

    Examples:
        >>> model = Ridge(alpha=5).fit([[0], [1], [2], [3]], [1, 3, 4, 8])
        >>> model.coef_.round(2), model.compute_path([0, 50]).round(2).tolist()
        (array([1.1]), [[2.2], [0.2]])
    """

    _path_class, _default_fold_count = RidgePath, np.inf


class Lasso(PenalizedRegressor):
    r"""The lasso: least squares with a penalty on the absolute slopes, which sets some of them to 0.

    $$\hat\beta = \operatorname*{arg\,min}_{\beta_0, \beta} \frac{1}{2 \sum_i w_i}
      \sum_i w_i \bigl(y_i - \beta_0 - x_i^\top \beta\bigr)^2 + \alpha \lVert \beta \rVert_1$$

    $\alpha$ is scikit-learn's `alpha`, so the theorems' $\lambda$ is $n\alpha$. The intercept is not
    penalised. The solution is piecewise linear in $\alpha$, and `fit` follows it from knot to knot, so it
    is exact to rounding and has no tolerance. With collinear columns the fitted values are unique but the
    slopes may not be: `coef_` is then a solution whose non-zero columns are linearly independent.

    The penalty depends on each column's unit, unless `standardize` is set. Categorical columns are
    dummy-coded as in `LinearRegression`, so it depends on their first level too.

    Obeys `soft-threshold`, `lasso-optimality`, `lasso-zero` and `penalty-monotone`.

    Args:
        alpha: The penalty, at least 0. None selects the one of `alphas_` with the least `cv_errors_`.
        fit_intercept: Whether the model has $\beta_0$.
        standardize: Whether to penalise each slope times its column's standard deviation (its root mean
            square, without an intercept), as glmnet does. `coef_` stays in the units of X.
        cv: The folds, as in `cross_validate`. The default is 10 random folds, or n if that is fewer.
        random_state: Seeds the folds.

    Attributes:
        alpha_: The penalty of the fit.
        coef_: The slopes, one per numeric column or dummy variable.
        coef_names_: The name of each of `coef_`.
        intercept_: $\hat\beta_0$, or 0.
        alphas_: At least 100 decreasing penalties. The first is the least at which every slope is 0.
        cv_errors_: The cross-validated mean squared error at each of `alphas_`; None if `alpha` is given.

    Examples:
        >>> model = Lasso(alpha=1).fit([[0, 1], [1, 0], [2, 0], [3, 1]], [1, 3, 4, 8])
        >>> model.coef_.round(2)
        array([1.4, 0. ])
    """

    _path_class, _default_fold_count = LassoPath, 10
