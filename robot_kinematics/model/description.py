"""A robot's links and joints, as a URDF states them, checked to form one tree."""

import math
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError, unknown_name
from ..spatial import invert, z_onto

MAX_LINKS = 2000
MOVING = ("revolute", "continuous", "prismatic")
FREE = ("floating", "planar", "spherical")  # loadable off the chain, where they count as fixed
KINDS = (*MOVING, "fixed", *FREE)


@dataclass(frozen=True, eq=False)
class Inertia:
    """A mass, its centre, and the 3x3 tensor about that centre, in the link's frame."""

    mass: float
    centre: Array
    tensor: Array

    def moved(self, T_new_old: Array) -> "Inertia":
        """The same body, described in another frame."""
        R = T_new_old[:3, :3]
        return Inertia(self.mass, R @ self.centre + T_new_old[:3, 3], R @ self.tensor @ R.T)


@dataclass(frozen=True, eq=False)
class Shape:
    """Collision geometry at `origin`, T_link_shape.

    `size` is (x, y, z) for a box, (radius,) for a sphere, (radius, length) for a cylinder or a
    capsule along z, and the scale (x, y, z) for a mesh.
    """

    kind: str
    size: tuple[float, ...]
    origin: Array = field(default_factory=lambda: np.eye(4))
    filename: str = ""


@dataclass(frozen=True, eq=False)
class Link:
    name: str
    inertia: Inertia | None = None
    shapes: tuple[Shape, ...] = ()


@dataclass(frozen=True)
class Mimic:
    """position = multiplier * (the position of `joint`) + offset."""

    joint: str
    multiplier: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True, eq=False)
class Joint:
    """`origin` is T_parent_child at position 0, and `axis` a unit vector in the child's frame.

    A limit that is not known is infinite.
    """

    name: str
    kind: str
    parent: str
    child: str
    origin: Array = field(default_factory=lambda: np.eye(4))
    axis: tuple[float, float, float] = (0.0, 0.0, 1.0)
    lower: float = -math.inf
    upper: float = math.inf
    max_velocity: float = math.inf
    max_acceleration: float = math.inf
    max_jerk: float = math.inf
    max_effort: float = math.inf
    damping: float = 0.0
    friction: float = 0.0
    mimic: Mimic | None = None
    static_friction: float = 0.0
    stribeck_velocity: float = 0.01
    rotor_inertia: float = 0.0

    @property
    def moves(self) -> bool:
        return self.kind in MOVING

    def pose(self, position: float) -> Array:
        """T_parent_child at `position`."""
        if position == 0.0 or not self.moves:
            return self.origin
        motion = np.eye(4)
        if self.kind == "prismatic":
            motion[2, 3] = position
        else:
            sin, cos = math.sin(position), math.cos(position)
            motion[:2, :2] = (cos, -sin), (sin, cos)
        aligned = z_onto(self.axis)
        return self.origin @ aligned @ motion @ aligned.T


