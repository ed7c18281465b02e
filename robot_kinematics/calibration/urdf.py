"""Writes a calibration into the user's own URDF, and leaves the rest of it alone."""

from typing import Any
from xml.dom import expatbuilder

import numpy as np

from ..errors import KinematicsError
from ..model import Arm, Description
from .files import origin_entry


def updated_urdf(model: Description, text: str | bytes, arm: Arm) -> str:
    """`text`, which was read as `model`, with the joint origins and added frames of `arm`."""
    robot = arm.description
    if strangers := [name for name in model.joints if name not in robot.joints]:
        raise KinematicsError(
            f"this URDF has the joint {strangers[0]!r}, which {arm!r} lacks; give the model that "
            "was calibrated"
        )
    # A DOM keeps comments and the order of everything. ROS allows prefixes that are not declared.
    document: Any = expatbuilder.parseString(text.lstrip(), namespaces=False)
    root = document.documentElement
    elements = {element.getAttribute("name"): element for element in _children(root, "joint")}

    def add(owner: Any, tag: str, **attributes: str) -> Any:
        element = owner.appendChild(document.createElement(tag))
        for key, value in attributes.items():
            element.setAttribute(key, value)
        return element

    for name, joint in robot.joints.items():
        if name not in model.joints:
            if joint.moves:
                raise KinematicsError(f"this URDF lacks {name!r}; give the model of {arm!r}")
            root.appendChild(document.createTextNode("  "))
            add(root, "link", name=joint.child)
            root.appendChild(document.createTextNode("\n  "))
            elements[name] = add(root, "joint", name=name, type="fixed")
            add(elements[name], "parent", link=joint.parent)
            add(elements[name], "child", link=joint.child)
            root.appendChild(document.createTextNode("\n"))
        elif np.array_equal(joint.origin, model.joints[name].origin):
            continue
        for origin in _children(elements[name], "origin") or [add(elements[name], "origin")]:
            if origin.hasAttribute("quat_xyzw"):
                origin.removeAttribute("quat_xyzw")
            for key, values in origin_entry(joint.origin).items():
                origin.setAttribute(key, " ".join(map(repr, values)))
    return "\n".join(['<?xml version="1.0"?>', *(node.toxml() for node in document.childNodes), ""])


def _children(element: Any, tag: str) -> list[Any]:
    return [node for node in element.childNodes if node.nodeName == tag]
