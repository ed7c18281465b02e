"""The planning service and the move action."""

import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("coal")

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import Pose
from numpy.testing import assert_allclose
from rclpy.action import ActionClient
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool, Trigger
from support.jogging import PANDA_READY, UR_READY, Z
from support.quintics import followed
from support.scenes import change_scene
from support.twist_rig import ARM, START, Rig

import robot_kinematics as rk
from robot_kinematics.collision import meshes
from robot_kinematics.ros.core.messages import read_pose, write_pose
from robot_kinematics.ros.ik_server import IKServer
from robot_kinematics.ros.io import plan_requests
from robot_kinematics.ros.io.trajectories import read_trajectory
from robot_kinematics.ros.simulated_arm import SimulatedArm
from robot_kinematics.ros.twist_controller import TwistControllerNode

pytestmark = pytest.mark.usefixtures("interfaces")
ASIDE = UR_READY + [1.2, 0, 0, 0, 0, 0]
BETWEEN = rk.forward_kinematics(ARM, UR_READY + [0.7, 0, 0, 0, 0, 0])[:3, 3].tolist()
POST = {"post": {"shape": "sphere", "radius": 0.05, "xyz": BETWEEN}}
SRDF = """<robot name="ur5e"><group_state name="near" group="arm">
<joint name="shoulder_pan_joint" value="0.1"/></group_state></robot>"""


def joints(q):
    return JointState(name=ARM.joint_names, position=q.tolist())


def pose(T):
    return write_pose(T, Pose())


class Moves(Rig):
    def __init__(self, graph, *arguments, **settings):
        from robot_kinematics_interfaces.action import Move

        super().__init__(graph, *arguments, **settings)
        self._kind, self.feedback = Move, []
        self._client = ActionClient(graph.node, Move, "twist_controller/move")
        graph.wait(self._client.server_is_ready, "the action")

    def send(self, **goal):
        sent = self._client.send_goal_async(self._kind.Goal(**goal), self._hear)
        self.graph.wait(sent.done, "the goal to be taken")
        return sent.result()

    def _hear(self, message):
        self.feedback.append(message.feedback)

    def result(self, handle):
        ended = handle.get_result_async()
        self.graph.wait(ended.done, "the result")
        self.status = ended.result().status
        return ended.result().result

    def move(self, **goal):
        return self.result(self.send(**goal))

    def commands(self):
        return np.array([message.data for message in self.sent])


@pytest.mark.parametrize("output", ["position", "velocity", "trajectory"])
def test_it_moves_to_a_pose_in_a_line_and_to_named_states(graph, output):
    rig = Moves(graph, output, srdf=SRDF, **{"named_states.home": UR_READY.tolist()})
    goal = rk.transform((0, 0.05, 0.05)) @ START
    result = rig.move(poses=[pose(rk.transform((3, 0, 0))), pose(goal)], straight=True)
    assert (result.status, result.goal, rig.status) == ("arrived", 1, GoalStatus.STATUS_SUCCEEDED)
    assert_allclose(read_pose(result.pose.pose), goal, atol=2e-3 if output != "velocity" else 2e-2)
    assert any(f.stage == "moving" and 0 < f.fraction < 1 and f.remaining for f in rig.feedback)
    assert rig.move(name="home").success and rig.move(name="near").success
    assert_allclose(rig.arm.plant.q, UR_READY + [0.1, 0, 0, 0, 0, 0], atol=2e-2)


def test_it_goes_round_an_obstacle_unless_told_to_go_straight(graph):
    rig = Moves(graph, max_linear_speed=0.6)
    assert change_scene(graph, "twist_controller", add=POST).success
    refused = rig.move(joints=joints(ASIDE), straight=True)
    assert refused.status == "collision" and "post" in refused.message
    assert_allclose(rig.arm.plant.q, UR_READY, atol=1e-9)
    assert rig.move(joints=joints(ASIDE)).status == "arrived"
    assert not rig.node.collisions.model.in_collision(rig.commands(), 0.02).any()
    assert_allclose(rig.commands()[-1], ASIDE, atol=1e-9)


