"""K nearest neighbours: the average of the K responses whose inputs lie closest.

- `knn-variance`, `knn-bias`, `knn-test-mse`: the error at one point, in a fixed design.
- `knn-all-neighbours`, `knn-one-neighbour`: the two ends, K = n and K = 1.
- `knn-random-design`: what random inputs add to the variance.
- `knn-own-neighbour`, `knn-degrees-of-freedom`: flexibility is n/K.
- `knn-class-probability`: the same average, of class indicators.

No tie crosses the K-th distance. With one, `linear-smoother-risk` applies.
"""

from derivations.bias_variance import (
    bias,
    bias_variance,
    centred_test_noise,
    coin,
    either_side,
    eps,
    eps0,
    f,
    fit,
    other_coin,
    shared_noise,
    sigma,
    test_coin,
    test_mse,
    test_point,
    the_bias,
    uncorrelated_test_noise,
    unequal_noise,
    white_noise,
    x,
    x0,
    y,
)
from derivations.language import (
    FALSE,
    ONE,
    Cov,
    E,
    Eq,
    Example,
    Indicator,
    Joint,
    Lambda,
    Ne,
    Pr,
    Proof,
    Sum,
    Var,
    assumption,
    at,
    definition,
    family,
    for_all,
    function,
    independent,
    index,
    label,
    matrix,
    real,
    regularity,
    size,
    theorem,
)

# At one point. The neighbours are numbered 1, ..., K.

K = size("K")
k, l = index("k", K), index("l", K)

fixed_design = definition("fixed design", for_all(k, Eq(y[k], f(x[k]) + eps[k])))
the_fit = definition("the average of the neighbours", Eq(fit, 1 / K * Sum(y[k], k)))
centred_noise = assumption("centred noise", for_all(k, Eq(E(eps[k]), 0)))
uncorrelated_noise = assumption(
    "uncorrelated noise", for_all([k, l], Eq(Cov(eps[k], eps[l]), 0), where=Ne(k, l))
)
common_variance = assumption("a common variance", for_all(k, Eq(Var(eps[k]), sigma**2)))
test_variance = assumption("the same variance at the test point", Eq(Var(eps0), sigma**2))

two_neighbours = {K: 2, sigma: 1}
in_a_valley = {**two_neighbours, **either_side, **white_noise}
fresh_test = {**two_neighbours, eps0: test_coin(-1, 1)}


@theorem(
    "knn-variance",
    title="The variance of KNN",
    given=[fixed_design, the_fit, uncorrelated_noise, common_variance],
    shows=Eq(Var(fit), sigma**2 / K),
    example=Example(in_a_valley),
    without={common_variance: Example({**two_neighbours, **unequal_noise})},
)
def knn_variance(proof: Proof) -> None:
    """Averaging $K$ responses divides the noise variance by $K$."""
    proof.start(Var(fit))
    proof.equals(
        1 / K**2 * Var(Sum(y[k], k)), "A constant factor comes out of a variance as its square.", by=[the_fit]
    )
    proof.equals(
        1 / K**2 * Var(Sum(eps[k], k)), "The inputs are fixed, so only the noise varies.", by=[fixed_design]
    )
    proof.equals(
        1 / K**2 * Sum(Cov(eps[k], eps[l]), k, l), "The variance of a sum is the sum of all the covariances."
    )
    proof.equals(1 / K**2 * Sum(Var(eps[k]), k), "Only the diagonal remains.", by=[uncorrelated_noise])
    proof.equals(sigma**2 / K, "There are $K$ equal terms.", by=[common_variance])


neighbours_bias = 1 / K * Sum(f(x[k]), k) - f(x0)


@theorem(
    "knn-bias",
    title="The bias of KNN",
    given=[fixed_design, the_fit, the_bias, centred_noise],
    shows=Eq(bias, neighbours_bias),
    example=Example(in_a_valley),
    without={centred_noise: Example({K: 1, eps: [coin(0, 2)]})},
)
def knn_bias(proof: Proof) -> None:
    """On average KNN returns the mean of $f$ over the neighbours, which need not be $f(x_0)$."""
    proof.start(bias)
    proof.equals(1 / K * Sum(E(y[k]), k) - f(x0), "Expectation is linear.", by=[the_bias, the_fit])
    proof.equals(1 / K * Sum(f(x[k]) + E(eps[k]), k) - f(x0), "Substitute the model.", by=[fixed_design])
    proof.equals(neighbours_bias, "The noise has mean 0.", by=[centred_noise])


