"""The error of a prediction that was itself fitted to random data.

- `cross-term`: the term that links the test response to the fit is a covariance.
- `bias-variance`: without that link, the test error is variance plus squared bias plus noise.
- `test-mse-estimate`: averaging over many training sets estimates it without bias.
- `linear-smoother-risk`: the bias and variance of any weighted sum of the responses.
"""

from fractions import Fraction

from derivations.language import (
    Chance,
    Cov,
    E,
    Each,
    Eq,
    Example,
    Joint,
    Ne,
    Proof,
    SameLaw,
    Sum,
    Var,
    add,
    assumption,
    definition,
    family,
    for_all,
    function,
    independent,
    index,
    real,
    size,
    theorem,
)

x0, sigma = real("x_0"), real(r"\sigma")
y0, eps0 = real("y_0", random=True), real(r"\varepsilon_0", random=True)
f, f_hat = function("f"), function(r"\hat f", random=True)
fit, bias = f_hat(x0), real(r"\mathrm{Bias}")

test_point = definition("the test point", Eq(y0, f(x0) + eps0))
the_bias = definition("the bias", Eq(bias, E(fit) - f(x0)))
centred_test_noise = assumption("centred test noise", Eq(E(eps0), 0))
uncorrelated_test_noise = assumption("test noise uncorrelated with the fit", Eq(Cov(eps0, fit), 0))

test_mse = E((y0 - fit) ** 2)
miss, wobble = y0 - E(fit), E(fit) - fit

coin, other_coin, test_coin = Chance(1, 1), Chance(1, 1), Chance(1, 1)


@theorem(
    "cross-term", title="The cross term is a covariance", shows=Eq(2 * E(miss * wobble), -2 * Cov(y0, fit))
)
def cross_term(proof: Proof) -> None:
    """The cross term of the decomposition measures how closely the fit follows the test response."""
    proof.start(2 * E(miss * wobble))
    proof.equals(2 * E(y0 * wobble) - 2 * E(fit) * E(wobble), "The mean of the fit is a constant.")
    proof.equals(2 * E(y0 * wobble), "The fit deviates from its mean by 0 on average.")
    proof.equals(-2 * (E(y0 * fit) - E(y0) * E(fit)), "Multiply out.")
    proof.equals(-2 * Cov(y0, fit), "The bracket is a covariance.")


@theorem(
    "bias-variance",
    title="The bias-variance decomposition",
    given=[test_point, the_bias, centred_test_noise, uncorrelated_test_noise],
    shows=Eq(test_mse, Var(fit) + bias**2 + Var(eps0)),
    example=Example({x0: 0, f: {0: 1}, f_hat: {0: coin(1, 3)}, eps0: test_coin(-1, 1)}),
)
def bias_variance(proof: Proof) -> None:
    """The expected test error at $x_0$ is the variance of the fit, plus its squared bias, plus the
    variance of the noise.
    """
    proof.start(test_mse)
    proof.equals(E(add(miss, wobble) ** 2), "Add and subtract the mean of the fit.")
    three_terms = proof.equals(E(miss**2) + E(wobble**2) + 2 * E(miss * wobble), "Expand into three terms.")

    proof.start(E(miss**2))
    proof.equals(E((eps0 - bias) ** 2), "In the first term, substitute the model.", by=[test_point, the_bias])
    proof.equals(E(eps0**2) - 2 * bias * E(eps0) + bias**2, "Expand; the bias is not random.")
    first = proof.equals(bias**2 + Var(eps0), "The noise has mean 0.", by=[centred_test_noise])

    second = proof.have(Eq(E(wobble**2), Var(fit)), "The second term is the variance, by definition.")

    proof.start(2 * E(miss * wobble))
    proof.equals(-2 * Cov(y0, fit), "The third term is a covariance.", by=[cross_term])
    proof.equals(-2 * Cov(eps0, fit), "Adding a constant does not change a covariance.", by=[test_point])
    third = proof.equals(0, "The test noise is uncorrelated with the fit.", by=[uncorrelated_test_noise])

    proof.have(
        Eq(test_mse, Var(fit) + bias**2 + Var(eps0)),
        "Add the three terms.",
        by=[three_terms, first, second, third],
    )


R = size("R")
r, s = index("r", R), index("s", R)
y_new, f_new = family("y^{*}", random=True), function(r"\hat f", random=True, indices=1)
loss, estimate = family("L", random=True), real(r"\bar L", random=True)

each_loss = definition("the error of each run", for_all(r, Eq(loss[r], (y_new[r] - f_new(r, x0)) ** 2)))
the_estimate = definition("their average", Eq(estimate, 1 / R * Sum(loss[r], r)))
same_experiment = assumption(
    "each run repeats the experiment", for_all(r, SameLaw((y_new[r], f_new(r, x0)), (y0, fit)))
)
independent_runs = assumption("independent runs", independent(Each(Joint((y_new[r], f_new(r, x0))), r)))


