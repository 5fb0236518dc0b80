"""Boosting: each new learner is fitted to what the earlier ones got wrong.

- `adaboost-weight`: the weight of a learner that minimises the exponential loss.
- `exponential-loss-minimiser`: what that loss estimates.
- `adaboost-reweighting`: the new row weights leave the last learner no better than a coin.
- `adaboost-bound`: weak learners add up to a strong one.
- `boosting-residuals`: a shrunken step along the fitted residuals never raises the RSS.
"""

from fractions import Fraction

from derivations.language import (
    Chance,
    Citable,
    E,
    Eq,
    Example,
    Implies,
    Indicator,
    Ne,
    Norm,
    Pr,
    Prod,
    Proof,
    Sum,
    Symbol,
    Term,
    Value,
    assumption,
    at,
    cited,
    definition,
    exp,
    family,
    for_all,
    index,
    log,
    matrix,
    real,
    regularity,
    size,
    sqrt,
    substitute,
    theorem,
)
from derivations.lemmas import exp_increasing, log_below_tangent, u, v

half, fifth = Fraction(1, 2), Fraction(1, 5)
e, worse, alpha, a = real("e"), real("e'"), real(r"\alpha"), real("a")


def loss(weight: Term) -> Term:
    return (1 - e) * exp(-weight) + e * exp(weight)


def optimal_weight(error: Term) -> Term:
    return half * log((1 - error) / error)


def minimum_loss(error: Term) -> Term:
    return 2 * sqrt(error * (1 - error))


imperfect = regularity("an error strictly between 0 and 1", (e > 0) & (e < 1))
the_weight = definition("the learner's weight", Eq(alpha, optimal_weight(e)))
errs_more = (e < worse) & (worse < 1)


@theorem(
    "adaboost-weight",
    title="AdaBoost's weight for a learner",
    given=[imperfect, the_weight],
    shows={
        "least loss": Eq(loss(alpha), minimum_loss(e)),
        "minimises": loss(a) >= loss(alpha),
        "falls": Implies(errs_more, optimal_weight(worse) < alpha),
    },
    headline="least loss",
)
def adaboost_weight(proof: Proof) -> None:
    """The best weight for a learner is half the log odds that it is right.

    The larger its weighted error $e$, the smaller that weight.
    """
    least = proof.have(
        Eq(loss(alpha), minimum_loss(e)), r"Put in $\alpha$. The two terms come out equal.", by=[the_weight]
    )
    square = (sqrt(1 - e) * exp(-a / 2) - sqrt(e) * exp(a / 2)) ** 2
    proof.start(loss(a))
    proof.equals(minimum_loss(e) + square, "At any weight, complete the square.")
    proof.at_least(loss(alpha), "A square is not negative.", by=[least])

    with proof.suppose(errs_more, "Compare a learner that errs more."):
        odds_ratio = (1 - worse) * e / (worse * (1 - e))
        proof.start(2 * (optimal_weight(worse) - alpha))
        proof.equals(log(odds_ratio), "The weights differ by the log of an odds ratio.", by=[the_weight])
        proof.at_most(
            odds_ratio - 1,
            "The logarithm lies below its tangent.",
            by=[at(log_below_tangent, {u: odds_ratio})],
        )
        bound = proof.equals((e - worse) / (worse * (1 - e)), "Simplify.")
        proof.have(
            optimal_weight(worse) < alpha,
            "The numerator is negative, so the worse learner weighs less.",
            by=[bound],
        )


Y, p, f, f_best = real("Y", random=True), real("p"), real("f"), real("f^{*}")

two_labels = assumption("labels of 1 or −1", Eq(Indicator(Eq(Y, 1)) + Indicator(Eq(Y, -1)), 1))
the_chance = definition("the chance of a 1 at this input", Eq(p, Pr(Eq(Y, 1))))
uncertain = regularity("both labels occur", (p > 0) & (p < 1))
half_log_odds = definition("half the log odds", Eq(f_best, half * log(p / (1 - p))))


