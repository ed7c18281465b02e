"""The measurement model that every calibration shares.

A sensor frame sees a marker frame. Both are links of the arm's tree, and some joint origins on the
way from one to the other are unknown:

    T_sensor_marker(q, x) = F_0(q) D(x_1) F_1(q) ... D(x_K) F_K(q)

The F are the model as it stands. x_k = (shift, rotation vector), in m and rad, and D(x_k) is that
transform. A residual is the measured less the predicted position, then log(R_measured R^T), both
in the sensor's axes.
"""

import dataclasses
import enum
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..kinematics import forward_kinematics
from ..model import Arm, Description
from ..orientation import rotation_from_vector, vector_from_rotation
from ..spatial import invert


class Prior(enum.IntEnum):
    """What is expected of one number of x. Those of one kind share a standard deviation."""

    FIXED = 0
    FREE = 1
    SHIFT = 2  #: of a joint's axis
    TILT = 3
    OFFSET = 4  #: of a turning joint's zero
    TRAVEL = 5  #: of a slider's zero
    MOUNT = 6  #: the shift of the first joint
    TOOL = 7  #: the shift of the tip


class Unknown(NamedTuple):
    """The origin of `joint`, which changes along and about `axes`, a 4x4 in its child's frame."""

    joint: str
    axes: Array
    priors: tuple[Prior, ...]


class Chain:
    """The model at the joint positions `states`, (n, dof). `unknowns` are in the order of x."""

    def __init__(
        self, arm: Arm, states: Array, sensor: str, marker: str, unknowns: Sequence[Unknown]
    ) -> None:
        self.arm, self.states, self.sensor, self.marker = arm, states, sensor, marker
        robot = arm.description
        upward, downward = joints_between(robot, sensor, marker)
        way = [*upward, *downward]
        self.unknowns = sorted(unknowns, key=lambda unknown: way.index(unknown.joint))
        self.priors = np.array([unknown.priors for unknown in self.unknowns]).ravel()
        #: Whether the way passes each joint from child to parent, so that D is the inverse change.
        self.backward = [unknown.joint in upward for unknown in self.unknowns]
        poses = [forward_kinematics(arm, states, sensor)]
        for unknown in self.unknowns:
            joint = robot.joints[unknown.joint]
            poses.append(
                forward_kinematics(arm, states, joint.parent) @ joint.origin @ unknown.axes
            )
        poses.append(forward_kinematics(arm, states, marker))
        self._factors = [invert(before) @ after for before, after in pairwise(poses)]

    def at(self, states: Array) -> "Chain":
        return Chain(self.arm, states, self.sensor, self.marker, self.unknowns)

    def predict(self, x: Array) -> Array:
        """T_sensor_marker, (..., n, 4, 4), for x of shape (..., 6 K)."""
        return self._walk(x)[0]

    def linearise(self, x: Array) -> tuple[Array, Array]:
        """`predict`, and the derivative of its position and rotation by x, (..., n, 6, 6 K)."""
        T, frames = self._walk(x)
        J = np.zeros((*T.shape[:-2], 6, x.shape[-1]))
        for k, (R, origin) in enumerate(frames):
            turns = R @ _left_jacobian(x[..., None, 6 * k + 3 : 6 * k + 6])
            J[..., :3, 6 * k : 6 * k + 3] = R
            J[..., :3, 6 * k + 3 : 6 * k + 6] = _skew(origin - T[..., :3, 3]) @ turns
            J[..., 3:, 6 * k + 3 : 6 * k + 6] = turns
        return T, J

    def origins(self, x: Array) -> dict[str, Array]:
        """The new origin of each unknown's joint."""
        joints = self.arm.description.joints
        return {
            name: joints[name].origin @ axes @ (invert(D) if backward else D) @ axes.T
            for (name, axes, _), D, backward in zip(self.unknowns, _changes(x), self.backward)
        }

    def _walk(self, x: Array) -> tuple[Array, list[tuple[Array, Array]]]:
        """The product, and for each D the axes before it and the origin after it."""
        T, frames, changes = self._factors[0], [], _changes(x)
        for k, factor in enumerate(self._factors[1:]):
            changed = T @ changes[..., k : k + 1, :, :]
            frames.append((T[..., :3, :3], changed[..., :3, 3]))
            T = changed @ factor
        return T, frames


def residuals(measured: Array, predicted: Array) -> Array:
    """(..., n, 3) for measured points, and (..., n, 6) for poses."""
    if measured.ndim == 2:
        return measured - predicted[..., :3, 3]
    turns = vector_from_rotation(measured[:, :3, :3] @ predicted[..., :3, :3].swapaxes(-1, -2))
    return np.concatenate([measured[:, :3, 3] - predicted[..., :3, 3], turns], axis=-1)


def joints_between(robot: Description, first: str, last: str) -> tuple[list[str], list[str]]:
    """The joints on the way from one link to another: those toward the root, then the rest."""
    up, down = ([joint.name for joint in robot.path_to(link)] for link in (first, last))
    shared = len(set(up) & set(down))
    return up[shared:][::-1], down[shared:]


def with_origins(arm: Arm, origins: Mapping[str, Array]) -> Arm:
    robot = arm.description
    joints = [
        dataclasses.replace(joint, origin=origins[name]) if name in origins else joint
        for name, joint in robot.joints.items()
    ]
    changed = Description(robot.name, robot.links.values(), joints, robot.folder)
    return arm.replace(description=changed)


def _changes(x: Array) -> Array:
    parts = x.reshape(*x.shape[:-1], -1, 6)
    D = np.zeros((*parts.shape[:-1], 4, 4))
    D[..., :3, :3] = rotation_from_vector(parts[..., 3:])
    D[..., :3, 3], D[..., 3, 3] = parts[..., :3], 1.0
    return D


def _skew(v: Array) -> Array:
    S = np.zeros((*v.shape, 3))
    S[..., (2, 0, 1), (1, 2, 0)] = v
    return S - S.swapaxes(-1, -2)


def _left_jacobian(w: Array) -> Array:
    """The angular velocity of exp([w]x) for each rate of w."""
    W, angle = _skew(w), np.linalg.norm(w, axis=-1).clip(1e-4)[..., None, None]
    first, second = (1 - np.cos(angle)) / angle**2, (angle - np.sin(angle)) / angle**3
    return np.eye(3) + first * W + second * W @ W
