"""A detector's file: a NumPy archive of plain arrays, one of which holds a header in JSON.

The header is a tree of parts. `KINDS` fixes the name of each kind of part and of its fields, so
that the classes behind them can be renamed freely.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from featpop import __version__
from featpop.arrays import FeatureValues
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.preparation import Feature, Preparation
from featpop.detection.adaptation.known_attacks import KnownAttacks, beside
from featpop.detection.detector import Detector, Threshold
from featpop.detection.drift import Reference
from featpop.detection.engines import AttackClassifier, TwoStage, Vote
from featpop.detection.rules.rule import Rule
from featpop.errors import InputError
from featpop.io.formats import BUILT_IN
from featpop.learners.profile import Profile
from featpop.trees.forest import Forest

FORMAT_VERSION = 3
MOST_BYTES = 8 << 30
"""Of a file's arrays, unpacked."""

_WHERE = "popularity, transfer, ccaid and uiad save theirs as results/<name>/<study>/detector.npz."

KINDS: dict[str, tuple[Any, str]] = {
    "Detector": (
        Detector,
        "reading preparation fill engine threshold reference namer averages rule header alerts",
    ),
    "Preparation": (Preparation, "features"),
    "Feature": (Feature, "name categories case_sensitive offset missing_words"),
    "Threshold": (Threshold, "value basis rate"),
    "Reference": (Reference, "edges counts usual"),
    "Rule": (Rule, "features clauses record"),
    "Forest": (Forest, "roots children feature threshold value logistic base float32"),
    "Vote": (Vote, "tree forest rows attack"),
    "Namer": (AttackClassifier, "forest types"),
    "Profile": (Profile, "attributes values distinct scores size sender senders moments bound"),
    "TwoStage": (TwoStage, "profile second"),
    "KnownAttacks": (KnownAttacks, "preparation values detector"),
}
"""By its name in the file: the class, and the file's names for its fields, in their order.

Later versions add fields at the end, and an earlier file gets their defaults.
"""


def detector_files(
    study: str, detector: Detector, preparation: Preparation, attacks: FeatureValues
) -> dict[str, bytes]:
    """By their paths among the results: a detector, and the attack rows for `featpop adapt`."""
    path, content = Path(study, "detector.npz"), to_bytes(detector)
    rows = KnownAttacks(
        preparation, attacks.astype(np.float32), hashlib.sha256(content).hexdigest()
    )
    return {str(path): content, str(beside(path)): to_bytes(rows)}


def to_bytes(detector: Detector | KnownAttacks) -> bytes:
    arrays: dict[str, Any] = {}

    def packed(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name := str(len(arrays))] = value
            return {"kind": "array", "name": name}
        if isinstance(value, ReadSettings):
            return {"kind": "Reading", "value": value.model_dump(exclude_defaults=True)}
        if isinstance(value, list) and value and isinstance(value[0], Feature):
            return {"kind": "list", "items": list(map(packed, value))}
        for kind, (kind_class, names) in KINDS.items():
            if type(value) is kind_class:
                own = (packed(getattr(value, field.name)) for field in fields(kind_class))
                return {"kind": kind, "fields": dict(zip(names.split(), own, strict=True))}
        return {"kind": "json", "value": value}

    header = {"format_version": FORMAT_VERSION, "written_by": f"featpop {__version__}"}
    text = json.dumps(header | {"detector": packed(detector)})
    np.savez_compressed(file := io.BytesIO(), header=np.array(text.encode()), **arrays)
    return file.getvalue()


def load(path: Path) -> Detector:
    if not path.is_file():
        raise InputError(f"{path} is no file. {_WHERE} Where one has none, its report says why.")
    detector: Detector | str = _read(
        path,
        lambda own: (
            isinstance(own, str) or (own.judge(own.fill[None]), own.rule and own.rule.lines())
        ),
        f"is not a featpop detector, or is damaged. {_WHERE}",
    )
    if isinstance(detector, str):  # version 1 saved the reason in place of a detector
        raise InputError(f"{path} holds no detector: {detector}")
    return detector


def load_known(detector: Path) -> KnownAttacks:
    """The attack rows beside this detector."""
    again = "Run the study `popularity` or `transfer` again, and adapt the detector that it saves."
    if not (path := beside(detector)).is_file():
        raise InputError(
            f"{detector} cannot be adapted without its attack rows, {path}. {again} If you have"
            " adapted this one already, start from the study's."
        )
    known: KnownAttacks = _read(
        path, lambda own: own.preparation.unseen(own.values)[0], f"is damaged. {again}"
    )
    if known.detector != hashlib.sha256(detector.read_bytes()).hexdigest():
        raise InputError(f"{path} belongs to another detector than {detector}. {again}")
    return known


def _read(path: Path, use: Callable[[Any], object], if_damaged: str) -> Any:
    """`use` tries whether the parts that were read fit together."""

    def unpacked(part: dict[str, Any]) -> Any:
        match part["kind"]:
            case "array":
                return archive[part["name"]]
            case "json":
                return part["value"]
            case "list":
                return list(map(unpacked, part["items"]))
            case "Reading":
                own = part["value"]
                if isinstance(own["format"], str) and own["format"] not in BUILT_IN:
                    raise ValueError("a detector names no other file")
                return ReadSettings(**own)
        kind_class, names = KINDS[part["kind"]]
        own = part["fields"]
        return kind_class(*(unpacked(own[name]) for name in names.split() if name in own))

    try:
        with zipfile.ZipFile(path) as file:
            if sum(member.file_size for member in file.infolist()) > MOST_BYTES:
                raise ValueError("too large")
        with np.load(path, allow_pickle=False) as archive:
            header = json.loads(archive["header"].item())
            written = header["format_version"]
            if written <= FORMAT_VERSION:
                part = header["detector"]
                use(content := unpacked(_from_version_1(part) if written == 1 else part))
    except Exception:  # one flipped bit can make zipfile, NumPy or JSON raise nearly anything
        raise InputError(f"{path} {if_damaged}") from None
    if written > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {written}, and this featpop reads up to {FORMAT_VERSION}."
            " Upgrade featpop."
        )
    return content


def _from_version_1(part: dict[str, Any]) -> dict[str, Any]:
    """It has `Inputs` for the reading and preparation, and `Boosted` around a logistic forest."""
    if "fields" not in part:
        return part
    fields = {name: _from_version_1(field) for name, field in part["fields"].items()}
    added: dict[str, Any] = {}
    match part["kind"]:
        case "Forest":
            added = {"logistic": False, "base": 0.0, "float32": False}
        case "Boosted":
            part, fields, added = fields["forest"], fields["forest"]["fields"], {"logistic": True}
        case "Detector":
            inputs = {key: field["value"] for key, field in fields["inputs"]["fields"].items()}
            features = list(map(Feature, inputs.pop("columns"), inputs.pop("categories")))
            fields["reading"] = {"kind": "Reading", "value": inputs}
            added = {"preparation": Preparation(features), "averages": False}
    fields |= {name: {"kind": "json", "value": value} for name, value in added.items()}
    return {"kind": part["kind"], "fields": fields}
