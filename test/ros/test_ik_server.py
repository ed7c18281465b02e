import ast
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.arms import random_states, shared_path
from support.quintics import assert_within_limits

import robot_kinematics as rk

pytest.importorskip("rclpy")

from geometry_msgs.msg import Pose, PoseArray
from support.ik_client import HOME, UR, Q, stamped, start_server, state

from robot_kinematics.ros.core.messages import read_pose, write_pose
from robot_kinematics.ros.ik_server import MAX_TARGETS, IKServer

TYPES = {
    "solve_ik": "SolveIK",
    "solve_ik_batch": "SolveIKBatch",
    "solve_ik_all": "SolveIKAll",
    "solve_path": "SolvePath",
    "get_pose": "GetPose",
    "get_jacobian": "GetJacobian",
}


def pose_array(poses, frame=""):
    message = PoseArray(poses=[write_pose(T, Pose()) for T in poses])
    message.header.frame_id = frame
    return message


@pytest.fixture
def ask(interfaces, graph):
    """Calls a service. Keywords are the request's fields; `options` is a dict."""
    from robot_kinematics_interfaces import msg, srv

    def call(service, options=None, **fields):
        kind = getattr(srv, TYPES[service])
        if options:
            fields["options"] = msg.IKOptions(**options)
        return graph.call(kind, f"ik_server/{service}", kind.Request(**fields))

    return call


def test_the_seed_overlays_the_current_state(graph, ask):
    start_server(graph)
    goal = Q + 0.2
    target = stamped(rk.forward_kinematics(UR, goal))
    answer = ask("solve_ik", target=target)
    assert (answer.success, answer.status) == (True, "solved")
    assert tuple(answer.solution.name) == UR.joint_names and answer.position_error < 1e-8
    assert_allclose(answer.solution.position, goal, atol=1e-7)
    answer = ask("solve_ik", target=target, seed=state([-5], ["wrist_3_joint"]))
    assert_allclose(answer.solution.position, goal - [0, 0, 0, 0, 0, math.tau], atol=1e-7)


def test_targets_in_any_frame_and_options(graph, ask):
    start_server(graph, **{"frames.pen.parent": "tool0", "frames.pen.xyz": [0.0, 0.0, 0.1]})
    arm = UR.with_frame("pen", "tool0", (0, 0, 0.1))
    step = rk.transform((0.05, 0, 0.02))
    options = {"frame": "pen", "position_only": True, "locked": ["wrist_2_joint"]}
    q = ask("solve_ik", options, target=stamped(step, "tool0")).solution.position
    assert_allclose(rk.forward_kinematics(arm, q, "pen")[:3, 3], (HOME @ step)[:3, 3], atol=1e-7)
    assert q[4] == Q[4]
    answer = ask("solve_ik", {"max_joint_change": [0.01]}, target=stamped(step, "tool0"))
    assert (answer.success, answer.status, len(answer.solution.position)) == (False, "too_far", 0)
    assert_allclose(answer.closest.position, Q, atol=0.0101)


def test_a_batch(graph, ask):
    targets = [*rk.forward_kinematics(UR, Q + random_states(UR, 30) / 30), rk.transform((3, 0, 0))]
    start_server(graph)
    answer = ask("solve_ik_batch", targets=pose_array(targets))
    assert not answer.success and list(answer.statuses) == ["solved"] * 30 + ["out_of_reach"]
    reached = rk.forward_kinematics(UR, np.reshape(answer.positions, (31, 6)))
    assert_allclose(reached[:30], targets[:30], atol=1e-7)
    assert answer.position_errors[30] == pytest.approx(math.dist(reached[30, :3, 3], (3, 0, 0)))


