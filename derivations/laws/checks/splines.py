"""Laws of the smoothing spline. By default the rows are sorted and have five or more distinct x."""

from functools import partial
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline

from derivations.laws.context import LOOSE_RTOL, LawContext, load_formulas, register_law
from derivations.laws.oracles.spline_basis import NaturalBasis
from derivations.laws.outcomes import EstimatorRaised, LawSkipped, PropertyViolation
from derivations.laws.problems import Array, Problem
from derivations.laws.strategies import choose_keywords, has_five_knots, is_stiff

_INFINITE_PENALTY = choose_keywords(m=[0, 1], lam=[np.inf])
_OTHER_ORDERS = choose_keywords(m=[1, 3], lam=[4.0, 0.25, 30.0])
register_limit = partial(register_law, weight=0.3, large_rows=14, keywords=choose_keywords())


def solve_penalized(design: Array, penalty: Array, y: Array, lam: float) -> Array:
    """Return the penalised least-squares coefficients, from the theorem `spline-solution`."""
    values = {"N": design, "Omega": penalty, "y": y, "lam": lam}
    return np.ravel(load_formulas("spline-solution").result("solution", **values))


def _sort_by_x(problem: Problem) -> Problem:
    return problem.select_rows(np.argsort(problem.X[:, 0], kind="stable"))


def _has_ties(problem: Problem) -> bool:
    return has_five_knots(problem) and bool(np.diff(problem.X[:, 0]).min() == 0)


@register_law("spline-solution", 1.2)
@register_law("spline-few-rows", 0.3, rows=(3, 4), large_rows=0)
@register_law("spline-tied-x", 0.5, rows=(6, 14), levels=9, transform=_sort_by_x, preconditions=[_has_ties])
@register_law("spline-other-orders", 0.6, large_rows=30, keywords=_OTHER_ORDERS)
def check_minimizer(context: LawContext, problem: Problem) -> None:
    x = problem.X[:, 0]
    basis = NaturalBasis(x, problem.keywords.get("m", 2))
    coefficients = solve_penalized(basis(x), basis.penalty, problem.y, problem.keywords["lam"])
    context.assert_predictions(problem, problem.X, basis(x) @ coefficients, "the fit")


def _assert_natural_spline(context: LawContext, problem: Problem, x: Array) -> None:
    fitted, basis = context.fit(problem), NaturalBasis(problem.X[:, 0])
    weights = basis(x)
    size = problem.scale * np.abs(weights).sum(axis=1)
    expected = weights @ fitted.predict(problem.X)
    actual = fitted.predict(x[:, None])
    context.assert_equal("given the fit at the knots, the curve", actual, expected, size.max(), at=x)


@register_law("spline-between-knots", 0.4, large_rows=30)
def check_spline_between_knots(context: LawContext, problem: Problem) -> None:
    x = problem.X[:, 0]
    _assert_natural_spline(context, problem, np.sort(np.r_[x[:-1] + np.diff(x) / 2, x[:-1] + np.diff(x) / 4]))


@register_law("spline-beyond-knots", 0.4, large_rows=30)
def check_spline_beyond_knots(context: LawContext, problem: Problem) -> None:
    first, last = problem.X[[0, -1], 0]
    _assert_natural_spline(context, problem, np.array([first - 10, first - 1, last + 1, last + 10]))


def _bind_data(problem: Problem) -> dict[str, Any]:
    return {"n": problem.n, "x": problem.X[:, 0], "y": problem.y}


@register_law("zero-penalty", 0.4, large_rows=30, keywords=_INFINITE_PENALTY, require=is_stiff)
def check_zero_penalty(context: LawContext, problem: Problem) -> None:
    try:
        predictions = context.predict(problem, problem.points)
    except EstimatorRaised, PropertyViolation:
        raise LawSkipped("needs an estimator that takes lam=inf") from None
    expected = context.evaluate(f"m = {problem.keywords['m']}", **_bind_data(problem))
    context.assert_equal("the prediction", predictions, expected, problem.scale, at=problem.points)


