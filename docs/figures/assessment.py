import numpy as np

from derivations.publish import figures
from derivations.publish.figures import BLUE, GREEN, GREY, INK, ORANGE, LegendEntry, SliderFigure
from statlearn_ref import LinearRegression, SmoothingSpline, bootstrap, mse

from . import simulation
from .simulation import DATA_ENTRY, GRID, SIGMA, TRUTH_ENTRY, f


def plot_train_and_test():
    x = simulation.sample_inputs(50)
    y = simulation.sample_responses(x, seed=12)
    degrees = [2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 10, 12, 15, 18, 22, 26, 30, 35, 40]
    models = [SmoothingSpline(df=df).fit(x, y) for df in degrees]
    training = [mse(y, model.predict(x)) for model in models]
    test = [SIGMA**2 + mse(f(x), model.predict(x)) for model in models]

    loocv_errors = [model.loocv_ for model in models]
    # The caption depends on the following.
    assert training == sorted(training, reverse=True)
    assert abs(np.argmin(loocv_errors) - np.argmin(test)) <= 1 and min(loocv_errors) < SIGMA**2

    left = simulation.create_curve_panel("The fit", x, y)
    right = figures.create_panel(
        "Three errors", "flexibility (degrees of freedom)", "mean squared error", ylim=(0, 0.4)
    )
    right.axhline(SIGMA**2, color=GREY, linewidth=1, linestyle=":")
    right.text(2, SIGMA**2 - 0.01, "σ²", va="top")
    right.plot(degrees, training, color=BLUE)
    right.plot(degrees, test, color=ORANGE)
    right.plot(degrees, loocv_errors, "o", color=GREEN)
    simulation.set_log_axis(right, [2, 5, 10, 20, 40])
    for df, model in figures.iter_frames([left, right], list(zip(degrees, models, strict=True))):
        left.plot(GRID, model.predict(GRID), color=BLUE)
        simulation.draw_cursor(right, df)
    return SliderFigure(
        [left, right],
        [
            DATA_ENTRY,
            TRUTH_ENTRY,
            LegendEntry("the fit and its training MSE", BLUE),
            LegendEntry("test MSE", ORANGE),
            LegendEntry("leave-one-out estimate", GREEN, "dot"),
        ],
        slider="Flexibility",
        readouts=[
            f"{df:g} degrees of freedom: training MSE {train_mse:.3f}, test MSE {test_mse:.3f}"
            for df, train_mse, test_mse in zip(degrees, training, test, strict=True)
        ],
        start=degrees.index(18),
        caption="The training error falls all the way, even below the noise variance $\\sigma^2$, which no "
        "prediction can beat on new data. The test error, for new responses at the same $x_i$, turns back "
        "up. Leave-one-out cross-validation, described below, finds the turn from the training data alone. "
        "It is only an estimate, so it too can stray below $\\sigma^2$.",
        alt="As flexibility grows, training error falls steadily towards zero, while test error and its "
        "leave-one-out estimate are U-shaped.",
    )


def plot_resamples():
    rng = np.random.default_rng(5)
    x = simulation.sample_inputs(20)
    y = 1 + x + SIGMA * rng.standard_normal(len(x))
    resamples = []

    def fit_slope(rows):
        resamples.append(rows)
        return LinearRegression().fit(x[rows, None], y[rows]).coef_[0]

    result = bootstrap(fit_slope, np.arange(len(x)), n_resamples=300, random_state=0)
    last_resamples = resamples[-20:]
    ends = np.array([[0.0], [1.0]])
    models = [LinearRegression().fit(x[rows, None], y[rows]) for rows in last_resamples]

    left = figures.create_panel("One resample", "x", "y", ylim=(0, 3))
    left.plot(x, y, "o", color=GREY)
    left.plot(ends, LinearRegression().fit(x[:, None], y).predict(ends), "--", color=INK, linewidth=1)
    right = figures.create_panel("The slopes of 300 resamples", "slope", "resamples", xlim=(0, 1.9))
    right.hist(result.replicates, bins=18, histtype="stepfilled", color=GREY, alpha=0.4, linewidth=0)
    for rows, model in figures.iter_frames([left, right], list(zip(last_resamples, models, strict=True))):
        counts = np.bincount(rows, minlength=len(x))
        for count in np.unique(counts[counts > 0]):
            left.plot(x[counts == count], y[counts == count], "o", color=BLUE, markersize=4.6 * count**0.5)
        left.plot(ends, model.predict(ends), color=BLUE)
        right.axvline(model.coef_[0], color=BLUE)
    return SliderFigure(
        [left, right],
        [
            LegendEntry("drawn (larger if repeated)", BLUE, "dot"),
            LegendEntry("left out", GREY, "dot"),
            LegendEntry("the resample's line", BLUE),
            LegendEntry("the sample's line", INK, "dashed"),
        ],
        slider="Resample",
        readouts=[
            f"Resample {number}: {len(set(rows))} of the 20 rows, slope {model.coef_[0]:.2f}"
            for number, (rows, model) in enumerate(zip(last_resamples, models, strict=True), 1)
        ],
        start=0,
        caption="Each resample repeats some rows and leaves out about a third. The standard deviation of the "
        f"refitted slopes, {result.standard_error:.2f}, is the bootstrap's standard error. The true standard "
        f"error, for new noise at these $x_i$, is {SIGMA / np.linalg.norm(x - x.mean()):.2f}: twenty rows "
        "are only a rough stand-in for a population.",
        alt="Twenty points, some drawn several times and some left out, with the line refitted to them, "
        "beside a histogram of the slopes of many resamples.",
    )
