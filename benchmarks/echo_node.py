"""The floor for any rclpy node: it answers each joint state and request with an empty message."""

import contextlib

import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.executors import ExternalShutdownException
from rclpy.qos import qos_profile_sensor_data
from robot_kinematics_interfaces.srv import SolveIK
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

if __name__ == "__main__":
    rclpy.init()
    node = rclpy.create_node("echo", namespace="/echo")
    publisher = node.create_publisher(PoseStamped, "out", 10)
    pose = PoseStamped()

    def echo(message):
        pose.header.stamp = message.header.stamp
        publisher.publish(pose)

    node.create_subscription(JointState, "joint_states", echo, qos_profile_sensor_data)
    node.create_service(Trigger, "call", lambda request, response: response)
    node.create_service(SolveIK, "solve_ik", lambda request, response: response)
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)
