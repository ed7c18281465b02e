"""`TwistController`: from tool twists, poses or joint jogs to joint commands within every limit."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import ascontiguousarray
from numpy.typing import ArrayLike

from ..._kernels.twist import layout
from ..._kernels.twist.layout import BLIND, JOG, POSE, TWIST
from ..._kernels.twist.step import step
from ...arrays import FLOAT, Array, checked, frozen, not_negative, positive
from ...errors import KinematicsError
from ...model import Arm
from ...model.arm import PerJoint
from ...motion_limits import motion_limit
from ...singularity import SINGULAR_THRESHOLD
from ...spatial import check_transform
from ..gate.following import new_following
from .obstacle_rows import ObstacleRows
from .settings import axis_tiers, new_memory, planes_of, tier_ranks
from .status import TwistStatus, TwistStep, status_table

if TYPE_CHECKING:
    from ...collision import CollisionModel

_LONGEST_STOP = 0.8  # s; a joint with a low acceleration limit is kept slow enough for this
_LONGEST_DELAY = 0.25  # s
_NO_ROWS = np.zeros(0)
_new = tuple.__new__


class TwistController:
    """Call `step`, `step_to_pose` or `step_joints` every `period` seconds, and send the result.

    The result obeys the position, velocity, acceleration and jerk limits in every cycle. Each
    `max_` limit of the joints is one number, one for each joint or a mapping by name, and can only
    lower the arm's own. Where neither is known, a joint gets 1 rad/s and 4 rad/s² (a slider
    0.25 m/s and 1 m/s²) and no jerk limit. Joints stop `limit_margin` short of a position limit.

    A twist is in the axes of the frame `expressed_in` (the base) and turns about the origin of the
    frame `about` (the tip). `free` axes are left to themselves and `locked` ones held still,
    whatever the command; both are among x, y, z, rx, ry, rz of the frame `axes_frame` (the base).
    An arm with too few joints serves locked axes first, then position, then orientation.

    The arm counts as following while each joint is within `following_tolerance` of the commands of
    about the last `max_lag` seconds. With `collisions`, from `rk.load_collision_model`, it brakes
    in time to keep `collision_margin` metres between any two bodies.
    """

    def __init__(
        self,
        arm: Arm,
        period: float = 0.01,
        max_acceleration: PerJoint | None = None,
        *,
        max_velocity: PerJoint | None = None,
        max_jerk: PerJoint | None = None,
        max_linear_speed: float = 0.25,
        max_angular_speed: float = 1.0,
        expressed_in: str | None = None,
        about: str | None = None,
        free: Iterable[str] = (),
        locked: Iterable[str] = (),
        axes_frame: str | None = None,
        limit_margin: float = 0.01,
        singular_threshold: float = SINGULAR_THRESHOLD,
        following_tolerance: float = 0.03,
        max_lag: float = 0.25,
        collisions: "CollisionModel | None" = None,
        collision_margin: float = 0.02,
    ) -> None:
        if not isinstance(arm, Arm):
            raise KinematicsError(f"arm must be an Arm, from rk.load; got {arm!r:.80}")
        self.arm, self.period = arm, positive("period", period)
        if not 1e-4 <= self.period <= 0.25:
            raise KinematicsError(f"period is {period}; give it in seconds, from 0.0001 to 0.25")
        #: The limits in force.
        self.max_velocity = frozen(motion_limit(arm, "max_velocity", max_velocity))
        self.max_acceleration = frozen(motion_limit(arm, "max_acceleration", max_acceleration))
        self.max_jerk = frozen(motion_limit(arm, "max_jerk", max_jerk))
        self._memory = memory = new_memory(
            arm,
            self.period,
            self.max_velocity,
            self.max_acceleration,
            self.max_jerk,
            not_negative("limit_margin", limit_margin) + 1e-9,
        )
        self._following = new_following(arm, following_tolerance, max_lag)
        self.following_tolerance, self.max_lag = following_tolerance, max_lag
        memory[layout.MAX_LINEAR] = _cap("max_linear_speed", max_linear_speed) / arm.length
        memory[layout.MAX_ANGULAR] = _cap("max_angular_speed", max_angular_speed)
        memory[layout.THRESHOLD] = positive("singular_threshold", singular_threshold)
        memory[layout.LONGEST_STOP] = _LONGEST_STOP
        memory[layout.TASK_AXES] = arm.axes_record(axes_frame)
        self._tiers, self._axes_frame = axis_tiers(free, locked), axes_frame
        memory[layout.TIERS : layout.TIERS + 6] = self._tiers
        self._ranks: dict[str | None, list[int]] = {}
        self.set_frames(expressed_in, about)
        self._view_memory()
        self._statuses = status_table(arm.joint_names)
        self._bodies = "two bodies"
        self._dof = arm.dof
        self.set_collisions(collisions, collision_margin)
        self._run(TWIST, np.zeros(arm.dof), np.zeros(6))  # Compile now, not in the caller's loop.
        self.reset()

    def step(self, q_measured: ArrayLike, twist: ArrayLike) -> TwistStep:
        """Move the tool by `twist`, (v, w) in m/s and rad/s. A zero twist brakes and holds."""
        if self._obstacles is None:  # The common case, with no further call or conversion.
            code = step.call(
                self.arm.packed, self._memory, self._following, TWIST, q_measured, twist, _NO_ROWS
            )
            if code >= 0:
                status, cause = self._statuses.get(code) or (TwistStatus.COLLISION, self._bodies)
                return _new(TwistStep, (self._copy_q(), self._copy_qd(), status, cause))
        return self._run(TWIST, q_measured, twist)

    def step_to_pose(self, q_measured: ArrayLike, T_base_tip: ArrayLike) -> TwistStep:
        """Move the tip straight toward a pose, which may change at any time, and stop on it."""
        return self._run(POSE, q_measured, T_base_tip)

    def step_joints(self, q_measured: ArrayLike, qd: ArrayLike) -> TwistStep:
        """Move the joints at the velocities `qd`."""
        return self._run(JOG, q_measured, qd)

    def brake(self) -> TwistStep:
        """A step toward the quickest stop. It needs no readings."""
        if not self._following.started:
            raise KinematicsError("there is no motion to brake; call step first")
        return self._run(BLIND, self._planes[layout.OUTPUT], np.zeros(6))

    def note_delay(self, seconds: float) -> None:
        """For a velocity interface: the last `qd` held this much longer than a period, or less."""
        late = float(checked("seconds", seconds, (1,))[0])
        self._memory[layout.OVERRUN] = min(max(late, -self.period), _LONGEST_DELAY)

    def reset(self) -> None:
        """Forget the motion: the next step starts at rest from the measured joints."""
        self._following.started = False

    def set_frames(self, expressed_in: str | None = None, about: str | None = None) -> None:
        """Choose the axes of the next twists and the point that they turn about."""
        arm = self.arm
        axes, pivot = arm.axes_record(expressed_in), arm.frame_record(about)
        frames = arm.packed.frames
        point = about if frames[pivot].body == frames[arm.tip_record].body else None
        if point not in self._ranks:
            self._ranks[point] = tier_ranks(arm, self._tiers, point, self._axes_frame)
        ranks = self._ranks[point]
        self._memory[[layout.TWIST_AXES, layout.PIVOT, layout.RANK]] = axes, pivot, sum(ranks)
        self._memory[layout.TIER_RANKS : layout.TIER_RANKS + 3] = ranks
        self.frames = expressed_in, about

    def set_collisions(self, collisions: "CollisionModel | None", margin: float = 0.02) -> None:
        """Keep `margin` metres between the bodies of this model from now on. None checks none."""
        rows = collisions and ObstacleRows(self.arm, self._planes, self.period, collisions, margin)
        self._obstacles = rows or None
        self.collisions, self.collision_margin = collisions, margin

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy has memory of its own, which the views must follow."""
        self.__dict__.update(state)
        self._view_memory()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_copy")}

    def _view_memory(self) -> None:
        self._planes = planes = planes_of(self._memory)
        self._copy_q, self._copy_qd = planes[layout.OUTPUT].copy, planes[layout.OUTPUT_QD].copy

    def _run(self, kind: int, q_measured: ArrayLike, command: ArrayLike) -> TwistStep:
        try:
            measured, given = (
                ascontiguousarray(q_measured, FLOAT),
                ascontiguousarray(command, FLOAT),
            )
        except (TypeError, ValueError, OverflowError):
            raise self._refusal(kind, q_measured, command) from None
        if kind == POSE:
            given = given.reshape(-1) if given.shape == (4, 4) else _NO_ROWS
        if measured.ndim == 1 == given.ndim:
            rows = _NO_ROWS if self._obstacles is None else self._rows(self._obstacles, measured)
            code = step.call(
                self.arm.packed, self._memory, self._following, kind, measured, given, rows
            )
            q, qd = self._copy_q(), self._copy_qd()
            if outcome := self._statuses.get(code):
                return _new(TwistStep, (q, qd, outcome[0], outcome[1]))
            if code >= 0:
                if self._obstacles and (row := code // layout.STATUSES) != layout.SAME_ROW:
                    self._bodies = " and ".join(self._obstacles.names[row])
                return TwistStep(q, qd, TwistStatus.COLLISION, self._bodies)
        raise self._refusal(kind, q_measured, command)

    def _rows(self, obstacles: ObstacleRows, measured: Array) -> Array:
        if self._following.started:
            return obstacles.around(self._planes[layout.Q], self._planes[layout.QD])
        return obstacles.around(checked("q_measured", measured, (self._dof,)), np.zeros(self._dof))

    def _refusal(self, kind: int, q_measured: ArrayLike, command: ArrayLike) -> KinematicsError:
        """Raises the error that names what the kernel refused."""
        checked("q_measured", q_measured, (self._dof,))
        if kind == POSE:
            check_transform("T_base_tip", command)
        else:
            checked(*(("twist", command, (6,)) if kind == TWIST else ("qd", command, (self._dof,))))
        return KinematicsError("T_base_tip must be a rigid transform")


def _cap(name: str, value: float) -> float:
    return 1e6 if isinstance(value, float) and value == np.inf else positive(name, value)
