"""Least squares: the fit whose residuals are orthogonal to every column of the design.

- `mean-minimises-rss`: the best constant is the mean.
- `normal-equations`, `hat-matrix`: the best linear fit, and the projection that gives it.
- `ols-moments`, `gauss-markov`: its mean and variance, and that no linear unbiased rival does better.
- `r-squared`, `rss-nested`: how much it explains, and why that only ever grows.
"""

from fractions import Fraction

from derivations.language import (
    Chance,
    E,
    Eq,
    Example,
    Identity,
    Implies,
    Inverse,
    Invertible,
    Norm,
    Ones,
    Proof,
    Sum,
    Trace,
    Var,
    add,
    assumption,
    at,
    definition,
    index,
    matrix,
    real,
    regularity,
    size,
    theorem,
)

n, p = size("n"), size("p")
i = index("i", n)
X, y = matrix("X", n, p), matrix("y", n)
y_bar, c = real(r"\bar y"), real("b")

the_mean = definition("the mean response", Eq(y_bar, 1 / n * Sum(y[i], i)))


@theorem(
    "mean-minimises-rss",
    title="The mean is the best constant",
    given=[the_mean],
    shows=Eq(Sum((y[i] - c) ** 2, i), Sum((y[i] - y_bar) ** 2, i) + n * (y_bar - c) ** 2),
)
def mean_minimises_rss(proof: Proof) -> None:
    """The RSS of a constant $b$ is that of the mean, plus $n$ times the squared distance between them."""
    balanced = proof.have(Eq(Sum(y[i] - y_bar, i), 0), "Deviations from the mean add up to 0.", by=[the_mean])
    proof.start(Sum((y[i] - c) ** 2, i))
    proof.equals(Sum(add(y[i] - y_bar, y_bar - c) ** 2, i), "Add and subtract the mean.")
    proof.equals(
        Sum((y[i] - y_bar) ** 2, i) + 2 * (y_bar - c) * Sum(y[i] - y_bar, i) + n * (y_bar - c) ** 2,
        "Expand the square.",
    )
    proof.equals(Sum((y[i] - y_bar) ** 2, i) + n * (y_bar - c) ** 2, "The cross term goes.", by=[balanced])


beta_hat, b = matrix(r"\hat\beta", p), matrix("b", p)
residuals = y - X * beta_hat

solves_normal_equations = assumption("the normal equations", Eq(X.T * X * beta_hat, X.T * y))

fitting_a_line = {X: [[1, -1], [1, 0], [1, 1]], y: [0, 4, 2]}
fitting_a_constant = {X: [1, 1], y: [1, 3]}


@theorem(
    "normal-equations",
    title="The normal equations",
    given=[solves_normal_equations],
    shows=Eq(Norm(y - X * b) ** 2, Norm(residuals) ** 2 + Norm(X * (b - beta_hat)) ** 2),
    without={solves_normal_equations: Example({**fitting_a_constant, beta_hat: [3], b: [2]})},
)
def normal_equations(proof: Proof) -> None:
    """No coefficients have a smaller residual sum of squares than a solution of the normal equations."""
    orthogonal = proof.have(
        Eq(X.T * residuals, 0), "The residuals are orthogonal to every column.", by=[solves_normal_equations]
    )
    proof.start(Norm(y - X * b) ** 2)
    proof.equals(Norm(add(residuals, -(X * (b - beta_hat)))) ** 2, "Add and subtract the fitted values.")
    proof.equals(
        Norm(residuals) ** 2 - 2 * (b - beta_hat).T * X.T * residuals + Norm(X * (b - beta_hat)) ** 2,
        "Expand the square.",
    )
    proof.equals(
        Norm(residuals) ** 2 + Norm(X * (b - beta_hat)) ** 2, "The cross term goes.", by=[orthogonal]
    )


H, I = matrix("H", n, n), Identity(n)
G = Inverse(X.T * X)

full_rank = regularity("independent columns", Invertible(X.T * X))
the_hat_matrix = definition("the hat matrix", Eq(H, X * G * X.T))


@theorem(
    "hat-matrix",
    title="The hat matrix is a projection",
    given=[full_rank, the_hat_matrix],
    shows={"symmetric": Eq(H.T, H), "idempotent": Eq(H * H, H), "trace": Eq(Trace(H), p)},
)
def hat_matrix(proof: Proof) -> None:
    """Least squares projects the responses onto the space that the $p$ columns of $X$ span."""
    proof.start(H.T)
    proof.equals(X * G.T * X.T, "Transposing reverses a product.", by=[the_hat_matrix])
    proof.equals(H, "The inverse of a symmetric matrix is symmetric.", by=[the_hat_matrix])

    proof.start(H * H)
    proof.equals(X * G * X.T * X * G * X.T, "Write out both factors.", by=[the_hat_matrix])
    proof.equals(H, "One inverse cancels.", by=[the_hat_matrix])

    proof.start(Trace(H))
    proof.equals(
        Trace(G * X.T * X), "Inside a trace, the first factor may move to the end.", by=[the_hat_matrix]
    )
    proof.equals(Trace(Identity(p)), "The inverse cancels.")
    proof.equals(p, "There are $p$ ones on the diagonal.")


