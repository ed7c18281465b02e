"""The speed limits. Each slows all joints alike, so the tools keep their lines."""

from ..jit.compiler import inline, kernel
from ..jit.primitives import Reals, at, sqrt
from ..linalg.arrays import inner, largest_at
from ..rigid.model import Pair
from .limits import PLANNED, hardest_joint, speed_ratio
from .state import (
    ACCELERATION_LIMIT,
    OK,
    SINGULARITY,
    STATUSES,
    TOOL_SPEED_LIMIT,
    TWIST,
    VELOCITY_LIMIT,
    Law,
    Plan,
    Tool,
)
from .tools import controlled_part, scaled, shifted, tool_motion, twist_dot, twist_norm

_TOP = 0.98  # of a joint's speed limit; the rest is for keeping the line
_LONGEST_STOP = 0.8  # s; a joint with a low acceleration limit is kept slow enough for this
_BENDING = 0.6  # the share of the acceleration limit for keeping a line at constant speed
_SELF_MOTION = 2.0  # rad/s along a direction that is lost
_QUIET = 0.005  # rad/s, above which a joint has a direction
_QUICK = 0.3  # s between two reversals that are a shake
_CHATTER_TIME = 1.0  # s for which they are remembered
_CATCH_UP = 1.02  # a tool's greatest speed along its twist, over that of the twist
_ASTRAY = 1.5  # and in any direction, unless it is below...
_CREEP = 0.005  # ...this speed


@kernel
def pace_of(law: Law, tool: Tool) -> tuple[Pair, float]:
    """The direction of a tool's twist, and the speed along it that the tool may have."""
    twist = controlled_part(tool, tool.twist)
    speed = twist_norm(twist) + 1e-100
    direction = scaled(twist, 1.0 / speed)
    return direction, max(_CATCH_UP * speed, twist_dot(direction, tool_motion(tool, law.plan.x)[0]))


@inline
def _worse(worst: tuple[float, int], ratio: float, status: int, cause: int) -> tuple[float, int]:
    return (ratio, status + STATUSES * cause) if ratio > worst[0] else worst


@kernel
def speed_excess(law: Law, x: Reals, bend: Reals) -> tuple[float, int]:
    """The greatest ratio of a speed to its limit at the joint velocity x, and that limit's status.

    That is OK where a tool would only outrun its own twist. `bend` is `bend_of` x.
    """
    plan, task, n = law.plan, law.task, law.plan.dof
    worst = (1e-100, OK + 0)
    for j in range(n):
        worst = _worse(worst, abs(x[j]) / (_TOP * plan.joints[j].max_velocity), VELOCITY_LIMIT, j)
    time, joint = hardest_joint(plan, x)
    worst = _worse(worst, time / (PLANNED * _LONGEST_STOP), ACCELERATION_LIMIT, joint)
    share, joint = hardest_joint(plan, bend)
    worst = _worse(worst, sqrt(share / _BENDING), ACCELERATION_LIMIT, joint)
    for i in range(task.rank):
        v, lost = at(task.V, i * n), 1.0 - task.sigma[i] / law.threshold
        if lost > 0.0:
            worst = _worse(
                worst, lost * abs(inner(v, x, n)) / _SELF_MOTION, SINGULARITY, largest_at(v, n)
            )
    for index in range(law.tool_count):
        tool = law.tools[index]
        twist = tool_motion(tool, x)[0]
        at_tip = shifted(law.model, twist, tool.point, tool.pose[3])
        worst = _worse(worst, speed_ratio(law, at_tip), TOOL_SPEED_LIMIT, 0)
        if tool.command == TWIST:
            direction, pace = pace_of(law, tool)
            worst = _worse(worst, twist_dot(direction, twist) / pace, OK, 0)
        if tool.command == TWIST and not law.bound_count:  # A force limit may lead it out faster.
            now = twist_norm(controlled_part(tool, tool_motion(tool, plan.x)[0]))
            most = max(_ASTRAY * twist_norm(tool.twist), now, _CREEP)
            worst = _worse(worst, twist_norm(controlled_part(tool, twist)) / most, OK, 0)
    return worst


@kernel
def chatter_slowing(plan: Plan, hindered: bool) -> float:
    """The factor on the speed that ends a shake, called once a cycle.

    Where a boundary has a crease, or singularities meet, the problem's answer jumps from side to
    side. So each quick reversal of a joint there, after the first, slows the arm for a while.
    """
    turned = False
    for j in range(plan.dof):
        joint = plan.joints[j]
        joint.since_turn += plan.period
        if abs(plan.x[j]) > _QUIET and plan.x[j] * joint.heading <= 0.0:
            turned = turned or joint.since_turn < _QUICK
            joint.heading, joint.since_turn = plan.x[j], 0.0
    plan.chatter = plan.chatter * _CHATTER_TIME / (_CHATTER_TIME + plan.period) + (
        turned and hindered
    )
    return 1.0 / (1.0 + max(plan.chatter - 1.0, 0.0) ** 2)
