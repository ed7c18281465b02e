"""A sound graph for the doctor to examine, with a way to spoil each part."""

import itertools
import re

from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String

import robot_kinematics as rk
from robot_kinematics.ros.core.qos import LATCHED
from robot_kinematics.ros.doctor.examination import diagnose
from robot_kinematics.ros.twist_controller import TwistControllerNode

UR = rk.load("ur5e")
URDF = rk.to_urdf(UR)
JOINTS = list(UR.joint_names)
Q = [0.3, -1.1, 1.4, -1.8, -1.5, 0.5]
TOPIC = "forward_controller/commands"


class Lab:
    """A description, a driver, a controller and our node. Each option replaces one sound part."""

    def __init__(
        self, graph, urdf=URDF, description_qos=LATCHED, driver=None, controller=None, **parameters
    ):
        self.graph, self.commands = graph, []
        if urdf:
            self.describe("state_publisher", urdf, description_qos)
        if driver is not False:
            self.driver = self.drive("driver", **(driver or {}))
        if controller is not False:
            self.control(**(controller or {}))
        defaults = {"command_topic": TOPIC, "check_collisions": False}
        self.ours = graph.add(TwistControllerNode, **{**defaults, **parameters})

    def node(self, name):
        node = Node(name, namespace=self.graph.namespace)
        self.graph.executor.add_node(node)
        return node

    def describe(self, name, urdf, qos=LATCHED):
        self.node(name).create_publisher(String, "robot_description", qos).publish(
            String(data=urdf)
        )

    def drive(self, name, names=JOINTS, q=Q, rate=100, topic="joint_states", behind=0, sends=None):
        node, sends = self.node(name), sends or itertools.repeat(True)
        publisher = node.create_publisher(JointState, topic, 10)

        def publish():
            message = JointState(name=names, position=q)
            message.header.stamp = node.get_clock().now().to_msg()
            message.header.stamp.sec -= behind
            if next(sends):
                publisher.publish(message)

        return node.create_timer(1 / rate, publish)

    def control(self, joints=JOINTS, interface="position", kind=Float64MultiArray, qos=10, **more):
        node = self.controller = self.node("forward_controller")
        for name, value in more.items():
            node.declare_parameter(name, value)
        node.declare_parameter("joints", joints)
        node.declare_parameter("interface_name", interface)
        node.create_subscription(kind, TOPIC, lambda m: self.commands.append(m), qos)

    def simulate(self, step):
        node, ticks = self.node("simulator"), itertools.count(1)
        publisher = node.create_publisher(Clock, "/clock", 10)

        def tick():
            message = Clock()
            message.clock.sec, message.clock.nanosec = divmod(10**9 + step * next(ticks), 10**9)
            publisher.publish(message)

        node.create_timer(0.01, tick)
        return self

    def report(self, seconds=0.3, **given):
        return diagnose(self.graph, seconds, given)

    def check(self, code, text, blocks=True, seconds=0.3):
        """That the doctor names this fault, and no other that blocks."""
        findings = self.report(seconds).findings
        named = [f for f in findings if f.code == code]
        assert [f.blocks for f in named] == [blocks], findings
        assert re.search(text, f"{named[0].fault}; {named[0].fix}")
        assert not [f for f in findings if f.blocks and f.code not in (code, "status")], findings
