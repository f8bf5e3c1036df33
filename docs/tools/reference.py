"""Update the generated parts of the manual's three reference pages from featpop's source.

Run it with `make reference`. Each page is written by hand, apart from its *blocks*. A block lies
between two markers, and this script replaces its content:

    <!-- generated: NAME -->
    <!-- end generated -->

To change a block, edit the docstring or help text that it comes from, and run the script again.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from api_reference import api_blocks
from command_reference import command_blocks
from config_reference import config_blocks

DOCS = Path(__file__).parents[1]

BLOCKS_BY_PAGE = {
    "configuration.md": config_blocks,
    "commands.md": command_blocks,
    "api.md": api_blocks,
}
"""For each page, the function that returns the Markdown of its blocks, by their names."""

_BLOCK = re.compile(r"(<!-- generated: (\S+) -->\n).*?(<!-- end generated -->)", re.DOTALL)


def fill_blocks(page: str, blocks: Mapping[str, str]) -> str:
    """Return the text of a page with new content in its blocks.

    Raise a `ValueError` unless the page marks exactly these blocks. A new command or config section
    therefore cannot be left out of the manual by accident.
    """
    marked_names = {match[2] for match in _BLOCK.finditer(page)}
    if missing := sorted(blocks.keys() - marked_names):
        raise ValueError(f"Add markers to the page for the blocks {missing}.")
    if unknown := sorted(marked_names - blocks.keys()):
        raise ValueError(f"Remove the blocks {unknown} from the page; the source has no such part.")
    return _BLOCK.sub(lambda match: f"{match[1]}\n{blocks[match[2]]}\n\n{match[3]}", page)


def updated_page(name: str) -> str:
    """Return the text that the page of this name should have."""
    return fill_blocks((DOCS / name).read_text("utf-8"), BLOCKS_BY_PAGE[name]())


def main() -> None:
    """Update all three pages in place."""
    for name in BLOCKS_BY_PAGE:
        (DOCS / name).write_text(updated_page(name), "utf-8")


if __name__ == "__main__":
    main()
