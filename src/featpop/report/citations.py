"""A methods paragraph as text and as LaTeX. In it, `[@key, @key]` cites from citations.bib."""

import re
import textwrap
from pathlib import Path

from featpop.report.latex import escape

_CITATION = re.compile(r" \[@([a-z]+\d{4}(?:, @[a-z]+\d{4})*)\]")
_BIB = Path(__file__).with_suffix(".bib").read_text("utf-8")
ENTRIES = {key: entry for entry, key in re.findall(r"(@\w+\{(\w+),.*?\n\}\n)", _BIB, re.DOTALL)}


def as_text(paragraph: str) -> str:
    """
    >>> as_text("Tests are corrected [@nadeau2003, @holm1979].")
    'Tests are corrected (Nadeau and Bengio, 2003; Holm, 1979).'
    """

    def named(key: str) -> str:
        first, *others = re.findall(r"(?:author = \{|(?<=[.] )and )(\w+),", ENTRIES[key])
        more = "" if not others else f" and {others[0]}" if len(others) == 1 else " et al."
        return f"{first}{more}, {key[-4:]}"

    return _CITATION.sub(lambda at: f" ({'; '.join(map(named, at[1].split(', @')))})", paragraph)


def methods_files(paragraph: str) -> dict[str, str]:
    pieces = _CITATION.split(paragraph)
    cited = [keys.split(", @") for keys in pieces[1::2]]
    pieces[::2] = map(escape, pieces[::2])
    pieces[1::2] = (rf"~\cite{{{','.join(keys)}}}" for keys in cited)
    return {
        "methods.txt": textwrap.fill(as_text(paragraph), 100, break_on_hyphens=False) + "\n",
        "methods.tex": "".join(pieces) + "\n",
        "references.bib": "\n".join(ENTRIES[key] for key in sorted(set().union(*cited))),
    }
