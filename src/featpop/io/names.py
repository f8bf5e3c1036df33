"""Compare, order and tidy the names of columns and labels, however they are spelt.

A *key* is a simplified spelling. Two names count as the same if their keys are equal.
"""

import hashlib
import re
from collections.abc import Collection, Iterable
from functools import cache
from unicodedata import normalize

# CIC-IDS2017 has a cp1252 en dash in its labels, and each copy has mangled it in its own way.
_DASH = re.compile("\u00ef\u00bf\u00bd|[\x96\ufffd\u2013\u2014]")


def tidy_label(label: str) -> str:
    """Return a label as it is shown: with plain hyphens, no stray spaces, and `1` for `1.0`."""
    label = " ".join(_DASH.sub("-", normalize("NFC", label)).split())
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", label)


def label_key(label: str) -> str:
    """Return a key for a label that ignores letter case and what separates the words.

    >>> label_key("Web Attack - XSS"), label_key("web_attack_xss")
    ('web attack xss', 'web attack xss')
    """
    return re.sub(r"(?<=[^\W_])[\s_-]+(?=[^\W_])", " ", tidy_label(label).casefold())


def value_key(value: str) -> str:
    """Return a key for any cell: its `label_key`, without the leading zeros of an IPv4 address.

    >>> value_key("172.016.114.050"), value_key("80.0"), value_key("HTTP")
    ('172.16.114.50', '80', 'http')
    """
    key = label_key(value)
    is_address = re.fullmatch(r"\d+(\.\d+){3}", key)
    return re.sub(r"\b0+(?=\d)", "", key) if is_address else key


@cache
def column_key(name: str) -> str:
    """Return a key for a column's name that ignores letter case and takes spaces for underscores.

    >>> column_key(" Flow  Bytes/s")
    'flow_bytes/s'
    """
    return re.sub(r"[\s_]+", "_", normalize("NFC", name).strip().casefold())


@cache
def letters(name: str) -> str:
    """Return only a name's letters and digits, in lower case, as a looser key than `column_key`."""
    return re.sub(r"[\W_]", "", name.casefold())


def words(name: str) -> list[str]:
    """Split a column's name into lower-case words, at punctuation and at changes of letter case.

    >>> words("srcIPAddr"), words("id.orig_h"), words("sMACs")
    (['src', 'ip', 'addr'], ['id', 'orig', 'h'], ['s', 'macs'])
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return re.findall(r"[^\W_]+", spaced.casefold())


def find_column(name: str, columns: Collection[str]) -> str | None:
    """Return the column with exactly this name, else the first with its `column_key`, else None."""
    if name in columns:
        return name
    key = column_key(name)
    return next((column for column in columns if column_key(column) == key), None)


def by_name(columns: Iterable[str]) -> list[str]:
    """Sort column names into the order in which featpop keeps features.

    The order matters, because it decides which of two equally good columns a learner uses.
    """
    return sorted(columns, key=lambda name: (column_key(name), name))


def slug(text: str, identity: str | None = None) -> str:
    """Return a file name for any text.

    The name ends in a hash of `identity`, or else of the text, so that different identities give
    different names on any file system. Text that is already a plain file name and has no
    `identity` is returned as it is.

    >>> slug("port_scan"), slug("Port Scan")[:10]
    ('port_scan', 'port_scan-')
    """
    plain = re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")[:48]
    if identity is None and plain == text:
        return plain
    digest = hashlib.sha256((identity or text).encode()).hexdigest()[:8]
    return f"{plain}-{digest}".lstrip("-")
