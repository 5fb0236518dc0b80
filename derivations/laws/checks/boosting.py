"""Laws of AdaBoost, whose score is compared up to a positive factor, and of gradient boosting."""

import numpy as np

from derivations.laws.context import LOOSE_RTOL, LawContext, load_formulas, register_law
from derivations.laws.estimator_adapter import call_guarded
from derivations.laws.oracles import greedy
from derivations.laws.outcomes import LawSkipped, PropertyViolation, UndecidedProblem
from derivations.laws.problems import Array, Problem, build_problem

TIE_MARGIN = 1e-4  # A score of smaller magnitude is a tied vote.


def _compute_alpha(error: float) -> float:
    """Return α for the weighted `error`, from the theorem `adaboost-weight`."""
    return float(load_formulas("adaboost-weight").result("falls", e=error))


def enumerate_fits(context: LawContext, problem: Problem) -> list[Array]:
    """Return the predictions of each possible boosted fit to `problem`, with NaN for a tied vote."""
    if not context.is_classifier:
        return greedy.enumerate_boosted_trees(problem, _get_initial_value(context, problem))
    runs = greedy.enumerate_adaboost_runs(problem, _compute_alpha)
    return [np.where(np.abs(run.score) > TIE_MARGIN, np.sign(run.score), np.nan) for run in runs]


@register_law("boosting-rounds", 1.6)
@register_law("adaboost-rounds", 2)
def check_rounds(context: LawContext, problem: Problem) -> None:
    predictions = context.predict(problem, problem.points)
    expected = greedy.find_closest_fit(enumerate_fits(context, problem), predictions)
    context.assert_equal("the prediction", predictions, expected, problem.scale, at=problem.points)


def _rescale_to(score: Array, reported: Array) -> Array:
    """Return `reported`, scaled to the norm of `score` on the entries where `score` is not NaN."""
    known = ~np.isnan(score)
    return np.asarray(reported * np.linalg.norm(score[known]) / (np.linalg.norm(reported[known]) or 1))


@register_law("adaboost-weight")
def check_adaboost_weight(context: LawContext, problem: Problem) -> None:
    reported = context.fit(problem).call_method("decision_function", problem.points, (len(problem.points),))
    runs = greedy.enumerate_adaboost_runs(problem, _compute_alpha)
    if min(np.abs(run.score[: problem.n]).max() for run in runs) < TIE_MARGIN:
        raise UndecidedProblem
    score, errors = min(runs, key=lambda run: np.nanmax(np.abs(_rescale_to(run.score, reported) - run.score)))
    reported = _rescale_to(score, reported)
    score = greedy.find_closest_fit([score], reported)
    quantity = "decision_function, in the units of Σ αf,"
    context.assert_equal(quantity, reported, score, at=problem.points, rtol=TIE_MARGIN)
    if all(errors):
        min_loss = np.prod(context.evaluate("least loss", e=np.array(errors)))
        loss = np.mean(np.exp(-problem.y * reported[: problem.n]))
        context.assert_equal("the mean exponential loss", loss, min_loss, rtol=LOOSE_RTOL)


@register_law("adaboost-reweighting", 0.5)
def check_adaboost_reweighting(context: LawContext, problem: Problem) -> None:
    fitted = context.fit(problem)
    members = call_guarded("estimators_", list, fitted.get_attribute("estimators_"))
    reported = call_guarded(
        "estimator_weights_", np.fromiter, fitted.get_attribute("estimator_weights_"), float
    )
    if not all(hasattr(member, "predict") for member in members):
        raise LawSkipped("needs estimators_ whose members have predict")
    weights, unit = np.ones(problem.n), None
    for round, (member, alpha) in enumerate(zip(members, reported, strict=False), start=1):
        votes = np.asarray(call_guarded("a member's predict", member.predict, problem.X.copy()))
        if votes.shape != (problem.n,) or not np.isin(votes, (-1, 1)).all():
            raise LawSkipped("needs estimators_ whose members predict the labels")
        error = np.average(votes != problem.y, weights=weights)
        if not 0 < error < 0.5 - TIE_MARGIN or not alpha > 0:
            return
        unit = unit or _compute_alpha(error) / alpha
        weights *= np.exp(-unit * alpha * problem.y * votes)
        quantity = f"under the weights that estimator_weights_ gives after round {round}, that stump's error"
        new_error = np.average(votes != problem.y, weights=weights)
        context.assert_equal(quantity, new_error, context.evaluate("new error"), rtol=TIE_MARGIN)


