"""Trees: what one split of a node gains.

- `split-gain`: the fall in the residual sum of squares.
- `gini-variance`: the Gini index is a variance, and no split raises its weighted mean.
"""

from fractions import Fraction

from derivations.classification import J, Y, j
from derivations.language import (
    Chance,
    E,
    Eq,
    Example,
    Indicator,
    Pr,
    Proof,
    Sum,
    Symbol,
    Term,
    Var,
    add,
    assumption,
    at,
    definition,
    family,
    for_all,
    index,
    matrix,
    real,
    size,
    theorem,
)
from derivations.least_squares import c, mean_minimises_rss, y, y_bar

n_left, n_right = size("n_L"), size("n_R")
i, k = index("i", n_left), index("k", n_right)
y_left, y_right = matrix("u", n_left), matrix("v", n_right)
mean_left, mean_right = real(r"\bar y_L"), real(r"\bar y_R")

left_mean = definition("the mean on the left", Eq(mean_left, 1 / n_left * Sum(y_left[i], i)))
right_mean = definition("the mean on the right", Eq(mean_right, 1 / n_right * Sum(y_right[k], k)))
node_mean = definition(
    "the mean of the node", Eq(y_bar, (Sum(y_left[i], i) + Sum(y_right[k], k)) / (n_left + n_right))
)


def rss(left_prediction: Term, right_prediction: Term) -> Term:
    return add(Sum((y_left[i] - left_prediction) ** 2, i), Sum((y_right[k] - right_prediction) ** 2, k))


rss_before, rss_after = real(r"\mathrm{RSS}_{\mathrm{before}}"), real(r"\mathrm{RSS}_{\mathrm{after}}")
unsplit_rss = definition("the RSS of the node", Eq(rss_before, rss(y_bar, y_bar)))
split_rss = definition("the RSS of its two children", Eq(rss_after, rss(mean_left, mean_right)))
gain = n_left * n_right / (n_left + n_right) * (mean_left - mean_right) ** 2


@theorem(
    "split-gain",
    title="What a split gains",
    given=[left_mean, right_mean, node_mean, unsplit_rss, split_rss],
    shows=Eq(rss_before - rss_after, gain),
    example=Example({y_left: [0, 2], y_right: [7]}),
)
def split_gain(proof: Proof) -> None:
    """Split a node's responses into $u$ on the left and $v$ on the right. The fall in the RSS depends only
    on the two counts and the distance between the two means.
    """
    pooled = (n_left * mean_left + n_right * mean_right) / (n_left + n_right)
    weighted = proof.have(
        Eq(y_bar, pooled), "The node's mean is a weighted mean.", by=[node_mean, left_mean, right_mean]
    )
    proof.start(rss_before - rss_after)
    proof.equals(
        n_left * (mean_left - y_bar) ** 2 + n_right * (mean_right - y_bar) ** 2,
        "In each child, split the RSS of the node's mean about the child's own mean.",
        by=[
            unsplit_rss,
            split_rss,
            right_mean,
            left_mean,
            at(mean_minimises_rss, {y: y_left, y_bar: mean_left, c: y_bar}),
            at(mean_minimises_rss, {y: y_right, y_bar: mean_right, c: y_bar}),
        ],
    )
    proof.equals(gain, "Put in the weighted mean, and simplify.", by=[weighted])


p, p_left, p_right, share = family("p"), family("l"), family("r"), real("w")


def gini_index(proportions: Symbol) -> Term:
    return Sum(proportions[j] * (1 - proportions[j]), j)


class_proportions = definition("the class proportions of the node", for_all(j, Eq(p[j], Pr(Eq(Y, j)))))
valid_share = assumption("a share w of the rows goes left", (share >= 0) & (share <= 1))
mixture = assumption(
    "the children make up the node", for_all(j, Eq(p[j], share * p_left[j] + (1 - share) * p_right[j]))
)
weighted_gini = share * gini_index(p_left) + (1 - share) * gini_index(p_right)
half = Fraction(1, 2)
balanced_node = {J: 2, Y: Chance(1, 1)(1, 2)}


@theorem(
    "gini-variance",
    title="The Gini index is a variance",
    given=[class_proportions, valid_share, mixture],
    shows={
        "variance": Eq(gini_index(p), Sum(Var(Indicator(Eq(Y, j))), j)),
        "gain": Eq(
            gini_index(p) - weighted_gini, share * (1 - share) * Sum((p_left[j] - p_right[j]) ** 2, j)
        ),
        "never rises": weighted_gini <= gini_index(p),
    },
    headline="gain",
    example=Example({**balanced_node, share: half, p_left: [1, 0], p_right: [0, 1]}),
    without={
        valid_share: Example({**balanced_node, share: 2, p_left: [3 * half / 2, half / 2], p_right: [1, 0]}),
        mixture: Example({**balanced_node, share: half, p_left: [1, 0], p_right: [1, 0]}),
    },
)
def gini_variance(proof: Proof) -> None:
    """Let $Y$ be the class of a row drawn from a node, and $l$ and $r$ the class proportions of its children.

    The Gini index adds up the variances of the class indicators, and no split raises its weighted mean.
    """
    proof.start(gini_index(p))
    proof.equals(
        Sum(E(Indicator(Eq(Y, j)) ** 2) - E(Indicator(Eq(Y, j))) ** 2, j),
        "An indicator is its own square, and its mean is a proportion.",
        by=[class_proportions],
    )
    proof.equals(Sum(Var(Indicator(Eq(Y, j))), j), "Each term is a variance.")

    distance = Sum((p_left[j] - p_right[j]) ** 2, j)
    fall = proof.have(
        Eq(gini_index(p) - weighted_gini, share * (1 - share) * distance),
        "Write the node's proportions by its children's, and multiply out.",
        by=[mixture],
    )
    proof.have(
        weighted_gini <= gini_index(p),
        "No factor is negative.",
        by=[fall, valid_share],
        since=[share * (1 - share) * distance],
    )
