"""Things that course notes often say, and that are false.

Each slip is stated like a theorem and comes with data. The models check that the data meet its hypotheses,
and work out both sides of its claim exactly.
"""

from collections.abc import Callable
from fractions import Fraction

from derivations import bagging, classification, inverses, lasso, ridge, trees
from derivations.language import (
    FALSE,
    ONE,
    ZERO,
    Abs,
    Chance,
    Continuous,
    E,
    Each,
    Eq,
    Example,
    Greater,
    Indicator,
    Inverse,
    Joint,
    Lambda,
    Maximum,
    Ne,
    Norm,
    Pr,
    Proof,
    Statement,
    Sum,
    Term,
    Var,
    as_term,
    assumption,
    at,
    cited,
    definition,
    diff,
    exp,
    family,
    for_all,
    function,
    identically_distributed,
    iid,
    independent,
    index,
    integral,
    label,
    log,
    matrix,
    real,
    regularity,
    size,
    theorem,
)
from derivations.logic.proofs.slip import Slip

n, K, R, B = size("n"), size("K"), size("R"), size("B")
i, j, k = index("i", n), index("j", n), index("k", n)
x, y = family("x"), family("y")
x0, t, a, b, c = real("x_0"), real("t"), real("a"), real("b"), real("c")
f, g, f_hat = function("f"), function("g"), function(r"\hat f")
y_bar = real(r"\bar y")

mean_response = definition("mean response", Eq(y_bar, Sum(y[i], i) / n))
coin, other_coin = Chance(1, 1), Chance(1, 1)


def rss(prediction: Term) -> Term:
    """Return the residual sum of squares, where `prediction` is the prediction for row i."""
    return Sum((y[i] - prediction) ** 2, i)


def training_mse(prediction: Term) -> Term:
    return rss(prediction) / n


# Nearest neighbours

all_neighbours_predict_variance = Slip(
    id="all-neighbours-predict-variance",
    title="With K = n, KNN predicts the variance of y",
    hypotheses=(
        mean_response,
        definition("every point is a neighbour", Eq(K, n)),
        definition("KNN fit", Eq(f_hat(x0), Sum(y[i], i) / K)),
    ),
    claim=Eq(f_hat(x0), training_mse(y_bar)),
    example=Example({y: [0, 6]}),
    remarks=(1 / (n - 1) * rss(y_bar),),
    truth="knn-all-neighbours",
    explanation=(
        r"It predicts the mean $\bar y$. The variance of the responses is the training error of that "
        "prediction, which is a different thing in different units. Dividing by $n - 1$ does not help."
    ),
)

nearest = label(r"\nu", n, indices=1)

one_neighbour_always_interpolates = Slip(
    id="one-neighbour-always-interpolates",
    title="With K = 1, KNN never has training error",
    hypotheses=(
        definition("nearest point", for_all([i, j], Abs(x[i] - x[nearest[i]]) <= Abs(x[i] - x[j]))),
        definition("KNN fit", for_all(i, Eq(f_hat(x[i]), y[nearest[i]]))),
    ),
    claim=Eq(training_mse(f_hat(x[i])), 0),
    example=Example({x: [0, 0], y: [0, 1], nearest: [1, 1]}),
    remarks=(for_all(g, training_mse(g(x[i])) >= Fraction(1, 4)),),
    truth="knn-one-neighbour",
    explanation=(
        "The inputs must be distinct for that. Where two rows share an input and differ in response, "
        "no function $g$ at all can pass through both, however the tie is broken."
    ),
)

bias = family(r"\mathrm{bias}")