@theorem(
    "knn-test-mse",
    title="The test error of KNN",
    given=[
        fixed_design,
        the_fit,
        test_point,
        the_bias,
        centred_noise,
        uncorrelated_noise,
        common_variance,
        centred_test_noise,
        uncorrelated_test_noise,
        test_variance,
    ],
    shows=Eq(test_mse, sigma**2 + neighbours_bias**2 + sigma**2 / K),
    example=Example({**in_a_valley, **fresh_test}),
    without={
        uncorrelated_noise: Example({**fresh_test, **shared_noise}),
        common_variance: Example({**fresh_test, **unequal_noise}),
        test_variance: Example({K: 1, sigma: 1, eps: [coin(-1, 1)], eps0: test_coin(-2, 2)}),
    },
)
def knn_test_mse(proof: Proof) -> None:
    """The expected test error is noise plus squared bias plus variance. A larger $K$ shrinks the
    variance, but brings more distant neighbours into the bias.
    """
    proof.start(test_mse)
    proof.equals(Var(eps0) + bias**2 + Var(fit), "Decompose the error.", by=[bias_variance])
    proof.equals(sigma**2 + bias**2 + Var(fit), "Put in the variance of the test noise.", by=[test_variance])
    proof.equals(sigma**2 + neighbours_bias**2 + Var(fit), "Put in the bias of KNN.", by=[knn_bias])
    proof.equals(
        sigma**2 + neighbours_bias**2 + sigma**2 / K, "Put in the variance of KNN.", by=[knn_variance]
    )


J = size("J")
c = index("c", J)
labels = label("y", J, random=True, indices=1)
p, p_hat = function("p", indices=1), family(r"\hat p", random=True)

class_shares = definition(
    "the share of each class", for_all(c, Eq(p_hat[c], 1 / K * Sum(Indicator(Eq(labels[k], c)), k)))
)
class_chances = assumption("the class probabilities", for_all([k, c], Eq(Pr(Eq(labels[k], c)), p(c, x[k]))))


@theorem(
    "knn-class-probability",
    title="KNN's class probabilities",
    given=[class_shares, class_chances],
    shows={
        "non-negative": for_all(c, p_hat[c] >= 0),
        "total": Eq(Sum(p_hat[c], c), 1),
        "mean": for_all(c, Eq(E(p_hat[c]), 1 / K * Sum(p(c, x[k]), k))),
    },
    example=Example({J: 2, x: [0, 1], labels: [coin(1, 2), 2]}),
)
def knn_class_probability(proof: Proof) -> None:
    """The shares of the classes among the neighbours are valid probabilities. On average, each is the
    mean of the true probabilities at the neighbours.
    """
    proof.have(p_hat[c] >= 0, "No indicator is negative.", by=[class_shares])

    proof.start(Sum(p_hat[c], c))
    proof.equals(1 / K * Sum(Indicator(Eq(labels[k], c)), k, c), "Swap the sums.", by=[class_shares])
    proof.equals(1, "Each neighbour has exactly one class.")

    proof.start(E(p_hat[c]))
    proof.equals(
        1 / K * Sum(Pr(Eq(labels[k], c)), k), "The mean of an indicator is a probability.", by=[class_shares]
    )
    proof.equals(
        1 / K * Sum(p(c, x[k]), k), "Each neighbour has its own chance of class $c$.", by=[class_chances]
    )


# Among all n rows. A weight of 1 marks a neighbour.

n = size("n")
i, j, h = index("i", n), index("j", n), index("h", n)
near, fitted = family("w", indices=2), family(r"\hat y", random=True)
y_bar = real(r"\bar y", random=True)

