"""Node parameters, each declared once. The reference page is generated from the declarations."""

import difflib
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node

from ...errors import KinematicsError, unknown_name

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Parameter:
    """One setting. Its type is its default's; a tuple is a list of `items`, and None one of them.

    A `live` one may change while the node runs. `<name>` in `name` stands for any word, which
    makes a family such as "frames.<name>.xyz".
    """

    name: str
    default: Any
    description: str
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[str, ...] = ()
    items: type = float
    length: int | None = None
    live: bool = False

    def check(self, value: Any, name: str) -> Any:
        """`value` in this parameter's type: 100 serves for 100.0, and one item for a list."""
        if value is None:
            return self.default
        if self.default is None:
            return self._check_one(value, self.items, name)
        if not isinstance(self.default, tuple):
            return self._check_one(value, type(self.default), name)
        if isinstance(value, str | int | float):
            value = [] if value == "" else [value]
        values = tuple(self._check_one(item, self.items, name) for item in value if item != "")
        if self.length is not None and len(values) not in (self.length, len(self.default)):
            raise KinematicsError(f"parameter {name} needs {self.length} values; got {len(values)}")
        return values

    def _check_one(self, value: Any, kind: type, name: str) -> Any:
        if kind is float and type(value) is int:
            value = float(value)
        if type(value) is not kind:
            raise KinematicsError(f"parameter {name} must be {_KINDS[kind]}; got {value!r:.80}")
        if isinstance(value, int | float) and not self.low <= value <= self.high:
            raise KinematicsError(
                f"parameter {name} must be from {self.low:g} to {self.high:g}; got {value}"
            )
        if self.choices and value not in self.choices:
            raise unknown_name(f"value of parameter {name}:", value, self.choices)
        return value


class Settings(dict[str, Any]):
    """The checked values of a node's parameters, by name.

    `apply(changes)` is called, with the new values already in place, when live ones are set. If it
    raises a `KinematicsError`, the change is refused and undone.
    """

    def __init__(
        self, node: Node, declared: Iterable[Parameter], apply: Callable[[dict[str, Any]], None]
    ) -> None:
        super().__init__()
        self._apply = apply
        self._declared: dict[str, Parameter] = {}
        self._families: list[Parameter] = []
        given = list(node._parameter_overrides)  # the only way to learn a family's members
        for parameter in declared:
            names = [parameter.name]
            if "<name>" in parameter.name:
                self._families.append(parameter)
                pattern = re.escape(parameter.name).replace("<name>", "[^.]+")
                names = [name for name in given if re.fullmatch(pattern, name)]
            for name in names:
                self._declare(node, parameter, name)
        self._report_typos(node, given)
        node.add_on_set_parameters_callback(self._on_set)

    def family(self, prefix: str) -> dict[str, dict[str, Any]]:
        """For "frames": {"camera": {"xyz": ..., "rpy": ...}, ...}, with defaults filled in."""
        start = f"{prefix}.<name>."
        own = [p for p in self._families if p.name.startswith(start)]
        defaults = {parameter.name.removeprefix(start): parameter.default for parameter in own}
        members: dict[str, dict[str, Any]] = {}
        for name, parameter in self._declared.items():
            if parameter in own:
                member, key = name.removeprefix(f"{prefix}.").split(".", 1)
                members.setdefault(member, dict(defaults))[key] = self[name]
        return members

    def _declare(self, node: Node, parameter: Parameter, name: str) -> None:
        descriptor = ParameterDescriptor(description=parameter.description, dynamic_typing=True)
        default = parameter.default
        if isinstance(default, tuple):
            default = list(default) or None  # ROS cannot tell an empty list's type
        self[name] = parameter.check(node.declare_parameter(name, default, descriptor).value, name)
        self._declared[name] = parameter

    def _report_typos(self, node: Node, given: list[str]) -> None:
        """Nodes share a config file, so only a near miss of one of our own names is suspect."""
        for name in given:
            if node.has_parameter(name):
                continue
            member = name.split(".")[1] if "." in name else ""
            known = [*self, *(p.name.replace("<name>", member) for p in self._families)]
            for meant in difflib.get_close_matches(name, known, 1, 0.88):
                node.get_logger().warning(f"parameter {name} is not used; did you mean {meant}?")

    def _on_set(self, parameters: list[Any]) -> SetParametersResult:
        before = dict(self)
        try:
            changes = {}
            for new in parameters:
                if new.name in self._declared:
                    value = self._declared[new.name].check(new.value, new.name)
                    if value == self[new.name]:
                        continue
                    if not self._declared[new.name].live:
                        raise KinematicsError(f"{new.name} is read at start; restart to change it")
                    changes[new.name] = value
            if changes:
                self.update(changes)
                self._apply(changes)
        except KinematicsError as error:
            self.update(before)
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
