"""Test that the manual's reference pages say what the source says."""

from importlib import import_module

import pytest
from helpers import ROOT

from featpop.config import Config


@pytest.fixture
def reference(monkeypatch):
    """The module `docs/tools/reference.py`."""
    monkeypatch.syspath_prepend(ROOT / "docs/tools")
    return import_module("reference")


@pytest.mark.parametrize("name", ["configuration.md", "commands.md", "api.md"])
def test_the_page_is_up_to_date(reference, name):
    committed = (ROOT / "docs" / name).read_text("utf-8")
    advice = f"docs/{name} differs from the source. Run `make reference`, and commit the result."
    assert committed == reference.updated_page(name), advice


def test_every_config_key_is_described_in_the_schema_and_the_manual():
    schema = Config.model_json_schema()
    page = (ROOT / "docs/configuration.md").read_text("utf-8")
    for model in (schema, *schema["$defs"].values()):
        for key, details in model["properties"].items():
            assert details.get("description"), f"{model['title']}.{key} needs a docstring."
            assert f"- **`{key}`**" in page, f"{key} is not in the manual. Run `make reference`."


def test_a_page_must_mark_exactly_the_blocks_of_the_source(reference):
    page = "Intro\n<!-- generated: run -->\nold\n<!-- end generated -->\n"
    assert reference.fill_blocks(page, {"run": "new"}) == page.replace("old", "\nnew\n")
    with pytest.raises(ValueError, match=r"Add .*'init'"):
        reference.fill_blocks(page, {"run": "", "init": ""})
    with pytest.raises(ValueError, match=r"Remove .*'run'"):
        reference.fill_blocks(page, {})
