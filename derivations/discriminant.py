"""Discriminant analysis: model the inputs within each class, then apply Bayes's formula.

- `bayes-posterior`: the most probable class has the largest prior times density.
- `qda-quadratic`, `lda-linear`: the log odds of two normal classes.

The proof language has no densities and no determinant. So Bayes's formula defines the posterior, and the
normalising constant of a normal density is a positive symbol.
"""

from fractions import Fraction

from derivations.language import (
    Eq,
    Example,
    Hypothesis,
    Inverse,
    Invertible,
    Proof,
    Sum,
    Symbol,
    Term,
    Value,
    assumption,
    at,
    definition,
    exp,
    family,
    for_all,
    index,
    label,
    log,
    matrix,
    real,
    regularity,
    size,
    theorem,
)

half = Fraction(1, 2)
J = size("J")
j, k, chosen = index("j", J), index("k", J), label("g", J)
prior, density, posterior, marginal = family(r"\pi"), family("f"), family("p"), real("m")

the_marginal = definition("the density of the input", Eq(marginal, Sum(prior[j] * density[j], j)))
possible_input = regularity("an input of positive density", marginal > 0)
bayes_formula = definition("Bayes's formula", for_all(k, Eq(posterior[k], prior[k] * density[k] / marginal)))
largest_product = assumption(
    "class g has the largest prior times density",
    for_all(k, prior[k] * density[k] <= prior[chosen] * density[chosen]),
)
two_classes = {prior: [half, half], density: [1, 3]}


@theorem(
    "bayes-posterior",
    title="The most probable class has the largest prior times density",
    given=[the_marginal, possible_input, bayes_formula, largest_product],
    shows={
        "total": Eq(Sum(posterior[k], k), 1),
        "largest": for_all(k, posterior[k] <= posterior[chosen]),
    },
    example=Example({**two_classes, chosen: 2}),
    without={largest_product: Example({**two_classes, chosen: 1})},
)
def bayes_posterior(proof: Proof) -> None:
    """At one input, every posterior has the same denominator, so the numerators decide the class."""
    proof.start(Sum(posterior[k], k))
    proof.equals(Sum(prior[k] * density[k], k) / marginal, "Add the fractions.", by=[bayes_formula])
    proof.equals(1, "The numerator is the denominator.", by=[the_marginal])

    proof.start(posterior[k])
    proof.equals(prior[k] * density[k] / marginal, "Apply Bayes's formula.", by=[bayes_formula])
    proof.at_most(
        prior[chosen] * density[chosen] / marginal, "The denominator is positive.", by=[largest_product]
    )
    proof.equals(posterior[chosen], "Apply Bayes's formula again.", by=[at(bayes_formula, {k: chosen})])


d = size("d")
x, mean_1, mean_2 = matrix("x", d), matrix(r"\mu_1", d), matrix(r"\mu_2", d)
covariance, covariance_1, covariance_2 = (matrix(rf"\Sigma{suffix}", d, d) for suffix in ("", "_1", "_2"))
prior_1, prior_2, density_1, density_2 = real(r"\pi_1"), real(r"\pi_2"), real("f_1"), real("f_2")
constant, constant_1, constant_2 = real("c"), real("c_1"), real("c_2")
log_odds = log(prior_1 * density_1 / (prior_2 * density_2))


def squared_distance(point: Term, spread: Term) -> Term:
    """Return the squared Mahalanobis length of `point` for the covariance matrix `spread`."""
    return point.T * Inverse(spread) * point


def define_density(name: str, value: Term, scale: Term, mean: Term, spread: Term) -> Hypothesis:
    """Define `value` as the normal density at x with `mean`, covariance `spread` and constant `scale`."""
    return definition(name, Eq(value, scale * exp(-half * squared_distance(x - mean, spread))))


