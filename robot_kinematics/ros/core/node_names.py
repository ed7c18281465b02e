"""Renames nodes, and carries their sections of a parameter file over to the new names."""

import atexit
import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from ...errors import KinematicsError, unknown_name

_LAUNCH = "launch"  # the section that holds names, such as twist_controller_name: jog


def renamed(config: Path, given: Mapping[str, str]) -> tuple[Path, dict[str, str]]:
    """A parameter file like `config`, and each node's name.

    `given` maps each node's usual name to another, or to nothing for the one that `config` says.
    """
    try:  # Values stay as they were typed: ROS and PyYAML would read some as different types.
        document = yaml.compose(config.read_bytes(), yaml.SafeLoader)
    except (OSError, yaml.YAMLError) as error:
        raise KinematicsError(f"cannot read the config file {config}: {error}") from error
    sections = list(_sections(document))
    filed = {
        key.value: value.value
        for heading, parameters in sections
        if heading.value.rpartition("/")[2] == _LAUNCH
        for key, value in _pairs(parameters)
    }
    names = {kind: name or filed.get(f"{kind}_name") or kind for kind, name in given.items()}
    _check(names, filed)
    if all(kind == name for kind, name in names.items()) or document is None:
        return config, names

    for heading, parameters in sections:
        namespace, slash, kind = heading.value.rpartition("/")
        heading.value = namespace + slash + names.get(kind, kind)
        for _, value in _pairs(parameters):  # The simulated arm's topics move with it.
            if isinstance(value.value, str) and value.value.startswith("simulated_arm/"):
                value.value = value.value.replace(
                    "simulated_arm", names.get("simulated_arm", "simulated_arm"), 1
                )
    with tempfile.NamedTemporaryFile(suffix=".yaml", delete=False) as copy:
        copy.write(yaml.serialize(document, encoding="utf-8", allow_unicode=True))
    atexit.register(Path(copy.name).unlink, missing_ok=True)
    return Path(copy.name), names


def _check(names: dict[str, str], filed: dict[str, Any]) -> None:
    keys = [f"{kind}_name" for kind in dict.fromkeys([*names, "simulated_arm"])]
    for key in filed.keys() - set(keys):
        raise unknown_name(f"key in the config's section {_LAUNCH}:", key, keys)
    for kind, name in names.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", str(name), re.ASCII):
            raise KinematicsError(
                f"{kind}_name is {name!r}; use letters, digits and _, and no digit first"
            )
        if list(names.values()).count(name) > 1:
            raise KinematicsError(f"two nodes would be named {name}; give each its own name")


def _pairs(mapping: Any) -> list[tuple[Any, Any]]:
    pairs = mapping.value if isinstance(mapping, yaml.MappingNode) else []
    return [(key, value) for key, value in pairs if isinstance(key, yaml.ScalarNode)]


def _sections(mapping: Any) -> Iterator[tuple[Any, Any]]:
    """Each node's heading and parameters. A namespace may be a level of its own."""
    for heading, body in _pairs(mapping):
        for key, parameters in _pairs(body):
            if key.value == "ros__parameters":
                yield heading, parameters
        if heading.value != "ros__parameters":
            yield from _sections(body)
