"""A detector's file: a NumPy archive of plain arrays, one of which holds a header in JSON.

The names of the classes in `KINDS`, and of their fields, are part of the format.
"""

import json
import zipfile
import zlib
from dataclasses import fields, is_dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from featpop.detection.detector import Detector, Threshold
from featpop.detection.drift import Reference
from featpop.detection.engines import Boosted, Namer, TwoStage, Vote
from featpop.detection.forest import Forest
from featpop.detection.inputs import Inputs
from featpop.detection.profile import Profile
from featpop.errors import InputError

FORMAT_VERSION = 1

_WHERE = "popularity, ccaid and uiad save theirs as results/<name>/<study>/detector.npz."

KINDS = {
    kind.__name__: kind
    for kind in (
        Detector,
        Inputs,
        Threshold,
        Reference,
        Forest,
        Boosted,
        Vote,
        Namer,
        Profile,
        TwoStage,
    )
}


def save(path: Path, detector: Detector | str) -> None:
    """A study that could make no detector saves the reason, for `featpop detect` to give."""
    arrays: dict[str, Any] = {}

    def packed(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name := str(len(arrays))] = value
            return {"kind": "array", "name": name}
        if is_dataclass(value):
            own = {field.name: packed(getattr(value, field.name)) for field in fields(value)}
            return {"kind": type(value).__name__, "fields": own}
        return {"kind": "json", "value": value}

    header = {"format_version": FORMAT_VERSION, "written_by": f"featpop {version('featpop')}"}
    text = json.dumps(header | {"detector": packed(detector)})
    with path.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, header=np.array(text.encode()), **arrays)


def load(path: Path) -> Detector:
    def unpacked(part: dict[str, Any]) -> Any:
        if part["kind"] == "array":
            return archive[part["name"]]
        if part["kind"] == "json":
            return part["value"]
        return KINDS[part["kind"]](**{name: unpacked(own) for name, own in part["fields"].items()})

    if not path.is_file():
        raise InputError(f"{path} is no file. {_WHERE}")
    try:
        with np.load(path, allow_pickle=False) as archive:
            header = json.loads(archive["header"].item())
            if header["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {header['format_version']}, and this featpop reads"
                    f" up to {FORMAT_VERSION}. Upgrade featpop."
                )
            detector = unpacked(header["detector"])
        if isinstance(detector, str):
            raise InputError(f"{path} holds no detector: {detector}")
        detector.judge(detector.fill[None])  # its parts must fit together
    except InputError:
        raise
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        EOFError,
        zipfile.BadZipFile,
        zlib.error,
    ):
        raise InputError(f"{path} is not a featpop detector, or is damaged. {_WHERE}") from None
    return detector
