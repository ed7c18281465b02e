"""All branches by the closed form, checked and corrected on the true model.

Real geometry only comes near the ideal. So the closed form aims at G, the true model's pose T(q)
is measured, and G becomes target T(q)^-1 G until the error is gone. Near a singularity the true
arm may have other branches than the ideal one: such a target is left to `general_branches`.
"""

import numpy as np

from ..ik.nearest import squared_distance
from ..jit.compiler import entry, inline, kernel
from ..jit.primitives import Pointer, Real, any_less, at, if_less, pointer, splat, stack
from ..layout import DOF, LENGTH
from ..linalg.vectors import Transform, add, dot, subtract
from ..rigid.poses import body_poses, frame_body, frame_pose
from .closed_form import parallel_branches, wrist_branches
from .loops import (
    CLOSED_LOOP,
    FAMILY,
    FRAME,
    MADE_UP,
    MARGIN,
    PARALLEL,
    POSITION_ONLY,
    SLIDES,
    WIDTH,
    WRIST_AND_01,
    chained,
    close_loop,
    inverse,
    position_of,
    reals,
    set_joint,
)
from .sets import (
    AT_LIMIT,
    BAD_INPUT,
    BATCH,
    IN_DOUBT,
    NEAR_LIMIT,
    batch_item,
    bounded_seed,
    fit_turns,
    within,
    write_nearest,
)

BRANCHES = 8
_EXACT = 1e-18  # squared error
_ROUNDS = 10


@kernel
def closed_states(
    model: Pointer, plan: Pointer, aim: Transform, home: Pointer, first: int, q: Pointer
) -> tuple[Real, Real]:
    """Set q to the ideal arm's branches from number `first` on.

    Returns a number that is positive where the branch exists, and its distance from a singularity.
    """
    like, loop = aim[0][0], at(plan, int(plan[CLOSED_LOOP]))
    links, joints, slides = stack(aim, 6), stack(0, 6), stack(0, 6)
    motions, signs = stack((like, like), 6), stack(0.0, 3 * WIDTH)
    for choice in range(3):
        for lane in range(WIDTH):
            signs[choice * WIDTH + lane] = 1.0 - 2.0 * ((first + lane) >> choice & 1)
    close_loop(model, loop, aim, home, links, joints)
    for k in range(6):
        slides[k] = int(loop[joints[k] + SLIDES])
    if plan[FAMILY] == PARALLEL:
        standing = parallel_branches(links, reals(signs), motions)
    else:
        options = plan[FAMILY] == WRIST_AND_01, not plan[POSITION_ONLY]
        standing = wrist_branches(links, slides, options[0], options[1], reals(signs), motions)
    for k in range(int(model[DOF])):
        q[k] = splat(home[k], like)
    for k in range(6):
        set_joint(model, at(loop, joints[k]), position_of(motions[k], slides[k] > 0), q)
    return standing[0], standing[1]


@inline
def _squared_error(model: Pointer, plan: Pointer, T: Transform, target: Transform) -> Real:
    offset = subtract(T[3], target[3])
    error = dot(offset, offset) * (1.0 / (model[LENGTH] * model[LENGTH]))
    if not plan[POSITION_ONLY]:
        x, y = subtract(T[0], target[0]), subtract(T[1], target[1])
        error = error + dot(x, x) + dot(y, y)
    return error


@inline
def _repeats(model: Pointer, found: Pointer, count: int, dof: int) -> bool:
    """Whether row `count` is an earlier one, as branches that differ in made-up joints are."""
    for i in range(count):
        if within(model, at(found, i * dof), at(found, count * dof), 1e-5):
            return True
    return False


@kernel
def closed_branches(
    model: Pointer,
    plan: Pointer,
    target: Transform,
    seed: Pointer,
    within_limits: bool,
    rows: Pointer,
    room: int,
) -> int:
    """Write the branches nearest the seed. Returns their count, or `IN_DOUBT`."""
    dof, frame = int(model[DOF]), int(plan[FRAME])
    bodies = frame_body(model, frame) + 1
    home, block, lengths = stack(0.0, dof), stack(0.0, dof * WIDTH), stack(0.0, WIDTH)
    found, distances = stack(0.0, BRANCHES * dof), stack(0.0, BRANCHES)
    bounded_seed(model, seed, within_limits, home)
    q = reals(block)
    goal = splat(target, q[0])
    poses = stack(goal, bodies)
    count = 0
    for first in range(0, BRANCHES, WIDTH):
        aim, wanted = goal, goal[0][0]
        for attempt in range(_ROUNDS + 1):
            exists, clearance = closed_states(model, plan, aim, home, first, q)
            if attempt == _ROUNDS or (attempt == 0 and any_less(clearance, plan[MARGIN])):
                return IN_DOUBT
            body_poses(model, q, bodies, poses)
            T = frame_pose(model, poses, frame)
            error = _squared_error(model, plan, T, goal)
            if attempt == 0:
                # A branch that needs a made-up joint to move misses by more than rounding explains.
                near = 1e-4 + (plan[MARGIN] + 1e-6) / clearance
                wanted = if_less(error * plan[MADE_UP], near * near, exists, -1.0)
            if not any_less(if_less(error, _EXACT, 0.0, -wanted), 0.0):
                break
            if plan[POSITION_ONLY]:
                aim = aim[0], aim[1], aim[2], add(aim[3], subtract(goal[3], T[3]))
            else:
                aim = chained(chained(goal, inverse(T)), aim)
        beyond = if_less(0.0, wanted, fit_turns(model, home, within_limits, q), 1.0)
        cost = if_less(AT_LIMIT, beyond, beyond * beyond * clearance, 1.0)
        if any_less(if_less(0.0, wanted, cost, 1.0), NEAR_LIMIT):
            return IN_DOUBT
        reals(lengths)[0] = if_less(AT_LIMIT, beyond, -1.0, squared_distance(model, q, seed))
        for lane in range(WIDTH):
            for k in range(dof):
                found[count * dof + k] = block[k * WIDTH + lane]
            distances[count] = lengths[lane]
            if lengths[lane] >= 0.0 and not (plan[MADE_UP] and _repeats(model, found, count, dof)):
                count += 1
    return write_nearest(found, distances, count, dof, rows, room)


@entry(BATCH, nogil=True)
def solve(
    model: np.ndarray,
    plan: np.ndarray,
    targets: np.ndarray,
    seeds: np.ndarray,
    within_limits: bool,
    rows: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Returns `BAD_INPUT`, or else the least of the counts, so `IN_DOUBT` if any target is."""
    size = len(targets) // 4
    room, least = len(rows) // size, BRANCHES
    for index in range(size):
        good, target, seed = batch_item(pointer(model), targets, seeds, index)
        if not good:
            return BAD_INPUT
        own = at(pointer(rows), index * room * rows.shape[1])
        count = closed_branches(
            pointer(model), pointer(plan), target, seed, within_limits, own, room
        )
        least = min(least, count)
        if len(counts):
            counts[index] = count
    return least
