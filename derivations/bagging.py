"""Bagging and forests: what averaging many fits does, and what it leaves alone.

- `bagging-variance`: the variance falls to a floor that the correlation of the fits sets.
- `bagging-bias`: the bias stays.
- `average-beats-members`: at every outcome, the average errs less than its members do on average.
- `majority-vote`: three independent voters do no worse than one.
"""

from fractions import Fraction

from derivations.language import (
    Chance,
    Cov,
    E,
    Eq,
    Example,
    Indicator,
    Ne,
    Pr,
    Proof,
    Sum,
    Term,
    Var,
    add,
    assumption,
    at,
    definition,
    family,
    for_all,
    identically_distributed,
    independent,
    index,
    real,
    size,
    theorem,
)

B = size("B")
b, c = index("b", B), index("c", B)
member, average = family(r"\hat f", random=True), real(r"\bar f", random=True)
v, rho, target = real("v"), real(r"\rho"), real("f")

the_average = definition("the bagged fit", Eq(average, 1 / B * Sum(member[b], b)))
common_variance = assumption("a common variance", for_all(b, Eq(Var(member[b]), v)))
common_correlation = assumption(
    "a common correlation", for_all([b, c], Eq(Cov(member[b], member[c]), rho * v), where=Ne(b, c))
)


coin, other_coin = Chance(1, 1), Chance(1, 1)


@theorem(
    "bagging-variance",
    title="The variance of an average of fits",
    given=[the_average, common_variance, common_correlation],
    shows=Eq(Var(average), rho * v + (1 - rho) * v / B),
    without={
        common_variance: Example({member: [coin(-1, 1), other_coin(-3, 3)], v: 1, rho: 0}),
        common_correlation: Example({member: [coin(-1, 1), coin(-1, 1)], v: 1, rho: 0}),
    },
)
def bagging_variance(proof: Proof) -> None:
    r"""Averaging more fits, each of variance $v$, shrinks only the part of it that they do not share.

    The rest is a floor, set by their correlation $\rho$.
    """
    proof.start(Var(average))
    proof.equals(
        1 / B**2 * Sum(Cov(member[b], member[c]), b, c),
        "The variance of a sum adds up the covariances of all pairs.",
        by=[the_average],
    )
    proof.equals(
        1 / B**2 * (Sum(Var(member[b]), b) + Sum(Cov(member[b], member[c]), b, c, where=Ne(b, c))),
        "The covariance of a fit with itself is its variance.",
    )
    proof.equals(
        (B * v + B * (B - 1) * rho * v) / B**2,
        "Each fit has one variance, and a covariance with each of the others.",
        by=[common_variance, common_correlation],
    )
    proof.equals(rho * v + (1 - rho) * v / B, "Collect the terms that shrink with $B$.")


same_law = assumption("identically distributed fits", identically_distributed([member[b]], b))


@theorem(
    "bagging-bias",
    title="Averaging leaves the bias alone",
    given=[the_average, same_law],
    shows=Eq(E(average) - target, E(member[1]) - target),
    without={same_law: Example({member: [0, 2], target: 0})},
)
def bagging_bias(proof: Proof) -> None:
    """The average of identically distributed fits has the bias of any one of them."""
    proof.start(E(average) - target)
    proof.equals(1 / B * Sum(E(member[b]), b) - target, "Expectation is linear.", by=[the_average])
    proof.equals(E(member[1]) - target, "All $B$ means are the same.", by=[same_law])


y = real("y", random=True)
mean_error, spread = 1 / B * Sum((y - member[b]) ** 2, b), 1 / B * Sum((member[b] - average) ** 2, b)


@theorem(
    "average-beats-members",
    title="The average beats its average member",
    given=[the_average],
    shows=Eq((y - average) ** 2, mean_error - spread),
    example=Example({member: [1, 5], y: 2}),
)
def average_beats_members(proof: Proof) -> None:
    """Whatever the fits are, averaging lowers the squared error by exactly their spread."""
    proof.start(mean_error)
    proof.equals(1 / B * Sum(add(y - average, average - member[b]) ** 2, b), "Add and subtract the average.")
    proof.equals(
        (y - average) ** 2 + 2 / B * (y - average) * Sum(average - member[b], b) + spread,
        "Expand the square.",
    )
    split = proof.equals(
        (y - average) ** 2 + spread, "Deviations from the average add up to 0.", by=[the_average]
    )
    proof.have(Eq((y - average) ** 2, mean_error - spread), "Rearrange.", by=[split])


p, k = real("p"), index("k", 3)
right = family("V", random=True)

right_or_wrong = assumption("a voter scores 1 if right and 0 if not", for_all(k, Eq(right[k] ** 2, right[k])))
same_skill = assumption("equal skill", for_all(k, Eq(E(right[k]), p)))
independent_voters = assumption("independent voters", independent(right[1], right[2], right[3]))
better_than_chance = assumption("no worse than chance", p >= Fraction(1, 2))
majority = Pr(right[1] + right[2] + right[3] >= 2)


def majority_of_three(first: Term, second: Term, third: Term) -> Term:
    return first * second + first * third + second * third - 2 * first * second * third


@theorem(
    "majority-vote",
    title="Three voters do no worse than one",
    given=[right_or_wrong, same_skill, independent_voters, better_than_chance],
    shows={"chance": Eq(majority, 3 * p**2 - 2 * p**3), "gain": majority >= p},
    headline="chance",
    example=Example({right: [Chance(1, 2)(0, 1) for _ in range(3)]}),
    without={
        same_skill: Example({right: [1, 0, 0], p: 1}),
        independent_voters: Example({right: [Chance(1, 2)(0, 1)] * 3}),
    },
)
def majority_vote(proof: Proof) -> None:
    """The majority of three independent voters is right at least as often as one of them, provided
    that they are equally skilled and no worse than a coin.
    """
    polynomial = majority_of_three(right[1], right[2], right[3])
    scored = proof.have(
        Eq(Indicator(right[1] + right[2] + right[3] >= 2), polynomial),
        "The two sides agree in each of the eight ways that the voters can score.",
        by=[right_or_wrong],
    )
    proof.start(majority)
    proof.equals(E(polynomial), "A probability is the mean of an indicator.", by=[scored])
    exact = proof.equals(
        3 * p**2 - 2 * p**3, "The means of independent factors multiply.", by=[independent_voters, same_skill]
    )

    at_most_one = proof.have(
        p <= 1,
        "No score is above 1, so neither is its mean.",
        by=[at(same_skill, {k: 1}), right_or_wrong],
        since=[E((1 - right[1]) ** 2)],
    )
    proof.start(majority)
    proof.equals(p + p * (1 - p) * (2 * p - 1), "Factorise the gain over one voter.", by=[exact])
    proof.at_least(p, "No factor is negative.", by=[better_than_chance, at_most_one])
