"""Small general results that several topics lean on."""

from derivations.language import (
    Eq,
    Example,
    Ne,
    Norm,
    Proof,
    Sum,
    assumption,
    at,
    cited,
    exp,
    index,
    log,
    matrix,
    real,
    regularity,
    size,
    theorem,
)

n = size("n")
i, j = index("i", n), index("j", n)
z = matrix("z", n)

no_length = assumption("no length", Norm(z) ** 2 <= 0)


@theorem("zero-length", title="Only the zero vector has no length", given=[no_length], shows=Eq(z, 0))
def zero_length(proof: Proof) -> None:
    """A sum of squares is 0 only if every square in it is 0."""
    proof.start(z[i] ** 2)
    proof.at_most(
        Norm(z) ** 2, "One square is at most the sum of them all.", since=[Sum(z[j] ** 2, j, where=Ne(j, i))]
    )
    no_square = proof.at_most(0, "The sum is not positive.", by=[no_length])
    proof.have(Eq(z, 0), "Only 0 squares to 0, so every entry is 0.", by=[no_square])


u, v = real("u"), real("v")

in_order = assumption("the arguments are in order", u <= v)


@theorem(
    "exp-increasing",
    title="The exponential is increasing",
    given=[in_order],
    shows=exp(u) <= exp(v),
    without={in_order: Example({u: 1, v: 0})},
)
def exp_increasing(proof: Proof) -> None:
    """The exponential lies above each of its tangents, and they all slope upwards."""
    proof.start(exp(u))
    proof.at_most(exp(u) * (1 + v - u), "The second factor is at least 1.", by=[in_order])
    proof.at_most(
        exp(u) * exp(v - u),
        "The exponential lies above its tangent.",
        by=[at(cited.exp_above_tangent, {cited.U: v - u})],
    )
    proof.equals(exp(v), "Add the exponents.")


positive = regularity("a positive argument", u > 0)


@theorem(
    "log-below-tangent", title="The logarithm lies below its tangent", given=[positive], shows=log(u) <= u - 1
)
def log_below_tangent(proof: Proof) -> None:
    """The exponential lies above its tangent at 0, so its inverse lies below its tangent at 1."""
    proof.start(log(u))
    proof.at_most(
        exp(log(u)) - 1,
        "The exponential lies above its tangent.",
        by=[at(cited.exp_above_tangent, {cited.U: log(u)})],
    )
    proof.equals(u - 1, "The exponential undoes the logarithm.")
