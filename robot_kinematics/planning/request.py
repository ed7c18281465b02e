"""The options of a `plan` call, checked, and the tests of single states that follow from them."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.collision.trees import Tilt
from .._kernels.jit.clock import now
from .._kernels.jit.compiler import ENTRIES
from .._kernels.planning.search import FARTHEST
from ..arrays import Array, as_floats, checked, positive
from ..errors import KinematicsError
from ..evaluation import joint_vectors
from ..ik.options import Options
from ..ik.path_obstacles import collision_words
from ..ik.paths import lock_at_start
from ..joint_space import starting_at
from ..kinematics import forward_kinematics
from ..model import Arm
from ..model.group import ArmGroup, members_of
from ..model.packing import frame_placement
from .result import NoPath, PlanStatus

if TYPE_CHECKING:
    from ..collision import CollisionModel

UPRIGHT = 0.1  # rad: the tilt that `upright=True` allows
_LEAST_TILT = 0.01  # rad: single precision cannot prove much less


def one_arm(given: Any, collisions: "CollisionModel | None") -> Arm:
    """The arm, or the group of several."""
    if isinstance(given, Arm):
        return given
    if not isinstance(given, list | tuple):
        raise KinematicsError(f"arm must be from rk.load, or a list of such; got {given!r:.80}")
    known = getattr(collisions, "arm", None)
    return known if known and members_of(known) == tuple(given) else ArmGroup(given)


class Request:
    """`task` holds the keywords that `solve_ik` and `solve_path` share with `plan`."""

    def __init__(
        self,
        arm: Arm,
        start: Any,
        collisions: "CollisionModel | None",
        margin: float,
        upright: Any,
        approach: Any,
        timeout: float,
        task: dict[str, Any],
    ) -> None:
        self.timeout = positive("timeout", timeout)
        self._deadline, self._compiled = now() + self.timeout, _compiled_kernels()
        self.start = checked("start", joint_vectors(arm, "start", start), (arm.dof,))
        arm, locked = starting_at(arm, self.start), task["locked"]
        if not (locked is None or isinstance(locked, str | Mapping)) and np.iterable(locked):
            locked = list(locked)
        options = Options(arm, True, locked=locked, collisions=collisions, collision_margin=margin)
        self.task: dict[str, Any] = {**task, "locked": None}
        Options(arm, **self.task)  # which checks them
        self.arm, self.collisions, self.margin = arm, collisions, options.collision_margin
        lock_at_start(options, self.start)
        check_range("start", self.start)
        self.locked = ~options.free_joints
        self.frame = task["frame"]
        if isinstance(arm, ArmGroup) and not (self.frame is approach is None):
            raise KinematicsError("frame and approach are for one arm; plan that part by itself")
        self.approach = _approach(approach)
        self.upright = _upright(upright)
        self.tilts = [self._tilt(each) for each in members_of(arm)] if self.upright else []

    @property
    def time_left(self) -> float:
        """If it went on compiling kernels, it starts again."""
        if now() >= self._deadline and self._compiled != _compiled_kernels():
            self._deadline, self._compiled = now() + self.timeout, _compiled_kernels()
        return self._deadline - now()

    def tilts_at(self, states: Array) -> Array:
        """For each state, the largest angle by which a tool has tilted since the start."""
        return tilts_between(self.arm, self.start, states, self.frame)

    def usable_goals(self, states: Array) -> tuple[NDArray[np.bool_], NoPath | None]:
        """Which of some states within limits may end a path, and if none may, why the first not."""
        usable, why = np.ones(len(states), bool), None
        if self.upright:
            angles = self.tilts_at(states)
            usable = angles < self.upright
            message = (
                f"the goal tilts the tool by {angles.min():.3g} rad from how it stands at the "
                f"start, and upright allows {self.upright:g}"
            )
            why = NoPath(PlanStatus.NOT_UPRIGHT, message)
        if self.collisions is not None and usable.any():
            first = states[usable.argmax()]
            usable &= ~self.collisions.in_collision(states, self.margin)
            if not usable.any():
                why = self.collision(PlanStatus.GOAL_COLLIDES, "at the goal", first, self.margin)
        return usable, None if usable.any() else why

    def collision(self, status: PlanStatus, where: str, q: Array, margin: float) -> NoPath:
        """Names the pair at fault, or the nearest if it is too near to tell."""
        assert self.collisions is not None
        pair = self.collisions.colliding_pair(q, margin and margin + 1e-4)
        pair = pair or self.collisions.closest_pair(q)
        assert pair is not None
        near = margin if not self.collisions.in_collision(q) else 0.0
        return NoPath(status, f"{where}, {collision_words(pair, near)}", pair)

    def _tilt(self, member: Arm) -> Tilt:
        """In the frames of the model that the kernels move."""
        assert self.upright is not None
        arm, frame = self.arm, self.frame or member.tip
        carrier, T_carrier_frame = frame_placement(arm.packed, arm.frame_record(frame))
        if carrier < 0:
            raise KinematicsError(f"no joint moves {frame!r}, so it cannot be kept upright")
        R = forward_kinematics(arm, self.start, frame)[:3, :3]
        return Tilt(
            carrier=carrier,
            axis=T_carrier_frame[:3, :3] @ R.T @ up_of(arm),
            up=up_of(arm if self.collisions is None else self.collisions.arm),
            angle=self.upright,
            cosine=math.cos(self.upright),
        )


def up_of(arm: Arm) -> Array:
    """Against gravity, or else along z, in the base's axes."""
    strength = np.linalg.norm(arm.gravity_in_base)
    return -arm.gravity_in_base / strength if strength else np.array([0.0, 0.0, 1.0])


def check_range(name: str, states: Array) -> None:
    if np.abs(states).max() >= FARTHEST:
        raise KinematicsError(f"{name} has a joint beyond {FARTHEST:g}; take off its whole turns")


def _compiled_kernels() -> int:
    return sum(hasattr(entry, "dispatcher") for entry in ENTRIES)


def _upright(given: Any) -> float | None:
    if given is None or isinstance(given, bool | np.bool_):
        return UPRIGHT if given else None
    angle = positive("upright", given)
    if not _LEAST_TILT <= angle < math.pi / 2:
        raise KinematicsError(
            f"upright is {angle:g}; give True, or a tilt from {_LEAST_TILT} rad to under pi / 2"
        )
    return angle


def _approach(given: Any) -> Array | None:
    """The last move, in the tool's axes."""
    if given is None:
        return None
    if isinstance(given, bool) or (move := as_floats("approach", given)).shape not in ((1,), (3,)):
        raise KinematicsError(
            f"approach is {given!r:.80}; give metres along the tool's z, or along its x, y and z"
        )
    move = checked("approach", np.pad(move, (3 - len(move), 0)), (3,))
    return move if move.any() else None


def tilts_between(arm: Arm, start: Array, states: Array, frame: str | None = None) -> Array:
    """For each state, the largest angle by which a tool is tilted from how it is at `start`."""
    angles = np.zeros(len(states))
    for member in members_of(arm):
        both = np.vstack([start, states])
        R = forward_kinematics(arm, both, frame or member.tip)[:, :3, :3]
        cosines = R[1:] @ (up_of(arm) @ R[0]) @ up_of(arm)
        angles = np.maximum(angles, np.arccos(cosines.clip(-1, 1)))
    return angles
