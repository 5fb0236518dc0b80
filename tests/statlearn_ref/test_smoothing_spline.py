import json
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from docs.listings.smoothing_spline import Spline
from statlearn_ref import SmoothingSpline
from statlearn_ref._spline.criteria import ExactCriterion
from statlearn_ref._spline.problem import SplineProblem, TieGroups
from statlearn_ref._utils.base import Regressor
from statlearn_ref._utils.validation import check_X
from tests.statlearn_ref.exact_spline import ExactSpline

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CARS = json.loads((Path(__file__).parent / "data" / "spline_cars.json").read_text())
X6, Y6 = np.arange(6.0), np.array([0.0, 1, 0, 2, 1, 3])
each_order = pytest.mark.parametrize("m", [1, 2, 3])
each_order_from_0 = pytest.mark.parametrize("m", [0, 1, 2, 3])


def make_sample(n, design="close", seed=0):
    rng = np.random.default_rng(seed)
    x = np.sort(rng.random(n))
    if design == "close":
        x[1::10], x[2::30] = x[::10] + 1e-9, x[::30] + 2e-9
    elif design == "skewed":
        x = x**6
    elif design == "clusters":
        x = rng.integers(4, size=n) / 3.01 + np.arange(n) * 1e-9
    elif design == "outlier":
        x = np.append(0, 1 - 1e-3 * x[1:])
    x = np.sort(x)
    return x, np.sin(6 * x) + 0.3 * rng.normal(size=n), rng.uniform(0.5, 2, n)


def assert_near(actual, expected, tolerance):
    assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())


@pytest.mark.parametrize("case", CARS["cases"], ids=lambda case: f"{case['mode']}-{case['value']}")
def test_spline_matches_r_on_cars(case):
    mode, exact = case["mode"], case["exact"]
    options = {"lambda": {"lam": case["value"]}, "df": {"df": case["value"]}}.get(mode, {"criterion": mode})
    spline = SmoothingSpline(**options).fit(CARS["x"], CARS["y"], case["w"])
    assert spline.lam_ == pytest.approx(exact["lam"], rel=1e-6 if "criterion" in options else 1e-9)
    if "R" in case:
        assert spline.lam_ == pytest.approx(case["R"]["lam"], rel=0.004)
        assert_near(spline.predict(CARS["knots"]), case["R"]["fitted"], 3e-4)
    spline = SmoothingSpline(lam=exact["lam"]).fit(CARS["x"], CARS["y"], case["w"])
    assert_near(spline.predict(CARS["knots"]), exact["fitted"], 1e-12)
    assert_near(spline.predict(CARS["x_new"]), exact["pred"], 1e-12)
    assert_near(
        np.bincount(spline.knots_.searchsorted(CARS["x"]), spline.leverage_), exact["leverage"], 1e-12
    )
    for name in ("df", "gcv", "loocv", "roughness"):
        assert getattr(spline, name + "_") == pytest.approx(exact[name], rel=1e-10, abs=0)


@each_order
@pytest.mark.parametrize(
    "n, design", [(2000, "close"), (300, "skewed"), (300, "clusters"), (300, "outlier"), (7, "plain")]
)
def test_fit_and_leverages_match_high_precision_solve(m, n, design):
    x, y, w = make_sample(n, design)
    exact = ExactSpline(x, y, w, m)
    for lam in (0, 1e-40, 1e-24, 1e-12, 1e-8, 1e-3, 1e6, 1e18):
        fitted, leverage_complement = exact.solve_system(lam)
        spline = SmoothingSpline(m, lam).fit(x, y, w)
        assert_near(spline.predict(x), fitted, 1e-11)
        assert_near(spline.leverage_, 1 - leverage_complement, 1e-11)


@each_order
@pytest.mark.parametrize("lam", [0, 1e-20, 1e-9, 1e-3, 1e12])
def test_predict_matches_exact_derivatives_between_and_beyond_knots(m, lam):
    x, y, w = make_sample(40)
    exact, spline = ExactSpline(x, y, w, m), SmoothingSpline(m, lam).fit(x, y, w)
    exact.solve_system(lam)
    points = np.concatenate([[-3, 1.5], x[:-1] + 0.3 * np.diff(x)])
    for order in range(min(2 * m, 4)):
        # Inside a gap of 1e-9, an interpolating quintic's f‴ is a difference of two nearly equal f″.
        tolerance = 1e-7 if (m, lam, order) == (3, 0, 3) else 1e-9 if lam else 1e-12
        assert_near(spline.predict(points, derivative=order), exact.evaluate_curve(points, order), tolerance)
    assert not spline.predict(points, derivative=2 * m).any()