def test_all_solutions(graph, ask):
    start_server(graph, obstacles="{floor: 0.0}")
    targets = pose_array([HOME, rk.transform((3, 0, 0))])
    answer = ask("solve_ik_all", targets=targets, ignore_collisions=True)
    assert list(answer.counts) == [8, 0] and not answer.success and not any(answer.singular)
    assert_allclose(np.reshape(answer.positions, (8, 6)), rk.solve_ik_all(UR, HOME, seed=Q))
    clear = ask("solve_ik_all", targets=pose_array([HOME]))
    assert clear.success and 0 < clear.counts[0] < 8 and "collide" in clear.message
    assert_allclose(clear.positions[:6], Q)
    poses = [HOME @ rk.transform(rpy=(0.3 * k, 0, 0)) for k in range(12)]
    together = ask("solve_ik_all", targets=pose_array(poses))
    alone = [ask("solve_ik_all", targets=pose_array([T])) for T in poses]
    assert list(together.counts) == [answer.counts[0] for answer in alone]
    assert_allclose(together.positions, np.concatenate([answer.positions for answer in alone]))
    many = ask(
        "solve_ik_all", targets=pose_array([HOME] * 1000), turns=True, ignore_collisions=True
    )
    assert "fewer at a time" in many.message


def test_poses_and_jacobians(graph, ask):
    start_server(graph)
    assert_allclose(read_pose(ask("get_pose").pose.pose), HOME, atol=1e-12)
    q, frames = Q + 1, ("tool0", "forearm_link")
    pose = ask("get_pose", joint_state=state(q), frame=frames[0], relative_to=frames[1]).pose
    tool, forearm = (rk.forward_kinematics(UR, q, frame) for frame in frames)
    assert pose.header.frame_id == "forearm_link"
    assert_allclose(forearm @ read_pose(pose.pose), tool, atol=1e-12)
    answer = ask("get_jacobian", joint_state=state(q), frame=frames[1], expressed_in=frames[0])
    J = rk.jacobian(UR, q, frames[1], frames[0])
    assert_allclose(np.reshape(answer.jacobian, (6, 6)), J, atol=1e-12)


def test_a_frame_that_moves_with_a_joint_off_the_chain(graph, ask):
    arm = rk.load(shared_path("so101"))
    graph.add(IKServer, model=str(shared_path("so101")), check_collisions=False)
    (jaw,) = (j for j in arm.description.joints.values() if j.moves and j not in arm.joints)
    q = random_states(arm, 1)[0]
    target = stamped(rk.forward_kinematics(arm.replace(held={jaw.name: 0.7}), q, jaw.child))
    seed = state(q + 0.05, arm.joint_names)
    assert jaw.name in ask("solve_ik", {"frame": jaw.child}, target=target, seed=seed).message
    seed = state([*(q + 0.05), 0.7], [*arm.joint_names, jaw.name])
    answer = ask("solve_ik", {"frame": jaw.child}, target=target, seed=seed)
    assert_allclose(answer.solution.position, q, atol=1e-6)


def test_a_path_starts_where_the_arm_is(graph, ask):
    start_server(graph)
    steps = [rk.transform((0, 0, 0.1)), rk.transform((0.1, 0, 0.1))]
    answer = ask("solve_path", waypoints=pose_array(steps, "tool0"), max_tool_speed=0.1)
    assert answer.success and answer.fraction == 1
    first, *_, last = answer.trajectory.points
    assert_allclose(first.positions, Q)
    assert_allclose(rk.forward_kinematics(UR, last.positions), HOME @ steps[1], atol=1e-7)
    assert not any(last.velocities) and last.time_from_start.sec == 2
    answer = ask("solve_path", waypoints=pose_array(steps, "tool0"), choose_start=True)
    begin = answer.trajectory.points[0].positions
    assert_allclose(rk.forward_kinematics(UR, begin), HOME @ steps[0], atol=1e-7)
    answer = ask("solve_path", waypoints=pose_array([rk.transform((0, 0, -3))], "tool0"))
    assert (answer.success, answer.status) == (False, "out_of_reach")
    assert 0 < answer.fraction < 0.5 and not answer.trajectory.points and answer.warnings


def motion(answer):
    """A trajectory's times, positions, velocities and accelerations."""
    assert answer.success, answer.message
    points = answer.trajectory.points
    t = [p.time_from_start.sec + 1e-9 * p.time_from_start.nanosec for p in points]
    fields = ("positions", "velocities", "accelerations")
    return np.array(t), *(np.array([getattr(p, field) for p in points]) for field in fields)


