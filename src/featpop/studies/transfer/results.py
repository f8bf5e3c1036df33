"""The study's tidy results, averaged as its report gives them."""

from functools import cached_property

import pandas as pd

from featpop.phrases import count
from featpop.report.results import Results
from featpop.studies.transfer.settings import SETTING_TITLES, Transfer

MODEL_TITLES = {
    "all": "Detector on all features",
    "shortlist": "Detector on the shortlist",
    "labels_alone": "Detector without the other networks",
    "random_reference": "Detector with made-up rows as its known attacks",
    "hidden_attacks": "Detector with 1% attacks among the normal rows",
    "pooled_lightgbm": "LightGBM on the pooled networks",
    "isolation_forest": "Isolation forest",
}
"""The title of each model, in the order of the report.

The adapted detector goes by its list of features, `all` or `shortlist`. The rest are controls.
"""
_RATES = ["recall", "recall_new", "false_alarms"]


class TransferResults(Results):
    """The tidy results of the study across networks."""

    @cached_property
    def settings(self) -> Transfer:
        """The `transfer` section of the run's config."""
        return Transfer(**self.config["transfer"])

    @property
    def networks(self) -> list[str]:
        """The names of the networks, in the order of the config."""
        return list(self.config["networks"])

    @property
    def headline_labels(self) -> int:
        """The number of labels that the headline quotes: of those tried, the nearest to five."""
        return min(self.settings.labels, key=lambda n_labels: abs(n_labels - 5))

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The scores of the adapted detector and of the controls, told apart by `model`.

        Settings, models and networks are categories that sort in the order of the report.
        """
        detector = self.table("evaluation").assign(model=lambda table: table["features"])
        controls = self.table("controls").rename(columns={"control": "model"})
        dtypes = {
            "setting": pd.CategoricalDtype(list(SETTING_TITLES)),
            "model": pd.CategoricalDtype(list(MODEL_TITLES)),
            "network": pd.CategoricalDtype(self.networks),
        }
        return pd.concat([detector, controls]).astype(dtypes)

    def mean_rates(self, *by: str) -> pd.DataFrame:
        """Return the mean rates, indexed by setting, number of labels, model and the columns `by`.

        The rates are `recall`, `recall_new` and `false_alarms`. They are averaged over attacks
        first, and then over networks and repeats, apart from those that `by` names.
        """
        keys = ["setting", "labels", "model", *by]
        trial_keys = list(dict.fromkeys([*keys, "network", "repeat"]))
        by_trial = self.scores.groupby(trial_keys, observed=True)[_RATES].mean()
        return by_trial.groupby(keys, observed=True).mean()

    def headline_rates(self, setting: str, model: str = "all") -> pd.Series:
        """Return one model's mean rates in a setting. `few_labels` has `headline_labels` labels."""
        by_labels = self.mean_rates().xs((setting, model), level=("setting", "model"))
        return by_labels.loc[self.headline_labels] if setting == "few_labels" else by_labels.iloc[0]

    def recall_gains(self, setting: str, model: str, control: str) -> pd.Series:
        """Return, for each repeat, the recall of `model` minus that of `control`.

        The setting is one without labels, or `few_labels` with `headline_labels` labels.
        """
        n_labels = self.headline_labels if setting == "few_labels" else 0
        recall = self.mean_rates("repeat")["recall"].loc[setting, n_labels]
        return recall[model] - recall[control]

    @cached_property
    def features(self) -> pd.DataFrame:
        """A row for each feature, the most widely chosen first.

        `lowest_share` and `mean_share` summarise, over the networks, the share of attacks that
        voted for the feature. `distance` is the largest between two networks' normal rows.
        """
        by_feature = self.table("features").groupby("feature")
        summary = by_feature.agg(
            lowest_share=("share", "min"),
            mean_share=("share", "mean"),
            distance=("distance", "max"),
        )
        return summary.sort_values(["lowest_share", "mean_share"], ascending=False, kind="stable")


def setting_title(setting: str, n_labels: int) -> str:
    """Return the report's words for what a detector gets from the left-out network.

    >>> setting_title("few_labels", 5)
    'Normal rows and 5 labelled rows per attack'
    """
    return SETTING_TITLES[setting].format(labels=count(n_labels, "labelled row"))