@pytest.mark.parametrize("m", [2, 3])
@pytest.mark.parametrize("design", ["two clusters", "outlier", "heavy row", "scattered weights"])
def test_fit_is_accurate_on_ill_conditioned_data(m, design):
    x, y, w = make_sample(61, "plain")
    if design == "two clusters":
        x = np.sort(1e-7 * x + np.arange(61) % 2)
    elif design == "outlier":
        x = np.append(1e-7 * x[1:], 1)
    elif design == "heavy row":
        w[20] = 1e18
    else:
        w = 1e16 ** np.random.default_rng(0).random(61)
    exact, points = ExactSpline(x, y, w, m), np.array([-1, 0.3, 0.7, 2])
    for lam in (1e-12, 1e-3, 1e18):
        fitted, leverage_complement = exact.solve_system(lam)
        spline = SmoothingSpline(m, lam).fit(x, y, w)
        assert_near(spline.predict(x), fitted, 1e-10)
        assert_near(spline.predict(points), exact.evaluate_curve(points), 1e-9)
        assert_near(spline.leverage_, 1 - leverage_complement, 1e-10)


@pytest.mark.parametrize("criterion", ["reml", "gcv"])
def test_search_is_stable_with_dominant_weight(criterion):
    x, y, w = make_sample(30, "plain")
    spline = SmoothingSpline(criterion=criterion)
    mild, heavy = (spline.fit(x, y, np.append(top, w[1:])).predict(x) for top in (1e7, 1e16))
    assert_near(heavy, mild, 1e-5)


@pytest.mark.parametrize("m", [2, 3])
def test_loocv_is_accurate_with_distant_outlier(m):
    x, y, _ = make_sample(20, "plain")
    x[-1] = 1e7
    left_out = SmoothingSpline(m, np.inf).fit(x[:-1], y[:-1]).predict(x[-1:])[0]
    assert SmoothingSpline(m, np.inf).fit(x, y).loocv_ == pytest.approx(
        (y[-1] - left_out) ** 2 / 20, rel=1e-6
    )


@each_order
def test_infinite_lam_is_polynomial_regression(m):
    x, y, w = make_sample(900)
    spline, points = SmoothingSpline(m, np.inf).fit(x, y, w), np.linspace(-2, 3, 11)
    assert_near(spline.predict(points), np.polyval(np.polyfit(x, y, m - 1, w=w**0.5), points), 1e-11)
    assert (spline.df_, spline.roughness_) == (pytest.approx(m, rel=1e-11), 0)


@pytest.mark.parametrize("lam", [0, 0.7, 1e9])
def test_m0_fit_is_optimal_linear_spline_and_zero_outside(lam):
    x, w = np.array([0, 1, 1.5, 4, 4.25, 7]), np.array([1, 2, 3, 1, 2, 0.5])
    h = np.diff(x)
    gram = np.diag(np.append(h, 0) + np.append(0, h)) / 3 + (np.diag(h, 1) + np.diag(h, -1)) / 6
    smoother = np.linalg.solve(np.diag(w) + lam * gram, np.diag(w))
    spline, points = SmoothingSpline(0, lam).fit(x, Y6, w), np.linspace(-1, 8, 37)
    assert_near(spline.predict(points), np.interp(points, x, smoother @ Y6, left=0, right=0), 1e-13)
    assert_near(spline.leverage_, smoother.diagonal(), 1e-13)
    assert spline.roughness_ == pytest.approx(Y6 @ smoother.T @ gram @ smoother @ Y6, rel=1e-12, abs=0)


def test_m0_fit_is_zero_at_infinite_lam():
    spline = SmoothingSpline(0, np.inf).fit(X6, Y6)
    assert not spline.predict(X6).any() and spline.df_ == 0


@pytest.mark.parametrize(
    "lam, x, y, w, at, expected",
    [
        (1e16, X6, Y6, None, [0, 5], [-1 / 21, 50 / 21]),
        (1, X6, Y6, None, [15], 11.390709),
        (1, X6[:4], Y6[:4], None, [2], 0.8907563),
        (1, [0, 1, 1, 2, 3, 4], Y6, None, [2], 1.2700239),
        (1, [1, 0, 2, 3, 4, 5], Y6, None, [2], 0.5507480),
        (1, X6, Y6, [1, 1, 0, 1, 1, 1], [2], 1.224966),
        (0, [0, 0, 1, 2], [0, 4, 1, 5], [3, 1, 1, 1], [0, 1, 2], [1, 1, 5]),
        (0, [0, 1e-300, 1], [1, 1, 1], None, [0.5], 1),
    ],
)
def test_predict_matches_reference_values_on_edge_cases(lam, x, y, w, at, expected):
    assert_allclose(SmoothingSpline(lam=lam).fit(x, y, w).predict(at), expected, rtol=0, atol=5e-7)


