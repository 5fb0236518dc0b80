"""The criterion over all admissible functions, with no basis.

- `natural-spline-optimal`: no function through the same points is less rough than the natural spline.
- `spline-limit-all-functions`: for m = 1, a minimiser tends to the mean at every point.

A function is admissible for m if Taylor's formula with integral remainder recovers it from its m-th
derivative on [a, b], and that derivative is square integrable. These are the functions of the Sobolev space
of order m. The proofs need the formula only at the points where they evaluate the function.
"""

from derivations.language import (
    ZERO,
    And,
    Eq,
    Example,
    Greater,
    Indicator,
    Lambda,
    Proof,
    Statement,
    Sum,
    Symbol,
    Tends,
    Term,
    assumption,
    at,
    definition,
    diff,
    family,
    for_all,
    function,
    integral,
    real,
    theorem,
)
from derivations.splines.criterion import a, b, i, interval, lam, n, roughness, t, the_mean, x, y, y_bar


def taylor_kernel(point: Term, order: int) -> Term:
    """Return the kernel in t of Taylor's remainder at `point`, for an `order` of 1 or 2."""
    return Indicator(t < point) if order == 1 else (point - t) * Indicator(t < point)


def taylor_remainder(curve: Symbol, point: Term, order: int) -> Term:
    return integral(taylor_kernel(point, order) * diff(curve(t), t, order), t, a, b)


def is_admissible_at(curve: Symbol, point: Term, order: int) -> Statement:
    """State Taylor's formula about a for `curve` at `point`, with an integral remainder of `order` 1 or 2."""
    polynomial = curve(a) if order == 1 else curve(a) + diff(curve(t), t, at=a) * (point - a)
    return Eq(curve(point), polynomial + taylor_remainder(curve, point, order))


def state_natural_spline(curve: Symbol, jumps: Symbol, order: int) -> Statement:
    """State that the derivative of `order` of `curve` is piecewise polynomial, and 0 outside the knots."""
    pieces = for_all(t, Eq(diff(curve(t), t, order), Sum(jumps[i] * taylor_kernel(x[i], order), i)))
    boundary = [Eq(Sum(jumps[i], i), 0), Eq(Sum(jumps[i] * x[i], i), 0)]
    return And((pieces, *boundary[:order]))


def criterion(values: Term, curve_roughness: Term) -> Term:
    """Return the criterion of a curve with `values` at the inputs and a roughness of `curve_roughness`."""
    return Sum((y[i] - values) ** 2, i) + lam * curve_roughness


rivals = {1: function("f_1"), 2: function("f_2")}
splines = {1: function("g_1"), 2: function("g_2")}
coefficients = {1: family("c"), 2: family("d")}
ORDERS = (1, 2)

admissible = {
    m: assumption(
        f"for m = {m}, admissible functions",
        for_all(i, is_admissible_at(rivals[m], x[i], m)) & for_all(i, is_admissible_at(splines[m], x[i], m)),
    )
    for m in ORDERS
}
natural = {
    m: assumption(
        f"for m = {m}, a natural {name} spline", state_natural_spline(splines[m], coefficients[m], m)
    )
    for m, name in zip(ORDERS, ("linear", "cubic"), strict=True)
}
same_values = {
    m: assumption(
        f"for m = {m}, the same values at the knots", for_all(i, Eq(rivals[m](x[i]), splines[m](x[i])))
    )
    for m in ORDERS
}


def build_spline(power: int) -> Term:
    """Return a natural spline of degree `power` with knots at 0, 1 and 2."""
    ramps = [Greater(body, ZERO) for body in (t, t - 1, t - 2)]
    first, second, third = ramps if power == 1 else [ramp**power for ramp in ramps]
    return first - 2 * second + third


