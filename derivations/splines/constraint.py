"""λ = ∞ read as a constraint: the functions that have no roughness at all."""

from derivations import least_squares
from derivations.language import (
    ONE,
    ZERO,
    And,
    Citation,
    Continuous,
    Eq,
    Example,
    Greater,
    Lambda,
    Proof,
    Statement,
    Sum,
    Term,
    assumption,
    at,
    cited,
    diff,
    for_all,
    function,
    real,
    regularity,
    theorem,
)
from derivations.splines.criterion import a, b, i, interval, n, roughness, t, the_mean, x, y, y_bar

f0, f1, f = function("f_0"), function("f_1"), function("f")
c = real("c")
inside, before_the_end = (a <= t) & (t <= b), (a <= t) & (t < b)


def is_smooth(body: Term, order: int) -> Statement:
    """State that the derivatives of `body` are continuous below `order`, and piecewise so at `order`."""
    lower = [Continuous(diff(body, t, k) if k else body, t, a, b) for k in range(max(order, 1))]
    return And((*lower, Continuous(diff(body, t, order), t, a, b, piecewise=True))) if order else lower[0]


def cite_zero_integral(square: Term, *, piecewise: bool) -> Citation:
    fact = cited.zero_integral_piecewise if piecewise else cited.zero_integral
    return at(fact, {cited.g: Lambda((t,), square)})


def cite_zero_derivative(body: Term) -> Citation:
    return at(cited.zero_derivative, {cited.g: Lambda((t,), body)})


inputs_inside = assumption("the inputs lie in the interval", for_all(i, (a <= x[i]) & (x[i] <= b)))
smooth_0 = regularity("for m = 0, a continuous function", is_smooth(f0(t), 0))
smooth_1 = regularity("for m = 1, a piecewise continuous slope too", is_smooth(f1(t), 1))
no_penalty_0 = assumption("no roughness for m = 0", Eq(roughness(f0(t), 0), 0))
no_penalty_1 = assumption("no roughness for m = 1", Eq(roughness(f1(t), 1), 0))
best_fit = assumption(
    "no constant fits better", for_all(c, Sum((y[i] - f1(x[i])) ** 2, i) <= Sum((y[i] - c) ** 2, i))
)


# For the models: two points, and a curve that is flat on their interval and rises beyond it.
two_points = {a: 0, b: 1, x: [0, 1], y: [0, 2], f0: Lambda((t,), ZERO)}
hinge = Lambda((t,), Greater(t - 1, ZERO))


@theorem(
    "zero-penalty",
    title="Zero roughness leaves 0, or the mean",
    given=[interval, smooth_0, no_penalty_0, smooth_1, no_penalty_1, inputs_inside, best_fit, the_mean],
    shows={
        "m = 0": for_all(t, Eq(f0(t), 0), where=inside),
        "constant": for_all(t, Eq(f1(t), f1(a)), where=inside),
        "m = 1": for_all(t, Eq(f1(t), y_bar), where=inside),
    },
    without={
        no_penalty_0: Example({**two_points, f0: Lambda((t,), ONE), f1: Lambda((t,), ONE)}),
        no_penalty_1: Example({**two_points, f1: Lambda((t,), 2 * t)}),
        inputs_inside: Example({**two_points, x: [0, 3], f1: hinge}),
        best_fit: Example({**two_points, f1: Lambda((t,), ZERO)}),
    },
)
def zero_penalty(proof: Proof) -> None:
    """For $m = 0$, a continuous function with zero roughness is 0 on the interval.

    For $m = 1$ it is constant, and if no constant fits the data better, it is the mean.
    """
    with proof.suppose(inside, "Take $m = 0$, and any point of the interval."):
        no_square = proof.have(
            Eq(f0(t) ** 2, 0),
            "A continuous square with no area is 0 throughout.",
            by=[cite_zero_integral(f0(t) ** 2, piecewise=False), no_penalty_0],
        )
        proof.have(Eq(f0(t), 0), "Only 0 squares to 0.", by=[no_square])

    slope = diff(f1(t), t)
    with proof.suppose(before_the_end, "Now take $m = 1$."):
        no_square = proof.have(
            Eq(slope**2, 0),
            "The squared slope has no area either. At a corner, take the slope on the right.",
            by=[cite_zero_integral(slope**2, piecewise=True), no_penalty_1],
        )
        level = proof.have(Eq(slope, 0), "So there is no slope.", by=[no_square])
    constant = proof.have(
        for_all(t, Eq(f1(t), f1(a)), where=inside),
        "A continuous function with no slope is constant.",
        by=[cite_zero_derivative(f1(t)), level.for_all(t)],
    )

    spread = Sum((y[i] - y_bar) ** 2, i)
    proof.start(spread + n * (y_bar - f1(a)) ** 2)
    proof.equals(
        Sum((y[i] - f1(a)) ** 2, i),
        "This is the RSS of the constant $f_1(a)$, split about the mean.",
        by=[at(least_squares.mean_minimises_rss, {least_squares.c: f1(a)})],
    )
    proof.equals(
        Sum((y[i] - f1(x[i])) ** 2, i),
        "The function equals that constant at every input.",
        by=[at(constant, {t: x[i]}), inputs_inside],
    )
    no_worse = proof.at_most(
        spread, "No constant fits better, not even the mean.", by=[at(best_fit, {c: y_bar})]
    )
    is_mean = proof.have(
        Eq(f1(a), y_bar), "So the square that we added is 0, and the constant is the mean.", by=[no_worse]
    )
    proof.have(
        for_all(t, Eq(f1(t), y_bar), where=inside),
        "The function takes that value throughout.",
        by=[constant, is_mean],
    )


smooth_2 = regularity("a continuous slope and a piecewise continuous curvature", is_smooth(f(t), 2))
no_penalty_2 = assumption("no roughness for m = 2", Eq(roughness(f(t), 2), 0))
first_slope = diff(f(t), t, at=a)


@theorem(
    "zero-curvature",
    title="Only a line has no curvature",
    given=[interval, smooth_2, no_penalty_2],
    shows=for_all(t, Eq(f(t), f(a) + first_slope * (t - a)), where=inside),
    without={no_penalty_2: Example({a: 0, b: 1, f: Lambda((t,), t**2)})},
)
def zero_curvature(proof: Proof) -> None:
    """For $m = 2$, a function with no roughness is a straight line."""
    steady = proof.have(
        for_all(t, Eq(diff(f(t), t), first_slope), where=inside),
        "The slope is itself a function with no roughness for $m = 1$, so it is constant.",
        by=[at(zero_penalty["constant"], {f1: Lambda((t,), diff(f(t), t))}), no_penalty_2],
    )
    tilted = f(t) - first_slope * t
    with proof.suppose(before_the_end, "Take any point short of the end."):
        level = proof.have(
            Eq(diff(tilted, t), 0), "Subtract a line of that slope, and no slope is left.", by=[steady]
        )
    proof.have(
        for_all(t, Eq(f(t), f(a) + first_slope * (t - a)), where=inside),
        "So the difference keeps the value that it has at $a$.",
        by=[cite_zero_derivative(tilted), level.for_all(t)],
    )
