"""Packs an arm into the records of `_kernels.rigid.model`."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._kernels.jit.primitives import Transform
from .._kernels.rigid.model import Body, Frame, Model, Variable
from ..arrays import Array, check_finite
from ..errors import KinematicsError
from ..spatial import z_onto
from .description import Description, Joint
from .masses import inertial_row

MAX_BODIES = 128


class Packing(NamedTuple):
    model: Model
    frames: dict[str, int]  # each link's place in `model.frames`
    bodies: tuple[Joint, ...]  # each body's joint
    inertias: Array  # `Arm.inertial_parameters`


def pack(
    robot: Description,
    base: str,
    chains: list[tuple[list[Joint], str]],
    variables: tuple[str, ...],
    held: Mapping[str, float],
    gravity: Array,
) -> Packing:
    """Merge each link into the body that carries it. `gravity` is in the root link's axes.

    Each of `chains` is the moving joints on the way to a tip, and that tip.
    """
    chain, tip = chains[0]
    spines = list(dict.fromkeys(joint for own, _ in chains for joint in own))
    joints = _body_joints(robot, base, spines, variables)
    numbers = {joint: index for index, joint in enumerate(joints)}
    parents, placements = [0] * len(joints), np.empty((len(joints), 4, 4))
    T_base_root = robot.pose(robot.root, base, held)
    places = {robot.root: (-1, T_base_root)}  # each link's body, and T_body_link
    for joint in robot.joints.values():
        parent, T = places[joint.parent]
        if (body := numbers.get(joint)) is None:
            places[joint.child] = parent, T @ joint.pose(robot.position(joint, held))
        else:
            aligned = z_onto(joint.axis)
            parents[body], placements[body] = parent, T @ joint.origin @ aligned
            places[joint.child] = body, aligned.T
    places[base] = -1, np.eye(4)
    inertias = np.zeros((len(joints), 10))
    for name, (body, T) in places.items():
        if body >= 0 and (inertia := robot.links[name].inertia):
            inertias[body] += inertial_row(inertia.moved(T))
    drivers = [robot.drivers[joint.name] for joint in joints]
    gearing = [(driver.multiplier, driver.offset) for driver in drivers]
    every_number = np.hstack([gearing, placements.reshape(-1, 16), inertias])
    check_finite("the model's joints and inertias: record", every_number)

    length = max(
        _length(own, placements[[numbers[joint] for joint in own]], places[end][1])
        for own, end in chains
    )
    frames = {name: index for index, name in enumerate(places)}
    bodies = [
        Body(
            parent=parents[i],
            slides=joints[i].kind == "prismatic",
            variable=variables.index(driver.joint),
            multiplier=driver.multiplier,
            offset=driver.offset,
            placement=packed_transform(placements[i]),
            inertia=inertias[i],
        )
        for i, driver in enumerate(drivers)
    ]
    model = Model(
        dof=len(variables),
        body_count=len(joints),
        chain_count=len(chain),
        tip=frames[tip],
        length=length,
        gravity=T_base_root[:3, :3] @ gravity,
        bodies=bodies,
        variables=[_variable(robot, name, joints, length) for name in variables],
        frames=[Frame(body=body, placement=packed_transform(T)) for body, T in places.values()],
    )
    return Packing(model, frames, joints, inertias)


def frame_placement(model: Model, frame: int) -> tuple[int, Array]:
    """The body that carries a frame, or -1 for the base, and T_body_frame."""
    return model.frames[frame].body, unpacked_transform(model.frames[frame].placement)


def bodies_moving(model: Model, frame: int) -> list[Body]:
    """From the base to the one that carries a frame."""
    bodies, index = [], model.frames[frame].body
    while index >= 0:
        bodies.append(model.bodies[index])
        index = bodies[-1].parent
    return bodies[::-1]


def packed_transform(T: Array) -> Any:
    """A 4x4 matrix as the value of a record's `Transform`."""
    return T[:3].T


def unpacked_transform(columns: Transform) -> Array:
    return np.array([*zip(*columns), (0.0, 0.0, 0.0, 1.0)])


def _body_joints(
    robot: Description, base: str, chain: list[Joint], variables: tuple[str, ...]
) -> tuple[Joint, ...]:
    """The chain's joints, and then their mimics."""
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
    return joints


def _variable(robot: Description, name: str, joints: tuple[Joint, ...], length: float) -> Variable:
    """It feels the rotor inertia and the friction of its mimics too."""
    rotor = viscous = coulomb = static = 0.0
    own, periodic = robot.joints[name], True
    for joint in joints:
        driver = robot.drivers[joint.name]
        if driver.joint == name:
            ratio = abs(driver.multiplier)
            periodic &= joint.kind != "prismatic" and ratio % 1 == 0
            rotor += ratio**2 * joint.rotor_inertia
            viscous += ratio**2 * joint.damping
            coulomb += ratio * joint.friction
            static += ratio * max(joint.friction, joint.static_friction)
    return Variable(
        lower=own.lower,
        upper=own.upper,
        periodic=periodic,
        unit=length if own.kind == "prismatic" else 1.0,
        rotor_inertia=rotor,
        viscous=viscous,
        coulomb=coulomb,
        static=static,
        stribeck_velocity=own.stribeck_velocity,
    )


def _length(chain: list[Joint], placements: Array, T_body_tip: Array) -> float:
    """The links from the first joint to the tip, laid end to end, plus the sliders' strokes."""
    origins = placements[1:, :3, 3]
    strokes = [joint.upper - joint.lower for joint in chain if joint.kind == "prismatic"]
    length = np.linalg.norm(origins, axis=1).sum() + np.linalg.norm(T_body_tip[:3, 3])
    length += sum(stroke for stroke in strokes if math.isfinite(stroke))
    return float(length) if length > 1e-6 else 1.0
