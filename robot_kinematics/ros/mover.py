"""A blocking client for scripts that move an arm: each call returns when it is done, or raises."""

import json
import math
from typing import Any

import rclpy
from rclpy.action import ActionClient
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState

from ..errors import KinematicsError
from .core.client import Client
from .core.qos import LATEST


class Mover:
    """Use it in a `with` block. Whatever interrupts a move, such as Ctrl-C, also cancels it."""

    def __init__(self, controller: str = "twist_controller", namespace: str = "") -> None:
        from robot_kinematics_interfaces.action import Move

        self._owns_ros = not rclpy.ok()
        if self._owns_ros:  # rclpy's handler would close the context before a cancel could go out.
            rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        self._client, self._controller = Client("mover", namespace), controller
        self._action = ActionClient(self._client.node, Move, f"{controller}/move")
        self._goal = Move.Goal

    def __enter__(self) -> "Mover":
        return self

    def __exit__(self, *_: object) -> None:
        self._action.destroy()
        self._client.close()
        if self._owns_ros:
            rclpy.try_shutdown()

    def move(self, **goal: Any) -> Any:
        """Send a goal with these fields of Move.action, and return its result."""
        client = self._client
        client.wait(self._action.server_is_ready, f"the action {self._controller}/move")
        sent = self._action.send_goal_async(self._goal(**goal))
        try:
            client.wait(sent.done, "the goal to be taken")
            ended = sent.result().get_result_async()
            client.wait(lambda: ended.done() or not self._action.server_is_ready(), "", math.inf)
        except BaseException:
            client.wait(sent.done, "the goal to be taken", 2.0)
            client.wait(sent.result().cancel_goal_async().done, "the move to be canceled", 2.0)
            raise
        if not ended.done():
            raise KinematicsError(f"{self._controller} has gone")
        return _succeeded(ended.result().result)

    def change_scene(self, **changes: Any) -> Any:
        """The keywords are those of `CollisionModel.with_changes`."""
        from robot_kinematics_interfaces.srv import ChangeScene

        text = json.dumps(changes, default=lambda array: array.tolist()).replace(
            "Infinity]", ".inf]"
        )
        return self.call(ChangeScene, f"{self._controller}/change_scene", changes=text)

    def call(self, kind: Any, service: str, **request: Any) -> Any:
        """Any service whose response has `success` and `message`."""
        return _succeeded(self._client.call(kind, service, kind.Request(**request)))

    def joints(self, topic: str = "joint_states") -> JointState:
        """The next joint state, for a goal to come back to."""
        heard: list[JointState] = []
        listener = self._client.node.create_subscription(
            JointState, topic, lambda m: heard.append(m), LATEST
        )
        try:
            return self._client.next(heard, f"a message on {topic}")
        finally:
            self._client.node.destroy_subscription(listener)


def _succeeded(answer: Any) -> Any:
    if not answer.success:
        status = getattr(answer, "status", "")
        raise KinematicsError(f"{status}: {answer.message}" if status else answer.message)
    return answer
