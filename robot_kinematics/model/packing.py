"""Packs an arm into the array that `_kernels.layout` describes."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .._kernels import layout
from ..arrays import Array, check_finite
from ..errors import KinematicsError
from ..spatial import z_onto
from .description import Description, Inertia, Joint

MAX_BODIES = 128
_UPPER_TRIANGLE = np.triu_indices(3)


class Packing(NamedTuple):
    array: Array
    frames: dict[str, int]  # each link's frame record
    bodies: tuple[Joint, ...]  # each body's joint


def pack(
    robot: Description,
    base: str,
    tip: str,
    chain: list[Joint],
    variables: tuple[str, ...],
    held: Mapping[str, float],
    gravity: Array,
) -> Packing:
    """Merge each link into the body that carries it. `gravity` is in the root link's axes."""
    # Between the chain's joints, a mimic with the multiplier 0 is no body, but stays at its offset.
    spine = [joint for joint in robot.path_to(chain[-1].child) if joint.moves]
    still = [joint for joint in spine if not robot.drivers[joint.name].multiplier]
    followers = [
        joint
        for joint in robot.joints.values()
        if joint.moves and robot.drivers[joint.name].joint in variables
        if joint not in chain and joint not in still
    ]
    joints = (*chain, *followers)
    if len(joints) > MAX_BODIES:
        raise KinematicsError(
            f"{len(joints)} joints move with this chain, mimics included; the limit is {MAX_BODIES}"
        )
    for joint in set(followers) & set(robot.path_to(base)):
        raise KinematicsError(
            f"joint {joint.name!r} moves the base {base!r} with the chain; "
            f"choose base={joint.parent!r}"
        )
    numbers = {joint: index for index, joint in enumerate(joints)}
    bodies = np.zeros((len(joints), layout.BODY_SIZE))
    T_base_root = robot.pose(robot.root, base, held)
    places = {robot.root: (-1, T_base_root)}  # each link's body, and T_body_link
    for joint in robot.joints.values():
        parent, T = places[joint.parent]
        if joint in numbers:
            aligned = z_onto(joint.axis)
            driver = robot.drivers[joint.name]
            bodies[numbers[joint], : layout.MASS] = (
                parent,
                joint.kind == "prismatic",
                variables.index(driver.joint),
                driver.multiplier,
                driver.offset,
                *_columns(T @ joint.origin @ aligned),
            )
            places[joint.child] = numbers[joint], aligned.T
        else:
            places[joint.child] = parent, T @ joint.pose(robot.position(joint, held))
    places[base] = -1, np.eye(4)
    for name, (body, T) in places.items():
        inertia = robot.links[name].inertia
        if inertia and body >= 0:
            bodies[body, layout.MASS :] += _inertial_numbers(inertia.moved(T))
    check_finite("the model's joints and inertias: record", bodies)

    limits = [
        (*_variable(robot.joints[name], i, bodies), *_drive(robot, name, joints))
        for i, name in enumerate(variables)
    ]
    first_variable = layout.HEADER_SIZE + bodies.size
    first_frame = first_variable + len(variables) * layout.VARIABLE_SIZE
    frames = {name: first_frame + i * layout.FRAME_SIZE for i, name in enumerate(places)}
    header = (
        len(variables),
        len(joints),
        len(chain),
        first_variable,
        first_frame,
        len(frames),
        frames[tip],
        _length(chain, bodies, places[tip][1]),
        *T_base_root[:3, :3] @ gravity,
    )
    records = [(body, *_columns(T)) for body, T in places.values()]
    array = np.concatenate([np.ravel(part) for part in (header, bodies, limits, records)])
    return Packing(array, frames, joints)


def body_records(packed: Array) -> Array:
    """A row for each body."""
    return packed[layout.HEADER_SIZE : int(packed[layout.VARIABLES])].reshape(-1, layout.BODY_SIZE)


def frame_placement(packed: Array, record: int) -> tuple[int, Array]:
    """The body that carries a frame, or -1 for the base, and T_body_frame."""
    body = int(packed[record + layout.FRAME_BODY])
    return body, unpacked_transform(packed[record + layout.FRAME_PLACEMENT :])


def unpacked_transform(numbers: Array) -> Array:
    """The 4x4 matrix of the first 12."""
    return np.vstack([numbers[:12].reshape(4, 3).T, (0.0, 0.0, 0.0, 1.0)])


def _columns(T: Array) -> list[float]:
    return T[:3].T.ravel().tolist()


def _inertial_numbers(inertia: Inertia) -> Array:
    """Mass, first moment and the tensor about the body's origin. These add up over links."""
    c = inertia.centre
    tensor = inertia.tensor + inertia.mass * (c @ c * np.eye(3) - np.outer(c, c))
    return np.concatenate([[inertia.mass], inertia.mass * c, tensor[_UPPER_TRIANGLE]])


def _variable(joint: Joint, index: int, bodies: Array) -> tuple[float, ...]:
    own = bodies[bodies[:, layout.VARIABLE] == index]
    periodic = not own[:, layout.SLIDES].any() and not (own[:, layout.MULTIPLIER] % 1).any()
    return joint.lower, joint.upper, periodic, joint.kind == "prismatic"


def _drive(robot: Description, name: str, joints: tuple[Joint, ...]) -> tuple[float, ...]:
    """The rotor inertia and the frictions that a variable feels, through its mimics too."""
    rotor = viscous = coulomb = static = 0.0
    for joint in joints:
        driver = robot.drivers[joint.name]
        if driver.joint == name:
            ratio = abs(driver.multiplier)
            rotor += ratio**2 * joint.rotor_inertia
            viscous += ratio**2 * joint.damping
            coulomb += ratio * joint.friction
            static += ratio * max(joint.friction, joint.static_friction)
    return rotor, viscous, coulomb, static, robot.joints[name].stribeck_velocity


def _length(chain: list[Joint], bodies: Array, T_body_tip: Array) -> float:
    """The links from the first joint to the tip, laid end to end, plus the sliders' strokes."""
    origins = bodies[1 : len(chain), layout.PLACEMENT + 9 : layout.MASS]
    strokes = [joint.upper - joint.lower for joint in chain if joint.kind == "prismatic"]
    length = np.linalg.norm(origins, axis=1).sum() + np.linalg.norm(T_body_tip[:3, 3])
    length += sum(stroke for stroke in strokes if math.isfinite(stroke))
    return float(length) if length > 1e-6 else 1.0
