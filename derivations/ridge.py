"""Ridge regression: least squares plus λ times the squared length of the coefficients.

- `ridge-solution`: there is exactly one minimiser, whatever the design.
- `ridge-moments`, `ridge-variance-reduction`: it has a bias, and less variance than least squares.
- `ridge-beats-least-squares`: in an orthonormal design, some λ > 0 gains by that trade.
- `ridge-limit`, `penalty-monotone`: what happens as λ grows.
"""

from derivations.inverses import I, X, lam, n, p, penalised_gram_invertible, positive_penalty
from derivations.language import (
    ONE,
    ZERO,
    E,
    Eq,
    Example,
    Fact,
    Implies,
    Inverse,
    Invertible,
    Lambda,
    Ne,
    Norm,
    Ones,
    Proof,
    Tends,
    Term,
    Trace,
    Var,
    assumption,
    at,
    definition,
    for_all,
    function,
    matrix,
    real,
    regularity,
    theorem,
)
from derivations.least_squares import (
    G,
    a,
    b,
    beta,
    beta_hat,
    centred_noise,
    coin,
    eps,
    estimate,
    full_rank,
    linear_model,
    other_coin,
    response,
    sigma,
    the_mean,
    white_noise,
    y,
    y_bar,
)
from derivations.lemmas import z, zero_length

system = X.T * X + lam * I
solution = Inverse(system) * X.T * y


def ridge_criterion(coefficients: Term) -> Term:
    return Norm(y - X * coefficients) ** 2 + lam * Norm(coefficients) ** 2


ridge_coefficients = definition("the ridge coefficients", Eq(beta_hat, solution))
no_worse = ridge_criterion(b) <= ridge_criterion(beta_hat)


@theorem(
    "ridge-solution",
    title="Ridge regression has exactly one solution",
    given=[positive_penalty, ridge_coefficients],
    shows={
        "invertible": Invertible(system),
        "least": ridge_criterion(b) >= ridge_criterion(beta_hat),
        "solution": Implies(no_worse, Eq(b, solution)),
    },
    example=Example({X: [[1, 1]], y: [3], lam: 1, b: [1, 1]}, "There are two predictors and one row."),
    without={positive_penalty: Example({X: [1], y: [1], lam: -2, b: [0]})},
)
def ridge_solution(proof: Proof) -> None:
    r"""For $\lambda > 0$ the criterion has one minimiser, even with collinear columns or $p > n$."""
    proof.have(Invertible(system), "The penalty is positive.", by=[penalised_gram_invertible])
    equations = proof.have(
        Eq(system * beta_hat, X.T * y),
        "Multiply by the matrix. The inverse cancels.",
        by=[ridge_coefficients],
    )
    step = b - beta_hat
    excess = Norm(X * step) ** 2 + lam * Norm(step) ** 2
    proof.start(ridge_criterion(b))
    proof.equals(
        ridge_criterion(beta_hat) + 2 * step.T * (system * beta_hat - X.T * y) + excess,
        r"Expand about $\hat\beta$.",
    )
    split = proof.equals(
        ridge_criterion(beta_hat) + excess, "The equations make the cross term 0.", by=[equations]
    )
    proof.at_least(ridge_criterion(beta_hat), "The last two terms are not negative.", by=[positive_penalty])

    with proof.suppose(no_worse, "Now let $b$ score as well."):
        scaled = proof.have(
            lam * Norm(step) ** 2 <= 0,
            "The last two terms then add up to at most 0.",
            by=[split],
            since=[Norm(X * step) ** 2],
        )
        no_length = proof.have(Norm(step) ** 2 <= 0, r"Divide by $\lambda$.", by=[scaled, positive_penalty])
        same = proof.have(
            Eq(b, beta_hat), "Only the zero vector has no length.", by=[at(zero_length, {z: step}), no_length]
        )
        proof.have(Eq(b, solution), "So there is no other minimiser.", by=[same, ridge_coefficients])


A = matrix("A", p, p)

invertible_penalty = regularity("a positive penalty", lam > 0)
the_system = definition("the penalised Gram matrix", Eq(A, system))
ridge_estimate = definition("the ridge estimate", Eq(estimate, Inverse(A) * X.T * response))
ridge_model = [invertible_penalty, the_system, linear_model, ridge_estimate]

