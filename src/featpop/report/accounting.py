"""What became of the input's rows, columns and cells, as tables to read."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import pandas as pd

from featpop.data.store.store import Store
from featpop.report.table import Table


def accounting_tables(store: Store) -> Iterator[Table]:
    outcomes = list(dict.fromkeys(outcome for part in store.files for outcome in part.outcomes))
    yield Table(
        "records",
        "What became of each record",
        ["File", "Records", "Kept", *(f"Dropped: {outcome}" for outcome in outcomes[1:])],
        [
            [part.file, sum(part.outcomes.values()), *(part.outcomes.get(o, 0) for o in outcomes)]
            for part in store.files
        ],
    )
    by_label = store.strata.pivot_table("rows", "label", "test", "sum", fill_value=0, observed=True)
    sources = ["Rows in test files" if test else "Rows" for test in by_label.columns]
    yield Table("labels", "Kept rows by label", ["Label", *sources], list(by_label.itertuples()))

    left_out = dict.fromkeys(name for part in store.files for name in part.left_out)
    reasons = {"By the format or data.drop": left_out, "Constant": store.constant}
    rows: list[list[object]]
    if rows := [[reason, ", ".join(names)] for reason, names in reasons.items() if names]:
        note = f"That leaves {len(store.features)} features."
        yield Table("left_out", "Columns that are not features", ["Why", "Columns"], rows, note)

    words: dict[str, Counter[str]] = defaultdict(Counter)
    for feature in store.preparation.features:
        for part in store.files if feature.categories is None else ():
            if summary := part.numbers.get(part.column(feature.name)):
                words[feature.name].update(summary.common_words)
    if rows := [[name, *word] for name, own in words.items() for word in own.most_common(5)]:
        note = "Each is a missing cell. A column's five commonest are listed."
        yield Table("words", "Words among numbers", ["Feature", "Word", "Cells"], rows, note)

    missing = pd.read_parquet(store.folder / "missing.parquet")
    if len(missing):
        yield Table(
            "missing",
            "Missing or infinite cells",
            ["Feature", "Label", "Cells"],
            list(missing.itertuples(index=False)),
            "A number takes the median of the training rows; text is a category of its own.",
        )
