"""Save and load detectors.

A detector's file is a NumPy archive of plain arrays, one of which holds a header in JSON. The
header describes the detector as a tree of nodes, each of which has a `kind`:

- `array` refers to another array of the archive by its `name`.
- `json` holds a plain `value`.
- `list` holds further nodes as its `items`.
- `Reading` holds the read settings as its `value`.
- Each kind in `KINDS` is a dataclass, and holds a node for each of its `fields`.

`KINDS` fixes the names that the file uses, so the classes and their fields can be renamed freely.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from featpop import __version__
from featpop.arrays import FeatureValues
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.preparation import Feature, Preparation
from featpop.detection.adaptation.engine import HigherOf, RankedForest
from featpop.detection.adaptation.known_attacks import KnownAttacks, known_attacks_path
from featpop.detection.detector import Detector
from featpop.detection.drift import Reference
from featpop.detection.engines import AttackClassifier, SharedBudget, TwoStage, Vote
from featpop.detection.rules.rule import Rule
from featpop.errors import InputError
from featpop.evaluation.thresholds import Threshold
from featpop.io.formats import BUILT_IN
from featpop.learners.profile import Profile
from featpop.trees.forest import Forest

FORMAT_VERSION = 4
_KEYS_BEFORE_FORMAT_4: dict[str, dict[str, Any]] = {"zeek": {"zero_if_unset": []}}
"""For each built-in format that has changed its reading, the keys that restore the earlier one."""
MAX_UNPACKED_BYTES = 8 << 30
"""A file is refused if its arrays would take more than this after unpacking."""

KINDS: dict[str, tuple[Any, str]] = {
    "Detector": (
        Detector,
        "reading preparation fill engine threshold reference namer averages rule header alerts"
        " needs_adapting",
    ),
    "Preparation": (Preparation, "features"),
    "Feature": (Feature, "name categories case_sensitive offset missing_words"),
    "Threshold": (Threshold, "value basis rate"),
    "Reference": (Reference, "edges counts usual"),
    "Rule": (Rule, "features clauses record"),
    "Forest": (Forest, "roots children feature threshold value logistic base float32"),
    "SharedBudget": (SharedBudget, "forest kind_tree rival_scores"),
    "Vote": (Vote, "tree forest rows attack"),
    "Namer": (AttackClassifier, "forest types"),
    "Profile": (Profile, "attributes values distinct scores size sender senders moments bound"),
    "TwoStage": (TwoStage, "profile second"),
    "KnownAttacks": (KnownAttacks, "preparation values detector"),
    "RankedForest": (RankedForest, "forest forest_scores ranked_scores"),
    "HigherOf": (HigherOf, "first second"),
}
"""Each kind's class, and the names that the file gives its fields, in the order of those fields.

A later format may add fields only at the end. They get their defaults when an older file is read.
"""

_Node = dict[str, Any]
"""One node of the header's tree."""

_WHERE_DETECTORS_ARE = (
    "The studies popularity, transfer, ccaid and uiad save their detectors as"
    " results/<name>/<study>/detector.npz."
)


def detector_files(
    study: str, detector: Detector, preparation: Preparation, attacks: FeatureValues
) -> dict[str, bytes]:
    """Return the contents of a study's detector file and of its file of known attacks.

    The keys are the files' paths within the results folder. `attacks` holds the attack rows that
    `featpop adapt` will learn from, and `preparation` describes their features.
    """
    path = Path(study, "detector.npz")
    content = to_bytes(detector)
    known_attacks = KnownAttacks(
        preparation=preparation,
        values=attacks.astype(np.float32),
        detector_sha256=hashlib.sha256(content).hexdigest(),
    )
    return {str(path): content, str(known_attacks_path(path)): to_bytes(known_attacks)}


