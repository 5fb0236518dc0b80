"""The mean squared error of a fixed prediction, and the best prediction there is.

- `mse-split`: the error is a reducible part plus an irreducible one.
- `mse-floor`: no fixed prediction gets under the noise variance.
- `regression-function`: with a random input, the conditional mean is the best prediction.
"""

from derivations.language import (
    Chance,
    E,
    Eq,
    Example,
    Implies,
    Proof,
    Var,
    add,
    assumption,
    definition,
    function,
    real,
    theorem,
)

x = real("x")
y, eps = real("y", random=True), real(r"\varepsilon", random=True)
f, f_hat = function("f"), function(r"\hat f")

model = definition("the model", Eq(y, f(x) + eps))
centred_noise = assumption("centred noise", Eq(E(eps), 0))

mse = E((y - f_hat(x)) ** 2)
gap = f(x) - f_hat(x)

one_short = Example({x: 1, f: {1: 3}, f_hat: {1: 2}, eps: Chance(1, 1)(-1, 1)})
shifted_noise = Example({x: 1, f: {1: 3}, f_hat: {1: 3}, eps: Chance(1, 1)(0, 2)})


@theorem(
    "mse-split",
    title="Reducible and irreducible error",
    given=[model, centred_noise],
    shows=Eq(mse, gap**2 + Var(eps)),
    example=one_short,
    without={centred_noise: shifted_noise},
)
def mse_split(proof: Proof) -> None:
    r"""At a fixed $x$, the mean squared error of a fixed $\hat f$ is its squared distance from $f$ plus
    the variance of the noise.
    """
    proof.start(mse)
    proof.equals(E(add(gap, eps) ** 2), "Substitute the model.", by=[model])
    proof.equals(E(gap**2 + 2 * gap * eps + eps**2), "Expand the square.")
    proof.equals(
        gap**2 + 2 * gap * E(eps) + E(eps**2), "Expectation is linear, and only the noise is random."
    )
    proof.equals(gap**2 + E(eps**2), "The noise has mean 0, so the cross term goes.", by=[centred_noise])
    proof.equals(gap**2 + Var(eps), "The mean square of centred noise is its variance.", by=[centred_noise])


exact_fit = Eq(f_hat(x), f(x))


@theorem(
    "mse-floor",
    title="The noise variance is a floor for a fixed prediction",
    given=[model, centred_noise],
    shows={"floor": mse >= Var(eps), "attained": Implies(exact_fit, Eq(mse, Var(eps)))},
    headline="floor",
    without={centred_noise: shifted_noise},
)
def mse_floor(proof: Proof) -> None:
    r"""At a fixed $x$, no fixed $\hat f$ has a mean squared error below the noise variance, and the true
    $f$ attains it.
    """
    proof.start(mse)
    split = proof.equals(gap**2 + Var(eps), "Split the error.", by=[mse_split])
    proof.at_least(Var(eps), "A square is not negative.")
    with proof.suppose(exact_fit, "Now let the prediction be exact."):
        proof.have(Eq(mse, Var(eps)), "The reducible part is 0.", by=[split])


X, Y = real("X", random=True), real("Y", random=True)
g = function("g")
noise, shortfall = Y - E(Y, given=X), E(Y, given=X) - g(X)


@theorem(
    "regression-function",
    title="The conditional mean predicts best",
    shows=Eq(E((Y - g(X)) ** 2), E(noise**2) + E(shortfall**2)),
)
def regression_function(proof: Proof) -> None:
    """The mean squared error of any prediction $g(X)$ is that of the conditional mean, plus the mean
    squared distance between the two.
    """
    proof.start(E(noise * shortfall))
    proof.equals(
        E(E(noise * shortfall, given=X)),
        "Begin with the cross term. Average it given $X$, and then over $X$.",
    )
    proof.equals(
        E(shortfall * E(noise, given=X)), "Given $X$, a function of $X$ is a constant, and comes out."
    )
    no_cross_term = proof.equals(0, "A deviation from the conditional mean has conditional mean 0.")

    proof.start(E((Y - g(X)) ** 2))
    proof.equals(E(add(noise, shortfall) ** 2), "Add and subtract the conditional mean.")
    proof.equals(E(noise**2) + 2 * E(noise * shortfall) + E(shortfall**2), "Expand the square.")
    proof.equals(E(noise**2) + E(shortfall**2), "The cross term is 0.", by=[no_cross_term])