marks = assumption("each row is a neighbour or is not", for_all([i, j], Eq(near[i, j] ** 2, near[i, j])))
k_marks = assumption("each row has K neighbours", for_all(i, Eq(Sum(near[i, j], j), K)))
fitted_values = definition("the fitted values", for_all(i, Eq(fitted[i], 1 / K * Sum(near[i, j] * y[j], j))))
the_mean = definition("the mean response", Eq(y_bar, 1 / n * Sum(y[i], i)))
all_neighbours = assumption("as many neighbours as rows", Eq(K, n))
training_mse = 1 / n * Sum((y[i] - fitted[i]) ** 2, i)


@theorem(
    "knn-all-neighbours",
    title="With K = n, KNN predicts the mean",
    given=[marks, k_marks, fitted_values, the_mean, all_neighbours],
    shows={
        "fit": for_all(i, Eq(fitted[i], y_bar)),
        "training error": Eq(training_mse, 1 / n * Sum((y[i] - y_bar) ** 2, i)),
    },
    without={all_neighbours: Example({K: 1, near: [[1, 0], [0, 1]], y: [1, 3]})},
)
def knn_all_neighbours(proof: Proof) -> None:
    """With every row a neighbour the fit is flat, and its training error is the spread of the responses."""
    proof.start((1 - near[i, j]) ** 2)
    others = Sum((1 - near[i, h]) ** 2, h, where=Ne(h, j))
    proof.at_most(
        Sum((1 - near[i, h]) ** 2, h), "A sum of squares is at least any one of them.", since=[others]
    )
    proof.equals(n - K, "The sum counts the rows that are not neighbours.", by=[marks, k_marks])
    none_left_out = proof.equals(0, "No row is left out.", by=[all_neighbours])
    everyone = proof.have(
        Eq(near[i, j], 1), "The square is 0, so every row is a neighbour of every row.", by=[none_left_out]
    )

    proof.start(fitted[i])
    proof.equals(1 / K * Sum(y[j], j), "All the weights are 1.", by=[fitted_values, everyone])
    flat = proof.equals(y_bar, "The average of all the rows is the mean.", by=[the_mean, all_neighbours])
    proof.have(
        Eq(training_mse, 1 / n * Sum((y[i] - y_bar) ** 2, i)), "Put this in the training error.", by=[flat]
    )


features = size("p")
m = index("m", features)
inputs, distance = family("x", indices=2), family("d", indices=2)
nearest = label(r"\nu", n, indices=1)

euclidean = definition(
    "the squared distance", for_all([i, j], Eq(distance[i, j], Sum((inputs[i, m] - inputs[j, m]) ** 2, m)))
)
distinct_inputs = assumption("distinct inputs", for_all([i, j], distance[i, j] > 0, where=Ne(i, j)))
is_nearest = assumption("the nearest row", for_all([i, j], distance[i, nearest[i]] <= distance[i, j]))
copies_nearest = definition("the fit copies the nearest row", for_all(i, Eq(fitted[i], y[nearest[i]])))

twins = {features: 1, inputs: [[1], [1]]}
both_take_the_first = {**twins, K: 1, near: [[1, 0], [1, 0]]}


@theorem(
    "knn-one-neighbour",
    title="With K = 1 and distinct inputs, KNN has no training error",
    given=[euclidean, is_nearest, copies_nearest, distinct_inputs],
    shows={"fit": for_all(i, Eq(fitted[i], y[i])), "training error": Eq(training_mse, 0)},
    without={distinct_inputs: Example({**twins, y: [1, 3], nearest: [1, 1]})},
)
def knn_one_neighbour(proof: Proof) -> None:
    """Among distinct inputs each row is its own nearest neighbour, so the fit repeats the data."""
    proof.start(distance[i, nearest[i]])
    proof.at_most(
        distance[i, i], "The nearest row is no farther than row $i$ itself.", by=[at(is_nearest, {j: i})]
    )
    no_distance = proof.equals(0, "A row is at distance 0 from itself.", by=[euclidean])
    with proof.suppose(Ne(i, nearest[i]), "Could the nearest row be a different one?"):
        apart = proof.have(
            distance[i, nearest[i]] > 0,
            "Every other row is at a positive distance.",
            by=[at(distinct_inputs, {j: nearest[i]})],
        )
        impossible = proof.have(
            FALSE, "The distance cannot be both positive and at most 0.", by=[apart, no_distance]
        )
    itself = proof.have(
        Eq(nearest[i], i), "The nearest row is therefore row $i$.", by=[impossible], cases=[Ne(i, nearest[i])]
    )
    repeats = proof.have(
        Eq(fitted[i], y[i]), "The fit is the row's own response.", by=[copies_nearest, itself]
    )
    proof.have(Eq(training_mse, 0), "Every residual is 0.", by=[repeats])


