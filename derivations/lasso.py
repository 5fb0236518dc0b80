"""The lasso: half the residual sum of squares plus λ times the sum of the absolute coefficients.

- `soft-threshold`: the solution for one coefficient.
- `lasso-optimality`: conditions that certify a solution for any number of them.
- `lasso-zero`: a finite λ sets every coefficient to 0.
"""

from fractions import Fraction

from derivations.language import (
    ZERO,
    Abs,
    Citable,
    Eq,
    Example,
    Greater,
    Implies,
    Indicator,
    Maximum,
    Norm,
    Proof,
    Sum,
    Term,
    add,
    assumption,
    definition,
    for_all,
    index,
    matrix,
    real,
    size,
    theorem,
)

half = Fraction(1, 2)
z, c, c_hat, lam = real("z"), real("b"), real(r"\hat b"), real(r"\lambda")
thresholded = (Indicator(z > 0) - Indicator(z < 0)) * Greater(Abs(z) - lam, ZERO)

nonnegative_penalty = assumption("a penalty, not a reward", lam >= 0)
the_threshold = definition("the soft threshold", Eq(c_hat, thresholded))


def scalar_criterion(coefficient: Term) -> Term:
    return half * (z - coefficient) ** 2 + lam * Abs(coefficient)


no_worse = scalar_criterion(c) <= scalar_criterion(c_hat)


@theorem(
    "soft-threshold",
    title="Soft thresholding",
    given=[nonnegative_penalty, the_threshold],
    shows={
        "least": scalar_criterion(c) >= scalar_criterion(c_hat),
        "solution": Implies(no_worse, Eq(c, thresholded)),
    },
    example=Example({z: 3, lam: 1, c: 2}),
    without={nonnegative_penalty: Example({z: 0, lam: -1, c: 1})},
)
def soft_threshold(proof: Proof) -> None:
    r"""With one coefficient, the lasso moves $z$ towards 0 by $\lambda$, and stops at 0."""
    residual, regions = z - c_hat, [z > lam, z < -lam]
    with proof.suppose(z > lam, "Take $z$ above the threshold."):
        positive = proof.have(z > 0, "It is positive.", by=[nonnegative_penalty])
        above = proof.have(Eq(c_hat, z - lam), "So it moves down.", by=[the_threshold, positive])
    with proof.suppose(z < -lam, "Take $z$ below the negative threshold."):
        negative = proof.have(z < 0, "It is negative.", by=[nonnegative_penalty])
        below = proof.have(Eq(c_hat, z + lam), "So it moves up.", by=[the_threshold, negative])
    with proof.suppose((z <= lam) & (z >= -lam), "Take $z$ between the two."):
        small = proof.have(Abs(z) <= lam, "Its size is at most the threshold.", cases=[z >= 0])
        between = proof.have(Eq(c_hat, 0), "So it moves to 0.", by=[the_threshold, small])
    by_region: list[Citable] = [above, below, between, nonnegative_penalty]
    aligned = proof.have(
        Eq(residual * c_hat, lam * Abs(c_hat)),
        r"In each case, $\hat b$ is 0 or the residual is $\lambda$ times its sign.",
        by=by_region,
        cases=regions,
    )
    bounded = proof.have(
        residual * c <= lam * Abs(c),
        r"In each case, the residual is at most $\lambda$ in size.",
        by=by_region,
        cases=[*regions, c >= 0],
    )
    proof.start(scalar_criterion(c))
    proof.equals(
        add(scalar_criterion(c_hat) + half * (c - c_hat) ** 2, lam * Abs(c) - residual * c),
        r"Expand about $\hat b$.",
        by=[aligned],
    )
    excess = proof.at_least(
        scalar_criterion(c_hat) + half * (c - c_hat) ** 2, "The last bracket is not negative.", by=[bounded]
    )
    proof.at_least(scalar_criterion(c_hat), "A square is not negative.")
    with proof.suppose(no_worse, "Now let $b$ score as well."):
        no_square = proof.have((c - c_hat) ** 2 <= 0, "The square is then not positive.", by=[excess])
        same = proof.have(Eq(c, c_hat), "Only 0 squares to 0.", by=[no_square], cases=[Eq(c, c_hat)])
        proof.have(Eq(c, thresholded), "So there is no other minimiser.", by=[same, the_threshold])


n, p = size("n"), size("p")
i, j = index("i", n), index("j", p)
X, y = matrix("X", n, p), matrix("y", n)
b, beta_hat, s = matrix("b", p), matrix(r"\hat\beta", p), matrix("s", p)


def l1_norm(coefficients: Term) -> Term:
    return Sum(Abs(coefficients[j]), j)


