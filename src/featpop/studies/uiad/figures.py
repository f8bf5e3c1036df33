"""The study's figures."""

from collections.abc import Iterator

import seaborn as sns
from matplotlib.ticker import PercentFormatter

from featpop.report.figures import ACCENT, Drawing, panels
from featpop.report.results import Results
from featpop.studies.uiad.results import RATES


def figures(results: Results) -> Iterator[Drawing]:
    shown = {rate: RATES[rate] for rate in ("detection_rate", "false_alarm_rate")}
    figure, grid = panels(
        list(shown.values()), 0.3 + 0.16 * len(results.table("evaluation")), sharey=True
    )
    for rate, title in shown.items():
        axes = grid[title]
        sns.stripplot(
            results.table("runs"),
            x=rate,
            y="model",
            jitter=False,
            clip_on=False,
            color=ACCENT,
            alpha=0.6,
            size=3,
            ax=axes,
        )
        axes.set(xlabel=None, ylabel=None, xlim=(0, min(1, axes.get_xlim()[1])))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="y")
    yield Drawing(
        "rates", "UIAD and its baselines", "A dot for each run, on the test rows.", figure
    )
