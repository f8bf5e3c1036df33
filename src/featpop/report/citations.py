"""Write a study's methods paragraph as plain text and as LaTeX, with its references.

The paragraph cites entries of `citations.bib` as `[@key]` or `[@key, @key]`, after a space. A key
consists of lower-case letters and the year.
"""

import re
import textwrap
from pathlib import Path

from featpop.report.latex import escape

_CITATION = re.compile(r" \[@([a-z]+\d{4}(?:, @[a-z]+\d{4})*)\]")
"""Matches one citation and the space before it. Its group holds the keys."""
_KEY_SEPARATOR = ", @"
_BIB_ENTRY = re.compile(r"@\w+\{(?P<key>\w+),.*?\n\}\n", re.DOTALL)
_SURNAME = re.compile(r"(?:author = \{|(?<=[.] )and )(\w+),")
"""Matches each surname in a field such as `author = {Nadeau, C. and Bengio, Y.}`."""

_BIBLIOGRAPHY = Path(__file__).with_suffix(".bib").read_text("utf-8")
ENTRIES = {match["key"]: match[0] for match in _BIB_ENTRY.finditer(_BIBLIOGRAPHY)}
"""The text of each BibTeX entry, by its key."""


def as_text(paragraph: str) -> str:
    """Return the paragraph with each citation spelled out as authors and year.

    >>> as_text("Tests are corrected [@nadeau2003, @holm1979].")
    'Tests are corrected (Nadeau and Bengio, 2003; Holm, 1979).'
    """

    def spell_out(citation: re.Match[str]) -> str:
        works = [_authors_and_year(key) for key in citation[1].split(_KEY_SEPARATOR)]
        return f" ({'; '.join(works)})"

    return _CITATION.sub(spell_out, paragraph)


def methods_files(paragraph: str) -> dict[str, str]:
    """Return the content of `methods.txt`, `methods.tex` and `references.bib`, by file name."""
    return {
        "methods.txt": textwrap.fill(as_text(paragraph), 100, break_on_hyphens=False) + "\n",
        "methods.tex": _as_latex(paragraph) + "\n",
        "references.bib": "\n".join(ENTRIES[key] for key in _cited_keys(paragraph)),
    }


def _authors_and_year(key: str) -> str:
    surnames = _SURNAME.findall(ENTRIES[key])
    authors = " and ".join(surnames) if len(surnames) <= 2 else f"{surnames[0]} et al."
    return f"{authors}, {key[-4:]}"


def _as_latex(paragraph: str) -> str:
    """Return the paragraph with its text escaped, and with a LaTeX command for each citation."""
    # The split alternates between the running text and the keys of a citation.
    segments = _CITATION.split(paragraph)
    segments[::2] = [escape(text) for text in segments[::2]]
    segments[1::2] = [rf"~\cite{{{keys.replace(_KEY_SEPARATOR, ',')}}}" for keys in segments[1::2]]
    return "".join(segments)


def _cited_keys(paragraph: str) -> list[str]:
    """Return each key that the paragraph cites once, in alphabetical order."""
    keys = set()
    for citation in _CITATION.findall(paragraph):
        keys.update(citation.split(_KEY_SEPARATOR))
    return sorted(keys)