bias_grows_with_k = Slip(
    id="bias-grows-with-k",
    title="The squared bias of KNN grows with K",
    hypotheses=(
        definition(
            "rows in order of distance", for_all([i, j], Abs(x[i] - x0) < Abs(x[j] - x0), where=i < j)
        ),
        definition(
            "bias with k neighbours", for_all(k, Eq(bias[k], Sum(f(x[i]), i, where=i <= k) / k - f(x0)))
        ),
    ),
    claim=for_all(k, bias[k] ** 2 <= bias[k + 1] ** 2, where=k < n),
    example=Example({f: Lambda((t,), t), x0: 0, x: [1, -2, 3]}),
    remarks=(bias[1], bias[2], bias[3]),
    truth="knn-bias",
    explanation=(
        "It is a tendency, not a law. The bias is an average of signed errors, so a neighbour on the other "
        "side of $x_0$ can cancel the error of those before it."
    ),
)

X, Y, noise = family("X", random=True), family("Y", random=True), family(r"\varepsilon", random=True)
rank, fit = family("r", random=True), family(r"\hat f", random=True)
distance_i, distance_j = Abs(X[i] - x0), Abs(X[j] - x0)
closer = Sum(Indicator(distance_j < distance_i), j)
tied_and_no_later = Sum(Indicator(Eq(distance_j, distance_i)), j, where=j <= i)

variance_falls_with_k = Slip(
    id="variance-falls-with-k",
    title="The variance of KNN falls with K, whatever the design",
    hypotheses=(
        assumption("random design", iid(X[i], i)),
        assumption("iid noise of mean zero", iid(noise[i], i) & for_all(i, Eq(E(noise[i]), 0))),
        assumption(
            "noise independent of the design", independent(Joint((X[i],), (i,)), Joint((noise[i],), (i,)))
        ),
        definition("responses", for_all(i, Eq(Y[i], f(X[i]) + noise[i]))),
        definition("rank by distance, ties by index", for_all(i, Eq(rank[i], closer + tied_and_no_later))),
        definition("fit with k neighbours", for_all(k, Eq(fit[k], Sum(Y[i], i, where=rank[i] <= k) / k))),
    ),
    claim=for_all(k, Var(fit[k + 1]) <= Var(fit[k]), where=k < n),
    example=Example(
        {
            f: Lambda((t,), t),
            x0: 0,
            X: [Chance(9, 1)(0, 10), Chance(9, 1)(0, 10)],
            noise: [coin(-1, 1), other_coin(-1, 1)],
        }
    ),
    truth="knn-random-design",
    explanation=(
        r"The variance is $\sigma^2/K$ when the inputs are fixed. When they are random, the neighbours "
        "themselves vary. In the counterexample one of two inputs now and then lands far from $x_0$. A fit "
        "with one neighbour can nearly always ignore it, and a fit with two cannot."
    ),
)

# Bias, variance and error

eps, y0 = real(r"\varepsilon", random=True), real("y_0", random=True)

noise_term_squared = Slip(
    id="noise-term-squared",
    title="The irreducible error is the variance of the squared noise",
    hypotheses=(definition("response", Eq(y0, f(x0) + eps)), assumption("noise of mean zero", Eq(E(eps), 0))),
    claim=Eq(E((y0 - f_hat(x0)) ** 2), (f(x0) - f_hat(x0)) ** 2 + Var(eps**2)),
    example=Example({eps: coin(-1, 1)}),
    remarks=(E(eps**2), Var(eps**2)),
    truth="mse-split",
    explanation=(
        r"Expanding the square leaves $\mathbb{E}[\varepsilon^2]$, and with a mean of zero that is "
        r"$\operatorname{Var}(\varepsilon)$. The square belongs inside the expectation, not inside the "
        "variance. The square of a coin toss never varies, yet the toss cannot be predicted."
    ),
)

r = index("r", R)
average_error = real(r"\bar L", random=True)
expected_error = real("D")

