"""A way out of local minima.

After a pose out of reach, the straight way back can meet a joint limit or a singularity, and end
there or on another branch. So from there the arm returns in joint space to a waypoint, if that is
much nearer the commanded pose than it is. There are two: where the poses began, and where the arm
last followed them freely.
"""

from ..jit.compiler import kernel
from ..jit.primitives import Reals, at, stack
from ..linalg.arrays import copy
from ..linalg.vectors import IDENTITY, norm
from ..rigid.poses import body_poses, frame_pose
from .state import JOINT_LIMIT, LOCKED, OK, POSE, SINGULARITY, STATUSES, Law
from .targets import difference
from .task import is_singular
from .tools import controlled_part

_NEAR = 0.005  # arm lengths, within which there is nothing to gain
_ARRIVED = 5e-4  # arm lengths still to gain, at which a retreat ends
_TURN_LENGTH = 0.2  # arm lengths that a radian counts as


@kernel
def _gaps(law: Law, q: Reals, gaps: Reals) -> float:
    """Set how far each tool is from its commanded pose in the state q. Returns the sum."""
    poses, total = stack(IDENTITY, law.model.body_count), 0.0
    body_poses(law.model, q, law.model.body_count, poses)
    for index in range(law.tool_count):
        tool, gaps[index] = law.tools[index], 0.0
        if tool.command == POSE:
            T = frame_pose(law.model, poses, tool.tip)
            shift, turn = controlled_part(tool, difference(law, T, T[3], tool.sample))
            gaps[index] = norm(shift) + _TURN_LENGTH * norm(turn)
        total += gaps[index]
    return total


@kernel
def _consider(law: Law, waypoint: Reals, here: Reals, total: float) -> None:
    """Only an arm that gains goes back, and none with a locked axis, which it would not keep.

    `here` and `total` are the `_gaps` of the present state.
    """
    q, n, count = law.plan.q, law.plan.dof, law.tool_count
    there, goal = stack(0.0, count), stack(0.0, n)
    _gaps(law, waypoint, there)
    copy(goal, waypoint, n)
    for index in range(count):
        tool = law.tools[index]
        if tool.ranks[LOCKED] or 2.0 * there[index] + _NEAR >= here[index]:
            for k in range(tool.body_count):
                goal[tool.screws[k].joint] = q[tool.screws[k].joint]
    if _gaps(law, goal, there) + _ARRIVED < total:
        copy(law.refuge, goal, n)
        law.retreats = True


@kernel
def note_progress(law: Law, status: int, boundary: int) -> None:
    """After the law has been solved. An obstacle is no cause to retreat: the tool slides."""
    n = law.plan.dof
    law.stuck = is_singular(law) or boundary % STATUSES in (JOINT_LIMIT, SINGULARITY)
    if status == OK:
        copy(at(law.waypoints, n), law.plan.q, n)


@kernel
def choose_retreat(law: Law) -> bool:
    """Whether to go to `law.refuge` in this cycle, and not toward the poses."""
    q, n, gaps = law.plan.q, law.plan.dof, stack(0.0, law.tool_count)
    if law.command != POSE or law.locked:
        copy(law.waypoints, q, n)
        copy(at(law.waypoints, n), q, n)
        law.retreats = False
    elif law.retreats:
        if _gaps(law, q, gaps) < _gaps(law, law.refuge, gaps) + _ARRIVED:
            law.retreats = law.stuck = False
    elif law.stuck:
        total = _gaps(law, q, gaps)
        for k in range(2):
            _consider(law, at(law.waypoints, k * n), gaps, total)
    return law.retreats
