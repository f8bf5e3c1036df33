"""Say which attacks the saved detector mostly misses, which a reader has to know first."""

from collections.abc import Iterator

import pandas as pd

from featpop.phrases import names
from featpop.studies.popularity.detector.sentences import means_on_hardest_split
from featpop.studies.popularity.report.results import PopularityResults

MOSTLY_MISSED = 0.5
"""The detector misses most of an attack if its recall is below this."""
MAX_DESCRIBED_ATTACKS = 4
IN_TRAINING_FILES = "in the training files"


def missed_attack_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield sentences on the attacks that the saved detector mostly misses in any of its tests."""
    if not results.has_detector:
        return
    recalls = pd.concat(_recalls_in_each_test(results), ignore_index=True)
    misses = recalls[recalls["recall"] < MOSTLY_MISSED].sort_values("recall", kind="stable")
    if misses.empty:
        return
    attacks = misses["dataset"].unique()
    in_training = misses["dataset"][misses["tested_on"] == IN_TRAINING_FILES].tolist()
    sentences = []
    if in_training:
        sentences.append(f"The saved detector misses most of {names(in_training)}.")
    if only_held_out := [attack for attack in attacks if attack not in in_training]:
        subject = "it also" if in_training else "the saved detector"
        sentences.append(f"On held-out rows, {subject} misses most of {names(only_held_out)}.")
    for attack in attacks[:MAX_DESCRIBED_ATTACKS]:
        tests = recalls[recalls["dataset"] == attack].sort_values("recall", kind="stable")
        shares = [f"{test.recall:.0%} {test.tested_on}" for test in tests.itertuples()]
        sentences.append(f"Of {attack}, it catches {names(shares)}.")
    yield " ".join(sentences)


def _recalls_in_each_test(results: PopularityResults) -> Iterator[pd.DataFrame]:
    """Yield a table for each test of the detector, with `dataset`, `recall` and `tested_on`."""
    columns = ["dataset", "recall"]
    if results.has("held_out"):
        scores = results.table("held_out", method=results.lead_list.method)
        yield scores.query("attack_rows > 0")[columns].assign(tested_on="in the test files")
    scores = results.table("detector")
    means = means_on_hardest_split(scores, scores)
    tested_on = [f"when cross-validated on {results.split_words(kind)}" for kind in means["split"]]
    yield means[columns].assign(tested_on=tested_on)
    if results.has("training_recall"):
        yield results.table("training_recall")[columns].assign(tested_on=IN_TRAINING_FILES)