average_equals_expectation = Slip(
    id="average-equals-expectation",
    title="The average test error over some training sets equals variance plus squared bias plus noise",
    hypotheses=(
        definition("fresh responses", for_all(r, Eq(Y[r], f(x0) + noise[r]))),
        definition("average test error", Eq(average_error, Sum((Y[r] - fit[r]) ** 2, r) / R)),
        definition(
            "the decomposition", Eq(expected_error, Var(fit[1]) + (E(fit[1]) - f(x0)) ** 2 + Var(noise[1]))
        ),
        assumption("noise of mean zero", for_all(r, Eq(E(noise[r]), 0))),
        assumption("independent fits and noise", independent(Each(fit[r], r), Each(noise[r], r))),
        assumption("identically distributed repeats", identically_distributed([fit[r], noise[r]], r)),
    ),
    claim=Eq(average_error, expected_error),
    example=Example({fit: [coin(-1, 1)], noise: [other_coin(-1, 1)]}),
    remarks=(Pr(Eq(average_error, expected_error)),),
    truth="test-mse-estimate",
    explanation=(
        r"Variance, squared bias and noise add up to an expectation, $D$. The average error $\bar L$ over "
        "finitely many training sets is only a random estimate of it. In the counterexample the average is "
        "always too high or too low."
    ),
)

m, y_test = size("m"), family("y'")
l = index("l", m)
mse_train, mse_test = real(r"\mathrm{MSE}_{\mathrm{train}}"), real(r"\mathrm{MSE}_{\mathrm{test}}")

test_always_above_train = Slip(
    id="test-always-above-train",
    title="The test MSE always exceeds the training MSE",
    hypotheses=(
        assumption("least-squares constant", for_all(a, rss(c) <= rss(a))),
        definition("training error", Eq(mse_train, training_mse(c))),
        definition("test error", Eq(mse_test, Sum((y_test[l] - c) ** 2, l) / m)),
    ),
    claim=mse_test > mse_train,
    example=Example({y: [0, 2], y_test: [1]}),
    truth="train-below-test",
    explanation=(
        "It does so only on average. One test set can simply be easier than the training set. "
        "In the counterexample the fit is a constant $c$, and the one test response $y'_1$ equals it."
    ),
)

beta0, beta1 = real(r"\hat\beta_0"), real(r"\hat\beta_1")
rss_before, rss_after = real(r"\mathrm{RSS}_{\mathrm{before}}"), real(r"\mathrm{RSS}_{\mathrm{after}}")

predictor_always_lowers_rss = Slip(
    id="predictor-always-lowers-rss",
    title="A new predictor always lowers the RSS",
    hypotheses=(
        assumption("least-squares constant", for_all(a, rss(c) <= rss(a))),
        assumption("least-squares line", for_all([a, b], rss(beta0 + beta1 * x[i]) <= rss(a + b * x[i]))),
        definition("RSS without the predictor", Eq(rss_before, rss(c))),
        definition("RSS with the predictor", Eq(rss_after, rss(beta0 + beta1 * x[i]))),
    ),
    claim=rss_after < rss_before,
    example=Example({y: [1, 0, 1], x: [-1, 0, 1]}),
    truth="rss-nested",
    explanation=(
        "It never raises the RSS. But a predictor that is orthogonal to the residuals gets a coefficient of "
        "zero, and changes nothing. In the counterexample the points form a symmetric V, so the best line "
        "is flat."
    ),
)

# Shrinkage

mu, scale, stronger = real(r"\mu"), real("c"), matrix(r"\tilde\beta", lasso.p)
lam = real(r"\lambda")


def solve_ridge(inputs: Term, weight: Term) -> Term:
    """Return the ridge coefficients for the design `inputs` and the penalty `weight`."""
    return Inverse(inputs.T * inputs + weight * inverses.I) * inputs.T * lasso.y


