"""Test cases by topic, each as (hypotheses, claims that follow, claims that do not follow)."""

from fractions import Fraction

from derivations.logic.terms import (
    ONE,
    ZERO,
    Abs,
    Continuous,
    Cov,
    E,
    Each,
    Eq,
    Identity,
    Indicator,
    Inverse,
    Invertible,
    Limit,
    Maximum,
    Ne,
    Norm,
    Ones,
    Pr,
    Range,
    Sum,
    Symbol,
    Tends,
    Trace,
    Var,
    diff,
    exists,
    exp,
    family,
    for_all,
    function,
    iid,
    independent,
    index,
    integral,
    label,
    log,
    matrix,
    real,
    size,
    sqrt,
)

n, K, p, B = size("n"), size("K"), size("p"), size("B")
i, j, k, l, b1, b2 = index("i", n), index("j", n), index("k", K), index("l", K), index("b", B), index("c", B)
sigma, mu, rho, lam = real(r"\sigma"), real(r"\mu"), real(r"\rho"), real(r"\lambda")
a, b, c, s, x0 = real("a"), real("b"), real("c"), real("t"), real("x_0")
x, w, z, f = family("x"), family("w"), family("z"), function("f")
eps, y, T, Xs = (family(name, random=True) for name in (r"\varepsilon", "y", "T", "X"))
U, V, W, e0, y0, fit = (
    real(name, random=True) for name in ("U", "V", "W", r"\varepsilon_0", "y_0", r"\hat f")
)
X, A, Omega = matrix("X", n, p), matrix("A", n, n), matrix(r"\Omega", p, p)
beta, hat, u, r, Y = (
    matrix(r"\beta", p),
    matrix(r"\hat\beta", p),
    matrix("u", p),
    matrix("r", p),
    matrix("y", n),
)
noise, theta = matrix(r"\varepsilon", n, random=True), matrix(r"\theta", p, arguments=1)
half = Fraction(1, 2)

centred = for_all(k, Eq(E(eps[k]), 0))
common_variance = for_all(k, Eq(Var(eps[k]), sigma**2))
uncorrelated = for_all([k, l], Eq(Cov(eps[k], eps[l]), 0), where=Ne(k, l))
responses = for_all(k, Eq(y[k], f(x[k]) + eps[k]))
knn = [centred, common_variance, responses, Eq(fit, Sum(y[k], k) / K)]
test_point = [Eq(y0, f(x0) + e0), Eq(E(e0), 0), Eq(Var(e0), sigma**2)]
sample = [iid(Xs[i], i), for_all(i, Eq(E(Xs[i]), mu)), for_all(i, Eq(Var(Xs[i]), sigma**2))]
mean = Sum(Xs[j], j) / n
H = X * Inverse(X.T * X) * X.T
selected = Symbol("N", values=Range(0, ONE), indices=1)
classes, prediction, nearest = family("p"), label("g", K), label(r"\nu", n, indices=1)
basis, row, column = function("B", indices=1), index("k", p), index("l", p)
logistic = exp(a) / (1 + exp(a))
psd = [Eq(Omega.T, Omega), for_all(u, u.T * Omega * u >= 0)]


def rss(coefficients):
    return Norm(Y - X * coefficients) ** 2


