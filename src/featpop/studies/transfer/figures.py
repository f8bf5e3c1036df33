"""The figure of the study's section of the report."""

from collections.abc import Iterator

import seaborn as sns
from matplotlib.ticker import PercentFormatter

from featpop.report.figures import Drawing, legend_above, panels, series
from featpop.studies.transfer.results import MODEL_TITLES, TransferResults


def draw_figures(results: TransferResults) -> Iterator[Drawing]:
    """Yield the figure of recall against the number of labelled rows, with a panel per network."""
    rates = results.mean_rates("network", "repeat").reset_index()
    rates = rates[rates["model"].isin(["all", "shortlist"]) & (rates["setting"] != "frozen")]
    rates["model"] = [MODEL_TITLES[model] for model in rates["model"]]
    style = series(rates["model"])
    figure, axes_by_network = panels(results.networks, 1.6, columns=3, sharey=True)
    for network, axes in axes_by_network.items():
        sns.pointplot(
            rates[rates["network"] == network],
            x="labels",
            y="recall",
            hue="model",
            hue_order=list(style["palette"]),
            palette=style["palette"],
            markers=list(style["markers"].values()),
            errorbar=("pi", 100),
            ax=axes,
        )
        axes.set(xlabel="Labelled rows\nper attack", ylabel="Recall", ylim=(0, 1.03))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    legend_above(figure)
    caption = (
        "Each panel shows one network as the new network. The detector gets its normal rows, and up"
        " to this many labelled rows of each of its attacks. Each point is the mean recall over the"
        " attacks, and its bar runs from the lowest to the highest repeat."
    )
    yield Drawing("labels", "Recall by the number of labelled attack rows", caption, figure)
