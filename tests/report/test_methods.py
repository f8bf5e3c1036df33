"""Test the phrases that the methods paragraphs share, and the works that they cite."""

import pytest

from featpop.components import Component
from featpop.report.citations import ENTRIES, as_text
from featpop.report.methods import balancing_sentence, describe_components
from featpop.selection import BASELINES


@pytest.mark.parametrize(
    ("baseline", "facts"),
    [
        ("boruta", ["19 rounds", "50 trees", "depth 5"]),
        (Component("boruta", params={"max_iter": 100, "perc": 90}), ["99 rounds", "perc=90"]),
        ("rfe", ["LightGBM", "10%"]),
        (Component("mine", "rfe", {"step": 2}), ["mine (rfe, ", "dropping 2 features"]),
        ("forward", ["AUC", "3 stratified", "n_estimators=25", "Pedregosa et al., 2011"]),
        ("mrmr", ["target encoding"]),
    ],
)
def test_a_baseline_is_described_as_it_is_run(baseline, facts):
    phrase = as_text(describe_components([baseline]))
    assert [fact for fact in facts if fact not in phrase] == []


def test_every_baseline_has_a_description():
    assert all(describe_components([baseline]).endswith(")") for baseline in BASELINES)


def test_the_papers_parameters_are_named_only_if_they_were_used():
    tree = Component("decision_tree", params={"criterion": "entropy"})
    assert describe_components([tree]) == "decision tree (max_depth=5, criterion=entropy)"
    assert describe_components([tree], published=False) == "decision tree (criterion=entropy)"


@pytest.mark.parametrize(
    ("balancing", "fact"),
    [("undersample", "5,000"), ("none", "without"), ("weights", "weights"), ("smote", "Chawla")],
)
def test_the_balancing_is_stated(balancing, fact):
    assert fact in as_text(balancing_sentence({"balancing": balancing, "max_rows": 5000}))


def test_every_citation_starts_with_its_first_author():
    for key in ENTRIES:
        assert as_text(f" [@{key}]").lower().replace("š", "s").startswith(f" ({key[:-4]}")
