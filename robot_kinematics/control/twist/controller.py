"""`TwistController`: from tool twists, poses or joint commands to motion within every limit."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import ascontiguousarray
from numpy.typing import ArrayLike

from ..._kernels.twist.state import BLIND, JOG, JOINT_TARGET, NO_COMMAND, POSE, STATUSES, TWIST
from ..._kernels.twist.step import step
from ...arrays import FLOAT, NOT_FLOATS, Array, checked, frozen, not_negative, positive
from ...errors import KinematicsError
from ...kinematics import forward_kinematics
from ...model import Arm
from ...model.arm import PerJoint
from ...model.group import members_of
from ...model.packing import unpacked_transform
from ...motion_limits import motion_limit
from ...singularity import SINGULAR_THRESHOLD
from ...spatial import check_transform, invert
from ..gate.following import new_following
from .contacts import NO_CONTACTS, Contacts
from .settings import axis_tiers, new_law, new_plan, tier_ranks
from .status import TwistStatus, TwistStep, status_table

if TYPE_CHECKING:
    from ...collision import CollisionModel

_LONGEST_DELAY = 0.25  # s
NO_RATES = np.zeros(0)
_new = tuple.__new__


class TwistController:
    """Call one of the `step` methods every `period` seconds, and send the result.

    The result obeys the position, velocity, acceleration and jerk limits in every cycle. Each
    `max_` limit of the joints is one number, one for each joint or a mapping by name, and can only
    lower the arm's own. Where neither is known, a joint gets 1 rad/s and 4 rad/s² (a slider
    0.25 m/s and 1 m/s²) and no jerk limit. Joints stop `limit_margin` short of a position limit.

    A twist is in the axes of the frame `expressed_in` (the base) and turns about the origin of the
    frame `about` (the tip). `free` axes are left to themselves and `locked` ones held still,
    whatever the command; both are among x, y, z, rx, ry, rz of the frame `axes_frame` (the base).
    An arm with too few joints serves locked axes first, then position, then orientation. One with
    spare joints keeps them as near `posture` as it can, or else away from limits and singularities.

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
        posture: PerJoint | None = None,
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
        limits = self.max_velocity, self.max_acceleration, self.max_jerk
        plan = new_plan(arm, self.period, limits, not_negative("limit_margin", limit_margin))
        self._tiers, self._axes_frames = axis_tiers(free, locked), self._each(axes_frame)
        self._law = law = new_law(arm, plan, self._tiers)
        law.max_linear_speed = _cap("max_linear_speed", max_linear_speed) / arm.length
        law.max_angular_speed = _cap("max_angular_speed", max_angular_speed)
        law.threshold = positive("singular_threshold", singular_threshold)
        self._following = new_following(arm, following_tolerance, max_lag)
        self.following_tolerance, self.max_lag = following_tolerance, max_lag
        self._q, self._qd = plan.output[:], plan.output_qd[:]
        self._statuses = status_table(arm.joint_names)
        self._named: set[str] | None = None  # the joints of the last target, unless all
        self._ranks: dict[tuple[int, str | None], list[int]] = {}
        self.set_frames(expressed_in, about)
        self.set_posture(posture)
        self.set_collisions(collisions, collision_margin)
        self._run(TWIST, np.zeros(arm.dof), np.zeros(6 * law.tool_count))  # Compile now.
        self.reset()

    def step(self, q_measured: ArrayLike, twist: ArrayLike) -> TwistStep:
        """Move the tool by `twist`, (v, w) in m/s and rad/s. A zero twist brakes and holds."""
        return self._run(TWIST, q_measured, twist)

    def step_to_pose(
        self, q_measured: ArrayLike, T_base_tip: ArrayLike, twist: ArrayLike | None = None
    ) -> TwistStep:
        """Move the tip straight toward a pose, which may change at any time, and stop on it.

        `twist` is that pose's own velocity, in the base's axes. Without it, the velocity is
        estimated from the pose's changes, so pass the latest pose in every cycle.
        """
        rates = NO_RATES if twist is None else checked("twist", twist, (6,))
        pose = _floats(T_base_tip)
        return self._run(
            POSE, q_measured, pose.ravel() if pose.shape == (4, 4) else None, rates, T_base_tip
        )

    def step_joints(self, q_measured: ArrayLike, qd: ArrayLike) -> TwistStep:
        """Move the joints at the velocities `qd`."""
        return self._run(self._unless_locked(JOG), q_measured, qd)

    def step_to_joints(
        self, q_measured: ArrayLike, q_target: PerJoint, qd: ArrayLike | None = None
    ) -> TwistStep:
        """Follow joint positions, as `step_to_pose` follows a pose. `qd` is their velocity.

        With a mapping by name, the other joints brake and hold.
        """
        rates = NO_RATES if qd is None else checked("qd", qd, (self.arm.dof,))
        names, named = self.arm.joint_names, None
        if isinstance(q_target, Mapping):
            given = self.arm.per_joint("q_target", q_target)
            q_target, named = np.array([given.get(name, 0.0) for name in names]), given.keys()
        if named != self._named:
            self._named = None if named is None else set(named)
            for joint, name in zip(self._law.plan.joints[:], names):
                joint.rests = named is not None and name not in named
        return self._run(self._unless_locked(JOINT_TARGET), q_measured, q_target, rates)

    def brake(self) -> TwistStep:
        """A step toward the quickest stop. It needs no readings."""
        if not self._following.started:
            raise KinematicsError("there is no motion to brake; call step first")
        return self._run(BLIND, self._q, np.zeros(6 * self._law.tool_count))

    @property
    def target(self) -> Array | None:
        """The T_base_tip that the last step was to reach, or None after a jog or at rest."""
        return self._target(0)

    @property
    def joint_target(self) -> Array | None:
        """The `q_target` of the last step, or None after any other command."""
        follows = self._following.started and self._law.command == JOINT_TARGET
        return self._law.joint_sample[:].copy() if follows else None

    def note_delay(self, seconds: float) -> None:
        """For a velocity interface: the last `qd` held this much longer than a period, or less."""
        late = float(checked("seconds", seconds, (1,))[0])
        self._law.plan.overrun = min(max(late, -self.period), _LONGEST_DELAY)

    def reset(self) -> None:
        """Forget the motion: the next step starts at rest from the measured joints."""
        self._following.started = False

    def set_frames(self, expressed_in: Any = None, about: Any = None) -> None:
        """Choose the axes of the next twists and the point that they turn about."""
        arm, frames, chosen = self.arm, self.arm.packed.frames, []
        names = zip(members_of(arm), self._each(expressed_in), self._each(about), self._axes_frames)
        for k, (own, axes, pivot, task_axes) in enumerate(names):
            wanted = (axes, own.base), (pivot, own.tip), (task_axes, own.base)
            records = [arm.frame_record(usual if name is None else name) for name, usual in wanted]
            point = (
                pivot if frames[records[1]].body == frames[self._law.tools[k].tip].body else None
            )
            if (k, point) not in self._ranks:
                self._ranks[k, point] = tier_ranks(own, self._tiers, point, task_axes)
            chosen.append((*records, self._ranks[k, point]))
        for tool, choice in zip(self._law.tools[:], chosen):
            tool.twist_axes, tool.pivot, tool.task_axes, tool.ranks = choice
        self.frames = expressed_in, about

    def set_posture(self, posture: PerJoint | None) -> None:
        """Joint positions for the spare joints to keep near: all of them, or a mapping by name."""
        names = self.arm.joint_names
        given = {} if posture is None else self.arm.per_joint("posture", posture)
        positions = checked("posture", [given.get(name, 0.0) for name in names], (len(names),))
        for joint, name, position in zip(self._law.plan.joints[:], names, positions):
            joint.posture, joint.has_posture = position, name in given
        self._law.has_posture = bool(given)

    def limit_motion(self, directions: ArrayLike = (), speeds: Sequence[float] = ()) -> None:
        """Keep direction . twist <= speed, for up to four. The twist is the tip's, in the base."""
        count, law = len(speeds), self._law
        if count > 4:
            raise KinematicsError(f"there are {count} bounds on the motion; the limit is 4")
        if count:
            rows = checked("directions", directions, (count, 6))
            law.bound_directions[: rows.size] = rows.ravel()
            law.bound_speeds[:count] = checked("speeds", speeds, (count,))
        law.bound_count = count

    def set_collisions(self, collisions: "CollisionModel | None", margin: float = 0.02) -> None:
        """Keep `margin` metres between the bodies of this model from now on. None checks none."""
        plan = self._law.plan
        self._contacts = (
            None if collisions is None else Contacts(self.arm, plan, collisions, margin)
        )
        self.collisions, self.collision_margin = collisions, margin

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy has a plan of its own, which the views must follow."""
        self.__dict__.update(state)
        self._q, self._qd = self._law.plan.output[:], self._law.plan.output_qd[:]

    def _unless_locked(self, kind: int) -> int:
        if self._law.locked:
            raise KinematicsError("a joint command would part the hands; call lock_hands(False)")
        return kind

    def _each(self, frame: Any) -> list[str | None]:
        """A frame's name for each arm."""
        return [frame]

    def _target(self, index: int) -> Array | None:
        law, tool, own = self._law, self._law.tools[index], members_of(self.arm)[index]
        if not self._following.started:
            return None
        if law.command == JOINT_TARGET:
            T = forward_kinematics(self.arm, law.joint_sample[:], own.tip)
        elif tool.command == NO_COMMAND:
            return None
        else:
            T = unpacked_transform(tool.sample if tool.command == POSE else tool.target)
        return invert(unpacked_transform(self.arm.packed.frames[tool.base].placement)) @ T

    def _run(
        self, kind: int, q: Any, command: Any, rates: Array = NO_RATES, given: Any = None
    ) -> TwistStep:
        """`given` is a pose as the caller gave it, to mend or explain a refusal by."""
        law, following, near, contacts = self._law, self._following, self._contacts, NO_CONTACTS
        if near is not None:
            start = None if following.started else checked("q_measured", q, (self.arm.dof,))
            contacts = near.around(start)
        code = step.call(law, following, kind, q, command, rates, contacts)
        if code < 0:  # They may only need converting.
            code = step.call(law, following, kind, _floats(q), _floats(command), rates, contacts)
        if code < 0:
            q, command = self._checked(kind, q, command, given)
            code = step.call(law, following, kind, q, command, rates, contacts)
        if outcome := self._statuses.get(code):
            if near is not None and outcome[0] is TwistStatus.MOVED:
                near.forget()
            return _new(TwistStep, (self._q.copy(), self._qd.copy(), outcome[0], outcome[1]))
        assert near is not None
        bodies = " and ".join(near.names[code // STATUSES])
        return TwistStep(self._q.copy(), self._qd.copy(), TwistStatus.COLLISION, bodies)

    def _checked(self, kind: int, q: Any, command: Any, given: Any) -> tuple[Array, Array]:
        """What the kernel refused, in a form that it takes; or else the error that names it."""
        dof = (self.arm.dof,)
        q = checked("q_measured", q, dof)
        if kind == POSE:
            several = given is None and command is not None  # which are checked already
            return q, command if several else check_transform("T_base_tip", given).ravel()
        name = {TWIST: "twist", JOG: "qd", JOINT_TARGET: "q_target"}[kind]
        return q, checked(name, command, (6 * self._law.tool_count,) if kind == TWIST else dof)


def _floats(given: Any) -> Array:
    try:
        return ascontiguousarray(given, FLOAT)
    except NOT_FLOATS:
        return NO_RATES


def _cap(name: str, value: float) -> float:
    return 1e6 if isinstance(value, float) and value == np.inf else positive(name, value)
