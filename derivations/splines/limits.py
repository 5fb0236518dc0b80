"""The fitted values as λ tends to infinity, and to 0. No spectrum and no inverse is needed."""

from derivations.language import (
    ONE,
    ZERO,
    Eq,
    Example,
    Fact,
    Greater,
    Hypothesis,
    Lambda,
    Norm,
    Ones,
    Proof,
    Statement,
    Tends,
    Term,
    assumption,
    at,
    cited,
    diff,
    for_all,
    matrix,
    real,
    regularity,
    theorem,
)
from derivations.lemmas import z, zero_length
from derivations.splines.constraint import (
    f,
    f0,
    f1,
    hinge,
    inputs_inside,
    is_smooth,
    zero_curvature,
    zero_penalty,
)
from derivations.splines.criterion import (
    B,
    N,
    Omega,
    a,
    b,
    constants,
    curve,
    define_penalty,
    i,
    interval,
    k,
    lam,
    lines,
    m,
    matrix_criterion,
    n,
    p,
    penalty_matrix,
    roughness,
    spline_solution,
    system,
    t,
    the_design,
    the_mean,
    the_penalty,
    theta,
    theta_hat,
    x,
    y,
    y_bar,
)

fit, theta0 = matrix(r"\hat\theta", p, arguments=1), matrix(r"\theta_0", p)
u, v, w = matrix("u", p), matrix("v", p), matrix("w", p)
fitted, ones = N * fit(lam), Ones(n)

the_fit = assumption("the fit at each λ", for_all(lam, Eq(system * fit(lam), N.T * y), where=lam > 0))
no_penalty = assumption("a fit with no roughness", Eq(Omega * theta0, 0))


def is_residual_orthogonal(direction: Term, fitted_values: Term) -> Statement:
    return Eq((N * direction).T * (y - fitted_values), 0)


best_without_penalty = assumption(
    "least squares among such fits", for_all(u, is_residual_orthogonal(u, N * theta0), where=Eq(Omega * u, 0))
)


at_both_ends = {**lines, m: 1, N: [[1, 0], [1, 3]], y: [0, 6]}
# A basis for the models: the straight lines, and a curve that starts to bend at 1.
bends = {**lines, p: 3, B: [Lambda((t,), body) for body in (ONE, t, Greater(t - 1, ZERO) ** 2)]}


@theorem(
    "spline-limit",
    title="A growing penalty leaves least squares in its null space",
    given=[interval, the_penalty, the_fit, no_penalty, best_without_penalty],
    shows=Tends(fitted, lam, "infinity", N * theta0),
    example=Example(at_both_ends),
)
def spline_limit(proof: Proof) -> None:
    r"""As $\lambda$ grows, the fitted values tend to the best fit among the curves with no roughness."""
    pull = N.T * (y - N * theta0)
    symmetric = penalty_matrix["symmetric"]
    parts = proof.choose(
        [v, w],
        r"The left side is the pull of the residuals on the coefficients. "
        r"As $\Omega$ is symmetric, the pull splits into a part in the range and a part in the null space.",
        by=[at(cited.range_and_null_space, {cited.A: Omega, cited.r: pull}), symmetric],
    )
    proof.start(Norm(w) ** 2)
    proof.equals(
        w.T * pull - w.T * Omega * v, "Write one factor $w$ as the pull less the first part.", by=[parts]
    )
    proof.equals(w.T * pull, "The two parts are orthogonal.", by=[parts, symmetric])
    no_length = proof.equals(
        0, "Least squares leaves no pull along the null space.", by=[at(best_without_penalty, {u: w}), parts]
    )
    in_range = proof.have(
        Eq(pull, Omega * v),
        "So $w$ is 0, and only the first part remains.",
        by=[parts, at(zero_length, {z: w}), no_length],
    )

    gap = fit(lam) - theta0
    shifted = gap - v / (2 * lam)
    with proof.suppose(lam > 0, "Now take any positive penalty."):
        equations = proof.have(
            Eq(system * gap, Omega * v),
            "The gap between the two fits solves these equations.",
            by=[the_fit, no_penalty, in_range],
        )
        proof.start(Norm(fitted - N * theta0) ** 2)
        proof.equals(
            gap.T * Omega * v - lam * gap.T * Omega * gap,
            "Multiply the equations by the gap, and rearrange.",
            by=[equations],
        )
        proof.equals(
            v.T * Omega * v / (4 * lam) - lam * shifted.T * Omega * shifted,
            "Complete the square.",
            by=[symmetric],
        )
        bound = proof.at_most(
            v.T * Omega * v / (4 * lam),
            "What is subtracted is a penalty, and so is not negative.",
            by=[at(penalty_matrix["non-negative"], {theta: shifted})],
        )
    proof.tends(
        Tends(fitted, lam, "infinity", N * theta0),
        v.T * Omega * v / 4,
        r"The squared distance is at most a constant over $\lambda$.",
        by=[bound.for_all(lam)],
    )


