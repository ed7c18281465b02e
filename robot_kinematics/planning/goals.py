"""Turns the goals of a `plan` call into states to search for.

A pose has several solutions, or a continuum. They are drawn in rounds, each with more seeds than
the last, so that a tight goal gets more candidates only if the first ones collide or are cut off.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array, as_floats, check_finite
from ..errors import KinematicsError
from ..ik.all_solutions import solve_ik_all
from ..ik.options import read_targets
from ..ik.result import IKResult, IKStatus
from ..ik.solver import solve_ik
from ..joint_space import joint_ranges, joint_units, periodic, reading_slack
from ..kinematics import forward_kinematics
from ..model import Arm
from ..model.group import ArmGroup, members_of
from ..orientation import rotation_from_vector
from ..spatial import check_transform
from .request import Request, check_range, up_of
from .result import NoPath, PlanStatus

MOST_GOALS = 1000

_SEEDS = (8, 32, 128, 512, 512)  # in each round, shared among the poses
_FEWEST_SEEDS = 4
_SAME = 1e-3  # rad


class Candidates(NamedTuple):
    """States within limits, nearest first."""

    q: Array
    goals: NDArray[np.intp]  #: the number of the given goal that each meets


def read_goals(request: Request, given: Any) -> list[Array]:
    """Each a state (dof,), or a pose for each arm (arms, 4, 4)."""
    if (one := _one_goal(request, given)) is not None:
        return [one]
    several = given if isinstance(given, list | tuple) or np.ndim(given) > 1 else ()
    if len(several) > MOST_GOALS:
        raise KinematicsError(f"there are {len(several)} goals; the limit is {MOST_GOALS}")
    goals = [goal for item in several if (goal := _one_goal(request, item)) is not None]
    if not goals or len(goals) < len(several):
        arm = request.arm
        pose = "a 4x4 pose for each arm" if isinstance(arm, ArmGroup) else "a 4x4 pose"
        raise KinematicsError(
            f"goal is {given!r:.80}; give {arm.dof} joint positions, {pose}, or a list of those. "
            "For a point, set position_only=True"
        )
    return goals


def _one_goal(request: Request, given: Any) -> Array | None:
    arm, position_only = request.arm, bool(request.task["position_only"])
    items = given if isinstance(given, list | tuple) else ()
    if len({as_floats("goal", item).shape for item in items}) > 1:
        return None
    values = as_floats("goal", given)
    check_finite("goal", values)
    each = (len(arm.arms),) if isinstance(arm, ArmGroup) else ()
    is_pose = values.shape == (*each, 4, 4)
    if is_pose and arm.dof == 4 and not np.allclose(values[..., 3, :], (0, 0, 0, 1)):
        return None  # four states of four joints
    if is_pose or (position_only and values.shape == (*each, 3)):
        poses = read_targets("goal", values, position_only)
        return check_transform("goal", poses, batch=True).reshape(-1, 4, 4)
    return values if values.shape == (arm.dof,) else None


def rounds(request: Request, goals: list[Array]) -> Iterator[Candidates | NoPath]:
    """New candidates, or why a round has none."""
    arm, rng = request.arm, np.random.default_rng(0)
    poses = {number: goal for number, goal in enumerate(goals) if goal.ndim > 1}
    seen: set[bytes] = set()
    for index, seeds in enumerate(_SEEDS):
        found: dict[int, Array] = {}
        why = None
        for number, goal in enumerate(goals):
            if request.time_left <= 0 and (found or why):
                break
            try:
                if number in poses:
                    count = max(seeds // len(poses), _FEWEST_SEEDS)
                    found[number] = _solutions(request, goal, count, rng, index == 0)
                elif index == 0:
                    found[number] = _checked_state(request, goal)[None]
            except NoPath as failure:
                why = why or failure
                if not isinstance(arm, ArmGroup):  # where another stance of a torso may help
                    poses.pop(number, None)
        q = np.vstack([np.empty((0, arm.dof)), *found.values()])
        numbers = np.repeat(np.array(list(found), np.intp), [len(rows) for rows in found.values()])
        rows = []
        for row in (
            np.linalg.norm((q - request.start) / joint_units(arm), axis=1).argsort().tolist()
        ):
            if (key := np.rint(q[row] / _SAME).astype(int).tobytes()) not in seen:
                seen.add(key)
                rows.append(row)
        if rows or why:
            yield Candidates(q[rows], numbers[rows]) if rows or why is None else why
        if not poses:
            return


def _checked_state(request: Request, goal: Array) -> Array:
    arm, start, slack = request.arm, request.start, reading_slack(request.arm)
    check_range("goal", goal)
    goal = np.where(arm.continuous, goal - math.tau * np.rint((goal - start) / math.tau), goal)
    for k in np.flatnonzero(request.locked & (np.abs(goal - start) > slack)):
        raise KinematicsError(
            f"{arm.joint_names[k]} is locked at {start[k]:.4g} but the goal has it at "
            f"{goal[k]:.4g}; change the goal, or do not lock it"
        )
    for k in np.flatnonzero((goal < arm.lower - slack) | (goal > arm.upper + slack)):
        raise NoPath(
            PlanStatus.JOINT_LIMITS,
            f"the goal has {arm.joint_names[k]} at {goal[k]:.4g}, beyond its limits of "
            f"{arm.lower[k]:.4g} to {arm.upper[k]:.4g}",
        )
    return np.where(request.locked, start, goal.clip(arm.lower, arm.upper))


def _solutions(request: Request, poses: Array, count: int, rng: Any, first: bool) -> Array:
    """States that put each arm at its pose. A joint that they share follows the first of them."""
    arm, start, settled = request.arm, request.start, request.locked.copy()
    lower, upper = joint_ranges(arm)
    q = np.vstack([start, np.where(settled, start, rng.uniform(lower, upper, (count, arm.dof)))])
    for member, pose in zip(members_of(arm), poses):
        own = [arm.joint_names.index(name) for name in member.joint_names]
        if first and not settled[own].any():
            branches = _branches(request, member, pose, start[own])
            more = np.tile(q, (len(branches) // len(q) + 2, 1))[: len(q) + len(branches)]
            more[: len(branches), own], q = branches, more
        locked = [arm.joint_names[k] for k in own if settled[k]] or None
        result = _solve(request, member, pose, q[:, own], {**request.task, "locked": locked}, rng)
        if not result.success.any():
            raise _unreachable(member if isinstance(arm, ArmGroup) else None, result)
        q[:, own], settled[own] = result.q, True
        q = q[result.success]
    turned = q - math.tau * np.rint((q - start) / math.tau)
    turned += math.tau * ((turned < arm.lower) * 1 - (turned > arm.upper))
    nearest = np.where(periodic(arm) & (arm.lower <= turned) & (turned <= arm.upper), turned, q)
    # The short way round may be cut off, so later rounds offer the seeds' own turns too.
    return nearest if first else np.vstack([nearest, np.where(arm.continuous, nearest, q)])


def _branches(request: Request, arm: Arm, pose: Array, seed: Array) -> Array:
    """Every solution for the exact pose, where the arm has few enough to list."""
    if not request.task["position_only"] and 6 <= arm.dof <= 7:
        try:
            return solve_ik_all(arm, pose, seed=seed, frame=request.frame)
        except KinematicsError:
            pass
    return np.empty((0, arm.dof))


def _solve(
    request: Request, arm: Arm, pose: Array, seeds: Array, task: dict[str, Any], rng: Any
) -> IKResult:
    if request.upright and task["position_only"]:  # Few of all orientations are upright.
        own = [request.arm.joint_names.index(name) for name in arm.joint_names]
        level = np.tile(pose, (len(seeds), 1, 1))
        turns = np.outer(np.append(0.0, rng.uniform(-math.pi, math.pi, len(seeds) - 1)), up_of(arm))
        R = forward_kinematics(arm, request.start[own], request.frame)[:3, :3]
        level[:, :3, :3] = rotation_from_vector(turns) @ R
        seeds = solve_ik(arm, level, seeds, frame=request.frame, locked=task["locked"]).q
    return solve_ik(arm, pose, seeds, **task)


def _unreachable(member: Arm | None, result: IKResult) -> NoPath:
    limited = (result.status == IKStatus.JOINT_LIMITS).any()
    status = PlanStatus.JOINT_LIMITS if limited else PlanStatus.OUT_OF_REACH
    whose = "" if member is None else f"for {member.tip}, "
    return NoPath(status, whose + IKStatus[status.name].explanation)