@theorem(
    "exponential-loss-minimiser",
    title="The exponential loss estimates the log odds",
    given=[two_labels, the_chance, uncertain, half_log_odds],
    shows={
        "minimises": E(exp(-Y * f)) >= E(exp(-Y * f_best)),
        "least loss": Eq(E(exp(-Y * f_best)), minimum_loss(p)),
    },
    example=Example({Y: Chance(1, 4)(-1, 1), f: 1}),
)
def exponential_loss_minimiser(proof: Proof) -> None:
    """At each input, the score with the least expected exponential loss is half the log odds."""
    proof.start(E(exp(-Y * f)))
    proof.equals(
        E((Indicator(Eq(Y, 1)) + Indicator(Eq(Y, -1))) * exp(-Y * f)),
        "Multiply by 1, written as a sum over the two labels.",
        by=[two_labels],
    )
    proof.equals(
        Pr(Eq(Y, 1)) * exp(-f) + Pr(Eq(Y, -1)) * exp(f),
        "Once the label is given, the loss is a fixed number.",
    )
    any_score = proof.equals(
        p * exp(-f) + (1 - p) * exp(f),
        "This is AdaBoost's loss for an error of $1 - p$.",
        by=[the_chance, two_labels],
    )
    as_a_learner = at(adaboost_weight["minimises"], {e: 1 - p, alpha: f_best, a: f})
    proof.at_least(
        p * exp(-f_best) + (1 - p) * exp(f_best),
        "So half the log odds minimises it.",
        by=[as_a_learner, half_log_odds],
    )
    proof.equals(
        E(exp(-Y * f_best)),
        "That is the expected loss of the score $f^{*}$.",
        by=[at(any_score, {f: f_best})],
    )
    proof.have(
        Eq(E(exp(-Y * f_best)), minimum_loss(p)),
        "Put in $f^{*}$. The two terms come out equal.",
        by=[at(any_score, {f: f_best}), half_log_odds],
    )


n = size("n")
i = index("i", n)
y, vote, w, w_new, Z = family("y"), family("f"), family("w"), family("w'"), real("Z")
wrong = Indicator(Ne(y[i], vote[i]))

signs = assumption("labels of 1 or −1", for_all(i, Eq(y[i] ** 2, 1)))
sign_votes = assumption("predictions of 1 or −1", for_all(i, Eq(vote[i] ** 2, 1)))
normalised = assumption("weights that add up to 1", Eq(Sum(w[i], i), 1))
the_error = definition("the weighted error", Eq(e, Sum(w[i] * wrong, i)))
the_total = definition("the total before rescaling", Eq(Z, Sum(w[i] * exp(-alpha * y[i] * vote[i]), i)))
new_weights = definition("the new weights", for_all(i, Eq(w_new[i], w[i] * exp(-alpha * y[i] * vote[i]) / Z)))


