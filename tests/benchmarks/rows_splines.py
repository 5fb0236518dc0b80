"""Smoothing splines and additive models."""

from functools import cache, partial

import numpy as np
from scipy.interpolate import make_smoothing_spline
from scipy.special import expit

from statlearn_ref import AdditiveClassifier, AdditiveRegressor, SmoothingSpline, mse
from tests.benchmarks.rows import (
    Comparison,
    Implementation,
    RPeer,
    import_optional,
    make_error_check,
    make_value_check,
    register_benchmark,
)

csaps, pygam = import_optional("csaps"), import_optional("pygam")

R_SPLINE = "R smooth.spline"
DESIGNS = {
    # Gaps stay within a factor of 3 of one another, since the peers lose accuracy on close x.
    "even": lambda rng, n: (np.arange(n) + rng.uniform(0, 0.5, n)) / n,
    "uniform": lambda rng, n: rng.random(n),
    "skewed": lambda rng, n: rng.beta(1, 8, n),
    "tied": lambda rng, n: rng.integers(0, 200, n) / 200,
}


def make_curve_sample(n, design, seed=0, fast_wave=0):
    rng = np.random.default_rng(seed)
    x = np.sort(DESIGNS[design](rng, n))
    return x, np.sin(9 * x) + fast_wave * np.sin(1500 * x) + 0.3 * rng.normal(size=n)


FIXED = "Spline, fixed λ, n = {n:,}"


@register_benchmark("spline-fixed-1e5", FIXED, n=100_000, target=3, scales=True)
@register_benchmark("spline-fixed-1e4", FIXED, n=10_000, target=3)
@register_benchmark("spline-fixed-1e3", FIXED, n=1000, target=1)
@register_benchmark("spline-fixed-100", FIXED, n=100, target={"csaps": 1, "SciPy": 1})
def build_fixed_lam_case(n):
    x, y = make_curve_sample(n, "even")
    x, lam = x * n, 1000  # About one df to 16 points.
    r_call = "smooth.spline(x, y, all.knots = TRUE, lambda = lam / diff(range(x))^3, cv = NA)"
    peers = {
        "csaps": Implementation(
            lambda: csaps.CubicSmoothingSpline(x, y, smooth=1 / (1 + lam)), lambda fit: fit(x)
        ),
        "SciPy": Implementation(lambda: make_smoothing_spline(x, y, lam=lam), lambda fit: fit(x)),
        R_SPLINE: RPeer(r_call, answer="predict(result, x)$y", x=x, y=y, lam=[lam]),
    }
    return Comparison(
        Implementation(lambda: SmoothingSpline(lam=lam).fit(x, y), lambda fit: fit.predict(x)),
        peers,
        {"csaps": make_value_check(1e-8), "SciPy": make_value_check(1e-8), R_SPLINE: make_value_check(1e-3)},
        "Spline, fixed λ: no side computes leverages. Ours are computed when first read.",
    )


GCV = "Spline by GCV, n = {n:,}, {design} x"
REML = "Spline by REML (peers by GCV), n = {n:,}, {design} x"


@register_benchmark("spline-reml-1e5", REML, n=100_000, design="uniform", criterion="reml", target=2)
@register_benchmark("spline-reml-1e3", REML, n=1000, design="even", criterion="reml")
@register_benchmark("spline-gcv-1e5", GCV, n=100_000, design="uniform", target=2, scales=True)
@register_benchmark("spline-gcv-1e4", GCV, n=10_000, design="uniform", target=1)
@register_benchmark("spline-gcv-1e3", GCV, n=1000, design="even", target={"SciPy": 20})
@register_benchmark("spline-gcv-skewed", GCV, n=30_000, design="skewed")
@register_benchmark("spline-gcv-tied", GCV, n=100_000, design="tied")
@register_benchmark("spline-gcv-high-df", GCV + ", two waves", n=30_000, design="uniform", fast_wave=0.2)
@register_benchmark("spline-gcv-100", GCV, n=100, design="even", target={"SciPy": 1})
def build_selected_lam_case(n, design, fast_wave=0, criterion="gcv"):
    (x, y), (x_test, y_test) = (
        make_curve_sample(n, design, 0, fast_wave),
        make_curve_sample(5000, design, 1, fast_wave),
    )
    error = "mean((y_test - predict(result, x_test)$y)^2)"
    peers = {
        R_SPLINE: RPeer(
            "smooth.spline(x, y, all.knots = TRUE)", answer=error, x=x, y=y, x_test=x_test, y_test=y_test
        )
    }
    if n <= 1000:
        peers["SciPy"] = Implementation(
            lambda: make_smoothing_spline(x, y), lambda fit: mse(y_test, fit(x_test))
        )
    return Comparison(
        Implementation(
            lambda: SmoothingSpline(criterion=criterion).fit(x, y),
            lambda fit: mse(y_test, fit.predict(x_test)),
        ),
        peers,
        make_error_check(0.02),
        "Spline by GCV: we look for the global minimum over all λ, and the peers for a local one in a range.",
    )


