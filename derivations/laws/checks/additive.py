"""Laws of additive models, on designs where backfitting converges fast under any stopping rule."""

import numpy as np

from derivations.laws.checks.splines import solve_penalized
from derivations.laws.context import LawContext, register_law
from derivations.laws.oracles.spline_basis import AdditiveBasis
from derivations.laws.problems import Array, Problem
from derivations.laws.strategies import (
    STRATEGIES,
    choose_keywords,
    has_distinct_columns,
    is_stiff,
    rank_columns,
)


@register_law("additive-solution", 1.2)
def check_additive_solution(context: LawContext, problem: Problem) -> None:
    basis = AdditiveBasis(problem.X)
    best = solve_penalized(basis(problem.X), basis.penalty, problem.y, problem.keywords["lam"])
    fitted = context.fit(problem)
    for points in (problem.X, problem.X[:-1] + np.diff(problem.X, axis=0) / 4, problem.X_new):
        size = problem.scale * np.abs(basis(points)).max()
        context.assert_equal("the prediction", fitted.predict(points), basis(points) @ best, size, at=points)


# Without ties, so that it also applies to an estimator that rejects tied x.
_UNTIED = STRATEGIES["additive"].replace(transform=rank_columns, require=has_distinct_columns)


@register_law("backfitting-descent", 0.5, lambda kind: _UNTIED, rows=(8, 14), large_rows=0, columns=(2, 3))
def check_backfitting_descent(context: LawContext, problem: Problem) -> None:
    fitted, lam = context.fit(problem), problem.keywords["lam"]
    fit, terms = fitted.predict(problem.X), AdditiveBasis(problem.X).terms
    designs = np.array([term(x) for term, x in zip(terms, problem.X.T, strict=True)])
    penalties = np.array([term.penalty for term in terms])
    # Along one column, with the others held fixed, the predictions are that term plus a constant.
    curves = np.array([fitted.predict(np.where(j, problem.X, problem.X[0])) for j in np.eye(problem.p) > 0])
    curves[0] += np.mean(fit - curves.sum(axis=0))
    thetas = designs.mT @ curves[:, :, None]
    criterion = np.sum((problem.y - fit) ** 2) + lam * np.sum(thetas.mT @ penalties @ thetas)
    sizes = {"n": problem.n, "q": problem.n, "p": problem.p}
    values = {**sizes, "y": problem.y, "N": designs, "Omega": penalties, "lam": np.full(problem.p, lam)}
    for j, curve in enumerate(curves):
        smoothed = thetas.copy()
        smoothed[j, :, 0] = solve_penalized(designs[j], penalties[j], problem.y - fit + curve, lam)
        quantity = f"the term for column {j + 1}, up to a constant,"
        context.assert_equal(quantity, curve, designs[j] @ smoothed[j], problem.scale, at=problem.X[:, j])
        smoothed_criterion = context.evaluate("fixed point", theta=smoothed, **values)
        context.assert_between("the criterion", criterion, -np.inf, smoothed_criterion, problem.scale**2)


@register_law(
    "additive-linear", 0.3, large_rows=40, keywords=choose_keywords(lam=[2.0**22]), require=is_stiff
)
def check_additive_linear(context: LawContext, problem: Problem) -> None:
    beta = np.linalg.lstsq(problem.design, problem.y)[0]
    line = context.evaluate("linear", beta_0=beta[0], beta=beta[1:], X=problem.X, i=np.arange(problem.n) + 1)
    context.assert_predictions(problem, problem.X, line, "the fit")


def _predict_logit_and_probability(context: LawContext, problem: Problem) -> tuple[Array, Array]:
    fitted, points = context.fit(problem), problem.X
    table = fitted.call_method("predict_proba", points, (len(points), 2))
    return fitted.call_method("decision_function", points, (len(points),)), table[:, 1]


@register_law("logit-inverse", 0.3)
def check_logit_inverse(context: LawContext, problem: Problem) -> None:
    eta, p = _predict_logit_and_probability(context, problem)
    logistic, logit = map(context.theorem.evaluate_definition, ["logistic", "logit"])
    back = context.evaluate("back", p=p)
    context.assert_equal("the logistic function of decision_function", logistic(eta), back, at=problem.X)
    is_moderate = np.abs(eta) < 20  # Beyond 20, a probability is too close to 0 or 1.
    expected = context.evaluate("there", eta=eta[is_moderate])
    context.assert_equal("the logit of predict_proba", logit(p[is_moderate]), expected)


@register_law("local-scoring", 0.4)
def check_local_scoring(context: LawContext, problem: Problem) -> None:
    eta, p = _predict_logit_and_probability(context, problem)
    values, rows = {"eta": eta, "p": p, "y": problem.y}, np.arange(1, problem.n + 1)
    w, z = (context.theorem.evaluate_definition(name, **values)(rows) for name in ("w", "z"))
    basis, root = AdditiveBasis(problem.X), np.sqrt(w)
    design = basis(problem.X)
    step = solve_penalized(root[:, None] * design, basis.penalty, root * z, problem.keywords["lam"])
    context.assert_equal("the log odds", eta, design @ step, at=problem.X)
    # Linear functions are unpenalised, so the theorem's equations hold along them with a step of 0.
    slopes = problem.design.T @ (w * (z - eta))
    context.assert_equal("the weighted working residuals' products with 1 and x", slopes, context.evaluate())