def assume_smooth_basis(order: int) -> Hypothesis:
    return regularity(
        "a smooth enough basis" if order else "a continuous basis", for_all(k, is_smooth(B(k, t), order))
    )


def prove_zero_roughness(proof: Proof, order: int) -> Fact:
    """Add to `proof` the step that a curve in the penalty matrix's null space has no roughness of `order`."""
    return proof.have(
        Eq(roughness(curve(u, t), order), 0),
        "The curve with these coefficients has no roughness.",
        by=[at(penalty_matrix["roughness"], {theta: u, m: order}), define_penalty(order)],
    )


@theorem(
    "spline-limit-m0",
    title="For m = 0 the fit tends to 0",
    given=[interval, inputs_inside, assume_smooth_basis(0), the_design, define_penalty(0), the_fit],
    shows=Tends(fitted, lam, "infinity", ZERO),
    example=Example({**lines, x: [0, 3], y: [0, 6]}),
    without={inputs_inside: Example({a: 0, b: 1, B: [hinge], x: [2], y: [1]})},
)
def spline_limit_m0(proof: Proof) -> None:
    """Over any finite basis of continuous functions, penalising the size of the curve shrinks the
    fit to nothing.
    """
    with proof.suppose(Eq(Omega * u, 0), "Take any coefficients in the null space."):
        flat = prove_zero_roughness(proof, 0)
        vanishes = proof.have(
            Eq(curve(u, x[i]), 0),
            "So it is 0 at every input.",
            by=[at(zero_penalty["m = 0"], {f0: Lambda((t,), curve(u, t))}), flat, inputs_inside],
        )
        useless = proof.have(
            Eq((N * u).T * y, 0),
            "So it is orthogonal to $y$, the residuals of the zero fit.",
            by=[vanishes, the_design],
        )
    proof.have(
        Tends(fitted, lam, "infinity", ZERO),
        "That makes 0 the best fit in the null space, and so the limit.",
        by=[at(spline_limit, {m: 0, theta0: 0 * Ones(p)}), useless.for_all(u), define_penalty(0)],
    )


c, d = matrix("c", p), matrix("d", p)

spans_constants = assumption("the basis spans the constants", for_all(t, Eq(curve(c, t), 1)))


@theorem(
    "spline-limit-m1",
    title="For m = 1 the fit tends to the mean",
    given=[
        interval,
        inputs_inside,
        assume_smooth_basis(1),
        spans_constants,
        the_design,
        define_penalty(1),
        the_fit,
        the_mean,
    ],
    shows=Tends(fitted, lam, "infinity", y_bar * ones),
    example=Example({**lines, x: [0, 3], y: [0, 6]}),
    without={
        inputs_inside: Example({a: 0, b: 1, B: [Lambda((t,), ONE), hinge], x: [0, 2], y: [0, 2]}),
        spans_constants: Example({a: 0, b: 1, B: [Lambda((t,), t)], x: [0, 1], y: [0, 2]}),
    },
)
def spline_limit_m1(proof: Proof) -> None:
    """Penalising the slope flattens the fit, and the data still choose its level."""
    free = proof.have(
        Eq(Omega * c, 0),
        "The coefficients $c$ draw a constant, which has no slope and so no roughness.",
        by=[define_penalty(1), spans_constants],
    )
    level = proof.have(Eq(N * c, ones), "Its fitted values are all 1.", by=[the_design, spans_constants])
    with proof.suppose(Eq(Omega * u, 0), "Take any coefficients in the null space."):
        flat = prove_zero_roughness(proof, 1)
        constant = proof.have(
            Eq(N * u, curve(u, a) * ones),
            "So it is constant over the inputs.",
            by=[
                at(zero_penalty["constant"], {f1: Lambda((t,), curve(u, t))}),
                flat,
                inputs_inside,
                the_design,
            ],
        )
        balanced = proof.have(
            is_residual_orthogonal(u, N * (y_bar * c)),
            "Deviations from the mean add up to 0, so they are orthogonal to a constant.",
            by=[constant, level, the_mean],
        )
    proof.have(
        Tends(fitted, lam, "infinity", y_bar * ones),
        "That makes the mean the best fit in the null space, and so the limit.",
        by=[at(spline_limit, {m: 1, theta0: y_bar * c}), free, balanced.for_all(u), level],
    )


