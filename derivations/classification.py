"""Classification, where an error is a wrong label, and the best that any classifier can do.

- `one-class`, `agreement`: two facts about random labels.
- `misclassification-rate`: a classifier errs as often as its chosen class fails to turn up.
- `bayes-optimal`, `bayes-error-rate`: so the most probable class is the best choice.
- `bayes-two-class`, `one-neighbour-bound`: with two classes, its error, and what a second label costs.
"""

from fractions import Fraction

from derivations.language import (
    Chance,
    E,
    Eq,
    Example,
    Implies,
    Indicator,
    Lesser,
    Maximum,
    Ne,
    Pr,
    Proof,
    Sum,
    Symbol,
    Term,
    assumption,
    at,
    definition,
    for_all,
    function,
    independent,
    index,
    label,
    real,
    size,
    theorem,
)

J = size("J")
j = index("j", J)
X, Y, Y_other = real("X", random=True), label("Y", J, random=True), label("Y'", J, random=True)


@theorem("one-class", title="The class probabilities add up to 1", shows=Eq(Sum(Pr(Eq(Y, j)), j), 1))
def one_class(proof: Proof) -> None:
    """A label takes exactly one of its $J$ values."""
    proof.start(Sum(Pr(Eq(Y, j)), j))
    proof.equals(E(Sum(Indicator(Eq(Y, j)), j)), "A probability is the mean of an indicator.")
    proof.equals(1, "Exactly one indicator is 1.")


independent_labels = assumption("independent labels", independent(Y, Y_other))


@theorem(
    "agreement",
    title="The chance that two labels agree",
    given=[independent_labels],
    shows=Eq(Pr(Eq(Y, Y_other)), Sum(Pr(Eq(Y, j)) * Pr(Eq(Y_other, j)), j)),
    example=Example({J: 2, Y: Chance(1, 1)(1, 2), Y_other: Chance(1, 1)(1, 2)}),
)
def agreement(proof: Proof) -> None:
    """Two independent labels agree if both take the same one of the $J$ values."""
    proof.start(Pr(Eq(Y, Y_other)))
    proof.equals(Sum(Pr(Eq(Y, j) & Eq(Y_other, j)), j), "Go through the classes on which they might agree.")
    proof.equals(
        Sum(Pr(Eq(Y, j)) * Pr(Eq(Y_other, j)), j), "Independent chances multiply.", by=[independent_labels]
    )


p = function("p", indices=1)
g, bayes = label("g", J, arguments=1), label("g^{*}", J, arguments=1)

class_chances = definition("the class probabilities", for_all(j, Eq(p(j, X), Pr(Eq(Y, j), given=X))))

outcome = Chance(3, 1, 1, 3)
overlapping = {J: 2, X: outcome(0, 0, 1, 1), Y: outcome(1, 2, 1, 2)}
always_class_1 = Example({**overlapping, g: {0: 1, 1: 1}, bayes: {0: 1, 1: 2}})


def error_at_x(classifier: Symbol) -> Term:
    return Pr(Ne(Y, classifier(X)), given=X)


@theorem(
    "misclassification-rate",
    title="The error of a classifier at a point",
    given=[class_chances],
    shows=Eq(error_at_x(g), 1 - p(g(X), X)),
    example=always_class_1,
)
def misclassification_rate(proof: Proof) -> None:
    """Given the input, a classifier is right with the probability of the class that it names."""
    proof.start(error_at_x(g))
    proof.equals(1 - Pr(Eq(Y, g(X)), given=X), "The chances of being right and of being wrong add up to 1.")
    proof.equals(
        1 - Sum(Indicator(Eq(g(X), j)) * Pr(Eq(Y, j), given=X), j),
        "Given $X$ the prediction is known, so go through its values.",
    )
    proof.equals(1 - Sum(Indicator(Eq(g(X), j)) * p(j, X), j), "Name the probabilities.", by=[class_chances])
    proof.equals(1 - p(g(X), X), "Only the predicted class remains.")


most_probable = assumption(
    "the Bayes classifier names a most probable class", for_all(j, p(j, X) <= p(bayes(X), X))
)
top_chance = Maximum(p(j, X), j)


@theorem(
    "bayes-optimal",
    title="No classifier beats the Bayes classifier",
    given=[class_chances, most_probable],
    shows={"no better": error_at_x(g) >= 1 - top_chance, "attained": Eq(error_at_x(bayes), 1 - top_chance)},
    example=always_class_1,
)
def bayes_optimal(proof: Proof) -> None:
    """At every input, for any number of classes, no classifier errs less than one that names a most
    probable class.
    """
    proof.start(error_at_x(g))
    proof.equals(1 - p(g(X), X), "A classifier errs unless its class turns up.", by=[misclassification_rate])
    proof.at_least(1 - top_chance, "No class is more probable than the most probable.")

    proof.start(error_at_x(bayes))
    proof.equals(
        1 - p(bayes(X), X),
        "The Bayes classifier also errs unless its class turns up.",
        by=[at(misclassification_rate, {g: bayes})],
    )
    proof.equals(1 - top_chance, "The class that it names attains the maximum.", by=[most_probable])


