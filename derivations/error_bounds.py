"""Bounds and identities for the error of a prediction.

- `knn-bias-bound`: the test error of KNN, for a Lipschitz function.
- `zero-one-decomposition`: the error rate of a random classifier is the Bayes error plus an excess.
- `chebyshev-lower-tail`, `majority-vote-bound`: many independent voters are rarely wrong together.
"""

from fractions import Fraction

from derivations import knn
from derivations.bagging import B, b
from derivations.bias_variance import (
    centred_test_noise,
    coin,
    eps,
    eps0,
    f,
    other_coin,
    sigma,
    test_coin,
    test_mse,
    uncorrelated_test_noise,
    x,
    x0,
)
from derivations.classification import (
    J,
    Y,
    Y_other,
    agreement,
    bayes_error,
    chance,
    first,
    first_class_chance,
    one_class,
)
from derivations.knn import K, k, knn_test_mse, neighbours_bias
from derivations.language import (
    ZERO,
    Abs,
    Chance,
    Cov,
    E,
    Each,
    Eq,
    Example,
    Indicator,
    Ne,
    Pr,
    Proof,
    Sum,
    Tends,
    Var,
    add,
    assumption,
    at,
    definition,
    family,
    for_all,
    independent,
    index,
    label,
    real,
    theorem,
)

half = Fraction(1, 2)
L, r = real("L"), real("r")
l = index("l", K)

lipschitz = assumption(
    "f is Lipschitz at the test point", for_all(k, Abs(f(x[k]) - f(x0)) <= L * Abs(x[k] - x0)) & (L >= 0)
)
close_neighbours = assumption("neighbours within r", for_all(k, Abs(x[k] - x0) <= r))
one_neighbour = {K: 1, sigma: 1, x0: 0, x: [1], f: {0: 0, 1: 1}, L: 1, r: 1}
unit_noise = {eps: [coin(-1, 1)], eps0: test_coin(-1, 1)}
two_neighbours = {**one_neighbour, K: 2, x: [1, 1], eps0: test_coin(-1, 1)}


@theorem(
    "knn-bias-bound",
    title="Close neighbours bound the error of KNN",
    given=[*knn_test_mse.hypotheses, lipschitz, close_neighbours],
    shows=test_mse <= sigma**2 + L**2 * r**2 + sigma**2 / K,
    example=Example({**one_neighbour, **unit_noise}),
    without={
        knn.centred_noise: Example({**one_neighbour, **unit_noise, eps: [coin(0, 2)]}),
        knn.uncorrelated_noise: Example({**two_neighbours, eps: [coin(-1, 1), coin(-1, 1)]}),
        knn.common_variance: Example({**two_neighbours, eps: [coin(-1, 1), other_coin(-3, 3)]}),
        centred_test_noise: Example({**one_neighbour, **unit_noise, eps0: test_coin(-2, 0)}),
        uncorrelated_test_noise: Example({**one_neighbour, **unit_noise, eps0: coin(1, -1)}),
        knn.test_variance: Example({**one_neighbour, **unit_noise, eps0: test_coin(-2, 2)}),
        lipschitz: Example({**one_neighbour, **unit_noise, f: {0: 0, 1: 2}}),
        close_neighbours: Example({**one_neighbour, **unit_noise, r: 0}),
    },
)
def knn_bias_bound(proof: Proof) -> None:
    """If $f$ changes by at most $L$ per unit of distance from $x_0$, and every neighbour lies within $r$,
    the bias is at most $Lr$ in size.
    """
    gap = f(x[k]) - f(x0)
    proof.start(Abs(gap))
    proof.at_most(L * Abs(x[k] - x0), "The function is Lipschitz.", by=[lipschitz])
    size_bound = proof.at_most(L * r, "The neighbour is close.", by=[close_neighbours, lipschitz])
    each = proof.have(
        (gap <= L * r) & (gap >= -L * r), "So each error lies between two bounds.", by=[size_bound]
    )
    upper = proof.have(
        neighbours_bias <= L * r,
        "Their mean is at most the upper bound.",
        by=[each],
        since=[Sum(L * r - gap, k) / K],
    )
    lower = proof.have(
        neighbours_bias >= -L * r, "It is at least the lower one.", by=[each], since=[Sum(L * r + gap, k) / K]
    )
    proof.start(test_mse)
    proof.equals(sigma**2 + neighbours_bias**2 + sigma**2 / K, "Decompose the error.", by=[knn_test_mse])
    proof.at_most(
        sigma**2 + L**2 * r**2 + sigma**2 / K,
        "Square the bound on the bias.",
        by=[upper, lower],
        since=[(L * r - neighbours_bias) * (neighbours_bias + L * r)],
    )