def to_bytes(detector: Detector | KnownAttacks) -> bytes:
    """Return the content of the file that stores a detector, or a detector's known attacks.

    Parameters
    ----------
    detector : Detector or KnownAttacks
        The object to store. All that it holds must be an array, a JSON value, read settings or an
        instance of a class in `KINDS`. In particular, the engine cannot be an arbitrary function.

    Returns
    -------
    bytes
        A compressed NumPy archive in the format `FORMAT_VERSION`.

    See Also
    --------
    load : Read a detector back. Its example saves a whole detector.

    Examples
    --------
    >>> attacks = KnownAttacks(Preparation([Feature("bytes")]), np.ones((5, 1), np.float32), "")
    >>> with np.load(io.BytesIO(to_bytes(attacks))) as archive:
    ...     header = json.loads(archive["header"].item())
    >>> header["detector"]["fields"]["values"]
    {'kind': 'array', 'name': '0'}
    """
    arrays: dict[str, Any] = {}
    header = {
        "format_version": FORMAT_VERSION,
        "written_by": f"featpop {__version__}",
        "detector": _to_node(detector, arrays),
    }
    buffer = io.BytesIO()
    np.savez_compressed(buffer, header=np.array(json.dumps(header).encode()), **arrays)
    return buffer.getvalue()


def load(path: Path) -> Detector:
    """Read a detector's file, in the present format or an earlier one.

    No pickle and no other code from the file is run.

    Parameters
    ----------
    path : Path
        The file, such as `results/demo/popularity/detector.npz`.

    Returns
    -------
    Detector
        The detector. It has judged one row as a check that the file is intact.

    Raises
    ------
    InputError
        If the file is absent or damaged, holds no detector, or has a later format.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> rows = np.arange(100.0)[:, None]
    >>> detector = Detector(
    ...     read_settings=ReadSettings(format="table"),
    ...     preparation=Preparation([Feature("bytes")]),
    ...     fill=np.array([50.0]),
    ...     engine=Forest.constant(),
    ...     threshold=Threshold(0.9, "a fixed value"),
    ...     reference=Reference.of(rows, ["ok"] * 100, rows),
    ... )
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "detector.npz")
    ...     _ = path.write_bytes(to_bytes(detector))
    ...     load(path).threshold
    Threshold(value=0.9, basis='a fixed value', rate=None)
    """
    if not path.is_file():
        raise InputError(
            f"There is no file {path}. {_WHERE_DETECTORS_ARE} If a study saved none, its report"
            " says why."
        )
    damage_message = f"{path} is not a featpop detector, or is damaged. {_WHERE_DETECTORS_ARE}"
    content: Detector | str = _read(path, _try_out_detector, damage_message)
    if isinstance(content, str):
        # Where a study had no detector, format 1 stored the reason in its place.
        raise InputError(f"{path} holds no detector: {content}")
    return content


def load_known(detector_path: Path) -> KnownAttacks:
    """Read the known attacks that lie beside a detector's file, and check that they are its own."""
    fix = "Run the study `popularity` or `transfer` again, and adapt the detector that it saves."
    path = known_attacks_path(detector_path)
    if not path.is_file():
        raise InputError(
            f"{detector_path} cannot be adapted, because its file of attack rows, {path}, is"
            f" missing. {fix} If this detector is itself an adapted one, start from the study's"
            " detector instead."
        )
    known_attacks: KnownAttacks = _read(path, _try_out_known_attacks, f"{path} is damaged. {fix}")
    if known_attacks.detector_sha256 != hashlib.sha256(detector_path.read_bytes()).hexdigest():
        raise InputError(f"{path} belongs to another detector than {detector_path}. {fix}")
    return known_attacks


def _try_out_detector(content: Detector | str) -> None:
    """Use a detector once, which raises an error if its arrays do not fit together."""
    if isinstance(content, str):
        return
    content.judge(content.fill[None])
    if content.rule:
        content.rule.lines()


def _try_out_known_attacks(known_attacks: KnownAttacks) -> object:
    """Use the first attack row, which raises an error if it is absent or has the wrong width."""
    return known_attacks.preparation.unseen(known_attacks.values)[0]


