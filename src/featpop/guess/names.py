"""Tell a column's role from its name. A name counts only where the values show nothing."""

import re

from featpop.guess.roles import ColumnRole, Role, doubt
from featpop.io.labels.guessing import has_label_in_name
from featpop.io.names import words

_SOURCE = r"(s|src|scr|source|orig|origin|client|c|local|from|sender)"
_DESTINATION = r"(d|ds|dst|des|dest|destination|resp|r|server|remote|to|target|service)"
_PORT = r"(transport )?(port|pt|prt)( num(ber)?)?"
_HOST = r"(ips?|ipv[46]|addr|address|macs?|host|hostname)"
_PREFIX = r"(?!.*\b(per|b?p|of|ct|count|unique|distinct|same|mean|avg|is|has|bad|since) )(.* )?"
"""Matches any leading words, except those that make a measurement, as in `bytes per src ip`."""

_PATTERNS = {
    Role.PORT: rf"{_PREFIX}(({_SOURCE}|{_DESTINATION}) ?{_PORT}|port ?(src|dst|dest)|(orig|resp) p)"
    r"|((tcp|udp) )?port|[sd]p",
    Role.ADDRESS: rf"{_PREFIX}(({_SOURCE}|{_DESTINATION}) ?{_HOST}|ips?|addr|address|macs?)"
    r"|id (orig|resp) h|(ip|ipv6|eth) (src|dst|source|destination)|ip(src|dst)",
    Role.TIME: rf"{_PREFIX}(timestamp|datetime|date|epoch|tsval|tsecr|(first|last) seen( ms)?)|ts"
    r"|[sl]time|(start|end|first|last) ?(time|offset|seen)?|frame time( relative)?"
    r"|flow (start|end)( \w*seconds)?",
    Role.IDENTIFIER: r"(.* )?(id|uid|uuid|guid)|index|level 0|rownames|flowid|p?pid"
    r"|frame number|(tcp|udp) stream"
    rf"|{_PREFIX}(seq( le)?|sequence|checksum|tcp (ack|nxtseq))|[sd]tcpb"
    rf"|{_PREFIX}(seq|sequence|ack|acknowledge?ment) ?(no|nr|num|number|raw)",
    Role.OTHER_LABEL: r"difficulty( level)?|attempted category",
}
"""For each role, a pattern for a column's name in lower-case words."""
_MEASUREMENT = (
    r"\b(bytes?|size|len|length|memory|window|win|count|cnt|packets?|pkts?|rate|speed|rpm|register"
    r"|duration|mean|avg|std|entropy|tcp|udp|icmp|arp|per|p|ct|unique|distinct|same|has|is)\b"
)
"""Matches the words that name a quantity or a protocol."""
_HINT = (
    r"(?<!re|ex|im)(?<!sup|air)(?<!trans)port\b"
    r"|\b(ip (enc|code|int|num)\w*|host ?name|oct(et)?\d)\b"
    r"|^(year|month|day|hour|minute|weekday)$|\b(pred|prediction|predicted|verdict|detection)\b"
)
"""Matches the words that often, but not always, mark a port, an address, a time or a label."""


def role_by_name(name: str) -> ColumnRole | None:
    """Return the role that a column's name suggests, or None if it may name a measurement.

    >>> role_by_name("srcIPAddr").role.value, role_by_name("bytes_per_src_ip")
    ('address', None)
    """
    name_in_words = " ".join(words(name))
    roles = [role for role, pattern in _PATTERNS.items() if re.fullmatch(pattern, name_in_words)]
    if has_label_in_name(name):
        roles.append(Role.OTHER_LABEL)
    if roles:
        return ColumnRole(roles[0], "its name says so")
    if re.search(_HINT, name_in_words) and not names_measurement(name):
        return doubt("its name suggests a port, an address, a time or a label")
    return None


def names_measurement(name: str) -> bool:
    """Return whether a name has a word for a quantity or a protocol, as `tcp_window` does."""
    return bool(re.search(_MEASUREMENT, " ".join(words(name))))


def names_source(name: str) -> bool:
    """Return whether the name of an address or port says that it is the source's."""
    return _names_end(name, _SOURCE)


def names_destination(name: str) -> bool:
    """Return whether the name of an address or port says that it is the destination's.

    >>> names_destination("dest_port_zeek"), names_destination("dp"), names_destination("sport")
    (True, True, False)
    """
    return _names_end(name, _DESTINATION)


def names_end_time(name: str) -> bool:
    """Return whether the name of a time says that it is the end of a flow."""
    return bool(re.search(r"(?i)end|last|stop|^(ltime|te)$", name))


def _names_end(name: str, end_pattern: str) -> bool:
    pattern = rf"(.* )?{end_pattern}( |ip|addr|mac|host|port|[ap]?$)"
    return bool(re.match(pattern, " ".join(words(name))))
