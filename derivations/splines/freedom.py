"""The degrees of freedom of a smoothing spline with a knot at each input."""

from derivations.language import (
    ZERO,
    Abs,
    Eq,
    Example,
    Greater,
    Identity,
    Implies,
    Indicator,
    Inverse,
    Invertible,
    Lambda,
    Proof,
    Sum,
    Table,
    Tends,
    Term,
    Trace,
    assumption,
    at,
    definition,
    family,
    for_all,
    index,
    matrix,
    real,
    regularity,
    sqrt,
    substitute,
    theorem,
)
from derivations.splines import criterion
from derivations.splines.criterion import interval, lam, n, penalty_matrix

j, k = index("j", n), index("k", n)
N, Omega, Q, S, V = (matrix(name, n, n) for name in ("N", r"\Omega", "Q", "S", "V"))
d, mu = family("d"), real(r"\mu")
system, I = N.T * N + lam * Omega, Identity(n)


def diagonal(entry: Term) -> Term:
    return Table(Indicator(Eq(j, k)) * entry, (j, k))


def df(penalty: Term) -> Term:
    return Sum(1 / (1 + penalty * d[k]), k)


the_penalty = definition("the penalty matrix", substitute(criterion.the_penalty.claim, {criterion.p: n}))
square_design = regularity("an invertible design", Invertible(N))
a_penalty = regularity("a positive penalty", lam > 0)
solvable = regularity("one solution", Invertible(system))
the_smoother = definition("the smoother matrix", Eq(S, N * Inverse(system) * N.T))
eigenvectors = assumption("orthonormal eigenvectors", Eq(Q.T * Q, I) & Eq(Q * Q.T, I))
eigenvalues = assumption("their eigenvalues", Eq(Inverse(N).T * Omega * Inverse(N) * Q, Q * diagonal(d[k])))
their_curves = definition("their coefficients", Eq(V, Inverse(N) * Q))

zeros = Sum(Indicator(Eq(d[k], 0)), k)
at_first, at_last = (Tends(df(mu), mu, "zero", n), Tends(df(mu), mu, "infinity", zeros))


three_tents = Example(
    {
        criterion.m: 1,
        criterion.a: 1,
        criterion.b: 3,
        criterion.B: Lambda((k, criterion.t), Greater(1 - Abs(criterion.t - k), ZERO)),
        N: I,
        Q: [[1 / sqrt(3), side / sqrt(2), middle / sqrt(6)] for side, middle in ((1, 1), (0, -2), (-1, 1))],
    }
)


