"""Laws of logistic regression and discriminant analysis. `predict_proba` has a column per sorted label."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import special
lazy from scipy import stats

from derivations.laws.context import LawContext, register_law
from derivations.laws.estimator_adapter import EstimatorAdapter
from derivations.laws.outcomes import PropertyViolation
from derivations.laws.problems import Array, Problem, add_intercept, format_value

MIN_PROBABILITY = 1e-3  # Below this, a probability's absolute rounding error may dominate its logarithm.


def predict_probabilities(fitted: EstimatorAdapter, points: Array) -> Array:
    """Return `predict_proba` at `points`."""
    return fitted.call_method("predict_proba", points, (len(points), len(fitted.labels)))


@register_law("most-probable-class", 0.5)
def check_most_probable_class(context: LawContext, problem: Problem) -> None:
    fitted, points = context.fit(problem), problem.points
    table = predict_probabilities(fitted, points)
    context.assert_equal("the sum of the probabilities", table.sum(axis=1), 1.0, at=points)
    chosen = table[np.arange(len(points)), fitted.labels.searchsorted(fitted.predict(points))]
    context.assert_equal("the probability of the predicted class", chosen, table.max(axis=1), at=points)


@register_law("logistic-link", 0.5)
def check_logistic_link(context: LawContext, problem: Problem) -> None:
    table = predict_probabilities(context.fit(problem), problem.points)
    if (kept := table.min(axis=1) > MIN_PROBABILITY).any():
        design, log_odds = add_intercept(problem.points[kept]), special.logit(table[kept, 1])
        linear = design @ np.linalg.lstsq(design, log_odds)[0]
        quantity = "against the nearest linear function, the log odds"
        context.assert_equal(quantity, log_odds, linear, at=problem.points[kept])


@register_law("logistic-gradient", 2)
def check_logistic_gradient(context: LawContext, problem: Problem) -> None:
    p, design = predict_probabilities(context.fit(problem), problem.X)[:, 1], problem.design
    gradient = [context.evaluate("gradient", X=design, y=problem.y, p=p, v=v) for v in np.eye(problem.p + 1)]
    quantity = "the gradient of the log-likelihood at the fit, intercept first"
    context.assert_equal(quantity, gradient, 0.0, np.abs(design).sum(axis=0))


@register_law("logistic-calibration", 0.5)
def check_logistic_calibration(context: LawContext, problem: Problem) -> None:
    total = predict_probabilities(context.fit(problem), problem.X)[:, 1].sum()
    expected = context.evaluate(y=problem.y, n=problem.n)
    context.assert_equal("the sum of the fitted probabilities", total, expected, problem.n)


@register_law("log-loss-proper", 0.5)
def check_log_loss_proper(context: LawContext, problem: Problem) -> None:
    # On one binary column the model is saturated, so it can attain the least loss at each value.
    x, y = np.r_[problem.X[:, 0] > np.median(problem.X[:, 0]), 0, 0, 1, 1], np.r_[problem.y, 0, 1, 0, 1]
    table = predict_probabilities(context.fit(problem.replace(X=1.0 * x[:, None], y=y)), np.eye(2)[:, 1:])
    for value, q in enumerate(table):
        labels = y[x == value]
        least = context.evaluate("least", p=np.bincount(labels) / len(labels), J=2)
        quantity = f"on one 0/1 column, with class counts {format_value(np.bincount(labels))}, the log loss"
        context.assert_equal(quantity, -np.log(q[labels]).mean(), least)


class NormalClasses(NamedTuple):
    """The estimated prior, mean and covariance of each class."""

    priors: Array
    means: Array
    covariances: Array


def _iter_estimates(problem: Problem, is_pooled: bool) -> Iterator[NormalClasses]:
    """Yield the estimates under each convention: the unbiased covariance, then maximum likelihood."""
    groups = [problem.X[problem.y == label] for label in np.unique(problem.y)]
    counts = np.array([len(rows) for rows in groups])
    priors = np.array(problem.keywords["priors"] or counts / problem.n)
    means = np.array([rows.mean(axis=0) for rows in groups])
    scatters = np.array([(rows - mean).T @ (rows - mean) for rows, mean in zip(groups, means, strict=True)])
    if is_pooled:  # Some libraries weight the classes' maximum-likelihood covariances by the priors.
        weightings = [1 / (problem.n - len(groups)), 1 / problem.n, (priors / counts)[:, None, None]]
        estimates = [np.array([(weights * scatters).sum(axis=0)] * len(groups)) for weights in weightings]
    else:
        estimates = [scatters / divisors[:, None, None] for divisors in (counts - 1, counts)]
    return (NormalClasses(priors, means, covariances) for covariances in estimates)


type EstimateCheck = Callable[[NormalClasses, EstimatorAdapter, str], None]


def _check_estimates(context: LawContext, problem: Problem, check: EstimateCheck) -> None:
    """Assert that `check` passes under some convention, with the default priors and with unequal ones."""
    ranks = np.arange(len(set(problem.y)), 0, -1) ** 2
    for priors in (None, (ranks / ranks.sum()).tolist()):
        changed = problem.replace(priors=priors)
        fitted, violations = context.fit(changed), []
        for estimate in _iter_estimates(changed, context.kind == "lda"):
            try:
                check(estimate, fitted, f"with priors={format_value(priors)}, " if priors else "")
                break
            except PropertyViolation as violation:
                violations.append(violation)
        else:
            raise violations[0]


@register_law("lda-linear")
@register_law("qda-quadratic")
def check_normal_log_odds(context: LawContext, problem: Problem) -> None:
    def check(estimate: NormalClasses, fitted: EstimatorAdapter, condition: str) -> None:
        points = problem.points[-16:]
        table = predict_probabilities(fitted, points)
        for k in range(1, len(fitted.labels)):
            values = {"Sigma": estimate.covariances[0]}
            for suffix, j in (("1", k), ("2", 0)):
                prior, mean, covariance = (field[j] for field in estimate)
                symbols = {
                    "pi": prior,
                    "mu": mean,
                    "Sigma": covariance,
                    "c": np.linalg.det(covariance) ** -0.5,
                }
                values |= {f"{name}_{suffix}": value for name, value in symbols.items()}
            if (kept := table[:, [0, k]].min(axis=1) > MIN_PROBABILITY).any():
                expected = [context.evaluate(x=x, **values) for x in points[kept]]
                quantity = f"{condition}the log odds of {fitted.labels[k]} against {fitted.labels[0]}"
                actual = np.log(table[kept, k] / table[kept, 0])
                context.assert_equal(quantity, actual, expected, 20, at=points[kept])

    _check_estimates(context, problem, check)


@register_law("bayes-posterior", 0.5)
def check_bayes_posterior(context: LawContext, problem: Problem) -> None:
    def check(estimate: NormalClasses, fitted: EstimatorAdapter, condition: str) -> None:
        points, priors = problem.points[-16:], estimate.priors
        normals = map(stats.multivariate_normal, estimate.means, estimate.covariances, strict=True)
        densities = special.softmax([normal.logpdf(points) for normal in normals], axis=0)  # Up to a factor.
        best = (priors * densities.T).argmax(axis=1) + 1
        expected = [
            context.evaluate("largest", pi=priors, f=f, J=len(priors), g=g)
            for f, g in zip(densities.T, best, strict=True)
        ]
        chosen = fitted.labels.searchsorted(fitted.predict(points))
        actual = predict_probabilities(fitted, points)[np.arange(len(points)), chosen]
        context.assert_equal(f"{condition}the predicted class's posterior", actual, expected, 10, at=points)

    _check_estimates(context, problem, check)
