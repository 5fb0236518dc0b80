"""Training error, test error, and the resampling that estimates one from the other.

- `optimism`: by how much the training error flatters a fit.
- `train-below-test`: that on average it does flatter the best fit in a class.
- `loocv-shortcut`: leave-one-out residuals from a single fit.
- `bootstrap-inclusion`: how many rows a resample holds.
"""

from derivations.language import (
    ZERO,
    Chance,
    Cov,
    E,
    Each,
    Eq,
    Example,
    Identity,
    Implies,
    Indicator,
    Inverse,
    Invertible,
    Joint,
    Lambda,
    Ne,
    Pr,
    Prod,
    Proof,
    SameLaw,
    Sum,
    Tends,
    Term,
    Trace,
    Var,
    add,
    assumption,
    at,
    cited,
    definition,
    exp,
    family,
    for_all,
    function,
    independent,
    index,
    label,
    log,
    matrix,
    real,
    regularity,
    size,
    theorem,
)
from derivations.lemmas import exp_increasing, log_below_tangent, u, v

n = size("n")
i, j = index("i", n), index("j", n)
sigma, S = real(r"\sigma"), matrix("S", n, n)
y, y_new, fitted = (matrix(name, n, random=True) for name in ("y", "y^{*}", r"\hat y"))

same_means = assumption("new responses with the same means", for_all(i, Eq(E(y_new[i]), E(y[i]))))
same_variances = assumption("new responses with the same variances", for_all(i, Eq(Var(y_new[i]), Var(y[i]))))
unseen = assumption("new responses uncorrelated with the fit", for_all(i, Eq(Cov(y_new[i], fitted[i]), 0)))

gap = E(1 / n * Sum((y_new[i] - fitted[i]) ** 2, i)) - E(1 / n * Sum((y[i] - fitted[i]) ** 2, i))
linear_smoother = Eq(fitted, S * y) & Eq(Var(y), sigma**2 * Identity(n))

coin, other_coin = Chance(1, 1), Chance(1, 1)
memorised = {y: [coin(-1, 1)], fitted: [coin(-1, 1)]}


@theorem(
    "optimism",
    title="The optimism of the training error",
    given=[same_means, same_variances, unseen],
    shows={
        "any fit": Eq(gap, 2 / n * Sum(Cov(fitted[i], y[i]), i)),
        "linear smoother": Implies(linear_smoother, Eq(gap, 2 * sigma**2 * Trace(S) / n)),
    },
    example=Example(
        {**memorised, y_new: [other_coin(-1, 1)], S: [[1]], sigma: 1}, "The fit copies its one response."
    ),
    without={
        same_means: Example({**memorised, y_new: [other_coin(0, 2)]}),
        same_variances: Example({**memorised, y_new: [other_coin(-2, 2)]}),
        unseen: Example({**memorised, y_new: [coin(-1, 1)]}),
    },
)
def optimism(proof: Proof) -> None:
    """At the same inputs, the expected test error exceeds the expected training error by twice the
    average covariance of a response with its own fitted value.
    """
    shared = Var(y[i]) + Var(fitted[i]) + (E(y[i]) - E(fitted[i])) ** 2
    training = proof.have(
        Eq(E((y[i] - fitted[i]) ** 2), shared - 2 * Cov(fitted[i], y[i])),
        "A mean square is a variance plus a squared mean.",
    )
    test = proof.have(
        Eq(E((y_new[i] - fitted[i]) ** 2), shared),
        "A new response has the same moments, and no covariance with the fit.",
        by=[same_means, same_variances, unseen],
    )
    general = proof.have(
        Eq(gap, 2 / n * Sum(Cov(fitted[i], y[i]), i)),
        "Subtract, and average over the rows.",
        by=[training, test],
    )

    with proof.suppose(linear_smoother, "Now take a linear smoother and uncorrelated noise."):
        proof.start(gap)
        proof.equals(
            2 / n * Trace(Cov(fitted, y)), "The covariances lie on the diagonal of a matrix.", by=[general]
        )
        proof.equals(2 / n * Trace(S * Var(y)), "The fixed matrix $S$ comes out of the covariance.")
        proof.equals(2 * sigma**2 * Trace(S) / n, "Put in the variance of the responses.")


c, g = real("c"), function("g", arguments=2)
c_hat = real(r"\hat c", random=True)
inputs, outputs = family("x", random=True), family("y", random=True)
x0, y0 = real("x_0", random=True), real("y_0", random=True)


def training_error(member: Term) -> Term:
    return 1 / n * Sum((outputs[i] - g(member, inputs[i])) ** 2, i)


