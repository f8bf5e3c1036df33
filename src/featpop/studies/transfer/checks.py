"""The scorecard of the study across networks. docs/transfer.md defines each check's criterion."""

from featpop.phrases import count, names
from featpop.report.content import Check, Status
from featpop.studies.transfer.results import TransferResults

FALSE_ALARM_TOLERANCE = 1.5
"""A threshold fails if it gives over this multiple of the false alarms that it was set for."""
LOW_RECALL = 0.2
"""An attack counts as missed if its recall without labels is below this."""
MAX_LOSS_TO_HIDDEN_ATTACKS = 0.1
"""The most recall that attacks among the normal rows may cost."""


def checks(results: TransferResults) -> list[Check]:
    """Return the conditions under which the results on a new network can be trusted."""
    return [
        _threshold_holds(results),
        _no_attack_missed(results),
        _tolerates_hidden_attacks(results),
        _tested_on_other_hosts(results),
        _all_attacks_tested(results),
    ]


def _threshold_holds(results: TransferResults) -> Check:
    """Check that the adapted detector has about the intended false alarms on every network."""
    name = "False alarms stay near the target"
    target = results.settings.false_alarms
    rates = results.mean_rates("network")["false_alarms"].xs("all", level="model")
    highest = rates.drop("frozen", level="setting").groupby("network", observed=True).max()
    too_high = highest[highest > FALSE_ALARM_TOLERANCE * target]
    detail = (
        f"The threshold was set for {100 * target:.3g}% false alarms, and the adapted detector has"
        f" up to {highest.max():.1%}"
    )
    if too_high.empty:
        return Check(name, Status.PASSED, f"{detail}.", see="transfer")
    detail += f". The rate is too high on {names(too_high.index)}."
    advice = "Adapt the detector on more normal rows, such as those of whole days."
    return Check(name, Status.FAILED, detail, advice, "transfer")


def _no_attack_missed(results: TransferResults) -> Check:
    """Check that normal rows alone are enough to detect some of every attack."""
    name = "Detects some of every attack without labels"
    recall = results.mean_rates("network", "attack")["recall"].loc["local_normal", 0, "all"]
    missed = [f"{attack} ({network})" for network, attack in recall.index[recall < LOW_RECALL]]
    if not missed:
        detail = f"Given only normal rows, it detects at least {recall.min():.0%} of each attack."
        return Check(name, Status.PASSED, detail, see="attacks_all")
    detail = f"Given only normal rows, it detects under {LOW_RECALL:.0%} of {names(missed, 8)}."
    advice = "Label a few rows of such attacks, and pass them to featpop adapt with --attacks."
    return Check(name, Status.FAILED, detail, advice, "attacks_all")


def _tolerates_hidden_attacks(results: TransferResults) -> Check:
    """Check that a few attack rows among the supposedly normal rows cost little recall."""
    name = "Tolerates attacks among the normal rows"
    clean = results.headline_rates("local_normal")["recall"]
    hidden = results.headline_rates("local_normal", "hidden_attacks")["recall"]
    detail = (
        "If 1% of the rows given as normal are really attacks, recall without labels is"
        f" {hidden:.0%} instead of {clean:.0%}."
    )
    if clean - hidden <= MAX_LOSS_TO_HIDDEN_ATTACKS:
        return Check(name, Status.PASSED, detail, see="transfer")
    advice = "Inspect the suspicious rows that featpop adapt prints."
    return Check(name, Status.FAILED, detail, advice, "transfer")


def _tested_on_other_hosts(results: TransferResults) -> Check:
    """Check that each attack's labelled rows and test rows come from different groups."""
    name = "Labelled rows and test rows come from different hosts"
    splits = results.table("evaluation").drop_duplicates(["network", "attack", "split"])
    sharing_groups = splits[splits["split"].isin(["rows", "time"])]
    if sharing_groups.empty:
        detail = "Every attack was tested on groups of hosts that gave none of its labelled rows."
        return Check(name, Status.PASSED, detail)
    n_attacks = len(splits.groupby(["network", "attack"]))
    n_affected = len(sharing_groups.groupby(["network", "attack"]))
    recall_new = results.headline_rates("few_labels")["recall_new"]
    detail = (
        f"For {n_affected} of {count(n_attacks, 'attack')}, both may come from the same hosts, so"
        " the recall with labels may be too high. Without the test rows that equal a labelled row,"
        f" it is {recall_new:.0%}."
    )
    return Check(name, Status.FAILED, detail, see="transfer")


def _all_attacks_tested(results: TransferResults) -> Check:
    """Check that no attack had too few rows to be tested."""
    name = "Every attack was tested"
    fewest_rows = results.settings.fewest_rows
    attacks = results.table("attacks")
    too_small = attacks[attacks["rows"] < fewest_rows]
    if too_small.empty:
        return Check(name, Status.PASSED, f"Every attack has at least {fewest_rows} rows.")
    left_out = [f"{row.attack} ({row.network})" for row in too_small.itertuples()]
    detail = f"Attacks with fewer than {fewest_rows} rows were left out: {names(left_out)}."
    return Check(name, Status.FAILED, detail)
