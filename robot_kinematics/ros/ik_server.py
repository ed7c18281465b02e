"""Serves inverse and forward kinematics, Jacobians and timed paths. It commands nothing."""

import sys
import time
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose

from ..errors import KinematicsError
from ..frames import reexpress_jacobian
from ..ik.all_solutions import ik_branches, ik_method
from ..ik.path_obstacles import collision_words, explained
from ..ik.paths import solve_path, straight_line
from ..ik.result import IKStatus
from ..ik.solver import solve_ik
from ..joint_space import sampling_range
from ..kinematics import forward_kinematics, jacobian
from ..spatial import invert
from ..trajectories.timing import time_path
from .core.background import Task
from .core.base_node import Port
from .core.collision_checking import CollisionChecking
from .core.messages import doubles, read_pose, read_poses, write_pose
from .core.parameters import Parameter
from .core.running import run
from .io.ik_requests import (
    REQUEST_PARAMETERS,
    IKNode,
    RequestState,
    read_options,
    read_targets,
)
from .io.moveit_scene import MoveItScene
from .io.moveit_services import MoveItServices
from .io.plan_requests import MAX_POINTS, PLAN_PARAMETERS, Planning
from .io.trajectories import timing_limits, write_trajectory

MAX_TARGETS = 10_000
MAX_TARGETS_FOR_ALL = 1000
MAX_SOLUTIONS = 100_000

_TYPES = "robot_kinematics_interfaces"
_WARM_UP = Parameter("warm_up", True, "Compile at the start, so that no request waits for that.")
_SERVICES = (
    Port("service", "~/solve_ik", f"{_TYPES}/SolveIK", "A nearby solution for a pose."),
    Port("service", "~/solve_ik_batch", f"{_TYPES}/SolveIKBatch", "That for up to 10,000 poses."),
    Port("service", "~/solve_ik_all", f"{_TYPES}/SolveIKAll", "Every solution of each pose."),
    Port("service", "~/solve_path", f"{_TYPES}/SolvePath", "Straight lines as a JointTrajectory."),
    Port("service", "~/get_pose", f"{_TYPES}/GetPose", "The pose of any frame in any other."),
    Port("service", "~/get_jacobian", f"{_TYPES}/GetJacobian", "Any frame's, in any axes."),
)
_PLAN = Port("service", "~/plan", f"{_TYPES}/Plan", "A timed way round the obstacles.")
_STATUS_WORDS = [status.name.lower() for status in IKStatus]


