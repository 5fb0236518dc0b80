"""Additive models: an intercept plus one function of each predictor.

- `additive-linear`: linear regression is the special case, and centred terms leave the mean to the intercept.
- `backfitting-descent`: smoothing one term at a time goes downhill, and stops only at the bottom.
- `logit-inverse`, `local-scoring`: the logit link, and its Newton step as weighted least squares.
"""

from derivations.language import (
    Eq,
    Example,
    Implies,
    Lambda,
    Ne,
    Norm,
    Proof,
    Statement,
    Sum,
    Symbol,
    Term,
    Value,
    assumption,
    at,
    definition,
    diff,
    exp,
    family,
    for_all,
    function,
    index,
    integral,
    log,
    matrix,
    real,
    size,
    theorem,
)
from derivations.splines import criterion as spline

n, p = size("n"), size("p")
i, j, k = index("i", n), index("j", p), index("k", p)
X, y, beta = matrix("X", n, p), matrix("y", n), matrix(r"\beta", p)
f, t, intercept = function("f", indices=1), real("t"), real(r"\beta_0")
y_bar, the_mean = spline.y_bar, spline.the_mean
terms = Sum(f(j, X[i, j]), j)


def rss(level: Term) -> Term:
    return Sum((y[i] - level - terms) ** 2, i)


centred_terms = assumption("centred terms", for_all(j, Eq(Sum(f(j, X[i, j]), i), 0)))
linear_terms = for_all([j, t], Eq(f(j, t), beta[j] * t))


@theorem(
    "additive-linear",
    title="Linear regression is an additive model",
    given=[the_mean, centred_terms],
    shows={
        "linear": Implies(linear_terms, Eq(intercept + terms, intercept + (X * beta)[i])),
        "intercept": Eq(rss(intercept), rss(y_bar) + n * (y_bar - intercept) ** 2),
    },
    example=Example({X: [[-1], [1]], y: [0, 4], f: [Lambda((t,), 2 * t)], beta: [2], intercept: 1}),
    without={centred_terms: Example({X: [[0], [2]], y: [0, 2], f: [Lambda((t,), t)], intercept: 0})},
)
def additive_linear(proof: Proof) -> None:
    """With straight terms the model is linear regression.

    With any centred terms, the best intercept is the mean.
    """
    with proof.suppose(linear_terms, "Let every term be a line."):
        proof.have(Eq(intercept + terms, intercept + (X * beta)[i]), "The sum is a row of a matrix product.")

    residual = y[i] - y_bar - terms
    balanced = proof.have(
        Eq(Sum(residual, i), 0),
        "With the mean as intercept, the residuals add up to 0.",
        by=[the_mean, centred_terms],
    )
    proof.start(rss(intercept))
    proof.equals(
        rss(y_bar) + 2 * (y_bar - intercept) * Sum(residual, i) + n * (y_bar - intercept) ** 2,
        "Add and subtract the mean, and expand.",
    )
    proof.equals(rss(y_bar) + n * (y_bar - intercept) ** 2, "So the cross term is 0.", by=[balanced])


q = size("q")
r, s = index("r", q), index("s", q)
basis, lam = function("B", indices=2), family(r"\lambda")
N, Omega = matrix("N", n, q, indices=1), matrix(r"\Omega", q, q, indices=1)
theta, theta_hat = matrix(r"\theta", q, indices=1), matrix(r"\hat\theta", q, indices=1)
smoothed = matrix(r"\phi", q)

overlap = integral(
    diff(basis(j, r, t), t, spline.m) * diff(basis(j, s, t), t, spline.m), t, spline.a, spline.b
)
the_penalties = definition("each term's penalty matrix", for_all([j, r, s], Eq(Omega[j][r, s], overlap)))
no_rewards = assumption("penalties, not rewards", for_all(j, lam[j] >= 0))


def penalty(term: Symbol, coefficients: Term) -> Term:
    return lam[term] * coefficients.T * Omega[term] * coefficients


def criterion(coefficients: Symbol) -> Term:
    return Norm(y - Sum(N[j] * coefficients[j], j)) ** 2 + Sum(penalty(j, coefficients[j]), j)


def partial_residual(coefficients: Symbol) -> Term:
    return y - Sum(N[j] * coefficients[j], j, where=Ne(j, k))


