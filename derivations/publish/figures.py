"""Figures with a slider: one SVG a panel, holding a group of shapes for each position of the slider.

The figures are defined in `docs/figures/`. JavaScript shows one group at a time, so the browser
needs no second copy of any estimator.
"""

import base64
import importlib
import importlib.util
import io
import json
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from derivations.publish.markup import PageError, render_text, tag

matplotlib.use("agg")  # A page that calls pyplot must not open a window.

# Each colour is written into the SVG as a CSS variable, which the stylesheet sets for light and for dark.
INK, GREY, BLUE, ORANGE, GREEN = "#000001", "#000002", "#000003", "#000004", "#000005"
COLOUR_NAMES = {INK: "ink", GREY: "grey", BLUE: "blue", ORANGE: "orange", GREEN: "green"}

STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "path.simplify_threshold": 0.15,
    "font.size": 10,
    "lines.linewidth": 1.8,
    "lines.markersize": 3.6,
    "lines.markeredgewidth": 0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # A fixed position saves measuring every tick label.
    "axes.formatter.useoffset": False,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
    **dict.fromkeys(["axes.edgecolor", "xtick.color", "ytick.color"], GREY),
}
PACKAGE = "book_figures"


def create_panel(title: str, x: str, y: str, *, width: float = 3.7, **settings: Any) -> Axes:
    """Return empty axes with `title` and the axis labels `x` and `y`. `settings` are passed to `Axes.set`."""
    figure = Figure(figsize=(width, 2.9))
    axes = figure.add_axes((0.62 / width, 0.16, 1 - 0.72 / width, 0.74))
    axes.set(xlabel=x, ylabel=y, **settings)
    axes.set_title(title, loc="left")
    axes.locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10])
    return axes


def iter_frames(panels: Sequence[Axes], values: Sequence[Any]) -> Iterator[Any]:
    """Yield each of `values`. Artists added to `panels` in an iteration show only at that slider position."""
    for position, value in enumerate(values):
        existing_artists = {artist for axes in panels for artist in axes.get_children()}
        yield value
        for axes in panels:
            for artist in set(axes.get_children()) - existing_artists:
                artist.set_gid(f"frame-{position}")


@dataclass(frozen=True)
class LegendEntry:
    """An entry of the legend. `mark` is "line", "dashed" or "dot"."""

    label: str
    colour: str
    mark: str = "line"


@dataclass(frozen=True)
class SliderFigure:
    """Panels controlled by one slider.

    Attributes:
        slider: The slider's label.
        readouts: The plain text shown at each slider position.
        start: The initial slider position.
        caption: The caption, which may contain math.
        alt: The alternative text.
    """

    panels: Sequence[Axes]
    legend: Sequence[LegendEntry]
    slider: str
    readouts: Sequence[str]
    start: int
    caption: str
    alt: str


def render_figure(docs_directory: Path, name: str) -> str:
    """Return the HTML of the figure `name`: `knn.fit` is built by `plot_fit` of `docs/figures/knn.py`."""
    module, _, function = name.partition(".")
    with matplotlib.rc_context(STYLE):
        figure: SliderFigure = getattr(_import_figure_module(docs_directory, module), f"plot_{function}")()
        svgs = [_render_svg(axes, f"{name}{index}", figure.start) for index, axes in enumerate(figure.panels)]
    legend_items = [
        tag.li(render_text(key.label), class_=key.mark, style=f"--key:var(--{COLOUR_NAMES[key.colour]})")
        for key in figure.legend
    ]
    readout = escape(figure.readouts[figure.start])
    slider = (
        f'<input type="range" min="0" max="{len(figure.readouts) - 1}" value="{figure.start}"'
        f' aria-valuetext="{readout}" autocomplete="off">'
    )
    return tag.figure(
        tag.div(*svgs, class_="panels", role="img", aria_label=figure.alt),
        tag.ul(*legend_items, class_="legend", data_search_exclude=""),
        tag.label(tag.span(render_text(figure.slider)), slider, data_search_exclude=""),
        tag.output(readout, data_search_exclude=""),
        tag.figcaption(render_text(figure.caption, searchable=True)),
        id="figure-" + re.sub("[._]", "-", name),
        class_="slider",
        data_readouts=json.dumps(list(figure.readouts), ensure_ascii=False),
    )


def render_current_plot(alt: str) -> str:
    """Return pyplot's current figure as an image with the alternative text `alt`, and close all figures."""
    if not plt.get_fignums():
        raise PageError("@plot must follow a Python block that draws with pyplot")
    buffer = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": alt}):
        plt.savefig(buffer, format="svg", metadata={"Date": None})
    plt.close("all")
    source = "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()
    return tag.p(tag.img(src=source, alt=alt).removesuffix("</img>"))


def _import_figure_module(docs_directory: Path, name: str) -> Any:
    if PACKAGE not in sys.modules:
        spec = importlib.util.spec_from_file_location(PACKAGE, docs_directory / "figures" / "__init__.py")
        assert spec is not None
        sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    return importlib.import_module(f"{PACKAGE}.{name}")


def _render_svg(axes: Axes, salt: str, start: int) -> str:
    """Return `axes` as minified SVG with the page's colours and font, showing only the frame `start`."""
    assert isinstance(axes.figure, Figure)
    buffer = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": salt}):
        axes.figure.savefig(buffer, format="svg", transparent=True)
    svg = buffer.getvalue()

    def tag_frame(match: re.Match[str]) -> str:
        return f'<g data-frame="{match[1]}"' + ("" if int(match[1]) == start else ' display="none"')

    svg = re.sub(
        r'.*?<svg .*?(viewBox="[^"]*").*?</defs>',
        r'<svg \1 data-search-exclude="">',
        svg,
        count=1,
        flags=re.S,
    )
    svg = re.sub(r'<g id="frame-(\d+)"', tag_frame, svg)
    svg = re.sub(r'<g id="[^"]*"', "<g", svg)
    svg = re.sub(r' transform="rotate\(-0 [^"]*"', "", svg)
    svg = re.sub(r"font-family: [^;\"]*;?", "", svg)
    svg = re.sub(r' (?:d|x|y)="[^"]*"', lambda match: re.sub(r"(\.\d)\d+", r"\1", match[0]), svg)
    svg = re.sub(r">\s+<", "><", re.sub(r"\s+", " ", svg))
    for colour, colour_name in COLOUR_NAMES.items():
        svg = svg.replace(colour, f"var(--{colour_name})")
    return svg.strip()