def test_a_path_keeps_the_nodes_limits_and_a_request_can_only_lower_them(graph, ask):
    rates = {"max_velocity": 0.2, "max_acceleration": 0.5, "max_jerk": 5.0}
    start_server(graph, max_linear_speed=0.03, max_angular_speed=0.3, **rates)
    arm, goal = UR.with_limits(**rates), rk.transform((0, 0.1, 0)) @ HOME
    fields = {
        "waypoints": pose_array([goal, goal @ rk.transform(rpy=(0, 0, 1))]),
        "start": state(Q),
    }
    greedy = {"max_tool_speed": 9.0, "max_tool_turn_rate": 9.0, "max_acceleration": [99.0]}
    for asked in ({}, greedy):
        answer = ask("solve_path", **fields, **asked)
        assert_within_limits(arm, *motion(answer), 0.03, 0.3)
        assert sum("lowered" in warning for warning in answer.warnings) == len(asked)
    answer = ask("solve_path", **fields, max_tool_speed=0.02, max_acceleration=[0.1])
    assert_within_limits(arm.with_limits(max_acceleration=0.1), *motion(answer), 0.02, 0.3)
    assert graph.set_parameters("ik_server", max_velocity=0.1).successful
    assert not graph.set_parameters("ik_server", max_velocity=[1.0, 2.0]).successful
    slower = arm.with_limits(max_velocity=0.1)
    assert_within_limits(slower, *motion(ask("solve_path", **fields)), 0.03, 0.3)
    elbow = pose_array([rk.forward_kinematics(UR, Q + [0.2, 0, 0, 0, 0, 0], "upper_arm_link")])
    options = {"frame": "upper_arm_link"}  # It hardly moves, while the tip swings.
    answer = ask("solve_path", options, waypoints=elbow, start=state(Q))
    assert_within_limits(slower, *motion(answer), 0.03, 0.3)


def test_every_service_keeps_the_position_limits_of_a_file_and_the_margin(graph, ask, tmp_path):
    limits = tmp_path / "joint_limits.yaml"
    limits.write_text("joint_limits: {wrist_3_joint: {min_position: -1.5, max_position: 0.7}}")
    start_server(graph, joint_limits=str(limits))

    def reached(angle, start=Q):
        T = rk.forward_kinematics(UR, [*Q[:5], angle])
        options, poses, seed = {"max_joint_change": [1.0]}, pose_array([T]), state(start)
        every = np.reshape(ask("solve_ik_all", targets=poses, seed=seed).positions, (-1, 6))
        return [
            ask("solve_ik", options, target=stamped(T), seed=seed).success,
            ask("solve_ik_batch", options, targets=poses, seed=seed).success,
            np.isclose(every[:, 5], angle).any(),
            ask("solve_path", waypoints=poses, start=seed).success,
        ]

    assert all(reached(0.699)) and not any(reached(0.71))
    assert graph.set_parameters("ik_server", limit_margin=0.1).successful
    assert all(reached(0.59)) and not any(reached(0.61))
    inside = [*Q[:5], 0.65]  # A path may leave the margin, but go no deeper.
    assert all(reached(0.5, inside)) and not any(reached(0.66, inside))


