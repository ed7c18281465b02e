"""Reads MoveIt's joint_limits.yaml."""

import logging
import math
import re
from typing import Any

from ..errors import KinematicsError, unknown_name
from ..model import Arm, Joint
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
    "has_soft_limits": {"soft_lower_limit": "lower", "soft_upper_limit": "upper"},
}
_UNUSED = ("angle_wraparound", "k_position", "k_velocity")
_KEYS = (*_KINDS, *(key for keys in _KINDS.values() for key in keys), *_UNUSED)
_GRIPPER = re.compile(r"finger|grip|jaw|knuckle|hand|claw|thumb|drive_joint|(^|_)rh_", re.I)
_LARGE, _ENDLESS = 10.0, 1000.0  # rad or m, or per second; from the second on, it stands for none


def load_joint_limits(path: PathLike, arm: Arm) -> Arm:
    """A copy of `arm`, with each limit the tighter of its own and the file's.

    A value counts unless its `has_..._limits` flag is false. Joints off the chain, and the
    planner's scaling factors, are ignored. A misspelt joint, or a file in degrees, is an error.
    """
    entries = _find_section(read_yaml(path), arm)
    if not isinstance(entries, dict):
        raise KinematicsError(f"{path} has no joint_limits section with an entry for each joint")
    entries = {str(name): entry for name, entry in entries.items()}
    if not entries.keys() & set(arm.joint_names):
        raise KinematicsError(
            f"{path} has limits for {', '.join(entries):.500}, but the arm's joints are "
            f"{', '.join(arm.joint_names)}; use this arm's file, with its prefix"
        )
    lacking = [name for name in arm.joint_names if name not in entries]
    for name in entries:
        if name in _KEYS:
            raise KinematicsError(f"{path}: {name} belongs to no joint; indent it under one")
        if lacking and name not in arm.description.joints and not _GRIPPER.search(name):
            raise KinematicsError(
                f"{path} has limits for {name!r:.80}, which the model lacks, and none for "
                f"{', '.join(lacking)}; correct the name, or remove that entry"
            )
    limits: dict[str, dict[str, float]] = {}
    slips: dict[tuple[str, bool], list[str]] = {}  # by key and kind of joint; "" for a sound value
    for joint in arm.joints:
        try:
            values = _values(entries.get(joint.name) or {})
        except KinematicsError as error:
            raise KinematicsError(f"{path}, joint {joint.name}: {error}") from None
        for key, limit, value in values:
            own = limits.setdefault(limit, {}).get(joint.name, getattr(joint, limit))
            limits[limit][joint.name] = max(own, value) if limit == "lower" else min(own, value)
            found = slips.setdefault((key, joint.kind == "prismatic"), [])
            found.append(_wrong_unit(key, limit, value, joint))
    for found in filter(any, slips.values()):
        if sum(map(bool, found)) > len(found) / 2:
            raise KinematicsError(f"{path}, {max(found)}")
        logging.getLogger("robot_kinematics").warning("%s, %s", path, max(found))
    return arm.with_limits(**limits)


def _find_section(tree: Any, arm: Arm) -> Any:
    """Under whatever wraps it, such as robot_description_planning or ros__parameters."""
    if not isinstance(tree, dict):
        return None
    if "joint_limits" in tree:
        for name in sorted(tree.keys() & {*arm.joint_names, *_KEYS}):
            raise KinematicsError(f"{name} stands beside joint_limits; indent it under that")
        return tree["joint_limits"]
    sections = [section for part in tree.values() if (section := _find_section(part, arm))]
    if any(section != sections[0] for section in sections):
        raise KinematicsError("the file has several joint_limits sections that differ; keep one")
    return sections[0] if sections else None


def _values(entry: Any) -> list[tuple[str, str, float]]:
    """Each key that counts, the limit that it sets, and its value."""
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
            if keys[key] not in ("lower", "upper") and value <= 0:
                if value == 0 and flag not in entry:
                    continue
                raise KinematicsError(f"{key} is {value}; make it positive, or set {flag} to false")
            values.append((key, keys[key], float(value)))
    return values


def _wrong_unit(key: str, limit: str, value: float, joint: Joint) -> str:
    """In degrees or millimetres, a limit is far looser than the model's, and has no effect."""
    slides = joint.kind == "prismatic"
    own = joint.max_velocity if limit == "max_velocity" else max(-joint.lower, joint.upper)
    if own == math.inf and (limit == "max_velocity" or not slides):
        own = _LARGE
    large = max(_LARGE, 2 * own) <= abs(value) < _ENDLESS * (100 if slides else 1)
    if not large or limit not in ("lower", "upper", "max_velocity"):
        return ""
    wrong, right = ("millimetres", "metres") if slides else ("degrees", "radians")
    return f"joint {joint.name}: {key} is {value:g}, which looks like {wrong}; give it in {right}"
