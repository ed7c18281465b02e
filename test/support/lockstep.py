"""twist_controller beside simulated_arm on sim time, which waits for both. So a test can measure
milliseconds through real topics, however busy the machine is.
"""

from types import SimpleNamespace

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, Transform, TwistStamped
from rclpy.duration import Duration
from rclpy.time import Time
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import (
    JointTrajectory,
    JointTrajectoryPoint,
    MultiDOFJointTrajectory,
    MultiDOFJointTrajectoryPoint,
)

import robot_kinematics as rk
from robot_kinematics.model.group import members_of
from robot_kinematics.ros.core.executor import DirectExecutor
from robot_kinematics.ros.core.messages import write_pose, write_twist
from robot_kinematics.ros.core.qos import sensor
from robot_kinematics.ros.simulated_arm import SimulatedArm
from robot_kinematics.ros.twist_controller import TwistControllerNode
from robot_kinematics.spatial import to_pose

IDEAL, ROUGH = {}, {"lag": 0.03, "noise": 1e-4, "delay": 0.01}


class Lockstep:
    """`model` has the parameters that both nodes get, and `driver` the simulated arm's own."""

    def __init__(self, graph, model, start, driver=IDEAL, rate=200, **settings):
        self.graph, self.period, self._ticks = graph, 1 / rate, 100 * rate
        shared = {"use_sim_time": True, "rate": float(rate), **model}
        self.robot = graph.add(
            SimulatedArm, initial_positions=list(map(float, start)), **shared, **driver
        )
        if not any(name.startswith("controllers.") for name in settings):
            kind = settings.get("output", "position")
            topic = "joint_trajectory" if kind == "trajectory" else f"{kind}_commands"
            settings["command_topic"] = f"simulated_arm/{topic}"
        self.node = graph.add(TwistControllerNode, **shared, **settings)
        self.arms, self._publishers = members_of(self.node.arm), {}
        self.statuses = graph.collect(DiagnosticStatus, "twist_controller/status")
        later = SimpleNamespace(spin_once=lambda _: None)  # It would run timers out of turn.
        self._executors = [DirectExecutor(node, later) for node in (self.node, self.robot)]
        self._executors.append(DirectExecutor(graph.node, graph.executor))
        self.wait_for("IDLE")

    @property
    def now(self):
        return self._ticks * self.period

    def tick(self):
        self._ticks += 1
        for node in (self.node, self.robot):
            node.get_clock().set_ros_time_override(Time(nanoseconds=round(self.now * 1e9)))
        for executor in self._executors:
            executor.spin_once(0)

    def until(self, condition, each=lambda: None):
        def done():
            for _ in range(4):
                each()
                self.tick()
            return condition()

        return self.graph.wait(done, timeout=60)

    def wait_for(self, status, each=lambda: None):
        self.statuses.clear()
        found = lambda: [s for s in self.statuses if s.values[0].value == status]  # noqa: E731
        return self.until(found, each)[0]

    def call(self, kind, service, **fields):
        return self.graph.call(kind, f"twist_controller/{service}", kind.Request(**fields))

    def collect(self, kind, topic):
        return self.graph.collect(kind, f"twist_controller/{topic}", sensor(100))

    def send(self, topic, message):
        if topic not in self._publishers:
            name = f"twist_controller/{topic}"
            self._publishers[topic] = self.graph.publisher(type(message), name)
        self._publishers[topic].publish(message)

    def run(self, seconds, rate=50, **streams):
        """Send each stream's message for the time since the start, `rate` times a second. Its
        topic is its keyword, with __ for a slash. Returns the true joints after each period.
        """
        states, due = [], 0
        for k in range(round(seconds / self.period)):
            if (time := (k + 1) * self.period) >= due / rate - 1e-9:
                due = int(time * rate + 1e-6) + 1
                for topic, message in streams.items():
                    self.send(
                        topic.replace("__", "/"), message(time) if callable(message) else message
                    )
            self.tick()
            states.append(self.robot.plant.q)
        return np.array(states)

    def tip(self, states=None, index=0):
        """T_base_tip of one arm, for states of all, or else as it truly is now."""
        arm, states = self.arms[index], self.robot.plant.q if states is None else states
        columns = [self.node.arm.joint_names.index(name) for name in arm.joint_names]
        return rk.forward_kinematics(arm, states[..., columns])


def pose(T, frame=""):
    message = PoseStamped()
    message.header.frame_id = frame
    write_pose(T, message.pose)
    return message


def twist(values, frame=""):
    message = TwistStamped()
    message.header.frame_id = frame
    write_twist(np.asarray(values, float), message.twist)
    return message


def joints(names, q):
    return JointState(name=names, position=list(map(float, q)))


def transform(T):
    message = Transform()
    p, r = message.translation, message.rotation
    (p.x, p.y, p.z), (r.x, r.y, r.z, r.w) = to_pose(T)
    return message


def pose_chunk(times, poses, stamp=0.0):
    points = [MultiDOFJointTrajectoryPoint(transforms=[transform(T)]) for T in poses]
    return _timed(MultiDOFJointTrajectory(points=points), times, stamp)


def joint_chunk(names, times, states, stamp=0.0):
    points = [JointTrajectoryPoint(positions=list(map(float, q))) for q in states]
    return _timed(JointTrajectory(joint_names=names, points=points), times, stamp)


def _timed(message, times, stamp):
    message.header.stamp = Time(nanoseconds=round(stamp * 1e9)).to_msg()
    for point, time in zip(message.points, times):
        point.time_from_start = Duration(nanoseconds=round(time * 1e9)).to_msg()
    return message
