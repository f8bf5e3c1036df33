"""What the user must hear of: rows dropped in large numbers, and incidents without any."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

from featpop.errors import InputError
from featpop.io.names import label_key

LOUD = 0.05
"""The share of a file or of a label from which a loss is announced."""

REASONS = {
    "background": "are neither normal nor attacks",
    "no label": "have no label (if they are normal, say so with data.normal_where)",
    "outside the filter": "lie outside data.where",
    "negative value": "have an impossible negative value",
    "not finite": "have a missing or infinite value",
}
"""Blank lines, comments and repeated headers were never rows, so they are no loss."""


class Counted(Protocol):
    @property
    def outcomes(self) -> Mapping[str, int]: ...
    @property
    def labels(self) -> Mapping[str, Mapping[str, int]]: ...


def losses(files: Mapping[str, Counted], most: int = 6) -> list[str]:
    """A sentence for each file and label that lost too many rows, the largest shares first."""
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    spellings: dict[str, str] = {}
    for counted in files.values():
        for label, outcomes in counted.labels.items():
            labels[spellings.setdefault(label_key(label), label)].update(outcomes)
    found = []
    for kind, groups in (
        ("files", {file: counted.outcomes for file, counted in files.items()}),
        ("labels", {f"the label {label}": outcomes for label, outcomes in labels.items()}),
    ):
        sentences = [text for _, text in sorted(_sentences(groups), key=lambda own: -own[0])]
        found += sentences[:most]
        if sentences[most:]:
            found.append(f"{len(sentences) - most} more {kind} lost over {LOUD:.0%} of their rows.")
    return found


def refuse_empty(files: Mapping[str, Counted]) -> None:
    """Refuse a file without a kept row, unless that is due to `data.where`."""
    for file, counted in files.items():
        if not counted.outcomes["kept"] and "outside the filter" not in counted.outcomes:
            reasons = ", ".join(f"{why}: {n:,}" for why, n in counted.outcomes.items() if n)
            raise InputError(f"{file}: every row was dropped ({reasons}).")


def _sentences(groups: Mapping[str, Mapping[str, int]]) -> Iterator[tuple[float, str]]:
    for name, outcomes in groups.items():
        lost = {why: outcomes[why] for why in REASONS if outcomes.get(why)}
        total = sum(lost.values()) + outcomes.get("kept", 0)
        if (share := sum(lost.values()) / (total or 1)) > LOUD:
            reasons = ", ".join(f"{rows:,} {REASONS[why]}" for why, rows in lost.items())
            yield share, f"Dropped {share:.0%} of the {total:,} rows of {name}: {reasons}."


def unmatched(records: Sequence[Mapping[str, Any]], most: int = 3) -> list[str]:
    """A warning that names the incidents which match no row of any file. If all do, an error."""
    if not (records := [own for own in records if own]):
        return []
    missed = [place for place in records[0]["missed"] if all(place in r["missed"] for r in records)]
    if not missed:
        return []
    from featpop.io.times import as_text

    times = [time for own in records for time in own["span"]]

    def between(start: float, end: float) -> str:
        return f"from {as_text(start, records[0]['utc'])} to {as_text(end, records[0]['utc'])}"

    rows = f"run {between(min(times), max(times))}" if times else "have no time"
    lines = [place.rpartition(" ")[2] for place in missed]
    named = [
        f"line {line} ({label}, {between(start, end)})"
        for line, (label, start, end) in zip(
            lines, map(records[0]["missed"].get, missed[:most]), strict=False
        )
    ]
    named += [f"and the lines {', '.join(lines[most:])}"] * bool(lines[most:])
    text = f"The rows {rows}. Of {missed[0].rpartition(',')[0]}, none is in {'; '.join(named)}."
    if len(missed) == records[0]["of"]:
        raise InputError(f"No incident matches a row. {text} Check the zones and addresses.")
    return [f"{len(missed)} of {records[0]['of']} incidents match no row. {text}"]
