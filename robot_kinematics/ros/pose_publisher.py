"""Publishes the tip's pose, twist, Jacobians and manipulability for each joint state."""

import re
import sys
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped
from std_msgs.msg import Float64, Float64MultiArray

from ..arrays import Array
from ..errors import KinematicsError
from ..frames import reexpress_jacobian
from ..kinematics import forward_kinematics, jacobian
from ..singularity import manipulability
from .core.arm_node import SILENCE, ArmNode
from .core.base_node import Port
from .core.messages import doubles, jacobian_message, write_pose, write_twist
from .core.parameters import Parameter
from .core.running import run
from .io.markers import StateMarkers


class PosePublisher(ArmNode):
    """Does no work for a topic that nobody reads."""

    NAME = "pose_publisher"
    PARAMETERS = (Parameter("sensor_frames", (), "Links, added frames or TF frames.", items=str),)
    PORTS = (
        Port("out", "~/pose", "geometry_msgs/PoseStamped", "The tip in the base."),
        Port("out", "~/twist", "geometry_msgs/TwistStamped", "The tip's twist, in base axes."),
        Port("out", "~/jacobian", "std_msgs/Float64MultiArray", "Row-major 6 x dof, base axes."),
        Port(
            "out",
            "~/jacobian/<frame>",
            "std_msgs/Float64MultiArray",
            "The tip's Jacobian in the axes of each of `sensor_frames`.",
        ),
        Port("out", "~/manipulability", "std_msgs/Float64", "The singular values' product."),
        StateMarkers.PORT,
        Port("out", "/tf_static", "tf2_msgs/TFMessage", "The added frames."),
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._poses = self.advertise(PoseStamped, "~/pose")
        self._twists = self.advertise(TwistStamped, "~/twist")
        self._jacobians = self.advertise(Float64MultiArray, "~/jacobian")
        self._manipulabilities = self.advertise(Float64, "~/manipulability")
        self._markers = StateMarkers(self)
        topics = {frame: _jacobian_topic(frame) for frame in self.settings["sensor_frames"]}
        if len(set(topics.values())) < len(topics):
            raise KinematicsError(f"two sensor_frames would share a topic: {topics}; rename one")
        self._sensors = {f: self.advertise(Float64MultiArray, topic) for f, topic in topics.items()}
        self.start()

    def on_model(self) -> None:
        arm = self.arm
        self._pose, self._twist = PoseStamped(), TwistStamped()
        self._pose.header.frame_id = self._twist.header.frame_id = arm.base
        self._jacobian = jacobian_message(arm.dof)
        self.tf.broadcast(arm.description.parent_joint[f] for f in self.settings.family("frames"))
        q = np.zeros(arm.dof)  # compiles the kernels
        reexpress_jacobian(jacobian(arm, q), np.eye(3))
        manipulability(arm, q)
        self._markers.warm_up(arm)

    def waiting_for(self) -> str:
        if lack := super().waiting_for():
            return lack
        try:
            for frame in self._sensors:
                self.frame_pose(frame)
        except KinematicsError as error:
            return f"a sensor frame: {error}"
        return ""

    def on_state(self) -> None:
        if self.state_age() > SILENCE:  # One of several drivers has stopped.
            return
        arm, q = self.arm, self.states.q
        if self._poses.get_subscription_count():
            self._pose.header.stamp = self.stamp()
            write_pose(forward_kinematics(arm, q), self._pose.pose)
            self._poses.publish(self._pose)
        if self._twists.get_subscription_count() and (qd := self.states.qd) is not None:
            self._twist.header.stamp = self.stamp()
            write_twist(jacobian(arm, q) @ qd, self._twist.twist)
            self._twists.publish(self._twist)
        if self._jacobians.get_subscription_count():
            self._send(self._jacobians, jacobian(arm, q))
        if self._manipulabilities.get_subscription_count():
            self._manipulabilities.publish(Float64(data=float(manipulability(arm, q))))
        if self._markers.wanted():
            self._markers.show(arm, q)
        for frame, publisher in self._sensors.items():
            if publisher.get_subscription_count():
                try:
                    R_base_sensor = self.frame_pose(frame, q)[:3, :3]
                except KinematicsError:
                    continue  # `waiting_for` says why
                self._send(publisher, reexpress_jacobian(jacobian(arm, q), R_base_sensor.T))

    def _send(self, publisher: Any, J: Array) -> None:
        self._jacobian.data = doubles(J)
        publisher.publish(self._jacobian)


def _jacobian_topic(frame: str) -> str:
    word = re.sub("[^A-Za-z0-9]+", "_", frame).strip("_")
    return f"~/jacobian/{word if word[:1].isalpha() else f'frame{word}'}"


def main() -> int:
    return run(PosePublisher)


if __name__ == "__main__":
    sys.exit(main())
