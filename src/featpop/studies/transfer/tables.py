"""The tables of the study's section of the report."""

from featpop.phrases import count, span
from featpop.report.table import Table, percent
from featpop.studies.transfer.results import MODEL_TITLES, TransferResults, setting_title


def overview_table(results: TransferResults) -> Table:
    """Return the detector's recall and false alarms on all features, in each setting."""
    by_network = results.mean_rates("network")["recall"]
    rows = [
        [
            setting_title(setting, n_labels),
            percent(mean["recall"]),
            span(by_network.loc[setting, n_labels, "all"], ".0%"),
            percent(mean["false_alarms"], 1),
        ]
        for (setting, n_labels), mean in results.mean_rates().xs("all", level="model").iterrows()
    ]
    header = ["Given from the new network", "Mean recall", "Range over networks", "False alarms"]
    note = (
        "The detector uses all shared features, and always knows the attacks of the other networks."
        f" Its threshold was set for {100 * results.settings.false_alarms:.3g}% false alarms."
    )
    return Table("overview", "How the detector does on a new network", header, rows, note)


def summary_table(results: TransferResults) -> Table:
    """Return the recall and false alarms of each model in each setting."""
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
        "Given from the new network",
        "Model",
        *(f"Recall on {network}" for network in results.networks),
        "Mean recall",
        "Recall in the worst repeat",
        "Recall in the best repeat",
        "Recall without copies",
        "Mean false alarms",
        "False alarms in the worst network",
    ]
    note = (
        "Recall is averaged over the attacks that have at least"
        f" {results.settings.fewest_rows} rows, and then over the networks and"
        f" {count(results.settings.repeats, 'repeat')}. A copy is a test row that equals one of the"
        " labelled rows. Made-up rows are random combinations of the new network's own values."
        " Each threshold was set for"
        f" {100 * results.settings.false_alarms:.3g}% false alarms, and the table gives the rate"
        " that was measured on the test rows."
    )
    title = "The detector and the models that it is compared with, on each new network"
    return Table("transfer", title, header, rows, note, keys=2)


def features_table(results: TransferResults) -> Table:
    """Return the table of how popular each feature is in each network."""
    shares = results.table("features").pivot_table("share", "feature", "network")[results.networks]
    descriptions = results.table("columns").groupby("feature").first()
    shortlist = set(results.table("shortlist")["feature"])
    rows = []
    for feature, distance in results.features["distance"].items():
        meaning = descriptions["meaning"][feature]
        if descriptions["trait"][feature]:
            meaning += " (a machine trait)"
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
        "Under each network is the share of its attacks for which the feature was chosen. A feature"
        " is chosen if it does better than with shuffled labels, and most rankers put it in their"
        f" top {results.settings.ranker_list_length(len(shares))}. The distance is the largest"
        " Kolmogorov-Smirnov distance between the normal rows of two networks. At 0 their values"
        " are distributed alike, and at 1 this feature alone tells the two networks apart."
    )
    header = ["Feature", *results.networks, "Distance between networks", "On the shortlist"]
    title = "How often each feature was chosen in each network"
    return Table("features", title, [*header, "Meaning"], rows, note)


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
    title = f"Recall for each attack: {MODEL_TITLES[list_name].lower()}"
    note = (
        "The headings above the percentages say what the detector was given from the attack's own"
        " network. Each recall is a mean over the repeats."
    )
    return Table(f"attacks_{list_name}", title, header, rows, note, keys=2)
