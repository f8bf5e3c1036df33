"""The job runner refuses any mismatch between a rule and its stage."""

import zipfile
from pathlib import Path

import pytest

from featpop.errors import InputError
from featpop.workflow.jobs.runner import run
from featpop.workflow.recipes import Recipe


def count(n_draws: int = 0) -> str:
    return str(n_draws)


def needs_a_seed(seed: int) -> str:
    return str(seed)


def pair() -> tuple[str, str]:
    return "first", "second"


def by_name() -> dict[str, str]:
    return {"text": "first", "surplus": "second"}


def writes_itself(text: Path) -> str:
    text.write_text("written")
    return "surplus"


def tables() -> dict:
    return {"files": {"declared.csv": b"1", "optional.csv": b"2"}}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("results/a").mkdir(parents=True)


def recipe(stage, **fields):
    fields = {"outputs": {"text": ["results/a/out"]}} | fields
    return Recipe(f"{__name__}.{stage.__name__}", "results/a", **fields)


def test_a_setting_reaches_the_stage_and_an_ordering_input_does_not():
    run(recipe(count, settings={"n_draws": "20"}, inputs={"after": ["anything"]}))
    assert Path("results/a/out").read_text() == "20"


@pytest.mark.parametrize(
    ("stage", "fields", "message"),
    [
        (count, {"settings": {"draws": 20}}, "no setting 'draws'; did you mean 'n_draws'"),
        (count, {"inputs": {"kernel": ["done"]}}, "no input 'kernel'"),
        (count, {"inputs": {"kernel": []}}, "no input 'kernel'"),
        (needs_a_seed, {}, "needs 'seed'"),
        (pair, {}, "returned 2 values"),
        (by_name, {}, "returned 'text', 'surplus'"),
        (writes_itself, {}, "returned 1 values"),
        (count, {"outputs": {"a": ["results/a/a"], "b": ["results/a/b"]}}, "returned 1 values"),
        (tables, {"outputs": {"files": ["results/a/declared.csv"]}}, "optional.csv"),
        (tables, {"outputs": {"files": ["results/a/other.csv"]}}, "did not return .*other.csv"),
    ],
)
def test_a_mismatch_is_an_error_and_leaves_no_file(stage, fields, message):
    with pytest.raises(InputError, match=message):
        run(recipe(stage, **fields))
    assert not list(Path("results/a").iterdir())


def test_optional_files_are_written_and_archived():
    outputs = {"files": ["results/a/declared.csv"], "optional_archive": ["results/a/parts/a.zip"]}
    optional = ["results/a/optional.csv", "results/a/absent.csv"]
    run(recipe(tables, outputs=outputs, optional_files=optional))
    assert Path("results/a/optional.csv").read_bytes() == b"2"
    assert not Path("results/a/absent.csv").exists()
    assert zipfile.ZipFile("results/a/parts/a.zip").namelist() == ["optional.csv"]
