"""Gives way to a trajectory controller's FollowJointTrajectory goals."""

import math
import time
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal

from ...control.gate.refusals import Refusal
from ..core.arm_node import ArmNode
from ..core.qos import LATCHED

#: s for which each of our messages holds its last point, and so keeps a replaced goal from ending
HOLD = 1.0

_RUNNING = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING, GoalStatus.STATUS_CANCELING)
_IN_FLIGHT = 0.1  # s for which a message may be on its way
_SETTLED, _DECIDED = 0.25, 0.65  # s after a goal began, between which it must move the arm
_MOVE = 0.003  # rad or m


class Goals:
    """Call `refresh` ten times a second, and `note` when a message is published.

    A streamed message replaces a goal, which then reports success. We stop when we hear of a goal,
    but a last message can cross it on the way. The arm then stays put, and the goal is cancelled.
    """

    def __init__(self, node: ArmNode, controller: str) -> None:
        self._node, action = node, f"{controller}/follow_joint_trajectory/_action"
        self._statuses = node.subscribe(GoalStatusArray, f"{action}/status", self._hear, LATCHED)
        self._cancel = node.create_client(CancelGoal, f"{action}/cancel_goal")
        message = f"{controller} runs a FollowJointTrajectory goal, which comes first"
        self._refusal = Refusal("GOAL_RUNNING", controller, message, at_once=True)
        self._running: Any = None
        self._sent_at, self._crossed_at = -math.inf, math.inf
        self._settled_q: Any = None

    def refusal(self) -> Refusal | None:
        return self._refusal if self._running else None

    def note(self) -> None:
        self._sent_at = time.monotonic()

    def refresh(self) -> None:
        if self._running and not self._node.count_publishers(self._statuses.topic_name):
            self._running = None  # Its controller has gone.
        age = time.monotonic() - self._crossed_at
        if not self._running or age < _SETTLED:
            return
        q = self._node.states.q
        self._settled_q = q if self._settled_q is None else self._settled_q
        if np.abs(q - self._settled_q).max() > _MOVE:
            self._crossed_at = math.inf
        elif age > _DECIDED:
            self._crossed_at = math.inf
            request = CancelGoal.Request()
            request.goal_info.goal_id = self._running.goal_info.goal_id
            self._cancel.call_async(request)
            self._node.get_logger().warning("cancelled a goal that a last jog command had replaced")

    def _hear(self, message: GoalStatusArray) -> None:
        before, now = self._running, time.monotonic()
        self._running = next((g for g in message.status_list if g.status in _RUNNING), None)
        if not (before and self._running and before.goal_info == self._running.goal_info):
            crossed = now - self._sent_at < _IN_FLIGHT
            self._crossed_at, self._settled_q = now if crossed else math.inf, None
