import math
import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose

pytest.importorskip("rclpy")

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import WrenchStamped
from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

import robot_kinematics as rk
from robot_kinematics.identification import files
from robot_kinematics.ros.core.qos import LATCHED
from robot_kinematics.ros.gravity_compensator import GravityCompensator
from robot_kinematics.ros.simulated_arm import SimulatedArm

ARM = rk.load("ur5e")
NAMES = list(ARM.joint_names)
Q = np.array([0.3, -1.0, 1.2, -1.5, -1.0, 0.2])
WEIGHT = rk.gravity_torques(ARM, Q)
REST = np.zeros(6)
COMMANDING = {
    "effort_topic": "efforts",
    "effort_joints": NAMES,
    "firmware_cancels_gravity": False,
    "ramp_time": 0.2,
}


def wait_for_status(graph):
    statuses = graph.collect(String, "gravity_compensator/status", LATCHED)
    return lambda name: graph.wait(lambda: statuses and statuses[-1].data == name, name, 30)


def test_by_default_it_publishes_and_commands_nothing(graph):
    node = graph.add(GravityCompensator, model="ur5e", effort_scale=2.0)
    push = np.array([3.0, -2.0, 10.0, 0.1, 0.2, -0.3])
    measured = rk.inverse_dynamics(ARM, Q, REST, REST, {ARM.tip: push}, ARM.tip)
    graph.drive(NAMES[::-1], Q[::-1], effort=measured[::-1] / 2)
    torques = graph.next(graph.collect(JointState, "gravity_compensator/torques"))
    assert list(torques.name) == NAMES
    assert_allclose(torques.effort, WEIGHT, atol=1e-12)
    message = graph.next(graph.collect(WrenchStamped, "gravity_compensator/external_wrench"))
    f, n = message.wrench.force, message.wrench.torque
    assert message.header.frame_id == ARM.tip
    assert_allclose([f.x, f.y, f.z, n.x, n.y, n.z], push, atol=1e-9)
    topics = {publisher.topic_name.rpartition("/")[2] for publisher in node.publishers}
    assert topics - {"scene"} <= {
        "torques",
        "external_wrench",
        "hidden_wrenches",
        "parameter_events",
    }


@pytest.mark.parametrize("effort", [(), REST, REST + math.nan])
def test_no_wrench_is_made_up_without_efforts(graph, effort):
    graph.add(GravityCompensator, model="ur5e")
    wrenches = graph.collect(WrenchStamped, "gravity_compensator/external_wrench")
    torques = graph.collect(JointState, "gravity_compensator/torques")
    graph.drive(NAMES, Q, effort=effort)
    graph.wait(lambda: len(torques) > 20)
    assert not wrenches


@pytest.mark.parametrize("share", [0.0, 0.1, -1.0], ids=["taken out", "currents", "opposite"])
def test_efforts_that_lack_the_weight_give_no_wrench_but_the_reason(graph, share):
    node = graph.add(GravityCompensator, model="ur5e")
    wrenches = graph.collect(WrenchStamped, "gravity_compensator/external_wrench")
    torques = graph.collect(JointState, "gravity_compensator/torques")
    driver = graph.drive(NAMES, Q, REST, share * WEIGHT + 0.3)
    graph.wait(lambda: "efforts_include_weight" in node.waiting_for())
    count = len(torques)
    graph.wait(lambda: len(torques) > count + 60)
    driver.cancel()
    graph.drive(NAMES, Q, REST, WEIGHT)  # as if someone leant on it
    count = len(torques)
    graph.wait(lambda: len(torques) > count + 10)
    assert not wrenches


