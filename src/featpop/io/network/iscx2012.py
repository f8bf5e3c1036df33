"""ISCX 2012's labelled flows, which are XML."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from defusedxml import DefusedXmlException, ElementTree

from featpop.errors import InputError

FEATURES = (
    "appName",
    "totalSourceBytes",
    "totalDestinationBytes",
    "totalDestinationPackets",
    "totalSourcePackets",
    "direction",
    "sourceTCPFlagsDescription",
    "destinationTCPFlagsDescription",
    "protocolName",
    "sourcePort",
    "destinationPort",
)
COLUMNS = (*FEATURES, "source", "destination", "Tag")


def records(stream: BinaryIO, path: Path) -> Iterator[list[str | None]]:
    """Each element that holds a flow's fields, whatever its name. Only one is in memory."""
    opened = []
    try:
        for event, element in ElementTree.iterparse(stream, ("start", "end"), forbid_dtd=True):
            if event == "start":
                opened.append(element)
                continue
            opened.pop()
            if len(element):
                fields = {child.tag.rpartition("}")[2]: child.text for child in element}
                if not fields.keys().isdisjoint(COLUMNS):
                    yield [fields.get(name) for name in COLUMNS]
                if opened:
                    opened[-1].remove(element)
    except DefusedXmlException:
        raise InputError(f"{path} declares a DOCTYPE or entities, which flows never do.") from None
    except ElementTree.ParseError as error:
        raise InputError(f"{path} is not valid XML: {error}. Mend it; is it cut short?") from None
