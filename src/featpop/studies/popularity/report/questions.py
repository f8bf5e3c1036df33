"""Order the page below the first screen by the reader's questions, and answer each briefly.

A sentence that gives another recall than the first screen does says how that recall differs.
"""

from collections.abc import Iterator

from featpop.phrases import count, how_to_detect, names, span
from featpop.report.content import Question, figure_name
from featpop.selection import ListName
from featpop.selection.chance.thresholds import ALPHA
from featpop.studies.popularity.detector.sentences import (
    describe_false_alerts,
    means_on_hardest_split,
)
from featpop.studies.popularity.report.checks.criteria import MOSTLY_MISSED, WEAK_AUC
from featpop.studies.popularity.report.checks.detector import recalls_in_each_test
from featpop.studies.popularity.report.coverage import (
    MAX_NAMED_ATTACKS,
    coverage_sentences,
    untested_rows_sentences,
)
from featpop.studies.popularity.report.doubts import (
    copy_sentences,
    row_sentences,
    shortcut_sentences,
)
from featpop.studies.popularity.report.results import PopularityResults


def questions(results: PopularityResults) -> list[Question]:
    """Return the study's questions in the order of the page."""
    comparison = f"comparison_{results.settings.lead_protocol}"
    return [
        Question(
            "Why these features?",
            _paragraph(_feature_sentences(results)),
            rows=[["shortlist"], [figure_name("distributions"), figure_name("votes")]],
            folded=["borda", figure_name("top_n")],
        ),
        Question(
            "How well is each attack detected?",
            [*_paragraph(_detection_sentences(results)), *coverage_sentences(results)],
            rows=[["detection"], [figure_name("roc"), figure_name("precision_recall")]],
            folded=["metrics"],
        ),
        Question(
            "What happens on the test files?",
            _paragraph(_test_file_sentences(results)),
            rows=[["held_out"]],
        ),
        Question(
            "Could the features be chance?",
            _paragraph(_chance_sentences(results)),
            rows=[[figure_name("chance"), "stability"]],
        ),
        Question(
            "Would other features do better?",
            _paragraph(_comparison_sentences(results)),
            rows=[[figure_name("curve"), comparison], ["baselines"]],
            folded=[
                figure_name("auc"),
                "performance_nested",
                "lists",
                "baseline_tests",
                "comparison_*",
                "flattery",
            ],
        ),
        Question(
            "Do the models learn the attack, or something else?",
            list(shortcut_sentences(results)),
            rows=[["peers", "controls"]],
            folded=["giveaways", "traits"],
        ),
        Question(
            "Are rows repeated or labelled inconsistently?",
            [*_paragraph(row_sentences(results)), *copy_sentences(results)],
            rows=[["duplicates"]],
            folded=["copies"],
        ),
        Question(
            "Are the attacks alike?",
            _paragraph(_family_sentences(results)),
            rows=[[figure_name("similarity"), "families"], ["unseen"]],
        ),
        Question(
            "How well does the saved detector work?",
            list(_detector_paragraphs(results)),
            rows=[["detector"]],
            folded=["rule"],
        ),
        Question("What does the calibrated vote list?", folded=["calibrated_*"]),
    ]


def _paragraph(sentences: Iterator[str]) -> list[str]:
    """Return these sentences as a single paragraph, or no paragraph if there are none."""
    return list(filter(None, [" ".join(sentences)]))


def _feature_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield the sentences that say why the leading list has its features, or why it has none."""
    if results.lead_list.method == "paper":
        title = results.list_title(results.lead_list, with_method=False)
        yield f"The features at the top are the paper's {title} list, which needs the fewest votes."
        yield "For a list that beats chance, add the methods `calibrated` and `shortlist`."
    elif results.features(results.lead_list):
        yield (
            "Each feature tells attacks from normal rows better than it does with shuffled labels."
            f" {_shuffling_sentences(results)}"
        )
    elif not results.has_findings:
        yield (
            f"None of the {len(results.store.features):,} features, alone or in a pair, tells the"
            f" labels apart better than chance. {_shuffling_sentences(results)}"
        )
        screen = results.table("screen")
        if n_passing := screen["feature"][screen["p_rows"] <= ALPHA].nunique():
            yield (
                f"If rows were independent, {n_passing} would pass, but the rows of one"
                f" {results.group_words[0]} or episode are alike whatever their label."
            )
    elif results.rankers_disagree:
        yield "Too few rankers vote for any feature. Lower fst_a, or add the method `shortlist`."
    else:
        attacks = results.dataset_words(results.passed_screen(ds_a=1)["dataset"])
        yield (
            f"Some features beat chance for {attacks}, but none was chosen for"
            f" {count(results.settings.ds_a[0], 'attack')} at once. Each family of attacks has its"
            " own list, which was not cross-validated."
        )


def _detection_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield the sentences on the cross-validated recall, and on attacks with a low AUC."""
    auc = results.mean_metrics(results.tested_list)["auc"].dropna()
    if auc.empty:
        return
    if len(results.test_file_scores):
        yield (
            "Unlike those at the top, these recalls come from cross-validation within the training"
            " files, with one model per attack."
        )
    elif results.lead_list.method != "paper":
        yield "The table gives the recall in each test. The chart at the top shows the bold one."
    if not results.has_findings:
        yield f"With all features, AUC is {span(auc, '.2f')}, where guessing gives 0.5."
        if auc.max() >= WEAK_AUC:
            yield "There may be too few rows, hosts or episodes to show which features matter."
    elif len(weak := auc[auc < WEAK_AUC]):
        yield f"The models hardly detect {names(weak.index)}: AUC is {span(weak, '.2f')}."