@register_benchmark("spline-predict", "Spline, predict at {n:,} points", n=100_000)
@register_benchmark("spline-predict-100", "Spline, predict at {n:,} points", n=100, target=1)
def build_spline_predict_case(n):
    (x, y), x_test = make_curve_sample(min(n, 1000), "even"), np.random.default_rng(1).uniform(0.01, 0.99, n)
    spline, peer = SmoothingSpline(lam=1e-4).fit(x, y), make_smoothing_spline(x, y, lam=1e-4)
    return Comparison(lambda: spline.predict(x_test), {"SciPy": lambda: peer(x_test)}, make_value_check(1e-8))


def make_additive_sample(n, design, logit, seed=0):
    rng = np.random.default_rng(seed)
    X = DESIGNS[design](rng, 5 * n).reshape(n, 5)
    truth = np.sin(7 * X[:, 0]) + 4 * (X[:, 1] - 0.5) ** 2 + X[:, 2] - np.exp(-8 * X[:, 3]) - 0.7
    return X, (rng.random(n) < expit(2 * truth)) * 1.0 if logit else truth + 0.5 * rng.normal(size=n)


ADDITIVE = "Additive, 5 terms, n = {n:,}, {design} x"
LOGIT = "Additive logit, 5 terms, n = {n:,}"
TARGETS = {"pyGAM": 10, "mgcv bam": 2}


@register_benchmark("additive-1e5", ADDITIVE, n=100_000, design="uniform", target=TARGETS, scales=True)
@register_benchmark("additive-1e4", ADDITIVE, n=10_000, design="uniform", target=TARGETS)
@register_benchmark("additive-skewed", ADDITIVE, n=20_000, design="skewed")
@register_benchmark("additive-tied", ADDITIVE, n=20_000, design="tied")
@register_benchmark("additive-100", ADDITIVE, n=100, design="uniform", target={"pyGAM": 1})
@register_benchmark("additive-logit", LOGIT, n=20_000, design="uniform", logit=True, scales=True)
@register_benchmark("additive-logit-100", LOGIT, n=100, design="uniform", logit=True, target={"pyGAM": 1})
def build_additive_case(n, design, logit=False):
    (X, y), (x_test, y_test) = (
        make_additive_sample(n, design, logit),
        make_additive_sample(5000, design, logit, seed=1),
    )

    def compute_test_error(model):
        return mse(y_test, model.predict_proba(x_test)[:, 1] if logit else model.predict(x_test))

    def fit_pygam():
        return (pygam.LogisticGAM if logit else pygam.LinearGAM)().fit(X, y)

    peers = {"pyGAM": Implementation(fit_pygam, lambda model: mse(y_test, model.predict_mu(x_test)))}
    if n > 100:
        formula = "y ~ " + " + ".join(f's(X{j}, bs = "cr", k = 20)' for j in range(1, 6))
        peers["mgcv bam"] = RPeer(
            f"bam({formula}, {'binomial' if logit else 'gaussian'}, frame, discrete = TRUE)",
            setup="frame <- data.frame(X, y)",
            answer='mean((y_test - predict(result, data.frame(x_test), type = "response"))^2)',
            library="mgcv",
            **{"X": X, "y": y, "x_test": x_test, "y_test": y_test},
        )
    return Comparison(
        Implementation(
            lambda: (AdditiveClassifier if logit else AdditiveRegressor)().fit(X, y), compute_test_error
        ),
        peers,
        make_error_check(0.02 if n > 100 else 0.1),
        "Additive: 20 knots a term, to which we may add. We and mgcv use REML, and pyGAM its default λ.",
    )


@register_benchmark("additive-predict", "Additive, predict {n:,} rows", n=100_000)
@register_benchmark("additive-predict-100", "Additive, predict {n:,} rows", n=100, target=1)
@register_benchmark(
    "additive-logit-predict-100", "Additive logit, predict {n:,} rows", n=100, logit=True, target=1
)
def build_additive_predict_case(n, logit=False):
    (X, y), (x_test, y_test) = (
        make_additive_sample(2000, "uniform", logit),
        make_additive_sample(n, "uniform", logit, 1),
    )
    model = (AdditiveClassifier if logit else AdditiveRegressor)().fit(X, y)
    # The peer is fitted in the first, untimed run, where a missing package is reported.
    peer = cache(lambda: (pygam.LogisticGAM if logit else pygam.LinearGAM)().fit(X, y))
    error = partial(mse, y_test)
    return Comparison(
        Implementation(lambda: model.predict_proba(x_test)[:, 1] if logit else model.predict(x_test), error),
        {"pyGAM": Implementation(lambda: peer().predict_mu(x_test), error)},
        make_error_check(0.05),
    )