intercept, slope = real(r"\hat\beta_0"), real(r"\hat\beta_1")
line = intercept * ones + slope * x

spans_lines = assumption("the basis spans the lines", for_all(t, Eq(curve(d, t), t)))
the_line = assumption("the least-squares line", Eq(ones.T * (y - line), 0) & Eq(x.T * (y - line), 0))


@theorem(
    "spline-limit-m2",
    title="For m = 2 the fit tends to the least-squares line",
    given=[
        interval,
        inputs_inside,
        assume_smooth_basis(2),
        spans_constants,
        spans_lines,
        the_design,
        define_penalty(2),
        the_fit,
        the_line,
    ],
    shows=Tends(fitted, lam, "infinity", line),
    example=Example({**bends, x: [0, 1, 2], y: [0, 0, 6]}),
    without={
        inputs_inside: Example({**bends, b: 1, x: [0, 1, 2], y: [0, 0, 6]}),
        spans_constants: Example({a: 0, b: 1, B: [Lambda((t,), t)], x: [0, 1], y: [1, 1]}),
        spans_lines: Example({**constants, x: [0, 1], y: [0, 2]}),
    },
)
def spline_limit_m2(proof: Proof) -> None:
    """Penalising the curvature straightens the fit, and the data still choose the line."""
    coefficients = intercept * c + slope * d
    spans = [spans_constants, spans_lines]
    free = proof.have(
        Eq(Omega * coefficients, 0),
        "These coefficients draw a line, which has no curvature and so no roughness.",
        by=[define_penalty(2), *spans],
    )
    on_the_line = proof.have(
        Eq(N * coefficients, line), "It is the least-squares line.", by=[the_design, *spans]
    )
    with proof.suppose(Eq(Omega * u, 0), "Take any coefficients in the null space."):
        flat = prove_zero_roughness(proof, 2)
        rise = diff(curve(u, t), t, at=a)
        straight = proof.have(
            Eq(N * u, curve(u, a) * ones + rise * (x - a * ones)),
            "So it is straight over the inputs.",
            by=[at(zero_curvature, {f: Lambda((t,), curve(u, t))}), flat, inputs_inside, the_design],
        )
        balanced = proof.have(
            is_residual_orthogonal(u, N * coefficients),
            "The least-squares residuals are orthogonal to every line.",
            by=[straight, on_the_line, the_line],
        )
    proof.have(
        Tends(fitted, lam, "infinity", line),
        "That makes the least-squares line the best fit in the null space, and so the limit.",
        by=[at(spline_limit, {m: 2, theta0: coefficients}), free, balanced.for_all(u), on_the_line],
    )


exact = matrix(r"\theta^{*}", p)

can_interpolate = assumption("some curve passes through the data", Eq(N * exact, y))


@theorem(
    "spline-interpolates",
    title="A vanishing penalty interpolates",
    given=[interval, the_penalty, the_fit, can_interpolate],
    shows=Tends(fitted, lam, "zero", y),
    example=Example(at_both_ends),
    without={can_interpolate: Example({**constants, m: 1, N: [[1], [1]], y: [0, 2]})},
)
def spline_interpolates(proof: Proof) -> None:
    r"""If some coefficients $\theta^{*}$ fit the data exactly, the fitted values tend to the data as
    the penalty vanishes.
    """
    with proof.suppose(lam > 0, "Take any positive penalty."):
        proof.start(Norm(fitted - y) ** 2)
        proof.at_most(
            matrix_criterion(fit(lam)),
            "Adding the fit's penalty can only raise this.",
            by=[at(penalty_matrix["non-negative"], {theta: fit(lam)})],
        )
        proof.at_most(
            matrix_criterion(exact),
            "The fit minimises the criterion.",
            by=[at(spline_solution["in matrices"], {theta: exact, theta_hat: fit(lam)}), the_fit],
        )
        bound = proof.equals(
            lam * exact.T * Omega * exact,
            "The curve through the data pays only its penalty.",
            by=[can_interpolate],
        )
    proof.tends(
        Tends(fitted, lam, "zero", y),
        exact.T * Omega * exact,
        r"The squared distance is at most a constant times $\lambda$.",
        by=[bound.for_all(lam)],
    )
