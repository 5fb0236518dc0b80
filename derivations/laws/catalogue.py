"""The kinds and the laws, which the runner and the site both read. Imports only the standard library."""

from functools import partial
from typing import NamedTuple


class EstimatorKind(NamedTuple):
    """A kind of estimator: its `method`, its factory's `keywords`, and its `optional` attributes."""

    name: str
    method: str
    keywords: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()


class LawEntry(NamedTuple):
    """A law. `theorem` is None if it tests an invariance or the definition of a method."""

    id: str
    theorem: str | None
    kinds: tuple[str, ...]
    description: str


def _index_kinds(*rows: tuple[str, ...]) -> dict[str, EstimatorKind]:
    """Index rows of a name, a method and, separated by spaces, the keywords and the optional attributes."""
    return {name: EstimatorKind(name, text, *(tuple(s.split()) for s in rest)) for name, text, *rest in rows}


_ENSEMBLE = ("n_estimators random_state", "estimators_samples_")
# The kinds that `statlearn audit` accepts.
KINDS = _index_kinds(
    ("least-squares", "Ordinary least squares with an intercept.", "", "score"),
    ("ridge", "Minimises RSS + alpha·‖β‖², with an unpenalised intercept, in X's own units.", "alpha"),
    ("lasso", "Minimises RSS/2n + alpha·‖β‖₁, with an unpenalised intercept, in X's own units.", "alpha"),
    ("logistic", "Unpenalised logistic regression for two classes, with an intercept.", "", "predict_proba"),
    ("lda", "The Bayes classifier of normal classes with a pooled covariance.", "priors", "predict_proba"),
    ("qda", "The Bayes classifier of normal classes, each with its covariance.", "priors", "predict_proba"),
    ("knn-regressor", "The mean of the nearest responses, by Euclidean distance.", "n_neighbors"),
    ("knn-classifier", "The commonest nearest label, by Euclidean distance.", "n_neighbors", "predict_proba"),
    ("smoothing-spline", "The natural cubic spline minimising RSS + λ∫(f″)², in x's own units.", "lam", "m"),
    ("additive", "An intercept and a cubic smoothing spline per column, all with one λ.", "lam"),
    ("tree-regressor", "Greedy splits by squared error.", "max_depth"),
    ("bagging", "The mean of regression trees, each on n rows drawn with replacement.", *_ENSEMBLE),
    ("forest", "Bagging in which each split sees a fresh draw of the columns, or all of them.", *_ENSEMBLE),
    (
        "adaboost",
        "Discrete AdaBoost for two classes, on stumps chosen by weighted error, Gini or entropy.",
        "n_estimators",
        "decision_function staged_predict estimators_ estimator_weights_",
    ),
    (
        "gradient-boosting",
        "Regression trees fitted in turn to the residuals, on all rows, from the mean or from 0.",
        "n_estimators learning_rate max_depth",
        "staged_predict",
    ),
)
# The rest of `statlearn_ref`, whose laws follow its signatures.
OTHER_KINDS = _index_kinds(
    ("tree-classifier", "Greedy splits by the Gini index.", "max_depth"),
    ("voting", "The vote of trees, each on a resample.", "n_estimators random_state"),
    ("logistic-additive", "An additive model for the log odds.", "lam"),
    ("bayes-classifier", "A classifier made from a function that gives the class probabilities."),
    ("bayes-error-rate", "A function of a table of class probabilities and the rows' weights."),
    ("bias-variance", "A function that splits an estimator's test error."),
    ("cross-validation", "A function that predicts held-out rows."),
    ("bootstrap", "A function that recomputes a statistic on resamples."),
)

LEAST_SQUARES, KNN, KNN_VOTE = ("least-squares",), ("knn-regressor",), ("knn-classifier",)
SPLINE, ADDITIVE, TREE = ("smoothing-spline",), ("additive",), ("tree-regressor",)
BAGGED, ADABOOST, GRADIENT = ("bagging", "forest"), ("adaboost",), ("gradient-boosting",)
TREE_VOTE, LOGISTIC, SPLIT = ("tree-classifier",), ("logistic-additive",), ("bias-variance",)
BAYES, RIDGE, LASSO = ("bayes-classifier",), ("ridge",), ("lasso",)
LOGIT, DISCRIMINANT = ("logistic",), ("lda", "qda")

