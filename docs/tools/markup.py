"""Write the pieces of Markdown that the reference pages share."""

import re
import textwrap

WIDTH = 120
"""The column at which prose is wrapped."""

_NO_BREAK = "\0"
"""The stand-in for a space at which a line must not break."""

_UNBREAKABLE = re.compile(r"`[^`]*`| (?:[-+*>#]|\d+[.)])(?= )")
"""Inline code, or a word that would start a list, quote or heading at the start of a line."""


def paragraph(text: str, first_indent: str = "", indent: str = "") -> str:
    """Return the text as one wrapped paragraph."""
    one_line = " ".join(text.split())
    protected = _UNBREAKABLE.sub(lambda match: match[0].replace(" ", _NO_BREAK), one_line)
    wrapped = textwrap.fill(
        protected,
        WIDTH,
        initial_indent=first_indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return wrapped.replace(_NO_BREAK, " ")


def definition(name: str, details: str, description: str) -> str:
    """Return a list item that describes a name. Any details follow the name in parentheses."""
    term = f"**`{name}`** ({details})" if details else f"**`{name}`**"
    return paragraph(f"{term}: {description}", first_indent="- ", indent="  ")


def code_block(code: str, language: str) -> str:
    """Return the code in a fence."""
    return f"```{language}\n{code}\n```"


def join_blocks(*blocks: str) -> str:
    """Join paragraphs, lists and the like with blank lines, omitting the empty ones."""
    return "\n\n".join(block for block in blocks if block)