def test_error(member: Term) -> Term:
    return (y0 - g(member, x0)) ** 2


minimiser = assumption(
    "the fit has the least training error in its class",
    for_all(c, training_error(c_hat) <= training_error(c)),
)
one_population = assumption(
    "training and test rows share a distribution", for_all(i, SameLaw((inputs[i], outputs[i]), (x0, y0)))
)
fresh_test_row = assumption("the test row is independent of the fit", independent(c_hat, Joint((x0, y0))))


the_best_constant = {
    g: Lambda((c, real("x")), c),
    c_hat: Sum(outputs[i], i) / n,
    inputs: Lambda((i,), ZERO),
    x0: 0,
}
die = Chance(1, 1, 1)


@theorem(
    "train-below-test",
    title="On average the training error is at most the test error",
    given=[minimiser, one_population, fresh_test_row],
    shows=E(training_error(c_hat)) <= E(test_error(c_hat)),
    example=Example(the_best_constant),
    without={
        minimiser: Example(
            {**the_best_constant, outputs: [coin(-1, 1)], c_hat: coin(1, -1), y0: other_coin(-1, 1)}
        ),
        one_population: Example({**the_best_constant, outputs: [-1, 1], y0: 0}),
        fresh_test_row: Example(
            {**the_best_constant, outputs: [die(0, 1, 2), die(1, 2, 0)], y0: die(0, 2, 1)}
        ),
    },
)
def train_below_test(proof: Proof) -> None:
    r"""Among functions $g(c, \cdot)$, one for each $c$, the best on the training rows does at least as
    well there, on average, as on a new row.
    """
    best = E(training_error(c_hat))
    proof.start(best)
    proof.at_most(
        E(training_error(c)), "No fixed $c$ has less training error than the fit.", by=[at(minimiser, {c: c})]
    )
    proof.equals(1 / n * Sum(E((outputs[i] - g(c, inputs[i])) ** 2), i), "Expectation is linear.")
    each = proof.equals(
        E(test_error(c)), "For a fixed $c$, a training row is just like a test row.", by=[one_population]
    )
    averaged = at(
        cited.fubini,
        {cited.U: c_hat, cited.V: x0, cited.W: y0, cited.h: lambda c, x, y: (y - g(c, x)) ** 2 - best},
    )
    proof.have(
        best <= E(test_error(c_hat)),
        "The bound holds for every $c$, and the test row has no say in which is chosen.",
        by=[averaged, each.for_all(c), fresh_test_row],
    )


p, lam = size("p"), real(r"\lambda")
N, Omega, response = matrix("N", n, p), matrix(r"\Omega", p, p), matrix("y", n)
theta, theta_out, row = matrix(r"\hat\theta", p), matrix(r"\hat\theta_{-}", p), matrix("r", p)
A, leverage = matrix("A", p, p), real("S_{ii}")
k = index("k", p)

the_row = definition("the row that is left out", for_all(k, Eq(row[k], N[i, k])))
the_system = definition("the matrix of the normal equations", Eq(A, N.T * N + lam * Omega))
the_leverage = definition("the leverage of the row", Eq(leverage, row.T * Inverse(A) * row))
full_fit = assumption("the fit to all rows", Eq(A * theta, N.T * response))
fit_without = assumption(
    "the other rows are fitted with the same columns and penalty",
    for_all(
        k, Eq(Sum(N[j, k] * (response - N * theta_out)[j], j, where=Ne(j, i)), lam * (Omega * theta_out)[k])
    ),
)
solvable = regularity("one solution", Invertible(A))
not_alone = regularity("leverage other than 1", Ne(leverage, 1))
residual, residual_out = response[i] - row.T * theta, response[i] - row.T * theta_out

refitted_without_the_penalty = Example(
    {N: [1, 1], response: [2, 7], lam: 1, Omega: [1], i: 2, theta_out: [2]}
)


