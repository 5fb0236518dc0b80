"""Logistic regression: log odds that are linear in the predictors, fitted by maximum likelihood.

- `logistic-gradient`: the first two derivatives of the log-likelihood, which is concave.
- `logistic-calibration`: with an intercept, the fitted probabilities add up to the number of ones.
- `log-loss-proper`: what the log loss estimates.
"""

from fractions import Fraction

from derivations.classification import J, Y, one_class
from derivations.language import (
    Chance,
    E,
    Eq,
    Example,
    Indicator,
    Ones,
    Pr,
    Proof,
    Sum,
    assumption,
    at,
    definition,
    diff,
    exp,
    family,
    for_all,
    index,
    log,
    matrix,
    real,
    regularity,
    size,
    theorem,
)
from derivations.lemmas import log_below_tangent, u

n, d = size("n"), size("d")
i, j, k = index("i", n), index("j", d), index("k", n)
X, y, p, W = matrix("X", n, d), matrix("y", n), matrix("p", n), matrix("W", n, n)
beta, v, t = matrix(r"\beta", d), matrix("v", d), real("t")
eta, delta = matrix(r"\eta", n), matrix(r"\delta", n)

log_odds = definition("the log odds", Eq(eta, X * beta))
direction = definition("their change in the direction v", Eq(delta, X * v))
probabilities = definition("the probabilities", for_all(i, Eq(p[i], exp(eta[i]) / (1 + exp(eta[i])))))
weights = definition(
    "the diagonal weights", for_all([i, k], Eq(W[i, k], Indicator(Eq(i, k)) * p[i] * (1 - p[i])))
)

moved = (X * (beta + t * v))[i]
log_likelihood = Sum(y[i] * moved - log(1 + exp(moved)), i)
slope, curvature = diff(log_likelihood, t, at=0), diff(log_likelihood, t, 2, at=0)
half = Fraction(1, 2)


@theorem(
    "logistic-gradient",
    title="The gradient and Hessian of the log-likelihood",
    given=[log_odds, direction, probabilities, weights],
    shows={
        "gradient": Eq(slope, v.T * X.T * (y - p)),
        "Hessian": Eq(curvature, -(v.T * X.T * W * X * v)),
        "concave": curvature <= 0,
    },
    headline="gradient",
    example=Example({X: [1, 2], y: [0, 1], beta: [0], v: [1]}),
)
def logistic_gradient(proof: Proof) -> None:
    r"""Differentiate the log-likelihood at $\beta + tv$, for any direction $v$. The gradient is
    $X^\top(y - p)$ and the Hessian is $-X^\top WX$, so the log-likelihood is concave.
    """
    proof.start(slope)
    proof.equals(
        Sum(delta[i] * (y[i] - exp(eta[i]) / (1 + exp(eta[i]))), i),
        "Differentiate each term by the chain rule.",
        by=[log_odds, direction],
    )
    proof.equals(delta.T * (y - p), "The fraction is the probability.", by=[probabilities])
    proof.equals(v.T * X.T * (y - p), "Put in the change of the log odds.", by=[direction])

    variance = proof.have(
        Eq(p[i] * (1 - p[i]), exp(eta[i]) / (1 + exp(eta[i])) ** 2), "Write out a weight.", by=[probabilities]
    )
    squares = Sum(delta[i] ** 2 * exp(eta[i]) / (1 + exp(eta[i])) ** 2, i)
    proof.start(curvature)
    second = proof.equals(-squares, "Differentiate once more.", by=[log_odds, direction])
    proof.equals(-Sum(delta[i] ** 2 * p[i] * (1 - p[i]), i), "The fraction is the weight.", by=[variance])
    proof.equals(-(delta.T * W * delta), "The weights form a diagonal matrix.", by=[weights])
    proof.equals(-(v.T * X.T * W * X * v), "Put in the change of the log odds.", by=[direction])
    proof.have(curvature <= 0, "Each square has a positive weight.", by=[second], since=[squares])


c = matrix("c", d)

score_equations = assumption("a gradient of 0", Eq(X.T * (y - p), 0))
intercept = assumption("the columns span an intercept", Eq(X * c, Ones(n)))


@theorem(
    "logistic-calibration",
    title="The fitted probabilities add up to the number of ones",
    given=[score_equations, intercept],
    shows=Eq(Sum(p[i], i), Sum(y[i], i)),
    example=Example({X: [1, 1], y: [0, 1], p: [half, half], c: [1]}),
    without={
        score_equations: Example({X: [1, 1], y: [1, 1], p: [half, half], c: [1]}),
        intercept: Example({X: [-1, 1], y: [1, 1], p: [half, half], c: [1]}),
    },
)
def logistic_calibration(proof: Proof) -> None:
    """With an intercept, at a stationary point of the log-likelihood, the model is right on average."""
    proof.start(Sum(y[i] - p[i], i))
    proof.equals((X * c).T * (y - p), "A sum is an inner product with the intercept.", by=[intercept])
    balanced = proof.equals(0, "The residuals are orthogonal to every column.", by=[score_equations])
    proof.have(Eq(Sum(p[i], i), Sum(y[i], i)), "Rearrange.", by=[balanced])


l = index("j", J)
truth, forecast = family("p"), family("q")

class_probabilities = definition("the class probabilities", for_all(l, Eq(truth[l], Pr(Eq(Y, l)))))
positive_probabilities = regularity(
    "positive probabilities", for_all(l, truth[l] > 0) & for_all(l, forecast[l] > 0)
)
normalised = assumption("a forecast that adds up to 1", Eq(Sum(forecast[l], l), 1))
expected_loss = E(-Sum(Indicator(Eq(Y, l)) * log(forecast[l]), l))
entropy = -Sum(truth[l] * log(truth[l]), l)


@theorem(
    "log-loss-proper",
    title="The log loss is least at the true probabilities",
    given=[class_probabilities, positive_probabilities, normalised],
    shows={
        "loss": Eq(expected_loss, -Sum(truth[l] * log(forecast[l]), l)),
        "least": expected_loss >= entropy,
    },
    example=Example({J: 2, Y: Chance(3, 1)(1, 2), forecast: [half, half]}),
    without={normalised: Example({J: 2, Y: Chance(1, 1)(1, 2), forecast: [1, 1]})},
)
def log_loss_proper(proof: Proof) -> None:
    """At one input, no forecast $q$ has a smaller expected log loss than the true probabilities $p$."""
    ratio = forecast[l] / truth[l]
    tangent = proof.have(
        log(ratio) <= ratio - 1,
        "The logarithm lies below its tangent.",
        by=[at(log_below_tangent, {u: ratio})],
    )
    each = proof.have(
        truth[l] * (log(forecast[l]) - log(truth[l])) <= forecast[l] - truth[l],
        "Multiply by $p_j$.",
        by=[tangent],
    )
    proof.start(expected_loss)
    proof.equals(
        -Sum(truth[l] * log(forecast[l]), l),
        "The mean of an indicator is a probability.",
        by=[class_probabilities],
    )
    proof.at_least(entropy + Sum(truth[l], l) - Sum(forecast[l], l), "Bound each term.", by=[each])
    proof.equals(entropy, "Both sums are 1.", by=[normalised, class_probabilities, one_class])
