"""The figure of the UIAD study."""

from collections.abc import Iterator

import seaborn as sns
from matplotlib.ticker import PercentFormatter

from featpop.report.figures import ACCENT, Drawing, panels
from featpop.report.results import Results
from featpop.studies.uiad.results import OVERALL_RATES
from featpop.studies.uiad.tables import MODELS_NOTE


def figures(results: Results) -> Iterator[Drawing]:
    """Yield a figure of each model's detection rate and false-alarm rate, with a dot per run."""
    titles = {rate: OVERALL_RATES[rate] for rate in ("detection_rate", "false_alarm_rate")}
    n_models = len(results.table("evaluation"))
    figure, axes_by_title = panels(list(titles.values()), height=0.3 + 0.16 * n_models, sharey=True)
    for rate, title in titles.items():
        axes = axes_by_title[title]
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
        axes.xaxis.set_major_formatter(PercentFormatter(xmax=1))
        axes.grid(axis="y")
    caption = f"Each dot is the result of one run on the test rows. {MODELS_NOTE}"
    yield Drawing("rates", "Recall and false alarms of each model", caption, figure)
