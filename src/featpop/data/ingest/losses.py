"""Tell the user about rows that were dropped in large numbers, and incidents that match no row."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from featpop.errors import InputError
from featpop.io.names import label_key
from featpop.io.network.sensors import OTHER_EVENTS
from featpop.phrases import count

WARNING_SHARE = 0.05
"""A warning is given if a file or a label loses more than this share of its rows."""
MAX_WARNINGS = 6
"""At most this many files, and this many labels, get a warning of their own."""
MAX_DESCRIBED_INCIDENTS = 3
"""At most this many incidents are described in full. The others are named by their line."""

LOSS_PHRASES = {
    "background": "are neither normal nor attacks",
    "no label": "have no label (if they are normal, say so with data.normal_where)",
    "outside the filter": "lie outside data.where",
    "negative value": "have an impossible negative value",
    "not finite": "have a missing or infinite value",
}
"""The outcomes that count as a loss, each with the phrase that describes its rows.

Blank lines, comments and repeated headers were never rows, so they are no loss.
"""


class RecordCounts(Protocol):
    """The counts of one file's records, which both `Census` and `IngestedFile` provide."""

    @property
    def outcomes(self) -> Mapping[str, int]:
        """The number of records by outcome."""

    @property
    def labels(self) -> Mapping[str, Mapping[str, int]]:
        """The number of each label's rows by outcome."""


def loss_warnings(files: Mapping[str, RecordCounts]) -> list[str]:
    """Return a sentence for each file, and then for each label, that lost too many of its rows.

    A last sentence counts those of Suricata's events that are not flows, if there are any.
    """
    outcomes_by_file = {file: counts.outcomes for file, counts in files.items()}
    outcomes_by_label: dict[str, Counter[str]] = defaultdict(Counter)
    first_spellings: dict[str, str] = {}
    for counts in files.values():
        for label, outcomes in counts.labels.items():
            spelling = first_spellings.setdefault(label_key(label), label)
            outcomes_by_label[f"the label {spelling}"].update(outcomes)
    return [
        *_worst_losses(outcomes_by_file, "files"),
        *_worst_losses(outcomes_by_label, "labels"),
        *_other_events(outcomes_by_file),
    ]


def _other_events(outcomes_by_file: Mapping[str, Mapping[str, int]]) -> list[str]:
    """Return one sentence that counts the events other than flows, or none if there are none."""
    n_events = {
        file: outcomes[OTHER_EVENTS]
        for file, outcomes in outcomes_by_file.items()
        if outcomes.get(OTHER_EVENTS)
    }
    if not n_events:
        return []
    files = next(iter(n_events)) if len(n_events) == 1 else count(len(n_events), "file")
    return [describe_other_events(sum(n_events.values()), files)]


def describe_other_events(n_events: int, files: str) -> str:
    """Return the sentence which says that so many events of these files were not flows."""
    return f"Passed over {count(n_events, 'event')} other than flows in {files}."


def _worst_losses(outcomes_by_name: Mapping[str, Mapping[str, int]], plural: str) -> list[str]:
    """Describe the files or labels that lost the largest shares, and count any further ones."""
    losses = []
    for name, outcomes in outcomes_by_name.items():
        lost = {outcome: outcomes[outcome] for outcome in LOSS_PHRASES if outcomes.get(outcome)}
        n_lost = sum(lost.values())
        n_rows = n_lost + outcomes.get("kept", 0)
        share = n_lost / (n_rows or 1)
        if share > WARNING_SHARE:
            reasons = ", ".join(f"{n:,} {LOSS_PHRASES[outcome]}" for outcome, n in lost.items())
            sentence = f"Dropped {share:.0%} of the {n_rows:,} rows of {name}: {reasons}."
            losses.append((share, sentence))
    losses.sort(key=lambda loss: loss[0], reverse=True)
    sentences = [sentence for _, sentence in losses[:MAX_WARNINGS]]
    n_omitted = len(losses) - len(sentences)
    if n_omitted:
        sentences.append(f"{n_omitted} more {plural} lost over {WARNING_SHARE:.0%} of their rows.")
    return sentences


def refuse_empty_files(files: Mapping[str, RecordCounts]) -> None:
    """Raise an `InputError` for a file without a kept row, unless `data.where` dropped some."""
    for file, counts in files.items():
        if not counts.outcomes["kept"] and "outside the filter" not in counts.outcomes:
            reasons = ", ".join(f"{outcome}: {n:,}" for outcome, n in counts.outcomes.items() if n)
            raise InputError(
                f"{file}: every row was dropped ({reasons}). Check the config's section data"
                " against this file, or leave the file out."
            )


def check_incidents(match_reports: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return a list with one warning if some incidents match no row of any file, or else none.

    Raise an `InputError` if no incident matches a row. Each report is what `labelling.match_report`
    gives for one file, or is empty if incidents did not label that file.
    """
    reports = [report for report in match_reports if report]
    if not reports:
        return []
    missed_everywhere = {
        place: incident
        for place, incident in reports[0]["missed"].items()
        if all(place in report["missed"] for report in reports)
    }
    if not missed_everywhere:
        return []
    row_times = [time for report in reports for time in report["span"]]
    details = _describe_missed(missed_everywhere, row_times, is_utc=reports[0]["utc"])
    n_incidents = reports[0]["n_incidents"]
    if len(missed_everywhere) == n_incidents:
        raise InputError(
            f"No incident matches a row. {details} Check the incidents' time zones and addresses."
        )
    return [f"{len(missed_everywhere)} of {n_incidents} incidents match no row. {details}"]


def _describe_missed(missed: Mapping[str, Any], row_times: Sequence[float], is_utc: bool) -> str:
    """Say when the rows took place, and when the incidents did that match none of them.

    `missed` has each incident's [label, start, end] by its place, such as `incidents.csv, line 3`.
    """
    from featpop.io.times import as_text

    def period(start: float, end: float) -> str:
        return f"from {as_text(start, is_utc)} to {as_text(end, is_utc)}"

    descriptions: list[str] = []
    further_lines = []
    for place, (label, start, end) in missed.items():
        line = place.rpartition(" ")[2]
        if len(descriptions) < MAX_DESCRIBED_INCIDENTS:
            descriptions.append(f"line {line} ({label}, {period(start, end)})")
        else:
            further_lines.append(line)
    if further_lines:
        descriptions.append(f"and the lines {', '.join(further_lines)}")
    incidents_file = next(iter(missed)).rpartition(",")[0]
    about_rows = f"run {period(min(row_times), max(row_times))}" if row_times else "have no time"
    return f"The rows {about_rows}. Of {incidents_file}, none is in {'; '.join(descriptions)}."
