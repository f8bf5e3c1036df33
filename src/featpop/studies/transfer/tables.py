"""The study's tables and its figure."""

from collections.abc import Iterator

import seaborn as sns
from matplotlib.ticker import PercentFormatter

from featpop.phrases import count
from featpop.report.figures import ACCENT, GREY, Drawing, legend_above, panels
from featpop.report.table import Table, percent
from featpop.studies.transfer.results import METHODS, TransferResults, given


def summary_table(results: TransferResults) -> Table:
    by_network, by_repeat = results.means("network"), results.means("repeat")
    rows = [
        [
            given(setting, labels),
            METHODS[method],
            *map(
                percent, by_network["recall"].loc[setting, labels, method].reindex(results.networks)
            ),
            percent(mean["recall"]),
            *map(percent, by_repeat["recall"].loc[setting, labels, method].agg(["min", "max"])),
            percent(mean["recall_new"]) if labels else None,
            percent(mean["false_alarms"], 1),
            percent(by_network["false_alarms"].loc[setting, labels, method].max(), 1),
        ]
        for (setting, labels, method), mean in results.means().iterrows()
    ]
    header = ["From the new network", "Model", *results.networks, "Mean"]
    header += ["Lowest repeat", "Highest repeat", "Rows that equal no labelled one"]
    header += ["False alarms", "In the worst network"]
    note = (
        f"Recall, averaged over the attacks with {results.settings.fewest_rows} rows, then over"
        f" networks and {count(results.settings.repeats, 'repeat')}. Each threshold was set for"
        f" {100 * results.settings.false_alarms:.3g}% false alarms; the table gives those seen."
        " Labels are rows of each local attack. A row that names no model is the adapted detector."
    )
    return Table("transfer", "Each network left out in turn", header, rows, note, keys=2)


def features_table(results: TransferResults) -> Table:
    share = results.table("features").pivot_table("share", "feature", "network")[results.networks]
    about = results.table("columns").groupby("feature").first()
    listed = set(results.table("shortlist")["feature"])
    rows = [
        [
            name,
            *map(percent, share.loc[name]),
            f"{row['distance']:.2f}",
            "yes" * (name in listed),
            about["meaning"][name] + " (a trait of the machine)" * bool(about["trait"][name]),
        ]
        for name, row in results.features.iterrows()
    ]
    note = (
        "The share of each network's attacks for which the feature beats chance and most rankers"
        f" put it in their top {results.settings.listed(len(share))}."
        " The distance is Kolmogorov and Smirnov's"
        " between the two networks whose normal rows differ most: at 1, the feature alone tells"
        " them apart."
    )
    header = ["Feature", *results.networks, "Distance", "Shortlist", "Meaning"]
    return Table("features", "Features by network", header, rows, note)


def attacks_table(results: TransferResults, features: str) -> Table:
    recall = results.means("network", "attack")["recall"].xs(features, level="method")
    recall = recall.unstack(["setting", "labels"]).sort_index(axis=1)
    sizes = results.table("attacks").set_index(["network", "attack"])["rows"]
    rows = [[*key, sizes[key], *map(percent, own)] for key, own in recall.iterrows()]
    header = ["Network", "Attack", "Rows", *(given(*key) for key in recall.columns)]
    title = f"Recall by attack: {METHODS[features].lower()}"
    return Table(f"attacks_{features}", title, header, rows, keys=2)


def drawings(results: TransferResults) -> Iterator[Drawing]:
    rows = results.means("network", "repeat").reset_index()
    rows = rows[rows["method"].isin(["all", "shortlist"]) & (rows["setting"] != "frozen")]
    rows["model"] = [METHODS[method] for method in rows["method"]]
    figure, grid = panels(results.networks, 1.6, columns=3, sharey=True)
    for network, axes in grid.items():
        own, colours = (
            rows[rows["network"] == network],
            {METHODS["all"]: ACCENT, METHODS["shortlist"]: GREY},
        )
        sns.pointplot(
            own,
            x="labels",
            y="recall",
            hue="model",
            palette=colours,
            markers=["o", "s"],
            errorbar=("pi", 100),
            ax=axes,
        )
        axes.set(xlabel="Labelled rows", ylabel="Recall", ylim=(0, 1.03))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    legend_above(figure)
    caption = "Labelled rows of each attack, beside local normal rows. The bars span the repeats."
    yield Drawing("labels", "What local labels buy", caption, figure)