@theorem(
    "spline-degrees-of-freedom",
    title="The degrees of freedom of a spline",
    given=[
        interval,
        the_penalty,
        square_design,
        a_penalty,
        solvable,
        the_smoother,
        eigenvectors,
        eigenvalues,
        their_curves,
    ],
    shows={
        "non-negative": for_all(k, d[k] >= 0),
        "trace": Eq(Trace(S), df(lam)),
        "falls": Implies(mu >= lam, df(mu) <= df(lam)),
        "from": at_first,
        "to": at_last,
    },
    headline="trace",
    example=three_tents,
)
def spline_degrees_of_freedom(proof: Proof) -> None:
    """The smoother shrinks each eigenvector by its own factor.

    The degrees of freedom add up the factors, and fall from $n$ to the number of zero eigenvalues as the
    penalty grows.
    """
    drawn = proof.have(
        Eq(N * V, Q), "The curves with these coefficients pass through the eigenvectors.", by=[their_curves]
    )
    proof.start(Omega * V)
    proof.equals(
        N.T * (Inverse(N).T * Omega * Inverse(N) * Q),
        r"Multiply by $N^\top$ and by its inverse.",
        by=[their_curves],
    )
    penalised = proof.equals(N.T * Q * diagonal(d[k]), "Use the eigenvalues.", by=[eigenvalues])
    column = Table(V[j, k], (j,))
    proof.start(d[k])
    proof.equals(
        (V.T * Omega * V)[k, k],
        "So each eigenvalue is the roughness of its curve.",
        by=[penalised, drawn, eigenvectors],
    )
    signed = proof.at_least(
        0, "Roughness is not negative.", by=[at(penalty_matrix["non-negative"], {criterion.theta: column})]
    )
    proof.have(1 + lam * d[k] > 0, "So we may divide by this.", by=[signed])

    stretch, shrink = diagonal(1 + lam * d[k]), diagonal(1 / (1 + lam * d[k]))
    solved = proof.have(
        Eq(system * V, N.T * Q * stretch),
        r"The penalised equations stretch the $k$-th eigenvector by $1 + \lambda d_k$.",
        by=[drawn, penalised],
    )
    proof.start(Q)
    proof.equals(
        N * Inverse(system) * (system * V), "Multiply by their matrix and by its inverse.", by=[drawn]
    )
    stretched = proof.equals(
        S * Q * stretch, "Use the stretch, and recognise the smoother matrix.", by=[the_smoother, solved]
    )
    shrunk = proof.have(Eq(S * Q, Q * shrink), "Divide each column by its stretch.", by=[stretched])
    proof.start(Trace(S))
    proof.equals(Trace(Q.T * (S * Q)), "An orthonormal change of basis keeps the trace.", by=[eigenvectors])
    proof.equals(df(lam), "The diagonal now holds the shrinking factors.", by=[shrunk, eigenvectors])

    with proof.suppose(mu >= lam, "Take a larger penalty."):
        proof.have(1 + mu * d[k] > 0, "The denominators are still positive.", by=[signed])
        smaller = proof.have(
            1 / (1 + mu * d[k]) <= 1 / (1 + lam * d[k]),
            "No denominator has fallen, so no factor has risen.",
            by=[signed],
        )
        proof.have(df(mu) <= df(lam), "Add up the factors.", by=[smaller])

    factor, is_zero = 1 / (1 + mu * d[k]), Indicator(Eq(d[k], 0))
    proof.have(
        d[k] + is_zero > 0,
        "The two limits remain. To divide by an eigenvalue, we shall replace a 0 by 1.",
        by=[signed],
        cases=[Eq(d[k], 0)],
    )
    with proof.suppose(mu > 0, "Take any positive penalty."):
        proof.have(1 + mu * d[k] > 0, "The denominators are positive.", by=[signed])
        near_one = proof.have(
            (1 - factor >= 0) & (1 - factor <= 1) & (1 - factor <= mu * d[k]),
            "Under a small penalty, each factor is close to 1.",
            by=[signed],
        )
        lost = Sum(1 - factor, k)
        bounds = proof.have(
            (lost >= 0) & (lost <= n) & (lost <= mu * Sum(d[k], k)), "Add up over $k$.", by=[near_one]
        )
        small = proof.have(
            lost**2 <= n * mu * Sum(d[k], k),
            "Multiply the two upper bounds.",
            by=[bounds],
            since=[(n - lost) * lost, n * (mu * Sum(d[k], k) - lost)],
        )

        excess = factor - is_zero
        near_zero = proof.have(
            (excess >= 0) & (excess <= 1) & (excess <= 1 / (mu * (d[k] + is_zero))),
            "Under a large penalty, each factor is close to 0, unless its eigenvalue is 0.",
            by=[signed],
            cases=[Eq(d[k], 0)],
        )
        kept, reach = Sum(excess, k), Sum(1 / (d[k] + is_zero), k)
        bounds = proof.have(
            (kept >= 0) & (kept <= n) & (kept <= 1 / mu * reach), "Add up over $k$.", by=[near_zero]
        )
        large = proof.have(
            kept**2 <= n / mu * reach,
            "Multiply the two upper bounds.",
            by=[bounds],
            since=[(n - kept) * kept, n * (reach / mu - kept)],
        )
    proof.tends(
        at_first,
        n * Sum(d[k], k),
        r"The squared distance is at most a constant times $\mu$.",
        by=[small.for_all(mu)],
    )
    proof.tends(
        at_last, n * reach, r"The squared distance is at most a constant over $\mu$.", by=[large.for_all(mu)]
    )