ridge_shrinks_every_coefficient = Slip(
    id="ridge-shrinks-every-coefficient",
    title="Every ridge coefficient moves towards 0 as λ grows",
    hypotheses=(
        assumption("two positive penalties", (lam > 0) & (mu > lam)),
        ridge.ridge_coefficients,
        definition("those at the larger penalty", Eq(stronger, solve_ridge(lasso.X, mu))),
    ),
    claim=for_all(lasso.j, Abs(stronger[lasso.j]) <= Abs(lasso.beta_hat[lasso.j])),
    example=Example({lasso.X: [[1, 1], [0, 1]], lasso.y: [1, 2], lam: 1, mu: 2}),
    remarks=(Norm(lasso.beta_hat) ** 2, Norm(stronger) ** 2),
    truth="penalty-monotone",
    explanation=(
        "Only the length of the whole vector must not grow. The penalty prefers two small coefficients to "
        "one large one, so a predictor can take over part of the effect of a correlated one."
    ),
)

ridge_ignores_units = Slip(
    id="ridge-ignores-units",
    title="Ridge predictions do not depend on a predictor's units",
    hypotheses=(
        inverses.positive_penalty,
        assumption("a change of units", scale > 0),
        ridge.ridge_coefficients,
        definition("those in the new units", Eq(stronger, solve_ridge(scale * lasso.X, lam))),
    ),
    claim=Eq(scale * lasso.X * stronger, lasso.X * lasso.beta_hat),
    example=Example({lasso.X: [1], lasso.y: [10], lam: 1, scale: 2}),
    truth="ridge-solution",
    explanation=(
        "That is true of least squares. A predictor with larger values needs a smaller coefficient, which "
        "the penalty charges less for, so it is shrunk less. Standardise the predictors first."
    ),
)

other_solution = matrix(r"\tilde\beta", lasso.p)
optimality_conditions = (lasso.stationary, lasso.bounded_subgradient, lasso.matching_signs)

lasso_solution_unique = Slip(
    id="lasso-solution-unique",
    title="The lasso has one solution",
    hypotheses=(
        inverses.positive_penalty,
        *optimality_conditions,
        assumption(
            "other coefficients with the same score",
            Eq(lasso.lasso_criterion(other_solution), lasso.lasso_criterion(lasso.beta_hat)),
        ),
    ),
    claim=Eq(other_solution, lasso.beta_hat),
    example=Example(
        {
            lasso.X: [[1, 1]],
            lasso.y: [3],
            lam: 1,
            lasso.beta_hat: [2, 0],
            lasso.s: [1, 1],
            other_solution: [0, 2],
        }
    ),
    truth="lasso-optimality",
    explanation=(
        r"The optimality conditions make $\hat\beta$ a solution, but not the only one. If two columns are "
        "equal, weight can move from one to the other without changing the fit or the penalty. "
        "Which predictor the lasso selects is then arbitrary."
    ),
)

# Trees

share, node_classes = trees.share, (trees.p, trees.p_left, trees.p_right)
node_error, left_error, right_error = (
    1 - Maximum(node[classification.j], classification.j) for node in node_classes
)

useful_split_lowers_error_rate = Slip(
    id="useful-split-lowers-error-rate",
    title="A split that lowers the Gini index lowers the misclassification rate",
    hypotheses=(
        trees.valid_share,
        trees.mixture,
        assumption("the split lowers the Gini index", trees.weighted_gini < trees.gini_index(trees.p)),
    ),
    claim=share * left_error + (1 - share) * right_error < node_error,
    example=Example(
        {share: Fraction(1, 2), trees.p_left: [1, 0], trees.p_right: [Fraction(3, 5), Fraction(2, 5)]}
    ),
    remarks=(trees.gini_index(trees.p), trees.weighted_gini),
    truth="gini-variance",
    explanation=(
        "The node has class proportions $p$, and its children $l$ and $r$. If both children keep the node's "
        "majority class, no prediction changes. The split can still make one child pure, and prepare a "
        "later split that does lower the error. That is why trees are grown by the Gini index."
    ),
)

# Splines


def roughness(curve: Term) -> Term:
    """Return the roughness penalty of `curve` for m = 1."""
    return integral(diff(curve, t) ** 2, t, a, b)


