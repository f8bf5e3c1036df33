"""The study's scorecard. docs/algorithm-selection.md defines the criterion of each check."""

import pandas as pd

from featpop.evaluation.statistics import MARGIN
from featpop.phrases import count, names
from featpop.report.content import Check, Status
from featpop.report.results import Results
from featpop.studies.algorithm_selection.recommendation import STRATEGIES
from featpop.studies.algorithm_selection.settings import SUBSETS


def checks(results: Results) -> list[Check]:
    """Return the conditions under which a strategy's recommendations can be trusted."""
    comparison = results.table("comparison").set_index("strategy")
    unseen_attacks = "Each data set is split at random, so training sees every kind of attack."
    return [
        _beats_fixed_choice("The rules of thumb beat the fixed choice", comparison, "rules"),
        _beats_fixed_choice("The meta-learner beats the fixed choice", comparison, "meta_learner"),
        _no_extra_false_alarms(comparison["false_alarms"]),
        _all_data_used(results),
        Check("Holds for unseen attacks", Status.NOT_TESTED, unseen_attacks),
    ]


def _beats_fixed_choice(name: str, comparison: pd.DataFrame, strategy: str) -> Check:
    """Check that the 95% interval of a strategy's lead over the fixed choice lies above zero."""
    result = comparison.loc[strategy]
    if pd.isna(result["low"]):
        return Check(name, Status.NOT_TESTED, "This needs data sets from at least two sources.")
    detail = (
        f"Following {STRATEGIES[strategy]} is better on {result['wins']:.0f} and worse on"
        f" {result['losses']:.0f} of {result['sources']:.0f} sources of data. The 95% interval of"
        f" the lead in recall efficiency is {result['low']:z.3f} to {result['high']:z.3f}."
    )
    return Check(name, Status.of(result["low"] > 0), detail, see="comparison")


def _no_extra_false_alarms(false_alarms: pd.Series) -> Check:
    """Check that no strategy gets its recall by flagging more normal rows than the fixed choice."""
    name = "The recommendations add no false alarms"
    if false_alarms.isna().all():
        return Check(name, Status.NOT_TESTED, "This needs data sets from at least two sources.")
    rates = [f"{false_alarms[strategy]:.1%} for {title}" for strategy, title in STRATEGIES.items()]
    detail = f"The mean false-alarm rate is {names(rates)}."
    advice = "Read the false alarms beside every recall: flagging all rows gives a perfect recall."
    status = Status.of(false_alarms.max() - false_alarms["best_on_average"] <= MARGIN)
    return Check(name, status, detail, advice, "comparison")


def _all_data_used(results: Results) -> Check:
    """Check that no slice of the training files was left out, and no data set was cut down."""
    name = "Every data set was used in full"
    max_rows = results.config["algorithm_selection"]["max_rows"]
    data_sets = results.table("meta_features").query("role != 'new'")
    problems = []
    if left_out := [subset for subset in SUBSETS if subset not in set(data_sets["dataset"])]:
        problems.append(
            "These slices of the training files were left out for having too few rows of one"
            f" class: {names(left_out, 9)}."
        )
    cut_down = data_sets["dataset"][data_sets["rows"] >= max_rows]
    if len(cut_down):
        problems.append(
            f"The setting algorithm_selection.max_rows limits {names(cut_down)} to"
            f" {count(max_rows, 'row')}."
        )
    detail = " ".join(problems) or "No data set was left out or cut down."
    return Check(name, Status.of(not problems), detail, see="meta_features")
