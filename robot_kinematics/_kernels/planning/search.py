"""Plans from one state to any of several: straight if it can, else by `trees` and `shortening`."""

import math
from typing import Annotated

from ..collision.lines import judge_states
from ..collision.trees import CLEAR, CLEAR_OF_SURFACES, Check, Groups, Tilt
from ..jit.clock import now
from ..jit.compiler import entry, inline, kernel
from ..jit.primitives import Floats, Pointer, Reals, pointer, stack
from ..jit.records import Record
from ..linalg.arrays import copy
from ..linalg.trigonometry import whole_turns
from ..rigid.model import MAX_DOF, Model
from .shortening import path_length, shorten
from .space import Space, distance, is_clear, state
from .trees import MOST_WAYPOINTS, SearchTree, add_node, append_branch, grow

# In place of a count of waypoints.
NOT_FOUND, BAD_STATE, START_BLOCKED, GOALS_BLOCKED, DOUBTFUL_ENDS = range(0, -5, -1)
GOAL_SLACK = 1e-4  # a goal that is this far beyond a limit is taken to be on it
FARTHEST = 1e4  # rad or m: single precision can prove nothing about a joint that is further out

_FIRST_SAMPLES = 20_000  # after which the search starts afresh, with twice as many
_LIMIT_SLACK = 1e-3  # how far a measured start may be beyond a limit


class Task(Record):
    """The options of a search."""

    tilt_count: int
    tilts: Pointer[Tilt]
    vetted: bool  # whether the start and the goals are known not to be buried in a mesh
    samples: int  # at most; 0 to go on until the time is over
    seed: int
    locked: Annotated[Pointer[bool], MAX_DOF]


class Workspace(Record):
    """One thread's room for a search, and what that found."""

    starts: SearchTree
    goals: SearchTree
    path: Reals
    goal: int  # the number of the one that the path ends in


@inline
def _read_ends(space: Space, model: Model, task: Task, ends: Reals, count: int) -> bool:
    """Set the limits, and turn continuous joints the short way. Returns whether all is usable."""
    usable, slack = True, _LIMIT_SLACK if task.vetted else GOAL_SLACK
    for k in range(space.dof):
        joint, start = model.variables[k], ends[k]
        lower, upper = joint.lower, joint.upper
        usable &= lower - _LIMIT_SLACK <= start <= upper + _LIMIT_SLACK and abs(start) < FARTHEST
        for i in range(k + space.dof, count * space.dof, space.dof):
            if joint.periodic and upper - lower == math.inf and lower == -upper:
                ends[i] -= whole_turns(ends[i] - start)
            usable &= lower - slack <= ends[i] <= upper + slack and abs(ends[i]) < FARTHEST
            if not task.vetted:
                ends[i] = min(max(ends[i], lower), upper)
        space.lower[k], space.upper[k] = (start, start) if task.locked[k] else (lower, upper)
        space.weights[k] = 1.0 / joint.unit
    return usable


@kernel
def _nearest_first(
    space: Space, ends: Reals, verdicts: Pointer[int], order: Pointer[int], count: int
) -> int:
    """List the goals that are clear. Returns how many they are."""
    listed, lengths = 0, stack(0.0, count)
    for row in range(1, count):
        if verdicts[row] == CLEAR or verdicts[row] == CLEAR_OF_SURFACES:
            lengths[row], place = distance(space, ends, state(space, ends, row)), listed
            while place and lengths[order[place - 1]] > lengths[row]:
                order[place], place = order[place - 1], place - 1
            order[place], listed = row, listed + 1
    return listed


@inline
def _join(space: Space, room: Workspace, in_starts: int, in_goals: int) -> int:
    """The path through two nodes that coincide. Returns its count, or 0 if it is too long."""
    path, dof = room.path, space.dof
    count = append_branch(space, room.starts, in_starts, path, 0)
    for i in range(count // 2):
        a, b = state(space, path, i), state(space, path, count - 1 - i)
        for k in range(dof):
            a[k], b[k] = b[k], a[k]
    count = append_branch(space, room.goals, in_goals, path, count - 1)
    while in_goals >= 0:
        in_goals = room.goals.parents[in_goals]
    room.goal = -1 - in_goals
    return count if count < MOST_WAYPOINTS - 1 else 0


@inline
def _search(
    space: Space, room: Workspace, task: Task, ends: Reals, order: Pointer[int], goals: int
) -> int:
    samples = task.samples if task.samples else _FIRST_SAMPLES
    while now() < space.deadline:
        room.starts.count = room.goals.count = 0
        add_node(space, room.starts, ends, -1)
        for i in range(goals):
            add_node(space, room.goals, state(space, ends, order[i]), -order[i])
        in_starts, in_goals = grow(space, room.starts, room.goals, samples)
        count = _join(space, room, in_starts, in_goals) if in_starts >= 0 else 0
        if count or task.samples:
            return count
        # The convex pieces may close a gap that the triangles leave open.
        space.check.triangles, samples = True, min(2 * samples, 2**30)
    return NOT_FOUND


@inline
def _end_sooner(space: Space, room: Workspace, count: int, goal: Reals) -> int:
    """Leave the path for another goal at the first waypoint where that is shorter, or return 0."""
    for i in range(count - 1):
        here = state(space, room.path, i)
        shorter = distance(space, here, goal) < path_length(space, here, count - i)
        if shorter and (i > 0 and is_clear(space, here, goal)):
            copy(state(space, room.path, i + 1), goal, space.dof)
            return i + 2
    return 0


@entry(nogil=True)
def find_path(
    room: Workspace,
    model: Model,
    scene: Groups,
    task: Task,
    start: Floats,
    goals: Floats,
    margin: float,
    timeout: float,
) -> int:
    """How many waypoints `room.path` now has, or why it has none. `model` gives the limits."""
    space, check, dof = Space(), Check(), model.dof
    check.scene, check.margin, check.triangles = scene, margin, task.vetted
    check.tilt_count, check.tilts = task.tilt_count, task.tilts
    space.check, space.dof, space.seed, space.deadline = check, dof, task.seed, now() + timeout
    rows = 1 + len(goals) // dof
    ends, verdicts, order = stack(0.0, rows * dof), stack(0, rows), stack(0, rows)
    copy(ends, pointer(start), dof)
    copy(state(space, ends, 1), pointer(goals), len(goals))
    if not _read_ends(space, model, task, ends, rows):
        return BAD_STATE
    judge_states(check, ends, rows, verdicts)
    listed, check.triangles = _nearest_first(space, ends, verdicts, order, rows), False
    for row in range(rows):
        if verdicts[row] != CLEAR and not task.vetted:
            return DOUBTFUL_ENDS
        check.triangles |= verdicts[row] == CLEAR_OF_SURFACES
    if verdicts[0] != CLEAR and verdicts[0] != CLEAR_OF_SURFACES:
        return START_BLOCKED
    if not listed:
        return GOALS_BLOCKED

    straight, in_search, check.triangles = 0, check.triangles, True
    while straight < listed and not is_clear(space, ends, state(space, ends, order[straight])):
        straight += 1
    count, check.triangles = 0, in_search
    if straight == listed:
        count = _search(space, room, task, ends, order, listed)
        count = shorten(space, room.path, count)
        for i in range(listed if count else 0):
            if order[i] - 1 != room.goal:
                sooner = _end_sooner(space, room, count, state(space, ends, order[i]))
                if sooner:
                    count, room.goal = sooner, order[i] - 1
    else:
        copy(room.path, ends, dof)
        copy(state(space, room.path, 1), state(space, ends, order[straight]), dof)
        count, room.goal = 2, order[straight] - 1
    return count