def lasso_criterion(coefficients: Term) -> Term:
    return half * Norm(y - X * coefficients) ** 2 + lam * l1_norm(coefficients)


stationary = assumption("the stationarity equations", Eq(X.T * (y - X * beta_hat), lam * s))
bounded_subgradient = assumption("a subgradient of size at most 1", for_all(j, Abs(s[j]) <= 1))
matching_signs = assumption(
    "the sign of each non-zero coefficient", for_all(j, Eq(s[j] * beta_hat[j], Abs(beta_hat[j])))
)
one_row = {X: [1], y: [3], lam: 1, b: [2]}


@theorem(
    "lasso-optimality",
    title="The optimality conditions of the lasso",
    given=[nonnegative_penalty, stationary, bounded_subgradient, matching_signs],
    shows=lasso_criterion(b) >= lasso_criterion(beta_hat),
    example=Example({X: [[1, 0], [0, 1]], y: [4, 1], lam: 2, beta_hat: [2, 0], s: [1, half], b: [1, 1]}),
    without={
        nonnegative_penalty: Example({X: [1], y: [0], lam: -1, beta_hat: [0], s: [0], b: [1]}),
        stationary: Example({**one_row, beta_hat: [1], s: [1]}),
        bounded_subgradient: Example({**one_row, beta_hat: [0], s: [3]}),
        matching_signs: Example({**one_row, beta_hat: [3], s: [0]}),
    },
)
def lasso_optimality(proof: Proof) -> None:
    r"""A fit is a lasso solution if no column's inner product with the residuals exceeds $\lambda$ in size,
    and that of each column in use is $\lambda$ times the sign of its coefficient.
    """
    interval = proof.have(
        (s[j] <= 1) & (s[j] >= -1), "No entry of $s$ exceeds 1 in size.", by=[bounded_subgradient]
    )
    each = proof.have(
        s[j] * b[j] <= Abs(b[j]),
        "Multiply by a coefficient of either sign.",
        by=[interval],
        cases=[b[j] >= 0],
    )
    total = proof.have(s.T * b <= l1_norm(b), "Add over the coefficients.", by=[each])
    step = b - beta_hat
    proof.start(lasso_criterion(b))
    proof.at_least(
        half * Norm(y - X * beta_hat) ** 2 - step.T * X.T * (y - X * beta_hat) + lam * l1_norm(b),
        r"Expand about $\hat\beta$, and drop the square.",
        since=[Norm(X * step) ** 2],
    )
    proof.equals(
        half * Norm(y - X * beta_hat) ** 2 + lam * s.T * beta_hat + lam * (l1_norm(b) - s.T * b),
        "Use the stationarity equations.",
        by=[stationary],
    )
    proof.at_least(
        half * Norm(y - X * beta_hat) ** 2 + lam * s.T * beta_hat,
        "The bracket is not negative.",
        by=[total, nonnegative_penalty],
    )
    proof.equals(lasso_criterion(beta_hat), "The signs match.", by=[matching_signs])


inner_product = Sum(X[i, j] * y[i], i)
large_penalty = assumption(
    "a penalty of at least the largest inner product", lam >= Maximum(Abs(inner_product), j)
)


@theorem(
    "lasso-zero",
    title="A finite penalty removes every predictor",
    given=[large_penalty],
    shows=lasso_criterion(b) >= half * Norm(y) ** 2,
    example=Example({**one_row, lam: 3}),
    without={large_penalty: Example(one_row)},
)
def lasso_zero(proof: Proof) -> None:
    r"""Once $\lambda$ reaches the largest inner product of a column with $y$, no coefficients score less
    than $b = 0$, whose score is the right side.
    """
    proof.start(Abs(inner_product))
    proof.at_most(Maximum(Abs(inner_product), j), "No column exceeds the maximum.")
    bounded = proof.at_most(lam, "The penalty is at least that.", by=[large_penalty])
    each = proof.have(
        b[j] * inner_product <= lam * Abs(b[j]),
        "Multiply by the size of the coefficient.",
        by=[bounded],
        cases=[b[j] >= 0, inner_product >= 0],
    )
    proof.start(lasso_criterion(b))
    proof.equals(
        half * Norm(y) ** 2 + half * Norm(X * b) ** 2 + Sum(lam * Abs(b[j]) - b[j] * inner_product, j),
        "Expand the square.",
    )
    proof.at_least(half * Norm(y) ** 2 + half * Norm(X * b) ** 2, "No summand is negative.", by=[each])
    proof.at_least(half * Norm(y) ** 2, "A squared length is not negative.")
