import numpy as np

from derivations.publish import figures
from derivations.publish.figures import BLUE, GREY, ORANGE, LegendEntry, SliderFigure
from statlearn_ref import SmoothingSpline, mse

from . import simulation
from .simulation import DATA_ENTRY, GRID, SIGMA, TRUTH_ENTRY, f


def plot_flexibility():
    x = simulation.sample_inputs(40)
    y = simulation.sample_responses(x, seed=3)
    degrees = [2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 10, 12, 15, 18, 22, 26, 30, 35, 40]
    fits = [SmoothingSpline(df=df).fit(x, y).predict(GRID) for df in degrees]
    reducible = np.array([mse(f(GRID), fit) for fit in fits])

    left = simulation.create_curve_panel("One sample, one fit", x, y)
    right = figures.create_panel(
        "Its error on new data", "flexibility (degrees of freedom)", "mean squared error"
    )
    right.fill_between(degrees, 0, SIGMA**2, color=GREY, alpha=0.3, linewidth=0)
    right.fill_between(degrees, SIGMA**2, SIGMA**2 + reducible, color=ORANGE, alpha=0.3, linewidth=0)
    right.plot(degrees, SIGMA**2 + reducible, color=ORANGE)
    right.text(38, SIGMA**2 / 2, "irreducible", ha="right", va="center")
    right.text(38, SIGMA**2 * 1.12, "reducible", ha="right")
    simulation.set_log_axis(right, [2, 5, 10, 20, 40])
    right.set(xlim=(2, 40), ylim=(0, 0.5))
    for df, fit in figures.iter_frames([left, right], list(zip(degrees, fits, strict=True))):
        left.plot(GRID, fit, color=BLUE)
        simulation.draw_cursor(right, df)
    return SliderFigure(
        [left, right],
        [
            DATA_ENTRY,
            TRUTH_ENTRY,
            LegendEntry(r"the estimate $\hat f$", BLUE),
            LegendEntry("error on new data", ORANGE),
        ],
        slider="Flexibility",
        readouts=[
            f"{df:g} degrees of freedom: reducible error {error:.3f}, irreducible error {SIGMA**2:.3f}"
            for df, error in zip(degrees, reducible, strict=True)
        ],
        start=degrees.index(3),
        caption="Forty noisy points and a curve whose flexibility is counted in degrees of freedom, which "
        "the next chapter defines. With the slider at the far left the curve is a straight line, which "
        "underfits. At the far right it passes through every point, which overfits. No setting takes the "
        "error into the grey band.",
        alt="A fitted curve goes from a straight line to one through every point. Its error on new data "
        "falls, then rises, and stays above the variance of the noise.",
    )