def build_example(curves: dict[Symbol, Term]) -> Example:
    """Return a model with knots at 0, 1 and 2, in which `curves` replace the natural spline of their order.

    Both functions of an order that `curves` does not mention are 0.
    """
    values: dict[Symbol, object] = {a: 0, b: 2, x: [0, 1, 2]}
    for m, jumps in zip(ORDERS, ([-1, 2, -1], [6, -12, 6]), strict=True):
        is_used = rivals[m] in curves or splines[m] in curves
        values[coefficients[m]] = jumps if is_used else [0, 0, 0]
        for symbol in (rivals[m], splines[m]):
            values[symbol] = Lambda((t,), curves.get(symbol, build_spline(2 * m - 1) if is_used else ZERO))
    return Example(values)


# Parabolas with the splines' values at the knots, and step functions with those values.
arch, bowl = t * (2 - t), 2 * t**2 - t
linear_steps = Indicator(t >= 1) - Indicator(t >= 2)
cubic_steps = Indicator(t >= 1) + 5 * Indicator(t >= 2)


@theorem(
    "natural-spline-optimal",
    title="The natural spline is the least rough interpolant",
    given=[interval, *[group[m] for m in ORDERS for group in (admissible, natural, same_values)]],
    shows={f"m = {m}": roughness(rivals[m](t), m) >= roughness(splines[m](t), m) for m in ORDERS},
    example=build_example({rivals[1]: arch, rivals[2]: bowl}),
    without={
        admissible[1]: build_example({rivals[1]: linear_steps}),
        natural[1]: build_example({splines[1]: arch}),
        same_values[1]: build_example({rivals[1]: ZERO}),
        admissible[2]: build_example({rivals[2]: cubic_steps}),
        natural[2]: build_example({splines[2]: bowl}),
        same_values[2]: build_example({rivals[2]: ZERO}),
    },
)
def natural_spline_optimal(proof: Proof) -> None:
    r"""No admissible function $f$ is less rough than a natural spline $g$ with its values at the knots.

    The two have the same RSS, so $g$ scores no more than $f$ at any $\lambda \ge 0$.
    """
    for m in ORDERS:
        f, g, jumps = rivals[m], splines[m], coefficients[m]
        spline_derivative, gap = diff(g(t), t, m), diff(f(t), t, m) - diff(g(t), t, m)
        start_gap = g(a) - f(a)
        if m == 2:
            start_gap += (diff(g(t), t, at=a) - diff(f(t), t, at=a)) * (x[i] - a)
        remainder = integral(taylor_kernel(x[i], m) * gap, t, a, b)
        at_knot = proof.have(
            Eq(remainder, start_gap),
            f"Take $m = {m}$. Subtract the two Taylor formulas at a knot, where the functions agree.",
            by=[admissible[m], same_values[m]],
        )
        cross_term = integral(spline_derivative * gap, t, a, b)
        proof.start(cross_term)
        proof.equals(Sum(jumps[i] * remainder, i), "Write out the spline's derivative.", by=[natural[m]])
        proof.equals(Sum(jumps[i] * start_gap, i), "Put in each integral.", by=[at_knot])
        orthogonal = proof.equals(0, "The natural boundary conditions make this 0.", by=[natural[m]])
        proof.start(roughness(f(t), m))
        proof.equals(
            roughness(g(t), m) + 2 * cross_term + integral(gap**2, t, a, b), "Expand about the spline."
        )
        proof.equals(roughness(g(t), m) + integral(gap**2, t, a, b), "The cross term is 0.", by=[orthogonal])
        proof.at_least(roughness(g(t), m), "A square is not negative.")


f, z, shift, tss = function("f"), real("z"), real("c"), real(r"\mathrm{TSS}")
penalty = roughness(f(t), 1)


positive_penalty = assumption("a positive penalty", lam > 0)
total = definition("the total sum of squares", Eq(tss, Sum((y[i] - y_bar) ** 2, i)))
admissible_fit = assumption(
    "an admissible function", is_admissible_at(f, z, 1) & for_all(i, is_admissible_at(f, x[i], 1))
)
score = criterion(f(x[i]), penalty)
minimiser = assumption(
    "neither the mean nor a shift of the function scores less",
    for_all(shift, (score <= Sum((y[i] - y_bar) ** 2, i)) & (score <= criterion(f(x[i]) + shift, penalty))),
)
distance_bound = (b - a) * tss / lam
two_points = {a: 0, b: 1, x: [0, 1], y: [-3, 3], z: 1, lam: 1}