@theorem(
    "adaboost-reweighting",
    title="Reweighting makes the last learner useless",
    given=[signs, sign_votes, normalised, the_error, imperfect, the_weight, the_total, new_weights],
    shows={"total": Eq(Z, minimum_loss(e)), "new error": Eq(Sum(w_new[i] * wrong, i), half)},
    without={
        signs: Example({w: [4 * fifth, fifth], y: [1, 0], vote: [1, 1]}),
        sign_votes: Example({w: [4 * fifth, fifth], y: [1, 1], vote: [1, 0]}),
        normalised: Example({w: [1, half], y: [1, -1], vote: [1, 1]}),
    },
)
def adaboost_reweighting(proof: Proof) -> None:
    """Under the new weights the last learner errs exactly half the time, so the next must find
    something new.
    """
    margin = y[i] * vote[i]
    with proof.suppose(Eq(y[i], vote[i]), "Take a row that the learner gets right."):
        proof.start(margin)
        proof.equals(y[i] ** 2, "Label and prediction agree.")
        if_right = proof.equals(1, "A label squares to 1.", by=[signs])
    with proof.suppose(Ne(y[i], vote[i]), "Now take one that it gets wrong."):
        proof.start(y[i] + vote[i])
        proof.equals(
            (y[i] ** 2 - vote[i] ** 2) / (y[i] - vote[i]),
            "Multiply and divide by the difference, which is not 0.",
        )
        opposite = proof.equals(0, "The squares are equal.", by=[signs, sign_votes])
        proof.start(margin)
        proof.equals(-(y[i] ** 2), "So label and prediction are opposites.", by=[opposite])
        if_wrong = proof.equals(-1, "A label squares to 1.", by=[signs])
    factor = proof.have(
        Eq(exp(-alpha * margin), (1 - wrong) * exp(-alpha) + wrong * exp(alpha)),
        "So each weight is multiplied by one of two factors.",
        by=[if_right, if_wrong],
        cases=[Eq(y[i], vote[i])],
    )

    proof.start(Z)
    proof.equals(
        exp(-alpha) * Sum(w[i] * (1 - wrong), i) + exp(alpha) * Sum(w[i] * wrong, i),
        "Put those factors into the total.",
        by=[the_total, factor],
    )
    proof.equals(loss(alpha), "The wrong rows weigh $e$, and the rest $1 - e$.", by=[the_error, normalised])
    total = proof.equals(
        minimum_loss(e), r"That is the loss at the best weight $\alpha$.", by=[adaboost_weight["least loss"]]
    )
    proof.have(Z > 0, "Neither $e$ nor $1 - e$ is 0.", by=[total])

    raised = proof.have(
        Eq(wrong * exp(-alpha * margin), wrong * exp(alpha)),
        "Every wrong row gets the second factor.",
        by=[if_wrong],
        cases=[Eq(y[i], vote[i])],
    )
    proof.start(Sum(w_new[i] * wrong, i))
    proof.equals(exp(alpha) / Z * Sum(w[i] * wrong, i), "Add up their new weights.", by=[new_weights, raised])
    proof.equals(e * exp(alpha) / Z, "Together they weighed $e$.", by=[the_error])
    proof.equals(
        half, "The numerator is one of the two equal terms that make up $Z$.", by=[total, the_weight]
    )


B = size("B")
b, c = index("b", B), index("c", B)
votes, weights = family("f", indices=2), family("w", indices=2)
errors, alphas, totals, score = family("e"), family(r"\alpha"), family("Z"), family("F")
update = exp(-alphas[b] * y[i] * votes[b, i])

all_sign_votes = assumption("predictions of 1 or −1", for_all([b, i], Eq(votes[b, i] ** 2, 1)))
uniform_start = assumption("equal first weights", for_all(i, Eq(weights[1, i], 1 / n)))
each_error = definition(
    "each round's error", for_all(b, Eq(errors[b], Sum(weights[b, i] * Indicator(Ne(y[i], votes[b, i])), i)))
)
all_imperfect = regularity("errors strictly between 0 and 1", for_all(b, (errors[b] > 0) & (errors[b] < 1)))
each_weight = definition("each learner's weight", for_all(b, Eq(alphas[b], optimal_weight(errors[b]))))
each_total = definition("each round's total", for_all(b, Eq(totals[b], Sum(weights[b, i] * update, i))))
reweighting = assumption(
    "the next round's weights", for_all([b, i], Eq(weights[b + 1, i], weights[b, i] * update / totals[b]))
)
the_score = definition("the final score", for_all(i, Eq(score[i], Sum(alphas[b] * votes[b, i], b))))

training_error = 1 / n * Sum(Indicator(y[i] * score[i] <= 0), i)
product_bound = Prod(minimum_loss(errors[b]), b)
in_round_b: dict[Symbol, Value] = {
    e: errors[b],
    alpha: alphas[b],
    Z: totals[b],
    w: lambda i: weights[b, i],
    vote: lambda i: votes[b, i],
}


gamma = real(r"\gamma")
has_edge = (gamma >= 0) & for_all(b, errors[b] <= half - gamma)


