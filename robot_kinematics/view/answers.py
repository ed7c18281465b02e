"""What the view works out for a state and for a dragged pose. Any thread may call these."""

import contextlib
import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..collision import CollisionModel
from ..errors import KinematicsError
from ..ik.all_solutions import solve_ik_all
from ..ik.solver import solve_ik
from ..joint_space import joint_units, sliders
from ..model import Arm
from ..model.group import members_of
from ..planning.planner import plan
from ..trajectories.timing import time_path
from ..trajectories.trajectory import Trajectory
from . import picture

_NEAR = 0.1  # m within which a clearance is measured


class Cell(NamedTuple):
    """An arm and what it must keep clear of. Of several arms, the first is the one to drag."""

    arm: Arm
    collisions: CollisionModel | None = None
    margin: float = 0.0


def branches(cell: Cell, T_base_tip: Array, q: Array, position_only: bool) -> Array:
    """States that reach the pose, nearest to `q` first. With none, it raises and says why."""
    own = members_of(cell.arm)[0]
    seed, found = q[: own.dof].clip(own.lower, own.upper), np.empty((0, own.dof))
    with contextlib.suppress(KinematicsError):  # Some arms have no method that lists them all.
        found = solve_ik_all(own, T_base_tip, seed=seed, position_only=position_only)
    if not len(found) or own.dof > (3 if position_only else 6):
        # Spare joints are listed at a few values only, and a better one may lie between.
        result = solve_ik(own, T_base_tip, seed, position_only=position_only)
        if result.success and not (abs(found - result.q).max(axis=1) < 1e-3).any():
            found = np.vstack([result.q, found])
        if not len(found):
            raise KinematicsError(result.status.explanation)
    found = found[np.argsort((((found - seed) / joint_units(own)) ** 2).sum(axis=1))]
    return np.hstack([found, np.tile(q[own.dof :], (len(found), 1))])


def route(cell: Cell, start: Array, goal: Array) -> tuple[Trajectory, picture.Line]:
    """A timed way round the obstacles, and the tool's path. With none, it raises and says why."""
    path = plan(cell.arm, start, goal, collisions=cell.collisions, collision_margin=cell.margin)
    if not path.success:
        raise KinematicsError(f"no path: {path.message}")
    trajectory = time_path(cell.arm, path)
    return trajectory, picture.tool_path(cell.arm, trajectory.q[:: 1 + len(trajectory.q) // 300])


def nearest_limit(arm: Arm, q: Array) -> str:
    room = np.array([q - arm.lower, arm.upper - q])
    side, k = np.unravel_index((room / joint_units(arm)).argmin(), room.shape)
    if not math.isfinite(gap := room[side, k]):
        return "No joint has a limit."
    amount = f"{abs(gap) * 1e3:.0f} mm" if sliders(arm)[k] else f"{math.degrees(abs(gap)):.0f}°"
    where = f"{'from' if gap >= 0 else 'past'} its {('lower', 'upper')[side]} limit"
    return f"{arm.joint_names[k]} is {amount} {where}."


def study(cell: Cell, q: Array) -> tuple[list[picture.Item], str, bool]:
    """The manipulability at `q` as a picture, its nearest limits in words, and if it collides."""
    own = members_of(cell.arm)[0]
    dot, label = picture.singularity(own, q[: own.dof])
    lines = [nearest_limit(cell.arm, q), f"The least singular value is {label.text}."]
    collides = False
    if (model := cell.collisions) and (pair := model.closest_pair(q)):
        collides = bool(model.in_collision(q))
        near, gap = model.nearest(q, _NEAR), f"over {_NEAR * 1e3:.0f} mm"
        if pair in near.names:
            gap = f"{near.distances[near.names.index(pair)] * 1e3:.0f} mm, {pair[0]} to {pair[1]}"
        hit = f"{pair[0]} collides with {pair[1]}."
        lines.append(hit if collides else f"The least clearance is {gap}.")
    return [picture.ellipsoids(own, q[: own.dof])[0], dot], "\n".join(lines), collides
