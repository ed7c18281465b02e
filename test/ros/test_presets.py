"""Each driver's preset moves that arm's vendor URDF through the topics that it names."""

from pathlib import Path

import numpy as np
import pytest
import yaml

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist
from std_msgs.msg import Float64MultiArray
from support.arms import shared_arm, shared_path
from trajectory_msgs.msg import JointTrajectory

from robot_kinematics.ready_pose import ready_pose
from robot_kinematics.ros.twist_controller import TwistControllerNode

CONFIG = Path(__file__).parents[2] / "config"
ARMS = {"ur": "ur5e", "franka": "fr3", "kinova_gen3": "gen3_7dof", "xarm6": "xarm6"}


@pytest.mark.parametrize(("preset", "name"), [*ARMS.items(), ("so101", "so101")])
def test_preset(graph, preset, name):
    settings = yaml.safe_load((CONFIG / f"{preset}.yaml").read_text())["/**"]["ros__parameters"]
    model = str(shared_path(name))
    node = graph.add(TwistControllerNode, model=model, check_collisions=False, **settings)
    assert settings.keys() <= node.settings.keys()
    assert tuple(settings["command_joints"]) == shared_arm(name).joint_names
    q = ready_pose(node.arm)
    graph.drive(node.arm.joint_names, q, topic=settings.get("joint_states_topic", "joint_states"))
    is_trajectory = settings["output"] == "trajectory"
    kind = JointTrajectory if is_trajectory else Float64MultiArray
    sent = graph.collect(kind, settings["command_topic"])
    publisher, twist = graph.publisher(Twist, "twist_controller/cmd_vel"), Twist()
    twist.linear.z = 0.02
    graph.node.create_timer(0.03, lambda: publisher.publish(twist))
    graph.next(sent)
    first = sent[0].points[-1].positions if is_trajectory else sent[0].data
    assert 0 < np.abs(first - q).max() < 0.01