infinite_penalty_alone = Slip(
    id="infinite-penalty-alone",
    title="With an infinite λ only the penalty matters",
    hypotheses=(
        assumption("inputs in the interval", for_all(i, (a <= x[i]) & (x[i] <= b))),
        assumption("continuous curves", Continuous(f(t), t, a, b) & Continuous(g(t), t, a, b)),
        assumption("neither is penalised", Eq(roughness(f(t)), 0) & Eq(roughness(g(t)), 0)),
    ),
    claim=Eq(rss(f(x[i])), rss(g(x[i]))),
    example=Example({a: 0, b: 1, x: [0, 1], y: [0, 2], f: Lambda((t,), ZERO), g: Lambda((t,), ONE)}),
    truth="spline-limit-m1",
    explanation=(
        "If that were so, any two curves with no penalty would be equally good fits. The penalty only "
        r"narrows the field, for $m = 1$ to the constants. The RSS still chooses among them, and "
        r"picks $\bar y$."
    ),
)

h, tent = real("h"), function("T", arguments=2)


def criterion(curve: Callable[[Term], Term]) -> Term:
    """Return the criterion of `curve` for m = 0 on [−1, 1], with the one data point (0, 1)."""
    return (1 - curve(ZERO)) ** 2 + lam * l2_penalty(curve)


def l2_penalty(curve: Callable[[Term], Term]) -> Term:
    return integral(curve(t) ** 2, t, -1, 1)


def is_continuous(curve: Term) -> Statement:
    return Continuous(curve, t, as_term(-1), ONE)


narrow, tent_score = (h > 0) & (h <= 1), function("J")(h)

some_penalty = assumption("a finite, positive penalty", lam > 0)
tents = definition(
    "a tent of half-width h", for_all([h, t], Eq(tent(h, t), Greater(ZERO, 1 - Abs(t) / h)), where=h > 0)
)
tent_scores = definition(
    "a tent's score", for_all(h, Eq(tent_score, criterion(lambda point: tent(h, point))))
)
continuous_tents = regularity("tents are continuous", for_all(h, is_continuous(tent(h, t)), where=narrow))
candidate = assumption("a continuous function", is_continuous(f_hat(t)))
minimiser = assumption(
    "no continuous function beats it", for_all(g, criterion(f_hat) <= criterion(g), where=is_continuous(g(t)))
)
its_score = definition("the least score", Eq(c, criterion(f_hat)))


@theorem(
    "m0-minimiser-scores-above-zero",
    title="A minimiser would keep every tent's score away from 0",
    given=[some_penalty, tent_scores, continuous_tents, candidate, minimiser, its_score],
    shows=(c > 0) & for_all(h, c <= tent_score, where=narrow),
)
def scores_stay_above_zero(proof: Proof) -> None:
    """No continuous function scores 0, so the least score would be a positive number."""
    with proof.suppose(c <= 0, "Could the least score be 0 or less?"):
        small = proof.have(
            lam * l2_penalty(f_hat) <= 0,
            "The penalty is at most the score.",
            by=[its_score],
            since=[(1 - f_hat(0)) ** 2],
        )
        tiny = proof.have(l2_penalty(f_hat) <= 0, r"Divide by $\lambda$.", by=[small, some_penalty])
        no_area = proof.have(
            Eq(l2_penalty(f_hat), 0),
            "The area under a square is not negative.",
            by=[tiny],
            since=[l2_penalty(f_hat)],
        )
        vanishes = proof.have(
            Eq(f_hat(0) ** 2, 0),
            "A continuous function with no area under its square is 0.",
            by=[
                at(cited.zero_integral, {cited.g: lambda s: f_hat(s) ** 2, cited.a: -1, cited.b: 1}),
                no_area,
                candidate,
            ],
        )
        misses = proof.have(Eq(f_hat(0), 0), "So it misses the data point by 1.", by=[vanishes])
        impossible = proof.have(
            FALSE, "Its score is then 1, yet we supposed it not positive.", by=[its_score, no_area, misses]
        )
    proof.have(c > 0, "So its score is positive.", by=[impossible], cases=[c <= 0])
    with proof.suppose(narrow, "Take any tent."):
        beaten = proof.have(
            c <= tent_score,
            "It is continuous, so it does not beat the minimiser.",
            by=[its_score, tent_scores, at(minimiser, {g: lambda point: tent(h, point)})],
        )
    proof.have(for_all(h, c <= tent_score, where=narrow), "So no tent scores less.", by=[beaten.for_all(h)])


