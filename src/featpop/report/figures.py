"""Give all figures one style and size, and render them as PDF and for the report's page."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any, NamedTuple

import seaborn as sns
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from featpop.report.content import Picture
from featpop.report.titles import proper_name
from featpop.report.writers import SYNTHETIC

# These colours are dark, light and in between, so that they stay distinct when printed in grey.
ACCENT = "#0a4a80"
WARM = "#f2b25c"
GREY = "#858b96"

COLUMN = 3.3
"""The width of one column of an IEEE or Springer paper, in inches."""
PAGE = 6.85
"""The width across both columns of such a paper, in inches."""
MAX_HEIGHT = 8
"""The height, in inches, above which a grid of panels spreads across both columns of the paper."""


class Look(NamedTuple):
    """The colour and the marker of one series, in Matplotlib's codes."""

    colour: str
    marker: str


LOOKS = {
    "shortlist": Look(ACCENT, "o"),
    "paper": Look(WARM, "s"),
    "calibrated": Look("#029e73", "D"),
    "all features": Look(GREY, "^"),
    "random": Look("#000000", "X"),
    # These are the baselines.
    "anova_f": Look("#56b4e9", "v"),
    "mutual_info": Look("#cc78bc", "P"),
    "lasso": Look("#8c564b", "<"),
    "rfe": Look("#d55e00", ">"),
    "mrmr": Look("#6a3d9a", "h"),
    "shap": Look("#b5b82a", "p"),
    "boruta": Look("#a50f15", "*"),
    "forward": Look("#17becf", "d"),
    # These are the kinds of split, from the easiest test to the harder ones.
    "random rows": Look("#9ecae1", "o"),
    "unseen groups": Look("#7b3294", "s"),
    "later traffic": Look("#1b7837", "D"),
    # These are a selection and its control.
    "real labels": Look("#37474f", "o"),
    "shuffled labels": Look("#f4a6b7", "X"),
}
"""The look of each series that recurs, which is the same in every figure of every study."""
_SYNONYMS = {
    "all": "all features",
    "paper vote": "paper",
    "calibrated vote": "calibrated",
    "random features": "random",
    "unseen hosts": "unseen groups",
    **{proper_name(name).casefold(): name for name in LOOKS},
}
_MARKERS = "osD^vP*X<>hp"
_OTHER_COLOURS = ("#00696b", "#e7298a", "#66a61e", "#7570b3", "#a6761d", "#fb8072", "#3f6fe0")

# These estimates decide where titles wrap, and how many entries of a legend stand in a row.
_TITLE_CHARACTERS_PER_INCH = 15
_LEGEND_CHARACTERS_PER_INCH = 17
_LEGEND_HANDLE_CHARACTERS = 6
_LEGEND_ROW_INCHES = 0.13

_STYLE = {
    **sns.axes_style("whitegrid"),
    **sns.plotting_context("paper", font_scale=0.7),
    "grid.linewidth": 0.4,
    "axes.linewidth": 0.6,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "lines.linewidth": 1,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,  # This embeds TrueType fonts. Publishers refuse the default, Type 3.
    "font.sans-serif": ["DejaVu Sans"],
    "text.parse_math": False,  # A name with two dollar signs is not a formula.
    "svg.fonttype": "none",  # Text stays text, because the browser has fonts for every script.
    "svg.hashsalt": "featpop",  # A fixed salt gives the same file in every run.
}


@dataclass(frozen=True)
class Drawing:
    """A Matplotlib figure that is yet to be rendered, with its title and caption."""

    name: str
    """The stem of the figure's file."""
    title: str
    caption: str
    figure: Figure


def canvas(height: float, width: float = COLUMN) -> Figure:
    """Return an empty figure of this size in inches, which lays out its content by itself."""
    return Figure(figsize=(width, height), layout="constrained")


