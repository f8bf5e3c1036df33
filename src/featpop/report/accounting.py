"""Build the tables that tell users what became of the input's rows, columns and cells."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from featpop.data.store.store import Store
from featpop.phrases import count
from featpop.report.table import Table


def accounting_tables(store: Store) -> Iterator[Table]:
    """Yield the tables that account for the input.

    The tables of records and labels are always there. Those of words among numbers and of missing
    cells follow only if they have rows.
    """
    yield _records_table(store)
    yield _labels_table(store)
    for build_table in (_words_table, _missing_table):
        table = build_table(store)
        if table.rows:
            yield table


def _records_table(store: Store) -> Table:
    """Count each file's records: in total, kept, and dropped for each reason."""
    # Every file names the outcome "kept" first, so all later outcomes are reasons for dropping.
    outcomes = list(dict.fromkeys(outcome for file in store.files for outcome in file.outcomes))
    header = [
        "File",
        "Records read",
        "Rows kept",
        *(f"Dropped: {reason}" for reason in outcomes[1:]),
    ]
    rows = []
    for ingested in store.files:
        counts = [ingested.outcomes.get(outcome, 0) for outcome in outcomes]
        rows.append([ingested.file, sum(counts), *counts])
    return Table("records", "How many records of each file were kept or dropped", header, rows)


def _labels_table(store: Store) -> Table:
    """Count the kept rows of each label, with those of the test files apart."""
    counts = store.strata.pivot_table(
        "rows", index="label", columns="test", aggfunc="sum", fill_value=0, observed=True
    )
    headings = [
        "Rows in test files" if is_test else "Rows in the study" for is_test in counts.columns
    ]
    return Table(
        "labels",
        "How many of the kept rows have each label",
        ["Label", *headings],
        list(counts.itertuples()),
    )


def column_roles_table(roles: pd.DataFrame) -> Table:
    """Show one network's rows of `data/columns.parquet`, with one row for each reason."""
    rows = []
    by_reason = roles.sort_values("in_doubt", ascending=False, kind="stable").groupby(
        ["role", "in_doubt", "reason"], sort=False
    )
    for (role, in_doubt, reason), columns in by_reason:
        shown_role = f"{role}, in doubt" if in_doubt else role
        rows.append([shown_role, ", ".join(columns["column"]), f"{reason[0].upper()}{reason[1:]}."])
    n_features = (roles["role"] == "feature").sum()
    note = f"A model learns only from features. This input has {count(n_features, 'feature')}."
    return Table(
        "columns", "How each column of the input is used", ["Role", "Columns", "Reason"], rows, note
    )


def _words_table(store: Store) -> Table:
    """List the commonest words in each numeric feature, with the number of cells of each."""
    rows = []
    for feature in store.preparation.features:
        if feature.categories is None:
            for word, n_cells in _count_words(store, feature.name).most_common(5):
                rows.append([feature.name, word, n_cells])
    note = (
        "These features hold numbers, so a cell that holds a word is treated as missing. The table"
        " lists up to five of the most common words of each feature."
    )
    header = ["Feature", "Word", "Cells with this word"]
    return Table("words", "Words that were found in numeric features", header, rows, note)


def _count_words(store: Store, feature: str) -> Counter[str]:
    """Add up, over all files, the counts of the common words in a numeric feature."""
    words: Counter[str] = Counter()
    for ingested in store.files:
        if summary := ingested.numbers.get(ingested.column(feature)):
            words.update(summary.common_words)
    return words


def _missing_table(store: Store) -> Table:
    """Count the missing or infinite cells of each feature and label."""
    missing = pd.read_parquet(store.folder / "missing.parquet")
    return Table(
        "missing",
        "Cells whose value is missing or infinite",
        ["Feature", "Label", "Missing or infinite cells"],
        list(missing.itertuples(index=False)),
        note=(
            "For the models, a missing or infinite number is replaced by the feature's median in"
            " the training rows. In a feature that holds text, the missing cells form a category"
            " of their own."
        ),
    )