def test_efforts_with_the_weight_taken_out_give_the_wrench_once_that_is_said(graph):
    graph.add(GravityCompensator, model="ur5e", efforts_include_weight=False, **{"payload.mass": 1})
    push, loaded = np.array([3.0, -2.0, 10.0, 0.1, 0.2, -0.3]), ARM.with_payload(1.0)
    measured = rk.inverse_dynamics(loaded, Q, REST, REST, {ARM.tip: push}, ARM.tip)
    graph.drive(NAMES, Q, REST, measured - WEIGHT)
    wrench = graph.next(graph.collect(WrenchStamped, "gravity_compensator/external_wrench")).wrench
    f, n = wrench.force, wrench.torque
    assert_allclose([f.x, f.y, f.z, n.x, n.y, n.z], push, atol=1e-9)


def test_the_shared_limits_reach_the_controller_and_can_change(graph):
    node = graph.add(GravityCompensator, model="ur5e", **COMMANDING, mode="pd", max_velocity=0.05)
    graph.collect(Float64MultiArray, "efforts")
    graph.drive(NAMES, Q, REST)
    wait_for_status(graph)("HOLDING")
    for limit in ("max_velocity", "max_linear_speed"):
        with pytest.raises(rk.KinematicsError, match=limit):
            node.output.controller.follow([1.0], [Q + 0.3])
        assert graph.set_parameters("gravity_compensator", **{limit: 3.0}).successful
    assert not graph.set_parameters("gravity_compensator", joint_limits="absent.yaml").successful


def test_a_payload_blends_in_and_a_wrong_one_is_refused(graph, interfaces):
    from robot_kinematics_interfaces.srv import SetPayload

    options = {**COMMANDING, "firmware_cancels_gravity": True, "ramp_time": 0.5}
    graph.add(GravityCompensator, model="ur5e", **options)
    graph.drive(NAMES, Q, REST)
    torques = graph.collect(JointState, "gravity_compensator/torques")
    commands = graph.collect(Float64MultiArray, "efforts")
    graph.next(torques)
    assert not np.any(graph.next(commands).data)

    def ask(mass, z=0.1, frame=""):
        request = SetPayload.Request(mass=mass, frame=frame)
        request.centre.z = z
        return graph.call(SetPayload, "gravity_compensator/set_payload", request)

    assert ask(2.0).success
    loaded = rk.gravity_torques(ARM.with_payload(2.0, (0, 0, 0.1)), Q)
    graph.wait(lambda: np.allclose(torques[-1].effort, loaded, atol=1e-9))
    graph.wait(lambda: np.allclose(commands[-1].data, loaded - WEIGHT, atol=1e-9))
    for shoulder in ([m.effort[1] for m in torques], [m.data[1] for m in commands]):
        assert len(set(shoulder)) > 5 and np.diff(shoulder).max() <= 1e-12
    for answer, cause in [
        (ask(2000.0), "grams"),
        (ask(100.0), "needs an effort"),
        (ask(1.0, 5.0), "metres"),
        (ask(-1.0), "payload.mass"),
        (ask(math.nan), "payload.mass"),
        (ask(1.0, frame="hand"), "unknown frame"),
    ]:
        assert not answer.success and cause in answer.message
    assert_allclose(graph.next(commands).data, loaded - WEIGHT, atol=1e-9)


def test_an_identified_payload_is_sent_until_another_replaces_it(graph, tmp_path):
    payload = {"frame": ARM.tip, "mass": 1.2, "centre": [0, 0, 0.1], "inertia": [0] * 6}
    fit = {"format": files.FORMAT, "version": 1, "joints": files.joint_spacing(ARM)}
    files.write_parameters(tmp_path / "fit.yaml", {**fit, "payload": payload})
    options = {**COMMANDING, "firmware_cancels_gravity": True}
    node = graph.add(
        GravityCompensator, model="ur5e", identified=str(tmp_path / "fit.yaml"), **options
    )
    commands = graph.collect(Float64MultiArray, "efforts")
    graph.drive(NAMES, Q, REST)
    extra = rk.gravity_torques(ARM.with_payload(1.2, (0, 0, 0.1)), Q) - WEIGHT
    graph.wait(lambda: commands and np.allclose(commands[-1].data, extra), "", 30)
    assert node.get_parameter("payload.mass").value == 1.2
    assert graph.set_parameters("gravity_compensator", **{"payload.mass": 0.0}).successful
    graph.wait(lambda: not np.any(commands[-1].data), "", 30)