def _test_file_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield the sentences on the test files: other seeds, what was not scored, and drift."""
    if not results.has("held_out"):
        return
    repeats = results.table("held_out_repeats", method=results.lead_list.method)
    recalls = repeats.query("attack_rows > 0").groupby("dataset")["recall"]
    if ranges := [f"{span(recall, '.0%')} for {name}" for name, recall in recalls]:
        yield (
            "When the detector is also trained with other random seeds, its recall is"
            f" {names(ranges, MAX_NAMED_ATTACKS)}."
        )
    yield from untested_rows_sentences(results)
    if results.has("drift"):
        drift = results.table("drift")
        yield (
            f"The test files lie far from the training rows in {names(drift['feature'])}: up to"
            f" {drift['share'].max():.0%} of their rows differ."
        )


def _chance_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield a sentence for each method on its list's length with real and shuffled labels."""
    for method in dict.fromkeys([results.lead_list.method, "paper"]):
        if method in results.settings.methods:
            name = results.loosest_list(method)
            subject = "The paper's method" if method == "paper" else f"The method `{method}`"
            mean_length = results.with_shuffled_labels(name)["mean_length"]
            yield (
                f"{subject} chooses {count(len(results.features(name)), 'feature')}. When the"
                " labels are shuffled, so that there is nothing to find, it chooses"
                f" {f'{mean_length:.1f} on average' if mean_length else 'none'}."
            )
    if "paper" in results.settings.methods:
        yield "The paper's method has no test against chance, so its lists are not findings."


def _comparison_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield the sentences that compare the leading list's AUC with that of other lists."""

    def auc_range(name: ListName) -> str:
        return span(results.mean_metrics(name)["auc"], ".3f")

    lead_auc = results.mean_metrics(results.lead_list)["auc"]
    if not results.features(results.lead_list) or lead_auc.isna().all():
        return
    yield (
        f"The attacks' AUC is {auc_range(results.lead_list)} with the chosen features, and"
        f" {auc_range(ListName('all'))} with all {len(results.store.features):,}."
    )
    for name in results.settings.lists:
        yield f"The list {name} reaches AUC {auc_range(ListName(name))} on the same splits."
    if n_baselines := len(results.settings.baselines):
        best = results.best_baseline
        best_auc = results.mean_metrics(ListName(best))["auc"].mean()
        rank = f", the best of {n_baselines} baselines" if n_baselines > 1 else ""
        yield f"Mean AUC is {lead_auc.mean():.3f}, against {best_auc:.3f} for {best}{rank}."


def _family_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield the sentences on the families of attacks, and on attacks left out of training."""
    settings = results.settings
    if len(results.datasets) < 2 or not results.has_findings:
        return
    n_families = results.table("families")["family"].nunique()
    families = f"{n_families} families" if n_families > 1 else "one family"
    yield f"By the features that the rankers choose for them, the attacks form {families}."
    strictest = ListName(settings.lead_vote, settings.fst_a[0], settings.ds_a[-1])
    if n_families > 1 and not results.features(strictest):
        yield (
            f"In the {settings.lead_vote} vote, no feature is chosen for {strictest.ds_a} attacks"
            " at once."
        )
        if "paper" in settings.methods and results.features(strictest._replace(method="paper")):
            yield "The paper's vote does choose some, but it does not test them against chance."
    if results.has("unseen"):
        yield (
            "The last table shows whether one attack is detected by learning the others. Unlike the"
            " chart at the top, it uses one model for several attacks, tested on random rows."
        )


def _detector_paragraphs(results: PopularityResults) -> Iterator[str]:
    """Yield the paragraphs on the saved detector: its scores, misses, false alerts and use."""
    if not results.has_detector:
        return
    scores = results.table("detector")
    means = means_on_hardest_split(scores, scores)
    rule_means = means_on_hardest_split(results.table("rule"), scores)
    yield (
        "The saved detector is a single model for all attacks, with a threshold that is fixed in"
        " training, so its recall differs from that of the models per attack. In cross-validation,"
        f" taking its own worst test for each attack, it detects {span(means['recall'], '.0%')} of"
        f" each attack at {span(means['false_alarms'], '.1%')} false alarms. Its readable rule"
        f" detects {span(rule_means['recall'], '.0%')} at {span(rule_means['false_alarms'], '.1%')}"
        " false alarms."
    )
    yield from _paragraph(_missed_attack_sentences(results))
    if false_alerts := describe_false_alerts(results.table("false_alerts")):
        yield (
            "A false alarm is one normal row that is flagged. An alert is raised only when one host"
            f" has more flagged rows than false alarms can explain. {false_alerts}"
        )
    yield how_to_detect(results.config["name"], "popularity")


def _missed_attack_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield the detector's recall in each test, for each attack that it mostly misses in one."""
    recalls = recalls_in_each_test(results).sort_values("recall", kind="stable")
    for attack, tests in recalls.groupby("dataset", sort=False):
        if tests["recall"].min() < MOSTLY_MISSED:
            shares = [f"{test.recall:.0%} {test.tested_on}" for test in tests.itertuples()]
            yield f"Its recall of {attack} is {names(shares)}."


def _shuffling_sentences(results: PopularityResults) -> str:
    """Return sentences that say in which ways the screen shuffled the labels."""
    if (results.table("screen")["levels"] == "rows").all():
        return "The labels were shuffled among single rows."
    return (
        "The labels were first shuffled among single rows. But rows of the same hosts, or of the"
        " same stretch of time, resemble each other whatever their label. So where an attack comes"
        " from enough hosts or episodes, a feature also had to pass a further test that allows for"
        " this."
    )
