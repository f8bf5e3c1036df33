"""One look for all figures, and their saving."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import seaborn as sns
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from featpop.report.page import Picture
from featpop.report.writers import SYNTHETIC

ACCENT, WARM, GREY = "#0a4a80", "#f2b25c", "#858b96"
"""Dark, light and between, so that they stay apart when printed in grey."""
COLUMN, PAGE = 3.3, 6.85
"""Inches across one column of an IEEE or Springer paper, and across both."""
TALLEST = 8
MARKERS = "osD^vP*X<>hp"

_STYLE = {
    **sns.axes_style("whitegrid"),
    **sns.plotting_context("paper", font_scale=0.7),
    "grid.linewidth": 0.4,
    "axes.linewidth": 0.6,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "lines.linewidth": 1,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,  # TrueType: publishers refuse the default, Type 3
    "font.sans-serif": ["DejaVu Sans"],
    "text.parse_math": False,  # a name with two dollar signs is no formula
    "svg.fonttype": "none",  # the browser has fonts for every script
    "svg.hashsalt": "featpop",
}


@dataclass(frozen=True)
class Drawing:
    name: str
    title: str
    caption: str
    figure: Figure


def canvas(height: float, width: float = COLUMN) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def panels(
    titles: Sequence[str], height: float, columns: int = 2, sharey: bool = False
) -> tuple[Figure, dict[str, Axes]]:
    """A panel for each title, each `height` inches high: in one column, unless that is too tall."""
    columns = 1 if len(titles) == 3 and columns == 2 and height < 2 else columns
    is_tall = math.ceil(len(titles) / columns) * height > TALLEST
    rows = math.ceil(len(titles) / (columns * (1 + is_tall)))
    across, width = math.ceil(len(titles) / rows), PAGE if is_tall else COLUMN
    figure = canvas(height * rows + 0.3, width)
    grid = list(figure.subplots(rows, across, sharey=sharey, squeeze=False).flat)
    for axes in grid[len(titles) :]:
        axes.remove()
    for title, axes in zip(titles, grid, strict=False):
        lines = (textwrap.fill(line, int(15 * width / across)) for line in title.splitlines())
        axes.set_title("\n".join(lines))
    return figure, dict(zip(titles, grid, strict=False))


def series(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Seaborn's options that give each of these lines a colour and a marker of its own."""
    colours = cycle([ACCENT, WARM, GREY, "black", *sns.color_palette("colorblind")[2:]])
    names = list(dict.fromkeys(names))
    return {
        "palette": dict(zip(names, colours, strict=False)),
        "markers": dict(zip(names, cycle(MARKERS), strict=False)),
    }


def legend_above(figure: Figure) -> None:
    """One legend in place of each panel's."""
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
        if legend := axes.get_legend():
            legend.remove()
    across = max(1, int(17 * figure.get_figwidth() / (6 + max(map(len, entries), default=0))))
    figure.legend(
        entries.values(),
        list(entries),
        loc="outside upper center",
        ncols=across,
        frameon=False,
        columnspacing=1,
    )


def notice(name: str, reason: str) -> Drawing:
    """Return the drawing that takes the place of a figure for which there is nothing to show."""
    figure = canvas(0.8)
    figure.text(0.5, 0.6, textwrap.fill(reason, 60), ha="center", va="center")
    return Drawing(name, "Nothing to show", reason, figure)


def rendered(
    drawings: Iterable[Drawing], synthetic: bool
) -> tuple[dict[str, bytes], list[Picture]]:
    """Return each drawing as a PDF by its name, and as a picture for the page.

    Pass a generator, so that the figures are drawn in featpop's style.
    """
    files, pictures = {}, []
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for drawing in drawings:
            if synthetic:
                drawing.figure.supxlabel(SYNTHETIC, color=GREY, size="small")
            drawing.figure.savefig(
                pdf := io.BytesIO(), format="pdf", metadata={"CreationDate": None}
            )
            files[drawing.name] = pdf.getvalue()
            drawing.figure.set_layout_engine("none")  # laid out once is enough
            drawing.figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
            pictures.append(Picture(drawing.name, drawing.title, drawing.caption, svg.getvalue()))
    return files, pictures