def is_update(result: Term, coefficients: Symbol) -> Statement:
    return Eq((N[k].T * N[k] + lam[k] * Omega[k]) * result, N[k].T * partial_residual(coefficients))


def bind_term(term: Symbol) -> dict[Symbol, Value]:
    return {spline.Omega: Omega[term], spline.B: lambda r, t: basis(term, r, t)}


one_update = assumption("term k smooths its partial residual", is_update(smoothed, theta))
fixed_point = assumption("no step moves the fixed point", for_all(k, is_update(theta_hat[k], theta_hat)))
others = Sum(penalty(j, theta[j]), j, where=Ne(j, k))
after_update = Norm(partial_residual(theta) - N[k] * smoothed) ** 2 + penalty(k, smoothed) + others


# A basis for the models.
powers = {basis: Lambda((j, r, t), t**r), spline.m: 1, spline.a: 0, spline.b: 1}
one_row = {**powers, p: 1, q: 1, lam: [1], N: [[1]], y: [2], theta: [1]}


@theorem(
    "backfitting-descent",
    title="Backfitting goes downhill",
    given=[spline.interval, the_penalties, no_rewards, one_update, fixed_point],
    shows={
        "descent": after_update <= criterion(theta),
        "fixed point": criterion(theta_hat) <= criterion(theta),
    },
    example=Example({**powers, p: 2, q: 1, lam: [1, 1], N: [[1, 0], [1, 1]], y: [4, 3], theta: [0, 0], k: 1}),
    without={
        no_rewards: Example({**powers, q: 1, lam: [-2], N: [[1]], y: [1], theta: [0]}),
        one_update: Example({**one_row, smoothed: [2]}),
        fixed_point: Example({**one_row, theta_hat: [2]}),
    },
)
def backfitting_descent(proof: Proof) -> None:
    """Smoothing one term's partial residual never raises the criterion.

    At a fixed point, the criterion is as low as it can be.
    """
    as_a_spline = {
        **bind_term(k),
        spline.N: N[k],
        spline.y: partial_residual(theta),
        spline.lam: lam[k],
        spline.theta: theta[k],
        spline.theta_hat: smoothed,
    }
    proof.start(after_update)
    proof.at_most(
        Norm(partial_residual(theta) - N[k] * theta[k]) ** 2 + penalty(k, theta[k]) + others,
        r"With the other terms held still, this is one spline problem, and $\phi$ solves it.",
        by=[at(spline.spline_solution["in matrices"], as_a_spline), the_penalties, no_rewards, one_update],
    )
    proof.equals(criterion(theta), "That is the criterion before the step.")

    step, residual = theta[j] - theta_hat[j], y - Sum(N[k] * theta_hat[k], k)
    gradient = lam[j] * Omega[j] * theta_hat[j] - N[j].T * residual
    stationary = proof.have(
        Eq(gradient, 0),
        "At a fixed point, each term's penalty balances the residuals.",
        by=[at(fixed_point, {k: j})],
    )
    moved, bent = Norm(Sum(N[j] * step, j)) ** 2, Sum(penalty(j, step), j)
    proof.start(criterion(theta_hat))
    proof.equals(
        criterion(theta) - 2 * Sum(step.T * gradient, j) - moved - bent,
        "Expand the criterion of any other fit about the fixed point, and rearrange.",
        by=[at(spline.penalty_matrix["symmetric"], bind_term(j)), the_penalties],
    )
    proof.equals(criterion(theta) - moved - bent, "The balance makes the cross term 0.", by=[stationary])
    not_negative = at(spline.penalty_matrix["non-negative"], {**bind_term(j), spline.theta: step})
    proof.at_most(
        criterion(theta),
        "Neither term that is subtracted is negative.",
        by=[not_negative, the_penalties, no_rewards],
    )


logistic, logit = function(r"\mathrm{logistic}"), function(r"\mathrm{logit}")
eta, chance = real(r"\eta"), real("p")
is_chance = (chance > 0) & (chance < 1)

the_logistic = definition("the logistic function", for_all(eta, Eq(logistic(eta), 1 / (1 + exp(-eta)))))
the_logit = definition(
    "the log odds", for_all(chance, Eq(logit(chance), log(chance / (1 - chance))), where=is_chance)
)