def test_bad_requests_are_refused_and_the_next_one_is_answered(graph, ask):
    start_server(graph)
    good, nan, flat = stamped(HOME), stamped(HOME), stamped(HOME)
    nan.pose.position.x, flat.pose.orientation.w = math.nan, 5.0
    spins = pose_array([HOME @ rk.transform(rpy=(0, 0, 3 * (k % 2))) for k in range(300)])
    crowd = PoseArray(poses=[Pose()] * (MAX_TARGETS + 1))
    for service, fields, words in [
        ("solve_ik", {"target": nan}, "nan"),
        ("solve_ik", {"target": flat}, "length 1"),
        ("solve_ik", {"target": stamped(HOME, "nowhere")}, "base_link"),
        ("solve_ik", {"target": good, "seed": state([1], ["elbow"])}, "elbow_joint"),
        ("solve_ik", {"target": good, "seed": state([1, 2])}, "2 positions for 6"),
        ("solve_ik", {"target": good, "seed": state(Q * math.inf)}, "finite"),
        ("solve_ik", {"target": good, "seed": state([1, 2], ["elbow_joint"] * 2)}, "one finite"),
        ("solve_ik", {"target": good, "options": {"prefer": "x"}}, "manipulability"),
        ("solve_ik", {"target": good, "options": {"timeout": math.nan}}, "timeout"),
        ("solve_ik", {"target": good, "options": {"frame": "base_link"}}, "no joint moves"),
        ("solve_ik_batch", {}, "0 poses"),
        ("solve_ik_batch", {"targets": crowd, "seed": state(Q)}, "1 to"),
        ("solve_ik_batch", {"targets": PoseArray(poses=[good.pose, flat.pose])}, "pose 1"),
        ("solve_path", {"waypoints": spins}, "in parts"),
        ("solve_path", {"waypoints": pose_array([HOME]), "speed_scale": -1.0}, "speed_scale"),
        ("get_pose", {"frame": "nowhere"}, "tool0"),
        ("get_jacobian", {"expressed_in": "nowhere"}, "tool0"),
    ]:
        answer = ask(service, **fields)
        assert not answer.success and words in answer.message, (service, answer.message)
        assert getattr(answer, "status", "refused") == "refused"
    assert ask("solve_ik", target=good).success


def test_every_request_of_a_burst_is_answered(graph, ask):
    from rclpy.qos import QoSProfile
    from robot_kinematics_interfaces.srv import SolveIK

    graph.spawn("ik_server", model="ur5e")
    deep = QoSProfile(depth=1000)  # so that a stall of this process loses nothing
    client = graph.node.create_client(SolveIK, "ik_server/solve_ik", qos_profile=deep)
    goals = Q + np.linspace(0, 0.2, 1000)[:, None]
    targets = map(stamped, rk.forward_kinematics(UR, goals))
    requests = [SolveIK.Request(target=target, seed=state(Q)) for target in targets]
    graph.wait(client.service_is_ready)
    graph.wait(client.call_async(requests[0]).done)
    futures = list(map(client.call_async, requests))
    graph.wait(lambda: all(future.done() for future in reversed(futures)), "every answer")
    assert_allclose([future.result().solution.position for future in futures], goals, atol=1e-7)


def test_a_request_stops_at_the_time_cap(graph, ask):
    start_server(graph, max_request_time=0.001)
    targets = pose_array([rk.transform((0, 0, 0.5))] * 2000)
    assert ask("solve_ik_batch", {"timeout": 99.0}, targets=targets).statuses[-1] == "timeout"


def test_recovers_from_a_late_model_a_dead_driver_and_a_new_model(graph, ask):
    node, target = graph.add(IKServer), stamped(HOME)
    assert "robot_description" in ask("solve_ik", target=target).message
    graph.describe(rk.to_urdf(UR))
    graph.wait(lambda: node.ready)
    assert "joint_states" in ask("solve_ik", target=target).message
    assert ask("solve_ik", target=target, seed=state(Q)).success
    driver = graph.drive(UR.joint_names, Q)
    graph.wait(lambda: ask("solve_ik", target=target).success)
    driver.cancel()
    graph.wait(lambda: "is the driver running" in ask("solve_ik", target=target).message)
    driver.reset()
    graph.wait(lambda: ask("solve_ik", target=target).success)
    panda = rk.load("panda")
    graph.describe(rk.to_urdf(panda))
    graph.drive(panda.joint_names, (panda.lower + panda.upper) / 2)
    graph.wait(lambda: len(ask("get_jacobian").jacobian) == 42)


