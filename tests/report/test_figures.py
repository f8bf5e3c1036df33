"""A series must look the same in every figure of every study."""

import ast

import pytest
from helpers import ROOT

from featpop.data import SPLIT_KINDS
from featpop.report.figures import LOOKS, series
from featpop.report.titles import proper_name
from featpop.selection import BASELINES, METHODS
from featpop.studies.transfer.results import MODEL_TITLES

RECURRING = [*METHODS, "all features", "random", *BASELINES, *SPLIT_KINDS.values()]
# These figures colour something that occurs in no other figure.
OWN_PALETTES = {
    ("algorithm_selection", "variable"),
    ("popularity", "class"),
    ("sampling", "ratio"),
}


def look_of(label, among=()):
    """Return the colour and marker of a label that follows these others in a legend."""
    style = series([*among, label])
    return style["palette"][label], style["markers"][label]


@pytest.mark.parametrize("name", RECURRING)
def test_a_series_keeps_its_look_whatever_stands_beside_it(name):
    others = [other for other in ["mine", *RECURRING] if other != name]
    assert look_of(name) == look_of(name, others) == look_of(name, reversed(others))


def test_no_two_series_share_a_colour():
    colours = series([*LOOKS, "mine", "yours"])["palette"]
    assert len(set(colours.values())) == len(colours)


@pytest.mark.parametrize(
    ("label", "name"),
    [
        (MODEL_TITLES["shortlist"], "shortlist"),
        (MODEL_TITLES["all"], "all features"),
        ("paper vote (2/3 attacks & 4/7 rankers)", "paper"),
        ("calibrated vote", "calibrated"),
        ("random features", "random"),
        ("unseen hosts", "unseen groups"),
        *((proper_name(baseline), baseline) for baseline in BASELINES),
    ],
)
def test_the_labels_of_a_series_share_its_look(label, name):
    assert look_of(label, ["mine"]) == look_of(name)


def test_the_lists_of_one_vote_share_its_colour_but_not_its_marker():
    style = series(f"paper vote (2/3 attacks & {votes}/7 rankers)" for votes in range(4, 8))
    assert set(style["palette"].values()) == {look_of("paper")[0]}
    assert len(set(style["markers"].values())) == 4


def test_every_study_takes_the_colours_of_its_series_from_the_shared_function():
    studies = ROOT / "src/featpop/studies"
    n_checked = 0
    for path in studies.rglob("*.py"):
        study = path.relative_to(studies).parts[0]
        for function in ast.walk(ast.parse(path.read_text())):
            if not isinstance(function, ast.FunctionDef):
                continue
            nodes = list(ast.walk(function))
            hues = [node for node in nodes if isinstance(node, ast.keyword) and node.arg == "hue"]
            if any((study, getattr(hue.value, "value", None)) not in OWN_PALETTES for hue in hues):
                used_names = {node.id for node in nodes if isinstance(node, ast.Name)}
                assert "series" in used_names, f"{path}: {function.name} chooses its own colours"
                n_checked += 1
    assert n_checked
