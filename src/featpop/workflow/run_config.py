"""Find the config of a run, whether featpop is the main workflow or an imported module.

As the main workflow, featpop reads the config files itself, and takes each value as it is spelt. A
module instead receives values that Snakemake has parsed as YAML 1.1, where `9:1` is 541, `010` is 8
and `no` is false. Such values are refused, because their meaning has changed.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from featpop import config as configuration
from featpop.config import Config
from featpop.errors import InputError
from featpop.workflow import ROOT, internals
from featpop.yamlfile import validated

CONFIG_VARIABLE = "FEATPOP_CONFIG"
"""The environment variable through which `featpop run` names its config file."""
_PLACE = "The config of the module featpop: "
_MISREAD = re.compile(r"(?i)yes|no|on|off|[-+]?(\d[\d_]*(:\d+)+(\.\d*)?|0[0-9xb][\da-f_]*)")
"""The spellings that YAML 1.1 turns into a truth value, or into a number in another base."""


def load_config(workflow: Any, module_config: Mapping[str, Any]) -> Config:
    """Return the checked config. `module_config` is the Snakefile's own `config`."""
    files, overrides = internals.config_sources(workflow)
    if not internals.is_module(workflow):
        # The user's config replaces the demo's whole, which Snakemake's `configfile:` cannot do.
        if CONFIG_VARIABLE in os.environ:
            files.insert(0, Path(os.environ[CONFIG_VARIABLE]))
        return configuration.load(files or [ROOT / "config.yaml"], overrides)
    if internals.has_path_prefix(workflow):
        raise InputError(
            "The module featpop takes no `prefix` or `replace_prefix`. It writes to"
            " results/<name>/, so give each import its own `name` in its config."
        )
    if not module_config:
        raise InputError("The module featpop needs a config. Add `config: config` to `module`.")
    return parse_module_config(module_config, files)


def parse_module_config(values: Mapping[str, Any], files: Sequence[Path]) -> Config:
    """Check a config that was parsed as YAML 1.1, using the files to see how it was spelt."""
    spellings: dict[tuple[str, str], str] = {}
    for file in files:
        document = yaml.compose(file.read_bytes(), yaml.SafeLoader)
        for key, text in _unquoted_scalars(document):
            spellings[key, repr(yaml.safe_load(text))] = text
    return validated(Config, _as_spelt(values, spellings, path=()), _PLACE)


def _unquoted_scalars(node: yaml.Node | None, key: str = "") -> Iterator[tuple[str, str]]:
    """Yield the text of each scalar that YAML 1.1 reads as a number, date or truth value.

    Each comes after the nearest key above it. The keys of a mapping count as such scalars too.
    """
    if isinstance(node, yaml.MappingNode):
        for key_node, value_node in node.value:
            yield from _unquoted_scalars(key_node, key)
            yield from _unquoted_scalars(value_node, str(key_node.value))
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _unquoted_scalars(item, key)
    elif node and node.tag.endswith(("bool", "int", "float", "timestamp")):
        yield key, node.value


def _as_spelt(value: Any, spellings: Mapping[tuple[str, str], str], path: tuple[str, ...]) -> Any:
    """Replace each parsed scalar by its text in the files, and refuse one that was misread."""
    if isinstance(value, Mapping):
        keys = [_as_spelt(key, spellings, path) for key in value]
        return {
            key: _as_spelt(item, spellings, (*path, str(key)))
            for key, item in zip(keys, value.values(), strict=True)
        }
    if isinstance(value, list | tuple):
        return [_as_spelt(item, spellings, path) for item in value]
    text = spellings.get((path[-1], repr(value))) if path else None
    if text and _MISREAD.fullmatch(text):
        raise InputError(
            f"{_PLACE}{'.'.join(path)}: Snakemake has read {text} as {value!r}."
            f' Quote it, as in "{text}", or write {str(value).lower()} if you mean that.'
        )
    return text or (str(value) if isinstance(value, Path) else value)