@register_law("adaboost-bound", 0.4)
def check_adaboost_bound(context: LawContext, problem: Problem) -> None:
    error = np.mean(context.predict(problem, problem.X) != problem.y)
    runs = greedy.enumerate_adaboost_runs(problem, _compute_alpha)
    bound = max(context.evaluate("product", B=len(run.errors), e=np.array(run.errors)) for run in runs)
    context.assert_between("the training error", error, -np.inf, bound)


def _build_two_effects() -> Problem:
    """Return four cells whose odds are 2 or 1/2 for the first column, times 3 or 1/3 for the second."""
    cells, counts = np.array([[1, 1], [1, 0], [0, 1], [0, 0]]), np.array([[6, 1], [2, 3], [3, 2], [1, 6]])
    labels = np.repeat([1, -1] * 4, counts.ravel())
    return build_problem(np.repeat(cells, counts.sum(axis=1), axis=0), labels, cells, n_estimators=30)


@register_law("exponential-loss-minimiser", fixed=(_build_two_effects(),))
def check_exponential_loss_minimiser(context: LawContext, problem: Problem) -> None:
    reported = context.fit(problem).call_method("decision_function", problem.X_new, (len(problem.X_new),))
    probabilities = np.array([np.mean(problem.y[(x == problem.X).all(axis=1)] > 0) for x in problem.X_new])
    best = context.theorem.evaluate_definition("f_star", p=probabilities)
    quantity = "decision_function, in the units of half the log odds,"
    score = _rescale_to(best, reported)
    context.assert_equal(quantity, score, best, at=problem.X_new, rtol=0.02)
    losses = probabilities * np.exp(-score) + (1 - probabilities) * np.exp(score)
    min_loss = context.evaluate("least loss", p=probabilities)
    context.assert_equal("the mean exponential loss", losses, min_loss, at=problem.X_new, rtol=LOOSE_RTOL)


def is_zero_initialized(context: LawContext) -> bool:
    """Return whether boosting starts from 0 instead of the mean of y, and note it if so."""
    problem = build_problem([[0], [1]], [6, 10], [[0]], n_estimators=1, learning_rate=0.5, max_depth=1)
    zero = bool(np.allclose(context.predict(problem, problem.X), problem.y / 2))
    if zero:
        context.notes["start"] = "Boosting starts from 0, not from the mean of y, which is a convention."
    return zero


def _get_initial_value(context: LawContext, problem: Problem) -> float:
    return 0.0 if is_zero_initialized(context) else float(problem.y.mean())


@register_law("boosting-residuals", 0.6)
def check_boosting_residuals(context: LawContext, problem: Problem) -> None:
    rounds, rate = problem.keywords["n_estimators"], problem.keywords["learning_rate"]
    earlier = problem.replace(n_estimators=rounds - 1)
    before = context.predict(earlier, problem.X) if rounds > 1 else _get_initial_value(context, problem)
    after = context.predict(problem, problem.X)
    decrease = np.sum((problem.y - before) ** 2 - (problem.y - after) ** 2)
    expected = context.evaluate("fall", h=(after - before) / rate, nu=rate)
    try:
        context.assert_equal(
            f"round {rounds}'s fall in RSS", decrease, expected, problem.n * problem.scale**2
        )
    except PropertyViolation:
        if len(enumerate_fits(context, earlier)) > 1:  # The two fits may have broken a tie differently.
            raise UndecidedProblem from None
        raise


@register_law("stages", 0.3, large_rows=40)
def check_stages(context: LawContext, problem: Problem) -> None:
    fitted, points = context.fit(problem), problem.points
    staged = fitted.get_attribute("staged_predict")
    outputs = call_guarded("staged_predict", lambda: list(staged(points.copy())))
    stages = [fitted.validate_predictions("staged_predict", stage, len(points)) for stage in outputs]
    rounds = problem.keywords["n_estimators"]
    if len(stages) > rounds:
        raise PropertyViolation("the number of stages", f"at most {rounds}", str(len(stages)))
    for round in sorted({1, len(stages) // 2 + 1, len(stages)}) if stages else ():
        truncated = problem.replace(n_estimators=round)
        fits = enumerate_fits(context, truncated)
        expected = greedy.find_closest_fit(fits, stages[round - 1])
        context.assert_equal(f"stage {round}", stages[round - 1], expected, problem.scale, at=points)
    if stages:
        context.assert_equal("the last stage", stages[-1], fitted.predict(points), problem.scale, at=points)