@theorem(
    "logit-inverse",
    title="The logit and the logistic function invert each other",
    given=[the_logistic, the_logit],
    shows={
        "there": Eq(logit(logistic(eta)), eta),
        "back": Implies(is_chance, Eq(logistic(logit(chance)), chance)),
    },
)
def logit_inverse(proof: Proof) -> None:
    """Every real score is the log odds of exactly one probability."""
    inside = proof.have(
        (logistic(eta) > 0) & (logistic(eta) < 1),
        "The logistic function gives a probability.",
        by=[the_logistic],
    )
    proof.start(logit(logistic(eta)))
    proof.equals(
        log(logistic(eta) / (1 - logistic(eta))),
        "Write out its log odds.",
        by=[at(the_logit, {chance: logistic(eta)}), inside],
    )
    proof.equals(log(exp(eta)), "Put in the logistic function, and simplify the odds.", by=[the_logistic])
    proof.equals(eta, "The logarithm undoes the exponential.")

    with proof.suppose(is_chance, "Conversely, take a probability."):
        log_odds = proof.have(
            Eq(logit(chance), log(chance / (1 - chance))), "Write out its log odds.", by=[the_logit]
        )
        proof.start(logistic(logit(chance)))
        proof.equals(
            1 / (1 + exp(-log(chance / (1 - chance)))),
            "Put them into the logistic function.",
            by=[the_logistic, log_odds],
        )
        proof.equals(1 / (1 + (1 - chance) / chance), "The exponential undoes the logarithm.")
        proof.equals(chance, "Clear the fractions.")


likelihood = function(r"\ell", indices=1)
score, probability, w, z = family(r"\eta"), family("p"), family("w"), family("z")
newton = matrix(r"\Delta", p)
slope, curvature = (diff(likelihood(i, t), t, order, at=score[i]) for order in (1, 2))

row_likelihood = definition(
    "a row's log-likelihood", for_all([i, t], Eq(likelihood(i, t), y[i] * t - log(1 + exp(t))))
)
the_scores = definition("the scores", for_all(i, Eq(score[i], (X * beta)[i])))
the_probabilities = definition("the probabilities", for_all(i, Eq(probability[i], 1 / (1 + exp(-score[i])))))
the_weights = definition("the weights", for_all(i, Eq(w[i], probability[i] * (1 - probability[i]))))
working_response = definition(
    "the working response", for_all(i, Eq(z[i], score[i] + (y[i] - probability[i]) / w[i]))
)
newton_step = assumption(
    "Newton's step makes the linearised gradient 0",
    for_all(k, Eq(Sum(X[i, k] * (slope + curvature * (X * newton)[i]), i), 0)),
)
weighted_gradient = Sum(w[i] * X[i, k] * (z[i] - (X * (beta + newton))[i]), i)


@theorem(
    "local-scoring",
    title="A Newton step is weighted least squares",
    given=[row_likelihood, the_scores, the_probabilities, the_weights, working_response, newton_step],
    shows=for_all(k, Eq(weighted_gradient, 0)),
    example=Example({X: [[-1], [1]], y: [0, 1], beta: [0]}),
    without={newton_step: Example({X: [[-1], [1]], y: [0, 1], beta: [0], newton: [1]})},
)
def local_scoring(proof: Proof) -> None:
    """Newton's new coefficients solve the weighted normal equations for the working response."""
    first = proof.have(
        Eq(slope, y[i] - probability[i]),
        "Differentiate the log-likelihood of one row.",
        by=[row_likelihood, the_probabilities],
    )
    second = proof.have(
        Eq(curvature, -w[i]), "Differentiate it again.", by=[row_likelihood, the_probabilities, the_weights]
    )
    proof.have(
        w[i] > 0,
        "Each probability is strictly between 0 and 1, so we may divide by its weight.",
        by=[the_probabilities, the_weights],
    )
    proof.start(weighted_gradient)
    proof.equals(
        Sum(X[i, k] * (y[i] - probability[i] - w[i] * (X * newton)[i]), i),
        "Put in the working response; the old scores cancel.",
        by=[working_response, the_scores],
    )
    proof.equals(
        Sum(X[i, k] * (slope + curvature * (X * newton)[i]), i),
        "Recognise the two derivatives.",
        by=[first, second],
    )
    proof.equals(0, "That is Newton's equation.", by=[newton_step])
