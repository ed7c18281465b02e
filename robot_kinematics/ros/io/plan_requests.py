"""Turns what the planning service and the move action have in common into a trajectory."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple

import numpy as np
from geometry_msgs.msg import PoseArray
from std_msgs.msg import Header

from ...arrays import Array, not_negative
from ...collision import CollisionModel
from ...errors import KinematicsError, unknown_name
from ...ik.path_obstacles import collision_words
from ...ik.paths import solve_path
from ...loaders.srdf import named_states
from ...model import Arm
from ...model.group import members_of
from ...planning.planner import plan
from ...trajectories.timing import time_path
from ...trajectories.trajectory import Trajectory
from ..core.background import on_a_thread
from ..core.model_source import xacro_args
from ..core.parameters import Parameter
from .ik_requests import RequestState, positions_of, read_options, read_targets
from .trajectories import timing_limits

MAX_POSES = 1000
MAX_POINTS = 20_000
_SEARCHES = 4  # at once
_BEYOND = 0.01  # rad or m outside its range, from which a joint may start
_NAMED = "named_states."

PLAN_PARAMETERS = (
    Parameter("max_planning_time", 5.0, "Seconds that one search may take.", 0.001, 600, live=True),
    Parameter(f"{_NAMED}<name>", (), "A state to move to by name, from base to tip.", live=True),
)


class Planned(NamedTuple):
    status: str
    message: str
    trajectory: Trajectory | None = None
    goal: int = 0
    collisions: CollisionModel | None = None


class Planning:
    """A node's searches. It needs the node's `collisions`, and `PLAN_PARAMETERS`."""

    def __init__(self, node: Any) -> None:
        self._node, self._room = node, threading.Semaphore(_SEARCHES)
        self._tried: set[tuple[Any, ...]] = set()
        self._states: dict[str, dict[str, float]] | KinematicsError = {}

    def load(self) -> None:
        """Read the SRDF's states."""
        settings = self._node.settings
        try:
            srdf, places = settings["srdf"], settings["package_dirs"]
            self._states = named_states(srdf, xacro_args(settings), places) if srdf else {}
        except KinematicsError as error:
            self._states = error

    def read_goal(self, request: Any, state: RequestState) -> Array:
        """Poses in the base, or a state with NaN for each joint that is to stay."""
        arm, joints = self._node.arm, request.joints
        if sum(map(bool, (request.poses, joints.name or joints.position, request.name))) != 1:
            raise KinematicsError("give one of poses, joints and name as the goal")
        if request.options.max_joint_change or request.options.prefer not in ("", "nearest"):
            raise KinematicsError("max_joint_change and prefer are not for moves; leave them empty")
        if request.straight and (request.upright or request.approach):
            raise KinematicsError("upright and approach are for free moves; leave out straight")
        if request.poses:
            if members_of(arm)[1:]:
                raise KinematicsError("this node has several arms; give it joints or a name")
            targets = PoseArray(header=Header(frame_id=request.frame_id), poses=request.poses)
            return read_targets(state, targets, MAX_POSES)
        given = self._named(arm, request.name) if request.name else positions_of(arm, joints)
        if given.keys().isdisjoint(arm.joint_names):
            raise KinematicsError(f"the goal has none of {', '.join(arm.joint_names)}")
        return np.array([given.get(name, math.nan) for name in arm.joint_names])

    def start(
        self, request: Any, goal: Array, state: RequestState, arm: Arm, warnings: list[str]
    ) -> "Future[Planned]":
        """Search from `state` on another thread. Cancel the future to spare that, if it waits."""
        node, start = self._node, state.q.clip(arm.lower, arm.upper)
        for k in np.flatnonzero(np.abs(start - state.q) > _BEYOND):
            raise KinematicsError(f"{arm.joint_names[k]} is beyond its limit; jog it back first")
        if goal.ndim == 1:  # A move starts from the last command, so no sag adds up.
            np.copyto(goal, start, where=np.isnan(goal))
        options = read_options(node, state, request.options, "max_planning_time")
        limits = timing_limits(node.settings, arm, request, warnings)
        if request.upright:
            options["upright"] = True
        if not_negative("approach", request.approach):
            options["approach"] = request.approach
        find: Callable[..., Any] = plan
        if request.straight:
            find = _tool_line if goal.ndim > 1 else _joint_line

        kind = find, goal.ndim, *options

        def work() -> Planned:
            compiled, planned = kind in self._tried, attempt()
            self._tried.add(kind)  # The first of a kind may spend its time in the compiler.
            return attempt() if planned.status == "timeout" and not compiled else planned

        def attempt() -> Planned:
            path = find(arm, start, goal, **options)
            if isinstance(path, Planned):
                return path
            path, index = path if isinstance(path, tuple) else (path, path.goal)
            if not getattr(path, "success", True):
                return Planned(path.status.name.lower(), path.message)
            timed = time_path(arm, path, max_points=MAX_POINTS, **limits)
            return Planned("solved", "solved", timed, index, options.get("collisions"))

        return on_a_thread(work, self._room)

    def _named(self, arm: Arm, name: str) -> dict[str, float]:
        settings = self._node.settings
        own = {k.removeprefix(_NAMED): x for k, x in settings.items() if k.startswith(_NAMED)}
        if name in own:
            if len(own[name]) != arm.dof:
                raise KinematicsError(f"{_NAMED}{name} needs {arm.dof} values, from base to tip")
            return dict(zip(arm.joint_names, own[name]))
        if isinstance(self._states, KinematicsError):
            raise KinematicsError(str(self._states))
        if name not in self._states:
            raise unknown_name("named state", name, [*own, *self._states])
        return self._states[name]


def _tool_line(arm: Arm, start: Array, poses: Array, timeout: float, **options: Any) -> Any:
    """The line to each pose; of those that last, the one that moves the joints least."""
    paths, deadline = [], time.monotonic() + timeout
    for pose in poses:
        paths.append(solve_path(arm, pose, start=start, timeout=timeout, **options))
        if (timeout := deadline - time.monotonic()) <= 0:
            break
    costs = [np.abs(np.diff(p.samples, axis=0)).sum() if p.success else math.inf for p in paths]
    best = int(np.argmin(costs))
    return paths[best], best


def _joint_line(arm: Arm, start: Array, goal: Array, **options: Any) -> Any:
    """It is what the planner takes whenever it is free."""
    path = plan(arm, start, goal, **options)
    if not path.success or len(path.q) <= 2:
        return path
    model, margin = options["collisions"], options["collision_margin"]
    inside = model.in_collision(start, margin)
    states = np.linspace(start, goal, 1000)
    hits = model.in_collision(states, margin)
    left = int(hits.argmin()) if inside else 0
    if inside and not hits[left:].any() and model.is_clear(start, goal):
        near = model.clearance(states[: left + 1])
        if near.min() >= 0.9 * near[0]:
            return [start, goal], 0
    pair = model.colliding_pair(states[left + hits[left:].argmax()], margin)
    return Planned("collision", collision_words(pair, margin) if pair else "the line is not clear")