beta, sigma = matrix(r"\beta", p), real(r"\sigma")
eps, response = matrix(r"\varepsilon", n, random=True), matrix("y", n, random=True)
estimate = matrix(r"\hat\beta", p, random=True)

linear_model = definition("the linear model", Eq(response, X * beta + eps))
the_estimate = definition("the least-squares estimate", Eq(estimate, G * X.T * response))
centred_noise = assumption("centred noise", Eq(E(eps), 0))
white_noise = assumption("uncorrelated noise of one variance", Eq(Var(eps), sigma**2 * I))

coin, other_coin = Chance(1, 1), Chance(1, 1)
two_readings = {X: [1, 1], sigma: 1}


@theorem(
    "ols-moments",
    title="The mean and variance of least squares",
    given=[full_rank, linear_model, the_estimate, the_hat_matrix, centred_noise, white_noise],
    shows={
        "mean": Eq(E(estimate), beta),
        "covariance": Eq(Var(estimate), sigma**2 * G),
        "RSS": Eq(E(Norm(response - X * estimate) ** 2), (n - p) * sigma**2),
    },
    without={white_noise: Example({**two_readings, eps: [coin(-1, 1), coin(-1, 1)]})},
)
def ols_moments(proof: Proof) -> None:
    """The estimate is unbiased, and the residuals keep $n - p$ of the $n$ dimensions of the noise."""
    error = proof.have(
        Eq(estimate, beta + G * X.T * eps), "Substitute the model.", by=[the_estimate, linear_model]
    )
    proof.have(Eq(E(estimate), beta), "The noise has mean 0.", by=[error, centred_noise])

    proof.start(Var(estimate))
    proof.equals(
        G * X.T * Var(eps) * X * G,
        "A fixed matrix comes out of a variance on the left, and its transpose on the right.",
        by=[the_estimate, linear_model],
    )
    proof.equals(sigma**2 * G * X.T * X * G, "Put in the variance of the noise.", by=[white_noise])
    proof.equals(sigma**2 * G, "One inverse cancels.")

    leftover = proof.have(
        Eq(response - X * estimate, (I - H) * eps),
        "The fit reproduces the linear part exactly, so only noise is left.",
        by=[the_estimate, linear_model, the_hat_matrix],
    )
    proof.start(E(Norm(response - X * estimate) ** 2))
    proof.equals(E(Norm((I - H) * eps) ** 2), "The residuals are projected noise.", by=[leftover])
    proof.equals(Trace((I - H).T * (I - H) * E(eps * eps.T)), "Write the squared length as a trace.")
    proof.equals(
        sigma**2 * Trace((I - H).T * (I - H)),
        "Put in the moments of the noise.",
        by=[centred_noise, white_noise],
    )
    proof.equals(sigma**2 * Trace(I - H), "Projecting twice is projecting once.", by=[hat_matrix])
    proof.equals((n - p) * sigma**2, "The trace of $H$ is $p$.", by=[hat_matrix["trace"]])


a, rival = matrix("a", p), matrix("c", n)
best_weights = X * G * a

unbiased_rival = assumption("the rival is unbiased", Eq(X.T * rival, a))
rival_bias = Eq(E(rival.T * response) - a.T * beta, (X.T * rival - a).T * beta)


@theorem(
    "gauss-markov",
    title="The Gauss-Markov theorem",
    given=[full_rank, linear_model, the_estimate, white_noise, unbiased_rival],
    shows={
        "bias": Implies(centred_noise.claim, rival_bias),
        "variance": Eq(Var(a.T * estimate), sigma**2 * a.T * G * a),
        "least": Var(rival.T * response) >= Var(a.T * estimate),
    },
    without={
        white_noise: Example({**two_readings, a: [1], rival: [1, 0], eps: [coin(-1, 1), other_coin(-3, 3)]}),
        unbiased_rival: Example(
            {**two_readings, a: [1], rival: [Fraction(1, 2), 0], eps: [coin(-1, 1), other_coin(-1, 1)]}
        ),
    },
)
def gauss_markov(proof: Proof) -> None:
    r"""No weighted sum of the responses that is unbiased for $a^\top\beta$ varies less than least
    squares does.

    With centred noise, the bias of $c^\top y$ is 0 for every $\beta$ exactly when $X^\top c = a$.
    """
    with proof.suppose(centred_noise.claim, "First find the rival's bias."):
        proof.have(rival_bias, "The noise averages out.", by=[linear_model])

    proof.start(Var(a.T * estimate))
    proof.equals(
        sigma**2 * Norm(best_weights) ** 2,
        "Least squares is itself a weighted sum of the responses.",
        by=[the_estimate, linear_model, white_noise],
    )
    own = proof.equals(sigma**2 * a.T * G * a, "One inverse cancels.")

    orthogonal = proof.have(
        Eq(best_weights.T * (rival - best_weights), 0),
        "The rival's weights differ from these by something orthogonal to them.",
        by=[unbiased_rival],
    )
    proof.start(Var(rival.T * response))
    proof.equals(
        sigma**2 * Norm(rival) ** 2,
        "The squared weights set the variance of a weighted sum.",
        by=[linear_model, white_noise],
    )
    proof.equals(
        sigma**2 * Norm(best_weights) ** 2 + sigma**2 * Norm(rival - best_weights) ** 2,
        "Apply Pythagoras's theorem to the two orthogonal parts.",
        by=[orthogonal],
    )
    proof.at_least(sigma**2 * Norm(best_weights) ** 2, "A squared length is not negative.")
    proof.equals(Var(a.T * estimate), "That is the variance of least squares.", by=[own])


