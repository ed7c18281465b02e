"""Reads a URDF into a `Description`."""

import functools
import math
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from .._kernels.tolerances import LARGEST
from ..arrays import Array
from ..errors import KinematicsError, unknown_name
from ..model import Description, Inertia, Joint, Link, Mimic, Shape
from ..model.description import MAX_LINKS, MOVING
from ..spatial import from_pose, origin_matrix
from .files import parse_xml
from .slips import misspelt
from .xacro_files import refuse_xacro

#: Each shape's attributes, in the order of `Shape.size`, and how many numbers each holds.
SHAPE_SIZES = {
    "box": {"size": 3},
    "sphere": {"radius": 1},
    "cylinder": {"radius": 1, "length": 1},
    "capsule": {"radius": 1, "length": 1},
    "mesh": {"scale": 3},
}
#: The attribute of the limit tag for each of a `Joint`'s rate and effort limits.
LIMIT_ATTRIBUTES = {
    "max_velocity": "velocity",
    "max_acceleration": "acceleration",
    "max_jerk": "jerk",
    "max_effort": "effort",
}
# The attributes and tags that each tag may hold. Others are ignored, unless they look like these.
_VOCABULARY = {
    "link": ("name", "inertial", "collision"),
    "inertial": ("origin", "mass", "inertia"),
    "inertia": ("ixx", "ixy", "ixz", "iyy", "iyz", "izz"),
    "collision": ("name", "origin", "geometry"),
    "geometry": tuple(SHAPE_SIZES),
    "mesh": ("filename", "scale"),
    "joint": ("name", "type", "parent", "child", "origin", "axis", "limit", "mimic", "dynamics"),
    "origin": ("xyz", "rpy", "quat_xyzw"),
    "axis": ("xyz",),
    "limit": ("lower", "upper", "deceleration", *LIMIT_ATTRIBUTES.values()),
    "safety_controller": ("soft_lower_limit", "soft_upper_limit", "k_position", "k_velocity"),
    "mimic": ("joint", "multiplier", "offset"),
    "dynamics": ("damping", "friction"),
}
_VOCABULARY["joint"] += ("safety_controller",)
_MOST_UNKNOWN = 5  # words of one tag that are compared
_misspelt = functools.lru_cache(maxsize=256)(misspelt)  # Each link has the same unknown words.


def parse_urdf(text: str | bytes) -> Description:
    """URDF text as a description. It runs no code and opens no file, so it is safe on a topic."""
    return describe(parse_xml(text))


def describe(robot: Element, folder: Path | None = None) -> Description:
    """The description of a parsed URDF, which was read from `folder`."""
    if robot.tag != "robot":
        raise KinematicsError(
            f"this is not a URDF: its root element is <{robot.tag}>, not <robot>. "
            "Convert SDF or MJCF to URDF first"
        )
    refuse_xacro(robot, "URDF")
    links, joints = robot.findall("link"), robot.findall("joint")
    if max(len(links), len(joints)) > MAX_LINKS:
        raise KinematicsError(f"the URDF is over the limit of {MAX_LINKS} links or joints")
    version = robot.get("version", "1.0").strip()
    for element in links + joints:
        _check_words(element, f"{element.tag} {element.get('name')!r}", version)
    return Description(robot.get("name", "robot"), map(_link, links), map(_joint, joints), folder)


def _check_words(element: Element, owner: str, version: str) -> None:
    """Refuse what its author meant to count, but ROS passes over in silence."""
    known = _VOCABULARY[element.tag]
    given = [*element.attrib, *[child.tag for child in element]]
    if "quat_xyzw" in given and version == "1.0":
        raise KinematicsError(
            f"{owner}: ROS ignores quat_xyzw in a URDF of version 1.0, so TF would differ; "
            'write rpy, or <robot version="1.1"> if your ROS reads that'
        )
    unknown = dict.fromkeys([word for word in given if word not in known and ":" not in word])
    for word in list(unknown)[:_MOST_UNKNOWN]:
        if meant := _misspelt(word[:80], tuple(other for other in known if other not in given)):
            raise KinematicsError(f"{owner}: <{element.tag}> has {word!r}; write {meant!r}")
    fixed = element.tag == "joint" and element.get("type") not in MOVING
    for child in element.findall("origin") if fixed else element:
        if child.tag in known and child.tag in _VOCABULARY:
            _check_words(child, owner, version)


def _text(element: Element, attribute: str, owner: str) -> str:
    value = element.get(attribute)
    if not value:
        raise KinematicsError(f'{owner}: <{element.tag}> needs {attribute}="..."')
    return value


def _optional(element: Element, tag: str, owner: str) -> Element:
    """The one child with `tag`, or an empty stand-in."""
    found = element.findall(tag)
    if len(found) > 1 and any(other.attrib != found[0].attrib for other in found[1:]):
        raise KinematicsError(f"{owner} has {len(found)} different <{tag}> tags; keep one")
    return found[0] if found else Element(tag)


def _numbers(
    element: Element, attribute: str, count: int, owner: str, default: str = "", limit: bool = False
) -> list[float]:
    """`count` finite numbers. A `limit` may be infinite."""
    text = element.get(attribute, "").strip() or default or _text(element, attribute, owner)
    try:
        values = list(map(float, text.split(None, count)))
    except ValueError:
        values = []
    if len(values) == count and math.hypot(*values) < LARGEST:
        return values
    if len(values) != count or not all(abs(v) < LARGEST or (limit and v == v) for v in values):
        wanted = "one number" if count == 1 else f"{count} numbers with spaces between them"
        raise KinematicsError(
            f'{owner}: <{element.tag} {attribute}="{text:.80}"> must be {wanted}, finite, '
            "with a point for decimals and no unit"
        )
    return [v if abs(v) < LARGEST else math.copysign(math.inf, v) for v in values]


