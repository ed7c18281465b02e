"""Writes a model as URDF."""

import math
import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from ..errors import KinematicsError
from ..model import Arm, Description, Joint, Link, Shape
from ..spatial import to_rpy, z_onto
from .urdf import LIMIT_ATTRIBUTES, SHAPE_SIZES

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_UNLIMITED = 1e12  # URDF requires limits on most joints; this reads back as unknown
_COLOURS = {"link": "0.75 0.75 0.75 1", "joint": "0 0.45 0.7 1"}


def to_urdf(model: Arm | Description) -> str:
    """The whole tree as URDF text, added frames included.

    Collision shapes double as visuals. A model with none gets a stick figure, for RViz alone.
    """
    robot = model.description if isinstance(model, Arm) else model
    root = Element("robot", name=robot.name)
    bare = not any(link.shapes for link in robot.links.values())
    radius = 0.02 * sum(math.hypot(*joint.origin[:3, 3]) for joint in robot.joints.values())
    for name, link in robot.links.items():
        if name in robot.parent_joint:
            _write_joint(root, robot.parent_joint[name])
        element = _write_link(root, link)
        if bare and radius:
            _write_sticks(element, robot, name, radius)
    indent(root)
    text = f'<?xml version="1.0"?>\n{tostring(root, encoding="unicode")}\n'
    if found := _NOT_XML.search(text):
        raise KinematicsError(f"a name holds {found.group()!r}, which XML cannot store; rename it")
    return text


def _words(values: ArrayLike) -> str:
    return " ".join(f"{round(value, 18) + 0.0:.15g}" for value in np.ravel(values).tolist())


def _write_origin(parent: Element, T: Array) -> None:
    parts = {"xyz": np.round(T[:3, 3], 15), "rpy": np.round(to_rpy(T), 15)}
    if attributes := {name: _words(values) for name, values in parts.items() if values.any()}:
        SubElement(parent, "origin", attributes)


def _write_link(root: Element, link: Link) -> Element:
    element = SubElement(root, "link", name=link.name)
    if link.inertia:
        inertial = SubElement(element, "inertial")
        SubElement(inertial, "origin", xyz=_words(link.inertia.centre))
        SubElement(inertial, "mass", value=_words(link.inertia.mass))
        pairs = zip(*np.triu_indices(3), strict=True)
        parts = {f"i{'xyz'[i]}{'xyz'[j]}": _words(link.inertia.tensor[i, j]) for i, j in pairs}
        SubElement(inertial, "inertia", parts)
    for tag in ("visual", "collision"):
        for shape in link.shapes:
            _write_shape(SubElement(element, tag), shape)
    return element


def _write_sticks(element: Element, robot: Description, link: str, radius: float) -> None:
    """A rod to each child, and a thicker one on the link's own joint axis."""
    rods = []
    for joint in robot.children[link]:
        end = joint.origin[:3, 3]
        if (length := math.hypot(*end)) > 1e-6:
            T = z_onto(end / length)
            T[:3, 3] = end / 2
            rods.append(("link", Shape("cylinder", (radius, length), T)))
    if (own := robot.parent_joint.get(link)) and own.moves:
        rods.append(("joint", Shape("cylinder", (1.6 * radius, 4 * radius), z_onto(own.axis))))
    for material, shape in rods:
        visual = SubElement(element, "visual")
        _write_shape(visual, shape)
        SubElement(SubElement(visual, "material", name=material), "color", rgba=_COLOURS[material])


def _write_shape(parent: Element, shape: Shape) -> None:
    _write_origin(parent, shape.origin)
    element = SubElement(SubElement(parent, "geometry"), shape.kind)
    if shape.filename:
        element.set("filename", shape.filename)
    size = shape.size
    for attribute, count in SHAPE_SIZES[shape.kind].items():
        element.set(attribute, _words(size[:count]))
        size = size[count:]


def _write_joint(root: Element, joint: Joint) -> None:
    limited = math.isfinite(joint.lower) or math.isfinite(joint.upper)
    kind = joint.kind
    if kind in ("revolute", "continuous"):
        kind = "revolute" if limited else "continuous"
    element = SubElement(root, "joint", name=joint.name, type=kind)
    SubElement(element, "parent", link=joint.parent)
    SubElement(element, "child", link=joint.child)
    _write_origin(element, joint.origin)
    if not joint.moves:
        return
    SubElement(element, "axis", xyz=_words(joint.axis))
    limit = SubElement(element, "limit")
    if kind != "continuous":
        limit.set("lower", _words(max(joint.lower, -_UNLIMITED)))
        limit.set("upper", _words(min(joint.upper, _UNLIMITED)))
    for field, attribute in LIMIT_ATTRIBUTES.items():
        if math.isfinite(value := getattr(joint, field)):
            limit.set(attribute, _words(value))
        elif attribute in ("velocity", "effort"):
            limit.set(attribute, "0")
    if joint.damping or joint.friction:
        losses = {"damping": _words(joint.damping), "friction": _words(joint.friction)}
        SubElement(element, "dynamics", losses)
    if mimic := joint.mimic:
        factors = {"multiplier": _words(mimic.multiplier), "offset": _words(mimic.offset)}
        SubElement(element, "mimic", {"joint": mimic.joint, **factors})