tss, ess, rss = real(r"\mathrm{TSS}"), real(r"\mathrm{ESS}"), real(r"\mathrm{RSS}")
r2 = 1 - rss / tss
u, ones = matrix("u", p), Ones(n)

total = definition("the total sum of squares", Eq(tss, Norm(y - y_bar * ones) ** 2))
explained = definition("the explained sum of squares", Eq(ess, Norm(X * beta_hat - y_bar * ones) ** 2))
residual = definition("the residual sum of squares", Eq(rss, Norm(residuals) ** 2))
intercept = assumption("the columns span an intercept", Eq(X * u, ones))
varying_response = regularity("the response varies", tss > 0)


@theorem(
    "r-squared",
    title="R² lies between 0 and 1",
    given=[the_mean, total, explained, residual, solves_normal_equations, intercept, varying_response],
    shows={
        "split": Eq(tss, ess + rss),
        "share": Eq(r2, ess / tss),
        "at least 0": r2 >= 0,
        "at most 1": r2 <= 1,
    },
    headline="split",
    example=Example(fitting_a_line, "The fit is a line, and there are three points."),
    without={
        solves_normal_equations: Example({**fitting_a_constant, beta_hat: [3]}),
        intercept: Example({X: [1, 2], y: [3, 1]}),
    },
)
def r_squared(proof: Proof) -> None:
    r"""With an intercept the total sum of squares splits in two, so
    $R^2 = 1 - \mathrm{RSS}/\mathrm{TSS}$ is a share of it.
    """
    proof.start(tss)
    proof.equals(
        Norm(y - X * (y_bar * u)) ** 2,
        "Predicting the mean is one of the linear fits.",
        by=[total, intercept],
    )
    proof.equals(
        Norm(residuals) ** 2 + Norm(X * (y_bar * u - beta_hat)) ** 2,
        "Compare that fit with the best one.",
        by=[at(normal_equations, {b: y_bar * u})],
    )
    split = proof.equals(ess + rss, "Name the two parts.", by=[explained, residual, intercept])
    share = proof.have(Eq(r2, ess / tss), "Divide by the total.", by=[split])
    proof.have(r2 <= 1, "The residual sum of squares is not negative.", by=[residual])
    explained_some = proof.have(ess >= 0, "The explained sum of squares is not negative.", by=[explained])
    proof.have(r2 >= 0, "Its share of a positive total is not negative.", by=[share, explained_some])


z, gamma, beta_wide = matrix("z", n), real(r"\hat\gamma"), matrix(r"\tilde\beta", p)
rss_wide = real(r"\mathrm{RSS}_+")
wide_residuals = y - X * beta_wide - gamma * z

wide_residual = definition("the RSS with one more column", Eq(rss_wide, Norm(wide_residuals) ** 2))
wide_fit = assumption(
    "the wider fit is least squares", Eq(X.T * wide_residuals, 0) & Eq(z.T * wide_residuals, 0)
)


@theorem(
    "rss-nested",
    title="A new column never raises the training error",
    given=[residual, wide_residual, wide_fit, varying_response],
    shows={"RSS": rss_wide <= rss, "MSE": rss_wide / n <= rss / n, "R²": 1 - rss_wide / tss >= r2},
    headline="RSS",
    example=Example(
        {X: [1, 1, 1], y: [0, 4, 2], beta_hat: [2], z: [-1, 0, 1], tss: 8}, "A constant gains a slope."
    ),
    without={wide_fit: Example({**fitting_a_constant, beta_hat: [2], z: [0, 1], beta_wide: [2], gamma: 3})},
)
def rss_nested(proof: Proof) -> None:
    """The wider model could always give its new column $z$ a coefficient of 0, so its best fit is
    no worse.
    """
    change = X * (beta_wide - beta_hat) + gamma * z
    orthogonal = proof.have(
        Eq(change.T * wide_residuals, 0),
        "The fit changes along the columns, to which the new residuals are orthogonal.",
        by=[wide_fit],
    )
    proof.start(rss)
    proof.equals(
        Norm(add(wide_residuals, change)) ** 2,
        "The old residuals are the new ones plus that change.",
        by=[residual],
    )
    proof.equals(rss_wide + Norm(change) ** 2, "Apply Pythagoras's theorem.", by=[wide_residual, orthogonal])
    no_worse = proof.at_least(rss_wide, "A squared length is not negative.")
    proof.have(rss_wide / n <= rss / n, "Divide by $n$.", by=[no_worse])
    proof.have(1 - rss_wide / tss >= r2, "The total sum of squares is the same for both.", by=[no_worse])