class Description:
    """One tree of links. Treat it as read-only.

    `links` and `joints` are by name, parents first. `drivers` gives each moving joint as a function
    of an independent joint, which may be itself. `folder` is where the file was, if there was one.
    """

    def __init__(
        self, name: str, links: Iterable[Link], joints: Iterable[Joint], folder: Path | None = None
    ) -> None:
        links, joints = list(links), list(joints)
        if not 0 < len(links) <= MAX_LINKS:
            raise KinematicsError(f"the model has {len(links)} links; it needs 1 to {MAX_LINKS}")
        _check_unique("link", [link.name for link in links])
        _check_unique("joint", [joint.name for joint in joints])
        self.name = name
        self.folder = folder
        self.children: dict[str, list[Joint]] = {link.name: [] for link in links}
        self.parent_joint: dict[str, Joint] = {}
        for joint in joints:
            self._attach(joint)
        order = self._parents_first()
        by_name = {link.name: link for link in links}
        self.root = order[0]
        self.links = {name: by_name[name] for name in order}
        self.joints = {self.parent_joint[name].name: self.parent_joint[name] for name in order[1:]}
        self.drivers: dict[str, Mimic] = {}
        for joint in self.joints.values():
            if joint.moves:
                self._find_driver(joint)

    def path_to(self, link: str) -> list[Joint]:
        """The joints from the root to `link`."""
        if not isinstance(link, str) or link not in self.links:
            raise unknown_name("link", link, self.links)
        path = []
        while link != self.root:
            path.append(self.parent_joint[link])
            link = path[-1].parent
        return path[::-1]

    def position(self, joint: Joint, positions: Mapping[str, float]) -> float:
        """Where `joint` is when the independent joints are at `positions`, or else at 0."""
        driver = self.drivers.get(joint.name)
        if driver is None:
            return 0.0
        return driver.multiplier * positions.get(driver.joint, 0.0) + driver.offset

    def pose(self, link: str, reference: str, positions: Mapping[str, float]) -> Array:
        """T_reference_link for any two links. This is for loading and rare use: it is slow."""
        poses = []
        for name in (reference, link):
            T = np.eye(4)
            for joint in self.path_to(name):
                T = T @ joint.pose(self.position(joint, positions))
            poses.append(T)
        return invert(poses[0]) @ poses[1]

    def _attach(self, joint: Joint) -> None:
        if joint.kind not in KINDS:
            raise unknown_name(f"type of joint {joint.name!r}:", joint.kind, KINDS)
        for link in (joint.parent, joint.child):
            if link not in self.children:
                raise unknown_name(f"link in joint {joint.name!r}:", link, self.children)
        if joint.child in self.parent_joint:
            raise KinematicsError(
                f"joints {self.parent_joint[joint.child].name!r} and {joint.name!r} both have the "
                f"child {joint.child!r}, which makes a cycle; remove one, and use mimic joints "
                "for a closed linkage"
            )
        self.parent_joint[joint.child] = joint
        self.children[joint.parent].append(joint)

    def _parents_first(self) -> list[str]:
        waiting = [name for name in self.children if name not in self.parent_joint]
        if len(waiting) > 1:
            raise KinematicsError(
                f"the links do not form one tree: {', '.join(waiting[:20])} all lack a parent; "
                "join them with a joint or remove the spare ones"
            )
        order = []
        while waiting:
            order.append(waiting.pop())
            waiting += [joint.child for joint in reversed(self.children[order[-1]])]
        if len(order) < len(self.children):
            stranded = sorted(set(self.children) - set(order))
            raise KinematicsError(
                f"the joints make a cycle among the links {', '.join(stranded[:20])}; "
                "remove one joint of it, and use mimic joints for a closed linkage"
            )
        return order

    def _find_driver(self, joint: Joint) -> None:
        followers: dict[str, Mimic] = {}
        while joint.name not in self.drivers and joint.moves and joint.mimic:
            if joint.name in followers:
                raise KinematicsError(
                    f"the joints {', '.join(list(followers)[:20])} mimic each other in a cycle; "
                    "remove the mimic tag of the one that the motor drives"
                )
            if joint.mimic.joint not in self.joints:
                kind = f"joint in the mimic tag of {joint.name!r}:"
                raise unknown_name(kind, joint.mimic.joint, self.joints)
            followers[joint.name] = joint.mimic
            joint = self.joints[joint.mimic.joint]
        driver = Mimic(joint.name, 0.0)  # A follower of a fixed joint stays at its offset.
        if joint.moves:
            driver = self.drivers.setdefault(joint.name, Mimic(joint.name))
        for name, mimic in reversed(followers.items()):
            k = mimic.multiplier
            driver = Mimic(driver.joint, k * driver.multiplier, k * driver.offset + mimic.offset)
            self.drivers[name] = driver


def unused_name(name: str, taken: Container[Any]) -> str:
    """`name`, with as many underscores after it as keep it out of `taken`."""
    while name in taken:
        name += "_"
    return name


def _check_unique(kind: str, names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise KinematicsError(f"{count} {kind}s are named {name!r}; give each its own name")
