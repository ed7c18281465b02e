"""MoveIt's GetPositionIK and GetPositionFK, so that its clients need only a remap."""

import enum
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped

from ...errors import KinematicsError, unknown_name
from ...ik.path_obstacles import explained
from ...ik.solver import solve_ik
from ...model import Arm
from ...spatial import invert
from ..core.base_node import Port
from ..core.messages import doubles, read_pose, write_pose
from ..core.parameters import Parameter
from .ik_requests import IKNode, RequestState, time_allowed

DEFAULT_TIMEOUT = 0.05  # s
MAX_ITEMS = 1000  # links or constraints in one request


class Code(enum.IntEnum):
    """The values of moveit_msgs/MoveItErrorCodes that are used here."""

    SUCCESS = 1
    FAILURE = 99999
    INVALID_GROUP_NAME = -15
    INVALID_GOAL_CONSTRAINTS = -16
    INVALID_ROBOT_STATE = -17
    INVALID_LINK_NAME = -18
    FRAME_TRANSFORM_FAILURE = -21
    COLLISION_CHECKING_UNAVAILABLE = -22
    NO_IK_SOLUTION = -31


class _Refusal(KinematicsError):
    def __init__(self, code: Code, reason: object) -> None:
        super().__init__(str(reason))
        self.code = code


@contextmanager
def _blame(code: Code) -> Iterator[None]:
    """Give any bad input in this block that code."""
    try:
        yield
    except KinematicsError as error:
        raise _Refusal(code, error) from None


class MoveItServices:
    """As in MoveIt, an empty frame is the URDF's root link, and a state overlays the current."""

    PARAMETERS = (
        Parameter(
            "group_names", (), "The MoveIt groups that mean this arm. Empty: any.", items=str
        ),
    )
    PORTS = (
        Port("service", "~/compute_ik", "moveit_msgs/GetPositionIK", "As move_group's."),
        Port("service", "~/compute_fk", "moveit_msgs/GetPositionFK", "As move_group's."),
    )

    def __init__(self, node: IKNode) -> None:
        self._node = node
        try:
            from moveit_msgs.srv import GetPositionFK, GetPositionIK
        except ImportError:
            node.get_logger().info("moveit_msgs is not installed, so compute_ik and _fk are off")
            return
        node.serve(GetPositionIK, "~/compute_ik", self._compute_ik, _refuse)
        node.serve(GetPositionFK, "~/compute_fk", self._compute_fk, _refuse)

    def _compute_ik(self, outer: Any, response: Any) -> None:
        node, request = self._node, outer.ik_request
        groups = node.settings["group_names"]
        if groups and request.group_name not in groups:
            raise _Refusal(
                Code.INVALID_GROUP_NAME, unknown_name("group", request.group_name, groups)
            )
        state = self._state(request.robot_state)
        with _blame(Code.INVALID_LINK_NAME):
            link, target = _goal(request)
            arm = state.arm_for(link)
        with _blame(Code.INVALID_GOAL_CONSTRAINTS):
            T = read_pose(target.pose)
            arm = _constrained(arm, request.constraints)
            asked = request.timeout.sec + 1e-9 * request.timeout.nanosec
            timeout = time_allowed(node, asked or DEFAULT_TIMEOUT)
        with _blame(Code.FRAME_TRANSFORM_FAILURE):
            frame, root = target.header.frame_id.lstrip("/"), arm.description.root
            T = state.pose(root) @ T if frame in ("", root) else state.in_base(frame, T)
        with _blame(Code.COLLISION_CHECKING_UNAVAILABLE):
            avoidance = state.avoidance(request.avoid_collisions)
            if request.avoid_collisions and request.robot_state.attached_collision_objects:
                raise KinematicsError("attached objects are not checked; list them in obstacles")
        with _blame(Code.INVALID_LINK_NAME):
            result = solve_ik(arm, T, state.q, frame=link, timeout=timeout, **avoidance)
        if not result.success:
            return _report(response, Code.NO_IK_SOLUTION, explained(result, node.collisions.margin))
        joints = response.solution.joint_state
        joints.header.frame_id = root
        joints.name = [*arm.joint_names, *state.others]
        joints.position = doubles(np.append(result.q, list(state.others.values())))
        _report(response, Code.SUCCESS)

    def _compute_fk(self, request: Any, response: Any) -> None:
        node, names = self._node, request.fk_link_names
        state = self._state(request.robot_state)
        if not 0 < len(names) <= MAX_ITEMS:
            raise _Refusal(Code.INVALID_LINK_NAME, f"give 1 to {MAX_ITEMS} fk_link_names")
        robot = node.arm.description
        frame = request.header.frame_id.lstrip("/") or robot.root
        with _blame(Code.FRAME_TRANSFORM_FAILURE):
            T_frame_base = invert(
                state.pose(frame) if frame == robot.root else node.frame_pose(frame)
            )
        response.fk_link_names = [name for name in names if name in robot.links]
        for name in response.fk_link_names:
            pose = PoseStamped()
            pose.header.frame_id, pose.header.stamp = frame, node.stamp()
            with _blame(Code.INVALID_ROBOT_STATE):
                write_pose(T_frame_base @ state.pose(name), pose.pose)
            response.pose_stamped.append(pose)
        for name in names:
            if name not in robot.links:
                return _report(
                    response, Code.INVALID_LINK_NAME, unknown_name("link", name, robot.links)
                )
        _report(response, Code.SUCCESS)

    def _state(self, robot_state: Any) -> RequestState:
        self._node.require_model()
        with _blame(Code.INVALID_ROBOT_STATE):
            return RequestState(self._node, robot_state.joint_state)


def _goal(request: Any) -> tuple[str | None, Any]:
    """The link, or None for the tip, and its PoseStamped."""
    poses, links = request.pose_stamped_vector, request.ik_link_names
    if len(poses) > 1:
        raise KinematicsError(f"the request has {len(poses)} poses; one arm takes one")
    if poses:
        return (links[0] if links else "") or None, poses[0]
    return request.ik_link_name or None, request.pose_stamped


def _constrained(arm: Arm, constraints: Any) -> Arm:
    """Joint constraints become limits. An answer that ignored the other kinds could do harm."""
    for kind in ("position", "orientation", "visibility"):
        if getattr(constraints, f"{kind}_constraints"):
            raise KinematicsError(f"{kind} constraints are not supported; only joint ones are")
    if not constraints.joint_constraints:
        return arm
    if len(constraints.joint_constraints) > MAX_ITEMS:
        raise KinematicsError(f"the request has over {MAX_ITEMS} joint constraints")
    lower, upper = arm.lower.copy(), arm.upper.copy()
    for joint in constraints.joint_constraints:
        if joint.joint_name not in arm.joint_names:
            raise unknown_name("joint in a constraint", joint.joint_name, arm.joint_names)
        k = arm.joint_names.index(joint.joint_name)
        lower[k] = np.maximum(lower[k], joint.position - joint.tolerance_below)
        upper[k] = np.minimum(upper[k], joint.position + joint.tolerance_above)
    return arm.with_limits(lower=lower, upper=upper)


def _report(response: Any, code: Code, message: object = "") -> None:
    response.error_code.val = int(code)
    if hasattr(response.error_code, "message"):  # not in Humble
        response.error_code.message = str(message)


def _refuse(response: Any, error: Exception) -> None:
    _report(response, error.code if isinstance(error, _Refusal) else Code.FAILURE, error)