positive_priors = regularity("positive priors", (prior_1 > 0) & (prior_2 > 0))
positive_constants = regularity("positive normalising constants", (constant_1 > 0) & (constant_2 > 0))
invertible_covariances = regularity(
    "invertible covariances", Invertible(covariance_1) & Invertible(covariance_2)
)
symmetric_covariances = assumption(
    "symmetric covariances", Eq(covariance_1.T, covariance_1) & Eq(covariance_2.T, covariance_2)
)
separate_densities = [
    define_density("the density of class 1", density_1, constant_1, mean_1, covariance_1),
    define_density("the density of class 2", density_2, constant_2, mean_2, covariance_2),
]
log_ratio = log(prior_1 * constant_1 / (prior_2 * constant_2))
quadratic = (
    log_ratio
    - half * (squared_distance(mean_1, covariance_1) - squared_distance(mean_2, covariance_2))
    + x.T * (Inverse(covariance_1) * mean_1 - Inverse(covariance_2) * mean_2)
    - half * x.T * (Inverse(covariance_1) - Inverse(covariance_2)) * x
)
equal_priors = {prior_1: half, prior_2: half}
on_a_line = {**equal_priors, x: [1], mean_1: [2], mean_2: [-1]}
in_a_plane = {**equal_priors, x: [1, 0], mean_1: [0, 1], mean_2: [0, 0]}
asymmetric = [[1, 1], [0, 1]]


@theorem(
    "qda-quadratic",
    title="Normal classes have quadratic log odds",
    given=[
        positive_priors,
        positive_constants,
        invertible_covariances,
        symmetric_covariances,
        *separate_densities,
    ],
    shows=Eq(log_odds, quadratic),
    example=Example({**on_a_line, covariance_1: [1], covariance_2: [4], constant_1: 2, constant_2: 1}),
    without={
        symmetric_covariances: Example(
            {**in_a_plane, covariance_1: asymmetric, covariance_2: asymmetric, constant_1: 1, constant_2: 1}
        )
    },
)
def qda_quadratic(proof: Proof) -> None:
    r"""For any two normal classes, the log of the ratio of their posteriors is quadratic in $x$.

    The normalising constant $c_k$ is $\det(2\pi\Sigma_k)^{-1/2}$; the proof needs only that it is positive.
    """
    proof.have((density_1 > 0) & (density_2 > 0), "A normal density is positive.", by=separate_densities)
    proof.start(log_odds)
    proof.equals(
        log_ratio
        - half * squared_distance(x - mean_1, covariance_1)
        + half * squared_distance(x - mean_2, covariance_2),
        "The logarithm undoes each exponential.",
        by=separate_densities,
    )
    proof.equals(quadratic, "Multiply out, and collect the powers of $x$.", by=[symmetric_covariances])


positive_constant = regularity("a positive normalising constant", constant > 0)
invertible_covariance = regularity("an invertible covariance", Invertible(covariance))
symmetric_covariance = assumption("a symmetric covariance", Eq(covariance.T, covariance))
pooled_densities = [
    define_density("the density of class 1", density_1, constant, mean_1, covariance),
    define_density("the density of class 2", density_2, constant, mean_2, covariance),
]
linear = (
    log(prior_1 / prior_2)
    - half * (squared_distance(mean_1, covariance) - squared_distance(mean_2, covariance))
    + x.T * Inverse(covariance) * (mean_1 - mean_2)
)


@theorem(
    "lda-linear",
    title="A common covariance makes the log odds linear",
    given=[
        positive_priors,
        positive_constant,
        invertible_covariance,
        symmetric_covariance,
        *pooled_densities,
    ],
    shows=Eq(log_odds, linear),
    example=Example({**on_a_line, covariance: [1], constant: 1}),
    without={symmetric_covariance: Example({**in_a_plane, covariance: asymmetric, constant: 1})},
)
def lda_linear(proof: Proof) -> None:
    """Normal classes with one covariance matrix have log odds that are linear in $x$: the logistic model."""
    common: dict[Symbol, Value] = {
        covariance_1: covariance,
        covariance_2: covariance,
        constant_1: constant,
        constant_2: constant,
    }
    proof.have((density_1 > 0) & (density_2 > 0), "A normal density is positive.", by=pooled_densities)
    proof.have(
        Eq(log_odds, linear),
        "In the quadratic log odds, the constants and the quadratic terms cancel.",
        by=[at(qda_quadratic, common), symmetric_covariance],
    )
