"""Publishes the tip's pose, twist, Jacobians and manipulability for each joint state."""

import sys
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped
from std_msgs.msg import Float64, Float64MultiArray

from ..arrays import Array
from ..errors import KinematicsError
from ..frames import reexpress_jacobian, shift_jacobian
from ..kinematics import forward_kinematics, jacobian
from ..loaders.urdf import parse_urdf
from ..singularity import manipulability
from .core.arm_node import SILENCE, ArmNode
from .core.base_node import Port
from .core.messages import doubles, jacobian_message, topic_words, write_pose, write_twist
from .core.parameters import Parameter
from .core.running import run
from .io.markers import StateMarkers

_JACOBIANS = "jacobian", "frame_jacobian"  # the tip's, and the sensor's own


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
        Port(
            "out",
            "~/frame_jacobian/<frame>",
            "std_msgs/Float64MultiArray",
            "Each of `sensor_frames`' own Jacobian: its origin's twist, in its own axes.",
        ),
        Port("out", "~/manipulability", "std_msgs/Float64", "The singular values' product."),
        StateMarkers.PORT,
        Port("out", "/tf_static", "tf2_msgs/TFMessage", "The added and calibrated frames."),
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._poses = self.advertise(PoseStamped, "~/pose")
        self._twists = self.advertise(TwistStamped, "~/twist")
        self._jacobians = self.advertise(Float64MultiArray, "~/jacobian")
        self._manipulabilities = self.advertise(Float64, "~/manipulability")
        self._markers = StateMarkers(self)
        topics = topic_words(self.settings["sensor_frames"])
        self._sensors = {
            frame: [self.advertise(Float64MultiArray, f"~/{kind}/{word}") for kind in _JACOBIANS]
            for frame, word in topics.items()
        }
        self.start()

    def on_model(self) -> None:
        arm = self.arm
        self._pose, self._twist = PoseStamped(), TwistStamped()
        self._pose.header.frame_id = self._twist.header.frame_id = arm.base
        self._jacobian = jacobian_message(arm.dof)
        given = parse_urdf(self.urdf).joints  # robot_state_publisher has these
        self.tf.broadcast(j for name, j in arm.description.joints.items() if name not in given)
        q = np.zeros(arm.dof)  # compiles the kernels
        reexpress_jacobian(shift_jacobian(jacobian(arm, q), np.zeros(3)), np.eye(3))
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
        for frame, publishers in self._sensors.items():
            for own, publisher in enumerate(publishers):
                if publisher.get_subscription_count():
                    try:
                        T_base_sensor = self.frame_pose(frame, q)
                    except KinematicsError:
                        break  # `waiting_for` says why
                    J = self._own_jacobian(frame, T_base_sensor, q) if own else jacobian(arm, q)
                    self._send(publisher, reexpress_jacobian(J, T_base_sensor[:3, :3].T))

    def _own_jacobian(self, frame: str, T_base_frame: Array, q: Array) -> Array:
        """In the base's axes. TF, or a joint off the chain, may hold `frame` away from its link."""
        robot = self.arm.description
        found = (
            None
            if frame in robot.links
            else self.tf.locate(frame.lstrip("/"), robot.links, robot.root)
        )
        link = found[0] if found else frame
        offset = T_base_frame[:3, 3] - forward_kinematics(self.arm, q, link)[:3, 3]
        return shift_jacobian(jacobian(self.arm, q, link), offset)

    def _send(self, publisher: Any, J: Array) -> None:
        self._jacobian.data = doubles(J)
        publisher.publish(self._jacobian)


def main() -> int:
    return run(PosePublisher)


if __name__ == "__main__":
    sys.exit(main())