@theorem(
    "bayes-error-rate",
    title="The Bayes error rate",
    given=[class_chances, most_probable],
    shows=Eq(Pr(Ne(Y, bayes(X))), 1 - E(top_chance)),
    example=always_class_1,
)
def bayes_error_rate(proof: Proof) -> None:
    """The overall error of the Bayes classifier is the average of the least error at each input."""
    proof.start(Pr(Ne(Y, bayes(X))))
    proof.equals(E(error_at_x(bayes)), "Find the chance at each input, and then average over the inputs.")
    proof.equals(
        E(1 - top_chance),
        "Put in the error of the Bayes classifier at an input.",
        by=[bayes_optimal["attained"]],
    )
    proof.equals(1 - E(top_chance), "Expectation is linear.")


# Two classes, at one input.

first, second = label("Y", 2, random=True), label("Y'", 2, random=True)
chance, half = real("p"), Fraction(1, 2)
bayes_error = Lesser(chance, 1 - chance)

first_class_chance = definition("the chance of class 1", Eq(chance, Pr(Eq(first, 1))))
two_classes = at(one_class, {J: 2})


@theorem(
    "bayes-two-class",
    title="With two classes, the threshold is one half",
    given=[first_class_chance],
    shows={
        "no better": (Pr(Ne(first, 1)) >= bayes_error) & (Pr(Ne(first, 2)) >= bayes_error),
        "class 1": Implies(chance >= half, Eq(Pr(Ne(first, 1)), bayes_error)),
        "class 2": Implies(chance <= half, Eq(Pr(Ne(first, 2)), bayes_error)),
    },
    example=Example({first: Chance(3, 1)(1, 2)}),
)
def bayes_two_class(proof: Proof) -> None:
    """Naming class 1 is best if $p$ is at least one half, and naming class 2 if it is at most one half.

    At a tie, either will do.
    """
    one = proof.have(
        Eq(Pr(Ne(first, 1)), 1 - chance),
        "Naming class 1 is wrong unless class 1 turns up.",
        by=[first_class_chance],
    )
    two = proof.have(
        Eq(Pr(Ne(first, 2)), chance),
        "Naming class 2 is wrong just when class 1 turns up.",
        by=[first_class_chance, two_classes],
    )
    proof.have(
        (Pr(Ne(first, 1)) >= bayes_error) & (Pr(Ne(first, 2)) >= bayes_error),
        "Neither error is below the smaller of the two.",
        by=[one, two],
    )
    with proof.suppose(chance >= half, "Let class 1 be at least as likely."):
        proof.have(Eq(Pr(Ne(first, 1)), bayes_error), "Naming class 1 then has the smaller error.", by=[one])
    with proof.suppose(chance <= half, "Now let it be at most as likely."):
        proof.have(Eq(Pr(Ne(first, 2)), bayes_error), "Naming class 2 then has the smaller error.", by=[two])


same_input = assumption("the second label is drawn at the same input", Eq(Pr(Eq(second, 1)), chance))
independent_draws = assumption("independent labels", independent(first, second))
disagreement = Pr(Ne(first, second))


@theorem(
    "one-neighbour-bound",
    title="A second label at the same input at most doubles the two-class Bayes error",
    given=[first_class_chance, same_input, independent_draws],
    shows={
        "chance": Eq(disagreement, 2 * chance * (1 - chance)),
        "at least": disagreement >= bayes_error,
        "at most": disagreement <= 2 * bayes_error,
    },
    headline="chance",
)
def one_neighbour_bound(proof: Proof) -> None:
    """With two classes, two independent labels at the same input differ at least as often as the Bayes
    classifier errs there, and at most twice as often.
    """
    proof.start(disagreement)
    proof.equals(
        1 - Pr(Eq(first, 1)) * Pr(Eq(second, 1)) - Pr(Eq(first, 2)) * Pr(Eq(second, 2)),
        "The labels differ unless both are 1 or both are 2.",
        by=[at(agreement, {J: 2})],
    )
    proof.equals(
        1 - chance**2 - (1 - chance) ** 2,
        "Put in the chances.",
        by=[first_class_chance, same_input, two_classes, at(one_class, {J: 2, Y: second})],
    )
    exact = proof.equals(2 * chance * (1 - chance), "Multiply out.")
    in_range = proof.have(
        (chance >= 0) & (chance <= 1),
        "A probability lies between 0 and 1.",
        by=[first_class_chance],
        since=[Pr(Ne(first, 1))],
    )
    proof.have(
        disagreement >= bayes_error,
        "The larger of $p$ and $1 - p$ is at least one half.",
        by=[exact, in_range],
        cases=[chance <= half],
    )
    proof.have(
        disagreement <= 2 * bayes_error,
        "The larger of $p$ and $1 - p$ is at most 1.",
        by=[exact],
        cases=[chance <= half],
    )
