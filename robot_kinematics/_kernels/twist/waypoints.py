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
from .state import JOINT_LIMIT, OK, POSE, SINGULARITY, STATUSES, Law
from .targets import difference
from .task import is_singular
from .tools import controlled_part

_NEAR = 0.005  # arm lengths
_TURN_LENGTH = 0.2  # arm lengths that a radian counts as


@kernel
def _gap(law: Law, q: Reals) -> float:
    """How far the tools are from their commanded poses in the state q."""
    poses, gap = stack(IDENTITY, law.model.body_count), 0.0
    body_poses(law.model, q, law.model.body_count, poses)
    for index in range(law.tool_count):
        tool = law.tools[index]
        if tool.command == POSE:
            T = frame_pose(law.model, poses, tool.tip)
            shift, turn = controlled_part(tool, difference(law, T, T[3], tool.sample))
            gap += norm(shift) + _TURN_LENGTH * norm(turn)
    return gap


@kernel
def note_progress(law: Law, status: int, boundary: int) -> None:
    """After the law has been solved. An obstacle is no cause to retreat: the tool slides."""
    n = law.plan.dof
    law.stuck = is_singular(law) or boundary % STATUSES in (JOINT_LIMIT, SINGULARITY)
    if status == OK:
        copy(at(law.waypoints, n), law.plan.q, n)


@kernel
def choose_retreat(law: Law) -> bool:
    """Whether to go to the waypoint `law.retreat` in this cycle, and not toward the poses."""
    q, n = law.plan.q, law.plan.dof
    if law.command != POSE or law.locked:
        copy(law.waypoints, q, n)
        copy(at(law.waypoints, n), q, n)
        law.retreat = -1
    elif law.retreat >= 0:
        if _gap(law, q) < _gap(law, at(law.waypoints, law.retreat * n)) + 0.1 * _NEAR:
            law.retreat, law.stuck = -1, False
    elif law.stuck:
        here = _gap(law, q)
        for k in range(2):
            if 2.0 * _gap(law, at(law.waypoints, k * n)) + _NEAR < here:
                law.retreat = k
    return law.retreat >= 0