CASES = {
    "knn": (
        [*knn, uncorrelated],
        [Eq(Var(fit), sigma**2 / K), Eq(E(fit), Sum(f(x[k]), k) / K)],
        [
            Eq(Var(fit), sigma**2 / K**2),
            Eq(E(fit), f(x0)),
            for_all([k, l], Eq(Cov(eps[k] ** 2, eps[l] ** 2), 0), where=Ne(k, l)),
            Eq(E(eps[k] ** 3), 0),
        ],
    ),
    "correlated noise": (knn, [Var(fit) <= sigma**2], [Eq(Var(fit), sigma**2 / K)]),
    "test error": (
        [*knn, uncorrelated, *test_point, for_all(k, Eq(Cov(e0, eps[k]), 0))],
        [Eq(E((y0 - fit) ** 2), sigma**2 + (E(fit) - f(x0)) ** 2 + sigma**2 / K)],
        [Eq(E((y0 - fit) ** 2), Var(e0**2) + (E(fit) - f(x0)) ** 2 + sigma**2 / K)],
    ),
    "test noise that is not uncorrelated": (
        test_point,
        [Eq(E((y0 - fit) ** 2), sigma**2 + (E(fit) - f(x0)) ** 2 + Var(fit) - 2 * Cov(y0, fit))],
        [Eq(E((y0 - fit) ** 2), sigma**2 + (E(fit) - f(x0)) ** 2 + Var(fit))],
    ),
    "a sample": (
        sample,
        [Eq(E(Sum((Xs[i] - mean) ** 2, i)), (n - 1) * sigma**2), Eq(Var(mean), sigma**2 / n)],
        [Eq(E(Sum((Xs[i] - mean) ** 2, i)), n * sigma**2), Eq(Cov(mean, Sum((Xs[i] - mean) ** 2, i)), 0)],
    ),
    "independent, with their own means": (
        [independent(Each(y[i], i)), for_all(i, Eq(E(y[i]), x[i])), for_all(i, Eq(Var(y[i]), sigma**2))],
        [Eq(Var(Sum(w[i] * y[i], i)), sigma**2 * Sum(w[i] ** 2, i))],
        [Eq(x[i], x[j]), Eq(E((y[i] - x[i]) ** 3), E((y[j] - x[j]) ** 3))],
    ),
    "unit variance": (
        [iid(Xs[i], i), for_all(i, Eq(E(Xs[i]), 0)), for_all(i, Eq(Var(Xs[i]), 1))],
        [Eq(E(Sum(Xs[i], i) ** 2), n)],
        [Eq(E(Xs[i] ** 4), 1), Eq(E(Xs[i] ** 3), 0)],
    ),
    "correlated trees": (
        [
            for_all(b1, Eq(Var(T[b1]), sigma**2)),
            for_all([b1, b2], Eq(Cov(T[b1], T[b2]), rho * sigma**2), where=Ne(b1, b2)),
        ],
        [Eq(Var(Sum(T[b1], b1) / B), rho * sigma**2 + (1 - rho) * sigma**2 / B)],
        [Eq(Var(Sum(T[b1], b1)), B * sigma**2 + 2 * (B - 1) * rho * sigma**2)],
    ),
    "uncorrelated is not independent": (
        [Eq(E(U), 0), Eq(E(V), 0), Eq(Cov(U, V), 0)],
        [Eq(E(U * V), 0)],
        [Eq(E(U**2 * V**2), E(U**2) * E(V**2)), independent(U, V), Eq(E(V, U), 0)],
    ),
    "pairs are not all": (
        [independent(U, V), independent(U, W)],
        [Eq(E(U * V), E(U) * E(V))],
        [Eq(E(W * V), E(W) * E(V))],
    ),
    "conditional mean zero": (
        [Eq(E(V, U), 0), Eq(W, f(U) + V)],
        [Eq(E(W, U), f(U)), Eq(Var(W), Var(f(U)) + Var(V))],
        [Eq(Var(W), Var(V)), Eq(Var(V, U), Var(V)), Eq(W, f(U))],
    ),
    "constant conditional variance": (
        [Eq(E(V, U), 0), Eq(Var(V, U), sigma**2)],
        [Eq(Var(V), sigma**2)],
        [Eq(Var(U + V), sigma**2), Eq(Var(U * V), sigma**2 * E(U) ** 2)],
    ),
    "nothing assumed": (
        [],
        [
            Eq(Var(V), E(Var(V, U)) + Var(E(V, U))),
            Cov(U, V) ** 2 <= Var(U) * Var(V),
            Eq(E(V, Eq(U, a)) * Pr(Eq(U, a)), E(V * Indicator(Eq(U, a)))),
            exp(a) >= 1 + a,
            Eq(Trace(H), p),
            Eq(H * H, H),
            Eq(Sum(x[i], i) ** 2, Sum(x[i] ** 2, i) + 2 * Sum(x[i] * x[j], i, j, where=i < j)),
        ],
        [
            Eq(Var(U - V), Var(U) + Var(V)),
            Eq(E(V, U), V),
            Eq(Pr(a >= U), Pr(a > U)),
            Eq(Trace(H), n),
            Eq(H * A, A * H),
            a <= 50,
            a**2 >= a,
            Eq(sqrt(a**2), a),
            Eq(Sum(x[i] * w[i], i), Sum(x[i], i) * Sum(w[i], i)),
        ],
    ),
    "white noise": (
        [Eq(E(noise), 0), Eq(E(noise * noise.T), sigma**2 * Identity(n))],
        [Eq(E(Norm(A * noise) ** 2), sigma**2 * Trace(A.T * A)), Eq(E(Norm(H * noise) ** 2), p * sigma**2)],
        [Eq(E(Norm(A * noise) ** 2), sigma**2 * Trace(A * A))],
    ),
    "normal equations": (
        [Eq(X.T * X * hat, X.T * Y)],
        [Eq(rss(beta), rss(hat) + Norm(X * (beta - hat)) ** 2), for_all(u, rss(hat) <= rss(u))],
        [Eq(X * hat, Y), Eq(Ones(n).T * (Y - X * hat), 0)],
    ),
    "a minimiser": ([for_all(u, rss(hat) <= rss(u))], [Eq(X.T * X * hat, X.T * Y)], [Eq(rss(hat), 0)]),
    "a penalty": (
        [*psd, lam > 0, Eq((X.T * X + lam * Omega) * hat, X.T * Y)],
        [rss(hat) + lam * (hat.T * Omega * hat) <= rss(beta) + lam * (beta.T * Omega * beta)],
        [rss(hat) <= rss(beta), Invertible(Omega), Eq(Omega * X.T * X, X.T * X * Omega)],
    ),
    "orthogonal to a null space": (
        [*psd, for_all(u, Eq(u.T * r, 0), where=Eq(Omega * u, 0))],
        [exists(u, Eq(Omega * u, r))],
        [Eq(r, 0)],
    ),
    "a set of neighbours": (
        [Eq(Sum(selected[i], i), K), iid(eps[i], i), for_all(i, Eq(Var(eps[i]), sigma**2))],
        [Eq(Var(Sum(eps[i], i, where=Eq(selected[i], 1))), K * sigma**2)],
        [Eq(Var(Sum(eps[i], i, where=Eq(selected[i], 1))), n * sigma**2)],
    ),
    "the nearest point": (
        [for_all([i, j], Abs(x[i] - x[nearest[i]]) <= Abs(x[i] - x[j]))],
        [Eq(x[nearest[i]], x[i])],
        [Eq(nearest[i], i)],
    ),
    "class probabilities": (
        [for_all(k, classes[k] >= 0), Eq(Sum(classes[k], k), 1)],
        [1 - classes[prediction] >= 1 - Maximum(classes[k], k), Maximum(classes[k], k) >= 1 / K],
        [Maximum(classes[k], k) >= half, Eq(classes[prediction], Maximum(classes[k], k))],
    ),
    "a given probability": (
        [Eq(c, logistic), Eq(Pr(Eq(U, 1)), c)],
        [Eq(1 - Pr(Eq(U, 1)), 1 / (1 + exp(a))), Eq(log(c / (1 - c)), a)],
        [Eq(c, half), Eq(log(1 - c), log(1 + exp(a)))],
    ),
    "a step size": (
        [c > 0, c < 1, Eq(a, log((1 - c) / c) / 2)],
        [Eq((1 - c) * exp(-a) + c * exp(a), 2 * sqrt(c * (1 - c)))],
        [a >= 0, Eq(exp(a), (1 - c) / c)],
    ),
    "a stationary point": (
        [b > 0, c > 0, Eq(b * exp(a) - c * exp(-a), 0)],
        [Eq(2 * a, log(c) - log(b))],
        [Eq(a, log(c / b))],
    ),
    "two roots": ([Eq(a**2, 4)], [Eq(Abs(a), 2)], [Eq(a, 2), Eq(a, -2)]),
    "a common factor": ([Eq(a * b, a * c)], [Eq(a * (b - c), 0)], [Eq(b, c), Eq(a, 0)]),
    "an unknown inside a function": (
        [Eq(exp(2 * a), 3), Eq(1 / b, 7)],
        [Eq(a, log(3) / 2), Eq(7 * b, 1)],
        [Eq(a, log(3))],
    ),
    "log odds": ([Eq(log(c / (1 - c)), a)], [Eq(c, logistic)], [Eq(c, 1 - logistic)]),
    "large sizes": ([n > p + 5], [n >= 7], [Eq(Trace(H), n)]),
    "normal moments": (
        [Eq(E(U), mu), Eq(Var(U), sigma**2), Eq(E((U - mu) ** 3), 0), Eq(E((U - mu) ** 4), 3 * sigma**4)],
        [Eq(Var((U - mu) ** 2), 2 * sigma**4)],
        [Eq(Var((U - mu) ** 2), 3 * sigma**4)],
    ),
    "a spline": (
        [
            a < b,
            for_all(
                [row, column],
                Eq(Omega[row, column], integral(diff(basis(row, s), s) * diff(basis(column, s), s), s, a, b)),
            ),
            for_all(lam, Eq((X.T * X + lam * Omega) * theta(lam), X.T * Y), where=lam > 0),
        ],
        [Tends(Omega * theta(lam), lam, "infinity", ZERO)],
        [Eq(theta(1), theta(2))],
    ),
    "signs": (
        [for_all(i, Eq(x[i] ** 2, 1)), for_all(i, w[i] > 0), Eq(Sum(w[i], i), 1)],
        [Sum(w[i] * x[i], i) <= 1],
        [Sum(w[i] * x[i], i) >= 0, Eq(w[i], 1 / n)],
    ),
    "calculus": (
        [],
        [
            Eq(diff(log(1 + exp(a)), a), logistic),
            Eq(integral(diff(f(s), s), s, a, b), f(b) - f(a)),
            Eq(Limit((1 - a / n) ** n, n), exp(-a)),
            Eq(diff(Sum((z[i] - a * x[i]) ** 2, i), a), -2 * Sum(x[i] * (z[i] - a * x[i]), i)),
        ],
        [
            Eq(diff(f(s) ** 2, s), 2 * f(s)),
            Eq(Limit((1 - 1 / n) ** n, n), 1),
            Eq(integral(f(s) ** 2, s, a, b), integral(f(s), s, a, b) ** 2),
        ],
    ),
    "no roughness": (
        [a < b, Continuous(f(s), s, a, b), Eq(integral(diff(f(s), s) ** 2, s, a, b), 0)],
        [Eq(f(a), f(b))],
        [Eq(f(a), 0)],
    ),
    "a path of solutions": (
        [
            *psd,
            for_all(lam, Eq(theta(lam), Inverse(X.T * X + lam * Omega) * X.T * Y)),
            Invertible(X.T * X),
        ],
        [
            for_all(lam, Eq((X.T * X + lam * Omega) * theta(lam), X.T * Y), where=lam > 0),
            Tends(Omega * theta(lam), lam, "infinity", ZERO),
            Tends(X * theta(lam), lam, "zero", H * Y),
        ],
        [Tends(theta(lam), lam, "infinity", ZERO)],
    ),
}
