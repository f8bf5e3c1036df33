"""Read the labelled flows of ISCX 2012, which are published as XML."""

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
"""The fields of a flow that the UIAD paper takes as features."""
COLUMNS = (*FEATURES, "source", "destination", "Tag")
"""All fields that are read. `Tag` is the label."""


def read_rows(stream: BinaryIO, path: Path) -> Iterator[list[str | None]]:
    """Yield the values of `COLUMNS` for each flow. `path` names the file in errors.

    A flow is any element, whatever its name, that has one of those fields as a child. Each flow is
    discarded once it has been read, so that the file need not fit in memory.
    """
    open_elements = []
    try:
        for event, element in ElementTree.iterparse(stream, ("start", "end"), forbid_dtd=True):
            if event == "start":
                open_elements.append(element)
                continue
            open_elements.pop()
            if len(element) == 0:
                continue
            # A tag may start with a namespace in braces.
            fields = {child.tag.rpartition("}")[2]: child.text for child in element}
            if not fields.keys().isdisjoint(COLUMNS):
                yield [fields.get(name) for name in COLUMNS]
            if open_elements:
                open_elements[-1].remove(element)
    except DefusedXmlException:
        raise InputError(
            f"{path} declares a DOCTYPE or entities, which ISCX 2012's files never do and which are"
            " unsafe to read. Remove the declaration, or get the original file."
        ) from None
    except ElementTree.ParseError as error:
        raise InputError(
            f"{path} is not valid XML: {error}. Correct it there, or get it again if it is cut"
            " short."
        ) from None