def panels(
    titles: Sequence[str], height: float, columns: int = 2, sharey: bool = False
) -> tuple[Figure, dict[str, Axes]]:
    """Return a figure with a grid of panels, and the axes of each panel by its title.

    Each panel is `height` inches high, and up to `columns` panels stand side by side. The figure is
    as wide as one column of a paper. If that would make it too tall, it spans the page and has up
    to twice as many panels in a row.
    """
    n_panels = len(titles)
    if n_panels == 3 and columns == 2 and height < 2:
        columns = 1  # Three low panels are stacked, because a grid of four would have a gap.
    width = COLUMN
    if math.ceil(n_panels / columns) * height > MAX_HEIGHT:
        width = PAGE
        columns *= 2
    n_rows = math.ceil(n_panels / columns)
    n_columns = math.ceil(n_panels / n_rows)

    figure = canvas(height * n_rows + 0.3, width)
    grid = list(figure.subplots(n_rows, n_columns, sharey=sharey, squeeze=False).flat)
    for unused_axes in grid[n_panels:]:
        unused_axes.remove()
    title_width = int(_TITLE_CHARACTERS_PER_INCH * width / n_columns)
    for title, axes in zip(titles, grid, strict=False):
        axes.set_title("\n".join(textwrap.fill(line, title_width) for line in title.splitlines()))
    return figure, dict(zip(titles, grid, strict=False))


def series(labels: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Return seaborn's options `palette` and `markers`, which give each label its own look.

    A label that names a series of `LOOKS` gets that look, whichever other labels there are. Capital
    letters, a leading "the" or "detector on", and a remark in brackets are ignored. Further labels
    of the same series get its colour with other markers. Any other label gets a colour that `LOOKS`
    does not use.

    >>> series(["All features", "The shortlist"])["markers"]
    {'All features': '^', 'The shortlist': 'o'}
    """
    other_looks = map(Look, cycle(_OTHER_COLOURS), cycle(_MARKERS))
    looks: dict[str, Look] = {}
    for label in dict.fromkeys(labels):
        look = LOOKS.get(_series_name(label)) or next(other_looks)
        variants = (look._replace(marker=marker) for marker in look.marker + _MARKERS)
        looks[label] = next(
            (variant for variant in variants if variant not in looks.values()), look
        )
    return {
        "palette": {label: look.colour for label, look in looks.items()},
        "markers": {label: look.marker for label, look in looks.items()},
    }


def _series_name(label: str) -> str:
    """Return the key that `LOOKS` would have for the series with this label in a legend."""
    name = label.casefold().removeprefix("detector on ").removeprefix("the ").partition(" (")[0]
    return _SYNONYMS.get(name, name)


def legend_above(figure: Figure) -> None:
    """Replace the legends of all panels by a single legend above the figure."""
    handle_by_label: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        handle_by_label |= dict(zip(labels, handles, strict=True))
        if legend := axes.get_legend():
            legend.remove()
    entry_width = _LEGEND_HANDLE_CHARACTERS + max(map(len, handle_by_label), default=0)
    line_width = _LEGEND_CHARACTERS_PER_INCH * figure.get_figwidth()
    n_columns = max(1, int(line_width / entry_width))
    # The figure has room for one row of the legend. Further rows must not squeeze the panels.
    n_further_rows = max(0, math.ceil(len(handle_by_label) / n_columns) - 1)
    figure.set_figheight(figure.get_figheight() + _LEGEND_ROW_INCHES * n_further_rows)
    figure.legend(
        handle_by_label.values(),
        list(handle_by_label),
        loc="outside upper center",
        ncols=n_columns,
        frameon=False,
        columnspacing=1,
    )


def placeholder(name: str, reason: str) -> Drawing:
    """Return the drawing that takes the place of a figure for which there is nothing to show."""
    figure = canvas(0.8)
    figure.text(0.5, 0.6, textwrap.fill(reason, 60), ha="center", va="center")
    return Drawing(name, "Nothing to show", reason, figure)


def render(drawings: Iterable[Drawing], synthetic: bool) -> tuple[dict[str, bytes], list[Picture]]:
    """Return each drawing as a PDF by its name, and as a picture for the page.

    Pass a generator, because featpop's style applies only to figures that are drawn while this
    function runs. If `synthetic` is true, each figure gets a line that says so.
    """
    pdfs = {}
    pictures = []
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for drawing in drawings:
            figure = drawing.figure
            if synthetic:
                figure.supxlabel(SYNTHETIC, color=GREY, size="small")
            pdfs[drawing.name] = _file_content(figure, "pdf", date_key="CreationDate")
            figure.set_layout_engine("none")  # The SVG reuses the layout of the PDF.
            svg = _file_content(figure, "svg", date_key="Date")
            pictures.append(Picture(drawing.name, drawing.title, drawing.caption, svg))
    return pdfs, pictures


def _file_content(figure: Figure, file_format: str, date_key: str) -> bytes:
    """Return a figure as a file with no date in its metadata, so that reruns give equal files."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=file_format, metadata={date_key: None})
    return buffer.getvalue()