def _assert_limit(context: LawContext, problem: Problem, limit: Array, powers: Any = (30, 56, 100)) -> None:
    """Assert that the fit equals `limit` at lam = 2^power. The exact fit does so from `powers[0]` on."""

    def check(power: int) -> None:
        fit = context.predict(problem.replace(lam=2.0**power), problem.X)
        context.assert_equal(
            f"with lam = 2^{power}, the fit", fit, limit, problem.scale, problem.X, LOOSE_RTOL
        )

    context.check_magnitudes(check, "lam = {}", powers)


@register_limit("spline-limit-m0", keywords=choose_keywords(m=[0]))
@register_limit("spline-limit-m1", keywords=choose_keywords(m=[1]))
def check_constant_limit(context: LawContext, problem: Problem) -> None:
    _assert_limit(context, problem, context.evaluate(**_bind_data(problem)))


@register_limit("spline-limit-m2")
def check_spline_limit_m2(context: LawContext, problem: Problem) -> None:
    intercept, slope = np.linalg.lstsq(problem.design, problem.y)[0]
    line = context.evaluate(beta_hat_0=intercept, beta_hat_1=slope, **_bind_data(problem))
    _assert_limit(context, problem, line)


@register_limit("spline-limit", keywords=choose_keywords(m=[3]))
def check_spline_limit(context: LawContext, problem: Problem) -> None:
    x = problem.X[:, 0]
    unpenalised = np.polynomial.Polynomial.fit(x, problem.y, 2)(x)
    _assert_limit(context, problem, context.evaluate(N=np.eye(problem.n), theta_0=unpenalised), (36, 56, 100))


@register_limit("spline-interpolates")
def check_spline_interpolates(context: LawContext, problem: Problem) -> None:
    _assert_limit(context, problem, context.evaluate(**_bind_data(problem)), (-24, -40, -100))


@register_law("spline-degrees-of-freedom", 0.2, large_rows=20)
def check_spline_degrees_of_freedom(context: LawContext, problem: Problem) -> None:
    basis = NaturalBasis(problem.X[:, 0])
    eigenvalues = np.linalg.eigvalsh(basis.penalty)
    expected = context.evaluate("trace", n=problem.n, d=eigenvalues, lam=problem.keywords["lam"])
    trace = np.trace(context.compute_weights(problem, problem.X))
    context.assert_equal("the trace of the smoother", trace, expected)
    if problem.n <= 10:
        limit_trace = np.trace(context.compute_weights(problem.replace(lam=2.0**28), problem.X))
        unpenalised = context.evaluate("to", n=problem.n, d=eigenvalues.round(10))
        context.assert_equal("the number of the penalty's eigenvalues that are 0", unpenalised, basis.m)
        context.assert_equal(
            "with lam = 2^28, the smoother's trace", limit_trace, unpenalised, rtol=LOOSE_RTOL
        )


@register_law("natural-spline-optimal", 0.5, large_rows=0)
def check_natural_spline_optimal(context: LawContext, problem: Problem) -> None:
    fitted, x = context.fit(problem), problem.X[:, 0]
    natural = CubicSpline(x, fitted.predict(problem.X), bc_type="natural")
    least = context.theorem.evaluate_on_cubic("m = 2", natural.c[::-1], a=0, b=np.diff(x)).sum()
    roughness = 0.0
    for start, width in zip(x[:-1], np.diff(x), strict=True):
        offsets = np.linspace(0, width, 4)
        piece = np.polynomial.Polynomial.fit(offsets, fitted.predict(start + offsets[:, None]), 3)
        roughness += (piece.deriv(2) ** 2).integ(lbnd=0)(width)
    context.assert_equal("the curve's ∫(f″)²", roughness, least, problem.scale**2)


@register_law("spline-limit-all-functions", 0.5)
def check_spline_limit_all_functions(context: LawContext, problem: Problem) -> None:
    a, b = problem.X.min(), problem.X.max()
    points = np.linspace(a, b, 25)[:, None]
    squares = (context.predict(problem.replace(m=1), points) - problem.y.mean()) ** 2
    bound = context.evaluate("bound", y=problem.y, n=problem.n, a=a, b=b, lam=problem.keywords["lam"])
    context.assert_between("for m = 1, (f − ȳ)²", squares, 0, bound, problem.scale**2, at=points)
