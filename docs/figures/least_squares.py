import numpy as np

from derivations.publish import figures
from derivations.publish.figures import BLUE, GREY, ORANGE, LegendEntry, SliderFigure
from statlearn_ref import LinearRegression, rss

from . import simulation
from .simulation import SIGMA


def plot_slope():
    x = simulation.sample_inputs(14, seed=1)
    y = 1 + x + SIGMA * np.random.default_rng(4).standard_normal(len(x))
    best_slope = LinearRegression().fit(x[:, None], y).coef_[0]
    slopes = best_slope + np.linspace(-2, 2, 21)

    def predict_line(b, points):
        return y.mean() + b * (points - x.mean())

    errors = [rss(y, predict_line(b, x)) for b in slopes]
    rss_min, ends = min(errors), np.array([0.0, 1.0])
    left = figures.create_panel("A line through the means", "x", "y", ylim=(-0.2, 3.2))
    left.plot(x, y, "o", color=GREY, markersize=5, zorder=3)
    right = figures.create_panel("Its residual sum of squares", "slope", "RSS", ylim=(0, 1.05 * max(errors)))
    right.plot(slopes, errors, color=ORANGE)
    right.axhline(rss_min, color=GREY, linewidth=1, linestyle=":")
    for b, error in figures.iter_frames([left, right], list(zip(slopes, errors, strict=True))):
        left.plot(
            np.repeat(x, 3), np.c_[y, predict_line(b, x), x * np.nan].ravel(), color=ORANGE, linewidth=1
        )
        left.plot(ends, predict_line(b, ends), color=BLUE)
        right.plot([b, b], [rss_min, error], "-o", color=BLUE, markersize=5)
    return SliderFigure(
        [left, right],
        [
            LegendEntry("data", GREY, "dot"),
            LegendEntry("the line, and its excess", BLUE),
            LegendEntry("residuals, and RSS", ORANGE),
        ],
        slider="Slope",
        readouts=[
            f"Slope {b:.2f}".replace("-", "−")
            + f": the least RSS, {rss_min:.2f}, and an excess of {error - rss_min:.2f} "
            f"make an RSS of {error:.2f}"
            for b, error in zip(slopes, errors, strict=True)
        ],
        start=4,
        caption="The RSS of any line is the least RSS plus an excess: the squared distance between its "
        "fitted values and those of the best line. As the line turns, the excess grows with the square of "
        "the change in slope, so the RSS follows a parabola.",
        alt="A line turns about the centre of the data. Its residual sum of squares follows a parabola, "
        "lowest at the least-squares slope.",
    )