are_nearest = assumption(
    "no neighbour is farther than a row left out",
    for_all([i, j, h], near[i, j] * (1 - near[i, h]) * (distance[i, h] - distance[i, j]) >= 0),
)


@theorem(
    "knn-own-neighbour",
    title="Each row is among its own neighbours",
    given=[euclidean, marks, k_marks, are_nearest, distinct_inputs],
    shows=for_all(i, Eq(near[i, i], 1)),
    without={distinct_inputs: Example(both_take_the_first)},
)
def knn_own_neighbour(proof: Proof) -> None:
    """Among distinct inputs, nothing is as close to a row as the row itself."""
    with proof.suppose(Eq(near[i, i], 0), "Could row $i$ be left out of its own neighbourhood?"):
        close = proof.have(
            near[i, j] * distance[i, j] <= 0,
            "A row at distance 0 is left out, so every neighbour is at distance 0.",
            by=[at(are_nearest, {h: i}), euclidean],
        )
        with proof.suppose(Ne(i, j), "Take any other row."):
            apart = proof.have(distance[i, j] > 0, "Row $j$ is at a positive distance.", by=[distinct_inputs])
            left_out = proof.have(near[i, j] <= 0, "Row $j$ is therefore not a neighbour.", by=[close, apart])
        nobody = proof.have(
            near[i, j] <= 0, "Neither row $i$ nor any other is a neighbour.", by=[left_out], cases=[Ne(i, j)]
        )
        impossible = proof.have(
            FALSE, r"Row $i$ must have $K \ge 1$ neighbours.", by=[nobody, at(k_marks, {i: i})], since=[K - 1]
        )
    proof.have(
        Eq(near[i, i], 1),
        "Row $i$ is therefore its own neighbour.",
        by=[impossible, at(marks, {j: i})],
        cases=[Eq(near[i, i], 0)],
    )


uncorrelated = assumption("uncorrelated noise", for_all([i, j], Eq(Cov(eps[i], eps[j]), 0), where=Ne(i, j)))
homoscedastic = assumption("a common variance", for_all(i, Eq(Var(eps[i]), sigma**2)))
some_noise = regularity("some noise", sigma > 0)
signal = family("f")
responses = definition("fixed design", for_all(i, Eq(y[i], signal[i] + eps[i])))

two_rows = {features: 1, inputs: [[1], [2]], sigma: 1}


@theorem(
    "knn-degrees-of-freedom",
    title="KNN has n/K degrees of freedom",
    given=[
        responses,
        euclidean,
        marks,
        k_marks,
        are_nearest,
        fitted_values,
        distinct_inputs,
        uncorrelated,
        homoscedastic,
        some_noise,
    ],
    shows=Eq(Sum(Cov(fitted[i], y[i]), i) / sigma**2, n / K),
    without={
        distinct_inputs: Example({**both_take_the_first, sigma: 1, eps: [coin(-1, 1), other_coin(-1, 1)]}),
        uncorrelated: Example({**two_rows, K: 2, **shared_noise}),
        homoscedastic: Example({**two_rows, K: 2, **unequal_noise}),
    },
)
def knn_degrees_of_freedom(proof: Proof) -> None:
    """Each response has weight $1/K$ in its own fit, so flexibility falls as $K$ grows."""
    proof.start(Cov(fitted[i], y[i]))
    proof.equals(
        1 / K * Sum(near[i, j] * Cov(eps[j], eps[i]), j),
        "Only the noise varies.",
        by=[fitted_values, responses],
    )
    proof.equals(near[i, i] * Var(eps[i]) / K, "Only the row's own term remains.", by=[uncorrelated])
    each = proof.equals(
        sigma**2 / K, "The row is one of its own neighbours.", by=[knn_own_neighbour, homoscedastic]
    )
    proof.have(Eq(Sum(Cov(fitted[i], y[i]), i) / sigma**2, n / K), "Add over the $n$ rows.", by=[each])