@pytest.mark.parametrize(
    "scale, shift, y_scale", [(1e-3, 0, 1), (1, 0, 1), (100, 0, 1), (1, 1.7e9, 1e-200), (1e-120, 0, 1e200)]
)
def test_gcv_is_invariant_to_units(scale, shift, y_scale):
    x, y = np.arange(12) * scale + shift, np.array([0, 2, 1, 4, 4, 6, 4, 5, 2, 3, 0, 0])
    spline = SmoothingSpline(criterion="gcv").fit(x, y * y_scale)
    assert spline.df_ == pytest.approx(3.6453, abs=5e-5)
    assert ((y - spline.predict(x) / y_scale) ** 2).sum() == pytest.approx(9.58747, abs=5e-5)


@each_order_from_0
def test_loocv_matches_explicit_refits(m):
    x, y, w = np.array([0, 0, 1, 1, 3, 3, 4, 4, 4, 9, 9]), *make_sample(11, "plain")[1:]
    left_out = [SmoothingSpline(m, 2).fit(x, y, w * (np.arange(11) != i)).predict(x)[i] for i in range(11)]
    assert SmoothingSpline(m, 2).fit(x, y, w).loocv_ == pytest.approx(np.mean(w * (y - left_out) ** 2))


@each_order_from_0
def test_fit_attains_df_over_full_range(m):
    x, y, w = make_sample(50)
    for df in (m, m + 1e-6, 7.5, 49.9, 50):
        assert SmoothingSpline(m, df=df).fit(x, y, w).df_ == pytest.approx(df, abs=1e-9)


@each_order_from_0
@pytest.mark.parametrize(
    "options", [{}, {"criterion": "gcv"}, {"criterion": "loocv"}, {"lam": 0}, {"lam": 3}, {"lam": np.inf}]
)
def test_fit_interpolates_minimal_sample(m, options):
    x, y = X6[: max(m, 1)], Y6[1:][: max(m, 1)]
    expected = 0 if m == 0 and options.get("lam") == np.inf else y
    assert_allclose(SmoothingSpline(m, **options).fit(x, y).predict(x), expected, atol=1e-13)


@each_order
@pytest.mark.parametrize("n", [9, 7000])
@pytest.mark.parametrize("criterion", ["reml", "gcv"])
def test_search_returns_infinite_lam_for_exact_polynomial(m, n, criterion):
    x = make_sample(n, "plain")[0]
    assert SmoothingSpline(m, criterion=criterion).fit(x, 0.1 + (x - 0.3) ** (m - 1)).lam_ == np.inf


def make_two_waves(n, cycles, amplitude, burst=False):
    rng = np.random.default_rng(n)
    x = np.sort(rng.random(n))
    fast = amplitude * np.sin(2 * np.pi * cycles * x) * (abs(x - 0.37) < 0.01 if burst else 1)
    return x, np.sin(6 * x) + fast + 0.3 * rng.normal(size=n)


@pytest.mark.parametrize(
    "m, criterion, data, min_df",
    [
        (0, "gcv", (80, 10, 1), 0),
        (1, "loocv", (150, 20, 0.3), 0),
        (2, "gcv", (400, 40, 0.35), 80),
        (2, "loocv", (400, 40, 0.35), 80),
        (3, "gcv", (400, 40, 0.15), 0),
        (2, "gcv", (6500, 1, 0), 0),
        (2, "gcv", (6500, 100, 0.12), 200),
        (2, "gcv", (6500, 900, 0.5), 1800),
        (2, "gcv", (6500, 900, 5, True), 1800),
    ],
)
def test_search_finds_global_minimum(m, criterion, data, min_df):
    x, y = make_two_waves(*data)
    chosen = SmoothingSpline(m, criterion=criterion).fit(x, y)
    candidates = [*10.0 ** np.arange(-8 * m - 2, 4, 0.5), chosen.lam_ * 1.02, chosen.lam_ / 1.02]
    best = min(getattr(SmoothingSpline(m, lam).fit(x, y), criterion + "_") for lam in candidates)
    assert getattr(chosen, criterion + "_") <= best * (1 + 1e-9)
    assert chosen.df_ >= min_df