m0_has_a_minimiser = Slip(
    id="m0-has-a-minimiser",
    title="For m = 0 and a finite λ > 0, some continuous function minimises the criterion",
    hypotheses=(some_penalty, tents, tent_scores, continuous_tents),
    claim=candidate.claim & minimiser.claim,
    proof=scores_stay_above_zero,
    example=Example({lam: 1}),
    remarks=(for_all(h, Eq(tent_score, 2 * lam * h / 3), where=narrow),),
    truth="spline-limit-m0",
    explanation=(
        r"Take the one data point $(0, 1)$. A tent of half-width $h$ passes through it, and its score "
        "$J(h)$ falls to 0 with $h$. No continuous function scores 0, so a minimiser's score would be a "
        "positive $c$ that no $J(h)$ goes below, which is impossible. That is why the limit for $m = 0$ is "
        "stated over a finite basis."
    ),
)

# Ensembles

predictors = 2
q = index("q", predictors)
design, query = family("x", indices=2), family("z")
draw, offered = label("D", n, random=True, indices=1), label("Q", predictors, random=True)
copies, score = family("c", random=True), family(r"\mathrm{RSS}", random=True)
stump = function("T", random=True, indices=1)
bagged, forest = real(r"\hat f_{\mathrm{bag}}"), real(r"\hat f_{\mathrm{forest}}")
in_leaf, best = function("N", random=True, indices=1)(q, t), label("P", predictors, random=True)
leaf_mean = 1 / Greater(in_leaf, ONE) * Sum(copies[i] * y[i], i, where=Eq(design[i, q], t))
mean_if_empty = Indicator(Eq(in_leaf, 0)) / n * Sum(copies[i] * y[i], i)

forest_is_bagging = Slip(
    id="forest-is-bagging",
    title="A random forest is just bagged trees",
    hypotheses=(
        assumption("rows drawn uniformly", for_all([j, i], Eq(Pr(Eq(draw[j], i)), 1 / n))),
        assumption("one predictor offered", for_all(q, Eq(Pr(Eq(offered, q)), Fraction(1, predictors)))),
        assumption("independent draws", independent(Each(draw[j], j), offered)),
        definition("copies of each row", for_all(i, Eq(copies[i], Sum(Indicator(Eq(draw[j], i)), j)))),
        definition(
            "rows in a leaf", for_all([q, t], Eq(in_leaf, Sum(copies[i], i, where=Eq(design[i, q], t))))
        ),
        definition(
            "stump on a binary predictor", for_all([q, t], Eq(stump(q, t), leaf_mean + mean_if_empty))
        ),
        definition(
            "its RSS", for_all(q, Eq(score[q], Sum(copies[i] * (y[i] - stump(q, design[i, q])) ** 2, i)))
        ),
        definition("the better predictor", Eq(best, 1 + Indicator(score[2] < score[1]))),
        definition("bagging takes the better", Eq(bagged, E(stump(best, query[best])))),
        definition("a forest takes the one offered", Eq(forest, E(stump(offered, query[offered])))),
    ),
    claim=Eq(forest, bagged),
    example=Example(
        {
            design: [[0, 0], [0, 1], [1, 0], [1, 1]],
            y: [0, 0, 1, 1],
            query: [1, 0],
            draw: [Chance(1, 1, 1, 1)(1, 2, 3, 4) for _ in range(4)],
            offered: coin(1, 2),
        }
    ),
    truth="bagging-variance",
    explanation=(
        "A forest also hides some predictors from each cut, to make its trees less alike. That changes the "
        "prediction itself, even with every possible resample averaged. In the counterexample the response "
        "copies the first of two predictors, and each tree is a stump. Half of the forest's stumps are "
        "offered only the useless one, which pulls its prediction at the point $z$ towards the mean."
    ),
)

