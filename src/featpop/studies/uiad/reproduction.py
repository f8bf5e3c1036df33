"""Observe the values that the UIAD paper publishes, for `reproduction.yaml`."""

from typing import Any

from featpop.report.reproduction.claims import read_paper
from featpop.report.reproduction.tolerances import Number
from featpop.report.reproduction.verdicts import PaperRun, publish_reproduction
from featpop.report.results import Results

PAPER = read_paper(__file__)
SERVERS = {"darpa": "172.16.114.50", "iscx": "192.168.5.122"}
"""The web server whose traffic the paper takes from each of its two data sets."""
TEST_ATTACK_ROWS = {"darpa": 12_298, "iscx": 28_329}
"""The number of attack rows on which the paper tests, in each data set."""


def reproduce(results: Results) -> dict[str, Any]:
    """Compare the run with the paper."""
    return publish_reproduction(results, PAPER, UiadRun(results))


class UiadRun(PaperRun):
    """A run of the UIAD study, with a method for each kind of value in the paper."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.data = results.config["data"]

    def has_papers_data(self) -> bool:
        """Return whether the input is from DARPA 1999 or ISCX 2012. NSL-KDD is only a stand-in."""
        return self._data_set() is not None

    def is_sample(self) -> bool:
        """Return whether the run tests on fewer attack rows than the paper."""
        first_run = self.results.table("runs").iloc[0]
        return first_run["tp"] + first_run["fn"] < TEST_ATTACK_ROWS[str(self._data_set())]

    def inputs(self) -> dict[str, bool]:
        """Return which of the paper's data sets the run has, and whether it has a spread."""
        kept_values = {value for values in self.data["where"].values() for value in values}
        has_data_set = {
            name: name == self._data_set() and server in kept_values and not self.is_sample()
            for name, server in SERVERS.items()
        }
        return has_data_set | {"runs": self.results.config["uiad"]["runs"] > 1}

    def selected_count(self) -> Number:
        """Count the features that hybrid selection keeps in the first run."""
        counts = self.results.table("features", stage="wrapper").groupby("run").size()
        return Number.repeated(counts.iloc[0], counts, "runs")

    def mean_rate(self, model: str, rate: str) -> Number:
        """Observe a model's mean rate, with the range of single runs, as the paper has one."""
        rates = self.results.table("runs", model=model)[rate]
        return Number.repeated(rates.mean(), rates, "runs", most=1)

    def _data_set(self) -> str | None:
        """Return the key of the paper's data set that the input is from, if any."""
        if self.data["format"] == "iscx2012":
            return "iscx"
        # Only DARPA 1999 has a truth list in the layout that `data.truth` reads.
        return "darpa" if self.data["truth"] else None