@pytest.mark.parametrize("lacking", ["firmware_cancels_gravity", "effort_joints"])
def test_commanding_needs_the_users_word(graph, lacking):
    options = {name: value for name, value in COMMANDING.items() if name != lacking}
    with pytest.raises(rk.KinematicsError, match=lacking):
        graph.add(GravityCompensator, model="ur5e", **options)


def test_it_waits_for_a_fit_model_and_then_keeps_one(graph):
    node = graph.add(GravityCompensator, **{**COMMANDING, "effort_joints": NAMES[::-1]})
    commands = graph.collect(Float64MultiArray, "efforts")
    torques = graph.collect(JointState, "gravity_compensator/torques")
    graph.drive(NAMES, Q, REST)
    in_grams = rk.to_urdf(ARM.with_inertial_parameters(1000 * ARM.inertial_parameters))
    description = graph.describe(in_grams)
    graph.wait(lambda: len(torques) > 10)
    assert not commands and "grams" in node.waiting_for()
    description.publish(String(data=rk.to_urdf(ARM)))
    graph.wait(lambda: commands and np.allclose(commands[-1].data, WEIGHT[::-1]))
    for text in (in_grams, rk.to_urdf(rk.load("panda")), "<robot"):
        description.publish(String(data=text))
        count = len(commands)
        graph.wait(lambda count=count: len(commands) > count + 20)
        assert_allclose(commands[-1].data, WEIGHT[::-1], atol=1e-9)
    heavier = ARM.with_payload(1.0)
    description.publish(String(data=rk.to_urdf(heavier)))
    graph.wait(lambda: np.allclose(commands[-1].data, rk.gravity_torques(heavier, Q)[::-1]))
    assert max(command.data[4] for command in commands[count:]) <= WEIGHT[1] + 1e-9


def effort_controller(graph, **parameters):
    """A node as ros2_control makes one. Returns it, and the commands that it gets."""
    node, commands = Node("controller", namespace=graph.namespace), []
    node.declare_parameters("", list(parameters.items()))
    node.create_subscription(Float64MultiArray, "~/commands", commands.append, 10)
    graph.executor.add_node(node)
    return node, commands


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"joints": NAMES[::-1]}, "which has wrist_3_joint"),
        ({"joints": NAMES[:5], "interface_name": "effort"}, "effort_joints to match"),
        ({"joints": NAMES, "interface_name": "position"}, "takes a position"),
    ],
)
def test_it_does_not_start_until_the_controller_matches(graph, parameters, cause):
    options = {**COMMANDING, "effort_topic": "controller/commands"}
    node = graph.add(GravityCompensator, model="ur5e", **options)
    torques = graph.collect(JointState, "gravity_compensator/torques")
    graph.drive(NAMES, Q, REST)
    graph.wait(lambda: "a subscriber" in node.waiting_for())
    wrong, commands = effort_controller(graph, **parameters)
    graph.wait(lambda: cause in node.waiting_for(), cause, 30)
    count = len(torques)
    graph.wait(lambda: len(torques) > count + 20)
    assert not commands and not node.output.engaged
    graph.remove(wrong)
    graph.wait(lambda: "a subscriber" in node.waiting_for())
    _, commands = effort_controller(graph, joints=NAMES, interface_name="effort")
    graph.wait(lambda: commands and np.allclose(commands[-1].data, WEIGHT), "the weight", 30)


