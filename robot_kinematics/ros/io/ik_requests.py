"""Reads what the IK server's requests have in common: a state, frames, targets and options."""

import math
from typing import Any

import numpy as np

from ..._kernels.tolerances import LARGEST
from ...arrays import Array
from ...errors import KinematicsError, unknown_name
from ...model import Arm
from ..core.arm_node import SILENCE, ArmNode
from ..core.collision_checking import CollisionChecking
from ..core.joint_states import MAX_NAMES
from ..core.limits import LIMIT_NAMES, LIMIT_PARAMETERS, limited_arm, within_margin
from ..core.messages import read_pose, read_poses
from ..core.parameters import Parameter

REQUEST_PARAMETERS = (
    Parameter(
        "max_request_time",
        1.0,
        "Seconds that one request may search.",
        0.001,
        600,
        live=True,
    ),
    *LIMIT_PARAMETERS,
    *CollisionChecking.PARAMETERS,
)


class IKNode(ArmNode):
    """Keeps the limits and obstacles of every answer. A subclass lists `REQUEST_PARAMETERS`."""

    limited: Arm  #: `arm` within the limit parameters
    inside_margin: Arm  #: that, with its position limits moved in by `limit_margin`

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.collisions = CollisionChecking(self)

    def on_model(self) -> None:
        self.limited, self.inside_margin = self._limited_arms()
        self.collisions.load(self.arm)

    def on_settings(self, changes: dict[str, Any]) -> None:
        arms = self._limited_arms() if self.ready and LIMIT_NAMES & changes.keys() else None
        self.collisions.on_settings(changes)
        if arms:  # only now that nothing was refused
            self.limited, self.inside_margin = arms

    def _limited_arms(self) -> tuple[Arm, Arm]:
        arm = limited_arm(self.settings, self.arm)
        return arm, within_margin(self.settings, arm)


class RequestState:
    """A request's JointState laid over the measured one: `q`, and `others` off the chain."""

    def __init__(self, node: IKNode, message: Any) -> None:
        self._node = node
        arm = node.require_model()
        given = positions_of(arm, message)
        if not all(name in given for name in arm.joint_names) and node.state_age() > SILENCE:
            raise KinematicsError(
                f"the request does not give every joint ({', '.join(arm.joint_names)}), and the "
                f"server is waiting for {node.waiting_for_states(SILENCE)}"
            )
        self.q = node.states.q
        for index, name in enumerate(arm.joint_names if given else ()):
            self.q[index] = given.pop(name, self.q[index])
        silent = node.silent_mounts()
        self.others = {k: x for k, x in node.states.others.items() if k not in silent} | given

    def arm_for(
        self, frame: str | None, starts_here: bool = False, arms: tuple[Arm, Arm] | None = None
    ) -> Arm:
        """The limited arm, with any joint off the chain that moves `frame` as this state has it.

        If a motion `starts_here`, a joint inside `limit_margin` may leave it, but go no deeper.
        `arms` stand in for the node's `limited` and `inside_margin`.
        """
        limited, arm = arms or (self._node.limited, self._node.inside_margin)
        if starts_here and ((self.q < arm.lower) | (self.q > arm.upper)).any():
            q = self.q.clip(limited.lower, limited.upper)
            arm = arm.with_limits(lower=np.minimum(arm.lower, q), upper=np.maximum(arm.upper, q))
        arm.frame_record(frame)
        movers = self._node.movers(frame).difference(arm.joint_names) if frame else ()
        if not movers:
            return arm
        self.pose(frame or arm.tip)  # refuses if one of them is unknown
        return arm.replace(held={name: self.others[name] for name in movers})

    def avoidance(self, wanted: bool) -> dict[str, Any]:
        """The arguments that keep a solver clear of collisions, with any gripper as given."""
        checking = self._node.collisions
        checking.catch_up()
        if wanted and checking.problem:
            raise KinematicsError(checking.problem)
        model = checking.model if wanted else None
        if model is None:
            return {}
        if lack := self._node.waiting_for_mounts(self.others):
            raise KinematicsError(f"to check collisions, the request or a topic must give {lack}")
        held = model.arm.held
        if any(abs(x - held.get(name, math.inf)) > 1e-3 for name, x in self.others.items()):
            model = model.with_held(self.others)
        return {"collisions": model, "collision_margin": checking.margin}

    def pose(self, frame: str) -> Array:
        """T_base_frame in this state."""
        return self._node.frame_pose(frame, self.q, self.others)

    def in_base(self, frame: str, T_frame_target: Array) -> Array:
        """T_base_target, with `frame` where it is measured to be. An empty one is the base.

        The base itself stands as this state has it, on a lift for example.
        """
        node = self._node
        if not frame or frame == node.arm.base:
            return T_frame_target
        mounts = node.movers(node.arm.description.root)
        others = {k: x for k, x in node.states.others.items() if k not in mounts}
        others |= {k: x for k, x in self.others.items() if k in mounts}
        return node.frame_pose(frame, None, others) @ T_frame_target


def positions_of(arm: Arm, message: Any) -> dict[str, float]:
    """The independent joints in a JointState. With no names, it is the chain in order."""
    names, positions = (
        message.name or (arm.joint_names if message.position else ()),
        message.position,
    )
    if len(names) > MAX_NAMES:
        raise KinematicsError(f"the joint state has {len(names)} names; the limit is {MAX_NAMES}")
    if len(names) != len(positions):
        raise KinematicsError(
            f"the joint state has {len(positions)} positions for {len(names)} joints; give one "
            f"for each name, such as: {', '.join(arm.joint_names)}"
        )
    given: dict[str, float] = {}
    for name, position in zip(names, positions):
        joint = arm.description.joints.get(name)
        if joint is None:
            # A whole robot's state may name more than the model has, but a typo must not pass.
            if set(arm.joint_names) <= set(names):
                continue
            raise unknown_name("joint", name, arm.joint_names)
        if not abs(position) < LARGEST or given.get(name, position) != position:
            raise KinematicsError(f"joint {name!r} needs one finite position; got {position}")
        if joint.moves and joint.mimic is None:
            given[name] = position
    return given


def read_targets(state: RequestState, targets: Any, most: int) -> Array:
    """A PoseArray as T_base_target, (count, 4, 4)."""
    if not 0 < len(targets.poses) <= most:
        raise KinematicsError(f"the request has {len(targets.poses)} poses; give 1 to {most}")
    try:
        poses = read_poses(targets.poses)
    except KinematicsError:
        for index, pose in enumerate(targets.poses):
            try:
                read_pose(pose)
            except KinematicsError as error:
                raise KinematicsError(f"pose {index}: {error}") from None
        raise
    return state.in_base(targets.header.frame_id, poses)


def read_options(
    node: IKNode, state: RequestState, options: Any, longest: str = "max_request_time"
) -> dict[str, Any]:
    """An IKOptions as the arguments that `solve_ik` and `solve_path` share."""
    return {
        "frame": options.frame or None,
        "position_only": options.position_only,
        "free_roll": options.free_roll or None,
        "tolerance": options.tolerance or None,
        "locked": options.locked or None,
        "timeout": time_allowed(node, options.timeout, longest),
        **state.avoidance(not options.ignore_collisions),
    }


def time_allowed(node: IKNode, asked: float, longest: str = "max_request_time") -> float:
    if not asked >= 0:
        raise KinematicsError(f"the timeout is {asked}; give seconds, or 0 for the default")
    return min(asked or math.inf, node.settings[longest])