@theorem(
    "adaboost-bound",
    title="Weak learners make a strong one",
    given=[
        signs,
        all_sign_votes,
        uniform_start,
        each_error,
        all_imperfect,
        each_weight,
        each_total,
        reweighting,
        the_score,
    ],
    shows={
        "product": training_error <= product_bound,
        "exponential": product_bound <= exp(-2 * Sum((half - errors[b]) ** 2, b)),
        "fixed edge": Implies(has_edge, training_error <= exp(-2 * B * gamma**2)),
    },
    headline="product",
    example=Example({y: [1, 1, -1], votes: [[1, 1, 1]]}),
    without={
        signs: Example({y: [3, 3, 1], votes: [[1, 1, 1]]}),
        all_sign_votes: Example({y: [1, 1, 1], votes: [[3, 3, 1]]}),
        uniform_start: Example(
            {y: [1, 1], votes: [[1, -1]], weights: {(1, 1): Fraction(49, 50), (1, 2): Fraction(1, 50)}}
        ),
    },
)
def adaboost_bound(proof: Proof) -> None:
    """If every learner beats a coin by at least some fixed edge, a bound on the training error falls
    exponentially with the number of rounds.

    A score of 0 counts as wrong.
    """
    adds_to_one = Eq(Sum(weights[b, i], i), 1)
    one_round: list[Citable] = [
        at(adaboost_reweighting["total"], in_round_b),
        all_sign_votes,
        each_error,
        each_weight,
        each_total,
    ]
    with proof.suppose(adds_to_one, "First we show, by induction, that the weights always add up to 1."):
        total = proof.have(
            Eq(totals[b], minimum_loss(errors[b])),
            "If they do in one round, its total is the least loss.",
            by=one_round,
        )
        proof.have(totals[b] > 0, "So we may divide by the total.", by=[total])
        passes_on = proof.have(
            Eq(Sum(weights[b + 1, i], i), 1),
            "Dividing makes the next weights add up to 1.",
            by=[reweighting, each_total],
        )
    always = proof.by_induction(
        adds_to_one,
        b,
        "The first weights add up to 1, so all $B + 1$ sets do.",
        by=[uniform_start, passes_on],
    )
    all_totals = proof.have(
        Eq(totals[b], minimum_loss(errors[b])), "So this holds in every round.", by=[total, always]
    )
    positive = proof.have(totals[b] > 0, "Every total is positive, and has a logarithm.", by=[all_totals])

    so_far = Sum(alphas[c] * y[i] * votes[c, i] + log(totals[c]), c, where=c < b)
    unrolled = Eq(weights[b, i], 1 / n * exp(-so_far))
    with proof.suppose(
        unrolled, "Next we show, by induction, that a weight is the product of all its factors so far."
    ):
        proof.start(weights[b + 1, i])
        proof.equals(weights[b, i] * update / totals[b], "Reweight.", by=[reweighting])
        proof.equals(1 / n * exp(-so_far) * (update / totals[b]), "Put in the supposed product.")
        one_more = proof.equals(
            1 / n * exp(-substitute(so_far, {b: b + 1})),
            "Take the new factor into the exponent.",
            by=[positive],
        )
    last = proof.by_induction(
        unrolled,
        b,
        "In the first round the sum is empty and the weight is $1/n$, so this always holds.",
        by=[uniform_start, one_more],
    )
    final = proof.have(
        Eq(exp(-y[i] * score[i]) / n, weights[B + 1, i] * Prod(totals[b], b)),
        "After the last round, a row's weight is its share of the loss.",
        by=[last, the_score, positive],
    )

    margin = y[i] * score[i]
    charged = proof.have(
        Indicator(margin <= 0) <= exp(-margin),
        "A wrong row has a loss of at least 1.",
        by=[at(cited.exp_above_tangent, {cited.U: -margin})],
        cases=[margin <= 0],
    )
    proof.start(training_error)
    proof.at_most(1 / n * Sum(exp(-margin), i), "So the error is at most the mean loss.", by=[charged])
    proof.equals(Sum(weights[B + 1, i], i) * Prod(totals[b], b), "Put in the last weights.", by=[final])
    proof.equals(Prod(totals[b], b), "They add up to 1.", by=[always])
    first_bound = proof.equals(product_bound, "Put in the totals.", by=[all_totals])

    edge = half - errors[b]
    each_round = proof.have(
        log(minimum_loss(errors[b])) <= -2 * edge**2,
        r"Use $\log u \le u - 1$ at $u = 4e_b(1 - e_b)$.",
        by=[at(log_below_tangent, {u: 4 * errors[b] * (1 - errors[b])})],
    )
    exponent = Sum(log(minimum_loss(errors[b])), b)
    proof.start(product_bound)
    proof.equals(exp(exponent), "Write the product as an exponential.")
    second_bound = proof.at_most(
        exp(-2 * Sum(edge**2, b)),
        "The exponential is increasing.",
        by=[at(exp_increasing, {u: exponent, v: -2 * Sum(edge**2, b)}), each_round],
    )

    with proof.suppose(has_edge, r"Finally, let every edge be at least $\gamma$."):
        squares = proof.have(edge**2 >= gamma**2, "Square it.", since=[(edge - gamma) * (edge + gamma)])
        exponents = proof.have(-2 * Sum(edge**2, b) <= -2 * B * gamma**2, "Add up the rounds.", by=[squares])
        proof.start(training_error)
        proof.at_most(exp(-2 * Sum(edge**2, b)), "Join the two bounds.", by=[first_bound, second_bound])
        proof.at_most(
            exp(-2 * B * gamma**2),
            "The exponential is increasing.",
            by=[at(exp_increasing, {u: -2 * Sum(edge**2, b), v: -2 * B * gamma**2}), exponents],
        )


