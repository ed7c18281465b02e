import numpy as np
import pytest
from numpy.testing import assert_allclose

import robot_kinematics as rk

pytest.importorskip("rclpy")

from visualization_msgs.msg import Marker, MarkerArray

from robot_kinematics.ros.core.messages import read_pose
from robot_kinematics.ros.io.markers import StateMarkers, TwistMarkers
from robot_kinematics.ros.pose_publisher import PosePublisher

UR = rk.load("ur5e")
Q = np.array([0.3, -1.1, 1.4, -1.8, -1.5, 0.5])


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def picture(graph, arm_name, q):
    graph.add(PosePublisher, model=arm_name)
    graph.drive(rk.load(arm_name).joint_names, q)
    message = graph.next(graph.collect(MarkerArray, "pose_publisher/markers"))
    return {marker.ns: marker for marker in message.markers}


def test_the_ellipsoids_have_the_jacobians_shape(graph):
    markers = picture(graph, "ur5e", Q)
    Jv, tip = rk.jacobian(UR, Q)[:3], rk.forward_kinematics(UR, Q)[:3, 3]
    expected = {
        "velocity ellipsoid": Jv @ Jv.T / 4**2,
        "force ellipsoid": np.linalg.inv(Jv @ Jv.T) * (UR.length**2 / 16) ** 2,
    }
    for name, shape in expected.items():
        T, radii = read_pose(markers[name].pose), xyz(markers[name].scale) / 2
        assert_allclose(T[:3, 3], tip, atol=1e-12)
        assert_allclose(T[:3, :3] * radii**2 @ T[:3, :3].T, shape, atol=1e-9)
    assert_allclose(xyz(markers["links"].points[-1]), tip, atol=1e-12)
    assert {marker.header.frame_id for marker in markers.values()} == {UR.base}
    assert markers["singularity"].color.g == 1


@pytest.mark.parametrize("name", ["ur5e", "planar2"])
def test_a_singular_arm_is_drawn_with_sizes_that_rviz_accepts(graph, name):
    markers = picture(graph, name, np.zeros(rk.load(name).dof))
    for marker in markers.values():
        assert (xyz(marker.scale) > 0).all() and np.isfinite(xyz(marker.scale)).all()
    if name == "ur5e":
        assert (markers["singularity"].color.r, markers["singularity"].color.g) == (1, 0)


def test_nothing_is_drawn_for_nobody(graph, monkeypatch):
    node = graph.add(PosePublisher, model="ur5e")
    drawn = []
    monkeypatch.setattr(StateMarkers, "show", lambda *arguments: drawn.append(arguments))
    graph.drive(UR.joint_names, Q)
    graph.wait(lambda: node.states.complete)
    assert not drawn
    graph.collect(MarkerArray, "pose_publisher/markers")
    graph.wait(lambda: drawn)


def test_a_twist_is_an_arrow_from_the_tip(graph):
    markers = TwistMarkers(graph.add(PosePublisher, model="ur5e"))
    messages = graph.collect(MarkerArray, "pose_publisher/markers")
    graph.wait(markers.wanted)
    graph.node.create_timer(0.05, lambda: markers.show(UR, Q, np.array([0.1, 0, 0.2, 0, 0, 0])))
    linear, angular = graph.next(messages).markers
    start, end = map(xyz, linear.points)
    assert_allclose(start, rk.forward_kinematics(UR, Q)[:3, 3])
    assert_allclose(end - start, [0.1, 0, 0.2], atol=1e-12)
    assert angular.action == Marker.DELETE
