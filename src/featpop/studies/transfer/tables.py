"""The tables of the study's section of the report."""

from featpop.phrases import count
from featpop.report.table import Table, percent
from featpop.studies.transfer.results import MODEL_TITLES, TransferResults, setting_title


def summary_table(results: TransferResults) -> Table:
    """Return the main table: the recall and false alarms of each model in each setting."""
    by_network = results.mean_rates("network")
    by_repeat = results.mean_rates("repeat")
    rows = []
    for (setting, n_labels, model), mean in results.mean_rates().iterrows():
        network_recalls = by_network["recall"].loc[setting, n_labels, model]
        network_false_alarms = by_network["false_alarms"].loc[setting, n_labels, model]
        repeat_recalls = by_repeat["recall"].loc[setting, n_labels, model]
        rows.append(
            [
                setting_title(setting, n_labels),
                MODEL_TITLES[model],
                *map(percent, network_recalls.reindex(results.networks)),
                percent(mean["recall"]),
                percent(repeat_recalls.min()),
                percent(repeat_recalls.max()),
                percent(mean["recall_new"]) if n_labels else None,
                percent(mean["false_alarms"], 1),
                percent(network_false_alarms.max(), 1),
            ]
        )
    header = [
        "From the new network",
        "Model",
        *results.networks,
        "Mean",
        "Lowest repeat",
        "Highest repeat",
        "Rows that equal no labelled one",
        "False alarms",
        "In the worst network",
    ]
    note = (
        f"Recall, averaged over the attacks with {results.settings.fewest_rows} rows, then over"
        f" networks and {count(results.settings.repeats, 'repeat')}. Each threshold was set for"
        f" {100 * results.settings.false_alarms:.3g}% false alarms; the table gives those seen."
        " Labels are rows of each local attack. A row that names no model is the adapted detector."
    )
    return Table("transfer", "Each network left out in turn", header, rows, note, keys=2)


def features_table(results: TransferResults) -> Table:
    """Return the table of how popular each feature is in each network."""
    shares = results.table("features").pivot_table("share", "feature", "network")[results.networks]
    descriptions = results.table("columns").groupby("feature").first()
    shortlist = set(results.table("shortlist")["feature"])
    rows = []
    for feature, distance in results.features["distance"].items():
        meaning = descriptions["meaning"][feature]
        if descriptions["trait"][feature]:
            meaning += " (a trait of the machine)"
        rows.append(
            [
                feature,
                *map(percent, shares.loc[feature]),
                f"{distance:.2f}",
                "yes" if feature in shortlist else "",
                meaning,
            ]
        )
    note = (
        "The share of each network's attacks for which the feature beats chance and most rankers"
        f" put it in their top {results.settings.ranker_list_length(len(shares))}."
        " The distance is Kolmogorov and Smirnov's"
        " between the two networks whose normal rows differ most: at 1, the feature alone tells"
        " them apart."
    )
    header = ["Feature", *results.networks, "Distance", "Shortlist", "Meaning"]
    return Table("features", "Features by network", header, rows, note)


def attacks_table(results: TransferResults, list_name: str) -> Table:
    """Return the table of the detector's recall by attack, on `all` features or the `shortlist`."""
    recall = results.mean_rates("network", "attack")["recall"].xs(list_name, level="model")
    recall = recall.unstack(["setting", "labels"]).sort_index(axis=1)
    sizes = results.table("attacks").set_index(["network", "attack"])["rows"]
    rows = [
        [network, attack, sizes[network, attack], *map(percent, recalls)]
        for (network, attack), recalls in recall.iterrows()
    ]
    setting_titles = [setting_title(setting, n_labels) for setting, n_labels in recall.columns]
    header = ["Network", "Attack", "Rows", *setting_titles]
    title = f"Recall by attack: {MODEL_TITLES[list_name].lower()}"
    return Table(f"attacks_{list_name}", title, header, rows, keys=2)