@pytest.mark.parametrize("why", ["canceled", "jogged", "blocked", "paused", "replaced"])
def test_a_move_is_braked_on_its_path(graph, why):
    rig = Moves(graph, max_linear_speed=0.1)
    handle = rig.send(joints=joints(ASIDE))
    rig.travel(0.02)
    if why == "canceled":
        handle.cancel_goal_async()
    elif why == "jogged":
        rig.push(0.05 * Z)
    elif why == "blocked":
        change_scene(graph, "twist_controller", add=POST)
    elif why == "paused":
        graph.call(Trigger, "twist_controller/pause", Trigger.Request())
    else:
        assert rig.move(joints=joints(UR_READY)).success
    result = rig.result(handle)
    assert (result.status, result.success) == (why, False) and ("post" in result.message) == (
        why == "blocked"
    )
    assert (rig.status == GoalStatus.STATUS_CANCELED) == (why == "canceled")
    assert rig.arm.plant.q[0] < 0.6
    if why == "jogged":
        graph.wait(lambda: rig.shift()[2] > 0.01, "the jog to take over")
    else:
        assert np.ptp(rig.commands()[:, 1:], axis=0).max() < 1e-9


def test_a_change_that_is_not_in_the_way_lets_it_arrive(graph):
    rig = Moves(graph)
    handle = rig.send(joints=joints(UR_READY + [0.4, 0, 0, 0, 0, 0]))
    rig.travel(0.01)
    change_scene(graph, "twist_controller", add={"far": {"size": [0.1] * 3, "xyz": [-1, -1, 0]}})
    assert rig.result(handle).status == "arrived"


def test_joints_that_are_left_out_do_not_sag_from_move_to_move(graph):
    rig = Moves(graph, driver={"sag": 0.003, "lag": 0.02, "noise": 1e-5})
    held = []
    for pan in (0.05, 0.0, 0.05):
        assert rig.move(joints=JointState(name=ARM.joint_names[:1], position=[pan])).success
        held.append(rig.commands()[-1, 1:])
    assert np.ptp(held, axis=0).max() < 1e-4


def test_the_arm_rests_while_a_large_mesh_is_built_and_then_goes_on(graph, monkeypatch):
    rig, speeds, build = Moves(graph), [], meshes._pieces

    def noting(*arguments):
        speeds.append(np.abs(rig.arm.plant.qd).max())
        return build(*arguments)

    monkeypatch.setattr(meshes, "_pieces", noting)
    handle = rig.send(joints=joints(UR_READY + [0.6, 0, 0, 0, 0, 0]))
    rig.travel(0.02)
    sheet = {"vertices": np.eye(3).tolist(), "triangles": [[0, 1, 2]] * 2000, "xyz": [-2, -2, 0]}
    assert change_scene(
        graph, "twist_controller", add={"sheet": {"shape": "mesh", **sheet}}
    ).success
    assert rig.result(handle).status == "arrived" and max(speeds) < 1e-3


def test_a_guarded_move_ends_at_the_surface_and_can_leave_it(graph):
    table = {"surface.point": (START[:3, 3] - (0, 0, 0.02)).tolist(), "surface.stiffness": 1e3}
    sensor = {"wrench_topic": "simulated_arm/wrench", "wrench_timeout": 1.0, "tool.mass": 0.0}
    rig = Moves(graph, driver=table, **sensor)
    graph.wait(lambda: graph.call(Trigger, "twist_controller/tare", Trigger.Request()).success)
    line = {"straight": True, "max_tool_speed": 0.02, "contact_force": 5.0}
    result = rig.move(poses=[pose(rk.transform((0, 0, -0.1)) @ START)], **line)
    assert (result.status, result.success) == ("contact", True)
    assert -0.04 < result.pose.pose.position.z - START[2, 3] < -0.024  # 5 N are 5 mm deep
    assert rig.move(poses=[pose(START)], **line).status == "no_contact"
    assert graph.set_parameters("twist_controller", max_force=8.0).successful
    line["contact_force"] = 0.0
    result = rig.move(poses=[pose(rk.transform((0, 0, -0.1)) @ START)], **line)
    assert (result.status, result.success) == ("force_limit", False)
    assert -0.04 < result.pose.pose.position.z - START[2, 3] < -0.027
    assert rig.move(poses=[pose(START)], **line).status == "arrived"