prediction, bayes_class = label(r"\hat y", 2, random=True), real("y^{*}")

the_bayes_class = definition("the Bayes class", Eq(bayes_class, 1 + Indicator(chance < half)))
independent_prediction = assumption("a prediction independent of the label", independent(first, prediction))
error_rate = Pr(Ne(prediction, first))
decomposition = bayes_error + Abs(2 * chance - 1) * Pr(Ne(prediction, bayes_class))
biased_coin = Chance(3, 1)


@theorem(
    "zero-one-decomposition",
    title="The error rate is the Bayes error plus an excess",
    given=[first_class_chance, the_bayes_class, independent_prediction],
    shows=Eq(error_rate, decomposition),
    example=Example({first: biased_coin(1, 2), prediction: coin(1, 2)}),
    without={independent_prediction: Example({first: biased_coin(1, 2), prediction: biased_coin(1, 2)})},
)
def zero_one_decomposition(proof: Proof) -> None:
    """At one input with two classes, a fitted classifier pays only when it departs from the Bayes class,
    and then in proportion to the distance of $p$ from one half.
    """
    says_first, says_second = Pr(Eq(prediction, 1)), Pr(Eq(prediction, 2))
    complement = proof.have(
        Eq(says_first + says_second, 1),
        "The prediction is 1 or 2.",
        by=[at(one_class, {J: 2, Y: prediction})],
    )
    proof.start(error_rate)
    proof.equals(
        1 - Pr(Eq(first, 1)) * says_first - Pr(Eq(first, 2)) * says_second,
        "The prediction is wrong unless both are 1 or both are 2.",
        by=[at(agreement, {J: 2, Y_other: prediction}), independent_prediction],
    )
    exact = proof.equals(
        (1 - chance) * says_first + chance * says_second,
        "Put in the chances.",
        by=[first_class_chance, at(one_class, {J: 2}), complement],
    )
    cases = []
    for case, best, reason in (
        (chance >= half, 1, "Let class 1 be at least as likely."),
        (chance < half, 2, "Now let class 2 be more likely."),
    ):
        with proof.suppose(case, reason):
            named = proof.have(Eq(bayes_class, best), "That is the Bayes class.", by=[the_bayes_class])
            departure = proof.have(
                Eq(Pr(Ne(prediction, bayes_class)), 1 - Pr(Eq(prediction, best))),
                "Any other prediction departs from it.",
                by=[named],
            )
            cases.append(
                proof.have(Eq(error_rate, decomposition), "Rearrange.", by=[exact, departure, complement])
            )
    proof.have(Eq(error_rate, decomposition), "So it holds in both cases.", by=cases, cases=[chance >= half])


variable, c = real("U", random=True), real("c")

below_the_mean = assumption("a threshold below the mean", c < E(variable))


