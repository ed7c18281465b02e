"""All branches by the closed form, checked and corrected on the true model.

Real geometry only comes near the ideal. So the closed form aims at G, the true model's pose T(q)
is measured, and G becomes target T(q)^-1 G until the error is gone. Near a singularity the true
arm may have other branches than the ideal one: such a target is left to `general`.
"""

from ..ik.problem import squared_distance
from ..jit.compiler import entry, inline, kernel
from ..jit.lanes import WIDTH, read_lane
from ..jit.primitives import (
    Floats,
    Ints,
    Matrix,
    Real,
    Reals,
    Transform,
    any_less,
    as_lanes,
    at,
    if_less,
    pointer,
    splat,
    stack,
)
from ..linalg.arrays import copy
from ..linalg.vectors import add, dot, inverse, subtract
from ..rigid.model import Model
from ..rigid.poses import body_poses, frame_pose
from .closed_forms import parallel_branches, wrist_branches
from .loops import PARALLEL, WRIST_AND_01, Plan, chained, close_loop, position_of, set_joint
from .queries import (
    AT_LIMIT,
    BAD_INPUT,
    IN_DOUBT,
    NEAR_LIMIT,
    Query,
    fit_turns,
    read_query,
    within,
    write_nearest,
)

BRANCHES = 8
_EXACT = 1e-18  # squared error
_ROUNDS = 10


@kernel
def closed_states(query: Query, aim: Transform, first: int, q: Reals) -> tuple[Real, Real]:
    """Set q to the ideal arm's branches from number `first` on.

    Returns a number that is positive where the branch exists, and its distance from a singularity.
    """
    like, plan, model = aim[0][0], query.plan, query.plan.model
    links, joints = stack(aim, 6), stack(plan.closed_loop.elements[0], 6)
    motions, signs = stack((like, like), 6), stack(0.0, 3 * WIDTH)
    for choice in range(3):
        for lane in range(WIDTH):
            signs[choice * WIDTH + lane] = 1.0 - 2.0 * ((first + lane) >> choice & 1)
    close_loop(model, plan.closed_loop, aim, query.home, links, joints)
    if plan.family == PARALLEL:
        state = parallel_branches(links, as_lanes(signs), motions)
    else:
        coplanar_01, turns = plan.family == WRIST_AND_01, not plan.position_only
        state = wrist_branches(links, joints, coplanar_01, turns, as_lanes(signs), motions)
    copy(q, query.home, model.dof)
    for k in range(6):
        set_joint(model, joints[k], position_of(motions[k], joints[k].slides), q)
    return state[0], state[1]


@inline
def _squared_error(plan: Plan, T: Transform, target: Transform) -> Real:
    offset = subtract(T[3], target[3])
    error = dot(offset, offset) * (1.0 / plan.model.length**2)
    if not plan.position_only:
        x, y = subtract(T[0], target[0]), subtract(T[1], target[1])
        error = error + dot(x, x) + dot(y, y)
    return error


@inline
def _corrected(query: Query, first: int, q: Reals) -> tuple[bool, Real, Real]:
    """As `closed_states`, for the true arm. The first result is False if that is in doubt."""
    plan, model, frame = query.plan, query.plan.model, query.plan.settings.frame
    bodies = model.frames[frame].body + 1
    aim = goal = splat(query.target, q[0])
    poses, wanted = stack(goal, bodies), goal[0][0]
    for attempt in range(_ROUNDS):
        exists, clearance = closed_states(query, aim, first, q)
        if attempt == 0 and any_less(clearance, plan.margin):
            break
        body_poses(model, q, bodies, poses)
        T = frame_pose(model, poses, frame)
        error = _squared_error(plan, T, goal)
        if attempt == 0:
            # A branch that needs a virtual joint to move misses by more than rounding explains.
            near = 1e-4 + (plan.margin + 1e-6) / clearance
            wanted = if_less(error * int(plan.padded), near * near, exists, -1.0)
        if not any_less(if_less(error, _EXACT, 0.0, -wanted), 0.0):
            return True, wanted, clearance
        if plan.position_only:
            aim = aim[0], aim[1], aim[2], add(aim[3], subtract(goal[3], T[3]))
        else:
            aim = chained(chained(goal, inverse(T)), aim)
    return False, wanted, wanted


@inline
def _repeats(model: Model, found: Reals, count: int) -> bool:
    """Whether row `count` is an earlier one, as branches that differ in virtual joints are."""
    for i in range(count):
        if within(model, at(found, i * model.dof), at(found, count * model.dof), 1e-5):
            return True
    return False


@kernel
def closed_branches(query: Query, rows: Reals, room: int) -> int:
    """Write the branches nearest the seed. Returns their count, or `IN_DOUBT`."""
    model, dof = query.plan.model, query.plan.model.dof
    block, lengths = stack(0.0, dof * WIDTH), stack(0.0, WIDTH)
    found, distances = stack(0.0, BRANCHES * dof), stack(0.0, BRANCHES)
    q, count = as_lanes(block), 0
    for first in range(0, BRANCHES, WIDTH):
        sure, wanted, clearance = _corrected(query, first, q)
        if not sure:
            return IN_DOUBT
        beyond = if_less(0.0, wanted, fit_turns(query, query.within_limits, q), 1.0)
        cost = if_less(AT_LIMIT, beyond, beyond * beyond * clearance, 1.0)
        if any_less(if_less(0.0, wanted, cost, 1.0), NEAR_LIMIT):
            return IN_DOUBT
        length = squared_distance(model, q, query.seed)
        as_lanes(lengths)[0] = if_less(AT_LIMIT, beyond, -1.0, length)
        for lane in range(WIDTH):
            read_lane(block, lane, dof, at(found, count * dof))
            distances[count] = lengths[lane]
            if lengths[lane] >= 0.0 and not (query.plan.padded and _repeats(model, found, count)):
                count += 1
    return write_nearest(found, distances, count, dof, rows, room)


@entry(nogil=True)
def solve_closed(
    plan: Plan, targets: Matrix, seeds: Floats, within_limits: bool, rows: Matrix, counts: Ints
) -> int:
    """Each target has the same room in `rows`. For one target, `counts` may be empty.

    Returns `BAD_INPUT`, or else the least of the counts, so `IN_DOUBT` if any target is.
    """
    query, size = Query(), len(targets) // 4
    query.plan, query.within_limits = plan, within_limits
    room, fewest = len(rows) // size, BRANCHES
    for index in range(size):
        if not read_query(query, targets, seeds, index):
            return BAD_INPUT
        count = closed_branches(query, at(pointer(rows), index * room * rows.shape[1]), room)
        fewest = min(fewest, count)
        if len(counts):
            counts[index] = count
    return fewest