def test_bad_goals_are_refused_and_move_nothing(graph):
    rig = Moves(graph)
    for goal, status, words in [
        ({}, "refused", "one of poses, joints and name"),
        ({"name": "hme"}, "refused", "unknown named state"),
        ({"joints": JointState(position=[np.nan] * 6)}, "refused", "finite"),
        ({"joints": joints(UR_READY + 9)}, "joint_limits", "limit"),
        ({"poses": [pose(rk.transform((3, 0, 0)))]}, "out_of_reach", "reach"),
        ({"poses": [pose(START)], "frame_id": "nowhere"}, "refused", "unknown frame"),
        ({"joints": joints(ASIDE), "speed_scale": 2.0}, "refused", "at most 1"),
        ({"joints": joints(ASIDE), "contact_force": 5.0}, "refused", "wrench_topic"),
    ]:
        result = rig.move(**goal)
        assert (result.status, result.success) == (status, False) and words in result.message
    assert rig.move(joints=joints(UR_READY)).success and not rig.sent


def test_a_long_search_holds_up_no_jog_and_no_request(graph, monkeypatch):
    from robot_kinematics_interfaces.srv import GetPose, Plan

    searches, go_on = [], threading.Event()

    def slow(*arguments, **options):
        searches.append(None)
        go_on.wait(200)
        return rk.plan(*arguments, **options)

    monkeypatch.setattr(plan_requests, "plan", slow)
    rig, server = Moves(graph), graph.add(IKServer)
    graph.wait(lambda: server.ready and not server.waiting_for(), "the server")
    assert change_scene(graph, "ik_server", add=POST).success
    client = graph.node.create_client(Plan, "ik_server/plan")
    graph.wait(client.service_is_ready, "the service")
    answer = client.call_async(Plan.Request(joints=joints(ASIDE), start=joints(UR_READY)))
    handle = rig.send(joints=joints(ASIDE))
    graph.wait(lambda: len(searches) == 2, "both searches")
    assert graph.call(GetPose, "ik_server/get_pose", GetPose.Request()).success
    rig.push(0.1 * Z)
    rig.travel(0.01)
    assert rig.result(handle).status == "jogged" and not answer.done()
    go_on.set()
    graph.wait(answer.done, "the plan")
    states = followed(*read_trajectory(ARM, answer.result().trajectory))[0]
    assert_allclose(states[[0, -1]], [UR_READY, ASIDE], atol=1e-9)
    assert not server.collisions.model.in_collision(states, 0.02).any()


def test_the_gripper_opens_and_closes(graph):
    graph.add(SimulatedArm, model="panda")
    states = graph.collect(JointState, "joint_states")
    for close, width in ((False, 0.04), (True, 0.0)):
        assert graph.call(
            SetBool, "simulated_arm/close_gripper", SetBool.Request(data=close)
        ).success
        graph.wait(lambda: states and states[-1].position[7] == width, "the fingers")  # noqa: B023


def test_the_example_moves_the_cube_over_the_wall(graph):
    fast = {"max_linear_speed": 1.0, "max_angular_speed": 3.0}
    graph.add(SimulatedArm, model="panda", initial_positions=PANDA_READY.tolist(), rate=100.0)
    topic = "simulated_arm/position_commands"
    node = graph.add(TwistControllerNode, command_topic=topic, **fast)
    graph.wait(lambda: not node.waiting_for(), "the controller")
    example = Path(__file__).parents[2] / "examples" / "pick_and_place.py"
    remap = ["--ros-args", "-r", f"__ns:={graph.namespace}"]
    graph.processes.append(process := subprocess.Popen([sys.executable, example, *remap]))
    graph.wait(lambda: process.poll() is not None, "the example")
    assert process.returncode == 0
    cube = node.collisions.model.obstacles["boxes"]["cube"]
    assert_allclose(cube["xyz"], [0.45, 0.2, 0.08], atol=2e-3)
