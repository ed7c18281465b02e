"""Reads YAML within stated limits."""

import math
import re
from typing import Any

import yaml

from ..errors import KinematicsError
from .files import MAX_NESTING, PathLike, read_bytes

MAX_YAML_BYTES = 2**20
MAX_VALUES = 100_000  # an alias counts as all that it stands for


class _Loader(yaml.SafeLoader):
    """Refuses repeated keys, deep nesting and aliases that multiply."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._depth = self._values = 0
        self._sizes: dict[yaml.Node, int] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        before, alias = self._values, self.check_event(yaml.AliasEvent)
        self._depth += 1
        if self._depth > MAX_NESTING or self._values > MAX_VALUES:
            raise yaml.YAMLError(f"over the limit of {MAX_NESTING} levels or {MAX_VALUES} values")
        node: Any = super().compose_node(parent, index)
        self._depth -= 1
        if alias and node not in self._sizes:
            raise yaml.YAMLError("an alias refers to itself")
        self._values += self._sizes[node] if alias else 1
        self._sizes.setdefault(node, self._values - before)
        if isinstance(node, yaml.MappingNode) and not alias:
            _check_keys(node)
        return node


def _check_keys(node: yaml.MappingNode) -> None:
    seen = set()
    for key, _ in node.value:
        if isinstance(key, yaml.ScalarNode):
            if key.value in seen:
                line = key.start_mark.line + 1
                raise yaml.YAMLError(f"line {line} repeats the key {key.value!r}; keep one")
            seen.add(key.value)


# PyYAML alone reads 1e-3 and -.5 as text, and 090 as text but 045 as octal.
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$")
_Loader.add_implicit_resolver("tag:yaml.org,2002:float", _NUMBER, list("-+.0123456789"))
_Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value))
# As in xacro, for files such as Universal Robots' joint_limits.yaml.
_Loader.add_constructor("!degrees", lambda _, node: math.radians(float(node.value)))
_Loader.add_constructor("!radians", lambda _, node: float(node.value))


def read_yaml(path: PathLike) -> Any:
    """The file as plain lists, dictionaries, text and numbers."""
    return parse_yaml(read_bytes(path, MAX_YAML_BYTES), path)


def parse_yaml(data: bytes, source: object) -> Any:
    """As `read_yaml`, for text that came from `source`."""
    if len(data) > MAX_YAML_BYTES:
        raise KinematicsError(f"{source} is over the limit of {MAX_YAML_BYTES // 2**20} MiB")
    try:
        return yaml.load(data, _Loader)
    except Exception as error:  # PyYAML lets out whatever its conversions of the text raise.
        raise KinematicsError(f"broken YAML in {source}: {error}") from error