SMOOTHERS = LEAST_SQUARES + RIDGE + KNN + SPLINE + ADDITIVE
REGRESSORS = SMOOTHERS + LASSO + TREE + BAGGED + GRADIENT
CLASSIFIERS = KNN_VOTE + ADABOOST + TREE_VOTE + LOGISTIC + LOGIT + DISCRIMINANT
ESTIMATORS = REGRESSORS + CLASSIFIERS + ("voting",)
UNSEEDED = SMOOTHERS + LASSO + TREE + GRADIENT + CLASSIFIERS
OF_TREES = TREE + BAGGED + ADABOOST + GRADIENT + TREE_VOTE + ("voting",)


def _define(id: str, kinds: tuple[str, ...], description: str, theorem: str | None = "") -> LawEntry:
    """Return a law. By default its `theorem` has the same id."""
    return LawEntry(id, id if theorem == "" else theorem, kinds, description)


_property = partial(_define, theorem=None)

ENTRIES = (
    _property("protocol", ESTIMATORS, "fit returns self, predict a value per row; the data are unchanged"),
    # Least squares
    _define("normal-equations", LEAST_SQUARES, "no other coefficients have a smaller RSS"),
    _define("hat-matrix", LEAST_SQUARES, "the map from y to the fit is a projection, of trace p"),
    _define("ols-moments", LEAST_SQUARES, "the coefficients and the RSS have the stated moments"),
    _define("gauss-markov", LEAST_SQUARES, "no other unbiased linear estimate has less variance"),
    _define("r-squared", LEAST_SQUARES, "the total sum of squares splits in two, and the score is R²"),
    _define("rss-nested", LEAST_SQUARES, "another column never raises the RSS"),
    # Shrinkage
    _define("ridge-solution", RIDGE, "the fit minimises the criterion, even with p > n"),
    _define("ridge-moments", RIDGE, "the slopes have the stated bias and covariance"),
    _define("ridge-variance-reduction", RIDGE, "no combination of slopes varies more than in least squares"),
    _define("ridge-beats-least-squares", RIDGE, "on orthonormal columns the slopes have the stated risk"),
    _define("ridge-limit", RIDGE, "the fit tends to the mean as alpha grows"),
    _define("penalty-monotone", RIDGE + LASSO, "a larger alpha gives no larger penalty and no smaller RSS"),
    _define("soft-threshold", LASSO, "on orthonormal columns the slopes are soft-thresholded"),
    _define("lasso-optimality", LASSO, "the fit attains the minimum that the optimality conditions give"),
    _define("lasso-zero", LASSO, "from a finite alpha on, the fit is the mean"),
    # Logistic regression and discriminant analysis
    _property("most-probable-class", LOGIT + DISCRIMINANT, "predict gives a class of largest predict_proba"),
    _property("logistic-link", LOGIT, "the log odds are linear in x"),
    _define("logistic-gradient", LOGIT, "the gradient of the log-likelihood is 0 at the fit"),
    _define("logistic-calibration", LOGIT, "the fitted probabilities sum to the number of ones"),
    _define("log-loss-proper", LOGIT, "a saturated fit attains the least log loss at each x"),
    _define("bayes-posterior", DISCRIMINANT, "the predicted class has the largest posterior"),
    _define("lda-linear", ("lda",), "the log odds follow from the priors, means and pooled covariance"),
    _define("qda-quadratic", ("qda",), "the log odds follow from the priors, means and covariances"),
    # Nearest neighbours
    _define("knn-bias", KNN, "the bias is that of the mean over the K nearest rows"),
    _define("knn-many-columns", KNN, "the bias is still right with 12 to 40 columns", "knn-bias"),
    _define("knn-variance", KNN, "the variance over the noise falls as 1/K"),
    _define("knn-test-mse", KNN, "the error against a fresh response is noise + bias² + variance"),
    _define("knn-bias-bound", KNN, "for a Lipschitz f, the neighbours' radius bounds the test error"),
    _define("knn-all-neighbours", KNN, "K = n predicts the mean everywhere"),
    _define("knn-one-neighbour", KNN, "K = 1 has no training error on distinct rows"),
    _define("knn-random-design", KNN, "a random design adds the variance of the neighbours' signal"),
    _define("knn-own-neighbour", KNN, "a training row is one of its own K neighbours"),
    _define("knn-degrees-of-freedom", KNN, "the fit has n/K degrees of freedom"),
    _property("knn-ties", KNN, "a tie at the K-th distance is settled among the tied rows"),
    _define("knn-vote", KNN_VOTE, "a commonest class among the K neighbours is predicted", "bayes-optimal"),
    _define("knn-class-probability", KNN_VOTE, "predict_proba is each class's share of the K neighbours"),
    _define("one-neighbour-bound", KNN_VOTE, "K = 1 errs as often as two independent labels differ"),
    # Splines and additive models
    _define("spline-solution", SPLINE, "the fitted values minimise the penalised criterion"),
    _property("spline-between-knots", SPLINE, "between the data the curve is the natural spline of its fit"),
    _property("spline-beyond-knots", SPLINE, "beyond the data the curve goes on as a straight line"),
    _define("spline-tied-x", SPLINE, "every row counts, even where rows share an x", "spline-solution"),
    _define("spline-few-rows", SPLINE, "three or four rows are enough to fit", "spline-solution"),
    _define("spline-other-orders", SPLINE, "the fits for m = 1 and m = 3 are minimisers", "spline-solution"),
    _define("natural-spline-optimal", SPLINE, "no curve through the fitted values is less rough"),
    _define("spline-limit-all-functions", SPLINE, "for m = 1, TSS/λ bounds the distance from the mean"),
    _define("zero-penalty", SPLINE, "λ = ∞ gives 0 for m = 0, and the mean for m = 1"),
    _define("spline-limit-m0", SPLINE, "for m = 0 the fit tends to 0 as λ grows"),
    _define("spline-limit-m1", SPLINE, "for m = 1 the fit tends to the mean as λ grows"),
    _define("spline-limit-m2", SPLINE, "the fit tends to the least-squares line as λ grows"),
    _define("spline-limit", SPLINE, "for m = 3 the fit tends to the least-squares parabola as λ grows"),
    _define("spline-interpolates", SPLINE, "the fit tends to y as λ falls to 0"),
    _define("spline-degrees-of-freedom", SPLINE, "the trace follows the penalty's eigenvalues, down to m"),
    _define("additive-solution", ADDITIVE, "the additive fit minimises its criterion", "spline-solution"),
    _define("backfitting-descent", ADDITIVE, "smoothing a partial residual again changes nothing"),
    _define("additive-linear", ADDITIVE, "a large λ gives linear regression"),
    _define("logit-inverse", LOGISTIC, "decision_function is the logit of predict_proba"),
    _define("local-scoring", LOGISTIC, "one more weighted fit to the working response changes nothing"),
    # Any linear smoother
    _define("linear-smoother-risk", SMOOTHERS, "bias and variance follow from the weights on the responses"),
    _define("optimism", SMOOTHERS, "the smoother's trace gives the gap between test and training error"),
    _define(
        "loocv-shortcut", LEAST_SQUARES + RIDGE + SPLINE, "leaving a row out divides its residual by 1 − Sᵢᵢ"
    ),
    # Trees
    _define("tree-leaf-means", TREE, "each leaf predicts the mean of its rows", "mean-minimises-rss"),
    _property("tree-best-splits", TREE + TREE_VOTE, "each split is a best one, down to max_depth"),
    _define("split-gain", TREE, "a stump lowers the RSS by the weighted squared gap between its means"),
    _define("gini-variance", TREE_VOTE, "a stump lowers the Gini index by the spread of its class shares"),
    _define("tree-full-depth", TREE, "a full tree predicts the mean y at each x", "regression-function"),
    _define("train-below-test", TREE, "a stump's expected training error is at most its test error"),
    _define("tree-leaf-votes", TREE_VOTE, "each leaf predicts a commonest class", "bayes-optimal"),
    # Bagging and forests
    _property("bagging-mean", BAGGED, "the prediction is the mean of n_estimators fits, each to n rows"),
    _define("bootstrap-inclusion", BAGGED, "rows are in resamples as often as replacement implies"),
    _define("bagging-variance", BAGGED, "on fixed data, B resamples divide the variance by B"),
    _define("bagging-bias", BAGGED, "the ensemble has the same expectation as one member"),
    _define("average-beats-members", BAGGED, "the error is the members' mean error less their spread"),
    _property("bagging-whole-rows", BAGGED, "a resample keeps each response with its own x"),
    _property("bagging-members", BAGGED, "a fully grown member reproduces the rows that it drew"),
    _property("bagging-left-out", BAGGED, "a row that was not drawn gets a drawn neighbour's response"),
    _property("bagging-best-splits", BAGGED, "a member's splits minimise the squared error of its resample"),
    _property("bagging-all-columns", ("bagging",), "every split may use every column"),
    _property("forest-some-columns", ("forest",), "a split sees a random subset of the columns, or all"),
    _property("forest-fresh-columns", ("forest",), "the columns are drawn anew for each split"),
    _define("majority-vote", ("voting",), "the vote of three members is right as often as the theorem says"),
    _define("majority-vote-bound", ("voting",), "the vote of many members errs no more often than the bound"),
    # Boosting
    _define("adaboost-rounds", ADABOOST, "each round's best stump casts a weighted vote", "adaboost-weight"),
    _define("adaboost-weight", ADABOOST, "decision_function is the stumps' weighted sum, in some unit"),
    _define("adaboost-reweighting", ADABOOST, "the new weights leave the last stump at chance"),
    _define("adaboost-bound", ADABOOST, "the training error stays under its bound"),
    _define("exponential-loss-minimiser", ADABOOST, "the score tends to the log odds, in some unit"),
    _define("boosting-residuals", GRADIENT, "each round lowers the RSS by just what its tree explains"),
    _property("boosting-rounds", GRADIENT, "each round adds a shrunken best tree of the residuals"),
    _property("stages", ADABOOST + GRADIENT, "staged_predict shows the fit after each round"),
    # Classification with known probabilities
    _define("misclassification-rate", BAYES, "the error at x is the probability of the other classes"),
    _define("bayes-optimal", BAYES, "the rule attains the least error at each x"),
    _define("bayes-two-class", BAYES, "with two classes the error is the smaller probability"),
    _define("zero-one-decomposition", BAYES, "the excess error comes from disagreeing with the Bayes class"),
    _define("bayes-error-rate", ("bayes-error-rate",), "the overall error averages the least errors"),
    # Assessment
    _define("mse-split", SPLIT, "a fixed prediction's error is reducible plus irreducible"),
    _define("mse-floor", SPLIT, "no error is below the noise variance, which the true function attains"),
    _define("bias-variance", SPLIT, "bias², variance, noise and their sum match exact expectations"),
    _define("test-mse-estimate", SPLIT, "a simulation is unbiased, and its standard error is right"),
    _define("leave-one-out", ("cross-validation",), "a held-out residual is eᵢ/(1 − Sᵢᵢ)", "loocv-shortcut"),
    _define("bootstrap-resamples", ("bootstrap",), "rows are drawn with replacement", "bootstrap-inclusion"),
    # Invariances
    _property("row-order", UNSEEDED, "the order of the rows does not matter"),
    _property("column-order", tuple(k for k in UNSEEDED if k not in SPLINE), "column order does not matter"),
    _property("x-origin", ESTIMATORS, "adding a constant to a column changes nothing"),
    _property(
        "column-units",
        LEAST_SQUARES + LOGIT + DISCRIMINANT + OF_TREES,
        "the units of one column do not matter",
    ),
    _property(
        "x-units",
        RIDGE + LASSO + KNN + KNN_VOTE + SPLINE + ADDITIVE,
        "x's units do not matter, with λ rescaled",
    ),
    _property("y-origin", REGRESSORS, "adding a constant to y adds it to the predictions"),
    _property("y-units", REGRESSORS, "multiplying y multiplies the predictions"),
    _property("label-numbers", CLASSIFIERS, "the classes may be labelled by any numbers"),
    _property("label-names", CLASSIFIERS, "the classes may be labelled by strings"),
    _property("integer-input", ESTIMATORS, "arrays of integers give what arrays of floats give"),
    _property("one-at-a-time", ESTIMATORS, "a prediction does not depend on the other rows asked about"),
    _property("no-memory", ESTIMATORS, "a fit depends on its own data and seed, and on no other fit"),
)


def get_theorem_laws(theorem: str) -> tuple[LawEntry, ...]:
    """Return the laws whose expected value comes from the theorem with the id `theorem`."""
    return tuple(entry for entry in ENTRIES if entry.theorem == theorem)


def get_kind_laws(kind: str) -> tuple[LawEntry, ...]:
    """Return the laws of `kind`, in execution order."""
    if kind not in KINDS | OTHER_KINDS:
        raise ValueError(f"kind must be one of {', '.join(KINDS)}; got kind={kind!r}.")
    return tuple(entry for entry in ENTRIES if kind in entry.kinds)