@theorem(
    "chebyshev-lower-tail",
    title="Chebyshev's inequality",
    given=[below_the_mean],
    shows=Pr(variable <= c) <= Var(variable) / (E(variable) - c) ** 2,
    example=Example({variable: coin(0, 2), c: 0}),
    without={below_the_mean: Example({variable: coin(0, 2), c: 3})},
)
def chebyshev_lower_tail(proof: Proof) -> None:
    """A variable with a small variance rarely falls far below its mean."""
    event, margin = Indicator(variable <= c), E(variable) - c
    shortfall = proof.have(
        event * (c - variable) >= 0, "Where the indicator is 1, the bracket is not negative."
    )
    proof.start((variable - E(variable)) ** 2)
    proof.at_least(
        event * (variable - E(variable)) ** 2,
        "An indicator is at most 1.",
        since=[((1 - event) * (variable - E(variable))) ** 2],
    )
    proof.equals(
        event * (c - variable) ** 2 + 2 * margin * event * (c - variable) + event * margin**2,
        "Expand about $c$.",
    )
    pointwise = proof.at_least(
        event * margin**2,
        "The first two terms are not negative.",
        by=[shortfall, below_the_mean],
        since=[event * (c - variable) ** 2, margin * add(event * (c - variable))],
    )
    averaged = proof.have(
        Var(variable) >= Pr(variable <= c) * margin**2,
        "Take expectations.",
        by=[pointwise],
        since=[E((variable - E(variable)) ** 2 - event * margin**2)],
    )
    proof.have(
        Pr(variable <= c) <= Var(variable) / margin**2, "Divide by the square.", by=[averaged, below_the_mean]
    )


p, other = real("p"), index("c", B)
score, share = family("V", random=True), real(r"\bar V", random=True)

binary_scores = assumption("a voter scores 1 if right and 0 if not", for_all(b, Eq(score[b] ** 2, score[b])))
the_share = definition("the share that is right", Eq(share, 1 / B * Sum(score[b], b)))
same_skill = assumption("equal skill", for_all(b, Eq(E(score[b]), p)))
independent_voters = assumption("independent voters", independent(Each(score[b], b)))
better_than_chance = assumption("better than chance", p > half)
vote_bound = p * (1 - p) / (B * (p - half) ** 2)
skilled = Chance(1, 9)


@theorem(
    "majority-vote-bound",
    title="A large majority is rarely wrong",
    given=[binary_scores, the_share, same_skill, independent_voters, better_than_chance],
    shows={"limit": Tends(vote_bound, B, "infinity", ZERO), "bound": Pr(share <= half) <= vote_bound},
    example=Example({score: [Chance(1, 9)(0, 1) for _ in range(3)]}),
    without={
        binary_scores: Example({score: [coin(0, 2)]}),
        same_skill: Example({score: [0], p: 1}),
        independent_voters: Example({score: [skilled(0, 1)] * 6}),
        better_than_chance: Example({score: [0]}),
    },
)
def majority_vote_bound(proof: Proof) -> None:
    """If $B$ independent voters are each right with probability $p > 1/2$, the probability that at most half
    are right tends to 0 as $B$ grows.
    """
    mean = proof.have(Eq(E(share), p), "Expectation is linear.", by=[the_share, same_skill])
    uncorrelated = proof.have(
        for_all([b, other], Eq(Cov(score[b], score[other]), 0), where=Ne(b, other)),
        "Independent scores are uncorrelated.",
        by=[independent_voters],
    )
    proof.start(Var(share))
    proof.equals(
        1 / B**2 * Sum(Var(score[b]), b),
        "Only the diagonal covariances remain.",
        by=[the_share, uncorrelated],
    )
    variance = proof.equals(p * (1 - p) / B, "A score is its own square.", by=[binary_scores, same_skill])
    above = proof.have(E(share) > half, "The mean is above one half.", by=[mean, better_than_chance])
    proof.start(Pr(share <= half))
    proof.at_most(
        Var(share) / (E(share) - half) ** 2,
        "Apply Chebyshev's inequality.",
        by=[at(chebyshev_lower_tail, {variable: share, c: half}), above],
    )
    proof.equals(vote_bound, "Put in the mean and the variance.", by=[mean, variance])
    proof.have(Tends(vote_bound, B, "infinity", ZERO), "The bound is a constant over $B$.")