@theorem(
    "spline-limit-all-functions",
    title="For m = 1 a minimiser over all functions tends to the mean",
    given=[interval, the_mean, total, positive_penalty, admissible_fit, minimiser],
    shows={
        "limit": Tends(distance_bound, lam, "infinity", ZERO),
        "bound": (f(z) - y_bar) ** 2 <= distance_bound,
    },
    example=Example({**two_points, f: Lambda((t,), 2 * t - 1)}),
    without={
        positive_penalty: Example({**two_points, lam: -1, f: Lambda((t,), ZERO)}),
        admissible_fit: Example({**two_points, lam: 9, f: Lambda((t,), 6 * Indicator(t >= 1) - 3)}),
        minimiser: Example({**two_points, lam: 9, f: Lambda((t,), 6 * t - 3)}),
    },
)
def spline_limit_all_functions(proof: Proof) -> None:
    r"""A minimiser over all admissible functions scores no more than the constant $\bar y$ or any shift of
    itself. That keeps it near $\bar y$ at every point $z$, within a bound that tends to 0 as $\lambda$ grows.
    """
    residual_sum = Sum(y[i] - f(x[i]), i)
    no_gain = proof.have(
        residual_sum**2 / n <= 0,
        "A shift by the mean residual would gain this much, but no shift gains.",
        by=[at(minimiser, {shift: residual_sum / n})],
    )
    no_square = proof.have(residual_sum**2 <= 0, "Multiply by $n$.", by=[no_gain])
    balanced = proof.have(Eq(residual_sum, 0), "So the residuals add up to 0.", by=[no_square])

    slope, width, error = diff(f(t), t), b - a, f(z) - y_bar
    between = Indicator(t < z) - Indicator(t < x[i])
    rise = proof.have(
        Eq(integral(between * slope, t, a, b), f(z) - f(x[i])),
        "The change from an input to $z$ is the integral of the slope between them.",
        by=[admissible_fit],
    )
    unit = proof.have(
        between**2 <= 1, "A difference of indicators is at most 1 in size.", cases=[t < z, t < x[i]]
    )
    length = proof.have(
        integral(between**2, t, a, b) <= width,
        "Integrate.",
        by=[unit.for_all(t)],
        since=[integral(1 - between**2, t, a, b)],
    )
    square = integral((width * slope - error * between) ** 2, t, a, b)
    proof.start(0)
    proof.at_most(square, "As for the Cauchy-Schwarz inequality, begin with a square.")
    proof.equals(
        width**2 * penalty - 2 * width * error * (f(z) - f(x[i])) + error**2 * integral(between**2, t, a, b),
        "Expand it.",
        by=[rise],
    )
    each = proof.at_most(
        width**2 * penalty - 2 * width * error * (f(z) - f(x[i])) + error**2 * width,
        "Bound the last integral.",
        by=[length],
        since=[error**2 * (width - integral(between**2, t, a, b))],
    )
    term = width**2 * penalty - 2 * width * error * (f(z) - f(x[i])) + error**2 * width
    proof.start(0)
    proof.at_most(Sum(term, i) / n, "Average over the inputs.", by=[each])
    averaged = proof.equals(
        width * (width * penalty - error**2), r"The fitted values average $\bar y$.", by=[balanced, the_mean]
    )
    small = proof.have(
        lam * penalty <= tss,
        "The penalty is at most the score.",
        by=[at(minimiser, {shift: 0}), total],
        since=[Sum((y[i] - f(x[i])) ** 2, i)],
    )
    proof.start(error**2)
    proof.at_most(width * penalty, "Divide the average by the width.", by=[averaged])
    proof.at_most(
        width * tss / lam,
        "Put in the bound on the penalty.",
        by=[small, positive_penalty],
        since=[width * (tss - lam * penalty) / lam],
    )
    proof.have(Tends(distance_bound, lam, "infinity", ZERO), r"The bound is a constant over $\lambda$.")