two_rows = {X: [1, 1], lam: 2, sigma: 1, beta: [2]}
independent_noise = {eps: [coin(-1, 1), other_coin(-1, 1)]}


def prove_system_invertible(proof: Proof) -> Fact:
    """Add the step that A is invertible."""
    return proof.have(Invertible(A), "The penalty is positive.", by=[penalised_gram_invertible, the_system])


@theorem(
    "ridge-moments",
    title="The bias and variance of ridge regression",
    given=[*ridge_model, centred_noise, white_noise],
    shows={
        "bias": Eq(E(estimate) - beta, -lam * Inverse(A) * beta),
        "covariance": Eq(Var(estimate), sigma**2 * Inverse(A) * X.T * X * Inverse(A)),
    },
    example=Example({**two_rows, **independent_noise}),
    without={
        centred_noise: Example({**two_rows, eps: [coin(0, 2), other_coin(0, 2)]}),
        white_noise: Example({**two_rows, eps: [coin(-1, 1), coin(-1, 1)]}),
    },
)
def ridge_moments(proof: Proof) -> None:
    r"""Ridge regression is biased unless $\beta = 0$. Its covariance does not depend on $\beta$."""
    prove_system_invertible(proof)
    proof.start(E(estimate) - beta)
    proof.equals(
        Inverse(A) * X.T * X * beta - beta,
        "Substitute the model. The noise has mean 0.",
        by=[ridge_estimate, linear_model, centred_noise],
    )
    proof.equals(Inverse(A) * (X.T * X - A) * beta, r"Write $\beta$ as $A^{-1}A\beta$.")
    proof.equals(-lam * Inverse(A) * beta, r"The bracket is $-\lambda I$.", by=[the_system])

    proof.start(Var(estimate))
    proof.equals(
        Inverse(A) * X.T * Var(eps) * X * Inverse(A).T,
        "A fixed matrix comes out of a variance on the left, and its transpose on the right.",
        by=[ridge_estimate, linear_model],
    )
    proof.equals(
        sigma**2 * Inverse(A) * X.T * X * Inverse(A).T, "Put in the variance of the noise.", by=[white_noise]
    )
    proof.equals(sigma**2 * Inverse(A) * X.T * X * Inverse(A), "$A$ is symmetric.", by=[the_system])


w = matrix("w", p)


@theorem(
    "ridge-variance-reduction",
    title="Ridge regression varies less than least squares",
    given=[*ridge_model, full_rank, white_noise],
    shows=Var(a.T * estimate) <= sigma**2 * a.T * G * a,
    example=Example({**two_rows, **independent_noise, a: [1]}),
    without={white_noise: Example({**two_rows, a: [1], eps: [coin(-3, 3), coin(-3, 3)]})},
)
def ridge_variance_reduction(proof: Proof) -> None:
    """In every direction $a$, the variance is at most that of least squares, which is the right side."""
    prove_system_invertible(proof)
    proof.start((A * w).T * G * (A * w))
    proof.equals(
        Norm(X * w) ** 2 + 2 * lam * Norm(w) ** 2 + lam**2 * Norm(X * G * w) ** 2,
        "For any $w$, write out $A$ and multiply out.",
        by=[the_system],
    )
    bound = proof.at_least(Norm(X * w) ** 2, "The last two terms are not negative.")

    solved = Inverse(A) * a
    proof.start(Norm(X * solved) ** 2)
    proof.at_most((A * solved).T * G * (A * solved), "Take $w = A^{-1}a$.", by=[at(bound, {w: solved})])
    smaller = proof.equals(a.T * G * a, "The inverses cancel.")

    proof.start(Var(a.T * estimate))
    proof.equals(a.T * Var(estimate) * a, "A fixed vector comes out of a variance on both sides.")
    proof.equals(
        sigma**2 * Norm(X * solved) ** 2,
        "Put in the covariance of the estimate.",
        by=[ridge_moments["covariance"], the_system],
    )
    proof.at_most(sigma**2 * a.T * G * a, r"Multiply the bound above by $\sigma^2$.", by=[smaller])


risk, signal = E(Norm(estimate - beta) ** 2), Norm(beta) ** 2
least_risk = p * sigma**2 * signal / (p * sigma**2 + signal)
optimal_penalty = Eq(lam, p * sigma**2 / signal)

