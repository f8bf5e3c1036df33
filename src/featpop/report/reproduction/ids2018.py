"""Recognise CSE-CIC-IDS2018's web attacks, and count the rows that two papers on them report."""

from collections import Counter

from featpop.data.store.datasets import labelled
from featpop.data.store.store import Store
from featpop.io.sources import official
from featpop.report.reproduction.tolerances import Number
from featpop.report.reproduction.verdicts import PaperRun
from featpop.report.results import Results


class WebAttackRun(PaperRun):
    """A run that may be on the web attacks of CSE-CIC-IDS2018."""

    def __init__(self, results: Results, store: Store) -> None:
        self.config = results.config
        self.store = store

    def has_papers_data(self) -> bool:
        """Return whether all three web attacks occur, and none more often than they really do."""
        return self.config["data"]["format"] == "cic-ids2018" and all(
            0 < self.attack_rows(label).value <= rows
            for label, rows in official.WEB_ATTACK_ROWS.items()
        )

    def is_sample(self) -> bool:
        """Return whether the input is anything but all rows of the ten official files."""
        hashes = sorted(file.sha256 for file in self.store.files)
        return hashes != sorted(official.SHA256.values()) or bool(self.config["data"]["where"])

    def inputs(self) -> dict[str, bool]:
        """Return whether the run has the official files, and every row of the web attacks."""
        has_every_attack_row = all(
            self.attack_rows(label).value == rows
            for label, rows in official.WEB_ATTACK_ROWS.items()
        )
        return {
            "official_files": not self.is_sample(),
            "attack_rows": not self.is_sample() or has_every_attack_row,
        }

    def attack_rows(self, label: str) -> Number:
        """Count the rows with this label that remain after cleaning."""
        return Number.exact(self.store.strata["rows"][labelled(self.store, [label])].sum())

    def records(self) -> Number:
        """Count the records of all files before cleaning, except for repeated headers."""
        outcomes = self._outcomes()
        return Number.exact(outcomes.total() - outcomes["repeated header"])

    def dropped(self, reason: str) -> Number:
        """Count the records that cleaning dropped for this reason."""
        return Number.exact(self._outcomes()[reason])

    def _outcomes(self) -> Counter[str]:
        return sum((Counter(file.outcomes) for file in self.store.files), Counter())
