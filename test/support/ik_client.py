"""An ik_server on a UR5e, and parts of its requests."""

import numpy as np
from geometry_msgs.msg import Pose, PoseStamped
from sensor_msgs.msg import JointState

import robot_kinematics as rk
from robot_kinematics.ros.core.messages import write_pose
from robot_kinematics.ros.ik_server import IKServer

UR = rk.load("ur5e")
Q = np.array([0.3, -1.3, 1.6, -1.9, -1.5, 0.5])
HOME = rk.forward_kinematics(UR, Q)


def stamped(T, frame=""):
    message = PoseStamped(pose=write_pose(T, Pose()))
    message.header.frame_id = frame
    return message


def state(q, names=UR.joint_names):
    return JointState(name=list(names), position=list(map(float, q)))


def start_server(graph, **parameters):
    """A server for the UR5e, once it has heard that the arm is at Q."""
    node = graph.add(IKServer, model="ur5e", **parameters)
    node.driver = graph.drive(UR.joint_names[::-1], Q[::-1])
    graph.wait(lambda: node.states.complete)
    return node