def _origin(element: Element, owner: str) -> Array:
    origin = _optional(element, "origin", owner)
    xyz = _numbers(origin, "xyz", 3, owner, "0 0 0")
    if "quat_xyzw" not in origin.attrib:
        return origin_matrix(xyz, _numbers(origin, "rpy", 3, owner, "0 0 0"))
    if "rpy" in origin.attrib:
        raise KinematicsError(f"{owner}: <origin> has both rpy and quat_xyzw; keep one")
    return from_pose(xyz, _numbers(origin, "quat_xyzw", 4, owner))


def _link(element: Element) -> Link:
    name = _text(element, "name", "a link")
    owner = f"link {name!r}"
    shapes = [read_shape(collision, owner) for collision in element.findall("collision")]
    inertia = _inertia(_optional(element, "inertial", owner), owner)
    return Link(name, inertia, tuple(shape for shape in shapes if shape))


def _inertia(inertial: Element, owner: str) -> Inertia | None:
    if len(inertial) == 0:
        return None
    (mass,) = _numbers(_optional(inertial, "mass", owner), "value", 1, owner)
    if mass < 0:
        raise KinematicsError(f"{owner} has the mass {mass}; it must be 0 or more")
    given = _optional(inertial, "inertia", owner)
    xx, xy, xz, yy, yz, zz = (
        _numbers(given, part, 1, owner, "0")[0] for part in _VOCABULARY["inertia"]
    )
    tensor = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    return Inertia(mass, np.zeros(3), tensor).moved(_origin(inertial, owner))


def read_shape(collision: Element, owner: str) -> Shape | None:
    """From a <collision> or a <visual>."""
    shape = collision.find("geometry/*")
    if shape is None:
        return None
    if shape.tag not in SHAPE_SIZES:
        raise unknown_name(f"{collision.tag} geometry of {owner}:", shape.tag, SHAPE_SIZES)
    mesh = shape.tag == "mesh"
    size = [
        value
        for attribute, count in SHAPE_SIZES[shape.tag].items()
        for value in _numbers(shape, attribute, count, owner, "1 1 1" if mesh else "")
    ]
    filename = _text(shape, "filename", owner) if mesh else ""
    return Shape(shape.tag, tuple(size), _origin(collision, owner), filename)


def _soft_limits(safety: Element, owner: str, lower: float, upper: float) -> tuple[float, float]:
    """The tighter of the hard and soft limits, as in MoveIt. Two zeros stand for no soft limits."""
    (low,) = _numbers(safety, "soft_lower_limit", 1, owner, "-inf", limit=True)
    (high,) = _numbers(safety, "soft_upper_limit", 1, owner, "inf", limit=True)
    if low == high == 0:
        return lower, upper
    if lower <= upper and max(lower, low) > min(upper, high):
        raise KinematicsError(
            f"{owner}: the soft limits of <safety_controller>, {low:g} to {high:g}, leave nothing "
            f"of the limits {lower:g} to {upper:g}; correct or remove them"
        )
    return max(lower, low), min(upper, high)


def _joint(element: Element) -> Joint:
    name = _text(element, "name", "a joint")
    owner = f"joint {name!r}"
    kind = _text(element, "type", owner)
    parent, child = (
        _text(_optional(element, t, owner), "link", owner) for t in ("parent", "child")
    )
    origin = _origin(element, owner)
    if kind not in MOVING:
        return Joint(name, kind, parent, child, origin)

    def number(tag: str, attribute: str, default: str = "0") -> float:
        holder = _optional(element, tag, owner)
        return _numbers(holder, attribute, 1, owner, default, limit=tag == "limit")[0]

    x, y, z = _numbers(_optional(element, "axis", owner), "xyz", 3, owner, "1 0 0")
    length = math.hypot(x, y, z)
    if length < 1e-12:
        raise KinematicsError(f'{owner} has a zero axis; give a direction, such as xyz="0 0 1"')
    lower, upper = number("limit", "lower"), number("limit", "upper")
    if kind == "continuous" or lower == upper == 0:
        lower, upper = -math.inf, math.inf
    if kind != "continuous" and element.find("safety_controller") is not None:
        lower, upper = _soft_limits(
            _optional(element, "safety_controller", owner), owner, lower, upper
        )
    rates = {field: number("limit", attribute) for field, attribute in LIMIT_ATTRIBUTES.items()}
    if 0 < (braking := number("limit", "deceleration")) < (rates["max_acceleration"] or math.inf):
        rates["max_acceleration"] = braking  # One limit serves both ways.
    mimic = None
    if element.find("mimic") is not None:
        leader = _text(_optional(element, "mimic", owner), "joint", owner)
        mimic = Mimic(leader, number("mimic", "multiplier", "1"), number("mimic", "offset"))
    return Joint(
        name,
        kind,
        parent,
        child,
        origin,
        (x / length, y / length, z / length),
        lower,
        upper,
        damping=number("dynamics", "damping"),
        friction=number("dynamics", "friction"),
        mimic=mimic,
        **{field: value if value > 0 else math.inf for field, value in rates.items()},
    )