@theorem(
    "test-mse-estimate",
    title="Estimating the test error by simulation",
    given=[each_loss, the_estimate, same_experiment, independent_runs],
    shows={"mean": Eq(E(estimate), test_mse), "variance": Eq(Var(estimate), Var((y0 - fit) ** 2) / R)},
    headline="mean",
    without={
        same_experiment: Example(
            {R: 1, x0: 0, y0: test_coin(-1, 1), f_hat: {0: 0}, y_new: [coin(-2, 2)], f_new: {(1, 0): 0}}
        )
    },
)
def test_mse_estimate(proof: Proof) -> None:
    """The average error over $R$ training sets, each with a fresh test response, is an unbiased
    estimate of the expected test error. Its variance falls as $1/R$.
    """
    proof.start(E(estimate))
    proof.equals(1 / R * Sum(E(loss[r]), r), "Expectation is linear.", by=[the_estimate])
    proof.equals(
        1 / R * Sum(test_mse, r),
        "Each run is distributed like the original.",
        by=[each_loss, same_experiment],
    )
    proof.equals(test_mse, "There are $R$ equal terms.")

    apart = proof.have(
        for_all([r, s], Eq(Cov(loss[r], loss[s]), 0), where=Ne(r, s)),
        "Functions of independent runs are uncorrelated.",
        by=[each_loss, independent_runs],
    )
    proof.start(Var(estimate))
    proof.equals(
        1 / R**2 * Sum(Cov(loss[r], loss[s]), r, s),
        "The variance of a sum is the sum of all the covariances.",
        by=[the_estimate],
    )
    proof.equals(1 / R**2 * Sum(Var(loss[r]), r), "Only the diagonal remains.", by=[apart])
    proof.equals(Var((y0 - fit) ** 2) / R, "The $R$ variances are equal.", by=[each_loss, same_experiment])


n = size("n")
i, j = index("i", n), index("j", n)
x, w = family("x"), family("w")
y, eps = family("y", random=True), family(r"\varepsilon", random=True)

fixed_design = definition("fixed design", for_all(i, Eq(y[i], f(x[i]) + eps[i])))
linear_smoother = definition("a linear smoother", Eq(fit, Sum(w[i] * y[i], i)))
centred_noise = assumption("centred noise", for_all(i, Eq(E(eps[i]), 0)))
uncorrelated_noise = assumption(
    "uncorrelated noise", for_all([i, j], Eq(Cov(eps[i], eps[j]), 0), where=Ne(i, j))
)
common_variance = assumption("a common variance", for_all(i, Eq(Var(eps[i]), sigma**2)))

mean_of_two = {w: [Fraction(1, 2), Fraction(1, 2)], sigma: 1}
either_side = {x0: 0, x: [-1, 1], f: {-1: 1, 0: 0, 1: 1}}
white_noise = {eps: [coin(-1, 1), other_coin(-1, 1)]}
shifted_noise = {eps: [coin(0, 2), other_coin(0, 2)]}
shared_noise = {eps: [coin(-1, 1), coin(-1, 1)]}
unequal_noise = {eps: [coin(-1, 1), other_coin(-3, 3)]}


@theorem(
    "linear-smoother-risk",
    title="Bias and variance of a linear smoother",
    given=[fixed_design, linear_smoother, the_bias, centred_noise, uncorrelated_noise, common_variance],
    shows={
        "bias": Eq(bias, Sum(w[i] * f(x[i]), i) - f(x0)),
        "variance": Eq(Var(fit), sigma**2 * Sum(w[i] ** 2, i)),
    },
    example=Example({**mean_of_two, **either_side, **white_noise}),
    without={
        centred_noise: Example({**mean_of_two, **shifted_noise}),
        uncorrelated_noise: Example({**mean_of_two, **shared_noise}),
        common_variance: Example({**mean_of_two, **unequal_noise}),
    },
)
def linear_smoother_risk(proof: Proof) -> None:
    """With fixed weights, the bias is the smoother's error on noiseless data, and the squared
    weights set the variance.
    """
    proof.start(bias)
    proof.equals(
        Sum(w[i] * E(y[i]), i) - f(x0), "The weights are not random.", by=[the_bias, linear_smoother]
    )
    proof.equals(Sum(w[i] * f(x[i]), i) - f(x0), "The noise has mean 0.", by=[fixed_design, centred_noise])

    proof.start(Var(fit))
    proof.equals(
        Var(Sum(w[i] * eps[i], i)),
        "The inputs are fixed, so only the noise varies.",
        by=[linear_smoother, fixed_design],
    )
    proof.equals(
        Sum(w[i] * w[j] * Cov(eps[i], eps[j]), i, j),
        "The variance of a sum is the sum of all the covariances.",
    )
    proof.equals(Sum(w[i] ** 2 * Var(eps[i]), i), "Only the diagonal remains.", by=[uncorrelated_noise])
    proof.equals(sigma**2 * Sum(w[i] ** 2, i), "All the variances are equal.", by=[common_variance])
