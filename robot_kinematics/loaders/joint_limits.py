"""Reads MoveIt's joint_limits.yaml."""

import math
from typing import Any

from ..errors import KinematicsError, unknown_name
from ..model import Arm
from .files import PathLike
from .yaml_files import read_yaml

# For each flag, the file's keys and the arm's limits that they set.
_KINDS = {
    "has_position_limits": {"min_position": "lower", "max_position": "upper"},
    "has_velocity_limits": {"max_velocity": "max_velocity"},
    "has_acceleration_limits": {"max_acceleration": "max_acceleration"},
    "has_deceleration_limits": {"max_deceleration": "max_acceleration"},
    "has_jerk_limits": {"max_jerk": "max_jerk"},
    "has_effort_limits": {"max_effort": "max_effort"},
}
_UNUSED = ("angle_wraparound", "has_soft_limits", "k_position", "k_velocity")
_UNUSED_SOFT = ("soft_lower_limit", "soft_upper_limit")
_KEYS = (*_KINDS, *(key for keys in _KINDS.values() for key in keys), *_UNUSED, *_UNUSED_SOFT)


def load_joint_limits(path: PathLike, arm: Arm) -> Arm:
    """A copy of `arm`, with each limit the tighter of its own and the file's.

    A value counts unless its `has_..._limits` flag is false. Joints off the chain, and the
    planner's scaling factors, are ignored.
    """
    entries = _find_section(read_yaml(path))
    if not isinstance(entries, dict):
        raise KinematicsError(f"{path} has no joint_limits section with an entry for each joint")
    entries = {str(name): entry for name, entry in entries.items()}
    if not entries.keys() & set(arm.joint_names):
        raise KinematicsError(
            f"{path} has limits for {', '.join(entries):.500}, but the arm's joints are "
            f"{', '.join(arm.joint_names)}; use this arm's file, with its prefix"
        )
    limits: dict[str, dict[str, float]] = {}
    for joint in arm.joints:
        try:
            for limit, value in _values(entries.get(joint.name) or {}):
                own = limits.setdefault(limit, {}).get(joint.name, getattr(joint, limit))
                limits[limit][joint.name] = max(own, value) if limit == "lower" else min(own, value)
        except KinematicsError as error:
            raise KinematicsError(f"{path}, joint {joint.name}: {error}") from None
    return arm.with_limits(**limits)


def _find_section(tree: Any) -> Any:
    """Under whatever wraps it, such as robot_description_planning or ros__parameters."""
    if not isinstance(tree, dict):
        return None
    if "joint_limits" in tree:
        return tree["joint_limits"]
    sections = [section for section in map(_find_section, tree.values()) if section]
    if any(section != sections[0] for section in sections):
        raise KinematicsError("the file has several joint_limits sections that differ; keep one")
    return sections[0] if sections else None


def _values(entry: Any) -> list[tuple[str, float]]:
    if not isinstance(entry, dict):
        raise KinematicsError(f"expected keys such as max_velocity; got {entry!r:.80}")
    for key in entry:
        if key not in _KEYS:
            raise unknown_name("key", key, _KEYS)
    values = []
    for flag, keys in _KINDS.items():
        enabled = entry.get(flag, True)
        if enabled not in (True, False):
            raise KinematicsError(f"{flag} is {enabled!r:.80}; write true or false")
        for key in keys.keys() & entry.keys() if enabled else ():
            value = entry[key]
            if type(value) not in (int, float) or not (abs(value) < 1e12 or abs(value) == math.inf):
                raise KinematicsError(f"{key} is {value!r:.80}; write a plain number, such as 1.5")
            if key == "max_deceleration":  # Pilz writes it as a negative number.
                value = abs(value)
            if flag != "has_position_limits" and value <= 0:
                if value == 0 and flag not in entry:
                    continue
                raise KinematicsError(f"{key} is {value}; make it positive, or set {flag} to false")
            values.append((keys[key], float(value)))
    return values