@pytest.mark.parametrize(("joints", "sent"), [(NAMES[::-1], WEIGHT[::-1]), (["other"], WEIGHT)])
def test_a_controller_that_comes_later_never_silences_it(graph, joints, sent):
    options = {**COMMANDING, "effort_topic": "controller/commands"}
    node = graph.add(GravityCompensator, model="ur5e", **options)
    echoed = graph.collect(Float64MultiArray, "controller/commands")
    graph.drive(NAMES, Q, REST)
    graph.wait(lambda: echoed and np.allclose(echoed[-1].data, WEIGHT))
    _, commands = effort_controller(graph, joints=joints)
    graph.wait(node.output._mismatch, "the answer", 30)
    count = len(commands)
    graph.wait(lambda: len(commands) > count + 30, "more torques", 30)
    assert_allclose(commands[-1].data, sent, atol=1e-9)


def test_a_payload_that_is_not_there_is_set_aside_until_it_is_set_again(graph, interfaces):
    from robot_kinematics_interfaces.srv import SetPayload

    options = {**COMMANDING, "effort_topic": "simulated_arm/effort_commands"}
    graph.add(GravityCompensator, model="ur5e", **options)
    graph.add(SimulatedArm, model="ur5e", initial_positions=Q.tolist())
    states, until = graph.collect(JointState, "joint_states"), wait_for_status(graph)
    statuses = graph.collect(String, "gravity_compensator/status", LATCHED)
    until("GUIDING")
    request = SetPayload.Request(mass=2.0)
    request.centre.x = 0.1
    for _ in range(2):
        statuses.clear()
        assert graph.call(SetPayload, "gravity_compensator/set_payload", request).success
        graph.wait(lambda: String(data="WRONG_PAYLOAD") in statuses, "the alarm", 30)
        graph.wait(lambda: np.abs(states[-1].velocity).max() < 0.01, "rest", 30)
    assert_allclose(states[-1].position[:3], Q[:3], atol=0.1)


def test_when_the_driver_dies_the_weight_is_still_sent_and_it_recovers(graph):
    graph.add(GravityCompensator, model="ur5e", **COMMANDING, mode="pd")
    commands, until = graph.collect(Float64MultiArray, "efforts"), wait_for_status(graph)
    driver = graph.drive(NAMES, Q, REST)
    until("HOLDING")
    driver.cancel()
    driver = graph.drive(NAMES, Q + 0.05, REST)
    graph.wait(lambda: abs(commands[-1].data[0]) > 1, "the spring")
    driver.cancel()
    nonsense = graph.drive(NAMES, Q * math.nan)
    until("BLIND")
    graph.wait(lambda: np.allclose(commands[-1].data, rk.gravity_torques(ARM, Q + 0.05)))
    nonsense.cancel()
    graph.drive(NAMES, Q + 1, REST)
    until("HOLDING")
    graph.wait(lambda: np.allclose(commands[-1].data, rk.gravity_torques(ARM, Q + 1)))
    assert (np.abs([command.data for command in commands]) <= ARM.max_effort).all()


def test_a_driver_that_repeats_one_stamped_reading_counts_as_silent(graph):
    node = graph.add(GravityCompensator, model="ur5e", **COMMANDING, mode="pd")
    commands, until = graph.collect(Float64MultiArray, "efforts"), wait_for_status(graph)
    states, driver = graph.collect(JointState, "joint_states"), graph.drive(NAMES, Q, REST)
    until("HOLDING")
    driver.cancel()
    publisher, last = graph.publisher(JointState, "joint_states"), states[-1]
    frozen = graph.node.create_timer(0.01, lambda: publisher.publish(last))
    until("BLIND")
    graph.wait(lambda: "repeats one reading" in node.waiting_for())
    assert_allclose(commands[-1].data, WEIGHT, atol=1e-9)
    frozen.cancel()
    graph.drive(NAMES, Q, REST)
    until("HOLDING")