orthonormal = assumption("orthonormal columns", Eq(X.T * X, I))
nonzero_coefficients = regularity("coefficients that are not all 0", Ne(signal, 0))
some_noise = assumption("some noise", sigma > 0)
one_row = {X: [1], lam: 1, sigma: 1, beta: [1], eps: [coin(-1, 1)]}


@theorem(
    "ridge-beats-least-squares",
    title="Some penalty beats least squares",
    given=[*ridge_model, orthonormal, centred_noise, white_noise, nonzero_coefficients, some_noise],
    shows={
        "risk": Eq(risk, (p * sigma**2 + lam**2 * signal) / (1 + lam) ** 2),
        "least": risk >= least_risk,
        "attained": Implies(optimal_penalty, Eq(risk, least_risk)),
        "gain": least_risk < p * sigma**2,
    },
    headline="risk",
    example=Example(one_row),
    without={
        orthonormal: Example({**one_row, X: [2]}),
        centred_noise: Example({**one_row, eps: [coin(0, 2)]}),
        white_noise: Example({**one_row, eps: [coin(-2, 2)]}),
        some_noise: Example({**one_row, sigma: 0, eps: [0]}),
    },
)
def ridge_beats_least_squares(proof: Proof) -> None:
    r"""With orthonormal columns, least squares has a mean squared error of $p\sigma^2$. Ridge regression
    has less at $\lambda = p\sigma^2/\lVert\beta\rVert^2$, its best penalty.
    """
    prove_system_invertible(proof)
    diagonal = proof.have(Eq(A, (1 + lam) * I), "The matrix is diagonal.", by=[the_system, orthonormal])
    shrunk = proof.have(
        Eq(estimate, X.T * response / (1 + lam)),
        r"So ridge divides least squares by $1 + \lambda$.",
        by=[ridge_estimate, diagonal],
    )
    error = proof.have(
        Eq(estimate, beta + (X.T * eps - lam * beta) / (1 + lam)),
        "Substitute the model.",
        by=[shrunk, linear_model, orthonormal],
    )
    proof.start(E(Norm(X.T * eps) ** 2))
    proof.equals(
        sigma**2 * Trace(X.T * X), "Put in the moments of the noise.", by=[centred_noise, white_noise]
    )
    noise = proof.equals(p * sigma**2, "There are $p$ ones on the diagonal.", by=[orthonormal])

    proof.start(risk)
    proof.equals(E(Norm(X.T * eps - lam * beta) ** 2) / (1 + lam) ** 2, "Put in the error.", by=[error])
    proof.equals(
        (E(Norm(X.T * eps) ** 2) + lam**2 * signal) / (1 + lam) ** 2,
        "Expand the square. The cross term has mean 0.",
        by=[centred_noise],
    )
    proof.equals((p * sigma**2 + lam**2 * signal) / (1 + lam) ** 2, "Put in the noise term.", by=[noise])
    total = p * sigma**2 + signal
    positive = proof.have(signal > 0, "A squared length that is not 0 is positive.")
    proof.have(total > 0, "So the denominator below is positive.", by=[positive], since=[p * sigma**2])
    square = (lam * signal - p * sigma**2) ** 2 / ((1 + lam) ** 2 * total)
    completed = proof.equals(least_risk + square, "Complete the square.")
    proof.at_least(least_risk, "A square is not negative.", since=[square])
    with proof.suppose(optimal_penalty, "Choose the penalty that makes the square 0."):
        root = proof.have(Eq(lam * signal, p * sigma**2), "Multiply by the denominator.")
        proof.have(Eq(risk, least_risk), "The bound is then attained.", by=[completed, root])
    proof.have(
        least_risk < p * sigma**2,
        r"It is a proper fraction of $p\sigma^2$.",
        by=[some_noise],
        since=[(p * sigma**2) ** 2 / total],
    )


ones = Ones(n)
intercept_path, coefficient_path = function(r"\hat\beta_0"), matrix(r"\hat\beta", p, arguments=1)
fitted = intercept_path(lam) * ones + X * coefficient_path(lam)

free_intercept = assumption(
    "the normal equation of an unpenalised intercept",
    for_all(lam, Eq(ones.T * (y - fitted), 0), where=lam > 0),
)
penalised_slopes = assumption(
    "the normal equations of penalised slopes",
    for_all(lam, Eq(X.T * (y - fitted), lam * coefficient_path(lam)), where=lam > 0),
)
centred_line = {X: [-1, 1], y: [0, 2], intercept_path: Lambda((lam,), ONE)}
shrinking_slope = {coefficient_path: Lambda((lam,), 2 / (2 + lam))}


