"""An arm file serves the nodes as a URDF does."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import robot_kinematics as rk

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState

from robot_kinematics.ros.core.messages import read_pose
from robot_kinematics.ros.pose_publisher import PosePublisher
from robot_kinematics.ros.simulated_arm import SimulatedArm

SAMPLE = Path(__file__).parents[1] / "data" / "lab_arm_v1.yaml"


def test_a_node_follows_the_description_that_the_simulated_arm_makes_from_a_table(graph):
    graph.add(SimulatedArm, model=str(SAMPLE))
    graph.add(PosePublisher)
    pose = graph.next(graph.collect(PoseStamped, "pose_publisher/pose"))
    state = graph.next(graph.collect(JointState, "joint_states"))
    arm, positions = rk.load(SAMPLE), dict(zip(state.name, state.position))
    q = np.array([positions[name] for name in arm.joint_names])
    assert pose.header.frame_id == "pedestal"
    assert_allclose(read_pose(pose.pose), rk.forward_kinematics(arm, q), atol=1e-9)