def test_the_example_client_and_one_that_vanishes(graph, ask):
    from robot_kinematics_interfaces.srv import SolveIKBatch

    server = graph.spawn("ik_server", model="ur5e")
    graph.drive(UR.joint_names, Q)
    graph.wait(lambda: ask("get_pose").success)
    client = graph.node.create_client(SolveIKBatch, "ik_server/solve_ik_batch")
    graph.wait(client.service_is_ready)
    client.call_async(SolveIKBatch.Request(targets=pose_array([HOME] * 2000)))
    graph.node.destroy_client(client)
    script = Path(__file__).parents[2] / "examples" / "ik_client.py"
    command = [sys.executable, script, "--ros-args", "-r", f"__ns:={graph.namespace}"]
    paths = os.pathsep.join([str(Path(rk.__file__).parents[1]), os.environ.get("PYTHONPATH", "")])
    environment = {**os.environ, "PYTHONPATH": paths}
    example = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)
    graph.processes.append(example)
    graph.wait(lambda: example.poll() is not None)
    solution = ast.literal_eval(example.communicate()[0])
    reached = rk.forward_kinematics(UR, [solution[name] for name in UR.joint_names])
    assert_allclose(reached, rk.transform((0, 0, 0.05)) @ HOME, atol=1e-7)
    assert server.poll() is None


def test_answers_keep_clear_of_obstacles_that_change_at_run_time(graph, ask):
    pytest.importorskip("coal")
    start_server(graph)
    low = HOME @ rk.transform((0, 0, HOME[2, 3] + 0.05))
    assert ask("solve_ik", target=stamped(low)).success
    assert graph.set_parameters("ik_server", obstacles="{floor: 0.0}").successful
    assert ask("solve_ik", target=stamped(low)).status == "collision"
    assert "of floor" in ask("solve_ik", target=stamped(low)).message
    for service in ("solve_ik_batch", "solve_ik_all"):
        assert "of floor" in ask(service, targets=pose_array([HOME, low])).message
    assert "of floor" in ask("solve_path", waypoints=pose_array([low]), choose_start=True).message
    assert ask("solve_ik", {"ignore_collisions": True}, target=stamped(low)).success
    path = ask("solve_path", waypoints=pose_array([low]))
    assert path.status == "collision" and "floor" in path.message


def test_a_lift_under_the_arm_must_be_heard_or_given(graph, ask):
    pytest.importorskip("coal")
    lift = (
        '<link name="ground"/><joint name="lift" type="prismatic"><parent link="ground"/>'
        f'<child link="{UR.description.root}"/><axis xyz="0 0 1"/>'
        '<limit lower="-1" upper="1" effort="1" velocity="1"/></joint></robot>'
    )
    urdf = rk.to_urdf(UR).replace("</robot>", lift)
    node = graph.add(IKServer, robot_description=urdf, base=UR.base, obstacles="{floor: 0.0}")
    raised, free = stamped(rk.transform((0, 0, 0.5)) @ HOME, "ground"), {"ignore_collisions": True}

    def assert_needs_the_lift():
        assert "lift" in ask("solve_ik", target=stamped(HOME), seed=state(Q)).message
        assert "lift" in ask("solve_path", waypoints=pose_array([HOME]), start=state(Q)).message
        assert "lift" in ask("solve_ik", free, target=raised, seed=state(Q)).message
        assert "lift" in ask("get_pose", joint_state=state(Q), relative_to="ground").message
        assert ask("solve_ik", free, target=stamped(HOME), seed=state(Q)).success

    assert_needs_the_lift()
    high, low = (state([*Q, z], [*UR.joint_names, "lift"]) for z in (0.5, -0.5))
    assert_allclose(ask("solve_ik", target=raised, seed=high).solution.position, Q, atol=1e-7)
    assert ask("solve_ik", target=stamped(HOME), seed=low).status == "collision"
    driver = graph.drive(["lift"], [0.5])
    graph.wait(lambda: ask("solve_ik", target=raised, seed=state(Q)).success)
    driver.cancel()
    graph.wait(lambda: not ask("solve_ik", target=raised, seed=state(Q)).success)
    graph.wait(node.silent_mounts)
    assert_needs_the_lift()


def test_refuses_while_the_collision_geometry_is_missing(graph, ask):
    mesh = '<collision><geometry><mesh filename="package://gone/a.stl"/></geometry></collision>'
    graph.add(IKServer, robot_description=rk.to_urdf(UR).replace("</link>", f"{mesh}</link>"))
    fields = {"target": stamped(HOME), "seed": state(Q)}
    assert "check_collisions" in ask("solve_ik", **fields).message
    assert ask("get_pose", joint_state=state(Q)).success
    assert graph.set_parameters("ik_server", check_collisions=False).successful
    assert ask("solve_ik", **fields).success