@theorem(
    "loocv-shortcut",
    title="Leave-one-out from a single fit",
    given=[the_row, the_system, the_leverage, full_fit, fit_without, solvable, not_alone],
    shows=Eq(residual_out, residual / (1 - leverage)),
    example=Example(
        {N: [1, 1, 1], response: [1, 3, 8], lam: 0, Omega: [1], i: 3},
        "The fit is the mean of three responses.",
    ),
    without={fit_without: refitted_without_the_penalty},
)
def loocv_shortcut(proof: Proof) -> None:
    """For penalised least squares, the residual of row $i$ when it is left out follows from its
    ordinary residual and its leverage.
    """
    without = proof.have(
        Eq(A * theta_out, N.T * response - residual_out * row),
        "The equations for the other rows lack only the term of row $i$.",
        by=[fit_without, the_system, the_row],
    )
    difference = proof.have(
        Eq(A * (theta - theta_out), residual_out * row),
        "Subtract them from the equations for all rows.",
        by=[full_fit, without],
    )
    proof.start(residual_out - residual)
    proof.equals(row.T * (theta - theta_out), "The response cancels.")
    proof.equals(row.T * Inverse(A) * (A * (theta - theta_out)), "Multiply by $A$ and by its inverse.")
    proof.equals(
        residual_out * row.T * Inverse(A) * row,
        "Substitute the difference of the equations.",
        by=[difference],
    )
    pulled = proof.equals(residual_out * leverage, "The last factor is the leverage.", by=[the_leverage])
    proof.have(Eq(residual_out, residual / (1 - leverage)), "Solve for the left-out residual.", by=[pulled])


draws = size("n'")
b = index("b", draws)
drawn = label("J", n, random=True, indices=1)

uniform_draws = assumption("every row is equally likely", for_all([b, i], Eq(Pr(Eq(drawn[b], i)), 1 / n)))
independent_draws = assumption("independent draws", independent(Each(drawn[b], b)))
never_drawn = Prod(Indicator(Ne(drawn[b], i)), b)
m = size("m")
the_limit = Tends(1 - (1 - 1 / m) ** m, m, "infinity", 1 - exp(-1))


@theorem(
    "bootstrap-inclusion",
    title="The chance that a row is in a resample",
    given=[uniform_draws, independent_draws],
    shows={"chance": Eq(E(1 - never_drawn), 1 - (1 - 1 / n) ** draws), "limit": the_limit},
    headline="chance",
    example=Example({n: 2, draws: 2, drawn: [coin(1, 2), other_coin(1, 2)]}),
)
def bootstrap_inclusion(proof: Proof) -> None:
    r"""Row $i$ is in the resample unless all $n'$ draws miss it.

    With $m$ rows and $m$ draws, the chance of being included tends to a limit as $m$ grows.
    """
    proof.start(E(1 - never_drawn))
    proof.equals(
        1 - Prod(Pr(Ne(drawn[b], i)), b),
        "The chances of independent misses multiply.",
        by=[independent_draws],
    )
    proof.equals(
        1 - Prod(1 - 1 / n, b), "Each draw has a chance of $1/n$ of hitting the row.", by=[uniform_draws]
    )
    proof.equals(1 - (1 - 1 / n) ** draws, "There are $n'$ equal factors.")

    missed, rate = (1 - 1 / m) ** m, m * log(1 - 1 / m)
    with proof.suppose(m > 2, "For the limit, bound the logarithm of the chance that all draws miss."):
        positive = proof.have(1 - 1 / m > 0, "A draw has some chance of missing.")
        power = proof.have(
            Eq(missed, exp(rate)), "A power of a positive number is an exponential.", by=[positive]
        )
        below = proof.have(
            rate <= -1,
            r"Use $\log u \le u - 1$ at $u = 1 - 1/m$.",
            by=[at(log_below_tangent, {u: 1 - 1 / m}), positive],
        )
        above = proof.have(
            rate >= -1 - 1 / (m - 1),
            "Use the same inequality at $1/u$.",
            by=[at(log_below_tangent, {u: 1 / (1 - 1 / m)}), positive],
        )
        under = proof.have(
            exp(-1) - missed >= 0,
            "The exponential is increasing.",
            by=[at(exp_increasing, {u: rate, v: -1}), below, power],
        )
        proof.start(exp(-1) - missed)
        proof.at_most(
            exp(-1) * (-1 - rate),
            "The exponential lies above its tangent.",
            by=[at(cited.exp_above_tangent, {cited.U: rate + 1}), power],
        )
        proof.at_most(exp(-1) / (m - 1), "Use the lower bound on the logarithm.", by=[above])
        close = proof.at_most(2 * exp(-1) / m, "The denominator $m - 1$ is at least $m/2$.")
        bound = 2 * exp(-1) / m
        proof.start((exp(-1) - missed) ** 2)
        proof.at_most(
            bound**2,
            "Square both sides, which are not negative.",
            by=[under, close],
            since=[add(bound, -(exp(-1) - missed)) * add(bound, exp(-1) - missed)],
        )
        small = proof.at_most(4 * exp(-2) / m, "Drop a factor $1/m$, which is below 1.")
    proof.tends(
        the_limit,
        4 * exp(-2),
        "The squared distance from the limit is at most a constant over $m$.",
        by=[small.for_all(m)],
        start=2,
    )
