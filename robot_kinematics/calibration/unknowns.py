"""Sets up a calibration: the sensor's and the marker's frames, and which numbers may change."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError, unknown_name
from ..joint_space import joint_ranges
from ..kinematics import forward_kinematics
from ..model import Arm
from ..model.description import unused_name
from ..spatial import z_onto
from .chain import Chain, Prior, Unknown, joints_between

GEOMETRIES = ("geometry", "offsets")
MOUNTS = ("wrist", "beside")
LEAST_TURN = 0.05  # rad RMS that a direction must swing for a position along it to be measured
_SPREAD_STATES = 300


class Setup(NamedTuple):
    """What is measured, and what is asked."""

    arm: Arm  #: with both frames
    sensor: str
    marker: str
    free: tuple[str, ...]  #: those of the two whose pose is unknown
    saved: tuple[str, ...]  #: those of `free` that the caller named, the one of most interest first
    added: tuple[str, ...]  #: those of `free` that the model lacked
    geometry: str | None  #: one of GEOMETRIES, if the joints may change
    poses: bool  #: whether orientations are measured
    touches: bool = False  #: whether the marker touches the sensor, which then has no orientation

    def chain(self, states: Array, geometry: bool = True) -> Chain:
        unknowns = [self._frame(name) for name in self.free]
        unknowns += self._joints() if geometry and self.geometry else []
        return Chain(self.arm, states, self.sensor, self.marker, unknowns)

    def swings(self, states: Array) -> tuple[Array, Array]:
        """Three directions in the parent of the first saved frame, as columns, and how far each
        swings about its mean as the other frame sees it, in rad RMS, least first.

        Along a direction that never swings, only the distance between the two frames is measured.
        """
        own = self.saved[0]
        frames = self.arm.description.parent_joint[own].parent, *({*self.free} - {own})
        R_own, R_other = (forward_kinematics(self.arm, states, f)[:, :3, :3] for f in frames)
        mean = (R_other.swapaxes(1, 2) @ R_own).mean(axis=0)
        variances, directions = np.linalg.eigh(np.eye(3) - mean.T @ mean)
        return directions, np.sqrt(variances.clip(0))

    def hidden(self) -> tuple[Array, int]:
        """`swings`' directions, and along how many no motion of this arm can show the position."""
        if len(self.free) < 2:
            return np.eye(3), 0
        directions, swings = self.swings(spread_states(*joint_ranges(self.arm)))
        return directions, int((swings < LEAST_TURN).sum())

    def moving_joints(self) -> list[str]:
        """The joints that move the marker as the sensor sees it, from the base on."""
        upward, downward = joints_between(self.arm.description, self.sensor, self.marker)
        return [j.name for j in self.arm.body_joints if j.name in upward or j.name in downward]

    def _frame(self, name: str) -> Unknown:
        joint, axes = self.arm.description.parent_joint[name], np.eye(4)
        directions, hidden = self.hidden() if name == self.saved[0] else (np.eye(3), 0)
        axes[:3, :3] = joint.origin[:3, :3].T @ directions * np.sign(np.linalg.det(directions))
        turns = not self.touches and (self.poses or name == self.sensor)
        shifts = (Prior.FIXED,) * hidden + (Prior.FREE,) * (3 - hidden)
        return Unknown(joint.name, axes, shifts + (Prior.FREE if turns else Prior.FIXED,) * 3)

    def _joints(self) -> list[Unknown]:
        robot, whole = self.arm.description, self.geometry == "geometry"
        shift, tilt = (Prior.SHIFT, Prior.TILT) if whole else (Prior.FIXED, Prior.FIXED)
        unknowns = []
        for k, name in enumerate(self.moving_joints()):
            own = Prior.MOUNT if whole and k == 0 else shift
            slides = robot.joints[name].kind == "prismatic"
            along, about = (Prior.TRAVEL, tilt) if slides else (own, Prior.OFFSET)
            priors = own, own, along, tilt, tilt, about
            unknowns.append(Unknown(name, z_onto(robot.joints[name].axis), priors))
        if self.sensor in self.free:  # One end stands at an unknown pose, which hides the mount.
            del unknowns[0]
        last = robot.parent_joint[self.marker]
        if whole and self.marker not in self.free and not last.moves:
            turn = tilt if self.poses else Prior.FIXED
            unknowns.append(Unknown(last.name, np.eye(4), (Prior.TOOL,) * 3 + (turn,) * 3))
        return unknowns


def for_tool(arm: Arm, name: str) -> Setup:
    spot = unused_name("spot", {*arm.frame_names, str(name)})
    arm, added = _with_frames(arm, [(name, True), (spot, False)])
    return Setup(arm, spot, name, (name, spot), (name,), added, None, False, touches=True)


def for_camera(arm: Arm, mount: str, name: str, geometry: str | None, poses: bool) -> Setup:
    if mount not in MOUNTS:
        raise unknown_name("mount", mount, MOUNTS)
    if geometry is not None and geometry not in GEOMETRIES:
        raise unknown_name("fit", geometry, GEOMETRIES)
    marker = unused_name("marker", {*arm.frame_names, str(name)})
    arm, added = _with_frames(arm, [(name, mount == "wrist"), (marker, mount != "wrist")])
    return Setup(arm, name, marker, (name, marker), (name,), added, geometry, poses)


def for_geometry(arm: Arm, fit: str, sensor: str | None, marker: str | None, poses: bool) -> Setup:
    if fit not in GEOMETRIES:
        raise unknown_name("fit", fit, GEOMETRIES)
    given = [(name, moves) for name, moves in ((marker, True), (sensor, False)) if name is not None]
    arm, added = _with_frames(arm, given)
    free = tuple(name for name, _ in given)
    return Setup(arm, sensor or arm.base, marker or arm.tip, free, free, added, fit, poses)


def spread_states(lower: Array, upper: Array) -> Array:
    return np.random.default_rng(0).uniform(lower, upper, (_SPREAD_STATES, len(lower)))


def _with_frames(arm: Arm, frames: list[tuple[str, bool]]) -> tuple[Arm, tuple[str, ...]]:
    """Each frame is a name and whether the arm carries it. Returns those that had to be added."""
    added = []
    for name, carried in frames:
        robot = arm.description
        if not isinstance(name, str) or name not in robot.links:
            arm = arm.with_frame(name, arm.tip if carried else arm.base)
            added.append(name)
            continue
        joint = robot.parent_joint.get(name)
        above = {j.parent for j in arm.body_joints}, {arm.base}
        bears = any(joint in robot.path_to(link) for links in above for link in links)
        if joint is None or joint.moves or bears:
            raise KinematicsError(
                f"{name!r} is a link of the arm itself, not a frame fixed to one; "
                "give another name, and a frame is added"
            )
        if carried == set(arm.body_joints).isdisjoint(robot.path_to(name)):
            raise KinematicsError(
                f"the model has {name!r} {'beside' if carried else 'on'} the arm, but here it must "
                f"be {'on' if carried else 'beside'} it; check what is fitted, or give another name"
            )
    return arm, tuple(added)
