"""`Arm`: one chain of a robot, as immutable data."""

import dataclasses
import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._kernels.rigid.model import BASE_AXES, MAX_DOF, Model
from .._kernels.tolerances import LARGEST
from ..arrays import Array, as_floats, checked, frozen, positive
from ..errors import KinematicsError, unknown_name
from ..spatial import check_transform, transform
from .chains import chain_joints, evident_base, evident_tip
from .description import Description, Joint, Link, unused_name
from .masses import payload_inertia, with_body_inertias
from .packing import pack

EARTH = (0.0, 0.0, -9.81)
LIMITS = ("lower", "upper", "max_velocity", "max_acceleration", "max_jerk", "max_effort")

PerJoint = ArrayLike | Mapping[str, float]


class Arm:
    """The chain from `base` to `tip`, with everything that it carries. Make one with `rk.load`.

    Vectors are in the order of `joint_names`. A limit that is not known is infinite. The `with_`
    methods return a changed copy.
    """

    description: Description
    name: str
    base: str
    tip: str
    joint_names: tuple[str, ...]  #: the independent moving joints from base to tip
    joints: tuple[Joint, ...]
    dof: int
    frame_names: tuple[str, ...]  #: every link of the tree, and the added frames
    continuous: NDArray[np.bool_]  #: whether each joint turns with no limit, so that angles wrap
    lower: Array
    upper: Array
    max_velocity: Array
    max_acceleration: Array
    max_jerk: Array
    max_effort: Array
    held: Mapping[str, float]  #: where joints off the chain stand, if not at 0
    gravity: Array  #: in the root link's axes
    gravity_in_base: Array
    moving_mass: float  #: the mass of all that the joints move
    length: float  #: the stretched length from the first joint to the tip: the scale of thresholds
    packed: Model  #: the model as kernels read it
    body_joints: tuple[Joint, ...]  #: every joint that moves with the chain
    frame_records: dict[str | None, int]  #: each frame's place in `packed.frames`; None is the tip
    tip_record: int
    _inertias: Array

    def __init__(
        self,
        description: Description,
        base: str | None = None,
        tip: str | None = None,
        held: Mapping[str, float] | None = None,
        gravity: ArrayLike = EARTH,
    ) -> None:
        tip = evident_tip(description, base) if tip is None else tip
        base = evident_base(description, tip) if base is None else base
        chains = self._chains(description, base, tip)
        chain = [joint for joints, _ in chains for joint in joints]
        # A joint off the chain counts too if a mimic on the chain follows it.
        on_chain = {joint.name for joint in chain}
        drivers = [(joint.name, description.drivers[joint.name].joint) for joint in chain]
        names = tuple(dict.fromkeys(d for own, d in drivers if own == d or d not in on_chain))
        if len(names) > MAX_DOF:
            raise KinematicsError(f"the chain has {len(names)} joints; the limit is {MAX_DOF}")
        joints = tuple(description.joints[name] for name in names)
        for joint in joints:
            _check_limits(joint)
        positions = _held_positions(description, names, held or {})
        gravity = frozen(checked("gravity", gravity, (3,)))
        packed, frames, bodies, inertias = pack(
            description, base, chains, names, positions, gravity
        )
        continuous = [j.kind != "prismatic" and -j.lower == j.upper == math.inf for j in joints]
        records: dict[Any, int] = frames
        fields = dict(
            description=description,
            name=description.name,
            base=base,
            tip=tip,
            joint_names=names,
            joints=joints,
            dof=len(names),
            continuous=frozen(continuous, bool),
            frame_names=tuple(frames),
            held=MappingProxyType(positions),
            gravity=gravity,
            gravity_in_base=frozen(packed.gravity),
            moving_mass=float(inertias[:, 0].sum()),
            length=float(packed.length),
            packed=packed,
            body_joints=bodies,
            frame_records={None: frames[tip], **records},
            tip_record=frames[tip],
            _inertias=inertias,
            **{limit: frozen([getattr(joint, limit) for joint in joints]) for limit in LIMITS},
        )
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    def _chains(self, robot: Description, base: str, tip: str) -> list[tuple[list[Joint], str]]:
        """The moving joints on the way to each tip, and that tip. Only a group has several."""
        return [(chain_joints(robot, base, tip), tip)]

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(
            f"an Arm cannot change; use its with_ methods instead of setting {name}"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Arm, (self.description, self.base, self.tip, dict(self.held), self.gravity)

    def __repr__(self) -> str:
        return f"Arm({self.name!r}, base={self.base!r}, tip={self.tip!r}, dof={self.dof})"

    def frame_record(self, frame: str | None) -> int:
        """What kernels call `frame`. None is the tip."""
        try:
            return self.frame_records[frame]
        except (KeyError, TypeError):
            raise unknown_name("frame", frame, self.frame_names) from None

    def axes_record(self, frame: str | None) -> int:
        """As `frame_record`, for the axes of a result. None is the base."""
        return BASE_AXES if frame is None else self.frame_record(frame)

    def replace(self, **changes: Any) -> "Arm":
        """A copy with another `description`, `base`, `tip`, `held` or `gravity`."""
        own = {k: getattr(self, k) for k in ("description", "base", "tip", "held", "gravity")}
        return Arm(**{**own, **changes})

    def with_frame(
        self,
        name: str,
        parent: str | None = None,
        xyz: ArrayLike = (0, 0, 0),
        rpy: ArrayLike = (0, 0, 0),
        *,
        offset: ArrayLike | None = None,
        tip: bool = False,
    ) -> "Arm":
        """Add a tool or sensor frame to `parent`, the tip by default.

        It stands at `xyz` and `rpy`, as in a URDF origin, after the 4x4 `offset` if one is given.
        With `tip`, it becomes the tip.
        """
        origin = transform(xyz, rpy)
        if offset is not None:
            origin = check_transform("offset", offset) @ origin
        arm = self.with_link(Link(name), parent, origin)
        return arm.replace(tip=name) if tip else arm

    def with_link(self, link: Link, parent: str | None, T_parent_link: Array) -> "Arm":
        """Fix `link`, with its mass and shapes, to `parent`. None is the tip."""
        self.frame_record(parent)
        if not isinstance(link.name, str) or not link.name or link.name in self.frame_records:
            raise KinematicsError(f"a new frame needs a name that is not in use; got {link.name!r}")
        robot = self.description
        name = unused_name(f"{link.name}_joint", robot.joints)
        joint = Joint(name, "fixed", parent or self.tip, link.name, T_parent_link)
        links, joints = [*robot.links.values(), link], [*robot.joints.values(), joint]
        return self.replace(description=Description(robot.name, links, joints, robot.folder))

    def with_limits(self, **limits: PerJoint) -> "Arm":
        """Set `lower`, `upper`, `max_velocity`, `max_acceleration`, `max_jerk` or `max_effort`.

        Each is one number, one for each joint, or a mapping from some joints' names to numbers.
        """
        for limit in limits:
            if limit not in LIMITS:
                raise unknown_name("limit", limit, LIMITS)
        return self._with_joints({k: self.per_joint(k, given) for k, given in limits.items()})

    def with_payload(
        self,
        mass: float,
        centre: ArrayLike = (0, 0, 0),
        inertia: ArrayLike | None = None,
        frame: str | None = None,
    ) -> "Arm":
        """Add `mass` kg to what `frame` carries, the tip by default, at `centre` in that frame.

        `inertia` is about the centre, in that frame's axes: (xx, yy, zz), (xx, xy, xz, yy, yz, zz)
        or 3x3. A second call adds a second payload.
        """
        name = unused_name("payload", self.frame_records)
        link = Link(name, payload_inertia(mass, centre, inertia))
        return self.with_link(link, frame, transform())

    def with_friction(
        self,
        coulomb: PerJoint | None = None,
        viscous: PerJoint | None = None,
        static: PerJoint | None = None,
        stribeck_velocity: PerJoint | None = None,
    ) -> "Arm":
        """Set the terms of `rk.friction_torques`. They start as the URDF's friction and damping.

        `static` is the friction at breakaway, and counts where it is above `coulomb`. Each is
        given as in `with_limits`, and stands for a joint and its mimics together.
        """
        changes = {
            field: self._drive_values(name, given)
            for name, field, given in (
                ("coulomb", "friction", coulomb),
                ("viscous", "damping", viscous),
                ("static", "static_friction", static),
            )
            if given is not None
        }
        if stribeck_velocity is not None:
            speeds = self.per_joint("stribeck_velocity", stribeck_velocity).items()
            changes["stribeck_velocity"] = {n: positive("stribeck_velocity", v) for n, v in speeds}
        return self._with_joints(changes)

    def with_rotor_inertia(self, inertia: PerJoint) -> "Arm":
        """Set each rotor's inertia times the square of its gear ratio, as in `with_limits`."""
        return self._with_joints({"rotor_inertia": self._drive_values("rotor inertia", inertia)})

    @property
    def inertial_parameters(self) -> Array:
        """A row for each of `body_joints`, for all that moves with it: mass, mass times centre,
        and xx, xy, xz, yy, yz, zz about the origin, in the joint's frame turned so that z is its
        axis. Flattened, this is the p of `rk.regressor`.
        """
        return self._inertias.copy()

    def with_inertial_parameters(self, parameters: ArrayLike) -> "Arm":
        """Replace `inertial_parameters`, and so every moving mass, payloads included."""
        robot = with_body_inertias(self.description, self.body_joints, parameters)
        return self.replace(description=robot)

    def per_joint(self, name: str, given: PerJoint) -> dict[str, float]:
        """One number, one for each joint, or a mapping from some joints' names, as that mapping."""
        joints = list(given) if isinstance(given, Mapping) else self.joint_names
        values = as_floats(name, list(given.values()) if isinstance(given, Mapping) else given)
        if values.shape not in ((1,), (len(joints),)):
            raise KinematicsError(
                f"{name} has shape {values.shape}; give one number, or one for each of: "
                + ", ".join(self.joint_names)
            )
        for joint in joints:
            if joint not in self.joint_names:
                raise unknown_name("joint", joint, self.joint_names)
        return {joint: float(values[i % len(values)]) for i, joint in enumerate(joints)}

    def _drive_values(self, name: str, given: PerJoint) -> dict[str, float]:
        """`per_joint`, none negative, with 0 for those joints' mimics."""
        values = self.per_joint(name, given)
        for joint, value in values.items():
            if not 0 <= value < LARGEST:
                raise KinematicsError(f"{name} of {joint!r} is {value}; it must be finite and >= 0")
        drivers = self.description.drivers.items()
        return {joint: 0.0 for joint, driver in drivers if driver.joint in values} | values

    def _with_joints(self, changes: Mapping[str, Mapping[str, Any]]) -> "Arm":
        """`changes` maps fields of `Joint` to their new values, by joint name."""
        robot = self.description
        joints = [
            dataclasses.replace(joint, **{k: v[name] for k, v in changes.items() if name in v})
            for name, joint in robot.joints.items()
        ]
        changed = Description(robot.name, robot.links.values(), joints, robot.folder)
        return self.replace(description=changed)


def _check_limits(joint: Joint) -> None:
    if not (joint.lower <= joint.upper and joint.lower < math.inf and joint.upper > -math.inf):
        raise KinematicsError(
            f"joint {joint.name!r} has the lower limit {joint.lower} and the upper limit "
            f"{joint.upper}; the lower must not be above the upper"
        )
    for limit in LIMITS[2:]:
        if not getattr(joint, limit) > 0:
            raise KinematicsError(
                f"{limit} of joint {joint.name!r} is {getattr(joint, limit)}; "
                "it must be above 0, or inf if unknown"
            )


def _held_positions(
    robot: Description, variables: tuple[str, ...], held: Mapping[str, float]
) -> dict[str, float]:
    valid = [n for n, driver in robot.drivers.items() if n == driver.joint and n not in variables]
    for name in held:
        if name not in valid:
            raise unknown_name("independent joint off the chain", name, valid)
    return {name: float(checked(f"held[{name!r}]", held[name], (1,))[0]) for name in held}