def _read(path: Path, try_out: Callable[[Any], object], damage_message: str) -> Any:
    """Return the object that a file stores, after passing it to `try_out`.

    Any error in reading or trying it becomes an `InputError` with the `damage_message`.
    """
    try:
        with zipfile.ZipFile(path) as file:
            if sum(member.file_size for member in file.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError("the arrays are too large")
        with np.load(path, allow_pickle=False) as archive:
            header = json.loads(archive["header"].item())
            version = header["format_version"]
            if version <= FORMAT_VERSION:
                root = _upgrade_format_1(header["detector"]) if version == 1 else header["detector"]
                content = _from_node(root, archive)
                if version < 4 and isinstance(content, Detector):
                    content = _with_reading_before_format_4(content)
                try_out(content)
    except Exception:  # One flipped bit can make zipfile, NumPy or JSON raise nearly anything.
        raise InputError(damage_message) from None
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, but this release of featpop reads only versions"
            f" up to {FORMAT_VERSION}. Upgrade featpop."
        )
    return content


def _to_node(value: Any, arrays: dict[str, Any]) -> _Node:
    """Return the node that describes a value, and add the value's arrays to `arrays`."""
    if isinstance(value, np.ndarray):
        array_name = str(len(arrays))
        arrays[array_name] = value
        return {"kind": "array", "name": array_name}
    if isinstance(value, ReadSettings):
        return {"kind": "Reading", "value": value.model_dump(exclude_defaults=True)}
    if isinstance(value, list) and value and isinstance(value[0], Feature | np.ndarray):
        return {"kind": "list", "items": [_to_node(item, arrays) for item in value]}
    for kind, (kind_class, stored_names) in KINDS.items():
        if type(value) is kind_class:
            field_nodes = {
                stored_name: _to_node(getattr(value, field.name), arrays)
                for stored_name, field in zip(stored_names.split(), fields(kind_class), strict=True)
            }
            return {"kind": kind, "fields": field_nodes}
    return {"kind": "json", "value": value}


def _from_node(node: _Node, arrays: Mapping[str, Any]) -> Any:
    """Return the value that a node describes."""
    match node["kind"]:
        case "array":
            return arrays[node["name"]]
        case "json":
            return node["value"]
        case "list":
            return [_from_node(item, arrays) for item in node["items"]]
        case "Reading":
            file_format = node["value"]["format"]
            # Any other name would be taken for the path of a format's file, and be opened.
            if isinstance(file_format, str) and file_format not in BUILT_IN:
                raise ValueError("a detector must not refer to another file")
            return ReadSettings(**node["value"])
    kind_class, stored_names = KINDS[node["kind"]]
    field_nodes = node["fields"]
    field_values = [
        _from_node(field_nodes[name], arrays)
        for name in stored_names.split()
        if name in field_nodes
    ]
    return kind_class(*field_values)


def _with_reading_before_format_4(detector: Detector) -> Detector:
    """Return a detector of the formats 1 to 3 with the reading that it was trained with.

    Zeek's unset values were then missing numbers, which the median fills in. The altered format is
    saved in full, so a detector that is adapted from this one keeps that reading too.
    """
    file_format = detector.read_settings.format
    earlier_format = file_format.model_copy(update=_KEYS_BEFORE_FORMAT_4.get(file_format.name))
    read_settings = detector.read_settings.model_copy(update={"format": earlier_format})
    return replace(detector, read_settings=read_settings)


def _upgrade_format_1(node: _Node) -> _Node:
    """Return a node of format 1 as the present format would store it.

    Format 1 holds the read settings and the preparation together in one node, `inputs`. It marks a
    logistic forest by wrapping it in a node of the kind `Boosted`.
    """
    if "fields" not in node:
        return node
    kind = node["kind"]
    field_nodes = {name: _upgrade_format_1(child) for name, child in node["fields"].items()}
    added_values: dict[str, Any] = {}
    match kind:
        case "Forest":
            added_values = {"logistic": False, "base": 0.0, "float32": False}
        case "Boosted":
            forest = field_nodes["forest"]
            kind = forest["kind"]
            field_nodes = forest["fields"]
            added_values = {"logistic": True}
        case "Detector":
            input_nodes = field_nodes["inputs"]["fields"]
            inputs = {name: child["value"] for name, child in input_nodes.items()}
            features = list(map(Feature, inputs.pop("columns"), inputs.pop("categories")))
            field_nodes["reading"] = {"kind": "Reading", "value": inputs}
            added_values = {"preparation": Preparation(features), "averages": False}
    field_nodes |= {name: {"kind": "json", "value": value} for name, value in added_values.items()}
    return {"kind": kind, "fields": field_nodes}