@pytest.mark.parametrize("criterion", ["reml", "gcv", "loocv"])
@pytest.mark.parametrize("seed", range(8))
def test_search_finds_global_minimum_on_small_skewed_sample(seed, criterion):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(0, 1.5, 30)
    y = np.sin(x) + 10.0**-seed * rng.normal(size=30)
    problem, lam = SplineProblem(TieGroups(x), y, np.ones(30), 2), 10 ** np.arange(-15, 5, 0.05)
    scores, _, _ = ExactCriterion(problem, criterion).compute_scores(lam)
    selected = np.array([problem.scale_lam(SmoothingSpline(criterion=criterion).fit(x, y).lam_)])
    assert ExactCriterion(problem, criterion).compute_scores(selected)[0, 0] <= scores.min() * 1.00001


def compute_dense_reml(x, y, w, m, lam):
    """Return −2 log restricted likelihood, up to a constant, from the eigenvalues of the dense I − S."""
    S = np.array([SmoothingSpline(m, lam).fit(x, unit, w).predict(x) for unit in np.eye(len(x))]).T
    complement = np.eye(len(x)) - S
    eigenvalues = np.linalg.eigvalsh(complement * np.sqrt(w[:, None] / w))[m:]
    return (len(x) - m) * np.log(w * y @ complement @ y) - np.log(eigenvalues).sum()


@each_order_from_0
@pytest.mark.parametrize("design", ["close", "tied", "heavy row"])
def test_reml_score_matches_dense_likelihood(m, design):
    x, y, w = make_sample(20, design)
    x, w = x.round(1) if design == "tied" else x, np.append(2e5, w[1:]) if design == "heavy row" else w
    problem, lams = SplineProblem(TieGroups(x), y, w, m), [1e-3, 1e-1, 10]
    scores = ExactCriterion(problem, "reml").compute_scores(np.array([*map(problem.scale_lam, lams)]))[0]
    expected = [compute_dense_reml(x, y, w, m, lam) for lam in lams]
    assert_allclose((20 - m) * np.diff(np.log(scores)), np.diff(expected), rtol=0, atol=1e-5)


@pytest.mark.parametrize("n", [30, 50, 100])
def test_default_criterion_does_not_interpolate_noise(n):
    failure_count = 0
    for rng in map(np.random.default_rng, range(200)):
        truth = np.sin(2 * np.pi * (x := rng.random(n)))
        fitted = SmoothingSpline().fit(x, truth + 0.3 * rng.normal(size=n)).predict(x)
        failure_count += np.mean((fitted - truth) ** 2) > 0.3**2
    assert failure_count <= 1


@pytest.mark.parametrize(
    "m, data, min_df",
    [
        (2, (400, 40, 1), 80),
        (2, (6500, 1, 0), 0),
        (1, (6500, 100, 0.5), 200),
        (3, (6500, 100, 0.5), 200),
        (2, (6500, 900, 2), 1800),
        (2, (6500, 900, 20, True), 1800),
    ],
)
def test_reml_search_finds_global_minimum(m, data, min_df):
    x, y = make_two_waves(*data)
    spline, problem = SmoothingSpline(m).fit(x, y), SplineProblem(TieGroups(x), y, np.ones(len(x)), m)
    lams = np.append(
        problem.scale_lam(spline.lam_) * np.array([1, 1.05, 0.95]), np.logspace(-8 * m - 2, 3, 30)
    )
    scores = ExactCriterion(problem, "reml").compute_scores(lams)[0]
    assert scores[0] <= scores.min() * (1 + 1e-9) and spline.df_ >= min_df


def test_reml_counts_exact_copies_as_one_row():
    x, y, _ = make_sample(80, "plain")
    counts = np.random.default_rng(0).poisson(size=80)
    resampled = SmoothingSpline().fit(x.repeat(counts), y.repeat(counts))
    assert resampled.df_ == pytest.approx(SmoothingSpline().fit(x, y, counts).df_) and resampled.df_ < 15


@settings(deadline=None)
@given(
    rows=st.lists(st.tuples(st.integers(-30, 30), st.floats(-100, 100)), min_size=3, max_size=25).filter(
        lambda rows: len(dict(rows)) > 2
    ),
    lam=st.floats(0, 1e4),
)
def test_spline_matches_listing(rows, lam):
    (x, y), queries = np.transpose(rows), np.linspace(-35, 35, 41)[:, None]
    expected = Spline(lam).fit(x[:, None], y).predict(queries)
    assert_allclose(SmoothingSpline(lam=lam).fit(x, y).predict(queries), expected, rtol=1e-7, atol=1e-6)


