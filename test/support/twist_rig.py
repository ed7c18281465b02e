"""The twist_controller node beside a simulated arm."""

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import TwistStamped
from std_msgs.msg import Float64MultiArray
from support.jogging import UR_READY
from trajectory_msgs.msg import JointTrajectory

import robot_kinematics as rk
from robot_kinematics.ros.core.messages import write_twist
from robot_kinematics.ros.core.qos import sensor
from robot_kinematics.ros.simulated_arm import SimulatedArm
from robot_kinematics.ros.twist_controller import TwistControllerNode

ARM = rk.load("ur5e")
START = rk.forward_kinematics(ARM, UR_READY)
TOPICS = {
    "position": "simulated_arm/position_commands",
    "velocity": "simulated_arm/velocity_commands",
    "trajectory": "simulated_arm/joint_trajectory",
}


class Rig:
    """A simulated UR5e, the controller, and an operator who repeats one message."""

    def __init__(
        self, graph, output="position", order=ARM.joint_names, spawn=False, driver=(), **settings
    ):
        self.graph, self._timer = graph, None
        start = [UR_READY[ARM.joint_names.index(name)].item() for name in order]
        self.driver = {"model": "ur5e", "rate": 100.0, "joints": list(order), **dict(driver)}
        self.arm = graph.add(SimulatedArm, initial_positions=start, **self.driver)
        settings = {"output": output, "command_topic": TOPICS[output], **settings}
        if spawn:
            self.process = graph.spawn("twist_controller", **settings)
        else:
            self.node = graph.add(TwistControllerNode, **settings)
        kind = JointTrajectory if output == "trajectory" else Float64MultiArray
        topic = settings["command_topic"] or "twist_controller/position_commands"
        self.sent = graph.collect(kind, topic, sensor(1000))
        self.statuses = graph.collect(DiagnosticStatus, "twist_controller/status")
        self._publishers = {}
        self.wait_for("IDLE" if settings.get("command_joints") is None else "WAITING")

    def hold(self, topic, message):
        self.release()
        if topic not in self._publishers:
            self._publishers[topic] = self.graph.publisher(
                type(message), f"twist_controller/{topic}"
            )
        publisher = self._publishers[topic]
        self._timer = self.graph.node.create_timer(0.03, lambda: publisher.publish(message))

    def push(self, twist, frame=""):
        message = TwistStamped()
        message.header.frame_id = frame
        message.header.stamp.sec = 1  # long ago
        write_twist(np.asarray(twist, float), message.twist)
        self.hold("twist", message)

    def release(self):
        if self._timer:
            self._timer.cancel()

    def wait_for(self, status):
        self.statuses.clear()
        found = lambda: [s for s in self.statuses if s.values[0].value == status]  # noqa: E731
        return self.graph.wait(found, f"the status {status}")[0]

    def shift(self):
        return rk.forward_kinematics(ARM, self.arm.plant.q)[:3, 3] - START[:3, 3]

    def travel(self, distance):
        self.graph.wait(lambda: np.linalg.norm(self.shift()) > distance, "the tool to move")

    def wait_until_quiet(self):
        """Until two repeats of the status have passed with no command sent."""
        count = -1
        while count != len(self.sent):
            count = len(self.sent)
            for _ in range(2):
                self.graph.next(self.statuses)
