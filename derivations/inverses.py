"""Matrices that can be shown to have an inverse.

- `rank-one-update`: the Sherman-Morrison formula.
- `penalised-gram-invertible`: XᵀX + λI is invertible for every X and every λ > 0.
"""

from dataclasses import replace

from derivations.language import (
    ONE,
    Eq,
    Example,
    Fact,
    Identity,
    Inverse,
    Invertible,
    Ne,
    Norm,
    Proof,
    Sum,
    Table,
    Term,
    assumption,
    at,
    index,
    matrix,
    real,
    regularity,
    size,
    theorem,
)
from derivations.logic import kernel


def prove_invertible(proof: Proof, square: Term, inverse: Term, product: Fact) -> Fact:
    """Add the step that `square` is invertible, given the step `product`: `square * inverse` = I."""
    *_, axiom = kernel.get_operator_axioms(Inverse(square))
    invertible = kernel.modus_ponens(kernel.specialise(axiom, inverse), product.theorem)
    return proof.have(
        Invertible(square),
        "A square matrix with a right inverse is invertible.",
        by=[replace(product, theorem=invertible)],
    )


n, p = size("n"), size("p")
M, u, I = matrix("M", p, p), matrix("u", p), Identity(p)
denominator = 1 + u.T * Inverse(M) * u
updated_inverse = Inverse(M) - 1 / denominator * Inverse(M) * u * u.T * Inverse(M)

invertible_matrix = regularity("an invertible matrix", Invertible(M))
nonzero_denominator = regularity("a non-zero denominator", Ne(denominator, 0))


@theorem(
    "rank-one-update",
    title="The Sherman-Morrison formula",
    given=[invertible_matrix, nonzero_denominator],
    shows={"invertible": Invertible(M + u * u.T), "inverse": Eq((M + u * u.T) * updated_inverse, I)},
    example=Example({M: [[1, 0], [0, 2]], u: [1, 0]}),
)
def rank_one_update(proof: Proof) -> None:
    r"""Adding $uu^\top$ to an invertible matrix changes its inverse by a matrix of rank one."""
    product = proof.have(Eq((M + u * u.T) * updated_inverse, I), "Multiply out. The corrections cancel.")
    prove_invertible(proof, M + u * u.T, updated_inverse, product)


i, k, j = index("i", n), index("k", n), index("j", p)
X, lam, v = matrix("X", n, p), real(r"\lambda"), matrix("v", p)

positive_penalty = assumption("a positive penalty", lam > 0)


def get_row(row_index: Term) -> Term:
    """Return row `row_index` of X as a column vector."""
    return Table(X[row_index, j], (j,))


def build_partial_gram(stop: Term) -> Term:
    """Return λI plus the outer products of the rows of X before row `stop`."""
    return lam * I + Sum(get_row(i) * get_row(i).T, i, where=i < stop)


@theorem(
    "penalised-gram-invertible",
    title="A positive penalty makes the Gram matrix invertible",
    given=[positive_penalty],
    shows=Invertible(X.T * X + lam * I),
    example=Example({X: [[1, 1]], lam: 1}),
    without={positive_penalty: Example({X: [[1, 1]], lam: 0})},
)
def penalised_gram_invertible(proof: Proof) -> None:
    r"""Start from $\lambda I$ and add the rows of $X$ one at a time. No step loses the inverse."""
    first, partial, row = build_partial_gram(ONE), build_partial_gram(k), get_row(k)
    product = proof.have(
        Eq(first * (I / lam), I), r"Before the first row, the matrix is $\lambda I$.", by=[positive_penalty]
    )
    base = prove_invertible(proof, first, I / lam, product)

    proof.start(v.T * partial * v)
    proof.equals(
        lam * Norm(v) ** 2 + Sum((get_row(i).T * v) ** 2, i, where=i < k),
        "Before row $k$, the quadratic form at any $v$ is a sum of squares.",
    )
    nonnegative = proof.at_least(0, "No square is negative.", by=[positive_penalty])
    with proof.suppose(Invertible(partial), "Let the matrix before row $k$ be invertible."):
        solved = Inverse(partial) * row
        proof.start(row.T * solved)
        proof.equals(solved.T * partial * solved, "One inverse cancels.")
        bound = proof.at_least(0, "That is a value of the quadratic form.", by=[at(nonnegative, {v: solved})])
        positive = proof.have(1 + row.T * solved > 0, "So the update's denominator is not 0.", by=[bound])
        step = proof.have(
            Invertible(build_partial_gram(k + 1)),
            "Adding row $k$ is an update of rank one.",
            by=[at(rank_one_update["invertible"], {M: partial, u: row}), positive],
        )
    every = proof.by_induction(Invertible(partial), k, "So every such matrix is invertible.", by=[base, step])
    proof.have(
        Invertible(X.T * X + lam * I),
        "The last of them has all $n$ rows.",
        by=[at(every, {index("k", n + 1): n + 1})],
    )