def test_it_moves_the_simulated_arm_along_a_trajectory(graph):
    options = {**COMMANDING, "effort_topic": "simulated_arm/effort_commands"}
    graph.add(GravityCompensator, model="ur5e", **options)
    graph.add(SimulatedArm, model="ur5e", initial_positions=Q.tolist())
    states, until = graph.collect(JointState, "joint_states"), wait_for_status(graph)
    until("GUIDING")
    assert_allclose(states[-1].position, Q, atol=1e-6)
    assert not graph.set_parameters("gravity_compensator", mode="limp").successful
    assert not graph.set_parameters("gravity_compensator", stiffness=100.0).successful
    assert graph.set_parameters("gravity_compensator", mode="feedforward").successful
    until("HOLDING")
    goal = Q + np.linspace(0.05, 0.2, 6)
    point = JointTrajectoryPoint(positions=goal[::-1].tolist(), time_from_start=Duration(sec=1))
    publisher = graph.publisher(JointTrajectory, "gravity_compensator/joint_trajectory")
    message = JointTrajectory(joint_names=NAMES[::-1], points=[point])
    resend = graph.node.create_timer(1.5, lambda: publisher.publish(message))
    publisher.publish(message)
    until("FOLLOWING")
    graph.wait(lambda: np.allclose(states[-1].position, goal, atol=1e-3), "the goal", 30)
    resend.cancel()


@pytest.mark.parametrize("states_go_on", [True, False])
def test_the_last_command_on_exit_is_the_weight(graph, states_go_on):
    process = graph.spawn("gravity_compensator", model="ur5e", **COMMANDING, mode="pd")
    commands = graph.collect(Float64MultiArray, "efforts")
    driver = graph.drive(NAMES, Q, REST)
    graph.wait(lambda: commands and np.allclose(commands[-1].data, WEIGHT))
    driver.cancel()
    driver = graph.drive(NAMES, Q + 0.05, REST)
    graph.wait(lambda: abs(commands[-1].data[0]) > 1, "the spring")
    if not states_go_on:
        driver.cancel()
    process.send_signal(signal.SIGINT)
    graph.wait(lambda: process.poll() is not None)
    assert process.returncode == 0
    assert_allclose(commands[-1].data, rk.gravity_torques(ARM, Q + 0.05), atol=1e-9)


def test_it_recovers_when_sim_time_jumps_back(graph):
    graph.add(GravityCompensator, model="ur5e", **COMMANDING, mode="pd", use_sim_time=True)
    commands, until = graph.collect(Float64MultiArray, "efforts"), wait_for_status(graph)
    clock, now = graph.node.create_publisher(Clock, "/clock", 10), [100.0]

    def tick():
        now[0] += 0.01
        clock.publish(Clock(clock=Time(seconds=now[0]).to_msg()))

    graph.node.create_timer(0.01, tick)
    driver = graph.drive(NAMES, Q, REST)
    until("HOLDING")
    driver.cancel()
    now[0] = 1.0  # as when a simulator is reset
    graph.drive(NAMES, Q - 1, REST)
    graph.wait(lambda: np.allclose(commands[-1].data, rk.gravity_torques(ARM, Q - 1)), "", 30)
    until("HOLDING")


def test_an_arm_on_a_tilting_torso_waits_for_that_joint(graph):
    torso = """<link name="floor"/><joint name="tilt" type="continuous"><axis xyz="0 1 0"/>
        <parent link="floor"/><child link="{}"/></joint></robot>"""
    text = rk.to_urdf(ARM).replace("</robot>", torso.format(ARM.description.root))
    chain = {"base": ARM.base, "tip": ARM.tip}
    node = graph.add(GravityCompensator, robot_description=text, **chain, **COMMANDING)
    commands = graph.collect(Float64MultiArray, "efforts")
    graph.drive(NAMES, Q, REST)
    graph.wait(lambda: "on which the arm stands" in node.waiting_for())
    assert not commands
    graph.drive(["tilt"], [1.0])
    tilted = rk.gravity_torques(rk.load(text, **chain).replace(held={"tilt": 1.0}), Q)
    graph.wait(lambda: commands and np.allclose(commands[-1].data, tilted), "", 30)
