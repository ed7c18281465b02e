"""One scene for all nodes."""

import threading

import numpy as np
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("coal")

from geometry_msgs.msg import Point, Pose
from numpy.testing import assert_allclose
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from support.jogging import UR_READY, Z
from support.scenes import change_scene
from support.twist_rig import ARM, START, Rig

import robot_kinematics as rk
from robot_kinematics.collision import CollisionModel
from robot_kinematics.ros.core.messages import write_pose
from robot_kinematics.ros.core.qos import LATCHED
from robot_kinematics.ros.gravity_compensator import GravityCompensator
from robot_kinematics.ros.ik_server import IKServer
from robot_kinematics.ros.twist_controller import TwistControllerNode

pytestmark = pytest.mark.usefixtures("interfaces")
CUBE = {"size": [0.04] * 3, "xyz": [0, 0, 0.1], "frame": ARM.tip, "mass": 2.0}
POST = {"size": [0.1] * 3, "xyz": [1, 1, 0]}


def objects(node, kind="boxes"):
    return node.collisions.model.obstacles.get(kind, {})


def standing(graph, kind, **settings):
    graph.drive(ARM.joint_names, UR_READY)
    node = graph.add(kind, model="ur5e", **settings)
    graph.wait(lambda: node.states.complete, "joint states")
    return node


def test_a_change_reaches_every_node_and_outlives_the_one_that_took_it(graph):
    cell = "{floor: -0.5, boxes: {old: {size: [0.1, 0.1, 0.1], xyz: [-1, 1, 0]}}}"
    server = standing(graph, IKServer, obstacles=cell)
    controller = graph.add(TwistControllerNode, model="ur5e", obstacles=cell)
    answer = change_scene(graph, "ik_server", add={"post": POST}, remove="old")
    assert (answer.success, answer.obstacles) == (True, ["post"])
    graph.wait(lambda: list(objects(controller)) == ["post"], "the controller's scene")
    graph.remove(server)
    late = graph.add(IKServer, model="ur5e", obstacles=cell)
    graph.wait(lambda: list(objects(late)) == ["post"], "the late node's scene")
    assert graph.set_parameters("twist_controller", obstacles="floor: -0.3").successful
    graph.wait(lambda: late.collisions.model.obstacles["floor"] == -0.3, "the new floor")
    assert list(objects(late)) == list(objects(controller)) == ["post"]


def test_bad_changes_are_refused_whole_and_bad_messages_do_nothing(graph):
    server = standing(graph, IKServer)
    answer = change_scene(graph, "ik_server", add={"post": POST, "bad": {"size": [1, 1]}})
    assert not answer.success and "'bad' size" in answer.message
    publisher = graph.publisher(String, "scene", LATCHED)
    for text in (
        "floor: 0",
        '["a", {"tool/x": [1, "3"]}]',
        '["a", {"floor": ["x", "1"]}]',
        "[" * 9999,
    ):
        publisher.publish(String(data=text))
        publisher.wait_for_all_acked()
    publisher.publish(String(data='["a", {"floor": [1, "-1"]}]'))
    graph.wait(lambda: server.collisions.model.obstacles == {"floor": -1}, "the good message")


def test_an_attached_mass_is_the_payload_until_it_is_let_go(graph):
    standing(graph, IKServer)
    assert change_scene(graph, "ik_server", add={"cube": CUBE}, attach="cube").attached == ["cube"]
    graph.add(GravityCompensator, model="ur5e", ramp_time=0.05)
    torques = graph.collect(JointState, "gravity_compensator/torques")
    for arm in (ARM.with_payload(2.0, CUBE["xyz"]), ARM):
        held = rk.gravity_torques(arm, UR_READY)
        graph.wait(lambda: torques and np.allclose(torques[-1].effort, held), "the weight")  # noqa: B023
        change_scene(graph, "ik_server", detach="cube")


def test_the_arm_is_commanded_while_a_model_is_built_and_then_stops_for_it(graph, monkeypatch):
    rig, building, go_on = Rig(graph), threading.Event(), threading.Event()
    build = CollisionModel.with_obstacles

    def slow(model, scene):
        building.set()
        go_on.wait(60)
        return build(model, scene)

    standing_by = graph.add(IKServer, check_collisions=False)
    graph.wait(lambda: standing_by.ready, "the server")
    monkeypatch.setattr(CollisionModel, "with_obstacles", slow)
    ground = {"shape": "plane", "xyz": [0, 0, START[2, 3] - 0.12]}
    assert change_scene(graph, "ik_server", add={"ground": ground}).success
    graph.wait(building.is_set, "the build to begin")
    rig.push(-0.05 * Z)
    rig.travel(0.01)
    go_on.set()
    assert "ground" in rig.wait_for("COLLISION").message


def test_moveits_objects_are_added_moved_attached_and_removed(graph):
    moveit = pytest.importorskip("moveit_msgs.msg")
    from shape_msgs.msg import Mesh, MeshTriangle, Plane, SolidPrimitive

    server, kind = standing(graph, IKServer), moveit.CollisionObject
    world = graph.publisher(kind, "collision_object")
    hand = graph.publisher(moveit.AttachedCollisionObject, "attached_collision_object")

    def at(*xyz):
        return write_pose(START @ rk.transform(xyz), Pose())

    def gap(publisher, message, name="thing"):
        before = server.collisions.model
        publisher.publish(message)
        graph.wait(lambda: server.collisions.model is not before, "the change")
        near = server.collisions.model.nearest(UR_READY, 2.0)
        return min((d for d, p in zip(near.distances, near.names) if name in p), default=None)

    cone = SolidPrimitive(type=SolidPrimitive.CONE, dimensions=[0.1, 0.02])
    can = SolidPrimitive(type=SolidPrimitive.CYLINDER, dimensions=[0.1, 0.02])
    first = gap(world, kind(id="thing", primitives=[can], primitive_poses=[at(0, 0, 0.2)]))
    assert first == pytest.approx(0.15, abs=0.005)
    assert gap(world, kind(id="thing", operation=kind.MOVE, pose=at(0, 0, 0.18))) == pytest.approx(
        first - 0.02, abs=1e-4
    )
    more = kind(id="thing", operation=kind.APPEND, pose=at(0, 0, 0.12), primitives=[cone])
    assert gap(world, more) == pytest.approx(first - 0.08, abs=1e-4)
    corners = [Point(x=x, y=y) for x, y in ((-0.1, -0.1), (0.1, -0.1), (0.0, 0.1))]
    sheet = Mesh(vertices=corners, triangles=[MeshTriangle(vertex_indices=[0, 1, 2])])
    flat = kind(id="thing", pose=at(0, 0, 0.1), meshes=[sheet], mesh_poses=[Pose()])
    assert gap(world, flat) == pytest.approx(first - 0.05, abs=1e-3)

    grasp = moveit.AttachedCollisionObject(link_name=ARM.tip, object=kind(id="thing"), weight=0.3)
    gap(hand, grasp)
    assert objects(server, "tool")["thing"]["mass"] == 0.3 and not objects(server)
    assert_allclose(objects(server, "tool")["thing"]["xyz"], (0, 0, 0.1), atol=1e-9)
    release = moveit.AttachedCollisionObject(object=kind(operation=kind.REMOVE))
    assert gap(hand, release) == pytest.approx(first - 0.05, abs=1e-3)
    ceiling = kind(id="ceiling", planes=[Plane(coef=[0.0, 0.0, 2.0, -3.0])], plane_poses=[Pose()])
    assert 0.5 < gap(world, ceiling, "ceiling") < 1.5
    assert gap(world, kind(operation=kind.REMOVE)) is None and not objects(server)