class IKServer(IKNode):
    """Answers one request at a time, but for plans. Each service `~/name` is the method `_name`."""

    NAME = "ik_server"
    PARAMETERS = (*REQUEST_PARAMETERS, *PLAN_PARAMETERS, *MoveItServices.PARAMETERS, _WARM_UP)
    PORTS = (*_SERVICES, _PLAN, *CollisionChecking.PORTS, *MoveItServices.PORTS, *MoveItScene.PORTS)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._planning = Planning(self)
        self.start()
        MoveItServices(self)
        self.moveit_scene = MoveItScene(self, self.collisions)
        try:
            from robot_kinematics_interfaces import srv
        except ImportError:
            self.get_logger().warning(
                f"{_TYPES} is not built, so only MoveIt's services can be offered. In your "
                f"workspace: ln -s robot_kinematics/interfaces src/{_TYPES} && colcon build"
            )
            return
        for port in _SERVICES:
            kind = getattr(srv, port.type.partition("/")[2])
            self.serve(kind, port.name, getattr(self, f"_{port.name[2:]}"), _refuse)
        self.collisions.background.serve(srv.Plan, _PLAN.name, self._plan, _refuse)

    def on_model(self) -> None:
        super().on_model()
        self._planning.load()
        if self.settings["warm_up"]:
            self._warm_up()

    def _warm_up(self) -> None:
        """Call everything once."""
        arm = self.inside_margin
        q = np.mean(sampling_range(arm), axis=0)
        T = forward_kinematics(arm, q)
        ik_method(arm)
        read_poses([write_pose(T, Pose())])
        ik_branches(arm, T)
        solve_ik(arm, T)
        solve_ik(arm, T, q + 2)
        straight_line(T, T)
        path = solve_path(arm, T, start=q)
        time_path(arm, path)
        time_path(arm, [q, np.minimum(q + 0.01, arm.upper)])
        reexpress_jacobian(jacobian(arm, q), T[:3, :3])

    def _solve(self, request: Any, read: Any) -> Any:
        state, options = RequestState(self, request.seed), request.options
        return solve_ik(
            state.arm_for(options.frame or None),
            read(state),
            state.q,
            max_joint_change=options.max_joint_change or None,
            prefer=options.prefer or "nearest",
            **read_options(self, state, options),
        )

    def _solve_ik(self, request: Any, response: Any) -> None:
        frame, pose = request.target.header.frame_id, request.target.pose
        result = self._solve(request, lambda state: state.in_base(frame, read_pose(pose)))
        status = result.status
        response.success = status == IKStatus.SOLVED
        response.status = _STATUS_WORDS[status]
        response.message = explained(result, self.collisions.margin)
        response.position_error = result.position_error
        response.orientation_error = result.orientation_error
        joints = response.solution if response.success else response.closest
        joints.name, joints.position = self.arm.joint_names, doubles(result.q)

    def _solve_ik_batch(self, request: Any, response: Any) -> None:
        result = self._solve(
            request, lambda state: read_targets(state, request.targets, MAX_TARGETS)
        )
        response.success = bool(result)
        response.message = f"solved {result.success.sum()} of {result.success.size}"
        for index in np.flatnonzero(result.status == IKStatus.COLLISION)[:1]:
            response.message += (
                f"; at pose {index}, {explained(result[index], self.collisions.margin)}"
            )
        response.joint_names, response.positions = self.arm.joint_names, doubles(result.q)
        response.statuses = [_STATUS_WORDS[status] for status in result.status.tolist()]
        response.position_errors = doubles(result.position_error)
        response.orientation_errors = doubles(result.orientation_error)

    def _solve_ik_all(self, request: Any, response: Any) -> None:
        state, frame = RequestState(self, request.seed), request.frame or None
        arm, avoidance = state.arm_for(frame), state.avoidance(not request.ignore_collisions)
        targets = read_targets(state, request.targets, MAX_TARGETS_FOR_ALL)
        options = {"position_only": request.position_only, "turns": request.turns}
        start, allowed = time.monotonic(), self.settings["max_request_time"]
        colliding, size, example = 0, 1, ""
        while (done := len(response.counts)) < len(targets):
            used = max((time.monotonic() - start) / allowed, len(response.singular) / MAX_SOLUTIONS)
            if used > 1:
                raise KinematicsError(
                    f"only {done} of {len(targets)} poses fit in max_request_time and "
                    f"{MAX_SOLUTIONS} solutions; ask for fewer at a time"
                )
            size *= 2 if done and used < 0.1 else 1  # Batches grow while they are cheap.
            q, counts, singular = ik_branches(
                arm,
                targets[done : done + size],
                not request.ignore_limits,
                seed=state.q,
                frame=frame,
                **options,
            )
            if avoidance:
                model, margin = avoidance["collisions"], avoidance["collision_margin"]
                clear = ~model.in_collision(q, margin)
                if not (example or clear.all()):
                    pair = model.colliding_pair(q[clear.argmin()], margin)
                    example = f"; in the first, {collision_words(pair, margin)}"
                owners = np.repeat(np.arange(len(counts)), counts)
                counts = np.bincount(owners[clear], minlength=len(counts))
                q, singular, colliding = q[clear], singular[clear], colliding + (~clear).sum()
            response.counts.extend(counts.tolist())
            response.positions.extend(doubles(q))
            response.singular.extend(singular.tolist())
        response.success, response.joint_names = all(response.counts), arm.joint_names
        response.message = f"{len(response.singular)} solutions, and {colliding} more that collide"
        response.message += example

    def _solve_path(self, request: Any, response: Any) -> None:
        state, options = RequestState(self, request.start), request.options
        if options.max_joint_change or options.prefer not in ("", "nearest"):
            raise KinematicsError("max_joint_change and prefer are not for paths; leave them empty")
        arm = state.arm_for(options.frame or None, starts_here=not request.choose_start)
        path = solve_path(
            arm,
            read_targets(state, request.waypoints, MAX_TARGETS),
            seed=state.q if request.choose_start else None,
            start=None if request.choose_start else state.q,
            max_samples=MAX_POINTS,
            **read_options(self, state, options),
        )
        response.status, response.message = _STATUS_WORDS[path.status], path.message
        response.warnings, response.fraction = path.warnings, path.fraction
        if path.success:
            limits = timing_limits(self.settings, arm, request, response.warnings)
            timed = time_path(arm, path, max_points=MAX_POINTS, **limits)
            response.trajectory = write_trajectory(arm, timed)
            response.success = True

    def _plan(self, request: Any, response: Any) -> Task[None]:
        yield from self.collisions.current()
        state = RequestState(self, request.start)
        goal = self._planning.read_goal(request, state)
        arm = state.arm_for(request.options.frame or None, starts_here=True)
        search = self._planning.start(request, goal, state, arm, response.warnings)
        while not search.done():
            yield None
        response.status, response.message, timed, response.goal, _ = search.result()
        if timed:
            response.trajectory = yield lambda: write_trajectory(arm, timed)
            response.success = True

    def _get_pose(self, request: Any, response: Any) -> None:
        state = RequestState(self, request.joint_state)
        T = state.pose(request.frame or self.arm.tip)
        if request.relative_to:
            T = invert(state.pose(request.relative_to)) @ T
        response.pose.header.frame_id = request.relative_to or self.arm.base
        response.pose.header.stamp = self.stamp()
        write_pose(T, response.pose.pose)
        response.success = True

    def _get_jacobian(self, request: Any, response: Any) -> None:
        state, frame = RequestState(self, request.joint_state), request.frame or None
        J = jacobian(state.arm_for(frame), state.q, frame)
        if request.expressed_in:
            J = reexpress_jacobian(J, state.pose(request.expressed_in)[:3, :3].T)
        response.joint_names, response.jacobian = self.arm.joint_names, doubles(J)
        response.success = True


def _refuse(response: Any, error: Exception) -> None:
    response.message = str(error)
    if hasattr(response, "status"):
        response.status = "refused"


def main() -> int:
    return run(IKServer)


if __name__ == "__main__":
    sys.exit(main())
