"""`plan`: a clear path from a state to the best of some goals."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from numpy import ascontiguousarray, empty
from numpy.typing import ArrayLike

from .._kernels.planning.search import Task, find_path
from ..arrays import FLOAT, NOT_FLOATS
from ..ik.options import Locked
from ..model import Arm
from .attempts import search, timed_out
from .goals import read_goals
from .request import Request, one_arm
from .result import NoPath, PlannedPath
from .workspace import workspace

if TYPE_CHECKING:
    from ..collision import CollisionModel

_PLAIN = Task(tilts=[])


def plan(
    arm: Arm | Sequence[Arm],
    start: ArrayLike,
    goal: Any,
    *,
    collisions: "CollisionModel | None" = None,
    collision_margin: float = 0.0,
    upright: bool | float = False,
    approach: ArrayLike | None = None,
    timeout: float = 5.0,
    frame: str | None = None,
    position_only: bool = False,
    free_roll: str | None = None,
    tolerance: ArrayLike | None = None,
    locked: Locked = None,
) -> PlannedPath:
    """A short path from the state `start` to `goal` that is proved clear at every point.

    `goal` is a state, a pose (T_base_tip), or a list of those of which any will do. For a list of
    arms, a state has all their joints, and a pose is one for each arm. The same call gives the
    same path, unless the time runs out.

    - `collisions`: the model in which the path keeps `collision_margin` metres. A start inside
      the margin leaves it first.
    - `upright`: True keeps the tool within 0.1 rad of its tilt at the start, and a number within
      that angle. It may still turn about the vertical.
    - `approach`: end with a straight move of so many metres along the tool's z, or its x, y and z.
    - `timeout`: seconds after which the search gives up. Other threads run meanwhile.
    - `locked`: joints that do not move. The remaining options are those of `solve_ik`, for poses.
    """
    plain = upright is position_only is False and approach is frame is locked is None
    if plain and free_roll is tolerance is None and collisions is not None:
        try:  # From state to state is the urgent case. The kernel checks the numbers.
            first, last = ascontiguousarray(start, FLOAT), ascontiguousarray(goal, FLOAT)
            single: Any = arm
            fits = first.shape == last.shape == (single.dof,) and 0 < timeout < 1e9
            if fits and single.joint_names == collisions.arm.joint_names and collision_margin >= 0:
                room, rows = workspace(single.dof)
                scene, margin = collisions._scene.prover.record, float(collision_margin)
                count = find_path.call(
                    room, single.packed, scene, _PLAIN, first, last, margin, timeout
                )
                if count > 0:
                    return PlannedPath(
                        single, collisions, margin, rows[:count].copy(), 0, count - 1
                    )
                if count == 0:
                    raise timed_out(timeout)
        except NoPath as failure:
            return _failed(single, collisions, margin, failure)
        except (AttributeError, *NOT_FLOATS):
            pass
    task: dict[str, Any] = {"frame": frame, "position_only": position_only, "free_roll": free_roll}
    task |= {"tolerance": tolerance, "locked": locked}
    arm = one_arm(arm, collisions)
    request = Request(arm, start, collisions, collision_margin, upright, approach, timeout, task)
    try:
        return search(request, read_goals(request, goal))
    except NoPath as failure:
        return _failed(arm, collisions, request.margin, failure)


def _failed(
    arm: Arm, collisions: "CollisionModel | None", margin: float, why: NoPath
) -> PlannedPath:
    nowhere = empty((0, arm.dof)), None, 0, None
    return PlannedPath(arm, collisions, margin, *nowhere, why.status, why.message, why.pair)