voting_always_helps = Slip(
    id="voting-always-helps",
    title="A majority of independent voters is at least as accurate as one of them",
    hypotheses=(bagging.right_or_wrong, bagging.same_skill, bagging.independent_voters),
    claim=bagging.majority >= bagging.p,
    example=Example({bagging.right: [Chance(2, 1)(0, 1) for _ in range(3)]}),
    truth="majority-vote-bound",
    explanation=(
        "A vote amplifies whatever the voters tend to do. At an input where each is right with a probability "
        "$p$ below one half, the majority is right less often still."
    ),
)

turn = index("b", B)
weight, error, alpha = family("w", indices=2), family("e"), family(r"\alpha")
cut, side, s, votes = family("c"), family("s"), real("s'"), family("f", indices=2)


def predict_stump(threshold: Term, sign: Term) -> Term:
    """Return the ±1 prediction for row i of the stump with `threshold` and `sign`."""
    return sign * (2 * Indicator(x[i] > threshold) - 1)


def weighted_error(prediction: Term) -> Term:
    return Sum(weight[turn, i] * Indicator(Ne(y[i], prediction)), i)


raised = weight[turn, i] * exp(-alpha[turn] * y[i] * votes[turn, i])

later_learners_weigh_more = Slip(
    id="later-learners-weigh-more",
    title="AdaBoost gives later learners more weight",
    hypotheses=(
        assumption("signs", for_all(i, Eq(y[i] ** 2, 1)) & for_all(turn, Eq(side[turn] ** 2, 1))),
        definition(
            "stump with a cut and a sign",
            for_all([turn, i], Eq(votes[turn, i], predict_stump(cut[turn], side[turn]))),
        ),
        definition("weighted error", for_all(turn, Eq(error[turn], weighted_error(votes[turn, i])))),
        definition(
            "learner's weight",
            for_all(turn, Eq(alpha[turn], Fraction(1, 2) * log((1 - error[turn]) / error[turn]))),
        ),
        definition("first weights", for_all(i, Eq(weight[1, i], 1 / n))),
        definition(
            "reweighting",
            for_all([turn, i], Eq(weight[turn + 1, i], raised / Sum(raised, i)), where=turn < B),
        ),
        assumption(
            "best stumps",
            for_all([turn, t, s], error[turn] <= weighted_error(predict_stump(t, s)), where=Eq(s**2, 1)),
        ),
    ),
    claim=for_all(turn, alpha[turn] <= alpha[turn + 1], where=turn < B),
    example=Example({x: [1, 2, 3, 4, 5], y: [-1, -1, 1, 1, -1], cut: [2, 4], side: [1, -1]}),
    remarks=(error[1], error[2]),
    truth="adaboost-weight",
    explanation=(
        r"A learner's weight $\alpha$ depends only on its weighted error, and falls as that rises. "
        "Reweighting makes the problem harder, so a later learner often errs more and weighs less. "
        "In the counterexample, round $b$ takes the best stump there is for the weights in row $b$ of $w$. "
        "It cuts at $c_b$, predicts $s_b$ to the right of the cut, and has error $e_b$."
    ),
)


def get_slips() -> dict[str, Slip]:
    """Return every slip, keyed by id."""
    return {slip.id: slip for slip in globals().values() if isinstance(slip, Slip)}
