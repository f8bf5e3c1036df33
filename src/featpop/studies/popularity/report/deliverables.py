"""Name the tables and figures that each of the study's jobs writes, from the config alone."""

from collections.abc import Sequence

from featpop.components import Component
from featpop.io.names import slug
from featpop.report.deliverables import METHODS_FILES, TABLE_INDEXES, Deliverables
from featpop.selection import RANKERS
from featpop.studies.popularity.settings import Popularity

STUDY = "popularity"
NO_LIST = "No feature was selected, so there is nothing to show here."
NOT_EVALUATED = "The list was not evaluated, so there is no recall to show."
ONE_FEATURE = "The data has only one feature, so there is no shorter list to compare."


def paper_tables(settings: Popularity, datasets: Sequence[str]) -> Deliverables:
    """List the paper's tables, which number 19 with the paper's three attacks and settings."""
    tables = []
    if "paper" in settings.methods:
        tables += ["files", "datasets", *_vote_tables(settings, datasets)]
        if "paper" in settings.protocols:
            tables.append("performance")
    return Deliverables(STUDY, tables)


def further_tables(settings: Popularity, datasets: Sequence[str]) -> Deliverables:
    """List the tables that featpop adds to the paper's, the indexes and the methods paragraph."""
    tables = ["metrics", "stability", "borda", "duplicates", "copies"]
    tables += [f"comparison_{protocol}" for protocol in sorted(settings.protocols)]
    optional = ["peers", "controls", "unseen", "traits", "giveaways"]
    optional += ["held_out", "rule", "detector", "features"]
    if len(datasets) > 1:
        tables.append("families")
    else:
        optional.append("families")
    if settings.lead_method != "paper":
        tables += ["shortlist", "detection"]
    if "calibrated" in settings.methods:
        tables += [f"calibrated_{name}" for name in _vote_tables(settings, datasets)]
    if "nested" in settings.protocols:
        tables.append("performance_nested")
    if len(settings.protocols) > 1:
        tables.append("flattery")
    if settings.baselines:
        tables += ["baselines", "baseline_tests"]
    if settings.other_list_names:
        tables.append("lists")
    return Deliverables(
        STUDY,
        tables,
        figures=["recall"],
        optional_tables=optional,
        other_files=[*TABLE_INDEXES, *METHODS_FILES],
        if_empty={"shortlist": NO_LIST, "recall": NOT_EVALUATED},
        other_jobs_tables=paper_tables(settings, datasets).tables,
    )


def list_figures(settings: Popularity, datasets: Sequence[str]) -> Deliverables:
    """List the figures of the selected features, which do not wait for any evaluation."""
    figures = ["votes", "chance"]
    if len(datasets) > 1:
        figures.append("similarity")
    if settings.lead_method != "paper":
        figures.append("distributions")
    return Deliverables(STUDY, figures=figures, if_empty=dict.fromkeys(figures, NO_LIST))


def score_figures(settings: Popularity) -> Deliverables:
    """List the figures of how well the lists detect the attacks."""
    figures = ["auc", "roc", "precision_recall"]
    if "nested" in settings.protocols and "shortlist" in settings.methods:
        figures.append("curve")
    if len(settings.top_n) > 1:
        figures.append("top_n")
    return Deliverables(STUDY, figures=figures, if_empty={"curve": ONE_FEATURE})


def ranker_kind(ranker: str) -> str:
    """Return `filter` or `model` for one of the paper's rankers, and `other` for any other one."""
    return RANKERS.get(Component.of(ranker).source, "other")


def _vote_tables(settings: Popularity, datasets: Sequence[str]) -> list[str]:
    """Return the names of one vote's tables of rankings, lists and similarities."""
    kinds = sorted({ranker_kind(ranker) for ranker in settings.rankers})
    return [
        "agreement_first",
        "agreement",
        *(f"popularity_fst{fst_a}" for fst_a in settings.fst_a),
        *(f"similarity_fst{fst_a}" for fst_a in settings.fst_a),
        *(f"top_{kind}_{slug(dataset)}" for dataset in datasets for kind in kinds),
    ]