X = matrix("X", n, random=True)
marked = function("w", indices=1)
noises = Joint((eps[i],), (i,))

random_design = definition("random design", for_all(i, Eq(y[i], f(X[i]) + eps[i])))
random_marks = assumption("the inputs decide the neighbours", for_all(i, Eq(marked(i, X) ** 2, marked(i, X))))
k_random_marks = assumption("there are K neighbours", Eq(Sum(marked(i, X), i), K))
random_fit = definition("the average of the neighbours", Eq(fit, 1 / K * Sum(marked(i, X) * y[i], i)))
centred = assumption("centred noise", for_all(i, Eq(E(eps[i]), 0)))
noise_apart = assumption("noise independent of the inputs", independent(X, noises))
mean_signal, mean_noise = 1 / K * Sum(marked(i, X) * f(X[i]), i), 1 / K * Sum(marked(i, X) * eps[i], i)

t, design = real("t"), matrix("X", n)
all_marked = {marked: Lambda((i, design), ONE), x0: 0}
swapping_places = {X: [test_coin(0, 1), test_coin(1, 0)], marked: Lambda((i, design), 1 - design[i]), x0: 0}


@theorem(
    "knn-random-design",
    title="The variance of KNN in a random design",
    given=[
        random_design,
        random_marks,
        k_random_marks,
        random_fit,
        centred,
        uncorrelated,
        homoscedastic,
        noise_apart,
    ],
    shows=Eq(Var(fit), sigma**2 / K + Var(mean_signal)),
    example=Example(
        {**all_marked, K: 1, sigma: 1, f: Lambda((t,), t), X: [test_coin(-1, 1)], eps: [coin(-1, 1)]}
    ),
    without={
        centred: Example({**swapping_places, K: 1, sigma: 1, eps: [coin(-1, 1), other_coin(1, 3)]}),
        uncorrelated: Example({**all_marked, **two_neighbours, X: [-1, 1], **shared_noise}),
        homoscedastic: Example({**all_marked, **two_neighbours, X: [-1, 1], **unequal_noise}),
        noise_apart: Example({**all_marked, K: 1, f: Lambda((t,), t), X: [coin(-1, 1)], eps: [coin(-1, 1)]}),
    },
)
def knn_random_design(proof: Proof) -> None:
    """When the inputs are random, so is the set of neighbours, and that adds a variance of its own."""
    proof.start(Var(fit))
    parts = proof.equals(
        Var(mean_noise) + 2 * Cov(mean_noise, mean_signal) + Var(mean_signal),
        "The fit is an average of noise plus an average of $f$.",
        by=[random_fit, random_design],
    )
    unrelated = proof.have(
        Eq(Cov(mean_noise, mean_signal), 0),
        "Each product has one factor of noise, which averages to 0 whatever the inputs.",
        by=[noise_apart, centred],
    )

    proof.start(Var(mean_noise))
    proof.equals(
        E(mean_noise**2), "The average noise has mean 0, whatever the inputs.", by=[noise_apart, centred]
    )
    proof.equals(
        1 / K**2 * Sum(E(marked(i, X) * marked(j, X)) * E(eps[i] * eps[j]), i, j),
        "Multiply out. The means of independent factors multiply.",
        by=[noise_apart],
    )
    proof.equals(
        sigma**2 * E(Sum(marked(i, X) ** 2, i)) / K**2,
        "Only the diagonal remains.",
        by=[centred, uncorrelated, homoscedastic],
    )
    from_noise = proof.equals(
        sigma**2 / K, "There are $K$ neighbours, whichever rows they are.", by=[random_marks, k_random_marks]
    )
    proof.have(
        Eq(Var(fit), sigma**2 / K + Var(mean_signal)), "Add the parts.", by=[parts, unrelated, from_noise]
    )