r, h, nu, scale = matrix("r", n), matrix("h", n), real(r"\nu"), real("s")

best_multiple = assumption(
    "no multiple of the learner fits the residuals better",
    for_all(scale, Norm(r - h) ** 2 <= Norm(r - scale * h) ** 2),
)
modest_step = assumption("a step between 0 and 2", (nu > 0) & (nu < 2))


@theorem(
    "boosting-residuals",
    title="A step along the fitted residuals never raises the RSS",
    given=[best_multiple, modest_step],
    shows={
        "fall": Eq(Norm(r) ** 2 - Norm(r - nu * h) ** 2, nu * (2 - nu) * Norm(h) ** 2),
        "never rises": Norm(r - nu * h) ** 2 <= Norm(r) ** 2,
    },
    headline="fall",
    example=Example({r: [1, 3], h: [2, 2], nu: half}, "The learner is the mean of the residuals."),
    without={
        best_multiple: Example({r: [1], h: [3], nu: 1}),
        modest_step: Example({r: [1], h: [1], nu: 3}),
    },
)
def boosting_residuals(proof: Proof) -> None:
    r"""Let $h$ be a least-squares fit to the residuals $r$, such as a tree makes.

    For a step $\nu$ between 0 and 2, adding $\nu h$ to the model lowers the RSS, unless $h$ is 0.
    """
    slope, length = h.T * (r - h), Norm(h) ** 2
    nudged = at(best_multiple, {scale: 1 + slope / (1 + length)})
    no_gain = proof.have(
        (2 + length) * slope**2 / (1 + length) ** 2 <= 0,
        r"Try $s = 1 + h^\top(r - h)/(1 + \lVert h \rVert^2)$. "
        "That multiple would gain this much over $h$, but no multiple gains.",
        by=[nudged],
    )
    no_square = proof.have(slope**2 <= 0, "The other factors are positive.", by=[no_gain])
    orthogonal = proof.have(Eq(slope, 0), "So the learner is orthogonal to what it leaves.", by=[no_square])
    proof.start(Norm(r) ** 2 - Norm(r - nu * h) ** 2)
    proof.equals(2 * nu * h.T * r - nu**2 * length, "Expand the square.")
    fall = proof.equals(
        nu * (2 - nu) * length, r"By the orthogonality, $h^\top r = \lVert h \rVert^2$.", by=[orthogonal]
    )
    proof.have(
        Norm(r - nu * h) ** 2 <= Norm(r) ** 2,
        "No factor is negative.",
        by=[fall, modest_step],
        since=[nu * (2 - nu) * length],
    )
