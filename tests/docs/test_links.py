"""The links of the pages outside the manual. `make docs` checks those within it."""

import re

import pytest
from helpers import ROOT


def anchors_of(page):
    """Return the anchor that GitHub gives each heading of a page."""
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "name", ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", "config/README.md"]
)
def test_every_link_leads_to_a_file_and_a_heading(name):
    page = ROOT / name
    links = re.findall(r"\]\((?!https?:)([^)#]+)#?([^)]*)\)", page.read_text())
    assert links
    for file, anchor in links:
        assert (page.parent / file).exists(), file
        assert not anchor or anchor in anchors_of(page.parent / file), f"{file}#{anchor}"
