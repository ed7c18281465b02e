"""Reads which pairs of links MoveIt's SRDF leaves unchecked, and its named states."""

import itertools
import logging
import os
from collections.abc import Mapping
from pathlib import Path
from xml.etree.ElementTree import Element

from ..errors import KinematicsError, unknown_name
from ..model import Arm
from .files import Folders, PathLike
from .numbers import parse_number
from .slips import misspelt
from .xacro_files import as_text, read_robot_xml, refuse_xacro

_TAGS = ("disable_collisions", "enable_collisions", "disable_default_collisions")


def disabled_pairs(
    srdf: PathLike, arm: Arm, xacro_args: Mapping[str, object] | None, package_dirs: Folders
) -> set[frozenset[str]]:
    """From a file or XML text. It may name links that the arm lacks, such as a gripper's."""
    root = _read(srdf, xacro_args, package_dirs)
    for tag in sorted({element.tag for element in root}.difference(_TAGS))[:20]:
        if meant := misspelt(tag, _TAGS):
            raise KinematicsError(f"the SRDF has <{tag}>; write <{meant}>")

    def listed(tag: str, *keys: str) -> set[frozenset[str]]:
        if any(not element.get(key) for element in root.findall(tag) for key in keys):
            raise KinematicsError(f"each <{tag}> of the SRDF needs {' and '.join(keys)}")
        return {frozenset(element.attrib[key] for key in keys) for element in root.findall(tag)}

    disabled, enabled = (listed(tag, "link1", "link2") for tag in _TAGS[:2])
    loners = set().union(*listed(_TAGS[2], "link"))
    names = loners.union(*disabled, *enabled)
    if names and names.isdisjoint(arm.frame_names):
        raise unknown_name("link in the SRDF:", min(names), arm.frame_names)
    if absent := sorted(names.difference(arm.frame_names)):
        logging.getLogger("robot_kinematics").warning(
            "the SRDF names links that the model lacks: %.500s", ", ".join(absent)
        )
    by_default = itertools.product(loners.intersection(arm.frame_names), arm.frame_names)
    return disabled | (set(map(frozenset, by_default)) - enabled)


def named_states(
    srdf: PathLike, xacro_args: Mapping[str, object] | None, package_dirs: Folders
) -> dict[str, dict[str, float]]:
    """The joint positions of each group_state. Those of one name in several groups are joined."""
    states: dict[str, dict[str, float]] = {}
    for state in _read(srdf, xacro_args, package_dirs).findall("group_state"):
        positions = states.setdefault(name := state.get("name", ""), {})
        for joint in state.findall("joint"):
            key, value = joint.get("name", ""), joint.get("value", "")
            if len(value.split()) < 3:  # More are a planar or floating base's.
                positions[key] = parse_number(f"{key} in the SRDF's state {name!r}", value)
    return states


def _read(
    srdf: PathLike, xacro_args: Mapping[str, object] | None, package_dirs: Folders
) -> Element:
    if not isinstance(srdf, str | os.PathLike):
        raise KinematicsError(f"srdf must be a path or XML text; got {srdf!r:.80}")
    source = as_text(srdf) or Path(os.path.abspath(os.path.expanduser(srdf)))
    try:
        root = read_robot_xml(source, xacro_args, package_dirs)[0]
        refuse_xacro(root, "SRDF")
    except KinematicsError as error:
        raise KinematicsError(f"the SRDF: {error}") from error
    if root.tag != "robot" or root.find("link") is not None:
        raise KinematicsError("srdf is not an SRDF: it needs a <robot> with <disable_collisions>")
    return root