def test_blocked_solver_is_consistent_and_uses_under_1_kb_per_row():
    x, y, _ = make_sample(60_000, "plain")
    tracemalloc.start()
    spline = SmoothingSpline(3, 1e-9).fit(x, y)
    leverage, (_, peak) = spline.leverage_, tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1000 * len(x)
    perturbed = SmoothingSpline(3, 1e-9).fit(x, y + (np.arange(len(x)) == 30_000)).predict(x)
    assert (perturbed - spline.predict(x))[30_000] == pytest.approx(leverage[30_000], rel=1e-8)


def test_fit_ignores_zero_weights_and_row_order():
    x, y, w = make_sample(40)
    rows = np.random.default_rng(0).permutation(42)
    more = [np.append(*pair)[rows] for pair in ((x, [-5, 0.5]), (y, [9, 9]), (w, [0, 0]))]
    spline, plain = SmoothingSpline().fit(*more), SmoothingSpline().fit(x, y, w)
    assert_near(spline.predict(x), plain.predict(x), 1e-9)
    assert_near(spline.leverage_, np.append(plain.leverage_, [0, 0])[rows], 1e-9)


def test_fit_copies_input_arrays():
    data = make_sample(20, "plain")
    spline, copied = SmoothingSpline(lam=0.01).fit(*data), SmoothingSpline(lam=0.01).fit(*np.copy(data))
    for array in data:
        array[:] = 1
    assert (spline.gcv_, spline.predict([0.5])) == (copied.gcv_, copied.predict([0.5]))


@pytest.mark.parametrize(
    "options, x, w, message",
    [
        ({"m": 4}, X6, None, "m=4"),
        ({"lam": -1}, X6, None, "lam=-1"),
        ({"lam": np.nan}, X6, None, "lam=nan"),
        ({"df": 7}, X6, None, r"\[2, 6\], got df=7"),
        ({"criterion": "aic"}, X6, None, "criterion='aic'"),
        ({}, np.ones((6, 2)), None, r"one column, but has shape \(6, 2\)"),
        ({}, X6[:5], None, "y has 6 entries, but there are 5 rows"),
        ({}, [0, 1, np.inf, 3, 4, 5], None, r"X\[2\] is inf"),
        ({}, np.ones(6), None, "m=2 needs at least 2 distinct x of positive weight, but X has 1"),
        ({"m": 3}, X6, [1, 1, 0, 0, 0, 0], "but X has 2"),
        ({}, [-1e308, 0, 1, 2, 3, 1e308], None, "X runs from -1e"),
    ],
)
def test_fit_error_names_invalid_input(options, x, w, message):
    with pytest.raises(ValueError, match=message):
        SmoothingSpline(**options).fit(x, Y6, w)


def test_spline_supports_pipelines_frames_and_pickling():
    x, y, _ = make_sample(60, "plain")
    frame, pipeline = pd.DataFrame({"x": x}), make_pipeline(StandardScaler(), SmoothingSpline())
    folds = KFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(pipeline, {"smoothingspline__df": [2, 6, 35]}, cv=folds).fit(frame, pd.Series(y))
    assert search.best_params_ == {"smoothingspline__df": 6}
    expected = SmoothingSpline(df=6).fit(frame["x"], y).predict(x)
    assert_near(pickle.loads(pickle.dumps(search)).predict(frame), expected, 1e-9)
    with pytest.raises(ValueError, match="feature names"):
        clone(pipeline[-1]).fit(frame, y).predict(frame.rename(columns={"x": "z"}))


class FirstColumnSpline(SmoothingSpline):
    """scikit-learn skips its checks for an estimator of one column, so this one takes any number."""

    def fit(self, X, y, sample_weight=None):
        matrix = check_X(self, X, reset=True)
        self.spline_ = SmoothingSpline(**self.get_params()).fit(matrix[:, 0], y, sample_weight)
        return self

    def predict(self, X):
        matrix = check_X(self, X, reset=False)
        return self.spline_.predict(matrix[:, 0])

    def __sklearn_tags__(self):
        tags = Regressor.__sklearn_tags__(self)
        tags.regressor_tags.poor_score = True  # The checks' signal is in a column that this never sees.
        return tags


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_spline_passes_check_estimator():
    check_estimator(SmoothingSpline())
    check_estimator(FirstColumnSpline(lam=0.5))
    check_estimator(FirstColumnSpline())