@theorem(
    "ridge-limit",
    title="A growing penalty leaves the mean",
    given=[the_mean, free_intercept, penalised_slopes],
    shows=Tends(fitted, lam, "infinity", y_bar * ones),
    example=Example({**centred_line, **shrinking_slope}),
    without={
        free_intercept: Example({**centred_line, **shrinking_slope, intercept_path: Lambda((lam,), ZERO)}),
        penalised_slopes: Example({**centred_line, coefficient_path: Lambda((lam,), ONE)}),
    },
)
def ridge_limit(proof: Proof) -> None:
    r"""If the intercept is not penalised, the fitted values tend to $\bar y$ as $\lambda$ grows."""
    deviations, gap, slopes = y - y_bar * ones, fitted - y_bar * ones, coefficient_path(lam)
    moments = X.T * deviations
    balanced = proof.have(Eq(ones.T * deviations, 0), "Deviations from the mean add up to 0.", by=[the_mean])
    with proof.suppose(lam > 0, "Take any positive penalty."):
        offset = intercept_path(lam) - y_bar
        proof.start(Norm(gap) ** 2)
        proof.equals(
            offset * (ones.T * deviations - ones.T * (y - fitted))
            + slopes.T * (moments - X.T * (y - fitted)),
            "Write one factor by its coefficients, and the other as deviations less residuals.",
        )
        proof.equals(
            slopes.T * moments - lam * Norm(slopes) ** 2,
            "Use the normal equations.",
            by=[balanced, free_intercept, penalised_slopes],
        )
        proof.equals(
            Norm(moments) ** 2 / (4 * lam) - lam * Norm(slopes - moments / (2 * lam)) ** 2,
            "Complete the square.",
        )
        bound = proof.at_most(Norm(moments) ** 2 / (4 * lam), "What is subtracted is not negative.")
    proof.tends(
        Tends(fitted, lam, "infinity", y_bar * ones),
        Norm(moments) ** 2 / 4,
        r"The squared distance is at most a constant over $\lambda$.",
        by=[bound.for_all(lam)],
    )


lam_1, lam_2 = real(r"\lambda_1"), real(r"\lambda_2")
loss_1, loss_2, penalty_1, penalty_2 = real("L_1"), real("L_2"), real("P_1"), real("P_2")

nonnegative_weight = assumption("a penalty, not a reward", lam_1 >= 0)
larger_weight = assumption("the second weight is larger", lam_1 < lam_2)
first_optimal = assumption(
    "the first fit is no worse at the first weight", loss_1 + lam_1 * penalty_1 <= loss_2 + lam_1 * penalty_2
)
second_optimal = assumption(
    "the second fit is no worse at the second weight",
    loss_2 + lam_2 * penalty_2 <= loss_1 + lam_2 * penalty_1,
)


@theorem(
    "penalty-monotone",
    title="A larger weight trades loss for penalty",
    given=[nonnegative_weight, larger_weight, first_optimal, second_optimal],
    shows={"penalty": penalty_2 <= penalty_1, "loss": loss_2 >= loss_1},
    example=Example({lam_1: 1, lam_2: 3, loss_1: 0, penalty_1: 2, loss_2: 2, penalty_2: 1}),
)
def penalty_monotone(proof: Proof) -> None:
    r"""Let two fits minimise $L + \lambda P$ over the same set, at $\lambda_1$ and at a larger $\lambda_2$.

    The second has no larger penalty $P$ and no smaller loss $L$, whatever the set holds.
    """
    product = proof.have(
        (lam_2 - lam_1) * (penalty_1 - penalty_2) >= 0,
        "Add the two inequalities. The losses cancel.",
        by=[first_optimal, second_optimal],
    )
    smaller = proof.have(penalty_2 <= penalty_1, "The first factor is positive.", by=[product, larger_weight])
    proof.start(loss_2)
    proof.at_least(loss_1 + lam_1 * (penalty_1 - penalty_2), "The first fit is no worse.", by=[first_optimal])
    proof.at_least(loss_1, "Neither factor is negative.", by=[smaller, nonnegative_weight])
