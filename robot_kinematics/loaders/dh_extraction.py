"""`rk.to_dh`: finds a DH table for any chain."""

import logging
import math
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError
from ..model import Arm, Joint, Mimic
from ..model.masses import body_inertia
from ..model.packing import frame_placement, unpacked_transform
from ..spatial import invert, z_onto
from .dh_table import DHRow, DHTable, check_convention

_NOISE = 1e-13
_COINCIDENT = 1e-10  # m; an offset this small gives x no direction
_PARALLEL = 1e-6  # rad
_FAR = 10.0  # arm lengths; a common normal beyond this makes a table of no use


def to_dh(arm: Arm, convention: str | None = None) -> DHTable:
    """The chain as a "standard" or "modified" table with the same joints, poses and inertias.

    Each x axis points so that theta is least. Nearly parallel axes, whose common normal lies far
    outside the arm, get Hayati's `beta`. Whatever a body carries is merged into its inertia.
    """
    convention = check_convention(convention)
    inertias, count = arm.inertial_parameters, arm.packed.chain_count
    if inertias[count:, 0].any():
        logging.getLogger("robot_kinematics").warning(
            "a DH table is one chain: it leaves out the %.3g kg that mimic joints move beside it",
            inertias[count:, 0].sum(),
        )
    joints, offsets = _joints(arm, arm.body_joints[:count])
    T, poses = np.eye(4), []
    for joint, body, offset in zip(joints, arm.packed.bodies[:], offsets):
        origin = unpacked_transform(body.placement)
        T = T @ Joint("", joint.kind, "", "", origin).pose(offset)
        poses.append(T)
    T_base_tip = T @ frame_placement(arm.packed, arm.tip_record)[1]

    # Each row is fitted from where the rows before it really end, so that errors do not add up.
    base = frame = _first_frame(poses[0])
    rows = []
    for i, joint in enumerate(joints):
        if i + 1 < count:
            row = _to_axis(joint, invert(frame) @ poses[i + 1], arm.length)
        else:
            row = _to_tip(joint, invert(frame) @ T_base_tip)
        frame = frame @ row.along_axis() @ row.between_axes()
        inertia = body_inertia(inertias[i])
        rows.append(replace(row, inertia=inertia and inertia.moved(invert(frame) @ poses[i])))
    mount = arm.description.pose(arm.base, arm.description.root, arm.held)
    level = np.allclose(mount, np.eye(4), rtol=0, atol=_NOISE)
    tool = invert(frame) @ T_base_tip
    table = DHTable(
        "standard", tuple(rows), arm.name, base, tool, None if level else mount, arm.base, arm.tip
    )
    return table.converted(convention)


def _joints(arm: Arm, chain: tuple[Joint, ...]) -> tuple[list[Joint], list[float]]:
    """Each row's joint, and the position of the chain's joint when the row's is at 0."""
    names = {joint.name for joint in chain}
    stand_ins: set[str] = set()
    joints, offsets = [], []
    for joint in chain:
        driver, direction, offset = arm.description.drivers[joint.name], 1.0, 0.0
        mimic: Mimic | None = None if driver.joint == joint.name else driver
        if driver.joint not in names | stand_ins:  # Its motor is off the chain, so take its place.
            leader = arm.description.joints[driver.joint]
            slides = {leader.kind == "prismatic", joint.kind == "prismatic"}
            if abs(driver.multiplier) != 1 or len(slides) > 1:
                raise KinematicsError(
                    f"joint {joint.name!r} is geared to {leader.name!r}, which is off the chain, "
                    "and a DH table cannot say that; keep this model as a URDF"
                )
            stand_ins.add(leader.name)
            joint, mimic, direction, offset = leader, None, driver.multiplier, driver.offset
        joints.append(replace(joint, axis=(0.0, 0.0, direction), mimic=mimic))
        offsets.append(offset)
    return joints, offsets


def _first_frame(T_base_body: Array) -> Array:
    """Frame 0: on the first axis, as like the base as it can be."""
    z, origin = T_base_body[:3, 2], T_base_body[:3, 3]
    T = z_onto(z)
    T[:3, 3] = origin - (origin @ z) * z
    return T


def _heading(x: float, y: float) -> tuple[float, float]:
    """(theta, r) with (x, y) = r (cos theta, sin theta) and theta within (-pi/2, pi/2]."""
    sign = math.copysign(1.0, x if abs(x) > 1e-9 * abs(y) else y)
    return _clean(math.atan2(sign * y, sign * x)), sign * math.hypot(x, y)


def _to_axis(joint: Joint, T: Array, length: float) -> DHRow:
    """The standard row that leads from the origin's z axis to that of T."""
    (zx, zy, zz), (px, py, pz) = T[:3, 2].tolist(), T[:3, 3].tolist()
    if (sin := math.hypot(zx, zy)) > _PARALLEL:
        d = pz - zz * (px * zx + py * zy) / sin**2
        if abs(d) < _FAR * length or abs(zz) < 0.5:
            theta, sin = _heading(-zy, zx)
            a = px * math.cos(theta) + py * math.sin(theta)
            return DHRow(joint, _clean(a), math.atan2(sin, zz), _clean(d), theta)
    x, y = px - zx * pz / zz, py - zy * pz / zz  # where the next axis crosses z = 0
    theta, a = _heading(x, y) if math.hypot(x, y) > _COINCIDENT else (0.0, 0.0)
    cos, sin = math.cos(theta), math.sin(theta)
    alpha, beta = math.atan2(_clean(zx * sin - zy * cos), zz), math.asin(zx * cos + zy * sin)
    return DHRow(joint, a, alpha, 0.0, theta, _clean(beta))


def _to_tip(joint: Joint, T: Array) -> DHRow:
    """The standard row that ends at T's origin and, if it can, with T's axes."""
    px, py, pz = T[:3, 3].tolist()
    theta, a = _heading(px, py) if math.hypot(px, py) > _COINCIDENT else (0.0, 0.0)
    x = T[:3, 0]
    if abs(x[2]) < 1e-9 and (not a or abs(x[0] * py - x[1] * px) < _NOISE):
        theta = _clean(math.atan2(x[1], x[0]))
        a = _clean(px * math.cos(theta) + py * math.sin(theta))
        return DHRow(joint, a, _clean(math.atan2(T[2, 1], T[2, 2])), _clean(pz), theta)
    return DHRow(joint, a, 0.0, _clean(pz), theta)


def _clean(value: float) -> float:
    return 0.0 if abs(value) < _NOISE else value
