"""A controller without Numba commands nothing, and says what to run."""

import pytest

import robot_kinematics as rk

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist
from std_msgs.msg import Float64MultiArray

JOINTS = rk.load("ur5e").joint_names
CONTROLLERS = {
    "twist_controller": {"command_topic": "arm/commands", "check_collisions": False},
    "gravity_compensator": {
        "effort_topic": "arm/commands",
        "firmware_cancels_gravity": False,
        "effort_joints": JOINTS,
    },
}


@pytest.mark.parametrize("name", CONTROLLERS)
def test_it_refuses(graph, tmp_path, monkeypatch, name):
    (tmp_path / "numba.py").write_text("raise ImportError('Numba needs NumPy 1.21 or less')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    graph.drive(JOINTS, [0.3, -1.1, 1.4, -1.8, -1.5, 0.5], [0.0] * 6)
    sent = graph.collect(Float64MultiArray, "arm/commands")
    twists, twist = graph.node.create_publisher(Twist, f"{name}/cmd_vel", 1), Twist()
    twist.linear.z = 0.05
    graph.node.create_timer(0.02, lambda: twists.publish(twist))
    with (path := tmp_path / "log").open("w") as log:
        graph.spawn(name, log=log, model="ur5e", **CONTROLLERS[name])
    graph.wait(lambda: path.read_text().count("too slow to control") >= 2)  # It reminds.
    assert "NumPy 1.21" in path.read_text() and "scripts/install" in path.read_text()
    assert graph.node.count_publishers("arm/commands") == 1 and not sent
