"""The spline criterion over the span of p basis functions, and its minimiser."""

from derivations.language import (
    ONE,
    ZERO,
    Eq,
    Example,
    Hypothesis,
    Implies,
    Inverse,
    Invertible,
    Lambda,
    Norm,
    Proof,
    Sum,
    Term,
    as_term,
    assumption,
    at,
    definition,
    diff,
    for_all,
    function,
    index,
    integral,
    matrix,
    real,
    regularity,
    size,
    theorem,
)

n, p, m = size("n"), size("p"), size("m", least=0)
i, k, l = index("i", n), index("k", p), index("l", p)
a, b, t, lam = real("a"), real("b"), real("t"), real(r"\lambda")
x, y, y_bar = matrix("x", n), matrix("y", n), real(r"\bar y")
B = function("B", indices=1)
N, Omega, theta = matrix("N", n, p), matrix(r"\Omega", p, p), matrix(r"\theta", p)


def curve(coefficients: Term, point: Term) -> Term:
    return Sum(coefficients[k] * B(k, point), k)


def derivative(body: Term, order: Term | int) -> Term:
    return body if as_term(order) is ZERO else diff(body, t, order)


def roughness(body: Term, order: Term | int) -> Term:
    return integral(derivative(body, order) ** 2, t, a, b)


def define_penalty(order: Term | int) -> Hypothesis:
    overlap = integral(derivative(B(k, t), order) * derivative(B(l, t), order), t, a, b)
    return definition("the penalty matrix", for_all([k, l], Eq(Omega[k, l], overlap)))


interval = regularity("an interval", a < b)
the_design = definition("the design matrix", for_all([i, k], Eq(N[i, k], B(k, x[i]))))
the_penalty = define_penalty(m)
the_mean = definition("the mean response", Eq(y_bar, 1 / n * Sum(y[i], i)))

# Bases for the models.
constants = {p: 1, B: [Lambda((t,), ONE)], a: 0, b: 1}
lines = {p: 2, B: [Lambda((t,), ONE), Lambda((t,), t)], a: 0, b: 3}


@theorem(
    "penalty-matrix",
    title="The penalty is a quadratic form",
    given=[interval, the_penalty],
    shows={
        "symmetric": Eq(Omega.T, Omega),
        "roughness": Eq(theta.T * Omega * theta, roughness(curve(theta, t), m)),
        "non-negative": theta.T * Omega * theta >= 0,
    },
    headline="roughness",
    example=Example({**lines, m: 1, theta: [1, 2]}),
)
def penalty_matrix(proof: Proof) -> None:
    """The roughness of a combination of basis functions is a quadratic form in its coefficients."""
    proof.have(Eq(Omega.T, Omega), "The two factors under the integral may change places.", by=[the_penalty])
    overlap = integral(diff(B(k, t), t, m) * diff(B(l, t), t, m), t, a, b)
    proof.start(theta.T * Omega * theta)
    proof.equals(
        Sum(theta[k] * theta[l] * overlap, k, l), "Write the product as a double sum.", by=[the_penalty]
    )
    proof.equals(
        integral(Sum(theta[k] * diff(B(k, t), t, m), k) ** 2, t, a, b),
        "Move the sums inside the integral, where they make a square.",
    )
    proof.equals(roughness(curve(theta, t), m), "The derivative of a sum is the sum of the derivatives.")
    proof.at_least(0, "A square is not negative.")


theta_hat = matrix(r"\hat\theta", p)
system = N.T * N + lam * Omega


def criterion(coefficients: Term) -> Term:
    return Sum((y[i] - curve(coefficients, x[i])) ** 2, i) + lam * roughness(curve(coefficients, t), m)


def matrix_criterion(coefficients: Term) -> Term:
    return Norm(y - N * coefficients) ** 2 + lam * coefficients.T * Omega * coefficients


a_penalty = assumption("a penalty, not a reward", lam >= 0)
solves_the_system = assumption("the penalised normal equations", Eq(system * theta_hat, N.T * y))


@theorem(
    "spline-solution",
    title="A solution of a linear system minimises the spline criterion",
    given=[interval, the_design, the_penalty, a_penalty, solves_the_system],
    shows={
        "in matrices": matrix_criterion(theta) >= matrix_criterion(theta_hat),
        "least": criterion(theta) >= criterion(theta_hat),
        "solution": Implies(Invertible(system), Eq(theta_hat, Inverse(system) * N.T * y)),
    },
    example=Example({**lines, m: 1, lam: 1, x: [0, 3], y: [0, 5], theta: [1, 2]}),
    without={
        a_penalty: Example({**lines, m: 1, lam: -1, x: [0, 1], y: [0, 5], theta: [3, 0]}),
        solves_the_system: Example(
            {**constants, m: 1, lam: 1, x: [0, 1], y: [0, 2], theta: [1], theta_hat: [2]}
        ),
    },
)
def spline_solution(proof: Proof) -> None:
    r"""Among all weighted sums of the basis functions, the criterion is least at a $\hat\theta$ that
    solves the penalised normal equations.
    """
    step = theta - theta_hat
    proof.start(matrix_criterion(theta))
    proof.equals(
        matrix_criterion(theta_hat)
        + 2 * step.T * (system * theta_hat - N.T * y)
        + Norm(N * step) ** 2
        + lam * step.T * Omega * step,
        r"Expand about $\hat\theta$.",
        by=[penalty_matrix["symmetric"]],
    )
    proof.equals(
        matrix_criterion(theta_hat) + Norm(N * step) ** 2 + lam * step.T * Omega * step,
        "The equations make the cross term 0.",
        by=[solves_the_system],
    )
    least = proof.at_least(
        matrix_criterion(theta_hat),
        "Drop the last two terms, which are not negative.",
        by=[at(penalty_matrix["non-negative"], {theta: step}), a_penalty],
    )

    same = proof.have(
        Eq(criterion(theta), matrix_criterion(theta)),
        "The matrix form is the criterion itself.",
        by=[the_design, penalty_matrix["roughness"]],
    )
    proof.have(
        criterion(theta) >= criterion(theta_hat),
        "So no other coefficients score less.",
        by=[least, same, at(same, {theta: theta_hat})],
    )

    with proof.suppose(Invertible(system), "Finally, solve the equations."):
        proof.start(theta_hat)
        proof.equals(Inverse(system) * (system * theta_hat), "Multiply by the matrix and by its inverse.")
        proof.equals(Inverse(system) * N.T * y, "Use the equations.", by=[solves_the_system])
